/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/schedule.h"

#include <errno.h>
#include <stdlib.h>

#include "core/cable.h"
#include "core/core.h"
#include "core/outcome.h"
#include "core/visit.h"

#define FIRST_RETRY (250 * MSEC)

/* Visits at a time. Each lane has its own, so that dead targets hold up no live one. */
static const unsigned running_max[LANES] = { 2 * ENGINE_PMA_WINDOW, ENGINE_PMA_WINDOW / 2,
					     ENGINE_PMA_WINDOW / 2 };

void schedule_init(struct schedule *schedule)
{
	for (enum lane lane = 0; lane < LANES; lane++)
		TAILQ_INIT(&schedule->queue[lane]);
}

void schedule_clear(struct schedule *schedule)
{
	free(schedule->heap.at);
}

static usec_t due(const struct target *target)
{
	return usec_min(target->sweep_at, target->extra_at);
}

static void place(struct schedule *schedule, struct target *target, size_t index)
{
	schedule->heap.at[index] = target;
	target->heap_index = index;
}

/* Restores the order of the heap after one target's due time has changed. */
static void sift(struct schedule *schedule, struct target *target)
{
	struct target **heap = schedule->heap.at;
	size_t at = target->heap_index, child;

	for (; at && due(target) < due(heap[(at - 1) / 2]); at = (at - 1) / 2)
		place(schedule, heap[(at - 1) / 2], at);
	for (; (child = 2 * at + 1) < schedule->heap.count; at = child) {
		if (child + 1 < schedule->heap.count && due(heap[child + 1]) < due(heap[child]))
			child++;
		if (due(heap[child]) >= due(target))
			break;
		place(schedule, heap[child], at);
	}
	place(schedule, target, at);
}

/* A fixed phase keeps a port's readings evenly spaced, and the fabric's load even. */
static usec_t next_phase(const struct core *core, const struct target *target)
{
	usec_t interval = core->config->interval;
	usec_t phase = (usec_t)(hash_number(target->guid) % (uint64_t)interval);

	return core->now + interval - (core->now + phase) % interval;
}

static void enrol(struct core *core, struct target *target)
{
	if (target->sweep_at)
		return;
	target->sweep_at = next_phase(core, target);
	target->extra_at = NEVER;
	target->heap_index = core->schedule.heap.count;
	*ARRAY_ADD(core->schedule.heap) = target;
	sift(&core->schedule, target);
}

static void set_extra(struct core *core, struct target *target, usec_t when)
{
	enrol(core, target);
	if (when < target->extra_at) {
		target->extra_at = when;
		sift(&core->schedule, target);
	}
}

void schedule_rephase(struct core *core)
{
	core->schedule.heap.count = 0;
	core->schedule.sweep_ends = 0;
	ARRAY_FOREACH(target, core->fabric.targets) {
		usec_t was_due = due(*target);

		if (!(*target)->sweep_at)
			continue;
		(*target)->sweep_at = 0;
		enrol(core, *target);
		/* Narrow counters were left to that visit, which then plans the next. */
		(*target)->sweep_at = usec_min((*target)->sweep_at, was_due);
		sift(&core->schedule, *target);
	}
}

static void enqueue(struct core *core, struct target *target)
{
	struct target_queue *queue = core->schedule.queue;
	enum lane lane = target->failures ? LANE_DOUBT : target->urgent ? LANE_PROMPT : LANE_STEADY;

	enrol(core, target);
	if (target->state == TARGET_QUEUED && target->lane != lane) {
		TAILQ_REMOVE(&queue[target->lane], target, queued);
		target->state = TARGET_IDLE;
	}
	if (target->state == TARGET_IDLE) {
		target->state = TARGET_QUEUED;
		target->lane = lane;
		TAILQ_INSERT_TAIL(&queue[lane], target, queued);
	}
}

static void add_want(struct port *port, unsigned groups)
{
	port->want |= (uint8_t)groups;
	port->target->wanted |= groups != 0;
}

void schedule_want(struct core *core, struct port *port, unsigned groups)
{
	add_want(port, groups);
	if (!port->target->failures)
		enqueue(core, port->target);
}

