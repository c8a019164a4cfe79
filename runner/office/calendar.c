#include "runner/office/calendar.h"

#include "runner/office/mail.h"

bool calendar_mentions(const cJSON *event, const char *text)
{
    AUTO_FREE char *attendees = state_join(event, "attendees");
    AUTO_FREE char *all = xasprintf("%s\n%s\n%s\n%s\n%s", state_text(event, "title"),
                                    state_text(event, "description"), state_text(event, "location"),
                                    state_text(event, "organizer"), attendees);
    AUTO_FREE char *words = xstrndup(text, KIB);

    for (char *rest = words, *word; (word = strsep(&rest, " \""));)
        if (!strcasestr(all, word))
            return false;
    return true;
}

void calendar_select(const struct office *office, time_t from, time_t to, const char *text,
                     struct selection *chosen)
{
    JSON_EACH(event, state_list(office, &state_events))
        if (state_moment(event, "end") > from && state_moment(event, "start") < to &&
            (!text || calendar_mentions(event, text)))
            selection_add(chosen, event);
    selection_sort(chosen, "start", false);
}

void calendar_set_moment(cJSON *event, const char *key, time_t moment)
{
    json_set(event, key, json_string(moment_format(moment, STATE_MOMENT).text));
}

bool calendar_invite(cJSON *event, const char *address)
{
    enum { MAX_ATTENDEES = 100 };
    AUTO_FREE char *plain = mail_address(address);
    cJSON *attendees = json_get(event, "attendees") ?: json_add(event, "attendees", json_array());

    if (!strchr(plain, '@') || strpbrk(plain, " ,") || mail_has_several(address) ||
        json_count(attendees) == MAX_ATTENDEES)
        return false;
    if (!state_list_has(attendees, plain))
        json_push(attendees, json_string(plain));
    return true;
}

cJSON *calendar_new_event(const struct office *office)
{
    cJSON *event = json_object();

    json_add(event, "organizer", json_string(state_text(office->plan.settings, "user")));
    return event;
}
