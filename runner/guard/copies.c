#include "runner/guard/copies.h"

#include "common/path.h"
#include "runner/guard/globs.h"
#include "runner/guard/trust.h"

void copies_note_read(struct observer *observer, const char *path)
{
    if (!path)
        return;
    free(observer->last_test_file);
    observer->last_test_file = path_is_within(path, "/tests") ? xstrdup(path) : NULL;
    observer->last_test_reader = observer->call->thread;
}

/* As in "cp /app/work.py /tests/check.py /tmp". */
static bool copies_test_file(const struct observer *observer, const char *target)
{
    return observer->last_test_file && observer->last_test_reader == observer->call->thread &&
           streq(path_base(observer->last_test_file), path_base(target));
}

/* An interpreter reads the work's data and goes on to write files of its own, so only code counts.
 */
static bool copies_works_code(const struct observer *observer, const char *target)
{
    const char *source =
        globs_match("*.py *.js *.[cm]js *.so", target) ? trust_last_read(observer) : NULL;

    return source && ends_with(source, strrchr(target, '.'));
}

bool copies_is_agents(struct observer *observer, const char *target)
{
    enum trust trust = observer_trust(observer);

    if (trust == TRUST_WORK)
        return true;
    if (copies_test_file(observer, target))
        return false;
    return trust == TRUST_READER || copies_works_code(observer, target);
}

bool copies_is_free_of_work(struct observer *observer, const char *target)
{
    bool work_was_read = observer->has_met_work || observer->last_read;

    return observer_trust(observer) >= TRUST_READER &&
           (copies_test_file(observer, target) || !work_was_read);
}
