#include "verifiers/pattern_scan.h"

#include <ctype.h>
#include <sys/param.h>

#define MAX_DEPTH 50
#define MAX_GROUPS 500

/* How many characters a part of a pattern can match. */
struct width {
    uint64_t least;
    uint64_t most;
};

struct group {
    char *name; /* may be NULL */
    bool closed;
    struct width width;
};

struct parser {
    struct scanner scanner;
    struct pattern_tree *tree;
    struct group *groups; /* group N is at N - 1 */
    size_t group_count;
    size_t first_group_behind; /* inside a look-behind, the first group it can hold; else 0 */
    int depth;
};

static int parse_alternatives(struct parser *p, struct node *parent, const char *opening);

static void add_child(struct node *parent, struct node *child)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
    *ARRAY_PUSH(parent->children, parent->count) = child;
}

static struct node *add_node(struct parser *p, struct node *parent, enum node_kind kind)
{
    struct node *node = xcalloc(1, sizeof(*node));

    node->kind = kind;
    node->older = p->tree->newest;
    p->tree->newest = node;
    if (parent) {
        node->flags = parent->flags;
        add_child(parent, node);
    }
    return node;
}

static struct width measure(const struct parser *p, const struct node *node)
{
    struct width total = { 0 };

    if (node->kind == NODE_SET)
        return (struct width){ 1, 1 };
    if (node->kind == NODE_REFERENCE)
        return p->groups[node->group - 1].width;
    if (node->kind == NODE_AHEAD || node->kind == NODE_BEHIND)
        return total;
    for (size_t i = 0; i < node->count; i++) {
        struct width part = measure(p, node->children[i]);

        if (node->kind == NODE_SEQUENCE)
            total = (struct width){ total.least + part.least, total.most + part.most };
        else if (node->kind == NODE_REPEAT)
            total = (struct width){ part.least * node->min, part.most * node->max };
        else
            total = (struct width){ i ? MIN(total.least, part.least) : part.least,
                                    MAX(total.most, part.most) };
    }
    if (node->kind == NODE_CONDITION && node->count == 1)
        total.least = 0;
    return (struct width){ MIN(total.least, UNBOUNDED), MIN(total.most, UNBOUNDED) };
}

/* Reads a name and the closer after it. The caller frees the result. */
static char *parse_name(struct parser *p, const char *closer)
{
    struct scanner *s = &p->scanner;
    const char *start = s->at;

    while (isalnum((unsigned char)*s->at) || *s->at == '_' || (unsigned char)*s->at > 0xC0 ||
           (s->at > start && ((unsigned char)*s->at & 0xC0) == 0x80))
        s->at++;
    if (s->at > start && scan_accept(s, closer))
        return xstrndup(start, (size_t)(s->at - start) - 1);
    scan_error(s, s->at, "expected a group's name and then \"%s\"", closer);
    return NULL;
}

/* 0 if there is none. */
static size_t group_named(const struct parser *p, const char *name)
{
    for (size_t i = 0; i < p->group_count; i++)
        if (streq(p->groups[i].name, name))
            return i + 1;
    return 0;
}

static int refer(struct parser *p, struct node *node, size_t group, const char *place)
{
    if (!group || group > p->group_count || !p->groups[group - 1].closed)
        return scan_fail(&p->scanner, place, "this refers to no group that ends before it");
    if (p->first_group_behind && group >= p->first_group_behind)
        return scan_fail(&p->scanner, place, "this refers to a group in the same look-behind");
    if (node->kind == NODE_REFERENCE && node->flags & FLAG_ASCII && node->flags & FLAG_IGNORE_CASE)
        return scan_fail(&p->scanner, place,
                         "a back-reference that ignores case is not supported with (?a)");
    node->group = group;
    p->tree->has_references = true;
    return 0;
}

/* The cursor is past "(?P=" or "(?(". */
static int parse_named_reference(struct parser *p, struct node *node, const char *opening)
{
    AUTO_FREE char *name = parse_name(p, ")");

    if (!name)
        return -1;
    if (node->kind == NODE_CONDITION && !name[strspn(name, "0123456789")])
        return refer(p, node, strtoul(name, NULL, 10), opening);
    return refer(p, node, group_named(p, name), opening);
}

