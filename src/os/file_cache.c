/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/file_cache.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* A device whose readers have begun no new file for this long gets one more reader. */
#define STUCK_AFTER (50 * MSEC)
#define READERS_MAX 8 /* for one device */
#define READER_STACK ((size_t)256 << 10)
#define RETRY_MAX (5 * MINUTE)

struct cached_file {
	char *name;
	sysfs_reader *read;
	char text[SYSFS_TEXT_MAX]; /* of the last read that succeeded */
	enum { FILE_IDLE, FILE_QUEUED, FILE_READING } state;
	bool good; /* the last read succeeded */
	bool claimed; /* see cached_claim() */
	bool exists; /* some read has shown that the driver has it */
	unsigned failures; /* in a row */
	usec_t read_at, retry_at;
	uint64_t awaited_by; /* the newest batch that waits for it, or 0 */
	STAILQ_ENTRY(cached_file) queued;
};

struct cached_folder {
	struct agent *agent;
	char *device, *path;
	bool removed;
	struct map by_name;
	ARRAY(struct cached_file *) files;
	STAILQ_HEAD(, cached_file) queue;
	unsigned readers;
	usec_t progress_at;
	struct complaint failing, stuck;
	TAILQ_ENTRY(cached_folder) listed;
	struct file_cache *cache;
};

struct file_cache {
	struct agent *agent;
	TAILQ_HEAD(, cached_folder) folders;
	uint64_t batches;
};

struct file_cache *file_cache_create(struct agent *agent)
{
	struct file_cache *cache = mem_new(1, sizeof(*cache));

	cache->agent = agent;
	TAILQ_INIT(&cache->folders);
	return cache;
}

struct cached_folder *file_cache_add_folder(struct file_cache *cache, const char *device,
					    const char *path)
{
	struct cached_folder *folder = mem_new(1, sizeof(*folder));

	folder->agent = cache->agent;
	folder->cache = cache;
	folder->device = mem_string(device);
	folder->path = mem_string(path);
	STAILQ_INIT(&folder->queue);
	TAILQ_INSERT_TAIL(&cache->folders, folder, listed);
	return folder;
}

static void free_if_unused(struct cached_folder *folder)
{
	if (!folder->removed || folder->readers)
		return;
	ARRAY_FOREACH(file, folder->files) {
		free((*file)->name);
		free(*file);
	}
	free(folder->files.at);
	map_clear(&folder->by_name);
	free(folder->device);
	free(folder->path);
	free(folder);
}

void file_cache_remove_folder(struct cached_folder *folder)
{
	TAILQ_REMOVE(&folder->cache->folders, folder, listed);
	folder->removed = true;
	free_if_unused(folder);
}

static void record(struct cached_folder *folder, struct cached_file *file, int error,
		   const char *text)
{
	usec_t now = clock_now();

	file->state = FILE_IDLE;
	file->good = !error;
	file->claimed = false;
	file->exists |= error != -ENOENT && error != -EBADMSG;
	file->awaited_by = 0;
	if (!error) {
		if (file->failures && complaint_clear(&folder->failing))
			agent_log(folder->agent, false, "%s/%s can be read again", folder->path,
				  file->name);
		file->failures = 0;
		memcpy(file->text, text, SYSFS_TEXT_MAX);
		return;
	}
	file->retry_at = now + usec_backoff(SEC, file->failures++, RETRY_MAX);
	/* Drivers differ in which files they have, so a missing one is no fault. */
	if (error != -ENOENT && !folder->removed && complaint_raise(&folder->failing, now))
		agent_log(folder->agent, true, "%s/%s has no value: %s", folder->path, file->name,
			  error == -EBADMSG ? "it does not hold a number" : strerror(-error));
}

/* A reader thread. */
static void *read_queue(void *context)
{
	struct cached_folder *folder = context;
	const struct sysfs_device device = { folder->device, folder->path };
	struct agent *agent = folder->agent;
	char text[SYSFS_TEXT_MAX];
	struct cached_file *file;

	agent_lock(agent);
	while (!folder->removed && !agent->stopping && (file = STAILQ_FIRST(&folder->queue))) {
		usec_t started = clock_now();

		STAILQ_REMOVE_HEAD(&folder->queue, queued);
		file->state = FILE_READING;
		folder->progress_at = started;
		memcpy(text, file->text, sizeof(text));
		agent_unlock(agent);

		int error = file->read(&device, file->name, text);

		agent_lock(agent);
		file->read_at = started;
		record(folder, file, error, text);
	}
	agent_announce_readings(agent);
	if (!--folder->readers) {
		if (complaint_clear(&folder->stuck))
			agent_log(agent, false, "%s: no read is blocked any more", folder->device);
		free_if_unused(folder);
	}
	agent_unlock(agent);
	return NULL;
}

