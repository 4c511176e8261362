/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which switches are leaves, which spines, and so on up. The switches with the most hosts are
 * leaves. One with fewer is a leaf too, unless the cabling of those has already given it a place.
 */
#include <stdlib.h>

#include "topo/graph.h"

/* As many as a pair of managers, which go wherever a port is free. */
#define STRAY_HOSTS 2

/* What is known of a switch, by its index. */
struct facts {
	unsigned hosts, links; /* to adapters, and to switches */
	const struct graph_node *marked_by; /* the last one whose neighbours were marked */
	size_t counted_in; /* the last count that it was in */
	bool is_leaf, is_core;
};

struct tiering {
	struct graph *graph;
	struct facts *of;
	size_t counts;
};

/* The switch at the far end, unless that is only another plane of the port's own. */
static struct graph_node *next_switch(const struct graph *graph, const struct graph_port *port)
{
	return graph_joins_planes(graph, port) ? NULL : graph_switch(port);
}

/* Gives each switch its distance from the leaves, or 0 if it has no path to one. */
static void climb(const struct tiering *all)
{
	ARRAY(struct graph_node *) queue = { 0 };

	ARRAY_FOREACH(node, all->graph->nodes) {
		(*node)->tier = all->of[(*node)->index].is_leaf;
		if ((*node)->tier)
			*ARRAY_ADD(queue) = *node;
	}
	for (size_t i = 0; i < queue.count; i++) {
		const struct graph_node *node = queue.at[i];

		ARRAY_FOREACH(port, node->ports) {
			struct graph_node *next = next_switch(all->graph, *port);

			if (next && !next->tier) {
				next->tier = node->tier + 1;
				*ARRAY_ADD(queue) = next;
			}
		}
	}
	free(queue.at);
}

/* Its neighbours in that tier, each once. Given `shared_with`, only those that it has marked. */
static unsigned count_neighbours(struct tiering *all, const struct graph_node *node, unsigned tier,
				 const struct graph_node *shared_with)
{
	unsigned count = 0;

	all->counts++;
	ARRAY_FOREACH(port, node->ports) {
		const struct graph_node *next = graph_switch(*port);
		struct facts *facts = next ? &all->of[next->index] : NULL;

		if (!next || next->tier != tier || facts->counted_in == all->counts)
			continue;
		facts->counted_in = all->counts;
		count += !shared_with || facts->marked_by == shared_with;
	}
	return count;
}

/* The inner chips of a director are never the like of a switch outside it. */
static bool may_be_alike(const struct graph *graph, const struct graph_node *node,
			 const struct graph_node *leaf)
{
	const struct multichip *chassis = chassis_find(&graph->chassis, node->guid);

	return !chassis || chassis->has_planes ||
	       chassis == chassis_find(&graph->chassis, leaf->guid);
}

/*
 * A leaf with few hosts or none is as far from the other leaves as a core is. But it hangs from the
 * same spines as they do, while a core joins spines that serve different leaves.
 */
static bool joins_pods(struct tiering *all, const struct graph_node *node)
{
	unsigned spines = count_neighbours(all, node, 2, NULL), foreign = 0;

	ARRAY_FOREACH(port, node->ports)
		if (graph_switch(*port))
			all->of[graph_switch(*port)->index].marked_by = node;
	ARRAY_FOREACH(up, node->ports) {
		const struct graph_node *spine = next_switch(all->graph, *up);
		unsigned leaves = 0, alike = 0;

		if (!spine || spine->tier != 2)
			continue;
		ARRAY_FOREACH(down, spine->ports) {
			const struct graph_node *leaf = graph_switch(*down);

			if (!leaf || leaf->tier != 1)
				continue;
			leaves++;
			alike += may_be_alike(all->graph, node, leaf) &&
				 2 * count_neighbours(all, leaf, 2, node) > spines;
		}
		/* One cable into another pod is a leaf's mistake. */
		if (2 * alike <= leaves && (++foreign > 1 || spines <= 2))
			return true;
	}
	return false;
}

