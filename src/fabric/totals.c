/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the totals of counters: from MADs, from sysfs, and from what an earlier run saved. */
#include <stdlib.h>
#include <string.h>

#include "fabric/writer.h"

/* One clear shows in several files of sysfs, which are read one after another within this time. */
#define ONE_CLEAR (100 * MSEC)

static struct bank *edit_bank(const struct port *port, enum bank_id id)
{
	if (!port->bank[id])
		edit_port(port)->bank[id] = bank_create(id);
	return (struct bank *)port->bank[id];
}

static void take_readings(struct fabric *fabric, struct port *port, struct readings *readings)
{
	struct counted counted = { 0 };

	port->resets += (readings->saw & SAW_OWN_RESET) != 0;
	port->foreign_resets += (readings->saw & SAW_FOREIGN_RESET) != 0;
	port->saturations += readings->saturations;
	BITS_FOREACH(group, GROUPS_COUNTERS) {
		if (readings->read_at[group] > port->read_at[group]) {
			port->read_at[group] = readings->read_at[group];
			counted.groups |= BIT(group);
		}
	}
	if (readings->bank[BANK_MAIN]) {
		port->port_select = readings->port_select;
		port->counter_select = readings->counter_select;
	}
	for (enum bank_id id = 0; id < BANKS; id++) {
		if (!readings->bank[id])
			continue;
		free((struct bank *)port->bank[id]);
		port->bank[id] = readings->bank[id];
		readings->bank[id] = NULL;
		counted.banks |= BIT(id);
		if (readings->saw & (SAW_OWN_RESET | SAW_FOREIGN_RESET) || port->bank[id]->clearing)
			counted.fragile |= BIT(id);
	}
	if (counted.groups || counted.banks)
		queue_port_change(fabric, CHANGE_COUNTERS, port)->is.counted = counted;
}

void fabric_set_counters(struct fabric *fabric, const struct port *port, struct readings *readings)
{
	if (readings->revision == port->revision)
		take_readings(fabric, edit_port(port), readings);
	for (enum bank_id id = 0; id < BANKS; id++) {
		free(readings->bank[id]);
		readings->bank[id] = NULL;
	}
}

void fabric_set_clearing(struct fabric *fabric, const struct port *port, enum bank_id bank,
			 uint32_t counters)
{
	edit_bank(port, bank)->clearing |= counters;
	queue_port_change(fabric, CHANGE_COUNTERS, port)->is.counted =
		(struct counted){ .banks = BIT(bank), .fragile = BIT(bank) };
}

void fabric_count_sysfs(struct fabric *fabric, const struct port *port, enum counter counter,
			uint64_t reading, usec_t at)
{
	usec_t *cleared_at =
		sparse_at(&writer_of(fabric)->sysfs_cleared_at, port->index, sizeof(usec_t));
	enum group group = counter_table[counter].group;
	struct port *own = edit_port(port);
	usec_t before = port->read_at[group];
	/* The files of the other counters are the very fields of PortCounters. */
	unsigned saw = bank_add(edit_bank(port, BANK_MAIN), counter,
				group == GROUP_TRAFFIC ? SOURCE_SYSFS : SOURCE_NARROW, reading);

	if (saw & SAW_FOREIGN_RESET && at > *cleared_at + ONE_CLEAR) {
		own->foreign_resets++;
		*cleared_at = at;
	}
	own->saturations += (saw & SAW_SATURATION) != 0;
	own->read_at[group] = usec_max(before, at);
	own->revision++;
	queue_port_change(fabric, CHANGE_COUNTERS, port)->is.counted =
		(struct counted){ .groups = BIT(group),
				  .banks = saw || !before ? BIT(BANK_MAIN) : 0 };
}

void fabric_restore_bank(UNUSED struct fabric *fabric, const struct port *port,
			 const struct bank *bank)
{
	bank_merge(edit_bank(port, bank->id), bank);
	edit_port(port)->revision++;
}

static void raise_to(uint32_t *count, uint32_t saved)
{
	if (saved > *count)
		*count = saved;
}

void fabric_restore_port(struct fabric *fabric, const struct port *port,
			 const struct saved_port *saved)
{
	struct target *target = edit_target(port->target);
	struct port *own = edit_port(port);

	raise_to(&own->resets, saved->resets);
	raise_to(&own->foreign_resets, saved->foreign_resets);
	raise_to(&own->saturations, saved->saturations);
	own->linked |= saved->linked;
	if (!port->peer && saved->peer_guid) {
		own->peer = fabric_port(fabric, fabric_target(fabric, saved->peer_guid),
					saved->peer_number);
		own->best_bandwidth = saved->best_bandwidth;
	}
	/* Enough to name a node that is down; a visit asks again before it relies on any of it. */
	if (!target->node.type && saved->node_type) {
		target->node.type = saved->node_type;
		target->node.node_guid = saved->node_guid;
		memcpy(target->description, saved->description, sizeof(target->description));
		target->described = target->description[0] || port->linked;
	}
}
