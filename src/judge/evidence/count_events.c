/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts the drops and errors of a link into the history, whether or not they make a finding. */
#include "judge/judge_private.h"

/* The events come ever more rarely while a link keeps making them. */
#define EVENT_GAP_FIRST (15 * SEC)
#define EVENT_GAP_MAX HOUR

static void word_counts(const struct judge *judge, const struct link_evidence *evidence,
			struct draft *draft)
{
	const struct kept_finding *down = link_outage(judge, evidence);
	bool once = evidence->unreported_drops == 1, single = once && evidence->outage;

	/* The link's own finding has put that outage in words. */
	if ((single && down && down->changed_at >= evidence->unreported_at) ||
	    (once && link_is_reported_down(judge, evidence)))
		draft_say(draft, FINDING_WHAT, "%s", "");
	else if (single)
		draft_say(draft, FINDING_WHAT, "was down for %s",
			  words_lasting(evidence->outage).text);
	else
		draft_say(draft, FINDING_WHAT, "%s%s", evidence->unreported_drops ? "dropped " : "",
			  evidence->unreported_drops == 1 ? "once"
			  : evidence->unreported_drops
				  ? words_count(evidence->unreported_drops, "time").text
				  : "");

	const char *drops = draft->finding.text[FINDING_WHAT];

	if (evidence->unreported_errors)
		draft_say(draft, FINDING_WHAT, "%s%shad %s", drops, *drops ? ", and " : "",
			  words_count(evidence->unreported_errors, "error").text);
}

void counts_date(struct link_evidence *evidence, usec_t since)
{
	if (!evidence->unreported_since || since < evidence->unreported_since)
		evidence->unreported_since = since;
}

/* The wall time, or 0 if the event's own time is that of all its counts. */
static usec_t time_of_first(const struct judge *judge, const struct link_evidence *evidence)
{
	usec_t since = evidence->unreported_since;

	if (!since || since >= evidence->unreported_at)
		return 0;
	return usec_max(since + judge->findings.wall_offset, SEC);
}

static struct event unreported(const struct judge *judge, const struct link_evidence *evidence)
{
	return (struct event){ .kind = EVENT_COUNTED,
			       .since = time_of_first(judge, evidence),
			       .drops = evidence->unreported_drops,
			       .errors = evidence->unreported_errors };
}

void judge_each_pending(const struct judge *judge,
			bool (*take)(void *context, const struct event *event), void *context)
{
	uint64_t serial = findings_serial(&judge->findings);
	bool goes_on = true;

	for (size_t i = 0; goes_on && i < judge->troubled.count; i++) {
		const struct link_evidence *evidence = judge->troubled.at[i];
		struct link_ends link;
		struct draft draft;

		if (!(evidence->unreported_drops || evidence->judged_errors) ||
		    evidence->port == NO_PORT || !link_look_at_own(judge, evidence->port, &link))
			continue;
		draft_link(judge, &draft, &link, CAUSE_NONE);
		draft_say(&draft, FINDING_WHAT, "%s", "");

		struct event event = draft_event(&draft, unreported(judge, evidence));

		event.errors = evidence->judged_errors;
		event.serial = ++serial;
		event.time = evidence->unreported_at + judge->findings.wall_offset;
		event.text[EVENT_ADVICE] = "";
		goes_on = take(context, &event);
		texts_free(draft.finding.text, FINDING_TEXTS);
	}
}

void counts_tell(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link)
{
	usec_t quiet = judge_now(judge) - evidence->reported_at;
	struct draft draft;

	if (quiet > 2 * EVENT_GAP_MAX)
		evidence->reported = evidence->events_sent = 0;

	uint64_t news = evidence->unreported_drops + evidence->unreported_errors;
	bool is_due =
		judge->moment.concluding || evidence->events_sent <= 2 ||
		quiet >= usec_backoff(EVENT_GAP_FIRST, evidence->events_sent - 3, EVENT_GAP_MAX);

	/* However rare the events become, the history holds at least half of the counts. */
	if (!news || !(is_due || news > evidence->reported))
		return;
	evidence->reported += news;
	draft_link(judge, &draft, link, CAUSE_NONE);
	word_counts(judge, evidence, &draft);
	draft_tell(judge, &draft, unreported(judge, evidence), evidence->unreported_at);
	if (evidence->unreported_drops)
		evidence->outage = 0;
	evidence->unreported_drops = evidence->unreported_errors = 0;
	evidence->unreported_since = 0;
	evidence->reported_at = judge_now(judge);
	evidence->events_sent++;
	evidence_mark_unsaved(judge, evidence, true);
}
