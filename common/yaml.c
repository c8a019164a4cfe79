#include "common/yaml.h"

#include "common/file.h"
#include "common/text.h"
#include "common/yaml_scalar.h"

#include <yaml.h>

#define STANDARD_TAG "tag:yaml.org,2002:"
#define VALUE_SIZE ((size_t)100) /* about what a value takes in memory, besides its text */

struct reader {
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    const char *text;
    cJSON *anchors; /* {name: a copy of its value} */
    size_t expanded;
    bool has_base_60;
    struct error *err;
};

static cJSON *read_value(struct reader *r, int depth);

static int event_line(const struct reader *r)
{
    return (int)r->event.start_mark.line + 1;
}

#define fail_at(r, line, ...) \
    (error_format((r)->err, __VA_ARGS__), error_wrap((r)->err, "line %d", line))
#define fail(r, ...) fail_at(r, event_line(r), __VA_ARGS__)

/* Names a likely cause that an editor does not show, on the line or the one before. */
static const char *invisible_cause(const char *text, int line)
{
    for (int at = 1; *text && at <= line; at += *text++ == '\n') {
        if (at == line && starts_with(text, "\t"))
            return "; the line has a tab, and YAML indents with spaces";
        if (at >= line - 1 && starts_with(text, ":\xC2\xA0"))
            return "; a \":\" is followed by a no-break space";
    }
    return "";
}

static int syntax_error(struct reader *r)
{
    const yaml_parser_t *parser = &r->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    int line = (int)parser->problem_mark.line + 1;

    if (parser->error == YAML_READER_ERROR) {
        line = 1;
        for (size_t i = 0; i < parser->problem_offset && r->text[i]; i++)
            line += r->text[i] == '\n';
    }
    if (!parser->context)
        return fail_at(r, line, "invalid YAML: %s%s", problem, invisible_cause(r->text, line));
    return fail_at(r, line, "invalid YAML: %s, %s that starts on line %zu%s", problem,
                   parser->context, parser->context_mark.line + 1, invisible_cause(r->text, line));
}

static int next_event(struct reader *r)
{
    yaml_event_delete(&r->event);
    return yaml_parser_parse(&r->parser, &r->event) ? 0 : syntax_error(r);
}

static int spend(struct reader *r, size_t size, int depth)
{
    r->expanded += size;
    if (depth > YAML_MAX_DEPTH)
        return fail(r, "the YAML is nested more than %d deep", YAML_MAX_DEPTH);
    if (r->expanded > YAML_MAX_EXPANDED)
        return fail(r, "the YAML, with its aliases written out, is over the limit of %zu MiB",
                    YAML_MAX_EXPANDED / MIB);
    return 0;
}

/* Pays for a copy before it is made. */
static int spend_on_copy(struct reader *r, const cJSON *value, int depth)
{
    size_t text_size = (value->string ? strlen(value->string) : 0) +
                       (value->valuestring ? strlen(value->valuestring) : 0);

    if (spend(r, VALUE_SIZE + text_size, depth) < 0)
        return -1;
    JSON_EACH(item, value)
        if (spend_on_copy(r, item, depth + 1) < 0)
            return -1;
    return 0;
}

static cJSON *read_alias(struct reader *r, int depth)
{
    const char *name = (const char *)r->event.data.alias.anchor;
    const cJSON *value = json_get(r->anchors, name);

    if (!value)
        (void)fail(r, "the alias *%.100s names no anchor that ends before it", name);
    return value && spend_on_copy(r, value, depth) == 0 ? json_copy(value) : NULL;
}

static int keep_anchor(struct reader *r, const char *name, const cJSON *value)
{
    if (json_get(r->anchors, name))
        return fail_at(r, json_line(value), "duplicate anchor &%.100s", name);
    if (json_count(r->anchors) == YAML_MAX_ANCHORS)
        return fail(r, "the YAML has more than %d anchors", YAML_MAX_ANCHORS);
    if (spend_on_copy(r, value, 0) < 0)
        return -1;
    json_add(r->anchors, name, json_copy(value));
    return 0;
}

static char *scalar_text(const struct reader *r)
{
    return text_from_bytes((const char *)r->event.data.scalar.value, r->event.data.scalar.length);
}

