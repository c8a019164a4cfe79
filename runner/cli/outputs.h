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
/* Fails if path, which flag names and may be NULL, is one of inputs, a result or pack that a folder
 * among them stores, or what outputs_refuse_input() refuses. */
int outputs_refuse_overwriting(const char *flag, const char *path, const struct strlist *inputs,
                               struct error *err);
/* Fails if path holds a skill, a pack, an archive or an episode file, as in "--json SKILL.md" from
 * a user who took the flag for a switch. */
int outputs_refuse_input(const char *flag, const char *path, struct error *err);
/* Whether path, which may be NULL, is the result that a run or a list keeps in its folder. */
bool outputs_is_runs_record(const char *path);
