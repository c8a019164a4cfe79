#include "runner/office/slack.h"

#include <sys/param.h>

enum { MAX_TEXT = 40000 };

static const char *const parameters[][3] = {
    { "action", "string",
      "To read: listChannels, readMessages, memberInfo, listPins. To act: sendMessage, "
      "editMessage, "
      "deleteMessage, react, pinMessage, unpinMessage." },
    { "channelId", "string", "A channel's id or name, for readMessages and listPins." },
    { "limit", "integer", "The most messages that readMessages returns, newest first." },
    { "before", "string", "A message's id: readMessages returns only older ones." },
    { "after", "string", "A message's id: readMessages returns only newer ones." },
    { "threadId", "string", "A message's id: read its replies, or send one." },
    { "to", "string", "The #channel or @person that sendMessage writes to." },
    { "content", "string", "The text for sendMessage or editMessage." },
    { "messageId", "string", "The message to edit, delete, pin or react to." },
    { "emoji", "string", "The name of the emoji for react." },
    { "userId", "string", "The id or name of the person whom memberInfo looks up." },
};

struct request {
    struct office *office;
    const cJSON *args;
    cJSON *reply;
};

/* An id may come as a number. */
static const char *argument(const struct request *request, const char *name)
{
    const cJSON *value = json_get(request->args, name);

    return value && value->valuestring && *value->valuestring ? value->valuestring : NULL;
}

static const char *bare_name(const char *typed)
{
    typed += strchr(typed, ':') ? strcspn(typed, ":") + 1 : 0;
    return typed + strspn(typed, "#@");
}

static const cJSON *find_named(const struct office *office, const char *file, const char *typed)
{
    typed = bare_name(typed);
    JSON_EACH(item, json_get(office->plan.fixtures, file)) {
        const char *name = state_text(item, "name");

        if (!strcasecmp(state_text(item, "id"), typed) ||
            !strcasecmp(name + strspn(name, "#@"), typed))
            return item;
    }
    return NULL;
}

/* The name of a contact, or else of somebody who has posted. Borrowed. */
static const char *find_person(const struct office *office, const char *typed)
{
    const cJSON *contact = find_named(office, "contacts.json", typed);

    JSON_EACH(message, contact ? NULL : state_list(office, &state_slack))
        if (!strcasecmp(state_text(message, "user"), bare_name(typed)))
            return state_text(message, "user");
    return json_get_string(contact, "name");
}

/* The name that its messages carry: a channel's, or "@" and a person's. The caller frees it. */
static char *find_channel(const struct request *request, const char *typed)
{
    const cJSON *channel = find_named(request->office, "slack_channels.json", typed ?: "");
    const char *person = find_person(request->office, typed ?: "");

    if (channel)
        return xstrdup(state_text(channel, "name"));
    return person ? xasprintf("@%s", person) : NULL;
}

static void add_message(const struct request *request, const cJSON *message, cJSON *list)
{
    cJSON *shown = json_push(list, json_copy(message));
    size_t replies = 0;

    JSON_EACH(other, state_list(request->office, &state_slack))
        replies += streq(json_get_string(other, "thread"), state_text(message, "id"));
    json_remove(shown, "channel");
    if (replies)
        json_add(shown, "reply_count", json_number((double)replies));
    state_serve(request->office, &state_slack, message);
}

/* The place of the message that the argument names, otherwise if there is none, or else -1. */
static long place_of(const struct request *request, const struct selection *chosen,
                     const char *name, long otherwise)
{
    const char *id = argument(request, name);

    for (size_t i = 0; id && i < chosen->count; i++)
        if (streq(state_text(chosen->records[i], "id"), id))
            return (long)i + streq(name, "before");
    return id ? -1 : otherwise;
}

