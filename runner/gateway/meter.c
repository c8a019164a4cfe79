#include "runner/gateway/meter.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

enum { REASON_SLOTS = 32 };

/* There is no lock, since a worker may be killed at any instruction. Each process that stops the
 * run fills a slot of its own, and only then offers it as the reason. */
struct meter {
    double budget_usd;
    _Atomic double spent_usd;
    _Atomic double paused_until;
    atomic_uint slots_taken;
    atomic_int reason; /* a slot, or -1 */
    struct {
        enum end end;
        struct error why;
    } slots[REASON_SLOTS];
};

struct meter *meter_new(double budget_usd, double spent_usd)
{
    void *shared =
        mmap(NULL, sizeof(struct meter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct meter *meter = must_allocate(shared == MAP_FAILED ? NULL : shared);

    meter->budget_usd = budget_usd;
    meter->spent_usd = isnan(spent_usd) ? 0 : spent_usd;
    meter->reason = -1;
    return meter;
}

void meter_stop(struct meter *meter, enum end end, const char *detail)
{
    unsigned slot = atomic_fetch_add(&meter->slots_taken, 1);
    int none = -1;

    if (slot >= REASON_SLOTS)
        return;
    meter->slots[slot].end = end;
    error_format(&meter->slots[slot].why, "%s", detail ? detail : "");
    atomic_compare_exchange_strong(&meter->reason, &none, (int)slot);
}

enum end meter_stopped(const struct meter *meter, struct error *why)
{
    int slot = meter->reason;

    if (slot < 0)
        return END_NONE;
    if (why)
        *why = meter->slots[slot].why;
    return meter->slots[slot].end;
}

void meter_free(struct meter *meter)
{
    if (meter)
        munmap(meter, sizeof(*meter));
}

bool meter_grant(struct meter *meter)
{
    double spent = meter->spent_usd;
    char detail[128];

    /* The margin keeps ten dimes from summing to just under a dollar. */
    if (meter->reason < 0 && spent + 1e-12 >= meter->budget_usd) {
        snprintf(detail, sizeof(detail), "the run has spent $%g of its --budget of $%g", spent,
                 meter->budget_usd);
        meter_stop(meter, END_RUN_BUDGET, detail);
    }
    return meter->reason < 0;
}

bool meter_has_budget(const struct meter *meter)
{
    return !isnan(meter->budget_usd);
}

void meter_spend(struct meter *meter, double usd)
{
    double seen = meter->spent_usd;

    while (usd > 0 && !atomic_compare_exchange_weak(&meter->spent_usd, &seen, seen + usd))
        continue;
}

void meter_pause(struct meter *meter, double until)
{
    double seen = meter->paused_until;

    while (seen < until && !atomic_compare_exchange_weak(&meter->paused_until, &seen, until))
        continue;
}

double meter_paused_until(const struct meter *meter)
{
    return meter->paused_until;
}
