/* What gcalcli and Google's API have in common. */
#pragma once

#include "runner/office/state.h"

/* Whether each word of the text is somewhere in the event. */
bool calendar_mentions(const cJSON *event, const char *text);
/* The events that overlap the span, by their start. text, which may be NULL, must be in them. */
void calendar_select(const struct office *office, time_t from, time_t to, const char *text,
                     struct selection *chosen);
void calendar_set_moment(cJSON *event, const char *key, time_t moment);
/* Adds an address, once and in lower case, if it is one. */
bool calendar_invite(cJSON *event, const char *address);
/* An event of the user's own, with nothing else set. The caller owns it. */
cJSON *calendar_new_event(const struct office *office);

#define CALENDAR_END ((time_t)253402300800)
