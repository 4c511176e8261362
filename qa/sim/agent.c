/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stands in for the agent's system layer: local ports, the config, the state file and fetches. */
#include <stdlib.h>
#include <string.h>

#include "core/naming.h"
#include "sim.h"

struct sim_local *sim_attach(struct sim_port *port)
{
	struct sim_local local = { .port = port, .smi_port = port->number };

	return *ARRAY_ADD(port->node->sim->locals) = mem_copy(&local, sizeof(local));
}

static void save(void *context, struct port *port, enum bank_id bank)
{
	struct sim *sim = context;

	if (sim->unchecked)
		return;
	if (!port->place[bank]) {
		(void)ARRAY_ADD(sim->disk);
		port->place[bank] = (uint32_t)sim->disk.count;
	}
	slot_encode(sim->disk.at[port->place[bank] - 1].bytes, port, bank, 0);
}

static void take_log(void *context, UNUSED bool bad, const char *message)
{
	struct sim *sim = context;

	sim->log_lines++;
	snprintf(sim->last_log, sizeof(sim->last_log), "%s", message);
	if (sim->trace)
		fprintf(sim->trace, "%11.6f log: %s\n", usec_seconds(sim->now - SIM_EPOCH),
			message);
}

static void publish(struct sim *sim, const struct sim_local *local)
{
	const struct sim_port *port = local->port, *manager = sim->manager[port->node->subnet].port;
	struct local_facts facts = {
		.guid = port->guid,
		.gsi = true,
		.smi = true,
		.smi_port = local->smi_port,
		.pkey_index = local->pkey_index,
		.active = port->peer && port->lid,
		.end = { .prefix = SIM_PREFIX + port->node->subnet,
			 .lid = port->lid,
			 .sm_lid = manager ? manager->lid : 0 },
	};

	origin_update(sim->core, sim->now, local->origin, &facts);
	sim->wake = sim->now;
}

static void start(struct sim *sim)
{
	sim->core = core_create(&(struct core_io){ sim, sim_send, save, take_log }, sim->now,
				(uint32_t)sim_random(sim, UINT32_MAX));
	for (uint32_t i = 0; i < sim->disk.count; i++)
		slot_restore(sim->core, sim->disk.at[i].bytes, i + 1);
	for (size_t i = 0; i < sim->locals.count; i++) {
		struct sim_local *local = sim->locals.at[i];
		struct via via = { .port = local->port->number };

		snprintf(via.device, sizeof(via.device), "hca%zu", i);
		local->origin = origin_get(sim->core, &via);
		local->origin->channel = local;
		publish(sim, local);
	}
}

static void reject_config(void *context, const char *message)
{
	sim_violate(context, "%s", message);
}

void sim_configure(struct sim *sim, const char *text)
{
	struct config *config = config_create();
	char *copy = mem_string(text);

	free(sim->config);
	sim->config = copy;
	config_parse(config, copy, strlen(copy),
		     &(struct report){ .say = reject_config, .context = sim, .file = "config" });
	config->mkey = sim->mkey;
	if (!sim->core)
		start(sim);
	core_configure(sim->core, sim->now, config);
	sim->wake = sim->now;
}

void sim_kill(struct sim *sim)
{
	if (sim->core)
		core_destroy(sim->core);
	sim->core = NULL;
	sim->flights.count = 0;
	map_clear(&sim->last_method);
}

void sim_notify(struct sim *sim, enum origin_event event)
{
	if (!sim->core)
		return;
	ARRAY_FOREACH(local, sim->locals) {
		publish(sim, *local);
		if (!(*local)->no_events)
			origin_event(sim->core, sim->now, (*local)->origin, event);
	}
}

struct demand {
	struct core *core;
	unsigned groups;
};

static void demand_port(void *context, UNUSED const char *name, struct port *port)
{
	const struct demand *demand = context;

	demand_add(demand->core, port, demand->groups);
}

void sim_demand(struct sim *sim, unsigned groups)
{
	demand_begin(sim->core, sim->now);
	naming_each(sim->core, demand_port, &(struct demand){ sim->core, groups });
	sim->wake = sim->now;
}

usec_t sim_fetch(struct sim *sim, unsigned groups)
{
	usec_t start = sim->now;

	sim_demand(sim, groups);
	while (!demand_is_met(sim->core) && sim_step(sim, start + SEC))
		;
	if (!demand_is_met(sim->core))
		sim->now = start + SEC;
	return sim->now - start;
}

struct port *sim_record(struct sim_port *port)
{
	const struct core *core = port->node->sim->core;
	const struct target *target =
		core ? map_get(&core->fabric.by_guid, sim_end(port)->guid) : NULL;

	return target ? target_port(target, port->number) : NULL;
}
