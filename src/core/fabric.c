/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/fabric.h"

#include <stdlib.h>
#include <string.h>

struct target *fabric_target(struct fabric *fabric, uint64_t guid)
{
	struct target *target = map_get(&fabric->by_guid, guid);

	if (!target) {
		target = mem_new(1, sizeof(*target));
		target->guid = guid;
		*ARRAY_ADD(fabric->targets) = target;
		map_put(&fabric->by_guid, guid, target);
	}
	return target;
}

struct port *fabric_port(struct fabric *fabric, struct target *target, uint8_t number)
{
	if (number >= target->port_limit) {
		target->ports = mem_resize(target->ports, number + 1U, sizeof(struct port *));
		while (target->port_limit <= number)
			target->ports[target->port_limit++] = NULL;
	}
	if (!target->ports[number]) {
		struct port *port = mem_new(1, sizeof(*port));

		port->target = target;
		port->number = number;
		target->ports[number] = port;
		fabric->ports++;
	}
	return target->ports[number];
}

static void destroy_target(struct target *target)
{
	for (unsigned i = 0; i < target->port_limit; i++) {
		for (enum bank_id id = 0; target->ports[i] && id < BANKS; id++)
			free(target->ports[i]->bank[id]);
		free(target->ports[i]);
	}
	free(target->ports);
	free(target->label);
	free(target);
}

void fabric_clear(struct fabric *fabric)
{
	ARRAY_FOREACH(target, fabric->targets)
		destroy_target(*target);
	free(fabric->targets.at);
	map_clear(&fabric->by_guid);
	*fabric = (struct fabric){ 0 };
}

unsigned target_roles(const struct target *target)
{
	unsigned roles = 0;

	TARGET_FOREACH_PORT(port, target)
		roles |= port->roles;
	return roles;
}

bool port_total(const struct port *port, enum counter counter, uint64_t *total)
{
	enum bank_id id = bank_of(counter);
	const struct bank *bank = port->bank[id];
	unsigned index = counter - bank_first(id);

	if (!bank || !(bank->known & BIT(index)))
		return false;
	*total = bank->tally[index].total;
	return true;
}

bool port_is_pegged(const struct port *port, enum counter counter)
{
	enum bank_id id = bank_of(counter);

	return port->bank[id] && port->bank[id]->saturated & BIT(counter - bank_first(id));
}

unsigned port_pegged_count(const struct port *port, usec_t since)
{
	unsigned count = 0;

	for (enum bank_id id = 0; id < BANKS; id++)
		BITS_FOREACH(index, port->bank[id] ? port->bank[id]->saturated : 0)
			count +=
				port->read_at[counter_table[bank_first(id) + index].group] >= since;
	return count;
}

usec_t port_counted_at(const struct port *port)
{
	usec_t newest = 0;

	BITS_FOREACH(group, GROUPS_COUNTERS)
		newest = usec_max(newest, port->read_at[group]);
	return newest;
}

unsigned port_caps(const struct pma *pma, const struct link *link)
{
	if (link->speed < SPEED_FDR)
		return pma->caps;
	if (link->fec == FEC_LANES || !(pma->caps & CAP_RS_COUNTERS))
		return pma->caps | CAP_FEC_LANES;
	return pma->caps | (link->fec == FEC_RS ? CAP_FEC_RS : 0);
}

uint64_t port_expected_bandwidth(const struct port *port)
{
	if (!port->peer || (link_is_up(&port->link) && !port->peer_sure))
		return 0;

	uint64_t enabled = link_best_enabled(&port->link, &port->peer->link);
	uint64_t seen = port->best_bandwidth > port->usual_bandwidth ? port->best_bandwidth
								     : port->usual_bandwidth;

	/* A slow link may be the only kind that we have ever seen here. */
	if (!enabled && link_is_up(&port->link) && seen <= link_bandwidth(&port->link))
		return 0;
	return enabled > seen ? enabled : seen;
}

bool port_is_degraded(const struct port *port)
{
	uint64_t bandwidth = link_bandwidth(&port->link);

	return bandwidth && bandwidth < port_expected_bandwidth(port);
}

bool port_is_lost(const struct port *port)
{
	if (port->link.state != LINK_DOWN)
		return false;
	if (port->roles & ROLE_LISTED)
		return true;
	if (!port->peer)
		return port->link_changes;
	return port_is_cabled(port) && (port->peer->linked || !port->target->subnet);
}
