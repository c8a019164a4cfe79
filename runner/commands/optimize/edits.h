/* The changes between two texts, by lines, cut so that each can be tried alone. */
#pragma once

#include "common/strlist.h"

/* Lines of the old text, and the lines of the new one that take their place. */
struct edit {
    size_t start;
    size_t removed;
    size_t from;
    size_t added;
};

/* End them with edits_free(). */
struct edits {
    struct strlist old; /* lines, without their ends */
    struct strlist new;
    struct edit *items; /* in order */
    size_t count;
};

#define AUTO_EDITS AUTO(edits_free)

/* Rules that are added, changed or removed side by side are an edit each, but a section stays
 * whole. */
struct edits edits_between(const char *old, const char *new);
/* The removal of each of its sections or, if it has fewer than two, of each of its rules. */
struct edits edits_to_prune(const char *text);
void edits_free(struct edits *edits);

/* Whether they differ in no more than blank lines and the last line feed. */
bool edits_are_none(const char *old, const char *new);

/* The caller frees these four. The old text with the edits for which takes is set. */
char *edits_apply(const struct edits *edits, const bool *takes);
/* onto, with the changes from old to new; NULL if a line that they rest on is gone, or a new line
 * of theirs is there already. */
char *edits_carry(const char *old, const char *new, const char *onto);
/* The lines that go and come, after "-" and "+", but for blank ones. */
char *edits_summary(const char *old, const char *new);
/* A unified diff of the file SKILL.md; empty if the texts are the same. */
char *edits_patch(const char *old, const char *new);
