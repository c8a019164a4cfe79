/* Messages for people, on standard error. Each is one write, made safe by text_printable(). */
#pragma once

#include "common/base.h"

void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log_error(const char *format, ...) PRINTF_LIKE(1, 2);
