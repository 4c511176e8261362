/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Asks the master subnet manager for its SMInfo. A local port keeps the LID of a
 * manager that has died, so only an answer shows that there still is one, and who it is.
 * Where SMInfo is kept from this host, a PathRecord shows the first of those.
 *
 * Between those queries, an agent that discovers the subnet glances at ActCount, which is the first
 * sign of a change. A glance that goes unanswered says nothing about the manager.
 */
#include "jobs/sm.h"

#include <errno.h>

#include "base/map.h"
#include "base/sparse.h"
#include "jobs/job.h"

/* If only its SA answered, the manager's port is spared SMPs for this long. */
#define SA_PREFERRED_FOR HOUR

struct sm_inquiry {
	struct exchange exchange;
	struct job *job;
	bool busy;
	bool current; /* nothing has changed at the host's ports since it was last asked */
	uint16_t lid;
	usec_t asked_at, by_sa_until;
	struct exchange glance;
	bool glancing;
	usec_t glanced_at;
};

struct sm_job {
	struct job job;
	struct sparse inquiries;
	usec_t changed_at; /* of the latest change at the host's ports */
};

static struct sm_inquiry *inquiry_of(struct job *job, const struct local_port *local)
{
	return sparse_at(&CONTAINER_OF(job, struct sm_job, job)->inquiries, local->index,
			 sizeof(struct sm_inquiry));
}

static void conclude(struct sm_inquiry *inquiry, const struct local_port *asked,
		     const struct sm_info *info)
{
	struct fabric *fabric = inquiry->job->fabric;

	inquiry->busy = false;
	if (inquiry->lid != asked->end.sm_lid)
		return;
	/* Update the ports that share this manager first. Once the port that asked has been
	 * updated, it may no longer match them. */
	ARRAY_FOREACH(local, fabric->locals)
		if (*local != asked && local_port_speaker(fabric, *local) == asked)
			fabric_set_sm(fabric, *local, info, inquiry->asked_at);
	fabric_set_sm(fabric, asked, info, inquiry->asked_at);
}

static void got_path(struct exchange *exchange, int error, UNUSED const uint8_t *data)
{
	struct sm_inquiry *inquiry = CONTAINER_OF(exchange, struct sm_inquiry, exchange);
	const struct local_port *asked = exchange->question.via;

	if (error == -ETIMEDOUT || error == -EHOSTDOWN || error == -ENETDOWN)
		conclude(inquiry, asked, NULL);
	else
		conclude(inquiry, asked, &(struct sm_info){ .state = SM_STATE_MASTER });
}

static void got_sm_info(struct exchange *exchange, int error, const uint8_t *data)
{
	struct sm_inquiry *inquiry = CONTAINER_OF(exchange, struct sm_inquiry, exchange);
	const struct local_port *asked = exchange->question.via;
	struct fabric *fabric = inquiry->job->fabric;
	struct sm_info info;
	bool answered = !error && decode_sm_info(data, &info);

	if (!answered)
		inquiry->by_sa_until = 0;
	else if (exchange->question.by_sa && fabric->now >= inquiry->by_sa_until)
		inquiry->by_sa_until = fabric->now + SA_PREFERRED_FOR;
	if (error == -EACCES && asked->port)
		ask(inquiry->job->asker, exchange,
		    &(struct question){ .via = asked,
					.about = asked->port->target,
					.attribute = ATTR_PATH_RECORD,
					.priority = PRIORITY_STEADY },
		    got_path);
	else
		conclude(inquiry, asked, answered ? &info : NULL);
}

static bool reads_only_local_ports(const struct fabric *fabric)
{
	ARRAY_FOREACH(local, fabric->locals)
		if (fabric_discovers_via(fabric, *local))
			return false;
	ARRAY_FOREACH(target, fabric->targets)
		if (!(*target)->self && target_roles(*target))
			return false;
	return true;
}

static bool any_port_awaits_sm(const struct fabric *fabric)
{
	ARRAY_FOREACH(local, fabric->locals)
		if (local_port_has_link(*local) && !local_port_is_usable(*local))
			return true;
	return false;
}

/* The port's GUID gives it a place in the period, so that hosts that boot together drift apart. */
static usec_t next_turn(const struct local_port *local, usec_t after)
{
	usec_t place = (usec_t)(hash_number(local->facts.guid) % SM_HOST_PERIOD);

	return after + SM_HOST_PERIOD - (after + place) % SM_HOST_PERIOD;
}

static usec_t due_at(struct job *job, const struct local_port *local)
{
	const struct sm_inquiry *inquiry = inquiry_of(job, local);
	const struct fabric *fabric = job->fabric;
	usec_t asked_at = inquiry->asked_at, soonest = asked_at + fabric->config->interval;

	if (!inquiry->current)
		return 0;
	if (!local->sm.asked_at || !reads_only_local_ports(fabric))
		return soonest;

	usec_t due = next_turn(local, asked_at);

	/*
	 * In trouble, the pause is as long as the trouble has lasted. So a verdict comes soon, but
	 * a manager that is struggling does not have every host at it each interval.
	 */
	if (local->sm.failures)
		due = usec_min(due, asked_at + (asked_at - local->sm.silent_since));
	if (any_port_awaits_sm(fabric))
		due = usec_min(due, asked_at + (asked_at -
						CONTAINER_OF(job, struct sm_job, job)->changed_at));
	return usec_max(due, soonest);
}

