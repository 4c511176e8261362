/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Restarts, which excuse the drops and errors that come with them. Zeroed counters, an uptime, a
 * new description or a moved cable confirm one. A long outage, or all of a node's links falling
 * together, only looks like one, and so excuses no more than a few in a day.
 */
#include <string.h>

#include "judge/judge_private.h"

static bool overlaps(const struct drop *drop, usec_t restarted_at)
{
	return usec_max(drop->at, drop->back_at) >= restarted_at - TOGETHER;
}

static void excuse(struct judge *judge, struct link_evidence *evidence, usec_t at)
{
	usec_t now = judge_now(judge);
	bool is_new = evidence->excused_until <= now || at > evidence->restarted_at + TOGETHER;

	/* A host that stays down renews this in each run, which is not worth a save each time. */
	if (is_new || now - evidence->saved_at >= MINUTE)
		evidence_mark_unsaved(judge, evidence, true);
	if (is_new) {
		evidence->restarted_at = at;
		evidence->excused_drops = 0;
	}
	evidence->excused_until = now + BOOT_SPAN;
	evidence->times.restarting_at = now;
	while (evidence->drops.count &&
	       overlaps(&evidence->drops.at[evidence->drops.count - 1], at)) {
		evidence->excused_drops += evidence->drops.at[--evidence->drops.count].count;
		evidence_mark_unsaved(judge, evidence, true);
	}
}

static struct presumed_restart *last_restart(const struct link_evidence *evidence)
{
	return evidence->restarts.count ? &evidence->restarts.at[evidence->restarts.count - 1]
					: NULL;
}

void restart_confirm(struct judge *judge, struct link_evidence *evidence, usec_t at)
{
	const struct presumed_restart *last;

	evidence->confirmed_at = judge_now(judge);
	while ((last = last_restart(evidence)) &&
	       (!last->settled || last->back_at >= at - TOGETHER)) {
		evidence->restarts.count--;
		evidence_mark_unsaved(judge, evidence, true);
	}
}

void drops_excuse(struct judge *judge, struct link_evidence *evidence, usec_t at)
{
	restart_confirm(judge, evidence, at);
	excuse(judge, evidence, at);
}

void restart_presume(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link, usec_t at)
{
	struct presumed_restart *last = last_restart(evidence);
	bool confirmed = evidence->confirmed_at && at < evidence->confirmed_at + BOOT_SPAN;
	/* Where an end is not read, its reboots leave no sign, and the lack of one proves nothing.
	 */
	bool would_show = link->end[0].role > PORT_ELSEWHERE && link->end[1].role > PORT_ELSEWHERE;

	excuse(judge, evidence, at);
	if (confirmed || !would_show || !evidence->dropped_at)
		return;
	if (last && at <= last->at + TOGETHER) {
		last->back_at = judge_now(judge);
	} else if (!last || at >= last->back_at + BOOT_SPAN) {
		*ARRAY_ADD(evidence->restarts) =
			(struct presumed_restart){ .at = at, .back_at = judge_now(judge) };
		evidence_mark_unsaved(judge, evidence, true);
	}
}

void restart_of_node(struct judge *judge, struct node_evidence *node, usec_t at, bool confirmed)
{
	struct link_ends link;

	node->restarted_at = judge_now(judge);
	MEMBER_FOREACH(port, judge, node->subject) {
		if (!link_look_at_own(judge, port, &link))
			continue;
		if (confirmed)
			drops_excuse(judge, evidence_get(judge, &link), at);
		else
			restart_presume(judge, evidence_get(judge, &link), &link, at);
	}
}

void restarts_settle(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link)
{
	struct presumed_restart *restarts = evidence->restarts.at, *last = last_restart(evidence);

	if (!last)
		return;
	if (!last->settled && link_is_read(link) &&
	    has_passed(&judge->moment, last->back_at, BOOT_TIME)) {
		ARRAY_FOREACH(restart, evidence->restarts)
			restart->settled = true;
		evidence_mark_unsaved(judge, evidence, true);
	}
	if (judge_now(judge) - restarts->at > DROPS_SPAN)
		memmove(restarts, restarts + 1, --evidence->restarts.count * sizeof(*restarts));
}

unsigned restarts_unconfirmed(const struct link_evidence *evidence)
{
	unsigned count = 0;

	ARRAY_FOREACH(restart, evidence->restarts)
		count += restart->settled;
	return count;
}

static bool is_further_plane(struct judge *judge, const struct link_ends *link)
{
	struct planes planes;

	return planes_look(judge, link, &planes) && planes.at->link.port[0] != link->port[0];
}

/* One of the node's ports, if several cables dropped at about that time and none stayed up. */
static uint32_t dropped_together(struct judge *judge, struct subject subject, usec_t at)
{
	struct link_ends link;
	unsigned dropped = 0;
	uint32_t own = NO_PORT;

	MEMBER_FOREACH(port, judge, subject) {
		if (!link_look(judge, port, &link) || link.end->role == PORT_ELSEWHERE)
			continue;

		const struct link_evidence *evidence = evidence_find(judge, &link);

		own = port;
		if (evidence && evidence->dropped_at && evidence->dropped_at >= at - TOGETHER)
			dropped += subject.kind != SUBJECT_HOST || !is_further_plane(judge, &link);
		else if (link.state != STATE_DOWN)
			return NO_PORT;
	}
	return dropped > 1 ? own : NO_PORT;
}

