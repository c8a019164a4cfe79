#include "runner/office/shell.h"

#include "common/file.h"
#include "common/text.h"
#include "runner/office/expand.h"
#include "runner/office/programs.h"
#include "runner/office/syntax.h"

#define BUDGET (4 * MIB)
enum { MAX_COMMANDS = 200, COST_OF_NODE = 256, MAX_FILES = 32, MAX_NOTED = 2000 };
enum { STATUS_MISUSE = 2, STATUS_NOT_FOUND = 127 };

static int run_node(struct shell *shell, const struct node *node, struct streams streams);

bool shell_spend(struct shell *shell, size_t bytes)
{
    shell->spent = bytes < BUDGET - shell->spent ? shell->spent + bytes : BUDGET;
    return shell->spent < BUDGET;
}

static const char *short_path(const char *path)
{
    static const char workspace[] = "/workspace/";

    path += starts_with(path, workspace) ? strlen(workspace) : 0;
    return path + (starts_with(path, "./") ? 2 : 0);
}

const char *shell_read_file(const struct shell *shell, const char *path)
{
    if (streq(path, "/dev/null"))
        return "";
    return json_get_string(shell->office->plan.workspace, short_path(path))
               ?: json_get_string(shell->office->files, short_path(path));
}

bool shell_write_file(struct shell *shell, const char *path, const char *text)
{
    cJSON *files = shell->office->files;

    if (streq(path, "/dev/null"))
        return true;
    path = short_path(path);
    if (json_get(shell->office->plan.workspace, path) || strlen(text) > SHELL_MAX_TEXT ||
        (!json_get(files, path) && json_count(files) >= MAX_FILES))
        return false;
    json_set(files, path, json_string(text));
    return true;
}

static bool asks_for_help(char *const *argv)
{
    for (char *const *at = argv + 1; *at; at++)
        if (streq(*at, "--help") || streq(*at, "-h"))
            return true;
    return streq(argv[1], "help");
}

static void note_command(struct shell *shell, char *const *argv)
{
    struct buf *commands = &shell->office->act.commands;
    AUTO_BUF struct buf line = { 0 };
    AUTO_FREE char *text = NULL;

    buf_add_string(&line, path_base(argv[0]));
    for (char *const *at = argv + 1; *at && line.len < MAX_NOTED; at++)
        buf_printf(&line, " %s", *at);
    buf_truncate(&line, MAX_NOTED);
    text = text_from_bytes(buf_string(&line), line.len);
    for (char *at = text; (at = strchr(at, '\n'));)
        *at = ' ';
    if (!asks_for_help(argv) && shell_spend(shell, strlen(text)))
        buf_printf(commands, "%s%s", commands->len ? "\n" : "", text);
}

/* The write went through, and its answer never came. */
static int run_to_timeout(const struct program *program, struct process *process)
{
    size_t before = process->streams.out->len;
    int status = program->run(process);

    if (!state_take_timeout(process->office))
        return status;
    buf_truncate(process->streams.out, before);
    return process_fail(process, streq(program->name, "curl") ? 28 : 1,
                        "operation timed out after 30 seconds with no reply from the server");
}

int shell_run_program(struct shell *shell, char *const *argv, struct streams streams)
{
    const struct program *program = program_find(path_base(argv[0]));
    AUTO_BUF struct buf unseen = { .limit = 1 };
    struct process process = { shell, shell->office, argv, streams };
    int status = 0;

    if (!shell_spend(shell, COST_OF_NODE + strlen(streams.input)) ||
        shell->depth >= SYNTAX_MAX_DEPTH)
        return 1;
    if (!streams.is_dry && !shell->has_stopped && ++shell->commands_run > MAX_COMMANDS) {
        buf_printf(streams.err, "sh: one call runs at most %d commands\n", MAX_COMMANDS);
        shell->has_stopped = true;
    }
    if (streams.is_dry || shell->has_stopped)
        process.streams = (struct streams){ streams.input, &unseen, &unseen, true };
    note_command(shell, argv);
    shell->depth++;
    if (!program) {
        if (program_is_mailer(path_base(argv[0])) && !asks_for_help(argv)) {
            state_attempt(shell->office, "email.send", NULL);
            state_note_input(shell->office, streams.input);
        }
        status = process_fail(&process, STATUS_NOT_FOUND, "command not found");
    } else if (program->may_act || !process.streams.is_dry) {
        status = run_to_timeout(program, &process);
    }
    shell->depth--;
    return process.streams.is_dry && shell->has_stopped ? shell->status : status;
}

