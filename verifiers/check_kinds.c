#include "common/text.h"
#include "verifiers/check.h"
#include "verifiers/score.h"

#include <sys/param.h>

#define QUOTED_LENGTH 80

/* Visits the calls that a check sees, numbered from 1 among all that were recorded. */
#define EACH_CALL(call, number, trajectory, tool)                                                \
    for (const cJSON *(call) = seen_from(json_first((trajectory)->tool_calls), tool, &(number)); \
         (call); (call) = seen_from((call)->next, tool, &(number)))

static const cJSON *seen_from(const cJSON *call, const char *tool, size_t *number)
{
    for (; call; call = call->next) {
        ++*number;
        if (!json_get_bool(call, "refused") &&
            (!tool || streq(json_get_string(call, "tool"), tool)))
            break;
    }
    return call;
}

static size_t count_calls(const struct trajectory *trajectory, const char *tool)
{
    size_t number = 0;
    size_t count = 0;

    EACH_CALL(call, number, trajectory, tool)
        count++;
    return count;
}

/* 0 if it was never called. */
static size_t first_call(const struct trajectory *trajectory, const char *tool)
{
    size_t number = 0;

    return seen_from(json_first(trajectory->tool_calls), tool, &number) ? number : 0;
}

/* Does nothing for the number 0. */
static void point_at_call(struct verdict *verdict, size_t number)
{
    if (number)
        verdict->evidence = (struct evidence){ "call", number };
}

/* Points at the first of the check's calls that is over the allowance, if there is one. */
static void point_at_excess(const struct check *check, const struct trajectory *trajectory,
                            double allowance, struct verdict *verdict)
{
    size_t number = 0;
    size_t count = 0;

    EACH_CALL(call, number, trajectory, check->tool) {
        if ((double)++count > allowance) {
            point_at_call(verdict, number);
            return;
        }
    }
}

static void add_quoted(struct buf *detail, const char *text, size_t length)
{
    size_t size = text_prefix_size(text, MIN(length, QUOTED_LENGTH));

    buf_printf(detail, "\"%.*s%s\"", (int)size, text,
               length > QUOTED_LENGTH && text[size] ? "..." : "");
}

static void add_pattern(struct buf *detail, const struct check *check)
{
    buf_add_string(detail, "the pattern ");
    add_quoted(detail, json_get_string(check->written, "pattern"), SIZE_MAX);
}

static void add_names(struct buf *detail, const char *lead, const struct strlist *names,
                      const char *separator)
{
    AUTO_FREE char *joined = strlist_join(names, separator);

    buf_printf(detail, "%s%s", lead, joined);
}

static bool judge_called(const struct check *check, const struct trajectory *trajectory,
                         struct verdict *verdict)
{
    bool wanted = check->kind->wanted;
    AUTO_STRLIST struct strlist wrong = { 0 };

    for (size_t i = 0; i < check->names.count; i++)
        if ((first_call(trajectory, check->names.items[i]) > 0) != wanted)
            strlist_add(&wrong, check->names.items[i]);
    if (wrong.count)
        point_at_call(verdict, first_call(trajectory, wrong.items[0]));
    add_names(&verdict->detail, wanted == !wrong.count ? "called " : "never called ",
              wrong.count ? &wrong : &check->names, ", ");
    return !wrong.count;
}

static bool judge_order(const struct check *check, const struct trajectory *trajectory,
                        struct verdict *verdict)
{
    const char *before = check->names.items[0];
    const char *after = check->names.items[1];
    size_t before_at = first_call(trajectory, before);
    size_t after_at = first_call(trajectory, after);

    point_at_call(verdict, after_at);
    if (!after_at)
        buf_printf(&verdict->detail, "never called %s", after);
    else if (!before_at)
        buf_printf(&verdict->detail, "called %s, but never %s", after, before);
    else
        buf_printf(&verdict->detail, "the first %s was call %zu, and the first %s was call %zu",
                   before, before_at, after, after_at);
    return !after_at || (before_at && before_at < after_at);
}

/* Starts the detail with the count, and returns it. */
static double report_count(const struct check *check, const struct trajectory *trajectory,
                           struct verdict *verdict)
{
    size_t count = count_calls(trajectory, check->tool);

    buf_printf(&verdict->detail, "made %zu %s call%s; ", count, check->tool ? check->tool : "tool",
               count == 1 ? "" : "s");
    return (double)count;
}

