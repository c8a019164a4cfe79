#include "common/file.h"
#include "common/suggest.h"
#include "common/text.h"
#include "common/yaml.h"
#include "runner/suite/variables.h"
#include "runner/suite/warning.h"
#include "runner/suite/workplace_load.h"
#include "runner/tools/tools.h"

#include <limits.h>
#include <sys/param.h>

#define MAX_NAME 100
#define MAX_TIMEOUT_SEC 604800

enum { MAX_KEPT_WORLDS = 32 };

static const struct shape_key scenario_keys[] = {
    { "name", SHAPE_SCALAR },
    { "description", SHAPE_ANY },
    { "difficulty", SHAPE_ANY },
    { "weight", cJSON_Number },
    { "prompt", cJSON_String, true },
    { "tools", cJSON_Array },
    { "workspace", cJSON_Object },
    { "user_context_defaults", cJSON_Object },
    { "variants", cJSON_Object },
    { "scoring", cJSON_Object, true },
    { "variables", cJSON_Object },
    { "reference", cJSON_Array },
    { "baseline_tool_calls", cJSON_Number },
    { "timeout_sec", cJSON_Number },
    { "office", cJSON_Object },
    { NULL },
};

static const struct shape_key scoring_keys[] = {
    { "checks", cJSON_Array, true },
    { "criteria", SHAPE_ANY },
    { NULL },
};

static const struct shape_key turn_keys[] = {
    { "tool", cJSON_String },
    { "args", cJSON_Object },
    { "say", cJSON_String },
    { NULL },
};

static bool is_printable(const char *text)
{
    AUTO_FREE char *printable = text_printable(text, false);

    return streq(printable, text);
}

static bool is_safe_name(const char *name)
{
    return *name && *name != '.' && !strchr(name, '/') && strlen(name) <= MAX_NAME &&
           is_printable(name);
}

char *workplace_name_of_file(const char *path)
{
    const char *file = path_base(path);

    return text_from_bytes(file, (size_t)(strrchr(file, '.') - file));
}

/* The name that the document gives, if it is usable, or else the file's. */
static char *choose_name(const cJSON *document, const char *path)
{
    const cJSON *name = json_get(document, "name");

    if (name && name->valuestring && is_safe_name(name->valuestring))
        return xstrdup(name->valuestring);
    return workplace_name_of_file(path);
}

static struct digest digest_of(const struct workplace *workplace, const struct buf *bytes)
{
    struct hasher *hasher = hasher_new();
    struct error ignored = { 0 };
    AUTO_FREE char *text = text_decode(buf_string(bytes), bytes->len, &ignored);

    hasher_add_field(hasher, text ? text : buf_string(bytes), text ? strlen(text) : bytes->len);
    fixtures_hash(&workplace->fixtures, hasher);
    return hasher_finish(hasher);
}

struct workplace *workplace_read(const char *path, const char *fixtures_dir, struct error *err)
{
    AUTO_BUF struct buf bytes = { 0 };
    AUTO_FREE char *folder = NULL;
    struct workplace *workplace;

    if (file_read(AT_FDCWD, path, YAML_MAX_SIZE, &bytes, err) < 0)
        return NULL;
    workplace = xcalloc(1, sizeof(*workplace));
    workplace->path = xstrdup(path);
    workplace->document = yaml_parse(buf_string(&bytes), bytes.len, &workplace->fault);
    workplace->name = choose_name(workplace->document, path);
    folder = path_join(fixtures_dir, workplace->name);
    if (fixtures_load(&workplace->fixtures, folder, err) < 0) {
        workplace_free(workplace);
        return NULL;
    }
    workplace->digest = digest_of(workplace, &bytes);
    return workplace;
}

static int validate_keys(const struct workplace *workplace, const struct shape_report *report)
{
    const cJSON *document = workplace->document;
    const cJSON *name = shape_get(document, "name");
    const cJSON *prompt = json_get(document, "prompt");

    if (shape_expect(report, document, "a scenario", cJSON_Object) < 0 ||
        shape_expect_keys(report, document, scenario_keys) < 0 ||
        shape_expect_keys(report, json_get(document, "scoring"), scoring_keys) < 0)
        return -1;
    if (!is_safe_name(name ? name->valuestring : workplace->name))
        return shape_fail(report, name,
                          "the name must suit a folder: 1 to %d bytes, with no \"/\", no control "
                          "character and no \".\" at the start",
                          MAX_NAME);
    return text_is_blank(prompt->valuestring) ? shape_fail(report, prompt, "\"prompt\" is empty")
                                              : 0;
}

