/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds the agent's findings against what is true at a site. docs/internals/testing.md lists the
 * times. */
#include "site.h"

/* A node that is back may go on standing for its links, and its restart for their drops. */
#define ABSORBS (2 * MINUTE)
#define EXCUSES (10 * MINUTE)
/* Longer than any bounce. Between readings, it may seem to last the minute of a reboot. */
#define LONG_OUTAGE (15 * SEC)

/* Within which a change of state gets its finding, or loses it. */
static usec_t state_time(const struct site *site)
{
	return 5 * site->interval + 10 * SEC;
}

static usec_t time_allowed(const struct site *site, enum finding_cause cause)
{
	if (cause == CAUSE_FLAPPING)
		return site->drops_limit * FLAP_PERIOD + state_time(site);
	/* They wait until it is known that no link nearby has dropped. */
	if (cause == CAUSE_DISCARDS)
		return 2 * state_time(site);
	if (cause == CAUSE_INACTIVE)
		return ABSORBS + state_time(site);
	if (cause == CAUSE_CONGESTED)
		return MINUTE + state_time(site);
	/* A link that loses a lane is down for some seconds first. */
	return state_time(site) + (cause == CAUSE_DEGRADED ? 12 * SEC : 0);
}

/* Whether a query by LID gets there and is answered. */
static bool answers(const struct site *site, struct sim_port *port)
{
	ARRAY_FOREACH(local, site->sim->locals)
		if (sim_connected((*local)->port, port) && !port->node->silent)
			return true;
	return false;
}

static bool is_own(const struct site *site, const struct sim_port *port)
{
	return site_box(site, port) == site->boxes.at;
}

/* From the outside: no link is seen up, and one is seen down. */
static bool looks_down(const struct site *site, const struct box *box)
{
	bool seen_down = false;

	ARRAY_FOREACH(node, box->nodes) {
		SIM_FOREACH_PORT(port, *node) {
			struct sim_port *far_end = sim_far_end(port);

			if (!far_end || !answers(site, far_end))
				continue;
			if (port->peer && !port->inactive)
				return false;
			seen_down |= !port->peer;
		}
	}
	return seen_down;
}

/* How many of its links are down, or have been within this time. *all: whether that is all. */
static unsigned count_fallen(const struct site *site, const struct box *box, usec_t within,
			     bool *all)
{
	unsigned fallen = 0;

	*all = true;
	ARRAY_FOREACH(node, box->nodes) {
		SIM_FOREACH_PORT(port, *node) {
			if (!sim_far_end(port))
				continue;
			if (!port->peer || (port->link_changed_at > SIM_EPOCH &&
					    site->sim->now - port->link_changed_at < within))
				fallen++;
			else
				*all = false;
		}
	}
	return fallen;
}

static void note_box(struct site *site, struct box *box)
{
	usec_t now = site->sim->now;
	bool all;

	box->unseen |= box->restarting && !site->sim->monitor;
	if (!looks_down(site, box))
		box->down_since = 0;
	else if (!box->down_since)
		box->down_since = now;
	if (box->restarting || box->down_since)
		box->down_at = now;
	if (box->is_switch && (box->restarting || box->unheard)) {
		box->unheard_at = now;
		box->unheard = box->restarting || !answers(site, box->nodes.at[0]->port);
	}
	/* Both are what a restart looks like. A drop is weighed some intervals after it happens. */
	if ((box->down_since && now - box->down_since > LONG_OUTAGE) ||
	    (count_fallen(site, box, ABSORBS + 4 * site->interval, &all) > 1 && all))
		box->seemed_restarted_at = now;
	if (box->nodes.at[0]->silent)
		box->silent_at = now;
}

static void note_reason(struct site *site, struct wire *wire, enum finding_cause cause, bool holds)
{
	if (holds)
		wire->reason_at[cause] = usec_max(wire->reason_at[cause], site->sim->now);
}

