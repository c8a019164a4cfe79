/* echo, printf, and the filters: cat, head, tail, wc and grep. */
#include "common/text.h"
#include "runner/office/expand.h"
#include "runner/office/programs.h"
#include "verifiers/pattern.h"

#include <ctype.h>
#include <sys/param.h>

static void add_unescaped(struct buf *out, const char *text)
{
    while (*text)
        if (*text == '\\')
            text = expand_escape(text, out);
        else
            buf_add_char(out, *text++);
}

int run_echo(struct process *process)
{
    char *const *at = process->argv + 1;
    bool ends_line = true;
    bool has_escapes = false;

    for (; *at && **at == '-' && (*at)[1] && !(*at)[1 + strspn(*at + 1, "neE")]; at++) {
        ends_line &= !strchr(*at, 'n');
        has_escapes |= strchr(*at, 'e') != NULL;
    }
    for (; *at; at++) {
        (has_escapes ? add_unescaped : buf_add_string)(process->streams.out, *at);
        buf_add_string(process->streams.out, at[1] ? " " : "");
    }
    buf_add_string(process->streams.out, ends_line ? "\n" : "");
    return 0;
}

/* Returns the values that are left, or NULL at a directive that is not known. */
static char *const *print_once(struct buf *out, const char *format, char *const *values)
{
    while (*format) {
        if (*format == '\\') {
            format = expand_escape(format, out);
        } else if (*format != '%' || format[1] == '%') {
            buf_add_char(out, *format);
            format += 1 + (*format == '%');
        } else if (format[1] && strchr("sdb", format[1])) {
            (format[1] == 'b' ? add_unescaped : buf_add_string)(out, *values ? *values++ : "");
            format += 2;
        } else {
            return NULL;
        }
    }
    return values;
}

int run_printf(struct process *process)
{
    char *const *format = process->argv + 1 + streq(process->argv[1], "--");

    if (!*format)
        return process_fail(process, 2, "usage: printf FORMAT [ARGUMENT...]");
    for (char *const *values = format + 1, *const *rest;; values = rest) {
        rest = print_once(process->streams.out, *format, values);
        if (!rest)
            return process_fail(process, 1, "invalid format: only %%s, %%d and %%b are known");
        if (!*rest || rest == values || !shell_spend(process->shell, strlen(*format)))
            return 0;
    }
}

/* The files from the first'th operand on, or else the input. NULL after a failure. The caller frees
 * it. */
static char *read_input(struct process *process, const struct arguments *arguments, size_t first)
{
    AUTO_BUF struct buf all = { .limit = SHELL_MAX_TEXT };

    if (arguments->fault || arguments->asks_for_help) {
        process_fail(process, 2, "%s", arguments->fault ?: "it has only the common options here");
        return NULL;
    }
    if (arguments->operands.count <= first)
        return xstrdup(process->streams.input);
    for (size_t i = first; i < arguments->operands.count; i++) {
        const char *path = arguments->operands.items[i];
        const char *text =
            streq(path, "-") ? process->streams.input : shell_read_file(process->shell, path);

        if (!text) {
            process_fail(process, 1, "%.200s: No such file or directory", path);
            return NULL;
        }
        if (shell_spend(process->shell, strlen(text)))
            buf_add_string(&all, text);
    }
    return buf_take(&all);
}

static void split_lines(const char *text, struct strlist *lines)
{
    for (size_t len; *text; text += len + (text[len] == '\n')) {
        len = strcspn(text, "\n");
        strlist_adopt(lines, xstrndup(text, len));
    }
}

int run_cat(struct process *process)
{
    AUTO_ARGUMENTS struct arguments arguments =
        arguments_read(process->argv, (struct program_option[]){ { NULL } });
    AUTO_FREE char *text = read_input(process, &arguments, 0);

    buf_add_string(process->streams.out, text ?: "");
    return !text;
}

