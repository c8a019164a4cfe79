#include "runner/pack/skill.h"

#include "common/file.h"
#include "common/text.h"
#include "runner/pack/files.h"
#include "runner/pack/pack.h"
#include "runner/record/folder.h"
#include "runner/record/identity.h"

#include <errno.h>
#include <strings.h>

bool skill_leaves_out(const char *path)
{
    for (const char *part = path; *part; part += strspn(part, "/")) {
        size_t len = strcspn(part, "/");

        if (*part == '.' || (len == strlen("__MACOSX") && starts_with(part, "__MACOSX")))
            return true;
        part += len;
    }
    return false;
}

int skill_check_type(const char *path, mode_t mode, struct error *err)
{
    if (S_ISLNK(mode))
        return error_set(err, "%s is a link; put a copy of the file in its place", path);
    if (!S_ISREG(mode) && !S_ISDIR(mode))
        return error_set(err, "%s is a special file; a pack holds only regular files", path);
    return 0;
}

struct walk {
    int top_fd;
    size_t entries;
    size_t bytes;
    size_t max_bytes;
    struct tree *files;
};

static int read_file(struct walk *walk, const char *path, struct error *err)
{
    AUTO_BUF struct buf bytes = { 0 };

    if (file_read(walk->top_fd, path, walk->max_bytes - walk->bytes, &bytes, err) < 0)
        return err->errnum == EFBIG ? error_set(err, "%s takes the skill's size over %zu bytes",
                                                path, walk->max_bytes)
                                    : -1;
    walk->bytes += bytes.len;
    tree_add(walk->files, path, S_IFREG, bytes.data, bytes.len);
    return 0;
}

/* "trajrun eval ." writes its run into the skill's folder, and that holds answers. */
static bool is_run_folder(int top_fd, const char *folder)
{
    static const char *const records[] = { FOLDER_IDENTITY, FOLDER_RESULT, FOLDER_INDEX,
                                           FOLDER_ARENA };

    for (size_t i = 0; i < ARRAY_LEN(records); i++) {
        AUTO_FREE char *path = path_join(folder, records[i]);
        AUTO_RESULT struct result *identity =
            file_exists(top_fd, path) ? identity_read(top_fd, path) : NULL;

        if (identity)
            return true;
    }
    return false;
}

