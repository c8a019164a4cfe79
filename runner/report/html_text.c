#include "runner/report/html_text.h"

#include "common/text.h"

#include <math.h>
#include <stdarg.h>
#include <sys/param.h>

/* In code points. */
enum { MAX_FIELD = 500, MAX_SPAN = 2000, AROUND_SPAN = 300, MAX_QUOTED = 160, AROUND_QUOTE = 50 };

static bool is_unprintable(uint32_t c)
{
    return (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7F && c <= 0x9F) ||
           (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069) ||
           (c >= 0xD800 && c <= 0xDFFF);
}

/* Escapes up to count code points, and returns what follows them. */
static const char *add_text(struct buf *out, const char *text, size_t count)
{
    for (; *text && count > 0; count--) {
        uint32_t c = text_next(&text);

        if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'')
            buf_add(out, (char[]){ '&', '#', (char)('0' + c / 10), (char)('0' + c % 10), ';' }, 5);
        else if (c >= 0x20 && c < 0x7F)
            buf_add_char(out, (char)c);
        else if (is_unprintable(c))
            buf_printf(out, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
        else
            text_add(out, c);
    }
    return text;
}

static void add_field(struct buf *out, const char *text, size_t limit)
{
    if (text && *add_text(out, text, limit))
        buf_add_string(out, "…");
}

/* conversion is ".Nf" or ".Ng". */
static void add_number(struct buf *out, const char *conversion, double number)
{
    if (isfinite(number))
        buf_printf(out, conversion[2] == 'f' && fabs(number) < 1e15 ? "%.*f" : "%.*g",
                   conversion[1] - '0', number);
    else
        buf_add_string(out, "–");
}

void html_add(struct buf *out, const char *markup, ...)
{
    va_list args;

    va_start(args, markup);
    for (const char *at; (at = strchr(markup, '%')); markup = at + 1) {
        buf_add(out, markup, (size_t)(at++ - markup));
        if (*at == 's') {
            add_field(out, va_arg(args, const char *), MAX_FIELD);
        } else if (*at == 'z') {
            buf_printf(out, "%zu", va_arg(args, size_t));
            at += strlen("u");
        } else if (*at == '.') {
            add_number(out, at, va_arg(args, double));
            at += strlen("Nf");
        } else {
            buf_add_char(out, '%');
        }
    }
    va_end(args);
    buf_add_string(out, markup);
}

void html_append(struct buf *out, const struct buf *markup)
{
    buf_add(out, buf_string(markup), markup->len);
}

static void quote(struct html_span *span, const char *text)
{
    size_t before = MIN(span->start, AROUND_QUOTE);
    size_t length = span->end - span->start;

    html_add(&span->quote, "%s", before < span->start ? "…" : "");
    text = add_text(&span->quote, text + text_prefix_size(text, span->start - before), before);
    html_add(&span->quote, "<mark>");
    text = add_text(&span->quote, text, MIN(length, MAX_QUOTED));
    html_add(&span->quote, "</mark>");
    add_field(&span->quote, text, length > MAX_QUOTED ? 0 : AROUND_QUOTE);
}

/* What becomes of a code point. */
enum { KEPT = 1, MARKED = 2, STARTS_SPAN = 4 };

static void flag(unsigned char *flags, size_t from, size_t to, unsigned char bit)
{
    for (; from < to; from++)
        flags[from] |= bit;
}

static void place(struct html_span *span, const char *text, size_t length, unsigned char *flags)
{
    size_t end = MIN(span->end, span->start + MAX_SPAN);

    if (span->start >= span->end || span->end > length)
        return;
    flag(flags, span->start - MIN(span->start, AROUND_SPAN), MIN(end + AROUND_SPAN, length), KEPT);
    flag(flags, span->start, end, MARKED);
    flags[span->start] |= STARTS_SPAN;
    span->is_placed = true;
    quote(span, text);
}

void html_add_block(struct buf *out, const char *id, const char *text, size_t limit,
                    struct html_span *const *spans, size_t span_count)
{
    size_t length = text_length(text);
    AUTO_FREE unsigned char *flags = xcalloc(length + 1, 1);

    flag(flags, 0, MIN(length, limit - limit / 4), KEPT);
    flag(flags, length - MIN(length, limit / 4), length, KEPT);
    for (size_t i = 0; i < span_count; i++)
        place(spans[i], text, length, flags);
    /* A browser drops a line feed that comes first, so it gets one of ours. */
    if (id)
        html_add(out, "<pre id=\"%s\">\n", id);
    else
        html_add(out, "<pre>\n");
    for (size_t at = 0, count; at < length; at += count) {
        for (count = 1; at + count < length && flags[at + count] == (flags[at] & ~STARTS_SPAN);)
            count++;
        if (!flags[at]) {
            html_add(out, "<i class=\"cut\">%zu characters left out</i>", count);
            text += text_prefix_size(text, count);
            continue;
        }
        if (flags[at] & STARTS_SPAN)
            html_add(out, "<mark id=\"%s-%zu\">", id, at);
        else if (flags[at] & MARKED)
            html_add(out, "<mark>");
        text = add_text(out, text, count);
        if (flags[at] & MARKED)
            html_add(out, "</mark>");
    }
    html_add(out, "</pre>");
}
