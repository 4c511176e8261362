/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be said of findings amid random counts and faults: each needs something to point to. */
#include "history.h"

static bool has_counted(const struct sim_port *port, enum finding_cause cause)
{
	for (enum counter c = 0; c < COUNTERS; c++) {
		const struct sim_counter *counter = &port->counter[c];
		enum finding_cause shows = c == C_LINK_DOWNED			 ? CAUSE_FLAPPING
					   : c == C_XMT_DISCARDS		 ? CAUSE_DISCARDS
					   : c == C_XMT_WAIT			 ? CAUSE_CONGESTED
					   : c >= C_XMT_BYTES && c <= C_RCV_PKTS ? CAUSE_NONE
										 : CAUSE_ERRORS;

		if (cause == CAUSE_VIOLATIONS && (c == C_ERR_XMTCONSTR || c == C_ERR_RCVCONSTR))
			shows = cause;
		if (cause == CAUSE_BER && (c == C_FEC_UNCORR_BLOCK || c >= C_FEC_UNCORR_LANE))
			shows = cause;
		if (cause == CAUSE_SATURATED ? counter->truth >= sim_narrow_max(c)
					     : cause == shows && counter->changed_at > SIM_EPOCH)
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