static unsigned sweep_groups(const struct core *core, const struct port *port)
{
	unsigned counters = GROUPS_MAIN | core->config->collect;

	if (port->roles & ROLES_NAMED)
		return counters | BIT(GROUP_LINK);
	/* The walk reads these links, but may be slow to come round. Few are not active. */
	if (port->roles)
		return counters | (port->link.state == LINK_ACTIVE ? 0 : BIT(GROUP_LINK));
	if (!port_is_cabled(port) || !(port->peer->roles & ROLES_NAMED))
		return 0;
	/* Only a peer, which is read on demand if fetches make demands. */
	if (core->config->listed.count + core->origins.count > core->config->fresh_limit)
		return BIT(GROUP_TRAFFIC) | BIT(GROUP_LINK);
	return port->target->failures || !link_is_up(&port->link) ? BIT(GROUP_LINK) : 0;
}

void schedule_soon(struct core *core, struct target *target)
{
	TARGET_FOREACH_PORT(port, target)
		add_want(port, sweep_groups(core, port));
	if (target->wanted)
		enqueue(core, target);
}

usec_t demand_begin(struct core *core, usec_t now)
{
	core->now = now;
	core->schedule.demand++;
	core->schedule.awaited = 0;
	return core->schedule.demand_since = usec_max(now - SHARE_WINDOW, 1);
}

void demand_add(struct core *core, struct port *port, unsigned groups)
{
	struct schedule *schedule = &core->schedule;
	struct target *target = port->target;

	BITS_FOREACH(group, groups)
		if (port->read_at[group] >= schedule->demand_since)
			groups &= ~BIT(group);
	if (!groups || target->failures || port->absent)
		return;
	add_want(port, groups);
	target->urgent = true;
	/* One that an earlier fetch gave up on is not worth a second wait. */
	if (!target->awaited_by) {
		target->awaited_by = schedule->demand;
		schedule->awaited++;
	}
	enqueue(core, target);
}

bool demand_is_met(const struct core *core)
{
	return !core->schedule.awaited;
}

static void release(struct schedule *schedule, struct target *target)
{
	if (target->awaited_by == schedule->demand) {
		if (target->urgent)
			return;
		schedule->awaited -= target->awaited_by != 0;
	}
	target->awaited_by = 0;
}

static void drop_wants(struct target *target)
{
	TARGET_FOREACH_PORT(port, target)
		port->want = 0;
	target->wanted = target->urgent = false;
}

static void rest(struct core *core, struct target *target)
{
	target->state = TARGET_IDLE;
	release(&core->schedule, target);
	if (target->wanted)
		enqueue(core, target);
}

static void fail(struct core *core, struct target *target, int error)
{
	usec_t pause = usec_backoff(FIRST_RETRY, target->failures, core->config->interval);

	outcome_failed(core, target, error);
	drop_wants(target);
	if (pause < core->config->interval && error != -ENETDOWN)
		set_extra(core, target, core->now + pause);
	rest(core, target);
}

/* The walk keeps the LIDs of the targets that it finds, but the SA knows sooner of one that moved.
 */
static bool needs_sa(const struct target *target)
{
	if (!target->subnet)
		return !target->self;
	return !target->self && lid_is_valid(target->end.lid) &&
	       (!target->address.lid || target->failures == 1);
}

void schedule_resolved(struct core *core, struct target *target, int error)
{
	if (target->state != TARGET_RESOLVING)
		return;
	core->schedule.resolving--;
	if (error) {
		fail(core, target, error == -ETIMEDOUT ? -EHOSTDOWN : -ENOENT);
	} else {
		target->state = TARGET_IDLE;
		enqueue(core, target);
	}
}

void schedule_visited(struct core *core, struct target *target, int error)
{
	core->schedule.running[target->lane]--;
	if (error == -ESTALE && !target->moved) {
		/* Find it again, in time for the same fetch. */
		target->moved = true;
		target->urgent |= target->lane == LANE_PROMPT;
		schedule_soon(core, target);
		rest(core, target);
		return;
	}
	target->moved = false;
	if (error) {
		target->path_stale = true;
		fail(core, target, error);
	} else {
		outcome_answered(core, target);
		TARGET_FOREACH_PORT(port, target)
			if (port->narrow_at)
				set_extra(core, target,
					  usec_max(port->narrow_at, core->now + MSEC));
		rest(core, target);
	}
	if (target->path_stale && target->address.lid && needs_sa(target) &&
	    target->lane != LANE_PROMPT)
		resolver_add(core, target);
}

