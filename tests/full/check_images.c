/* `check` on a task with a Dockerfile, on a real Debian image. */
#include "tests/support/checks.h"
#include "tests/support/debian.h"

#define ENVIRONMENT "suite/scenarios/t/environment/"

/* The image that it names would pass, were the Dockerfile not built. */
static void write_built_task(const char *steps)
{
    write_task("t", (struct task_files){
                        SEPARATE_TOML
                        "[environment]\ndocker_image = \"debian:test\"\nworkdir = \"/app\"\n",
                        "check made test -s out.txt", "echo the work is done > out.txt" });
    write_text(ENVIRONMENT "Dockerfile", format("FROM debian:test\n%s\n", steps));
    assert_exit(TRAJRUN("image", "import", debian_rootfs(), "--name", "debian:test"), 0);
}

START_TEST(a_dockerfile_that_does_not_build_is_a_fault)
{
    write_built_task("RUN exit 9");
    assert_exit(CHECK(), 1);
    assert_contains(findings(), "error image " ENVIRONMENT "Dockerfile:0 ");
}
END_TEST

START_TEST(a_solution_in_the_image_gets_a_warning)
{
    write_built_task("COPY helper /usr/share/misc/");
    shell("cd " ENVIRONMENT " && cp ../solution/solve.sh helper && cp ../tests/test.sh unused");
    assert_exit(CHECK(), 0);
    ck_assert_str_eq(findings(), "warning visible suite/scenarios/t/solution/solve.sh:0 the agent "
                                 "can see this file, at /usr/share/misc/helper\n");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 900);
    tcase_add_test(tests, a_dockerfile_that_does_not_build_is_a_fault);
    tcase_add_test(tests, a_solution_in_the_image_gets_a_warning);
}
