#include "runner/pack/pack.h"

#include "common/file.h"
#include "common/suggest.h"
#include "common/text.h"
#include "runner/pack/files.h"
#include "runner/pack/policy.h"
#include "runner/pack/skill.h"
#include "runner/pack/validate.h"
#include "runner/record/folder.h"
#include "runner/tools/tools.h"

#include <errno.h>
#include <poll.h>
#include <strings.h>

enum { WRITER_WAIT_MS = 2000 };

/* How a source is read. */
struct reading {
    size_t max_size;
    bool is_local;
    bool is_whole; /* it proved to be a local folder or archive */
};

/* Takes over files, which may be NULL. */
static cJSON *wrap_files(cJSON *files)
{
    cJSON *json = files ? json_object() : NULL;

    if (json) {
        json_add(json, "schema_version", json_number(1));
        json_add(json, "files", files);
    }
    return json;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');

    return dot && strcasecmp(dot, extension) == 0;
}

/* Whether the text was meant as JSON, even if it is broken: read as markdown, a broken pack would
 * be scored as a poor skill. Markdown may start with "{{NAME}}", "{% tag %}" or "[a link]". */
static bool is_meant_as_json(const char *path, const char *text)
{
    static const char blanks[] = " \t\n";
    const char *first = text + strspn(text, blanks);
    const char *second = *first ? first + 1 + strspn(first + 1, blanks) : first;
    bool has_pack_key = strstr(text, "\"schema_version\"") != NULL;

    if (has_extension(path, ".json"))
        return true;
    if (*first == '{')
        return (*second != '{' && *second != '%') || (has_pack_key && !has_extension(path, ".md"));
    if (has_extension(path, ".md"))
        return false;
    return (*first == '[' && *second && strchr("{\"]", *second)) ||
           (has_pack_key && strchr("[\"'/`", *first));
}

static cJSON *read_text_form(const char *path, const struct buf *bytes, struct error *err)
{
    AUTO_FREE char *text = NULL;
    cJSON *files;

    if (bytes->len > SKILL_MAX_BYTES)
        error_format(err, "its size is %zu bytes, and a pack's limit is %zu", bytes->len,
                     PACK_MAX_SIZE);
    else
        text = skill_decode(buf_string(bytes), bytes->len, err);
    if (!text)
        return NULL;
    if (is_meant_as_json(path, text))
        return json_parse(text, strlen(text), JSON_UNIQUE_KEYS | JSON_FROM_TEXT, err);
    files = json_object();
    json_add(files, "SKILL.md", json_string(text));
    return wrap_files(files);
}

/* Reads a file or a pipe. A named pipe that nothing comes to write to is empty, and not a hang. */
static int read_source(const char *path, size_t max, struct buf *bytes, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0 || fcntl(fd, F_SETFL, 0) < 0)
        return error_errno(err, "cannot read");
    if (!S_ISREG(st.st_mode) && !S_ISFIFO(st.st_mode)) {
        error_format(err, "it is not a file, a folder or a pipe");
        err->errnum = ENODEV;
        return -1;
    }
    poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, WRITER_WAIT_MS);
    return fd_read_all(fd, max, bytes, err);
}

static size_t most_bytes(const struct reading *reading)
{
    return reading->is_local ? SKILL_MAX_LOCAL_BYTES : SKILL_MAX_BYTES;
}

static cJSON *read_tree_form(const struct tree *tree, struct reading *reading, struct error *err)
{
    reading->is_whole = reading->is_local;
    return wrap_files(skill_to_files(tree, reading->is_whole, err));
}

static cJSON *read_file_form(const char *path, const struct buf *bytes, struct reading *reading,
                             struct error *err)
{
    AUTO_TREE struct tree tree = { 0 };

    if (!skill_is_archive(bytes))
        return read_text_form(path, bytes, err);
    return skill_read_archive(bytes, most_bytes(reading), &tree, err) < 0
               ? NULL
               : read_tree_form(&tree, reading, err);
}

