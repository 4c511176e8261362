/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where news of a port comes in. A link that is sound, and has no evidence, gets none. */
#include "judge/judge_private.h"
#include "mad/speed.h"

void judge_touch(struct judge *judge, usec_t now, uint32_t port)
{
	struct link_ends link;

	judge_set_time(judge, now);
	if (!link_look_at_own(judge, port, &link))
		return;
	if (evidence_find(judge, &link) || link_is_in_trouble(judge, &link)) {
		if (!link_is_unused(&link))
			link_follow(judge, evidence_get(judge, &link), &link);
		judge->touched = true;
	} else if (link.state > STATE_DOWN) {
		*(bool *)sparse_at(&judge->marks, link.port[0], sizeof(bool)) = true;
	}
}

static void note_cleared(struct judge *judge, struct link_evidence *evidence,
			 const struct port_view *end, const struct rises *rises)
{
	struct node_evidence *node;

	evidence->cleared_from = rises->from ? rises->from : judge->moment.started_at;
	evidence->cleared_to = rises->to;
	restart_confirm(judge, evidence, evidence->cleared_from);
	/* Another tool may zero the counters too, but the node then misses no reading. */
	if (rises->to - rises->from <= settling_time(&judge->moment))
		return;
	/* A port that has only just been found may not be on any node's list yet. */
	drops_excuse(judge, evidence, evidence->cleared_from);
	if (!(node = node_evidence_at(judge, end)) || end_is_booting(judge, end))
		return;
	node->times.booted_at = judge_now(judge);
	restart_of_node(judge, node, evidence->cleared_from, true);
}

/* An uncorrectable block that is not sent again is lost data like any other. */
static struct rises sort_fec_failures(const struct link_evidence *evidence,
				      const struct link_ends *link, struct rises rises)
{
	uint64_t lanes = link->end[0].lanes ? link->end[0].lanes : link->end[1].lanes;

	if (!speed_resends_blocks(evidence->megabits / (lanes ? lanes : 4))) {
		rises.cable_errors += rises.fec_failures;
		rises.fec_failures = 0;
	}
	return rises;
}

void judge_count(struct judge *judge, usec_t now, uint32_t port, const struct rises *rises)
{
	bool news = rises->symbol_errors || rises->cable_errors || rises->fec_failures ||
		    rises->link_downs || rises->discards || rises->violations || rises->retries ||
		    rises->restarted;
	struct link_ends link;

	judge_set_time(judge, now);

	bool may_stall = rises->wait_read && waits_note_rate(judge, port, rises);

	if (!rises->wait_read)
		watch_note_reading(judge, port, rises);
	if (!(news || may_stall) || !link_look_at_own(judge, port, &link))
		return;

	unsigned end = link.port[0] != port;

	if (!news && !evidence_find(judge, &link) && !port_is_stalled(judge, &link.end[end], rises))
		return;

	struct link_evidence *evidence = evidence_get(judge, &link);

	link_follow(judge, evidence, &link);
	if (rises->restarted)
		note_cleared(judge, evidence, &link.end[end], rises);

	struct rises sorted = sort_fec_failures(evidence, &link, *rises);
	struct rises judged = watch_bridge(judge, evidence, &link, end, &sorted);

	drops_take(judge, evidence, &link, end, &judged);
	counts_take(judge, evidence, &link, end, &judged);
	violations_take(judge, evidence, end, &judged);
	evidence->unweighed |= news;
	judge->touched |= news;
}

void judge_note_restart(struct judge *judge, usec_t now, uint32_t port)
{
	struct link_ends link;

	judge_set_time(judge, now);
	if (link_look_at_own(judge, port, &link))
		drops_excuse(judge, evidence_get(judge, &link), now);
}
