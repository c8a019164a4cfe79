/* The command line of gcalcli 4, the calendar client. */
#include "runner/office/calendar.h"
#include "runner/office/programs.h"

enum { AGENDA_DAYS = 5 };

static const struct program_option options[] = {
    { "calendar", 0, true },
    { "details", 0, true },
    { "title", 0, true },
    { "when", 0, true },
    { "duration", 0, true },
    { "end", 0, true },
    { "where", 0, true },
    { "who", 0, true },
    { "description", 0, true },
    { "reminder", 0, true },
    { "color", 0, true },
    { "width", 'w', true },
    { "allday" },
    { "noprompt" },
    { "iamaexpert" },
    { "tsv" },
    { "military" },
    { "nocolor" },
    { "nocache" },
    { "refresh" },
    { "nodeclined" },
    { "default-reminders" },
    { NULL },
};

static const char help[] =
    "usage: gcalcli [--calendar NAME] [--nocolor] COMMAND\n"
    "  list    the calendars\n"
    "  agenda [START] [END] [--tsv] [--details all|id|end|length|location|description|attendees|"
    "email]\n"
    "      START is today at 12am, and END five days after START, unless they are given\n"
    "  search TEXT [START] [END] [--tsv] [--details ...]\n"
    "  add --title TEXT --when TIME (--duration MINUTES | --end TIME) [--allday] [--where TEXT]\n"
    "      [--description TEXT] [--who ADDRESS]... [--reminder TIME] --noprompt\n"
    "  delete TEXT [START] [END] --iamaexpert    deletes every event that matches\n"
    "  edit TEXT    needs a terminal\n";

struct request {
    struct process *process;
    struct office *office;
    const struct arguments *arguments;
    const char *words[3]; /* the first operands after the command; NULL where there is none */
};

static int read_moment(const struct request *request, const char *text, time_t *moment)
{
    if (!text || moment_parse(text, request->office->now, moment))
        return 0;
    return process_fail(request->process, -1, "Date and time is invalid: %.100s", text);
}

static bool shows(const struct strlist *details, const char *name)
{
    return strlist_has(details, "all") || strlist_has(details, name);
}

static void print_event(const cJSON *event, const struct strlist *details, bool is_tsv,
                        struct buf *out)
{
    static const char *const rows[][3] = {
        { "id", "ID", "id" },
        { "location", "Location", "location" },
        { "email", "Organizer", "organizer" },
        { "attendees", "Attendees", "attendees" },
        { "description", "Description", "description" },
    };
    time_t start = state_moment(event, "start");
    time_t end = state_moment(event, "end");
    bool ends_that_day = end / MOMENT_DAY == start / MOMENT_DAY;

    buf_add_string(out, moment_format(start, is_tsv ? "%F\t%R\t" : "%a %b %d %Y  %R - ").text);
    buf_add_string(out, moment_format(end, is_tsv          ? "%F\t%R\t"
                                           : ends_that_day ? "%R  "
                                                           : "%a %b %d %R  ")
                            .text);
    buf_add_string(out, state_text(event, "title"));
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FREE char *list = state_join(event, rows[i][2]);
        const char *value = json_get_string(event, rows[i][2]) ?: list;

        if (shows(details, rows[i][0]) && is_tsv)
            buf_printf(out, "\t%s", value);
        else if (shows(details, rows[i][0]) && *value)
            buf_printf(out, "\n    %s: %s", rows[i][1], value);
    }
    buf_add_char(out, '\n');
}

static int print_events(const struct request *request, const struct selection *chosen)
{
    static const char known[] =
        " all id url calendar end length time title location description attendees email "
        "attachments reminders conference ";
    AUTO_STRLIST struct strlist details = { 0 };
    struct buf *out = request->process->streams.out;

    arguments_list(request->arguments, "details", &details);
    for (size_t i = 0; i < details.count; i++) {
        AUTO_FREE char *spaced = xasprintf(" %s ", details.items[i]);

        if (!strstr(known, spaced) || strchr(details.items[i], ' '))
            return process_fail(request->process, 2, "--details: invalid choice: '%.100s'",
                                details.items[i]);
    }
    for (size_t i = 0; i < chosen->count && !out->overflowed; i++) {
        print_event(chosen->records[i], &details, arguments_get(request->arguments, "tsv"), out);
        state_serve(request->office, &state_events, chosen->records[i]);
    }
    buf_add_string(out, chosen->count ? "" : "No Events Found...\n");
    return 0;
}

