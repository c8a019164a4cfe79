/* Challengers against one base, round by round, until it is known which is better. It plays through
 * a player, and touches nothing else. bets.h and allot.h have the method. Gains are sums over
 * the player's scenarios, as final_score is. */
#pragma once

#include "runner/commands/race/bets.h"
#include "runner/commands/race/tally.h"
#include "runner/run/player.h"

struct contest_rules {
    double margin;          /* a challenger is better if it gains more than this... */
    bool is_takeover;       /* ...or than the subnet's margin */
    double min_gain;        /* and is dropped once it cannot gain this much beyond that */
    double false_win_risk;  /* for each challenger */
    double false_drop_risk; /* the same */
    bool assumes_symmetry;  /* see bets.h */
    bool decides_all;       /* it goes on after the leader is proven */
    bool looks_often;       /* after batches of half the size */
    size_t max_episodes;
    size_t first_round;
    long long seed;
};

enum verdict { UNDECIDED, BETTER, NO_BETTER };

/* How likely each side is to play a scenario in a round. */
struct chances {
    double own;
    double base;
};

struct racer {
    size_t entrant;
    struct tally *qualities; /* for each scenario */
    size_t episodes;
    /* The rest are a challenger's. */
    bool is_second_choice; /* the caller's to set: any other that is better wins before it */
    enum verdict verdict;
    double difference; /* NAN before its first round */
    double margin;     /* that it has to beat */
    struct bets bets;
    struct tally leads; /* what is bet on: the gains, less the margin's share */
    /* For the rounds being played. */
    double stake;
    struct chances *chances;
};

/* The caller sets the first four members, enters the base and then each challenger, and ends it
 * with contest_free(). */
struct contest {
    struct player player;
    struct contest_rules rules;
    void (*looked)(void *owner, const struct contest *contest); /* after each batch; may be NULL */
    void *owner;

    struct racer *racers; /* the base is the first */
    size_t count;
    struct tally *costs; /* for each scenario */
    size_t rounds;
    size_t episodes;
};

struct interval {
    double low;
    double high;
};

void contest_enter(struct contest *contest, size_t entrant);
/* Fails if the player does. What was decided until then stands. */
int contest_run(struct contest *contest);
/* Of those that are better, the first choice that gained most; or NULL. */
const struct racer *contest_winner(const struct contest *contest);
/* For its difference. The ends are wrong with the risk of a false win, and of a false drop. */
struct interval contest_interval(const struct contest *contest, const struct racer *racer);
/* Its estimated final_score, and the variance of that in a run with one seed. */
double contest_score(const struct contest *contest, const struct racer *racer);
double contest_run_variance(const struct contest *contest, const struct racer *racer);
void contest_free(struct contest *contest);