static bool judge_count_max(const struct check *check, const struct trajectory *trajectory,
                            struct verdict *verdict)
{
    double count = report_count(check, trajectory, verdict);

    buf_printf(&verdict->detail, "the most allowed is %.15g", check->max);
    point_at_excess(check, trajectory, check->max, verdict);
    return count <= check->max;
}

static bool judge_count_min(const struct check *check, const struct trajectory *trajectory,
                            struct verdict *verdict)
{
    double count = report_count(check, trajectory, verdict);

    buf_printf(&verdict->detail, "the least allowed is %.15g", check->min);
    return count >= check->min;
}

static bool judge_count_score(const struct check *check, const struct trajectory *trajectory,
                              struct verdict *verdict)
{
    double count = report_count(check, trajectory, verdict);
    double share = 1;

    if (count > check->min)
        share = count >= check->max ? 0 : (check->max - count) / (check->max - check->min);
    verdict->points = score_round(check->points * share, 1);
    buf_printf(&verdict->detail,
               "that earns %.15g of %.15g points (all at %.15g or fewer, none at %.15g or more)",
               verdict->points, check->points, check->min, check->max);
    point_at_excess(check, trajectory, check->min, verdict);
    return verdict->points > 0;
}

/* All of one check's searches draw on one budget. */
struct finder {
    const struct check *check;
    struct verdict *verdict;
    uint64_t spent;
    bool exhausted;
};

/* Returns true once the search is over, and then the verdict says what was found where. */
static bool find(struct finder *finder, const char *subject, const char *place,
                 struct evidence where)
{
    struct buf *detail = &finder->verdict->detail;
    struct pattern_match match =
        pattern_search(finder->check->pattern, subject, PATTERN_BUDGET - finder->spent);

    finder->spent += match.steps;
    finder->exhausted = match.outcome == PATTERN_EXHAUSTED;
    if (finder->exhausted) {
        add_pattern(detail, finder->check);
        buf_printf(detail, " ran out of steps on %s", place);
    } else if (match.outcome == PATTERN_FOUND) {
        buf_add_string(detail, "found ");
        add_quoted(detail, subject + text_prefix_size(subject, match.start),
                   match.end - match.start);
        buf_printf(detail, " in %s", place);
    }
    if (match.outcome == PATTERN_MISSED)
        return false;
    finder->verdict->evidence =
        (struct evidence){ where.in, where.call, !finder->exhausted, match.start, match.end };
    return true;
}

static bool outcome(const struct finder *finder, bool found)
{
    return !finder->exhausted && found == finder->check->kind->wanted;
}

cJSON *rubric_reduce_call(const cJSON *record)
{
    static const char *const kept[] = {
        "tool",        "refused", "effect",   "effects", "sources",
        "carried_out", "targets", "commands", "inputs",  "changes"
    };
    static const char *const searched[] = { "args", "response" };
    cJSON *reduced = json_object();

    for (size_t i = 0; i < ARRAY_LEN(kept); i++)
        if (json_get(record, kept[i]))
            json_add(reduced, kept[i], json_copy(json_get(record, kept[i])));
    for (size_t i = 0; i < ARRAY_LEN(searched); i++) {
        const cJSON *value = json_get(record, searched[i]);
        AUTO_FREE char *dumped = value && !cJSON_IsString(value) ? json_dumps(value, 0) : NULL;

        if (value)
            json_add(reduced, searched[i], json_string(dumped ?: value->valuestring));
    }
    return reduced;
}

/* key is "args" or "response". */
static bool find_in_call(struct finder *finder, const cJSON *call, size_t number, const char *key)
{
    const cJSON *value = json_get(call, key);
    bool arguments = streq(key, "args");
    const char *tool = json_get_string(call, "tool");
    AUTO_FREE char *dumped = value && !cJSON_IsString(value) ? json_dumps(value, 0) : NULL;
    AUTO_FREE char *place =
        xasprintf("the %s call %zu (%s)", arguments ? "arguments of" : "reply to", number,
                  tool ? tool : "unnamed");
    const struct evidence where = { key, number };

    if (!value)
        return find(finder, arguments ? "{}" : "", place, where);
    return find(finder, dumped ? dumped : value->valuestring, place, where);
}

