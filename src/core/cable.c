/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/cable.h"

#include <string.h>

#include "core/core.h"

void cable_note_state(struct port *port, uint8_t state, usec_t at)
{
	if (at < port->read_at[GROUP_LINK])
		return;
	if (port->link.state && link_is_up(&port->link) != (state > LINK_DOWN))
		port->link_changes++;
	if (state <= LINK_DOWN)
		port->link.lanes = port->link.speed = 0;
	port->link.state = state;
	port->read_at[GROUP_LINK] = at;
}

void cable_doubt(struct core *core, struct port *port)
{
	port->peer_sure = false;
	port->peer_due = core->now;
	port->refused = 0;
	if (port_is_cabled(port))
		port->peer->peer_sure = false;
}

/* The far end of a pulled cable cannot be asked, but a link is down at both ends or at neither. */
static void infer_down(struct port *peer, bool just_fell, usec_t at)
{
	/* Long after the fall, a peer that answers may have been plugged in elsewhere. */
	bool may_be_down =
		just_fell || peer->link.inferred || peer->target->failures || !peer->link.state;
	bool says_so =
		peer->link.state == LINK_DOWN && !peer->link.inferred && !peer->target->failures;

	if (!may_be_down || says_so || at < peer->read_at[GROUP_LINK])
		return;
	cable_note_state(peer, LINK_DOWN, at);
	peer->link.inferred = true;
}

void cable_set_link(struct core *core, struct port *port, const struct link *link, usec_t at)
{
	struct link old = port->link;
	bool flipped = old.state && link_is_up(&old) != link_is_up(link);

	if (at < port->read_at[GROUP_LINK])
		return;
	cable_note_state(port, link->state, at);
	port->link = *link;
	if (old.vls != link->vls && core->config->collect & BIT(GROUP_VL) && link->vls)
		core->generation++;
	if (flipped || (old.state && link_bandwidth(&old) != link_bandwidth(link))) {
		cable_doubt(core, port);
		if (port_is_cabled(port) && port->peer->read_at[GROUP_LINK] < at)
			schedule_want(core, port->peer, BIT(GROUP_LINK));
	}
	if (old.lanes_supported != link->lanes_supported ||
	    old.speeds_supported != link->speeds_supported)
		core->usual.stale = true;
	if (link_bandwidth(link) > port->best_bandwidth) {
		core->usual.stale = true;
		port->best_bandwidth = link_bandwidth(link);
		persist_later(core, port, BANK_MAIN);
	}
	if (!link_is_up(link) && port_is_cabled(port))
		infer_down(port->peer, flipped, at);
}

static void attach(struct core *core, struct port *port, struct port *peer)
{
	if (port->peer != peer) {
		if (port_is_cabled(port)) {
			port->peer->peer_sure = false;
			port->peer->peer_due = core->now;
		}
		port->peer = peer;
		/* Its last reading may be of the old cable. */
		port->best_bandwidth = port->usual_bandwidth = 0;
		core->usual.stale = true;
		core->generation++;
		persist_later(core, port, BANK_MAIN);
	}
	port->peer_sure = true;
}

void cable_join(struct core *core, struct port *a, struct port *b)
{
	attach(core, a, b);
	attach(core, b, a);
}

void cable_set_lid(struct core *core, struct target *target, uint16_t lid)
{
	lid = lid_is_valid(lid) ? lid : 0;
	if (lid == target->address.lid)
		return;
	target->address.lid = lid;
	target->address.qp = 1;
	target->checked_at = 0;
	if (lid && target->failures)
		schedule_soon(core, target);
}

void cable_set_node(struct core *core, struct target *target, const struct node_info *node)
{
	if (node->type != target->node.type || node->node_guid != target->node.node_guid)
		core->generation++;
	if (target->node.device && node->device != target->node.device)
		target->pma = (struct pma){ 0 };
	if (node->type != target->node.type || node->device != target->node.device)
		core->usual.stale = true;
	target->node = *node;
}

void cable_set_description(struct core *core, struct target *target, const char *description)
{
	target->described_at = core->now;
	if (target->described && !strcmp(target->description, description))
		return;
	if (target->described)
		target->pma = (struct pma){ 0 };
	memcpy(target->description, description, sizeof(target->description));
	target->described = true;
	core->generation++;
}
