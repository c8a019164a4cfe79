/* Whose a file in a verification is. The agent's are those that were made or changed while it
 * worked, and those that its code has written since. */
#pragma once

#include "common/strset.h"

#include <time.h>

/* In a verifier's jail, it holds the plugin for pytest. */
#define GUARD_FOLDER "/.guard"

/* Times as files are stamped. */
struct period {
    struct timespec jail;  /* nothing that was made before this is any but the image's */
    struct timespec since; /* the agent's work began */
    struct timespec until; /* and ended */
    struct timespec ready; /* the verifier starts */
    bool is_shared;        /* the agent's processes may still be making files */
};

struct origins {
    struct period period;
    struct strset agents;        /* written since, by their paths */
    struct strset verifiers;     /* likewise, by their last two parts, as their folders may move */
    struct strset rewritten;     /* by the verifier, from their first byte */
    struct strset moved_folders; /* by the work, which may have filled them first */
};

struct stamped_file {
    char *path; /* absolute, with no links */
    struct timespec born;
    struct timespec changed;
};

/* Returns once each file that was changed before the call has an earlier stamp than any after. */
struct timespec period_mark(void);
/* A time that no later file's stamp is before. Does not wait. */
struct timespec period_now(void);

void origins_init(struct origins *origins);
/* Fills all but its path. False if fd is no regular file or link. */
bool file_examine(int fd, struct stamped_file *file);
/* Whether it is as the image has it, which needs no path. */
bool origins_is_old(const struct origins *origins, const struct stamped_file *file);
/* The same by an absolute path, in one system call. False if it is not there. */
bool origins_is_old_path(const struct origins *origins, const char *path);
bool origins_is_agents(const struct origins *origins, const struct stamped_file *file);
/* Whether it has changed since the verifier started, and not by the verifier. The agent's own
 * processes, which nobody watches, may have done it. */
bool origins_is_unexplained(const struct origins *origins, const struct stamped_file *file);
/* Whether the verifier has made it, out of nothing of the agent's. */
bool origins_is_verifiers(const struct origins *origins, const struct stamped_file *file);
/* The work is about to rename what is at that path. */
void origins_note_move(struct origins *origins, const char *source);
/* Whether the work has, since the verifier started. */
bool origins_work_wrote(const struct origins *origins, const char *path);
void origins_note_write(struct origins *origins, const char *path, bool is_agents);
/* The verifier empties the file and writes its own, as when it copies a test over one of the
 * agent's. */
void origins_note_rewrite(struct origins *origins, const char *path);

/* Whether the path is where packages put programs and libraries, and not the work itself. */
bool path_is_software(const char *path);
/* Whether it is where the system's own package manager does. */
bool path_is_distribution(const char *path);
