/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Learns the GUID of the master subnet manager, whose LID is all that a local port is told. */
#include "base/sparse.h"
#include "jobs/job.h"

struct inquiry {
	struct exchange exchange;
	struct job *job;
	bool busy;
	usec_t due_at;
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

static void got_node(struct exchange *exchange, int error, const uint8_t *data)
{
	struct inquiry *inquiry = CONTAINER_OF(exchange, struct inquiry, exchange);
	const struct local_port *local = exchange->question.via;
	struct node_info node;

	inquiry->busy = false;
	if (!error && exchange->question.to.lid == local->end.sm_lid &&
	    decode_node_info(data, &node))
		fabric_set_sm_guid(inquiry->job->fabric, local, node.port_guid);
}

static usec_t inquire(struct job *job, const struct local_port *local)
{
	struct inquiry *inquiry = inquiry_of(job, local);

	if (inquiry->busy)
		return NEVER;
	if (job->fabric->now < inquiry->due_at)
		return inquiry->due_at;
	inquiry->job = job;
	inquiry->busy = true;
	inquiry->due_at = job->fabric->now + job->fabric->config->interval;
	ask(job->asker, &inquiry->exchange,
	    &(struct question){ .via = local,
				.to.lid = local->end.sm_lid,
				.attribute = ATTR_NODE_INFO,
				.fall_back = true,
				.priority = PRIORITY_DOUBT },
	    got_node);
	return NEVER;
}

static usec_t sm_run(struct job *job)
{
	usec_t next = NEVER;

	ARRAY_FOREACH(local, job->fabric->locals)
		if (!(*local)->sm_guid && local_port_is_usable(*local) &&
		    lid_is_valid((*local)->end.sm_lid))
			next = usec_min(next, inquire(job, *local));
	return next;
}

static void sm_changed(struct job *job, const struct change *change)
{
	if (change->kind == CHANGE_SM)
		inquiry_of(job, change->local)->due_at = 0;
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
