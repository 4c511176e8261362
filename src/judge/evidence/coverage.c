/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Since when the judge has watched, and what it makes of a gap between two readings. */
#include "judge/judge_private.h"

/*
 * Over a gap the totals still show each error and drop. They show no slow or inactive link, no
 * congestion and no lost subnet manager, so a longer gap than this was not watched.
 */
#define BRIDGED_MAX (10 * MINUTE)
/* A fault gets its finding within so many intervals. A longer doubt may have hidden one. */
#define DOUBT_FOR 4
#define DOUBT_MIN (40 * SEC)

static usec_t longest_doubt(const struct moment *moment)
{
	return usec_max(DOUBT_FOR * moment->settings.interval, DOUBT_MIN);
}

usec_t judge_watched_since(const struct judge *judge)
{
	const struct watch *watch = &judge->watch;
	const struct findings *findings = &judge->findings;
	usec_t since = watch->since_earlier_run;
	/* What was in doubt as the earlier run ended may have stayed so until this one began. */
	bool may_have_missed = watch->earlier.doubt && watch->earlier.doubt + watch->absence >
							       longest_doubt(&judge->moment);

	if (watch->broken_at || may_have_missed || !since)
		since = usec_max(watch->broken_at, judge->moment.started_at) +
			findings->wall_offset;
	return usec_max(since, findings->forgotten_until);
}

void watch_resume(struct judge *judge, usec_t since, struct doubt_ages earlier, usec_t absence)
{
	judge->watch.earlier = earlier;
	judge->watch.absence = usec_max(absence, 1);
	/* If the clock was set back, there is no telling how long the agent was away. */
	judge->watch.since_earlier_run = absence > -SEC && absence <= BRIDGED_MAX ? since : 0;
	watch_begin_run(judge);
}

/* The time that the rises took; NEVER if it is not known. */
static usec_t gap_of(const struct judge *judge, const struct rises *rises)
{
	if (rises->from)
		return rises->to - rises->from;
	if (!rises->bridged || !(rises->saved_at || judge->watch.absence))
		return NEVER;

	usec_t least = judge->watch.absence + rises->to - judge->moment.started_at;
	usec_t by_stamp = rises->to + judge->findings.wall_offset - rises->saved_at;

	if (!rises->saved_at)
		return least;
	/* The clock may have been set back since the totals were stamped. */
	return by_stamp > -SEC ? usec_max(by_stamp, least) : NEVER;
}

/* Whether a finding tells why the link was not read. */
static bool is_accounted_for(const struct judge *judge, uint32_t port, const struct rises *rises)
{
	struct link_ends link;

	if (!link_look_at_own(judge, port, &link) || link_is_unused(&link))
		return true;

	const struct link_evidence *evidence = evidence_find(judge, &link);

	if (evidence && evidence->sick_at > rises->from)
		return true;
	return judge_standing(judge, port).is == STANDING_SICK;
}

void watch_note_reading(struct judge *judge, uint32_t port, const struct rises *rises)
{
	const struct moment *moment = &judge->moment;
	usec_t found_at = usec_max(judge->complete_since, judge->watch.configured_at);
	/* A port that appears later was down until then, and that was watched from its other end.
	 */
	bool was_there = !judge->complete_since || moment->now - found_at < settling_time(moment);
	/* A counter shows that the link dropped, but not for how long it was down. */
	usec_t bridged_max = rises->link_downs || rises->restarted ? REBOOT_TIME : BRIDGED_MAX;

	if (gap_of(judge, rises) <= bridged_max + moment->settings.interval)
		return;
	if ((!rises->from && was_there) ||
	    ((rises->from || rises->bridged) && !is_accounted_for(judge, port, rises)))
		watch_break(judge);
}

void watch_break(struct judge *judge)
{
	judge->watch.broken_at = judge_now(judge);
}

static bool is_early(const struct moment *moment, usec_t at)
{
	return at - moment->started_at < settling_time(moment);
}

/* How long something that is wrong from the start may have been so before that. */
static usec_t unseen_before_start(const struct watch *watch)
{
	return watch->absence + usec_max(watch->earlier.doubt, watch->earlier.unchecked);
}

void watch_begin_run(struct judge *judge)
{
	struct watch *watch = &judge->watch;

	watch->ages = (struct doubt_ages){ 0 };
	if (!is_early(&judge->moment, judge_now(judge)))
		return;
	/* Until all has been read again, the absence is open, and so is the earlier run's doubt. */
	watch->ages.unchecked =
		unseen_before_start(watch) + judge_now(judge) - judge->moment.started_at;
	if (watch->earlier.doubt)
		watch->ages.doubt = watch->ages.unchecked;
}

bool watch_doubt(struct judge *judge, usec_t since)
{
	struct watch *watch = &judge->watch;
	usec_t age = usec_max(judge_now(judge) - since, 1);

	if (is_early(&judge->moment, since))
		age += unseen_before_start(watch);
	watch->ages.doubt = usec_max(watch->ages.doubt, age);
	return age > longest_doubt(&judge->moment);
}

