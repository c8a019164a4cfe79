/* The optimiser's search, in seeded simulations with a scripted author. */
#include "runner/commands/optimize/search.h"

#include "runner/commands/optimize/spending.h"
#include "tests/support/prose.h"
#include "tests/support/simulation.h"
#include "tests/support/skill_world.h"

#include <math.h>

#define EFFECT 0.1

enum { SCENARIOS = 8, RUNS = 100 };

struct trial {
    struct simulation world;
    size_t entrants;
    const char *lines[128]; /* that the author offers, in turn */
    size_t offered;
    size_t at_once;
    size_t revisions;
};

static struct trial trial;

/* A line with "local" adds 0.5 in one scenario, and takes as much from the others unless it is
 * mended. */
static size_t enter(void *owner, const char *name, const struct candidate *candidate,
                    size_t first_round)
{
    bool is_local = strstr(candidate->skill, "local");
    bool is_mended = strstr(candidate->skill, "mended");

    (void)owner, (void)name, (void)first_round;
    for (size_t i = 0; i < SCENARIOS; i++)
        trial.world.chances[trial.entrants][i] =
            world_chance(EFFECT, candidate->skill) + is_local * (i < 2       ? 0.5
                                                                 : is_mended ? 0
                                                                             : -0.17);
    return trial.entrants++;
}

static int ask(void *owner, const struct search *search, const struct candidate *parent,
               struct proposal *proposal)
{
    struct buf skill = { 0 };

    (void)owner;
    buf_printf(&skill, "%s%s", parent->skill, ends_with(parent->skill, "\n") ? "" : "\n");
    if (search->best && parent != search->best) {
        trial.revisions++;
        buf_add_string(&skill, "- It is mended.\n");
    } else {
        for (size_t i = 0; i < trial.at_once && trial.lines[trial.offered]; i++, trial.offered++)
            buf_printf(&skill, "- Rule %zu %s.\n", trial.offered, trial.lines[trial.offered]);
    }
    *proposal = (struct proposal){ buf_take(&skill), xstrdup(""), 1 };
    return 0;
}

static char *refuse(void *owner, const struct candidate *candidate)
{
    (void)owner, (void)candidate;
    return NULL;
}

static struct search begin(unsigned seed, const char *const *lines, size_t cap)
{
    static size_t all[SCENARIOS] = { 0, 1, 2, 3, 4, 5, 6, 7 };
    struct dice dice = dice_of(seed);

    trial = (struct trial){ { SCENARIOS, 10, seed }, .at_once = 1 + seed % 3 };
    for (size_t i = 0; lines[i]; i++) {
        size_t place = dice_roll(&dice, i + 1);

        trial.lines[i] = trial.lines[place];
        trial.lines[place] = lines[i];
    }
    return (struct search){ { sim_player(&trial.world), enter, ask, refuse },
                            { { all, SCENARIOS }, { all, SCENARIOS }, cap, NAN, NAN, seed } };
}

START_TEST(it_keeps_the_helpful_edits_and_no_harmful_one)
{
    size_t right = 0;
    size_t useless = 0;

    for (unsigned seed = 0; seed < RUNS; seed++) {
        AUTO(search_free)
        struct search search = begin(
            seed, ARGS("helps", "helps", "harms", "harms", "idles", "idles", "idles", "idles"),
            1000);

        ck_assert_int_eq(search_run(&search, "# Skill\n"), 0);
        ck_assert_uint_le(search.episodes, 1000);
        right += search.is_improved && count_occurrences(search.best->skill, "helps") == 2 &&
                 !strstr(search.best->skill, "harms");
        useless += count_occurrences(search.best->skill, "idles");
    }
    ck_assert_uint_ge(right, 90);
    ck_assert_uint_le(useless, 4 * RUNS / 10);
}
END_TEST

START_TEST(a_small_cap_still_tries_many_edits)
{
    const char *lines[101] = { 0 };
    size_t helpful = 0;
    size_t harmful = 0;
    size_t useless = 0;

    for (size_t i = 0; i < ARRAY_LEN(lines) - 1; i++)
        lines[i] = i % 5 == 0 ? "helps" : i % 5 == 1 ? "harms" : "idles";
    for (unsigned seed = 0; seed < RUNS; seed++) {
        AUTO(search_free) struct search search = begin(seed, lines, 600);

        ck_assert_int_eq(search_run(&search, "# Skill\n"), 0);
        ck_assert_uint_le(search.episodes, 600);
        helpful += search.is_improved * count_occurrences(search.best->skill, "helps");
        harmful += count_occurrences(search.best->skill, "harms");
        useless += count_occurrences(search.best->skill, "idles");
    }
    ck_assert_uint_ge(helpful, 5 * RUNS / 2);
    ck_assert_uint_le(harmful, RUNS / 10);
    ck_assert_uint_lt(useless, helpful);
}
END_TEST

