#include "verifiers/pattern.h"

#include "common/text.h"
#include "verifiers/pattern_tree.h"

/* One unit is one code point, so offsets are Python's, and a compiled pattern may pass 64 KiB. */
#define PCRE2_CODE_UNIT_WIDTH 32
#include <pcre2.h>
#include <sys/param.h>

/* For PCRE2's record of places to go back to. It takes about a million rounds of one group. */
#define HEAP_LIMIT (512 * MIB)

struct pattern {
    pcre2_code *code;
};

struct search {
    uint64_t steps;
    uint64_t budget;
    size_t position; /* at the last callout */
    /* For each remembered ".*", the earliest place at which it was tried. */
    size_t tried_from[CALLOUT_REFERENCE - CALLOUT_MEMO];
};

/* The caller frees the result. */
static uint32_t *code_points(const char *text, size_t *count)
{
    uint32_t *points = xcalloc(strlen(text) + 1, sizeof(*points));

    for (*count = 0; *text; (*count)++)
        points[*count] = text_next(&text);
    return points;
}

static pcre2_code *compile_translation(const char *translation, struct error *err)
{
    const uint32_t options = PCRE2_UTF | PCRE2_DOTALL | PCRE2_NO_START_OPTIMIZE |
                             PCRE2_NO_AUTO_POSSESS | PCRE2_NO_DOTSTAR_ANCHOR;
    pcre2_compile_context *context = must_allocate(pcre2_compile_context_create(NULL));
    size_t count = 0;
    AUTO_FREE uint32_t *points = code_points(translation, &count);
    AUTO_BUF struct buf cause = { 0 };
    uint32_t message[256] = { 0 };
    PCRE2_SIZE offset = 0;
    int fault = 0;
    pcre2_code *code;

    pcre2_set_compile_extra_options(context, PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
    code = pcre2_compile(points, count, options, &fault, &offset, context);
    pcre2_compile_context_free(context);
    if (code)
        return code;
    pcre2_get_error_message(fault, message, ARRAY_LEN(message));
    for (const uint32_t *c = message; *c; c++)
        text_add(&cause, *c);
    error_format(err, "PCRE2 does not support it: %s", buf_string(&cause));
    return NULL;
}

struct pattern *pattern_compile(const char *source, unsigned flags, struct error *err)
{
    unsigned python_flags = FLAG_DOTALL | (flags & PATTERN_IGNORE_CASE ? FLAG_IGNORE_CASE : 0);
    AUTO(pattern_tree_free) struct pattern_tree tree = { 0 };
    AUTO_BUF struct buf translation = { 0 };
    AUTO_FREE struct pattern *pattern = xcalloc(1, sizeof(*pattern));

    if (strlen(source) > PATTERN_MAX_LENGTH) {
        error_format(err, "its length is over the limit of %zu bytes", PATTERN_MAX_LENGTH);
        return NULL;
    }
    if (pattern_parse(source, python_flags, &tree, err) < 0 ||
        pattern_translate(&tree, !(flags & PATTERN_NO_SHORTCUTS), &translation, err) < 0)
        return NULL;
    pattern->code = compile_translation(buf_string(&translation), err);
    return pattern->code ? TAKE_PTR(pattern) : NULL;
}

/* The most that a back-reference can have to compare. */
static size_t captured_length(const pcre2_callout_block *block)
{
    size_t longest = 0;

    for (size_t i = 1; i < block->capture_top; i++)
        longest = MAX(longest, block->offset_vector[2 * i + 1] - block->offset_vector[2 * i]);
    return longest;
}

/* Returns 0 to go on, 1 to go back, and an error to end the search. */
static int on_callout(pcre2_callout_block *block, void *data)
{
    struct search *search = data;
    size_t position = block->current_position;
    uint32_t number = block->callout_number;

    search->steps += position > search->position ? position - search->position : 0;
    search->position = position;
    if (number == CALLOUT_REFERENCE)
        search->steps += 1 + captured_length(block);
    else
        search->steps += number < CALLOUT_MEMO ? (uint64_t)1 << number : 1;
    if (search->steps > search->budget)
        return PCRE2_ERROR_CALLOUT;
    if (number < CALLOUT_MEMO || number == CALLOUT_REFERENCE)
        return 0;
    /* The search goes on, so the earlier try failed, and it covered all that this one would. */
    if (position >= search->tried_from[number - CALLOUT_MEMO])
        return 1;
    search->tried_from[number - CALLOUT_MEMO] = position;
    return 0;
}

struct pattern_match pattern_search(const struct pattern *pattern, const char *subject,
                                    uint64_t budget)
{
    pcre2_match_context *context = must_allocate(pcre2_match_context_create(NULL));
    pcre2_match_data *data = must_allocate(pcre2_match_data_create(1, NULL));
    struct search search = { .budget = budget };
    struct pattern_match match = { .outcome = PATTERN_EXHAUSTED, .steps = budget };
    size_t count = 0;
    AUTO_FREE uint32_t *points = code_points(subject, &count);
    int result;

    memset(search.tried_from, 0xFF, sizeof(search.tried_from));
    pcre2_set_callout(context, on_callout, &search);
    pcre2_set_match_limit(context, UINT32_MAX);
    pcre2_set_depth_limit(context, UINT32_MAX);
    pcre2_set_heap_limit(context, HEAP_LIMIT / KIB);
    /* Text may hold lone surrogates, which PCRE2 would refuse. */
    result = pcre2_match(pattern->code, points, count, 0, PCRE2_NO_UTF_CHECK, data, context);
    must_allocate(result == PCRE2_ERROR_NOMEMORY ? NULL : data);
    if (result >= 0) {
        const PCRE2_SIZE *span = pcre2_get_ovector_pointer(data);

        match = (struct pattern_match){ PATTERN_FOUND, span[0], span[1], search.steps };
    } else if (result == PCRE2_ERROR_NOMATCH) {
        match = (struct pattern_match){ .outcome = PATTERN_MISSED, .steps = search.steps };
    }
    pcre2_match_data_free(data);
    pcre2_match_context_free(context);
    return match;
}

void pattern_free(struct pattern *pattern)
{
    if (pattern)
        pcre2_code_free(pattern->code);
    free(pattern);
}

char *pattern_escape(const char *text)
{
    struct buf escaped = { 0 };

    for (; *text; text++) {
        if (strchr("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", *text))
            buf_add_char(&escaped, '\\');
        buf_add_char(&escaped, *text);
    }
    return buf_take(&escaped);
}
