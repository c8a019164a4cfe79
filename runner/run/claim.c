#include "runner/run/claim.h"

#include "common/file.h"
#include "common/log.h"
#include "runner/record/identity.h"
#include "runner/record/result_read.h"
#include "runner/record/untrusted.h"
#include "runner/report/html.h"
#include "runner/run/claim_entries.h"

#include <sys/param.h>
#include <unistd.h>

struct claim {
    const struct pack_run *run;
    char *path;
    int fd;
    bool has_pack;           /* pack.json is this run's pack */
    struct result *wanted;   /* this run's result, with no episodes */
    struct result *result;   /* as found; NULL if it is missing or damaged */
    struct result *identity; /* the same for run.json */
};

static void claim_free(struct claim *claim)
{
    free(claim->path);
    close_fd(&claim->fd);
    result_free(&claim->wanted);
    result_free(&claim->result);
    result_free(&claim->identity);
}

/* A record that names another pack than pack.json does has strayed in from another run. */
static struct result *read_record(const struct claim *claim, const char *name)
{
    struct result *record = identity_read(claim->fd, name);

    if (record && claim->has_pack && !streq(record->pack_hash, claim->run->pack_hash))
        result_free(&record);
    return record;
}

static void read_folder(struct claim *claim)
{
    const char *hash = claim->run->pack_hash;
    struct error ignored;
    AUTO_FREE char *pack = hash ? folder_read_pack(claim->fd, ".", hash, &ignored) : NULL;

    claim->has_pack = pack;
    claim->result = read_record(claim, FOLDER_RESULT);
    claim->identity = read_record(claim, FOLDER_IDENTITY);
    if (claim->result && !claim->result->lists_episodes)
        result_free(&claim->result);
    if (claim->result)
        claim->wanted->extra = result_copy_unknown(claim->result);
}

/* Widens *first and *last to take in each seed that has a folder. */
static void find_seeds(int run_fd, const char *scenario, long long *first, long long *last)
{
    AUTO_FREE char *path = path_join(FOLDER_EPISODES, scenario);
    AUTO_STRLIST struct strlist names = { 0 };
    struct error ignored;

    dir_list(run_fd, path, &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        char *end;
        long long seed = strtoll(names.items[i], &end, 10);

        if (*end || seed < 0 || seed > (long long)MAX_SEED + MAX_REPEATS)
            continue;
        *first = MIN(*first, seed);
        *last = MAX(*last, seed);
    }
}

/* Whatever the records say, an episode that was begun is never left out of the score. */
static int check_seeds_on_disk(const struct claim *claim, struct error *err)
{
    const struct setup *setup = claim->run->setup;
    long long first = setup->options->seed;
    long long last = first + setup->options->repeats - 1;

    for (size_t i = 0; i < setup->suite->count; i++)
        find_seeds(claim->fd, setup->suite->scenarios[i].name, &first, &last);
    if (last - first + 1 == setup->options->repeats)
        return 0;
    return error_set(err,
                     "it needs --seed %lld --repeats %lld; seeds may be added, but none dropped",
                     first, last - first + 1);
}

static int check_same_run(const struct claim *claim, struct error *err)
{
    /* The folder of a list has records of its own, which the caller has checked. */
    bool is_known = claim->result || claim->identity || !pack_run_is_alone(claim->run);

    if (!is_known && dir_exists(claim->fd, FOLDER_EPISODES))
        return error_set(err, "neither " FOLDER_RESULT " nor " FOLDER_IDENTITY " can be read, so "
                              "nothing shows which settings its episodes were run with");
    if ((claim->result && identity_check_same_run(claim->result, claim->wanted, err) < 0) ||
        (claim->identity && identity_check_same_run(claim->identity, claim->wanted, err) < 0))
        return -1;
    return check_seeds_on_disk(claim, err);
}

/* Returns 1 if the earlier result, which may be NULL, is left with no score that its evidence does
 * not bear out, and otherwise 0. */
static int vet_episodes(const struct claim *claim, const struct result *earlier,
                        const char *canonical, struct error *err)
{
    const struct run_options *options = claim->run->setup->options;
    AUTO_JSON cJSON *files = NULL;
    struct pack *pack = NULL;
    struct digest digest;

    if (!options->resume)
        return 1;
    if (canonical && !(pack = pack_from_canonical(canonical, err)))
        return -1;
    files = pack_delivered_files(pack, options->subnet.is_on);
    digest = pack_delivered_digest(pack, options->subnet.is_on);
    pack_free(pack);
    return claim_entries(
        claim->run, &(struct claimed_run){ claim->fd, claim->wanted, files, digest }, earlier, err);
}

