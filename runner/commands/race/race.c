#include "runner/commands/race/race.h"

#include "common/log.h"
#include "common/text.h"
#include "runner/commands/race/live_report.h"
#include "runner/pack/copy.h"
#include "runner/run/progress.h"
#include "verifiers/score.h"

#include <math.h>

static const char *const verdict_names[] = { "undecided", "better", "no_better" };

struct meeting {
    const struct race *race;
    cJSON *histories; /* for each challenger, where it stood after each batch */
    size_t *rounds_seen;
    const struct contest *contest;
    struct live_report live;
    double reported_episodes; /* before --resume; that report stands until the race is past it */
};

struct contest_rules race_rules(const struct race *race, size_t scenarios)
{
    return (struct contest_rules){
        .is_takeover = race->is_takeover,
        .min_gain = isnan(race->min_gain) ? RACE_MIN_GAIN * (double)scenarios : race->min_gain,
        .false_win_risk = RACE_FALSE_WIN_RISK / (double)(race->count - 1),
        .false_drop_risk = RACE_FALSE_DROP_RISK,
        .max_episodes = (size_t)race->max_episodes ?: RACE_EPISODES * race->count,
    };
}

static cJSON *describe_terms(const struct race *race, const struct contest_rules *rules)
{
    cJSON *terms = json_object();
    cJSON *packs = json_add(terms, "packs", json_array());

    for (size_t i = 0; i < race->count; i++)
        json_push(packs, json_string(race->packs[i].pack ? race->packs[i].pack->hash.hex : NULL));
    json_add(terms, "--min-gain", json_number(rules->min_gain));
    json_add(terms, "--takeover", json_bool(rules->is_takeover));
    return terms;
}

static cJSON *figure(double value)
{
    return score_json(value, SCORE_DECIMALS);
}

static void on_look(void *owner, const struct contest *contest)
{
    struct meeting *meeting = owner;
    cJSON *history = json_first(meeting->histories);

    log_info("After %zu episodes:", contest->episodes);
    for (size_t i = 1; i < contest->count; i++, history = history->next) {
        const struct racer *racer = &contest->racers[i];
        struct interval interval;
        cJSON *look;

        if (racer->verdict != UNDECIDED && meeting->rounds_seen[i] == racer->bets.count)
            continue;
        meeting->rounds_seen[i] = racer->bets.count;
        interval = contest_interval(contest, racer);
        look = json_push(history, json_object());
        json_add(look, "episodes", json_number((double)contest->episodes));
        json_add(look, "difference", figure(racer->difference));
        json_add(look, "low", figure(interval.low));
        json_add(look, "high", figure(interval.high));
        log_info("  %+7.3f  (%+7.3f to %+7.3f)  %-9s  %s", racer->difference, interval.low,
                 interval.high, verdict_names[racer->verdict], meeting->race->packs[i].source);
    }
    if ((double)contest->episodes > meeting->reported_episodes)
        live_report_update(&meeting->live);
}

static char *run_name(size_t index)
{
    return index ? xasprintf("%zu", index) : xstrdup("base");
}

static cJSON *describe_pack(const struct race_pack *pack, const struct racer *racer, size_t index)
{
    AUTO_FREE char *source =
        pack->pack ? text_from_bytes(pack->source, strlen(pack->source)) : NULL;
    AUTO_FREE char *run = run_name(index);
    cJSON *item = json_object();

    json_add(item, "source", json_string(source));
    json_add(item, "pack_hash", json_string(pack->pack ? pack->pack->hash.hex : NULL));
    json_add(item, "run", json_string(run));
    json_add(item, "episodes", json_number((double)racer->episodes));
    return item;
}

static bool is_copy(const struct pack *base, const struct pack *pack, bool is_subnet)
{
    AUTO_JSON cJSON *earlier_files = pack_delivered_files(base, is_subnet);
    AUTO_JSON cJSON *later_files = pack_delivered_files(pack, is_subnet);
    AUTO(pack_text_free) struct pack_text earlier = pack_text_of(earlier_files);
    AUTO(pack_text_free) struct pack_text later = pack_text_of(later_files);

    return base && copy_judge(&earlier, &later).kind != COPY_NONE;
}

static double variance_of_score(const struct contest *contest, const struct racer *racer)
{
    double sum = 0;

    for (size_t i = 0; i < contest->player.scenarios; i++)
        sum += tally_variance(&racer->qualities[i]) / racer->qualities[i].count;
    return sum;
}

/* Each validator scores each pack once, and their scores are averaged. Our own doubt adds to
 * theirs. */
static double seat_chance(const struct race *race, const struct contest *contest,
                          const struct racer *racer)
{
    double theirs =
        (contest_run_variance(contest, racer) + contest_run_variance(contest, contest->racers)) /
        (double)race->validators;
    double ours = variance_of_score(contest, racer) + variance_of_score(contest, contest->racers);
    double lead = racer->difference - racer->margin;

    if (racer->bets.count < 2)
        return NAN;
    if (contest_score(contest, racer) <= 0)
        return 0;
    return theirs + ours > 0 ? erfc(-lead / sqrt(2 * (theirs + ours))) / 2 : lead > 0;
}

