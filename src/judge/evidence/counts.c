/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counters that rise: errors, discards and retries. */
#include <string.h>

#include "judge/judge_private.h"

/* A link that bounces is back within this time. */
#define TRAINING_TIME (15 * SEC)

/* The errors that one training of a link explains, at each end. */
static const uint64_t training_errors[] = { [COUNT_SYMBOL] = 10000, [COUNT_CABLE] = 200 };

static uint64_t count_lately(const struct judge *judge, const struct link_evidence *evidence,
			     enum count_kind kind, unsigned end, usec_t part)
{
	return evidence->counts ? recent_counts_sum(&evidence->counts[kind][end], count_span(kind),
						    judge_now(judge), part)
				: 0;
}

static uint64_t count_at(const struct judge *judge, const struct link_evidence *evidence,
			 enum count_kind kind, unsigned end)
{
	return count_lately(judge, evidence, kind, end, count_span(kind));
}

static void add_count(struct judge *judge, struct link_evidence *evidence, enum count_kind kind,
		      unsigned end, usec_t from, uint64_t count)
{
	if (!count)
		return;
	if (!evidence->counts)
		evidence->counts = mem_new(COUNT_KINDS, sizeof(*evidence->counts));
	recent_counts_add(&evidence->counts[kind][end], count_span(kind), from, judge_now(judge),
			  count);
	evidence_mark_unsaved(judge, evidence, false);
}

static void hold(struct judge *judge, struct link_evidence *evidence, struct held_counts *held,
		 unsigned end, usec_t from, uint64_t count)
{
	if (!count)
		return;
	evidence_mark_unsaved(judge, evidence, !held->to);
	held->from = held->from ? held->from : from;
	held->to = judge_now(judge);
	held->count[end] += count;
}

/* A link that goes down or trains makes errors, and discards what was queued for it. */
static bool has_trained(const struct judge *judge, const struct link_evidence *evidence,
			const struct link_ends *link, const struct rises *rises)
{
	usec_t changed_at = usec_max(usec_max(evidence->dropped_at, evidence->times.up_at),
				     evidence->times.restarting_at);

	if (rises->link_downs || rises->restarted || link->state == STATE_DOWN)
		return true;
	if (end_is_booting(judge, link->end) || end_is_booting(judge, link->end + 1))
		return true;
	if (rises->bridged && evidence->earlier_change_at &&
	    rises->from - evidence->earlier_change_at < settling_time(&judge->moment))
		return true;
	/* A drop that was only counted may have gone on past the next reading. */
	if (evidence->dropped_at > evidence->times.up_at)
		changed_at = usec_max(changed_at, evidence->dropped_at + TRAINING_TIME);
	return changed_at && changed_at >= rises->from;
}

static void note_errors(struct link_evidence *evidence, uint64_t errors, usec_t at)
{
	evidence->unreported_errors += errors;
	if (errors) {
		evidence->unreported_at = at;
		counts_date(evidence, at);
	}
}

void counts_take(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link,
		 unsigned end, const struct rises *rises)
{
	const uint64_t errors[] = {
		[COUNT_SYMBOL] = rises->symbol_errors, [COUNT_CABLE] = rises->cable_errors
	};
	bool trained = has_trained(judge, evidence, link, rises);
	/* If it was out of sight, its other end may yet show that it has. */
	bool unseen = rises->bridged ||
		      (is_long_gap(judge, rises) && evidence->times.failed_at > rises->from);

	add_count(judge, evidence, COUNT_RETRIES, end, rises->from, rises->retries);
	if (!trained)
		add_count(judge, evidence, COUNT_FEC, end, rises->from, rises->fec_failures);
	if (rises->wait_read)
		waits_take(judge, &evidence->stall[end], link->port[end], &link->end[end], rises);
	evidence->training_drops += rises->link_downs;
	for (enum count_kind kind = COUNT_SYMBOL; kind <= COUNT_CABLE; kind++) {
		if (trained || unseen) {
			hold(judge, evidence, &evidence->training[kind], end, rises->from,
			     errors[kind]);
			continue;
		}
		add_count(judge, evidence, kind, end, rises->from, errors[kind]);
		evidence->errors_seen += errors[kind];
		note_errors(evidence, errors[kind], rises->to);
	}
	/* A port discards all that is routed to it until the subnet manager has made it active. */
	if (!trained && evidence->times.inactive_at <= rises->from)
		hold(judge, evidence, &evidence->discards[1], end, rises->from, rises->discards);
}

