/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "jobs/poll/cadence.h"

#include "jobs/poll/visit.h"

/* A sweep is given a quarter more time than it needs, for discovery, retries and bunching. */
#define WITH_ROOM(time) ((time) + (time) / 4)
#define LINK_TURNS_MAX 6
/* A shorter queue may only mean that this host was busy. */
#define BACKLOG_MIN (3 * SEC)
/* If this many visits have failed, the queue is due to their timeouts and not to the size of the
 * fabric. It ends by itself once their targets count as silent. */
#define BACKLOG_FAILURES 16
/* The most rounds for which a measured need holds, before a shorter interval is tried again. */
#define MEASURE_LASTS_MAX 32

static bool is_left_to_discovery(const struct fabric *fabric, const struct port *port)
{
	bool is_walked = !port->target->found_at || port->target->found_at >= fabric->walked_at[0];

	return port->link.state == LINK_ACTIVE && !port_is_saturated(port, C_LINK_DOWNED) &&
	       is_walked;
}

/*
 * Another shard's node is asked while it is silent, if that matters to this one. Walks may not get
 * to a switch that lives, and SMPs to a node that ignores them are rationed until it answers
 * PerfMgt.
 */
static bool is_awaited(const struct port *port)
{
	const struct target *target = port->target;
	bool is_switch = target->node.type == NODE_SWITCH && !port->excluded;

	return target->subnet && target->failures && (is_switch || port_bars_walks(port));
}

unsigned cadence_groups(const struct fabric *fabric, const struct port *port)
{
	unsigned counters = GROUPS_MAIN | fabric->config->collect;

	if (port->roles & ROLES_NAMED)
		return counters | BIT(GROUP_LINK);
	/*
	 * Discovery reads the links of the ports that it found, but on a large fabric it is slow to
	 * come round. So the sweep reads the few that are not active, to see them come back, the
	 * few whose LinkDowned can no longer show a fall, and those that lie behind a hung switch.
	 */
	if (port->roles)
		return is_left_to_discovery(fabric, port) ? counters : counters | BIT(GROUP_LINK);
	if (!port_is_cabled(port))
		return 0;
	if (is_awaited(port))
		return BIT(GROUP_LINK);
	if (!(port->peer->roles & ROLES_NAMED))
		return 0;
	/* It is only a monitored port's peer, which fetches read unless they are too large. */
	if (fabric->config->listed.count + fabric->locals.count > fabric->config->fresh_limit)
		return BIT(GROUP_TRAFFIC) | BIT(GROUP_LINK);
	return port->target->failures || !link_is_up(&port->link) ? BIT(GROUP_LINK) : 0;
}

/* An active link cannot fall without raising LinkDowned, on which it is read at once. */
static bool link_can_wait(const struct port *port)
{
	return !port->target->self && !port->target->failures &&
	       (!port->link.state || port->link.state == LINK_ACTIVE) &&
	       !port_is_saturated(port, C_LINK_DOWNED);
}

unsigned cadence_groups_due(const struct fabric *fabric, const struct polled *polled,
			    const struct port *port)
{
	const struct cadence *cadence = &fabric->cadence;
	unsigned groups = cadence_groups(fabric, port);
	/* As when the reply was lost at its last turn, or the number of turns has changed. */
	bool overdue =
		fabric->now - port->read_at[GROUP_LINK] > cadence->link_turns * cadence->interval;

	if ((polled->sweeps + port->target->index) % cadence->link_turns && !overdue &&
	    link_can_wait(port))
		groups &= GROUPS_COUNTERS;
	return groups;
}

/* What one sweep takes at the background rates of SMPs and of SA queries. */
struct cost {
	unsigned visits;
	usec_t checks; /* of identity, one for each visit */
	usec_t links, links_in_turn;
};

/* PortInfo, and at most one more: to tell FDR10 from QDR, or for the kind of FEC. */
static unsigned link_queries(const struct fabric *fabric, const struct link *link)
{
	if (link->speed == SPEED_QDR || link->speed == SPEED_FDR10)
		return 2;
	return link_is_up(link) && fabric->config->collect & BIT(GROUP_FEC) ? 2 : 1;
}

static void add_cost(struct poll_job *poll, const struct target *target, struct cost *cost)
{
	const struct local_port *via = target_via(target);
	unsigned groups = 0, links = 0, links_in_turn = 0;

	TARGET_FOREACH_PORT(port, target) {
		unsigned own = cadence_groups(poll->job.fabric, port);

		groups |= own;
		if (own & BIT(GROUP_LINK) && link_can_wait(port))
			links_in_turn += link_queries(poll->job.fabric, &port->link);
		else if (own & BIT(GROUP_LINK))
			links += link_queries(poll->job.fabric, &port->link);
	}
	if (!groups || !via || !via->present || !via->facts.gsi)
		return;
	/* A switch's port 0 is read along with any of its links. */
	if (target->node.type == NODE_SWITCH && links)
		links++;
	else if (target->node.type == NODE_SWITCH && links_in_turn)
		links_in_turn++;

	usec_t gap = engine_gap(asker_avoids_smps(poll->job.asker, via, target) ? MAD_SA : MAD_SMP);

	cost->visits++;
	cost->checks += gap;
	cost->links += links * gap;
	cost->links_in_turn += links_in_turn * gap;
}

