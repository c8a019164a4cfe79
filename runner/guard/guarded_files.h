/* Holds what really happens to the reports and the tests' own files to what the witness was told.
 * A caller can change a path behind the witness's back, but it cannot keep the kernel from telling
 * of the write. */
#pragma once

#include "common/strlist.h"
#include "common/strset.h"
#include <sys/stat.h>

#define REPORT_FOLDER "/logs/verifier"

struct guarded_files {
    int inotify_fd;
    struct stat reports; /* of their folder */
    struct timespec opened;
    struct strlist folders;     /* by watch, from 1 */
    struct strset guarded;      /* paths */
    struct strlist expected;    /* a path for each write that was announced, and has not ended */
    struct strlist unannounced; /* paths */
};

/* Guards the three reports, each file that is now under /tests, and the folders that hold them.
 * now is from period_mark(). */
void guarded_files_open(struct guarded_files *files, struct timespec now);
bool guarded_files_has(const struct guarded_files *files, const char *path);
/* Call before a write to a guarded path goes ahead. */
void guarded_files_expect(struct guarded_files *files, const char *path);
/* Takes back the last of those. */
void guarded_files_withdraw(struct guarded_files *files);
/* Brings unannounced up to date, for the last time. */
void guarded_files_close(struct guarded_files *files);
