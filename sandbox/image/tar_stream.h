/* Reads a tar that may be compressed, and hashes it as it is once decompressed. */
#pragma once

#include "common/error.h"
#include "common/hash.h"
#include "common/libarchive.h"

/* Of one tar when decompressed, and of the files in it. */
#define TAR_MAX_BYTES ((int64_t)64 << 30)
#define TAR_MAX_ENTRIES 4000000

/* Start one as { 0 }, and do not move it once it is open. */
struct tar_stream {
    struct archive *tar; /* for the current entry's data */
    struct archive *decompressed;
    struct hasher *hasher;
    int64_t stream_bytes;
    int64_t file_bytes;
    size_t entries;
    char chunk[65536];
};

#define AUTO_TAR_STREAM AUTO(tar_stream_close)

/* Reads fd, which stays the caller's, from its start. */
int tar_stream_open(struct tar_stream *stream, int fd, struct error *err);
/* Returns 1 and lends the next entry, 0 at the end, or -1. */
int tar_stream_next(struct tar_stream *stream, struct archive_entry **entry, struct error *err);
/* Reads whatever follows the last entry, and gives the digest of it all. */
int tar_stream_finish(struct tar_stream *stream, struct digest *digest, struct error *err);
void tar_stream_close(struct tar_stream *stream);

/* Fills err from the archive's last failure, and returns -1. */
int tar_failure(struct archive *archive, struct error *err);
/* An entry's name with no leading slash and no empty or "." part: "" is the root. One with ".." is
 * an error. The caller frees it. */
char *tar_clean_path(const char *name, struct error *err);
