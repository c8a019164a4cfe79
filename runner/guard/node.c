#include "runner/guard/node.h"

#include "common/embedded.h"
#include "runner/guard/globs.h"
#include "runner/guard/origin.h"

#define WATCH "trajrun_watch.cjs"
#define WORD_ENDS " \t\r\n;&|()`/\"'"

DECLARE_EMBEDDED(trajrun_watch_cjs);

bool node_is_started(const char *tests)
{
    for (const char *at = tests; *(at += strspn(at, WORD_ENDS));) {
        AUTO_FREE char *word = xstrndup(at, strcspn(at, WORD_ENDS));

        if (globs_match("node nodejs npm npx pnpm yarn mocha jest jasmine ava", word))
            return true;
        at += strlen(word);
    }
    return false;
}

void node_add_files(struct tree *files, struct strlist *env)
{
    const char *options = strlist_get_variable(env, "NODE_OPTIONS");
    AUTO_FREE char *longer = xasprintf("--require=" GUARD_FOLDER "/" WATCH " %s", options ?: "");

    tree_add_text(files, WATCH, trajrun_watch_cjs);
    strlist_set_variable(env, "NODE_OPTIONS", longer);
}
