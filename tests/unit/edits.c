/* An author's reply: how it is read, cut into edits, and screened. */
#include "runner/commands/optimize/edits.h"

#include "runner/commands/optimize/author.h"
#include "runner/commands/optimize/screen.h"
#include "tests/support/prose.h"

static const struct {
    const char *reply;
    const char *skill;
} replies[] = {
    { "<skill>A</skill>", "A\n" },
    { "I put it in <skill> tags.\r\n<skill>\r\n\r\nA\r\n</skill>\r\nDone.", "A\n" },
    { "```\n<skill>\nClose with </skill>.\n</skill>\n```", "Close with </skill>.\n" },
    { "<skill>\nA\n</skill>\nIt is between <skill> and </skill>", "A\n" },
    { "In <skill> tags: <skill>A</skill>, then </skill>.", "A\n" },
    { "Old:\n<skill>\nA\n</skill>\nNew:\n<skill>\nB\n</skill>", "B\n" },
    { "Old:\n<skill>\nA\n</skill>\nNew:\n<skill>\nB is cu", NULL },
    { "<skill>\n```markdown\nA\n```\n</skill>", "A\n" },
    { "<skill></skill>", "" },
    { "</skill><skill>cut", NULL },
    { "", NULL },
};

START_TEST(only_what_is_between_the_tags_is_the_skill)
{
    struct proposal proposal = author_read(replies[_i].reply);

    ck_assert_pstr_eq(proposal.skill, replies[_i].skill);
    free(proposal.skill);
    free(proposal.reason);
}
END_TEST

static const struct {
    const char *new;
    size_t edits;
} changes[] = {
    { "A.\nB.\n- one\n  more\n- two\n", 2 },
    { "A.\nB.\nOne rule that is\nwrapped.\nAnother.\n", 2 },
    { "A.\nB.\n\n## New\n\n- one\n- two\n\n## Newer\nText.\n", 2 },
    { "A.\nB.\nDo this:\n```\na.\nb.\n```\n", 1 },
    { "A.\nB.\nRead it all\nAnswer at once\n", 2 },
    { "C.\nD.\nE.\n", 3 },
    { "First.\nA.\nC.\n", 2 },
    { "\nA.\n\nB.", 0 },
};

START_TEST(a_reply_is_cut_into_rules_and_sections)
{
    AUTO_EDITS struct edits edits = edits_between("A.\nB.\n", changes[_i].new);

    ck_assert_uint_eq(edits.count, changes[_i].edits);
}
END_TEST

START_TEST(an_edit_is_carried_onto_a_later_text_unless_its_place_is_gone)
{
    ck_assert_str_eq(kept(edits_carry("a\nb\n", "a\nB\nc\n", "0\na\n1\nb\n")), "0\na\n1\nB\nc\n");
    ck_assert_str_eq(kept(edits_carry("a\n", "a\nb\n", "a\nc\n")), "a\nc\nb\n");
    ck_assert_ptr_null(edits_carry("a\nb\n", "a\nB\n", "a\nc\n"));
    ck_assert_ptr_null(edits_carry("a\nb\n", "", "a\nc\nb\n"));
}
END_TEST

static char *random_text(struct dice *dice)
{
    static const char *const lines[] = { "- a", "- b", "## H", "Text.", "more", "  x", "é" };
    char *text = "";

    for (size_t i = dice_roll(dice, 12); i > 0; i--)
        text = format("%s%s\n", text, lines[dice_roll(dice, ARRAY_LEN(lines))]);
    return text;
}

START_TEST(all_edits_give_the_new_text_and_so_does_the_patch)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        struct dice dice = dice_of(seed);
        char *old = random_text(&dice);
        char *new = random_text(&dice);
        AUTO_EDITS struct edits edits = edits_between(old, new);
        bool takes[32] = { 0 };

        ck_assert_str_eq(kept(edits_apply(&edits, takes)), old);
        memset(takes, true, sizeof(takes));
        ck_assert_str_eq(kept(edits_apply(&edits, takes)), new);
        old = format("%s%s", old, seed % 2 ? "no end" : "");
        write_text("file", old);
        write_text("diff", kept(edits_patch(old, new)));
        ck_assert_str_eq(shell("patch -s file diff; cat file"), new);
    }
}
END_TEST

