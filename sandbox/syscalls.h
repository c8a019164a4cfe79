/* The seccomp policy: an allow-list, behind refusals of some of its calls' arguments. */
#pragma once

#include "common/error.h"

/* Compiles the filter, once for all jails. */
int syscalls_compile(struct error *err);
/* Puts it on the calling process for good. It must have no_new_privs. */
int syscalls_restrict(bool allow_debuggers, struct error *err);
