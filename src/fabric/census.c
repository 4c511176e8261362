/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "fabric/census.h"

#include <string.h>

#include "fabric/naming.h"

static bool is_current(const struct fabric *fabric, const struct port *port)
{
	return port->read_at[GROUP_LINK] >= fabric->now - fabric_link_lifetime(fabric);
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

static bool is_left_out(const struct fabric *fabric, const struct port *port)
{
	char text[NAMING_TEXT_MAX];

	return !naming_port(fabric, port, text) ||
	       (port->peer && !naming_port(fabric, port->peer, text));
}

static void count_link(const struct fabric *fabric, const struct port *port, unsigned *figures)
{
	if (!port->linked || !is_current(fabric, port) || !speaks_for_cable(port))
		return;
	figures[CENSUS_LINKS] += link_is_up(&port->link);
	figures[CENSUS_LINKS_DOWN] += port_is_lost(port) && !is_left_out(fabric, port);
	figures[CENSUS_LINKS_DEGRADED] += port_is_degraded(port) && !is_left_out(fabric, port);
}

bool census_take(const struct fabric *fabric, const struct local_port *local,
		 unsigned figures[CENSUS_FIGURES])
{
	struct map hcas = { 0 };
	size_t targets = 0;

	memset(figures, 0, CENSUS_FIGURES * sizeof(*figures));
	ARRAY_FOREACH(each, fabric->targets) {
		const struct target *target = *each;

		if (target->subnet != local)
			continue;
		targets++;
		figures[CENSUS_SWITCHES] += target->node.type == NODE_SWITCH;
		figures[CENSUS_UNREACHABLE] += target->failures && target_roles(target);
		if (target->node.type == NODE_CA)
			map_put(&hcas, target->node.node_guid, (void *)target);
		TARGET_FOREACH_PORT(port, target)
			count_link(fabric, port, figures);
	}
	figures[CENSUS_HCAS] = (unsigned)hcas.count;
	map_clear(&hcas);
	return targets > 1;
}
