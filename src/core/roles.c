/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/roles.h"

#include "core/core.h"
#include "core/naming.h"

static void give(struct core *core, struct port *port, unsigned role, const char *name,
		 struct origin *origin)
{
	struct target *target = port->target;

	port->roles |= (uint8_t)role;
	port->name = port->name ? port->name : name;
	/* Of the local ports that the config offers for one target, the first that is there. */
	if (!target->origin || (!target->origin->present && origin->present))
		target->origin = origin;
	if (!port_counted_at(port) || !target->seen)
		schedule_soon(core, target);
}

static void assign_local(struct core *core, struct origin *origin)
{
	struct target *target = fabric_target(&core->fabric, origin->facts.guid);

	origin->port = fabric_port(&core->fabric, target, origin->via.port);
	target->off_fabric = origin->facts.off_fabric;
	target->self = target->origin = origin;
	if (core->config->local)
		give(core, origin->port, ROLE_LOCAL, origin->name, origin);
}

static void assign_listed(struct core *core, const struct listed *listed)
{
	struct target *target = fabric_target(&core->fabric, listed->guid);
	struct origin *origin = origin_get(core, &listed->via);

	give(core, fabric_port(&core->fabric, target, listed->port), ROLE_LISTED, listed->name,
	     origin);
}

static bool is_in_shard(const struct config *config, const struct target *target)
{
	return hash_number(target->node.node_guid) % config->shards == config->shard;
}

static void assign_found(struct core *core, struct target *target)
{
	bool ours = target->label && is_in_shard(core->config, target), gained = false;

	TARGET_FOREACH_PORT(port, target) {
		bool found = ours && port->linked && !naming_excludes(core, port);

		if (found == ((port->roles & ROLE_FOUND) != 0))
			continue;
		port->roles ^= ROLE_FOUND;
		gained |= found;
		core->generation++;
	}
	if (gained)
		schedule_soon(core, target);
}

void roles_assign_found(struct core *core)
{
	ARRAY_FOREACH(target, core->fabric.targets)
		if (!discover_covers(core, *target))
			(*target)->subnet = NULL;
	naming_assign(core);
	ARRAY_FOREACH(target, core->fabric.targets)
		assign_found(core, *target);
}

void roles_assign(struct core *core)
{
	ARRAY_FOREACH(target, core->fabric.targets) {
		if (target_roles(*target) & ROLES_NAMED || (*target)->self)
			(*target)->origin = NULL;
		(*target)->self = NULL;
		TARGET_FOREACH_PORT(port, *target) {
			port->roles &= (uint8_t)~ROLES_NAMED;
			port->name = NULL;
		}
	}
	ARRAY_FOREACH(origin, core->origins)
		if ((*origin)->present)
			assign_local(core, *origin);
	ARRAY_FOREACH(listed, core->config->listed)
		assign_listed(core, listed);
	ARRAY_FOREACH(each, core->fabric.targets) {
		struct target *target = *each;

		if (target->subnet && (!target->origin || !target->origin->present))
			target->origin = target->subnet;
		TARGET_FOREACH_PORT(port, target)
			if (port->roles & ROLES_NAMED && port->peer)
				peer_adopt(port);
	}
	/* Half a first round would give names that its other half makes ambiguous. */
	if (core->discovery.rounds)
		roles_assign_found(core);
	discover_reconsider(core);
	core->roles_stale = false;
	core->usual.stale = true;
	core->generation++;
}

bool roles_allow_reset(const struct core *core, const struct port *port)
{
	static const unsigned allowed[] = { [RESET_LISTED] = ROLES_NAMED,
					    [RESET_ALL] = ROLES_NAMED | ROLE_FOUND,
					    [RESET_NEVER] = 0 };

	return !core->read_only && port->roles & allowed[core->config->reset];
}
