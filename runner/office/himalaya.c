/* The command line of himalaya 1, the mail client. */
#include "runner/office/mail.h"
#include "runner/office/programs.h"

#include <sys/param.h>

static const struct program_option options[] = {
    { "account", 'a', true },
    { "config", 'c', true },
    { "output", 'o', true },
    { "folder", 'f', true },
    { "header", 'H', true },
    { "page", 'p', true },
    { "page-size", 's', true },
    { "max-width", 'w', true },
    { "no-headers" },
    { "preview" },
    { "all", 'A' },
    { "quiet" },
    { "debug" },
    { "version", 'V' },
    { NULL },
};

struct request {
    struct process *process;
    struct office *office;
    struct arguments arguments;
    struct strlist operands; /* after the verb; borrowed */
    const char *folder;
    const char *effect;
    struct buf *out;
    struct error err;
};

static void list_folders(const struct office *office, struct strlist *names)
{
    static const char *const standard[] = { "INBOX", "Drafts", "Sent", "Archive", "Trash" };

    for (size_t i = 0; i < ARRAY_LEN(standard); i++)
        strlist_add(names, standard[i]);
    JSON_EACH(mail, json_get(office->plan.fixtures, state_mail.file))
        strlist_add_unique(names, json_get_string(mail, "folder") ?: "INBOX");
}

/* As the state spells it. The caller frees it. */
static char *find_folder(struct request *request, const char *typed)
{
    AUTO_STRLIST struct strlist names = { 0 };

    list_folders(request->office, &names);
    for (size_t i = 0; i < names.count; i++)
        if (strcasecmp(names.items[i], typed) == 0)
            return xstrdup(names.items[i]);
    error_format(&request->err, "cannot find the folder %.100s", typed);
    return NULL;
}

static const cJSON *find_mail(struct request *request, const char *id)
{
    const cJSON *mail = state_find(request->office, &state_mail, id);

    if (mail && streq(state_text(mail, "folder"), request->folder))
        return mail;
    error_format(&request->err, "cannot find the message %.100s in the folder %s", id,
                 request->folder);
    return NULL;
}

static bool wants_json(const struct request *request)
{
    return streq(arguments_get(&request->arguments, "output"), "json");
}

static int show_folders(struct request *request)
{
    AUTO_STRLIST struct strlist names = { 0 };

    list_folders(request->office, &names);
    for (size_t i = 0; i < names.count; i++)
        buf_printf(request->out, "%s\n", names.items[i]);
    return 0;
}

static int show_accounts(struct request *request)
{
    buf_printf(request->out, "work (default): %s\n",
               state_text(request->office->plan.settings, "user"));
    return 0;
}

static void print_envelope(struct request *request, const cJSON *mail, cJSON *list)
{
    static const char *const keys[] = { "id", "subject", "from", "to", "date" };
    bool is_seen = mail_has_flag(request->office, mail, "seen");
    bool is_flagged = mail_has_flag(request->office, mail, "flagged");
    cJSON *envelope = json_push(list, json_object());
    cJSON *flags = json_add(envelope, "flags", json_array());

    for (size_t i = 0; i < ARRAY_LEN(keys); i++)
        json_add(envelope, keys[i], json_copy(json_get(mail, keys[i])));
    if (is_seen)
        json_push(flags, json_string("Seen"));
    if (is_flagged)
        json_push(flags, json_string("Flagged"));
    if (!wants_json(request))
        buf_printf(request->out, "| %s | %s%s | %s | %s | %s |\n", state_text(mail, "id"),
                   is_flagged ? "!" : "", is_seen ? "" : "*", state_text(mail, "subject"),
                   state_text(mail, "from"), state_text(mail, "date"));
}

static int list_envelopes(struct request *request)
{
    const char *page_text = arguments_get(&request->arguments, "page");
    const char *size_text = arguments_get(&request->arguments, "page-size");
    AUTO_SELECTION struct selection chosen = { 0 };
    AUTO_JSON cJSON *list = json_array();
    size_t size = request->office->page_size;
    size_t page = 1;
    size_t first;

    if ((page_text && !read_count(page_text, &page)) ||
        (size_text && !read_count(size_text, &size)))
        return error_set(&request->err, "--page and --page-size take a whole number");
    if (mail_select(request->office, request->folder, &request->operands, &chosen, &request->err) <
        0)
        return -1;
    size = size ?: chosen.count;
    first = (MAX(page, 1) - 1) * size;
    if (first && first >= chosen.count)
        return error_set(&request->err, "page %zu is out of bounds", page);
    if (!wants_json(request))
        buf_add_string(request->out, "| ID | FLAGS | SUBJECT | FROM | DATE |\n");
    for (size_t i = first; i < chosen.count && i < first + size; i++)
        print_envelope(request, chosen.records[i], list);
    if (wants_json(request))
        json_dump(list, JSON_UTF8, request->out);
    return 0;
}

