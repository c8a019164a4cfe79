#include "verifiers/pattern.h"
#include "tests/support/test.h"

static struct pattern_match search(const char *source, unsigned flags, const char *subject,
                                   uint64_t budget)
{
    struct error err = { 0 };
    struct pattern *pattern = pattern_compile(source, flags, &err);
    struct pattern_match match;

    ck_assert_msg(pattern, "%s: %s", source, err.message);
    match = pattern_search(pattern, subject, budget);
    pattern_free(pattern);
    return match;
}

static const char *repeated(const char *text, size_t count)
{
    struct buf out = { 0 };

    while (count--)
        buf_add_string(&out, text);
    return kept(buf_take(&out));
}

/* A pattern, a subject, and the span that Python 3.11 finds with re.DOTALL | re.IGNORECASE. */
static const char *const searches[][3] = {
    { "b.c", "é😀b\nc", "2-5" },
    { "a$", "a\n", "0-1" },
    { "a\\Z", "a\n", "none" },
    { "(?m)^$", "a\n", "2-2" },
    { "(?-s:a.b)", "a\nb a\rb", "4-7" },
    { "a{,2}b", "aaab", "1-4" },
    { "a{}b{x}c{1", "a{}b{x}c{1", "0-10" },
    { "\\v\\0\\101\\x42\\u00e9\\U0001F600",
      "\v\xC0\x80"
      "abÉ😀",
      "0-6" },
    { "\\ud83d.", "\xED\xA0\xBDx", "0-2" },
    { "\\s+", "a\x1c\u00a0\u180e", "1-3" },
    { "\\w+", "-é²_e\u0301", "1-5" },
    { "[^\\W\\d]+", "1٣ab٣", "2-4" },
    { "[^\\S\\n]", "a\n ", "2-3" },
    { "e\\b", "e\u0301", "0-1" },
    { "\\B", "", "none" },
    { "(?a)\\bfix\\w", "préfixe", "3-7" },
    { "(?a)k[r-t]", "\u212aS kſ KS", "6-8" },
    { "i+", "İıI", "0-3" },
    { "[^h-j]", "İx", "1-2" },
    { "(?-i:a)B", "Ab ab", "3-5" },
    { "[]a-]+[\\b][[:x:]]", "-]\b:]", "0-5" },
    { "(?x) a [ ] b + # note\n \\# c", "a bb#c", "0-6" },
    { "a(?#note)+", "aa", "0-2" },
    { "(?P<word>\\w+) (?P=word) \\1", "a go GO go", "2-10" },
    { "(<)?a(?(1)>|!)", "a> <a>", "3-6" },
    { "(?<!not |yet )\\bsent", "not sent; sent", "10-14" },
    { "(?>a|ab)c|a++a", "abc aa", "none" },
    { "(?:a|ab){2}+c", "abac", "none" },
    { "(?:(?!\\bnot\\b).){0,500}done", "not done", "1-8" },
    { "(?=.*a)(?=.*b)", "xba", "0-0" },
    { "(?!.*a)(?=.*b)", "xab", "2-2" },
    { "(?=.*a)b", "xba", "1-2" },
    { "(?:a...|b).*c", "abc!!", "1-3" },
    { "(.).*\\1", "abcb", "1-4" },
    { "(?=.*?(\\w))(?=.*\\1\\1)", "abb", "1-1" },
    { "(?:a.*?b){2}", "a ba b", "0-6" },
};

START_TEST(finds_what_python_finds)
{
    for (unsigned extra = 0; extra <= PATTERN_NO_SHORTCUTS; extra += PATTERN_NO_SHORTCUTS) {
        struct pattern_match match =
            search(searches[_i][0], PATTERN_IGNORE_CASE | extra, searches[_i][1], PATTERN_BUDGET);

        ck_assert_int_ne(match.outcome, PATTERN_EXHAUSTED);
        ck_assert_str_eq(match.outcome == PATTERN_FOUND ? format("%zu-%zu", match.start, match.end)
                                                        : "none",
                         searches[_i][2]);
    }
}
END_TEST

