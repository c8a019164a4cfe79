#include "runner/commands/optimize/heat.h"

#include "runner/commands/optimize/edits.h"
#include "runner/commands/optimize/spending.h"

#include <math.h>
#include <sys/param.h>

/* A useless edit that is kept costs a line, and a helpful one that is dropped costs its gain.
 * Neither is ever claimed. */
#define FALSE_WIN_RISK 0.08
#define FALSE_DROP_RISK 0.2
/* A small cap cannot both prove each edit and try many, and trying many gains more. So an author's
 * edit risks this number over its race's pairs, if that is more. */
#define QUICK_RISK_OF_ONE_PAIR 15.0
#define MOST_QUICK_RISK 0.5
/* That an edit which helps is undone. */
#define FALSE_UNDO_RISK 0.03
/* For each scenario: the gain that n pairs can tell from none is about GAIN_OF_ONE_PAIR / sqrt(n).
 */
#define GAIN_OF_ONE_PAIR 0.7
#define LEAST_GAIN 0.02
#define MOST_GAIN 0.15

/* A race may take this many times its share before it is left undecided. */
enum { OVERRUN = 2 };

static void settle(const struct search *search, struct candidate *candidate, enum fate fate)
{
    candidate->fate = fate;
    candidate->spent = search->episodes;
    if (search->lab.settled)
        search->lab.settled(search->lab.owner, candidate);
}

static bool was_tried(const struct search *search, const struct candidate *candidate)
{
    if (edits_are_none(search->candidates[0]->skill, candidate->skill))
        return true;
    for (size_t i = 1; i < candidate->number; i++)
        if (streq(search->candidates[i]->skill, candidate->skill) ||
            (streq(search->candidates[i]->change, candidate->change) &&
             search->candidates[i]->fate != FATE_KEPT))
            return true;
    return false;
}

static struct candidate *add(struct search *search, char *skill, const char *reason,
                             bool may_repeat)
{
    struct candidate *candidate = xcalloc(1, sizeof(*candidate));

    *candidate = (struct candidate){
        search->count, .base = search->best, .reason = xstrdup(reason), .fate = FATE_UNDECIDED,
        .score = NAN,  .difference = NAN,    .interval = { NAN, NAN }
    };
    candidate->skill = skill;
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
    *ARRAY_PUSH(search->candidates, search->count) = candidate;
    if (!search->best)
        return candidate;
    candidate->change = edits_summary(search->best->skill, skill);
    candidate->refusal = search->lab.refuse(search->lab.owner, candidate);
    if (candidate->refusal || (!may_repeat && was_tried(search, candidate)))
        settle(search, candidate, candidate->refusal ? FATE_REFUSED : FATE_REPEATED);
    return candidate;
}

struct candidate *heat_add(struct search *search, char *skill, const char *reason)
{
    return add(search, skill, reason, false);
}

struct candidate *heat_add_again(struct search *search, char *skill, const char *reason)
{
    struct candidate *candidate = add(search, skill, reason, true);

    candidate->was_recalled = true;
    return candidate;
}

/* From the scenarios of the search to the whole suite. */
static double scale_of(const struct search *search)
{
    return (double)search->lab.player.scenarios / (double)search->rules.searched.count;
}

static void enter(struct search *search, struct candidate *candidate)
{
    AUTO_FREE char *name = xasprintf("candidate-%zu", candidate->number);

    candidate->first_round = search->race_round;
    candidate->entrant =
        search->lab.enter(search->lab.owner, name, candidate, candidate->first_round);
    candidate->qualities = xcalloc(search->rules.searched.count, sizeof(struct tally));
}

static struct contest_rules rules_of(const struct search *search, size_t challengers,
                                     enum heat heat)
{
    size_t pairs = spending_per_race(search);
    double each = fmin(fmax(GAIN_OF_ONE_PAIR / sqrt((double)pairs), LEAST_GAIN), MOST_GAIN);
    double min_gain = isnan(search->rules.min_gain) ? each * (double)search->rules.searched.count
                                                    : search->rules.min_gain / scale_of(search);
    double quick_risk = fmin(QUICK_RISK_OF_ONE_PAIR / (double)pairs, MOST_QUICK_RISK);
    bool is_quick = heat == HEAT_EDIT && quick_risk > FALSE_WIN_RISK;
    struct contest_rules rules = {
        .margin = heat == HEAT_MAY_TIE ? -min_gain / 2 : 0,
        .min_gain = min_gain,
        .false_win_risk = is_quick ? quick_risk : FALSE_WIN_RISK,
        .false_drop_risk = is_quick ? fmax(quick_risk, FALSE_DROP_RISK) : FALSE_DROP_RISK,
        .assumes_symmetry = true,
        .decides_all = true,
        .looks_often = is_quick,
        .max_episodes =
            MIN((is_quick ? 1 : OVERRUN) * pairs * (challengers + 1), spending_left(search)),
        .first_round = search->race_round,
        .seed = search->rules.seed,
    };

