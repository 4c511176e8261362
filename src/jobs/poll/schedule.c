/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "jobs/poll/schedule.h"

#include <errno.h>

#include "jobs/poll/cadence.h"
#include "jobs/poll/demand.h"
#include "jobs/poll/resolve.h"
#include "jobs/poll/visit.h"

#define FIRST_RETRY (250 * MSEC)
/* Visits that begin together share their wake-ups, which cost more than the MADs do. */
#define PHASE_STEP (100 * MSEC)

/* Visits at a time. Each priority has its own, so that dead targets hold up no live one. */
static const unsigned running_max[PRIORITIES] = { 2 * ENGINE_PMA_WINDOW, ENGINE_PMA_WINDOW / 2,
						  ENGINE_PMA_WINDOW / 2 };

static usec_t due(const struct polled *polled)
{
	return usec_min(polled->sweep_at, polled->extra_at);
}

static void place(struct poll_job *poll, struct polled *polled, size_t index)
{
	poll->heap.at[index] = polled;
	polled->heap_index = index;
}

/* Restores the order of the heap after one target's due time has changed. */
static void sift(struct poll_job *poll, struct polled *polled)
{
	struct polled **heap = poll->heap.at;
	size_t at = polled->heap_index, child;

	for (; at && due(polled) < due(heap[(at - 1) / 2]); at = (at - 1) / 2)
		place(poll, heap[(at - 1) / 2], at);
	for (; (child = 2 * at + 1) < poll->heap.count; at = child) {
		if (child + 1 < poll->heap.count && due(heap[child + 1]) < due(heap[child]))
			child++;
		if (due(heap[child]) >= due(polled))
			break;
		place(poll, heap[child], at);
	}
	place(poll, polled, at);
}

/* A fixed phase keeps a port's readings evenly spaced, and the fabric's load even. */
static usec_t next_phase(const struct fabric *fabric, const struct target *target)
{
	usec_t interval = fabric->cadence.interval;
	usec_t phase = (usec_t)(hash_number(target->guid) % (uint64_t)interval);

	phase -= phase % usec_min(PHASE_STEP, interval / 10);
	return fabric->now + interval - (fabric->now + phase) % interval;
}

static void enrol(struct poll_job *poll, struct polled *polled)
{
	if (polled->sweep_at)
		return;
	polled->sweep_at = next_phase(poll->job.fabric, polled->target);
	polled->extra_at = NEVER;
	polled->heap_index = poll->heap.count;
	*ARRAY_ADD(poll->heap) = polled;
	sift(poll, polled);
}

void schedule_remove(struct poll_job *poll, struct polled *polled)
{
	if (!polled->sweep_at)
		return;

	struct polled *last = poll->heap.at[--poll->heap.count];

	if (last != polled) {
		last->heap_index = polled->heap_index;
		sift(poll, last);
	}
}

/* A visit between two of the sweep's: to retry, or for narrow counters. */
static void set_extra(struct poll_job *poll, struct polled *polled, usec_t when)
{
	enrol(poll, polled);
	when = usec_max(when, poll->job.fabric->now + MSEC);
	if (when < polled->extra_at) {
		polled->extra_at = when;
		sift(poll, polled);
	}
}

void schedule_rephase(struct poll_job *poll)
{
	poll->heap.count = 0;
	poll->sweep_ends = 0;
	ARRAY_FOREACH(target, poll->job.fabric->targets) {
		struct polled *polled = polled_of(poll, *target);
		usec_t was_due = due(polled);

		if (!polled->sweep_at)
			continue;
		polled->sweep_at = 0;
		enrol(poll, polled);
		/* Keep the visit that was due, since narrow counters may saturate without it. */
		polled->sweep_at = usec_min(polled->sweep_at, was_due);
		sift(poll, polled);
	}
}

static void enqueue(struct poll_job *poll, struct polled *polled)
{
	enum priority priority = polled->target->failures ? PRIORITY_DOUBT
				 : polled->urgent	  ? PRIORITY_PROMPT
							  : PRIORITY_STEADY;

	enrol(poll, polled);
	if (polled->state == POLLED_QUEUED && polled->priority != priority) {
		TAILQ_REMOVE(&poll->queue[polled->priority], polled, queued);
		polled->state = POLLED_IDLE;
	}
	if (polled->state == POLLED_IDLE) {
		polled->state = POLLED_QUEUED;
		polled->priority = priority;
		TAILQ_INSERT_TAIL(&poll->queue[priority], polled, queued);
	}
}

static void add_want(struct poll_job *poll, struct polled *polled, const struct port *port,
		     unsigned groups)
{
	polled_port_of(poll, port)->want |= (uint16_t)groups;
	polled->wanted |= groups != 0;
}

void schedule_want(struct poll_job *poll, const struct port *port, unsigned groups)
{
	struct polled *polled = polled_of(poll, port->target);

	add_want(poll, polled, port, groups);
	if (!port->target->failures)
		enqueue(poll, polled);
}