static int validate_numbers(const struct workplace *workplace, const struct shape_report *report)
{
    static const struct {
        const char *key;
        double least;
        double most;
    } ranges[] = {
        { "weight", 0, 1e6 },
        { "baseline_tool_calls", 0, 1e6 },
        { "timeout_sec", 0.001, MAX_TIMEOUT_SEC },
    };

    for (size_t i = 0; i < ARRAY_LEN(ranges); i++) {
        const cJSON *value = shape_get(workplace->document, ranges[i].key);

        if (value && (value->valuedouble < ranges[i].least || value->valuedouble > ranges[i].most))
            return shape_fail(report, value, "\"%s\" must be from %.15g to %.15g", ranges[i].key,
                              ranges[i].least, ranges[i].most);
    }
    return 0;
}

static int validate_office(const struct workplace *workplace, const struct shape_report *outer)
{
    const struct shape_report report = { "office", outer->warnings, outer->err };
    const cJSON *office = shape_get(workplace->document, "office");
    AUTO_STRLIST struct strlist tools = { 0 };
    AUTO_STRLIST struct strlist effects = { 0 };

    if (office && office_validate(office, &report) < 0)
        return -1;
    workplace_list_names(office, &tools, &effects);
    strlist_sort(&tools);
    for (size_t i = 1; i < tools.count; i++)
        if (streq(tools.items[i], tools.items[i - 1]))
            return shape_fail(&report, office, "two tools are named %s", tools.items[i]);
    JSON_EACH(effect, json_get(office, "timeouts"))
        if (shape_expect_name(&report, effect, "effect", (const char *const *)effects.items) < 0)
            return -1;
    return 0;
}

static int expect_tool(const struct workplace *workplace, const cJSON *name,
                       const struct shape_report *report)
{
    AUTO_STRLIST struct strlist tools = { 0 };
    AUTO_STRLIST struct strlist effects = { 0 };

    workplace_list_names(shape_get(workplace->document, "office"), &tools, &effects);
    return shape_expect_name(report, name, "tool", (const char *const *)tools.items);
}

static int validate_tools(const struct workplace *workplace, const struct shape_report *report)
{
    const cJSON *tools = json_get(workplace->document, "tools");

    if (shape_expect_each(report, tools, cJSON_String) < 0)
        return -1;
    JSON_EACH(tool, tools)
        if (expect_tool(workplace, tool, report) < 0)
            return -1;
    return 0;
}

static int validate_workspace_name(const cJSON *entry, const cJSON *workspace,
                                   const struct shape_report *report)
{
    const char *name = entry->string;

    if (!path_is_plain(name) || strlen(name) > NAME_MAX || !is_printable(name))
        return shape_fail(report, entry,
                          "\"%.300s\" must be a relative path of at most %d bytes, with no \".\" "
                          "or \"..\" part and no control character",
                          name, NAME_MAX);
    if (path_is_within(name, "INSTRUCTION.md") || path_is_within(name, "learned"))
        return shape_fail(report, entry, "\"%s\" is the runner's own", name);
    JSON_EACH(other, workspace)
        if (other != entry && path_is_within(name, other->string))
            return shape_fail(report, entry, "\"%s\" would be inside the file \"%s\"", name,
                              other->string);
    return 0;
}

static int validate_workspace(const struct workplace *workplace, const struct shape_report *outer)
{
    const struct shape_report report = { "workspace", outer->warnings, outer->err };
    const cJSON *workspace = json_get(workplace->document, "workspace");
    struct error cause = { 0 };

    if (shape_expect_each(&report, workspace, cJSON_String) < 0)
        return -1;
    JSON_EACH(entry, workspace) {
        if (validate_workspace_name(entry, workspace, &report) < 0)
            return -1;
        if (!fixtures_find(&workplace->fixtures, entry->valuestring, &cause))
            return shape_fail(&report, entry, "%s", cause.message);
    }
    return 0;
}

