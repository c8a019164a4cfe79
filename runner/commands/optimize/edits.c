#include "runner/commands/optimize/edits.h"

#include "common/text.h"
#include "runner/pack/sections.h"

#include <ctype.h>
#include <sys/param.h>

/* Past this many pairs of lines, all between the first and the last change is one edit. */
#define MOST_CELLS ((size_t)16000000)

#define CONTEXT_LINES ((size_t)3)
/* A shorter line was not wrapped. */
enum { WRAP_WIDTH = 64 };

static void split_lines(const char *text, struct strlist *lines)
{
    while (*text) {
        size_t len = strcspn(text, "\n");

        strlist_adopt(lines, xstrndup(text, len));
        text += len + (text[len] == '\n');
    }
}

static void add_edit(struct edits *edits, struct edit edit)
{
    if (edit.removed || edit.added)
        *ARRAY_PUSH(edits->items, edits->count) = edit;
}

/* By the longest common subsequence of the lines in whole. */
static void align(struct edits *edits, struct edit whole)
{
    char **old = edits->old.items + whole.start;
    char **new = edits->new.items + whole.from;
    size_t width = whole.added + 1;
    AUTO_FREE uint16_t *common = xcalloc((whole.removed + 1) * width, sizeof(*common));
    struct edit open = { whole.start, 0, whole.from, 0 };

    for (size_t i = whole.removed; i-- > 0;)
        for (size_t j = whole.added; j-- > 0;)
            common[i * width + j] =
                (uint16_t)(streq(old[i], new[j])
                               ? common[(i + 1) * width + j + 1] + 1
                               : MAX(common[(i + 1) * width + j], common[i * width + j + 1]));
    for (size_t i = 0, j = 0; i < whole.removed || j < whole.added;) {
        if (i < whole.removed && j < whole.added && streq(old[i], new[j])) {
            add_edit(edits, open);
            open = (struct edit){ whole.start + ++i, 0, whole.from + ++j, 0 };
        } else if (j == whole.added || (i < whole.removed &&
                                        common[(i + 1) * width + j] >= common[i * width + j + 1])) {
            i++;
            open.removed++;
        } else {
            j++;
            open.added++;
        }
    }
    add_edit(edits, open);
}

static struct edits compare(const char *old, const char *new)
{
    struct edits edits = { 0 };
    struct edit rest;

    split_lines(old, &edits.old);
    split_lines(new, &edits.new);
    rest = (struct edit){ 0, edits.old.count, 0, edits.new.count };
    while (rest.removed && rest.added &&
           streq(edits.old.items[rest.start], edits.new.items[rest.from]))
        rest = (struct edit){ rest.start + 1, rest.removed - 1, rest.from + 1, rest.added - 1 };
    if (rest.removed && rest.added && rest.removed * rest.added <= MOST_CELLS)
        align(&edits, rest);
    else
        add_edit(&edits, rest);
    return edits;
}

static bool starts_item(const char *line)
{
    size_t digits = strspn(line, "0123456789");

    return line[digits] && strchr(digits ? ".)" : "-*+", line[digits]) && line[digits + 1] == ' ';
}

/* Whether a rule begins at that line, which is not the first. */
static bool starts_rule(char *const *lines, size_t at)
{
    const char *before = lines[at - 1];

    if (text_is_blank(lines[at]) || isspace((unsigned char)*lines[at]) || ends_with(before, ":"))
        return false;
    return starts_item(lines[at]) || text_is_blank(before) || *before == '#' ||
           strchr(".!?", before[strlen(before) - 1]) ||
           (isupper((unsigned char)*lines[at]) && strlen(before) < WRAP_WIDTH &&
            !ends_with(before, ","));
}

/* How many of the lines belong to the first rule or section. Blank lines go with what follows them.
 */
static size_t first_part(char *const *lines, size_t count)
{
    bool in_section = false;
    size_t end = 0; /* past the last line of text */

    for (size_t i = 0; i < count; i++)
        if (strstr(lines[i], "```") || strstr(lines[i], "~~~") || streq(lines[i], "---"))
            return count;
    for (size_t i = 0; i < count; i++) {
        if (end &&
            (*lines[i] == '#' ? *lines[end - 1] != '#' : !in_section && starts_rule(lines, i)))
            return end;
        in_section |= *lines[i] == '#';
        end = text_is_blank(lines[i]) ? end : i + 1;
    }
    return count;
}

