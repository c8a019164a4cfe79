#include "runner/office/expand.h"

#include "runner/office/arithmetic.h"
#include "runner/office/syntax.h"

#include <sys/param.h>

enum { COST_OF_FIELD = 64, MAX_QUOTED = 100 };

struct expansion {
    struct shell *shell;
    struct streams streams;
    const char *at;
    struct buf field;
    bool has_field;
    struct strlist *fields; /* NULL if nothing is split */
};

const char *expand_escape(const char *text, struct buf *out)
{
    static const char letters[] = "ntr\\'\"";
    static const char meanings[] = "\n\t\r\\'\"";
    const char *known = text[1] ? strchr(letters, text[1]) : NULL;

    buf_add(out, known ? &meanings[known - letters] : text, 1);
    return text + (known ? 2 : 1);
}

static void end_field(struct expansion *e)
{
    if ((e->has_field || e->field.len) && shell_spend(e->shell, COST_OF_FIELD))
        strlist_add(e->fields, buf_string(&e->field));
    buf_truncate(&e->field, 0);
    e->has_field = false;
}

static void add_value(struct expansion *e, const char *value, bool is_quoted)
{
    if (!shell_spend(e->shell, strlen(value)))
        return;
    for (size_t len; *value; value += len + (value[len] != '\0')) {
        len = is_quoted || !e->fields ? strlen(value) : strcspn(value, " \t\n");
        buf_add(&e->field, value, len);
        if (value[len] && e->fields)
            end_field(e);
    }
}

static void substitute(struct expansion *e, const char *start, const char *end, bool is_quoted)
{
    AUTO_FREE char *script = xstrndup(start, (size_t)(end - start));
    AUTO_BUF struct buf out = { .limit = SHELL_MAX_TEXT };
    struct streams streams = e->streams;

    streams.out = &out;
    e->shell->substitution_status = shell_run_apart(e->shell, script, streams);
    while (out.len && out.data[out.len - 1] == '\n')
        buf_truncate(&out, out.len - 1);
    add_value(e, buf_string(&out), is_quoted);
    e->at = end + (*end != '\0');
}

/* The rest of the script is dry, so that nothing acts on a value that was guessed. */
static void refuse(struct expansion *e, const char *written, const char *end, const char *known)
{
    if (e->streams.is_dry)
        return;
    buf_printf(e->streams.err, "sh: %.*s: only %s are known\n", (int)MIN(end - written, MAX_QUOTED),
               written, known);
    e->shell->has_stopped = true;
    e->shell->status = 1;
}

/* Expands a part of the word by itself. The caller frees the result. */
static char *expand_part(struct expansion *e, const char *start, const char *end, bool is_quoted)
{
    AUTO_FREE char *written = xstrndup(start, (size_t)(end - start));
    char *text = ++e->shell->depth < SYNTAX_MAX_DEPTH
                     ? (is_quoted ? expand_document : expand_whole)(e->shell, written, e->streams)
                     : xstrdup("");

    e->shell->depth--;
    return text;
}

/* For text after "${": where its "}" is, or else its end. */
static const char *skip_braces(const char *text)
{
    for (int depth = 1; *text && (depth += starts_with(text, "${") - (*text == '}')) > 0;)
        text++;
    return text;
}

static void add_variable(struct expansion *e, bool is_quoted)
{
    bool has_braces = e->at[1] == '{';
    const char *start = e->at + 1 + has_braces;
    size_t len = syntax_name_length(start) ?: *start && strchr("?0123456789", *start);
    AUTO_FREE char *name = xstrndup(start, len);
    const char *end = has_braces ? skip_braces(start) : start + len;
    const char *value = strlist_get_variable(&e->shell->variables, name) ?: "";
    bool has_default = has_braces && starts_with(start + len, ":-");
    AUTO_FREE char *otherwise =
        has_default && !*value ? expand_part(e, start + len + 2, end, is_quoted) : NULL;

    if (!len && !has_braces)
        buf_add_char(&e->field, '$');
    else if (!len || (end > start + len && !has_default))
        refuse(e, e->at, end + (*end != '\0'), "${NAME} and ${NAME:-TEXT}");
    else if (streq(name, "?"))
        buf_printf(&e->field, "%d", e->shell->status);
    else
        add_value(e, otherwise ?: value, is_quoted);
    e->at = end + (has_braces && *end);
}

static void add_arithmetic(struct expansion *e, const char *end)
{
    AUTO_FREE char *text = expand_part(e, e->at + 3, end, true);
    long long value;

    if (arithmetic_evaluate(text, &e->shell->variables, &value))
        buf_printf(&e->field, "%lld", value);
    else
        refuse(e, e->at, end + 2, "whole numbers, + - * / % and brackets");
    e->at = end + 2;
}

/* One character, escape, variable or substitution. escapable is NULL where all can be escaped. */
static void add_piece(struct expansion *e, const char *escapable)
{
    const char *at = e->at;

    if (syntax_skip_arithmetic(at)) {
        add_arithmetic(e, syntax_skip_arithmetic(at));
    } else if (starts_with(at, "$(")) {
        substitute(e, at + 2, syntax_skip_substitution(at + 2, e->shell->depth), escapable);
    } else if (*at == '`') {
        substitute(e, at + 1, strchrnul(at + 1, '`'), escapable);
    } else if (*at == '$') {
        add_variable(e, escapable);
    } else if (*at == '\\' && at[1] && (!escapable || strchr(escapable, at[1]))) {
        buf_add(&e->field, at + 1, at[1] != '\n');
        e->at += 2;
    } else {
        buf_add_char(&e->field, *e->at++);
    }
}

static void add_quoted(struct expansion *e, bool has_escapes)
{
    char quote = *e->at++;

    e->has_field = true;
    while (*e->at && *e->at != quote) {
        if (quote == '"')
            add_piece(e, "$`\"\\\n");
        else if (has_escapes && *e->at == '\\')
            e->at = expand_escape(e->at, &e->field);
        else
            buf_add_char(&e->field, *e->at++);
    }
    e->at += *e->at != '\0';
}

static void add_word(struct expansion *e)
{
    if (!shell_spend(e->shell, strlen(e->at)))
        return;
    while (*e->at) {
        bool has_escapes = starts_with(e->at, "$'");

        e->at += has_escapes;
        if (*e->at == '\'' || *e->at == '"')
            add_quoted(e, has_escapes);
        else
            add_piece(e, NULL);
    }
}

/* A word that was cut short must not be acted on. */
static char *finish(struct expansion *e)
{
    if (e->field.overflowed)
        shell_spend(e->shell, SIZE_MAX);
    return buf_take(&e->field);
}

void expand_word(struct shell *shell, const char *word, struct streams streams,
                 struct strlist *fields)
{
    struct expansion e = { shell, streams, word, { .limit = SHELL_MAX_TEXT }, .fields = fields };

    add_word(&e);
    end_field(&e);
    free(finish(&e));
}

char *expand_whole(struct shell *shell, const char *word, struct streams streams)
{
    struct expansion e = { shell, streams, word, { .limit = SHELL_MAX_TEXT } };

    add_word(&e);
    return finish(&e);
}

char *expand_document(struct shell *shell, const char *text, struct streams streams)
{
    struct expansion e = { shell, streams, text, { .limit = SHELL_MAX_TEXT } };

    while (*e.at && shell_spend(shell, 1))
        add_piece(&e, "$`\\\n");
    return finish(&e);
}
