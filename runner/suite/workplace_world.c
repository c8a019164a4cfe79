#include "common/text.h"
#include "runner/suite/variables.h"
#include "runner/suite/workplace_load.h"
#include "runner/tools/tools.h"

static void add_tools(struct world *world, const cJSON *tools)
{
    for (size_t i = 0; !tools && tool_names[i]; i++)
        strlist_add(&world->tools, tool_names[i]);
    JSON_EACH(tool, tools)
        strlist_add_unique(&world->tools, tool->valuestring);
}

static void add_first_name(cJSON *context)
{
    const char *name = json_get_string(context, "USER_NAME");
    AUTO_FREE char *first = name ? text_trim(name) : NULL;
    size_t size = 0;

    if (!first || json_get(context, "USER_FIRST_NAME"))
        return;
    for (const char *at = first; *at && !text_is_space(text_next(&at));)
        size = (size_t)(at - first);
    first[size] = '\0';
    json_add(context, "USER_FIRST_NAME", json_string(first));
}

static int fill_check(cJSON *check, struct filler *filler, struct error *err)
{
    const char *type = json_get_string(check, "type");
    /* Calls are matched as JSON, where "Zoë" is "Zo\u00eb". */
    bool on_answer = type && starts_with(type, "response_");

    if (variables_fill_tree(filler, json_get(check, "pattern"),
                            on_answer ? FILL_PATTERN : FILL_JSON_PATTERN, err) < 0 ||
        variables_fill_tree(filler, json_get(check, "source"), FILL_PLAIN, err) < 0)
        return -1;
    return variables_fill_tree(filler, json_get(check, "examples"),
                               on_answer ? FILL_PLAIN : FILL_JSON_STRING, err);
}

/* Takes from document, which is a copy, all that the scenario's own file gives the world. */
static int fill_document(struct world *world, cJSON *document, struct filler *filler,
                         struct error *err)
{
    static const char *const keys[] = { "prompt", "reference", "user_context_defaults" };

    for (size_t i = 0; i < ARRAY_LEN(keys); i++)
        if (variables_fill_tree(filler, json_get(document, keys[i]), FILL_PLAIN, err) < 0)
            return -1;
    world->prompt = text_trim(json_get_string(document, "prompt"));
    add_tools(world, shape_get(document, "tools"));
    add_first_name(json_get(document, "user_context_defaults"));
    if (json_first(json_get(document, "reference")))
        world->reference = json_take(document, "reference");
    JSON_EACH(turn, world->reference) {
        if (!shape_get(turn, "say") && !shape_get(turn, "args"))
            json_set(turn, "args", json_object());
        json_remove(turn, shape_get(turn, "say") ? "tool" : "say");
    }
    world->checks = json_take(json_get(document, "scoring"), "checks");
    JSON_EACH(check, world->checks)
        if (fill_check(check, filler, err) < 0)
            return -1;
    return 0;
}

static int add_files(struct world *world, const struct fixtures *fixtures, const cJSON *document,
                     struct filler *filler, struct error *err)
{
    world->workspace = json_object();
    JSON_EACH(entry, json_get(document, "workspace")) {
        const struct tree_entry *file = fixtures_find(fixtures, entry->valuestring, err);
        AUTO_FREE char *text =
            file ? fixtures_text(fixtures, file, entry->string, filler, err) : NULL;

        if (!text)
            return -1;
        json_add(world->workspace, entry->string, json_string(text));
    }
    world->fixtures = fixtures_serve(fixtures, filler, err);
    return world->fixtures ? 0 : -1;
}

int world_compile(struct world *world, const struct workplace *workplace, struct strlist *warnings,
                  struct error *err)
{
    AUTO_STRLIST struct strlist sources = { 0 };
    const struct rubric_names names = { tool_names, effect_names, &sources };

    if (warnings)
        fixtures_list_sources(world->fixtures, &sources);
    world->rubric = rubric_compile_named(world->checks, warnings ? &names : NULL, warnings, err);
    return world->rubric ? 0 : error_wrap(err, "%s", workplace->path);
}

struct world *world_make(const struct workplace *workplace, long long seed, struct error *err)
{
    AUTO_JSON cJSON *document = json_copy(workplace->document);
    struct world *world = xcalloc(1, sizeof(*world));
    cJSON *variables = workplace_variables(workplace, seed);
    struct filler filler = { variables, json_get(document, "user_context_defaults") };

    world->variables = variables;
    if (fill_document(world, document, &filler, err) < 0)
        error_prefix(err, "%s", workplace->path);
    else if (add_files(world, &workplace->fixtures, document, &filler, err) == 0)
        return world;
    world_free(world);
    return NULL;
}

void world_free(struct world *world)
{
    if (!world)
        return;
    free(world->prompt);
    strlist_free(&world->tools);
    json_free(&world->workspace);
    json_free(&world->fixtures);
    json_free(&world->reference);
    rubric_free(world->rubric);
    json_free(&world->checks);
    json_free(&world->variables);
    free(world);
}
