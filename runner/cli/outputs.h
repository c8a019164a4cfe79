/* The files that flags such as --json name, checked before a run is paid for. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

/* Fails unless path, which may be NULL or "-", can be written and is no file that the user would
 * miss: none of inputs, and none of the run's own in output. That may be NULL, or yet to be made.
 */
int outputs_check(const char *flag, const char *path, const char *output,
                  const struct strlist *inputs, struct error *err);
/* Whether two paths, either of which may be NULL, are spelt alike or lead to one file. */
bool outputs_are_same(const char *a, const char *b);
