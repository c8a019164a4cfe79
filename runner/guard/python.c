#include "runner/guard/python.h"

#include "common/embedded.h"
#include "runner/guard/origin.h"

DECLARE_EMBEDDED(sitecustomize_py);
DECLARE_EMBEDDED(trajrun_watch_py);
DECLARE_EMBEDDED(trajrun_script_py);
DECLARE_EMBEDDED(trajrun_pytest_py);

void python_add_files(struct tree *files, struct strlist *env)
{
    const char *path = strlist_get_variable(env, "PYTHONPATH");
    AUTO_FREE char *longer = xasprintf(GUARD_FOLDER "%s%s", path && *path ? ":" : "", path ?: "");

    tree_add_text(files, "sitecustomize.py", sitecustomize_py);
    tree_add_text(files, "trajrun_watch.py", trajrun_watch_py);
    tree_add_text(files, "trajrun_script.py", trajrun_script_py);
    tree_add_text(files, "trajrun_pytest.py", trajrun_pytest_py);
    tree_add_text(files, "trajrun-1.dist-info/METADATA",
                  "Metadata-Version: 2.1\nName: trajrun\nVersion: 1\n");
    tree_add_text(files, "trajrun-1.dist-info/entry_points.txt",
                  "[pytest11]\ntrajrun = trajrun_pytest\n");
    strlist_set_variable(env, "PYTHONPATH", longer);
}