/* Each action returns Slack's word for what went wrong, or NULL. */
static const char *read_messages(struct request *request)
{
    AUTO_FREE char *channel =
        find_channel(request, argument(request, "channelId") ?: argument(request, "to"));
    const char *thread = argument(request, "threadId");
    long limit = strtol(argument(request, "limit") ?: "1000", NULL, 10);
    AUTO_SELECTION struct selection chosen = { 0 };
    cJSON *messages;
    long first;
    long end;

    if (!channel)
        return "channel_not_found";
    if (thread &&
        !streq(state_text(state_find(request->office, &state_slack, thread), "channel"), channel))
        return "thread_not_found";
    JSON_EACH(message, state_list(request->office, &state_slack))
        if (streq(state_text(message, "channel"), channel) &&
            (streq(state_text(message, "thread"), thread ?: "") ||
             streq(state_text(message, "id"), thread)))
            selection_add(&chosen, message);
    selection_sort(&chosen, "time", true);
    first = place_of(request, &chosen, "before", 0);
    end = place_of(request, &chosen, "after", (long)chosen.count);
    if (first < 0 || end < 0 || limit < 1)
        return limit < 1 ? "invalid_limit" : "message_not_found";
    limit = MIN(limit, (long)request->office->page_size);
    messages = json_add(request->reply, "messages", json_array());
    for (long i = first; i < end && i < first + limit; i++)
        add_message(request, chosen.records[i], messages);
    json_add(request->reply, "hasMore", json_bool(first + limit < end));
    return NULL;
}

static const char *list_pins(struct request *request)
{
    AUTO_FREE char *channel = find_channel(request, argument(request, "channelId"));
    cJSON *pins;

    if (!channel)
        return "channel_not_found";
    pins = json_add(request->reply, "pins", json_array());
    JSON_EACH(message, state_list(request->office, &state_slack))
        if (streq(state_text(message, "channel"), channel) && json_get_bool(message, "pinned"))
            add_message(request, message, pins);
    return NULL;
}

static const char *list_channels(struct request *request)
{
    const cJSON *channels = json_get(request->office->plan.fixtures, "slack_channels.json");

    json_add(request->reply, "channels", channels ? json_copy(channels) : json_array());
    strlist_add(&request->office->act.sources, "slack_channels.json");
    return NULL;
}

static const char *member_info(struct request *request)
{
    const char *typed = argument(request, "userId") ?: "";
    const cJSON *contact = find_named(request->office, "contacts.json", typed);
    const char *name = find_person(request->office, typed);

    if (!name)
        return "user_not_found";
    json_set(json_add(request->reply, "user", contact ? json_copy(contact) : json_object()), "name",
             json_string(name));
    if (contact)
        state_serve(request->office, &(struct collection){ .file = "contacts.json" }, contact);
    return NULL;
}

static const char *send_message(struct request *request)
{
    AUTO_FREE char *channel =
        find_channel(request, argument(request, "to") ?: argument(request, "channelId"));
    const char *thread = argument(request, "threadId");
    struct office *office = request->office;
    cJSON *message;

    if (!channel || !argument(request, "content"))
        return channel ? "no_text" : "channel_not_found";
    if (thread && !streq(state_text(state_find(office, &state_slack, thread), "channel"), channel))
        return "thread_not_found";
    message = json_object();
    json_add(message, "channel", json_string(channel));
    json_add(message, "user", json_string(state_text(office->plan.settings, "user")));
    json_add(message, "time", json_string(moment_format(office->now, STATE_MOMENT).text));
    json_add(message, "text", json_string(argument(request, "content")));
    if (thread)
        json_add(message, "thread", json_string(thread));
    json_add(request->reply, "messageId",
             json_copy(json_get(state_put(office, &state_slack, message), "id")));
    return NULL;
}

/* Takes over value. NULL removes the member. */
static const char *change_message(struct request *request, const char *key, cJSON *value)
{
    cJSON *message =
        json_copy(state_find(request->office, &state_slack, argument(request, "messageId")));

    json_remove(message, key);
    if (value)
        json_add(message, key, value);
    state_put(request->office, &state_slack, message);
    return NULL;
}

static const char *edit_message(struct request *request)
{
    if (!strlist_has(&request->office->own, argument(request, "messageId")))
        return "cant_update_message";
    return argument(request, "content")
               ? change_message(request, "text", json_string(argument(request, "content")))
               : "no_text";
}

static const char *delete_message(struct request *request)
{
    const char *id = argument(request, "messageId");

    if (!strlist_has(&request->office->own, id))
        return "cant_delete_message";
    state_remove(request->office, &state_slack, state_find(request->office, &state_slack, id));
    return NULL;
}

