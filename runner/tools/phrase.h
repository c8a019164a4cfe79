/* Finds a phrase in a command as a regular expression would, in time linear in the command. The
 * expressions that ClawBench uses take cubic time on a hostile one.
 *
 * In a phrase:  " "    some white space          "*"  anything on the same line
 *               "~"    any white space, or none  "^"  the start of a word
 *               "(a|b)"  either; never nested    "$"  the end of a word
 *               "#"    just before a letter, digit, "_" or "-", as Python's ignoring of case has
 * them Everything else stands for itself, and is lower case where case is ignored. */
#pragma once

#include "common/base.h"

enum letter_case { MATCH_CASE, IGNORE_CASE };

/* Returns where the first match ends, or NULL. A last "*" takes as much as it can. */
const char *phrase_find(const char *text, const char *phrase, enum letter_case letter_case);
/* The bytes that the run of "#" characters at the start of text takes. */
size_t phrase_id_size(const char *text);
