/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether an archive's samples cover a window well enough for it to be called healthy. */
#pragma once

#include <stdbool.h>

#include "cli/model/snapshot.h"

/* Empty when zeroed. Times are seconds since 1970. */
struct coverage {
	ARRAY(struct covered {
		double time;
		bool after_break; /* as in struct sample */
		bool silent; /* the agent gave no values */
		bool unjudged; /* it had not judged every link, or had a wide doubt */
	})
	samples; /* oldest first, and none before the window; some may come after it */
};

/* The median time between samples that no break divides, or 0 if there are no such two. */
double coverage_period(const struct coverage *coverage);
/* Why the window is not covered, or NULL if it is. Release with free(). */
char *coverage_doubt(const struct coverage *coverage, double start, double finish);
/* The parts of the window that are covered. Release the array with free(). */
struct spans coverage_spans(const struct coverage *coverage, double start, double finish);
/* Whether the last of those parts lasts to the window's end. */
bool coverage_reaches(const struct coverage *coverage, const struct spans *spans, double finish);
