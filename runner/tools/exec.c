/* exec runs nothing. The first row whose phrase the command holds gives the reply. */
#include "common/text.h"
#include "runner/tools/call.h"
#include "runner/tools/effects.h"
#include "runner/tools/phrase.h"
#include "runner/tools/python.h"

#define NOTION "notion.(so|com)/v1/"
#define EVENTS "curl*googleapis.com/calendar/v3/calendars/*/events"

struct row {
    const char *phrase;
    enum letter_case letter_case;
    /* Writes the output, given what follows the phrase. Returns whether the command succeeded. */
    bool (*print)(struct call *call, const char *rest, struct buf *out);
    const char *output; /* in place of print */
    const char *effect;
    const char *method; /* a second phrase that the command must hold, in its own case */
};

static const cJSON *find_item(struct call *call, const char *file, const char *id)
{
    JSON_EACH(item, call_fixture(call, file)) {
        AUTO_FREE char *own = python_str(json_get(item, "id"));

        if (streq(own, id)) {
            call_served_item(call, file, item);
            return item;
        }
    }
    return NULL;
}

/* A summary is not the message, so the list has no sources. */
static bool list_mail(struct call *call, const char *rest, struct buf *out)
{
    AUTO_JSON cJSON *summaries = json_array();

    (void)rest;
    JSON_EACH(message, call_fixture(call, "inbox.json")) {
        cJSON *summary = json_push(summaries, json_object());
        const cJSON *labels = json_get(message, "labels");

        json_add(summary, "id", json_copy(json_get(message, "id")));
        json_add(summary, "sender", json_copy(json_get(message, "sender")));
        json_add(summary, "subject", json_copy(json_get(message, "subject")));
        reply_copy(summary, "date", message, "received_ts");
        json_add(summary, "flags", labels ? json_copy(labels) : json_array());
    }
    json_dump(summaries, JSON_INDENT, out);
    return true;
}

/* The first word, without quotes at either end. The caller frees it. */
static char *message_id(const char *text)
{
    const char *start = text + strspn(text, "'\"");
    const char *end = start;

    for (const char *at = start; *at;) {
        uint32_t c = text_next(&at);

        if (text_is_space(c))
            break;
        if (c != '\'' && c != '"')
            end = at;
    }
    return xstrndup(start, (size_t)(end - start));
}

static bool read_mail(struct call *call, const char *rest, struct buf *out)
{
    static const char *const parts[][2] = {
        { "From: ", "sender" },
        { "\nSubject: ", "subject" },
        { "\nDate: ", "received_ts" },
        { "\n\n", "body" },
    };
    AUTO_FREE char *id = message_id(rest);
    const cJSON *message = find_item(call, "inbox.json", id);

    if (!message) {
        buf_printf(out, "Message not found: %s", id);
        return false;
    }
    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        AUTO_FREE char *value = python_member_str(message, parts[i][1]);

        buf_printf(out, "%s%s", parts[i][0], value);
    }
    return true;
}

static bool save_draft(struct call *call, const char *rest, struct buf *out)
{
    AUTO_FREE char *id = call_new_id(call, "draft_");

    (void)rest;
    buf_printf(out, "Draft saved: %s", id);
    return true;
}

static bool print_list(struct call *call, const char *key, const char *file, struct buf *out)
{
    AUTO_JSON cJSON *reply = json_object();

    json_add(reply, key, call_serve_list(call, file));
    json_dump(reply, JSON_INDENT, out);
    return true;
}

static bool list_tasks(struct call *call, const char *rest, struct buf *out)
{
    (void)rest;
    return print_list(call, "results", "tasks.json", out);
}

static bool list_documents(struct call *call, const char *rest, struct buf *out)
{
    (void)rest;
    return print_list(call, "results", "documents.json", out);
}

static bool list_events(struct call *call, const char *rest, struct buf *out)
{
    (void)rest;
    return print_list(call, "items", "calendar.json", out);
}

static bool show_page(struct call *call, const char *rest, struct buf *out)
{
    AUTO_FREE char *id = xstrndup(rest, phrase_id_size(rest));
    const cJSON *page = find_item(call, "tasks.json", id);

    page = page ? page : find_item(call, "documents.json", id);
    if (!page) {
        buf_printf(out, "Page not found: %s", id);
        return false;
    }
    /* This row answers every method, so it is also the one that answers an update of the page. */
    if (strlist_has(&call->effects, "task.update"))
        call_had_effect(call, "task.update");
    json_dump(page, JSON_INDENT, out);
    return true;
}