void schedule_soon(struct poll_job *poll, struct polled *polled)
{
	TARGET_FOREACH_PORT(port, polled->target)
		add_want(poll, polled, port, cadence_groups(poll->job.fabric, port));
	if (polled->wanted)
		enqueue(poll, polled);
}

usec_t poll_begin_demand(struct job *job)
{
	struct poll_job *poll = poll_of(job);

	poll->demand++;
	poll->awaited = 0;
	return poll->demand_since = usec_max(job->fabric->now - SHARE_WINDOW, 1);
}

void poll_demand(struct job *job, const struct port *port, unsigned groups)
{
	struct poll_job *poll = poll_of(job);

	BITS_FOREACH(group, groups)
		if (port->read_at[group] >= poll->demand_since)
			groups &= ~BIT(group);
	if (!groups || port->target->failures || port->absent)
		return;

	struct polled *polled = polled_of(poll, port->target);

	add_want(poll, polled, port, groups);
	polled->urgent = true;
	/* If an earlier fetch gave up waiting for this target, this fetch does not wait for it. */
	if (!polled->awaited_by) {
		polled->awaited_by = poll->demand;
		poll->awaited++;
	}
	enqueue(poll, polled);
}

bool poll_demand_is_met(const struct job *job)
{
	return !poll_of(job)->awaited;
}

/* The fetch stops waiting for this target, unless it has asked for more since the visit began. */
static void release(struct poll_job *poll, struct polled *polled)
{
	if (polled->awaited_by == poll->demand) {
		if (polled->urgent)
			return;
		poll->awaited -= polled->awaited_by != 0;
	}
	polled->awaited_by = 0;
}

static void drop_wants(struct poll_job *poll, struct polled *polled)
{
	TARGET_FOREACH_PORT(port, polled->target)
		polled_port_of(poll, port)->want = 0;
	polled->wanted = polled->urgent = false;
}

static void rest(struct poll_job *poll, struct polled *polled)
{
	polled->state = POLLED_IDLE;
	release(poll, polled);
	if (polled->wanted)
		enqueue(poll, polled);
}

static void fail(struct poll_job *poll, struct polled *polled, int error)
{
	struct fabric *fabric = poll->job.fabric;
	usec_t pause =
		usec_backoff(FIRST_RETRY, polled->target->failures, fabric->cadence.interval);

	fabric_note_visit(fabric, polled->target, error);
	drop_wants(poll, polled);
	if (pause < fabric->cadence.interval && error != -ENETDOWN)
		set_extra(poll, polled, fabric->now + pause);
	rest(poll, polled);
}

/*
 * Whether the target is known only from the state file, has never answered a walk, and has a cable
 * that is not down. SMPs to it are rationed. So we resolve it through the SA and poll it, which
 * shows when it is back, or that it is alive and only has an M_Key.
 */
static bool eludes_walks(const struct target *target)
{
	if (!target->subnet || target->described_at || !target->failures)
		return false;
	TARGET_FOREACH_PORT(port, target)
		if (port_is_cabled(port) && port->peer->link.state != LINK_DOWN)
			return true;
	return false;
}

/*
 * Whether to ask the SA for the target's LID. Discovery keeps the LIDs of its targets up to
 * date. But the SA knows sooner when one has moved, so it is asked once when visits begin to fail.
 * It is our only source while the local port cannot send SMPs.
 */
static bool needs_sa(const struct polled *polled)
{
	const struct target *target = polled->target;
	bool was_asked = polled->sa_asked_at >= target->failed_since;

	if (!target->subnet)
		return !target->self;
	if (target->self || !(lid_is_valid(target->end.lid) || eludes_walks(target)))
		return false;
	return !target->address.lid ||
	       (target->failures && !(was_asked && local_port_sends_smps(target->subnet)));
}

static void resolved(struct poll_job *poll, struct polled *polled, int error)
{
	/* A target that still has a LID is resolved on the side, and nothing waits for that. */
	if (polled->state != POLLED_RESOLVING)
		return;
	poll->resolving--;
	/* With no manager, LIDs stay as they are. The identity check makes an old one safe. */
	if (error == -EHOSTDOWN && polled->target->saved_lid) {
		fabric_set_lid(poll->job.fabric, polled->target, polled->target->saved_lid);
		polled->path_stale = true;
		error = 0;
	}
	if (error) {
		/* The walk has missed it too, so the subnet manager is not to blame. */
		fail(poll, polled, eludes_walks(polled->target) ? -EADDRNOTAVAIL : error);
	} else {
		polled->state = POLLED_IDLE;
		enqueue(poll, polled);
	}
}

