/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's RDMA devices: follows them as they come and go, and tells the core of their ports. */
#pragma once

#include "os/collector.h"
#include "os/sysfs.h"

struct local_port {
	struct device *device;
	struct origin *origin; /* whose `channel` is this struct */
	uint8_t number;
	bool has_counters_ext;
	struct local_facts facts;
	struct channel *own; /* NULL if it is not open for MADs */
	struct channel *gsi, *smi; /* a multi-plane port sends its SMPs through another device */
	struct complaint closed;
};

struct hw_counter {
	uint8_t port; /* 0 for the device as a whole */
	char *name;
};

struct device {
	struct agent *agent;
	char *name, *path;
	uint64_t inode; /* tells it from an earlier device of the same name */
	bool gone;
	ARRAY(struct local_port *) ports;
	ARRAY(struct hw_counter) hw_counters;
	struct cells cells;

	usec_t refresh_at, changed_at;
	unsigned refreshes;
};

/* Both are for the host thread, and take the lock themselves. */
void devices_scan(struct agent *agent, const struct config *config);
void ports_refresh(struct agent *agent);

/* These need the lock. */
void ports_detach(struct device *device);
/* Frees a device that has gone, once its last reader has. */
void device_release(struct device *device);
struct device *device_find(const struct agent *agent, const char *name);
/* The file `name` of a port, as errand_file(). */
const struct cell *port_file(struct errand *errand, const struct local_port *port, const char *name,
			     sysfs_reader *read, usec_t since);

/* The two halves of a GID as sysfs prints it. */
bool sysfs_parse_gid(const char *text, uint64_t *prefix, uint64_t *guid);
/* The number that starts a text such as "4: ACTIVE" or "0x1f". */
bool sysfs_parse_leading(const char *text, uint64_t *number);
