/* Between the parts of atif.h: the steps so far, and the logs that they are read from. */
#pragma once

#include "common/hash.h"
#include "common/json.h"
#include "runner/gateway/usage.h"

/* A pack can fill the logs with tiny things, so these bound the memory that they take here. */
#define ATIF_MAX_ITEMS 50000   /* messages and tool calls taken from requests */
#define ATIF_MAX_VALUES 500000 /* in all the arguments together */

struct atif_call {
    const char *id;
    cJSON *result; /* in its step's observation, or NULL */
};

struct atif_step {
    cJSON *json; /* without its step_id */
    struct atif_call *calls;
    size_t call_count;
    size_t served_before; /* the records that come before the first of its own; else 0 */
};

/* A line of tool_calls.jsonl. */
struct atif_served {
    char *tool;
    char *arguments;
    struct digest key; /* equal for equal arguments */
    char *response;
    cJSON *extra; /* NULL once a step has taken it */
};

/* Start one with no more than is_scripted. */
struct atif {
    bool is_scripted;
    struct atif_step **steps;
    size_t step_count;
    struct atif_served *served;
    size_t served_count;
    cJSON *tool_definitions;
    struct usage usage;
    size_t items;
    size_t values;
    size_t left_out; /* messages past the limit, and lines that could not be read */
};

/* Calls visit for each line of a log, with NULL for one that is not JSON. */
int atif_each_record(int dir_fd, const char *name, void (*visit)(void *owner, const cJSON *record),
                     void *owner, struct error *err);
/* The tools' log must be read first. */
int atif_read_tool_log(struct atif *atif, int dir_fd, struct error *err);
int atif_read_model_log(struct atif *atif, int dir_fd, struct error *err);
/* What is known of the usage, with prefix before each of ATIF's names. The caller owns it. */
cJSON *atif_metrics(const struct usage *usage, const char *prefix);
void atif_free(struct atif *atif);

/* Whether any reader of JSON will take the value, and it fits in what is left of the limit. */
bool atif_admit(struct atif *atif, const cJSON *value);
/* The caller ends the step with atif_step_free(). */
struct atif_step *atif_step_new(const char *source, const char *message);
void atif_step_free(struct atif_step *step);
/* Adds a tool call from a chat message. If is_from_model, it claims the record of its serving. */
void atif_add_call(struct atif *atif, struct atif_step *step, const cJSON *call,
                   bool is_from_model);
/* Sets what one of the step's calls returned. call is NULL for a result that answers none. */
void atif_set_result(struct atif_step *step, struct atif_call *call, const char *content);
/* A step, which the caller owns, for a record that no call of the model's has claimed. */
struct atif_step *atif_direct_step(struct atif *atif, size_t index);
