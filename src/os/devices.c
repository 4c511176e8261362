/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/devices.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define CLASS_PATH "/sys/class/infiniband"

struct sighting {
	char *name;
	uint64_t inode; /* 0 if only libibumad lists it */
};

struct scan {
	const struct config *config;
	ARRAY(struct sighting) found;
};

bool sysfs_parse_gid(const char *text, uint64_t *prefix, uint64_t *guid)
{
	char upper[20];

	if (strlen(text) != 39)
		return false;
	*(char *)mempcpy(upper, text, 19) = '\0';
	return text_to_guid(upper, prefix) && text_to_guid(text + 20, guid);
}

bool sysfs_parse_leading(const char *text, uint64_t *number)
{
	char word[24];

	snprintf(word, sizeof(word), "%.*s", (int)strcspn(text, ": "), text);
	return text_to_number(word, number);
}

const struct cell *port_file(struct errand *errand, const struct local_port *port, const char *name,
			     sysfs_reader *read, usec_t since)
{
	char file[NAME_MAX + 32];

	snprintf(file, sizeof(file), "ports/%u/%s", port->number, name);
	return errand_file(errand, port->device, file, read, since);
}

struct device *device_find(const struct agent *agent, const char *name)
{
	ARRAY_FOREACH(device, agent->devices)
		if (!strcmp((*device)->name, name))
			return *device;
	return NULL;
}

void device_release(struct device *device)
{
	if (!device->gone || device->cells.readers)
		return;
	ARRAY_FOREACH(port, device->ports)
		free(*port);
	ARRAY_FOREACH(counter, device->hw_counters)
		free(counter->name);
	free(device->ports.at);
	free(device->hw_counters.at);
	cells_clear(&device->cells);
	free(device->name);
	free(device->path);
	free(device);
}

static const struct sighting *sighting_of(const struct scan *scan, const char *name)
{
	ARRAY_FOREACH(sighting, scan->found)
		if (!strcmp(sighting->name, name))
			return sighting;
	return NULL;
}

static void saw_folder(void *context, const char *name, uint64_t inode)
{
	struct scan *scan = context;

	if (!sighting_of(scan, name))
		*ARRAY_ADD(scan->found) = (struct sighting){ mem_string(name), inode };
}

static void saw_name(void *context, const char *name)
{
	saw_folder(context, name, 0);
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct sighting *)a)->name, ((const struct sighting *)b)->name);
}

static void look(const struct agent *agent, struct scan *scan)
{
	const char *prefix = agent->options.sysfs_prefix;
	char *folder = mem_format("%s" CLASS_PATH, prefix);

	sysfs_list(folder, saw_folder, scan);
	free(folder);
	/* libibumad reads a file of each device, excluded or not, and lists none that sysfs
	 * lacks. */
	if (*prefix || !scan->config->excludes.count)
		umad_each_device(saw_name, scan);
	if (scan->found.count)
		qsort(scan->found.at, scan->found.count, sizeof(*scan->found.at), by_name);
}

static bool is_wanted(const struct scan *scan, const char *name)
{
	return strlen(name) <= CONFIG_DEVICE_MAX && text_is_printable(name) && !strchr(name, ' ') &&
	       name[0] != '[' && !config_excludes(scan->config, name);
}

static void remove_missing(struct agent *agent, const struct scan *scan)
{
	for (size_t i = agent->devices.count; i--;) {
		struct device *device = agent->devices.at[i];
		const struct sighting *sighting = sighting_of(scan, device->name);
		bool wanted = is_wanted(scan, device->name);

		if (wanted && sighting && sighting->inode == device->inode)
			continue;
		agent_log(agent, false, "device %s %s", device->name,
			  wanted ? "has gone" : "is excluded now");
		ports_detach(device);
		agent->devices.at[i] = agent->devices.at[--agent->devices.count];
		agent->device_generation++;
		device->gone = true;
		device_release(device);
	}
}

static void add(struct agent *agent, const struct sighting *sighting)
{
	struct device *device = mem_new(1, sizeof(*device));

	device->agent = agent;
	device->name = mem_string(sighting->name);
	device->path =
		mem_format("%s" CLASS_PATH "/%s",
			   sighting->inode ? agent->options.sysfs_prefix : "", sighting->name);
	device->inode = sighting->inode;
	cells_init(&device->cells);
	*ARRAY_ADD(agent->devices) = device;
	agent->device_generation++;
	if (agent->loaded)
		agent_log(agent, false, "device %s has appeared", device->name);
}

void devices_scan(struct agent *agent, const struct config *config)
{
	struct scan scan = { .config = config };

	look(agent, &scan);
	agent_lock(agent);
	remove_missing(agent, &scan);
	ARRAY_FOREACH(sighting, scan.found) {
		if (!device_find(agent, sighting->name) && is_wanted(&scan, sighting->name))
			add(agent, sighting);
	}
	if (!agent->loaded && !scan.found.count)
		agent_log(agent, false, "no InfiniBand or other RDMA device yet; watching for one");
	agent_unlock(agent);
	ARRAY_FOREACH(sighting, scan.found)
		free(sighting->name);
	free(scan.found.at);
}