static cJSON *read_scalar(struct reader *r, const char *tag)
{
    AUTO_FREE char *text = scalar_text(r);
    AUTO_JSON cJSON *value = NULL;

    if (tag ? streq(tag, STANDARD_TAG "str") : !r->event.data.scalar.plain_implicit)
        return json_string(text);
    if (!r->has_base_60 && strchr(text, ':'))
        return json_string(text);
    value = yaml_plain_scalar(text);
    if (!value)
        (void)fail(r, "cannot read %.100s as a number; put it in quotes", text);
    else if (streq(tag, STANDARD_TAG "float") && cJSON_IsNumber(value))
        return json_float(value->valuedouble);
    return TAKE_PTR(value);
}

static cJSON *read_list(struct reader *r, int depth)
{
    AUTO_JSON cJSON *list = json_array();

    while (next_event(r) == 0) {
        cJSON *item;

        if (r->event.type == YAML_SEQUENCE_END_EVENT)
            return TAKE_PTR(list);
        item = read_value(r, depth + 1);
        if (!item)
            break;
        json_push(list, item);
    }
    return NULL;
}

/* Moves the members of from into map. A key that is there keeps its place. */
static int merge_map(struct reader *r, cJSON *map, cJSON *from)
{
    if (!cJSON_IsObject(from))
        return fail_at(r, json_line(from), "\"<<\" takes a map or a list of maps, not %s",
                       json_type_name(from));
    while (from->child) {
        AUTO_FREE char *key = xstrdup(from->child->string);

        json_set(map, key, json_take(from, key));
    }
    if (json_count(map) > YAML_MAX_KEYS)
        return fail(r, "a map has more than %d keys", YAML_MAX_KEYS);
    return 0;
}

/* The map's own members win, and then those of the earlier map in a list. */
static cJSON *merged(struct reader *r, cJSON *own, cJSON *inherited)
{
    AUTO_JSON cJSON *map = json_object();

    if (!cJSON_IsArray(inherited) && merge_map(r, map, inherited) < 0)
        return NULL;
    while (cJSON_IsArray(inherited) && inherited->child) {
        AUTO_JSON cJSON *last = cJSON_DetachItemViaPointer(inherited, inherited->child->prev);

        if (merge_map(r, map, last) < 0)
            return NULL;
    }
    return merge_map(r, map, own) < 0 ? NULL : TAKE_PTR(map);
}

static char *read_key(struct reader *r, int depth)
{
    AUTO_FREE char *written = r->event.type == YAML_SCALAR_EVENT ? scalar_text(r) : NULL;
    int line = event_line(r);
    AUTO_JSON cJSON *key = read_value(r, depth);

    if (!key || written)
        return key ? TAKE_PTR(written) : NULL;
    if (key->valuestring)
        return xstrdup(key->valuestring);
    (void)fail_at(r, line, "a key cannot be %s; text that starts with \"{{\" needs quotes",
                  json_type_name(key));
    return NULL;
}

/* The value of a "<<" key goes to *inherited, and any other into map. */
static int read_member(struct reader *r, cJSON *map, cJSON **inherited, int depth)
{
    bool plain = r->event.type == YAML_SCALAR_EVENT && r->event.data.scalar.plain_implicit;
    int line = event_line(r);
    AUTO_FREE char *key = read_key(r, depth);
    bool merges = plain && streq(key, "<<");
    const cJSON *earlier;
    cJSON *value;

    if (!key)
        return -1;
    earlier = merges ? *inherited : json_get(map, key);
    if (earlier)
        return fail_at(r, line, "duplicate key \"%.200s\", first on line %d", key,
                       json_line(earlier));
    if (json_count(map) == YAML_MAX_KEYS)
        return fail(r, "a map has more than %d keys", YAML_MAX_KEYS);
    value = next_event(r) < 0 ? NULL : read_value(r, depth);
    if (!value)
        return -1;
    json_at_line(value, line);
    if (merges)
        *inherited = value;
    else
        json_add(map, key, value);
    return 0;
}

static cJSON *read_map(struct reader *r, int depth)
{
    AUTO_JSON cJSON *map = json_object();
    AUTO_JSON cJSON *inherited = NULL;

    while (next_event(r) == 0) {
        if (r->event.type == YAML_MAPPING_END_EVENT)
            return inherited ? merged(r, map, inherited) : TAKE_PTR(map);
        if (read_member(r, map, &inherited, depth + 1) < 0)
            break;
    }
    return NULL;
}

static const char *tag_of(const cJSON *value)
{
    if (cJSON_IsNumber(value))
        return json_is_integer(value) ? STANDARD_TAG "int" : STANDARD_TAG "float";
    if (cJSON_IsString(value))
        return STANDARD_TAG "str";
    if (cJSON_IsBool(value))
        return STANDARD_TAG "bool";
    if (cJSON_IsArray(value))
        return STANDARD_TAG "seq";
    return cJSON_IsObject(value) ? STANDARD_TAG "map" : STANDARD_TAG "null";
}

