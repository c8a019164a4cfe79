#include "runner/run/entrant.h"

#include "common/file.h"
#include "common/log.h"
#include "runner/record/identity.h"
#include "runner/report/html.h"
#include "runner/run/claim.h"

struct entrant *entrant_new(const struct setup *setup, const struct folder *parent,
                            const char *name, const char *source, const struct pack *pack,
                            size_t first_round)
{
    struct entrant *entrant = xcalloc(1, sizeof(*entrant));

    *entrant = (struct entrant){ .setup = *setup,
                                 .options = *setup->options,
                                 .first_round = first_round,
                                 .name = xstrdup(name) };
    entrant->setup.options = &entrant->options;
    entrant->options.seed += (long long)first_round;
    entrant->options.repeats = 0;
    entrant->options.shard = (struct shard){ 0 };
    /* A slice leaves the records to whoever decides. */
    entrant->is_claimed = setup->options->shard.count;
    if (pack) {
        entrant->source = xstrdup(source);
        entrant->canonical = xstrdup(pack->canonical);
        entrant->hash = pack->hash;
    }
    entrant->run = (struct pack_run){ &entrant->setup, parent, entrant->name, entrant->source,
                                      pack ? entrant->hash.hex : NULL };
    return entrant;
}

static void grow(struct entrant *entrant, long long repeats)
{
    struct pack_run *run = &entrant->run;
    size_t before = slot_count(run->setup);
    size_t added;

    if (repeats <= entrant->options.repeats)
        return;
    entrant->options.repeats = repeats;
    added = slot_count(run->setup) - before;
    run->states = xrealloc(run->states, before + added);
    memset(run->states + before, SLOT_WAITING, added);
}

int entrant_reach(struct entrant *entrant, size_t round, struct error *err)
{
    AUTO_RESULT struct result *claimed = NULL;

    grow(entrant, (long long)(round - entrant->first_round) + 1);
    if (entrant->is_claimed)
        return 0;
    grow(entrant, claim_count_repeats(&entrant->run));
    claimed = claim_folder(&entrant->run, entrant->canonical, err);
    entrant->is_claimed = claimed;
    return claimed ? 0 : -1;
}

size_t entrant_slot(const struct entrant *entrant, size_t scenario, size_t round)
{
    return (round - entrant->first_round) * entrant->setup.suite->count + scenario;
}

/* Some may be from an earlier attempt that went further. */
static void find_ended(struct entrant *entrant, int run_fd)
{
    const struct setup *setup = &entrant->setup;

    for (size_t slot = 0; slot < slot_count(setup); slot++) {
        AUTO_FREE char *episode = folder_episode_path(
            setup->suite->scenarios[slot_scenario(setup, slot)].name, slot_seed(setup, slot));
        AUTO_FREE char *path = path_join(episode, ENTRY_FILE);

        if (file_exists(run_fd, path))
            entrant->run.states[slot] = SLOT_ENDED;
    }
}

void entrant_conclude(struct entrant *entrant)
{
    AUTO_FREE char *path = pack_run_path(&entrant->run);
    AUTO_RESULT struct result *result = NULL;
    AUTO_JSON cJSON *identity = NULL;
    struct error err = { 0 };
    AUTO_CLOSE int fd =
        entrant->is_claimed ? dir_open(entrant->run.parent->fd, entrant->name, &err) : -1;
    struct ending halt = { 0 };

    if (fd < 0)
        return;
    find_ended(entrant, fd);
    ending_set(&halt, END_SKIPPED, "not played, as no decision needed it");
    result = pack_run_conclude(&entrant->run, &halt);
    identity = identity_to_json(result);
    if (folder_write_json(entrant->run.parent, fd, FOLDER_IDENTITY, identity, &err) < 0)
        log_warning("%s: %s", path, err.message);
    if (entrant->options.writes_report)
        html_add_to_run(path);
}

void entrant_free(struct entrant *entrant)
{
    pack_run_free(&entrant->run);
    free(entrant->name);
    free(entrant->source);
    free(entrant->canonical);
    free(entrant);
}