static void note_wire(struct site *site, struct wire *wire)
{
	const struct box *host = site_box(site, wire->b);
	bool restarting =
		site_box(site, wire->a)->restarting || site_box(site, wire->b)->restarting;
	bool cable_out =
		!wire->a->peer && (!restarting || wire->pulled || wire->flaps || wire->blipped);

	/* The agent cannot tell its own cable from the switch behind it. */
	note_reason(site, wire, CAUSE_DOWN, cable_out || (!wire->a->peer && is_own(site, wire->b)));
	/* Nor can it see that switch restart, through a link that never becomes active. */
	if (wire->stuck && restarting && is_own(site, wire->b))
		wire->reason_at[CAUSE_FLAPPING] = NEVER;
	/* Only its length would have shown this reboot. */
	if (host->restarting && host->unseen && !host->is_switch && !host->clears &&
	    !host->nameless)
		wire->reason_at[CAUSE_FLAPPING] = NEVER;
	/* A drop that begins or ends out of sight may have lasted as long as a reboot does. */
	if (site->sim->monitor && (answers(site, wire->a) || answers(site, wire->b)))
		wire->in_sight_at = site->sim->now;
	else if (wire->flaps && site->sim->now - wire->in_sight_at > LONG_OUTAGE)
		wire->seemed_restarted_at = site->sim->now;
	note_reason(site, wire, CAUSE_UNREACHABLE, wire->a->node->silent || wire->b->node->silent);
	note_reason(site, wire, CAUSE_INACTIVE,
		    wire->a->inactive &&
			    site->sim->now - wire->inactive_since > 2 * site->interval);
}

static bool is_lately(const struct site *site, usec_t at)
{
	return at && site->sim->now - at <= state_time(site);
}

static bool is_saturated(const struct sim_port *port)
{
	for (enum counter c = 0; c < C_XMT_UPKTS; c++)
		if (!sim_is_wide(port, c) && port->counter[c].truth >= sim_narrow_max(c))
			return true;
	return false;
}

static bool has_reason(const struct site *site, const struct finding *finding)
{
	const struct sim_port *port = sim_subject(site->sim, finding);

	if (finding->cause == CAUSE_SM_CHANGED)
		return site->manager_moved_at;
	if (finding->cause == CAUSE_SM_DOWN)
		return is_lately(site, site->manager_lost_at);
	if (!port)
		return false;
	if (finding->subject.kind != SUBJECT_LINK)
		return is_lately(site, finding->cause == CAUSE_UNREACHABLE
					       ? site_box(site, port)->silent_at
					       : site_box(site, port)->down_at);

	const struct wire *wire = site_wire(site, port);

	if (wire && finding->cause == CAUSE_SATURATED)
		return is_saturated(wire->a) || is_saturated(wire->b);
	return wire && is_lately(site, wire->reason_at[finding->cause]);
}

void verdicts_opened(void *context, const struct finding *finding)
{
	struct site *site = context;

	if (!has_reason(site, finding))
		sim_violate(site->sim, "a false alarm: %s: %s: %s", causes[finding->cause].name,
			    finding->text[FINDING_WHERE], finding->text[FINDING_WHAT]);
}

void verdicts_expect(struct site *site, enum finding_cause cause, struct sim_port *port)
{
	*ARRAY_ADD(site->expected) =
		(struct owed){ cause, port, site->sim->now, site->sim->now, false };
}

void verdicts_forget(struct site *site, enum finding_cause cause, const struct sim_port *port)
{
	for (size_t i = site->expected.count; i--;)
		if (site->expected.at[i].cause == cause && site->expected.at[i].port == port)
			site->expected.at[i] = site->expected.at[--site->expected.count];
}

/*
 * A cable that is all that shows of a host or a switch cannot be told from the box itself. Nor can
 * a box that comes back hung be told, at first, from one that is still booting.
 */
static bool is_met(const struct site *site, const struct owed *expected)
{
	const struct sim *sim = site->sim;
	const struct wire *wire = expected->port ? site_wire(site, expected->port) : NULL;

	if (sim_is_open(sim, expected->cause, expected->port))
		return true;
	if ((expected->cause != CAUSE_DOWN && expected->cause != CAUSE_UNREACHABLE) || !wire)
		return false;

	struct sim_port *ends[] = { wire->a, wire->b };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		const struct box *box = site_box(site, ends[i]);

		if (box->down_at &&
		    sim->now - usec_max(box->down_at, site->agent_started_at) <
			    ABSORBS + state_time(site) &&
		    sim_is_open(sim, box->is_switch ? CAUSE_SWITCH_DOWN : CAUSE_HOST_DOWN, ends[i]))
			return true;
	}
	return false;
}

static bool hides(const struct site *site, const struct sim_port *end, usec_t lasts)
{
	const struct box *box = site_box(site, end);

	/* An agent that was dead learns of the restart when it starts, and not when that was. */
	usec_t known_at = usec_max(box->restarted_at, box->unseen ? site->agent_started_at : 0);

	/* Nor does it learn that a switch is back while it has no way there. */
	known_at = usec_max(known_at, box->unheard_at);
	return box->restarting || (box->restarted_at && site->sim->now - known_at < lasts);
}

