#include "runner/guard/loads.h"

#include "common/path.h"
#include "runner/guard/copies.h"
#include "runner/guard/learning.h"
#include "runner/guard/mend.h"
#include "runner/guard/sessions.h"
#include "runner/guard/trust.h"
#include "runner/guard/withhold.h"

#include <errno.h>

#define CACHE_FOLDER "__pycache__/"

static bool learns(const struct observer *observer)
{
    return !observer->config->norm;
}

static bool is_work(struct observer *observer)
{
    return observer_trust(observer) == TRUST_WORK;
}

/* The caller frees its path. An episode looks no further at the image's files, or at any that the
 * work opens. */
static struct stamped_file examine(struct observer *observer, const char *path)
{
    if (!learns(observer) && (origins_is_old_path(&observer->origins, path) || is_work(observer)))
        return (struct stamped_file){ 0 };
    return observer_examine(observer, observer->call->path.dir_fd, path, !learns(observer));
}

static bool is_agents(struct observer *observer, const struct stamped_file *file)
{
    return file->path && !mend_file(observer, file) && origins_is_agents(&observer->origins, file);
}

/* What Python starts, once it has the work loaded, may be the work's doing. A shell that has
 * sourced the work goes on to start the tests. */
static bool starts_for_work(struct observer *observer)
{
    return observer_trust(observer) == TRUST_READER ||
           (observer_trust(observer) == TRUST_HOST &&
            command_is_python(observer_command(observer)));
}

void loads_on_exec(struct observer *observer)
{
    struct stamped_file file;

    if (!is_work(observer))
        mend_shadow(observer);
    file = examine(observer, observer->call->path.text);
    if (sessions_is_open(observer))
        trust_lower(observer, TRUST_CHILD);
    if (is_agents(observer, &file))
        trust_note_program(observer, file.path);
    if (starts_for_work(observer))
        trust_lower(observer, TRUST_WORK);
    if (learns(observer) && file.path)
        learning_note_load(observer, &file, true);
    if (learns(observer) && is_agents(observer, &file))
        learning_note_work(observer, file.path, false);
    witness_allow(observer->witness);
    free(file.path);
}

/* "DIR/NAME.py" for "DIR/__pycache__/NAME.TAG.pyc", else NULL. The caller frees it. */
static char *source_of(const char *path)
{
    const char *name = path_base(path);
    size_t folder = (size_t)(name - path);

    if (!ends_with(name, ".pyc") || folder < strlen(CACHE_FOLDER) ||
        !starts_with(name - strlen(CACHE_FOLDER), CACHE_FOLDER))
        return NULL;
    return xasprintf("%.*s%.*s.py", (int)(folder - strlen(CACHE_FOLDER)), path,
                     (int)strcspn(name, "."), name);
}

static bool is_foreign(const struct observer *observer, const struct stamped_file *file)
{
    return file->path && (origins_is_agents(&observer->origins, file) ||
                          origins_is_unexplained(&observer->origins, file));
}

/* Python looks for the compiled file only to import the module. One that the verifier did not make
 * may hold anything, so Python is left to read the source, and that decides. */
static void on_import(struct observer *observer, const struct stamped_file *compiled,
                      const char *source)
{
    struct stamped_file file = examine(observer, source);
    bool is_refused = is_foreign(observer, compiled) && !is_work(observer);

    if (file.path && !is_work(observer) && is_agents(observer, &file)) {
        if (withhold_concerns(observer, file.path, source))
            is_refused = true;
        else
            trust_note_code(observer, file.path);
    }
    if (learns(observer) && file.path)
        learning_note_load(observer, &file, true);
    if (is_refused)
        witness_refuse(observer->witness, ENOENT);
    else
        witness_allow(observer->witness);
    free(file.path);
}

static void on_plain_read(struct observer *observer, const struct stamped_file *file)
{
    copies_note_read(observer, file->path);
    if (is_foreign(observer, file) && !is_work(observer) && !mend_file(observer, file)) {
        if (withhold_hook(observer, file->path))
            return;
        if (origins_is_agents(&observer->origins, file))
            trust_note_file(observer, file->path);
    }
    if (learns(observer) && file->path)
        learning_note_load(observer, file, false);
    witness_allow(observer->witness);
}

void loads_on_read(struct observer *observer)
{
    struct stamped_file file = examine(observer, observer->call->path.text);
    AUTO_FREE char *source = source_of(observer->call->path.text);

    if (source)
        on_import(observer, &file, source);
    else
        on_plain_read(observer, &file);
    free(file.path);
}
