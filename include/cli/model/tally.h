/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the fabric did over a stretch of time, from a snapshot's events and open findings. */
#pragma once

#include "cli/model/snapshot.h"

/* A fault is an episode of a warning or worse. Times are in seconds, and NaN if not known. */
struct tally {
	struct span span;
	double watched; /* so much of it */
	/* These are what was recorded, and so are lower bounds unless all of it was watched. */
	uint64_t raised, ended, drops, errors;
	bool lacks_counts; /* a sum of old counts reaches out of it, and is left out */
	/* Of the faults that ended, those that were watched from start to end, and their lengths.
	 */
	size_t timed;
	double repair_median, repair_longest;
	/*
	 * In the time that was watched: how long links were down, unreachable, inactive or missing,
	 * added up; and the share of all links' time that they were not. The links are those at the
	 * end of the snapshot.
	 */
	double lost, availability;
};

struct tally tally_of(struct snapshot *snapshot, struct span span);
