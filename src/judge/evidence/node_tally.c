/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums up what the links of a switch or host show, and follows a node that is down. */
#include "judge/judge_private.h"

static bool is_up_since(const struct port_view *end, usec_t since)
{
	return end->state > STATE_DOWN && (!end->state_at || end->state_at > since);
}

static bool is_answering(const struct port_view *end)
{
	return !end->cut_off && end->heard_at && end->reach <= REACH_ANSWERS;
}

/* A walk hears a switch before a visit reads the counters that would show its restart. */
static bool may_be_booting(const struct judge *judge, const struct port_view *end)
{
	return end->is_switch && end->overdue && !end->cut_off && end->heard_at &&
	       judge_now(judge) - end->heard_at < settling_time(&judge->moment);
}

static void count_fall(struct node_case *seen, const struct link_ends *link,
		       const struct port_view *far, usec_t since)
{
	seen->down++;
	seen->down_since = seen->down_since ? usec_min(seen->down_since, since) : since;
	seen->all_down_since = usec_max(seen->all_down_since, since);
	if (link->count == 2 && !far->is_local && is_answering(far)) {
		seen->witnessed_down++;
		seen->fallen[0] = link->port[0];
		seen->fallen[1] = link->port[1];
	}
}

/* The links of such a switch are down for its own reasons, and say nothing of their far ends. */
static bool hides(const struct judge *judge, const struct port_view *end)
{
	return end_is_of_lost_switch(judge, end) || (end->is_switch && end_is_booting(judge, end));
}

static void count_state(const struct judge *judge, struct node_case *seen,
			const struct link_ends *link, unsigned end, usec_t down_since)
{
	const struct port_view *own = &link->end[end], *far = &link->end[!end];
	usec_t since = usec_max(seen->times.fell_at, own->heard_at);

	seen->to_lost_switch +=
		link->state == STATE_DOWN && far->is_switch && far->reach >= REACH_FAILING;
	if (link->state == STATE_DOWN && hides(judge, far)) {
		seen->hidden++;
		seen->down_behind = true;
	} else if (link->state == STATE_DOWN) {
		seen->may_be_booting |= may_be_booting(judge, own) || may_be_booting(judge, far);
		/* Another shard's link has no evidence here, and is taken to have fallen with ours.
		 */
		if (!down_since)
			down_since = seen->times.fell_at ? seen->times.fell_at : judge_now(judge);
		count_fall(seen, link, far, down_since);
	} else if (is_up_since(own, since) || is_up_since(far, since)) {
		seen->up++;
	} else if (link->count == 2 && is_answering(far)) {
		seen->stale++;
	} else if (own->reach != REACH_ANSWERS) {
		/* With no far end, its cable has gone to its replacement. */
		seen->hidden += link->count < 2 || end_is_of_lost_switch(judge, far) ||
				far->reach >= REACH_FAILING;
	}
}

static void count_evidence(struct node_case *seen, const struct link_evidence *evidence,
			   const struct link_ends *link, unsigned end)
{
	const struct link_times *times = &evidence->times;

	seen->up_at = usec_max(usec_max(seen->up_at, times->up_at),
			       usec_max(times->inactive_at, times->failed_at));
	if (link->state == STATE_DOWN && is_answering(&link->end[!end]))
		seen->cut_off_at = usec_max(seen->cut_off_at, times->cut_off_at);
	seen->may_be_booting |= link->state == STATE_DOWN &&
				link->end[!end].role == PORT_ELSEWHERE &&
				!is_past(seen->moment, times->sighted_at, SIGHTED_FOR);
	/* The adapters of a host that hangs fall silent within an interval of each other. */
	seen->unwitnessed |= link->end[end].reach == REACH_SILENT &&
			     !(is_past(seen->moment, times->unwitnessed_at, SILENT_FOR) &&
			       is_past(seen->moment, times->silent_since, 1));
	if (link_silent_end(seen->moment, &evidence->times, link) == (int)end) {
		seen->ripe_silence = true;
		seen->silent_since = evidence->times.silent_since;
	}
	if (restarts_unconfirmed(evidence) >= UNCONFIRMED_RESTARTS_MAX) {
		seen->restless++;
		seen->restless_since = evidence->restarts.at->at;
	} else {
		seen->nearly_restless |= evidence->restarts.count >= UNCONFIRMED_RESTARTS_MAX;
	}
}

