/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ports of each device: what kind they are, opening them for MADs, and pairing SMI with GSI. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "os/devices.h"
#include "privsep/keeper.h"

#define FACTS_WAIT (500 * MSEC)
/* For what changes rarely, and with an event if there is a verbs device to give one. */
#define FACTS_LAST MINUTE
#define PKEYS_MAX 128
#define PKEY_FULL 0xffff
#define PKEY_LIMITED 0x7fff

struct listing {
	bool port[CONFIG_PORT_MAX + 1], has_ext[CONFIG_PORT_MAX + 1];
	uint8_t current;
	ARRAY(struct hw_counter) counters;
};

static void saw_port(void *context, const char *name, UNUSED uint64_t inode)
{
	struct listing *listing = context;
	uint64_t number;

	if (text_to_number(name, &number) && number <= CONFIG_PORT_MAX)
		listing->port[number] = true;
}

static void saw_counter(void *context, const char *name, UNUSED uint64_t inode)
{
	struct listing *listing = context;

	if (strcmp(name, "lifespan") != 0)
		*ARRAY_ADD(listing->counters) =
			(struct hw_counter){ listing->current, mem_string(name) };
}

static void saw_ext(void *context, UNUSED const char *name, UNUSED uint64_t inode)
{
	struct listing *listing = context;

	listing->has_ext[listing->current] = true;
}

static void list_folder(char *folder, void (*take)(void *, const char *, uint64_t),
			struct listing *listing)
{
	sysfs_list(folder, take, listing);
	free(folder);
}

static int by_port_and_name(const void *left, const void *right)
{
	const struct hw_counter *a = left, *b = right;

	return a->port != b->port ? a->port - b->port : strcmp(a->name, b->name);
}

static void take_counters(struct device *device, struct listing *listing)
{
	size_t count = listing->counters.count;
	bool same = count == device->hw_counters.count;

	if (count)
		qsort(listing->counters.at, count, sizeof(struct hw_counter), by_port_and_name);
	for (size_t i = 0; same && i < count; i++)
		same = !by_port_and_name(&listing->counters.at[i], &device->hw_counters.at[i]);
	if (!same) {
		struct hw_counter *old = device->hw_counters.at;

		listing->counters.count = device->hw_counters.count;
		device->hw_counters.at = listing->counters.at;
		device->hw_counters.count = count;
		listing->counters.at = old;
		device->agent->device_generation++;
	}
	ARRAY_FOREACH(counter, listing->counters)
		free(counter->name);
	free(listing->counters.at);
}

/* Folders are the kernel's own, so listing them cannot block in firmware. */
static void list_device(struct device *device)
{
	struct listing listing = { 0 };

	list_folder(mem_format("%s/ports", device->path), saw_port, &listing);
	list_folder(mem_format("%s/hw_counters", device->path), saw_counter, &listing);
	for (uint8_t n = 1; n <= CONFIG_PORT_MAX; n++) {
		if (!listing.port[n])
			continue;
		listing.current = n;
		list_folder(mem_format("%s/ports/%u/hw_counters", device->path, n), saw_counter,
			    &listing);
		list_folder(mem_format("%s/ports/%u/counters_ext", device->path, n), saw_ext,
			    &listing);
	}

	agent_lock(device->agent);
	ARRAY_FOREACH(port, device->ports)
		listing.port[(*port)->number] = false;
	for (uint8_t number = 0; number <= CONFIG_PORT_MAX; number++) {
		struct local_port port = { .device = device,
					   .number = number,
					   .has_counters_ext = listing.has_ext[number] };

		if (listing.port[number])
			*ARRAY_ADD(device->ports) = mem_copy(&port, sizeof(port));
	}
	take_counters(device, &listing);
	agent_unlock(device->agent);
}

static usec_t facts_since(const struct device *device)
{
	return usec_max(device->refresh_at - FACTS_LAST, device->changed_at);
}

static uint64_t number_in(struct errand *errand, const struct local_port *port, const char *file,
			  usec_t since)
{
	const struct cell *cell = port_file(errand, port, file, sysfs_read_text, since);
	uint64_t number;

	return cell && sysfs_parse_leading(cell->text, &number) ? number : 0;
}

