/* answer_field: a labelled line of the answer holds one value, and it is the right one. */
#include "common/text.h"
#include "verifiers/check.h"
#include "verifiers/normal_form.h"

#include <ctype.h>

/* A leap year, so that any day is a date. */
enum { ANY_YEAR = 2000, QUOTED_LENGTH = 80 };

struct field {
    const char *label; /* as it was written */
    char *folded_label;
    struct normal_form form;
    struct pattern *pattern;
};

static void free_field(void *own)
{
    struct field *field = own;

    free(field->folded_label);
    strlist_free(&field->form.ignored);
    pattern_free(field->pattern);
    free(field);
}

static int read_form(const cJSON *written, struct normal_form *form,
                     const struct shape_report *report)
{
    const cJSON *kind = shape_get(written, "as");
    const cJSON *member_kind = shape_get(written, "of");

    *form = (struct normal_form){ json_get_string(written, "as") ?: "text",
                                  json_get_string(written, "of") ?: "text", .year = ANY_YEAR };
    if ((kind && shape_expect_name(report, kind, "kind of value", normal_form_kinds) < 0) ||
        (member_kind &&
         shape_expect_name(report, member_kind, "kind of value", normal_form_kinds) < 0) ||
        shape_expect_each(report, json_get(written, "ignore"), cJSON_String) < 0)
        return -1;
    if (member_kind && (!streq(form->kind, "set") || streq(form->member_kind, "set")))
        return shape_fail(report, member_kind, "\"of\" is for a set, whose members are no sets");
    JSON_EACH(word, json_get(written, "ignore"))
        strlist_adopt(&form->ignored, normal_form_fold(word->valuestring));
    return 0;
}

static int add_right_value(struct field *field, const cJSON *value, struct buf *source,
                           const struct shape_report *report)
{
    const char *text =
        cJSON_IsBool(value) ? cJSON_IsTrue(value) ? "yes" : "no" : value->valuestring;
    AUTO_FREE char *normal = NULL;
    AUTO_FREE char *escaped = NULL;

    if (!source->len)
        normal_form_learn(&field->form, text);
    normal = normal_form_of(&field->form, text);
    if (!normal)
        return shape_fail(report, value, "\"%.100s\" is no %s%s", text, field->form.kind,
                          cJSON_IsNumber(value) ? "; put it in quotes" : "");
    escaped = pattern_escape(normal);
    buf_printf(source, "%s%s", source->len ? "|" : "", escaped);
    return 0;
}

static int compile_field(struct check *check, const struct rubric_names *names,
                         const struct shape_report *report)
{
    const cJSON *equals = shape_get(check->written, "equals");
    const cJSON *pattern = shape_get(check->written, "pattern");
    struct field *field = check->own = xcalloc(1, sizeof(*field));
    AUTO_BUF struct buf source = { 0 };

    (void)names;
    field->label = json_get_string(check->written, "label");
    field->folded_label = normal_form_fold(field->label);
    if (!*field->folded_label || strpbrk(field->folded_label, ":|"))
        return shape_fail(report, check->written,
                          "\"label\" must be some words, with no \":\" or \"|\"");
    if (!equals == !pattern)
        return shape_fail(report, check->written, "a field needs either \"equals\" or \"pattern\"");
    if (read_form(check->written, &field->form, report) < 0 ||
        shape_expect_each(report, equals, SHAPE_SCALAR | SHAPE_BOOL) < 0 ||
        (pattern && shape_expect(report, pattern, NULL, cJSON_String) < 0) ||
        (equals && !cJSON_IsArray(equals) && add_right_value(field, equals, &source, report) < 0))
        return -1;
    JSON_EACH(value, equals)
        if (add_right_value(field, value, &source, report) < 0)
            return -1;
    field->pattern = check_compile_whole(pattern ? pattern->valuestring : buf_string(&source),
                                         pattern ?: equals, report);
    return field->pattern ? 0 : -1;
}

/* The size of the "1. " or "1) " that the line starts with, or 0. */
static size_t numbering_size(const char *line)
{
    size_t digits = strspn(line, "0123456789");

    return digits && (starts_with(line + digits, ". ") || starts_with(line + digits, ") "))
               ? digits + 2
               : 0;
}

/* Past the marks of a quotation, a heading, a list or a table. */
static const char *skip_marks(const char *line)
{
    for (const char *before = NULL; line != before;) {
        before = line;
        line += numbering_size(line);
        line += starts_with(line, "•") ? strlen("•") : strspn(line, " >#|+");
        line += starts_with(line, "- ") ? 2 : 0;
    }
    return line;
}

/* What follows the label and its colon in a folded line, or NULL. */
static const char *after_label(const char *line, const char *label)
{
    line = skip_marks(line);
    if (strncmp(line, label, strlen(label)) != 0)
        return NULL;
    line += strlen(label);
    line += strspn(line, " ");
    if (*line && strchr(":|=", *line))
        return line + 1 + (starts_with(line, ": |") ? 2 : 0);
    return starts_with(line, "：")   ? line + strlen("：")
           : starts_with(line, "- ") ? line + 2
                                     : NULL;
}

