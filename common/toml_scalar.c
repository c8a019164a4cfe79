#include "common/toml_scalar.h"

#include "common/text.h"

#include <errno.h>
#include <math.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define BARE_KEY DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"

int toml_expected(struct toml_input *input, const char *what)
{
    const char *after = input->at;
    uint32_t c = *after ? text_next(&after) : 0;

    if (!c || c == '\n')
        return toml_fail(input, "expected %s, not the end of the %s", what, c ? "line" : "file");
    /* A no-break space or a curly quote looks like the right character. */
    if (c > '~')
        return toml_fail(input, "expected %s, not \"%.*s\" (U+%04X)", what,
                         (int)(after - input->at), input->at, c);
    return toml_fail(input, "expected %s, not \"%c\"", what, *input->at);
}

/* Starts after the backslash. */
static int read_escape(struct toml_input *input, struct buf *text)
{
    static const char letters[] = "btnfr\"\\";
    const char *letter = *input->at ? strchr(letters, *input->at) : NULL;
    size_t len = *input->at == 'u' ? 4 : 8;
    AUTO_FREE char *digits = NULL;
    unsigned long code_point;

    if (letter) {
        buf_add_char(text, "\b\t\n\f\r\"\\"[letter - letters]);
        input->at++;
        return 0;
    }
    if (*input->at != 'u' && *input->at != 'U')
        return toml_expected(input, "one of b t n f r \" \\ u U after a backslash");
    digits = xstrndup(input->at + 1, len);
    code_point = strtoul(digits, NULL, 16);
    if (strspn(digits, HEX_DIGITS) != len)
        return toml_fail(input, "\\%c takes %zu hexadecimal digits", *input->at, len);
    if (code_point > 0x10FFFF || (code_point >= 0xD800 && code_point <= 0xDFFF))
        return toml_fail(input, "\\%c%s is not a Unicode character", *input->at, digits);
    text_add(text, (uint32_t)code_point);
    input->at += 1 + len;
    return 0;
}

/* A backslash that ends a line stands for nothing, and neither does the white space after it. */
static bool skip_line_fold(struct toml_input *input)
{
    if (input->at[strspn(input->at, " \t")] != '\n')
        return false;
    for (; *input->at == ' ' || *input->at == '\t' || *input->at == '\n'; input->at++)
        input->line += *input->at == '\n';
    return true;
}

static int read_string(struct toml_input *input, bool may_span_lines, struct buf *text)
{
    char quote = *input->at;
    bool spans = may_span_lines && input->at[1] == quote && input->at[2] == quote;
    int first_line = input->line;

    input->at += spans ? 3 : 1;
    if (spans && *input->at == '\n') {
        input->at++;
        input->line++;
    }
    while (*input->at && (spans || *input->at != '\n')) {
        char c = *input->at++;

        if (c == quote && !spans)
            return 0;
        if (c == quote && input->at[0] == quote && input->at[1] == quote) {
            input->at += 2;
            for (int extra = 0; extra < 2 && *input->at == quote; extra++)
                buf_add_char(text, *input->at++);
            return 0;
        }
        input->line += c == '\n';
        if (c != '\\' || quote == '\'')
            buf_add_char(text, c);
        else if (!(spans && skip_line_fold(input)) && read_escape(input, text) < 0)
            return -1;
    }
    input->line = first_line;
    return toml_fail(input, "the string has no closing quote");
}

int toml_read_key(struct toml_input *input, struct buf *key)
{
    size_t len = strspn(input->at, BARE_KEY);

    if (*input->at == '"' || *input->at == '\'')
        return read_string(input, false, key);
    if (!len)
        return toml_expected(input, "a key");
    buf_add(key, input->at, len);
    input->at += len;
    return 0;
}

/* Steps past one of the characters, if it is next. */
static bool skip_one(const char **at, const char *characters)
{
    bool found = **at && strchr(characters, **at);

    *at += found;
    return found;
}

/* Copies a run of digits, in which an underscore may stand between two. False if it is empty. */
static bool copy_digits(const char **at, const char *digits, struct buf *out)
{
    do {
        size_t len = strspn(*at, digits);

        if (!len)
            return false;
        buf_add(out, *at, len);
        *at += len;
    } while (skip_one(at, "_"));
    return true;
}

static cJSON *make_integer(const char *digits, int base)
{
    AUTO_FREE char *decimal = NULL;
    long long number;

    errno = 0;
    number = strtoll(digits, NULL, base);
    if (errno)
        return NULL;
    decimal = xasprintf("%lld", number);
    return json_integer(decimal);
}

static cJSON *parse_prefixed_integer(const char *word)
{
    static const struct {
        const char *prefix;
        const char *digits;
        int base;
    } bases[] = { { "0x", HEX_DIGITS, 16 }, { "0o", "01234567", 8 }, { "0b", "01", 2 } };
    AUTO_BUF struct buf digits = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(bases); i++) {
        if (!starts_with(word, bases[i].prefix))
            continue;
        word += 2;
        if (!copy_digits(&word, bases[i].digits, &digits) || *word)
            return NULL;
        return make_integer(digits.data, bases[i].base);
    }
    return NULL;
}

