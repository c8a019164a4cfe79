/* What all episodes of a run share: its budget, its pace and whether it must stop. The supervisor
 * makes one before it forks, in shared memory. A worker that is killed leaves it usable. */
#pragma once

#include "common/error.h"
#include "runner/episode/end.h"

struct meter;

/* budget_usd is NAN for none; spent_usd is what earlier attempts at this run cost. */
struct meter *meter_new(double budget_usd, double spent_usd);
/* Grants no more requests. The first reason stands. */
void meter_stop(struct meter *meter, enum end end, const char *detail);
/* END_NONE while the run may go on. Otherwise why gets the detail. */
enum end meter_stopped(const struct meter *meter, struct error *why);
/* Accepts NULL. */
void meter_free(struct meter *meter);

/* The rest is for the gateway. */

/* Whether a request may go to the provider. Asking with the budget spent stops the run. */
bool meter_grant(struct meter *meter);
bool meter_has_budget(const struct meter *meter);
void meter_spend(struct meter *meter, double usd);
/* Holds back every episode's next request until this time, on monotonic_seconds(). */
void meter_pause(struct meter *meter, double until);
double meter_paused_until(const struct meter *meter);
