/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Drops that were intended, by the word of an end's firmware: a command, or a pulled plug. */
#include <string.h>

#include "judge/judge_private.h"

void judge_note_intent(struct judge *judge, usec_t now, uint32_t port, usec_t read_at,
		       bool intended)
{
	struct link_ends link;

	judge_set_time(judge, now);
	if (!link_look_at_own(judge, port, &link))
		return;

	struct link_evidence *evidence = evidence_find(judge, &link);

	if (!evidence || !evidence->drops.count)
		return;

	struct drop *last = &evidence->drops.at[evidence->drops.count - 1];
	bool *asked = &last->asked[link.port[0] != port];

	/* The firmware knows only its last drop, so any later word may be of one not yet seen. */
	if (last->at != evidence->dropped_at || read_at < last->at || *asked)
		return;
	*asked = last->back_at;
	last->intended |= intended;
	judge->touched = true;
}

static bool is_recent(const struct judge *judge, usec_t at)
{
	return at && judge_now(judge) - at <= DROPS_SPAN;
}

static bool can_excuse(const struct judge *judge, const struct link_evidence *evidence,
		       const struct drop *drop)
{
	return drop->settled && drop->intended && drop->at > evidence->intended_at[0] &&
	       !is_recent(judge, evidence->intended_at[INTENDED_DROPS_MAX - 1]);
}

/* The word may come minutes after the drop, which may have made a finding by then. */
static void withdraw_flapping(struct judge *judge, const struct link_evidence *evidence, usec_t at)
{
	uint64_t left = 0;

	ARRAY_FOREACH(drop, evidence->drops)
		left += drop->settled ? drop->count : 0;
	if ((double)left < limit_of(&judge->moment, LIMIT_DROPS) && evidence->flapping_at >= at)
		lifecycle_end(judge, open_entry(judge, evidence->subject, CAUSE_FLAPPING),
			      "is explained by an intended drop");
}

static void excuse(struct judge *judge, struct link_evidence *evidence,
		   const struct link_ends *link, struct drop *drop)
{
	usec_t *times = evidence->intended_at;
	struct draft draft;

	memmove(times + 1, times, (INTENDED_DROPS_MAX - 1) * sizeof(*times));
	*times = drop->at;
	drop->count--;
	if (evidence->unreported_drops && !--evidence->unreported_drops &&
	    !evidence->unreported_errors)
		evidence->unreported_since = 0;
	evidence_mark_unsaved(judge, evidence, true);
	draft_link(judge, &draft, link, CAUSE_NONE);
	draft_say(&draft, FINDING_WHAT,
		  "dropped on purpose, as its firmware says, so that drop does not count");
	draft_tell(judge, &draft, (struct event){ .kind = EVENT_INTENDED }, drop->at);
	withdraw_flapping(judge, evidence, drop->at);
}

bool intended_drops_settle(struct judge *judge, struct link_evidence *evidence,
			   const struct link_ends *link)
{
	size_t kept = 0;

	ARRAY_FOREACH(drop, evidence->drops)
		if (drop->count && can_excuse(judge, evidence, drop))
			excuse(judge, evidence, link, drop);
	ARRAY_FOREACH(drop, evidence->drops)
		if (drop->count || !drop->intended)
			evidence->drops.at[kept++] = *drop;
	evidence->drops.count = kept;
	return is_recent(judge, evidence->intended_at[0]);
}
