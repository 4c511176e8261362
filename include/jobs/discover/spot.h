/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * On a large fabric even a round at full speed takes minutes. So the nodes at which there was a
 * sign of change are surveyed out of turn, one at a time, by the routes that earlier surveys have
 * left. These spot checks follow only the cables that are in doubt. What they miss, the round will
 * find.
 */
#pragma once

#include "jobs/discover/survey.h"

struct spots {
	struct survey survey;
	ARRAY(const struct target *) queue;
	size_t head;
	bool found_peer; /* a new one, which is yet to be named */
};

/* For a change that is a sign. */
void spots_note(struct spots *spots, struct walk *walk, const struct change *change);
/*
 * For a visit that has failed. A node that only directed routes reach, as behind an inactive link,
 * is checked each interval, or it would pass for hung.
 */
void spots_note_failure(struct spots *spots, struct walk *walk, const struct target *target);
/*
 * The sweep has read this port. A far end that was never surveyed gets no visits, and gives no sign
 * when it recovers, so it is probed again as soon as its pause is over.
 */
void spots_note_reading(struct spots *spots, struct walk *walk, const struct port *port);
/* Starts the next spot check, if none is under way. The walk must stay on its subnet meanwhile. */
void spots_run(struct spots *spots, struct walk *walk);
void spots_clear(struct spots *spots);
