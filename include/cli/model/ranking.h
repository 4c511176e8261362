/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Links in the order of the harm that their drops and errors have done. */
#pragma once

#include "cli/model/snapshot.h"

struct ranked_link {
	const char *port, *peer; /* the snapshot's; peer is "" if it is not known */
	char *where; /* the two, for people */
	double drops, errors;
	const struct finding *finding; /* its worst open one, after ranking_add_sick(); or NULL */
	ARRAY(const struct event *) events; /* that carry its counts, oldest first */
};

/* Empty when zeroed. The snapshot must outlast it. */
struct ranking {
	ARRAY(struct ranked_link *) links;
	struct map by_end;
	double exact_from; /* a sum of old counts that reaches out of the window ends then; or 0 */
};

/* Adds the counts of the events from that time on. */
void ranking_add_events(struct ranking *ranking, const struct snapshot *snapshot, double from);
/* Adds a port's own totals. Both ends count the same drop, but each only the errors that it gets.
 */
void ranking_add_totals(struct ranking *ranking, const struct graph_port *port, double drops,
			double errors);
/* Gives those that have totals their events, since counters do not say when they rose. */
void ranking_date_totals(struct ranking *ranking, const struct snapshot *snapshot);
/* Its drops and errors together, in drops. */
double ranking_harm(const struct ranked_link *link);
/*
 * Adds the links that have an open warning or worse of their own. A dead cable counts no drop until
 * it is back, so these then go before all others, by severity.
 */
void ranking_add_sick(struct ranking *ranking, const struct snapshot *snapshot);
void ranking_sort(struct ranking *ranking);
/* The time of its latest event, or NaN. */
double ranking_last(const struct ranked_link *link);
void ranking_clear(struct ranking *ranking);