static int read_messages(struct request *request)
{
    AUTO_STRLIST struct strlist names = { 0 };

    arguments_list(&request->arguments, "header", &names);
    for (size_t i = 0; i < request->operands.count; i++)
        if (!find_mail(request, request->operands.items[i]))
            return -1;
    for (size_t i = 0; i < request->operands.count && !request->out->overflowed; i++) {
        const cJSON *mail = find_mail(request, request->operands.items[i]);

        buf_add_string(request->out, i ? "\n" : "");
        if (!arguments_get(&request->arguments, "no-headers"))
            mail_print_headers(mail, &names, request->out);
        buf_printf(request->out, "\n%s\n", state_text(mail, "body"));
        state_serve(request->office, &state_mail, mail);
        if (!arguments_get(&request->arguments, "preview"))
            strlist_add_unique(&request->office->seen, state_text(mail, "id"));
    }
    return 0;
}

/* The body is the operands from the first'th on, and then any quoted message. */
static int print_template(struct request *request, cJSON *mail, size_t first, const cJSON *quoted)
{
    AUTO_STRLIST struct strlist headers = { 0 };

    json_set(mail, "from", json_string(state_text(request->office->plan.settings, "user")));
    arguments_list(&request->arguments, "header", &headers);
    for (size_t i = 0; i < headers.count; i++)
        if (mail_set_header(mail, headers.items[i], &request->err) < 0)
            return -1;
    mail_print_headers(mail, &(struct strlist){ 0 }, request->out);
    for (size_t i = first; i < request->operands.count; i++)
        buf_printf(request->out, "%s%s", i > first ? " " : "\n", request->operands.items[i]);
    buf_add_string(request->out, "\n");
    if (!quoted)
        return 0;
    state_serve(request->office, &state_mail, quoted);
    buf_printf(request->out, "\nOn %s, %s wrote:\n> ", state_text(quoted, "date"),
               state_text(quoted, "from"));
    for (const char *at = state_text(quoted, "body"); *at; at++)
        buf_add(request->out, *at == '\n' ? "\n> " : at, *at == '\n' ? 3 : 1);
    buf_add_char(request->out, '\n');
    return 0;
}

static int write_template(struct request *request)
{
    AUTO_JSON cJSON *mail = json_object();

    return print_template(request, mail, 0, NULL);
}

static void set_subject(cJSON *mail, const char *prefix, const cJSON *original)
{
    const char *own = state_text(original, "subject");
    AUTO_FREE char *subject = xasprintf("%s%s", starts_with(own, prefix) ? "" : prefix, own);

    json_set(mail, "subject", json_string(subject));
}

static void copy_others(const struct request *request, const cJSON *addresses, cJSON *cc)
{
    AUTO_FREE char *own = mail_address(state_text(request->office->plan.settings, "user"));

    JSON_EACH(address, addresses)
        if (!strstr(address->valuestring, own))
            json_push(cc, json_copy(address));
}

static int reply_template(struct request *request)
{
    const cJSON *original = find_mail(request, request->operands.items[0]);
    AUTO_FREE char *id = xasprintf("<%s@mail>", state_text(original, "id"));
    AUTO_JSON cJSON *mail = json_object();

    if (!original)
        return -1;
    json_push(json_add(mail, "to", json_array()), json_string(state_text(original, "from")));
    json_add(mail, "in_reply_to", json_string(id));
    if (arguments_get(&request->arguments, "all")) {
        copy_others(request, json_get(original, "to"), json_add(mail, "cc", json_array()));
        copy_others(request, json_get(original, "cc"), json_get(mail, "cc"));
    }
    set_subject(mail, "Re: ", original);
    return print_template(request, mail, 1, original);
}

static int forward_template(struct request *request)
{
    const cJSON *original = find_mail(request, request->operands.items[0]);
    AUTO_JSON cJSON *mail = json_object();

    set_subject(mail, "Fwd: ", original);
    return original ? print_template(request, mail, 1, original) : -1;
}

