/* Gathers what a jail and its command are to have, and owns it. Start one as { 0 }. */
#pragma once

#include "sandbox/jail.h"

#define BLUEPRINT_INSTRUCTION "INSTRUCTION.md"
#define BLUEPRINT_WORKSPACE "/workspace"

struct blueprint {
    struct jail_mount *mounts;
    size_t mount_count;
    /* Read-only files that arrive in /workspace only once the jail's own program has started. */
    struct tree late_workspace;
    struct strlist argv;
    struct strlist env;
    char *cwd; /* where the agent starts, if not in the working directory */
};

#define AUTO_BLUEPRINT AUTO(blueprint_free)

/* Adds a folder, and returns its files for the caller to fill. */
struct tree *blueprint_add_folder(struct blueprint *blueprint, enum jail_mount_kind kind,
                                  const char *path);
void blueprint_add_from_host(struct blueprint *blueprint, const char *source, const char *path);
/* Whether path is, or lies in, a writable folder that has been added. */
bool blueprint_can_write(const struct blueprint *blueprint, const char *path);
/* Makes the command "/bin/sh -c script". */
void blueprint_run_shell(struct blueprint *blueprint, const char *script);
void blueprint_free(struct blueprint *blueprint);
