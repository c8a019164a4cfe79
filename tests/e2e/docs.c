/* The pages of the manual, held to one another and to the program. */
#include "tests/support/trajrun.h"

#include <ctype.h>

/* The anchor that a heading gets: lower case, with hyphens for spaces and no other punctuation. */
static char *anchor_of(const char *heading)
{
    char *anchor = format("%s", heading + strspn(heading, "# "));
    char *end = anchor;

    for (const char *c = anchor; *c; c++)
        if (*c == ' ')
            *end++ = '-';
        else if (isalnum((unsigned char)*c) || strchr("-_", *c))
            *end++ = (char)tolower((unsigned char)*c);
    *end = '\0';
    return anchor;
}

static bool has_anchor(const char *page, const char *anchor)
{
    char *text = read_text(page);
    bool in_code = false;

    for (char *line; (line = strsep(&text, "\n"));) {
        in_code ^= starts_with(line, "```");
        if (!in_code && *line == '#' && streq(anchor_of(line), anchor))
            return true;
    }
    return false;
}

/* Returns how many links it followed. */
static int follow_links(const char *page)
{
    int folder_len = (int)(strrchr(page, '/') - page);
    int count = 0;

    for (const char *at = read_text(page); (at = strstr(at, "](")); at += 2) {
        char *anchor = format("%.*s", (int)strcspn(at + 2, ")"), at + 2);
        const char *file = strsep(&anchor, "#");
        const char *target = *file ? format("%.*s/%s", folder_len, page, file) : page;

        if (strstr(file, "://"))
            continue;
        ck_assert_msg(file_exists(AT_FDCWD, target), "%s links to a missing %s", page, file);
        ck_assert_msg(!anchor || has_anchor(target, anchor), "%s links to a missing %s#%s", page,
                      file, anchor);
        count++;
    }
    return count;
}

START_TEST(every_link_leads_somewhere)
{
    char *pages = shell("cd '" SOURCE_DIR "'; find \"$PWD\"/*.md \"$PWD/docs\" -name '*.md'");
    int count = 0;

    for (char *page; (page = strsep(&pages, "\n")) && *page;)
        count += follow_links(page);
    ck_assert_int_gt(count, 100);
}
END_TEST

START_TEST(the_index_names_every_reference_page)
{
    const char *index = read_text(SOURCE_DIR "/docs/reference/README.md");
    char *pages = shell("ls '" SOURCE_DIR "/docs/reference' | grep -vx README.md");

    for (char *page; (page = strsep(&pages, "\n")) && *page;)
        assert_contains(index, format("](%s)", page));
}
END_TEST

/* A page's block of that language, counting from 0. */
static char *code_block(const char *page, const char *language, int number)
{
    const char *fence = format("```%s\n", language);
    const char *start = read_text(format(SOURCE_DIR "/docs/%s", page));

    for (int i = 0; i <= number; i++) {
        start = strstr(start, fence);
        ck_assert_ptr_nonnull(start);
        start += strlen(fence);
    }
    return format("%.*s", (int)(strstr(start, "```") - start), start);
}

START_TEST(the_authors_first_try_fails_check)
{
    struct invocation checked;

    write_text("suite/scenarios/fee.yaml", code_block("author.md", "yaml", 0));
    write_text("suite/fixtures/fee/inbox.json", code_block("author.md", "json", 0));
    checked = TRAJRUN("check", "--suite", "suite");
    assert_exit(checked, 1);
    assert_contains(checked.out, "the blind cheat scores 1");
}
END_TEST

START_TEST(the_example_workplaces_pass_check)
{
    struct invocation checked;

    write_text("suite/scenarios/fee.yaml", code_block("author.md", "yaml", 1));
    write_text("suite/fixtures/fee/inbox.json", code_block("author.md", "json", 0));
    shell("sed -i 's/4200/{{FEE}}/' suite/fixtures/fee/inbox.json");
    write_text("suite/scenarios/stock.yaml", code_block("reference/office.md", "yaml", 2));
    checked = TRAJRUN("check", "--suite", "suite");
    assert_exit(checked, 0);
    assert_contains(checked.out, "2 ok, 0 failed; 0 warnings");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_link_leads_somewhere);
    tcase_add_test(tests, the_index_names_every_reference_page);
    tcase_add_test(tests, the_authors_first_try_fails_check);
    tcase_add_test(tests, the_example_workplaces_pass_check);
}