/* Unless a finding has told of it already. */
static void tell_restart(struct judge *judge, const struct node_evidence *node, uint32_t port,
			 usec_t at)
{
	const struct kept_finding *entry = node_outage(judge, node->subject);
	struct draft draft;

	if (entry && (entry->finding.open || entry->changed_at >= at - TOGETHER))
		return;
	draft_node(judge, &draft, node->subject, port, CAUSE_NONE);
	draft_say(&draft, FINDING_WHAT, "restarted: all its links dropped together");
	draft_tell(judge, &draft, (struct event){ .kind = EVENT_RESTARTED }, at);
}

/* Whether an end could have restarted unseen: it cannot be read, or our own link was the way to it.
 */
static bool was_out_of_sight(const struct link_ends *link)
{
	const struct port_view *end = link->end;

	return end[0].is_local || end_is_failing(end) || end_is_failing(end + 1);
}

bool restart_explains(struct judge *judge, struct link_evidence *evidence,
		      const struct link_ends *link, struct drop drop)
{
	usec_t margin = settling_time(&judge->moment);
	struct subject subject;
	struct draft draft;

	for (unsigned i = 0; i < link->count; i++) {
		const struct port_view *end = &link->end[i];
		/* Of a listed switch, or another shard's, the links in sight may be all that fell.
		 */
		bool is_whole =
			end->is_discovered && !(end->is_switch && end->role == PORT_ELSEWHERE);
		uint32_t port = is_whole && node_subject(end, &subject)
					? dropped_together(judge, subject, drop.at)
					: NO_PORT;

		if (port != NO_PORT) {
			tell_restart(judge, node_evidence_get(judge, subject), port, drop.at);
			restart_of_node(judge, node_evidence_get(judge, subject), drop.at, false);
			restart_presume(judge, evidence, link, drop.at);
			return true;
		}
	}
	if (!evidence->cleared_to || drop.at < evidence->cleared_from - margin ||
	    drop.at > evidence->cleared_to + margin) {
		if (drop.back_at - drop.at < REBOOT_TIME || !was_out_of_sight(link))
			return false;
		restart_presume(judge, evidence, link, drop.at);
		return true;
	}
	drops_excuse(judge, evidence, drop.at);
	draft_link(judge, &draft, link, CAUSE_NONE);
	draft_say(&draft, FINDING_WHAT,
		  "dropped because an end restarted, as its zeroed counters show");
	draft_tell(judge, &draft, (struct event){ .kind = EVENT_RESTARTED }, drop.at);
	return true;
}

/* Returns how many drops it took off the list, and sets *left to how many it did not. */
static uint64_t remove_drops_of_boot(struct link_evidence *evidence, usec_t booted_at,
				     uint64_t *left)
{
	uint64_t removed = 0;
	size_t kept = 0;

	ARRAY_FOREACH(drop, evidence->drops) {
		if (drop->at > booted_at + BOOT_SPAN ||
		    (drop->back_at && drop->back_at < booted_at - TOGETHER)) {
			*left += drop->count;
			evidence->drops.at[kept++] = *drop;
		} else {
			removed += drop->count;
		}
	}
	evidence->drops.count = kept;
	return removed;
}

/* Uptime is read minutes apart, so the drops that it explains may have made a finding by now. */
void judge_note_boot(struct judge *judge, usec_t now, uint32_t port, usec_t booted_at)
{
	struct link_ends link;
	struct draft draft;
	uint64_t left = 0;

	judge_set_time(judge, now);
	if (!link_look_at_own(judge, port, &link) || link_is_unused(&link))
		return;

	struct link_evidence *evidence = evidence_get(judge, &link);
	struct kept_finding *entry = open_entry(judge, evidence->subject, CAUSE_FLAPPING);

	evidence->excused_until = usec_max(evidence->excused_until, booted_at + BOOT_SPAN);
	evidence_mark_unsaved(judge, evidence, true);
	restart_confirm(judge, evidence, booted_at);
	if (!remove_drops_of_boot(evidence, booted_at, &left))
		return;
	draft_link(judge, &draft, &link, CAUSE_NONE);
	draft_say(&draft, FINDING_WHAT, "dropped because %s restarted, as its uptime shows",
		  draft.names[link.port[0] != port].shown_node);
	draft_tell(judge, &draft, (struct event){ .kind = EVENT_RESTARTED }, booted_at);
	/* One that was open before the restart has other drops to thank for that. */
	if (entry && (double)left < limit_of(&judge->moment, LIMIT_DROPS) &&
	    evidence->flapping_at >= booted_at - TOGETHER)
		findings_close(&judge->findings, entry, judge_now(judge),
			       "is explained by a restart");
}