static cJSON *read_any_form(const char *path, struct reading *reading, struct error *err)
{
    size_t max_file = reading->is_local ? 2 * SKILL_MAX_LOCAL_BYTES : PACK_MAX_FILE_SIZE;
    AUTO_TREE struct tree tree = { 0 };
    AUTO_BUF struct buf bytes = { 0 };

    if (!dir_exists(AT_FDCWD, path))
        return read_source(path, max_file, &bytes, err) < 0
                   ? NULL
                   : read_file_form(path, &bytes, reading, err);
    return skill_read_folder(path, most_bytes(reading), &tree, err) < 0
               ? NULL
               : read_tree_form(&tree, reading, err);
}

static int check_size(const char *canonical, size_t max_size, struct error *err)
{
    size_t size = strlen(canonical);

    if (size <= max_size)
        return 0;
    return error_set(err, "the pack's size is %zu bytes, %zu over the limit of %zu%s", size,
                     size - max_size, max_size,
                     strstr(canonical, "\\u") ? " (a character beyond ASCII takes 6 or 12)" : "");
}

struct pack *pack_load(const char *path, enum error_kind *kind, struct error *err)
{
    return pack_load_up_to(path, PACK_MAX_SIZE, kind, err);
}

/* Takes over read, which may be NULL. */
static struct pack *make_pack(cJSON *read, const struct reading *reading, struct error *err)
{
    AUTO_JSON cJSON *json = read;
    AUTO_FREE char *canonical = json_dumps(json, JSON_SORTED);
    size_t max_size = reading->is_whole ? FOLDER_MAX_PACK_BYTES : reading->max_size;
    struct pack *pack;
    cJSON *texts;

    /* The size comes first, as it bounds the work of validating. */
    if (!json || check_size(canonical, max_size, err) < 0 ||
        pack_validate(json, reading->is_whole, err) < 0)
        return NULL;
    pack = xcalloc(1, sizeof(*pack));
    pack->files = texts = json_object();
    JSON_EACH(file, json_get(json, "files"))
        if (cJSON_IsString(file))
            cJSON_AddItemReferenceToObject(texts, file->string, file);
    pack->hash = hash_bytes(canonical, strlen(canonical));
    pack->json = TAKE_PTR(json);
    pack->canonical = TAKE_PTR(canonical);
    return pack;
}

static struct pack *load(const char *path, struct reading reading, enum error_kind *kind,
                         struct error *err)
{
    struct pack *pack;

    err->errnum = 0;
    pack = make_pack(read_any_form(path, &reading, err), &reading, err);
    if (!pack) {
        *kind = err->errnum && err->errnum != EFBIG ? ERROR_USAGE : ERROR_PACK;
        error_prefix(err, "%s", path);
    }
    return pack;
}

struct pack *pack_load_up_to(const char *path, size_t max_size, enum error_kind *kind,
                             struct error *err)
{
    return load(path, (struct reading){ max_size }, kind, err);
}

struct pack *pack_load_local(const char *path, size_t max_size, enum error_kind *kind,
                             struct error *err)
{
    return load(path, (struct reading){ max_size, .is_local = true }, kind, err);
}

struct pack *pack_from_bytes(const struct buf *bytes, size_t max_size, struct error *err)
{
    struct reading reading = { max_size };

    return make_pack(read_file_form("", bytes, &reading, err), &reading, err);
}

struct pack *pack_from_canonical(const char *text, struct error *err)
{
    return make_pack(json_parse(text, strlen(text), 0, err), &(struct reading){ .is_whole = true },
                     err);
}

struct pack *pack_load_stored(const char *path, struct error *err)
{
    AUTO_FREE char *text = text_read_file(AT_FDCWD, path, FOLDER_MAX_PACK_BYTES, err);
    struct pack *pack = text ? pack_from_canonical(text, err) : NULL;

    if (text && !pack)
        error_prefix(err, "%s", path);
    return pack;
}

const cJSON *pack_all_files(const struct pack *pack)
{
    return pack ? json_get(pack->json, "files") : NULL;
}