/* Those of the held errors that training does not explain: all, if the link proves not to have
 * trained. */
static uint64_t beyond_training(const struct judge *judge, const struct link_evidence *evidence,
				enum count_kind kind, unsigned end)
{
	const struct held_counts *held = &evidence->training[kind];
	usec_t changed_at = usec_max(usec_max(evidence->dropped_at, evidence->cleared_to),
				     usec_max(evidence->times.up_at, evidence->earlier_change_at));
	bool changed = evidence->times.down_since ||
		       (changed_at && changed_at >= held->from - settling_time(&judge->moment));
	uint64_t explained = training_errors[kind] *
			     (evidence->training_drops ? evidence->training_drops : changed);

	if (evidence->excused_until > held->from || held->count[end] <= explained)
		return 0;
	return held->count[end] - explained;
}

/*
 * A restart explains any number of errors. So does a long outage: someone has pulled the cable, and
 * the port has counted noise. A brief drop explains only those of its training.
 */
static void settle_training(struct judge *judge, struct link_evidence *evidence)
{
	const struct drop *last =
		evidence->drops.count ? &evidence->drops.at[evidence->drops.count - 1] : NULL;
	bool awaits_drop = evidence->times.down_since || (last && !last->settled);

	for (enum count_kind kind = COUNT_SYMBOL; kind <= COUNT_CABLE; kind++) {
		struct held_counts *held = &evidence->training[kind];
		bool was_long =
			evidence->times.up_at >= held->from && evidence->outage >= REBOOT_TIME;
		/* These go at once, since the excuse may not outlive the agent as they would. */
		bool is_excused = evidence->excused_until > held->from;
		bool is_ripe = evidence->unreported_drops ||
			       has_passed(&judge->moment, held->to, settling_time(&judge->moment));

		if (!held->to || !(is_excused || (is_ripe && !awaits_drop)))
			continue;
		for (unsigned end = 0; end < 2 && !is_excused; end++) {
			uint64_t beyond =
				was_long ? 0 : beyond_training(judge, evidence, kind, end);

			add_count(judge, evidence, kind, end, held->from, beyond);
			evidence->errors_seen += beyond;
			note_errors(evidence, held->count[end],
				    evidence->unreported_drops ? evidence->unreported_at
							       : held->to);
		}
		*held = (struct held_counts){ 0 };
		evidence_mark_unsaved(judge, evidence, true);
	}
	if (!awaits_drop && !evidence->training[COUNT_SYMBOL].to &&
	    !evidence->training[COUNT_CABLE].to)
		evidence->training_drops = 0;
}

static bool had_drop_since(struct judge *judge, const struct link_evidence *evidence,
			   const struct link_ends *link, usec_t since)
{
	const struct node_evidence *node;

	for (unsigned i = 0; i < link->count; i++)
		if ((node = node_evidence_at(judge, &link->end[i])) &&
		    node->times.dropped_at >= since)
			return true;
	return evidence->dropped_at >= since;
}

/*
 * A switch discards what waits for a link that has fallen, and what waits behind that, before the
 * fall is noticed. So discards wait, in two batches, until it is known that no link nearby went
 * down.
 */
static void settle_discards(struct judge *judge, struct link_evidence *evidence,
			    const struct link_ends *link)
{
	struct held_counts *older = evidence->discards;
	usec_t settling = settling_time(&judge->moment);

	for (unsigned batch = 0; batch < 2; batch++) {
		if (older->to && !has_passed(&judge->moment, older->to, settling))
			return;
		if (older->to && !had_drop_since(judge, evidence, link, older->from - settling))
			for (unsigned end = 0; end < 2; end++)
				add_count(judge, evidence, COUNT_DISCARDS, end, older->from,
					  older->count[end]);
		if (older->to)
			evidence_mark_unsaved(judge, evidence, false);
		older[0] = older[1];
		older[1] = (struct held_counts){ 0 };
	}
}

