/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes and frees records, and keeps the queue of changes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fabric/route_facts.h"
#include "fabric/writer.h"

/* A first discovery queues a change for each port. That much room is not kept afterwards. */
#define CHANGES_ROOM_KEPT 1024

struct fabric *fabric_create(usec_t now)
{
	struct writer *writer = mem_new(1, sizeof(*writer));
	struct fabric *fabric = &writer->fabric;

	writer->matching = matching_create();
	fabric->now = now;
	fabric->config = config_create();
	reset_cadence(fabric);
	memcpy(fabric->hiwat, fabric->config->hiwat, sizeof(fabric->hiwat));
	return fabric;
}

static void destroy_target(struct target *target)
{
	for (unsigned i = 0; i < target->port_limit; i++) {
		for (enum bank_id id = 0; target->ports[i] && id < BANKS; id++)
			free((struct packed_bank *)target->ports[i]->bank[id]);
		free(edit_port(target->ports[i]));
	}
	free(target->ports);
	free(target->label);
	free(target->host);
	free(target->presumed_host);
	free(target);
}

void remove_target(struct fabric *fabric, const struct target *target)
{
	/* This stands at each vacant index, so that readers need no test for one. */
	static const struct target nobody;
	static const struct port vacant = { .target = &nobody };
	struct writer *writer = writer_of(fabric);

	TARGET_FOREACH_PORT(port, target) {
		fabric->port_at.at[port->index] = &vacant;
		*ARRAY_ADD(writer->vacant_ports) = port->index;
		fabric->ports--;
	}
	*ARRAY_ADD(writer->vacant_targets) = target->index;
	map_remove(&fabric->by_guid, target->guid);
	destroy_target(edit_target(target));
}

static void destroy_routes(struct writer *writer)
{
	ARRAY_FOREACH(target, writer->fabric.targets)
		route_table_clear(sparse_at(&writer->route_tables, (*target)->index,
					    sizeof(struct route_table)));
	ARRAY_FOREACH(local, writer->fabric.locals) {
		struct subnet_routes *routes =
			sparse_at(&writer->subnet_routes, (*local)->index, sizeof(*routes));

		route_report_clear(&routes->report);
	}
	sparse_clear(&writer->route_tables);
	sparse_clear(&writer->subnet_routes);
}

void fabric_destroy(struct fabric *fabric)
{
	struct writer *writer = writer_of(fabric);

	destroy_routes(writer);
	ARRAY_FOREACH(target, fabric->targets)
		destroy_target(edit_target(*target));
	ARRAY_FOREACH(local, fabric->locals)
		free(edit_local(*local));
	free(fabric->targets.at);
	free(fabric->locals.at);
	free(fabric->port_at.at);
	free(fabric->leaving.at);
	map_clear(&fabric->by_guid);
	config_destroy((struct config *)fabric->config);
	matching_destroy(writer->matching);
	sparse_clear(&writer->sysfs);
	sparse_clear(&writer->node_facts);
	sparse_clear(&writer->port_facts);
	free(writer->vacant_targets.at);
	free(writer->vacant_ports.at);
	free(writer->moves.at);
	free(writer->managers.at);
	free(writer->duplicates.at);
	map_clear(&writer->last_shown);
	free(writer->changes.at);
	free(writer);
}

const struct target *fabric_target(struct fabric *fabric, uint64_t guid)
{
	struct writer *writer = writer_of(fabric);
	struct target *target = map_get(&fabric->by_guid, guid);

	if (!target) {
		target = mem_new(1, sizeof(*target));
		target->guid = guid;
		target->index = writer->vacant_targets.count
					? writer->vacant_targets.at[--writer->vacant_targets.count]
					: (uint32_t)fabric->targets.count;
		*ARRAY_ADD(fabric->targets) = target;
		map_put(&fabric->by_guid, guid, target);
	}
	return target;
}

