#include "runner/commands/optimize/optimize.h"

#include "common/log.h"
#include "runner/commands/optimize/author.h"
#include "runner/commands/optimize/brief.h"
#include "runner/commands/optimize/hold_out.h"
#include "runner/commands/optimize/outcome.h"
#include "runner/commands/race/live_report.h"
#include "runner/report/terminal.h"
#include "runner/run/progress.h"

#include <math.h>

/* The lab of a real search. */
struct bench {
    const struct optimization *optimization;
    struct arena *arena;
    struct screen screen;
    struct search search;
    struct live_report live;
};

static void bench_free(struct bench *bench)
{
    screen_free(&bench->screen);
    search_free(&bench->search);
    free(bench->search.rules.searched.scenarios);
    free(bench->search.rules.held.scenarios);
}

/* The screen has made a pack of each candidate, so that cannot fail here. */
static size_t enter(void *owner, const char *name, const struct candidate *candidate,
                    size_t first_round)
{
    const struct bench *bench = owner;
    const struct optimization *optimization = bench->optimization;
    AUTO_FREE char *source = xasprintf("candidates/%zu.md", candidate->number);
    struct pack *pack;
    size_t entrant;

    if (starts_with(name, "claim") && candidate->base)
        log_info("The search is over. Testing candidate %zu against the original, on new seeds ...",
                 candidate->number);
    if (!candidate->base)
        return arena_enter(bench->arena, name, optimization->source, optimization->pack,
                           first_round);
    pack =
        must_allocate(pack_with_skill(optimization->pack, candidate->skill, &(struct error){ 0 }));
    entrant = arena_enter(bench->arena, name, source, pack, first_round);
    pack_free(pack);
    return entrant;
}

static int ask(void *owner, const struct search *search, const struct candidate *parent,
               struct proposal *proposal)
{
    struct bench *bench = owner;
    AUTO_JSON cJSON *request = brief_write(search, parent, bench->arena, &bench->screen);

    log_info("Asking the author (request %zu) ...", search->requests + 1);
    if (author_ask(bench->arena, bench->optimization->author, search->requests + 1, request,
                   proposal) < 0)
        return -1;
    if (!proposal->skill)
        log_warning("the author's reply holds no skill between the tags");
    return 0;
}

static char *refuse(void *bench, const struct candidate *candidate)
{
    return screen_refuse(&((struct bench *)bench)->screen, candidate);
}

static void settled(void *owner, const struct candidate *candidate)
{
    AUTO_FREE char *change = terminal_line(candidate->refusal ?: candidate->change ?: "", 150);
    AUTO_FREE char *gain =
        isnan(candidate->difference) ? xstrdup("") : xasprintf(" (%+.3f)", candidate->difference);

    live_report_update(&((struct bench *)owner)->live);
    if (candidate->base)
        log_info("After %zu episodes, candidate %zu is %s%s: %s", candidate->spent,
                 candidate->number, outcome_fate_name(candidate->fate), gain, change);
    else
        log_info("After %zu episodes, the original scores about %.3f", candidate->spent,
                 candidate->score);
}

/* The report links to the candidates' files. */
static cJSON *describe_so_far(void *owner)
{
    const struct bench *bench = owner;

    outcome_write(bench->optimization, &bench->search, bench->arena, &(struct error){ 0 });
    return outcome_describe(bench->optimization, &bench->search, bench->arena);
}

static cJSON *describe_terms(const struct optimization *optimization)
{
    cJSON *terms = json_object();

    json_add(terms, "packs", json_string(optimization->pack ? optimization->pack->hash.hex : NULL));
    json_add(terms, "--hold-out", json_strings(optimization->hold_out));
    json_add(terms, "--max-episodes", json_number((double)optimization->max_episodes));
    json_add(terms, "--max-size", json_number((double)optimization->max_size));
    json_add(terms, "--min-gain", json_number(optimization->min_gain));
    return terms;
}

static int prepare(struct bench *bench, struct failure *failure)
{
    const struct setup *setup = &bench->arena->setup;
    struct search_rules *rules = &bench->search.rules;

    failure->kind = ERROR_USAGE;
    if (setup->plan.plays_reference && agent_kind(setup->agent) != AGENT_COMMAND)
        return error_set(&failure->err, "--model reference plays each scenario's solution whatever "
                                        "the skill says, so no skill can be better");
    if (hold_out_choose(setup, bench->optimization->hold_out, rules, &failure->err) < 0)
        return -1;
    if (rules->max_episodes < search_least_episodes(rules))
        return error_set(&failure->err,
                         "one race and the final test take %zu episodes; raise --max-episodes",
                         search_least_episodes(rules));
    failure->kind = ERROR_SUITE;
    bench->screen.overfit = overfit_load(setup->suite->dir, &failure->err);
    return bench->screen.overfit ? 0 : -1;
}

static void announce(const struct bench *bench)
{
    const struct optimization *optimization = bench->optimization;
    const struct setup *setup = &bench->arena->setup;
    const struct search_rules *rules = &bench->search.rules;
    const char *url = optimization->author->base_url; /* whose query may hold a key */
    AUTO_FREE char *cap = optimization->max_episodes
                              ? xasprintf("at most %lld", optimization->max_episodes)
                              : xstrdup("as many as the budget buys");
    AUTO_FREE char *episodes =
        xasprintf("%s, up to a quarter of them set aside for the final test; from seed %lld", cap,
                  rules->seed);

    log_info("Author        %s at %.*s", optimization->author->model, (int)strcspn(url, "?"), url);
    log_info("Scenarios     %zu to search on, %zu for the final test, of which %zu are kept back",
             rules->searched.count, rules->held.count, setup->suite->count - rules->searched.count);
    progress_announce(setup, episodes, forecast_spread(setup, (size_t)optimization->max_episodes));
}

static void write_outcome(struct bench *bench)
{
    struct error err = { 0 };

    if (outcome_write(bench->optimization, &bench->search, bench->arena, &err) == 0)
        return;
    error_prefix(&err, "%s", bench->arena->folder.path);
    bench->arena->failure = (struct failure){ ERROR_SANDBOX, err };
}

cJSON *optimize_run(const struct optimization *optimization, struct arena *arena)
{
    const struct pack *pack = optimization->pack;
    AUTO(bench_free)
    struct bench bench = { optimization, arena, { pack, (size_t)optimization->max_size } };
    struct search *search = &bench.search;

    bench.live = (struct live_report){ arena, describe_so_far, &bench };
    search->lab = (struct lab){ arena_player(arena), enter, ask, refuse, settled, &bench };
    search->rules.max_episodes = (size_t)optimization->max_episodes ?: ARENA_MOST_EPISODES;
    search->rules.min_gain = optimization->min_gain;
    if (prepare(&bench, &arena->failure) < 0 ||
        arena_open(arena, describe_terms(optimization), json_number(arena->options->budget)) < 0)
        return NULL;
    /* A larger budget on --resume lets the search finish, and changes none of its choices. */
    search->rules.budget_usd = json_get_number(arena->record, "plan", NAN);
    search->rules.raised_budget_usd = arena->options->budget;
    search->rules.seed = arena->options->seed;
    announce(&bench);
    write_outcome(&bench);
    if (!arena->failure.kind)
        search_run(search, pack ? json_get_string(pack->files, pack_skill_name(pack)) : "");
    write_outcome(&bench);
    return outcome_describe(optimization, search, arena);
}
