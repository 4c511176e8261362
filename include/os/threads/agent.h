/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every thread shares: the monitor, the one lock that guards it, the clock and the log. The
 * other modules of this folder keep their own state under the same lock, which is never held
 * across I/O. This module calls none of them; threads.h starts and stops them.
 */
#pragma once

#include "base/complaint.h"
#include "monitor/monitor.h"

struct agent_options {
	const char *config_path;
	bool config_is_default; /* so it may be missing, and the local ports are then monitored */
	const char *state_path, *history_path; /* both, or both NULL */
	const char *sysfs_prefix;
	int keeper; /* the socket of privsep/keeper.h; negative if there is none */
	void (*log)(bool bad, const char *message);
};

/* See blocking_call.h. */
struct blocking_calls {
	ARRAY(struct blocking_call *) queue;
	size_t next; /* the first of the queue that no thread has taken */
	size_t threads, working;
};

struct agent {
	/* These never change once a thread runs. */
	struct agent_options options;
	usec_t started_at;
	struct monitor *monitor;
	struct agent_lock *lock;

	/* Written by threads_stop(). */
	bool stopping;
	/* Written by the host thread. */
	bool restored; /* the saved totals and history are in, or are not to be had */
	bool loaded; /* the first config and the devices are in */
	unsigned config_errors;
	/* Private to history_file.c. */
	struct {
		bool running, failed; /* failed: the latest awaited save did not succeed */
		uint64_t asked, answered; /* how many callers have waited for a save */
		uint64_t serial; /* of the latest event that is in the file */
	} history;
	/* Private to blocking_call.c. */
	struct blocking_calls blocking_calls;
};

/* Monotonic, and always above zero. */
usec_t clock_now(void);
/* The time of day, since 1970. It can jump, so it is only ever shown. */
usec_t clock_wall(void);

/* The caller supplies the monitor afterwards, and agent_destroy() leaves it alone. */
struct agent *agent_create(const struct agent_options *options);
void agent_destroy(struct agent *agent);

void agent_lock(struct agent *agent);
/* For those whom pmcd is waiting for. False: the deadline came first, and the lock is not held. */
bool agent_lock_by(struct agent *agent, usec_t deadline);
/* Writes out what was logged under the lock. */
void agent_unlock(struct agent *agent);

/* The rest need the lock. Those that wait let go of it meanwhile, and may return early. */

/* The line is kept until agent_unlock(), because writing to the log can block. */
void agent_log(struct agent *agent, bool bad, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
bool agent_has_lines_to_log(const struct agent *agent);

/* To be called after changing the monitor, so that the collector acts on it. */
void agent_wake(struct agent *agent);
/* The collector's wait for agent_wake(). */
void agent_await_work(struct agent *agent, usec_t until);

/* Tells the thread that writes the history that there is some to save. */
void agent_announce_history(struct agent *agent);
void agent_await_history(struct agent *agent, usec_t until);

/* Tells all who wait that readings have come in, by MAD or from sysfs, or that history is saved. */
void agent_announce_readings(struct agent *agent);
void agent_await_readings(struct agent *agent, usec_t until);
/* The same, but it takes the lock back as agent_lock_by() does, and so may return without it. */
bool agent_await_readings_by(struct agent *agent, usec_t until, usec_t deadline);
/* Likewise. Just after the start, it waits until the first readings are in, but not past until. */
bool agent_await_start(struct agent *agent, usec_t until, usec_t deadline);
