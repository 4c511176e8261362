/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/instances.h"

#include <limits.h>

#include "base/text.h"
#include "core/naming.h"

/* libpcp_pmda's cache would take seconds to fill with more. */
#define LANES_MAX 250000

static pmInDom indom_id(const struct server *server, enum indom indom)
{
	return pmInDom_build(server->domain, indom);
}

void instances_init(struct server *server)
{
	for (enum counter counter = 0; counter < COUNTERS; counter++)
		if (counter_table[counter].select)
			*ARRAY_ADD(server->instances[MARKS]) =
				(struct instance){ .id = (int)counter, .index = counter };
}

void instances_load(struct server *server)
{
	for (enum indom indom = 0; indom < INDOMS && !server->ids_loaded; indom++)
		if (indom != MARKS)
			pmdaCacheOp(indom_id(server, indom), PMDA_CACHE_LOAD);
	server->ids_loaded = true;
}

static void add(struct server *server, enum indom indom, const char *name, struct instance instance)
{
	pmInDom id = indom_id(server, indom);
	int state = pmdaCacheLookupName(id, name, &instance.id, NULL);

	if (state == PMDA_CACHE_ACTIVE)
		return;
	if (state != PMDA_CACHE_INACTIVE)
		server->unsaved |= BIT(indom);
	instance.id = pmdaCacheStore(id, PMDA_CACHE_ADD, name, NULL);
	if (instance.id >= 0)
		*ARRAY_ADD(server->instances[indom]) = instance;
}

static unsigned lanes_of(const struct server *server, const struct port *port)
{
	return server->agent->core->config->collect & BIT(GROUP_VL) ? port->link.vls : 0;
}

static void add_port(void *context, const char *name, struct port *port)
{
	struct server *server = context;
	char lane[NAMING_TEXT_MAX + 16];

	add(server, PORTS, name, (struct instance){ .port = port });
	if (server->instances[LANES_OF_PORTS].count + lanes_of(server, port) > LANES_MAX) {
		if (complaint_raise(&server->too_many_lanes, clock_now()))
			agent_log(
				server->agent, true,
				"port.vl.wait is cut off at the limit of %d instances; use shards",
				LANES_MAX);
		return;
	}
	for (unsigned vl = 0; vl < lanes_of(server, port); vl++) {
		snprintf(lane, sizeof(lane), "%s::vl%u", name, vl);
		add(server, LANES_OF_PORTS, lane, (struct instance){ .index = vl, .port = port });
	}
}

static void add_device(struct server *server, struct device *device)
{
	char safe[NAME_MAX + 1], name[CONFIG_DEVICE_MAX + NAME_MAX + 32];

	add(server, HCAS, device->name, (struct instance){ .device = device });
	for (unsigned i = 0; i < device->hw_counters.count; i++) {
		const struct hw_counter *counter = &device->hw_counters.at[i];
		int length = snprintf(name, sizeof(name), "%s:%u::%s", device->name, counter->port,
				      text_identifier(safe, sizeof(safe), counter->name));

		/* Two odd names may have been reduced to one. */
		if (strcmp(safe, counter->name) != 0)
			snprintf(name + length, sizeof(name) - (size_t)length, "-%04x",
				 (uint16_t)hash_bytes(counter->name, strlen(counter->name)));
		add(server, HW_COUNTERS, name, (struct instance){ .index = i, .device = device });
	}
}