static usec_t inquire(struct job *job, const struct local_port *local)
{
	struct sm_inquiry *inquiry = inquiry_of(job, local);
	usec_t now = job->fabric->now;

	if (inquiry->busy)
		return NEVER;

	usec_t due = due_at(job, local);

	if (now < due)
		return due;
	inquiry->job = job;
	inquiry->asked_at = now;
	inquiry->current = true;
	/* A port that no manager has made active has no way to ask one. */
	if (!local_port_is_usable(local) || !lid_is_valid(local->end.sm_lid)) {
		fabric_set_sm(job->fabric, local, NULL, now);
		return due_at(job, local);
	}
	inquiry->busy = true;
	inquiry->lid = local->end.sm_lid;
	ask(job->asker, &inquiry->exchange,
	    &(struct question){ .via = local,
				.to.lid = local->end.sm_lid,
				.attribute = ATTR_SM_INFO,
				.by_sa = now < inquiry->by_sa_until,
				.fall_back = true,
				.priority = local->sm.failures ? PRIORITY_DOUBT : PRIORITY_STEADY },
	    got_sm_info);
	return NEVER;
}

static void got_glance(struct exchange *exchange, int error, const uint8_t *data)
{
	struct sm_inquiry *inquiry = CONTAINER_OF(exchange, struct sm_inquiry, glance);
	const struct local_port *asked = exchange->question.via;
	struct sm_info info;

	inquiry->glancing = false;
	if (!error && decode_sm_info(data, &info) && info.guid == asked->sm_guid)
		fabric_set_sm_activity(inquiry->job->fabric, asked, info.activity);
}

/* Only a manager that answered the last query, and by SMP, is glanced at. */
static bool may_glance(const struct sm_inquiry *inquiry, const struct local_port *local)
{
	if (inquiry->busy || inquiry->glancing || inquiry->exchange.question.by_sa)
		return false;
	return local->sm.asked_at && !local->sm.failures && !local->sm.unread &&
	       local_port_sends_smps(local);
}

static usec_t glance(struct job *job, const struct local_port *local)
{
	struct sm_inquiry *inquiry = inquiry_of(job, local);
	usec_t due = usec_max(inquiry->asked_at, inquiry->glanced_at) + SM_GLANCE_PERIOD;

	if (!fabric_discovers_via(job->fabric, local) || !may_glance(inquiry, local))
		return NEVER;
	if (job->fabric->now < due)
		return due;
	inquiry->glancing = true;
	inquiry->glanced_at = job->fabric->now;
	ask(job->asker, &inquiry->glance,
	    &(struct question){ .via = local,
				.to.lid = inquiry->lid,
				.attribute = ATTR_SM_INFO,
				.priority = PRIORITY_STEADY,
				.tries = 1 },
	    got_glance);
	return NEVER;
}

static usec_t sm_run(struct job *job)
{
	usec_t next = NEVER;

	ARRAY_FOREACH(local, job->fabric->locals) {
		if (!local_port_has_link(*local)) {
			fabric_forget_sm_status(job->fabric, *local);
		} else if (local_port_speaker(job->fabric, *local) == *local) {
			next = usec_min(next, inquire(job, *local));
			next = usec_min(next, glance(job, *local));
		}
	}
	return next;
}

static bool changes_a_local_port(const struct change *change)
{
	switch (change->kind) {
	case CHANGE_SM:
	case CHANGE_LOCAL_ADDRESS:
		return true;
	case CHANGE_LINK:
		return change->target->self && change->was.link.state &&
		       change->was.link.state != change->is.link.state;
	case CHANGE_LOCAL_SMI:
		/* An answer shows that a port which has begun to refuse SMPs is not dead. */
		return !change->was.number;
	default:
		return false;
	}
}

/* After a change at any local port, all ask again. If one port is not active, the answers through
 * the others tell whether the manager or that port is at fault. */
static void sm_changed(struct job *job, const struct change *change)
{
	if (change->kind == CHANGE_SM || change->kind == CHANGE_LOCAL_ADDRESS)
		inquiry_of(job, change->local)->by_sa_until = 0;
	if (!changes_a_local_port(change))
		return;
	CONTAINER_OF(job, struct sm_job, job)->changed_at = job->fabric->now;
	ARRAY_FOREACH(local, job->fabric->locals)
		inquiry_of(job, *local)->current = false;
}

static bool sm_is_settled(UNUSED const struct job *job)
{
	return true;
}

static void sm_destroy(struct job *job)
{
	sparse_clear(&CONTAINER_OF(job, struct sm_job, job)->inquiries);
}

JOB(sm);
