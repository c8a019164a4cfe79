/* A jail that runs /bin/true, from nothing to nothing left, with every guard and its cgroups. */
#include "sandbox/jail.h"
#include "sandbox/cgroup.h"
#include "tests/support/bench.h"

static double time_jail(void)
{
    struct jail_spec spec = { .ports = { 61011 }, .limits = { 2048, 256, 256, 1, 600 } };
    AUTO_STRLIST struct strlist argv = { 0 };
    double seconds = -monotonic_seconds();
    struct error err = { 0 };
    struct jail *jail = jail_start(&spec, &err);
    int status = -1;

    strlist_add(&argv, "/bin/true");
    if (jail && jail_run(jail,
                         &(struct jail_command){ &argv, &(struct strlist){ 0 }, "/",
                                                 .stdio = { -1, -1, -1 } },
                         &err) == 0)
        status = jail_wait(jail);
    jail_free(jail);
    seconds += monotonic_seconds();
    ck_assert_msg(status == 0, "status %d: %s", status, err.message);
    return seconds;
}

START_TEST(jail)
{
    struct contender all[] = { { "trajrun", time_jail }, { "bubblewrap", time_bubblewrap } };

    cgroups_open();
    bench_race("A jail that runs /bin/true", all, ARRAY_LEN(all), 501);
    bench_verdict("trajrun / bubblewrap", all[0].median / all[1].median, 0.8);
    cgroups_close();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, jail);
}
