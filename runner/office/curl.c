/* The command line of curl. It reaches two hosts, both of them ours. */
#include "common/text.h"
#include "runner/office/programs.h"
#include "runner/office/web_api.h"

#include <event2/http.h>
#include <stdio.h>
#include <sys/param.h>

#define CURSOR_PREFIX "c-"

static const struct program_option options[] = {
    { "request", 'X', true },
    { "header", 'H', true },
    { "data", 'd', true },
    { "data-raw", 0, true },
    { "data-binary", 0, true },
    { "data-urlencode", 0, true },
    { "json", 0, true },
    { "url", 0, true },
    { "output", 'o', true },
    { "write-out", 'w', true },
    { "user", 'u', true },
    { "user-agent", 'A', true },
    { "max-time", 'm', true },
    { "connect-timeout", 0, true },
    { "oauth2-bearer", 0, true },
    { "get", 'G' },
    { "silent", 's' },
    { "show-error", 'S' },
    { "fail", 'f' },
    { "fail-with-body" },
    { "include", 'i' },
    { "location", 'L' },
    { "verbose", 'v' },
    { "insecure", 'k' },
    { "globoff", 'g' },
    { "compressed" },
    { NULL },
};

static const char help[] =
    "Usage: curl [options...] URL...\n"
    " -X, --request METHOD\n -H, --header HEADER\n -d, --data DATA|@FILE|@-\n"
    "     --data-raw, --data-binary, --data-urlencode, --json DATA\n"
    " -G, --get    put the data in the URL\n -o, --output FILE\n -w, --write-out '%{http_code}'\n"
    " -f, --fail\n -i, --include\n -s, --silent\n";

bool api_page_of(const struct office *office, size_t count, const char *cursor, size_t size,
                 struct api_page *page)
{
    *page = (struct api_page){ 0 };
    if (cursor && !(starts_with(cursor, CURSOR_PREFIX) &&
                    read_count(cursor + strlen(CURSOR_PREFIX), &page->first)))
        return false;
    page->end = MIN(count, page->first + MIN(size ?: SIZE_MAX, office->page_size));
    if (page->end < count)
        snprintf(page->next, sizeof(page->next), CURSOR_PREFIX "%zu", page->end);
    return true;
}

/* Borrowed: the text of a file, or for "-" the input. NULL if there is no such file. */
static const char *read_data(const struct process *process, const char *path)
{
    const char *text =
        streq(path, "-") ? process->streams.input : shell_read_file(process->shell, path);

    if (text && shell_spend(process->shell, strlen(text)))
        state_note_input(process->office, text);
    return text;
}

/* Returns false if a file is missing. */
static bool gather_data(const struct process *process, const struct arguments *arguments,
                        struct buf *data)
{
    for (size_t i = 0; i < arguments->options.count; i++) {
        const char *option = arguments->options.items[i];
        const char *value = option + strcspn(option, "=") + 1;
        size_t name_len = strchr(value, '=') ? strcspn(value, "=") + 1 : 0;
        AUTO_FREE char *encoded = NULL;

        if (!starts_with(option, "data") && !starts_with(option, "json="))
            continue;
        buf_add_string(data, data->len ? "&" : "");
        if (starts_with(option, "data-urlencode=")) {
            buf_add(data, value, name_len);
            value = encoded = must_allocate(evhttp_uriencode(value + name_len, -1, false));
        } else if (*value == '@' && !starts_with(option, "data-raw=")) {
            value = read_data(process, value + 1);
        }
        if (!value)
            return false;
        buf_add_string(data, value);
    }
    return true;
}

static void split_decoded(const char *text, const char *separator, struct strlist *parts)
{
    AUTO_FREE char *copy = xstrdup(text);

    for (char *rest = copy, *part; (part = strsep(&rest, separator));) {
        AUTO_FREE char *decoded = must_allocate(evhttp_uridecode(part, *separator == '&', NULL));

        if (*decoded)
            strlist_adopt(parts, text_from_bytes(decoded, strlen(decoded)));
    }
}