/* The physical layer counts the errors that SymbolErrorCounter does, but never sticks. */
static void add_missed_errors(struct judge *judge, struct link_evidence *evidence)
{
	for (unsigned end = 0; end < 2 && evidence->bit_errors; end++) {
		usec_t from = 0;
		uint64_t missed = bit_errors_settle(
			judge, evidence, end, count_at(judge, evidence, COUNT_SYMBOL, end), &from);

		add_count(judge, evidence, COUNT_SYMBOL, end, from, missed);
		evidence->errors_seen += missed;
	}
}

/* Whether errors keep coming faster than the limit: one burst is not enough. */
static void follow_error_rate(const struct judge *judge, struct link_evidence *evidence)
{
	uint64_t lately = 0;

	/* Buckets are of up to five minutes, so this is of the last five to ten. */
	for (enum count_kind kind = COUNT_SYMBOL; kind <= COUNT_CABLE; kind++)
		for (unsigned end = 0; end < 2; end++)
			lately += count_lately(judge, evidence, kind, end, FAST_FOR);
	if ((double)lately <=
	    limit_of(&judge->moment, LIMIT_ERROR_RATE) * usec_seconds(FAST_FOR * 3 / 4))
		evidence->fast_since = 0;
	else if (!evidence->fast_since)
		evidence->fast_since = judge_now(judge);
}

bool counts_settle(struct judge *judge, struct link_evidence *evidence,
		   const struct link_ends *link)
{
	settle_training(judge, evidence);
	settle_discards(judge, evidence, link);
	add_missed_errors(judge, evidence);
	follow_error_rate(judge, evidence);

	bool left = evidence->discards->to || bit_errors_wait(evidence);

	for (unsigned end = 0; end < 2; end++)
		for (enum count_kind kind = 0; kind < COUNT_KINDS; kind++)
			left |= count_at(judge, evidence, kind, end) > 0;
	return left || evidence->training[COUNT_SYMBOL].to || evidence->training[COUNT_CABLE].to;
}

static struct counts_case sum_up(const struct judge *judge, const struct link_evidence *evidence,
				 enum count_kind kind)
{
	struct counts_case counts = { .since = NEVER };
	usec_t now = judge_now(judge);

	for (unsigned end = 0; end < 2; end++) {
		counts.at[end] = count_at(judge, evidence, kind, end);
		counts.sum += counts.at[end];
		if (counts.at[end])
			counts.since =
				usec_min(counts.since, usec_max(evidence->counts[kind][end].since,
								now - count_span(kind)));
	}
	for (unsigned end = 0; end < 2 && counts.sum; end++)
		counts.rate[end] =
			(double)counts.at[end] / usec_seconds(usec_max(now - counts.since, MSEC));
	return counts;
}

void counts_sum_up(const struct judge *judge, const struct link_evidence *evidence,
		   struct link_case *seen)
{
	for (enum count_kind kind = 0; kind < COUNT_KINDS; kind++)
		seen->counts[kind] = sum_up(judge, evidence, kind);
	for (unsigned end = 0; end < 2; end++) {
		seen->waiting_discards +=
			evidence->discards[0].count[end] + evidence->discards[1].count[end];
		seen->waiting_errors += beyond_training(judge, evidence, COUNT_SYMBOL, end) +
					beyond_training(judge, evidence, COUNT_CABLE, end);
		seen->bits_per_second[end] =
			evidence->bit_errors ? evidence->bit_errors[end].bits_per_second : 0;
		seen->received[end] = bit_window_sum(evidence, end);
		seen->stall[end] = evidence->stall[end];
	}
	seen->root = evidence->root ? &evidence->root->seen : NULL;
	seen->errors_seen = evidence->errors_seen;
	seen->fast_since = evidence->fast_since;
	seen->bit_error_rate = bit_error_rate(judge, evidence);
}
