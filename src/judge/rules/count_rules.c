/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules about what a link has counted: drops, errors, discards and retries. */
#include <inttypes.h>
#include <math.h>

#include "judge/rules.h"

/* Lanes up to FDR have no forward error correction to speak of, and a looser limit. */
#define FDR_LANE_MEGABITS 14000
#define UNKNOWN_MEGABITS 100000

static bool is_restless(const struct link_case *seen)
{
	return seen->drops.restarts >= UNCONFIRMED_RESTARTS_MAX && !seen->nodes_may_flap;
}

static struct diagnosis diagnose_flapping(const struct link_case *seen, const struct finding *open)
{
	double limit = limit_of(seen->moment, LIMIT_DROPS);
	struct diagnosis diagnosis = { .at = seen->drops.first_at,
				       .in_doubt = (double)seen->drops.all >= limit };
	bool stays = open && (seen->drops.counted || seen->drops.restarts);

	if ((double)seen->drops.counted >= limit || is_restless(seen) || stays)
		diagnosis.verdict = SICK;
	else if (!seen->drops.all && !seen->drops.awaits_confirmation && link_is_read(seen->link))
		diagnosis = (struct diagnosis){ .verdict = SOUND };
	return diagnosis;
}

static void word_flapping(const struct link_case *seen, UNUSED const struct finding *open,
			  struct draft *draft)
{
	uint64_t drops = seen->drops.counted;
	bool by_restarts = !drops || (is_restless(seen) &&
				      (double)drops < limit_of(seen->moment, LIMIT_DROPS));

	draft->evident_at = seen->drops.last_at;
	for (unsigned i = 0; i < seen->link->count; i++)
		draft->finding.amount[i] = (double)(by_restarts ? seen->drops.restarts : drops);
	if (by_restarts)
		draft_say(draft, FINDING_WHAT,
			  "%s within 24 h that looked like reboots, but cleared no counter",
			  words_count(seen->drops.restarts, "outage").text);
	else
		draft_say(draft, FINDING_WHAT, "%s within 24 h that no reboot explains",
			  words_count(drops, "drop").text);
}

/* A finding that is open stays so until its window is clean, as seen by reading the link. */
static struct diagnosis by_share_of_limit(const struct link_case *seen, const struct finding *open,
					  double share, usec_t since)
{
	if (share >= 1 || (open && share > CLEAN_SHARE))
		return (struct diagnosis){ .verdict = SICK, .at = since };
	return (struct diagnosis){ .verdict = link_is_read(seen->link) ? SOUND : CANNOT_TELL };
}

/* How many symbol errors the limit allows in the window, in one direction. */
static double symbol_limit(const struct link_case *seen, unsigned end)
{
	const struct port_view *ends = seen->link->end;
	uint64_t megabits = seen->megabits ? seen->megabits : UNKNOWN_MEGABITS;
	unsigned lanes = ends[0].lanes ? ends[0].lanes : ends[1].lanes;
	bool old = megabits <= (uint64_t)(lanes ? lanes : 4) * FDR_LANE_MEGABITS;
	double bits = seen->bits_per_second[end] > 0 ? seen->bits_per_second[end]
						     : (double)megabits * 1e6;

	return bits * usec_seconds(count_span(COUNT_SYMBOL)) *
	       limit_of(seen->moment, old ? LIMIT_BER_FDR : LIMIT_BER);
}

static usec_t errors_since(const struct link_case *seen)
{
	return usec_min(seen->counts[COUNT_SYMBOL].since, seen->counts[COUNT_CABLE].since);
}

static struct diagnosis diagnose_errors(const struct link_case *seen, const struct finding *open)
{
	const struct moment *moment = seen->moment;
	double share = (double)seen->counts[COUNT_CABLE].sum / limit_of(moment, LIMIT_ERRORS);
	double allowed =
		limit_of(moment, LIMIT_ERROR_RATE) * usec_seconds(moment->now - moment->started_at);

	for (unsigned end = 0; end < 2; end++)
		share = fmax(share,
			     (double)seen->counts[COUNT_SYMBOL].at[end] / symbol_limit(seen, end));
	/* An archive may be much shorter than the window, so its whole time counts too. */
	if (moment->concluding && share > 0 && (double)seen->errors_seen > allowed)
		share = 1;