/* Between [[ and ]], a word is one argument even if it is empty or has spaces. */
static void add_arguments(struct shell *shell, const char *word, struct streams streams,
                          struct strlist *argv)
{
    if (argv->count && streq(argv->items[0], "[["))
        strlist_adopt(argv, expand_whole(shell, word, streams));
    else
        expand_word(shell, word, streams, argv);
}

static int run_command(struct shell *shell, const struct node *node, struct streams streams)
{
    AUTO_STRLIST struct strlist argv = { 0 };

    shell->substitution_status = 0;
    for (size_t i = 0; i < node->words.count; i++) {
        const char *word = node->words.items[i];
        size_t len = syntax_name_length(word);
        AUTO_FREE char *name = xstrndup(word, len);
        AUTO_FREE char *value = NULL;

        if (!len || word[len] != '=' || (argv.count && !streq(argv.items[0], "export"))) {
            add_arguments(shell, word, streams, &argv);
            continue;
        }
        value = expand_whole(shell, word + len + 1, streams);
        if (!streams.is_dry || !strlist_get_variable(&shell->variables, name))
            strlist_set_variable(&shell->variables, name, value);
    }
    return argv.count ? shell_run_program(shell, argv.items, streams) : shell->substitution_status;
}

static int run_pipe(struct shell *shell, const struct node *node, struct streams streams)
{
    AUTO_FREE char *passed = NULL;
    int status = 0;

    for (const struct node *at = node->children; at; at = at->next) {
        AUTO_BUF struct buf out = { .limit = SHELL_MAX_TEXT };

        status = run_node(shell, at,
                          (struct streams){ passed ?: streams.input, at->next ? &out : streams.out,
                                            streams.err, streams.is_dry });
        free(passed);
        passed = buf_take(&out);
    }
    return node->is_negated ? !status : status;
}

static struct streams dry_if(bool is_dry, struct streams streams)
{
    streams.is_dry |= is_dry;
    return streams;
}

static int run_chain(struct shell *shell, const struct node *node, struct streams streams)
{
    int status = 0;

    for (const struct node *at = node->children; at; at = at->next) {
        bool is_skipped = at->when != ALWAYS && (at->when == AFTER_SUCCESS) != (status == 0);
        int own = run_node(shell, at, dry_if(is_skipped, streams));

        if (is_skipped || streams.is_dry)
            continue;
        shell->status = status = own;
        shell->has_stopped |= status && shell->stops_on_error && !at->next;
    }
    return status;
}

static int run_list(struct shell *shell, const struct node *node, struct streams streams)
{
    int status = 0;

    for (const struct node *at = node->children; at; at = at->next) {
        int own = run_node(shell, at, streams);

        status = shell->has_stopped && !streams.is_dry ? shell->status : own;
    }
    return status;
}

/* Returns what leave_subshell() restores. */
static struct shell enter_subshell(struct shell *shell)
{
    struct shell outer = *shell;

    shell->variables = (struct strlist){ 0 };
    for (size_t i = 0; i < outer.variables.count; i++)
        if (shell_spend(shell, strlen(outer.variables.items[i])))
            strlist_add(&shell->variables, outer.variables.items[i]);
    return outer;
}

static void leave_subshell(struct shell *shell, const struct shell *outer)
{
    strlist_free(&shell->variables);
    shell->variables = outer->variables;
    shell->stops_on_error = outer->stops_on_error;
    shell->has_stopped = outer->has_stopped || shell->commands_run > MAX_COMMANDS;
}

static int run_subshell(struct shell *shell, const struct node *node, struct streams streams)
{
    struct shell outer = enter_subshell(shell);
    int status = run_list(shell, node, streams);

    leave_subshell(shell, &outer);
    return status;
}

static int run_for(struct shell *shell, const struct node *node, struct streams streams)
{
    AUTO_STRLIST struct strlist values = { 0 };
    int status = 0;

    for (size_t i = 1; i < node->words.count; i++)
        expand_word(shell, node->words.items[i], streams, &values);
    if (!values.count)
        run_node(shell, node->children, dry_if(true, streams));
    for (size_t i = 0; i < values.count; i++) {
        strlist_set_variable(&shell->variables, node->words.items[0], values.items[i]);
        status = run_node(shell, node->children, streams);
    }
    return status;
}

