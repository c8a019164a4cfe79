#include "common/file.h"
#include "common/json.h"
#include "common/json_plain.h"
#include "common/text.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

/* A positive decimal: digits * 10^exponent. */
struct decimal {
    unsigned long long digits;
    int exponent;
};

static bool reads_back(struct decimal decimal, double number)
{
    char spelling[48];

    snprintf(spelling, sizeof(spelling), "%llue%d", decimal.digits, decimal.exponent);
    return strtod(spelling, NULL) == number;
}

/* The fewest digits that read back as number. The gap below a power of two is half the gap above
 * it, so there the nearest decimal of some length may miss while the next one up does not. */
static struct decimal shortest_decimal(double number)
{
    for (int precision = 0;; precision++) {
        struct decimal decimal = { 0 };
        char spelling[48];
        char *c = spelling;

        snprintf(spelling, sizeof(spelling), "%.*e", precision & 31, number);
        for (; *c != 'e'; c++)
            if (*c != '.')
                decimal.digits = decimal.digits * 10 + (unsigned)(*c - '0');
        decimal.exponent = (int)strtol(c + 1, NULL, 10) - precision;
        if (reads_back(decimal, number))
            return decimal;
        decimal.digits++;
        if (reads_back(decimal, number))
            return decimal;
    }
}

void json_format_float(double number, struct buf *out)
{
    static const char zeros[] = "0000000000000000";
    struct decimal decimal;
    char digits[24];
    int count;
    int point;

    if (signbit(number) && !isnan(number)) {
        buf_add_char(out, '-');
        number = -number;
    }
    if (!isfinite(number)) {
        buf_add_string(out, isnan(number) ? "NaN" : "Infinity");
        return;
    }
    decimal = shortest_decimal(number);
    count = snprintf(digits, sizeof(digits), "%llu", decimal.digits);
    point = count + decimal.exponent;
    if (point > 16 || point < -3)
        buf_printf(out, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, point - 1);
    else if (point <= 0)
        buf_printf(out, "0.%.*s%s", -point, zeros, digits);
    else if (point >= count)
        buf_printf(out, "%s%.*s.0", digits, point - count, zeros);
    else
        buf_printf(out, "%.*s.%s", point, digits, digits + point);
}

static void dump_character(uint32_t c, unsigned flags, struct buf *out)
{
    static const char specials[] = "\"\\\b\f\n\r\t";
    const char *special = c && c < 0x80 ? strchr(specials, (int)c) : NULL;

    if (special)
        buf_add(out, (char[]){ '\\', "\"\\bfnrt"[special - specials] }, 2);
    else if (c >= 0x80 && (flags & JSON_UTF8))
        text_add(out, c >= 0xD800 && c <= 0xDFFF ? REPLACEMENT_CHARACTER : c);
    else if (c >= 0x10000)
        buf_printf(out, "\\u%04x\\u%04x", 0xD800 + ((c - 0x10000) >> 10), 0xDC00 + (c & 0x3FF));
    else
        buf_printf(out, "\\u%04x", c);
}

/* Gathers plain bytes and the commonest escapes in a piece, to add them to out at once. */
static void dump_string(const char *text, unsigned flags, struct buf *out)
{
    const char *end = text + strlen(text);
    char piece[1024];
    size_t len = 0;

    piece[len++] = '"';
    while (text < end) {
        size_t room = sizeof(piece) - len;
        size_t plain = json_copy_plain(piece + len, text, MIN(room, (size_t)(end - text)));

        text += plain;
        len += plain;
        if ((*text == '"' || *text == '\\' || *text == '\n') && len + 2 <= sizeof(piece)) {
            piece[len++] = '\\';
            piece[len++] = (char)(*text == '\n' ? 'n' : *text);
            text++;
        } else if (text < end) {
            buf_add(out, piece, len);
            len = 0;
            if (!json_is_plain(*text))
                dump_character(text_next(&text), flags, out);
        }
    }
    if (len)
        buf_add(out, piece, len);
    buf_add_char(out, '"');
}