static uint32_t take_port_index(struct fabric *fabric)
{
	struct writer *writer = writer_of(fabric);

	if (writer->vacant_ports.count)
		return writer->vacant_ports.at[--writer->vacant_ports.count];
	(void)ARRAY_ADD(fabric->port_at);
	return (uint32_t)fabric->port_at.count - 1;
}

const struct port *fabric_port(struct fabric *fabric, const struct target *target, uint8_t number)
{
	struct target *own = edit_target(target);

	if (number >= own->port_limit) {
		own->ports = mem_resize(own->ports, number + 1U, sizeof(struct port *));
		while (own->port_limit <= number)
			own->ports[own->port_limit++] = NULL;
	}
	if (!own->ports[number]) {
		struct port *port = mem_new(1, sizeof(*port));

		port->target = target;
		port->number = number;
		port->index = take_port_index(fabric);
		fabric->port_at.at[port->index] = own->ports[number] = port;
		fabric->ports++;
		own->matched = false;
	}
	return own->ports[number];
}

const struct local_port *fabric_local_port(struct fabric *fabric, const struct via *via)
{
	ARRAY_FOREACH(local, fabric->locals)
		if (via_equals(&(*local)->via, via))
			return *local;

	struct local_port *local = mem_new(1, sizeof(*local));

	local->via = *via;
	local->index = (uint32_t)fabric->locals.count;
	snprintf(local->name, sizeof(local->name), "%s:%u", via->device, via->port);
	*ARRAY_ADD(fabric->locals) = local;
	return local;
}

void fabric_set_time(struct fabric *fabric, usec_t now)
{
	fabric->now = usec_max(fabric->now, now);
}

void fabric_set_hiwat(struct fabric *fabric, enum counter counter, uint32_t hiwat)
{
	fabric->hiwat[counter] = hiwat;
}

void fabric_set_timeout(UNUSED struct fabric *fabric, const struct port *port, uint16_t timeout)
{
	edit_port(port)->timeout = timeout;
}

void fabric_set_read_only(struct fabric *fabric, bool read_only)
{
	fabric->read_only = read_only;
}

void fabric_set_sweep(struct fabric *fabric, struct progress sweep)
{
	fabric->sweep = sweep;
}

void fabric_set_cadence(struct fabric *fabric, struct cadence cadence)
{
	if (cadence.interval != fabric->cadence.interval)
		queue_change(fabric, CHANGE_INTERVAL);
	fabric->cadence = cadence;
}

void reset_cadence(struct fabric *fabric)
{
	usec_t interval = fabric->config->interval;

	fabric->cadence = (struct cadence){ interval, 1, 2 * interval };
}

struct change *queue_change(struct fabric *fabric, enum change_kind kind)
{
	struct writer *writer = writer_of(fabric);
	struct change *change = ARRAY_ADD(writer->changes);

	change->kind = kind;
	change->at = fabric->now;
	return change;
}

struct change *queue_local_change(struct fabric *fabric, enum change_kind kind,
				  const struct local_port *local)
{
	struct change *change = queue_change(fabric, kind);

	change->local = local;
	return change;
}

struct change *queue_target_change(struct fabric *fabric, enum change_kind kind,
				   const struct target *target)
{
	struct change *change = queue_change(fabric, kind);

	change->target = target;
	return change;
}

struct change *queue_port_change(struct fabric *fabric, enum change_kind kind,
				 const struct port *port)
{
	struct change *change = queue_target_change(fabric, kind, port->target);

	change->port = port;
	return change;
}

bool fabric_next_change(struct fabric *fabric, struct change *change)
{
	struct writer *writer = writer_of(fabric);

	if (writer->taken < writer->changes.count) {
		*change = writer->changes.at[writer->taken++];
		return true;
	}
	writer->taken = writer->changes.count = 0;
	if (writer->changes.room > CHANGES_ROOM_KEPT) {
		free(writer->changes.at);
		memset(&writer->changes, 0, sizeof(writer->changes));
	}
	return false;
}
