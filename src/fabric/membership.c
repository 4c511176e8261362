/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Nodes that come and go: which one replaces which, which hosts are new, and what is forgotten. */
#include <string.h>

#include "base/description.h"
#include "fabric/writer.h"

static bool has_linked_port(const struct target *target)
{
	TARGET_FOREACH_PORT(port, target)
		if (port->linked)
			return true;
	return false;
}

void fabric_set_linked(struct fabric *fabric, const struct port *port)
{
	if (port->linked)
		return;
	if (!has_linked_port(port->target)) {
		edit_target(port->target)->met_at = fabric->now;
		edit_target(port->target)->announced = false;
	}
	edit_port(port)->linked = true;
	queue_port_change(fabric, CHANGE_CABLE, port);
}

void set_subnet(struct fabric *fabric, const struct target *target, const struct local_port *subnet)
{
	if (target->subnet == subnet)
		return;
	edit_target(target)->subnet = subnet;
	edit_target(target)->unused_since = 0;
	writer_of(fabric)->expected_rates_stale = true;
	queue_target_change(fabric, CHANGE_SUBNET, target);
	if (!subnet)
		managers_review(fabric, target);
}

void fabric_retire(struct fabric *fabric, const struct target *target)
{
	set_subnet(fabric, target, NULL);
	TARGET_FOREACH_PORT(port, target) {
		edit_port(port)->linked = false;
		queue_port_change(fabric, CHANGE_CABLE, port);
	}
}

/* The two have never been seen in the fabric at the same time. */
static bool came_after(const struct target *node, const struct target *old)
{
	return node->met_at && node->met_at >= old->found_at;
}

/*
 * A name of its own says enough. Without that the node must be a new one, since cables also move
 * between nodes that have the factory's description. A new switch may not have been named yet.
 */
static bool may_succeed(const struct target *node, const struct target *old)
{
	if (node->node.type != old->node.type || !node->described ||
	    node->found_at <= old->found_at)
		return false;

	bool same_description = !strcmp(node->description, old->description);
	bool same_host = node->host && old->host && !strcmp(node->host, old->host);

	if (same_description && !description_is_factory_default(old->description))
		return true;
	return came_after(node, old) &&
	       (same_description || same_host || old->node.type == NODE_SWITCH);
}

/* The node that has the cable which this port had, or had it last; or NULL. */
static const struct target *holder_of_cable(const struct port *port)
{
	const struct port *far = port->peer;

	return far && far->peer && !far->cable_forgotten ? far->peer->target : NULL;
}

static unsigned count_cables_at(const struct target *old, const struct target *holder)
{
	unsigned count = 0;

	TARGET_FOREACH_PORT(port, old)
		count += holder_of_cable(port) == holder;
	return count;
}

const struct target *target_heir(const struct target *old)
{
	TARGET_FOREACH_PORT(port, old) {
		const struct target *node = holder_of_cable(port);

		if (node && may_succeed(node, old) &&
		    count_cables_at(old, node) >= count_cables_at(old, old))
			return node;
	}
	return NULL;
}

bool target_is_retired(const struct target *target)
{
	if (target->subnet)
		return false;
	TARGET_FOREACH_PORT(port, target)
		if (port->peer && !port->linked)
			return true;
	return !has_linked_port(target);
}

/* A port whose last far end is on a subnet; if possible, one that still has that cable. */
static const struct port *way_back(const struct target *target)
{
	const struct port *way = NULL;

	TARGET_FOREACH_PORT(port, target)
		if (port->linked && port->peer && port->peer->target->subnet &&
		    (!way || port_is_cabled(port)))
			way = port;
	return way && (port_is_cabled(way) || !target_is_retired(target)) ? way : NULL;
}

bool fabric_recall(struct fabric *fabric, const struct target *target)
{
	const struct port *way = way_back(target);

	if (!way || target_heir(target))
		return false;
	edit_target(target)->found_at = fabric->discovery.began_at;
	set_subnet(fabric, target, way->peer->target->subnet);
	/* It may be another shard's, which no sweep would ask whether it lives. */
	if (target->node.type == NODE_SWITCH && !way->excluded)
		fabric_doubt_link(fabric, way);

	/* An earlier run has met the node that took its last cable, which may yet prove its heir.
	 */
	const struct target *holder = port_is_cabled(way) ? NULL : holder_of_cable(way);

	if (holder && !holder->met_at)
		edit_target(holder)->met_at = target->found_at;
	return true;
}

/*
 * A cable that has not been plugged back in is expected at the heir's port of the same number.
 * Returns false if it cannot be there, and so has to stay with the old node.
 */
static bool hand_over(struct fabric *fabric, const struct port *old, const struct target *heir)
{
	const struct port *far = old->peer;

	if (old->number > heir->node.ports || far->target == old->target)
		return false;

	const struct port *port = fabric_port(fabric, heir, old->number);

	if (!port_is_cabled(port)) {
		expect_cable(fabric, port, far);
		expect_cable(fabric, far, port);
		fabric_set_linked(fabric, port);
		fabric_doubt_link(fabric, port);
		return true;
	}

	const struct target *holder = port->peer->target;
	bool awaits_name = came_after(holder, far->target) && !holder->host;

	if (!may_succeed(holder, far->target) && !awaits_name)
		return false;
	/* The far node may have been exchanged at the same time, and target_heir() can now tell. */
	expect_cable(fabric, far, port);
	return true;
}

