/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Asks the master subnet manager for its SMInfo each interval. A local port keeps the LID of a
 * manager that has died, so only an answer shows that there still is one, and who it is.
 * Where SMInfo is kept from this host, a PathRecord shows the first of those.
 */
#include <errno.h>

#include "base/sparse.h"
#include "jobs/job.h"

/* If only its SA answered, the manager's port is spared SMPs for this long. */
#define SA_PREFERRED_FOR HOUR

struct inquiry {
	struct exchange exchange;
	struct job *job;
	bool busy;
	uint16_t lid;
	usec_t asked_at, due_at, by_sa_until;
};

struct sm_job {
	struct job job;
	struct sparse inquiries;
};

static struct inquiry *inquiry_of(struct job *job, const struct local_port *local)
{
	return sparse_at(&CONTAINER_OF(job, struct sm_job, job)->inquiries, local->index,
			 sizeof(struct inquiry));
}

static void conclude(struct inquiry *inquiry, const struct local_port *asked,
		     const struct sm_info *info)
{
	struct fabric *fabric = inquiry->job->fabric;

	inquiry->busy = false;
	if (inquiry->lid != asked->end.sm_lid)
		return;
	/* The others first, since they are known to follow it only while they agree. */
	ARRAY_FOREACH(local, fabric->locals)
		if (*local != asked && local_port_speaker(fabric, *local) == asked)
			fabric_set_sm(fabric, *local, info, inquiry->asked_at);
	fabric_set_sm(fabric, asked, info, inquiry->asked_at);
}

static void got_path(struct exchange *exchange, int error, UNUSED const uint8_t *data)
{
	struct inquiry *inquiry = CONTAINER_OF(exchange, struct inquiry, exchange);
	const struct local_port *asked = exchange->question.via;

	if (error == -ETIMEDOUT || error == -EHOSTDOWN || error == -ENETDOWN)
		conclude(inquiry, asked, NULL);
	else
		conclude(inquiry, asked, &(struct sm_info){ .state = SM_STATE_MASTER });
}

static void got_sm_info(struct exchange *exchange, int error, const uint8_t *data)
{
	struct inquiry *inquiry = CONTAINER_OF(exchange, struct inquiry, exchange);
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

static usec_t inquire(struct job *job, const struct local_port *local)
{
	struct inquiry *inquiry = inquiry_of(job, local);
	usec_t now = job->fabric->now;

	if (inquiry->busy)
		return NEVER;
	if (now < inquiry->due_at)
		return inquiry->due_at;
	inquiry->job = job;
	inquiry->asked_at = now;
	inquiry->due_at = now + job->fabric->config->interval;
	/* A port that no manager has made active has no way to ask one. */
	if (!local_port_is_usable(local) || !lid_is_valid(local->end.sm_lid)) {
		fabric_set_sm(job->fabric, local, NULL, now);
		return inquiry->due_at;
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

static usec_t sm_run(struct job *job)
{
	usec_t next = NEVER;

	ARRAY_FOREACH(local, job->fabric->locals) {
		if (!local_port_has_link(*local))
			fabric_forget_sm_status(job->fabric, *local);
		else if (local_port_speaker(job->fabric, *local) == *local)
			next = usec_min(next, inquire(job, *local));
	}
	return next;
}

static void sm_changed(struct job *job, const struct change *change)
{
	if (change->kind == CHANGE_SM || change->kind == CHANGE_LOCAL_ADDRESS) {
		inquiry_of(job, change->local)->due_at = 0;
		inquiry_of(job, change->local)->by_sa_until = 0;
	} else if (change->kind == CHANGE_CONFIG &&
		   (usec_t)change->was.number != job->fabric->config->interval) {
		ARRAY_FOREACH(local, job->fabric->locals)
			inquiry_of(job, *local)->due_at = 0;
	}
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
