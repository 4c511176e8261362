/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A switch's fellows hang from at least half of the same switches as it does, and were built to
 * the same size. So pods and kinds of leaves may differ, and one stray cable joins no two.
 */
#pragma once

#include "plan/symmetry_rules.h"

/* The parallel cables to one neighbour. */
struct trunk {
	struct shape *to;
	unsigned links;
};

/* Of one switch. All but `sideways` stay empty unless it is seen whole. */
struct shape {
	const struct graph_node *node;
	ARRAY(struct trunk) up;
	ARRAY(struct shape *) below;
	unsigned uplinks, downlinks, sideways;
	/* Above the leaves: how many serve the same switches as it, and their usual uplinks. */
	unsigned in_pod, pod_uplinks;
	/* Scratch, while the fellows of another are gathered: */
	unsigned shared;
	unsigned own_links; /* that switch's links to this one */
	ARRAY(unsigned) fellow_links; /* its fellows' links to this one, but for the zeros */
};

/* Of one switch, which is one of its own fellows. Empty when zeroed. */
struct circle {
	ARRAY(struct shape *) fellows;
	ARRAY(struct shape *) uppers; /* those that any fellow hangs from, by name */
};

/* One for each node, by its index. */
struct shape *shapes_measure(const struct graph *graph);
void shapes_free(struct shape *shapes, size_t count);
/* Whether all its trunks are equal. */
bool shape_is_even(const struct shape *shape);

/* Replaces what the circle held. Only one can be gathered at a time. */
void circle_gather(struct circle *circle, const struct shape *shape);
void circle_clear(struct circle *circle);
/* The most that at least half of the fellows have: to one upper switch, and in all. */
unsigned circle_usual_links(const struct circle *circle, const struct shape *upper);
unsigned circle_usual_total(const struct circle *circle, bool up);
