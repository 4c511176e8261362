/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Nodes, cables and LIDs. */
#include <stdlib.h>
#include <string.h>

#include "sim.h"

struct sim *sim_create(uint64_t seed)
{
	struct sim *sim = mem_new(1, sizeof(*sim));

	sim->now = SIM_EPOCH;
	sim->round_trip = 50;
	sim->reroute_time = 2 * SEC;
	sim->random = hash_number(seed);
	return sim;
}

void sim_destroy(struct sim *sim)
{
	sim_kill(sim);
	ARRAY_FOREACH(node, sim->nodes) {
		SIM_FOREACH_PORT(port, *node)
			free(port->peers.at);
		free((*node)->port);
		free((*node)->table.ports.at);
		map_clear(&(*node)->table.forced);
		free(*node);
	}
	ARRAY_FOREACH(local, sim->locals)
		free(*local);
	ARRAY_FOREACH(packet, sim->heap)
		free(*packet);
	free(sim->nodes.at);
	free(sim->locals.at);
	free(sim->heap.at);
	free(sim->flights.at);
	free(sim->disk.at);
	free(sim->history_file.text);
	free(sim->config);
	map_clear(&sim->by_lid);
	free(sim);
}

uint64_t sim_random(struct sim *sim, uint64_t limit)
{
	return hash_number(sim->random += 0x9e3779b97f4a7c15) % limit;
}

bool sim_chance(struct sim *sim, unsigned in_thousand)
{
	return in_thousand && sim_random(sim, 1000) < in_thousand;
}

/* Two apart, which leaves room for an LMC of 1. */
uint16_t sim_new_lid(struct sim *sim)
{
	return sim->lids += 2;
}

struct sim_node *sim_add(struct sim *sim, uint8_t type, uint8_t ports, const char *description)
{
	struct sim_node *node = mem_new(1, sizeof(*node));

	*node = (struct sim_node){ .sim = sim,
				   .guid = 0x0002c90300000000 + 0x100 * (sim->nodes.count + 1),
				   .device = type == NODE_SWITCH ? 0xd2f0 : 0x101b,
				   .type = type,
				   .port_count = ports,
				   .port = mem_new(ports + 1U, sizeof(struct sim_port)),
				   .pm_caps = PM_USUAL };
	snprintf(node->description, sizeof(node->description), "%s", description);
	if (type != NODE_SWITCH)
		memcpy(node->host, node->description, strcspn(node->description, " "));
	for (unsigned number = 0; number <= ports; number++) {
		struct sim_port *port = &node->port[number];

		port->node = node;
		port->number = (uint8_t)number;
		port->lanes = 4;
		port->speed = port->best_speed = SPEED_HDR;
		if ((type == NODE_SWITCH) == (number == 0)) {
			port->guid = node->guid + number;
			port->lid = sim_new_lid(sim);
		}
	}
	sim_equip(node);
	sim->switches += type == NODE_SWITCH;
	sim->ports += ports;
	*ARRAY_ADD(sim->nodes) = node;
	sim->routes_stale = true;
	return node;
}

static void add_many(struct sim *sim, const char *name, unsigned count, uint8_t type,
		     unsigned ports)
{
	char description[32];

	for (unsigned i = 0; i < count; i++) {
		snprintf(description, sizeof(description), "%s%u", name, i);
		sim_add(sim, type, (uint8_t)ports, description);
	}
}

void sim_add_tree(struct sim *sim, unsigned leaves, unsigned spines, unsigned hosts)
{
	add_many(sim, "host", leaves * hosts, NODE_CA, 1);
	add_many(sim, "leaf", leaves, NODE_SWITCH, hosts + spines + 1);
	add_many(sim, "spine", spines, NODE_SWITCH, leaves);

	struct sim_node **host = sim->nodes.at, **leaf = host + (size_t)leaves * hosts;

	for (unsigned l = 0; l < leaves; l++) {
		for (unsigned h = 0; h < hosts; h++)
			sim_plug(&host[l * hosts + h]->port[1], &leaf[l]->port[1 + h]);
		for (unsigned s = 0; s < spines; s++)
			sim_plug(&leaf[l]->port[1 + hosts + s], &leaf[leaves + s]->port[1 + l]);
	}
	sim_attach(&host[0]->port[1]);
	sim->manager[0] = (struct sim_manager){ &host[1]->port[1], true };
}

struct sim_port *sim_end(struct sim_port *port)
{
	return port->node->type == NODE_SWITCH ? port->node->port : port;
}

static void set_peer(struct sim_port *port, struct sim_port *peer)
{
	struct sim *sim = port->node->sim;

	sim_catch_up(port);
	port->peer = peer;
	port->inactive = false;
	port->link_changed_at = sim->now;
	if (peer)
		*ARRAY_ADD(port->peers) = peer;
	else
		sim_count(port, C_LINK_DOWNED, 1);
	if (sim->manager[port->node->subnet].running)
		sim_begin_heavy_sweep(sim);
	sim->routes_stale = true;
}

uint8_t sim_enabled_speed(const struct sim_port *port)
{
	return port->speed_limit && port->speed_limit < port->best_speed ? port->speed_limit
									 : port->best_speed;
}

uint8_t sim_enabled_lanes(const struct sim_port *port)
{
	return port->lane_limit ? port->lane_limit : 4;
}

