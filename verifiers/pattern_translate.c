#include "verifiers/pattern_tree.h"

#include <ctype.h>
#include <sys/param.h>

/* PCRE2 writes a group out once for each count of its repeat. */
#define MAX_EXPANDED_PARTS 200000

#define WORD "\\p{L}\\p{N}_"
#define ASCII_WORD "0-9A-Z_a-z"
#define BEYOND "-\\x{10ffff}"

/* The inside of a class for each of CATEGORY_LETTERS, in Unicode and in ASCII. PCRE2's own \s and
 * \w are not Python's, and its \w changed in 10.43. */
static const char *const category_classes[][2] = {
    { "\\p{Nd}", "0-9" },
    { "\\P{Nd}", "\\x00-\\x2f\\x3a" BEYOND },
    { "\\x09-\\x0d\\x1c-\\x1f\\x85\\p{Z}", "\\x09-\\x0d\\x20" },
    { "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}\\p{Cf}\\p{Cs}\\p{Co}\\p{Cn}"
      "\\x00-\\x08\\x0e-\\x1b\\x7f-\\x84\\x86-\\x9f",
      "\\x00-\\x08\\x0e-\\x1f\\x21" BEYOND },
    { WORD, ASCII_WORD },
    { "\\p{Z}\\p{Po}\\p{Pd}\\p{Ps}\\p{Pe}\\p{Pi}\\p{Pf}\\p{C}\\p{M}\\p{S}"
      "\\x{203f}\\x{2040}\\x{2054}\\x{fe33}\\x{fe34}\\x{fe4d}-\\x{fe4f}\\x{ff3f}",
      "\\x00-\\x2f\\x3a-\\x40\\x5b-\\x5e\\x60\\x7b" BEYOND },
};

/* Letters that Python takes as one when it ignores case, and PCRE2 does not. */
static const uint32_t same_letters[][5] = {
    { 'I', 'i', 0x130, 0x131 },
    { 0x390, 0x1FD3 },
    { 0x3B0, 0x1FE3 },
    { 0xFB05, 0xFB06 },
};

struct writer {
    struct buf *out;
    bool captures;
    unsigned next_memo;
};

static void write_node(struct writer *w, const struct node *node, bool outermost);

static bool folds_unicode(unsigned flags)
{
    return (flags & (FLAG_IGNORE_CASE | FLAG_ASCII)) == FLAG_IGNORE_CASE;
}

static void write_character(struct buf *out, uint32_t c)
{
    if (c < 0x80 && isalnum((int)c)) {
        buf_add_char(out, (char)c);
        return;
    }
    buf_add_string(out, "\\x{");
    for (int shift = (31 - __builtin_clz(c | 1)) / 4 * 4; shift >= 0; shift -= 4)
        buf_add_char(out, "0123456789abcdef"[c >> shift & 15]);
    buf_add_char(out, '}');
}

static void write_range(struct buf *out, uint32_t first, uint32_t last)
{
    if (first <= last)
        write_character(out, first);
    if (first < last) {
        buf_add_char(out, '-');
        write_character(out, last);
    }
}

static bool set_holds_any(const struct node *set, const uint32_t *letters)
{
    for (; *letters; letters++)
        for (size_t i = 0; i < set->range_count; i++)
            if (set->ranges[i].first <= *letters && *letters <= set->ranges[i].last)
                return true;
    return false;
}

/* The other cases that PCRE2 will not add by itself. */
static void write_other_cases(struct buf *out, const struct node *set)
{
    for (size_t i = 0; folds_unicode(set->flags) && i < ARRAY_LEN(same_letters); i++)
        if (set_holds_any(set, same_letters[i]))
            for (const uint32_t *letter = same_letters[i]; *letter; letter++)
                write_range(out, *letter, *letter);
    if (!(set->flags & FLAG_IGNORE_CASE) || !(set->flags & FLAG_ASCII))
        return;
    for (uint32_t upper = 'A'; upper <= 'Z'; upper++)
        if (set_holds_any(set, (const uint32_t[]){ upper, upper + 'a' - 'A', 0 }))
            buf_printf(out, "%c%c", (int)upper, tolower((int)upper));
}

/* ".", or a class such as [\s\S]. */
static bool matches_anything(const struct node *node)
{
    if (node->kind != NODE_SET)
        return false;
    if (node->negated)
        return !node->categories && !node->range_count;
    return node->categories & node->categories >> 1 & 0x15;
}

static void write_set(struct buf *out, const struct node *set)
{
    AUTO_BUF struct buf extra = { 0 };
    bool literal;

    if (matches_anything(set)) {
        buf_add_char(out, '.');
        return;
    }
    write_other_cases(&extra, set);
    for (size_t i = 0; i < ARRAY_LEN(category_classes); i++)
        if (set->categories & 1U << i)
            buf_add_string(&extra, category_classes[i][!!(set->flags & FLAG_ASCII)]);
    literal = !extra.len && !set->negated && set->range_count == 1 &&
              set->ranges[0].first == set->ranges[0].last;
    buf_add_string(out, literal ? "" : set->negated ? "[^" : "[");
    for (size_t i = 0; i < set->range_count; i++)
        write_range(out, set->ranges[i].first, set->ranges[i].last);
    buf_add_string(out, buf_string(&extra));
    buf_add_string(out, literal ? "" : "]");
}