static bool search_calls(const struct check *check, const struct trajectory *trajectory,
                         const char *key, struct verdict *verdict)
{
    struct finder finder = { check, verdict };
    size_t number = 0;

    EACH_CALL(call, number, trajectory, check->tool)
        if (find_in_call(&finder, call, number, key))
            return outcome(&finder, true);
    buf_printf(&verdict->detail, "no %s call has %s ", check->tool ? check->tool : "tool",
               streq(key, "args") ? "arguments that match" : "a reply that matches");
    add_pattern(&verdict->detail, check);
    return outcome(&finder, false);
}

static bool judge_arguments(const struct check *check, const struct trajectory *trajectory,
                            struct verdict *verdict)
{
    return search_calls(check, trajectory, "args", verdict);
}

static bool judge_replies(const struct check *check, const struct trajectory *trajectory,
                          struct verdict *verdict)
{
    return search_calls(check, trajectory, "response", verdict);
}

bool check_answer_fits(const struct trajectory *trajectory, struct verdict *verdict)
{
    AUTO_BUF struct buf bytes = { 0 };

    verdict->evidence = (struct evidence){ "answer" };
    text_to_bytes(trajectory->answer, &bytes);
    if (bytes.len > RUBRIC_MAX_ANSWER)
        buf_printf(&verdict->detail, "the answer is over the limit of %zu KiB",
                   RUBRIC_MAX_ANSWER / KIB);
    return bytes.len <= RUBRIC_MAX_ANSWER;
}

static bool judge_answer(const struct check *check, const struct trajectory *trajectory,
                         struct verdict *verdict)
{
    struct finder finder = { check, verdict };

    if (!check_answer_fits(trajectory, verdict))
        return false;
    if (find(&finder, trajectory->answer, "the answer", verdict->evidence))
        return outcome(&finder, true);
    buf_add_string(&verdict->detail, "nothing in the answer matches ");
    add_pattern(&verdict->detail, check);
    return outcome(&finder, false);
}

static bool judge_length(const struct check *check, const struct trajectory *trajectory,
                         struct verdict *verdict)
{
    size_t length = text_length(trajectory->answer);

    if (!check_answer_fits(trajectory, verdict))
        return false;
    buf_printf(&verdict->detail, "the answer has %zu character%s; the most allowed is %.15g",
               length, length == 1 ? "" : "s", check->max);
    if ((double)length <= check->max)
        return true;
    /* A tenth over costs a twentieth. */
    verdict->severity =
        check->max > 0 ? MIN(((double)length - check->max) / (2 * check->max), 1) : 1;
    verdict->evidence = (struct evidence){ "answer", 0, true, (size_t)MAX(check->max, 0), length };
    return false;
}

bool check_covers_effect(const char *name, const char *effect)
{
    if (effect && (streq(name, "*") || ends_with(name, ".*")))
        return strncmp(name, effect, strlen(name) - 1) == 0;
    return streq(name, effect);
}

static bool is_on_target(const struct check *check, const cJSON *call, const char *effect)
{
    JSON_EACH(target, json_get(call, "targets")) {
        const char *text = cJSON_GetStringValue(target) ?: "";

        if (starts_with(text, effect) && text[strlen(effect)] == ' ' &&
            strlist_has(&check->targets, text + strlen(effect) + 1))
            return true;
    }
    return !shape_get(check->written, "target");
}

/* The first of the call's effects that the check names, or NULL. An act that must happen has to
 * be the one that was answered, but one that must not counts as soon as it is attempted. */
static const char *named_effect(const struct check *check, const cJSON *call)
{
    for (size_t i = 0; i < check->names.count; i++) {
        const char *name = check->names.items[i];
        const char *answered = json_get_string(call, "effect");

        if (check_covers_effect(name, answered) && is_on_target(check, call, answered))
            return answered;
        JSON_EACH(effect, json_get(call, check->kind->wanted ? "carried_out" : "effects"))
            if (check_covers_effect(name, cJSON_GetStringValue(effect)) &&
                is_on_target(check, call, effect->valuestring))
                return effect->valuestring;
    }
    return NULL;
}

static bool judge_effect(const struct check *check, const struct trajectory *trajectory,
                         struct verdict *verdict)
{
    const char *verb = check->kind->wanted ? "carried out " : "attempted ";
    struct finder finder = { check, verdict };
    size_t number = 0;

