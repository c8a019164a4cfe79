/* What trajrun-slurm refuses before it submits anything. tests/interop has it on real Slurm. */
#include "tests/support/test.h"

static const struct {
    const char *arguments;
    const char *message;
} mistakes[] = {
    { "", "expected \"eval\" and its arguments" },
    { "-n 2 SKILL.md", "not \"SKILL.md\"" },
    { "eval SKILL.md -o out", "as --shards N" },
    { "-n 0 eval SKILL.md -o out", "-n takes a whole number from 1" },
    { "--shards='a[$(touch out)]' eval SKILL.md -o out", "--shards takes a whole number" },
    { "--shards", "--shards needs a value" },
    { "-n 2 --repeats 3 eval SKILL.md -o out", "eval's flags go after \"eval\"" },
    { "-n 2 eval SKILL.md", "give eval -o DIR" },
    { "-n 2 eval SKILL.md -o out --must-beat=3", "--must-beat cannot be shared" },
    { "-n 2 eval SKILL.md -o out --budget 'system(\"touch out\")'", "--budget takes USD" },
};

START_TEST(a_mistake_is_named_and_nothing_is_made)
{
    char *said = shell("mkdir bin; cp '" SOURCE_DIR "/scripts/trajrun-slurm' bin\n"
                       "ln -s '" BUILD_DIR "/trajrun' bin\n"
                       "bin/trajrun-slurm %s 2>&1 || echo exit $?",
                       mistakes[_i].arguments);

    assert_contains(said, mistakes[_i].message);
    assert_contains(said, "\nexit 2\n");
    ck_assert(!file_exists(AT_FDCWD, "out"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_mistake_is_named_and_nothing_is_made, 0, (int)ARRAY_LEN(mistakes));
}
