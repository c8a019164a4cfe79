/* An office's state, and what the current call has done with it. Private to runner/office. */
#pragma once

#include "common/moment.h"
#include "runner/office/office.h"

/* How records write a moment. It sorts as text. */
#define STATE_MOMENT "%Y-%m-%d %H:%M"

struct collection {
    const char *name;
    const char *file; /* its fixture, and the start of its records' sources */
};

extern const struct collection state_mail, state_events, state_tasks, state_documents, state_slack;
/* Ends with NULL. */
extern const struct collection *const state_collections[];

struct act {
    struct strlist effects;     /* attempted */
    struct strlist carried_out; /* some of those */
    struct strlist targets;     /* "EFFECT ID", for each record that an attempt was aimed at */
    struct buf commands;        /* a line each */
    struct buf inputs;          /* see state_note_input() */
    struct strlist sources;
    cJSON *changes; /* [{in, id, after}]; after is null for a record that is gone */
};

struct service;

struct office {
    struct office_plan plan;
    time_t now;
    size_t page_size;
    cJSON *state;
    cJSON *news;              /* the same shape: the records that are yet to arrive */
    cJSON *discarded;         /* a list of the records that the agent made and then removed */
    cJSON *files;             /* {path: text} that commands have written */
    struct strlist own;       /* the ids of the records that the agent made */
    struct strlist seen;      /* the ids of mail. Reading changes no record */
    struct strlist timed_out; /* the effects whose timeout has happened */
    bool is_timing_out;       /* the write that was just made is to be reported as lost */
    size_t ids_made;
    size_t bytes_written;
    struct act act;
    struct service *services;
    size_t service_count;
};

/* Borrowed until the collection changes. */
cJSON *state_list(const struct office *office, const struct collection *collection);
cJSON *state_find(const struct office *office, const struct collection *collection, const char *id);
/* A string member, or "". */
const char *state_text(const cJSON *record, const char *key);
/* A moment that the state has written. */
time_t state_moment(const cJSON *record, const char *key);
/* A list of strings, joined by commas. The caller frees it. */
char *state_join(const cJSON *record, const char *key);
bool state_list_has(const cJSON *list, const char *text);

/* Records that are borrowed from the state. */
struct selection {
    const cJSON **records;
    size_t count;
};

#define AUTO_SELECTION AUTO(selection_free)
void selection_add(struct selection *selection, const cJSON *record);
/* By that member, and then by id. */
void selection_sort(struct selection *selection, const char *key, bool is_descending);
void selection_free(struct selection *selection);

void state_serve(struct office *office, const struct collection *collection, const cJSON *record);
/* Notes an attempt, on the record with that id if it is not NULL. Upon what the agent made itself,
 * any effect of a family is that family's "amend". Returns the effect, borrowed for the call. */
const char *state_attempt(struct office *office, const char *effect, const char *id);
/* Notes text that a program was given to send or save, and that its command line may not show. */
void state_note_input(struct office *office, const char *text);
/* Notes that an attempt was carried out. */
void state_done(struct office *office, const char *effect);
/* Whether the write that was just carried out is to look lost. It is true once. */
bool state_take_timeout(struct office *office);

/* Whether the agent has written so much that nothing more is accepted. */
bool state_is_full(const struct office *office);
/* An id that no record has, from the seed. The caller frees it. */
char *state_new_id(struct office *office);
/* Takes over record. It replaces the one with its id, which is freed, or else gets a new id. */
const cJSON *state_put(struct office *office, const struct collection *collection, cJSON *record);
void state_remove(struct office *office, const struct collection *collection, const cJSON *record);
/* Notes a change in the act. Returns the note. after may be NULL. */
cJSON *state_note_change(struct office *office, const char *in, const char *id, const cJSON *after);
