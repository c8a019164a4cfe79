#include "tests/support/image_files.h"

#include "sandbox/image/manifest.h"

#include <archive.h>
#include <archive_entry.h>

#define MEDIA "application/vnd.oci.image."

static void add_entry(struct archive *tar, const struct tar_entry *from)
{
    struct archive_entry *entry = archive_entry_new();
    size_t len = S_ISREG(from->mode) && from->text ? strlen(from->text) : 0;

    archive_entry_set_pathname(entry, from->path);
    archive_entry_set_mode(entry, from->mode ? from->mode : S_IFREG);
    archive_entry_set_size(entry, (la_int64_t)len);
    archive_entry_set_uid(entry, from->owner);
    archive_entry_set_gid(entry, from->owner ? from->owner + 1 : 0);
    archive_entry_set_mtime(entry, TAR_MTIME, 0);
    if (S_ISLNK(from->mode))
        archive_entry_set_symlink(entry, from->text);
    if (!from->mode)
        archive_entry_set_hardlink(entry, from->text);
    if (from->xattr)
        archive_entry_xattr_add_entry(entry, from->xattr, "y", 1);
    ck_assert_int_ge(archive_write_header(tar, entry), ARCHIVE_WARN);
    if (len)
        ck_assert_int_eq(archive_write_data(tar, from->text, len), (la_ssize_t)len);
    archive_entry_free(entry);
}

const char *write_tar(const char *path, const struct tar_entry *entries)
{
    struct archive *tar = archive_write_new();

    archive_write_set_format_pax_restricted(tar);
    if (ends_with(path, ".gz"))
        archive_write_add_filter_gzip(tar);
    if (ends_with(path, ".zst"))
        archive_write_add_filter_zstd(tar);
    ck_assert_int_eq(archive_write_open_filename(tar, path), ARCHIVE_OK);
    for (; entries->path; entries++)
        add_entry(tar, entries);
    ck_assert_int_eq(archive_write_free(tar), ARCHIVE_OK);
    return path;
}

const char *file_digest(const char *path)
{
    return format("%.64s", shell("sha256sum < '%s'", path));
}

static const char *decompressed_digest(const char *path)
{
    struct archive *raw = archive_read_new();
    struct hasher *hasher = hasher_new();
    struct archive_entry *entry;
    char chunk[65536];

    archive_read_support_filter_all(raw);
    archive_read_support_format_raw(raw);
    ck_assert_int_eq(archive_read_open_filename(raw, path, sizeof(chunk)), ARCHIVE_OK);
    ck_assert_int_eq(archive_read_next_header(raw, &entry), ARCHIVE_OK);
    for (la_ssize_t got; (got = archive_read_data(raw, chunk, sizeof(chunk))) > 0;)
        hasher_add(hasher, chunk, (size_t)got);
    archive_read_free(raw);
    return format("%s", hasher_finish(hasher).hex);
}

const char *image_config(const char *settings, const char *const *layers)
{
    const char *ids = "";

    for (; *layers; layers++)
        ids = format("%s%s\"sha256:%s\"", ids, *ids ? ", " : "", decompressed_digest(*layers));
    return format("{\"os\": \"linux\", \"architecture\": \"" IMAGE_ARCHITECTURE
                  "\", \"config\": %s, "
                  "\"rootfs\": {\"type\": \"layers\", \"diff_ids\": [%s]}}",
                  settings ? settings : "{}", ids);
}

static const char *descriptor(const char *media_type, const char *hex, size_t size)
{
    return format("\"mediaType\": \"" MEDIA "%s\", \"digest\": \"sha256:%s\", \"size\": %zu",
                  media_type, hex, size);
}

const char *add_oci_blob(const char *dir, const char *media_type, const char *text)
{
    struct digest digest = hash_bytes(text, strlen(text));

    write_text(format("%s/blobs/sha256/%s", dir, digest.hex), text);
    return descriptor(media_type, digest.hex, strlen(text));
}

const char *add_oci_image(const char *dir, const char *config, const char *const *layers)
{
    const char *config_members = add_oci_blob(dir, "config.v1+json", config);
    const char *list = "";

    for (; *layers; layers++) {
        const char *hex = file_digest(*layers);
        const char *type = ends_with(*layers, ".gz")    ? "layer.v1.tar+gzip"
                           : ends_with(*layers, ".zst") ? "layer.v1.tar+zstd"
                                                        : "layer.v1.tar";
        struct stat st;

        ck_assert_int_eq(stat(*layers, &st), 0);
        shell("cp '%s' '%s/blobs/sha256/%s'", *layers, dir, hex);
        list =
            format("%s%s{%s}", list, *list ? ", " : "", descriptor(type, hex, (size_t)st.st_size));
    }
    return add_oci_blob(
        dir, "manifest.v1+json",
        format("{\"schemaVersion\": 2, \"config\": {%s}, \"layers\": [%s]}", config_members, list));
}

void write_oci_index(const char *dir, const char *descriptors)
{
    write_text(format("%s/oci-layout", dir), "{\"imageLayoutVersion\": \"1.0.0\"}");
    write_text(format("%s/index.json", dir),
               format("{\"schemaVersion\": 2, \"manifests\": [%s]}", descriptors));
}

const char *write_oci_layout(const char *dir, const char *settings, const char *const *layers)
{
    const char *config = image_config(settings, layers);

    write_oci_index(dir, format("{%s}", add_oci_image(dir, config, layers)));
    return format("sha256:%s", hash_bytes(config, strlen(config)).hex);
}
