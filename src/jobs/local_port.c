/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps each local port's LID, GID prefix and subnet manager up to date, from its own PortInfo:
 * each interval, on an event from the kernel, and when anything stops answering through it.
 */
#include <errno.h>

#include "base/complaint.h"
#include "base/sparse.h"
#include "jobs/job.h"

#define DOUBT_GAP SEC
/* A virtual function logs to the kernel for each SMP that it refuses. */
#define NO_SMI_GAP HOUR

struct refresh {
	struct exchange exchange;
	struct job *job;
	bool busy;
	usec_t due_at, asked_at;
	struct complaint unusable, smi_silent;
};

struct local_port_job {
	struct job job;
	struct sparse refreshes;
};

static struct refresh *refresh_of(struct job *job, const struct local_port *local)
{
	struct local_port_job *own = CONTAINER_OF(job, struct local_port_job, job);

	return sparse_at(&own->refreshes, local->index, sizeof(struct refresh));
}

static void got_port_info(struct exchange *exchange, int error, const uint8_t *data)
{
	struct refresh *refresh = CONTAINER_OF(exchange, struct refresh, exchange);
	const struct local_port *local = exchange->question.via;
	struct fabric *fabric = refresh->job->fabric;
	usec_t interval = fabric->config->interval, next = refresh->asked_at + interval;

	refresh->busy = false;
	if (local->facts.hung)
		return;
	if (error) {
		next = fabric->now + usec_backoff(DOUBT_GAP / 4, local->smi_failures,
						  local->smi_answered ? interval : NO_SMI_GAP);
		fabric_note_smi_failure(fabric, local);
	} else {
		fabric_set_local_port_info(fabric, local, data);
	}
	refresh->due_at = usec_min(refresh->due_at, next);
}

static usec_t run_one(struct job *job, const struct local_port *local)
{
	struct refresh *refresh = refresh_of(job, local);

	if (refresh->busy)
		return NEVER;
	if (job->fabric->now < refresh->due_at)
		return refresh->due_at;
	refresh->job = job;
	refresh->busy = true;
	refresh->asked_at = job->fabric->now;
	/* Unless an event comes meanwhile, the outcome decides. */
	refresh->due_at = NEVER;
	ask(job->asker, &refresh->exchange,
	    &(struct question){ .via = local,
				.path = &path_home,
				.attribute = ATTR_PORT_INFO,
				.modifier = local->facts.smi_port,
				.priority =
					local->smi_failures ? PRIORITY_DOUBT : PRIORITY_STEADY },
	    got_port_info);
	return NEVER;
}

static usec_t local_port_run(struct job *job)
{
	usec_t next = NEVER;

	ARRAY_FOREACH(local, job->fabric->locals)
		if ((*local)->present && (*local)->facts.gsi && (*local)->facts.smi)
			next = usec_min(next, run_one(job, *local));
	return next;
}

static void doubt(struct job *job, const struct local_port *local)
{
	struct refresh *refresh = refresh_of(job, local);

	if (local->smi_answered)
		refresh->due_at = usec_min(refresh->due_at, refresh->asked_at + DOUBT_GAP);
}

static void report_usable(struct job *job, const struct local_port *local)
{
	struct complaint *unusable = &refresh_of(job, local)->unusable;

	if (local_port_is_usable(local)) {
		if (complaint_clear(unusable))
			JOB_LOG(job, false, "%s is active, with LID %u", local->name,
				local->end.lid);
	} else if (complaint_raise(unusable, job->fabric->now)) {
		JOB_LOG(job, true, "%s is not active: no remote port can be read through it",
			local->name);
	}
}

static void report_smi(struct job *job, const struct local_port *local, bool silent)
{
	struct complaint *complaint = &refresh_of(job, local)->smi_silent;

	if (!silent && complaint_clear(complaint))
		JOB_LOG(job, false, "%s answers SMPs again", local->name);
	else if (silent && complaint_raise(complaint, job->fabric->now))
		JOB_LOG(job, true,
			"%s does not answer SMPs (a virtual function, or an M_Key?); asking the SA instead",
			local->name);
}

/* A fault of the local port is reported here, once, and not for every target behind it. */
static void target_failed(struct job *job, const struct change *change)
{
	const struct local_port *via = target_via(change->target);

	if (!via)
		return;
	if (!change->was.number || change->target->self)
		doubt(job, via);
	if (change->is.error == -ENODEV && !via->facts.hung &&
	    complaint_raise(&refresh_of(job, via)->unusable, job->fabric->now))
		JOB_LOG(job, true, "the config names local port %s, which %s", via->name,
			via->present ? "cannot send MADs" : "is not there");
}

static void local_port_changed(struct job *job, const struct change *change)
{
	const struct local_port *local = change->local;

	switch (change->kind) {
	case CHANGE_CONFIG:
		if ((usec_t)change->was.number != job->fabric->config->interval)
			ARRAY_FOREACH(each, job->fabric->locals)
				refresh_of(job, *each)->due_at = 0;
		break;
	case CHANGE_LOCAL_PORT:
		refresh_of(job, local)->due_at = 0;
		break;
	case CHANGE_LOCAL_EVENT:
		if (local->smi_answered || change->is.number == EVENT_CHANGE)
			refresh_of(job, local)->due_at = 0;
		break;
	case CHANGE_LOCAL_ADDRESS:
		/* A port that went and came back starts afresh, with no CHANGE_LOCAL_SMI. */
		if (local->smi_answered && !local->smi_failures)
			report_smi(job, local, false);
		report_usable(job, local);
		break;
	case CHANGE_LOCAL_SMI:
		report_smi(job, local, change->is.number);
		break;
	case CHANGE_LOCAL_DOUBTED:
		doubt(job, local);
		break;
	case CHANGE_FAILED:
		target_failed(job, change);
		break;
	default:
		break;
	}
}

static bool local_port_is_settled(const struct job *job)
{
	ARRAY_FOREACH(local, job->fabric->locals)
		if (local_port_is_starting(*local))
			return false;
	return true;
}

static void local_port_destroy(struct job *job)
{
	sparse_clear(&CONTAINER_OF(job, struct local_port_job, job)->refreshes);
}

JOB(local_port);
