/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/census.h"

#include <string.h>

#include "core/core.h"
#include "core/naming.h"

static bool is_current(const struct core *core, const struct port *port)
{
	return port->read_at[GROUP_LINK] >= core->now - core_link_lifetime(core);
}

/* A cable is counted at the end that was read last. */
static bool speaks_for_cable(const struct port *port)
{
	const struct port *peer = port->peer;

	if (!port_is_cabled(port) || !peer->linked)
		return true;
	if (port->read_at[GROUP_LINK] != peer->read_at[GROUP_LINK])
		return port->read_at[GROUP_LINK] > peer->read_at[GROUP_LINK];
	return port < peer;
}

static bool is_left_out(const struct core *core, const struct port *port)
{
	char text[NAMING_TEXT_MAX];

	return !naming_port(core, port, text) ||
	       (port->peer && !naming_port(core, port->peer, text));
}

static void count_link(const struct core *core, const struct port *port, unsigned *figures)
{
	if (!port->linked || !is_current(core, port) || !speaks_for_cable(port))
		return;
	figures[CENSUS_LINKS] += link_is_up(&port->link);
	figures[CENSUS_LINKS_DOWN] += port_is_lost(port) && !is_left_out(core, port);
	figures[CENSUS_LINKS_DEGRADED] += port_is_degraded(port) && !is_left_out(core, port);
}

bool census_take(const struct origin *origin, unsigned figures[CENSUS_FIGURES])
{
	const struct core *core = origin->core;
	struct map hcas = { 0 };
	size_t targets = 0;

	memset(figures, 0, CENSUS_FIGURES * sizeof(*figures));
	ARRAY_FOREACH(each, core->fabric.targets) {
		struct target *target = *each;

		if (target->subnet != origin)
			continue;
		targets++;
		figures[CENSUS_SWITCHES] += target->node.type == NODE_SWITCH;
		figures[CENSUS_UNREACHABLE] += target->failures && target_roles(target);
		if (target->node.type == NODE_CA)
			map_put(&hcas, target->node.node_guid, target);
		TARGET_FOREACH_PORT(port, target)
			count_link(core, port, figures);
	}
	figures[CENSUS_HCAS] = (unsigned)hcas.count;
	map_clear(&hcas);
	return targets > 1;
}
