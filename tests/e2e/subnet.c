/* What --subnet decides before it needs an image. */
#include "runner/suite/subnet_specs.h"
#include "tests/support/suites.h"

#define SUBNET(...) TRAJRUN("eval", "--subnet", "--no-pull", "--model", "reference", __VA_ARGS__)

START_TEST(the_newest_spec_has_26_tasks)
{
    AUTO_STRLIST struct strlist names = { 0 };
    struct error err = { 0 };
    long long number = 0;

    assert_ok(specs_choose(NULL, &number, &names, &err), err);
    ck_assert_int_eq(number, 23);
    ck_assert_uint_eq(names.count, 26);
    ck_assert(strlist_has(&names, "nginx-request-logging"));
}
END_TEST

static const char *const lists[] = {
    "\xef\xbb\xbf# mine\r\nfix-git  # new\r\n\r\nregex-chess\r\n",
    "fix-git, regex-chess, fix-git",
    "[\"fix-git\", \"regex-chess\"]",
    "{\"9\": [\"old\"], \"24\": [\"fix-git\", \"regex-chess\"]}",
};

START_TEST(a_list_reads_alike_in_each_form)
{
    AUTO_STRLIST struct strlist names = { 0 };
    struct error err = { 0 };

    write_text("list", lists[_i]);
    assert_ok(specs_choose("list", &(long long){ 0 }, &names, &err), err);
    ck_assert_str_eq(kept(strlist_join(&names, " ")), "fix-git regex-chess");
}
END_TEST

START_TEST(bad_input_is_refused_with_its_cause)
{
    struct invocation run;

    write_text("SKILL.md", "Work.");
    write_text("list", "fix-git\n../etc\n");
    write_text("policy.json", "{\"schema_version\": 1, \"files\": {\"AGENTS.md\": \"x\"}}");
    write_task("regex-chess", (struct task_files){ SEPARATE_TOML, "true" });
    assert_exit(run = SUBNET("policy.json"), 4);
    assert_contains(run.err, "rejects a pack without one");
    assert_exit(run = SUBNET("SKILL.md", "--spec-number", "7"), 2);
    assert_contains(run.err, "there is no spec 7, only 20, 21, 22, 23");
    assert_exit(run = SUBNET("SKILL.md", "--scenarios-from", "list"), 2);
    assert_contains(run.err, "list: line 2: \"../etc\" is no task's name");
    assert_exit(run = SUBNET("SKILL.md", "--registry", "No Name"), 2);
    assert_contains(run.err, "No Name");
    assert_exit(run = SUBNET("SKILL.md", "--suite", "suite"), 2);
    assert_contains(run.err, "3d-model-format-legacy");
    assert_exit(run = TRAJRUN("eval", "SKILL.md", "--spec-number", "23"), 2);
    assert_contains(run.err, "go with --subnet");
}
END_TEST

START_TEST(force_takes_an_oversized_pack_and_the_log_level_quiets)
{
    struct invocation run;

    write_workplace("door");
    write_text("SKILL.md", format("%40000s", "x"));
    assert_exit(EVAL("--model", "reference"), 4);
    assert_exit(run = EVAL("--model", "reference", "--force", "--log-level", "WARNING"), 0);
    ck_assert_str_eq(run.err,
                     "trajrun: warning: SKILL.md cannot be submitted: it is over the limit of "
                     "32768 bytes, and validators would reject it\n");
}
END_TEST

START_TEST(pack_check_tells_what_the_subnet_would_ignore)
{
    struct invocation run;

    write_text("pack.json",
               "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"x\", \"a.md\": \"y\"}, "
               "\"tool_policy\": {\"deny\": [\"exec\"]}}");
    run = TRAJRUN("pack", "check", "pack.json", "--json", "-");
    assert_exit(run, 0);
    assert_contains(run.out, "delivers only SKILL.md");
    assert_contains(run.out, "ignores tool_policy");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_newest_spec_has_26_tasks);
    tcase_add_loop_test(tests, a_list_reads_alike_in_each_form, 0, ARRAY_LEN(lists));
    tcase_add_test(tests, bad_input_is_refused_with_its_cause);
    tcase_add_test(tests, force_takes_an_oversized_pack_and_the_log_level_quiets);
    tcase_add_test(tests, pack_check_tells_what_the_subnet_would_ignore);
}
