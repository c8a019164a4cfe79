/* Mail as text, and himalaya's query language. */
#pragma once

#include "runner/office/state.h"

/* Reads headers, an empty line and a body into a record with no id, date or folder. The caller owns
 * it. */
cJSON *mail_parse(const char *text, struct error *err);
/* Sets "NAME: VALUE" in a record, in place of what it had. */
int mail_set_header(cJSON *mail, const char *line, struct error *err);
/* names, if it has any, picks the headers. */
void mail_print_headers(const cJSON *mail, const struct strlist *names, struct buf *out);
/* The address in "Name <address>", in lower case. The caller frees it. */
char *mail_address(const char *mailbox);
/* Whether the text has more than one, of which mail_address() would give only the last. */
bool mail_has_several(const char *mailbox);
bool mail_has_flag(const struct office *office, const cJSON *mail, const char *flag);

/* The folder's mail that the query chooses, in its order or else newest first. */
int mail_select(const struct office *office, const char *folder, const struct strlist *words,
                struct selection *chosen, struct error *err);
