#include "common/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

enum { LONGEST = 64 };

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
    size_t cost[LONGEST + 1][LONGEST + 1];

    for (size_t i = 0; i <= a_len; i++) {
        for (size_t j = 0; j <= b_len; j++) {
            size_t best = i + j;

            if (i && j) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = MIN(best, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_len][b_len];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t typed_len = strlen(suggestion->typed);
    size_t len = strlen(candidate);
    size_t allowed = MIN(3, MAX(1, MAX(typed_len, len) / 3));
    size_t distance;

    if (typed_len > LONGEST || len > LONGEST || MAX(typed_len, len) - MIN(typed_len, len) > allowed)
        return;
    distance = edit_distance(suggestion->typed, typed_len, candidate, len);
    if (distance > allowed || (suggestion->best && distance >= suggestion->distance))
        return;
    suggestion->best = candidate;
    suggestion->distance = distance;
    snprintf(suggestion->hint, sizeof(suggestion->hint), "; did you mean \"%s\"?", candidate);
}

struct suggestion suggest(const char *typed, const char *const *candidates)
{
    struct suggestion suggestion = { .typed = typed };

    for (; candidates && *candidates; candidates++)
        suggestion_consider(&suggestion, *candidates);
    return suggestion;
}
