#include "runner/gateway/dialect.h"

#include <ctype.h>

/* The ways to cap a control, in the order they are tried. After the last it goes uncapped. */
static const struct cap {
    const char *field;
    int tokens;
} caps[] = {
    { "max_tokens", 1 },
    { "max_completion_tokens", 1 },
    { "max_tokens", 16 },
    { "max_completion_tokens", 16 },
};

static const struct optional {
    const char *name;
    bool ours;      /* we added it; the rest are the agent's */
    bool is_a_word; /* so it counts in a message only when quoted */
} optionals[] = {
    { "stream_options", .ours = true },
    { "seed", .ours = true },
    { "stream", .ours = true, .is_a_word = true },
    { "parallel_tool_calls" },
    { "tool_choice" },
    { "response_format" },
    { "stop", .is_a_word = true },
    { "max_tokens" },
    { "max_completion_tokens" },
};

static bool names(const struct call_failure *failure, const char *name, bool quoted)
{
    const char *message = failure->why.message;

    for (const char *at = message; (at = strstr(at, name)); at++) {
        unsigned char before = at > message ? (unsigned char)at[-1] : ' ';
        unsigned char after = (unsigned char)at[strlen(name)];

        if (!isalnum(after) && after != '_' &&
            (quoted ? strchr("'\"`", before) != NULL : !isalnum(before) && before != '_'))
            return true;
    }
    return false;
}

static bool can_drop(const struct dialect *dialect, const cJSON *sent, size_t i)
{
    return json_get(sent, optionals[i].name) && !(dialect->dropped & 1U << i) &&
           !json_get(dialect->extra_body, optionals[i].name);
}

/* The bit of the first such field that the failure names, or 0. */
static unsigned named_field(const struct dialect *dialect, const cJSON *sent,
                            const struct call_failure *failure, bool ours)
{
    if (failure->kind != FAILURE_UNCLEAR && failure->kind != FAILURE_CONTEXT)
        return 0;
    for (size_t i = 0; i < ARRAY_LEN(optionals); i++)
        if (optionals[i].ours == ours && can_drop(dialect, sent, i) &&
            failure_is_refusal(failure) &&
            names(failure, optionals[i].name, optionals[i].is_a_word))
            return 1U << i;
    return 0;
}

/* Counts the inline images, and with remove puts a note in place of each. */
static size_t visit_images(const cJSON *body, bool remove)
{
    size_t count = 0;

    JSON_EACH(message, json_get(body, "messages")) {
        JSON_EACH(part, json_get(message, "content")) {
            if (!json_get(part, "image_url"))
                continue;
            count++;
            if (remove) {
                json_remove(part, "image_url");
                json_set(part, "type", json_string("text"));
                json_set(part, "text", json_string("[image left out]"));
            }
        }
    }
    return count;
}

cJSON *dialect_body(const struct dialect *dialect, const cJSON *request)
{
    cJSON *body = json_copy(request);

    if (!json_get(dialect->extra_body, "stream"))
        json_set(body, "stream", json_bool(true));
    if (!json_get(dialect->extra_body, "stream_options"))
        json_add(json_set(body, "stream_options", json_object()), "include_usage", json_bool(true));
    if (dialect->completion_tokens && json_get(body, "max_tokens"))
        json_set(body, "max_completion_tokens", json_take(body, "max_tokens"));
    for (size_t i = 0; i < ARRAY_LEN(optionals); i++)
        if (dialect->dropped & 1U << i)
            json_remove(body, optionals[i].name);
    if (!json_get_bool(body, "stream"))
        json_remove(body, "stream_options");
    if (dialect->no_images)
        visit_images(body, true);
    return body;
}

void dialect_cap(const struct dialect *dialect, cJSON *body)
{
    if (dialect->cap_form < ARRAY_LEN(caps)) {
        json_remove(body, "max_tokens");
        json_remove(body, "max_completion_tokens");
        json_add(body, caps[dialect->cap_form].field, json_number(caps[dialect->cap_form].tokens));
    }
    /* One token cannot meet either demand, and some servers make an error of that. */
    json_remove(body, "response_format");
    if (!streq(json_get_string(body, "tool_choice"), "none"))
        json_remove(body, "tool_choice");
}

static bool respell_cap(struct dialect *dialect, const cJSON *sent,
                        const struct call_failure *failure)
{
    if (dialect->completion_tokens || !json_get(sent, "max_tokens") ||
        !failure_is_refusal(failure) || !names(failure, "max_tokens", false))
        return false;
    dialect->completion_tokens = true;
    return true;
}

/* A router answers 404 when no back end takes an option or an image, and 402 when the credit does
 * not cover max_tokens. Neither may stop the run on the agent's say. */
static bool drop_all_options(struct dialect *dialect, const cJSON *sent)
{
    unsigned before = dialect->dropped;
    bool has_images = visit_images(sent, false) > 0;

    for (size_t i = 0; i < ARRAY_LEN(optionals); i++)
        if (!optionals[i].ours && can_drop(dialect, sent, i))
            dialect->dropped |= 1U << i;
    dialect->no_images |= has_images;
    return has_images || dialect->dropped != before;
}

bool dialect_adapt_request(struct dialect *dialect, const cJSON *sent,
                           const struct call_failure *failure)
{
    unsigned field = named_field(dialect, sent, failure, false);

    if (failure->kind == FAILURE_LASTING)
        return failure->status >= 402 && failure->status <= 404 && drop_all_options(dialect, sent);
    if (failure->kind == FAILURE_UNCLEAR && respell_cap(dialect, sent, failure))
        return true;
    dialect->dropped |= field;
    return field != 0;
}

bool dialect_adapt_probe(struct dialect *dialect, const cJSON *sent,
                         const struct call_failure *failure)
{
    unsigned field = named_field(dialect, sent, failure, true);

    dialect->dropped |= field;
    return field != 0;
}

bool dialect_is_in_doubt(const struct dialect *dialect, const cJSON *sent,
                         const struct call_failure *failure)
{
    return named_field(dialect, sent, failure, true) != 0;
}

bool dialect_adapt_cap(struct dialect *dialect, const struct call_failure *failure)
{
    bool named = names(failure, "max_tokens", false) ||
                 names(failure, "max_completion_tokens", false) ||
                 names(failure, "max_output_tokens", false);

    if (!named || !failure_is_refusal(failure) || dialect->cap_form == ARRAY_LEN(caps))
        return false;
    dialect->cap_form++;
    return true;
}
