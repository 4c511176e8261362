/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes what a visit has staged count, now that the LID is known to be the target's. */
#include "jobs/poll/visit.h"

#define PERIOD_MIN (50 * MSEC)
#define BURST_PERIOD_MIN SEC
#define SA_LAG_MAX (30 * SEC) /* three of OpenSM's sweeps */
#define PACKET_BYTES_MIN 24
#define UNKNOWN_BANDWIDTH 12500000000 /* 4x EDR; faster ports all have 64-bit counters */

static double headroom(const struct fabric *fabric, enum counter counter)
{
	return counter_max(counter) - fabric->hiwat[counter];
}

/*
 * Half the time in which a counter just under its hiwat could saturate: at the link's rate for
 * traffic, and at the rate just seen for the others.
 */
static usec_t narrow_period(const struct visit *visit, const struct task *task)
{
	const struct fabric *fabric = visit->fabric;
	const struct port *port = task->port;
	const struct packed_bank *old = port->bank[BANK_MAIN];
	const struct bank *bank = task->staged.bank[BANK_MAIN];
	double bandwidth =
		port->link.state ? (double)link_bandwidth(&port->link) : UNKNOWN_BANDWIDTH;
	double period = (double)fabric->cadence.interval,
	       elapsed = (double)(task->basic_at - task->own->basic_at);

	BITS_FOREACH(c, bank->known & ~bank->wide & ~bank->sysfs) {
		double limit = period;

		if (counter_table[c].group == GROUP_TRAFFIC && bandwidth > 0) {
			limit = headroom(fabric, c) *
				(c <= C_RCV_BYTES ? WORD_BYTES : PACKET_BYTES_MIN) / bandwidth *
				(double)SEC / 2;
		} else if (task->own->basic_at && bank->tally[c].total > bank_total(old, c)) {
			limit = headroom(fabric, c) /
				(double)(bank->tally[c].total - bank_total(old, c)) * elapsed / 2;
			limit = limit < (double)BURST_PERIOD_MIN ? (double)BURST_PERIOD_MIN : limit;
		}
		period = limit < period ? limit : period;
	}
	return usec_max((usec_t)period, PERIOD_MIN);
}

/* Narrow counters that could saturate within an interval are read sooner than the sweep would. */
static void plan_narrow_read(const struct visit *visit, const struct task *task)
{
	if (!visit->resetting) {
		usec_t period = fabric_allows_reset(visit->fabric, task->port)
					? narrow_period(visit, task)
					: NEVER;

		task->own->narrow_at =
			period < visit->fabric->cadence.interval ? task->basic_at + period : 0;
	}
	task->own->basic_at = task->basic_at;
}

static void commit_refusals(struct visit *visit, const struct task *task)
{
	unsigned required = ~(unsigned)ATTRIBUTES_OPTIONAL;
	char text[TARGET_TEXT_MAX];

	if (task->refused & required && !(task->own->refused & required))
		JOB_LOG(&visit->poll->job, true, "%s refuses to give the counters of port %u",
			target_text(visit->target, text), task->port->number);
	task->own->refused |= task->refused;
}

/*
 * The SA gives what the manager saw in its last sweep. Against a fresh word of the far end, that
 * would make a second drop of one outage.
 */
static bool is_belied_by_peer(const struct visit *visit, const struct task *task)
{
	const struct fabric *fabric = visit->fabric;
	const struct port *peer = task->port->peer;

	if (!visit_uses_sa(visit) || !port_is_cabled(task->port) || !peer->link.state)
		return false;

	const struct local_port *via = target_via(peer->target);

	if (!via || peer->target->failures ||
	    asker_avoids_smps(visit->poll->job.asker, via, peer->target))
		return false;
	return link_is_up(&peer->link) != link_is_up(&task->link.link) &&
	       fabric->now - peer->read_at[GROUP_LINK] < 2 * fabric->cadence.interval;
}

static void commit_link(struct visit *visit, const struct task *task)
{
	usec_t now = visit->fabric->now, *since = &task->own->belied_since;

	if (!is_belied_by_peer(visit, task))
		*since = 0;
	else if (!*since)
		*since = now;
	/* If the SA keeps to its word for longer, the cable now leads elsewhere. */
	if (*since && now - *since < SA_LAG_MAX)
		fabric_doubt_link(visit->fabric, task->port->peer);
	else
		fabric_set_link(visit->fabric, task->port, &task->link.link,
				task->staged.read_at[GROUP_LINK]);
}

static void commit_task(struct visit *visit, struct task *task)
{
	struct fabric *fabric = visit->fabric;
	const struct port *port = task->port;

	if (task->link.valid && !port_is_multi_plane(port))
		commit_link(visit, task);
	if (task->link_fell) {
		fabric_doubt_peer(fabric, port);
		if (!task->link.valid)
			fabric_doubt_link(fabric, port);
	}
	commit_refusals(visit, task);
	if (task->staged.revision == port->revision) {
		reset_judge(visit, task, task->staged.saw);
		if (task->basic_at)
			plan_narrow_read(visit, task);
	}
	fabric_set_counters(fabric, port, &task->staged);
	/* The visit may go on to reset counters, with the same tasks. */
	*task = (struct task){ .port = port,
			       .own = task->own,
			       .groups = task->groups,
			       .link.next = LINK_READ,
			       .staged.revision = port->revision };
}

void commit_visit(struct visit *visit)
{
	const struct target *target = visit->target;
	struct polled *polled = visit->polled;
	struct fabric *fabric = visit->fabric;

	if (visit->node.port_guid)
		fabric_set_node(fabric, target, &visit->node);
	if (visit->description_read)
		fabric_set_description(fabric, target, visit->description);
	if (visit->end_read)
		fabric_set_end_port(fabric, target, &visit->end);
	visit->description_read = visit->end_read = false;
	if (visit->heard_at && visit->pma.known)
		fabric_set_pma_caps(fabric, target, visit->pma.caps);
	if (visit->heard_at && visit->pma_epoch == polled->pma_epoch)
		polled->pma = visit->pma;
	if (target->address.lid == visit->address.lid)
		polled->checked_at = visit->checked_at;
	VISIT_FOREACH_TASK(task, visit)
		commit_task(visit, task);
}