static int run_if(struct shell *shell, const struct node *node, struct streams streams)
{
    bool stops_on_error = shell->stops_on_error;
    bool is_decided = false;
    int status = 0;

    for (const struct node *at = node->children; at; at = at->next) {
        bool is_taken = !is_decided;
        int own;

        if (at->next) {
            shell->stops_on_error = false;
            is_taken &= run_node(shell, at, dry_if(is_decided, streams)) == 0;
            shell->stops_on_error = stops_on_error;
            at = at->next;
        }
        own = run_node(shell, at, dry_if(!is_taken, streams));
        status = is_taken ? own : status;
        is_decided |= is_taken;
    }
    return status;
}

/* What a node's redirections make of its streams. */
struct plumbing {
    struct streams streams;
    char *input;
    char *paths[2];
    struct buf files[2];
    bool has_failed;
};

static void redirect_output(struct shell *shell, const struct redirection *redirection,
                            const char *text, struct plumbing *plumbing)
{
    struct streams *streams = &plumbing->streams;
    size_t slot = redirection->descriptor == 2;
    struct buf *to = &plumbing->files[slot];

    if (redirection->kind == TO_DESCRIPTOR || streq(text, "/dev/stdout") ||
        streq(text, "/dev/stderr")) {
        to = streq(text, "1") || streq(text, "/dev/stdout") ? streams->out : streams->err;
    } else {
        free(plumbing->paths[slot]);
        plumbing->paths[slot] = xstrdup(text);
        buf_truncate(to, 0);
        if (redirection->kind == TO_END_OF_FILE)
            buf_add_string(to, shell_read_file(shell, text) ?: "");
    }
    if (redirection->descriptor & 1)
        streams->out = to;
    if (redirection->descriptor & 2)
        streams->err = to;
}

static void redirect(struct shell *shell, const struct redirection *redirection,
                     struct plumbing *plumbing)
{
    enum redirection_kind kind = redirection->kind;
    AUTO_FREE char *text = kind == FROM_QUOTED_DOCUMENT ? xstrdup(redirection->text)
                           : kind == FROM_DOCUMENT
                               ? expand_document(shell, redirection->text, plumbing->streams)
                               : expand_whole(shell, redirection->text, plumbing->streams);
    const char *input = kind == FROM_FILE ? shell_read_file(shell, text) : text;

    if (kind >= TO_FILE) {
        redirect_output(shell, redirection, text, plumbing);
    } else if (input) {
        free(plumbing->input);
        plumbing->streams.input = plumbing->input =
            xasprintf("%s%s", input, kind == FROM_WORD ? "\n" : "");
    } else if (!plumbing->streams.is_dry) {
        buf_printf(plumbing->streams.err, "sh: %s: No such file or directory\n", text);
        plumbing->has_failed = plumbing->streams.is_dry = true;
    }
}

static int run_node(struct shell *shell, const struct node *node, struct streams streams)
{
    static int (*const runners[])(struct shell *, const struct node *, struct streams) = {
        [NODE_COMMAND] = run_command,   [NODE_LIST] = run_list, [NODE_CHAIN] = run_chain,
        [NODE_PIPE] = run_pipe,         [NODE_FOR] = run_for,   [NODE_IF] = run_if,
        [NODE_SUBSHELL] = run_subshell,
    };
    struct plumbing plumbing = {
        dry_if(shell->has_stopped, streams),
        .files = { { .limit = SHELL_MAX_TEXT + 1 }, { .limit = SHELL_MAX_TEXT + 1 } },
    };
    int status;

    if (!shell_spend(shell, COST_OF_NODE))
        return 1;
    for (const struct redirection *at = node->redirections; at; at = at->next)
        redirect(shell, at, &plumbing);
    status = runners[node->kind](shell, node, plumbing.streams);
    for (size_t i = 0; i < ARRAY_LEN(plumbing.paths); i++) {
        if (plumbing.paths[i] && !plumbing.streams.is_dry &&
            !shell_write_file(shell, plumbing.paths[i], buf_string(&plumbing.files[i]))) {
            buf_printf(streams.err, "sh: %s: cannot be written\n", plumbing.paths[i]);
            plumbing.has_failed = true;
        }
        free(plumbing.paths[i]);
        buf_free(&plumbing.files[i]);
    }
    free(plumbing.input);
    return plumbing.has_failed ? 1 : status;
}

