/* Which of the host's user and group ids a jail's ids stand for. Never the host's root: even with
 * no capability, that user reads root's files and ignores the process limit. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

/* The one user and group of a jail that has no range. */
#define IDMAP_SINGLE_ID 1000
/* A range maps the ids from 0 up to this. */
#define IDMAP_RANGE_SIZE 65536

struct idmap {
    uid_t host_uid; /* what the first mapped id stands for */
    gid_t host_gid;
    bool is_range;
};

/* One id: the caller's own or, for root, an unprivileged one. */
int idmap_single(struct idmap *map, struct error *err);
/* A range of subordinate ids. The error gives the command that provides one. */
int idmap_range(struct idmap *map, struct error *err);

/* Gives the map to pid's new user namespace. */
int idmap_write(const struct idmap *map, pid_t pid, struct error *err);
/* Called inside the namespace: becomes its owner, keeps its capabilities there, and arranges to
 * die with the parent. */
int idmap_enter(const struct idmap *map, struct error *err);

/* Calls job in a child that is root of a namespace with this map, and returns what it returned,
 * with its error. This is how files that belong to mapped ids are made, read and removed. The
 * child cannot count on passing through the caller's private folders: hand it descriptors. It dies
 * with the caller. What it should return beyond success goes through a descriptor too. */
int idmap_run(const struct idmap *map, int (*job)(void *argument, struct error *err),
              void *argument, struct error *err);

/* Makes a folder that belongs to the map's owner and that the caller can still enter, in a parent
 * folder of the caller's. The parent must lie below a private (0700) folder. Returns a
 * descriptor. */
int idmap_make_dir(const struct idmap *map, int parent_fd, const char *name, struct error *err);
/* Removes a folder from idmap_make_dir(), with all in it. A missing one is fine. */
int idmap_remove_dir(const struct idmap *map, int parent_fd, const char *name, struct error *err);

/* Explains why a user namespace could not be made or used, with the one command that fixes it.
 * Adds that to err and returns -1. */
int idmap_explain_refusal(struct error *err);
/* The same for a clone, unshare or setns that failed with errnum. */
int idmap_refused_namespaces(int errnum, struct error *err);