void fabric_replace(struct fabric *fabric, const struct target *old, const struct target *heir)
{
	bool stays[UINT8_MAX + 1] = { false };

	TARGET_FOREACH_PORT(port, old)
		if (port->linked && port_is_cabled(port) && port->peer->linked)
			stays[port->number] = !hand_over(fabric, port, heir);
	fabric_retire(fabric, old);
	/* This keeps the far end lost. */
	TARGET_FOREACH_PORT(port, old)
		edit_port(port)->linked = stays[port->number];
	edit_target(heir)->announced = true;
	/* An earlier run has met it, but stopped before it knew what had happened. */
	if (!heir->met_at)
		edit_target(heir)->met_at = fabric->now;
	/* A cable may also have gone from one port of an adapter to its other. */
	if (heir->node.node_guid != old->node.node_guid)
		queue_target_change(fabric, CHANGE_REPLACED, heir)->was.target = old;
}

static void queue_move(struct fabric *fabric, const struct move *move)
{
	queue_port_change(fabric, CHANGE_MOVED, move->port)->was.peer = move->from;
}

void membership_note_peer(struct fabric *fabric, const struct port *port, const struct port *old)
{
	const struct target *node = port->peer->target;
	struct move move = { port, old, port->peer };
	/* A node that a walk has only just met is not linked yet. */
	bool is_new = port->linked && (target_is_retired(node) || came_after(node, old->target));

	if (is_new && node->node.node_guid != old->target->node.node_guid) {
		*ARRAY_ADD(writer_of(fabric)->moves) = move;
		edit_target(node)->displaced = true;
	} else {
		queue_move(fabric, &move);
	}
}

/* A cable that leads to a new node has moved if the old node turns out to be still there. */
static void settle_moves(struct fabric *fabric)
{
	struct writer *writer = writer_of(fabric);
	size_t kept = 0;

	ARRAY_FOREACH(move, writer->moves) {
		if (move->port->peer != move->to || !move->from->target->subnet)
			continue;
		if (came_after(move->to->target, move->from->target))
			writer->moves.at[kept++] = *move;
		else
			queue_move(fabric, move);
	}
	writer->moves.count = kept;
}

usec_t target_joined_at(const struct target *target)
{
	usec_t mapped_at = target->subnet ? target->subnet->mapped_at : 0;
	bool came_late = mapped_at && target->met_at > mapped_at;

	return target->announced || target->displaced || came_late ? target->met_at : 0;
}

/* A new adapter names its host only once that has booted, and may go down again before. */
static void presume_hosts(struct fabric *fabric, const struct target *old)
{
	TARGET_FOREACH_PORT(port, old) {
		const struct target *node = port->linked ? holder_of_cable(port) : NULL;

		if (!node || target_host(node) || node->node.type != NODE_CA)
			continue;
		edit_target(node)->presumed_host = mem_string(old->host);
		queue_target_change(fabric, CHANGE_LABEL, node);
	}
}

/* The host of a new adapter may take a while to name it. */
static bool is_newcomer(const struct target *target)
{
	return target->host && !target->announced && target_joined_at(target);
}

static void announce_hosts(struct fabric *fabric)
{
	struct map hosts = { 0 };
	bool any = false;

	ARRAY_FOREACH(target, fabric->targets)
		any |= is_newcomer(*target);
	if (!any)
		return;
	ARRAY_FOREACH(target, fabric->targets)
		if ((*target)->subnet && (*target)->host && !is_newcomer(*target))
			map_put_name(&hosts, (*target)->host, (*target)->host);
	ARRAY_FOREACH(target, fabric->targets) {
		if (!is_newcomer(*target))
			continue;
		edit_target(*target)->announced = true;
		if (!map_get_name(&hosts, (*target)->host))
			queue_target_change(fabric, CHANGE_JOINED, *target);
		map_put_name(&hosts, (*target)->host, (*target)->host);
	}
	map_clear(&hosts);
}

void membership_settle(struct fabric *fabric)
{
	ARRAY_FOREACH(target, fabric->targets)
		if ((*target)->host)
			presume_hosts(fabric, *target);
	settle_moves(fabric);
	/* Until all is matched, it is not known which hosts are excluded. */
	if (!fabric_is_matching(fabric))
		announce_hosts(fabric);
}

static void forget_end(struct fabric *fabric, const struct port *port)
{
	struct port *own = edit_port(port);

	own->linked = own->peer_sure = false;
	own->cable_forgotten = true;
	own->best_bandwidth = own->expected_rate = 0;
	queue_port_change(fabric, CHANGE_FORGOTTEN, port);
	if (!has_linked_port(port->target) && !port->target->self)
		fabric_retire(fabric, port->target);
}

void fabric_forget_cable(struct fabric *fabric, const struct port *port)
{
	if (port_is_cabled(port))
		forget_end(fabric, port->peer);
	forget_end(fabric, port);
	writer_of(fabric)->expected_rates_stale = true;
}
