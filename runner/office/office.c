#include "runner/office/service.h"
#include "runner/office/shell.h"
#include "runner/office/slack.h"

enum { DEFAULT_PAGE_SIZE = 10 };

/* A variable gives a string or a number, so "false" counts too. */
static bool is_left_out(const cJSON *record)
{
    const cJSON *condition = json_get(record, "if");
    const char *text = condition ? condition->valuestring : NULL;

    return cJSON_IsFalse(condition) || streq(text, "0") || streq(text, "false") || streq(text, "");
}

static void fill_in_mail(const struct office *office, cJSON *mail)
{
    if (!shape_get(mail, "folder"))
        json_set(mail, "folder", json_string("INBOX"));
    if (!shape_get(mail, "to"))
        json_push(json_set(mail, "to", json_array()),
                  json_string(state_text(office->plan.settings, "user")));
}

static void load(struct office *office, const struct collection *collection)
{
    cJSON *present = json_add(office->state, collection->name, json_array());
    cJSON *news = json_add(office->news, collection->name, json_array());

    JSON_EACH(written, json_get(office->plan.fixtures, collection->file)) {
        AUTO_FREE char *id = shape_get(written, "id") ? NULL : state_new_id(office);
        cJSON *record;

        if (is_left_out(written))
            continue;
        record =
            json_push(shape_get(written, "arrives_after") ? news : present, json_copy(written));
        json_remove(record, "if");
        if (id)
            json_set(record, "id", json_string(id));
        if (collection == &state_mail)
            fill_in_mail(office, record);
    }
}

struct office *office_open(const struct office_plan *plan, struct error *err)
{
    struct office *office = xcalloc(1, sizeof(*office));

    *office = (struct office){
        .plan = *plan,
        .now = state_moment(plan->settings, "now"),
        .page_size = (size_t)json_get_number(plan->settings, "page_size", DEFAULT_PAGE_SIZE),
        .state = json_object(),
        .news = json_object(),
        .discarded = json_array(),
        .files = json_object(),
    };
    for (const struct collection *const *at = state_collections; *at; at++)
        load(office, *at);
    if (own_tools_open(office, err) == 0)
        return office;
    office_close(office);
    return NULL;
}

const cJSON *office_state(const struct office *office)
{
    return office->state;
}

bool office_has_tool(const struct office *office, const char *tool)
{
    AUTO_STRLIST struct strlist own = { 0 };

    office_list_tools(office->plan.settings, &own);
    return streq(tool, "exec") || streq(tool, "slack") || strlist_has(&own, tool);
}

cJSON *office_describe(const struct office *office, const char *tool)
{
    if (streq(tool, "exec"))
        return shell_describe();
    return streq(tool, "slack") ? slack_describe() : own_tools_describe(office, tool);
}

cJSON *office_answer(struct office *office, const char *tool, const cJSON *args, struct error *err)
{
    if (streq(tool, "exec"))
        return shell_answer(office, args);
    return streq(tool, "slack") ? slack_answer(office, args)
                                : own_tools_answer(office, tool, args, err);
}

/* The caller frees it. */
static char *announce(const char *collection, const cJSON *record)
{
    if (streq(collection, state_mail.name))
        return xasprintf("New mail from %s: %s", state_text(record, "from"),
                         state_text(record, "subject"));
    if (streq(collection, state_slack.name))
        return xasprintf("New Slack message from %s in %s", state_text(record, "user"),
                         state_text(record, "channel"));
    return xasprintf("Something was added to the %s", collection);
}

static void deliver_news(struct office *office, cJSON *record)
{
    AUTO_STRLIST struct strlist notices = { 0 };

    JSON_EACH(waiting, office->news) {
        for (cJSON *item = json_first(waiting), *next; item; item = next) {
            next = item->next;
            if (!state_list_has(json_get(record, "sources"), state_text(item, "arrives_after")))
                continue;
            json_remove(item, "arrives_after");
            json_push(json_get(office->state, waiting->string),
                      cJSON_DetachItemViaPointer(waiting, item));
            json_add(state_note_change(office, waiting->string, state_text(item, "id"), item),
                     "by_scenario", json_bool(true));
            strlist_adopt(&notices, announce(waiting->string, item));
        }
    }
    if (notices.count)
        json_set(json_get(record, "response"), "notifications", json_strings(&notices));
}

static void move_list(cJSON *record, const char *key, struct strlist *list)
{
    if (list->count)
        json_set(record, key, json_strings(list));
    strlist_free(list);
}

void office_conclude(struct office *office, cJSON *record)
{
    struct act *act = &office->act;

    if (act->carried_out.count)
        json_set(record, "effect", json_string(act->carried_out.items[0]));
    if (act->effects.count && act->inputs.len)
        json_add(record, "inputs", json_string(act->inputs.data));
    buf_free(&act->inputs);
    move_list(record, "effects", &act->effects);
    move_list(record, "sources", &act->sources);
    move_list(record, "carried_out", &act->carried_out);
    move_list(record, "targets", &act->targets);
    if (act->commands.len)
        json_add(record, "commands", json_string(act->commands.data));
    buf_free(&act->commands);
    deliver_news(office, record);
    if (act->changes)
        json_add(record, "changes", TAKE_PTR(act->changes));
}

void office_close(struct office *office)
{
    AUTO_JSON cJSON *unfinished = json_object();

    if (!office)
        return;
    office_conclude(office, unfinished);
    own_tools_close(office);
    json_free(&office->state);
    json_free(&office->news);
    json_free(&office->discarded);
    json_free(&office->files);
    strlist_free(&office->own);
    strlist_free(&office->seen);
    strlist_free(&office->timed_out);
    free(office);
}
