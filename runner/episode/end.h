/* How an episode ended, and whose fault that is. */
#pragma once

#include "common/base.h"

enum end {
    END_NONE,
    /* Scored on what the agent did. */
    END_FINISHED,
    END_AGENT_ERROR,
    END_TIMEOUT,
    END_TURNS,
    END_BUDGET,
    END_MEMORY,
    END_PROCESSES,
    END_DISK,
    END_OUTPUT,
    END_CONTEXT,
    /* Unscored: no fault of the pack. */
    END_PROVIDER,
    END_SANDBOX,
    END_VERIFIER,
    END_ABORTED,
    END_RUN_BUDGET,
    END_INTERNAL,
    END_SKIPPED,
};

/* As result.json spells it. */
const char *end_name(enum end end);
/* END_NONE for an unknown name or NULL. */
enum end end_from_name(const char *name);
bool end_is_scored(enum end end);
