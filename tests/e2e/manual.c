/* The man page and bash completion, both of which are derived from --help. */
#include "tests/support/suites.h"

/* What bash offers for the last word of a line, in which '' is an empty one. */
static char *completions(const char *line)
{
    write_text("try.bash", "source '" SOURCE_DIR "/packaging/completion.bash'\n"
                           "compopt() { echo \"[$2]\"; }\n"
                           "COMP_WORDS=('" BUILD_DIR "/trajrun' \"$@\") COMP_CWORD=$#\n"
                           "_trajrun \"$COMP_WORDS\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\n"
                           "echo \"${COMPREPLY[*]}\"\n");
    return shell("bash try.bash %s | tr -d '\\n'", line);
}

START_TEST(commands_and_flags_are_completed)
{
    ck_assert_str_eq(completions("ev"), "eval");
    ck_assert_str_eq(completions("--"), "--help --version");
    assert_contains(completions("image ''"), "import list prune");
    ck_assert_str_eq(completions("pack build --o"), "--output");
    ck_assert_str_eq(completions("eval SKILL.md --max-t"), "--max-turns --max-tokens");
    ck_assert_str_eq(completions("nonsense --"), "");
}
END_TEST

START_TEST(values_are_completed_by_their_kind)
{
    ck_assert_str_eq(completions("eval ''"), "[default]");
    ck_assert_str_eq(completions("eval --resume ''"), "[default]");
    ck_assert_str_eq(completions("eval --json ''"), "[default]");
    ck_assert_str_eq(completions("eval -o ''"), "[dirnames]");
    ck_assert_str_eq(completions("eval --suite = s"), "[dirnames]");
    ck_assert_str_eq(completions("eval --agent h"), "[default]hermes");
    ck_assert_str_eq(completions("eval --repeats ''"), "");
}
END_TEST

START_TEST(scenario_names_are_completed_and_stay_text)
{
    write_workplace("door");
    write_text("suite/scenarios/$(touch ran)/task.toml", "");
    ck_assert_str_eq(completions("eval --suite suite --scenario d"), "door");
    ck_assert_str_eq(completions("shell --suite = suite ''"), "door \\$\\(touch\\ ran\\)");
    ck_assert(!file_exists(AT_FDCWD, "ran"));
}
END_TEST

/* Counts the flags that it finds in the page, for command and for all beneath it. */
static int find_flags(const char *page, const char *command)
{
    char *help = shell("'" BUILD_DIR "/trajrun'%s --help", command);
    const char *section = *command ? strstr(page, format(".SS trajrun%s\n", command)) : page;
    bool has_commands = strstr(help, "\nCommands:\n");
    char *text;
    int count = 0;

    ck_assert_msg(section, "no section for%s", command);
    text = format("%.*s", (int)(strstr(section + 1, "\n.S") - section), section);
    for (char *line; (line = strsep(&help, "\n"));) {
        int len = starts_with(line, "  ") ? (int)strcspn(line + 2, " ") : 0;

        if (len && has_commands) {
            count += find_flags(page, format("%s %.*s", command, len, line + 2));
        } else if (len && line[2] == '-') {
            assert_contains(text, format(".TP\n\\fB%.*s", len, line + 2));
            count++;
        }
    }
    return count;
}

START_TEST(the_man_page_has_every_flag_of_every_command)
{
    char *page = shell("cd '" SOURCE_DIR "/packaging'\n"
                       "./manual.sh '" BUILD_DIR "/trajrun' trajrun.1.in | sed 's/\\\\-/-/g'");

    ck_assert_int_gt(find_flags(page, ""), 80);
    assert_contains(page, "\"trajrun " TRAJRUN_VERSION "\"");
    assert_contains(page, "\\fB-j, --jobs\\fR \\fIN\\fR\n\\&episodes at once");
    assert_contains(page, "\\fB--no-skill\\fR\n\\&no pack");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, commands_and_flags_are_completed);
    tcase_add_test(tests, values_are_completed_by_their_kind);
    tcase_add_test(tests, scenario_names_are_completed_and_stay_text);
    tcase_add_test(tests, the_man_page_has_every_flag_of_every_command);
}