static uint8_t least(uint8_t a, uint8_t b)
{
	return a < b ? a : b;
}

void sim_plug(struct sim_port *a, struct sim_port *b)
{
	uint8_t speed = least(sim_enabled_speed(a), sim_enabled_speed(b));
	uint8_t lanes = least(sim_enabled_lanes(a), sim_enabled_lanes(b));

	sim_pull(a);
	sim_pull(b);
	set_peer(a, b);
	set_peer(b, a);
	sim_train(a, a->bad_lane || b->bad_lane ? 1 : lanes, speed, speed >= SPEED_HDR);
}

void sim_pull(struct sim_port *port)
{
	if (port->peer) {
		set_peer(port->peer, NULL);
		set_peer(port, NULL);
	}
}

struct sim_port *sim_far_end(const struct sim_port *port)
{
	return port->peers.count ? port->peers.at[port->peers.count - 1] : NULL;
}

void sim_hold(struct sim_port *port)
{
	port->holds++;
	sim_pull(port);
}

void sim_release(struct sim_port *port)
{
	struct sim_port *far_end = sim_far_end(port);

	if (!--port->holds && far_end && !far_end->holds)
		sim_plug(port, far_end);
}

void sim_set_inactive(struct sim_port *port, bool inactive)
{
	if (!port->peer)
		return;
	sim_catch_up(port);
	sim_catch_up(port->peer);
	port->inactive = port->peer->inactive = inactive;
	port->node->sim->routes_stale = true;
}

void sim_train(struct sim_port *port, uint8_t lanes, uint8_t speed, bool rs_fec)
{
	struct sim_port *ends[] = { port, port->peer };

	for (unsigned i = 0; i < 2 && ends[i]; i++) {
		ends[i]->lanes = lanes;
		ends[i]->speed = speed;
		ends[i]->rs_fec =
			rs_fec && speed >= SPEED_FDR && ends[i]->node->pm_caps & PM_RS_FEC;
		ends[i]->link_changed_at = port->node->sim->now;
	}
}

void sim_set_lid(struct sim_port *end, uint16_t lid)
{
	struct sim *sim = end->node->sim;

	end->lid = lid;
	end->lid_changed_at = sim->now;
	sim->routes_stale = true;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as there are switches */
static void flood(struct sim_port *end, unsigned island)
{
	if (end->island)
		return;
	end->island = island;
	SIM_FOREACH_PORT(port, end->node)
		if (port->peer && !port->inactive && sim_end(port) == end)
			flood(sim_end(port->peer), island);
}

static uint64_t lid_key(const struct sim_port *end, unsigned lid)
{
	return (uint64_t)end->island << 16 | lid;
}

static void update_routes(struct sim *sim)
{
	unsigned islands = 0;

	if (!sim->routes_stale)
		return;
	sim->routes_stale = false;
	if (!sim->tables_stale_since)
		sim->tables_stale_since = sim->now;
	map_clear(&sim->by_lid);
	ARRAY_FOREACH(node, sim->nodes)
		SIM_FOREACH_PORT(port, *node)
			sim_end(port)->island = 0;
	ARRAY_FOREACH(node, sim->nodes) {
		SIM_FOREACH_PORT(port, *node) {
			struct sim_port *end = sim_end(port);

			flood(end, ++islands);
			for (unsigned i = 0; end->lid && i < 1U << (*node)->lmc; i++)
				map_put(&sim->by_lid, lid_key(end, end->lid + i), end);
		}
	}
}

bool sim_connected(struct sim_port *from, struct sim_port *to)
{
	update_routes(from->node->sim);
	return sim_end(from)->island == sim_end(to)->island;
}

struct sim_port *sim_route(struct sim_port *from, uint16_t lid)
{
	struct sim *sim = from->node->sim;

	update_routes(sim);

	struct sim_port *to = map_get(&sim->by_lid, lid_key(sim_end(from), lid));

	if (to && sim->obeys_tables && !(sim_delivers(from, to) && sim_delivers(to, from)))
		return NULL;
	return to;
}

struct sim_node *sim_replace(struct sim_node *old, unsigned left_out)
{
	struct sim_node *heir = sim_add(old->sim, old->type, old->port_count, old->description);

	heir->subnet = old->subnet;
	SIM_FOREACH_PORT(port, old) {
		struct sim_port *far = port->peer, *own = &heir->port[port->number];

		/* Whatever the agent last knew at the old port, it may expect at the new one. */
		ARRAY_FOREACH(peer, port->peers) {
			*ARRAY_ADD(own->peers) = *peer;
			*ARRAY_ADD((*peer)->peers) = own;
		}
		sim_pull(port);
		if (far && port->number != left_out)
			sim_plug(own, far);
	}
	return heir;
}

void sim_renew(struct sim_node *node)
{
	node->renewal = 1 << 24;
	node->guid += node->renewal;
	sim_clear_node(node);
	for (struct sim_port *port = node->port; port <= node->port + node->port_count; port++) {
		port->error_readings = 0;
		for (enum counter c = 0; c < COUNTERS; c++)
			port->counter[c].shown = 0;
		if (!port->guid)
			continue;
		port->guid += node->renewal;
		sim_set_lid(port, sim_new_lid(node->sim));
	}
}
