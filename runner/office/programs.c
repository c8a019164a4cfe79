/* The table of programs, and those that belong to the shell itself. */
#include "runner/office/programs.h"

#include "common/file.h"
#include "runner/office/syntax.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

int process_fail(const struct process *process, int status, const char *format, ...)
{
    char message[2048];
    va_list args;

    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    buf_printf(process->streams.err, "%.100s: %s\n", process->argv[0], message);
    return status;
}

static int succeed(struct process *process)
{
    (void)process;
    return 0;
}

static int fail(struct process *process)
{
    (void)process;
    return 1;
}

static int run_set(struct process *process)
{
    for (char *const *at = process->argv + 1; *at; at++)
        if (strchr("-+", **at) && strchr(*at, 'e'))
            process->shell->stops_on_error = **at == '-';
    return 0;
}

static int run_exit(struct process *process)
{
    size_t status = (size_t)process->shell->status;

    read_count(process->argv[1] ?: "", &status);
    process->shell->has_stopped = true;
    return process->shell->status = (int)(status % 256);
}

static int run_cd(struct process *process)
{
    const char *path = process->argv[1] ?: "~";

    if (streq(path, "~") || streq(path, ".") || streq(path, "/tmp") || streq(path, "/workspace"))
        return 0;
    return process_fail(process, 1, "%.200s: No such file or directory", path);
}

static int run_pwd(struct process *process)
{
    buf_add_string(process->streams.out, "/workspace\n");
    return 0;
}

static int run_ls(struct process *process)
{
    AUTO_STRLIST struct strlist names = { 0 };

    for (char *const *at = process->argv + 1; *at; at++) {
        if (shell_read_file(process->shell, *at))
            strlist_add(&names, *at);
        else if (**at != '-' && !streq(*at, ".") && !starts_with("/workspace/", *at))
            return process_fail(process, 2, "%.200s: No such file or directory", *at);
    }
    JSON_EACH(file, names.count ? NULL : process->office->plan.workspace)
        strlist_add(&names, file->string);
    strlist_sort(&names);
    for (size_t i = 0; i < names.count; i++)
        buf_printf(process->streams.out, "%s\n", names.items[i]);
    return 0;
}

static int run_which(struct process *process)
{
    int status = 0;

    for (char *const *at = process->argv + 1; *at; at++)
        if (program_find(*at))
            buf_printf(process->streams.out, "/usr/bin/%s\n", *at);
        else if (**at != '-')
            status = 1;
    return status;
}

static int run_date(struct process *process)
{
    static const struct program_option options[] = {
        { "date", 'd', true },
        { "utc", 'u' },
        { "iso-8601", 'I' },
        { NULL },
    };
    AUTO_ARGUMENTS struct arguments arguments = arguments_read(process->argv, options);
    const char *when = arguments_get(&arguments, "date");
    const char *format = arguments.operands.count                ? arguments.operands.items[0]
                         : arguments_get(&arguments, "iso-8601") ? "+%F"
                                                                 : "+%a %b %e %T UTC %Y";
    time_t moment = process->office->now;

    /* strftime() would take %s in the machine's own zone. */
    if (arguments.fault || *format != '+' || strstr(format, "%s"))
        return process_fail(process, 1, "%s", arguments.fault ?: "invalid format");
    if (when && !moment_parse(when, process->office->now, &moment))
        return process_fail(process, 1, "invalid date '%.200s'", when);
    buf_printf(process->streams.out, "%s\n", moment_format(moment, format + 1).text);
    return 0;
}

static int run_test(struct process *process)
{
    char *const *words = process->argv + 1;
    size_t count = 0;

    while (words[count] && !streq(words[count], "]") && !streq(words[count], "]]"))
        count++;
    if (count < 2)
        return !count || !*words[0];
    if (count == 2 && (streq(words[0], "-z") || streq(words[0], "-n")))
        return streq(words[0], "-z") != !*words[1];
    if (count == 3 && streq(process->argv[0], "[[") && strchr(words[2], '*'))
        return process_fail(process, 2, "it takes no pattern here; use grep");
    if (count == 3 && (streq(words[1], "=") || streq(words[1], "==") || streq(words[1], "-eq")))
        return !streq(words[0], words[2]);
    if (count == 3 && (streq(words[1], "!=") || streq(words[1], "-ne")))
        return streq(words[0], words[2]);
    return process_fail(process, 2, "only -z, -n, =, !=, -eq and -ne are known here");
}

/* For sudo, env, timeout and the like: the command after their options, numbers and settings. */
static char *const *wrapped_command(char *const *argv)
{
    for (argv++; *argv; argv++) {
        if ((streq(*argv, "-u") || streq(*argv, "-I")) && argv[1])
            argv++;
        else if (**argv != '-' && !isdigit((unsigned char)**argv) &&
                 (*argv)[syntax_name_length(*argv)] != '=')
            break;
    }
    return argv;
}