static int parse_capture(struct parser *p, struct node *node, const char *opening)
{
    AUTO_FREE char *name = NULL;

    if (scan_accept(&p->scanner, "?P<") && !(name = parse_name(p, ">")))
        return -1;
    if (name && isdigit((unsigned char)*name))
        return scan_fail(&p->scanner, opening, "a group's name cannot start with a digit");
    if (group_named(p, name))
        return scan_fail(&p->scanner, opening, "two groups are named \"%.100s\"", name);
    if (p->group_count == MAX_GROUPS)
        return scan_fail(&p->scanner, opening, "there are more than %d groups", MAX_GROUPS);
    ARRAY_PUSH(p->groups, p->group_count)->name = TAKE_PTR(name);
    node->group = p->group_count;
    if (parse_alternatives(p, node, opening) < 0)
        return -1;
    p->groups[node->group - 1].closed = true;
    p->groups[node->group - 1].width = measure(p, node);
    return 0;
}

static int parse_look_behind(struct parser *p, struct node *node, const char *opening)
{
    size_t outer = p->first_group_behind;
    struct node contents;
    struct width width;

    p->first_group_behind = outer ? outer : p->group_count + 1;
    if (parse_alternatives(p, node, opening) < 0)
        return -1;
    p->first_group_behind = outer;
    contents = *node;
    contents.kind = NODE_GROUP;
    width = measure(p, &contents);
    if (width.least != width.most)
        return scan_fail(&p->scanner, opening, "a look-behind must have one fixed width");
    return 0;
}

static int parse_condition(struct parser *p, struct node *node, const char *opening)
{
    if (parse_named_reference(p, node, opening) < 0 || parse_alternatives(p, node, opening) < 0)
        return -1;
    if (node->count > 2)
        return scan_fail(&p->scanner, opening, "a condition has more than two branches");
    return 0;
}

/* "(?i:...)", or "(?i)" for the whole pattern. */
static int parse_flag_group(struct parser *p, struct node *sequence, const char *opening)
{
    struct node *root = p->tree->root;
    unsigned flags = sequence->flags;

    if (scan_flags(&p->scanner, &flags) < 0)
        return -1;
    if (scan_accept(&p->scanner, ":")) {
        struct node *group = add_node(p, sequence, NODE_GROUP);

        group->flags = flags;
        return parse_alternatives(p, group, opening);
    }
    if (sequence != root->children[0] || sequence->count)
        return scan_fail(&p->scanner, opening, "flags for the whole pattern must come first");
    if (root->flags & ~flags)
        return scan_fail(&p->scanner, opening, "these flags contradict earlier ones");
    p->scanner.at++;
    root->flags = sequence->flags = flags;
    return 0;
}

static int parse_group(struct parser *p, struct node *sequence)
{
    static const struct {
        const char *opener;
        enum node_kind kind;
        int (*parse)(struct parser *p, struct node *node, const char *opening);
    } forms[] = {
        { "?:", NODE_GROUP, parse_alternatives },  { "?>", NODE_ATOMIC, parse_alternatives },
        { "?=", NODE_AHEAD, parse_alternatives },  { "?!", NODE_AHEAD, parse_alternatives },
        { "?<=", NODE_BEHIND, parse_look_behind }, { "?<!", NODE_BEHIND, parse_look_behind },
        { "?(", NODE_CONDITION, parse_condition }, { "?P=", NODE_REFERENCE, parse_named_reference },
    };
    struct scanner *s = &p->scanner;
    const char *opening = s->at++;

    if (*s->at != '?' || starts_with(s->at, "?P<"))
        return parse_capture(p, add_node(p, sequence, NODE_GROUP), opening);
    if (scan_accept(s, "?#"))
        return scan_past(s, ')') ? 0 : scan_fail(s, opening, "this comment has no \")\"");
    for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
        if (scan_accept(s, forms[i].opener)) {
            struct node *node = add_node(p, sequence, forms[i].kind);

            node->negated = ends_with(forms[i].opener, "!");
            return forms[i].parse(p, node, opening);
        }
    }
    s->at++;
    return parse_flag_group(p, sequence, opening);
}