static cJSON *describe_challenger(const struct race *race, const struct contest *contest,
                                  size_t index)
{
    const struct racer *racer = &contest->racers[index];
    struct interval interval =
        racer->episodes ? contest_interval(contest, racer) : (struct interval){ NAN, NAN };
    cJSON *item = describe_pack(&race->packs[index], racer, index);
    bool copies = racer->is_second_choice;

    json_add(item, "verdict", json_string(verdict_names[racer->verdict]));
    json_add(item, "difference", figure(racer->difference));
    json_add(item, "low", figure(interval.low));
    json_add(item, "high", figure(interval.high));
    if (!race->is_takeover)
        return item;
    json_add(item, "margin", figure(racer->episodes ? racer->margin : NAN));
    json_add(item, "copy", json_bool(copies));
    json_add(item, "seat_chance", figure(copies ? 0 : seat_chance(race, contest, racer)));
    return item;
}

static cJSON *describe(void *owner)
{
    const struct meeting *meeting = owner;
    const struct contest *contest = meeting->contest;
    const struct race *race = meeting->race;
    const struct racer *winner = contest_winner(contest);
    const cJSON *history = json_first(meeting->histories);
    cJSON *report = json_object();
    cJSON *base = describe_pack(race->packs, contest->racers, 0);
    cJSON *packs = json_array();
    const cJSON *won = NULL;

    for (size_t i = 1; i < contest->count; i++, history = history->next) {
        cJSON *item = json_push(packs, describe_challenger(race, contest, i));

        json_add(item, "history", json_copy(history));
        won = &contest->racers[i] == winner ? item : won;
    }
    json_add(base, "score",
             figure(contest->rounds ? contest_score(contest, contest->racers) : NAN));
    json_add(report, "winner", json_copy(json_get(won, "source")));
    json_add(report, "episodes", json_number((double)contest->episodes));
    json_add(report, "base", base);
    json_add(report, "packs", packs);
    json_add(report, "min_gain", figure(contest->rules.min_gain));
    json_add(report, "max_episodes", json_number((double)contest->rules.max_episodes));
    json_add(report, "validators", json_number(race->is_takeover ? (double)race->validators : NAN));
    arena_describe(meeting->live.arena, report);
    return report;
}

static void announce(const struct arena *arena, const struct contest_rules *rules)
{
    AUTO_FREE char *episodes = xasprintf("at most %zu, and often far fewer; from seed %lld",
                                         rules->max_episodes, arena->options->seed);

    progress_announce(&arena->setup, episodes, forecast_spread(&arena->setup, rules->max_episodes));
}

static void enter(const struct race *race, size_t index, struct arena *arena,
                  struct contest *contest)
{
    const struct race_pack *entrant = &race->packs[index];
    AUTO_FREE char *name = run_name(index);

    contest_enter(contest, arena_enter(arena, name, entrant->source, entrant->pack, 0));
    if (!index || !race->is_takeover ||
        !is_copy(race->packs->pack, entrant->pack, arena->options->subnet.is_on))
        return;
    contest->racers[index].is_second_choice = true;
    log_warning("%s is a copy of the base, so it cannot take the seat however well it does",
                entrant->source);
}

/* The cap may have cut the last batch short, so a race that was won keeps the cap that it had. */
static void take_up_earlier(struct meeting *meeting, struct contest_rules *rules)
{
    AUTO_JSON cJSON *earlier = json_read_file(meeting->live.arena->folder.fd, "race.json", 64 * MIB,
                                              0, &(struct error){ 0 });
    double cap = json_get_number(earlier, "max_episodes", 0);

    if (json_get_string(earlier, "winner") && json_get_bool(earlier, "complete") && cap >= 1)
        rules->max_episodes = (size_t)fmin(cap, (double)rules->max_episodes);
    meeting->reported_episodes = json_get_number(earlier, "episodes", 0);
}

cJSON *race_run(const struct race *race, struct arena *arena)
{
    size_t scenarios = arena->setup.suite->count;
    AUTO_JSON cJSON *histories = json_array();
    AUTO_FREE size_t *rounds_seen = xcalloc(race->count, sizeof(size_t));
    struct meeting meeting = { race, histories, rounds_seen,
                               .live = { arena, describe, &meeting } };
    AUTO(contest_free)
    struct contest contest = { arena_player(arena), race_rules(race, scenarios), on_look,
                               &meeting };

    if (contest.rules.max_episodes < scenarios * race->count) {
        arena->failure.kind = ERROR_USAGE;
        error_format(&arena->failure.err, "one round takes %zu episodes; raise --max-episodes",
                     scenarios * race->count);
        return NULL;
    }
    arena->max_episodes = contest.rules.max_episodes;
    if (arena_open(arena, describe_terms(race, &contest.rules), NULL) < 0)
        return NULL;
    meeting.contest = &contest;
    take_up_earlier(&meeting, &contest.rules);
    contest.rules.seed = arena->options->seed;
    for (size_t i = 0; i < race->count; i++) {
        enter(race, i, arena, &contest);
        if (i)
            json_push(histories, json_array());
    }
    announce(arena, &contest.rules);
    contest_run(&contest);
    return describe(&meeting);
}
