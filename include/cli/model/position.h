/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far a reader has come in one agent's history, and where it is to go on. */
#pragma once

#include "findings/finding.h"

/* Before the first event when zeroed. */
struct position {
	uint64_t serial; /* of the last event that it has passed */
	uint64_t digest; /* of that event, to tell another history's of that number; 0 if not known
			  */
	usec_t newest; /* the latest time of any that it has passed */
};

struct resumption {
	size_t first; /* the index of the first event that is news */
	uint64_t missed; /* how many that would be news are not there */
	bool replaced; /* this is not the history that the position is in */
};

/* The events are by rising serial, and `latest` is the last serial that the agent has given out. */
struct resumption position_resume(const struct position *position, const struct event *events,
				  size_t count, uint64_t latest);
void position_pass(struct position *position, const struct event *event);
