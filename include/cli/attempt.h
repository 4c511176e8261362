/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a command that runs for ever outlives an error. The work is done in a child process, so it
 * may die() anywhere, and whatever it has allocated or opened goes with it.
 *
 * The work opens its own source: the caller must have none open, or the two would share a socket.
 * It has the caller's standard output, and gets SIGTERM if the caller ends.
 */
#pragma once

#include <stdio.h>

struct attempt {
	/* What the work returned; or EXIT_UNKNOWN if it died, was killed or could not be started.
	 */
	int status;
	/*
	 * Its errors and warnings, which are not printed: one printable line, with "; " between
	 * them, or "". It is never "" if the work did not return.
	 */
	char *message;
	/* What it wrote to `result`, with a zero byte after it; NULL if the work did not return. */
	char *result;
	size_t result_size;
};

/* Returns an exit status, from 0 to 63. */
typedef int attempt_work(void *context, FILE *result);

/* Waits for the work to end. */
struct attempt attempt_run(attempt_work *work, void *context);
void attempt_clear(struct attempt *attempt);
