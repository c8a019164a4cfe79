#include "runner/office/mail.h"

#include "common/text.h"

#include <ctype.h>

enum { MAX_RECIPIENTS = 100 };

static const struct header {
    const char *name;
    const char *key;
    bool is_list;
} headers[] = {
    { "From", "from" },     { "To", "to", true },     { "Cc", "cc", true },
    { "Bcc", "bcc", true }, { "Subject", "subject" }, { "In-Reply-To", "in_reply_to" },
    { "Date", "date" },
};

char *mail_address(const char *mailbox)
{
    const char *start = strrchr(mailbox, '<');
    AUTO_FREE char *inner = start ? xstrndup(start + 1, strcspn(start + 1, ">")) : xstrdup(mailbox);
    char *address = text_trim(inner);

    for (char *at = address; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return address;
}

bool mail_has_several(const char *mailbox)
{
    const char *end = strpbrk(strchrnul(mailbox, '@'), ">,;");

    return end && strchr(end, '@');
}

static int add_addresses(cJSON *list, const char *value, struct error *err)
{
    for (size_t len; *value; value += len + (value[len] != '\0')) {
        AUTO_FREE char *mailbox = NULL;
        AUTO_FREE char *address = NULL;
        bool is_quoted = false;

        for (len = 0; value[len] && (is_quoted || !strchr(",;", value[len])); len++)
            is_quoted ^= value[len] == '"';
        mailbox = xstrndup(value, len);
        address = mail_address(mailbox);
        if (!*address)
            continue;
        if (mail_has_several(mailbox))
            return error_set(err, "\"%.200s\" is no mail address; put commas between several",
                             mailbox);
        if (!strchr(address + 1, '@') || strpbrk(address, " \t\\") || ends_with(address, "@"))
            return error_set(err, "\"%.200s\" is no mail address", address);
        if (json_count(list) == MAX_RECIPIENTS)
            return error_set(err, "too many recipients");
        if (!state_list_has(list, address))
            json_push(list, json_string(address));
    }
    return 0;
}

int mail_set_header(cJSON *mail, const char *line, struct error *err)
{
    size_t len = strcspn(line, ": \t");
    const char *colon = line + len + strspn(line + len, " ");
    AUTO_FREE char *value = *colon == ':' ? text_trim(colon + 1) : NULL;

    if (!len || !value)
        return error_set(err,
                         "cannot parse the header \"%.200s\"; an empty line must come before "
                         "the body",
                         line);
    for (const struct header *at = headers; at < headers + ARRAY_LEN(headers); at++) {
        if (strlen(at->name) != len || strncasecmp(line, at->name, len) != 0)
            continue;
        if (at->is_list)
            return add_addresses(json_set(mail, at->key, json_array()), value, err);
        json_set(mail, at->key, json_string(value));
    }
    return 0;
}

cJSON *mail_parse(const char *text, struct error *err)
{
    AUTO_JSON cJSON *mail = json_object();
    AUTO_FREE char *body = NULL;

    text += strspn(text, "\r\n");
    if (!*text) {
        error_format(err, "the message is empty");
        return NULL;
    }
    while (*text && !strchr("\r\n", *text)) {
        size_t len = strcspn(text, "\n");
        AUTO_FREE char *line = NULL;

        while (text[len] && text[len + 1] && strchr(" \t", text[len + 1]))
            len += 1 + strcspn(text + len + 1, "\n");
        line = xstrndup(text, len);
        if (mail_set_header(mail, line, err) < 0)
            return NULL;
        text += len + (text[len] == '\n');
    }
    body = text_trim(text);
    json_add(mail, "body", json_string(body));
    return TAKE_PTR(mail);
}

static bool is_named(const struct strlist *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcasecmp(names->items[i], name) == 0)
            return true;
    return !names->count;
}

void mail_print_headers(const cJSON *mail, const struct strlist *names, struct buf *out)
{
    for (const struct header *at = headers; at < headers + ARRAY_LEN(headers); at++) {
        AUTO_FREE char *value =
            at->is_list ? state_join(mail, at->key) : xstrdup(state_text(mail, at->key));

        if (*value && is_named(names, at->name))
            buf_printf(out, "%s: %s\n", at->name, value);
    }
}

bool mail_has_flag(const struct office *office, const cJSON *mail, const char *flag)
{
    JSON_EACH(own, json_get(mail, "flags"))
        if (strcasecmp(own->valuestring, flag) == 0)
            return true;
    return strcasecmp(flag, "seen") == 0 && strlist_has(&office->seen, state_text(mail, "id"));
}