int run_head_or_tail(struct process *process)
{
    static const struct program_option options[] = {
        { "lines", 'n', true },
        { "bytes", 'c', true },
        { NULL },
    };
    size_t count = 10;
    bool is_short =
        process->argv[1] && *process->argv[1] == '-' && read_count(process->argv[1] + 1, &count);
    AUTO_ARGUMENTS struct arguments arguments = arguments_read(process->argv + is_short, options);
    AUTO_FREE char *text = read_input(process, &arguments, 0);
    const char *bytes = arguments_get(&arguments, "bytes");
    const char *given = bytes ?: arguments_get(&arguments, "lines");
    bool is_tail = ends_with(process->argv[0], "tail");
    bool is_from = is_tail && given && *given == '+';
    AUTO_STRLIST struct strlist lines = { 0 };
    size_t all;
    size_t first;

    if (!text || (given && !read_count(given + is_from, &count)))
        return text ? process_fail(process, 1, "invalid number: '%.100s'", given) : 1;
    split_lines(text, &lines);
    all = bytes ? strlen(text) : lines.count;
    count = is_from ? all - MIN(all, MAX(count, 1) - 1) : MIN(all, count);
    first = is_tail ? all - count : 0;
    if (bytes)
        buf_add(process->streams.out, text + first, count);
    for (size_t i = first; !bytes && i < first + count; i++)
        buf_printf(process->streams.out, "%s\n", lines.items[i]);
    return 0;
}

int run_wc(struct process *process)
{
    static const struct program_option options[] = {
        { "lines", 'l' }, { "words", 'w' }, { "chars", 'm' }, { "bytes", 'c' }, { NULL },
    };
    AUTO_ARGUMENTS struct arguments arguments = arguments_read(process->argv, options);
    AUTO_FREE char *text = read_input(process, &arguments, 0);
    size_t counts[4] = { 0 };
    const char *gap = "";

    if (!text)
        return 1;
    for (const char *at = text; *at; at++) {
        counts[0] += *at == '\n';
        counts[1] += !isspace((unsigned char)*at) && (at == text || isspace((unsigned char)at[-1]));
        counts[2] += (*at & 0xC0) != 0x80;
        counts[3]++;
    }
    for (size_t i = 0; i < ARRAY_LEN(counts); i++) {
        if (arguments.options.count ? !arguments_get(&arguments, options[i].name) : i == 2)
            continue;
        buf_printf(process->streams.out, "%s%zu", gap, counts[i]);
        gap = " ";
    }
    buf_add_char(process->streams.out, '\n');
    return 0;
}

/* In a basic expression, these have their meaning only after a backslash. */
static void add_basic(struct buf *out, const char *text)
{
    static const char swapped[] = "(){}|+?";

    for (; *text; text++) {
        bool is_escaped = *text == '\\' && text[1];

        text += is_escaped;
        if (is_escaped != (strchr(swapped, *text) != NULL))
            buf_add_char(out, '\\');
        buf_add_char(out, *text);
    }
}

/* Rewrites what grep has and Python's patterns lack. The caller frees the result. */
static char *without_posix(const char *text, bool is_perl)
{
    static const char *const rewrites[][2] = {
        { "[:alpha:]", "A-Za-z" },
        { "[:digit:]", "0-9" },
        { "[:alnum:]", "0-9A-Za-z" },
        { "[:upper:]", "A-Z" },
        { "[:lower:]", "a-z" },
        { "[:space:]", "\\s" },
        { "[:blank:]", " \t" },
        { "[:xdigit:]", "0-9A-Fa-f" },
        { "[:punct:]", "!-/:-@\\[-`{-~" },
        { "[:print:]", " -~" },
        { "[:graph:]", "!-~" },
        { "[:cntrl:]", "\\x00-\\x1f\\x7f" },
        { "\\<", "\\b" },
        { "\\>", "\\b" },
        { "\\\\", "\\\\" },
    };
    struct buf out = { 0 };

    while (*text) {
        size_t i = 0;

        while (i < ARRAY_LEN(rewrites) && !starts_with(text, rewrites[i][0]))
            i++;
        if (i == ARRAY_LEN(rewrites) || (is_perl && *text == '\\')) {
            buf_add_char(&out, *text++);
        } else {
            buf_add_string(&out, rewrites[i][1]);
            text += strlen(rewrites[i][0]);
        }
    }
    return buf_take(&out);
}

static struct pattern *compile_search(const struct arguments *arguments, const struct strlist *all,
                                      struct error *err)
{
    const char *edge = arguments_get(arguments, "word-regexp") ? "\\b" : "";
    AUTO_BUF struct buf source = { 0 };

    for (size_t i = 0; i < all->count; i++) {
        AUTO_FREE char *text = text_from_bytes(all->items[i], strlen(all->items[i]));
        AUTO_FREE char *fixed = pattern_escape(text);
        AUTO_FREE char *plain = without_posix(text, arguments_get(arguments, "perl-regexp"));

        buf_printf(&source, "%s%s(?:", i ? "|" : "", edge);
        if (arguments_get(arguments, "fixed-strings"))
            buf_add_string(&source, fixed);
        else if (arguments_get(arguments, "extended-regexp") ||
                 arguments_get(arguments, "perl-regexp"))
            buf_add_string(&source, plain);
        else
            add_basic(&source, plain);
        buf_printf(&source, ")%s", edge);
    }
    return pattern_compile(buf_string(&source),
                           arguments_get(arguments, "ignore-case") ? PATTERN_IGNORE_CASE : 0, err);
}

