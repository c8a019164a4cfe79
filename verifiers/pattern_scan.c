#include "verifiers/pattern_scan.h"

#include "common/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#define MAX_REPEAT 65535 /* PCRE2's limit */

void scan_error(const struct scanner *s, const char *place, const char *format, ...)
{
    AUTO_FREE char *before = xstrndup(s->source, (size_t)(place - s->source));
    char cause[256];
    va_list args;

    va_start(args, format);
    vsnprintf(cause, sizeof(cause), format, args);
    va_end(args);
    error_format(s->err, "at character %zu: %s", text_length(before) + 1, cause);
}

bool scan_accept(struct scanner *s, const char *word)
{
    if (!starts_with(s->at, word))
        return false;
    s->at += strlen(word);
    return true;
}

char scan_one_of(struct scanner *s, const char *characters)
{
    if (!*s->at || !strchr(characters, *s->at))
        return '\0';
    return *s->at++;
}

bool scan_past(struct scanner *s, char closer)
{
    while (*s->at && *s->at != closer)
        s->at += s->at[0] == '\\' && s->at[1] ? 2 : 1;
    return scan_one_of(s, (const char[]){ closer, '\0' });
}

bool scan_is_octal_escape(const char *backslash)
{
    return backslash[1] == '0' || strspn(backslash + 1, "01234567") >= 3;
}

/* Reads at most most digits, and says how many there were. */
static size_t scan_digits(struct scanner *s, size_t most, int base, uint32_t *value)
{
    size_t count = strspn(s->at, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    AUTO_FREE char *digits = xstrndup(s->at, count < most ? count : most);

    *value = (uint32_t)strtoul(digits, NULL, base);
    s->at += strlen(digits);
    return strlen(digits);
}

/* Reads a character or an escape into *c and returns 1, or adds a category and returns 0. */
static int scan_member(struct scanner *s, struct node *set, uint32_t *c)
{
    static const char controls[] = "abfnrtv";
    const char *start = s->at;
    bool escaped = scan_accept(s, "\\");
    char letter;

    if (!*s->at)
        return scan_fail(s, start, "the pattern ends with a backslash");
    if (!escaped || !isalnum((unsigned char)*s->at)) {
        *c = text_next(&s->at);
        return 1;
    }
    if (scan_digits(s, 3, 8, c))
        return *c > 0377 ? scan_fail(s, start, "the octal escape %.4s is over \\377", start) : 1;
    letter = *s->at++;
    if (strchr(CATEGORY_LETTERS, letter)) {
        set->categories |= 1U << strcspn(CATEGORY_LETTERS, (const char[]){ letter, '\0' });
        return 0;
    }
    if (strchr(controls, letter)) {
        *c = (uint32_t) "\a\b\f\n\r\t\v"[strchr(controls, letter) - controls];
        return 1;
    }
    if (strchr("xuU", letter)) {
        size_t wanted = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;

        if (scan_digits(s, wanted, 16, c) < wanted)
            return scan_fail(s, start, "\\%c takes %zu hexadecimal digits", letter, wanted);
        return *c > 0x10FFFF ? scan_fail(s, start, "%.10s is no character", start) : 1;
    }
    if (letter == 'N')
        return scan_fail(s, start, "\\N{NAME} is not supported; write the character, or \\uXXXX");
    return scan_fail(s, start, "bad escape \\%c", letter);
}

static int scan_class_item(struct scanner *s, struct node *set)
{
    const char *start = s->at;
    struct range range = { 0 };
    int first = scan_member(s, set, &range.first);

    if (first < 0)
        return -1;
    range.last = range.first;
    if (s->at[0] == '-' && s->at[1] && s->at[1] != ']') {
        int last;

        s->at++;
        last = scan_member(s, set, &range.last);
        if (last < 0)
            return -1;
        if (!first || !last || range.last < range.first)
            return scan_fail(s, start, "bad character range %.*s", (int)(s->at - start), start);
    }
    if (first)
        *ARRAY_PUSH(set->ranges, set->range_count) = range;
    return 0;
}

int scan_set(struct scanner *s, struct node *set)
{
    const char *start = s->at;

    if (!scan_accept(s, "[")) {
        uint32_t c = 0;
        int literal = scan_member(s, set, &c);

        if (literal > 0)
            *ARRAY_PUSH(set->ranges, set->range_count) = (struct range){ c, c };
        return literal < 0 ? -1 : 0;
    }
    set->negated = scan_accept(s, "^");
    do {
        if (!*s->at)
            return scan_fail(s, start, "this \"[\" has no \"]\"");
        if (scan_class_item(s, set) < 0)
            return -1;
    } while (!scan_accept(s, "]"));
    return 0;
}

int scan_bounds(struct scanner *s, uint32_t *min, uint32_t *max)
{
    char symbol = scan_one_of(s, "*+?");
    const char *low = s->at + 1;
    const char *high;
    const char *end;

    if (symbol) {
        *min = symbol == '+';
        *max = symbol == '?' ? 1 : UNBOUNDED;
        return 1;
    }
    if (*s->at != '{')
        return 0;
    end = low + strspn(low, "0123456789");
    high = *end == ',' ? end + 1 : low;
    end = high + strspn(high, "0123456789");
    if (*end != '}' || end == low)
        return 0;
    if (strtoul(low, NULL, 10) > MAX_REPEAT || strtoul(high, NULL, 10) > MAX_REPEAT)
        return scan_fail(s, s->at, "a repeat count is over the limit of %d", MAX_REPEAT);
    *min = (uint32_t)strtoul(low, NULL, 10);
    *max = high == end ? UNBOUNDED : (uint32_t)strtoul(high, NULL, 10);
    if (*max < *min)
        return scan_fail(s, s->at, "a repeat's least count is above its greatest");
    s->at = end + 1;
    return 1;
}

static unsigned scan_flag_letters(struct scanner *s)
{
    static const char letters[] = "imsxau"; /* in the order of the FLAG_ bits */
    unsigned flags = 0;

    for (char letter; (letter = scan_one_of(s, letters));)
        flags |= 1U << (strchr(letters, letter) - letters);
    return flags;
}

int scan_flags(struct scanner *s, unsigned *flags)
{
    const unsigned alphabets = FLAG_ASCII | FLAG_UNICODE;
    const char *start = s->at;
    unsigned on = scan_flag_letters(s);
    bool turns_off = scan_accept(s, "-");
    unsigned off = turns_off ? scan_flag_letters(s) : 0;

    if (s->at == start)
        return scan_fail(s, start, "unknown kind of group after \"(?\"%s",
                         *start == '<' ? "; a named group is (?P<name>...)" : "");
    if ((turns_off && !off) || (*s->at != ':' && (turns_off || *s->at != ')')))
        return scan_fail(s, s->at, "expected a flag (a, i, m, s, u or x), or \":\"");
    if ((on & alphabets) == alphabets || off & alphabets || on & off)
        return scan_fail(s, start, "these flags contradict each other");
    if (on & alphabets)
        *flags &= ~alphabets;
    *flags = (*flags | on) & ~off;
    return 0;
}
