/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the threads share: the core and the list of devices, under one mutex that is never held
 * across I/O.
 */
#pragma once

#include <pthread.h>

#include "core/core.h"

struct agent_options {
	const char *config_path;
	bool config_is_default; /* so it may be missing */
	const char *state_path; /* or NULL */
	const char *sysfs_prefix;
	int keeper; /* see keeper.h */
	void (*log)(bool bad, const char *message);
};

struct agent {
	struct agent_options options;
	pthread_mutex_t mutex;
	pthread_cond_t work; /* for the collector */
	pthread_cond_t done; /* for whoever waits for readings */
	bool stopping;
	bool loaded; /* the first config and the devices are in */
	usec_t started_at;

	struct core *core;
	struct collector *collector;
	struct host *host;
	struct state_file *state;
	ARRAY(struct device *) devices;
	uint64_t device_generation;
	uint64_t wait_serial;
	unsigned config_errors;

	ARRAY(struct log_line {
		char *text;
		bool bad;
	})
	log;
};

usec_t clock_now(void);

/* Starts the threads, and returns at once. SIGHUP is theirs from now on. */
struct agent *agent_start(const struct agent_options *options);
/* Saves the totals. False if a thread is stuck, in which case the process should _exit(). */
bool agent_stop(struct agent *agent);

void agent_lock(struct agent *agent);
/* Writes out what was logged under the lock. */
void agent_unlock(struct agent *agent);

/* The rest need the lock. */
void agent_log(struct agent *agent, bool bad, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* To be called after changing the core, so that the collector acts on it. */
void agent_wake(struct agent *agent);
void agent_wait(struct agent *agent, pthread_cond_t *condition, usec_t until);
/* Just after the start, waits until the first readings are in, but not past until. */
void agent_await_start(struct agent *agent, usec_t until);
