#include "common/buf.h"

#include <stdarg.h>
#include <stdio.h>

void buf_add_growing(struct buf *buf, const void *bytes, size_t len)
{
    if (buf->limit && len > buf->limit - buf->len) {
        len = buf->limit - buf->len;
        buf->overflowed = true;
    }
    if (!buf->data || len >= buf->capacity - buf->len) {
        size_t needed = buf->len + len + 1;

        buf->capacity = needed > buf->capacity * 2 ? needed + 31 : buf->capacity * 2;
        buf->data = xrealloc(buf->data, buf->capacity);
    }
    if (len)
        memcpy(buf->data + buf->len, bytes, len);
    buf->len += len;
    buf->data[buf->len] = '\0';
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    char *string = NULL;
    char short_one[256];
    va_list args;
    int len;

    va_start(args, format);
    len = vsnprintf(short_one, sizeof(short_one), format, args);
    va_end(args);
    if (len >= 0 && (size_t)len < sizeof(short_one)) {
        buf_add(buf, short_one, (size_t)len);
        return;
    }
    va_start(args, format);
    len = vasprintf(&string, format, args);
    va_end(args);
    buf_add(buf, must_allocate(len < 0 ? NULL : string), (size_t)len);
    free(string);
}

void buf_truncate(struct buf *buf, size_t len)
{
    if (len < buf->len) {
        buf->len = len;
        buf->data[len] = '\0';
    }
}

void buf_drop(struct buf *buf, size_t len)
{
    if (len < buf->len)
        memmove(buf->data, buf->data + len, buf->len - len);
    buf_truncate(buf, len < buf->len ? buf->len - len : 0);
}

const char *buf_string(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *data = buf->data ? TAKE_PTR(buf->data) : xstrdup("");

    buf_free(buf);
    return data;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){ .limit = buf->limit };
}