START_TEST(where_nothing_helps_it_seldom_claims_a_gain)
{
    size_t claims = 0;
    size_t tests = 0;

    for (unsigned seed = 0; seed < 4 * RUNS; seed++) {
        AUTO(search_free)
        struct search search = begin(
            seed, ARGS("idles", "idles", "idles", "idles", "idles", "idles", "idles", "harms"),
            seed % 2 ? 600 : 150);

        trial.world.checks = seed % 4 < 2 ? 10 : 1;
        search_run(&search, "# Skill\n");
        claims += search.is_improved;
        tests += search.claim_episodes > 0;
    }
    ck_assert_uint_gt(tests, 20);
    ck_assert_uint_le(claims, 4 * RUNS / 50);
}
END_TEST

START_TEST(pruning_removes_what_harms_and_leaves_what_helps)
{
    size_t right = 0;

    for (unsigned seed = 0; seed < RUNS; seed++) {
        AUTO(search_free) struct search search = begin(seed, (const char *[]){ NULL }, 1000);

        search_run(&search, "# Skill\n\n- This helps.\n- This harms.\n- Smile.\n");
        right += search.is_improved && strstr(search.best->skill, "helps") &&
                 !strstr(search.best->skill, "harms");
    }
    ck_assert_uint_ge(right, 85);
}
END_TEST

START_TEST(an_edit_that_is_best_somewhere_gets_a_second_try)
{
    size_t mended = 0;

    for (unsigned seed = 0; seed < RUNS; seed++) {
        AUTO(search_free)
        struct search search = begin(seed, ARGS("is local", "harms", "harms"), 1000);

        search_run(&search, "# Skill\n");
        mended += search.is_improved && strstr(search.best->skill, "mended");
    }
    ck_assert_uint_ge(mended, 70);
}
END_TEST

START_TEST(it_keeps_to_any_cap_in_episodes_or_money)
{
    for (unsigned seed = 0; seed < RUNS; seed++) {
        AUTO(search_free)
        struct search search =
            begin(seed, ARGS("helps", "helps", "helps", "idles", "idles", "idles"), 10000);
        size_t cap = search_least_episodes(&search.rules) + (size_t)7 * seed;

        if (seed % 2)
            search.rules.max_episodes = cap;
        else
            search.rules.budget_usd = (double)cap;
        search_run(&search, "# Skill\n");
        ck_assert_double_le(search.episodes_usd + (seed % 2 ? 0 : search.author_usd), (double)cap);
        ck_assert(search.best == search.candidates[0] || search.claim_episodes);
    }
}
END_TEST

START_TEST(no_undoing_leads_back_to_an_original_that_lacks_its_last_line_feed)
{
    for (unsigned seed = 0; seed < RUNS; seed++) {
        AUTO(search_free) struct search search = begin(seed, ARGS("idles", "idles"), 600);

        search_run(&search, "# Skill");
        ck_assert_str_ne(search.best->skill, "# Skill\n");
    }
}
END_TEST

START_TEST(an_edit_that_is_undone_does_not_shrink_the_final_test)
{
    struct search search = begin(0, ARGS("idles"), 600);
    struct candidate line[5] = { 0 };

    for (size_t i = 1; i < ARRAY_LEN(line); i++)
        line[i].base = &line[i - 1];
    search.best = &line[4];
    ck_assert_uint_eq(spending_left(&search), 600 - 600 / 8);
    line[4].is_undoing = true;
    ck_assert_uint_eq(spending_left(&search), 600 - 600 / 4);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, it_keeps_the_helpful_edits_and_no_harmful_one);
    tcase_add_test(tests, a_small_cap_still_tries_many_edits);
    tcase_add_test(tests, where_nothing_helps_it_seldom_claims_a_gain);
    tcase_add_test(tests, pruning_removes_what_harms_and_leaves_what_helps);
    tcase_add_test(tests, an_edit_that_is_best_somewhere_gets_a_second_try);
    tcase_add_test(tests, it_keeps_to_any_cap_in_episodes_or_money);
    tcase_add_test(tests, no_undoing_leads_back_to_an_original_that_lacks_its_last_line_feed);
    tcase_add_test(tests, an_edit_that_is_undone_does_not_shrink_the_final_test);
}