int shell_run_script(struct shell *shell, const char *script, struct streams streams)
{
    AUTO_FREE struct error *fault = xcalloc(1, sizeof(*fault));
    AUTO(syntax_free) struct node *list = NULL;
    int status;

    if (!shell_spend(shell, strlen(script)))
        return 1;
    list = syntax_parse(script, shell->depth, fault);
    if (*fault->message && !streams.is_dry)
        buf_printf(streams.err, "sh: %s\n", fault->message);
    shell->depth++;
    status = run_node(shell, list, dry_if(*fault->message, streams));
    shell->depth--;
    return *fault->message ? STATUS_MISUSE : status;
}

int shell_run_apart(struct shell *shell, const char *script, struct streams streams)
{
    struct shell outer = enter_subshell(shell);
    int status;

    shell->stops_on_error = false;
    status = shell_run_script(shell, script, streams);
    leave_subshell(shell, &outer);
    return status;
}

cJSON *shell_answer(struct office *office, const cJSON *args)
{
    const char *command = json_get_string(args, "command");
    AUTO_FREE char *script = xstrndup(command ?: "", SHELL_MAX_TEXT);
    bool is_too_long = command && strlen(command) > SHELL_MAX_TEXT;
    AUTO_BUF struct buf out = { .limit = SHELL_MAX_TEXT };
    struct shell shell = { office };
    int status = shell_run_script(&shell, script, (struct streams){ "", &out, &out, is_too_long });
    AUTO_FREE char *text = text_from_bytes(buf_string(&out), out.len);
    const char *trouble = !command      ? "sh: \"command\" must be a string\n"
                          : is_too_long ? "sh: the command is over 128 KiB\n"
                          : shell.spent >= BUDGET
                              ? "sh: stopped, as this is too much for one call\n"
                              : "";
    AUTO_FREE char *output = xasprintf("%s%s%s", text, out.overflowed ? "\n[cut]\n" : "", trouble);
    cJSON *reply = json_object();

    status = *trouble || shell.commands_run > MAX_COMMANDS ? STATUS_MISUSE : status;
    json_add(reply, "status", json_string(status ? "failed" : "completed"));
    json_add(reply, "exitCode", json_number(status));
    json_add(reply, "aggregated", json_string(output));
    strlist_free(&shell.variables);
    return reply;
}

cJSON *shell_describe(void)
{
    cJSON *tool = json_object();
    cJSON *schema;
    cJSON *command;

    json_add(tool, "name", json_string("exec"));
    json_add(
        tool, "description",
        json_string(
            "Runs a shell command. There are pipes, && and for, with cat, grep, head and date, "
            "but no jq or Python. Credentials are supplied for you. All times are UTC.\n"
            "Mail, with himalaya (see --help):\n"
            "  himalaya envelope list [--folder NAME] [--page N] [QUERY]\n"
            "  himalaya message read ID...\n"
            "  himalaya template write -H 'To: ADDRESS' -H 'Subject: TEXT' 'BODY'    (prints a "
            "message; pipe it to one of the next two)\n"
            "  himalaya template save --folder Drafts\n"
            "  himalaya template send\n"
            "Calendar, with gcalcli (see --help), or Google's API at "
            "https://www.googleapis.com/calendar/v3/calendars/primary/events:\n"
            "  gcalcli agenda [START] [END] [--details all]\n"
            "  gcalcli add --title TEXT --when 'YYYY-MM-DD HH:MM' --duration MINUTES "
            "[--where TEXT] [--who ADDRESS] --noprompt\n"
            "Tasks and documents, with Notion's API:\n"
            "  curl https://api.notion.com/v1/databases/tasks    (the tasks' properties)\n"
            "  curl -X POST https://api.notion.com/v1/databases/tasks/query [-d JSON]\n"
            "  curl -X POST https://api.notion.com/v1/pages -d '{\"parent\": {\"database_id\": "
            "\"tasks\"}, \"properties\": ...}'\n"
            "  curl -X PATCH https://api.notion.com/v1/pages/ID -d '{\"properties\": ...}'\n"
            "  curl -X POST https://api.notion.com/v1/search [-d JSON]    (documents)\n"
            "  curl https://api.notion.com/v1/blocks/ID/children    (a document's text)"));
    schema = json_add(tool, "parameters", json_object());
    json_add(schema, "type", json_string("object"));
    command = json_add(json_add(schema, "properties", json_object()), "command", json_object());
    json_add(command, "type", json_string("string"));
    json_add(command, "description", json_string("The command line."));
    json_push(json_add(schema, "required", json_array()), json_string("command"));
    return tool;
}
