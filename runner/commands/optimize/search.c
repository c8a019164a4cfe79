#include "runner/commands/optimize/search.h"

#include "common/text.h"
#include "runner/commands/optimize/edits.h"
#include "runner/commands/optimize/heat.h"
#include "runner/commands/optimize/spending.h"

#include <math.h>
#include <sys/param.h>

/* No scenario's variance is taken to be under this. */
#define LEAST_VARIANCE 0.02
/* How many standard errors make a lead on one scenario clear. */
#define CLEAR_LEAD 2.5

enum {
    MOST_EDITS = 4, /* more in one reply are raced in this many groups */
    OPENING_TRIES = 3,
    MOST_USELESS_REPLIES = 8,
    MOST_REQUESTS = 200,
    STALL = 2,        /* lost races or useless replies, after which the front gets a turn */
    PRUNE_EVERY = 4,  /* races */
    LARGE_PART = 300, /* bytes that are worth removing even for no gain */
    PERFECT_EPISODES = 30,
};

static void proposal_free(struct proposal *proposal)
{
    free(TAKE_PTR(proposal->skill));
    free(TAKE_PTR(proposal->reason));
}

static bool has_room(const struct search *search, size_t challengers)
{
    const struct search_rules *rules = &search->rules;

    return spending_left(search) >=
           2 * (challengers + 1) * spending_study_rounds(rules) * rules->searched.count;
}

static bool is_perfect(const struct search *search)
{
    return search->best->episodes >= PERFECT_EPISODES &&
           search->best->score > (double)search->lab.player.scenarios - 1e-9;
}

static int ask(struct search *search, const struct candidate *parent, struct proposal *proposal)
{
    proposal_free(proposal);
    if (search->lab.ask(search->lab.owner, search, parent, proposal) < 0)
        return -1;
    search->requests++;
    search->author_usd += proposal->usd;
    search->dearest_request_usd = fmax(search->dearest_request_usd, proposal->usd);
    return 0;
}

/* chosen has a bit for each of the groups. */
static struct candidate *add_groups(struct search *search, const struct edits *edits, size_t groups,
                                    unsigned chosen, const char *reason)
{
    AUTO_FREE bool *takes = xcalloc(edits->count, sizeof(*takes));

    for (size_t i = 0; i < edits->count; i++)
        takes[i] = chosen >> (i * groups / edits->count) & 1;
    return heat_add(search, edits_apply(edits, takes), reason);
}

static int race_alone(struct search *search, struct candidate *candidate, enum heat heat)
{
    if (candidate->fate != FATE_UNDECIDED)
        return 0;
    if (heat_race(search, &candidate, 1, heat) < 0)
        return -1;
    return candidate->fate == FATE_KEPT ? heat_adopt(search, candidate) : 0;
}

/* The winners are joined. If there is none, those that came out ahead get a race together. */
static int race_groups(struct search *search, const struct edits *edits, size_t groups,
                       const char *reason)
{
    struct candidate *parts[MOST_EDITS];
    struct candidate *field[MOST_EDITS];
    struct candidate *leader = NULL;
    struct candidate *joined;
    size_t count = 0;
    unsigned won = 0;
    unsigned ahead = 0;

    for (size_t i = 0; i < groups; i++) {
        parts[i] = field[count] = add_groups(search, edits, groups, 1U << i, reason);
        count += parts[i]->fate == FATE_UNDECIDED;
    }
    if (count && heat_race(search, field, count, HEAT_EDIT) < 0)
        return -1;
    for (size_t i = 0; i < groups; i++) {
        won |= (unsigned)(parts[i]->fate == FATE_KEPT) << i;
        ahead |= (unsigned)(parts[i]->difference > 0) << i;
        if (parts[i]->fate == FATE_KEPT && (!leader || parts[i]->difference > leader->difference))
            leader = parts[i];
    }
    if (!leader && __builtin_popcount(ahead) > 1 && has_room(search, 1))
        return race_alone(
            search,
            add_groups(search, edits, groups, ahead, "The edits that came out ahead, together."),
            HEAT_EDIT);
    if (!leader)
        return 0;
    joined = __builtin_popcount(won) > 1
                 ? add_groups(search, edits, groups, won, "The edits that won, together.")
                 : leader;
    return heat_adopt(search, joined->fate == FATE_UNDECIDED ? joined : leader);
}

