/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Works out which ports are instances, and through which local port each is read: from the config,
 * the local ports that are present, and what discovery has found.
 */

#include "fabric/naming.h"
#include "fabric/writer.h"

static void give(struct fabric *fabric, const struct port *port, unsigned role, const char *name)
{
	struct port *own = edit_port(port);

	own->roles |= (uint8_t)role;
	own->name = port->name ? port->name : name;
	edit_target(port->target)->unused_since = 0;
	if (!port_counted_at(port) || !port->target->seen)
		queue_target_change(fabric, CHANGE_INSTANCES, port->target)->is.number = true;
}

static void assign_local(struct fabric *fabric, struct local_port *local)
{
	struct target *target = edit_target(fabric_target(fabric, local->facts.guid));

	local->port = fabric_port(fabric, target, local->via.port);
	target->off_fabric = local->facts.off_fabric;
	target->self = target->via = local;
	if (fabric->config->local)
		give(fabric, local->port, ROLE_LOCAL, local->name);
}

static void assign_listed(struct fabric *fabric, const struct listed *listed)
{
	struct target *target = edit_target(fabric_target(fabric, listed->guid));
	const struct local_port *via = fabric_local_port(fabric, &listed->via);

	/* Of the local ports that the config offers for one target, the first that is there. */
	if (!target->listed || (!target->via->present && via->present))
		target->via = via;
	target->listed = true;
	give(fabric, fabric_port(fabric, target, listed->port), ROLE_LISTED, listed->name);
}

static bool is_in_shard(const struct config *config, const struct target *target)
{
	return hash_number(target->node.node_guid) % config->shards == config->shard;
}

static void assign_found(struct fabric *fabric, const struct target *target)
{
	bool ours = target->label && is_in_shard(fabric->config, target);
	bool changed = false, gained = false;
	bool matched = matching_apply(fabric, target);

	TARGET_FOREACH_PORT(port, target) {
		bool was_found = port->roles & ROLE_FOUND;
		/* A port that may yet turn out to be excluded must not be polled meanwhile. */
		bool found = ours && port->linked && !port->excluded && (matched || was_found);

		if (found == was_found)
			continue;
		edit_port(port)->roles ^= ROLE_FOUND;
		changed = true;
		gained |= found;
	}
	if (changed)
		queue_target_change(fabric, CHANGE_INSTANCES, target)->is.number = gained;
}

void fabric_name_found(struct fabric *fabric)
{
	ARRAY_FOREACH(target, fabric->targets)
		if ((*target)->subnet && !fabric_discovers_via(fabric, (*target)->subnet))
			set_subnet(fabric, *target, NULL);
	naming_assign(fabric);
	ARRAY_FOREACH(target, fabric->targets)
		assign_found(fabric, *target);
	membership_settle(fabric);
}

static void withdraw_named(struct target *target)
{
	if (target->listed || target->self)
		target->via = NULL;
	target->self = NULL;
	target->listed = target->matched = false;
	TARGET_FOREACH_PORT(port, target) {
		edit_port(port)->roles &= (uint8_t)~ROLES_NAMED;
		edit_port(port)->name = NULL;
	}
}

static void assign_roles(struct fabric *fabric)
{
	ARRAY_FOREACH(target, fabric->targets)
		withdraw_named(edit_target(*target));
	ARRAY_FOREACH(local, fabric->locals)
		if ((*local)->present)
			assign_local(fabric, edit_local(*local));
	ARRAY_FOREACH(listed, fabric->config->listed)
		assign_listed(fabric, listed);
	ARRAY_FOREACH(target, fabric->targets)
		TARGET_FOREACH_PORT(port, *target)
			if (port->roles & ROLES_NAMED && port->peer)
				adopt_peer(port);
	/* Wait for a whole round, since a node found later may make a name ambiguous. */
	if (fabric->discovery.rounds)
		fabric_name_found(fabric);
	ARRAY_FOREACH(target, fabric->targets) {
		naming_describe(fabric, *target);
		matching_apply(fabric, *target);
	}
	writer_of(fabric)->roles_stale = false;
	writer_of(fabric)->expected_rates_stale = true;
	queue_change(fabric, CHANGE_ROLES);
}