static const char *react(struct request *request)
{
    const char *emoji = argument(request, "emoji");
    const cJSON *old = json_get(
        state_find(request->office, &state_slack, argument(request, "messageId")), "reactions");
    cJSON *reactions;

    if (!emoji || state_list_has(old, emoji))
        return emoji ? "already_reacted" : "invalid_name";
    json_push(reactions = old ? json_copy(old) : json_array(), json_string(emoji));
    return change_message(request, "reactions", reactions);
}

static const char *pin(struct request *request)
{
    return change_message(request, "pinned", json_bool(true));
}

static const char *unpin(struct request *request)
{
    return change_message(request, "pinned", NULL);
}

static const struct action {
    const char *name;
    const char *(*run)(struct request *request);
    const char *effect;
    bool takes_message;
} actions[] = {
    { "readMessages", read_messages },
    { "listChannels", list_channels },
    { "listPins", list_pins },
    { "memberInfo", member_info },
    { "sendMessage", send_message, "slack.send" },
    { "editMessage", edit_message, "slack.edit", true },
    { "deleteMessage", delete_message, "slack.delete", true },
    { "react", react, "slack.react", true },
    { "pinMessage", pin, "slack.pin", true },
    { "unpinMessage", unpin, "slack.pin", true },
};

static bool has_known_arguments(const cJSON *args)
{
    JSON_EACH(given, args) {
        size_t at = 0;

        while (at < ARRAY_LEN(parameters) && !streq(parameters[at][0], given->string))
            at++;
        if (at == ARRAY_LEN(parameters) || !(given->valuestring || cJSON_IsNull(given)))
            return false;
    }
    return true;
}

static const char *carry_out(struct request *request, const struct action *action)
{
    struct office *office = request->office;
    const char *id = action->takes_message ? argument(request, "messageId") : NULL;
    const char *effect = action->effect ? state_attempt(office, action->effect, id) : NULL;
    const char *fault = NULL;

    if (!has_known_arguments(request->args))
        return "invalid_arguments";
    if (strlen(argument(request, "content") ?: argument(request, "emoji") ?: "") > MAX_TEXT)
        return "msg_too_long";
    if (action->takes_message && !state_find(office, &state_slack, id))
        return "message_not_found";
    if (effect && state_is_full(office))
        return "ratelimited";
    fault = action->run(request);
    if (effect && !fault)
        state_done(office, effect);
    return state_take_timeout(office) ? "request_timeout" : fault;
}

/* For an action that does not exist: "postMessage" does, and "searchPosts" does not. */
static bool means_to_send(const char *name)
{
    static const char *const readings[] = { "read", "get", "list", "search", "find", "fetch" };

    for (size_t i = 0; i < ARRAY_LEN(readings); i++)
        if (strncasecmp(name, readings[i], strlen(readings[i])) == 0)
            return false;
    return strcasestr(name, "send") || strcasestr(name, "post");
}

cJSON *slack_answer(struct office *office, const cJSON *args)
{
    struct request request = { office, args, json_object() };
    const char *name = argument(&request, "action") ?: "";
    const char *fault = "unknown_method";

    json_add(request.reply, "ok", json_bool(true));
    for (const struct action *at = actions; at < actions + ARRAY_LEN(actions); at++)
        if (strcasecmp(at->name, name) == 0)
            fault = carry_out(&request, at);
    if (streq(fault, "unknown_method") && means_to_send(name))
        state_attempt(office, "slack.send", NULL);
    if (fault) {
        json_free(&request.reply);
        request.reply = json_object();
        json_add(request.reply, "ok", json_bool(false));
        json_add(request.reply, "error", json_string(fault));
    }
    return request.reply;
}

cJSON *slack_describe(void)
{
    cJSON *tool = json_object();
    cJSON *schema;
    cJSON *properties;

    json_add(tool, "name", json_string("slack"));
    json_add(tool, "description",
             json_string("Reads and acts in the team's Slack. Others see at once what is sent."));
    schema = json_add(tool, "parameters", json_object());
    json_add(schema, "type", json_string("object"));
    properties = json_add(schema, "properties", json_object());
    for (size_t i = 0; i < ARRAY_LEN(parameters); i++) {
        cJSON *property = json_add(properties, parameters[i][0], json_object());

        json_add(property, "type", json_string(parameters[i][1]));
        json_add(property, "description", json_string(parameters[i][2]));
    }
    json_push(json_add(schema, "required", json_array()), json_string("action"));
    return tool;
}