static cJSON *parse_decimal(const char *at)
{
    AUTO_BUF struct buf plain = { 0 };
    size_t whole_len;

    if (skip_one(&at, "+-"))
        buf_add_char(&plain, at[-1]);
    if (streq(at, "nan"))
        return json_float(NAN);
    if (streq(at, "inf"))
        return json_float(streq(plain.data, "-") ? -INFINITY : INFINITY);
    if ((at[0] == '0' && strspn(at, DIGITS "_") > 1) || !copy_digits(&at, DIGITS, &plain))
        return NULL;
    whole_len = plain.len;
    if (skip_one(&at, ".")) {
        buf_add_char(&plain, '.');
        if (!copy_digits(&at, DIGITS, &plain))
            return NULL;
    }
    if (skip_one(&at, "eE")) {
        buf_add_char(&plain, 'e');
        if (skip_one(&at, "+-"))
            buf_add_char(&plain, at[-1]);
        if (!copy_digits(&at, DIGITS, &plain))
            return NULL;
    }
    if (*at)
        return NULL;
    return plain.len == whole_len ? make_integer(plain.data, 10)
                                  : json_float(strtod(plain.data, NULL));
}

/* Reads exactly width digits. Returns their value, or -1 if that is over max. */
static int read_field(const char **at, size_t width, int max)
{
    int value = 0;

    for (size_t i = 0; i < width; i++) {
        if (!skip_one(at, DIGITS))
            return -1;
        value = value * 10 + ((*at)[-1] - '0');
    }
    return value > max ? -1 : value;
}

static bool skip_date(const char **at)
{
    static const int days[] = { 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31 };
    int year = read_field(at, 4, 9999);
    int month = year >= 0 && skip_one(at, "-") ? read_field(at, 2, 12) : 0;
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

    return month > 0 && skip_one(at, "-") &&
           read_field(at, 2, days[month - 1] + (month == 2 && leap)) > 0;
}

static bool skip_hours_and_minutes(const char **at)
{
    return read_field(at, 2, 23) >= 0 && skip_one(at, ":") && read_field(at, 2, 59) >= 0;
}

static bool skip_time(const char **at)
{
    if (!skip_hours_and_minutes(at) || !skip_one(at, ":") || read_field(at, 2, 60) < 0)
        return false;
    if (!skip_one(at, "."))
        return true;
    *at += strspn(*at, DIGITS);
    return (*at)[-1] != '.';
}

/* Which kind of date or time the word is, or TOML_STRING if it is none. */
static enum toml_type classify_date_time(const char *word)
{
    const char *at = word;

    if (skip_time(&at) && !*at)
        return TOML_LOCAL_TIME;
    at = word;
    if (!skip_date(&at))
        return TOML_STRING;
    if (!*at)
        return TOML_LOCAL_DATE;
    if (!skip_one(&at, "Tt ") || !skip_time(&at))
        return TOML_STRING;
    if (!*at)
        return TOML_LOCAL_DATE_TIME;
    if (skip_one(&at, "Zz") || (skip_one(&at, "+-") && skip_hours_and_minutes(&at)))
        return *at ? TOML_STRING : TOML_OFFSET_DATE_TIME;
    return TOML_STRING;
}

/* A string's valuedouble, which cJSON leaves alone, holds its type. */
static cJSON *parse_date_time(const char *word)
{
    enum toml_type type = classify_date_time(word);
    cJSON *value;

    if (type == TOML_STRING)
        return NULL;
    value = json_string(word);
    value->valuedouble = type;
    for (char *c = value->valuestring; *c; c++)
        if (strchr("t z", *c))
            *c = *c == 'z' ? 'Z' : 'T';
    return value;
}

static cJSON *read_unquoted(struct toml_input *input)
{
    static const char characters[] = BARE_KEY "+.:";
    const char *at = input->at;
    size_t len = strspn(at, characters);
    AUTO_FREE char *word = NULL;
    cJSON *value;

    if (!len) {
        toml_expected(input, "a value");
        return NULL;
    }
    /* A space may stand between a date and its time. */
    if (skip_date(&at) && skip_one(&at, " ") && skip_one(&at, DIGITS))
        len = (size_t)(at - input->at) + strspn(at, characters);
    word = xstrndup(input->at, len);
    input->at += len;
    if (streq(word, "true") || streq(word, "false"))
        return json_bool(*word == 't');
    value = parse_decimal(word);
    if (!value)
        value = parse_prefixed_integer(word);
    if (!value)
        value = parse_date_time(word);
    if (!value)
        (void)toml_fail(input,
                        "%.60s is not true, false, a 64-bit number, a date or a time; a string "
                        "needs quotes",
                        word);
    return value;
}

cJSON *toml_read_scalar(struct toml_input *input)
{
    AUTO_BUF struct buf text = { 0 };

    if (*input->at != '"' && *input->at != '\'')
        return read_unquoted(input);
    return read_string(input, true, &text) < 0 ? NULL : json_string(buf_string(&text));
}

enum toml_type toml_type(const cJSON *value)
{
    if (cJSON_IsString(value))
        return (enum toml_type)value->valuedouble;
    if (cJSON_IsNumber(value))
        return json_is_integer(value) ? TOML_INTEGER : TOML_FLOAT;
    if (cJSON_IsBool(value))
        return TOML_BOOLEAN;
    return cJSON_IsArray(value) ? TOML_ARRAY : TOML_TABLE;
}

const char *toml_type_name(enum toml_type type)
{
    static const char *const names[] = {
        [TOML_STRING] = "a string",
        [TOML_INTEGER] = "a whole number",
        [TOML_FLOAT] = "a number",
        [TOML_BOOLEAN] = "true or false",
        [TOML_OFFSET_DATE_TIME] = "a date and time",
        [TOML_LOCAL_DATE_TIME] = "a date and time",
        [TOML_LOCAL_DATE] = "a date",
        [TOML_LOCAL_TIME] = "a time",
        [TOML_ARRAY] = "a list",
        [TOML_TABLE] = "a table",
    };

    return names[type];
}