char *pack_why_not_submittable(const struct pack *pack)
{
    JSON_EACH(file, pack_all_files(pack))
        if (pack_file_is_binary(file))
            return xasprintf("its file %s is not text", file->string);
    return strlen(pack->canonical) > PACK_MAX_SIZE
               ? xasprintf("it is over the limit of %zu bytes", PACK_MAX_SIZE)
               : NULL;
}

const char *pack_skill_name(const struct pack *pack)
{
    return !pack || json_get(pack->files, "SKILL.md") ? "SKILL.md" : "AGENTS.md";
}

struct pack *pack_with_skill(const struct pack *pack, const char *skill, struct error *err)
{
    cJSON *json = pack ? json_copy(pack->json) : wrap_files(json_object());

    json_set(json_get(json, "files"), pack_skill_name(pack), json_string(skill));
    return make_pack(json, &(struct reading){ .is_whole = true }, err);
}

void pack_allowed_tools(const struct pack *pack, const struct strlist *tools,
                        struct strlist *allowed)
{
    const cJSON *policy = pack ? json_get(pack->json, "tool_policy") : NULL;

    for (size_t i = 0; i < tools->count; i++)
        if (policy_allows(policy, tools->items[i]))
            strlist_add(allowed, tools->items[i]);
}

void pack_warnings(const struct pack *pack, struct strlist *warnings)
{
    static const char *const keys[] = { "schema_version", "files", "tool_policy", "metadata",
                                        NULL };

    JSON_EACH(member, pack->json) {
        struct suggestion suggestion = suggest(member->string, keys);

        if (suggestion.best && !streq(suggestion.best, member->string))
            strlist_adopt(warnings,
                          xasprintf("\"%s\" has no effect%s", member->string, suggestion.hint));
    }
    JSON_EACH(file, pack->files)
        if (path_is_within(file->string, "INSTRUCTION.md") ||
            path_is_within(file->string, "learned"))
            strlist_adopt(warnings, xasprintf("\"%s\" clashes with the workspace's own "
                                              "INSTRUCTION.md or learned/, which wins",
                                              file->string));
    policy_warnings(json_get(pack->json, "tool_policy"), tool_names, warnings);
}

void pack_subnet_warnings(const struct pack *pack, struct strlist *warnings)
{
    AUTO_FREE char *why = pack_why_not_submittable(pack);

    if (why)
        strlist_adopt(warnings,
                      xasprintf("it can be scored here, but cannot be submitted: %s", why));
    else if (text_is_blank(json_get_string(pack->files, "SKILL.md") ?: ""))
        strlist_add(warnings, "there is no SKILL.md, which the live subnet requires");
    else if (json_count(pack->files) > 1)
        strlist_add(warnings,
                    "the live subnet delivers only SKILL.md, and ignores the other files");
    if (json_get(pack->json, "tool_policy"))
        strlist_add(warnings, "the live subnet ignores tool_policy");
}

cJSON *pack_delivered_files(const struct pack *pack, bool is_subnet)
{
    cJSON *files = json_object();

    JSON_EACH(file, pack ? pack->files : NULL)
        if (!is_subnet || streq(file->string, "SKILL.md"))
            json_add(files, file->string, json_copy(file));
    return files;
}

struct digest pack_delivered_digest(const struct pack *pack, bool is_subnet)
{
    AUTO_JSON cJSON *files = pack_delivered_files(pack, is_subnet);
    const cJSON *policy = pack && !is_subnet ? json_get(pack->json, "tool_policy") : NULL;
    AUTO_BUF struct buf text = { 0 };

    json_dump(pack && !is_subnet ? pack_all_files(pack) : files, JSON_SORTED, &text);
    if (policy)
        json_dump(policy, JSON_SORTED, &text);
    return hash_bytes(text.data, text.len);
}

void pack_free(struct pack *pack)
{
    if (!pack)
        return;
    cJSON_Delete((cJSON *)pack->files);
    json_free(&pack->json);
    free(pack->canonical);
    free(pack);
}
