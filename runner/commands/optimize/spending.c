#include "runner/commands/optimize/spending.h"

#include <math.h>
#include <sys/param.h>

/* Of the cap: what is set aside for the claim, and the most that it takes if the search leaves
 * more. */
#define CLAIM_SHARE 0.25
#define MOST_CLAIM_SHARE 0.5
/* The gain of many edits is easier to show, so the share shrinks past this many, to a half. */
#define FEW_EDITS 2.0
/* Episodes differ in cost, so a cap in money is not planned to its last cent. */
#define PLANNED_SHARE 0.95

enum {
    STUDY_EPISODES = 8,
    LEAST_CLAIM_PAIRS = 8,
    MOST_PAIRS = 1000,
    RACES_IN_A_SEARCH = 16,
    RECALLS_IN_A_SEARCH = 6,
    /* Past any round of a search. */
    CLAIM_ROUND = 50000,
};

static int play_choice(void *owner, struct play *plays, size_t count)
{
    const struct stage *stage = owner;
    struct search *search = stage->search;
    AUTO_FREE struct play *real = xcalloc(count, sizeof(*real));

    for (size_t i = 0; i < count; i++)
        real[i] = (struct play){ plays[i].entrant, stage->choice.scenarios[plays[i].scenario],
                                 plays[i].round };
    if (search->lab.player.play(search->lab.player.owner, real, count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *key =
            xasprintf("%zu %zu %zu", real[i].entrant, real[i].scenario, real[i].round);

        if (strset_add(&search->paid, key)) {
            search->episodes++;
            search->episodes_usd += real[i].usd;
        }
        real[i].scenario = plays[i].scenario;
        plays[i] = real[i];
    }
    return 0;
}

struct player spending_player(struct stage *stage)
{
    return (struct player){ stage->choice.count, play_choice, stage };
}

size_t spending_study_rounds(const struct search_rules *rules)
{
    return howmany((size_t)STUDY_EPISODES, rules->searched.count);
}

static size_t least_claim(const struct search_rules *rules)
{
    return 2 * rules->held.count * MAX(2, howmany((size_t)LEAST_CLAIM_PAIRS, rules->held.count));
}

size_t search_least_episodes(const struct search_rules *rules)
{
    size_t search = 5 * spending_study_rounds(rules) * rules->searched.count;

    return MAX(search + least_claim(rules), (size_t)ceil((double)search / (1 - CLAIM_SHARE)));
}

/* A budget is as many episodes as it buys, at the cost of those so far. */
static size_t cap_of(const struct search *search)
{
    double usd = PLANNED_SHARE * search->rules.budget_usd - search->author_usd;

    if (isnan(usd) || (usd > 0 && search->episodes_usd <= 0))
        return search->rules.max_episodes;
    return usd <= 0 ? 0
                    : (size_t)fmin((double)search->rules.max_episodes,
                                   usd / search->episodes_usd * (double)search->episodes);
}

static size_t less(size_t whole, size_t part)
{
    return whole > part ? whole - part : 0;
}

static size_t search_share(const struct search *search)
{
    size_t cap = cap_of(search);
    double kept = 0;
    double share;

    for (const struct candidate *at = search->best; at && at->base; at = at->base)
        kept += at->is_undoing ? -1 : 1;
    share = CLAIM_SHARE / fmin(fmax(kept / FEW_EDITS, 1), 2);
    return less(cap, MAX((size_t)(share * (double)cap), least_claim(&search->rules)));
}

size_t spending_left(const struct search *search)
{
    return less(search_share(search), search->episodes);
}

size_t spending_per_race(const struct search *search)
{
    return MAX(
        MIN(search_share(search) / (search->is_recalling ? RECALLS_IN_A_SEARCH : RACES_IN_A_SEARCH),
            (size_t)MOST_PAIRS),
        3 * search->rules.searched.count);
}

/* plays has the original and then the best, by scenario and then by round. */
static struct estimate estimate_gain(const struct play *plays, size_t scenarios, size_t rounds)
{
    AUTO_FREE struct sample *samples = xcalloc(scenarios, sizeof(*samples));
    AUTO_FREE double *differences = xcalloc(rounds, sizeof(*differences));

    for (size_t i = 0; i < scenarios; i++) {
        for (size_t round = 0; round < rounds; round++, plays += 2)
            differences[round] = plays[1].quality - plays[0].quality;
        samples[i] = statistics_sample(differences, rounds);
    }
    return statistics_widen(statistics_estimate(samples, scenarios), 1 / (double)rounds, 1);
}

/* A raised budget buys a claim of one size, so that raising it again is no second look. */
static size_t claim_rounds(const struct search *search)
{
    size_t round = 2 * search->rules.held.count;
    size_t least = least_claim(&search->rules);
    size_t cap = cap_of(search);
    size_t most = MAX(MIN((size_t)(MOST_CLAIM_SHARE * (double)cap), (size_t)2 * MOST_PAIRS), least);
    size_t rounds = MIN(less(cap, search->episodes), most) / round;
    struct search richer = *search;

    richer.rules.budget_usd = search->rules.raised_budget_usd;
    return rounds < 2 && less(cap_of(&richer), search->episodes) >= least ? least / round : rounds;
}

int spending_make_claim(struct search *search)
{
    const struct lab *lab = &search->lab;
    struct stage stage = { search, search->rules.held };
    size_t held = stage.choice.count;
    size_t rounds = claim_rounds(search);
    AUTO_FREE struct play *plays = xcalloc(2 * held * rounds + 1, sizeof(*plays));
    double scale = (double)lab->player.scenarios / (double)held;
    size_t entrants[2];
    struct estimate gain;

    search->claim = (struct estimate){ NAN, NAN, NAN, NAN, NAN };
    if (rounds < 2)
        return 0;
    entrants[0] = lab->enter(lab->owner, "claim-original", search->candidates[0], CLAIM_ROUND);
    entrants[1] = lab->enter(lab->owner, "claim-best", search->best, CLAIM_ROUND);
    for (size_t i = 0; i < 2 * held * rounds; i++)
        plays[i] = (struct play){ entrants[i % 2], i / 2 / rounds, CLAIM_ROUND + i / 2 % rounds };
    if (play_choice(&stage, plays, 2 * held * rounds) < 0)
        return -1;
    gain = estimate_gain(plays, held, rounds);
    search->claim = (struct estimate){ scale * gain.value, scale * gain.standard_error,
                                       gain.degrees, scale * gain.low, scale * gain.high };
    search->claim_episodes = 2 * held * rounds;
    search->is_improved = gain.low > 0;
    return 0;
}
