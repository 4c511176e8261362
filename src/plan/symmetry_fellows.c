/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plan/symmetry_fellows.h"

#include <stdlib.h>
#include <string.h>

static void add_uplink(struct shape *shape, struct shape *upper)
{
	shape->uplinks++;
	ARRAY_FOREACH(trunk, shape->up) {
		if (trunk->to == upper) {
			trunk->links++;
			return;
		}
	}
	*ARRAY_ADD(shape->up) = (struct trunk){ upper, 1 };
	*ARRAY_ADD(upper->below) = shape;
}

static void measure(const struct graph *graph, struct shape *shapes, const struct graph_node *node)
{
	struct shape *shape = &shapes[node->index];
	bool is_seen = symmetry_is_seen(node);

	ARRAY_FOREACH(port, node->ports) {
		const struct graph_node *other = graph_neighbour(*port);

		if (!other || other->kind == GRAPH_AGGREGATOR || graph_joins_planes(graph, *port))
			continue;
		if (other->tier == node->tier)
			shape->sideways++;
		else if (is_seen && other->tier > node->tier)
			add_uplink(shape, &shapes[other->index]);
		else if (is_seen)
			shape->downlinks++;
	}
}

/* The most that at least half of `of` have. Those past `count` have none. */
static unsigned median(const unsigned *values, size_t count, size_t of)
{
	for (unsigned least = 1;; least++) {
		size_t reaching = 0;

		for (size_t i = 0; i < count; i++)
			reaching += values[i] >= least;
		if (!reaching || 2 * reaching < of)
			return least - 1;
	}
}

unsigned circle_usual_links(const struct circle *circle, const struct shape *upper)
{
	return median(upper->fellow_links.at, upper->fellow_links.count, circle->fellows.count);
}

unsigned circle_usual_total(const struct circle *circle, bool up)
{
	unsigned *totals = mem_new(circle->fellows.count, sizeof(*totals)), usual;

	for (size_t i = 0; i < circle->fellows.count; i++)
		totals[i] = up ? circle->fellows.at[i]->uplinks : circle->fellows.at[i]->downlinks;
	usual = median(totals, circle->fellows.count, circle->fellows.count);
	free(totals);
	return usual;
}

static void meet(struct circle *circle, struct shape *other)
{
	if (!other->shared++)
		*ARRAY_ADD(circle->fellows) = other;
}

static void keep_those_met(struct circle *circle, size_t times)
{
	size_t kept = 0;

	ARRAY_FOREACH(each, circle->fellows) {
		struct shape *other = *each;

		if (other->shared >= times && other->uplinks)
			circle->fellows.at[kept++] = other;
		other->shared = 0;
	}
	circle->fellows.count = kept;
}

static void measure_pod(struct shape *shape)
{
	struct circle pod = { 0 };

	ARRAY_FOREACH(lower, shape->below)
		ARRAY_FOREACH(trunk, (*lower)->up)
			meet(&pod, trunk->to);
	keep_those_met(&pod, shape->below.count / 2 + 1);
	shape->in_pod = (unsigned)pod.fellows.count;
	shape->pod_uplinks = circle_usual_total(&pod, true);
	circle_clear(&pod);
}

struct shape *shapes_measure(const struct graph *graph)
{
	struct shape *shapes = mem_new(graph->nodes.count, sizeof(*shapes));

	ARRAY_FOREACH(node, graph->nodes) {
		shapes[(*node)->index].node = *node;
		if ((*node)->kind == GRAPH_SWITCH)
			measure(graph, shapes, *node);
	}
	for (size_t i = 0; i < graph->nodes.count; i++)
		if (shapes[i].uplinks && shapes[i].below.count)
			measure_pod(&shapes[i]);
	return shapes;
}

void shapes_free(struct shape *shapes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(shapes[i].up.at);
		free(shapes[i].below.at);
		free(shapes[i].fellow_links.at);
	}
	free(shapes);
}

bool shape_is_even(const struct shape *shape)
{
	ARRAY_FOREACH(trunk, shape->up)
		if (trunk->links != shape->up.at[0].links)
			return false;
	return true;
}

/*
 * Whether the two were built to different sizes: one has at most half the uplinks, in equal trunks
 * to as many switches. No accident takes the same number of cables from each trunk.
 */
static bool is_thinner(const struct shape *thin, const struct shape *thick)
{
	return thin->up.count > 1 && thin->up.count >= thick->up.count &&
	       2 * thin->uplinks <= thick->uplinks && shape_is_even(thin) && shape_is_even(thick);
}

/* Where the fellows come in two sizes, each is of the one that it is nearer to. */
static void keep_own_size(struct circle *circle, const struct shape *shape)
{
	const struct shape *thin = NULL, *thick = NULL;
	size_t kept = 0;

	ARRAY_FOREACH(other, circle->fellows)
		if (shape_is_even(*other) && (!thick || (*other)->uplinks > thick->uplinks))
			thick = *other;
	ARRAY_FOREACH(other, circle->fellows)
		if (thick && is_thinner(*other, thick) &&
		    (!thin || (*other)->uplinks > thin->uplinks))
			thin = *other;
	if (!thin)
		return;

	unsigned border = thin->uplinks + thick->uplinks;

	ARRAY_FOREACH(other, circle->fellows)
		if ((2 * (*other)->uplinks < border) == (2 * shape->uplinks < border))
			circle->fellows.at[kept++] = *other;
	circle->fellows.count = kept;
}

static void keep_like_pods(struct circle *circle, const struct shape *shape)
{
	size_t kept = 0;

	/* A pod of one switch has no size apart from that switch's own. */
	ARRAY_FOREACH(other, circle->fellows)
		if (shape->in_pod < 2 || (*other)->pod_uplinks == shape->pod_uplinks)
			circle->fellows.at[kept++] = *other;
	circle->fellows.count = kept;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp((*(struct shape *const *)a)->node->shown,
			  (*(struct shape *const *)b)->node->shown);
}

void circle_gather(struct circle *circle, const struct shape *shape)
{
	ARRAY_FOREACH(upper, circle->uppers)
		(*upper)->fellow_links.count = (*upper)->own_links = 0;
	circle->fellows.count = circle->uppers.count = 0;
	ARRAY_FOREACH(trunk, shape->up) {
		trunk->to->own_links = trunk->links;
		ARRAY_FOREACH(other, trunk->to->below)
			meet(circle, *other);
	}
	keep_those_met(circle, (shape->up.count + 1) / 2);
	keep_like_pods(circle, shape);
	keep_own_size(circle, shape);
	ARRAY_FOREACH(fellow, circle->fellows) {
		ARRAY_FOREACH(trunk, (*fellow)->up) {
			if (!trunk->to->fellow_links.count)
				*ARRAY_ADD(circle->uppers) = trunk->to;
			*ARRAY_ADD(trunk->to->fellow_links) = trunk->links;
		}
	}
	if (circle->uppers.count)
		qsort(circle->uppers.at, circle->uppers.count, sizeof(struct shape *), by_name);
}

void circle_clear(struct circle *circle)
{
	free(circle->fellows.at);
	free(circle->uppers.at);
}
