/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the fabric, and follows it. A round walks each subnet once, breadth first, from a local
 * port. Rounds only add and update: a node leaves by retiring, never by being missed.
 */
#pragma once

#include "core/survey.h"

/* A node that fails this often in one round is left to the next. */
#define MISSES_MAX 3

struct core;

struct discovery {
	uint32_t round; /* from 1 */
	bool running;
	bool mapped; /* a round has found a cable, so later ones are paced */
	usec_t began_at, next_at;
	struct origin *origin; /* of the walk under way */
	ARRAY(struct port *) queue; /* whose peers are to be surveyed */
	size_t head;
	unsigned failed; /* surveys in a row */
	struct survey surveys[ENGINE_SMP_WINDOW];
	struct complaint full;

	uint64_t rounds; /* completed */
	usec_t duration; /* of the last */
};

usec_t discover_run(struct core *core);
/* Brings the next round forward. */
void discover_reconsider(struct core *core);
/* Whether a walk has found it, by a local port that the config still names for that. */
bool discover_covers(const struct core *core, const struct target *target);
bool discover_is_settled(const struct core *core);
void discover_clear(struct discovery *discovery);

/* For survey.c. */

/* The walk has crossed from this port to its peer. */
void discover_follow(struct core *core, struct port *port);
unsigned discover_misses(const struct core *core, const struct target *target);
void discover_miss(const struct core *core, struct target *target);
/* False, with a log line, if there is no room for the ports of another node. */
bool discover_has_room(struct core *core);
void discover_surveyed(struct core *core, struct survey *survey, bool done);
