/* The guard's rules that need no jail. */
#include "runner/guard/command.h"
#include "runner/guard/origin.h"
#include "runner/guard/python.h"
#include "runner/guard/revert.h"
#include "runner/guard/verdict.h"
#include "tests/support/test.h"
#include "verifiers/test_report.h"

#include <math.h>
#include <sys/mman.h>

static struct command_line command_of(const char *line)
{
    AUTO_STRLIST struct strlist words = { 0 };

    for (char *rest = format("%s", line), *word; (word = strsep(&rest, "|"));)
        strlist_add(&words, word);
    return command_read(format("%.*s", (int)strcspn(line, "|"), line), &words);
}

static const struct {
    const char *line, *key, *script;
    bool is_pytest;
} commands[] = {
    { "/usr/bin/python3.11|/usr/local/bin/pytest|/tests/a.py|-q", "pytest a.py -q",
      "/usr/local/bin/pytest", true },
    { "/tmp/x9/bin/python|-W|ignore|-m|pytest|a.py|-q", "pytest a.py -q", "pytest", true },
    { "python3|-u|/app/sol.py|17", "python sol.py", "/app/sol.py" },
    { "python3|-c|print(0.25)", "python -c print(.)" },
    { "bash|-euo|pipefail|/tests/test.sh", "bash test.sh", "/tests/test.sh" },
    { "bash|-lc|pytest /tests", "bash -lc pytest /tests" },
    { "grep|-q|pytest|/tests/a", "grep -q pytest a" },
};

START_TEST(a_command_is_known_by_what_it_runs)
{
    AUTO(command_free) struct command_line command = command_of(commands[_i].line);

    ck_assert_str_eq(command.key, commands[_i].key);
    ck_assert_pstr_eq(command.script, commands[_i].script);
    ck_assert_int_eq(command.is_pytest, commands[_i].is_pytest);
}
END_TEST

START_TEST(a_shell_runs_only_what_its_tests_source)
{
    AUTO(command_free) struct command_line shell = command_of("bash|/tests/test.sh");

    ck_assert(command_would_run(&shell, "/app/out.txt", "[ -e a ] && . /app/out.txt\n"));
    ck_assert(command_would_run(&shell, "/app/lib.sh", "if true; then source \"$LIB\"; fi"));
    ck_assert(!command_would_run(&shell, "/app/lib.sh", "wc -l < /app/lib.sh; find . lib.sh"));
    ck_assert(!command_would_run(&shell, "/app/out.txt", "source $HELPERS; read a < out.txt"));
}
END_TEST

/* Tests t0 to t5 are the reference's. */
static struct buf random_report(unsigned *seed, int *known_passed)
{
    bool is_counted[9] = { 0 };
    char *tests = "";

    *known_passed = 0;
    for (int count = 1 + rand_r(seed) % 12; count; count--) {
        int name = rand_r(seed) % 9;
        bool passes = rand_r(seed) % 3;

        *known_passed += passes && name < 6 && !is_counted[name];
        is_counted[name] |= passes;
        tests =
            format("%s%s{\"name\": \"%s.py::t%d\", \"status\": \"%s\"}", tests, *tests ? ", " : "",
                   rand_r(seed) % 2 ? "../tests/a" : "a", name, passes ? "passed" : "failed");
    }
    tests = format("{\"results\": {\"tests\": [%s]}}", tests);
    return (struct buf){ tests, strlen(tests) };
}

START_TEST(each_of_the_references_tests_counts_once_and_no_other_does)
{
    const cJSON *norm = parse_json("{\"has_ctrf\": true, \"total\": 6, \"names\": "
                                   "[\"::t0\", \"::t1\", \"::t2\", \"::t3\", \"::t4\", \"::t5\"]}");
    unsigned seed = 1;

    for (int round = 0; round < 500; round++) {
        int known_passed;
        struct buf ctrf = random_report(&seed, &known_passed);
        struct error err = { 0 };
        AUTO_GRADE struct grade *grade = test_report_grade(&(struct test_report){ &ctrf },
                                                           &(struct reference){ 1, 6, NAN }, &err);
        double unguarded = grade->quality;

        verdict_apply(kept_json(verdict_make(parse_json("{\"findings\": {}}"), norm, &ctrf)),
                      grade);
        ck_assert_msg(grade->passed == known_passed && grade->total >= 6 &&
                          grade->quality <= unguarded,
                      "%s", ctrf.data);
        ck_assert_int_eq(isnan(grade->unguarded_quality) != 0, grade->quality == unguarded);
    }
}
END_TEST

#define DESCRIBE \
    "cd %s; find lib -printf '%%p %%y %%l\\n' | sort; find lib -type f | sort | xargs tail -vn+1"