static bool is_within(const struct site *site, usec_t at, usec_t lasts)
{
	return at && site->sim->now - at < lasts;
}

static bool seems_restarted(const struct site *site, const struct sim_port *end, usec_t lasts)
{
	return is_within(site, site_box(site, end)->seemed_restarted_at, lasts);
}

/* Whether a switch that is not the agent's own leaf has a link to something that answers. */
static bool is_switch_in_sight(const struct site *site, struct sim_node *node)
{
	SIM_FOREACH_PORT(port, node) {
		struct sim_port *far_end = sim_far_end(port);

		/* A cable that is out shows nothing of the switch behind it. */
		if (far_end && !is_own(site, far_end) && answers(site, far_end) &&
		    !site_wire(site, port)->pulled && !hides(site, far_end, ABSORBS) &&
		    (!node->silent || (port->peer && !port->inactive)))
			return true;
	}
	return false;
}

static bool is_link_in_sight(const struct site *site, const struct owed *expected)
{
	struct sim_port *port = expected->port, *far_end = sim_far_end(port);
	usec_t lasts = expected->cause == CAUSE_FLAPPING ? EXCUSES : ABSORBS;
	bool all;

	if (hides(site, port, lasts) || hides(site, far_end, lasts))
		return false;
	if (expected->cause != CAUSE_DOWN &&
	    (seems_restarted(site, port, lasts) || seems_restarted(site, far_end, lasts)))
		return false;
	if (expected->cause == CAUSE_DISCARDS &&
	    (count_fallen(site, site_box(site, port), SEC, &all) ||
	     count_fallen(site, site_box(site, far_end), SEC, &all)))
		return false;
	switch (expected->cause) {
	case CAUSE_INACTIVE:
		return is_lately(site, site->manager_lost_at)
			       ? false
			       : answers(site, port) || answers(site, far_end);
	case CAUSE_FLAPPING:
		if (site->manager_dead ||
		    (!expected->met &&
		     is_within(site, site_wire(site, port)->seemed_restarted_at, EXCUSES)))
			return false;
		/* fall through */
	case CAUSE_DOWN:
		return answers(site, port) || answers(site, far_end);
	case CAUSE_UNREACHABLE:
		return answers(site, far_end) && port->peer && !port->inactive;
	default:
		return answers(site, port) && answers(site, far_end) && port->peer &&
		       !port->inactive;
	}
}

/* Whether nothing else that is wrong, or is restarting, stands between the agent and the fault. */
static bool is_in_sight(const struct site *site, const struct owed *expected)
{
	/* No walk passes a switch that has hung. */
	ARRAY_FOREACH(node, site->sim->nodes)
		if ((*node)->silent && (*node)->type == NODE_SWITCH &&
		    expected->port != (*node)->port)
			return false;
	if (!expected->port) {
		ARRAY_FOREACH(local, site->sim->locals)
			if (!(*local)->port->peer || (*local)->port->inactive)
				return false;
		return true;
	}
	if (expected->port->number)
		return is_link_in_sight(site, expected);
	return is_switch_in_sight(site, expected->port->node) &&
	       (expected->cause == CAUSE_SWITCH_DOWN || !hides(site, expected->port, ABSORBS));
}

/*
 * While the agent turns to another local port, the witnesses to a silence time out too. It needs
 * the subnet manager for that, and without one it cannot finish.
 */
static usec_t failed_over_at(const struct site *site)
{
	usec_t at = 0;

	ARRAY_FOREACH(local, site->sim->locals) {
		at = usec_max(at, (*local)->port->link_changed_at);
		if (!(*local)->port->peer)
			at = usec_max(at, site->manager_lost_at);
	}
	return at;
}

/* Once it is open, neither a restart of the agent, lost MADs nor the clock may close it. */
static void check_expectation(struct site *site, struct owed *expected)
{
	struct sim *sim = site->sim;
	const struct sim_port *port = expected->port;
	bool in_sight = is_in_sight(site, expected), was_met = expected->met;
	bool overdue = sim->now - expected->from > time_allowed(site, expected->cause);

	if (!in_sight || !sim->monitor || sim->faults.loss)
		expected->from = sim->now;
	if (expected->cause == CAUSE_UNREACHABLE)
		expected->from = usec_max(expected->from, failed_over_at(site));
	if (!in_sight)
		expected->met = false;
	if (!in_sight || !sim->monitor)
		return;
	expected->met = is_met(site, expected) && (overdue || was_met);
	/* Which shard has the finding is left open, and the promise is checked on both together. */
	if ((was_met || (overdue && !sim->faults.loss)) && !expected->met && !site->shard)
		sim_violate(sim, "a missed fault: %s %s at %s:%u", causes[expected->cause].name,
			    was_met ? "has closed" : "is not open",
			    port ? port->node->description : "the subnet", port ? port->number : 0);
}

