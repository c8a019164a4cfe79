#include "tests/support/trajrun.h"

static const char canonical[] =
    "{\"files\": {\"SKILL.md\": \"# Caf\\u00e9\\n\"}, \"schema_version\": 1}";

static const char *hash_line(void)
{
    write_text("expected", canonical);
    return shell("sha256sum expected | cut -d' ' -f1");
}

START_TEST(build_writes_the_text_that_is_hashed)
{
    write_text("SKILL.md", "# Café\r\n");
    assert_exit(TRAJRUN("pack", "build", "SKILL.md"), 0);
    ck_assert_str_eq(read_text("pack.json"), canonical);
    assert_exit(TRAJRUN("pack", "build", "SKILL.md", "-o", "new/é p.json"), 0);
    ck_assert_str_eq(TRAJRUN("pack", "hash", "new/é p.json").out, hash_line());
    ck_assert_str_eq(TRAJRUN("pack", "build", "SKILL.md", "-o", "-").out, canonical);
}
END_TEST

START_TEST(build_never_overwrites_the_skill)
{
    write_text("s/SKILL.md", "mine");
    assert_exit(TRAJRUN("pack", "build", "s/SKILL.md", "-o", "./s/SKILL.md"), 2);
    assert_exit(TRAJRUN("pack", "build", "s", "-o", "s/SKILL.md"), 2);
    ck_assert_str_eq(read_text("s/SKILL.md"), "mine");
    assert_contains(TRAJRUN("pack", "build", "s", "-o", "s/p.json").err, "inside the skill folder");
}
END_TEST

START_TEST(a_pack_can_come_through_a_pipe)
{
    write_text("s/SKILL.md", "# Café\n");
    ck_assert_str_eq(shell("cat s/SKILL.md | '%s/trajrun' pack hash /dev/stdin", BUILD_DIR),
                     hash_line());
    ck_assert_str_eq(shell("bash -c '\"$0\" pack hash <(tar cz s)' '%s/trajrun'", BUILD_DIR),
                     hash_line());
}
END_TEST

START_TEST(check_describes_the_pack_and_warns)
{
    struct invocation run;

    write_text("p.json",
               "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"x\", \"\\u001b[2J\": \"\"},"
               " \"metdata\": 1, \"tool_policy\": {\"allow\": [\"read\", \"slak\"]}}");
    run = TRAJRUN("pack", "check", "p.json", "--json", "report.json");
    assert_exit(run, 0);
    assert_contains(run.out, TRAJRUN("pack", "hash", "p.json").out);
    assert_contains(run.out, " of 32768 bytes\n  files  \\x1b[2J, SKILL.md\n  tools  read\n");
    assert_contains(run.err, "\"slak\" matches no tool; did you mean \"slack\"?");
    assert_contains(run.err, "did you mean \"metadata\"?");
    assert_json(json_at(read_json("report.json"), "tools"), "[\"read\"]");
    ck_assert_str_eq(TRAJRUN("pack", "check", "p.json", "--json", "-").out,
                     read_text("report.json"));
}
END_TEST

static const char *const verbs[] = { "build", "check", "hash" };

START_TEST(each_fault_has_its_exit_code)
{
    struct invocation run;

    write_text("p.json", "{\n\"files\" {}}");
    run = TRAJRUN("pack", verbs[_i], "p.json", "--json", "-");
    assert_exit(run, 4);
    assert_contains(run.err, "p.json: line 2: ");
    assert_json(json_at(parse_json(run.out), "error.kind"), "\"pack\"");
    ck_assert(!file_exists(AT_FDCWD, "pack.json"));
    assert_exit(TRAJRUN("pack", verbs[_i], "missing.md"), 2);
    assert_exit(TRAJRUN("pack", verbs[_i], "/dev/null"), 2);
    assert_exit(TRAJRUN("pack", verbs[_i]), 2);
    assert_contains(TRAJRUN("pack", verbs[_i], "--help").out, "--json F");
}
END_TEST

START_TEST(the_example_skill_is_valid)
{
    struct invocation run = TRAJRUN("pack", "check", SOURCE_DIR "/examples/careful");

    assert_exit(run, 0);
    ck_assert_str_eq(run.err, "");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, build_writes_the_text_that_is_hashed);
    tcase_add_test(tests, build_never_overwrites_the_skill);
    tcase_add_test(tests, a_pack_can_come_through_a_pipe);
    tcase_add_test(tests, check_describes_the_pack_and_warns);
    tcase_add_loop_test(tests, each_fault_has_its_exit_code, 0, ARRAY_LEN(verbs));
    tcase_add_test(tests, the_example_skill_is_valid);
}