void fabric_configure(struct fabric *fabric, struct config *config)
{
	const struct config *old = fabric->config;

	fabric->config = config;
	writer_of(fabric)->configured = true;
	matching_prepare(fabric);
	for (enum counter counter = 0; counter < COUNTERS; counter++)
		if (config->hiwat[counter] != old->hiwat[counter])
			fabric->hiwat[counter] = config->hiwat[counter];
	if (config->timeout != old->timeout)
		ARRAY_FOREACH(target, fabric->targets)
			TARGET_FOREACH_PORT(port, *target)
				edit_port(port)->timeout = 0;
	if (config->interval != old->interval)
		reset_cadence(fabric);
	queue_change(fabric, CHANGE_CONFIG)->was.number = (uint64_t)old->interval;
	/* With another M_Key, whatever was refused is worth asking for again. */
	if (!keys_equal(&config->keys, &old->keys))
		ARRAY_FOREACH(local, fabric->locals)
			fabric_note_local_event(fabric, *local, EVENT_CHANGE);
	config_destroy((struct config *)old);
	assign_roles(fabric);
}

usec_t fabric_settle(struct fabric *fabric)
{
	if (writer_of(fabric)->roles_stale)
		assign_roles(fabric);
	duplicates_settle(fabric);

	usec_t next = matching_resume(fabric, assign_found);

	return usec_min(next, expected_rates_run(fabric));
}

bool fabric_is_settled(const struct fabric *fabric)
{
	return !writer_of(fabric)->roles_stale && !writer_of(fabric)->expected_rates_stale &&
	       !fabric_is_matching(fabric);
}

bool fabric_discovers_by_name(const struct fabric *fabric, const struct local_port *local)
{
	return via_is_among(&local->via, fabric->config->discover.at,
			    fabric->config->discover.count);
}

bool fabric_discovers_via(const struct fabric *fabric, const struct local_port *local)
{
	return fabric->config->discover_all || fabric_discovers_by_name(fabric, local);
}

void fabric_begin_discovery(struct fabric *fabric)
{
	fabric->discovery.began_at = fabric->now;
}

void fabric_claim(struct fabric *fabric, const struct target *target,
		  const struct local_port *subnet)
{
	edit_target(target)->found_at = fabric->now;
	set_subnet(fabric, target, subnet);
}

static bool reaches_others(const struct local_port *local)
{
	return local_port_is_usable(local) && !local_port_is_in_doubt(local);
}

static bool is_cabled_to(const struct local_port *local, const struct target *target)
{
	return local->port && port_is_cabled(local->port) && local->port->peer->target == target;
}

void fabric_take_over(struct fabric *fabric, const struct target *target,
		      const struct local_port *subnet)
{
	if (!target->subnet || !reaches_others(subnet))
		return;

	/* The way through the fabric may be cut, and our own cable is then the only true witness.
	 */
	bool is_nearer = is_cabled_to(subnet, target) && !is_cabled_to(target->subnet, target);

	if (is_nearer || !reaches_others(target->subnet))
		set_subnet(fabric, target, subnet);
}

void fabric_note_survey(struct fabric *fabric, const struct target *target, usec_t lid_shown_at)
{
	edit_target(target)->heard_at = usec_max(target->heard_at, lid_shown_at);
	managers_review(fabric, target);
	queue_target_change(fabric, CHANGE_SURVEYED, target)->at = lid_shown_at;
}

void fabric_end_discovery(struct fabric *fabric, bool walked)
{
	if (walked) {
		fabric->discovery.rounds++;
		fabric->discovery.duration = fabric->now - fabric->discovery.began_at;
	}
	fabric->walked_at[1] =
		fabric->walked_at[0] ? fabric->walked_at[0] : fabric->discovery.began_at;
	fabric->walked_at[0] = fabric->discovery.began_at;
	fabric->discovery.began_at = 0;
	ARRAY_FOREACH(local, fabric->locals)
		if (!(*local)->mapped_at && (*local)->port && (*local)->port->linked &&
		    (*local)->port->peer_sure)
			edit_local(*local)->mapped_at = fabric->now;
	fabric_name_found(fabric);
}
