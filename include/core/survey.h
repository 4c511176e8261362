/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One node's part in a walk: its description, its links, and what each link leads to, all by
 * directed route. Cables can move meanwhile, so nothing counts until a last NodeInfo shows that
 * the route still ends at the same node.
 */
#pragma once

#include "core/fabric.h"

/* What a survey has learnt of one port. */
struct finding {
	struct link_reading link;
	usec_t read_at;
	struct node_info beyond;
	enum { NOT_PROBED, ANSWERED, UNANSWERED } probe;
};

struct survey {
	struct request request;
	struct target *target; /* NULL when free */
	struct port *from; /* the port before it on the route; NULL for the local port's own node */
	struct route route;
	uint32_t events; /* the origin's, when the reading began */

	struct node_info node;
	struct end_port end;
	usec_t end_at;
	bool described;
	char description[DESCRIPTION_MAX + 1];
	unsigned number, last, links_lost;
	struct finding *findings; /* by port number */
};

/* Ends, later, in discover_surveyed(). */
void survey_start(struct survey *survey, struct origin *origin, struct port *from);
void survey_clear(struct survey *survey);
