/* A growing run of bytes, always followed by a NUL. Start one as { 0 } or { .limit = N }. */
#pragma once

#include "common/base.h"

struct buf {
    char *data; /* NULL until something is added; see buf_string() */
    size_t len;
    size_t capacity;
    size_t limit;    /* 0 for none. Bytes past it are dropped... */
    bool overflowed; /* ...and this is set */
};

#define AUTO_BUF AUTO(buf_free)

/* For buf_add(). */
void buf_add_growing(struct buf *buf, const void *bytes, size_t len);

static inline void buf_add(struct buf *buf, const void *bytes, size_t len)
{
    if (!buf->data || !len || buf->limit || len >= buf->capacity - buf->len) {
        buf_add_growing(buf, bytes, len);
        return;
    }
    memcpy(buf->data + buf->len, bytes, len);
    buf->len += len;
    buf->data[buf->len] = '\0';
}

static inline void buf_add_char(struct buf *buf, char c)
{
    buf_add(buf, &c, 1);
}

static inline void buf_add_string(struct buf *buf, const char *string)
{
    buf_add(buf, string, strlen(string));
}

void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
/* Keeps the first len bytes, if there are more. */
void buf_truncate(struct buf *buf, size_t len);
/* Removes the first len bytes. */
void buf_drop(struct buf *buf, size_t len);
/* Borrowed, and never NULL. */
const char *buf_string(const struct buf *buf) __attribute__((returns_nonnull));
/* The caller frees the result, which is never NULL. The buffer is left empty. */
char *buf_take(struct buf *buf) __attribute__((returns_nonnull));
/* Leaves the buffer empty and usable, with its limit. */
void buf_free(struct buf *buf);
