#include "runner/cli/outputs.h"

#include "common/file.h"
#include "common/json.h"
#include "runner/record/folder.h"
#include "runner/report/html.h"

#include <unistd.h>

bool outputs_are_same(const char *a, const char *b)
{
    struct stat first;
    struct stat second;

    return streq(a, b) || (a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
                           first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static bool is_pack_or_episode(const char *path)
{
    AUTO_JSON cJSON *json = json_read_file(AT_FDCWD, path, MIB, 0, &(struct error){ 0 });

    return cJSON_IsObject(json_get(json, "files")) || cJSON_IsArray(json_get(json, "tool_calls"));
}

int outputs_refuse_input(const char *flag, const char *path, struct error *err)
{
    static const char *const endings[] = { ".md", ".zip", ".tar", ".tar.gz", ".tgz" };
    bool is_input = false;
    struct stat st;

    if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) || !st.st_size)
        return 0;
    for (size_t i = 0; i < ARRAY_LEN(endings); i++)
        is_input |= ends_with(path, endings[i]);
    if (!is_input && !is_pack_or_episode(path))
        return 0;
    return error_set(err,
                     "%s would overwrite %s, which looks like an input; give it a file to write",
                     flag, path);
}

bool outputs_is_runs_record(const char *path)
{
    AUTO_FREE char *folder = path_dir(path ?: "");
    AUTO_FREE char *episodes = path_join(folder, FOLDER_EPISODES);
    AUTO_FREE char *backup = path_join(folder, FOLDER_INDEX_BACKUP);

    return path && file_exists(AT_FDCWD, path) &&
           ((streq(path_base(path), FOLDER_RESULT) && dir_exists(AT_FDCWD, episodes)) ||
            (streq(path_base(path), FOLDER_INDEX) && file_exists(AT_FDCWD, backup)));
}

/* target is a resolved path. */
static bool is_read_from(const char *input, const char *target)
{
    static const char *const stored[] = { FOLDER_RESULT, FOLDER_PACK, FOLDER_IDENTITY, FOLDER_INDEX,
                                          FOLDER_INDEX_BACKUP };
    AUTO_FREE char *resolved = realpath(input, NULL);
    bool is_read = streq(target, resolved);

    for (size_t i = 0; resolved && !is_read && i < ARRAY_LEN(stored); i++) {
        AUTO_FREE char *file = path_join(input, stored[i]);
        AUTO_FREE char *linked = realpath(file, NULL);

        is_read = streq(target, linked) ||
                  (streq(path_base(target), stored[i]) && path_is_within(target, resolved));
    }
    return is_read;
}

int outputs_refuse_overwriting(const char *flag, const char *path, const struct strlist *inputs,
                               struct error *err)
{
    AUTO_FREE char *target = path ? realpath(path, NULL) : NULL;

    for (size_t i = 0; target && i < inputs->count; i++)
        if (is_read_from(inputs->items[i], target))
            return error_set(err, "%s %s would overwrite what is read from %s", flag, path,
                             inputs->items[i]);
    return target ? outputs_refuse_input(flag, path, err) : 0;
}

static int check_runs_own(const char *flag, const char *path, const char *output, struct error *err)
{
    static const char *const own[] = { FOLDER_PACK,     HTML_FILE,    FOLDER_RESULT,
                                       FOLDER_IDENTITY, FOLDER_INDEX, FOLDER_INDEX_BACKUP,
                                       FOLDER_ARENA };

    for (size_t i = 0; output && i < ARRAY_LEN(own); i++) {
        AUTO_FREE char *file = path_join(output, own[i]);
        /* A new run's result, written twice, is still its result. */
        bool is_harmless =
            streq(own[i], FOLDER_RESULT) && streq(flag, "--json") && !file_exists(AT_FDCWD, file);
        AUTO_FREE char *folder = path_dir(path);

        if (!is_harmless && (outputs_are_same(path, file) ||
                             (streq(path_base(path), own[i]) && outputs_are_same(folder, output))))
            return error_set(err, "%s %s would overwrite the run's own %s", flag, path, own[i]);
    }
    return 0;
}

int outputs_check(const char *flag, const char *path, const char *output,
                  const struct strlist *inputs, struct error *err)
{
    AUTO_FREE char *folder = path ? path_dir(path) : NULL;

    if (!path || streq(path, "-"))
        return 0;
    if (check_runs_own(flag, path, output, err) < 0)
        return -1;
    if (output && path_is_within(output, folder) && !dir_exists(AT_FDCWD, folder))
        return 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (outputs_are_same(path, inputs->items[i]))
            return error_set(err, "%s %s would overwrite %s", flag, path, inputs->items[i]);
    if (outputs_refuse_overwriting(flag, path, inputs, err) < 0)
        return -1;
    if (dir_exists(AT_FDCWD, path))
        return error_set(err, "%s %s: is a folder", flag, path);
    if (access(file_exists(AT_FDCWD, path) ? path : folder, W_OK) < 0)
        return error_errno(err, "%s %s", flag, path);
    return 0;
}