static void add_reader(struct cached_folder *folder, usec_t now)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, READER_STACK);
	if (!pthread_create(&thread, &attributes, read_queue, folder))
		folder->readers++;
	pthread_attr_destroy(&attributes);
	folder->progress_at = now;
}

static bool is_fresh(const struct cached_file *file, usec_t since)
{
	return file && file->good && file->read_at >= since;
}

const char *cached_text(struct file_query query)
{
	const struct cached_file *file = map_get_name(&query.folder->by_name, query.name);

	return is_fresh(file, query.since) ? file->text : NULL;
}

usec_t cached_time(struct file_query query)
{
	const struct cached_file *file = map_get_name(&query.folder->by_name, query.name);

	return is_fresh(file, query.since) ? file->read_at : 0;
}

bool cached_claim(struct file_query query)
{
	struct cached_file *file = map_get_name(&query.folder->by_name, query.name);

	if (!is_fresh(file, query.since) || file->claimed)
		return false;
	file->claimed = true;
	return true;
}

bool cached_is_absent(struct file_query query)
{
	const struct cached_file *file = map_get_name(&query.folder->by_name, query.name);

	return file && file->failures && !file->exists;
}

struct read_batch read_batch_begin(struct file_cache *cache)
{
	return (struct read_batch){ cache, ++cache->batches };
}

void read_batch_add(struct read_batch *batch, struct file_query query)
{
	struct cached_folder *folder = query.folder;
	struct cached_file *file = map_get_name(&folder->by_name, query.name);

	if (!file) {
		file = mem_new(1, sizeof(*file));
		file->name = mem_string(query.name);
		file->read = query.read;
		*ARRAY_ADD(folder->files) = file;
		map_put_name(&folder->by_name, file->name, file);
	}
	if (is_fresh(file, query.since) || (file->failures && clock_now() < file->retry_at))
		return;
	if (file->state == FILE_IDLE) {
		file->state = FILE_QUEUED;
		STAILQ_INSERT_TAIL(&folder->queue, file, queued);
	}
	/*
	 * Batches are numbered in order, so an earlier one that shares the file still waits for it.
	 * Nobody waits for a read that give_up() has found to be stuck.
	 */
	if (file->state == FILE_QUEUED || file->awaited_by)
		file->awaited_by = batch->serial;
}

/* Starts a reader if one is needed. Returns whether the batch may still get a file from here. */
static bool tend(struct cached_folder *folder, const struct read_batch *batch, usec_t now)
{
	bool queued = !STAILQ_EMPTY(&folder->queue);
	bool stuck = now - folder->progress_at > STUCK_AFTER;

	if (queued && (!folder->readers || (stuck && folder->readers < READERS_MAX)))
		add_reader(folder, now);
	if (!folder->readers)
		return false;
	ARRAY_FOREACH(file, folder->files)
		if ((*file)->awaited_by >= batch->serial &&
		    ((*file)->state == FILE_READING || !stuck || folder->readers < READERS_MAX))
			return true;
	return false;
}

/* A read that has outlasted one wait is not waited for again. */
static void give_up(struct cached_folder *folder, const struct read_batch *batch, usec_t now)
{
	ARRAY_FOREACH(each, folder->files) {
		struct cached_file *file = *each;

		if (file->awaited_by != batch->serial || file->state != FILE_READING)
			continue;
		file->awaited_by = 0;
		if (complaint_raise(&folder->stuck, now))
			agent_log(folder->agent, true, "%s/%s has no value: reading it blocks",
				  folder->path, file->name);
	}
}

bool read_batch_linger(struct read_batch *batch, usec_t until)
{
	struct file_cache *cache = batch->cache;
	struct cached_folder *folder;

	for (;;) {
		usec_t now = clock_now();
		bool waiting = false;

		TAILQ_FOREACH(folder, &cache->folders, listed)
			waiting |= tend(folder, batch, now);
		if (!waiting || now >= until)
			return !waiting;
		agent_await_readings(cache->agent, usec_min(until, now + STUCK_AFTER / 2));
	}
}

void read_batch_wait(struct read_batch *batch, usec_t until)
{
	struct cached_folder *folder;

	if (read_batch_linger(batch, until))
		return;
	TAILQ_FOREACH(folder, &batch->cache->folders, listed)
		give_up(folder, batch, clock_now());
}