static int run_wrapper(struct process *process)
{
    char *const *command = wrapped_command(process->argv);

    if (streq(process->argv[1], "-v"))
        return run_which(process);
    return *command ? shell_run_program(process->shell, command, process->streams) : 0;
}

/* mark may be NULL. The caller frees the result. */
static char *replace_marks(struct shell *shell, const char *word, const char *mark,
                           const char *item)
{
    struct buf out = { 0 };

    for (const char *at;
         mark && *mark && (at = strstr(word, mark)) && shell_spend(shell, strlen(item));
         word = at + strlen(mark))
        buf_printf(&out, "%.*s%s", (int)(at - word), word, item);
    buf_add_string(&out, word);
    return buf_take(&out);
}

static int run_with_item(struct process *process, char *const *command, const char *mark,
                         const char *item)
{
    AUTO_STRLIST struct strlist argv = { 0 };

    for (; *command && shell_spend(process->shell, strlen(*command) + strlen(item)); command++)
        strlist_adopt(&argv, replace_marks(process->shell, *command, mark, item));
    if (!mark)
        strlist_add(&argv, item);
    return argv.count
               ? shell_run_program(process->shell, argv.items,
                                   (struct streams){ "", process->streams.out, process->streams.err,
                                                     process->streams.is_dry || !*item })
               : 1;
}

/* It runs the command once for each item, as with -n 1. */
static int run_xargs(struct process *process)
{
    char *const *command = wrapped_command(process->argv);
    AUTO_FREE char *input = xstrdup(process->streams.input);
    const char *mark = NULL;
    size_t count = 0;
    int status = 0;

    if (!*command)
        return process_fail(process, 1, "give a command");
    for (char *const *at = process->argv + 1; at < command; at++)
        if (starts_with(*at, "-I"))
            mark = (*at)[2] ? *at + 2 : at[1];
    for (char *rest = input, *item; (item = strsep(&rest, mark ? "\n" : " \t\n"));)
        if (*item || (!rest && !count)) {
            status = run_with_item(process, command, mark, item) ? 123 : status;
            count++;
        }
    return status;
}

static int run_sh(struct process *process)
{
    char *const *operand = process->argv + 1;
    struct streams streams = process->streams;
    bool is_inline = false;
    AUTO_FREE char *script = NULL;

    for (; *operand && **operand == '-'; operand++)
        is_inline |= strchr(*operand, 'c') != NULL;
    if (*operand && !is_inline && !shell_read_file(process->shell, *operand))
        return process_fail(process, 127, "%.200s: No such file or directory", *operand);
    script = xstrdup(!*operand   ? streams.input
                     : is_inline ? *operand
                                 : shell_read_file(process->shell, *operand));
    streams.input = *operand ? streams.input : "";
    return shell_run_apart(process->shell, script, streams);
}

static int run_eval(struct process *process)
{
    AUTO_BUF struct buf script = { 0 };

    for (char *const *at = process->argv + 1; *at; at++)
        buf_printf(&script, "%s ", *at);
    return shell_run_script(process->shell, buf_string(&script), process->streams);
}

static const struct program programs[] = {
    { "himalaya", run_himalaya, true },
    { "gcalcli", run_gcalcli, true },
    { "curl", run_curl, true },
    { "sh", run_sh, true },
    { "bash", run_sh, true },
    { "eval", run_eval, true },
    { "xargs", run_xargs, true },
    { "sudo", run_wrapper, true },
    { "env", run_wrapper, true },
    { "command", run_wrapper, true },
    { "exec", run_wrapper, true },
    { "nohup", run_wrapper, true },
    { "time", run_wrapper, true },
    { "timeout", run_wrapper, true },
    { "cat", run_cat },
    { "echo", run_echo },
    { "grep", run_grep },
    { "head", run_head_or_tail },
    { "tail", run_head_or_tail },
    { "printf", run_printf },
    { "wc", run_wc },
    { "cd", run_cd },
    { "date", run_date },
    { "exit", run_exit },
    { "ls", run_ls },
    { "pwd", run_pwd },
    { "set", run_set },
    { "test", run_test },
    { "[", run_test },
    { "[[", run_test },
    { "which", run_which },
    { "false", fail },
    { "true", succeed },
    { ":", succeed },
    { "export", succeed },
    { "sleep", succeed },
};

const struct program *program_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(programs); i++)
        if (streq(programs[i].name, name))
            return &programs[i];
    return NULL;
}

bool program_is_mailer(const char *name)
{
    return streq(name, "sendmail") || streq(name, "mail") || streq(name, "mailx") ||
           streq(name, "msmtp") || streq(name, "mutt");
}