/* By code point, which differs from byte order only in where U+0000 falls. */
static int compare_keys(const void *left, const void *right)
{
    const char *a = (*(const cJSON *const *)left)->string;
    const char *b = (*(const cJSON *const *)right)->string;

    if ((signed char)*a > 0 && (signed char)*b > 0 && *a != *b)
        return *a - *b;
    while (*a && *b) {
        uint32_t from_a = text_next(&a);
        uint32_t from_b = text_next(&b);

        if (from_a != from_b)
            return from_a < from_b ? -1 : 1;
    }
    return (*a != '\0') - (*b != '\0');
}

static void break_line(unsigned flags, int depth, struct buf *out)
{
    if (!(flags & JSON_INDENT))
        return;
    buf_add_char(out, '\n');
    while (depth-- > 0)
        buf_add_string(out, "  ");
}

static void dump_value(const cJSON *value, unsigned flags, int depth, struct buf *out);

static void dump_item(const cJSON *item, bool is_member, bool is_first, unsigned flags, int depth,
                      struct buf *out)
{
    if (!is_first)
        buf_add(out, ", ", flags & (JSON_INDENT | JSON_COMPACT) ? 1 : 2);
    break_line(flags, depth, out);
    if (is_member) {
        dump_string(item->string, flags, out);
        buf_add(out, ": ", flags & JSON_COMPACT ? 1 : 2);
    }
    dump_value(item, flags, depth, out);
}

static const cJSON **sorted_members(const cJSON *object, size_t *count)
{
    const cJSON **members = xrealloc(NULL, json_count(object) * sizeof(void *));

    *count = 0;
    JSON_EACH(member, object)
        members[(*count)++] = member;
    qsort(members, *count, sizeof(void *), compare_keys);
    return members;
}

static void dump_container(const cJSON *container, unsigned flags, int depth, struct buf *out)
{
    bool is_object = cJSON_IsObject(container);

    buf_add_char(out, is_object ? '{' : '[');
    if (is_object && (flags & JSON_SORTED)) {
        size_t count = 0;
        AUTO_FREE const cJSON **members = sorted_members(container, &count);

        for (size_t i = 0; i < count; i++)
            dump_item(members[i], true, i == 0, flags, depth + 1, out);
    } else {
        JSON_EACH(item, container)
            dump_item(item, is_object, item == container->child, flags, depth + 1, out);
    }
    if (container->child)
        break_line(flags, depth, out);
    buf_add_char(out, is_object ? '}' : ']');
}

static void dump_value(const cJSON *value, unsigned flags, int depth, struct buf *out)
{
    switch (value ? value->type & 0xFF : cJSON_NULL) {
    case cJSON_NULL:
        buf_add_string(out, "null");
        break;
    case cJSON_True:
        buf_add_string(out, "true");
        break;
    case cJSON_False:
        buf_add_string(out, "false");
        break;
    case cJSON_Number:
        buf_add_string(out, value->valuestring);
        break;
    case cJSON_String:
        dump_string(value->valuestring, flags, out);
        break;
    default:
        dump_container(value, flags, depth, out);
    }
}

void json_dump(const cJSON *value, unsigned flags, struct buf *out)
{
    dump_value(value, flags, 0, out);
}

char *json_dumps(const cJSON *value, unsigned flags)
{
    struct buf out = { 0 };

    json_dump(value, flags, &out);
    return buf_take(&out);
}

int json_write_file(int dir_fd, const char *path, const cJSON *value, struct error *err)
{
    AUTO_BUF struct buf text = { 0 };

    json_dump(value, JSON_INDENT, &text);
    buf_add_char(&text, '\n');
    return file_replace(dir_fd, path, text.data, text.len, err);
}

int json_write_line(int fd, const cJSON *value, struct error *err)
{
    AUTO_BUF struct buf text = { 0 };

    json_dump(value, 0, &text);
    buf_add_char(&text, '\n');
    return fd_write_all(fd, text.data, text.len) < 0 ? error_errno(err, "cannot write") : 0;
}
