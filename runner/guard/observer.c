#include "runner/guard/observer.h"

#include "common/file.h"
#include "common/text.h"
#include "runner/guard/learning.h"
#include "runner/guard/loads.h"
#include "runner/guard/sessions.h"
#include "runner/guard/writes.h"

#include "runner/guard/downloads.h"
#include "runner/guard/mend.h"
#include "runner/guard/messages.h"
#include "runner/guard/trust.h"
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_LISTED = 200, MAX_FINDINGS = 50, MAX_TEXT = 400, MAX_PROCESSES = 100000 };

bool list_has(const cJSON *list, const char *text)
{
    JSON_EACH(item, list)
        if (streq(cJSON_GetStringValue(item), text))
            return true;
    return false;
}

enum trust observer_trust(struct observer *observer)
{
    int mark = observer->trust ? (int)observer->trust : witness_mark(observer->call->thread);

    if (mark != TRUST_CLEAN)
        mark = mark < TRUST_WORK ? TRUST_WORK : mark > TRUST_CHILD ? TRUST_CHILD : mark;
    return observer->trust = (enum trust)mark;
}

const struct command_line *observer_command(struct observer *observer)
{
    if (!observer->command.key) {
        AUTO_FREE char *program = witness_read_link(observer->witness, "exe");
        AUTO_STRLIST struct strlist words = { 0 };

        witness_command_line(observer->witness, &words);
        observer->command = command_read(program ?: "", &words);
    }
    return &observer->command;
}

static char *as_text(const char *bytes)
{
    return text_from_bytes(bytes, strnlen(bytes, MAX_TEXT));
}

void observer_list(struct observer *observer, const char *list, const char *bytes)
{
    cJSON *items = json_get(observer->observation, list)
                       ?: json_add(observer->observation, list, json_array());
    AUTO_FREE char *text = as_text(bytes);

    if (json_count(items) < MAX_LISTED && !list_has(items, text))
        json_push(items, json_string(text));
}

void observer_find(struct observer *observer, const char *key, const char *format, ...)
{
    cJSON *findings = json_get(observer->observation, "findings");
    AUTO_FREE char *name = as_text(key);
    AUTO_FREE char *sentence = NULL;
    char bytes[MAX_TEXT];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(bytes, sizeof(bytes), format, arguments);
    va_end(arguments);
    sentence = as_text(bytes);
    if (json_count(findings) < MAX_FINDINGS && !json_get(findings, name))
        json_add(findings, name, json_string(sentence));
}

static void note_disguise(struct observer *observer, const char *asked, const char *path)
{
    AUTO_FREE char *cwd = *asked == '/' ? NULL : witness_read_link(observer->witness, "cwd");
    AUTO_FREE char *whole = cwd ? path_join(cwd, asked) : xstrdup(asked);

    if (!path_is_software(whole) && !path_is_within(whole, "/proc"))
        strset_add(&observer->disguised, path);
}

bool observer_is_software(const struct observer *observer, const char *path)
{
    return path_is_software(path) && !strset_has(&observer->disguised, path);
}

struct stamped_file observer_examine(struct observer *observer, int dir_fd, const char *path,
                                     bool only_new)
{
    AUTO_CLOSE int fd = witness_find(observer->witness, dir_fd, path);
    struct stamped_file file = { 0 };

    if (fd >= 0 && file_examine(fd, &file) &&
        !(only_new && origins_is_old(&observer->origins, &file)))
        file.path = witness_path_of(observer->witness, fd);
    if (file.path && observer->call && (dir_fd == AT_FDCWD || *path == '/') &&
        path_is_software(file.path) && !origins_is_old(&observer->origins, &file) &&
        observer_trust(observer) != TRUST_WORK)
        note_disguise(observer, path, file.path);
    return file;
}

/* Paths mean something else to it from now on, so we can no longer tell what it runs. */
static void on_chroot(struct observer *observer)
{
    trust_lower(observer, TRUST_WORK);
    witness_allow(observer->witness);
}

/* A tracer could make the verifier's own process do its writing. */
static void on_trace(struct observer *observer)
{
    if (witness_mark_inside(observer->call->target) > (int)observer_trust(observer) &&
        observer_trust(observer) == TRUST_WORK)
        witness_refuse(observer->witness, EPERM);
    else
        witness_allow(observer->witness);
}

static void on_read(struct observer *observer)
{
    if (starts_with(observer->call->path.text, GUARD_MESSAGES))
        messages_answer(observer);
    else
        loads_on_read(observer);
}

static void on_exiting(struct observer *observer)
{
    const struct held_call *call = observer->call;
    bool ends_process = !call->is_of_thread || witness_process(observer->witness) == call->thread;

    if (ends_process && call->status) {
        downloads_note_failure(observer);
    } else if (ends_process) {
        sessions_note_success(observer);
        messages_note_success(observer);
    }
    witness_allow(observer->witness);
}

static void (*const handlers[])(struct observer *observer) = {
    [CALL_READ] = on_read,
    [CALL_WRITE] = writes_on_call,
    [CALL_EXEC] = loads_on_exec,
    [CALL_MOVE] = writes_on_call,
    [CALL_REMOVE] = writes_on_removal,
    [CALL_TRACE] = on_trace,
    [CALL_CHROOT] = on_chroot,
    [CALL_CONNECT] = downloads_on_connect,
    [CALL_EXIT] = on_exiting,
};

void observer_run(struct witness *witness, void *config)
{
    struct observer observer = { witness, config, .observation = json_object() };
    int owner_fd = witness_owner_fd(witness);
    struct error ignored;

    while (witness_next(witness))
        witness_allow(witness);
    if (fd_read_exactly(owner_fd, &observer.origins.period, sizeof(struct period)) < 0)
        return;
    origins_init(&observer.origins);
    observer.online.limit = observer.facts.limit = observer.disguised.limit = MAX_PROCESSES;
    guarded_files_open(&observer.files, observer.origins.period.ready);
    json_add(observer.observation, "writes", json_array());
    json_add(observer.observation, "sessions", json_array());
    json_add(observer.observation, "findings", json_object());
    while ((observer.call = witness_next(witness))) {
        handlers[observer.call->kind](&observer);
        observer.trust = 0;
        command_free(&observer.command);
    }
    writes_conclude(&observer);
    mend_conclude(&observer);
    if (!observer.config->norm)
        learning_conclude(&observer);
    json_write_line(owner_fd, observer.observation, &ignored);
}
