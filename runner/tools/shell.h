/* Splits a command line into simple commands, much as a shell would. It runs and expands nothing,
 * and accepts any text. */
#pragma once

#include "common/strlist.h"

/* Gets one simple command's words, unquoted and without redirections. Returns whether the words
 * are known to be data. If not, each is also read as a script, as "sh -c" or "eval" would. */
typedef bool shell_visitor(const struct strlist *words, void *context);

/* Visits each simple command, those in substitutions too, in time linear in the script. A
 * substitution leaves "$" in the word that held it. */
void shell_visit(const char *script, shell_visitor *visitor, void *context);