/* No run reads a variant, so one that is missing stops none. */
static int validate_variants(const struct workplace *workplace, const struct shape_report *outer)
{
    const struct shape_report report = { "variants", outer->warnings, outer->err };
    const cJSON *variants = json_get(workplace->document, "variants");
    struct error cause = { 0 };

    if (shape_expect_each(&report, variants, cJSON_String) < 0)
        return -1;
    JSON_EACH(variant, variants)
        if (!fixtures_find(&workplace->fixtures, variant->valuestring, &cause))
            shape_warn(&report, variant, "%s", cause.message);
    return 0;
}

/* A scenario needs no fixture folder, so a slip in its name would serve nothing, silently. */
static int validate_folder(const struct workplace *workplace, const struct shape_report *report)
{
    AUTO_FREE char *parent = path_dir(workplace->fixtures.dir);
    AUTO_FREE char *stem = workplace_name_of_file(workplace->path);
    AUTO_STRLIST struct strlist folders = { 0 };
    const char *meant;

    if (dir_exists(AT_FDCWD, workplace->fixtures.dir) || !dir_exists(AT_FDCWD, parent))
        return 0;
    if (dir_list(AT_FDCWD, parent, &folders, report->err) < 0)
        return -1;
    meant = strlist_has(&folders, stem)
                ? stem
                : suggest(workplace->name, (const char *const *)folders.items).best;
    if (meant)
        shape_warn(report, json_get(workplace->document, "name"),
                   "there is no folder %s, so the tools serve nothing; did you mean \"%s\"?",
                   workplace->fixtures.dir, meant);
    return 0;
}

static int validate_fillings(const struct workplace *workplace, const struct shape_report *report)
{
    const cJSON *context = json_get(workplace->document, "user_context_defaults");
    const cJSON *variables = json_get(workplace->document, "variables");

    if (shape_expect_each(report, context, SHAPE_SCALAR) < 0)
        return -1;
    JSON_EACH(entry, context)
        if (json_get(variables, entry->string))
            return shape_fail(report, entry, "\"%.100s\" is also a variable", entry->string);
    return variables_validate(variables, report);
}

static bool offers(const struct workplace *workplace, const char *name)
{
    const cJSON *tools = shape_get(workplace->document, "tools");

    JSON_EACH(tool, tools)
        if (streq(tool->valuestring, name))
            return true;
    return !tools;
}

static int validate_reference(const struct workplace *workplace, const struct shape_report *outer)
{
    const struct shape_report report = { "reference", outer->warnings, outer->err };
    const cJSON *reference = json_get(workplace->document, "reference");

    if (shape_expect_each(outer, reference, cJSON_Object) < 0)
        return -1;
    JSON_EACH(turn, reference) {
        const cJSON *tool = shape_get(turn, "tool");
        bool says = shape_get(turn, "say");

        if (shape_expect_keys(&report, turn, turn_keys) < 0)
            return -1;
        if (says ? tool || shape_get(turn, "args") : !tool)
            return shape_fail(&report, turn, "a turn is either {tool, args} or {say}");
        if (says == (turn->next != NULL))
            return shape_fail(&report, turn, "the last turn, and no other, must be {say}");
        if (tool && expect_tool(workplace, tool, &report) < 0)
            return -1;
        if (tool && !offers(workplace, tool->valuestring))
            shape_warn(&report, tool, "\"tools\" does not offer %s, so this call is refused",
                       tool->valuestring);
    }
    return 0;
}

int workplace_validate(struct workplace *workplace, struct error *err)
{
    static int (*const steps[])(const struct workplace *, const struct shape_report *) = {
        validate_keys,     validate_numbers,  validate_office,
        validate_tools,    validate_folder,   validate_workspace,
        validate_variants, validate_fillings, validate_reference,
    };
    AUTO_STRLIST struct strlist warnings = { 0 };
    const struct shape_report report = { .warnings = &warnings, .err = err };
    int result = workplace->document ? 0 : error_set(err, "%s", workplace->fault.message);

    for (size_t i = 0; result == 0 && i < ARRAY_LEN(steps); i++)
        result = steps[i](workplace, &report);
    if (result < 0) {
        error_prefix(err, "%s", workplace->path);
    } else {
        fixtures_warn_of_near_names(&workplace->fixtures);
        workplace->first = world_make(workplace, 0, &warnings, err);
    }
    for (size_t i = 0; i < warnings.count; i++)
        suite_warn("%s: %s", workplace->path, warnings.items[i]);
    return workplace->first ? 0 : -1;
}

