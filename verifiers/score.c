#include "verifiers/score.h"

#include <math.h>

double score_round(double value, int decimals)
{
    AUTO_FREE char *spelling = xasprintf("%.*f", decimals, value);

    return isfinite(value) ? strtod(spelling, NULL) : value;
}
