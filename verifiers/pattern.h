/* Searches with the meaning of Python 3.11's re.search(pattern, subject, re.DOTALL).
 *
 * A pattern is parsed as Python parses it, and written out again for PCRE2 in terms on which every
 * version of PCRE2 agrees. Work is counted in steps at points that we choose, with PCRE2's own
 * optimisations off, so a count depends on the pattern and the subject alone. */
#pragma once

#include "common/error.h"

/* The steps that one check may take. */
#define PATTERN_BUDGET ((uint64_t)50000000)
#define PATTERN_MAX_LENGTH (32 * KIB)

enum pattern_flags {
    PATTERN_IGNORE_CASE = 1,
    /* Try every start and every ".*" again, as Python does. The matches are the same, and the
     * steps show how the pattern's work grows there. */
    PATTERN_NO_SHORTCUTS = 2,
};

struct pattern;

struct pattern_match {
    enum { PATTERN_MISSED, PATTERN_FOUND, PATTERN_EXHAUSTED } outcome;
    size_t start; /* if found, the span in code points */
    size_t end;
    uint64_t steps; /* at most the budget */
};

/* source is text (common/text.h). What Python rejects is an error, as is what cannot be given
 * Python's meaning. The caller ends the result with pattern_free(). */
struct pattern *pattern_compile(const char *source, unsigned flags, struct error *err);
/* subject is text. The budget covers the whole search. */
struct pattern_match pattern_search(const struct pattern *pattern, const char *subject,
                                    uint64_t budget);
/* Accepts NULL. */
void pattern_free(struct pattern *pattern);

/* A pattern that matches just this text, as re.escape() writes it. The caller frees it. */
char *pattern_escape(const char *text);
