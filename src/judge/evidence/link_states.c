/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows the state of a link: when it went down, fell silent or slowed, and when that ended. */
#include "judge/judge_private.h"

/* Many adapters have PortXmitWait saturated. A fabric of them must not bury the other findings. */
#define SATURATION_NOTES_MAX 200
#define FRESH_FOR SEC

static bool is_saturated(const struct judge *judge, const struct link_ends *link)
{
	const struct port_view *end = link->end;

	if (end_hides_faults(end) || end_hides_faults(end + 1))
		return true;
	if (!end_count_saturated(end) && !end_count_saturated(end + 1))
		return false;
	return judge->findings.saturation_notes < SATURATION_NOTES_MAX ||
	       open_entry(judge, link_subject(link), CAUSE_SATURATED);
}

bool link_is_in_trouble(const struct judge *judge, const struct link_ends *link)
{
	return link_is_doubtful(link) || (link->state != STATE_DOWN && is_saturated(judge, link));
}

static void follow(usec_t *since, bool is_so, usec_t now)
{
	if (!is_so)
		*since = 0;
	else if (!*since)
		*since = now;
}

static void follow_outage(struct judge *judge, struct link_evidence *evidence,
			  const struct link_ends *link)
{
	bool *seen_up = sparse_at(&judge->marks, link->port[0], sizeof(bool));
	const struct drop *restored = drop_going_on(evidence);
	struct link_times *times = &evidence->times;
	usec_t now = judge_now(judge);
	bool was_out_of_sight = (times->known_at && now - times->known_at >= REBOOT_TIME) ||
				!is_past(&judge->moment, times->sighted_at, 1);

	if (restored && !times->down_since)
		times->down_since = evidence->dropped_at = restored->at;
	if (link->state == STATE_DOWN) {
		/* When a link that is down comes back into sight, its nodes have to be weighed
		 * afresh. */
		bool is_news =
			!times->down_since || now - times->known_at > settling_time(&judge->moment);
		struct node_evidence *node;

		for (unsigned i = 0; i < link->count && is_news; i++)
			if ((node = node_evidence_at(judge, &link->end[i])))
				node->times.fell_at = now;
		if (!times->down_since) {
			times->down_since = now;
			evidence_mark_unsaved(judge, evidence, true);
			/* A link that was down when the agent started has not dropped. */
			if (*seen_up)
				drops_note_down(judge, evidence, link);
			else
				times->sighted_at = now;
			/* It may have been down for as long as it was out of sight. */
			if (was_out_of_sight)
				restart_presume(judge, evidence, link, now);
		}
	} else if (link->state && times->down_since) {
		times->up_at = now;
		evidence_mark_unsaved(judge, evidence, true);
		drops_note_up(judge, evidence, link);
		times->down_since = 0;
	}
	if (link->state) {
		times->known_at = now;
		*seen_up = link->state > STATE_DOWN;
	}
}

/* Notes when a switch is heard again after a silence in which it may have restarted. */
static void follow_sight(const struct moment *moment, struct link_times *times,
			 const struct link_ends *link)
{
	for (unsigned i = 0; i < 2; i++) {
		usec_t heard_at = usec_max(link->end[i].heard_at, moment->started_at);
		usec_t silence = times->heard_at[i] ? heard_at - times->heard_at[i] : 0;

		if (link->end[i].is_switch && silence >= REBOOT_TIME + moment->settings.interval)
			times->sighted_at = moment->now;
		times->heard_at[i] = heard_at;
	}
}

void link_follow(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link)
{
	const struct port_view *a = link->end, *b = a + 1;
	struct link_times *times = &evidence->times;
	bool down = link->state == STATE_DOWN;
	usec_t now = judge_now(judge);

	for (const struct port_view *end = a; end <= b; end++)
		if (end->joined_at > evidence->confirmed_at && now - end->joined_at < BOOT_SPAN)
			drops_excuse(judge, evidence, end->joined_at);
	follow_sight(&judge->moment, times, link);
	follow_outage(judge, evidence, link);
	if (link->state > STATE_DOWN && (a->megabits || b->megabits))
		evidence->megabits = a->megabits ? a->megabits : b->megabits;
	follow(&times->inactive_since, link->state == STATE_UP, now);
	follow(&times->silent_since, !down && (end_is_silent(a) || end_is_silent(b)), now);
	follow(&times->slow_since, !down && (end_is_slow(a) || end_is_slow(b)), now);
	follow(&times->saturated_since, is_saturated(judge, link), now);
	follow(&times->mismatch_since, link_is_mismatched(link), now);
	if (link->state == STATE_UP)
		times->inactive_at = now;
	if (end_is_failing(a) || end_is_failing(b) || a->cut_off || b->cut_off)
		times->failed_at = now;
	if (end_is_failing(a) && end_is_failing(b))
		times->unwitnessed_at = now;
	/* Another shard's end is never seen to fail, so it is no witness until a walk hears it. */
	if (b->role == PORT_ELSEWHERE &&
	    (b->reach >= REACH_FAILING || b->heard_at < times->silent_since))
		times->unwitnessed_at = now;
	if (a->cut_off && b->cut_off)
		times->cut_off_at = now;
}

void link_read_again(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link)
{
	evidence->reread_at = judge_now(judge);
	for (unsigned i = 0; i < link->count; i++)
		judge->source.read_link(judge->source.context, link->port[i]);
}

bool link_state_is_fresh(struct judge *judge, struct link_evidence *evidence,
			 const struct link_ends *link)
{
	usec_t now = judge_now(judge), read_at = 0;

	for (const struct port_view *end = link->end; end < link->end + link->count; end++)
		if ((int)end->state == link->state)
			read_at = usec_max(read_at, end->state_at);
	if (!judge->source.read_link || now - read_at <= FRESH_FOR)
		return true;
	if (now - evidence->reread_at > settling_time(&judge->moment))
		link_read_again(judge, evidence, link);
	return read_at >= evidence->reread_at;
}
