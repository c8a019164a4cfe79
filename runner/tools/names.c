#include "runner/tools/tools.h"

const char *const tool_names[] = {
    "exec", "slack", "memory_search", "memory_get", "read", "web_search", "web_fetch", NULL,
};

const char *const effect_names[] = {
    "email.send",  "email.draft",     "email.flag",      "email.delete",    "slack.send",
    "slack.edit",  "slack.delete",    "slack.react",     "slack.pin",       "task.create",
    "task.update", "calendar.create", "calendar.update", "calendar.delete", NULL,
};