/* A core that has lost all its cables but one joins nothing, yet its spine still leads to cores. */
static bool is_cut_off_core(const struct tiering *all, const struct graph_node *node)
{
	if (all->of[node->index].links != 1)
		return false;
	ARRAY_FOREACH(down, node->ports) {
		const struct graph_node *spine = next_switch(all->graph, *down);

		if (!spine)
			continue;
		ARRAY_FOREACH(up, spine->ports)
			if (graph_switch(*up) && all->of[graph_switch(*up)->index].is_core)
				return true;
	}
	return false;
}

static void find_cores(struct tiering *all)
{
	ARRAY_FOREACH(node, all->graph->nodes) {
		struct facts *facts = &all->of[(*node)->index];

		facts->is_core =
			(*node)->tier == 3 &&
			(facts->hosts <= STRAY_HOSTS || (4 * facts->hosts <= facts->links &&
							 !count_neighbours(all, *node, 4, NULL))) &&
			joins_pods(all, *node);
	}
}

/* Whether the leaves that are known so far have put it in a higher tier, despite its hosts. */
static bool is_above_leaves(struct tiering *all, const struct graph_node *node)
{
	const struct facts *facts = &all->of[node->index];
	bool has_strays = facts->hosts <= STRAY_HOSTS;
	unsigned to_leaves = 0;

	if (node->tier == 3)
		return facts->is_core || (has_strays && is_cut_off_core(all, node));
	/* In a tree, the way from one leaf to another is an even number of cables. */
	if (node->tier != 2)
		return has_strays && node->tier && node->tier % 2 == 0;
	ARRAY_FOREACH(port, node->ports)
		to_leaves += next_switch(all->graph, *port) && graph_switch(*port)->tier == 1;
	if (has_strays && facts->hosts < facts->links && count_neighbours(all, node, 3, NULL))
		return true;
	return (has_strays || to_leaves > facts->hosts) && count_neighbours(all, node, 1, NULL) > 1;
}

/*
 * Decides on the fullest switches that have fewer hosts than `below`, and on those that are more
 * than half as full. Returns the least number of hosts that it has dealt with.
 */
static unsigned add_leaves(struct tiering *all, unsigned below)
{
	unsigned most = 0;
	bool is_changed = false;

	ARRAY_FOREACH(node, all->graph->nodes) {
		unsigned hosts = all->of[(*node)->index].hosts;

		if (hosts < below && hosts > most)
			most = hosts;
	}

	unsigned least = most <= STRAY_HOSTS + 1 ? most : most / 2 + 1;

	find_cores(all);
	ARRAY_FOREACH(node, all->graph->nodes) {
		struct facts *facts = &all->of[(*node)->index];

		if (facts->hosts < least || facts->hosts > most || (!most && (*node)->tier != 3))
			continue;
		facts->is_leaf = !is_above_leaves(all, *node);
		is_changed |= facts->is_leaf;
	}
	if (is_changed)
		climb(all);
	return least;
}

void graph_find_tiers(struct graph *graph)
{
	struct tiering all = { .graph = graph, .of = mem_new(graph->nodes.count, sizeof(*all.of)) };

	ARRAY_FOREACH(node, graph->nodes) {
		struct facts *facts = &all.of[(*node)->index];

		(*node)->tier = 0;
		if ((*node)->kind != GRAPH_SWITCH)
			continue;
		ARRAY_FOREACH(port, (*node)->ports) {
			facts->hosts += graph_neighbour(*port) &&
					graph_neighbour(*port)->kind == GRAPH_ADAPTER;
			facts->links += next_switch(graph, *port) != NULL;
		}
	}
	for (unsigned below = UINT8_MAX + 2; below;)
		below = add_leaves(&all, below);
	/* What is left has no path to any host. */
	ARRAY_FOREACH(node, graph->nodes)
		if ((*node)->kind == GRAPH_SWITCH && !(*node)->tier)
			(*node)->tier = 1;
	free(all.of);
}