static void add_parts(struct edits *edits, struct edit edit)
{
    while (edit.removed && edit.added) {
        size_t removed = first_part(edits->old.items + edit.start, edit.removed);
        size_t added = first_part(edits->new.items + edit.from, edit.added);

        add_edit(edits, (struct edit){ edit.start, removed, edit.from, added });
        edit = (struct edit){ edit.start + removed, edit.removed - removed, edit.from + added,
                              edit.added - added };
    }
    for (size_t part; edit.added; edit.from += part, edit.added -= part) {
        part = first_part(edits->new.items + edit.from, edit.added);
        add_edit(edits, (struct edit){ edit.start, 0, edit.from, part });
    }
    for (size_t part; edit.removed; edit.start += part, edit.removed -= part) {
        part = first_part(edits->old.items + edit.start, edit.removed);
        add_edit(edits, (struct edit){ edit.start, part, edit.from, 0 });
    }
}

static bool are_blank(const struct strlist *lines, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        if (!text_is_blank(lines->items[i]))
            return false;
    return true;
}

struct edits edits_between(const char *old, const char *new)
{
    struct edits edits = compare(old, new);
    AUTO_FREE struct edit *whole = TAKE_PTR(edits.items);
    size_t count = edits.count;

    edits.count = 0;
    for (size_t i = 0; i < count; i++)
        if (!are_blank(&edits.old, whole[i].start, whole[i].removed) ||
            !are_blank(&edits.new, whole[i].from, whole[i].added))
            add_parts(&edits, whole[i]);
    return edits;
}

/* How many lines start before that place. */
static size_t lines_before(const char *text, size_t end)
{
    size_t count = 0;

    for (size_t i = 0; i < end; i++)
        count += !i || text[i - 1] == '\n';
    return count;
}

struct edits edits_to_prune(const char *text)
{
    AUTO(sections_free) struct sections sections = sections_of(text, 0);
    struct edits edits = { 0 };
    size_t first = lines_before(text, (size_t)(sections_skip_front_matter(text) - text));

    split_lines(text, &edits.old);
    for (size_t i = 0; sections.count > 1 && i < sections.count; i++) {
        size_t start = lines_before(text, sections.items[i].start);

        add_edit(&edits, (struct edit){ start, lines_before(text, sections.items[i].start +
                                                                      sections.items[i].size) -
                                                   start });
    }
    while (first < edits.old.count &&
           (*edits.old.items[first] == '#' || text_is_blank(edits.old.items[first])))
        first++;
    if (sections.count < 2)
        add_parts(&edits, (struct edit){ first, edits.old.count - first });
    return edits;
}

void edits_free(struct edits *edits)
{
    strlist_free(&edits->old);
    strlist_free(&edits->new);
    free(TAKE_PTR(edits->items));
}

static void add_lines(struct buf *out, const char *lead, const struct strlist *lines, size_t first,
                      size_t count)
{
    for (size_t i = first; i < first + count; i++)
        buf_printf(out, "%s%s\n", lead, lines->items[i]);
}

char *edits_apply(const struct edits *edits, const bool *takes)
{
    struct buf out = { 0 };
    size_t next = 0;

    for (size_t i = 0; i < edits->count; i++) {
        const struct edit *edit = &edits->items[i];

        if (!takes[i])
            continue;
        add_lines(&out, "", &edits->old, next, edit->start - next);
        add_lines(&out, "", &edits->new, edit->from, edit->added);
        next = edit->start + edit->removed;
    }
    add_lines(&out, "", &edits->old, next, edits->old.count - next);
    return buf_take(&out);
}

/* Where a line of the old text is in the new one; SIZE_MAX if it is gone. Past the last is past the
 * last. */
static size_t follow_line(const struct edits *edits, size_t line)
{
    size_t moved = line;

    for (size_t i = 0; i < edits->count && edits->items[i].start <= line; i++) {
        if (line < edits->items[i].start + edits->items[i].removed)
            return SIZE_MAX;
        moved = moved + edits->items[i].added - edits->items[i].removed;
    }
    return moved;
}

/* Where the lines that the edit removes are in the new text, if they are there just once; or else
 * SIZE_MAX. */
static size_t find_removed(const struct edits *others, const struct edit *edit)
{
    size_t found = SIZE_MAX;
    size_t count = 0;

    for (size_t at = 0; edit->removed && at + edit->removed <= others->new.count; at++) {
        size_t same = 0;

        while (same < edit->removed &&
               streq(others->new.items[at + same], others->old.items[edit->start + same]))
            same++;
        count += same == edit->removed;
        found = same == edit->removed ? at : found;
    }
    return count == 1 ? found : SIZE_MAX;
}

/* Where an edit of the old text goes in the new one, or SIZE_MAX. A blank line matches any other,
 * so a paragraph may seem to be split from the one that leads it. */
