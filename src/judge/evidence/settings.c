/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What shows that a link is set up wrongly: ends that differ, and packets of the wrong partition.
 */
#include "judge/judge_private.h"

void violations_take(struct judge *judge, struct link_evidence *evidence, unsigned end,
		     const struct rises *rises)
{
	struct violations *violations = &evidence->violations;
	/* A port has no partitions until the manager has set it up. */
	bool is_set_up = !rises->link_downs && !rises->restarted &&
			 evidence->times.inactive_at <= rises->from;

	if (!rises->violations || !is_set_up)
		return;
	if (!violations->since)
		violations->since = rises->from;
	/* One burst may be split between two readings, of each end. */
	if (!violations->bursts ||
	    rises->to - violations->burst_at >= judge->moment.settings.interval * 3 / 2) {
		violations->bursts++;
		violations->burst_at = rises->to;
	}
	violations->until = rises->to;
	violations->count[end] += rises->violations;
}

/* The manager sets one end after the other, and a large fabric's links are read minutes apart. */
static void read_mismatch_again(struct judge *judge, struct link_evidence *evidence,
				const struct link_ends *link)
{
	usec_t since = evidence->times.mismatch_since;

	if (!has_lasted(&judge->moment, since, causes[CAUSE_MISMATCH].hold) ||
	    evidence->reread_at > since || !judge->source.read_link)
		return;
	link_read_again(judge, evidence, link);
}

bool settings_settle(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link)
{
	read_mismatch_again(judge, evidence, link);
	if (has_lasted(&judge->moment, evidence->violations.until, VIOLATIONS_QUIET_FOR))
		evidence->violations = (struct violations){ 0 };
	return evidence->violations.bursts;
}
