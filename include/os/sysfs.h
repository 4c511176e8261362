/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a device's files away from the caller, since any of them can block in firmware. Readers
 * are threads that last as long as there is work. When one is stuck another takes over, so a bad
 * file costs its own value alone. A file that fails is left alone for a growing time.
 */
#pragma once

#include "os/agent.h"

#define SYSFS_TEXT_MAX 160

struct device;

/* Fills text and returns 0, or returns a negative errno. It runs without the lock. */
typedef int sysfs_reader(const struct device *device, const char *file, char text[SYSFS_TEXT_MAX]);

struct cell {
	char *file;
	sysfs_reader *read;
	char text[SYSFS_TEXT_MAX];
	enum { CELL_IDLE, CELL_QUEUED, CELL_READING } state;
	bool good;
	unsigned failures;
	usec_t read_at, retry_at;
	uint64_t awaited_by;
	STAILQ_ENTRY(cell) queued;
};

/* A device's part. */
struct cells {
	struct map by_file;
	ARRAY(struct cell *) all;
	STAILQ_HEAD(, cell) queue;
	unsigned readers;
	usec_t progress_at;
	struct complaint failing, stuck;
};

/* One caller's errand: ask for each file, wait, then get each file in just the same way. */
struct errand {
	struct agent *agent;
	uint64_t serial;
	bool asking;
};

/* All of these need the lock. */

void errand_begin(struct errand *errand, struct agent *agent);
/* While asking, queues the file and returns NULL. Then NULL unless it was read well since
 * `since`. */
const struct cell *errand_file(struct errand *errand, struct device *device, const char *file,
			       sysfs_reader *read, usec_t since);
/* Devices may come and go meanwhile. */
void errand_wait(struct errand *errand, usec_t until);

void cells_init(struct cells *cells);
void cells_clear(struct cells *cells);

/* Any text, without its trailing white space. */
sysfs_reader sysfs_read_text;
/* The same for a whole path, which it frees. */
int sysfs_read_path(char *path, char text[SYSFS_TEXT_MAX]);
/* A number, read twice if it has fallen. */
sysfs_reader sysfs_read_counter;
/* Calls take for each entry but the hidden ones. Not under the lock. */
int sysfs_list(const char *folder, void (*take)(void *context, const char *name, uint64_t inode),
	       void *context);
