/* The translation of Python's patterns. The first line is the pattern, and the rest its subject. */
#include "verifiers/pattern.h"
#include "tests/fuzz/fuzz.h"

enum { BUDGET = 20000 };

static struct pattern_match search(const char *source, unsigned flags, const char *subject)
{
    struct pattern_match match = { PATTERN_EXHAUSTED };
    struct error err;
    struct pattern *pattern = pattern_compile(source, flags, &err);

    if (pattern)
        match = pattern_search(pattern, subject, BUDGET);
    pattern_free(pattern);
    require(match.steps <= BUDGET);
    return match;
}

static void fuzz(const char *bytes, size_t len)
{
    unsigned flags = len % 2 ? PATTERN_IGNORE_CASE : 0;
    AUTO_FREE char *source = take_line(&bytes, &len);
    AUTO_FREE char *subject = text_from_bytes(bytes, len);
    AUTO_FREE char *escaped = pattern_escape(source);
    struct pattern_match quick = search(source, flags, subject);
    struct pattern_match plain = search(source, flags | PATTERN_NO_SHORTCUTS, subject);

    require(search(escaped, flags, source).outcome != PATTERN_MISSED);
    if (quick.outcome == PATTERN_EXHAUSTED || plain.outcome == PATTERN_EXHAUSTED)
        return;
    require(quick.outcome == plain.outcome);
    if (quick.outcome == PATTERN_FOUND)
        require(quick.start == plain.start && quick.end == plain.end &&
                quick.end <= text_length(subject));
}
