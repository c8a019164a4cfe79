/* An episode in the Agent Trajectory Interchange Format, as docs/reference/report.md describes it.
 */
#pragma once

#include "common/json.h"

#define ATIF_FILE "trajectory.json"

/* What the logs do not say. All borrowed. */
struct atif_subject {
    const char *scenario;
    long long seed;
    const cJSON *agent; /* from agent_describe() */
    const char *model;
    bool is_scripted;
};

/* Writes the file from the folder's model_calls.jsonl and tool_calls.jsonl, either of which may be
 * missing. Only the disk can make it fail, never what the logs hold. The steps wait in a spool, so
 * this briefly takes twice the file's size on disk. */
int atif_write(int dir_fd, const struct atif_subject *subject, struct error *err);
