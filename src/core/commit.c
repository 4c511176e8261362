/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes what a visit has staged count, now that the LID is known to be the target's. */
#include <stdlib.h>

#include "core/cable.h"
#include "core/core.h"
#include "core/roles.h"
#include "core/visit.h"

#define PERIOD_MIN (50 * MSEC)
#define BURST_PERIOD_MIN SEC
#define WORD_BYTES 4
#define PACKET_BYTES_MIN 24
#define UNKNOWN_BANDWIDTH 12500000000 /* 4x EDR; faster ports all have 64-bit counters */
#define FAILED_RESETS_TO_LOG 5

static double headroom(const struct core *core, enum counter counter)
{
	return counter_max(counter) - core->marks[counter];
}

/*
 * Half the time in which a counter just under its mark could saturate: at the link's rate for
 * traffic, and at the rate just seen for the others.
 */
static usec_t narrow_period(const struct visit *visit, const struct job *job)
{
	const struct core *core = visit->core;
	const struct port *port = job->port;
	const struct bank *old = port->bank[BANK_MAIN], *bank = job->bank[BANK_MAIN];
	double bandwidth =
		port->link.state ? (double)link_bandwidth(&port->link) : UNKNOWN_BANDWIDTH;
	double period = (double)core->config->interval,
	       elapsed = (double)(job->basic_at - port->basic_at);

	BITS_FOREACH(c, bank->known & ~bank->wide & ~bank->sysfs) {
		double limit = period;

		if (counter_table[c].group == GROUP_TRAFFIC && bandwidth > 0) {
			limit = headroom(core, c) *
				(c <= C_RCV_BYTES ? WORD_BYTES : PACKET_BYTES_MIN) / bandwidth *
				(double)SEC / 2;
		} else if (port->basic_at && bank->tally[c].total > old->tally[c].total) {
			limit = headroom(core, c) /
				(double)(bank->tally[c].total - old->tally[c].total) * elapsed / 2;
			limit = limit < (double)BURST_PERIOD_MIN ? (double)BURST_PERIOD_MIN : limit;
		}
		period = limit < period ? limit : period;
	}
	return usec_max((usec_t)period, PERIOD_MIN);
}

static void plan_narrow_read(const struct visit *visit, const struct job *job)
{
	struct port *port = job->port;

	if (!visit->resetting) {
		usec_t period =
			roles_allow_reset(visit->core, port) ? narrow_period(visit, job) : NEVER;

		port->narrow_at =
			period < visit->core->config->interval ? job->basic_at + period : 0;
	}
	port->basic_at = job->basic_at;
}

/* A node that ignores Sets is asked ever more rarely. */
static void judge_reset(struct visit *visit, const struct job *job)
{
	struct core *core = visit->core;
	struct port *port = job->port;
	char text[TARGET_TEXT_MAX];

	if (job->saw & SAW_OWN_RESET) {
		port->resets++;
		port->failed_resets = 0;
		port->reset_after = 0;
	} else if (job->set_sent) {
		port->reset_after =
			core->now + usec_backoff(PERIOD_MIN, port->failed_resets, 10 * MINUTE);
		if (port->failed_resets < UINT8_MAX &&
		    ++port->failed_resets == FAILED_RESETS_TO_LOG)
			core_log(core, true,
				 "%s ignores resets of port %u, so its counters may saturate",
				 target_text(visit->target, text), port->number);
	}
}

static void commit_counters(struct visit *visit, struct job *job)
{
	struct core *core = visit->core;
	struct port *port = job->port;

	judge_reset(visit, job);
	port->foreign_resets += (job->saw & SAW_FOREIGN_RESET) != 0;
	port->saturations += job->saturations;
	if (job->basic_at)
		plan_narrow_read(visit, job);
	BITS_FOREACH(group, GROUPS_COUNTERS)
		port->read_at[group] = usec_max(port->read_at[group], job->read_at[group]);
	if (job->bank[BANK_MAIN]) {
		port->port_select = job->port_select;
		port->counter_select = job->counter_select;
	}
	for (enum bank_id id = 0; id < BANKS; id++) {
		if (!job->bank[id])
			continue;
		free(port->bank[id]);
		port->bank[id] = job->bank[id];
		job->bank[id] = NULL;
		/* The hardware no longer holds what the saved total lacks, or soon may not. */
		if (job->saw & (SAW_OWN_RESET | SAW_FOREIGN_RESET) || port->bank[id]->clearing)
			persist_now(core, port, id);
		else
			persist_later(core, port, id);
	}
}

static void commit_refusals(struct visit *visit, const struct job *job)
{
	struct port *port = job->port;
	char text[TARGET_TEXT_MAX];

	if (job->refused & ~PAGES_OPTIONAL && !(port->refused & ~PAGES_OPTIONAL))
		core_log(visit->core, true, "%s refuses to give the counters of port %u",
			 target_text(visit->target, text), port->number);
	port->refused |= job->refused;
}

static void commit_job(struct visit *visit, struct job *job)
{
	struct port *port = job->port;

	if (job->link.valid)
		cable_set_link(visit->core, port, &job->link.link, job->read_at[GROUP_LINK]);
	if (job->link_fell) {
		cable_doubt(visit->core, port);
		if (!job->link.valid)
			schedule_want(visit->core, port, BIT(GROUP_LINK));
	}
	commit_refusals(visit, job);
	if (job->revision == port->revision)
		commit_counters(visit, job);
	for (enum bank_id id = 0; id < BANKS; id++)
		free(job->bank[id]);
	*job = (struct job){ .port = port, .groups = job->groups, .revision = port->revision };
}

void commit_visit(struct visit *visit)
{
	struct core *core = visit->core;
	struct target *target = visit->target;

	cable_set_node(core, target, &visit->node);
	if (visit->description_read)
		cable_set_description(core, target, visit->description);
	if (visit->end_read)
		target->end = visit->end;
	visit->description_read = visit->end_read = false;
	if (visit->heard_at)
		target->pma = visit->pma;
	if (target->address.lid == visit->address.lid)
		target->checked_at = visit->checked_at;
	for (unsigned i = 0; i < visit->job_count; i++)
		commit_job(visit, &visit->jobs[i]);
}