static void visited(struct poll_job *poll, struct polled *polled, int error)
{
	const struct target *target = polled->target;

	poll->running[polled->priority]--;
	if (polled->priority == PRIORITY_STEADY) {
		poll->stretch.backlog.visited++;
		poll->stretch.backlog.failed += error != 0;
	}
	if (error == -ESTALE && !polled->moved) {
		/* Another port has its LID. It is found again, in time for the same fetch. */
		polled->moved = true;
		polled->urgent |= polled->priority == PRIORITY_PROMPT;
		schedule_soon(poll, polled);
		rest(poll, polled);
		return;
	}
	polled->moved = false;
	if (error) {
		polled->path_stale = true;
		fail(poll, polled, error);
	} else {
		fabric_note_visit(poll->job.fabric, target, 0);
		TARGET_FOREACH_PORT(port, target)
			if (polled_port_of(poll, port)->narrow_at)
				set_extra(poll, polled, polled_port_of(poll, port)->narrow_at);
		rest(poll, polled);
	}
	if (polled->path_stale && target->address.lid && needs_sa(polled) &&
	    polled->priority != PRIORITY_PROMPT)
		resolve_add(poll, polled);
}

static void start(struct poll_job *poll, struct polled *polled)
{
	const struct target *target = polled->target;
	const struct local_port *via = target_via(target);

	if (via && local_port_is_starting(via)) {
		/* It is queued again when the local port's address is known. */
		polled->state = POLLED_IDLE;
		polled->urgent = false;
		release(poll, polled);
	} else if (target->self && !local_port_reads_link(target->self)) {
		drop_wants(poll, polled);
		rest(poll, polled);
	} else if (!target->self && (!via || !local_port_is_usable(via))) {
		fail(poll, polled, via && !via->facts.gsi ? -ENODEV : -ENETDOWN);
	} else if (!target->address.lid && needs_sa(polled)) {
		polled->state = POLLED_RESOLVING;
		poll->resolving++;
		resolve_add(poll, polled);
	} else if (!target->address.lid && !target->self) {
		fail(poll, polled, -EADDRNOTAVAIL);
	} else {
		polled->wanted = polled->urgent = false;
		poll->running[polled->priority]++;
		visit_start(poll, polled, visited);
	}
}

static void come_due(struct poll_job *poll, struct polled *polled)
{
	const struct fabric *fabric = poll->job.fabric;
	bool sweep = polled->sweep_at <= fabric->now;

	if (sweep)
		polled->sweep_at = next_phase(fabric, polled->target);
	polled->extra_at = NEVER;
	sift(poll, polled);
	TARGET_FOREACH_PORT(port, polled->target) {
		struct polled_port *own = polled_port_of(poll, port);

		if (!own->narrow_at)
			continue;
		/* Those nearly due come along, or each would cost a visit of its own. */
		if (own->narrow_at - fabric->now <= (own->narrow_at - own->basic_at) / 2) {
			own->narrow_at = 0;
			add_want(poll, polled, port, GROUPS_MAIN);
		} else {
			set_extra(poll, polled, own->narrow_at);
		}
	}
	if (sweep || polled->target->failures)
		TARGET_FOREACH_PORT(port, polled->target)
			add_want(poll, polled, port, cadence_groups_due(fabric, polled, port));
	polled->sweeps += sweep;
	if (polled->wanted)
		enqueue(poll, polled);
}

/* A sweep's duration is how much of its interval had background visits under way. */
static void time_sweep(struct poll_job *poll)
{
	struct fabric *fabric = poll->job.fabric;

	if (poll->busy_since)
		poll->busy_time += fabric->now - poll->busy_since;
	poll->busy_since = poll->running[PRIORITY_STEADY] ? fabric->now : 0;
	if (fabric->now < poll->sweep_ends)
		return;
	if (poll->sweep_ends) {
		fabric_set_sweep(fabric, (struct progress){ .rounds = fabric->sweep.rounds + 1,
							    .duration = poll->busy_time });
		cadence_plan(poll);
	}
	poll->busy_time = 0;
	poll->sweep_ends = fabric->now + fabric->cadence.interval;
}

/* Returns whether it started any. */
static bool start_queued(struct poll_job *poll)
{
	struct polled *polled;
	bool started = false;

	for (enum priority priority = 0; priority < PRIORITIES; priority++) {
		while (poll->running[priority] < running_max[priority] &&
		       (polled = TAILQ_FIRST(&poll->queue[priority]))) {
			TAILQ_REMOVE(&poll->queue[priority], polled, queued);
			polled->state = POLLED_VISITED;
			start(poll, polled);
			started = true;
		}
	}
	return started;
}

usec_t schedule_run(struct poll_job *poll)
{
	while (poll->heap.count && due(poll->heap.at[0]) <= poll->job.fabric->now)
		come_due(poll, poll->heap.at[0]);
	/* A visit that ends at once can queue its target again, at any priority. */
	while (start_queued(poll))
		;
	resolve_run(poll, resolved);
	time_sweep(poll);
	cadence_watch(poll);
	return poll->heap.count ? usec_min(due(poll->heap.at[0]), poll->sweep_ends) : NEVER;
}

bool schedule_is_idle(const struct poll_job *poll)
{
	for (enum priority priority = 0; priority < PRIORITY_DOUBT; priority++)
		if (poll->running[priority] || !TAILQ_EMPTY(&poll->queue[priority]))
			return false;
	return !poll->resolving;
}
