/* "trajrun tools door", running in the background on the folder "suite". */
#pragma once

#include "tests/support/suites.h"

struct tools_server {
    struct invocation process;
    char *welcome; /* kept: its standard output */
    char *url;     /* kept */
};

/* pack may be NULL. Returns once it listens. */
struct tools_server tools_server_start(const char *pack);
/* Presses Ctrl-C, which must end it well. Returns its log, kept. */
char *tools_server_stop(struct tools_server server);
