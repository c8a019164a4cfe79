#include "runner/run/options.h"

#include <math.h>

struct run_options run_options_default(void)
{
    return (struct run_options){
        .fetch.seconds = 30,
        .repeats = 1,
        .must_beat = NAN,
        .temperature = NAN,
        .max_cost = NAN,
        .budget = NAN,
        .max_turns = 500,
        .max_tokens = 50000000,
        .retry_for = 600,
        .first_byte_timeout = 180,
        .idle_timeout = 120,
        .request_timeout = 1200,
    };
}

void run_options_free(struct run_options *options)
{
    strlist_free(&options->fetch.private_hosts);
    strlist_free(&options->scenarios);
    strlist_free(&options->images.substitutes);
    strlist_free(&options->agent_hosts);
    strlist_free(&options->verifier_hosts);
    strlist_free(&options->task_env);
}