/* Returns whether the line matches. With matches, adds each match to it. */
static bool search_line(struct process *process, const struct pattern *pattern, const char *line,
                        struct buf *matches)
{
    enum { STEPS_PER_BYTE = 16, MAX_STEPS = 1000000 };
    AUTO_FREE char *text = text_from_bytes(line, strlen(line));
    bool is_found = false;

    for (const char *rest = text; shell_spend(process->shell, 1 + strlen(rest) / STEPS_PER_BYTE);) {
        struct pattern_match match = pattern_search(pattern, rest, MAX_STEPS);
        size_t start = text_prefix_size(rest, match.start);
        size_t end = text_prefix_size(rest, match.end);

        shell_spend(process->shell, match.steps / STEPS_PER_BYTE);
        is_found |= match.outcome == PATTERN_FOUND;
        if (match.outcome != PATTERN_FOUND || !matches || start == end)
            break;
        buf_printf(matches, "%.*s\n", (int)(end - start), rest + start);
        rest += end;
    }
    return is_found;
}

static size_t context_of(const struct arguments *arguments, const char *name)
{
    size_t count = 0;

    read_count(arguments_get(arguments, name) ?: arguments_get(arguments, "context") ?: "", &count);
    return count;
}

/* Returns how many lines were selected. */
static size_t print_selected(struct process *process, const struct arguments *arguments,
                             const struct pattern *pattern, const struct strlist *lines,
                             struct buf *out)
{
    bool only_matches = arguments_get(arguments, "only-matching");
    bool is_inverted = arguments_get(arguments, "invert-match");
    size_t before = context_of(arguments, "before-context");
    size_t after = context_of(arguments, "after-context");
    size_t selected = 0;
    size_t next = 0;
    size_t until = 0;

    for (size_t i = 0; i < lines->count; i++) {
        if (search_line(process, pattern, lines->items[i], only_matches ? out : NULL) !=
            is_inverted) {
            selected++;
            next = MAX(next, i - MIN(i, before));
            until = i + after + 1;
        }
        for (; !only_matches && next <= i && next < until; next++) {
            if (arguments_get(arguments, "line-number"))
                buf_printf(out, "%zu:", next + 1);
            buf_printf(out, "%s\n", lines->items[next]);
        }
    }
    return selected;
}

int run_grep(struct process *process)
{
    static const struct program_option options[] = {
        { "ignore-case", 'i' },
        { "invert-match", 'v' },
        { "extended-regexp", 'E' },
        { "perl-regexp", 'P' },
        { "fixed-strings", 'F' },
        { "word-regexp", 'w' },
        { "only-matching", 'o' },
        { "count", 'c' },
        { "quiet", 'q' },
        { "line-number", 'n' },
        { "regexp", 'e', true },
        { "context", 'C', true },
        { "after-context", 'A', true },
        { "before-context", 'B', true },
        { NULL },
    };
    AUTO_ARGUMENTS struct arguments arguments = arguments_read(process->argv, options);
    bool is_first = !arguments_get(&arguments, "regexp") && arguments.operands.count;
    AUTO_FREE char *text = read_input(process, &arguments, is_first);
    AUTO_STRLIST struct strlist sources = { 0 };
    AUTO_STRLIST struct strlist lines = { 0 };
    AUTO_BUF struct buf out = { .limit = SHELL_MAX_TEXT };
    struct error err = { "give a pattern" };
    struct pattern *pattern;
    size_t selected;

    if (!text)
        return 2;
    arguments_list(&arguments, "regexp", &sources);
    if (is_first)
        strlist_add(&sources, arguments.operands.items[0]);
    pattern = sources.count ? compile_search(&arguments, &sources, &err) : NULL;
    if (!pattern)
        return process_fail(process, 2, "%s", err.message);
    split_lines(text, &lines);
    selected = print_selected(process, &arguments, pattern, &lines, &out);
    pattern_free(pattern);
    if (arguments_get(&arguments, "count"))
        buf_printf(process->streams.out, "%zu\n", selected);
    else if (!arguments_get(&arguments, "quiet"))
        buf_add_string(process->streams.out, buf_string(&out));
    return !selected;
}