/* The first readings after a start put many a sound link in doubt, only for not being read yet. */
static bool shows_fault(const struct link_evidence *evidence, const struct link_ends *link)
{
	const struct link_times *times = &evidence->times;

	for (const struct port_view *end = link->end; end < link->end + link->count; end++)
		if (end_is_silent(end) && !end->failed_once && (end->mute_peer || !end->heard_at))
			return true;
	return times->down_since || times->inactive_since || times->slow_since;
}

void watch_follow(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link,
		  bool reported)
{
	const struct moment *moment = &judge->moment;

	if (reported)
		evidence->sick_at = moment->now;
	if (reported || !link_is_doubtful(link)) {
		evidence->doubtful_since = 0;
		return;
	}
	if (!evidence->doubtful_since)
		evidence->doubtful_since = moment->now;

	usec_t lasted = moment->now - evidence->doubtful_since,
	       interval = moment->settings.interval;
	bool is_overdue = watch_doubt(judge, evidence->doubtful_since) &&
			  (shows_fault(evidence, link) || lasted > settling_time(moment));
	/* A silence that outlasts the finding that stood for it is no new one, but a part of that.
	 */
	bool follows_finding =
		evidence->sick_at && evidence->doubtful_since - evidence->sick_at < interval;

	if (is_overdue ||
	    (follows_finding && evidence->times.silent_since && lasted > interval + 2 * SEC))
		watch_break(judge);
}

/* What would have come in `span` at the same rate. */
static uint64_t within(uint64_t count, usec_t gap, usec_t span)
{
	return gap <= span ? count : (uint64_t)((double)count * (double)span / (double)gap);
}

/* An end may have restarted in the gap and left no sign, but not more often than there was time
 * for. */
static void excuse_unseen_boots(struct judge *judge, struct link_evidence *evidence,
				const struct link_ends *link, uint64_t drops, usec_t gap)
{
	struct draft draft;
	/* The agent's own host is often why the agent was away, and a driver restarts in seconds.
	 */
	bool had_time = gap >= REBOOT_TIME || link->end[0].is_local || link->end[1].is_local;
	/* A switch that restarts always shows it, by its counters or by its other links. */
	bool would_show = true;

	for (const struct port_view *end = link->end; end < link->end + 2; end++)
		would_show &= end->is_switch && end->role > PORT_ELSEWHERE;
	if (!had_time || would_show || judge_now(judge) < evidence->excused_until)
		return;
	if (drops > DROPS_OF_BOOT * (uint64_t)(1 + gap / BOOT_SPAN))
		return;
	restart_presume(judge, evidence, link, judge_now(judge));
	/* So short a gap held no boot, and later drops are not part of one. */
	if (gap < REBOOT_TIME)
		evidence->excused_until = judge_now(judge) + settling_time(&judge->moment);
	draft_link(judge, &draft, link, CAUSE_NONE);
	draft_say(&draft, FINDING_WHAT, "%s while it was not read, which a restart may explain",
		  words_count(drops, "drop").text);
	draft_tell(judge, &draft, (struct event){ .kind = EVENT_RESTARTED }, judge_now(judge));
}

/*
 * When the earlier run read the port, on the judge's clock, which stood still between the runs.
 * That may be long before the run ended, and the link may have trained in between.
 */
static usec_t bridged_from(const struct judge *judge, usec_t to, usec_t gap)
{
	usec_t started_at = judge->moment.started_at;

	if (gap == NEVER)
		return started_at;
	return usec_max(usec_min(to - gap + judge->watch.absence, started_at), 1);
}

struct rises watch_bridge(struct judge *judge, struct link_evidence *evidence,
			  const struct link_ends *link, unsigned end, const struct rises *rises)
{
	uint64_t drops = evidence->counted_drops[end] + rises->link_downs;
	usec_t gap = gap_of(judge, rises);
	struct rises judged = *rises;

	if (rises->from && !is_long_gap(judge, rises))
		return judged;
	/* A gap of unknown length reaches back to the start of the wall clock. */
	if (rises->link_downs || rises->symbol_errors || rises->cable_errors)
		counts_date(evidence,
			    gap == NEVER ? SEC - judge->findings.wall_offset : rises->to - gap);
	if (drops > evidence->known_drops && !rises->restarted && gap != NEVER)
		excuse_unseen_boots(judge, evidence, link, drops - evidence->known_drops, gap);
	judged.link_downs = within(rises->link_downs, gap, DROPS_SPAN);
	/* Drops that are too old to count still explain the errors that came with them. */
	evidence->training_drops += rises->link_downs - judged.link_downs;
	if (rises->from)
		return judged;
	judged.from = bridged_from(judge, rises->to, gap);
	judged.symbol_errors = within(rises->symbol_errors, gap, count_span(COUNT_SYMBOL));
	judged.cable_errors = within(rises->cable_errors, gap, count_span(COUNT_CABLE));
	judged.fec_failures = within(rises->fec_failures, gap, count_span(COUNT_FEC));
	judged.discards = within(rises->discards, gap, count_span(COUNT_DISCARDS));
	evidence->unreported_errors += rises->symbol_errors - judged.symbol_errors +
				       rises->cable_errors - judged.cable_errors;
	evidence->unreported_at = rises->to;
	return judged;
}
