/* The only way for text to get into the page. */
#pragma once

#include "common/buf.h"

/* Appends markup. Every "%s" is text: it is escaped, cut at 500 characters, and may be NULL. The
 * other conversions are "%zu", "%%", and "%.Nf" or "%.Ng", which write a dash for NAN. */
void html_add(struct buf *out, const char *markup, ...) PRINTF_LIKE(2, 3);
/* Appends markup that these functions wrote. */
void html_append(struct buf *out, const struct buf *markup);

/* A stretch of a text to highlight, in code points. */
struct html_span {
    size_t start;
    size_t end;
    bool is_placed;   /* set if the text reaches it; its element's id is then "ID-START" */
    struct buf quote; /* markup, if it is placed: the span and a few words around it */
};

/* Appends a <pre> with this id, which may be NULL if there are no spans. Of a text longer than
 * limit it keeps both ends, and the surroundings of each span. */
void html_add_block(struct buf *out, const char *id, const char *text, size_t limit,
                    struct html_span *const *spans, size_t span_count);
