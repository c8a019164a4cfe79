#include "sandbox/image/tar_stream.h"

#include "common/buf.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

int tar_failure(struct archive *archive, struct error *err)
{
    const char *cause = archive_error_string(archive);

    return error_set(err, "%s", cause ? cause : "the archive is damaged");
}

static la_ssize_t read_chunk(struct archive *tar, void *argument, const void **chunk)
{
    struct tar_stream *stream = argument;
    la_ssize_t got = archive_read_data(stream->decompressed, stream->chunk, sizeof(stream->chunk));

    if (got < 0) {
        archive_copy_error(tar, stream->decompressed);
        return -1;
    }
    stream->stream_bytes += got;
    if (stream->stream_bytes > TAR_MAX_BYTES) {
        archive_set_error(tar, EFBIG, "it is over the limit of %d GiB", (int)(TAR_MAX_BYTES >> 30));
        return -1;
    }
    hasher_add(stream->hasher, stream->chunk, (size_t)got);
    *chunk = stream->chunk;
    return got;
}

int tar_stream_open(struct tar_stream *stream, int fd, struct error *err)
{
    struct archive_entry *whole;

    stream->hasher = hasher_new();
    stream->decompressed = must_allocate(archive_read_new());
    stream->tar = must_allocate(archive_read_new());
    archive_read_support_filter_gzip(stream->decompressed);
    archive_read_support_filter_zstd(stream->decompressed);
    archive_read_support_filter_xz(stream->decompressed);
    archive_read_support_filter_bzip2(stream->decompressed);
    archive_read_support_format_raw(stream->decompressed);
    archive_read_support_format_tar(stream->tar);
    if (lseek(fd, 0, SEEK_SET) < 0)
        return error_errno(err, "cannot read");
    if (archive_read_open_fd(stream->decompressed, fd, sizeof(stream->chunk)) != ARCHIVE_OK ||
        archive_read_next_header(stream->decompressed, &whole) != ARCHIVE_OK)
        tar_failure(stream->decompressed, err);
    else if (archive_read_open(stream->tar, stream, NULL, read_chunk, NULL) != ARCHIVE_OK)
        tar_failure(stream->tar, err);
    else
        return 0;
    return error_wrap(err, "not a tar archive");
}

int tar_stream_next(struct tar_stream *stream, struct archive_entry **entry, struct error *err)
{
    int status = archive_read_next_header(stream->tar, entry);
    int64_t size;

    if (status == ARCHIVE_EOF)
        return 0;
    /* A name outside ASCII earns a warning in the C locale, and keeps its bytes. */
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        return tar_failure(stream->tar, err);
    size = archive_entry_size(*entry);
    if (size < 0 || size > TAR_MAX_BYTES - stream->file_bytes)
        return error_set(err, "its files are over the limit of %d GiB", (int)(TAR_MAX_BYTES >> 30));
    stream->file_bytes += size;
    if (++stream->entries > TAR_MAX_ENTRIES)
        return error_set(err, "it is over the limit of %d entries", TAR_MAX_ENTRIES);
    return 1;
}

int tar_stream_finish(struct tar_stream *stream, struct digest *digest, struct error *err)
{
    const void *chunk;
    la_ssize_t got;

    while ((got = read_chunk(stream->tar, stream, &chunk)) > 0)
        continue;
    if (got < 0)
        return tar_failure(stream->tar, err);
    *digest = hasher_finish(TAKE_PTR(stream->hasher));
    return 0;
}

void tar_stream_close(struct tar_stream *stream)
{
    archive_read_free(TAKE_PTR(stream->tar));
    archive_read_free(TAKE_PTR(stream->decompressed));
    hasher_free(TAKE_PTR(stream->hasher));
}

char *tar_clean_path(const char *name, struct error *err)
{
    AUTO_BUF struct buf path = { 0 };
    AUTO_FREE char *parts = NULL;

    if (!name || strlen(name) >= PATH_MAX) {
        error_format(err, "an entry's name is missing, or over the limit of %d bytes",
                     PATH_MAX - 1);
        return NULL;
    }
    parts = xstrdup(name);
    for (char *rest = parts, *part; (part = strsep(&rest, "/"));) {
        if (streq(part, "..")) {
            error_format(err, "%.300s: a name in an archive may not hold \"..\"", name);
            return NULL;
        }
        if (*part && !streq(part, "."))
            buf_printf(&path, "%s%s", path.len ? "/" : "", part);
    }
    return buf_take(&path);
}