static size_t follow_edit(const struct edits *others, const struct edit *edit)
{
    size_t start = follow_line(others, edit->start);

    for (size_t i = 0; i < MAX(edit->removed, 1U); i++)
        if (start == SIZE_MAX || follow_line(others, edit->start + i) != start + i)
            return find_removed(others, edit);
    return start;
}

static bool adds_line_of(const struct edits *own, const struct edit *edit,
                         const struct strlist *onto)
{
    for (size_t i = edit->from; i < edit->from + edit->added; i++) {
        const char *line = own->new.items[i];

        if (!text_is_blank(line) && strlist_has(onto, line) && !strlist_has(&own->old, line))
            return true;
    }
    return false;
}

char *edits_carry(const char *old, const char *new, const char *onto)
{
    AUTO_EDITS struct edits own = compare(old, new);
    AUTO_EDITS struct edits others = compare(old, onto);
    AUTO_FREE bool *takes = xcalloc(own.count + 1, sizeof(*takes));
    size_t next = 0;

    for (size_t i = 0; i < own.count; i++) {
        struct edit *edit = &own.items[i];
        size_t start = follow_edit(&others, edit);

        if (start == SIZE_MAX || start < next || adds_line_of(&own, edit, &others.new))
            return NULL;
        edit->start = start;
        next = start + edit->removed;
        takes[i] = true;
    }
    return edits_apply(&(struct edits){ others.new, own.new, own.items, own.count }, takes);
}

static void add_text_lines(struct buf *out, const char *lead, const struct strlist *lines,
                           size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        add_lines(out, lead, lines, i, !text_is_blank(lines->items[i]));
}

char *edits_summary(const char *old, const char *new)
{
    AUTO_EDITS struct edits edits = compare(old, new);
    struct buf out = { 0 };

    for (size_t i = 0; i < edits.count; i++) {
        add_text_lines(&out, "-", &edits.old, edits.items[i].start, edits.items[i].removed);
        add_text_lines(&out, "+", &edits.new, edits.items[i].from, edits.items[i].added);
    }
    return buf_take(&out);
}

bool edits_are_none(const char *old, const char *new)
{
    AUTO_FREE char *summary = edits_summary(old, new);

    return !*summary;
}

/* A last line with no line feed is another line than the same with one. */
static char *mark_end(const char *text)
{
    return xasprintf("%s%s", text,
                     !*text || ends_with(text, "\n") ? "" : "\r\\ No newline at end of file");
}

static void add_range(struct buf *out, char sign, size_t first, size_t count)
{
    buf_printf(out, " %c%zu", sign, first + (count > 0));
    if (count != 1)
        buf_printf(out, ",%zu", count);
}

/* Adds the edits from first on whose contexts touch. Returns the one after them. */
static const struct edit *add_hunk(struct buf *out, const struct edits *edits,
                                   const struct edit *first)
{
    const struct edit *last = first;
    size_t before = MIN(first->start, CONTEXT_LINES);
    size_t next = first->start - before;
    size_t after;

    while (last + 1 < edits->items + edits->count &&
           last[1].start <= last->start + last->removed + 2 * CONTEXT_LINES)
        last++;
    after = MIN(edits->old.count - last->start - last->removed, CONTEXT_LINES);
    buf_add_string(out, "@@");
    add_range(out, '-', next, before + last->start + last->removed - first->start + after);
    add_range(out, '+', first->from - before,
              before + last->from + last->added - first->from + after);
    buf_add_string(out, " @@\n");
    for (const struct edit *edit = first; edit <= last; edit++) {
        add_lines(out, " ", &edits->old, next, edit->start - next);
        add_lines(out, "-", &edits->old, edit->start, edit->removed);
        add_lines(out, "+", &edits->new, edit->from, edit->added);
        next = edit->start + edit->removed;
    }
    add_lines(out, " ", &edits->old, next, after);
    return last + 1;
}

char *edits_patch(const char *old, const char *new)
{
    AUTO_FREE char *marked_old = mark_end(old);
    AUTO_FREE char *marked_new = mark_end(new);
    AUTO_EDITS struct edits edits = compare(marked_old, marked_new);
    struct buf out = { 0 };

    if (!edits.count)
        return xstrdup("");
    buf_add_string(&out, "--- a/SKILL.md\n+++ b/SKILL.md\n");
    for (const struct edit *edit = edits.items; edit < edits.items + edits.count;)
        edit = add_hunk(&out, &edits, edit);
    for (char *at = out.data; (at = strstr(at, "\r\\ No newline"));)
        *at = '\n';
    return buf_take(&out);
}