/* The default partition is usually first, but nothing says so. */
static int read_pkey_index(const struct device *device, const char *folder,
			   char text[SYSFS_TEXT_MAX])
{
	unsigned chosen = 0;
	uint64_t pkey = 0;

	for (unsigned index = 0; index < PKEYS_MAX && pkey != PKEY_FULL; index++) {
		char file[64];

		snprintf(file, sizeof(file), "%s/%u", folder, index);
		if (sysfs_read_text(device, file, text) || !text_to_number(text, &pkey))
			break;
		if (pkey == PKEY_FULL || pkey == PKEY_LIMITED)
			chosen = index;
	}
	snprintf(text, SYSFS_TEXT_MAX, "%u", chosen);
	return 0;
}

static void read_identity(struct errand *errand, struct local_port *port)
{
	usec_t since = facts_since(port->device);
	const struct cell *layer = port_file(errand, port, "link_layer", sysfs_read_text, since);
	const struct cell *gid = port_file(errand, port, "gids/0", sysfs_read_text, since);
	struct local_facts *facts = &port->facts;
	/* Kernels from before RoCE, and ibsim, have no link_layer. */
	bool infiniband = !layer || !strcmp(layer->text, "InfiniBand");
	uint64_t guid;

	if (errand->asking)
		return;
	if (infiniband && gid && sysfs_parse_gid(gid->text, &facts->end.prefix, &guid) && guid) {
		facts->guid = guid;
		facts->off_fabric = false;
	} else if (!facts->guid || !infiniband) {
		/* RoCE ports and virtual functions have no GUID that is sure to be their own. */
		facts->guid =
			hash_bytes(port->device->name, strlen(port->device->name)) + port->number;
		facts->off_fabric = true;
	}
}

static void read_addressing(struct errand *errand, struct local_port *port)
{
	const struct device *device = port->device;
	struct local_facts *facts = &port->facts;

	if (!port->own)
		return;

	const struct cell *pkey =
		port_file(errand, port, "pkeys", read_pkey_index, facts_since(device));

	if (pkey)
		facts->pkey_index = (uint16_t)strtoul(pkey->text, NULL, 10);
	if (port->origin && port->origin->smi_answered)
		return;

	struct end_port end = {
		.prefix = facts->end.prefix,
		.lid = (uint16_t)number_in(errand, port, "lid", device->refresh_at),
		.sm_lid = (uint16_t)number_in(errand, port, "sm_lid", device->refresh_at),
		.sm_sl = (uint8_t)number_in(errand, port, "sm_sl", device->refresh_at),
	};
	bool active = number_in(errand, port, "state", device->refresh_at) == LINK_ACTIVE;

	if (!errand->asking) {
		facts->end = end;
		facts->active = active;
	}
}

static void read_all(struct agent *agent, usec_t now,
		     void (*read)(struct errand *errand, struct local_port *port))
{
	struct errand errand;

	agent_lock(agent);
	errand_begin(&errand, agent);
	for (unsigned pass = 0; pass < 2; pass++) {
		ARRAY_FOREACH(device, agent->devices)
			if ((*device)->refresh_at == now)
				ARRAY_FOREACH(port, (*device)->ports)
					read(&errand, *port);
		if (errand.asking)
			errand_wait(&errand, clock_now() + FACTS_WAIT);
	}
	agent_unlock(agent);
}

static struct via via_of(const struct local_port *port)
{
	struct via via = { .port = port->number };

	snprintf(via.device, sizeof(via.device), "%s", port->device->name);
	return via;
}

static void open_port(struct agent *agent, struct local_port *port)
{
	struct via via = via_of(port);
	struct umad_handle handle;

	if (port->own || port->facts.off_fabric)
		return;

	int error = umad_handle_open(&handle, via.device, via.port);

	if ((error == -EACCES || error == -EPERM) && agent->options.keeper >= 0)
		error = keeper_open_port(agent->options.keeper, &handle, &via);
	agent_lock(agent);
	if (!error) {
		port->own = collector_add_channel(agent, &handle);
		if (complaint_clear(&port->closed))
			agent_log(agent, false, "%s:%u is open for MADs", via.device, via.port);
	} else if (complaint_raise(&port->closed, clock_now())) {
		agent_log(agent, true,
			  "%s:%u cannot be opened for MADs (%s); reading it from sysfs", via.device,
			  via.port, error == -ENOPKG ? "ib_umad is not loaded" : strerror(-error));
	}
	agent_unlock(agent);
}

