/* The expected values are SciPy 1.17's: ttest_1samp, ttest_ind(equal_var=False) and t.interval. */
#include "verifiers/statistics.h"

#include "tests/support/test.h"

#include <math.h>
#include <stdio.h>

#define SAMPLE(...) \
    statistics_sample((double[]){ __VA_ARGS__ }, sizeof((double[]){ __VA_ARGS__ }) / sizeof(double))

static void assert_interval(const struct sample *samples, size_t count, double degrees, double low,
                            double high)
{
    struct estimate estimate = statistics_estimate(samples, count);

    ck_assert_double_eq_tol(estimate.degrees, degrees, 1e-9);
    ck_assert_double_eq_tol(estimate.low, low, 1e-9);
    ck_assert_double_eq_tol(estimate.high, high, 1e-9);
}

START_TEST(one_sample_agrees_with_scipy)
{
    struct sample two = SAMPLE(0.25, 0.75);
    struct sample three = SAMPLE(0.5, 0, 0.25);
    struct sample ten = SAMPLE(0.1, 0.4, -0.2, 0.3, 0, 0.25, 0.5, -0.1, 0.2, 0.15);
    struct sample many = { 100000, 0, 100000 };

    assert_interval(&two, 1, 1, -2.6765511840436735, 3.6765511840436735);
    assert_interval(&three, 1, 2, -0.37103442793758246, 0.8710344279375825);
    assert_interval(&ten, 1, 9, 0.003818292879149976, 0.31618170712085);
    assert_interval(&many, 1, 99999, -1.9599877077718442, 1.9599877077718442);
}
END_TEST

START_TEST(sums_agree_with_scipy)
{
    struct sample uneven[] = { SAMPLE(0.5, 0, 0.25, 1), SAMPLE(0.1, 0.2, 0.15, 0.4, 0, 0.3) };
    struct sample four[] = { SAMPLE(0.5, 0, 0.25), SAMPLE(0, 0, 0), SAMPLE(-0.5, 0.25, 0),
                             SAMPLE(0.1, 0.2, 0.6) };

    assert_interval(uneven, 2, 3.453174235304624, -0.02561578101072093, 1.2839491143440542);
    assert_interval(four, 4, 5.151988177157899, -0.3094214573682965, 1.2427547907016299);
    ck_assert_double_eq(statistics_count_to_settle(four, 4, 1000), 6);
    ck_assert_double_nan(statistics_count_to_settle(four, 4, 5));
}
END_TEST

START_TEST(one_value_or_no_variance_gives_no_interval)
{
    struct sample one_short[] = { SAMPLE(0.5, 0), SAMPLE(1) };
    struct sample alike = SAMPLE(1 - 2.0 / 3, 2.0 / 3 - 1.0 / 3, 1.0 / 3);
    struct sample level = SAMPLE(-0.5, 0.5);

    ck_assert_double_nan(statistics_estimate(one_short, 2).standard_error);
    ck_assert_double_nan(statistics_estimate(one_short, 2).low);
    ck_assert_double_eq(statistics_estimate(&alike, 1).standard_error, 0);
    ck_assert_double_nan(statistics_estimate(&alike, 1).low);
    ck_assert_double_nan(statistics_count_to_settle(&level, 1, 1000));
}
END_TEST

/* A scenario's checks, and the chance that each run passes one of them. */
static const struct simulated {
    int checks;
    double a;
    double b;
} suite[] = {
    { 1, 0.5, 0.6 },  { 4, 0.1, 0.2 }, { 12, 0.95, 0.97 }, { 8, 0.6, 0.5 },
    { 15, 0.7, 0.8 }, { 3, 0.3, 0.5 }, { 6, 0.85, 0.85 },  { 5, 1, 1 },
};

static double play(int checks, double chance, unsigned short *state)
{
    int passed = 0;

    for (int i = 0; i < checks; i++)
        passed += erand48(state) < chance;
    return (double)passed / checks;
}

static bool covers_the_truth(size_t repeats, unsigned short *state)
{
    AUTO_FREE double *differences = xcalloc(repeats, sizeof(double));
    struct sample samples[ARRAY_LEN(suite)];
    struct estimate estimate;
    double truth = 0;

    for (size_t s = 0; s < ARRAY_LEN(suite); s++) {
        for (size_t i = 0; i < repeats; i++) {
            /* A seed is easier or harder for both runs, and leaves their mean chances alone. */
            double ease = (erand48(state) - 0.5) * (1 - fmax(suite[s].a, suite[s].b)) * suite[s].a;
            double a = play(suite[s].checks, suite[s].a + ease, state);

            differences[i] = play(suite[s].checks, suite[s].b + ease, state) - a;
        }
        samples[s] = statistics_sample(differences, repeats);
        truth += suite[s].b - suite[s].a;
    }
    estimate = statistics_estimate(samples, ARRAY_LEN(suite));
    return estimate.low <= truth && truth <= estimate.high;
}

static const size_t repeat_counts[] = { 3, 5, 10 };

START_TEST(the_interval_covers_the_true_difference_93_to_98_times_in_100)
{
    enum { TRIALS = 4000 };
    unsigned short state[] = { 1, 2, 3 };
    double covered = 0;

    for (int i = 0; i < TRIALS; i++)
        covered += covers_the_truth(repeat_counts[_i], state);
    printf("coverage at %zu repeats: %.1f%%\n", repeat_counts[_i], 100 * covered / TRIALS);
    fflush(stdout);
    ck_assert_double_ge(covered / TRIALS, 0.93);
    ck_assert_double_le(covered / TRIALS, 0.98);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_sample_agrees_with_scipy);
    tcase_add_test(tests, sums_agree_with_scipy);
    tcase_add_test(tests, one_value_or_no_variance_gives_no_interval);
    tcase_add_loop_test(tests, the_interval_covers_the_true_difference_93_to_98_times_in_100, 0,
                        ARRAY_LEN(repeat_counts));
}