/* What may stand before a value. The copies outlive its first event. */
struct properties {
    char *anchor;
    char *tag;
};

static struct properties properties_new(const yaml_char_t *anchor, const yaml_char_t *tag)
{
    return (struct properties){
        .anchor = anchor ? xstrdup((const char *)anchor) : NULL,
        .tag = tag && !streq((const char *)tag, "!") ? xstrdup((const char *)tag) : NULL,
    };
}

static void properties_free(struct properties *properties)
{
    free(properties->anchor);
    free(properties->tag);
}

/* Reads from the current event to the value's last. */
static cJSON *read_value(struct reader *r, int depth)
{
    const yaml_event_t *event = &r->event;
    AUTO(properties_free) struct properties given = { 0 };
    AUTO_JSON cJSON *value = NULL;
    int line = event_line(r);
    size_t text_size = event->type == YAML_SCALAR_EVENT ? event->data.scalar.length : 0;

    if (spend(r, VALUE_SIZE + text_size, depth) < 0)
        return NULL;
    if (event->type == YAML_ALIAS_EVENT) {
        value = read_alias(r, depth);
    } else if (event->type == YAML_SCALAR_EVENT) {
        given = properties_new(event->data.scalar.anchor, event->data.scalar.tag);
        value = read_scalar(r, given.tag);
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        given = properties_new(event->data.sequence_start.anchor, event->data.sequence_start.tag);
        value = read_list(r, depth);
    } else {
        given = properties_new(event->data.mapping_start.anchor, event->data.mapping_start.tag);
        value = read_map(r, depth);
    }
    if (!value)
        return NULL;
    json_at_line(value, line);
    if (given.tag && !streq(given.tag, tag_of(value))) {
        (void)fail_at(r, line, "the tag %.100s is not supported on %s", given.tag,
                      json_type_name(value));
        return NULL;
    }
    return given.anchor && keep_anchor(r, given.anchor, value) < 0 ? NULL : TAKE_PTR(value);
}

/* Steps past the current event, and past one more if that is of the type. */
static int step_over(struct reader *r, yaml_event_type_t type)
{
    if (next_event(r) < 0)
        return -1;
    return r->event.type == type ? next_event(r) : 0;
}

static cJSON *read_stream(struct reader *r)
{
    AUTO_JSON cJSON *value = NULL;

    if (step_over(r, YAML_STREAM_START_EVENT) < 0)
        return NULL;
    if (r->event.type == YAML_STREAM_END_EVENT)
        return json_at_line(json_null(), 1);
    value = next_event(r) < 0 ? NULL : read_value(r, 0);
    if (!value || step_over(r, YAML_DOCUMENT_END_EVENT) < 0)
        return NULL;
    if (r->event.type == YAML_STREAM_END_EVENT)
        return TAKE_PTR(value);
    (void)fail(r, "a second YAML document starts here; a file holds one");
    return NULL;
}

static cJSON *parse(const char *bytes, size_t len, bool has_base_60, struct error *err)
{
    struct reader r = { .has_base_60 = has_base_60, .err = err };
    AUTO_FREE char *text = NULL;
    cJSON *value;

    if (len > YAML_MAX_SIZE) {
        error_format(err, "its size is over the limit of %zu bytes", YAML_MAX_SIZE);
        return NULL;
    }
    r.text = text = text_decode(bytes, len, err);
    if (!text)
        return NULL;
    must_allocate(yaml_parser_initialize(&r.parser) ? &r.parser : NULL);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)text, strlen(text));
    r.anchors = json_object();
    value = read_stream(&r);
    json_free(&r.anchors);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    return value;
}

cJSON *yaml_parse(const char *bytes, size_t len, struct error *err)
{
    return parse(bytes, len, true, err);
}

static cJSON *read_file(int dir_fd, const char *path, bool has_base_60, struct error *err)
{
    AUTO_BUF struct buf bytes = { 0 };
    cJSON *value;

    if (file_read(dir_fd, path, YAML_MAX_SIZE, &bytes, err) < 0)
        return NULL;
    value = parse(buf_string(&bytes), bytes.len, has_base_60, err);
    if (!value)
        error_prefix(err, "%s", path);
    return value;
}

cJSON *yaml_read_file(int dir_fd, const char *path, struct error *err)
{
    return read_file(dir_fd, path, true, err);
}

cJSON *yaml_read_file_without_base_60(int dir_fd, const char *path, struct error *err)
{
    return read_file(dir_fd, path, false, err);
}