static void close_port(struct agent *agent, struct local_port *port)
{
	if (!port->own)
		return;
	ARRAY_FOREACH(device, agent->devices)
		ARRAY_FOREACH(other, (*device)->ports)
			if ((*other)->smi == port->own)
				(*other)->smi = NULL;
	collector_retire_channel(agent, port->own);
	port->own = port->gsi = port->smi = NULL;
}

static void withdraw(struct agent *agent, struct local_port *port)
{
	if (!port->origin)
		return;
	port->origin->channel = NULL;
	origin_update(agent->core, clock_now(), port->origin, NULL);
	port->origin = NULL;
}

void ports_detach(struct device *device)
{
	ARRAY_FOREACH(port, device->ports) {
		close_port(device->agent, *port);
		withdraw(device->agent, *port);
	}
	agent_wake(device->agent);
}

static bool takes_only_smps(const struct local_port *port)
{
	return port->own && !umad_handle_has_gsi(&port->own->handle);
}

/* The first port, on any device, that takes the SMPs of the port with this GUID. */
static struct local_port *smi_partner(const struct agent *agent, uint64_t guid)
{
	ARRAY_FOREACH(device, agent->devices)
		ARRAY_FOREACH(port, (*device)->ports)
			if (takes_only_smps(*port) && (*port)->facts.guid == guid)
				return *port;
	return NULL;
}

static void publish(struct agent *agent, struct local_port *port)
{
	struct via via = via_of(port);
	struct local_port *smi = port;

	if (takes_only_smps(port) || !port->facts.guid) {
		withdraw(agent, port);
		return;
	}
	if (!port->own || !umad_handle_has_smi(&port->own->handle))
		smi = port->own ? smi_partner(agent, port->facts.guid) : NULL;
	port->origin = origin_get(agent->core, &via);
	port->origin->channel = port;
	port->gsi = port->own;
	port->smi = smi ? smi->own : NULL;
	if (port->gsi)
		port->gsi->origin = port->origin;
	if (port->smi)
		port->smi->origin = port->origin;
	port->facts.gsi = port->gsi;
	port->facts.smi = port->smi;
	port->facts.smi_port = smi ? smi->number : 0;
	origin_update(agent->core, clock_now(), port->origin, &port->facts);
}

/* Marks the devices that are due, by setting their refresh_at to now. */
static bool choose_due(struct agent *agent, usec_t now)
{
	bool any = false;

	agent_lock(agent);
	ARRAY_FOREACH(each, agent->devices) {
		struct device *device = *each;

		ARRAY_FOREACH(port, device->ports) {
			if ((*port)->own && ((*port)->own->broken || (*port)->facts.off_fabric)) {
				close_port(agent, *port);
				device->refresh_at = 0;
				device->refreshes = 0;
			}
		}
		if (device->refresh_at <= now) {
			device->refresh_at = now;
			any = true;
		}
	}
	agent_unlock(agent);
	return any;
}

void ports_refresh(struct agent *agent)
{
	usec_t now = clock_now();

	if (!choose_due(agent, now))
		return;
	/* Only this thread changes the lists of devices and ports. */
	ARRAY_FOREACH(device, agent->devices)
		if ((*device)->refresh_at == now)
			list_device(*device);
	read_all(agent, now, read_identity);
	ARRAY_FOREACH(device, agent->devices)
		if ((*device)->refresh_at == now)
			ARRAY_FOREACH(port, (*device)->ports)
				open_port(agent, *port);
	read_all(agent, now, read_addressing);

	agent_lock(agent);
	ARRAY_FOREACH(each, agent->devices) {
		struct device *device = *each;

		ARRAY_FOREACH(port, device->ports)
			publish(agent, *port);
		/* A new device's files and nodes appear one by one, so it is looked at again
		 * soon. */
		if (device->refresh_at == now)
			device->refresh_at +=
				usec_backoff(SEC / 2, device->refreshes++,
					     usec_min(agent->core->config->interval, MINUTE));
	}
	agent_wake(agent);
	agent_unlock(agent);
}