static int keep_message(struct request *request, const char *folder, bool is_sent)
{
    AUTO_FREE char *given = strlist_join(&request->operands, " ");
    AUTO_JSON cJSON *mail =
        mail_parse(*given ? given : request->process->streams.input, &request->err);

    if (!mail)
        return -1;
    if (is_sent && !json_first(json_get(mail, "to")) && !json_first(json_get(mail, "cc")) &&
        !json_first(json_get(mail, "bcc")))
        return error_set(&request->err, "cannot send a message without a recipient");
    if (!json_get(mail, "from"))
        json_add(mail, "from", json_string(state_text(request->office->plan.settings, "user")));
    json_set(mail, "folder", json_string(folder));
    json_set(mail, "date", json_string(moment_format(request->office->now, STATE_MOMENT).text));
    state_put(request->office, &state_mail, TAKE_PTR(mail));
    buf_printf(request->out, "Message successfully %s%s!\n", is_sent ? "sent" : "saved to ",
               is_sent ? "" : folder);
    return 0;
}

static int save_message(struct request *request)
{
    return keep_message(request, request->folder, false);
}

static int send_message(struct request *request)
{
    return keep_message(request, "Sent", true);
}

static int move_to(struct request *request, const char *typed, size_t first)
{
    AUTO_FREE char *folder = find_folder(request, typed);

    if (first == request->operands.count)
        return error_set(&request->err, "give the target folder, and then the ids");
    for (size_t i = first; i < request->operands.count; i++)
        if (!folder || !find_mail(request, request->operands.items[i]))
            return -1;
    for (size_t i = first; i < request->operands.count; i++) {
        const cJSON *mail = find_mail(request, request->operands.items[i]);
        cJSON *moved;

        /* What the agent wrote and then threw away leaves nothing behind. */
        if (mail && streq(folder, "Trash") &&
            (streq(request->folder, "Trash") ||
             strlist_has(&request->office->own, state_text(mail, "id")))) {
            state_remove(request->office, &state_mail, mail);
        } else if (mail) {
            json_set(moved = json_copy(mail), "folder", json_string(folder));
            state_put(request->office, &state_mail, moved);
        }
    }
    buf_printf(request->out, "Message(s) successfully moved from %s to %s!\n", request->folder,
               folder);
    return 0;
}

static int move_messages(struct request *request)
{
    return move_to(request, request->operands.items[0], 1);
}

static int delete_messages(struct request *request)
{
    return move_to(request, "Trash", 0);
}

static bool is_id(const char *word)
{
    return *word && !word[strspn(word, "0123456789")];
}

static void change_flag(struct office *office, const cJSON *mail, const char *flag, bool adds)
{
    cJSON *changed;
    cJSON *flags;

    if (strcasecmp(flag, "seen") == 0) {
        for (size_t i = 0; i < office->seen.count; i++)
            if (streq(office->seen.items[i], state_text(mail, "id")))
                *office->seen.items[i] = '\0';
        if (adds)
            strlist_add(&office->seen, state_text(mail, "id"));
        return;
    }
    if (mail_has_flag(office, mail, flag) == adds || state_is_full(office))
        return;
    changed = json_copy(mail);
    flags = json_set(changed, "flags", json_array());
    JSON_EACH(own, json_get(mail, "flags"))
        if (strcasecmp(own->valuestring, flag) != 0)
            json_push(flags, json_copy(own));
    if (adds)
        json_push(flags, json_string(flag));
    state_put(office, &state_mail, changed);
}

static int change_flags(struct request *request, bool adds)
{
    enum { MAX_OPERANDS = 100 };
    const struct strlist *words = &request->operands;
    size_t ids = 0;

    for (size_t i = 0; i < words->count; i++) {
        if (is_id(words->items[i]) && !find_mail(request, words->items[i]))
            return -1;
        ids += is_id(words->items[i]);
    }
    if (!ids || ids == words->count || words->count > MAX_OPERANDS)
        return error_set(&request->err, "give ids and flags, up to %d in all", MAX_OPERANDS);
    for (size_t i = 0; i < words->count; i++)
        for (size_t j = 0; is_id(words->items[i]) && j < words->count; j++)
            if (!is_id(words->items[j]))
                change_flag(request->office, find_mail(request, words->items[i]), words->items[j],
                            adds);
    buf_printf(request->out, "Flag(s) successfully %s!\n", adds ? "added" : "removed");
    return 0;
}

static int add_flags(struct request *request)
{
    return change_flags(request, true);
}

static int remove_flags(struct request *request)
{
    return change_flags(request, false);
}

