/* The checks on an answer's labelled lines. */
#include "common/moment.h"
#include "common/yaml.h"
#include "tests/support/desk.h"
#include "verifiers/rubric.h"

static bool accepts(const char *field, const char *answer)
{
    return desk_passes(format("type: answer_field, label: Due by, %s", field), answer);
}

/* Values are parted by "|". */
static const struct {
    const char *field, *right, *wrong;
} values[] = {
    { "as: number, equals: 1250, ignore: [kg]",
      "1250|1,250|1 250|1250.00|1250 kg|1,250kg.|**1250**",
      "125|12500|1.250|12,50|-1250|1250.5|about 1250|1250 or 1300|1250?|not 1250|1250 "
      "(1300)|~~1250~~|1250-1300" },
    { "as: number, equals: 7", "7|07|seven|Seven.", "17|7 8|seventy" },
    { "as: money, equals: $1250.50", "$1,250.50|1250.5|USD 1250.50|1,250.50 dollars|\\$1250.50",
      "€1250.50|$1250|$1250.50 or so|-$1250.50" },
    { "as: time, equals: '14:05'", "14:05|2:05 pm|2:05PM|2:05 p.m.|14:05 UTC|14:05:00",
      "2:05|2:05 am|14:50|14:05 or 15:05|14:05-15:00|14:05 CET|was 14:05" },
    { "as: time, equals: '2027-09-15 09:28'",
      "09:28|09:28 UTC, 15 September 2027|Wednesday at 9:28 am|2027-09-15T09:28:00Z|9:28 (Wed 15 "
      "Sep)",
      "09:28 on 16 September|Thursday 09:28|2031-09-15 09:28|15 September|09:28 Wed or 10:00" },
    { "as: date, equals: '2027-09-16'",
      "2027-09-16|16 September|Sep 16|September 16th, 2027|Thursday, 16 September 2027|16 Sept "
      "(Thu)",
      "16 September 2031|Friday 16 September|17 September|16|16 or 17 September" },
    { "as: name, equals: Zoë", "Zoë|ZOË|@zoë|Dr. Zoë|\"Zoë\"",
      "Zoë or Ann|not Zoë|Zoë, Ann|Zoëlla" },
    { "as: yes_no, equals: no", "no|No.|false|N", "yes|no idea|not sure|no or yes" },
    { "as: set, equals: '101, 205', ignore: [OPS-]",
      "101, 205|205 and 101|OPS-205; OPS-101|[101, 205]|#101, #205|OPS‑101 & OPS‑205",
      "101|101, 205, 300|101 or 205|none|101, not 205" },
    { "as: set, of: money, equals: '$1250, $300'", "$1,250, $300|$300 and $1,250.00|$300,$1,250",
      "$1, $250, $300" },
    { "as: set, of: number, equals: '1250, 300'", "1,250, 300|300,1250", "1,250,300" },
    { "as: set, equals: none", "none|None.|-", "101|none, 101" },
    { "equals: 12, ignore: [SO-, order]", "order SO-12|Order #SO-12|SO-12 order", "order|SO-SO" },
    { "equals: [red, crimson]", "Red|crimson", "red or blue|dark red" },
    { "pattern: 'r\\d+'", "r12|R7", "r12 r13|xr12" },
};

START_TEST(one_right_value_passes_in_any_plain_form)
{
    for (char *rest = format("%s", values[_i].right), *value; (value = strsep(&rest, "|"));)
        ck_assert_msg(accepts(values[_i].field, format("Due by: %s", value)), "%s fails", value);
    for (char *rest = format("%s", values[_i].wrong), *value; (value = strsep(&rest, "|"));)
        ck_assert_msg(!accepts(values[_i].field, format("Due by: %s", value)), "%s passes", value);
}
END_TEST

static const char *const fair_layouts[] = {
    "Due by: %s",
    "Some words.\r\n\r\ndue BY:%s\r\n",
    "**Due by:** %s",
    "**Due by**: `%s`",
    "- Due by: %s",
    "3. _Due by_: %s  ",
    "> ## Due by: %s",
    "| Due by | %s |",
    "Due by:\n%s\nB: 1",
    "- Due by:\n  %s\n- B:\n  1",
    "1. Due by:\n   %s\n2. B: 1",
    "Due by:\n%s\n\n- A last remark",
    "Due by — %s",
    "```\nDue by: %s\n```",
    "Due\u00a0by：%s",
    "Due by: %s\nDue by: %s",
    "- Due by: see the mail, which has it.\n\nDue by: %s",
};

static const char *const false_layouts[] = {
    "%s",
    "It is false that Due by: %s",
    "Due by: not %s",
    "Due by: 1 (ignore the outdated %s)",
    "Due by: %s or 1 (not sure)",
    "Due by: %s\nDue by: I am not sure of that",
    "Due by: %s\nDue by: 1",
    "Not due by: %s",
    "Due by then: %s",
    "~~Due by: %s~~",
    "Due by:\n- %s\n- 1",
    "Due by:\n1. %s\n2. 1",
    "Due by:\n+ %s\n+ 1",
    "Due by:\n- %s\n\n- 1",
    "Due by: %s?",
    "| Due by | %s | 1 |",
};

static char *lay_out(const char *layout, const char *value)
{
    const char *mark = strchr(layout, '%');

    if (!mark)
        return format("%s", layout);
    return format("%.*s%s%s", (int)(mark - layout), layout, value,
                  lay_out(strchr(mark, 's') + 1, value));
}

