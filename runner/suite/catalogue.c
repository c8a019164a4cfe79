#include "runner/suite/catalogue.h"

#include "common/file.h"
#include "common/text.h"
#include "runner/record/folder.h"
#include "runner/suite/warning.h"
#include "runner/suite/workplace_load.h"

#define DEFAULT_TIMEOUT_SEC 600

enum { MAX_FOLDERS = 20000 };

struct search {
    struct catalogue *catalogue;
    const char *top;
    struct strlist above; /* the real paths of the folders that lead here */
    size_t folders;
};

static const struct scenario_format task_format;
static const struct scenario_format workplace_format;

void catalogue_free(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++) {
        free(catalogue->entries[i].name);
        free(catalogue->entries[i].path);
        free(catalogue->entries[i].fixtures);
        free(catalogue->entries[i].flaw);
        workplace_free(catalogue->entries[i].workplace);
    }
    free(catalogue->entries);
}

static bool holds(const char *dir, const char *file)
{
    AUTO_FREE char *path = path_join(dir, file);

    return file_exists(AT_FDCWD, path);
}

/* One that has lost its task.toml is still a task, whose loading will say so. */
static bool is_task(const char *dir)
{
    return holds(dir, "task.toml") || (holds(dir, "instruction.md") && holds(dir, "tests/test.sh"));
}

static bool is_yaml(const char *name)
{
    return ends_with(name, ".yaml") || ends_with(name, ".yml");
}

static void add_task(struct catalogue *catalogue, const char *path, const char *name,
                     const char *fixtures_dir)
{
    (void)fixtures_dir;
    *ARRAY_PUSH(catalogue->entries, catalogue->count) =
        (struct catalogue_entry){ &task_format, text_from_bytes(name, strlen(name)),
                                  xstrdup(path) };
}

static int load_task(struct catalogue_entry *entry, const char *suite_dir,
                     struct scenario *scenario, struct digest *digest, struct error *err)
{
    scenario->task = task_load(entry->path, suite_dir, err);
    if (!scenario->task)
        return -1;
    scenario->timeout_sec = scenario->task->agent_timeout_sec;
    *digest = scenario->task->digest;
    return 0;
}

static struct digest digest_task(const struct catalogue_entry *entry, const char *suite_dir)
{
    struct digest digest;
    struct error ignored;

    return task_digest(entry->path, suite_dir, &digest, &ignored) < 0 ? (struct digest){ 0 }
                                                                      : digest;
}

/* A workplace has its name inside its file. */
static void add_workplace(struct catalogue *catalogue, const char *path, const char *file_name,
                          const char *fixtures_dir)
{
    struct error err = { 0 };
    struct workplace *workplace = workplace_read(path, fixtures_dir, &err);
    char *name = workplace ? xstrdup(workplace->name) : workplace_name_of_file(path);

    (void)file_name;
    *ARRAY_PUSH(catalogue->entries, catalogue->count) =
        (struct catalogue_entry){ &workplace_format, name,
                                  xstrdup(path),     path_join(fixtures_dir, name),
                                  workplace,         workplace ? NULL : xstrdup(err.message) };
}

static int load_workplace(struct catalogue_entry *entry, const char *suite_dir,
                          struct scenario *scenario, struct digest *digest, struct error *err)
{
    const cJSON *document;

    (void)suite_dir;
    if (entry->flaw)
        return error_set(err, "%s", entry->flaw);
    document = entry->workplace->document;
    scenario->weight = json_get_number(document, "weight", 1);
    scenario->timeout_sec = json_get_number(document, "timeout_sec", DEFAULT_TIMEOUT_SEC);
    scenario->baseline_tool_calls = json_get_number(document, "baseline_tool_calls", 0);
    scenario->workplace = TAKE_PTR(entry->workplace);
    *digest = scenario->workplace->digest;
    return workplace_validate(scenario->workplace, err);
}

static struct digest digest_workplace(const struct catalogue_entry *entry, const char *suite_dir)
{
    (void)suite_dir;
    return entry->flaw ? (struct digest){ 0 } : entry->workplace->digest;
}

static const struct scenario_format task_format = { "task", "task.toml", add_task, load_task,
                                                    digest_task };
static const struct scenario_format workplace_format = { "workplace", NULL, add_workplace,
                                                         load_workplace, digest_workplace };

static void warn_of_tasks_in(const char *dir, const char *why)
{
    AUTO_STRLIST struct strlist names = { 0 };
    struct error ignored;

    if (*path_base(dir) == '.' && is_task(dir))
        suite_warn("the task %s is left out, since %s", dir, why);
    dir_list(AT_FDCWD, dir, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(dir, names.items[i]);

        if (holds(path, "task.toml") && holds(path, "instruction.md"))
            suite_warn("the task %s is left out, since %s", path, why);
    }
}

static int add_folder(struct search *search, const char *dir, const char *fixtures_dir,
                      struct error *err);

/* A run holds no task, and may hold very many folders. A folder of tasks may have a file of the
 * same name as a run's. */
