/* Container images, unpacked once into a content-addressed store in the cache. */
#pragma once

#include "common/json.h"

struct image {
    char *digest; /* "sha256:...", the same on every machine for the same image */
    /* Never written. Its owners are the image's, shifted by idmap_range(), so it serves as the
     * lower layer of a jail's overlay. */
    char *rootfs;
    struct strlist env; /* the image's own "NAME=VALUE" */
    char *workdir;      /* NULL if it sets none, as is user */
    char *user;
    struct strlist entrypoint;
    struct strlist command;
    cJSON *health_check; /* as the image's config has it, or NULL */
    int lock_fd;         /* while any process holds it, no prune removes the image */
};

/* Where the user lets images come from. */
struct image_policy {
    bool build;                 /* --build: use the Dockerfile even if an image is named */
    bool no_pull;               /* --no-pull: neither pull nor build */
    struct strlist substitutes; /* --image NAME=REF */
    bool checks_tags;           /* ask the registry whether a stored name has moved */
    const struct image *base;   /* with checks_tags: one that others may be built on, or NULL */
};

struct image_build {
    const char *context_dir;         /* NULL if there is nothing to build */
    const char *dockerfile;          /* NULL for the context's own */
    const char *target;              /* a stage, or NULL */
    const struct strlist *arguments; /* "NAME=VALUE"; may be NULL */
};

/* Checks what the user typed, before any work is done. */
int image_policy_check(const struct image_policy *policy, struct error *err);
/* Checks what a task gives, with no store or registry: name, or if that is NULL the names in the
 * build's Dockerfile. */
int image_check_names(const char *name, const struct image_build *build, struct error *err);

/* Finds the image in the store, or else pulls name or builds context_dir/Dockerfile, with progress
 * on standard error. Either may be NULL. The caller ends the result with image_free(). */
struct image *image_obtain(const char *name, const char *context_dir,
                           const struct image_policy *policy, struct error *err);
/* The same, with more of a say in the build. */
struct image *image_obtain_with(const char *name, const struct image_build *build,
                                const struct image_policy *policy, struct error *err);
/* Accepts NULL. */
void image_free(struct image *image);