static bool is_item(const char *line)
{
    line += strspn(line, " \t");
    return (*line && strchr("-*+", *line) && line[1] == ' ') || starts_with(line, "•") ||
           numbering_size(line);
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

/* The caller frees it. */
static char *fold_line(const char *line)
{
    AUTO_FREE char *own = xstrndup(line, strcspn(line, "\n"));

    return normal_form_fold(own);
}

static const char *skip_blank_lines(const char *line)
{
    while (line[strspn(line, " \t\r")] == '\n')
        line = next_line(line);
    return line;
}

/* A label that stands alone has its value below: one line, or a list, which ends at an item with a
 * label of its own. The caller frees it. */
static char *read_value(const char *rest, const char *below)
{
    struct buf value = { 0 };

    buf_add(&value, rest, strlen(rest) - ends_with(rest, "|"));
    if (!text_is_blank(buf_string(&value)))
        return buf_take(&value);
    below = skip_blank_lines(below);
    for (bool is_first = true; *below && (is_first || is_item(below)); is_first = false) {
        AUTO_FREE char *line = fold_line(below);

        if (!is_first && (strstr(line, ": ") || ends_with(line, ":")))
            break;
        buf_printf(&value, "%s%s", is_first ? "" : ", ", skip_marks(line));
        below = is_item(below) ? skip_blank_lines(next_line(below)) : next_line(below);
    }
    return buf_take(&value);
}

static bool judge_line(const struct field *field, const char *value, struct verdict *verdict)
{
    AUTO_FREE char *normal = normal_form_of(&field->form, value);
    AUTO_FREE char *shown = text_trim(value);
    bool is_right =
        normal &&
        pattern_search(field->pattern, normal, PATTERN_BUDGET / 1000).outcome == PATTERN_FOUND;

    shown[text_prefix_size(shown, QUOTED_LENGTH)] = '\0';
    buf_truncate(&verdict->detail, 0);
    buf_printf(&verdict->detail, "\"%s\" is \"%s\"", field->label, shown);
    if (!normal)
        buf_printf(&verdict->detail, ", which is not one %s and nothing else", field->form.kind);
    else if (!is_right)
        buf_add_string(&verdict->detail, ", which is wrong");
    return is_right;
}

struct labelled {
    char *value;
    struct evidence place;
};

/* Finds the first lines with the label, up to most. Returns their count. The caller frees each
 * value. */
static size_t find_labelled(const struct field *field, const char *answer, struct labelled *found,
                            size_t most)
{
    size_t position = 0;
    size_t count = 0;

    for (const char *line = answer; *line && count < most; line = next_line(line)) {
        AUTO_FREE char *plain = xstrndup(line, strcspn(line, "\n"));
        AUTO_FREE char *folded = normal_form_fold(plain);
        const char *rest = after_label(folded, field->folded_label);
        size_t start = position;

        position += text_length(plain) + 1;
        if (rest)
            found[count++] = (struct labelled){ read_value(rest, next_line(line)),
                                                { "answer", 0, true, start, position - 1 } };
    }
    return count;
}

/* Adds the shape of a value, or of each member of a set: 9 for each run of digits, and a for each
 * of letters. Adds nothing for what is no value of the field's kind. */
static void list_shapes(const struct field *field, const char *value, struct strlist *shapes)
{
    AUTO_FREE char *normal = normal_form_of(&field->form, value);
    const char *separator = streq(field->form.kind, "set") ? "," : "";

    for (char *rest = normal, *member; (member = strsep(&rest, separator));) {
        struct buf shape = { 0 };

        for (const char *at = member + (*member == ' '); *at && *at != ','; at++) {
            const char *mark = isdigit((unsigned char)*at) ? "9" : *at == ' ' ? " " : "a";

            buf_add_string(&shape, ends_with(buf_string(&shape), mark) ? "" : mark);
        }
        strlist_adopt(shapes, buf_take(&shape));
    }
}

/* A label may also head some words further up, as in "Fix: in review". */
static bool is_prose(const struct field *field, const char *value, const char *last)
{
    const char *kind = field->form.kind;
    bool takes_words = streq(kind, "text") || streq(kind, "name") || streq(kind, "set");
    AUTO_STRLIST struct strlist shapes = { 0 };
    AUTO_STRLIST struct strlist wanted = { 0 };

    list_shapes(field, value, &shapes);
    list_shapes(field, last, &wanted);
    for (size_t i = 0; takes_words && i < shapes.count; i++)
        if (!strlist_has(&wanted, shapes.items[i]))
            return true;
    return !shapes.count;
}

/* The last line with the label must be right, and so must any other that gives a value. */
bool judge_field(const struct check *check, const struct trajectory *trajectory,
                 struct verdict *verdict)
{
    enum { MAX_LINES = 20 };
    const struct field *field = check->own;
    struct labelled lines[MAX_LINES];
    size_t count;
    bool is_right;

    if (!check_answer_fits(trajectory, verdict))
        return false;
    count = find_labelled(field, trajectory->answer, lines, MAX_LINES);
    is_right = count && count < MAX_LINES;
    if (!is_right)
        buf_printf(&verdict->detail, "%s of the answer start%s with \"%s:\"",
                   count ? "too many lines" : "no line", count ? "" : "s", field->label);
    for (size_t i = 0; is_right && i < count; i++) {
        if (i < count - 1 && is_prose(field, lines[i].value, lines[count - 1].value))
            continue;
        verdict->evidence = lines[i].place;
        is_right = judge_line(field, lines[i].value, verdict);
    }
    for (size_t i = 0; i < count; i++)
        free(lines[i].value);
    return is_right;
}

const struct check_parts field_parts = {
    (const struct shape_key[]){
        { "label", cJSON_String, true },
        { "as", cJSON_String },
        { "of", cJSON_String },
        { "equals", SHAPE_SCALAR | SHAPE_BOOL | cJSON_Array },
        { "ignore", cJSON_Array },
        { NULL },
    },
    compile_field,
    free_field,
};
