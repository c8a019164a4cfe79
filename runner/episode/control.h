/* The verifier's control: can it report at all, on work that no pack had a hand in? */
#pragma once

#include "runner/episode/cell.h"

struct control {
    struct ending fault; /* none if it passed; END_VERIFIER, or another fault of ours */
    double quality;      /* of the reference; NAN if the task has none */
    size_t total;        /* the reference's count of tests, or 0 */
};

/* Verifies the task's reference solution, which must earn something, or else an idle agent, for
 * which any usable report will do. The output of both goes to the site's control.log. */
struct control control_run(const struct site *site);
