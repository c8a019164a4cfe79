/* The seccomp policy: an allow-list, and a second filter for arguments that it cannot refuse. */
#pragma once

#include "common/error.h"

/* Compiles the filters, unless that is done. */
int syscalls_compile(struct error *err);
/* Puts them on the calling process for good. It must have no_new_privs. */
int syscalls_restrict(bool allow_debuggers, struct error *err);