static int by_id(const void *left, const void *right)
{
	const struct instance *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static uint64_t digest_end(const struct core *core, const struct port *port)
{
	const char *name = naming_node(core, port->target);

	return hash_number(port->target->guid + port->number) + port->target->node.type +
	       (name ? hash_bytes(name, strlen(name)) : 0);
}

/* A label change makes every client ask again, so it is announced only if there is one. */
static void check_labels(struct server *server)
{
	const struct core *core = server->agent->core;
	uint64_t digest =
		server->instances[HW_COUNTERS].count + server->instances[LANES_OF_PORTS].count;

	ARRAY_FOREACH(instance, server->instances[PORTS])
		digest = hash_number(digest + (unsigned)instance->id +
				     digest_end(core, instance->port)) +
			 (instance->port->peer ? digest_end(core, instance->port->peer) : 0);
	server->labels_changed |= digest != server->label_digest;
	server->label_digest = digest;
}

static void digest_name(void *context, const char *name, struct port *port)
{
	struct server *server = context;

	server->name_digest = hash_number(server->name_digest + hash_bytes(name, strlen(name)) +
					  (uintptr_t)port) +
			      lanes_of(server, port);
}

/* Most changes to a fabric leave the names alone, and this is far cheaper than the cache. */
static bool names_changed(struct server *server)
{
	const struct agent *agent = server->agent;
	uint64_t before = server->name_digest;

	server->name_digest = agent->device_generation;
	ARRAY_FOREACH(origin, agent->core->origins)
		server->name_digest = hash_number(server->name_digest +
						  ((*origin)->present && (*origin)->facts.gsi));
	naming_each(agent->core, digest_name, server);
	return server->name_digest != before;
}

static void rebuild(struct server *server)
{
	const struct agent *agent = server->agent;
	const struct core *core = agent->core;

	/* Hidden, never culled: a name keeps its id, and culling corrupts the cache. */
	for (enum indom indom = 0; indom < INDOMS; indom++) {
		if (indom != MARKS) {
			server->instances[indom].count = 0;
			pmdaCacheOp(indom_id(server, indom), PMDA_CACHE_INACTIVE);
		}
	}
	naming_each(core, add_port, server);
	ARRAY_FOREACH(device, agent->devices)
		add_device(server, *device);
	ARRAY_FOREACH(origin, core->origins)
		if ((*origin)->present && (*origin)->facts.gsi)
			add(server, LOCAL_PORTS, (*origin)->name,
			    (struct instance){ .origin = *origin });
	for (enum indom indom = 0; indom < INDOMS; indom++)
		if (server->instances[indom].count)
			qsort(server->instances[indom].at, server->instances[indom].count,
			      sizeof(struct instance), by_id);
}

bool instances_sync(struct server *server)
{
	const struct agent *agent = server->agent;

	if (server->core_generation == agent->core->generation &&
	    server->device_generation == agent->device_generation)
		return false;
	server->core_generation = agent->core->generation;
	server->device_generation = agent->device_generation;
	if (names_changed(server))
		rebuild(server);
	check_labels(server);
	return true;
}

void instances_save(struct server *server)
{
	BITS_FOREACH(indom, server->unsaved) {
		int error = pmdaCacheOp(indom_id(server, indom), PMDA_CACHE_SAVE);

		if (error < 0 && complaint_raise(&server->unsavable, clock_now()))
			pmNotifyErr(LOG_WARNING,
				    "instance ids cannot be saved in %s/config/pmda: %s",
				    pmGetConfig("PCP_VAR_DIR"), pmErrStr(error));
	}
	server->unsaved = 0;
}

const struct instance *instances_find(const struct server *server, enum indom indom, int id)
{
	if (!server->instances[indom].count)
		return NULL;
	return bsearch(&(struct instance){ .id = id }, server->instances[indom].at,
		       server->instances[indom].count, sizeof(struct instance), by_id);
}

struct selection instances_select(const struct server *server, enum indom indom,
				  const pmProfile *profile)
{
	size_t count = server->instances[indom].count;
	const struct instance *all = server->instances[indom].at;
	struct selection selection = { 0, mem_new(count, sizeof(struct instance *)) };
	const pmInDomProfile *own = NULL;
	bool *listed = mem_new(count, sizeof(bool));
	int state = profile ? profile->state : PM_PROFILE_INCLUDE;

	for (int i = 0; profile && i < profile->profile_len; i++)
		if (profile->profile[i].indom == indom_id(server, indom))
			own = &profile->profile[i];
	if (own)
		state = own->state;
	for (int i = 0; own && i < own->instances_len; i++) {
		const struct instance *instance = instances_find(server, indom, own->instances[i]);

		if (instance)
			listed[instance - all] = true;
	}
	for (size_t i = 0; i < count; i++)
		if (listed[i] != (state == PM_PROFILE_INCLUDE))
			selection.at[selection.count++] = &all[i];
	free(listed);
	return selection;
}