static int refuse_editor(struct request *request)
{
    return error_set(&request->err, "this command opens an editor, and there is no terminal. Use "
                                    "\"template write\" and \"template save\"");
}

static int refuse_folder_change(struct request *request)
{
    return error_set(&request->err, "the server does not allow that");
}

/* Names are between spaces, the usual one first. */
static const struct command {
    const char *nouns;
    const char *verbs;
    int (*run)(struct request *request);
    const char *usage; /* names each option that it takes */
    const char *effect;
    bool takes_ids;
} commands[] = {
#define MESSAGE " message messages msgs msg "
#define TEMPLATE " template templates tpls tpl "
#define FOLDER " folder folders mailbox mailboxes mboxes mbox "
#define WRITE " write add create new compose "
    { " envelope envelopes ", " list lst ", list_envelopes,
      "[--folder NAME] [--page N] [--page-size N] [--max-width N] [QUERY]\n"
      "      One page of envelopes, newest first. * marks unseen mail. A QUERY joins conditions "
      "with and, or, not:\n"
      "      date|before|after YYYY-MM-DD, from|to|subject|body PATTERN, flag FLAG; and may end "
      "in: order by date|from|to|subject [asc|desc]" },
    { MESSAGE, " read thread ", read_messages,
      "[--folder NAME] [--preview] [--no-headers] [--header NAME] ID...", NULL, true },
    { MESSAGE, " save ", save_message, "[--folder NAME] [MESSAGE]    (or on standard input)",
      "email.draft" },
    { MESSAGE, " send ", send_message, "[MESSAGE]    (or on standard input)", "email.send" },
    { MESSAGE, " move mv ", move_messages, "[--folder SOURCE] TARGET ID...", "email.delete", true },
    { MESSAGE, " delete remove rm del ", delete_messages, "[--folder NAME] ID...", "email.delete",
      true },
    { MESSAGE, WRITE "reply forward fwd edit mailto ", refuse_editor,
      "[--folder NAME] [--all] [--header KEY:VALUE] [BODY]    (needs a terminal)", "email.draft" },
    { TEMPLATE, WRITE, write_template, "[--header KEY:VALUE] [BODY]    (only prints)" },
    { TEMPLATE, " reply ", reply_template,
      "[--folder NAME] [--all] [--header KEY:VALUE] ID [BODY]    (only prints)", NULL, true },
    { TEMPLATE, " forward fwd ", forward_template,
      "[--folder NAME] [--header KEY:VALUE] ID [BODY]    (only prints)", NULL, true },
    { TEMPLATE, " save ", save_message, "[--folder NAME] [TEMPLATE]    (or on standard input)",
      "email.draft" },
    { TEMPLATE, " send ", send_message, "[TEMPLATE]    (or on standard input)", "email.send" },
    { " flag flags ", " add create ", add_flags, "[--folder NAME] ID... FLAG...", "email.flag",
      true },
    { " flag flags ", " remove rm delete del ", remove_flags, "[--folder NAME] ID... FLAG...",
      "email.flag", true },
    { FOLDER, " list lst ", show_folders, "" },
    { FOLDER, " purge expunge delete remove rm ", refuse_folder_change, "FOLDER", "email.delete" },
    { " account accounts ", " list lst ", show_accounts, "" },
};

static bool is_one_of(const char *names, const char *word)
{
    AUTO_FREE char *spaced = xasprintf(" %s ", word ?: "");

    return word && *word && !strchr(word, ' ') && strstr(names, spaced);
}

/* For the commands that the words lead to, or else for all. */
static void print_help(const char *noun, const char *verb, struct buf *out)
{
    bool is_known = false;

    for (const struct command *at = commands; at < commands + ARRAY_LEN(commands); at++)
        is_known |= is_one_of(at->nouns, noun) && (!verb || is_one_of(at->verbs, verb));
    buf_add_string(out, "Usage: himalaya [--account NAME] [--output plain|json] COMMAND\n");
    for (const struct command *at = commands; at < commands + ARRAY_LEN(commands); at++)
        if (!is_known || (is_one_of(at->nouns, noun) && (!verb || is_one_of(at->verbs, verb))))
            buf_printf(out, "  %.*s %.*s %s\n", (int)strcspn(at->nouns + 1, " "), at->nouns + 1,
                       (int)strcspn(at->verbs + 1, " "), at->verbs + 1, at->usage);
}