static void write_anchor(struct buf *out, const struct node *anchor)
{
    const char *word = anchor->flags & FLAG_ASCII ? "[" ASCII_WORD "]" : "[" WORD "]";
    bool lines = anchor->flags & FLAG_MULTILINE;

    if (anchor->symbol == 'b')
        buf_printf(out, "(?(?<=%s)(?!%s)|(?=%s))", word, word, word);
    else if (anchor->symbol == 'B') /* Python's does not match in an empty subject */
        buf_printf(out, "(?(?<=%s)(?=%s)|(?!%s|\\A\\z))", word, word, word);
    else if (anchor->symbol == '$')
        buf_add_string(out, lines ? "(?![^\\n])" : "(?=\\n?\\z)");
    else if (anchor->symbol == '^' && lines)
        buf_add_string(out, "(?<![^\\n])");
    else
        buf_add_string(out, anchor->symbol == 'Z' ? "\\z" : "\\A");
}

/* ".*", ".+?" and their like: from one place they reach all that they reach from a later one. */
static bool is_open_gap(const struct node *node)
{
    return node->kind == NODE_REPEAT && node->max == UNBOUNDED && node->symbol != '+' &&
           matches_anything(node->children[0]);
}

/* Whether a match anywhere implies one at the start, as with "(?=.*a)(?=.*b)". */
static bool matches_at_start_if_at_all(const struct node *sequence)
{
    for (size_t i = 0; i < sequence->count; i++) {
        const struct node *item = sequence->children[i];

        if (item->kind != NODE_AHEAD || item->negated)
            return is_open_gap(item);
        for (size_t j = 0; j < item->count; j++)
            if (!matches_at_start_if_at_all(item->children[j]))
                return false;
    }
    return true;
}

/* A callout stands on either side, to count the characters between and each retreat. */
static void write_repeat(struct writer *w, const struct node *repeat, bool outermost)
{
    const struct node *item = repeat->children[0];

    if (outermost && is_open_gap(repeat) && w->next_memo < CALLOUT_REFERENCE)
        buf_printf(w->out, "(?C%u)", w->next_memo++);
    /* A run that falls short of min reaches no callout, so it is paid for beforehand. */
    buf_printf(w->out, "(?C%d)", 31 - __builtin_clz(MAX(repeat->min, 1)));
    if (item->kind == NODE_SET) {
        write_set(w->out, item);
    } else {
        /* Python never goes back into an earlier round of a possessive repeat. */
        buf_add_string(w->out, repeat->symbol == '+' ? "(?>(?C0)" : "(?:(?C0)");
        write_node(w, item, false);
        buf_add_char(w->out, ')');
    }
    buf_printf(w->out, "{%u,", repeat->min);
    if (repeat->max != UNBOUNDED)
        buf_printf(w->out, "%u", repeat->max);
    buf_printf(w->out, "}%.1s(?C0)", &repeat->symbol);
}

static void write_opener(struct writer *w, const struct node *group)
{
    if (group->kind == NODE_CONDITION)
        buf_printf(w->out, "(?(%zu)", group->group);
    else if (group->kind == NODE_ATOMIC)
        buf_add_string(w->out, "(?>");
    else if (group->kind != NODE_GROUP)
        buf_printf(w->out, "(?%s%c", group->kind == NODE_BEHIND ? "<" : "",
                   group->negated ? '!' : '=');
    else if (group->group && w->captures)
        buf_add_char(w->out, '(');
    else
        buf_add_string(w->out, folds_unicode(group->flags) ? "(?i:" : "(?-i:");
}

/* outermost says that what follows the node is always the same, and is all that is left to match:
 * no repeat, look-around or atomic group is around it, and nothing refers to a capture. */
static void write_node(struct writer *w, const struct node *node, bool outermost)
{
    if (node->kind == NODE_SET) {
        write_set(w->out, node);
    } else if (node->kind == NODE_ANCHOR) {
        write_anchor(w->out, node);
    } else if (node->kind == NODE_REFERENCE) {
        buf_printf(w->out, "(?C%d)\\g{%zu}", CALLOUT_REFERENCE, node->group);
    } else if (node->kind == NODE_REPEAT) {
        write_repeat(w, node, outermost);
    } else if (node->kind == NODE_SEQUENCE) {
        for (size_t i = 0; i < node->count; i++)
            write_node(w, node->children[i], outermost);
    } else {
        write_opener(w, node);
        for (size_t i = 0; i < node->count; i++) {
            buf_add_string(w->out, i ? "|" : "");
            write_node(w, node->children[i], outermost && node->kind == NODE_GROUP);
        }
        buf_add_string(w->out, node->count > 1 ? ")(?C0)" : ")");
    }
}

static uint64_t expanded_parts(const struct node *node)
{
    uint64_t parts = 1 + node->range_count;

    for (size_t i = 0; i < node->count; i++)
        parts += expanded_parts(node->children[i]);
    if (node->kind == NODE_REPEAT && node->children[0]->kind != NODE_SET)
        parts *= MAX(node->max == UNBOUNDED ? node->min : node->max, 1);
    return MIN(parts, MAX_EXPANDED_PARTS + 1);
}

int pattern_translate(const struct pattern_tree *tree, bool shortcuts, struct buf *out,
                      struct error *err)
{
    struct writer w = { .out = out, .captures = tree->has_references, .next_memo = CALLOUT_MEMO };
    const struct node *root = tree->root;

    if (expanded_parts(root) > MAX_EXPANDED_PARTS)
        return error_set(err, "its repeated groups, written out, have more than %d parts",
                         MAX_EXPANDED_PARTS);
    /* With a reference, what can follow depends on more than the place that was reached. */
    shortcuts = shortcuts && !tree->has_references;
    buf_add_string(out, folds_unicode(root->flags) ? "(?i)" : "");
    for (size_t i = 0; i < root->count; i++) {
        buf_add_string(out, i ? "|" : "");
        if (shortcuts && matches_at_start_if_at_all(root->children[i]))
            buf_add_string(out, "\\A");
        write_node(&w, root->children[i], shortcuts);
    }
    return 0;
}
