/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which target is visited when: for a fetch, at its phase of the sweep, or to retry. */
#pragma once

#include "core/fabric.h"

/* Clients that ask this soon after a reading share it. */
#define SHARE_WINDOW (100 * MSEC)

struct core;

struct schedule {
	ARRAY(struct target *) heap; /* earliest due first */
	TAILQ_HEAD(target_queue, target) queue[LANES];
	unsigned running[LANES], resolving;

	uint64_t demand; /* the serial number of the current one */
	usec_t demand_since;
	size_t awaited;

	uint64_t sweeps;
	usec_t sweep_time; /* how much of the last sweep had background visits under way */
	usec_t sweep_ends, busy_time, busy_since;
};

void schedule_init(struct schedule *schedule);
void schedule_clear(struct schedule *schedule);

/*
 * A fetch: begin, add its ports, advance the core until it is met or time is up. Returns the time
 * from which readings count as fresh. The reads go on even if nobody waits for them any more.
 */
usec_t demand_begin(struct core *core, usec_t now);
void demand_add(struct core *core, struct port *port, unsigned groups);
bool demand_is_met(const struct core *core);

/* For the core's own modules. */

/* Reads these groups in the background, soon. */
void schedule_want(struct core *core, struct port *port, unsigned groups);
/* Sweeps the target now, ahead of its phase. */
void schedule_soon(struct core *core, struct target *target);
void schedule_rephase(struct core *core);
void schedule_run(struct core *core);
usec_t schedule_next(const struct core *core);
bool schedule_is_idle(const struct core *core);

void schedule_resolved(struct core *core, struct target *target, int error);
/* error is -ESTALE if another port has the LID now. */
void schedule_visited(struct core *core, struct target *target, int error);
