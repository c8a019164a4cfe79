#include "runner/tools/python.h"

#include "common/text.h"

#include <ctype.h>
#include <locale.h>
#include <wctype.h>

enum {
    CAPITAL_I_WITH_DOT = 0x130,
    CAPITAL_SIGMA = 0x3A3,
    FINAL_SIGMA = 0x3C2,
};

/* The C library's Unicode tables, whatever the user's locale. */
static locale_t unicode(void)
{
    static locale_t locale;

    if (!locale)
        locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!locale)
        locale = must_allocate(newlocale(LC_CTYPE_MASK, "C", NULL));
    return locale;
}

bool python_number(const cJSON *value, double *number)
{
    *number = value && cJSON_IsNumber(value) ? value->valuedouble : cJSON_IsTrue(value);
    return cJSON_IsNumber(value) || cJSON_IsBool(value);
}

bool python_truth(const cJSON *value)
{
    double number;

    if (python_number(value, &number))
        return number != 0;
    return cJSON_IsString(value) ? *cJSON_GetStringValue(value) != '\0' : json_first(value) != NULL;
}

bool python_index(const cJSON *value, long long *index)
{
    const double huge = 1e15;
    double number;

    if (!python_number(value, &number) || (cJSON_IsNumber(value) && !json_is_integer(value)))
        return false;
    *index = (long long)(number > huge ? huge : number < -huge ? -huge : number);
    return true;
}

size_t python_slice_end(long long end, size_t count)
{
    if (end < 0)
        end += (long long)count;
    return end < 0 ? 0 : (size_t)end > count ? count : (size_t)end;
}

bool python_equal(const cJSON *a, const cJSON *b)
{
    double first;
    double second;

    if (python_number(a, &first) && python_number(b, &second))
        return first == second;
    if (!a || cJSON_IsNull(a))
        return !b || cJSON_IsNull(b);
    return cJSON_Compare(a, b, true);
}

static void add_string_repr(const char *text, struct buf *out)
{
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';

    buf_add_char(out, quote);
    while (*text) {
        uint32_t c = text_next(&text);

        if (c == (uint32_t)quote || c == '\\')
            buf_printf(out, "\\%c", c);
        else if (c == '\n' || c == '\r' || c == '\t')
            buf_add_string(out, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
        else if (c == ' ' || (iswprint_l(c, unicode()) && !text_is_space(c)))
            text_add(out, c);
        else
            buf_printf(out, c < 0x100 ? "\\x%02x" : c < 0x10000 ? "\\u%04x" : "\\U%08x", c);
    }
    buf_add_char(out, quote);
}

static void add_repr(const cJSON *value, struct buf *out)
{
    if (!value || cJSON_IsNull(value)) {
        buf_add_string(out, "None");
    } else if (cJSON_IsBool(value)) {
        buf_add_string(out, cJSON_IsTrue(value) ? "True" : "False");
    } else if (cJSON_IsNumber(value)) {
        json_dump(value, 0, out);
    } else if (cJSON_IsString(value)) {
        add_string_repr(value->valuestring, out);
    } else {
        buf_add_char(out, cJSON_IsArray(value) ? '[' : '{');
        JSON_EACH(item, value) {
            if (cJSON_IsObject(value)) {
                add_string_repr(item->string, out);
                buf_add_string(out, ": ");
            }
            add_repr(item, out);
            buf_add_string(out, item->next ? ", " : "");
        }
        buf_add_char(out, cJSON_IsArray(value) ? ']' : '}');
    }
}

char *python_str(const cJSON *value)
{
    struct buf out = { 0 };

    if (cJSON_IsString(value))
        return xstrdup(cJSON_GetStringValue(value));
    add_repr(value, &out);
    return buf_take(&out);
}

char *python_member_str(const cJSON *object, const char *key)
{
    const cJSON *value = json_get(object, key);

    return value ? python_str(value) : xstrdup("");
}

static bool is_cased(uint32_t c)
{
    return iswupper_l(c, unicode()) || iswlower_l(c, unicode());
}

/* The marks and punctuation of Greek and Latin text that may stand inside a word. */
static bool is_case_ignorable(uint32_t c)
{
    return c == '\'' || c == '.' || c == ':' || c == '^' || c == '`' || c == 0xAD || c == 0xB7 ||
           c == 0x387 || c == 0x2018 || c == 0x2019 || (c >= 0x2B0 && c <= 0x36F);
}

static bool word_goes_on(const char *rest)
{
    while (*rest) {
        uint32_t c = text_next(&rest);

        if (!is_case_ignorable(c))
            return is_cased(c);
    }
    return false;
}

char *python_lower(const char *text)
{
    struct buf lower = { 0 };
    bool in_word = false;

    while (*text) {
        uint32_t c = text_next(&text);

        if (c == CAPITAL_I_WITH_DOT)
            buf_add_string(&lower, "i\u0307");
        else if (c == CAPITAL_SIGMA && in_word && !word_goes_on(text))
            text_add(&lower, FINAL_SIGMA);
        else
            text_add(&lower, towlower_l(c, unicode()));
        if (!is_case_ignorable(c))
            in_word = is_cased(c);
    }
    return buf_take(&lower);
}

bool python_is_word(uint32_t code_point)
{
    if (code_point < 0x80)
        return code_point == '_' || isalnum((int)code_point);
    return iswalnum_l(code_point, unicode());
}
