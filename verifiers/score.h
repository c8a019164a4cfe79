/* Arithmetic on scores. NAN stands for unknown, and makes whatever depends on it unknown. */
#pragma once

#include "common/base.h"

/* Python's round(value, decimals): to the nearest, judged on the exact binary value. */
double score_round(double value, int decimals);
