/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be said of findings amid random counts and faults: each needs something to point to. */
#include "history.h"

/* As docs/reference/limits.md has it. No other counter gives any finding, unless it saturates. */
static bool shows(enum counter counter, enum finding_cause cause)
{
	bool is_lost_block = counter == C_FEC_UNCORR_BLOCK || counter >= C_FEC_UNCORR_LANE;

	switch (counter) {
	case C_ERR_SYM:
	case C_LINK_RECOVERS:
	case C_ERR_RCV:
	case C_ERR_LOCALINTEG:
	case C_ERR_EXCESS_OVR:
		return cause == CAUSE_ERRORS;
	case C_LINK_DOWNED:
		return cause == CAUSE_FLAPPING;
	case C_XMT_DISCARDS:
		return cause == CAUSE_DISCARDS;
	case C_XMT_WAIT:
		return cause == CAUSE_CONGESTED;
	case C_ERR_XMTCONSTR:
	case C_ERR_RCVCONSTR:
		return cause == CAUSE_VIOLATIONS;
	default:
		return is_lost_block && (cause == CAUSE_ERRORS || cause == CAUSE_BER);
	}
}

static bool has_counted(const struct sim_port *port, enum finding_cause cause)
{
	for (enum counter c = 0; c < COUNTERS; c++) {
		const struct sim_counter *counter = &port->counter[c];

		if (cause == CAUSE_SATURATED ? counter->truth >= sim_narrow_max(c)
					     : shows(c, cause) && counter->changed_at > SIM_EPOCH)
			return true;
	}
	return false;
}

/* Discovery finds a node's new LID by a directed route, and none passes a switch that has hung. */
static bool has_moved_unseen(const struct history *history, const struct sim_port *port)
{
	if (!history->discovers || sim_end((struct sim_port *)port)->lid_changed_at <= SIM_EPOCH)
		return false;
	ARRAY_FOREACH(node, history->sim->nodes)
		if ((*node)->type == NODE_SWITCH && (*node)->was_silent)
			return true;
	return false;
}

static bool is_to_blame(const struct history *history, const struct sim_port *port,
			enum finding_cause cause)
{
	switch (cause) {
	case CAUSE_DOWN:
	case CAUSE_HOST_DOWN:
	case CAUSE_SWITCH_DOWN:
	case CAUSE_DEGRADED:
		return port->link_changed_at > SIM_EPOCH;
	case CAUSE_UNREACHABLE:
		/* A node that no walk has met cannot be asked whether it is hung or has a key. */
		if (history->locked && history->discovers && sim_record((struct sim_port *)port) &&
		    !port_is_cabled(sim_record((struct sim_port *)port)))
			return true;
		return port->node->was_silent || history->obstructed ||
		       has_moved_unseen(history, port);
	default:
		return has_counted(port, cause);
	}
}

static bool has_reason(const struct history *history, const struct finding *finding)
{
	const struct sim_port *subject = sim_subject(history->sim, finding);

	if (finding->subject.kind == SUBJECT_SUBNET)
		return history->obstructed || history->sim->manager[0].port->node->was_silent;
	if (!subject)
		return false;
	SIM_FOREACH_PORT(port, subject->node) {
		if (finding->subject.kind == SUBJECT_LINK && port != subject)
			continue;
		if (is_to_blame(history, port, finding->cause))
			return true;
		ARRAY_FOREACH(peer, port->peers)
			if (is_to_blame(history, *peer, finding->cause))
				return true;
	}
	return false;
}

void findings_opened(void *context, const struct finding *finding)
{
	const struct history *history = context;

	if (!has_reason(history, finding))
		sim_violate(history->sim, "a false alarm: %s: %s: %s", causes[finding->cause].name,
			    finding->text[FINDING_WHERE], finding->text[FINDING_WHAT]);
}