/* A first skill, and the revision of an edit, make sense only as a whole. */
static int try_proposal(struct search *search, const struct proposal *proposal, bool is_revision)
{
    AUTO_EDITS struct edits edits =
        edits_between(search->best->skill, proposal->skill ?: search->best->skill);
    size_t groups =
        MIN(edits.count, is_revision || text_is_blank(search->best->skill) ? 1U : MOST_EDITS);
    size_t races = search->races;

    while (groups > 1 && !has_room(search, groups))
        groups--;
    if (groups && race_groups(search, &edits, groups, proposal->reason) < 0)
        return -1;
    search->useless_replies = search->races > races ? 0 : search->useless_replies + 1;
    return 0;
}

static bool has_candidate(const struct search *search, const char *change)
{
    for (size_t i = 0; i < search->count; i++)
        if (streq(search->candidates[i]->change, change))
            return true;
    return false;
}

/* Whether the change removes only lines of the original. What the search added has won its place.
 */
static bool removes_only_original(const struct search *search, const struct edits *edits,
                                  const struct edit *edit)
{
    for (size_t i = edit->start; i < edit->start + edit->removed; i++)
        if (!strstr(search->candidates[0]->skill, edits->old.items[i]))
            return false;
    return true;
}

/* Races the best without the largest part that is yet to be tried. Returns 1 if there was one. */
static int try_pruning(struct search *search, size_t least_bytes)
{
    AUTO_EDITS struct edits edits = edits_to_prune(search->best->skill);
    AUTO_FREE bool *takes = xcalloc(edits.count + 1, sizeof(*takes));
    AUTO_FREE char *shortest = NULL;
    size_t size = strlen(search->best->skill);
    bool is_large;

    for (size_t i = 0; i < edits.count; takes[i++] = false) {
        AUTO_FREE char *text = NULL;
        AUTO_FREE char *change = NULL;

        takes[i] = true;
        text = edits_apply(&edits, takes);
        if (text_is_blank(text) || strlen(text) + least_bytes > size ||
            (shortest && strlen(text) >= strlen(shortest)))
            continue;
        change = edits_summary(search->best->skill, text);
        if (*change && !has_candidate(search, change) &&
            removes_only_original(search, &edits, &edits.items[i])) {
            free(shortest);
            shortest = TAKE_PTR(text);
        }
    }
    if (!shortest)
        return 0;
    is_large = strlen(shortest) + LARGE_PART <= size;
    return race_alone(search,
                      heat_add(search, TAKE_PTR(shortest), "Pruning: is it as good without this?"),
                      is_large ? HEAT_MAY_TIE : HEAT_CAREFUL) < 0
               ? -1
               : 1;
}

/* Races the best without the least likely of the edits on trial. Returns 1 if there was one. */
static int try_undoing(struct search *search)
{
    struct candidate *weakest = NULL;
    AUTO_FREE char *reason = NULL;
    AUTO_FREE char *skill = NULL;

    for (size_t i = 1; i < search->count; i++) {
        struct candidate *one = search->candidates[i];

        if (one->is_on_trial && (!weakest || one->difference < weakest->difference))
            weakest = one;
    }
    if (!weakest)
        return 0;
    weakest->is_on_trial = false;
    skill = edits_carry(weakest->skill, weakest->base->skill, search->best->skill);
    /* The claim is the test against the original. */
    if (!skill || edits_are_none(search->candidates[0]->skill, skill))
        return 1;
    reason = xasprintf("Is it as good without the edit of candidate %zu?", weakest->number);
    return race_alone(search, heat_add_again(search, TAKE_PTR(skill), reason), HEAT_UNDO) < 0 ? -1
                                                                                              : 1;
}

/* Races again, on new seeds, the edit that came closest to being kept. Returns 1 if there was one.
 */
