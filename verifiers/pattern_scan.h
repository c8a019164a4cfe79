/* For pattern_parse.c: the cursor, and the parts of a pattern that hold no other part. */
#pragma once

#include "verifiers/pattern_tree.h"

struct scanner {
    const char *source; /* text */
    const char *at;
    struct error *err;
};

/* Says what is wrong at place, which is in the source. */
void scan_error(const struct scanner *scanner, const char *place, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Yields -1. */
#define scan_fail(...) (scan_error(__VA_ARGS__), error_returned())

/* Steps past word if it is at the cursor. */
bool scan_accept(struct scanner *scanner, const char *word);
/* Steps past any of the characters that is at the cursor, and returns it; otherwise 0. */
char scan_one_of(struct scanner *scanner, const char *characters);
/* Steps past closer, which a backslash hides. At the end of the pattern, returns false. */
bool scan_past(struct scanner *scanner, char closer);
bool scan_is_octal_escape(const char *backslash);

/* Adds a literal, an escape or a whole "[...]" to the set. */
int scan_set(struct scanner *scanner, struct node *set);
/* Reads "*", "+", "?" or "{m,n}". Returns 1, or 0 if the cursor is at none of them. */
int scan_bounds(struct scanner *scanner, uint32_t *min, uint32_t *max);
/* Reads the "i-s" of "(?i-s:" or "(?i)", and changes *flags by it. */
int scan_flags(struct scanner *scanner, unsigned *flags);
