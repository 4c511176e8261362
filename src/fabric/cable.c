/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes what is learnt of links, and of which port is cabled to which. */
#include "fabric/writer.h"

/* Returns false, storing nothing, if the reading is older than the one on record. */
static bool store_link(struct fabric *fabric, const struct port *port, const struct link *link,
		       usec_t at)
{
	struct port *own = edit_port(port);

	if (at < port->read_at[GROUP_LINK])
		return false;
	if (port->link.state && link_is_up(&port->link) != link_is_up(link))
		own->link_changes++;
	if (!link_equals(&port->link, link)) {
		struct change *change = queue_port_change(fabric, CHANGE_LINK, port);

		change->at = at;
		change->was.link = port->link;
		change->is.link = *link;
	}
	own->link = *link;
	own->read_at[GROUP_LINK] = at;
	return true;
}

static struct link in_state(const struct link *old, uint8_t state)
{
	struct link link = *old;

	link.state = state;
	if (!link_is_up(&link))
		link.megabits = link.lanes = link.speed = 0;
	return link;
}

void fabric_set_link_state(struct fabric *fabric, const struct port *port, uint8_t state, usec_t at)
{
	struct link link = in_state(&port->link, state);

	store_link(fabric, port, &link, at);
}

void fabric_doubt_link(struct fabric *fabric, const struct port *port)
{
	queue_port_change(fabric, CHANGE_LINK_DOUBTED, port);
}

void fabric_doubt_peer(struct fabric *fabric, const struct port *port)
{
	edit_port(port)->peer_sure = false;
	if (port_is_cabled(port))
		edit_port(port->peer)->peer_sure = false;
	queue_port_change(fabric, CHANGE_PEER_DOUBTED, port);
}

/* The far end of a pulled cable cannot be asked, but a link is down at both ends or at neither. */
static void infer_down(struct fabric *fabric, const struct port *peer, bool just_fell, usec_t at)
{
	/* Long after the fall, a peer that answers may have been plugged in elsewhere. */
	bool may_be_down =
		just_fell || peer->link.inferred || peer->target->failures || !peer->link.state;
	bool says_so =
		peer->link.state == LINK_DOWN && !peer->link.inferred && !peer->target->failures;
	struct link link = in_state(&peer->link, LINK_DOWN);

	link.inferred = true;
	if (may_be_down && !says_so)
		store_link(fabric, peer, &link, at);
}

/*
 * Whether expected_rate.c has already counted this cable at its present bandwidth, so that it need
 * not run again. Finding a peer clears a port's best rate, so without this test the second walk
 * would make it run again for nearly every port.
 */
static bool is_best_of_cable_known(const struct port *port, const struct link *old)
{
	uint64_t bandwidth = link_bandwidth(&port->link);

	if (!port_is_cabled(port))
		return false;
	if (port->best_bandwidth || port->peer->best_bandwidth)
		return port->peer->best_bandwidth >= bandwidth;
	return link_bandwidth(old) == bandwidth && link_bandwidth(&port->peer->link) == bandwidth;
}

void fabric_set_link(struct fabric *fabric, const struct port *port, const struct link *link,
		     usec_t at)
{
	struct link old = port->link;
	bool flipped = old.state && link_is_up(&old) != link_is_up(link);

	if (!store_link(fabric, port, link, at))
		return;

	/* A link trains anew only after being down, however briefly. */
	bool trained = flipped || (old.state && link_bandwidth(&old) != link_bandwidth(link));
	bool moved_on = old.state && old.state != link->state;

	if (trained) {
		edit_port(port)->mute_probes = 0;
		fabric_doubt_peer(fabric, port);
	}
	/* Whatever one end has done, the other has too, and may not be read again for long. */
	if ((trained || moved_on) && port_is_cabled(port) && port->peer->read_at[GROUP_LINK] < at)
		fabric_doubt_link(fabric, port->peer);
	if (old.lanes_supported != link->lanes_supported ||
	    old.speeds_supported != link->speeds_supported)
		writer_of(fabric)->expected_rates_stale = true;
	if (link_bandwidth(link) > port->best_bandwidth) {
		writer_of(fabric)->expected_rates_stale |= !is_best_of_cable_known(port, &old);
		edit_port(port)->best_bandwidth = link_bandwidth(link);
		queue_port_change(fabric, CHANGE_CABLE, port);
	}
	if (!link_is_up(link) && port_is_cabled(port))
		infer_down(fabric, port->peer, flipped, at);
}

void fabric_set_sysfs_link(struct fabric *fabric, const struct port *port, const struct link *link,
			   usec_t at)
{
	struct link merged = *link;

	merged.lanes_supported = port->link.lanes_supported;
	merged.lanes_enabled = port->link.lanes_enabled;
	merged.speeds_supported = port->link.speeds_supported;
	merged.speeds_enabled = port->link.speeds_enabled;
	fabric_set_link(fabric, port, &merged, at);
}

void adopt_peer(const struct port *port)
{
	struct target *target = edit_target(port->peer->target);

	if (!target->via || (!target->via->present && !target->listed))
		target->via = target_via(port->target);
}

/* Returns the peer that it had, if that was another. */
static const struct port *set_peer(struct fabric *fabric, struct port *port,
				   const struct port *peer)
{
	const struct port *old = port->cable_forgotten ? NULL : port->peer;

	if (old == peer)
		return NULL;
	if (port_is_cabled(port)) {
		edit_port(old)->peer_sure = false;
		queue_port_change(fabric, CHANGE_PEER_DOUBTED, old);
	}

	struct change *change = queue_port_change(fabric, CHANGE_PEER, port);

	change->was.peer = old;
	change->is.peer = port->peer = peer;
	port->cable_forgotten = false;
	/* Its last reading may be of the old cable. */
	port->best_bandwidth = port->expected_rate = 0;
	writer_of(fabric)->expected_rates_stale = true;
	return old;
}

void expect_cable(struct fabric *fabric, const struct port *port, const struct port *peer)
{
	set_peer(fabric, edit_port(port), peer);
	edit_port(port)->peer_sure = false;
}

static void attach(struct fabric *fabric, struct port *port, const struct port *peer)
{
	const struct port *old = set_peer(fabric, port, peer);

	duplicates_drop_twin(fabric, port);
	if (old)
		membership_note_peer(fabric, port, old);
	if (!port->peer_sure)
		queue_port_change(fabric, CHANGE_PEER_SURE, port);
	port->peer_sure = true;
}

void fabric_join(struct fabric *fabric, const struct port *a, const struct port *b)
{
	attach(fabric, edit_port(a), b);
	attach(fabric, edit_port(b), a);
	if (a->roles & ROLES_NAMED)
		adopt_peer(a);
}

void fabric_forget_best(struct fabric *fabric, const struct port *port)
{
	if (!link_is_up(&port->link) || port->best_bandwidth == link_bandwidth(&port->link))
		return;
	edit_port(port)->best_bandwidth = link_bandwidth(&port->link);
	writer_of(fabric)->expected_rates_stale = true;
	queue_port_change(fabric, CHANGE_CABLE, port);
}

void fabric_note_probe(struct fabric *fabric, const struct port *port, bool answered)
{
	if (answered ? !port->mute_probes : port->mute_probes == UINT8_MAX)
		return;
	edit_port(port)->mute_probes = answered ? 0 : (uint8_t)(port->mute_probes + 1);
	queue_port_change(fabric, CHANGE_CABLE, port);
}

void fabric_set_absent(UNUSED struct fabric *fabric, const struct port *port, bool absent)
{
	edit_port(port)->absent = absent;
}
