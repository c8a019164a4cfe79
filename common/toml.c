#include "common/toml.h"

#include "common/text.h"
#include "common/toml_scalar.h"

#include <search.h>

/* How a table or array came to be, which decides what may add to it. Kept in its valuedouble. */
enum origin {
    WRITTEN_WHOLE, /* { } or [ ]: nothing may */
    IMPLIED,       /* a of [a.b]: a header of its own or dotted keys may still define it */
    BY_HEADER,     /* [a], or the array of [[a]] */
    BY_DOTTED_KEY, /* a of a.b = 1 */
};

struct member {
    const cJSON *table;
    const char *key;
    cJSON *value;
};

struct parser {
    struct toml_input input;
    void *members; /* a tsearch() tree of struct member, as json_get() takes linear time */
};

/* A table or an array, and how many others it lies within. */
struct place {
    cJSON *container;
    int depth;
};

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;

    if (a->table != b->table)
        return (uintptr_t)a->table < (uintptr_t)b->table ? -1 : 1;
    return strcmp(a->key, b->key);
}

static cJSON *find_member(const struct parser *parser, const cJSON *table, const char *key)
{
    struct member **found =
        tfind(&(struct member){ table, key }, &parser->members, compare_members);

    return found ? (*found)->value : NULL;
}

static cJSON *add_member(struct parser *parser, cJSON *table, const char *key, cJSON *value)
{
    struct member *member = xcalloc(1, sizeof(*member));

    json_add(table, key, value);
    *member = (struct member){ table, value->string, value };
    must_allocate(tsearch(member, &parser->members, compare_members));
    return value;
}

static bool has_origin(const cJSON *value, enum origin origin)
{
    return (cJSON_IsObject(value) || cJSON_IsArray(value)) &&
           (enum origin)value->valuedouble == origin;
}

static cJSON *define(const struct parser *parser, cJSON *container, enum origin origin)
{
    container->valuedouble = origin;
    return json_at_line(container, parser->input.line);
}

static int already_defined(struct parser *parser, const cJSON *value)
{
    return toml_fail(&parser->input, "\"%.80s\" is already defined, on line %d", value->string,
                     json_line(value));
}

static int descend(struct parser *parser, struct place *place, cJSON *container)
{
    place->container = container;
    if (++place->depth > TOML_MAX_DEPTH)
        return toml_fail(&parser->input, "tables and lists are nested over the limit of %d deep",
                         TOML_MAX_DEPTH);
    return 0;
}

/* Steps past any spaces, and then past the token if it is next. */
static bool accept(struct parser *parser, const char *token)
{
    struct toml_input *input = &parser->input;

    input->at += strspn(input->at, " \t");
    if (!starts_with(input->at, token))
        return false;
    input->at += strlen(token);
    return true;
}

/* Steps past spaces, a comment and the line feed. False if something else is next, or nothing. */
static bool accept_line_end(struct parser *parser)
{
    if (accept(parser, "#"))
        parser->input.at += strcspn(parser->input.at, "\n");
    if (!accept(parser, "\n"))
        return false;
    parser->input.line++;
    return true;
}

static void skip_blank_lines(struct parser *parser)
{
    while (accept_line_end(parser))
        continue;
}

/* Moves place into the table that a part before a dot names. origin is IMPLIED for a header. */
static int enter_part(struct parser *parser, struct place *place, const char *key,
                      enum origin origin)
{
    cJSON *next = find_member(parser, place->container, key);

    if (!next)
        next = add_member(parser, place->container, key, define(parser, json_object(), origin));
    if (has_origin(next, IMPLIED))
        next->valuedouble = origin;
    if (!has_origin(next, origin) && !has_origin(next, BY_DOTTED_KEY) &&
        !(origin == IMPLIED && has_origin(next, BY_HEADER)))
        return already_defined(parser, next);
    if (descend(parser, place, next) < 0)
        return -1;
    /* cJSON links an array's first item back to its last. */
    return cJSON_IsArray(next) ? descend(parser, place, next->child->prev) : 0;
}

/* Reads a.b.c, leaving place at the table a.b, and c in key. */
static int read_dotted_key(struct parser *parser, struct place *place, enum origin origin,
                           struct buf *key)
{
    for (;;) {
        accept(parser, "");
        if (toml_read_key(&parser->input, key) < 0)
            return -1;
        if (!accept(parser, "."))
            return 0;
        if (enter_part(parser, place, buf_string(key), origin) < 0)
            return -1;
        buf_truncate(key, 0);
    }
}

static int read_pair(struct parser *parser, struct place place);
static cJSON *read_value(struct parser *parser, struct place place);

static int read_inline_table(struct parser *parser, struct place table)
{
    if (accept(parser, "}"))
        return 0;
    do {
        if (read_pair(parser, table) < 0)
            return -1;
    } while (accept(parser, ","));
    return accept(parser, "}") ? 0 : toml_expected(&parser->input, "\",\" or \"}\"");
}

static int read_array(struct parser *parser, struct place array)
{
    do {
        cJSON *item;

        skip_blank_lines(parser);
        if (accept(parser, "]"))
            return 0;
        item = read_value(parser, array);
        if (!item)
            return -1;
        json_push(array.container, item);
        skip_blank_lines(parser);
    } while (accept(parser, ","));
    return accept(parser, "]") ? 0 : toml_expected(&parser->input, "\",\" or \"]\"");
}

