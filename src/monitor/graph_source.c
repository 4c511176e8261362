/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "monitor/graph_source.h"

#include <stdlib.h>

#include "fabric/naming.h"

static bool is_wanted(const struct graph_source *from, const struct target *target)
{
	TARGET_FOREACH_PORT(port, target)
		if (port_is_cabled(port) || (port->roles && from->extent != EXTENT_CABLED))
			return true;
	return false;
}

static struct graph_node *add_node(const struct graph_source *from, const struct port *port,
				   uint64_t subnet, struct graph *graph)
{
	const struct target *target = port->target;
	struct port_names names;

	from->source->name(from->source->context, port->index, &names);

	struct graph_node like = {
		.guid = target->guid,
		.node_guid = target->node.node_guid,
		.name = (char *)naming_node(from->fabric, target),
		.description = (char *)target->description,
		.label = names.node,
		.shown = names.shown_node,
		.host = names.host,
		.device = target->self ? (char *)target->self->via.device : NULL,
		.subnet = subnet,
		/* Nothing keeps the LID of a mere far end up to date. */
		.lid = target_roles(target) ? target->end.lid : 0,
		.lmc = target->end.lmc,
		.port_count = target->node.ports,
		.off_fabric = target->off_fabric,
		.kind = target->is_aggregation_node	   ? GRAPH_AGGREGATOR
			: target->node.type == NODE_SWITCH ? GRAPH_SWITCH
			: target->node.type == NODE_ROUTER ? GRAPH_ROUTER
							   : GRAPH_ADAPTER,
	};

	return graph_add_node(graph, &like);
}

/* Returns NULL if the port is left out. *node is NULL until the first port is added. */
static struct graph_port *add_port(const struct graph_source *from, const struct port *port,
				   struct link_standing standing, struct graph_node **node,
				   struct graph *graph)
{
	struct port_view view = { 0 };

	if (from->extent == EXTENT_TROUBLED && standing.is < STANDING_NOT_JUDGED)
		return NULL;
	from->source->look(from->source->context, port->index, &view);
	if (!*node)
		*node = add_node(from, port, view.subnet, graph);

	struct graph_port *added = graph_add_port(*node, port->number, port->name);

	added->index = port->index;
	added->monitored = port->roles;
	added->standing = standing.is;
	added->reason = standing_reason(standing);
	if (view.state == STATE_DOWN) {
		added->state = GRAPH_DOWN;
		added->is_meant = port->expect_down;
	} else if (view.state) {
		added->state = GRAPH_UP;
		added->megabits = (uint32_t)view.megabits;
		added->hides_wait = view.saturated & BIT(C_XMT_WAIT);
		added->degraded = port_is_degraded(port);
		added->is_meant = port->expect_megabits && !added->degraded;
		added->peer_unsure = !port->peer_sure || !port_is_cabled(port);
	}
	return added;
}

/* Both ends have the same, and nearly all are sound, so that is worked out once for the two. */
static struct link_standing standing_of(const struct graph_source *from, const struct port *port,
					bool *is_sound)
{
	struct link_standing standing = { .is = STANDING_NONE };

	if (port_is_cabled(port) && is_sound[port->peer->index])
		standing.is = STANDING_SOUND;
	else if (from->judge)
		standing = judge_standing(from->judge, port->index);
	is_sound[port->index] = standing.is == STANDING_SOUND;
	return standing;
}

void graph_source_take(const struct graph_source *from, struct graph *graph)
{
	const struct fabric *fabric = from->fabric;
	struct graph_port **by_index =
		mem_new(fabric->port_at.count + 1, sizeof(struct graph_port *));
	bool *is_sound = mem_new(fabric->port_at.count + 1, sizeof(*is_sound));

	ARRAY_FOREACH(target, fabric->targets) {
		struct graph_node *node = NULL;

		if (!is_wanted(from, *target))
			continue;
		TARGET_FOREACH_PORT(port, *target)
			if (port->number || (port->roles && from->extent != EXTENT_CABLED))
				by_index[port->index] =
					add_port(from, port, standing_of(from, port, is_sound),
						 &node, graph);
	}
	for (size_t i = 0; i < fabric->port_at.count; i++)
		if (by_index[i] && port_is_cabled(fabric->port_at.at[i]))
			by_index[i]->peer = by_index[fabric->port_at.at[i]->peer->index];
	free(is_sound);
	free(by_index);
}