    if (heat == HEAT_UNDO) {
        rules.margin = -min_gain;
        rules.false_win_risk = FALSE_UNDO_RISK;
        rules.false_drop_risk = FALSE_WIN_RISK;
    }
    return rules;
}

/* The longest record of it stands. */
static void take_record(const struct search *search, const struct contest *contest,
                        const struct racer *racer, struct candidate *candidate)
{
    if (racer->episodes < candidate->episodes || !racer->episodes)
        return;
    memcpy(candidate->qualities, racer->qualities,
           search->rules.searched.count * sizeof(struct tally));
    candidate->episodes = racer->episodes;
    candidate->score = scale_of(search) * contest_score(contest, racer);
}

int heat_race(struct search *search, struct candidate **field, size_t count, enum heat heat)
{
    static const enum fate fates[] = {
        [UNDECIDED] = FATE_UNDECIDED, [BETTER] = FATE_KEPT, [NO_BETTER] = FATE_DROPPED
    };
    struct stage stage = { search, search->rules.searched };
    AUTO(contest_free)
    struct contest contest = { spending_player(&stage), rules_of(search, count, heat) };
    double scale = scale_of(search);

    contest_enter(&contest, search->best->entrant);
    for (size_t i = 0; i < count; i++) {
        enter(search, field[i]);
        contest_enter(&contest, field[i]->entrant);
    }
    if (contest_run(&contest) < 0)
        return -1;
    search->races++;
    search->lost_races++;
    search->next_round = MAX(search->next_round, search->race_round + contest.rounds);
    take_record(search, &contest, contest.racers, search->best);
    for (size_t i = 0; i < count; i++) {
        const struct racer *racer = &contest.racers[i + 1];
        struct interval interval =
            racer->episodes ? contest_interval(&contest, racer) : field[i]->interval;

        take_record(search, &contest, racer, field[i]);
        field[i]->is_on_trial =
            racer->verdict == BETTER && contest.rules.false_win_risk > FALSE_WIN_RISK;
        field[i]->is_undoing = heat == HEAT_UNDO;
        field[i]->shown_rounds = racer->bets.count;
        field[i]->difference = scale * racer->difference;
        field[i]->interval = (struct interval){ scale * interval.low, scale * interval.high };
        settle(search, field[i], fates[racer->verdict]);
    }
    return 0;
}

static int study(struct search *search, struct candidate *candidate)
{
    struct stage stage = { search, search->rules.searched };
    size_t scenarios = stage.choice.count;
    size_t rounds = spending_study_rounds(&search->rules);
    AUTO_FREE struct play *plays = xcalloc(rounds * scenarios, sizeof(*plays));
    double sum = 0;

    enter(search, candidate);
    if (spending_left(search) < rounds * scenarios)
        return 0;
    for (size_t i = 0; i < rounds * scenarios; i++)
        plays[i] = (struct play){ candidate->entrant, i % scenarios,
                                  candidate->first_round + i / scenarios };
    if (spending_player(&stage).play(&stage, plays, rounds * scenarios) < 0)
        return -1;
    for (size_t i = 0; i < rounds * scenarios; i++) {
        tally_add(&candidate->qualities[plays[i].scenario], plays[i].quality);
        sum += plays[i].quality;
    }
    candidate->shown_rounds = rounds;
    candidate->episodes = rounds * scenarios;
    candidate->score = scale_of(search) * sum / (double)rounds;
    search->next_round += rounds;
    return 0;
}

/* A winner was lucky on the seeds that it won on, so it meets its challengers on new ones. */
int heat_adopt(struct search *search, struct candidate *candidate)
{
    search->race_round = search->next_round;
    if (!candidate->qualities) {
        if (study(search, candidate) < 0)
            return -1;
        settle(search, candidate, candidate->base ? FATE_KEPT : FATE_ORIGINAL);
    }
    search->race_round = search->next_round;
    search->best = candidate;
    search->lost_races = 0;
    return 0;
}
