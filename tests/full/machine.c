/* The faults of the machine that take long to show. tests/e2e/machine_*.c have the rest. */
#include "tests/support/machine.h"

#include <signal.h>
#include <unistd.h>

START_TEST(a_jail_that_stays_stopped_is_unscored)
{
    struct invocation run;

    write_job(SEPARATE_TOML, CHECK_THE_WORK);
    run = START_JOB(GATE DO_THE_WORK, "--timeout", "5");
    signal_all(process_tree(await_gate(run)), SIGSTOP);
    assert_job_unscored(run, "stopped or frozen from outside for over 30 seconds");
}
END_TEST

/* The short limit is less than the wait for a first turn on the CPU. The agent starts no program,
 * since it might then wait for a lock of the kernel's, which is not measured. */
START_TEST(a_jail_that_gets_next_to_no_cpu_is_unscored)
{
    write_job(SEPARATE_TOML, CHECK_THE_WORK);
    crowd_one_cpu(60);
    assert_job_unscored(START_JOB("while :; do :; done", "--timeout", _i ? "0.2" : "1"),
                        "kept it from the CPU");
}
END_TEST

START_TEST(a_verifier_gets_back_the_time_that_neighbours_take)
{
    write_job("[verifier]\ntimeout_sec = 2\n", "check works /app/probe burn 0.7");
    crowd_one_cpu(5);
    assert_job_scored(START_JOB("true"), "finished", 1);
    assert_json(result_at("episodes.0.verifier_controlled"), "false");
}
END_TEST

START_TEST(a_stop_of_the_jail_that_the_tests_share_is_unscored)
{
    struct invocation run;
    pid_t agents;
    pid_t verifiers;

    write_job("", VERIFIER_GATE "check served false");
    run = START_JOB(GATE DO_THE_WORK);
    agents = await_gate(run);
    open_gate(agents);
    verifiers = await_verifier_at_gate(run);
    kill(agents, SIGSTOP);
    sleep(3);
    open_gate(verifiers);
    assert_job_unscored(run, "stopped or frozen from outside");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_jail_that_stays_stopped_is_unscored);
    tcase_add_loop_test(tests, a_jail_that_gets_next_to_no_cpu_is_unscored, 0, 2);
    tcase_add_test(tests, a_verifier_gets_back_the_time_that_neighbours_take);
    tcase_add_test(tests, a_stop_of_the_jail_that_the_tests_share_is_unscored);
}