static bool is_run(const char *dir)
{
    AUTO_STRLIST struct strlist names = { 0 };

    if (!holds(dir, FOLDER_RESULT) && !holds(dir, FOLDER_INDEX))
        return false;
    dir_list(AT_FDCWD, dir, &names, &(struct error){ 0 });
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(dir, names.items[i]);

        if (is_task(path))
            return false;
    }
    return true;
}

/* A link may lead back up. */
static int add_subfolder(struct search *search, const char *dir, struct error *err)
{
    AUTO_FREE char *real = realpath(dir, NULL);

    if (!real || strlist_has(&search->above, real) || is_run(dir))
        return 0;
    if (++search->folders > MAX_FOLDERS)
        return error_set(err, "%s: has over %d folders that are no task; name one further down",
                         search->top, MAX_FOLDERS);
    if (add_folder(search, dir, NULL, err) == 0)
        return 0;
    if (!err->errnum)
        return -1;
    suite_warn("%s; no task is looked for there", err->message);
    return 0;
}

/* Without fixtures_dir, the folder can hold only tasks. */
static int add_folder(struct search *search, const char *dir, const char *fixtures_dir,
                      struct error *err)
{
    AUTO_STRLIST struct strlist names = { 0 };
    size_t depth = search->above.count;
    int result = dir_list(AT_FDCWD, dir, &names, err);

    strlist_adopt(&search->above, realpath(dir, NULL) ?: xstrdup(dir));
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        AUTO_FREE char *path = path_join(dir, names.items[i]);

        if (names.items[i][0] == '.') {
            warn_of_tasks_in(path, "its folder is hidden");
        } else if (is_task(path)) {
            add_task(search->catalogue, path, names.items[i], NULL);
            warn_of_tasks_in(path, "it lies in another task");
        } else if (fixtures_dir && is_yaml(path))
            add_workplace(search->catalogue, path, names.items[i], fixtures_dir);
        else if (dir_exists(AT_FDCWD, path))
            result = add_subfolder(search, path, err);
        else if (is_yaml(path) && streq(path_base(search->above.items[depth]), "scenarios"))
            suite_warn("%s is left out: for workplace scenarios, --suite names the folder above "
                       "scenarios/",
                       path);
    }
    free(TAKE_PTR(search->above.items[depth]));
    search->above.count = depth;
    return result;
}

static int compare_entries(const void *left, const void *right)
{
    const struct catalogue_entry *a = left;
    const struct catalogue_entry *b = right;
    int order = strcmp(a->name, b->name);

    return order ? order : strcmp(a->path, b->path);
}

/* Tasks in different folders may share a name. Those below the top are then named by their paths.
 */
static void tell_apart(struct catalogue *catalogue, const char *top)
{
    struct catalogue_entry *entries = catalogue->entries;
    AUTO_FREE char *last_name = NULL;

    for (size_t i = 0; i < catalogue->count; i++) {
        bool is_shared = streq(entries[i].name, last_name) ||
                         (i + 1 < catalogue->count && streq(entries[i].name, entries[i + 1].name));
        const char *below = entries[i].path + strlen(top) + !ends_with(top, "/");
        AUTO_BUF struct buf name = { 0 };

        free(last_name);
        last_name = xstrdup(entries[i].name);
        if (!is_shared || !strchr(below, '/'))
            continue;
        for (; *below; below++)
            buf_add(&name, *below == '/' ? "__" : below, *below == '/' ? 2 : 1);
        free(entries[i].name);
        entries[i].name = text_from_bytes(name.data, name.len);
    }
}

int catalogue_read(struct catalogue *catalogue, const char *dir, struct error *err)
{
    AUTO_FREE char *real = realpath(dir, NULL);
    AUTO_FREE char *scenarios = path_join(dir, "scenarios");
    AUTO_FREE char *fixtures = path_join(dir, "fixtures");
    bool has_scenarios = dir_exists(AT_FDCWD, scenarios);
    struct search search = { catalogue, has_scenarios ? scenarios : dir };
    int result = 0;

    if (!real)
        return error_errno(err, "%s", dir);
    if (!dir_exists(AT_FDCWD, dir))
        return error_set(err, "%s: is a file, and a suite is a folder", dir);
    if (is_task(dir))
        add_task(catalogue, dir, path_base(real), NULL);
    else
        result = add_folder(&search, search.top, has_scenarios ? fixtures : NULL, err);
    strlist_free(&search.above);
    if (result < 0)
        return -1;
    if (!catalogue->count)
        return error_set(err,
                         "%s: holds no scenario; a suite has scenarios/NAME.yaml, NAME/task.toml "
                         "or task.toml%s",
                         dir, streq(path_base(real), "scenarios") ? "; give the folder above" : "");
    qsort(catalogue->entries, catalogue->count, sizeof(*catalogue->entries), compare_entries);
    if (catalogue->count > 1)
        tell_apart(catalogue, search.top);
    qsort(catalogue->entries, catalogue->count, sizeof(*catalogue->entries), compare_entries);
    return 0;
}
