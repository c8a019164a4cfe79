#include "verifiers/normal_form.h"

#include "common/moment.h"
#include "common/text.h"

#include <ctype.h>

#define DIGITS "0123456789"
enum { MAX_VALUE_BYTES = 2000 };

const char *const normal_form_kinds[] = {
    "text", "number", "money", "time", "date", "name", "yes_no", "set", NULL,
};

/* Latin-1, Greek and Cyrillic: the same on every machine, as a locale's tables are not. */
static uint32_t fold_character(uint32_t c)
{
    if ((c >= 'A' && c <= 'Z') || (c >= 0xC0 && c <= 0xDE && c != 0xD7) ||
        (c >= 0x391 && c <= 0x3A9) || (c >= 0x410 && c <= 0x42F))
        return c + 0x20;
    if ((c >= 0x2010 && c <= 0x2015) || c == 0x2212)
        return '-';
    if (c == 0x2018 || c == 0x2019)
        return '\'';
    return c == 0x201C || c == 0x201D ? '"' : text_is_space(c) ? ' ' : c;
}

char *normal_form_fold(const char *text)
{
    AUTO_BUF struct buf out = { 0 };

    while (*text) {
        uint32_t c = fold_character(text_next(&text));
        bool follows_word = out.len && isalnum((unsigned char)out.data[out.len - 1]);
        bool is_markup = c == '*' || c == '`' || c == 0x200B || c == 0xFEFF ||
                         (c == '\\' && ispunct((unsigned char)*text)) ||
                         (c == '_' && !(follows_word && isalnum((unsigned char)*text)));

        if (!is_markup && !(c == ' ' && ends_with(buf_string(&out), " ")))
            text_add(&out, c);
    }
    return text_trim(buf_string(&out));
}

/* These two edit in place, and return whether the word was there, apart from other letters. */
static bool cut_start(char *text, const char *word)
{
    size_t len = strlen(word);

    if (!len || !starts_with(text, word) ||
        (isalpha((unsigned char)word[len - 1]) && isalpha((unsigned char)text[len])))
        return false;
    len += strspn(text + len, " ");
    memmove(text, text + len, strlen(text + len) + 1);
    return true;
}

static bool cut_end(char *text, const char *word)
{
    size_t len = *word && ends_with(text, word) ? strlen(text) - strlen(word) : 0;

    if (!len || (isalpha((unsigned char)*word) && isalpha((unsigned char)text[len - 1])))
        return false;
    while (len && text[len - 1] == ' ')
        len--;
    text[len] = '\0';
    return true;
}

static void cut_pair(char *text, const char *open, const char *close)
{
    if (strlen(text) > 2 && starts_with(text, open) && cut_end(text, close))
        cut_start(text, open);
}

static void tidy(const struct normal_form *form, char *text)
{
    cut_end(text, ".");
    cut_pair(text, "\"", "\"");
    cut_pair(text, "'", "'");
    cut_pair(text, "<", ">");
    cut_pair(text, "[", "]");
    cut_end(text, ".");
    for (bool has_cut = true; has_cut;) {
        has_cut = false;
        for (size_t i = 0; i < form->ignored.count; i++)
            has_cut |=
                cut_start(text, form->ignored.items[i]) || cut_end(text, form->ignored.items[i]);
        has_cut |= cut_start(text, "#");
    }
}

static char *as_text(const struct normal_form *form, char *text)
{
    (void)form;
    return *text ? xstrdup(text) : NULL;
}

static char *as_number(const struct normal_form *form, char *text)
{
    static const char *const words[] = { "zero", "one",    "two",   "three", "four",
                                         "five", "six",    "seven", "eight", "nine",
                                         "ten",  "eleven", "twelve" };
    AUTO_BUF struct buf digits = { 0 };
    bool is_negative = *text == '-';
    const char *at = text + (is_negative || *text == '+');
    size_t len = strspn(at, DIGITS);
    size_t zeros;

    (void)form;
    for (size_t i = 0; i < ARRAY_LEN(words); i++)
        if (streq(text, words[i]))
            return xasprintf("%zu", i);
    buf_add(&digits, at, len);
    /* Thousands are parted in threes, so that "12,34" and "1200 300" are no number. */
    for (at += len; len && len <= 3 && *at && strchr(", '", *at) && strspn(at + 1, DIGITS) == 3;
         at += 4)
        buf_add(&digits, at + 1, 3);
    if (!len || (*at && (*at != '.' || !at[1] || at[1 + strspn(at + 1, DIGITS)])))
        return NULL;
    for (len = strlen(at); len && (at[len - 1] == '0' || len == 1);)
        len--;
    zeros = strspn(buf_string(&digits), "0");
    return xasprintf("%s%s%.*s", is_negative && (zeros < digits.len || len) ? "-" : "",
                     buf_string(&digits) + zeros - (zeros == digits.len), (int)len, at);
}

/* Returns its letter, 0 if there is none, or '?' if there are two. */
static char cut_currency(char *text)
{
    static const char *const names[] = {
        "$us$", "$$",     "$usd",  "$us dollars", "$dollars", "E€",
        "Eeur", "Eeuros", "Eeuro", "L£",          "Lgbp",     "Lpounds",
    };
    char found = 0;

    for (size_t i = 0; i < 2 * ARRAY_LEN(names); i++) {
        const char *name = names[i % ARRAY_LEN(names)];

        if (cut_start(text, name + 1) || cut_end(text, name + 1))
            found = (char)(found && found != *name ? '?' : *name);
    }
    return found;
}

