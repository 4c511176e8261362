/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/peer.h"

#include <errno.h>

#include "core/cable.h"
#include "core/core.h"

/* For a cable that was moved with no sign of it in the link's state or counters. */
#define RECHECK (10 * MINUTE)

void peer_consider(struct core *core, struct port *port)
{
	struct peer_finder *finder = &core->peer_finder;

	if (!(port->roles & ROLES_NAMED) || port->target->subnet || port->peer_queued ||
	    !port->number || !link_is_up(&port->link) || core->now < port->peer_due)
		return;
	port->peer_queued = true;
	port->next_peerless = NULL;
	if (finder->first)
		finder->last->next_peerless = port;
	else
		finder->first = port;
	finder->last = port;
}

void peer_adopt(const struct port *port)
{
	struct target *target = port->peer->target;

	if (!target->origin || (!target->origin->present && !target_roles(target)))
		target->origin = port->target->origin;
}

static void finish(struct peer_search *search, usec_t again)
{
	search->port->peer_queued = false;
	search->port->peer_due = again;
	search->port = NULL;
}

static void found(struct core *core, struct peer_search *search, const struct node_info *node)
{
	struct port *port = search->port;
	struct target *target = fabric_target(&core->fabric, node->port_guid);
	struct port *peer =
		fabric_port(&core->fabric, target, search->lid ? search->number : node->entry);
	/* The SA may not have noticed a change yet, so an answer after one is checked once more. */
	bool settled = port->peer_sure || !port->peer || !search->lid;

	if (!target->node.type)
		cable_set_node(core, target, node);
	cable_join(core, port, peer);
	peer_adopt(port);
	if (search->lid && !target->address.lid)
		cable_set_lid(core, target, search->lid);
	if (!link_is_up(&peer->link) || !target->described)
		schedule_want(core, peer, BIT(GROUP_LINK));
	/* Scattered, so that the SA does not get them all at once. */
	finish(search, core->now + (settled ? RECHECK + (usec_t)(hash_number(peer->target->guid +
									     peer->number) %
								 RECHECK)
					    : core->config->interval));
}

static void ask_node(struct peer_search *search, const struct route *route);
static void ask_cable(struct peer_search *search);

static void give_up(struct core *core, struct peer_search *search)
{
	finish(search, core->now + core->config->interval / 2);
}

static bool is_known_peer(const struct peer_search *search)
{
	const struct port *peer = search->port->peer;

	return peer && peer->target->guid == search->node.port_guid &&
	       peer->number == search->number;
}

/* A LinkRecord speaks of LIDs, which can move: so news is asked for again, and our own LID checked.
 */
static void take_node(struct core *core, struct peer_search *search, const struct node_info *node)
{
	if (search->confirming) {
		if (node->port_guid == search->port->target->guid)
			found(core, search, &search->node);
		else
			give_up(core, search);
		return;
	}
	search->node = *node;
	search->confirming = search->lid && !is_known_peer(search);
	if (search->confirming)
		ask_cable(search);
	else if (search->lid || node->entry)
		found(core, search, node);
	else
		give_up(core, search);
}

static void got_node(struct request *request, int error, const uint8_t *data)
{
	struct peer_search *search = CONTAINER_OF(request, struct peer_search, request);
	struct origin *origin = request->origin;
	struct core *core = origin->core;
	struct node_info node;

	origin_note_sa(request, error);
	if (error == -ETIMEDOUT && request->query.kind == MAD_SMP && search->lid &&
	    origin_can_ask_sa(origin)) {
		struct route route = origin_route_to(origin, request->query.to.lid, true);

		ask_node(search, &route);
	} else if (!error && wire_node_info(data, &node) && core->fabric.ports < CORE_PORTS_MAX) {
		take_node(core, search, &node);
	} else {
		give_up(core, search);
	}
}

static void ask_node(struct peer_search *search, const struct route *route)
{
	struct origin *origin = search->request.origin;

	core_prepare(origin->core, &search->request, origin, LANE_DOUBT, got_node);
	wire_ask_node(&search->request.query, route, SMP_NODE_INFO, 0);
	engine_submit(&origin->core->engine, &search->request);
}

static void got_cable(struct request *request, int error, const uint8_t *data)
{
	struct peer_search *search = CONTAINER_OF(request, struct peer_search, request);
	uint16_t lid;
	uint8_t number;

	origin_note_sa(request, error);
	if (error || !wire_cable(data, &lid, &number) ||
	    (search->confirming && (lid != search->lid || number != search->number))) {
		give_up(request->origin->core, search);
		return;
	}

	struct route route =
		origin_route_to(request->origin, search->confirming ? search->own_lid : lid, false);

	search->lid = lid;
	search->number = number;
	ask_node(search, &route);
}

static void ask_cable(struct peer_search *search)
{
	struct origin *origin = search->request.origin;

	core_prepare(origin->core, &search->request, origin, LANE_DOUBT, got_cable);
	wire_ask_cable(&search->request.query, origin_sa(origin), search->own_lid,
		       search->port->number);
	engine_submit(&origin->core->engine, &search->request);
}

static void start(struct core *core, struct peer_search *search, struct port *port)
{
	struct target *target = port->target;
	struct origin *origin = target->origin;

	*search = (struct peer_search){ .port = port, .own_lid = target->address.lid };
	search->request.origin = origin;
	if (target->self && origin_sends_smps(origin)) {
		struct route route = origin_route_home(origin);

		route.path.port[route.path.hops++] =
			target->node.type == NODE_SWITCH ? port->number : origin->facts.smi_port;
		ask_node(search, &route);
	} else if (origin && origin_can_ask_sa(origin) && search->own_lid) {
		ask_cable(search);
	} else {
		finish(search, core->now);
	}
}

void peer_finder_run(struct core *core)
{
	struct peer_finder *finder = &core->peer_finder;

	for (size_t i = 0; i < ARRAY_SIZE(finder->active); i++) {
		while (finder->first && !finder->active[i].port) {
			struct port *port = finder->first;

			finder->first = port->next_peerless;
			start(core, &finder->active[i], port);
		}
	}
}

bool peer_finder_is_idle(const struct core *core)
{
	for (size_t i = 0; i < ARRAY_SIZE(core->peer_finder.active); i++)
		if (core->peer_finder.active[i].port)
			return false;
	return !core->peer_finder.first;
}
