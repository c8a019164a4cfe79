#include "runner/tools/phrase.h"

#include "common/text.h"
#include "runner/tools/python.h"

enum { MAX_GAPS = 4 };

struct matcher {
    const char *text;
    enum letter_case letter_case;
    /* For each "*", the end of the last line on which what follows it was not found. A later try
     * never starts further left, so no line is searched twice for one "*". */
    const char *searched[MAX_GAPS];
};

/* Python lets four letters from beyond ASCII match ASCII ones. */
static uint32_t fold(uint32_t c)
{
    if (c == 0x130 || c == 0x131)
        return 'i';
    if (c == 0x17F)
        return 's';
    if (c == 0x212A)
        return 'k';
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static uint32_t peek(const char *at)
{
    return *at ? text_next(&at) : 0;
}

static bool is_id_character(uint32_t c)
{
    c = fold(c);
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' || c == '-';
}

size_t phrase_id_size(const char *text)
{
    const char *end = text;

    while (is_id_character(peek(end)))
        text_next(&end);
    return (size_t)(end - text);
}

static bool follows_word(const char *text, const char *at)
{
    if (at == text)
        return false;
    do
        at--;
    while (at > text && is_continuation(*at));
    return python_is_word(peek(at));
}

/* Matches one character of a phrase that is neither "*" nor part of a choice. */
static const char *match_one(const struct matcher *matcher, const char *at, char wanted)
{
    const char *start = at;
    uint32_t c;

    switch (wanted) {
    case ' ':
    case '~':
        while (text_is_space(peek(at)))
            text_next(&at);
        return at > start || wanted == '~' ? at : NULL;
    case '^':
        return follows_word(matcher->text, at) ? NULL : at;
    case '$':
        return python_is_word(peek(at)) ? NULL : at;
    case '#':
        return is_id_character(peek(at)) ? at : NULL;
    default:
        c = *at ? text_next(&at) : 0;
        return (matcher->letter_case == IGNORE_CASE ? fold(c) : c) == (uint32_t)wanted ? at : NULL;
    }
}

/* Rules out most places at a glance. */
static bool may_start(const char *at, const char *phrase)
{
    return (unsigned char)*at >= 0x80 || *phrase < 'a' || *phrase > 'z' ||
           fold((uint32_t)*at) == (uint32_t)*phrase;
}

static const char *step(const char *at)
{
    do
        at++;
    while (is_continuation(*at));
    return at;
}

static const char *match_at(struct matcher *matcher, const char *at, const char *phrase, int gap);

static const char *match_gap(struct matcher *matcher, const char *at, const char *rest, int gap)
{
    bool last = !strchr(rest, '*');
    const char *found = NULL;

    if (matcher->searched[gap] && at <= matcher->searched[gap])
        return NULL;
    for (;; at = step(at)) {
        const char *end = may_start(at, rest) ? match_at(matcher, at, rest, gap + 1) : NULL;

        found = end ? end : found;
        if ((found && !last) || !*at || *at == '\n')
            break;
    }
    matcher->searched[gap] = at;
    return found;
}

static const char *match_at(struct matcher *matcher, const char *at, const char *phrase, int gap)
{
    for (; at && *phrase; phrase++) {
        if (*phrase == '*')
            return match_gap(matcher, at, phrase + 1, gap);
        if (*phrase == '(') {
            const char *end;

            do {
                end = match_at(matcher, at, phrase + 1, gap);
                phrase += 1 + strcspn(phrase + 1, "|)");
            } while (!end && *phrase == '|');
            return end;
        }
        if (*phrase == '|' || *phrase == ')')
            phrase += strcspn(phrase, ")");
        else
            at = match_one(matcher, at, *phrase);
    }
    return at;
}

const char *phrase_find(const char *text, const char *phrase, enum letter_case letter_case)
{
    struct matcher matcher = { text, letter_case };

    for (const char *at = text; *at; at = step(at)) {
        const char *end = may_start(at, phrase) ? match_at(&matcher, at, phrase, 0) : NULL;

        if (end)
            return end;
    }
    return NULL;
}