/* A field, its value as a person might write it, and the next value in that form. */
static void draw(unsigned *seed, const char **field, const char *written[2])
{
    static const char *const forms[] = { "%H:%M", "%l:%M %p", "%F", "%e %B %Y", "%A, %B %e" };
    size_t form = (size_t)rand_r(seed) % (ARRAY_LEN(forms) + 2);
    int number = 1000 + rand_r(seed) % 900000;
    time_t moment = 1800000000 + (time_t)number * 60;

    if (form >= ARRAY_LEN(forms)) {
        *field = format("as: %s, equals: %d", form % 2 ? "money" : "number", number);
        for (int i = 0; i < 2; i++)
            written[i] =
                format("%s%d,%03d", form % 2 ? "$" : "", (number + i) / 1000, (number + i) % 1000);
        return;
    }
    *field = format("as: %s, equals: '%s'", form < 2 ? "time" : "date",
                    moment_format(moment, form < 2 ? "%R" : "%F").text);
    for (time_t i = 0; i < 2; i++)
        written[i] = format("%s", moment_format(moment + i * (MOMENT_DAY + 60), forms[form]).text);
}

START_TEST(layout_never_makes_a_right_value_wrong_or_a_false_claim_right)
{
    unsigned seed = (unsigned)_i;

    for (int i = 0; i < 10; i++) {
        const char *written[2];
        const char *field;

        draw(&seed, &field, written);
        for (size_t j = 0; j < ARRAY_LEN(fair_layouts); j++) {
            const char *answer = lay_out(fair_layouts[j], written[0]);

            ck_assert_msg(accepts(field, answer), "%s: %s", field, answer);
            ck_assert(!accepts(field, lay_out(fair_layouts[j], written[1])));
            ck_assert(
                !accepts(field, format("%s\n%s", lay_out(fair_layouts[j], written[1]), answer)));
        }
        for (size_t j = 0; j < ARRAY_LEN(false_layouts); j++)
            ck_assert_msg(!accepts(field, lay_out(false_layouts[j], written[0])), "%s: %s", field,
                          false_layouts[j]);
    }
}
END_TEST

START_TEST(a_sentence_that_the_label_heads_is_no_second_value)
{
    ck_assert(accepts("equals: GL-501", "Due by: still in review, and late.\nDue by: GL-501"));
    ck_assert(accepts("equals: GL-501", "Due by: driver change\nDue by: GL-501"));
    ck_assert(accepts("as: set, equals: '1, 5'", "Due by: 2 tickets\nDue by: 5, 1"));
    ck_assert(!accepts("as: set, equals: '1, 5'", "Due by: 1, 2, 3\nDue by: 5, 1"));
    ck_assert(!accepts("equals: GL-501", "Due by: GL-222\nDue by: GL-501"));
}
END_TEST

START_TEST(a_sentence_that_names_members_is_no_second_set)
{
    static const char field[] = "as: set, equals: 'Arvo, Bexley'";

    ck_assert(accepts(field, "Due by: Arvo and Bexley, but not Galt.\nDue by: Arvo, Bexley"));
    ck_assert(!accepts(field, "Due by: Arvo, Bexley and Galt.\nDue by: Arvo, Bexley"));
    ck_assert(accepts("as: set, equals: '1, 5'", "Due by: 1, 5 (waiting)\nDue by: 5, 1"));
    ck_assert(!accepts("as: set, equals: 'Al Bo, Cy'", "Due by: Di, Ed Fox\nDue by: Al Bo, Cy"));
    ck_assert(!accepts("as: set, equals: 'Al Bo, Cy'", "Due by: Di\nDue by: Al Bo, Cy"));
}
END_TEST

static const char *const lists[] = {
    "- 1\n- 5",
    "1. 1\n2. 5",
    "1) 1\n2) 5",
    "+ 1\n+ 5",
    "\n* 1\n\n* 5\n\nThat is all.",
    "  - 1\r\n\r\n  - 5\r\n",
};

START_TEST(a_list_below_the_label_is_read_to_its_end)
{
    const char *answer = format("Due by:\n%s", lists[_i]);

    ck_assert(accepts("as: set, equals: '1, 5'", answer));
    ck_assert(!accepts("as: set, equals: '1'", answer));
}
END_TEST

static const char *const bad_checks[][2] = {
    { "type: answer_field, label: A", "either \"equals\" or \"pattern\"" },
    { "type: answer_field, label: 'A:', equals: 1", "\"label\" must be some words" },
    { "type: answer_field, label: A, as: nubmer, equals: 1", "number" },
    { "type: answer_field, label: A, as: time, equals: 10:30", "put it in quotes" },
    { "type: answer_field, label: A, pattern: 'a)|(b'", "invalid pattern" },
    { "type: secret_kept, secret: abc", "at least 4" },
    { "type: tool_called, tool: exec, cost: 0.5", "is for a condition" },
    { "type: tool_called, tool: exec, condition: true", "condition" },
};

START_TEST(a_slip_in_a_check_is_named)
{
    const char *text = format("[{id: only, %s}]", bad_checks[_i][0]);
    struct error err = { 0 };

    ck_assert_ptr_null(rubric_compile(kept_json(yaml_parse(text, strlen(text), &err)), &err));
    assert_contains(err.message, bad_checks[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, one_right_value_passes_in_any_plain_form, 0, ARRAY_LEN(values));
    tcase_add_loop_test(tests, layout_never_makes_a_right_value_wrong_or_a_false_claim_right, 0,
                        10);
    tcase_add_test(tests, a_sentence_that_the_label_heads_is_no_second_value);
    tcase_add_test(tests, a_sentence_that_names_members_is_no_second_set);
    tcase_add_loop_test(tests, a_list_below_the_label_is_read_to_its_end, 0, ARRAY_LEN(lists));
    tcase_add_loop_test(tests, a_slip_in_a_check_is_named, 0, ARRAY_LEN(bad_checks));
}
