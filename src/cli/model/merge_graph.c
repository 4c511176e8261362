/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins the nodes, ports and cables of several graphs. */
#include <stdlib.h>
#include <string.h>

#include "cli/model/merge_private.h"

struct graph_port *merged_port(const struct merging_shard *shard, const struct graph_port *port)
{
	const struct graph_node *node = port ? shard->nodes[port->node->index] : NULL;

	return node ? node->ports.at[port->number] : NULL;
}

/* An agent names a subnet after its own port, so only a node that both see shows two to be one. */
static void match_subnets(const struct merge *merge, struct merging_shard *shard)
{
	ARRAY_FOREACH(node, shard->snapshot->graph.nodes) {
		struct graph_node *known = map_get(&merge->into->graph.by_guid, (*node)->guid);

		if (known && known->subnet && (*node)->subnet)
			map_put(&shard->subnets, (*node)->subnet, known);
	}
}

static struct graph_node *add_node(struct merge *merge, struct merging_shard *shard,
				   const struct graph_node *node)
{
	const struct graph_node *neighbour = map_get(&shard->subnets, node->subnet);
	struct words label = merge_own_name(shard, node->label);
	struct graph_node like = *node;

	/* Such a GUID, or a label that is only the device's name, may be the same on each host. */
	if (node->off_fabric)
		like.guid = merge_own_id(merge, shard, node->guid);
	if (*node->device && (node->off_fabric || !strcmp(node->label, node->device)))
		like.label = like.shown = label.text;
	like.device = NULL;

	struct graph_node *merged = graph_add_node(&merge->into->graph, &like);

	if (merged->index + 1 == merge->into->graph.nodes.count && !merged->ports.count)
		merged->subnet = 0;
	if (node->subnet && !merged->subnet)
		merged->subnet =
			neighbour ? neighbour->subnet : merge_own_id(merge, shard, node->subnet);
	if (node->subnet && !neighbour)
		map_put(&shard->subnets, node->subnet, merged);
	if (!merged->lid)
		merged->lid = node->lid;
	if (*node->device)
		merge_rename(merge, shard, node->device, merged->label);
	return merged;
}

static void set_origin(struct merge *merge, const struct merging_shard *shard,
		       struct graph_port *merged, const struct graph_port *port)
{
	struct snapshot *into = merge->into;

	merged->index = into->origins.count;
	*ARRAY_ADD(into->origins) = (struct origin){ (size_t)(shard - merge->shards.at),
						     mem_string(port->name), merged };
	if (strcmp(port->name, merged->name) != 0)
		*ARRAY_ADD(into->renamed_origins) = merged->index;
}

/* The word of a shard that reads the port counts for more than that of one that only walks by. */
static int weight_of(const struct graph_port *port)
{
	return 2 * port->monitored + (port->state != GRAPH_UNKNOWN);
}

static void add_port(struct merge *merge, struct merging_shard *shard,
		     const struct graph_port *port)
{
	const struct graph_node *node = port->node;
	bool after_device =
		*node->device && !strncmp(port->name, node->device, strlen(node->device));
	struct graph_port *merged = graph_add_port(shard->nodes[node->index], port->number,
						   after_device ? NULL : port->name);

	merge_rename(merge, shard, port->name, merged->name);
	if (weight_of(port) <= weight_of(merged))
		return;
	merged->monitored = port->monitored;
	merged->state = port->state;
	merged->megabits = port->megabits;
	merged->degraded = port->degraded;
	merged->is_meant = port->is_meant;
	merged->hides_wait = port->hides_wait;
	merged->peer_unsure = port->peer_unsure;
	if (port->monitored)
		set_origin(merge, shard, merged, port);
}

/* A snapshot makes up such a node for a finding that has no port, and the merged one will too. */
static bool is_made_up(const struct graph_node *node)
{
	return !node->guid && !graph_is_monitored(node);
}

static void add_nodes(struct merge *merge, struct merging_shard *shard)
{
	const struct graph *graph = &shard->snapshot->graph;

	shard->nodes = mem_new(graph->nodes.count + 1, sizeof(struct graph_node *));
	match_subnets(merge, shard);
	ARRAY_FOREACH(node, graph->nodes) {
		if (is_made_up(*node))
			continue;
		shard->nodes[(*node)->index] = add_node(merge, shard, *node);
		ARRAY_FOREACH(port, (*node)->ports)
			if (*port)
				add_port(merge, shard, *port);
	}
	ARRAY_FOREACH(cable, graph->unsteady.all)
		*ARRAY_ADD(merge->into->graph.unsteady.all) = *cable;
}

static void add_cables(const struct merging_shard *shard, bool only_sure)
{
	GRAPH_FOREACH_PORT(port, &shard->snapshot->graph) {
		struct graph_port *near = merged_port(shard, port),
				  *far = merged_port(shard, port->peer);
		bool sure = port->monitored && port->state == GRAPH_UP && !port->peer_unsure;

		if (near && far && !near->peer && !far->peer && (sure || !only_sure)) {
			near->peer = far;
			far->peer = near;
		}
	}
}

void merge_graphs(struct merge *merge)
{
	ARRAY_FOREACH(shard, merge->shards)
		add_nodes(merge, shard);
	/* After a cable has been moved, a shard may still remember where it led before. */
	ARRAY_FOREACH(shard, merge->shards)
		add_cables(shard, true);
	ARRAY_FOREACH(shard, merge->shards)
		add_cables(shard, false);
}
