#include "runner/tools/shell.h"

#include "common/text.h"

/* At this depth of substitutions and quoted scripts, quotes are dropped and brackets only separate
 * commands, so that nesting hides nothing. */
enum { MAX_DEPTH = 8 };

struct reader {
    const char *at;
    int depth;
    shell_visitor *visitor;
    void *context;
};

static void read_commands(struct reader *reader, char closer);

static bool is_blank_at(const char *at)
{
    return *at && *at != '\n' && text_is_space(text_next(&at));
}

static bool read_substitution(struct reader *reader, struct buf *word, char closer)
{
    bool backquoted = *reader->at == '`' && closer != '`';

    if (reader->depth >= MAX_DEPTH || !(backquoted || starts_with(reader->at, "$(")))
        return false;
    reader->at += backquoted ? 1 : 2;
    reader->depth++;
    read_commands(reader, backquoted ? '`' : ')');
    reader->depth--;
    buf_add_char(word, '$');
    return true;
}

/* At a backslash. Inside double quotes it escapes only a few characters. */
static void read_escape(struct reader *reader, struct buf *word, bool quoted)
{
    const char *next = ++reader->at;

    if (starts_with(next, "\n") || starts_with(next, "\r\n"))
        reader->at += *next == '\r' ? 2 : 1;
    else if (*next && (!quoted || strchr("\"\\$`", *next)))
        buf_add_char(word, *reader->at++);
    else
        buf_add_char(word, '\\');
}

static void read_quoted(struct reader *reader, struct buf *word, char closer)
{
    char quote = *reader->at++;

    if (reader->depth >= MAX_DEPTH)
        return;
    while (*reader->at && *reader->at != quote) {
        if (quote == '"' && *reader->at == '\\')
            read_escape(reader, word, true);
        else if (quote == '\'' || !read_substitution(reader, word, closer))
            buf_add_char(word, *reader->at++);
    }
    reader->at += *reader->at != '\0';
}

/* The caller frees the result. */
static char *read_word(struct reader *reader, char closer)
{
    struct buf word = { 0 };

    while (*reader->at && !is_blank_at(reader->at)) {
        if (read_substitution(reader, &word, closer))
            continue;
        if (strchr(";&|()<>`\n", *reader->at))
            break;
        if (starts_with(reader->at, "$'"))
            reader->at++;
        if (*reader->at == '\\')
            read_escape(reader, &word, false);
        else if (*reader->at == '\'' || *reader->at == '"')
            read_quoted(reader, &word, closer);
        else
            text_add(&word, text_next(&reader->at));
    }
    return buf_take(&word);
}

static void read_as_script(const struct reader *reader, const char *word)
{
    struct reader inner = { word, reader->depth + 1, reader->visitor, reader->context };

    if (inner.depth <= MAX_DEPTH && strpbrk(word, " \t\n"))
        read_commands(&inner, '\0');
}

static void end_command(const struct reader *reader, struct strlist *words)
{
    if (words->count && !reader->visitor(words, reader->context))
        for (size_t i = 0; i < words->count; i++)
            read_as_script(reader, words->items[i]);
    strlist_free(words);
}

/* The target is no argument, but "sh <<< TEXT" runs it. */
static void read_redirection(struct reader *reader, char closer)
{
    AUTO_FREE char *target = NULL;

    reader->at += strspn(reader->at, "<>&|");
    while (is_blank_at(reader->at))
        text_next(&reader->at);
    target = read_word(reader, closer);
    read_as_script(reader, target);
}

static void read_commands(struct reader *reader, char closer)
{
    struct strlist words = { 0 };

    while (*reader->at && *reader->at != closer) {
        const char *at = reader->at;

        if (is_blank_at(at)) {
            text_next(&reader->at);
        } else if (starts_with(at, "\\\n")) {
            reader->at += 2;
        } else if (*at == '#') {
            reader->at += strcspn(at, "\n");
        } else if (*at == '<' || *at == '>' || starts_with(at, "&>")) {
            read_redirection(reader, closer);
        } else if (strchr(";&|()\n", *at) || (*at == '`' && reader->depth >= MAX_DEPTH)) {
            reader->at++;
            end_command(reader, &words);
        } else {
            strlist_adopt(&words, read_word(reader, closer));
        }
    }
    reader->at += *reader->at != '\0';
    end_command(reader, &words);
}

void shell_visit(const char *script, shell_visitor *visitor, void *context)
{
    read_commands(&(struct reader){ script, 0, visitor, context }, '\0');
}