static void start(struct core *core, struct target *target)
{
	const struct origin *origin = target->origin;

	if (origin && origin_is_starting(origin)) {
		/* It is queued again when the origin is known. */
		target->state = TARGET_IDLE;
		target->urgent = false;
		release(&core->schedule, target);
	} else if (target->self && !origin_reads_link(target->self)) {
		drop_wants(target);
		rest(core, target);
	} else if (!target->self && (!origin || !origin_is_usable(origin))) {
		fail(core, target, origin && !origin->facts.gsi ? -ENODEV : -ENETDOWN);
	} else if (!target->address.lid && needs_sa(target)) {
		target->state = TARGET_RESOLVING;
		core->schedule.resolving++;
		resolver_add(core, target);
	} else if (!target->address.lid && !target->self) {
		fail(core, target, -EADDRNOTAVAIL);
	} else {
		target->state = TARGET_VISITED;
		target->wanted = target->urgent = false;
		core->schedule.running[target->lane]++;
		visit_start(core, target);
	}
}

static void come_due(struct core *core, struct target *target)
{
	bool sweep = target->sweep_at <= core->now;

	if (sweep)
		target->sweep_at = next_phase(core, target);
	target->extra_at = NEVER;
	sift(&core->schedule, target);
	TARGET_FOREACH_PORT(port, target) {
		if (!port->narrow_at)
			continue;
		/* Those nearly due come along, or each would cost a visit of its own. */
		if (port->narrow_at - core->now <= (port->narrow_at - port->basic_at) / 2) {
			port->narrow_at = 0;
			add_want(port, GROUPS_MAIN);
		} else {
			set_extra(core, target, usec_max(port->narrow_at, core->now + MSEC));
		}
	}
	if (sweep || target->failures)
		schedule_soon(core, target);
	else if (target->wanted)
		enqueue(core, target);
}

static void time_sweep(struct core *core)
{
	struct schedule *schedule = &core->schedule;

	if (schedule->busy_since)
		schedule->busy_time += core->now - schedule->busy_since;
	schedule->busy_since = schedule->running[LANE_STEADY] ? core->now : 0;
	if (core->now < schedule->sweep_ends)
		return;
	if (schedule->sweep_ends) {
		schedule->sweeps++;
		schedule->sweep_time = schedule->busy_time;
	}
	schedule->busy_time = 0;
	schedule->sweep_ends = core->now + core->config->interval;
}

void schedule_run(struct core *core)
{
	struct schedule *schedule = &core->schedule;
	struct target *target;
	bool started;

	while (schedule->heap.count && due(schedule->heap.at[0]) <= core->now)
		come_due(core, schedule->heap.at[0]);
	/* A start that fails at once can queue another target, in any lane. */
	do {
		started = false;
		for (enum lane lane = 0; lane < LANES; lane++) {
			while (schedule->running[lane] < running_max[lane] &&
			       (target = TAILQ_FIRST(&schedule->queue[lane]))) {
				TAILQ_REMOVE(&schedule->queue[lane], target, queued);
				target->state = TARGET_VISITED;
				start(core, target);
				started = true;
			}
		}
	} while (started);
	time_sweep(core);
}

usec_t schedule_next(const struct core *core)
{
	const struct schedule *schedule = &core->schedule;

	return schedule->heap.count ? usec_min(due(schedule->heap.at[0]), schedule->sweep_ends)
				    : NEVER;
}

bool schedule_is_idle(const struct core *core)
{
	const struct schedule *schedule = &core->schedule;

	for (enum lane lane = 0; lane < LANE_DOUBT; lane++)
		if (schedule->running[lane] || !TAILQ_EMPTY(&schedule->queue[lane]))
			return false;
	return !schedule->resolving;
}
