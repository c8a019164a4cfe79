/* The flags that score and replay share: what a stored run may need again, and only the user may
 * grant. */
#pragma once

#include "runner/cli/run_flags.h"

struct audit_options {
    struct run_options run;
    const char *json;
};

/* clang-format off */
#define AUDIT_FLAGS \
    { "--suite", "DIR", FLAG_STRING, RUN_OPTION(suite), "the scenarios (default: those that the run was given)" }, \
    { "-j, --jobs", "N", FLAG_INTEGER, RUN_OPTION(jobs), "episodes at once (as many as memory and CPUs allow)", 1, 100000 }, \
    { "--json", "F", FLAG_STRING, offsetof(struct audit_options, json), "the outcome as JSON; - is standard output" }

#define AUDIT_TASK_FLAGS \
    { .type = FLAG_HEADING, .help = "Limits (default: the run's), and what is never taken from the run" }, \
    JAIL_FLAGS, \
    { "--verifier-host", "HOST", FLAG_LIST, RUN_OPTION(verifier_hosts), "let the verifier reach HOST, *.DOMAIN or *; repeatable" }, \
    TASK_FLAGS, \
    { "--subnet", NULL, FLAG_SWITCH, RUN_OPTION(subnet.is_on), "for a run that was made with it" }, \
    { "--scenarios-from", "F", FLAG_STRING, RUN_OPTION(subnet.scenarios_from), "as that run was given, if its spec_number is not known here" }, \
    { "--registry", "PREFIX", FLAG_STRING, RUN_OPTION(subnet.registry), "a mirror of the subnet's images" }
/* clang-format on */