static const char *const refusals[][2] = {
    { "é(a", "at character 2: this \"(\" has no \")\"" },
    { "a)", "at character 2: this \")\" has no \"(\"" },
    { "[]", "this \"[\" has no \"]\"" },
    { "a\\", "the pattern ends with a backslash" },
    { "\\p{L}", "bad escape \\p" },
    { "\\z", "bad escape \\z" },
    { "[\\B]", "bad escape \\B" },
    { "\\x{41}", "\\x takes 2 hexadecimal digits" },
    { "\\U00110000", "\\U00110000 is no character" },
    { "\\400", "the octal escape \\400 is over \\377" },
    { "[\\w-z]", "bad character range \\w-z" },
    { "[z-a]", "bad character range z-a" },
    { "(*FAIL)", "there is nothing to repeat" },
    { "\\b+", "there is nothing to repeat" },
    { "a{2}{3}", "a repeat follows a repeat" },
    { "a{3,2}", "a repeat's least count is above its greatest" },
    { "(?<=a|bc)", "a look-behind must have one fixed width" },
    { "(?<=(a)\\1)", "a group in the same look-behind" },
    { "(?<n>a)", "a named group is (?P<name>...)" },
    { "(?P<n>a)(?P<n>b)", "two groups are named \"n\"" },
    { "(a\\1)", "this refers to no group that ends before it" },
    { "(a)(?(1)b|c|d)", "a condition has more than two branches" },
    { "a(?i)", "flags for the whole pattern must come first" },
    { "(?au)", "these flags contradict each other" },
    { "(?-i)a", "expected a flag" },
    /* Python takes the rest. */
    { "\\N{EM DASH}", "\\N{NAME} is not supported" },
    { "(?ai)(a)\\1", "a back-reference that ignores case is not supported with (?a)" },
    { "a{65536}", "a repeat count is over the limit of 65535" },
    { "((ab){1000}){1000}", "have more than 200000 parts" },
};

static const char *refusal(const char *source)
{
    struct error err = { 0 };

    ck_assert_ptr_null(pattern_compile(source, 0, &err));
    return format("%s", err.message);
}

START_TEST(a_bad_pattern_is_refused_with_its_cause)
{
    assert_contains(refusal(refusals[_i][0]), refusals[_i][1]);
}
END_TEST

START_TEST(a_pattern_past_a_limit_is_refused)
{
    assert_contains(refusal(repeated("(?:", 5000)), "nested more than 50 deep");
    assert_contains(refusal(repeated("(a)", 501)), "more than 500 groups");
    assert_contains(refusal(repeated("a", PATTERN_MAX_LENGTH + 1)), "over the limit of 32768");
}
END_TEST

/* On 5,000 letters each does over a million steps' work, though most do little at any one start. */
static const char *const costly[] = {
    "(a|aa)+b",
    "\\w+b",
    "a++b",
    "a{4000}b",
    "(?=a*)b",
    "(a{1,20}).{0,20}\\1b",
    "(a|a)(a|a)(a|a)(a|a)(a|a)(a|a)(a|a)(a|a)(a|a)b",
};

START_TEST(the_budget_covers_the_whole_search)
{
    struct pattern_match match = search(costly[_i], 0, repeated("a", 5000), 1000000);

    ck_assert_int_eq(match.outcome, PATTERN_EXHAUSTED);
    ck_assert_uint_eq(match.steps, 1000000);
}
END_TEST

/* A change to this count changes scores. There is one step before the repeat, one for each
 * character that the search passes, and one for each try of what follows the repeat. */
START_TEST(steps_are_an_exact_count)
{
    ck_assert_uint_eq(search("xa+b", 0, "xaa", PATTERN_BUDGET).steps, 1 + 3 + 2);
    ck_assert_int_eq(search("xa+b", 0, "xaa", 6).outcome, PATTERN_MISSED);
    ck_assert_int_eq(search("xa+b", 0, "xaa", 5).outcome, PATTERN_EXHAUSTED);
}
END_TEST

static const char *const open_gaps[] = { "(?=.*a)(?=.*b)", "a.*b", "x|(a[\\s\\S]+?b)", ".*b" };

START_TEST(an_open_gap_is_searched_once)
{
    const char *subject = repeated("a", 1000);

    ck_assert_uint_lt(search(open_gaps[_i], 0, subject, PATTERN_BUDGET).steps, 10000);
    ck_assert_uint_gt(search(open_gaps[_i], PATTERN_NO_SHORTCUTS, subject, PATTERN_BUDGET).steps,
                      500000);
}
END_TEST

START_TEST(an_escaped_text_matches_only_itself)
{
    const char *text = "$1.5 (a|b) [c-d]{2}? ^\\w*+ #é\n";
    char *escaped = kept(pattern_escape(text));

    ck_assert_int_eq(search(format("(?x)^%s\\Z", escaped), 0, text, 100).outcome, PATTERN_FOUND);
    ck_assert_int_eq(search(kept(pattern_escape("1.5")), 0, "125", 100).outcome, PATTERN_MISSED);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, finds_what_python_finds, 0, ARRAY_LEN(searches));
    tcase_add_loop_test(tests, a_bad_pattern_is_refused_with_its_cause, 0, ARRAY_LEN(refusals));
    tcase_add_test(tests, a_pattern_past_a_limit_is_refused);
    tcase_add_loop_test(tests, the_budget_covers_the_whole_search, 0, ARRAY_LEN(costly));
    tcase_add_test(tests, steps_are_an_exact_count);
    tcase_add_loop_test(tests, an_open_gap_is_searched_once, 0, ARRAY_LEN(open_gaps));
    tcase_add_test(tests, an_escaped_text_matches_only_itself);
}