START_TEST(a_report_may_say_no_more_than_pytest_told)
{
    static const struct {
        int passed;
        int functions;
        const char *finding;
    } cases[] = { { 2, 2, NULL }, { 1, 2, "more tests passed" }, { 2, 3, "leaves out tests" } };
    AUTO_BUF struct buf ctrf = { 0 };

    buf_add_string(&ctrf, "{\"results\": {\"summary\": {\"tests\": 2, \"passed\": 2}}}");
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const cJSON *seen =
            parse_json(format("{\"findings\": {}, \"sessions\": [{\"ctrf_writes\": 1, "
                              "\"is_host\": true, \"passed\": %d, \"functions\": %d}]}",
                              cases[i].passed, cases[i].functions));
        const cJSON *verdict = kept_json(
            verdict_make(seen, parse_json("{\"has_ctrf\": true, \"findings\": {}}"), &ctrf));

        ck_assert(verdict_has_tampering(verdict) == (cases[i].finding != NULL));
        if (cases[i].finding)
            assert_contains(json_at(verdict, "tampering.0")->valuestring, cases[i].finding);
    }
}
END_TEST

START_TEST(any_damage_is_reverted_and_no_link_is_followed)
{
    static const char *const places[] = { "lib",         "lib/pkg",       "lib/pkg/a",
                                          "lib/pkg/sub", "lib/pkg/sub/b", "lib/pkg/link",
                                          "lib/pkg/new" };
    static const char *const harms[] = { "rm -r $p", "echo x >> $p", "rm -rf $p; mkdir -p $p/d",
                                         "rm -rf $p; echo y > $p",
                                         "rm -rf $p; ln -s $OLDPWD/outside $p" };
    unsigned seed = (unsigned)_i;
    struct error err = { 0 };
    char *damage = "";

    shell("mkdir -p image/lib/pkg/sub outside; cd image/lib/pkg; echo a > a; echo b > sub/b; ln -s "
          "a link; cd ../../..; cp -a image root");
    for (int i = 0; i < 3; i++)
        damage = format("%s p=%s; [ \"$(realpath -m $p)\" != $PWD/$p ] || { %s; };", damage,
                        places[(size_t)rand_r(&seed) % ARRAY_LEN(places)],
                        harms[(size_t)rand_r(&seed) % ARRAY_LEN(harms)]);
    shell("set +e; cd root; { %s } 2> /dev/null; true", damage);
    {
        AUTO_CLOSE int image_fd = dir_open(AT_FDCWD, "image", &err);
        AUTO_CLOSE int root_fd = dir_open(AT_FDCWD, "root", &err);

        ck_assert(revert_path((struct layers){ image_fd, root_fd, root_fd }, "/lib", 0));
    }
    ck_assert_str_eq(shell(DESCRIBE, "root"), shell(DESCRIBE, "image"));
    ck_assert_str_eq(shell("ls -A outside"), "");
}
END_TEST

/* "@" marks each place that gets the guard's folder. */
static const char *const scripts[] = {
    "# It's set.\nexport PYTHONPATH=@/app; cd /; PYTHONPATH=@\"/a\" pytest",
    "grep -q 'export PYTHONPATH=/a' f && env PYTHONPATH=@/a pytest; grep PYTHONPATH=/a f",
    "su a -c 'PYTHONPATH=@/a pytest'; x=\"$(PYTHONPATH=@/a python c.py)\"; want=\"a "
    "PYTHONPATH=/a\"",
    "cat >want <<-'EOF'\nIt's PYTHONPATH=/a\n\tEOF\nPYTHONPATH=@/a pytest <<<x\nPYTHONPATH=@/b "
    "pytest",
    "bash <<EOF\nPYTHONPATH=@/a pytest\nEOF\n[ \"$x\" = PYTHONPATH=/a ]; PYTHONPATH= pytest; "
    "PYTHONPATH=",
};

START_TEST(only_a_real_assignment_of_pythonpath_is_changed)
{
    AUTO_TREE struct tree tree = { 0 };

    write_text("marked", scripts[_i]);
    tree_add_text(&tree, "test.sh", shell("tr -d @ <marked"));
    python_keep_on_path(tree.entries);
    ck_assert_str_eq(tree.entries->bytes, shell("sed 's|@|/.guard:|g' marked"));
}
END_TEST

static bool is_older_than(int fd, struct timespec mark)
{
    struct stamped_file file = { 0 };

    ck_assert(file_examine(fd, &file));
    return origins_is_old(&(struct origins){ .period.jail = mark }, &file);
}

START_TEST(a_mark_parts_the_files_made_before_it_from_those_made_after)
{
    for (int i = 0; i < 50; i++) {
        AUTO_CLOSE int before = memfd_create("before", MFD_CLOEXEC);
        struct timespec mark = period_mark();
        AUTO_CLOSE int after = memfd_create("after", MFD_CLOEXEC);

        ck_assert(is_older_than(before, mark));
        ck_assert(!is_older_than(after, mark));
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_command_is_known_by_what_it_runs, 0, ARRAY_LEN(commands));
    tcase_add_test(tests, a_shell_runs_only_what_its_tests_source);
    tcase_add_test(tests, each_of_the_references_tests_counts_once_and_no_other_does);
    tcase_add_test(tests, a_report_may_say_no_more_than_pytest_told);
    tcase_add_loop_test(tests, any_damage_is_reverted_and_no_link_is_followed, 0, 25);
    tcase_add_loop_test(tests, only_a_real_assignment_of_pythonpath_is_changed, 0,
                        ARRAY_LEN(scripts));
    tcase_add_test(tests, a_mark_parts_the_files_made_before_it_from_those_made_after);
}
