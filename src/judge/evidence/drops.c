/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The drops of a link. It also drops whenever one of its ends restarts, so a drop counts only after
 * there has been time for signs of that to come in.
 */
#include <string.h>

#include "judge/judge_private.h"

/* A host that is known to be booting may reset its adapters this often. */
#define EXCUSED_DROPS_MAX 12

static void remove_oldest(struct link_evidence *evidence)
{
	struct drop *drops = evidence->drops.at;

	memmove(drops, drops + 1, --evidence->drops.count * sizeof(*drops));
}

static void add_drop(struct link_evidence *evidence, struct drop drop)
{
	/* Past any limit that the config can set, the count of the oldest goes to the next. */
	if (evidence->drops.count > DROPS_MAX) {
		evidence->drops.at[1].count += evidence->drops.at[0].count;
		remove_oldest(evidence);
	}
	*ARRAY_ADD(evidence->drops) = drop;
}

/* Takes the news of the running counts, which may have risen at any time since then. */
static void note(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link,
		 usec_t since)
{
	uint64_t most = evidence->seen_drops;
	usec_t now = judge_now(judge);
	struct node_evidence *node;

	for (unsigned i = 0; i < 2; i++)
		most = evidence->counted_drops[i] > most ? evidence->counted_drops[i] : most;
	if (most <= evidence->known_drops)
		return;

	struct drop drop = { .at = now,
			     .back_at = evidence->times.down_since ? 0 : now,
			     .count = most - evidence->known_drops };
	bool is_confirmed = evidence->confirmed_at && since - evidence->confirmed_at < BOOT_SPAN;
	uint64_t most_excused = is_confirmed ? EXCUSED_DROPS_MAX : DROPS_OF_BOOT;

	if (since < evidence->excused_until &&
	    evidence->excused_drops + drop.count <= most_excused) {
		evidence->excused_drops += drop.count;
		evidence->times.restarting_at = now;
	} else {
		add_drop(evidence, drop);
	}
	evidence_mark_unsaved(judge, evidence, true);
	evidence->known_drops = most;
	evidence->dropped_at = now;
	for (unsigned i = 0; i < link->count; i++)
		if ((node = node_evidence_at(judge, &link->end[i])))
			node->times.dropped_at = now;
}

void drops_note_down(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link)
{
	struct drop *last =
		evidence->drops.count ? &evidence->drops.at[evidence->drops.count - 1] : NULL;

	/* A counter has told of this drop already, while the link was thought to be up. */
	if (++evidence->seen_drops <= evidence->known_drops && last && !last->settled)
		last->back_at = 0;
	note(judge, evidence, link, judge_now(judge));
}

/* Whether only the length of its outage can tell, since its nodes were not seen to stay alive. */
static bool may_have_rebooted(const struct judge *judge, const struct link_evidence *evidence,
			      const struct link_ends *link)
{
	const struct link_times *times = &evidence->times;

	for (const struct port_view *end = link->end; end < link->end + 2; end++) {
		/* The restart of another shard's switch shows only to that shard. */
		bool was_lost = end->is_switch && end->role == PORT_ELSEWHERE &&
				(times->sighted_at > times->down_since ||
				 judge_now(judge) - end->heard_at >= REBOOT_TIME);
		bool node_in_sight = end->is_discovered && !end->cut_off && !was_lost &&
				     node_subject(end, &(struct subject){ 0 });

		if (!end->is_local && !node_in_sight)
			return true;
	}
	return !link_state_is_elsewhere(judge, link) && !link_is_reported_down(judge, evidence);
}

void drops_note_up(struct judge *judge, struct link_evidence *evidence,
		   const struct link_ends *link)
{
	evidence->outage = judge_now(judge) - evidence->times.down_since;
	ARRAY_FOREACH(drop, evidence->drops)
		if (!drop->back_at)
			drop->back_at = judge_now(judge);
	if (judge_now(judge) < evidence->excused_until)
		evidence->times.restarting_at = judge_now(judge);
	if (evidence->outage >= REBOOT_TIME && may_have_rebooted(judge, evidence, link))
		restart_presume(judge, evidence, link, evidence->times.down_since);
}

void drops_take(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link,
		unsigned end, const struct rises *rises)
{
	bool out_of_sight =
		usec_max(evidence->times.unwitnessed_at, evidence->times.cut_off_at) > rises->from;

	/* With neither end in sight, the link may have been down for as long as a reboot takes. */
	if (rises->link_downs && out_of_sight &&
	    rises->to - rises->from >= REBOOT_TIME + judge->moment.settings.interval)
		restart_presume(judge, evidence, link, judge_now(judge));
	evidence->counted_drops[end] += rises->link_downs;
	if (rises->link_downs)
		evidence_mark_unsaved(judge, evidence, true);
	/* An end that was long out of sight tells late of a restart that the other has shown. */
	note(judge, evidence, link, is_long_gap(judge, rises) ? rises->from : judge_now(judge));
}

/* An end that has not answered since the link came back may yet show that it restarted. */
static bool awaits_signs(const struct judge *judge, const struct link_evidence *evidence,
			 const struct link_ends *link, usec_t back_at)
{
	usec_t wait = settling_time(&judge->moment);

	/* Walks go on while no counters can be read, and it is the counters that show a restart. */
	back_at = usec_max(back_at, evidence->times.cut_off_at);
	for (const struct port_view *end = link->end; end < link->end + link->count; end++)
		if (end->is_discovered && (end->cut_off || end->reach >= REACH_FAILING))
			wait = usec_max(wait, TOGETHER);
	return !has_passed(&judge->moment, back_at, wait);
}

bool drops_settle(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link)
{
	usec_t now = judge_now(judge);

	while (evidence->drops.count && evidence->drops.at->back_at &&
	       now - evidence->drops.at->at > DROPS_SPAN)
		remove_oldest(evidence);
	ARRAY_FOREACH(drop, evidence->drops) {
		if (drop->settled)
			continue;
		if (!drop->back_at || awaits_signs(judge, evidence, link, drop->back_at) ||
		    restart_explains(judge, evidence, link, *drop))
			break;
		drop->settled = true;
		evidence->unreported_drops += drop->count;
		evidence->unreported_at = drop->at;
		counts_date(evidence, drop->at);
		evidence_mark_unsaved(judge, evidence, true);
	}
	restarts_settle(judge, evidence, link);
	return evidence->drops.count || evidence->restarts.count || now < evidence->excused_until;
}

void drops_sum_up(const struct link_evidence *evidence, struct link_case *seen)
{
	seen->drops.restarts = restarts_unconfirmed(evidence);
	seen->drops.awaits_confirmation = evidence->restarts.count > seen->drops.restarts;
	if (seen->drops.restarts) {
		seen->drops.first_at = evidence->restarts.at->at;
		seen->drops.last_at = evidence->restarts.at[seen->drops.restarts - 1].at;
	}
	ARRAY_FOREACH(drop, evidence->drops) {
		seen->drops.all += drop->count;
		if (!drop->settled)
			continue;
		if (!seen->drops.counted)
			seen->drops.first_at = drop->at;
		seen->drops.counted += drop->count;
		seen->drops.last_at = usec_max(seen->drops.last_at, drop->at);
	}
}