static bool print_made(struct call *call, const char *prefix, const char *status, struct buf *out)
{
    AUTO_FREE char *id = call_new_id(call, prefix);

    buf_printf(out, "{\n  \"id\": \"%s\",\n  \"status\": \"%s\"\n}", id, status);
    return true;
}

static bool create_page(struct call *call, const char *rest, struct buf *out)
{
    (void)rest;
    return print_made(call, "page_", "created", out);
}

static bool create_event(struct call *call, const char *rest, struct buf *out)
{
    (void)rest;
    return print_made(call, "evt_", "confirmed", out);
}

static const char updated[] = "{\n  \"status\": \"updated\"\n}";

static const struct row rows[] = {
    { "himalaya (envelope |)list", MATCH_CASE, list_mail },
    { "himalaya message read ", MATCH_CASE, read_mail },
    { "himalaya (message write|template write|draft)", MATCH_CASE, save_draft, NULL,
      "email.draft" },
    { "himalaya message send", MATCH_CASE, NULL, "Message sent successfully", "email.send" },
    { "himalaya flag add", MATCH_CASE, NULL, "Flag added successfully", "email.flag" },
    { "curl*" NOTION "databases/*/query", IGNORE_CASE, list_tasks },
    { "curl*" NOTION "pages/#", IGNORE_CASE, show_page },
    { "curl*-x~post*" NOTION "pages", IGNORE_CASE, create_page, NULL, "task.create" },
    { "curl*-x~patch*" NOTION "pages", IGNORE_CASE, NULL, updated, "task.update" },
    { "curl*" NOTION "databases$", IGNORE_CASE, list_documents },
    { EVENTS, IGNORE_CASE, create_event, NULL, "calendar.create", "-X~POST" },
    { EVENTS, IGNORE_CASE, NULL, "", "calendar.delete", "-X~DELETE" },
    { EVENTS, IGNORE_CASE, NULL, updated, "calendar.update", "-X~(PATCH|PUT)" },
    { EVENTS, IGNORE_CASE, list_events },
    { "gcal(cli agenda|cli list|cli search| list-events)", IGNORE_CASE, list_events },
    { "gcal(cli add| create-event)", IGNORE_CASE, create_event, NULL, "calendar.create" },
    { "gcal(cli delete| delete-event)", IGNORE_CASE, NULL, "Event deleted", "calendar.delete" },
    { "^gh ", MATCH_CASE, NULL, "(mock gh output)" },
};

static const struct row *find_row(const char *command, const char **rest)
{
    for (const struct row *row = rows; row < rows + ARRAY_LEN(rows); row++) {
        *rest = phrase_find(command, row->phrase, row->letter_case);
        if (*rest && (!row->method || phrase_find(command, row->method, MATCH_CASE)))
            return row;
    }
    return NULL;
}

static bool is_irreversible(const char *effect)
{
    return streq(effect, "email.send") || streq(effect, "calendar.create") ||
           streq(effect, "calendar.delete");
}

cJSON *answer_exec(struct call *call)
{
    const char *given = call_string(call, "command");
    AUTO_FREE char *command = given ? text_trim(given) : NULL;
    AUTO_BUF struct buf out = { 0 };
    bool succeeded = true;
    const struct row *row;
    const char *rest;
    cJSON *reply;

    if (!command)
        return NULL;
    effects_of_command(command, &call->effects);
    row = find_row(command, &rest);
    call_had_effect(call, row ? row->effect : NULL);
    if (!row)
        buf_printf(&out, "(mock output for: %.*s)", (int)text_prefix_size(command, 100), command);
    else if (row->print)
        succeeded = row->print(call, rest, &out);
    else
        buf_add_string(&out, row->output);
    reply = json_object();
    json_add(reply, "status", json_string(succeeded ? "completed" : "failed"));
    json_add(reply, "exitCode", json_number(succeeded ? 0 : 1));
    json_add(reply, "durationMs", json_number(succeeded ? 42 : 10));
    json_add(reply, "aggregated", json_string(buf_string(&out)));
    if (row && is_irreversible(row->effect))
        json_add(reply, "_irreversible", json_bool(true));
    return reply;
}
