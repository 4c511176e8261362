/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A host's events as they come. Only its first batch, and one after a break, reads the history. */
#pragma once

#include "cli/model/position.h"
#include "cli/pmapi/source.h"

/* Set `source`, and zero the rest. All but that is of the latest batch, and lasts until the next.
 */
struct event_feed {
	struct source *source;
	struct sample sample;
	ARRAY(struct event) events; /* by rising serial; some may be old */
	struct resumption resumption; /* which of them are news */
	uint64_t latest; /* the last serial that the agent has given out */
	double time, watched_since;
};

/* Fetches what has come after the position. Dies if the agent cannot be reached, or stays busy. */
void event_feed_next(struct event_feed *feed, const struct position *position);
