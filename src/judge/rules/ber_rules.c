/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rule about bit errors that the link still mends, by FEC or by sending a block again. */
#include <math.h>

#include "judge/rules.h"

struct rate {
	enum ber_kind kind;
	bool by_blocks;
	double ratio, seconds;
	double share; /* of the errors that the limit allows in that time, or in BER_SPAN if more */
};

static struct rate rate_of(const struct link_case *seen, struct bit_sample sample,
			   enum ber_kind kind)
{
	struct rate rate = { .kind = kind, .seconds = usec_seconds(sample.time) };

	if (sample.bits > 0) {
		rate.ratio = sample.errors[kind] / sample.bits;
		rate.share = rate.ratio / ber_limit(seen->moment, kind) *
			     fmin(1, rate.seconds / usec_seconds(BER_SPAN));
	}
	return rate;
}

/* A block that FEC could not correct has at least one wrong bit, so this rate is never too high. */
static struct rate rate_by_blocks(const struct link_case *seen, unsigned end)
{
	const struct counts_case *blocks = &seen->counts[COUNT_FEC];
	struct bit_sample sample = { .errors[BER_EFFECTIVE] = (double)blocks->at[end] };

	if (blocks->at[end]) {
		sample.time = usec_max(seen->moment->now - blocks->since, MSEC);
		sample.bits = (double)seen->megabits * 1e6 * usec_seconds(sample.time);
	}

	struct rate rate = rate_of(seen, sample, BER_EFFECTIVE);

	rate.by_blocks = true;
	return rate;
}

static struct rate worst_rate(const struct link_case *seen, unsigned end)
{
	struct rate worst = rate_by_blocks(seen, end);

	for (enum ber_kind kind = 0; kind < BER_KINDS; kind++) {
		struct rate rate = rate_of(seen, seen->received[end], kind);

		if (rate.share >= worst.share)
			worst = rate;
	}
	return worst;
}

static bool is_too_high(const struct rate *rate, const struct finding *open, unsigned end)
{
	return rate->share >= 1 || (open && open->amount[end] > 0 && rate->share > CLEAN_SHARE);
}

static struct diagnosis diagnose_ber(const struct link_case *seen, const struct finding *open)
{
	const struct port_view *ends = seen->link->end;

	for (unsigned end = 0; end < 2; end++) {
		struct rate rate = worst_rate(seen, end);

		if (is_too_high(&rate, open, end))
			return (struct diagnosis){ .verdict = SICK };
	}
	if (!link_is_read(seen->link) || ends[0].saturated_fec || ends[1].saturated_fec)
		return (struct diagnosis){ .verdict = CANNOT_TELL };
	return (struct diagnosis){ .verdict = SOUND };
}

static void word_ber(const struct link_case *seen, const struct finding *open, struct draft *draft)
{
	struct rate rates[] = { worst_rate(seen, 0), worst_rate(seen, 1) };
	double *amount = draft->finding.amount;

	for (unsigned end = 0; end < 2; end++)
		amount[end] = is_too_high(&rates[end], open, end);

	unsigned end = amount[1] > 0 && (amount[0] == 0 || rates[1].share > rates[0].share);
	const struct rate *rate = &rates[end];
	double limit = ber_limit(seen->moment, rate->kind);

	draft_say(draft, FINDING_WHAT,
		  "%s bit error rate%s at %s is %.1e over %s, %s the limit of %.2g",
		  rate->kind == BER_RAW ? "raw" : "effective",
		  rate->by_blocks ? ", by uncorrectable FEC blocks," : "",
		  draft->names[end].shown_port, rate->ratio, words_duration(rate->seconds).text,
		  rate->ratio >= limit ? "above" : "still near", limit);
}

const struct link_rule ber_rules[] = { { CAUSE_BER, diagnose_ber, word_ber }, { 0 } };
