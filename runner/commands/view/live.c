#include "runner/commands/view/live.h"

#include "common/file.h"
#include "runner/api/chat.h"
#include "runner/gateway/reply.h"
#include "runner/record/folder.h"
#include "runner/record/stored.h"
#include "runner/record/untrusted.h"
#include "runner/report/html_page.h"

#include <math.h>

enum { LONGEST_MESSAGE = 6000, SHOWN_RECORDS = 100, MOST_MESSAGES = 50 };

static void add_message(struct buf *out, const char *speaker, const char *text, bool is_open)
{
    if (!*text)
        return;
    html_add(out, "<details class=\"message\"%s><summary>%s</summary>", is_open ? " open" : "",
             speaker);
    html_add_block(out, NULL, text, LONGEST_MESSAGE, NULL, 0);
    html_add(out, "</details>");
}

/* A record's request has only the messages that are new. The model's own have been shown. */
static void add_record(struct buf *out, const cJSON *record)
{
    AUTO_JSON cJSON *request = json_unpack(json_get(record, "request"), JSON_MAX_VALUES);
    const cJSON *reply = completion_message(json_get(record, "reply"));
    size_t count = 0;

    JSON_EACH(message, json_get(request, "messages")) {
        const char *role = json_get_string(message, "role");
        AUTO_FREE char *text = chat_text_of(json_get(message, "content"));

        if (!streq(role, "assistant") && count++ < MOST_MESSAGES)
            add_message(out, role, text, streq(role, "user"));
    }
    if (json_get_string(record, "error"))
        html_add(out, "<p class=\"note\">%s: %s</p>", json_get_string(record, "kind"),
                 json_get_string(record, "error"));
    add_message(out, "reasoning", chat_reasoning(reply), false);
    add_message(out, "agent", chat_answer(reply), true);
    JSON_EACH(call, json_get(reply, "tool_calls")) {
        const cJSON *function = json_get(call, "function");
        AUTO_FREE char *speaker =
            xasprintf("agent calls %s", json_get_string(function, "name") ?: "a tool");

        add_message(out, speaker, json_get_string(function, "arguments") ?: "{}", true);
    }
}

static void read_log(struct live_episode *live, int run_fd, const char *episode,
                     struct buf *transcript)
{
    AUTO_FREE char *path = path_join(episode, STORED_MODEL_CALLS);
    AUTO_JSON_LINES struct json_lines lines = { 0 };
    struct buf latest[SHOWN_RECORDS] = { 0 };
    struct error err = { 0 };
    int fd = untrusted_open(run_fd, path, &err);
    size_t count = 0;

    if (fd < 0 || json_lines_adopt_file(&lines, fd, CALL_LOG_MAX_BYTES, HTML_JSON, &err) < 0)
        return;
    for (; call_log_next(&lines) && !lines.is_cut; count++) {
        live->turns += json_get(lines.value, "reply") != NULL;
        live->usd += json_get_number(lines.value, "counted_usd",
                                     json_get_number(lines.value, "cost_usd", 0));
        buf_free(&latest[count % SHOWN_RECORDS]);
        if (transcript)
            add_record(&latest[count % SHOWN_RECORDS], lines.value);
    }
    if (transcript && count > SHOWN_RECORDS)
        html_add(transcript,
                 "<p class=\"note\">%zu earlier calls are in " STORED_MODEL_CALLS ".</p>",
                 count - SHOWN_RECORDS);
    for (size_t i = count > SHOWN_RECORDS ? count - SHOWN_RECORDS : 0; transcript && i < count;
         i++) {
        html_add(transcript, "<div data-key=\"%zu\">", i);
        html_append(transcript, &latest[i % SHOWN_RECORDS]);
        html_add(transcript, "</div>\n");
        buf_free(&latest[i % SHOWN_RECORDS]);
    }
}

static cJSON *read_file(int run_fd, const char *episode, const char *name)
{
    AUTO_FREE char *path = path_join(episode, name);

    return untrusted_read_json(run_fd, path, 64 * MIB, &(struct error){ 0 });
}

void live_episode_read(struct live_episode *live, int run_fd, const char *episode, bool run_is_live,
                       struct buf *transcript)
{
    cJSON *entry = read_file(run_fd, episode, ENTRY_FILE);
    AUTO_JSON cJSON *clock =
        entry || !run_is_live ? NULL : read_file(run_fd, episode, STORED_CLOCK);
    AUTO_FREE char *answer = path_join(episode, STORED_ANSWER);

    live->entry = entry ? entry_from_json(entry) : NULL;
    live->seconds_left = json_get_number(clock, "seconds_left", NAN);
    if (!live->entry || transcript)
        read_log(live, run_fd, episode, transcript);
    if (live->entry) {
        live->turns = live->entry->usage.turns;
        live->usd = episode_usage_counted_usd(&live->entry->usage);
        live->state = entry_end_name(live->entry) ?: "damaged";
    } else if (!run_is_live) {
        live->state = "cut off";
    } else if (json_get_bool(clock, "is_retrying")) {
        live->state = "waiting for the provider";
    } else {
        live->state = !clock && file_exists(run_fd, answer) ? "being graded" : "running";
    }
}

void live_episode_free(struct live_episode *live)
{
    entry_free(&live->entry);
}

static bool is_seed(const char *name)
{
    return *name && !name[strspn(name, "0123456789")];
}

bool live_is_episode(int run_fd, const char *episode)
{
    AUTO_FREE char *folder = path_dir(episode);
    AUTO_CLOSE int fd = open_in_root(run_fd, episode, O_PATH | O_DIRECTORY, 0);

    return fd >= 0 && starts_with(folder, FOLDER_EPISODES "/") &&
           untrusted_is_scenario(folder + strlen(FOLDER_EPISODES "/")) &&
           is_seed(path_base(episode));
}

static void list_scenario(int run_fd, const char *scenario, struct strlist *episodes)
{
    AUTO_FREE char *folder = path_join(FOLDER_EPISODES, scenario);
    AUTO_CLOSE int fd = untrusted_is_scenario(scenario)
                            ? open_in_root(run_fd, folder, O_RDONLY | O_DIRECTORY, 0)
                            : -1;
    AUTO_STRLIST struct strlist seeds = { 0 };

    if (fd >= 0)
        dir_list(fd, ".", &seeds, &(struct error){ 0 });
    for (size_t i = 0; i < seeds.count; i++)
        if (is_seed(seeds.items[i]))
            strlist_adopt(episodes, path_join(folder, seeds.items[i]));
}

void live_list_episodes(int run_fd, const struct result *result, struct strlist *episodes)
{
    for (size_t i = 0; result && i < result->scenarios.count; i++)
        list_scenario(run_fd, result->scenarios.items[i], episodes);
}