static int try_recalling(struct search *search)
{
    struct candidate *closest = NULL;
    AUTO_FREE char *reason = NULL;
    char *skill;

    for (size_t i = 1; i < search->count; i++) {
        struct candidate *one = search->candidates[i];

        if (one->fate != FATE_KEPT && !one->was_recalled && one->interval.high > 0 &&
            (!closest || one->difference > closest->difference))
            closest = one;
    }
    if (!closest)
        return 0;
    closest->was_recalled = true;
    skill = edits_carry(closest->base->skill, closest->skill, search->best->skill);
    if (!skill)
        return 1;
    reason = xasprintf("A longer race for the edit of candidate %zu.", closest->number);
    if (!search->is_recalling)
        search->race_round = search->next_round;
    search->is_recalling = true;
    return race_alone(search, heat_add_again(search, skill, reason), HEAT_CAREFUL) < 0 ? -1 : 1;
}

bool search_is_on_front(const struct search *search, const struct candidate *candidate)
{
    for (size_t i = 0; search->best && candidate->qualities && i < search->rules.searched.count;
         i++) {
        const struct tally *own = &candidate->qualities[i];
        const struct tally *best = &search->best->qualities[i];

        if (own->count > 1 && best->count > 1 &&
            own->mean - best->mean >
                CLEAR_LEAD * sqrt(fmax(tally_variance(own), LEAST_VARIANCE) / own->count +
                                  fmax(tally_variance(best), LEAST_VARIANCE) / best->count))
            return true;
    }
    return candidate == search->best;
}

/* The best or, when that stalls, a loser that beat it somewhere and might be mended. */
static struct candidate *choose_parent(struct search *search)
{
    for (size_t i = 0; search->lost_races + search->useless_replies >= STALL && i < search->count;
         i++) {
        struct candidate *candidate = search->candidates[i];

        if (candidate->base == search->best && !candidate->was_revised &&
            search_is_on_front(search, candidate)) {
            candidate->was_revised = true;
            return candidate;
        }
    }
    return search->best;
}

static bool goes_on(const struct search *search)
{
    return search->best && has_room(search, 1) && !is_perfect(search);
}

/* Whether a race would still have room, after a request as dear as any so far. */
static bool can_ask(const struct search *search)
{
    struct search after = *search;

    after.author_usd += search->dearest_request_usd;
    return goes_on(&after);
}

static int try_any_pruning(struct search *search)
{
    return try_pruning(search, 0);
}

static int repeat(struct search *search, int (*step)(struct search *))
{
    int result = 1;

    while (result > 0 && goes_on(search))
        result = step(search);
    return MIN(result, 0);
}

static int improve(struct search *search, struct proposal *proposal)
{
    size_t pruned_at = 0;

    if (goes_on(search) && try_proposal(search, proposal, false) < 0)
        return -1;
    while (can_ask(search) && search->useless_replies < MOST_USELESS_REPLIES &&
           search->requests < MOST_REQUESTS) {
        const struct candidate *parent;
        bool is_revision;

        if (search->races >= pruned_at + PRUNE_EVERY) {
            if (try_pruning(search, LARGE_PART) < 0)
                return -1;
            pruned_at = search->races;
            continue;
        }
        parent = choose_parent(search);
        is_revision = parent != search->best;
        if (ask(search, parent, proposal) < 0 ||
            (has_room(search, 1) && try_proposal(search, proposal, is_revision) < 0))
            return -1;
    }
    if (repeat(search, try_undoing) < 0 || repeat(search, try_any_pruning) < 0)
        return -1;
    return repeat(search, try_recalling);
}

int search_run(struct search *search, const char *original)
{
    AUTO(proposal_free) struct proposal proposal = { 0 };
    struct candidate *first = heat_add(search, xstrdup(original), "");

    first->fate = FATE_ORIGINAL;
    while (!proposal.skill && search->requests < OPENING_TRIES &&
           (!search->requests ||
            !(search->author_usd + search->dearest_request_usd > search->rules.budget_usd)))
        if (ask(search, first, &proposal) < 0)
            return -1;
    if (!proposal.skill)
        return 0;
    if (heat_adopt(search, first) < 0 || improve(search, &proposal) < 0)
        return -1;
    return search->best == first ? 0 : spending_make_claim(search);
}

void search_free(struct search *search)
{
    for (size_t i = 0; i < search->count; i++) {
        struct candidate *candidate = search->candidates[i];

        free(candidate->skill);
        free(candidate->change);
        free(candidate->reason);
        free(candidate->refusal);
        free(candidate->qualities);
        free(candidate);
    }
    free(search->candidates);
    strset_free(&search->paid);
}