static cJSON *read_value(struct parser *parser, struct place place)
{
    int line = parser->input.line;
    bool is_array = accept(parser, "[");
    AUTO_JSON cJSON *value = NULL;

    if (is_array || accept(parser, "{")) {
        value = is_array ? json_array() : json_object();
        if (descend(parser, &place, value) < 0 ||
            (is_array ? read_array : read_inline_table)(parser, place) < 0)
            return NULL;
    } else {
        value = toml_read_scalar(&parser->input);
    }
    return value ? json_at_line(TAKE_PTR(value), line) : NULL;
}

static int read_pair(struct parser *parser, struct place place)
{
    AUTO_BUF struct buf key = { 0 };
    cJSON *value;

    if (read_dotted_key(parser, &place, BY_DOTTED_KEY, &key) < 0)
        return -1;
    if (!accept(parser, "="))
        return toml_expected(&parser->input, "\"=\" after the key");
    value = find_member(parser, place.container, buf_string(&key));
    if (value)
        return already_defined(parser, value);
    value = read_value(parser, place);
    if (!value)
        return -1;
    add_member(parser, place.container, buf_string(&key), value);
    return 0;
}

/* Starts after the opening brackets, with place at the root, and leaves it at the new table. */
static int read_header(struct parser *parser, struct place *place, bool is_array)
{
    AUTO_BUF struct buf key = { 0 };
    cJSON *value;

    if (read_dotted_key(parser, place, IMPLIED, &key) < 0)
        return -1;
    if (!accept(parser, is_array ? "]]" : "]"))
        return toml_expected(&parser->input, is_array ? "\"]]\"" : "\"]\"");
    value = find_member(parser, place->container, buf_string(&key));
    if (!value)
        value = add_member(parser, place->container, buf_string(&key),
                           define(parser, is_array ? json_array() : json_object(), BY_HEADER));
    else if (!is_array && has_origin(value, IMPLIED))
        define(parser, value, BY_HEADER);
    else if (!is_array || !cJSON_IsArray(value) || !has_origin(value, BY_HEADER))
        return already_defined(parser, value);
    if (descend(parser, place, value) < 0)
        return -1;
    return is_array
               ? descend(parser, place, json_push(value, define(parser, json_object(), BY_HEADER)))
               : 0;
}

static int read_document(struct parser *parser, cJSON *root)
{
    struct place section = { root, 0 };

    for (skip_blank_lines(parser); *parser->input.at; skip_blank_lines(parser)) {
        bool is_array = accept(parser, "[[");

        if (is_array || accept(parser, "[")) {
            section = (struct place){ root, 0 };
            if (read_header(parser, &section, is_array) < 0)
                return -1;
        } else if (read_pair(parser, section) < 0) {
            return -1;
        }
        if (!accept_line_end(parser) && *parser->input.at)
            return toml_expected(&parser->input, "the end of the line");
    }
    return 0;
}

/* Refuses what may appear nowhere in a document, and drops a BOM and the CR of each CRLF. */
static int clean_input(const char *bytes, size_t len, struct buf *out, struct error *err)
{
    int line = 1;

    if (len > TOML_MAX_BYTES)
        return error_set(err, "its size is over the limit of %zu bytes", TOML_MAX_BYTES);
    for (size_t at = 0, size; at < len; at += size) {
        uint32_t c = 0;

        size = utf8_decode(bytes + at, len - at, &c);
        if (!size)
            return error_set(err, "line %d: byte 0x%02X is not UTF-8", line,
                             (unsigned char)bytes[at]);
        if ((c == 0xFEFF && at == 0) || (c == '\r' && at + 1 < len && bytes[at + 1] == '\n'))
            continue;
        if ((c < ' ' && c != '\t' && c != '\n') || c == 0x7F)
            return error_set(err, "line %d: the control character U+%04X is not allowed", line, c);
        line += c == '\n';
        buf_add(out, bytes + at, size);
    }
    return 0;
}

cJSON *toml_parse(const char *bytes, size_t len, struct error *err)
{
    AUTO_JSON cJSON *root = json_at_line(json_object(), 1);
    AUTO_BUF struct buf clean = { 0 };
    struct parser parser = { .input = { .line = 1, .err = err } };
    int result;

    if (clean_input(bytes, len, &clean, err) < 0)
        return NULL;
    parser.input.at = buf_string(&clean);
    result = read_document(&parser, root);
    tdestroy(parser.members, free);
    return result < 0 ? NULL : TAKE_PTR(root);
}

cJSON *toml_read_file(int dir_fd, const char *path, struct error *err)
{
    AUTO_FREE char *text = text_read_file(dir_fd, path, TOML_MAX_BYTES, err);
    AUTO_BUF struct buf bytes = { 0 };
    cJSON *root;

    if (!text)
        return NULL;
    text_to_bytes(text, &bytes);
    root = toml_parse(buf_string(&bytes), bytes.len, err);
    if (!root)
        error_prefix(err, "%s", path);
    return root;
}
