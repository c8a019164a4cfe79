/* How long a run is said to take, from earlier ones. No episode is played here. */
#include "runner/run/forecast.h"

#include "runner/run/settings.h"
#include "tests/support/suites.h"

#include <math.h>

enum { EPISODES = 100 };

static struct run_options options;
static struct setup setup;

static void load(void)
{
    struct failure failure = { 0 };

    write_workplace("door");
    options = run_options_default();
    options.suite = "suite";
    options.model = "scripted";
    options.base_url = "http://127.0.0.1:1/v1";
    assert_ok(setup_load(&setup, &options, &failure), failure.err);
}

/* They all ran at once, for that long, and kept that share of the CPUs busy. */
static void remember(double seconds, double busy)
{
    AUTO_ENTRY struct entry *entry = entry_make("door", 0, &(struct ending){ END_FINISHED });
    double capacity = seconds * machine_cpus();
    struct forecast_notes notes = { 0 };

    entry->seconds = seconds;
    for (int i = 0; i < EPISODES; i++)
        forecast_note(&notes, entry);
    forecast_save(&setup, &notes,
                  (struct machine_time){ seconds, busy * capacity, (1 - busy) * capacity });
}

static double seconds_for(size_t episodes, size_t jobs)
{
    setup.jobs = jobs;
    return forecast_spread(&setup, episodes).seconds;
}

START_TEST(episodes_that_filled_the_cpus_take_as_long_as_their_work)
{
    double each = fmin(10 * machine_cpus() / EPISODES, 10);

    load();
    remember(10, 0.95);
    ck_assert_double_eq_tol(seconds_for(50, 1), 50 * each, 1e-6);
    ck_assert_double_eq_tol(seconds_for(5000, 5000), 5000 * each / machine_cpus(), 1e-6);
    setup_free(&setup);
}
END_TEST

START_TEST(episodes_that_waited_for_the_model_overlap_until_the_cpus_are_full)
{
    load();
    remember(10, 0.05);
    ck_assert_double_eq_tol(seconds_for(50, 1), 500, 1e-6);
    ck_assert_double_eq_tol(seconds_for(500, 500), 10, 1e-6);
    ck_assert_double_eq_tol(seconds_for(10000, 10000), 50, 1e-6);
    setup_free(&setup);
}
END_TEST

START_TEST(a_task_in_the_suite_holds_back_no_workplace)
{
    write_task("build", (struct task_files){ SEPARATE_TOML "[environment]\ncpus = 1000\n",
                                             "check any true" });
    load();
    remember(10, 0);
    ck_assert_double_eq_tol(forecast_of(&setup, (size_t[]){ 0, 2 }).seconds, 10, 1e-6);
    setup_free(&setup);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, episodes_that_filled_the_cpus_take_as_long_as_their_work);
    tcase_add_test(tests, episodes_that_waited_for_the_model_overlap_until_the_cpus_are_full);
    tcase_add_test(tests, a_task_in_the_suite_holds_back_no_workplace);
}