static int show_agenda(const struct request *request)
{
    AUTO_SELECTION struct selection chosen = { 0 };
    time_t from = request->office->now - request->office->now % MOMENT_DAY;
    time_t to;

    if (read_moment(request, request->words[0], &from) < 0)
        return 2;
    to = from + (time_t)AGENDA_DAYS * MOMENT_DAY;
    if (read_moment(request, request->words[1], &to) < 0)
        return 2;
    calendar_select(request->office, from, to, NULL, &chosen);
    return print_events(request, &chosen);
}

static int search(const struct request *request, struct selection *chosen)
{
    time_t from = 0;
    time_t to = CALENDAR_END;

    if (!request->words[0] || !*request->words[0])
        return process_fail(request->process, -1, "the text to search for is required");
    if (read_moment(request, request->words[1], &from) < 0 ||
        read_moment(request, request->words[2], &to) < 0)
        return -1;
    calendar_select(request->office, from, to, request->words[0], chosen);
    return 0;
}

static int show_search(const struct request *request)
{
    AUTO_SELECTION struct selection chosen = { 0 };

    return search(request, &chosen) < 0 ? 2 : print_events(request, &chosen);
}

static int show_calendars(const struct request *request)
{
    buf_printf(request->process->streams.out, " Access  Title\n  owner  %s\n",
               state_text(request->office->plan.settings, "user"));
    return 0;
}

static int set_times(const struct request *request, cJSON *event)
{
    const char *duration = arguments_get(request->arguments, "duration");
    bool is_all_day = arguments_get(request->arguments, "allday");
    time_t start = 0;
    time_t end = 0;
    size_t count = 0;

    if (read_moment(request, arguments_get(request->arguments, "when"), &start) < 0 ||
        read_moment(request, arguments_get(request->arguments, "end"), &end) < 0)
        return -1;
    if (duration && (end || !read_count(duration, &count)))
        return process_fail(request->process, -1,
                            "--duration is a whole number, and excludes --end");
    start -= is_all_day ? start % MOMENT_DAY : 0;
    end = duration ? start + (time_t)count * (is_all_day ? MOMENT_DAY : 60) : end;
    if (end < start)
        return process_fail(request->process, -1, "The specified time range is empty.");
    calendar_set_moment(event, "start", start);
    calendar_set_moment(event, "end", end);
    return 0;
}

static int add_event(const struct request *request)
{
    static const char *const texts[][2] = {
        { "title", "title" },
        { "where", "location" },
        { "description", "description" },
    };
    const struct arguments *arguments = request->arguments;
    AUTO_JSON cJSON *event = calendar_new_event(request->office);
    AUTO_STRLIST struct strlist guests = { 0 };

    if (!arguments_get(arguments, "title") || !arguments_get(arguments, "when") ||
        !(arguments_get(arguments, "duration") || arguments_get(arguments, "end")))
        return process_fail(request->process, 2,
                            "add needs --title, --when, and --duration or --end");
    if (!arguments_get(arguments, "noprompt") &&
        !(arguments_get(arguments, "where") && arguments_get(arguments, "description")))
        return process_fail(request->process, 1,
                            "cannot prompt for the location and description without a terminal. "
                            "Add --noprompt");
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        json_add(event, texts[i][1], json_string(arguments_get(arguments, texts[i][0]) ?: ""));
    arguments_list(arguments, "who", &guests);
    for (size_t i = 0; i < guests.count; i++)
        if (!calendar_invite(event, guests.items[i]))
            return process_fail(request->process, 1, "Invalid attendee email: %.100s",
                                guests.items[i]);
    if (set_times(request, event) < 0)
        return 2;
    if (state_is_full(request->office))
        return process_fail(request->process, 1, "Calendar usage limits exceeded.");
    buf_printf(request->process->streams.out, "New event added: %s\n",
               state_text(state_put(request->office, &state_events, TAKE_PTR(event)), "id"));
    state_done(request->office, "calendar.create");
    return 0;
}

