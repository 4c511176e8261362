/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "os/devices.h"

#define STUCK_AFTER (50 * MSEC)
#define READERS_MAX 8 /* for one device */
#define READER_STACK ((size_t)256 << 10)
#define RETRY_MAX (5 * MINUTE)

int sysfs_list(const char *folder, void (*take)(void *context, const char *name, uint64_t inode),
	       void *context)
{
	DIR *dir = opendir(folder);

	if (!dir)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (entry->d_name[0] != '.')
			take(context, entry->d_name, entry->d_ino);
	closedir(dir);
	return 0;
}

int sysfs_read_path(char *path, char text[SYSFS_TEXT_MAX])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), error = errno;

	free(path);
	if (fd < 0)
		return -error;

	ssize_t length = read(fd, text, SYSFS_TEXT_MAX - 1);

	error = errno;
	close(fd);
	if (length < 0)
		return -error;
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	return 0;
}

int sysfs_read_text(const struct device *device, const char *file, char text[SYSFS_TEXT_MAX])
{
	return sysfs_read_path(mem_format("%s/%s", device->path, file), text);
}

int sysfs_read_counter(const struct device *device, const char *file, char text[SYSFS_TEXT_MAX])
{
	uint64_t before, value;
	bool had_value = text_to_number(text, &before);
	int error = sysfs_read_text(device, file, text);

	if (!error && had_value && text_to_number(text, &value) && value < before)
		error = sysfs_read_text(device, file, text);
	return error || text_to_number(text, &value) ? error : -EBADMSG;
}

void cells_init(struct cells *cells)
{
	STAILQ_INIT(&cells->queue);
}

void cells_clear(struct cells *cells)
{
	ARRAY_FOREACH(cell, cells->all) {
		free((*cell)->file);
		free(*cell);
	}
	free(cells->all.at);
	map_clear(&cells->by_file);
}

static void record(struct device *device, struct cell *cell, int error, const char *text)
{
	usec_t now = clock_now();

	cell->state = CELL_IDLE;
	cell->good = !error;
	cell->awaited_by = 0;
	if (!error) {
		if (cell->failures && complaint_clear(&device->cells.failing))
			agent_log(device->agent, false, "%s/%s can be read again", device->path,
				  cell->file);
		cell->failures = 0;
		memcpy(cell->text, text, SYSFS_TEXT_MAX);
		return;
	}
	cell->retry_at = now + usec_backoff(SEC, cell->failures++, RETRY_MAX);
	if (error != -ENOENT && !device->gone && complaint_raise(&device->cells.failing, now))
		agent_log(device->agent, true, "%s/%s has no value: %s", device->path, cell->file,
			  error == -EBADMSG ? "it does not hold a number" : strerror(-error));
}

static void *read_queue(void *context)
{
	struct device *device = context;
	struct agent *agent = device->agent;
	struct cells *cells = &device->cells;
	char text[SYSFS_TEXT_MAX];
	struct cell *cell;

	agent_lock(agent);
	while (!device->gone && !agent->stopping && (cell = STAILQ_FIRST(&cells->queue))) {
		usec_t started = clock_now();

		STAILQ_REMOVE_HEAD(&cells->queue, queued);
		cell->state = CELL_READING;
		cells->progress_at = started;
		memcpy(text, cell->text, sizeof(text));
		agent_unlock(agent);

		int error = cell->read(device, cell->file, text);

		agent_lock(agent);
		cell->read_at = started;
		record(device, cell, error, text);
	}
	pthread_cond_broadcast(&agent->done);
	if (!--cells->readers) {
		if (complaint_clear(&cells->stuck))
			agent_log(agent, false, "%s: no read is blocked any more", device->name);
		device_release(device);
	}
	agent_unlock(agent);
	return NULL;
}

static void add_reader(struct device *device, usec_t now)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, READER_STACK);
	if (!pthread_create(&thread, &attributes, read_queue, device))
		device->cells.readers++;
	pthread_attr_destroy(&attributes);
	device->cells.progress_at = now;
}

void errand_begin(struct errand *errand, struct agent *agent)
{
	*errand = (struct errand){ agent, ++agent->wait_serial, true };
}

static struct cell *cell_for(struct cells *cells, const char *file, sysfs_reader *read)
{
	struct cell *cell = map_get_name(&cells->by_file, file);

	if (!cell) {
		cell = mem_new(1, sizeof(*cell));
		cell->file = mem_string(file);
		cell->read = read;
		*ARRAY_ADD(cells->all) = cell;
		map_put_name(&cells->by_file, cell->file, cell);
	}
	return cell;
}

const struct cell *errand_file(struct errand *errand, struct device *device, const char *file,
			       sysfs_reader *read, usec_t since)
{
	struct cell *cell = cell_for(&device->cells, file, read);
	bool fresh = cell->good && cell->read_at >= since;

	if (!errand->asking)
		return fresh ? cell : NULL;
	if (fresh || (cell->failures && clock_now() < cell->retry_at))
		return NULL;
	if (cell->state == CELL_IDLE) {
		cell->state = CELL_QUEUED;
		STAILQ_INSERT_TAIL(&device->cells.queue, cell, queued);
	}
	/* Errands are numbered in order, so an earlier one that shares the file still waits for
	 * it. */
	if (cell->state == CELL_QUEUED || cell->awaited_by)
		cell->awaited_by = errand->serial;
	return NULL;
}

/* Returns whether the errand has anything to hope for from this device. */
static bool tend(struct device *device, const struct errand *errand, usec_t now)
{
	struct cells *cells = &device->cells;
	bool queued = !STAILQ_EMPTY(&cells->queue), stuck = now - cells->progress_at > STUCK_AFTER;

	if (queued && (!cells->readers || (stuck && cells->readers < READERS_MAX)))
		add_reader(device, now);
	if (!cells->readers)
		return false;
	ARRAY_FOREACH(cell, cells->all)
		if ((*cell)->awaited_by >= errand->serial &&
		    ((*cell)->state == CELL_READING || !stuck || cells->readers < READERS_MAX))
			return true;
	return false;
}

/* A read that has outlasted one wait is not waited for again. */
static void give_up(struct device *device, const struct errand *errand, usec_t now)
{
	ARRAY_FOREACH(each, device->cells.all) {
		struct cell *cell = *each;

		if (cell->awaited_by != errand->serial || cell->state != CELL_READING)
			continue;
		cell->awaited_by = 0;
		if (complaint_raise(&device->cells.stuck, now))
			agent_log(device->agent, true, "%s/%s has no value: reading it blocks",
				  device->path, cell->file);
	}
}

void errand_wait(struct errand *errand, usec_t until)
{
	struct agent *agent = errand->agent;

	errand->asking = false;
	for (;;) {
		usec_t now = clock_now();
		bool waiting = false;

		ARRAY_FOREACH(device, agent->devices)
			waiting |= tend(*device, errand, now);
		if (!waiting)
			return;
		if (now >= until) {
			ARRAY_FOREACH(device, agent->devices)
				give_up(*device, errand, now);
			return;
		}
		agent_wait(agent, &agent->done, usec_min(until, now + STUCK_AFTER / 2));
	}
}
