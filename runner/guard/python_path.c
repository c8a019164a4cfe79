/* Keeps the guard's folder on PYTHONPATH where a shell script sets that. The same words may be text
 * that a test looks for or prints, which must stay as it is. */
#include "common/buf.h"
#include "runner/guard/globs.h"
#include "runner/guard/origin.h"
#include "runner/guard/python.h"

#define ASSIGNMENT "PYTHONPATH="
#define TEXT_TOOLS "grep egrep fgrep rg echo printf sed awk test diff cmp case \\[ \\[\\["
#define SHELLS "sh bash */sh */bash su runuser eval"

/* Where a reading of the script has come to. */
struct place {
    char quote;
    bool is_text;   /* the command so far only handles text... */
    bool runs_text; /* ...or it is a shell, and runs what is quoted */
    char *heredoc;  /* the word that ends one which the next line begins */
};

/* An empty part of that list would stand for the working directory. */
static bool sets_path(const char *text, const char *at, const struct place *place)
{
    const char *value = starts_with(at, ASSIGNMENT) ? at + strlen(ASSIGNMENT) : "";
    bool is_substituted = place->quote == '"' && at - text > 2 && starts_with(at - 2, "$(");

    if (strchr(" \t\n;", *value) || starts_with(value, "\"\"") || starts_with(value, "''"))
        return false;
    if (is_substituted)
        return true;
    return (at == text || strchr(" \t\n;&(\"'", at[-1])) &&
           (place->quote ? place->runs_text : !place->is_text);
}

static const char *skip_heredoc(const char *line, const char *word)
{
    while (*line) {
        const char *start = line + strspn(line, "\t");

        line += strcspn(line, "\n");
        if ((size_t)(line - start) == strlen(word) && starts_with(start, word))
            break;
        line += *line != '\0';
    }
    return line;
}

static void note_word(const char *at, struct place *place)
{
    AUTO_FREE char *word = xstrndup(at, strcspn(at, " \t\n;"));

    place->is_text |= globs_match(TEXT_TOOLS, word);
    place->runs_text |= globs_match(SHELLS, word);
}

/* Returns where the next thing to read begins. */
static const char *step(const char *text, const char *at, struct place *place)
{
    bool starts_word = at == text || strchr(" \t\n;&|(", at[-1]);

    if (*at == '\\' && at[1] && place->quote != '\'')
        return at + 2;
    if (place->quote || strchr("\"'", *at)) {
        place->quote = (char)(!place->quote ? *at : *at == place->quote ? '\0' : place->quote);
    } else if (*at == '#' && starts_word) {
        return at + strcspn(at, "\n");
    } else if (starts_with(at, "<<") && at[2] != '<' && !place->heredoc && !place->runs_text) {
        const char *word = at + 2 + strspn(at + 2, "- \"'\\");

        place->heredoc =
            strchr("0123456789", *word) ? NULL : xstrndup(word, strcspn(word, " \t\n\"';|&)"));
    } else if (strchr("\n;&|(", *at)) {
        AUTO_FREE char *word = *at == '\n' ? TAKE_PTR(place->heredoc) : NULL;

        place->is_text = place->runs_text = false;
        if (word)
            return skip_heredoc(at + 1, word);
    } else if (starts_word) {
        note_word(at, place);
    }
    return at + (starts_with(at, "<<<") ? 3 : 1);
}

void python_keep_on_path(struct tree_entry *script)
{
    const char *text = script->bytes;
    const char *copied = text;
    struct place place = { 0 };
    struct buf out = { 0 };

    for (const char *at = text; *at; at = step(text, at, &place)) {
        if (!sets_path(text, at, &place))
            continue;
        buf_add(&out, copied, (size_t)(at - copied));
        buf_add_string(&out, ASSIGNMENT GUARD_FOLDER ":");
        copied = at + strlen(ASSIGNMENT);
    }
    buf_add(&out, copied, script->len - (size_t)(copied - text));
    free(place.heredoc);
    free(script->bytes);
    script->len = out.len;
    script->bytes = buf_take(&out);
}