static char *as_money(const struct normal_form *form, char *text)
{
    bool is_negative = cut_start(text, "-");
    char currency = cut_currency(text);
    AUTO_FREE char *amount = xasprintf("%s%s", is_negative ? "-" : "", text);

    return currency && form->currency && currency != form->currency ? NULL
                                                                    : as_number(form, amount);
}

/* Past the form's own day, as a date or a weekday, if the text starts with it. */
static const char *skip_day(const struct normal_form *form, const char *text)
{
    const char *start = text + strspn(text, " (");
    time_t day = 0;
    int weekday = -1;
    const char *rest = moment_read_date(start, form->year, &day);

    if (!rest && (rest = moment_read_weekday(start, &weekday)) &&
        weekday == *moment_format(form->day, "%w").text - '0')
        day = form->day;
    return rest && form->day && day == form->day ? rest + strspn(rest, " )t") : text;
}

static char *as_time(const struct normal_form *form, char *text)
{
    static const char *const zones[] = { "utc", "(utc)", "z" };
    AUTO_FREE char *simple = moment_simplify(text);
    int minutes = 0;
    const char *rest = moment_read_time(skip_day(form, simple), &minutes);

    for (size_t i = 0; rest && i < ARRAY_LEN(zones); i++)
        rest += starts_with(rest, zones[i]) ? strlen(zones[i]) : 0;
    return rest && !*skip_day(form, rest) ? xasprintf("%02d:%02d", minutes / 60, minutes % 60)
                                          : NULL;
}

static char *as_date(const struct normal_form *form, char *text)
{
    AUTO_FREE char *simple = moment_simplify(text);
    time_t day = 0;
    const char *rest = moment_read_date(simple, form->year, &day);
    int weekday = -1;

    if (rest && *rest == '(' && (rest = moment_read_weekday(rest + 1, &weekday)))
        rest = streq(rest, ")") && weekday == *moment_format(day, "%w").text - '0' ? "" : NULL;
    return rest && !*rest ? xstrdup(moment_format(day, "%F").text) : NULL;
}

static char *as_name(const struct normal_form *form, char *text)
{
    static const char *const titles[] = {
        "@", "mr.", "mrs.", "ms.", "dr.", "mr", "mrs", "ms", "dr"
    };

    for (size_t i = 0; i < ARRAY_LEN(titles); i++)
        cut_start(text, titles[i]);
    return as_text(form, text);
}

static char *as_yes_no(const struct normal_form *form, char *text)
{
    (void)form;
    if (streq(text, "yes") || streq(text, "y") || streq(text, "true"))
        return xstrdup("yes");
    return streq(text, "no") || streq(text, "n") || streq(text, "false") ? xstrdup("no") : NULL;
}

static bool is_thousands_comma(const char *text, const char *at)
{
    return *at == ',' && at > text && isdigit((unsigned char)at[-1]) &&
           strspn(at + 1, "0123456789") == 3;
}

/* Leaves a semicolon between members. "101,205" is two numbers, unless they are money or a space
 * follows some other comma. */
static void mark_members(const struct normal_form *form, char *text)
{
    bool has_thousands = streq(form->member_kind, "money") ||
                         (streq(form->member_kind, "number") && strstr(text, ", "));

    for (char *at = text; (at = strstr(at, " and "));)
        memset(at, ';', strlen(" and "));
    for (char *at = text; (at = strpbrk(at, ",&")); at++)
        if (!(has_thousands && is_thousands_comma(text, at)))
            *at = ';';
}

static char *as_set(const struct normal_form *form, char *text)
{
    struct normal_form inner = *form;
    AUTO_STRLIST struct strlist members = { 0 };

    inner.kind = form->member_kind;
    if (streq(text, "none") || streq(text, "-") || streq(text, "n/a") || streq(text, "[]"))
        return xstrdup("none");
    mark_members(form, text);
    for (char *part; (part = strsep(&text, ";"));) {
        AUTO_FREE char *member = normal_form_of(&inner, part);

        if (!member && !text_is_blank(part))
            return NULL;
        if (member)
            strlist_add_unique(&members, member);
    }
    strlist_sort(&members);
    return members.count ? strlist_join(&members, ", ") : NULL;
}

char *normal_form_of(const struct normal_form *form, const char *text)
{
    static char *(*const readers[])(const struct normal_form *, char *) = {
        as_text, as_number, as_money, as_time, as_date, as_name, as_yes_no, as_set,
    };
    AUTO_FREE char *folded = strlen(text) <= MAX_VALUE_BYTES ? normal_form_fold(text) : NULL;

    if (folded)
        tidy(form, folded);
    for (size_t i = 0; folded && i < ARRAY_LEN(readers); i++)
        if (streq(normal_form_kinds[i], form->kind))
            return readers[i](form, folded);
    return NULL;
}

void normal_form_learn(struct normal_form *form, const char *right)
{
    AUTO_FREE char *folded = normal_form_fold(right);
    AUTO_FREE char *simple = moment_simplify(folded);

    if (moment_read_date(simple, form->year, &form->day))
        form->year = (int)strtol(moment_format(form->day, "%Y").text, NULL, 10);
    form->currency = cut_currency(folded);
}
