/* Between the parts of pattern.h: a parsed pattern, and the callouts in its translation. */
#pragma once

#include "common/buf.h"
#include "common/error.h"

#define UNBOUNDED UINT32_MAX

enum {
    FLAG_IGNORE_CASE = 1,
    FLAG_MULTILINE = 2,
    FLAG_DOTALL = 4,
    FLAG_VERBOSE = 8,
    FLAG_ASCII = 16,
    FLAG_UNICODE = 32
};

/* \d, \s, \w and their opposites. A set holds one as the bit of its place here. */
#define CATEGORY_LETTERS "dDsSwW"

enum node_kind {
    NODE_SET,       /* one character: a literal, a class or "." */
    NODE_ANCHOR,    /* symbol is one of ^ $ A Z b B */
    NODE_SEQUENCE,  /* children, one after another */
    NODE_GROUP,     /* children are the alternatives, each a sequence */
    NODE_ATOMIC,    /* the same */
    NODE_AHEAD,     /* the same */
    NODE_BEHIND,    /* the same */
    NODE_CONDITION, /* one or two sequences, chosen by whether group has matched */
    NODE_REPEAT,    /* one child; symbol is '?' if lazy and '+' if possessive */
    NODE_REFERENCE, /* to group */
};

struct range {
    uint32_t first;
    uint32_t last;
};

struct node {
    enum node_kind kind;
    unsigned flags; /* those in force at this place */
    char symbol;
    bool negated; /* a set or a look-around */
    size_t group; /* 0 for a group that captures nothing */
    uint32_t min; /* of a repeat */
    uint32_t max;
    unsigned categories; /* of a set */
    struct range *ranges;
    size_t range_count;
    struct node **children;
    size_t count;
    struct node *older; /* chains all of a tree's nodes, to free them */
};

struct pattern_tree {
    struct node *root;   /* a group */
    bool has_references; /* something depends on what a group captured */
    struct node *newest;
};

/* The caller ends tree with pattern_tree_free(), even after an error. */
int pattern_parse(const char *source, unsigned flags, struct pattern_tree *tree, struct error *err);
void pattern_tree_free(struct pattern_tree *tree);

/* What the number of a callout asks for. Below CALLOUT_MEMO, callout N costs 2^N steps. */
enum {
    CALLOUT_MEMO = 32,       /* and up: stands before a ".*" whose failure is remembered */
    CALLOUT_REFERENCE = 255, /* stands before a back-reference */
};

/* Appends the pattern for PCRE2, in ASCII. */
int pattern_translate(const struct pattern_tree *tree, bool shortcuts, struct buf *out,
                      struct error *err);