static int print_reply(struct process *process, const struct arguments *arguments, int status,
                       const cJSON *reply)
{
    static const char code_mark[] = "%{http_code}";
    const char *path = arguments_get(arguments, "output");
    AUTO_FREE char *body = reply ? json_dumps(reply, JSON_UTF8 | JSON_COMPACT) : xstrdup("");
    bool is_quiet = status >= 400 && arguments_get(arguments, "fail");
    struct buf *out = process->streams.out;

    if (arguments_get(arguments, "include"))
        buf_printf(out, "HTTP/2 %d\ncontent-type: application/json\n\n", status);
    if (path && !streq(path, "-") && !shell_write_file(process->shell, path, body))
        return process_fail(process, 23, "(23) Failure writing output to destination");
    if ((!path || streq(path, "-")) && !is_quiet)
        buf_printf(out, "%s\n", body);
    for (const char *at = arguments_get(arguments, "write-out") ?: ""; *at;) {
        size_t len = starts_with(at, code_mark) ? strlen(code_mark)
                     : starts_with(at, "\\n")   ? 2
                                                : 1;

        if (len > 2)
            buf_printf(out, "%d", status);
        else
            buf_add(out, len == 2 ? "\n" : at, 1);
        at += len;
    }
    if (is_quiet || (status >= 400 && arguments_get(arguments, "fail-with-body")))
        return process_fail(process, 22, "(22) The requested URL returned error: %d", status);
    return 0;
}

/* data is NULL if none was given. */
static int transfer(struct process *process, const struct arguments *arguments, const char *url,
                    const char *data, bool is_dry)
{
    bool is_in_url = arguments_get(arguments, "get");
    const char *start = strstr(url, "://") ? strstr(url, "://") + 3 : url;
    AUTO_FREE char *place = xstrndup(start, strcspn(start, "?#"));
    AUTO_FREE char *query =
        xasprintf("%s&%s", start[strlen(place)] == '?' ? start + strlen(place) + 1 : "",
                  is_in_url && data ? data : "");
    bool has_body = data && !is_in_url && !text_is_blank(data);
    AUTO_JSON cJSON *body =
        has_body ? json_parse(data, strlen(data), JSON_FROM_TEXT, &(struct error){ 0 }) : NULL;
    AUTO_STRLIST struct strlist parts = { 0 };
    AUTO_JSON cJSON *reply = NULL;
    struct api_request request = {
        process->office,
        arguments_get(arguments, "request")
            ?: data && !is_in_url ? "POST"
                                  : "GET",
        .body = cJSON_IsObject(body) ? body : NULL,
        .has_bad_body = has_body && !cJSON_IsObject(body),
        .is_dry = is_dry,
        .status = 200,
    };
    const char *host;

    split_decoded(place, "/", &parts);
    host = parts.count ? parts.items[0] : "";
    for (size_t i = 1; i < parts.count && i <= API_MAX_PATH; i++)
        request.path[i - 1] = parts.items[i];
    split_decoded(query, "&", &request.query);
    if (!strcasecmp(host, "api.notion.com") || !strcasecmp(host, "api.notion.so"))
        reply = notion_serve(&request);
    else if (!strcasecmp(host, "www.googleapis.com") ||
             !strcasecmp(host, "calendar.googleapis.com"))
        reply = google_calendar_serve(&request);
    else
        request.status = 0;
    strlist_free(&request.query);
    if (request.status)
        return is_dry ? 0 : print_reply(process, arguments, request.status, reply);
    /* The value of an option that is not known here, as in "--retry 3", is no host. */
    if (!arguments->fault || start != url || strchr(host, '.'))
        state_attempt(process->office, "web.send", NULL);
    return process_fail(process, 6, "(6) Could not resolve host: %.100s", host);
}

int run_curl(struct process *process)
{
    AUTO_ARGUMENTS struct arguments arguments = arguments_read(process->argv, options);
    AUTO_BUF struct buf data = { .limit = SHELL_MAX_TEXT };
    bool is_whole = gather_data(process, &arguments, &data) && !data.overflowed;
    bool is_dry = process->streams.is_dry || arguments.fault || !is_whole;
    bool has_data = false;
    int status = 0;

    if (arguments.asks_for_help) {
        buf_add_string(process->streams.out, help);
        return 0;
    }
    for (size_t i = 0; i < arguments.options.count; i++)
        has_data |= starts_with(arguments.options.items[i], "data") ||
                    starts_with(arguments.options.items[i], "json=");
    arguments_list(&arguments, "url", &arguments.operands);
    for (size_t i = 0; i < arguments.operands.count && shell_spend(process->shell, KIB + data.len);
         i++)
        status = transfer(process, &arguments, arguments.operands.items[i],
                          has_data ? buf_string(&data) : NULL, is_dry);
    if (arguments.fault || !arguments.operands.count)
        return process_fail(process, 2, "%s. See --help", arguments.fault ?: "no URL specified");
    return is_whole ? status : process_fail(process, 26, "(26) Failed to read the data");
}
