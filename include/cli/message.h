/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors and warnings. Each is one line on standard error, with whatever is not printable as '?'.
 */
#pragma once

/* The exit status when nothing can be told; 0 and 1 are the verdicts "healthy" and "sick". */
#define EXIT_UNKNOWN 2
#define MESSAGE_PREFIX "pcp-infiniband: "

/* The message names the cause and what to do about it. Exits with EXIT_UNKNOWN. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* As die(), for a command that goes on and sets the exit status itself. */
void print_fault(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Changes neither the report nor the exit status. */
void print_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