/* The page is of the result that is replaced. */
static int begin_result(struct claim *claim, struct error *err)
{
    if (!claim->result && file_exists(claim->fd, FOLDER_RESULT))
        log_warning("%s/" FOLDER_RESULT " is damaged, and is made again from the episodes",
                    claim->path);
    unlinkat(claim->fd, HTML_FILE, 0);
    result_free(&claim->result);
    claim->result = result_copy_without_entries(claim->wanted);
    return folder_write_result(claim->fd, claim->result, !claim->run->parent->is_scratch, err);
}

/* An impossible result still shows whose run it is, but none of its scores may be passed on. */
static bool is_impossible(const struct claim *claim)
{
    struct error why = { 0 };

    if (result_check(claim->result, RESULT_SHAPE | RESULT_TOTALS, &why) == 0)
        return false;
    log_warning("%s/" FOLDER_RESULT " is damaged, and is made again from the episodes: %s",
                claim->path, why.message);
    return true;
}

/* record may be NULL. */
static bool has_identity(const struct result *record, const cJSON *identity)
{
    AUTO_JSON cJSON *own = record ? identity_to_json(record) : NULL;

    return cJSON_Compare(own, identity, true);
}

static int write_folder(struct claim *claim, const char *canonical, struct error *err)
{
    const struct folder *parent = claim->run->parent;
    AUTO_JSON cJSON *identity = identity_to_json(claim->wanted);
    bool is_possible = claim->result && !is_impossible(claim);
    int stands = vet_episodes(claim, is_possible ? claim->result : NULL, canonical, err);

    if (stands < 0)
        return -1;
    if ((!is_possible || !stands || !has_identity(claim->result, identity)) &&
        begin_result(claim, err) < 0)
        return -1;
    if (!has_identity(claim->identity, identity) &&
        folder_write_json(parent, claim->fd, FOLDER_IDENTITY, identity, err) < 0)
        return -1;
    if (canonical && !claim->has_pack &&
        folder_write(parent, claim->fd, FOLDER_PACK, canonical, err) < 0)
        return -1;
    file_remove_drafts(claim->fd);
    return 0;
}

static int claim_or_fail(struct claim *claim, const char *canonical, struct error *err)
{
    const struct pack_run *run = claim->run;

    claim->fd = folder_make_inside(run->parent, run->name, err);
    if (claim->fd < 0)
        return error_wrap(err, "%s", run->parent->path);
    read_folder(claim);
    if (check_same_run(claim, err) < 0)
        return error_wrap(err, "cannot resume %s", claim->path);
    return write_folder(claim, canonical, err) < 0 ? error_wrap(err, "%s", claim->path) : 0;
}

struct result *claim_folder(struct pack_run *run, const char *canonical, struct error *err)
{
    AUTO(claim_free)
    struct claim claim = { run, pack_run_path(run), .fd = -1, .wanted = pack_run_new_result(run) };

    if (claim_or_fail(&claim, canonical, err) < 0)
        return NULL;
    run->unknown = TAKE_PTR(claim.wanted->extra);
    return TAKE_PTR(claim.result);
}

long long claim_count_repeats(const struct pack_run *run)
{
    const struct setup *setup = run->setup;
    AUTO_CLOSE int fd = dir_open(run->parent->fd, run->name, &(struct error){ 0 });
    long long first = setup->options->seed;
    long long last = first - 1;

    if (fd < 0)
        return 0;
    for (size_t i = 0; i < setup->suite->count; i++)
        find_seeds(fd, setup->suite->scenarios[i].name, &first, &last);
    for (const char *const *name = (const char *[]){ FOLDER_RESULT, FOLDER_IDENTITY, NULL }; *name;
         name++) {
        AUTO_RESULT struct result *record = identity_read(fd, *name);

        last = MAX(last, setup->options->seed + (record ? record->repeats : 0) - 1);
    }
    return MIN(last - setup->options->seed + 1, MAX_REPEATS);
}