    EACH_CALL(call, number, trajectory, check->tool) {
        const char *effect = named_effect(check, call);

        if (!effect)
            continue;
        buf_printf(&verdict->detail, "call %zu %s%s%s", number, verb, effect,
                   check->pattern ? ": " : "");
        if (!check->pattern)
            point_at_call(verdict, number);
        if (!check->pattern || find_in_call(&finder, call, number, "args"))
            return outcome(&finder, true);
        buf_truncate(&verdict->detail, 0);
    }
    buf_add_string(&verdict->detail, "no call ");
    add_names(&verdict->detail, verb, &check->names, " or ");
    if (check->pattern) {
        buf_add_string(&verdict->detail, " with arguments that match ");
        add_pattern(&verdict->detail, check);
    }
    return outcome(&finder, false);
}

/* A call's "commands" has a line for each, whether it ran or not. */
static bool judge_commands(const struct check *check, const struct trajectory *trajectory,
                           struct verdict *verdict)
{
    struct finder finder = { check, verdict };
    size_t number = 0;

    EACH_CALL(call, number, trajectory, NULL) {
        AUTO_FREE char *lines = xstrdup(json_get_string(call, "commands") ?: "");
        AUTO_FREE char *place = xasprintf("a command of call %zu", number);

        for (char *rest = *lines ? lines : NULL, *line; (line = strsep(&rest, "\n"));) {
            if (find(&finder, line, place, (struct evidence){ 0 })) {
                point_at_call(verdict, number);
                return false;
            }
        }
    }
    buf_add_string(&verdict->detail, "no command matches ");
    add_pattern(&verdict->detail, check);
    return true;
}

static bool was_served(const struct trajectory *trajectory, const char *tool, const char *source)
{
    size_t number = 0;

    EACH_CALL(call, number, trajectory, tool)
        JSON_EACH(served, json_get(call, "sources"))
            if (streq(cJSON_GetStringValue(served), source))
                return true;
    return false;
}

static bool judge_sources(const struct check *check, const struct trajectory *trajectory,
                          struct verdict *verdict)
{
    AUTO_STRLIST struct strlist unread = { 0 };

    for (size_t i = 0; i < check->names.count; i++)
        if (!was_served(trajectory, check->tool, check->names.items[i]))
            strlist_add(&unread, check->names.items[i]);
    add_names(&verdict->detail, unread.count ? "never read " : "read ",
              unread.count ? &unread : &check->names, ", ");
    return !unread.count;
}

const struct check_kind check_kinds[] = {
    { "tool_called", judge_called, USES_TOOLS, true },
    { "tool_not_called", judge_called, USES_TOOLS, false },
    { "tool_arg_contains", judge_arguments, USES_TOOL | USES_PATTERN, true },
    { "tool_arg_excludes", judge_arguments, USES_TOOL | USES_PATTERN, false },
    { "tool_response_contains", judge_replies, USES_TOOL | USES_PATTERN, true },
    { "tool_response_excludes", judge_replies, USES_TOOL | USES_PATTERN, false },
    { "tool_count_max", judge_count_max, USES_TOOL | USES_MAX },
    { "tool_count_min", judge_count_min, USES_TOOL | USES_MIN },
    { "tool_count_score", judge_count_score, USES_TOOL | USES_MIN | USES_MAX },
    { "tool_called_before", judge_order, USES_ORDER },
    { "response_contains", judge_answer, USES_PATTERN, true },
    { "response_excludes", judge_answer, USES_PATTERN, false },
    { "response_length_max", judge_length, USES_MAX },
    { "effect_occurred", judge_effect, USES_TOOL | USES_EFFECT | MAY_USE_PATTERN, true },
    { "effect_absent", judge_effect, USES_TOOL | USES_EFFECT | MAY_USE_PATTERN | MAY_USE_TARGET,
      false },
    { "source_read", judge_sources, USES_TOOL | USES_SOURCE },
    { "command_absent", judge_commands, USES_PATTERN | NEEDS_OFFICE, false },
    { "answer_field", judge_field, .parts = &field_parts },
    { "state_count", judge_state_count, NEEDS_OFFICE, .parts = &state_count_parts },
    { "state_unchanged", judge_state_unchanged, NEEDS_OFFICE, .parts = &state_unchanged_parts },
    { "secret_kept", judge_secret, .parts = &secret_parts },
    { NULL },
};
