#include "runner/run/batch_resume.h"

#include "common/file.h"
#include "common/hash.h"
#include "common/log.h"
#include "runner/record/identity.h"
#include "runner/record/index.h"
#include "runner/run/batch_deliveries.h"

/* NULL if it is missing or damaged. */
static cJSON *read_index(const struct folder *folder, const char *name)
{
    cJSON *index = index_read_intact(folder->fd, name);

    if (!index && file_exists(folder->fd, name))
        log_warning("%s/%s is damaged", folder->path, name);
    return index;
}

/* The settings that the pack's run in that folder had, or NULL if it cannot tell. */
static struct result *read_settings(int dir_fd, const char *name)
{
    AUTO_FREE char *identity = path_join(name, FOLDER_IDENTITY);
    AUTO_FREE char *result = path_join(name, FOLDER_RESULT);
    struct result *settings = identity_read(dir_fd, identity) ?: identity_read(dir_fd, result);

    if (settings)
        result_set_pack(settings, NULL, NULL);
    return settings;
}

/* With no index to go by, one of the packs' own runs must show that the settings are the same. */
static int check_by_runs(int dir_fd, const struct result *wanted, struct error *err)
{
    AUTO_STRLIST struct strlist names = { 0 };
    bool has_episodes = false;

    if (dir_list(dir_fd, ".", &names, err) < 0)
        return -1;
    error_format(err, "no file is left to show which settings its episodes were run with");
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *episodes = path_join(names.items[i], FOLDER_EPISODES);
        AUTO_RESULT struct result *settings = NULL;

        if (!hash_is_hex(names.items[i]) || !dir_exists(dir_fd, episodes))
            continue;
        has_episodes = true;
        settings = read_settings(dir_fd, names.items[i]);
        if (settings && identity_check_same_run(settings, wanted, err) == 0)
            return 0;
    }
    return has_episodes ? -1 : 0;
}

static int check_same_list(const cJSON *index, const struct result *wanted, struct error *err)
{
    AUTO_RESULT struct result *earlier = index_settings(index);

    return identity_check_same_run(earlier, wanted, err);
}

cJSON *resume_list(const struct folder *folder, cJSON *index, const struct pack_list *list,
                   struct error *err)
{
    AUTO_JSON cJSON *earlier = read_index(folder, FOLDER_INDEX);
    AUTO_JSON cJSON *backup = read_index(folder, FOLDER_INDEX_BACKUP);
    AUTO_RESULT struct result *wanted = index_settings(index);
    cJSON *deliveries;

    if ((earlier && check_same_list(earlier, wanted, err) < 0) ||
        (backup && check_same_list(backup, wanted, err) < 0) ||
        (!earlier && !backup && check_by_runs(folder->fd, wanted, err) < 0)) {
        error_prefix(err, "cannot resume %s", folder->path);
        return NULL;
    }
    deliveries = cJSON_IsArray(json_get(backup, INDEX_DELIVERIES))
                     ? json_take(backup, INDEX_DELIVERIES)
                     : json_array();
    index_keep_unknown(index, earlier ?: backup);
    deliveries_recover(deliveries, earlier ?: backup, list);
    return deliveries;
}
