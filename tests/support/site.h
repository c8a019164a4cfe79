/* A web server on loopback that hosts packs, well or badly. It ends with the test. */
#pragma once

#include "tests/support/test.h"

/* Serves the test's folder "site". A file NAME.raw there is the whole reply to /NAME, head
 * included; if it is empty, no reply ever comes. Each request's path is appended to "site.log".
 * Returns "127.0.0.1:PORT", kept. */
char *site_start(void);
void site_redirect(const char *name, const char *location);
