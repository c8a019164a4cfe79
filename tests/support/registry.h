/* A real docker-registry on loopback, which ends with the test at the latest. */
#pragma once

#include "tests/support/test.h"

struct registry {
    pid_t pid;
    const char *address; /* "127.0.0.1:PORT", kept */
    const char *log;     /* the path of its log of requests, kept */
};

struct registry registry_start(void);
/* Pushes a tar of a root file system as name, such as "team/base:1". settings is the JSON of the
 * image's Env, User and WorkingDir, or NULL. Returns the name with the registry's address, kept. */
const char *registry_push(const struct registry *registry, const char *rootfs_tar, const char *name,
                          const char *settings);
/* The same for a list of layers, the lowest first, that ends with NULL. */
const char *registry_push_layers(const struct registry *registry, const char *const *layers,
                                 const char *name, const char *settings);
void registry_stop(struct registry *registry);
