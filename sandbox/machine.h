/* What this process has to share among its jails. */
#pragma once

#include "common/base.h"

/* A share of the machine. */
struct demand {
    size_t memory_mb;
    double cpus;
};

/* Both heed the limits of a container that we run in. */
size_t machine_free_memory_mb(void);
double machine_cpus(void);