static usec_t time_needed(const struct cost *cost, usec_t interval, unsigned link_turns)
{
	usec_t checks = interval < CHECK_LASTS ? cost->checks : 2 * cost->checks;

	return WITH_ROOM(checks + cost->links + cost->links_in_turn / link_turns);
}

/* In steps of half the config's interval, so that a few ports more or less change nothing. */
static usec_t whole_steps(const struct fabric *fabric, usec_t time)
{
	usec_t step = fabric->config->interval / 2;

	return time <= fabric->config->interval ? fabric->config->interval
						: (time + step - 1) / step * step;
}

static void tell(struct poll_job *poll, const char *cause)
{
	const struct fabric *fabric = poll->job.fabric;
	double wanted = usec_seconds(fabric->config->interval);

	if (fabric->cadence.interval == fabric->config->interval) {
		if (complaint_clear(&poll->stretch.complaint))
			JOB_LOG(&poll->job, false, "ports are read every %g s again", wanted);
	} else if (complaint_raise(&poll->stretch.complaint, fabric->now)) {
		JOB_LOG(&poll->job, true,
			"an interval of %g s is too short for %u nodes, %s; ports are read every %g s instead, and infiniband.agent.interval shows any further change. Lengthen \"interval\", or shard",
			wanted, poll->stretch.visits, cause,
			usec_seconds(fabric->cadence.interval));
	}
}

/*
 * One backlog may be a busy moment of this host, so its measure holds only briefly. Each further
 * one holds twice as long, until a long calm at the config's interval.
 */
static void age_measure(struct stretch *stretch, usec_t wanted)
{
	stretch->rounds++;
	if (stretch->measured > wanted && stretch->rounds > stretch->lasts) {
		stretch->measured = stretch->measured * 2 / 3;
		stretch->rounds = 0;
	} else if (stretch->rounds > MEASURE_LASTS_MAX) {
		stretch->measured = 0;
		stretch->rounds = stretch->lasts = 0;
	}
}

/* The interval shrinks by at most a third in each round, and the turns by at most one. Otherwise
 * readings taken at the old cadence would at once count as stale. */
void cadence_plan(struct poll_job *poll)
{
	struct fabric *fabric = poll->job.fabric;
	struct stretch *stretch = &poll->stretch;
	struct cadence was = fabric->cadence, is = { .link_turns = 1 };
	struct cost cost = { 0 };

	ARRAY_FOREACH(target, fabric->targets)
		add_cost(poll, *target, &cost);
	stretch->visits = cost.visits;
	age_measure(stretch, fabric->config->interval);
	is.interval = whole_steps(fabric, usec_max(stretch->measured, was.interval * 2 / 3));
	while (time_needed(&cost, is.interval, LINK_TURNS_MAX) > is.interval)
		is.interval = whole_steps(fabric, time_needed(&cost, is.interval, LINK_TURNS_MAX));
	while (is.link_turns + 1 < was.link_turns ||
	       time_needed(&cost, is.interval, is.link_turns) > is.interval)
		is.link_turns++;
	is.link_lifetime =
		2 * usec_max(is.link_turns * is.interval,
			     is.link_turns < was.link_turns ? was.link_turns * was.interval : 0);
	fabric_set_cadence(fabric, is);
	tell(poll, "at the rate that the agent allows itself");
}

void cadence_watch(struct poll_job *poll)
{
	struct fabric *fabric = poll->job.fabric;
	struct stretch *stretch = &poll->stretch;
	struct backlog *backlog = &stretch->backlog;
	struct cadence is = fabric->cadence;
	usec_t lasted = fabric->now - backlog->since;

	if (TAILQ_EMPTY(&poll->queue[PRIORITY_STEADY]) || !backlog->since ||
	    backlog->failed >= BACKLOG_FAILURES) {
		*backlog = (struct backlog){ .since = TAILQ_EMPTY(&poll->queue[PRIORITY_STEADY])
							      ? 0
							      : fabric->now };
		return;
	}
	if (lasted < usec_max(is.interval / 2, BACKLOG_MIN) || !backlog->visited)
		return;

	/* Visits have gone as fast as they can all this while, which shows how long all take. */
	usec_t needed = WITH_ROOM(lasted * stretch->visits / backlog->visited);

	*backlog = (struct backlog){ .since = fabric->now };
	if (needed <= is.interval)
		return;
	/* Doubling keeps ahead of staleness, and one stall does not slow the sweep for long. */
	is.interval = stretch->measured = whole_steps(fabric, usec_min(needed, 2 * is.interval));
	is.link_lifetime = usec_max(is.link_lifetime, 2 * is.interval * is.link_turns);
	stretch->rounds = 0;
	if (stretch->lasts < MEASURE_LASTS_MAX)
		stretch->lasts = stretch->lasts ? 2 * stretch->lasts : 1;
	fabric_set_cadence(fabric, is);
	tell(poll, "as slowly as they answer");
}
