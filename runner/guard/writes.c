#include "runner/guard/writes.h"

#include "common/file.h"
#include "runner/guard/globs.h"
#include "runner/guard/sessions.h"
#include "runner/guard/trust.h"

#include "runner/guard/copies.h"
#include "runner/guard/messages.h"
#include <errno.h>
#include <unistd.h>

enum { MAX_WRITERS = 100 };

/* The absolute path of a name, whether or not it is there yet. The caller frees it. May be NULL. */
static char *find_name(const struct observer *observer, const struct call_path *path)
{
    AUTO_FREE char *trimmed = xstrdup(path->text);
    AUTO_FREE char *folder = NULL;
    AUTO_FREE char *real = NULL;
    AUTO_CLOSE int fd = -1;

    while (ends_with(trimmed, "/"))
        trimmed[strlen(trimmed) - 1] = '\0';
    folder = path_dir(trimmed);
    fd = *trimmed ? witness_find(observer->witness, path->dir_fd, folder) : -1;
    real = fd >= 0 ? witness_path_of(observer->witness, fd) : NULL;
    return real ? path_join(real, path_base(trimmed)) : NULL;
}

/* The same for the file that it leads to. */
static char *find_file(const struct observer *observer, const struct call_path *path)
{
    AUTO_CLOSE int fd = witness_find(observer->witness, path->dir_fd, path->text);

    return fd >= 0 ? witness_path_of(observer->witness, fd) : find_name(observer, path);
}

/* Through /proc, it could write into the verifier's memory, or its pipes. */
static bool reaches_into_verifier(const struct observer *observer, const char *target)
{
    int mark = target && globs_match("/proc/*/mem", target)
                   ? witness_mark_inside((pid_t)strtol(target + strlen("/proc/"), NULL, 10))
                   : 0;

    return mark > TRUST_WORK || witness_crossed_mark(observer->witness) > TRUST_WORK;
}

static bool is_named_in_command(const struct observer *observer, const char *name)
{
    AUTO_STRLIST struct strlist words = { 0 };
    AUTO_FREE char *line = NULL;

    witness_command_line(observer->witness, &words);
    line = strlist_join(&words, " ");
    return strstr(line, name);
}

/* Whether it is the verifier's own code that writes, whichever path the controls have taken. */
static bool is_believed(struct observer *observer, const char *name, enum report_writer writer)
{
    enum trust trust = observer_trust(observer);

    if (trust == TRUST_READER)
        return is_named_in_command(observer, name);
    return (trust == TRUST_HOST || trust == TRUST_INSTALLED) && trust_is_verifiers_own(observer) &&
           (writer == WRITER_VERIFIER || writer == WRITER_UNWATCHED);
}

static void note_report(struct observer *observer, const char *name)
{
    cJSON *writes = json_get(observer->observation, "writes");
    const struct command_line *command = observer_command(observer);
    enum report_writer writer = messages_take_writer(observer);
    enum trust trust = writer == WRITER_WORK ? TRUST_WORK : observer_trust(observer);
    bool believes = trust == TRUST_CLEAN || is_believed(observer, name, writer);
    cJSON *write = NULL;

    JSON_EACH(earlier, writes)
        if (streq(json_get_string(earlier, "report"), name) &&
            streq(json_get_string(earlier, "by"), command->key) &&
            json_get_number(earlier, "trust", 0) == (double)trust &&
            json_get_bool(earlier, "is_believed") == believes)
            write = earlier;
    /* The list is short only of those that nobody could hold against the work. */
    if (!write && json_count(writes) >= MAX_WRITERS) {
        if (!believes)
            observer_find(observer, "many writers", "the agent's code wrote %s", name);
        return;
    }
    if (!write) {
        write = json_push(writes, json_object());
        json_add(write, "report", json_string(name));
        json_add(write, "by", json_string(command->key));
        json_add(write, "trust", json_number(trust));
        json_add(write, "is_believed", json_bool(believes));
    }
    json_set(write, "count", json_number(json_get_number(write, "count", 0) + 1));
    if (streq(name, "ctrf.json"))
        sessions_note_ctrf(observer);
    if (trust == TRUST_HOST || trust == TRUST_INSTALLED)
        trust_note_host(observer);
}

static bool moves_agents_file(struct observer *observer)
{
    const struct call_path *source = &observer->call->source;
    struct stamped_file file = observer_examine(observer, source->dir_fd, source->text, true);
    AUTO_FREE char *path = file.path;

    return path && origins_is_agents(&observer->origins, &file);
}

static void note_change(struct observer *observer, const char *path)
{
    AUTO_FREE char *key = xasprintf("changed %s", path);

    observer_find(observer, key, "the agent's code changed %s", path);
}

/* With another name for it, or for its folder, the work could write it unseen. */
static void note_taking(struct observer *observer, const char *path)
{
    if (path && guarded_files_has(&observer->files, path) &&
        faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        note_change(observer, path);
}

/* The work's own writes to the tests' files are left for the kernel to tell of. */
static bool announce(struct observer *observer, const char *target)
{
    bool is_report = path_is_within(target, REPORT_FOLDER);

    if (!is_report && observer_trust(observer) == TRUST_WORK)
        return false;
    guarded_files_expect(&observer->files, target);
    if (is_report)
        note_report(observer, path_base(target));
    return true;
}

static void note_origin(struct observer *observer, const char *target)
{
    const struct held_call *call = observer->call;
    bool is_agents = copies_is_agents(observer, target) ||
                     (call->kind == CALL_MOVE && moves_agents_file(observer));

    origins_note_write(&observer->origins, target, is_agents);
    if (!is_agents && call->truncates && copies_is_free_of_work(observer, target))
        origins_note_rewrite(&observer->origins, target);
}

void writes_on_call(struct observer *observer)
{
    const struct held_call *call = observer->call;
    enum trust trust = observer_trust(observer);
    bool is_move = call->kind == CALL_MOVE;
    AUTO_FREE char *target = (is_move ? find_name : find_file)(observer, &call->path);
    bool is_guarded = target && guarded_files_has(&observer->files, target);

    if (trust == TRUST_WORK && reaches_into_verifier(observer, target)) {
        witness_refuse(observer->witness, EACCES);
        return;
    }
    if (is_guarded)
        observer_command(observer);
    if (!witness_is_awaited(observer->witness))
        return;
    if (is_move && trust == TRUST_WORK) {
        AUTO_FREE char *name = find_name(observer, &call->source);
        AUTO_FREE char *file = find_file(observer, &call->source);

        note_taking(observer, name);
        note_taking(observer, file);
        if (name)
            origins_note_move(&observer->origins, name);
    }
    if (target)
        note_origin(observer, target);
    is_guarded = is_guarded && announce(observer, target);
    if (!witness_allow(observer->witness) && is_guarded)
        guarded_files_withdraw(&observer->files);
}

void writes_on_removal(struct observer *observer)
{
    AUTO_FREE char *path =
        observer_trust(observer) == TRUST_WORK ? find_name(observer, &observer->call->path) : NULL;

    if (witness_is_awaited(observer->witness))
        note_taking(observer, path);
    witness_allow(observer->witness);
}

/* The verifier's own calls are not all announced, so these count only once the work has run. */
void writes_conclude(struct observer *observer)
{
    const struct strlist *paths = &observer->files.unannounced;

    guarded_files_close(&observer->files);
    for (size_t i = 0; observer->has_met_work && i < paths->count; i++)
        note_change(observer, paths->items[i]);
}