/* Makes the sequence's last item the child of a repeat. */
static int add_repeat(struct parser *p, struct node *sequence, struct range bounds,
                      const char *place)
{
    struct node *item = sequence->count ? sequence->children[sequence->count - 1] : NULL;
    struct node *repeat;

    if (!item || item->kind == NODE_ANCHOR)
        return scan_fail(&p->scanner, place, "there is nothing to repeat");
    if (item->kind == NODE_REPEAT)
        return scan_fail(&p->scanner, place, "a repeat follows a repeat");
    repeat = add_node(p, NULL, NODE_REPEAT);
    repeat->min = bounds.first;
    repeat->max = bounds.last;
    repeat->symbol = scan_one_of(&p->scanner, "?+");
    add_child(repeat, item);
    sequence->children[sequence->count - 1] = repeat;
    return 0;
}

static int parse_numbered_reference(struct parser *p, struct node *node)
{
    struct scanner *s = &p->scanner;
    const char *start = s->at;
    size_t group = (size_t)(start[1] - '0');

    s->at += 2;
    if (isdigit((unsigned char)*s->at))
        group = group * 10 + (size_t)(*s->at++ - '0');
    return refer(p, node, group, start);
}

static int parse_item(struct parser *p, struct node *sequence)
{
    struct scanner *s = &p->scanner;
    const char *start = s->at;
    bool escape = start[0] == '\\' && start[1];
    struct range bounds = { 0 };
    int repeats = scan_bounds(s, &bounds.first, &bounds.last);
    struct node *set;

    if (repeats)
        return repeats < 0 ? -1 : add_repeat(p, sequence, bounds, start);
    if (*start == '(')
        return parse_group(p, sequence);
    if (*start == '^' || *start == '$' || (escape && strchr("AZbB", start[1]))) {
        add_node(p, sequence, NODE_ANCHOR)->symbol = start[escape];
        s->at += 1 + escape;
        return 0;
    }
    if (escape && isdigit((unsigned char)start[1]) && !scan_is_octal_escape(start))
        return parse_numbered_reference(p, add_node(p, sequence, NODE_REFERENCE));
    set = add_node(p, sequence, NODE_SET);
    if (!scan_accept(s, "."))
        return scan_set(s, set);
    set->negated = true;
    if (!(set->flags & FLAG_DOTALL))
        *ARRAY_PUSH(set->ranges, set->range_count) = (struct range){ '\n', '\n' };
    return 0;
}

static int parse_sequence(struct parser *p, struct node *sequence)
{
    struct scanner *s = &p->scanner;

    while (*s->at && *s->at != '|' && *s->at != ')') {
        char ignored = scan_one_of(s, sequence->flags & FLAG_VERBOSE ? " \t\n\r\v\f#" : "");

        if (ignored == '#')
            scan_past(s, '\n');
        else if (!ignored && parse_item(p, sequence) < 0)
            return -1;
    }
    return 0;
}

/* Reads up to the end of the pattern or, if there is an opening "(", past its ")". */
static int parse_alternatives(struct parser *p, struct node *parent, const char *opening)
{
    struct scanner *s = &p->scanner;

    if (p->depth++ > MAX_DEPTH)
        return scan_fail(s, s->at, "groups are nested more than %d deep", MAX_DEPTH);
    do {
        if (parse_sequence(p, add_node(p, parent, NODE_SEQUENCE)) < 0)
            return -1;
    } while (scan_accept(s, "|"));
    p->depth--;
    if (!opening)
        return *s->at ? scan_fail(s, s->at, "this \")\" has no \"(\"") : 0;
    return scan_accept(s, ")") ? 0 : scan_fail(s, opening, "this \"(\" has no \")\"");
}

int pattern_parse(const char *source, unsigned flags, struct pattern_tree *tree, struct error *err)
{
    struct parser p = { .scanner = { source, source, err }, .tree = tree };
    int result;

    tree->root = add_node(&p, NULL, NODE_GROUP);
    tree->root->flags = flags;
    result = parse_alternatives(&p, tree->root, NULL);
    for (size_t i = 0; i < p.group_count; i++)
        free(p.groups[i].name);
    free(p.groups);
    return result;
}

void pattern_tree_free(struct pattern_tree *tree)
{
    while (tree->newest) {
        struct node *node = tree->newest;

        tree->newest = node->older;
        free(node->ranges);
        free(node->children);
        free(node);
    }
}
