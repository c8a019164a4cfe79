#include "common/file.h"
#include "common/json.h"
#include "common/text.h"

#include <math.h>
#include <stdio.h>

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

static void dump_string(const char *text, unsigned flags, struct buf *out)
{
    buf_add_char(out, '"');
    while (*text) {
        const char *plain = text;

        while ((signed char)*text >= 0x20 && *text != 0x7F && *text != '"' && *text != '\\')
            text++;
        buf_add(out, plain, (size_t)(text - plain));
        if (*text)
            dump_character(text_next(&text), flags, out);
    }
    buf_add_char(out, '"');
}

/* By code point, which differs from byte order only in where U+0000 falls. */
static int compare_keys(const void *left, const void *right)
{
    const char *a = (*(const cJSON *const *)left)->string;
    const char *b = (*(const cJSON *const *)right)->string;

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
    if (flags & JSON_INDENT)
        buf_printf(out, "\n%*s", 2 * depth, "");
}

static void dump_value(const cJSON *value, unsigned flags, int depth, struct buf *out);

static void dump_container(const cJSON *container, unsigned flags, int depth, struct buf *out)
{
    bool is_object = cJSON_IsObject(container);
    AUTO_FREE const cJSON **items = xcalloc(json_count(container), sizeof(void *));
    size_t count = 0;

    JSON_EACH(item, container)
        items[count++] = item;
    if (is_object && (flags & JSON_SORTED))
        qsort(items, count, sizeof(void *), compare_keys);
    buf_add_char(out, is_object ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        if (i)
            buf_add_string(out, flags & (JSON_INDENT | JSON_COMPACT) ? "," : ", ");
        break_line(flags, depth + 1, out);
        if (is_object) {
            dump_string(items[i]->string, flags, out);
            buf_add_string(out, flags & JSON_COMPACT ? ":" : ": ");
        }
        dump_value(items[i], flags, depth + 1, out);
    }
    if (count)
        break_line(flags, depth, out);
    buf_add_char(out, is_object ? '}' : ']');
}

static void dump_value(const cJSON *value, unsigned flags, int depth, struct buf *out)
{
    if (!value || cJSON_IsNull(value))
        buf_add_string(out, "null");
    else if (cJSON_IsString(value))
        dump_string(value->valuestring, flags, out);
    else if (cJSON_IsNumber(value))
        buf_add_string(out, value->valuestring);
    else if (cJSON_IsBool(value))
        buf_add_string(out, cJSON_IsTrue(value) ? "true" : "false");
    else
        dump_container(value, flags, depth, out);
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
