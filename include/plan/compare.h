/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares the fabric's graph with a plan, in time linear in the size of the two. The rules
 * are in docs/guide/acceptance.md. */
#pragma once

#include "plan/plan.h"
#include "topo/graph.h"

enum difference_kind {
	DIFFERENCE_SWAPPED, /* two cables have each other's far end */
	DIFFERENCE_MISWIRED, /* `port` is up, and leads to its `peer` instead */
	DIFFERENCE_MISSING, /* `port` is down */
	DIFFERENCE_SLOW, /* as planned, but below the plan's speed */
	DIFFERENCE_UNEXPECTED, /* `port` is up, and the plan has neither it nor its peer */
	DIFFERENCE_UNSEEN, /* nothing can be told of this cable, or of its speed */
	DIFFERENCE_KINDS
};

/* A planned cable, seen from one of its ends. What the fabric lacks is NULL. */
struct placed_cable {
	const struct plan_cable *cable; /* NULL at a port that the plan lacks */
	unsigned end; /* which of the cable's ends `port` is */
	const struct graph_port *port; /* NULL if unseen, or missing by `has_every_link` */
	const struct graph_port *wanted; /* the planned far end */
	const struct graph_node *node, *wanted_node; /* may be there although the port is not */
	uint8_t number,
		wanted_number; /* of those ports, even so; 0 if the plan's label fits none */
	bool has_wanted_host; /* the far end's host has links, whether or not that adapter has */
};

struct difference {
	enum difference_kind kind;
	struct placed_cable at;
	/* Of a swap, the second cable. To exchange the plugs in the two `port`s mends both. */
	struct placed_cable other;
};

/* What the plan says in terms that the fabric does not know. */
enum untold_kind {
	UNTOLD_NOTHING,
	UNTOLD_ADAPTER, /* the cable leads to the right host, and so counts as planned */
	UNTOLD_PORT, /* the switch has no port of that label, so the cable is not compared */
	UNTOLD_HOST, /* the cable leads to an adapter that names no host, so it may be the right one
		      */
	UNTOLD_KINDS
};

struct untold {
	size_t count; /* of cables */
	struct placed_cable first; /* seen from the end in question */
};

/* It points into the plan and the graph, which must outlast it. */
struct comparison {
	ARRAY(struct difference) differences; /* in the plan's order, and then the unexpected */
	size_t counts[DIFFERENCE_KINDS];
	size_t planned, as_planned; /* cables; one that several files list counts once */
	size_t outside; /* cables that are up in a part of the fabric that the plan leaves out */
	struct untold untold[UNTOLD_KINDS]; /* these are no differences */
	ARRAY(struct placed_cable) nameless; /* each of UNTOLD_HOST, seen from its known end */
	/* The plan's files that match no node. Their cables are in none of the above. */
	ARRAY(const char *) strange_files;
};

void compare_with_plan(struct comparison *comparison, const struct plan *plan,
		       const struct graph *graph);
/* Whether some cable is untold, and not counted as planned. */
bool comparison_has_gaps(const struct comparison *comparison);
void comparison_clear(struct comparison *comparison);
/* The speed of a link that is up, from whichever end tells it; or 0. */
uint32_t compare_megabits(const struct graph_port *port);

/* These give printable text for people, to be released with free(). */

/* As "leaf7:12": by the fabric's name for the node, or else by the plan's. */
char *compare_port_name(const struct graph_port *port);
char *compare_near_name(const struct placed_cable *placed);
char *compare_wanted_name(const struct placed_cable *placed);
/* What is wrong at `at.port`, as "expected gpu017_mlx5_3:1, found gpu018_mlx5_3:1". */
char *difference_text(const struct difference *difference);
/* One line for all the cables of that kind, of which there must be some. */
char *untold_text(const struct comparison *comparison, enum untold_kind kind);
