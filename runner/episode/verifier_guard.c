#include "runner/episode/verifier_guard.h"

#include "runner/episode/deliverables.h"
#include "runner/guard/globs.h"
#include "runner/guard/node.h"
#include "runner/guard/python.h"

#define MAX_TESTS_TEXT (4 * MIB)

static void take_script(struct tree_entry *file, struct buf *text)
{
    bool is_shell = globs_match("*.sh *.bash", file->path);

    if (!S_ISREG(file->mode) ||
        !(is_shell || globs_match("*.py *Makefile", file->path) || starts_with(file->bytes, "#!")))
        return;
    buf_printf(text, "%s\n", file->bytes);
    /* Any other may be a file that the tests compare the work with. */
    if (is_shell && (streq(file->path, "test.sh") || strstr(file->bytes, "python") ||
                     strstr(file->bytes, "pytest")))
        python_keep_on_path(file);
}

static void add_watchers(struct blueprint *blueprint, const char *tests)
{
    bool has_python = strcasestr(tests, "python") || strstr(tests, "pytest");
    bool has_node = node_is_started(tests);
    struct tree *files =
        has_python || has_node ? blueprint_add_folder(blueprint, JAIL_FILES, GUARD_FOLDER) : NULL;

    if (has_python)
        python_add_files(files, &blueprint->env);
    if (has_node)
        node_add_files(files, &blueprint->env);
}

static void prepare_tests(struct blueprint *blueprint, struct buf *text)
{
    text->limit = MAX_TESTS_TEXT;
    for (const struct jail_mount *mount = blueprint->mounts;
         mount < blueprint->mounts + blueprint->mount_count; mount++)
        for (size_t i = 0; globs_match("/ /tests", mount->path) && i < mount->files->count; i++)
            take_script(&mount->files->entries[i], text);
    add_watchers(blueprint, buf_string(text));
}

const cJSON *verifier_guard_norm(const struct prepared_scenario *step)
{
    static const cJSON empty = { .type = cJSON_Object };

    return step->norm ?: &empty;
}

int verifier_guard_open(struct verifier_guard *own, struct jail_session *session, struct work work,
                        struct error *err)
{
    const struct prepared_scenario *step = session->context->prepared;
    const struct image *image = session->container->image;
    struct guard *guard = &own->guard;

    own->is_on = prepared_is_guarded(step);
    if (!own->is_on)
        return 0;
    prepare_tests(&session->blueprint, &own->tests);
    guard->config = (struct observer_config){ work.is_control ? NULL : verifier_guard_norm(step),
                                              step->task->has_solution,
                                              buf_string(&own->tests),
                                              session->container->workdir,
                                              container_path(session->container),
                                              strlist_get_variable(&session->blueprint.env, "HOME"),
                                              VERIFIER_PROXY_PORT,
                                              .instruction = step->task->instruction };
    session->witness = &guard->job;
    if (guard_open(guard, image ? image->rootfs : NULL, err) < 0)
        return -1;
    if (!work.session)
        return 0;
    guard->period.jail = work.session->opened_at;
    guard->period.since = work.session->worked_at.tv_sec ? work.session->worked_at : period_mark();
    return guard_restore(guard, work.session->jail, err);
}

/* Whether the jail has any of the task's files that are not the image's, or in /tests. */
static bool has_made_files(const struct jail_session *session)
{
    const struct container *container = session->container;

    return !container->image || container->argv.count || container->service->volume_count ||
           session->context->prepared->setup_script ||
           (session->environment->source->has_files &&
            !session->environment->source->has_dockerfile);
}

int verifier_guard_deliver(struct verifier_guard *own, struct jail_session *session,
                           struct work work, struct error *err)
{
    if (own->is_on && !work.session)
        own->guard.period =
            (struct period){ session->opened_at,
                             has_made_files(session) ? period_mark() : session->opened_at };
    if (!work.session &&
        deliverables_deliver(session->context->prepared, session->jail, work.tar_fd, err) < 0)
        return -1;
    return own->is_on ? guard_begin(&own->guard, session->jail, err) : 0;
}

/* A refused host has its own rules. Only a reference can show that a test needed what it fetched.
 */
static void note_download(const struct jail_session *session, struct verification *verification)
{
    const char *downloader = json_get_string(verification->observation, "failed_download");
    const char *other = json_get_string(verification->observation, "failed_online");

    if (*verification->failed_download.message || verification->refused.count)
        return;
    if (downloader)
        error_format(&verification->failed_download, "\"%s\" failed", downloader);
    verification->may_have_lost_download = other && session->context->prepared->task->has_solution;
}

void verifier_guard_end(struct verifier_guard *own, const struct jail_session *session,
                        struct verification *verification)
{
    struct error err = { 0 };

    if (own->is_on && !(verification->observation = guard_end(&own->guard, session->jail, &err)))
        ending_set(&verification->fault, END_SANDBOX, "%s", err.message);
    note_download(session, verification);
}

void verifier_guard_close(struct verifier_guard *own)
{
    guard_close(&own->guard);
    buf_free(&own->tests);
}
