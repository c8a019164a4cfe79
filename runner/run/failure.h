/* An error, with the kind that --json reports and that decides the exit code. */
#pragma once

#include "common/error.h"

struct failure {
    const char *kind;
    struct error err;
};