static const struct world *world_of(const struct workplace *workplace, long long seed,
                                    bool is_whole, struct error *err)
{
    const struct world *world;

    if (seed == 0 || !json_first(workplace->first->variables))
        return workplace->first;
    world =
        is_whole ? world_make(workplace, seed, NULL, err) : world_make_checks(workplace, seed, err);
    if (!world)
        error_prefix(err, "with seed %lld", seed);
    return world;
}

const struct world *workplace_world(const struct workplace *workplace, long long seed,
                                    struct error *err)
{
    return world_of(workplace, seed, true, err);
}

void workplace_keep_to_grade(struct workplace *workplace, long long first_seed, size_t count)
{
    count = MIN(count, MAX_KEPT_WORLDS);
    if (workplace->first_kept == first_seed && workplace->kept_count == count)
        return;
    for (size_t i = 0; i < workplace->kept_count; i++)
        if (workplace->kept[i] != workplace->first)
            world_free(workplace->kept[i]);
    free(workplace->kept);
    workplace->kept = count ? xcalloc(count, sizeof(struct world *)) : NULL;
    workplace->first_kept = first_seed;
    workplace->kept_count = count;
}

const struct world *workplace_world_to_grade(const struct workplace *workplace, long long seed,
                                             struct error *err)
{
    size_t place = (size_t)(seed - workplace->first_kept);

    if (place >= workplace->kept_count)
        return world_of(workplace, seed, false, err);
    if (!workplace->kept[place])
        workplace->kept[place] = (struct world *)world_of(workplace, seed, false, err);
    return workplace->kept[place];
}

void workplace_release(const struct workplace *workplace, const struct world *world)
{
    for (size_t i = 0; i < workplace->kept_count; i++)
        if (world == workplace->kept[i])
            return;
    if (world && world != workplace->first)
        world_free((struct world *)world);
}

cJSON *workplace_variables(const struct workplace *workplace, long long seed, struct error *err)
{
    cJSON *values =
        variables_choose(json_get(workplace->document, "variables"), workplace->name, seed, err);

    if (!values)
        error_prefix(err, "%s", workplace->path);
    return values;
}

bool workplace_draws_each(const struct workplace *workplace, const char *variable)
{
    return shape_get(json_get(json_get(workplace->document, "variables"), variable), "each");
}

static bool is_named_by(const cJSON *map, const char *path)
{
    JSON_EACH(entry, map)
        if (streq(entry->valuestring + (starts_with(entry->valuestring, "./") ? 2 : 0), path))
            return true;
    return false;
}

void workplace_list_unserved(const struct workplace *workplace, const struct world *world,
                             struct strlist *paths)
{
    const struct fixtures *fixtures = &workplace->fixtures;

    for (size_t i = 0; i < fixtures->files.count; i++) {
        const char *path = fixtures->files.entries[i].path;

        if (!fixtures_is_served(path, &world->tools, world->office) &&
            !is_named_by(json_get(workplace->document, "workspace"), path) &&
            !is_named_by(json_get(workplace->document, "variants"), path))
            strlist_adopt(paths, path_join(fixtures->dir, path));
    }
}

bool workplace_has_reference(const struct workplace *workplace)
{
    return workplace->first->reference != NULL;
}

void workplace_list_own_tools(const struct workplace *workplace, struct strlist *names)
{
    office_list_tools(workplace->first->office, names);
}

bool workplace_has_office(const struct workplace *workplace)
{
    return workplace->first->office != NULL;
}

void workplace_free(struct workplace *workplace)
{
    if (!workplace)
        return;
    free(workplace->path);
    free(workplace->name);
    json_free(&workplace->document);
    fixtures_free(&workplace->fixtures);
    workplace_keep_to_grade(workplace, 0, 0);
    world_free(workplace->first);
    free(workplace);
}