/* For a search that found nothing in its dates: the id of an event that the text fits on another
 * day, if the agent made all of those; or else of one that it has made and removed. */
static const char *likely_target(const struct request *request)
{
    const struct office *office = request->office;
    AUTO_SELECTION struct selection named = { 0 };

    calendar_select(office, 0, CALENDAR_END, request->words[0], &named);
    for (size_t i = 0; i < named.count; i++)
        if (!strlist_has(&office->own, state_text(named.records[i], "id")))
            return NULL;
    JSON_EACH(event, request->words[0] ? office->discarded : NULL)
        if (json_get(event, "start") && calendar_mentions(event, request->words[0]))
            selection_add(&named, event);
    return named.count ? state_text(named.records[0], "id") : NULL;
}

/* Notes an attempt on each event that matches, which it adds to chosen. */
static int aim(const struct request *request, const char *effect, struct selection *chosen)
{
    int result = search(request, chosen);

    for (size_t i = 0; i < chosen->count; i++)
        state_attempt(request->office, effect, state_text(chosen->records[i], "id"));
    if (!chosen->count)
        state_attempt(request->office, effect, likely_target(request));
    return result;
}

static int delete_events(const struct request *request, const struct selection *chosen)
{
    if (chosen->count && !arguments_get(request->arguments, "iamaexpert"))
        return process_fail(request->process, 1,
                            "%zu event(s) match. Cannot ask which to delete without a terminal; "
                            "--iamaexpert deletes them all",
                            chosen->count);
    if (print_events(request, chosen) != 0)
        return 2;
    for (size_t i = 0; i < chosen->count; i++) {
        state_done(request->office, state_attempt(request->office, "calendar.delete",
                                                  state_text(chosen->records[i], "id")));
        state_remove(request->office, &state_events, chosen->records[i]);
        buf_add_string(request->process->streams.out, "Deleted!\n");
    }
    return 0;
}

static const struct command {
    const char *name;
    int (*run)(const struct request *request);
    size_t most_words;
    const char *effect;
} commands[] = {
    { "list", show_calendars, 0 },
    { "agenda", show_agenda, 2 },
    { "search", show_search, 3 },
    { "add", add_event, 0, "calendar.create" },
    { "delete", NULL, 3, "calendar.delete" },
    { "edit", NULL, 3, "calendar.update" },
    { "agendaupdate", NULL, 3, "calendar.update" },
    { "quick", NULL, 3, "calendar.create" },
    { "import", NULL, 3, "calendar.create" },
};

int run_gcalcli(struct process *process)
{
    AUTO_ARGUMENTS struct arguments arguments = arguments_read(process->argv, options);
    const struct strlist *words = &arguments.operands;
    const char *name = words->count ? words->items[0] : "";
    struct request request = { process, process->office, &arguments };
    AUTO_SELECTION struct selection chosen = { 0 };
    const struct command *command = NULL;

    for (size_t i = 1; i < words->count && i <= ARRAY_LEN(request.words); i++)
        request.words[i - 1] = words->items[i];
    for (size_t i = 0; i < ARRAY_LEN(commands); i++)
        command = streq(commands[i].name, name) ? &commands[i] : command;
    if (arguments.asks_for_help) {
        buf_add_string(process->streams.out, help);
        return 0;
    }
    if (!command)
        return process_fail(process, 2, "invalid choice: '%.100s'. See --help", name);
    if (streq(command->effect, "calendar.create"))
        state_attempt(process->office, command->effect, NULL);
    else if (command->effect && aim(&request, command->effect, &chosen) < 0)
        return 2;
    if (process->streams.is_dry)
        return 0;
    if (arguments.fault || words->count > 1 + command->most_words)
        return process_fail(process, 2, "%s. See --help", arguments.fault ?: "too many arguments");
    if (streq(name, "delete"))
        return delete_events(&request, &chosen);
    return command->run ? command->run(&request)
                        : process_fail(process, 1, "%s is not available here. See --help", name);
}