void node_tally(struct judge *judge, struct node_evidence *node, struct node_case *seen)
{
	struct link_ends link;
	unsigned end;

	*seen = (struct node_case){ .moment = &judge->moment,
				    .is_switch = node->subject.kind == SUBJECT_SWITCH,
				    .booting = node_is_booting(judge, node),
				    .times = node->times };
	MEMBER_FOREACH(port, judge, node->subject) {
		judge->tallied++;
		if (!member_look(judge, port, &link, &end))
			continue;

		const struct port_view *own = &link.end[end];
		const struct link_evidence *evidence = evidence_find(judge, &link);

		seen->links++;
		seen->port = port;
		seen->local |= own->is_local;
		seen->booting |= end_is_new(seen->moment, own);
		seen->cut_off |= own->cut_off;
		seen->failing |= own->reach >= REACH_FAILING;
		seen->discovered |= own->is_discovered;
		seen->elsewhere |= own->role == PORT_ELSEWHERE;
		seen->heard_at = usec_max(seen->heard_at, own->heard_at);
		/* A duplicate shows that the node is there, and has a finding of its own. */
		if ((link.state == STATE_ACTIVE && own->reach <= REACH_ANSWERS) ||
		    link_has_duplicate(&link))
			seen->sound++;
		else if (link.end->role == PORT_ELSEWHERE && link.state != STATE_DOWN)
			seen->foreign++;
		seen->silent += link.state != STATE_DOWN && own->reach == REACH_SILENT;
		count_state(judge, seen, &link, end, evidence ? evidence->times.down_since : 0);
		if (evidence)
			count_evidence(seen, evidence, &link, end);
	}
	/* A host's time to show that it is alive begins when its switch stops standing for it. */
	if (seen->down_behind && !seen->down && !seen->is_switch)
		seen->times.fell_at = node->times.fell_at = judge_now(judge);
}

/* A node that was back for just a moment may have been heard over a link that was never seen up. */
static bool is_gone_again(const struct node_case *seen)
{
	bool may_be_up = seen->up || seen->sound || seen->stale;

	return seen->failing && (seen->down || seen->down_behind) && !may_be_up;
}

/* The node may also have been down while it was out of sight, or the agent was not running. */
static usec_t time_down(const struct judge *judge, const struct node_evidence *node,
			const struct kept_finding *entry)
{
	usec_t from = node->missed_from ? usec_min(node->missed_from, entry->changed_at)
					: entry->changed_at;

	if (entry->changed_at <= judge->moment.started_at)
		from = usec_min(from, entry->finding.since - judge->findings.wall_offset);
	return (node->times.back_since ? node->times.back_since : judge_now(judge)) - from;
}

void node_follow(struct judge *judge, struct node_evidence *node, struct node_case *seen,
		 bool looks_down)
{
	const struct kept_finding *down =
		node_is_down(judge, node->subject) ? node_outage(judge, node->subject) : NULL;
	bool shows_life = seen->up || seen->sound || seen->heard_at > node->times.fell_at;

	if (!down || looks_down || is_gone_again(seen))
		node->times.back_since = 0;
	else if (shows_life && !node->times.back_since)
		node->times.back_since = judge_now(judge);
	seen->times = node->times;
	if (looks_down && !down)
		node->missed_from =
			seen->heard_at ? seen->heard_at + judge->moment.settings.interval : 0;
	seen->had_time_to_boot = down && time_down(judge, node, down) >= REBOOT_TIME;
	if (seen->had_time_to_boot)
		restart_of_node(judge, node, down->changed_at, false);
}

/*
 * A switch that has no finding, and has been heard lately and since a fall that is long past, is
 * alive whatever its links show. On a large fabric most switches have some link in trouble, and
 * to tally them would be to look at every port in each run.
 */
bool node_is_plainly_alive(struct judge *judge, const struct node_evidence *node)
{
	const struct moment *moment = &judge->moment;
	bool restarted = node->restarted_at && moment->now - node->restarted_at < DAY;
	struct link_ends link;
	unsigned end;

	if (node->subject.kind != SUBJECT_SWITCH || !node->judged_at || node->covered)
		return false;
	if (restarted || !node_is_out_of_patience(moment, &node->times))
		return false;
	MEMBER_FOREACH(port, judge, node->subject)
		if (member_look(judge, port, &link, &end))
			return !end_is_new(moment, &link.end[end]) &&
			       link.end[end].heard_at > node->times.fell_at &&
			       !has_lasted(moment, link.end[end].heard_at, SILENT_FOR);
	return false;
}
