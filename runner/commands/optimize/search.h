/* The search for a better skill, and the one claim at its end. It reaches the world only through a
 * lab. docs/reference/optimize.md has its guarantees.
 *
 * A reply is cut into up to four edits, which race side by side, and the winners are joined. After
 * eight replies with nothing new, the rest of the cap goes to undoing quickly kept edits that prove
 * useless, to pruning, and to longer races for the closest losers. */
#pragma once

#include "common/strset.h"
#include "runner/commands/race/contest.h"
#include "verifiers/statistics.h"

struct search;

enum fate {
    FATE_ORIGINAL,
    FATE_KEPT,
    FATE_DROPPED,
    FATE_UNDECIDED,
    FATE_REFUSED,
    FATE_REPEATED,
};

/* What a race is for. */
enum heat {
    HEAT_EDIT, /* an author's edit */
    HEAT_CAREFUL,
    HEAT_MAY_TIE, /* the challenger is shorter, and need only be about as good */
    HEAT_UNDO,    /* it lacks an edit that is on trial, and wins unless that edit helps */
};

/* A skill that was considered. The search owns it. */
struct candidate {
    size_t number;
    char *skill;
    const struct candidate *base; /* the best at the time; NULL for the original */
    char *change;                 /* from that, as edits_summary() gives it */
    char *reason;
    enum fate fate;
    bool is_on_trial; /* it won only a quick race */
    bool is_undoing;  /* it takes such an edit out again */
    bool was_revised;
    bool was_recalled; /* it has had, or is, a second race */
    char *refusal;
    size_t spent; /* episodes, when its fate was known */

    /* If it has played. Figures are scaled to the whole suite, and NAN where there are none. */
    size_t entrant;
    size_t first_round;
    size_t shown_rounds;     /* from that one on: those whose episodes the author may see */
    struct tally *qualities; /* for each scenario of the search; may be NULL */
    size_t episodes;
    double score;
    double difference;
    struct interval interval;
};

/* The search frees the strings. */
struct proposal {
    char *skill; /* NULL if the reply held none */
    char *reason;
    double usd;
};

struct lab {
    struct player player;
    /* Returns the number by which the player knows it. name is fit for a folder. */
    size_t (*enter)(void *owner, const char *name, const struct candidate *candidate,
                    size_t first_round);
    /* Asks the author to edit that one. The first request comes before any episode. */
    int (*ask)(void *owner, const struct search *search, const struct candidate *parent,
               struct proposal *proposal);
    /* Why it must not be played, which the caller frees; or NULL. */
    char *(*refuse)(void *owner, const struct candidate *candidate);
    void (*settled)(void *owner, const struct candidate *candidate); /* may be NULL */
    void *owner;
};

/* Some of the player's scenarios. */
struct choice {
    size_t *scenarios;
    size_t count;
};

struct search_rules {
    struct choice searched;
    struct choice held; /* those that the claim is made on */
    size_t max_episodes;
    double budget_usd; /* NAN for none */
    double min_gain;   /* NAN for what the cap allows */
    long long seed;
    double raised_budget_usd; /* since the search began; it can buy the smallest claim */
};

/* The caller sets the first two members, and ends it with search_free(). */
struct search {
    struct lab lab;
    struct search_rules rules;

    struct candidate **candidates; /* the original is the first */
    size_t count;
    struct candidate *best;
    size_t race_round; /* where races against the best begin, so that they share its episodes */
    size_t next_round; /* that nobody has played */
    struct strset paid;
    size_t episodes;
    double episodes_usd;
    double author_usd;
    double dearest_request_usd;
    size_t requests;
    size_t useless_replies; /* in a row */
    size_t lost_races;      /* the same */
    size_t races;
    bool is_recalling; /* the author has run dry, and close calls get a longer race */

    struct estimate claim; /* the best's gain over the original */
    size_t claim_episodes;
    bool is_improved;
};

/* The least cap that leaves room for one race and the claim. */
size_t search_least_episodes(const struct search_rules *rules);
/* Fails if the lab does. */
int search_run(struct search *search, const char *original);
/* Whether it is the best, or clearly beats the best on some scenario. */
bool search_is_on_front(const struct search *search, const struct candidate *candidate);
void search_free(struct search *search);