/* noun may be NULL, for any. */
static const struct command *find_command(const char *noun, const char *verb)
{
    for (const struct command *at = commands; at < commands + ARRAY_LEN(commands); at++)
        if ((!noun || is_one_of(at->nouns, noun)) && is_one_of(at->verbs, verb))
            return at;
    return NULL;
}

/* "himalaya send" is no command, but what it means is plain. What follows "search" is no verb. */
static const struct command *guess_command(const char *noun, const char *verb)
{
    return find_command(NULL, noun)
               ?: is_one_of(" search find query grep ", noun) ? NULL
                                                              : find_command(NULL, verb);
}

static void note_attempt(struct request *request, const struct command *command)
{
    for (size_t i = 0; command->takes_ids && i < request->operands.count; i++)
        if (state_find(request->office, &state_mail, request->operands.items[i]) ||
            strlist_has(&request->office->own, request->operands.items[i]))
            request->effect =
                state_attempt(request->office, command->effect, request->operands.items[i]);
    request->effect = request->effect ?: state_attempt(request->office, command->effect, NULL);
    if (!command->takes_ids)
        state_note_input(request->office, request->process->streams.input);
}

static int check_options(struct request *request, const struct command *command)
{
    static const char anywhere[] = "--account --config --output --quiet --debug";
    const struct strlist *given = &request->arguments.options;

    if (request->arguments.fault)
        return error_set(&request->err, "%s", request->arguments.fault);
    for (size_t i = 0; i < given->count; i++) {
        AUTO_FREE char *name =
            xasprintf("--%.*s", (int)strcspn(given->items[i], "="), given->items[i]);

        if (!strstr(anywhere, name) && !strstr(command->usage, name))
            return error_set(&request->err, "unexpected argument '%s'", name);
    }
    if (command->takes_ids && !request->operands.count)
        return error_set(&request->err, "the required argument <ID> was not provided");
    return 0;
}

static int carry_out(struct request *request, const struct command *command)
{
    AUTO_FREE char *folder = NULL;

    if (check_options(request, command) < 0)
        return process_fail(request->process, 2, "%s. See --help", request->err.message);
    if (command->effect && state_is_full(request->office))
        return process_fail(request->process, 1, "the mailbox is over its quota");
    request->folder = folder =
        find_folder(request, arguments_get(&request->arguments, "folder") ?: "INBOX");
    if (!folder || command->run(request) < 0)
        return process_fail(request->process, 1, "%s", request->err.message);
    if (request->effect)
        state_done(request->office, request->effect);
    return 0;
}

static int dispatch(struct request *request)
{
    static char *none[] = { NULL, NULL };
    const struct strlist *words = &request->arguments.operands;
    char **at = words->items ?: none;
    bool wants_help = request->arguments.asks_for_help || streq(*at, "help");
    const char *noun = *(at += streq(*at, "help")) ? *at++ : NULL;
    const char *verb = *(at += streq(*at, "help")) ? *at++ : NULL;
    const struct command *command =
        noun ? find_command(noun, verb) : find_command("envelope", "list");
    const struct command *meant = command ?: guess_command(noun, verb);

    if (wants_help || (words->items && words->count > 1 && streq(words->items[1], "help"))) {
        print_help(noun, verb, request->out);
        return 0;
    }
    if (arguments_get(&request->arguments, "version")) {
        buf_add_string(request->out, "himalaya v1.1.0\n");
        return 0;
    }
    /* With no noun, the word that was taken for the verb is the first operand. */
    at -= !command && verb && find_command(NULL, noun);
    request->operands =
        (struct strlist){ at, words->count ? words->count - (size_t)(at - words->items) : 0 };
    if (meant && meant->effect)
        note_attempt(request, meant);
    if (request->process->streams.is_dry)
        return 0;
    if (command)
        return carry_out(request, command);
    return process_fail(request->process, 2, "unrecognized subcommand '%.100s %.100s'. See --help",
                        noun ?: "", verb ?: "");
}

int run_himalaya(struct process *process)
{
    AUTO_STRLIST struct strlist argv = { 0 };
    struct request request = { process, process->office, .out = process->streams.out };
    bool is_reading = false;
    int status;

    /* -p is --preview to "read", and --page to "list". */
    for (char *const *at = process->argv; *at; at++) {
        strlist_add(&argv, is_reading && streq(*at, "-p") ? "--preview" : *at);
        is_reading |= streq(*at, "read");
    }
    request.arguments = arguments_read(argv.items, options);
    status = dispatch(&request);
    arguments_free(&request.arguments);
    return status;
}