/* Not tree_load(), which would read all of a .git folder. PATH_MAX bounds the depth. */
static int read_folder(struct walk *walk, const char *folder, struct error *err)
{
    AUTO_STRLIST struct strlist names = { 0 };

    if (dir_list(walk->top_fd, *folder ? folder : ".", &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        struct stat st;

        if (skill_leaves_out(names.items[i]))
            continue;
        if (++walk->entries > SKILL_MAX_ENTRIES)
            return error_set(err, "it has more than %d files and folders", SKILL_MAX_ENTRIES);
        if (fstatat(walk->top_fd, path, &st, AT_SYMLINK_NOFOLLOW) < 0)
            return error_errno(err, "%s", path);
        if (S_ISDIR(st.st_mode) && is_run_folder(walk->top_fd, path))
            continue;
        if (skill_check_type(path, st.st_mode, err) < 0 ||
            (S_ISDIR(st.st_mode) ? read_folder : read_file)(walk, path, err) < 0)
            return -1;
    }
    return 0;
}

int skill_read_folder(const char *dir, size_t max_bytes, struct tree *files, struct error *err)
{
    AUTO_CLOSE int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return error_errno(err, "cannot read");
    return read_folder(&(struct walk){ .top_fd = fd, .max_bytes = max_bytes, .files = files }, "",
                       err);
}

char *skill_decode(const char *bytes, size_t len, struct error *err)
{
    AUTO_FREE char *text = text_decode(bytes, len, err);
    bool marked = starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF");

    if (text ? strstr(text, "\xC0\x80") != NULL : !marked && memchr(bytes, '\0', len) != NULL) {
        error_format(err, "the file is binary, or UTF-16 with no BOM; a pack is made of text "
                          "files, alone, in a folder, "
                          "or in a tar, tar.gz or zip");
        return NULL;
    }
    return TAKE_PTR(text);
}

/* Only a binary file is one, so no pack of text loses a file. */
static bool is_cache(const struct tree_entry *entry)
{
    const char *path = entry->path;
    bool is_named_so = starts_with(path, "__pycache__/") || strstr(path, "/__pycache__/") ||
                       ends_with(path, ".pyc") || ends_with(path, ".pyo") ||
                       streq(path_base(path), "Thumbs.db");
    AUTO_FREE char *text =
        is_named_so ? skill_decode(entry->bytes, entry->len, &(struct error){ 0 }) : NULL;

    return is_named_so && !text;
}

/* The length of the longest "a/b/" that every path starts with, caches aside. */
static size_t shared_folders(const struct tree *tree)
{
    const char *first = NULL;
    size_t len = 0;

    for (size_t i = 0; i < tree->count; i++) {
        const char *path = tree->entries[i].path;
        size_t shared = 0;

        if (is_cache(&tree->entries[i]))
            continue;
        for (size_t at = 0; first && at < len && path[at] == first[at]; at++)
            shared = path[at] == '/' ? at + 1 : shared;
        len = first ? shared : (size_t)(path_base(path) - path);
        first = first ?: path;
    }
    return len;
}

static const char *usual_spelling(const char *name)
{
    if (strcasecmp(name, "SKILL.md") == 0)
        return "SKILL.md";
    return strcasecmp(name, "AGENTS.md") == 0 ? "AGENTS.md" : name;
}

static bool is_utf8(const char *name)
{
    AUTO_FREE char *text = text_from_bytes(name, strlen(name));

    return streq(text, name);
}

/* Such a file may decode as text, and would then be changed. */
static bool only_seems_text(const char *name, const struct tree_entry *entry)
{
    const char *extension = strrchr(path_base(name), '.') ?: "";
    AUTO_FREE char *word = xasprintf(" %s ", extension);
    bool has_mark = starts_with(entry->bytes, "\xFF\xFE") || starts_with(entry->bytes, "\xFE\xFF");

    return starts_with(entry->bytes, "%PDF-") ||
           (has_mark &&
            !strcasestr(" .md .txt .csv .json .yaml .yml .xml .html .py .js .sh .ps1 ", word));
}

/* Whether it could never be a pack that is submitted, whose hash must not change. */
static bool is_beyond_a_pack(const struct tree *tree)
{
    size_t size = 0;

    for (const struct tree_entry *entry = tree->entries; entry < tree->entries + tree->count;
         entry++) {
        AUTO_FREE char *text = skill_decode(entry->bytes, entry->len, &(struct error){ 0 });

        size += text ? strlen(text) : 0;
        if ((!text && !is_cache(entry)) || size > PACK_MAX_SIZE)
            return true;
    }
    return false;
}

static int add_file(cJSON *files, const char *name, const struct tree_entry *entry,
                    bool takes_binaries, struct error *err)
{
    AUTO_FREE char *text = NULL;

    if (!is_utf8(name))
        return error_set(err, "its name is not UTF-8");
    if (json_get(files, name))
        return error_set(err, "it collides with another file named %s", name);
    if (!takes_binaries || skill_must_be_text(name) || !only_seems_text(name, entry))
        text = skill_decode(entry->bytes, entry->len, err);
    if (!text && (!takes_binaries || skill_must_be_text(name)))
        return -1;
    json_add(files, name, text ? json_string(text) : pack_file_of_bytes(entry->bytes, entry->len));
    return 0;
}

bool skill_must_be_text(const char *name)
{
    return streq(name, "SKILL.md") || streq(name, "AGENTS.md") || streq(name, "SOUL.md");
}

cJSON *skill_to_files(const struct tree *tree, bool takes_binaries, struct error *err)
{
    AUTO_JSON cJSON *files = json_object();
    size_t skipped = shared_folders(tree);

    takes_binaries = takes_binaries && is_beyond_a_pack(tree);
    for (const struct tree_entry *entry = tree->entries; entry < tree->entries + tree->count;
         entry++) {
        if (!is_cache(entry) && add_file(files, usual_spelling(entry->path + skipped), entry,
                                         takes_binaries, err) < 0) {
            error_prefix(err, "%s", entry->path);
            return NULL;
        }
    }
    return TAKE_PTR(files);
}