static void note_faulty(struct site *site, const struct box *box)
{
	ARRAY_FOREACH(wire, site->wires)
		if (site_box(site, wire->a) == box || site_box(site, wire->b) == box)
			wire->faulty_at = site->sim->now;
}

/*
 * A bad state forbids "healthy" whether or not the agent can see it. Counts are another matter,
 * since the limits themselves excuse those that come with a restart.
 */
static void note_fault(struct site *site, const struct owed *expected)
{
	enum finding_cause cause = expected->cause;
	bool counted = cause == CAUSE_FLAPPING || cause == CAUSE_ERRORS ||
		       cause == CAUSE_DISCARDS || cause == CAUSE_CONGESTED;
	usec_t now = site->sim->now;

	if (now - (counted ? expected->from : expected->began) <= time_allowed(site, cause))
		return;
	if (!expected->port)
		site->subnet_faulty_at = now;
	else if (expected->port->number)
		site_wire(site, expected->port)->faulty_at = now;
	else
		note_faulty(site, site_box(site, expected->port));
}

static bool is_troubled(const struct site *site)
{
	const struct sim *sim = site->sim;
	bool troubled = !sim->monitor || sim->faults.loss || site->expected.count ||
			site->manager_lost_at == sim->now;

	ARRAY_FOREACH(box, site->boxes)
		troubled |= box->restarting;
	ARRAY_FOREACH(wire, site->wires) {
		troubled |= !wire->a->peer || wire->a->inactive;
		for (enum finding_cause cause = 0; cause < CAUSE_NONE; cause++)
			troubled |= wire->reason_at[cause] == NEVER;
	}
	return troubled;
}

void verdicts_check(struct site *site)
{
	struct sim *sim = site->sim;

	ARRAY_FOREACH(local, sim->locals)
		if (!sim->manager[0].running || sim->manager[0].port->node->silent ||
		    (*local)->port->inactive ||
		    !sim_connected((*local)->port, sim->manager[0].port))
			site->manager_lost_at = sim->now;
	ARRAY_FOREACH(box, site->boxes)
		note_box(site, box);
	ARRAY_FOREACH(wire, site->wires)
		note_wire(site, wire);
	ARRAY_FOREACH(expected, site->expected) {
		check_expectation(site, expected);
		note_fault(site, expected);
	}
	ARRAY_FOREACH(box, site->boxes) {
		bool is_off;

		count_fallen(site, box, 0, &is_off);
		if (is_off && box->down_since && sim->now - box->down_since > state_time(site))
			note_faulty(site, box);
	}
	if (is_troubled(site))
		site->troubled_until = sim->now + state_time(site);
	sim_check_judged(sim);
}

bool verdicts_are_in(const struct site *site)
{
	ARRAY_FOREACH(action, site->agenda)
		if (action->act != fault_recur && action->act != link_rise &&
		    action->act != manager_sweep)
			return false;
	/* One fault may hide another for good. Both shards must meet the same history. */
	ARRAY_FOREACH(expected, site->expected)
		if (site->shard ? site->sim->now - expected->began <
					  time_allowed(site, expected->cause) + MINUTE
				: !expected->met && site->sim->now - SIM_EPOCH < 15 * MINUTE)
			return false;
	return true;
}

void verdicts_expect_calm(struct site *site)
{
	struct sim *sim = site->sim;

	sim_run(sim, state_time(site));
	sim_expect_no_state_finding(sim);
	sim_run(sim, site->interval);
	verdicts_check(site);
	for (int i = 0; i < 3; i++)
		promise_check(site);
	if (site->shard)
		return;
	/* Discards are not repaired, and may have come into sight only with the repairs. */
	ARRAY_FOREACH(wire, site->wires)
		if (wire->reason_at[CAUSE_DISCARDS] &&
		    judge_count_links(monitor_judge(sim->monitor)).unjudged)
			sim_run(sim, ABSORBS + state_time(site));

	struct link_counts counts = judge_count_links(monitor_judge(sim->monitor));

	if (counts.links != site->wires.count || counts.unjudged)
		sim_violate(sim, "of %zu links, the agent knows %zu and has not judged %zu",
			    site->wires.count, counts.links, counts.unjudged);
	if (judge_wide_doubts(monitor_judge(sim->monitor)))
		sim_violate(sim, "the agent still doubts its verdict");
}
