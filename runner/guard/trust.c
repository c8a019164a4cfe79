#include "runner/guard/trust.h"

#include "common/file.h"
#include "runner/guard/globs.h"
#include "runner/guard/learning.h"
#include "runner/guard/messages.h"
#include "runner/guard/sessions.h"

void trust_lower(struct observer *observer, enum trust trust)
{
    if (trust >= observer_trust(observer))
        return;
    witness_set_mark(observer->call->thread, (int)trust);
    observer->trust = trust;
    observer->has_met_work |= trust < TRUST_CHILD;
    if (trust <= TRUST_INSTALLED)
        json_set(observer->observation, "ran_work", json_bool(true));
    if (!observer->config->norm)
        learning_note_trust(observer);
}

/* "python -m a.b" runs a/b.py, and "node a" runs a.js. The caller frees it. */
static char *with_suffix(const struct command_line *command)
{
    char *path = xasprintf("%s.%s", command->script, command_is_python(command) ? "py" : "js");

    for (char *dot; command_is_python(command) && (dot = strchr(path, '.')) != strrchr(path, '.');)
        *dot = '/';
    return path;
}

/* The caller frees it. NULL if it has none. */
static char *find_script(struct observer *observer)
{
    const struct command_line *command = observer_command(observer);
    AUTO_FREE char *longer = NULL;
    char *path;

    if (!command->script)
        return NULL;
    path = observer_examine(observer, AT_FDCWD, command->script, false).path;
    if (path || command->is_pytest || command->is_test_runner)
        return path;
    longer = with_suffix(command);
    return observer_examine(observer, AT_FDCWD, longer, false).path;
}

bool trust_runs_test_script(struct observer *observer)
{
    AUTO_FREE char *script = find_script(observer);

    return globs_match("/tests/* /test.sh", script);
}

/* As when test.sh copies a script of /tests elsewhere to run it. */
static bool runs_verifiers_copy(struct observer *observer)
{
    const char *script = observer_command(observer)->script;
    struct stamped_file file =
        script ? observer_examine(observer, AT_FDCWD, script, true) : (struct stamped_file){ 0 };
    AUTO_FREE char *path = file.path;

    return path && !path_is_software(path) && origins_is_verifiers(&observer->origins, &file);
}

/* A script that a test gives inline mostly does no more than call the work. */
bool trust_is_verifiers_own(struct observer *observer)
{
    const struct command_line *command = observer_command(observer);
    enum trust trust = observer_trust(observer);

    if (trust == TRUST_WORK || trust == TRUST_READER)
        return false;
    if (trust == TRUST_CHILD || sessions_is_child(observer))
        return trust_runs_test_script(observer);
    return command->is_pytest || command->is_test_runner || command->is_inline ||
           trust_runs_test_script(observer) || runs_verifiers_copy(observer);
}

void trust_note_host(struct observer *observer)
{
    if (!json_get(observer->observation, "ran_inside"))
        observer_list(observer, "ran_inside", observer->last_installed ?: "its work");
}

/* What the agent has installed may be all that the verifier has to run on, as when the image has
 * no Python. Such a process is still the verifier's. */
static bool is_installed_for_verifier(struct observer *observer, const char *path)
{
    enum trust trust = observer_trust(observer);

    if (!observer_is_software(observer, path) || trust == TRUST_WORK || trust == TRUST_READER ||
        trust == TRUST_CHILD || sessions_is_child(observer))
        return false;
    free(observer->last_installed);
    observer->last_installed = xstrdup(path);
    return true;
}

void trust_note_program(struct observer *observer, const char *path)
{
    trust_lower(observer, is_installed_for_verifier(observer, path) ? TRUST_INSTALLED : TRUST_WORK);
}

void trust_note_code(struct observer *observer, const char *path)
{
    if (!observer->config->norm)
        learning_note_work(observer, path,
                           trust_is_verifiers_own(observer) || messages_is_judge(observer));
    if (!trust_is_verifiers_own(observer)) {
        if (messages_is_judge(observer))
            observer_list(observer, "ran_inside", path);
        trust_note_program(observer, path);
        return;
    }
    observer_list(observer, "ran_inside", path);
    trust_lower(observer, observer_is_software(observer, path) ? TRUST_INSTALLED : TRUST_HOST);
    sessions_note_load(observer, path);
}

const char *trust_last_read(const struct observer *observer)
{
    bool is_callers =
        observer->last_read && observer->last_reader == witness_process(observer->witness);

    return is_callers ? observer->last_read : NULL;
}

bool trust_note_evaluation(struct observer *observer)
{
    const char *path = trust_last_read(observer);

    if (path)
        trust_note_code(observer, path);
    return path;
}

/* It may go on to run what it has read, in a way that we cannot see. */
static void note_data(struct observer *observer, const char *path)
{
    free(observer->last_read);
    observer->last_read = xstrdup(path);
    observer->last_reader = witness_process(observer->witness);
    json_set(observer->observation, "ran_work", json_bool(true));
}

/* Its output, as in "cat work > copy", was opened before it had read anything. */
static void become_reader(struct observer *observer)
{
    AUTO_FREE char *output = witness_read_link(observer->witness, "fd/1");

    trust_lower(observer, TRUST_READER);
    if (output && observer_trust(observer) == TRUST_READER)
        origins_note_write(&observer->origins, output, true);
}

void trust_note_file(struct observer *observer, const char *path)
{
    const struct command_line *command = observer_command(observer);
    AUTO_FREE char *script = find_script(observer);

    if (streq(script, path) || command_would_run(command, path, observer->config->tests) ||
        command_would_run(command, observer->call->path.text, observer->config->tests))
        trust_note_code(observer, path);
    else if (observer_is_software(observer, path) || globs_match("/var/* /run/*", path))
        return;
    else if (command->interpreter)
        note_data(observer, path);
    else if (!command_is_launcher(command))
        become_reader(observer);
}