	struct diagnosis diagnosis = by_share_of_limit(seen, open, share, errors_since(seen));

	diagnosis.in_doubt = seen->waiting_errors;
	return diagnosis;
}

static void word_errors(const struct link_case *seen, const struct finding *open,
			struct draft *draft)
{
	const struct counts_case *symbols = &seen->counts[COUNT_SYMBOL],
				 *others = &seen->counts[COUNT_CABLE];
	usec_t now = seen->moment->now;
	/* A restart of the agent does not make a critical finding start its ten minutes again. */
	bool was_critical = open && open->severity == SEVERITY_CRITICAL;

	if (seen->fast_since && (was_critical || now - seen->fast_since > FAST_FOR))
		draft->finding.severity = SEVERITY_CRITICAL;
	draft->evident_at = now;
	for (unsigned end = 0; end < 2; end++)
		draft->finding.amount[end] = symbols->rate[end] + others->rate[end];
	draft_say(draft, FINDING_WHAT, "%s%s%s at %s in %s",
		  symbols->sum ? words_count(symbols->sum, "symbol error").text : "",
		  symbols->sum && others->sum ? " and " : "",
		  others->sum ? words_count(others->sum, "receive or link error").text : "",
		  draft_place(draft), words_lasting(now - errors_since(seen)).text);
	if (seen->bit_error_rate > 0)
		draft_say(draft, FINDING_WHAT, "%s; bit error rate %.1e when last measured",
			  draft->finding.text[FINDING_WHAT], seen->bit_error_rate);
}

static void word_count(const struct link_case *seen, enum count_kind kind, const char *what,
		       struct draft *draft)
{
	const struct counts_case *counts = &seen->counts[kind];

	draft->evident_at = seen->moment->now;
	for (unsigned end = 0; end < 2; end++)
		draft->finding.amount[end] = counts->rate[end];
	draft_say(draft, FINDING_WHAT, "%" PRIu64 " %s at %s in %s", counts->sum, what,
		  draft_place(draft), words_lasting(seen->moment->now - counts->since).text);
}

void advise_if_full(const struct port_view *end, struct draft *draft)
{
	if (end)
		draft_say(draft, FINDING_ADVICE,
			  "%s; the counter is full, so to see whether it goes on, %s",
			  draft->finding.text[FINDING_ADVICE], words_of_clearing(end).text);
}

static struct diagnosis diagnose_discards(const struct link_case *seen, const struct finding *open)
{
	const struct counts_case *counts = &seen->counts[COUNT_DISCARDS];
	double limit = limit_of(seen->moment, LIMIT_DISCARDS);
	struct diagnosis diagnosis =
		by_share_of_limit(seen, open, (double)counts->sum / limit, counts->since);

	if (diagnosis.verdict == SOUND && link_saturated_end(seen->link, C_XMT_DISCARDS))
		diagnosis.verdict = CANNOT_TELL;
	diagnosis.in_doubt = (double)(counts->sum + seen->waiting_discards) >= limit;
	return diagnosis;
}

static void word_discards(const struct link_case *seen, UNUSED const struct finding *open,
			  struct draft *draft)
{
	word_count(seen, COUNT_DISCARDS, "packets discarded", draft);
	advise_if_full(link_saturated_end(seen->link, C_XMT_DISCARDS), draft);
}

static struct diagnosis diagnose_retries(const struct link_case *seen, const struct finding *open)
{
	const struct counts_case *counts = &seen->counts[COUNT_RETRIES];

	return by_share_of_limit(seen, open,
				 (double)counts->sum / limit_of(seen->moment, LIMIT_RETRIES),
				 counts->since);
}

static void word_retries(const struct link_case *seen, UNUSED const struct finding *open,
			 struct draft *draft)
{
	word_count(seen, COUNT_RETRIES, "failed retries and timeouts", draft);
}

const struct link_rule count_rules[] = {
	{ CAUSE_FLAPPING, diagnose_flapping, word_flapping },
	{ CAUSE_ERRORS, diagnose_errors, word_errors },
	{ CAUSE_DISCARDS, diagnose_discards, word_discards },
	{ CAUSE_RETRIES, diagnose_retries, word_retries },
	{ 0 },
};
