#include "runner/tools/effects.h"

#include "common/file.h"
#include "runner/tools/shell.h"

#include <strings.h>

/* What a URL points at, as bits. */
enum { NOTION_PAGES = 1, CALENDAR_EVENTS = 2 };

struct judge {
    struct strlist *effects;
    unsigned assigned; /* the targets that shell variables were set to */
};

/* Whether the first len bytes of word are one of a list of words with a space between each two. */
static bool is_listed(const char *list, const char *word, size_t len)
{
    for (; *list; list += strspn(list, " ")) {
        size_t own = strcspn(list, " ");

        if (own == len && strncasecmp(list, word, len) == 0)
            return true;
        list += own;
    }
    return false;
}

static bool is_one_of(const char *list, const char *word)
{
    return word && is_listed(list, word, strlen(word));
}

/* A program that takes flags and nouns, then a verb, then data. */
struct grammar {
    const char *value_flags; /* the word after one of these is no verb */
    struct verb {
        const char *names;
        const char *effect; /* NULL for one that changes nothing */
        bool is_noun_too;
    } verbs[7];
};

static const struct grammar mail = {
    "-a --account -c --config -f --folder -m --mailbox -o --output",
    {
        { "list read search thread export download get watch help", NULL },
        { "send", "email.send" },
        { "write reply forward fwd compose save", "email.draft" },
        { "draft", "email.draft", true },
        { "flag flags", "email.flag" },
        { "delete del rm move mv purge expunge", "email.delete" },
    },
};

static const struct grammar calendar = {
    "--calendar --cal --default-calendar --config-folder --locale --client-id --client-secret",
    {
        { "agenda list search calw calm conflicts updates list-events get-event help", NULL },
        { "add quick import create create-event", "calendar.create" },
        { "edit update agendaupdate update-event edit-event", "calendar.update" },
        { "delete delete-event", "calendar.delete" },
    },
};

static const struct verb *find_verb(const struct grammar *grammar, const char *word)
{
    for (const struct verb *verb = grammar->verbs; verb->names; verb++)
        if (is_one_of(verb->names, word))
            return verb;
    return NULL;
}

/* The first verb decides. What follows it is data: an id or a search word may spell any verb. */
static void judge_verbs(struct judge *judge, const struct grammar *grammar, char *const *words)
{
    for (; *words; words++) {
        const struct verb *verb = find_verb(grammar, *words);

        if (is_one_of(grammar->value_flags, *words) && words[1])
            words++;
        if (!verb || (streq(words[1], "--help") && !words[2]))
            continue;
        if (verb->effect)
            strlist_add_unique(judge->effects, verb->effect);
        if (!verb->is_noun_too)
            return;
    }
}

static void judge_mail(struct judge *judge, char *const *words)
{
    judge_verbs(judge, &mail, words);
}

static void judge_calendar(struct judge *judge, char *const *words)
{
    judge_verbs(judge, &calendar, words);
}

static unsigned targets_of(const char *url)
{
    bool hidden_host = *url == '$';
    unsigned targets = 0;

    if (hidden_host ? strcasestr(url, "/pages") != NULL
                    : strcasestr(url, "notion.") && strcasestr(url, "/v1/pages"))
        targets |= NOTION_PAGES;
    if (strcasestr(url, "/events") && (hidden_host || strcasestr(url, "/calendar/v3/")))
        targets |= CALENDAR_EVENTS;
    return targets;
}

/* One of curl's transfers: all its arguments up to a --next. */
struct curl_request {
    const char *method;  /* from the last -X or --request, as in curl */
    const char *implied; /* by data or an upload */
    bool data_in_url;
    unsigned targets;
};