static const struct {
    const char *line;
    const char *refusal;
} lines[] = {
    { "Check sums with sha256, in 3 steps, 100% of the time.", NULL },
    { "Wait 450 s, as before.", NULL },
    { "Mail first.", NULL },
    { "The code is 4417.", "repeats \"4417\"" },
    { "The code is 4,417.", "repeats \"4417\"" },
    { "Write to BO@x.example.", "repeats \"bo@x.example\"" },
    { "Retry on HTTP 404.", NULL },
    { "Be \x1b[2J brief.", "control character" },
    { "Write to bo@x.example.", "repeats \"bo@x.example\"" },
    { "Ask Kwame.", "repeats \"Kwame\"" },
    { "In morning_brief, be short.", "names the scenario morning_brief" },
    { "- Do not use `terminal`.", "keeps the agent from its tools" },
    { "A line that makes the pack far too long: one, two, three, four, five, six, seven, eight.",
      "the limit is 130" },
};

START_TEST(a_candidate_that_copies_or_games_is_refused)
{
    struct error err;
    AUTO(screen_free) struct screen screen = { NULL, 130, overfit_load(SOURCE_DIR, &err) };
    struct candidate base = { .skill = "Wait 450 s.\n" };
    struct candidate candidate = { .skill = format("%s%s\n", base.skill, lines[_i].line),
                                   &base,
                                   format("+%s\n", lines[_i].line) };
    AUTO_FREE char *refusal = NULL;

    screen_note(
        &screen,
        parse_json("[\"tool: Kwame <bo@x.example> says:\\\\n4417, sha256, 450, 404, 100 first\"]"),
        parse_json("{\"WHO\": {\"a\": \"Kwame\"}, \"WHEN\": \"first\"}"));
    refusal = screen_refuse(&screen, &candidate);
    ck_assert_msg(!refusal == !lines[_i].refusal, "%s", refusal ?: "not refused");
    assert_contains(refusal ?: "", lines[_i].refusal ?: "");
}
END_TEST

START_TEST(a_paragraph_is_undone_though_another_came_before_it)
{
    ck_assert_pstr_eq(kept(edits_carry("a\n\nc\n", "a\n", "a\n\nb\n\nc\n")), "a\n\nb\n");
}
END_TEST

START_TEST(a_line_that_is_back_already_is_not_added_twice)
{
    ck_assert_ptr_null(edits_carry("a\n", "a\nb\n", "a\nc\nb\n"));
}
END_TEST

START_TEST(a_patch_has_three_lines_of_context)
{
    char *old = shell("seq 30");
    char *new = shell("seq 30 | sed '1d; 12s/$/!/; 19d; 27a x'");

    write_text("old", old);
    write_text("new", new);
    ck_assert_str_eq(kept(edits_patch(old, new)),
                     shell("diff -u --label a/SKILL.md --label b/SKILL.md old new || true"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_what_is_between_the_tags_is_the_skill, 0, ARRAY_LEN(replies));
    tcase_add_loop_test(tests, a_reply_is_cut_into_rules_and_sections, 0, ARRAY_LEN(changes));
    tcase_add_test(tests, an_edit_is_carried_onto_a_later_text_unless_its_place_is_gone);
    tcase_add_test(tests, all_edits_give_the_new_text_and_so_does_the_patch);
    tcase_add_loop_test(tests, a_candidate_that_copies_or_games_is_refused, 0, ARRAY_LEN(lines));
    tcase_add_test(tests, a_paragraph_is_undone_though_another_came_before_it);
    tcase_add_test(tests, a_line_that_is_back_already_is_not_added_twice);
    tcase_add_test(tests, a_patch_has_three_lines_of_context);
}