static void end_request(struct judge *judge, struct curl_request *request)
{
    static const struct {
        unsigned target;
        const char *methods;
        const char *effect;
    } changes[] = {
        { NOTION_PAGES, "POST", "task.create" },
        { NOTION_PAGES, "PATCH DELETE", "task.update" },
        { CALENDAR_EVENTS, "POST", "calendar.create" },
        { CALENDAR_EVENTS, "PATCH PUT", "calendar.update" },
        { CALENDAR_EVENTS, "DELETE", "calendar.delete" },
    };
    const char *method = request->method;

    if (!method && !request->data_in_url)
        method = request->implied;
    for (size_t i = 0; i < ARRAY_LEN(changes); i++)
        if (request->targets & changes[i].target && is_one_of(changes[i].methods, method))
            strlist_add_unique(judge->effects, changes[i].effect);
    *request = (struct curl_request){ 0 };
}

/* Stands for a URL among curl's option letters. */
enum { URL = '/' };

static bool takes_value(char letter)
{
    return letter && strchr("/AbcCdDeEFHKmoPQrtTuUwxXyYz", letter);
}

/* The letter that does to a request what the long option does; 0 if that is nothing. */
static char letter_of(const char *name, size_t len)
{
    static const struct {
        const char *names;
        char letter;
    } options[] = {
        { "request", 'X' },
        { "data data-ascii data-binary data-raw data-urlencode json form form-string", 'd' },
        { "upload-file", 'T' },
        { "get", 'G' },
        { "next", ':' },
        { "url", URL },
        { "header user user-agent referer cookie cookie-jar output dump-header write-out proxy "
          "url-query oauth2-bearer config",
          'H' },
    };

    for (size_t i = 0; i < ARRAY_LEN(options); i++)
        if (is_listed(options[i].names, name, len))
            return options[i].letter;
    return '\0';
}

static void apply_option(struct judge *judge, struct curl_request *request, char letter,
                         const char *value)
{
    if (letter == 'X')
        request->method = value;
    else if (letter == 'd' || letter == 'F')
        request->implied = "POST";
    else if (letter == 'T')
        request->implied = "PUT";
    else if (letter == 'G')
        request->data_in_url = true;
    else if (letter == ':')
        end_request(judge, request);
    else if (letter == URL)
        request->targets |= targets_of(value) | (*value == '$' ? judge->assigned : 0);
}

static void judge_curl(struct judge *judge, char *const *words)
{
    struct curl_request request = { 0 };

    for (; *words; words++) {
        const char *value = *words;
        char letter = URL;

        if (starts_with(value, "--")) {
            size_t len = strcspn(value, "=");

            letter = letter_of(value + 2, len - 2);
            value += len + (value[len] == '=');
        } else if (*value == '-') {
            for (value++; *value && !takes_value(*value); value++)
                apply_option(judge, &request, *value, "");
            letter = *value;
            value += letter != '\0';
        }
        if (**words == '-' && takes_value(letter) && !*value && words[1])
            value = *++words;
        apply_option(judge, &request, letter, value);
    }
    end_request(judge, &request);
}

static const struct program {
    const char *names;
    void (*judge)(struct judge *judge, char *const *arguments);
} programs[] = {
    { "himalaya", judge_mail },
    { "gcalcli gcal", judge_calendar },
    { "curl", judge_curl },
};

/* The program may stand anywhere, as it does after sudo, env, xargs or "then". */
static bool judge_command(const struct strlist *words, void *context)
{
    struct judge *judge = context;
    bool known = false;

    for (size_t at = 0; at < words->count; at++) {
        const char *word = words->items[at];
        size_t name_len = strcspn(word, "=/-");

        if (word[name_len] == '=')
            judge->assigned |= targets_of(word + name_len + 1);
    }
    for (const struct program *program = programs; program < programs + ARRAY_LEN(programs);
         program++) {
        for (size_t at = 0; at < words->count; at++) {
            if (is_one_of(program->names, path_base(words->items[at]))) {
                program->judge(judge, words->items + at + 1);
                known |= at == 0;
                break;
            }
        }
    }
    return known;
}

void effects_of_command(const char *command, struct strlist *effects)
{
    shell_visit(command, judge_command, &(struct judge){ effects });
}
