/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The physical layer's own counts of bits and errors, as evidence for `errors` and `ber`. */
#include "judge/judge_private.h"

/* A link that received less than this share of its nominal rate was down for part of the time. */
#define UP_SHARE 0.9

static double bits_per_second(const struct bit_rises *rises)
{
	return (double)rises->bits / usec_seconds(usec_max(rises->to - rises->from, MSEC));
}

void judge_count_bits(struct judge *judge, usec_t now, uint32_t port, const struct bit_rises *rises)
{
	struct link_ends link;

	judge_set_time(judge, now);
	if (!rises->bits || rises->from < judge->moment.started_at ||
	    !link_look_at_own(judge, port, &link) || link.state != STATE_ACTIVE)
		return;

	unsigned end = link.port[0] != port;

	if (!rises->symbol_errors &&
	    !bit_window_wants(judge, evidence_find(judge, &link), end, rises))
		return;

	uint64_t megabits = link.end[0].megabits ? link.end[0].megabits : link.end[1].megabits;

	if (bits_per_second(rises) < UP_SHARE * (double)megabits * 1e6)
		return;

	struct link_evidence *evidence = evidence_get(judge, &link);

	link_follow(judge, evidence, &link);
	if (!evidence->bit_errors)
		evidence->bit_errors = mem_new(2, sizeof(*evidence->bit_errors));

	struct bit_rises *waiting = evidence->bit_errors[end].waiting;

	/* The older reading's wait must end, however often others come. */
	if (waiting->bits)
		waiting++;
	if (!waiting->bits)
		*waiting = (struct bit_rises){ .from = rises->from };
	waiting->to = rises->to;
	waiting->bits += rises->bits;
	waiting->symbol_errors += rises->symbol_errors;
	for (enum ber_kind kind = 0; kind < BER_KINDS; kind++)
		waiting->errors[kind] += rises->errors[kind];
}

uint64_t bit_errors_settle(struct judge *judge, struct link_evidence *evidence, unsigned end,
			   uint64_t known, usec_t *from)
{
	struct bit_errors *errors = &evidence->bit_errors[end];
	struct bit_rises rises = errors->waiting[0];
	usec_t now = judge_now(judge), span = count_span(COUNT_SYMBOL);

	/* By then the standard counters have shown any drop, and their share of the errors. */
	if (!rises.bits || now - rises.to < settling_time(&judge->moment))
		return 0;
	errors->waiting[0] = errors->waiting[1];
	errors->waiting[1] = (struct bit_rises){ 0 };
	if (evidence->times.down_since || evidence_trained_at(judge, evidence) >= rises.from)
		return 0;
	bit_window_add(judge, evidence, end, &rises);
	if (!rises.symbol_errors)
		return 0;
	errors->bits_per_second = bits_per_second(&rises);
	errors->ratio = (double)rises.symbol_errors / (double)rises.bits;
	/* Of a round that is longer than the window, only the window's share counts. */
	if (rises.to - rises.from > span)
		rises.symbol_errors =
			(uint64_t)(errors->ratio * errors->bits_per_second * usec_seconds(span));
	recent_counts_add(&errors->counted, span, rises.from, now, rises.symbol_errors);
	*from = rises.from;

	uint64_t all = recent_counts_sum(&errors->counted, span, now, span);
	uint64_t missed = all > known ? all - known : 0;

	return missed < rises.symbol_errors ? missed : rises.symbol_errors;
}

bool bit_errors_wait(const struct link_evidence *evidence)
{
	const struct bit_errors *errors = evidence->bit_errors;

	return errors && (errors[0].waiting->bits || errors[1].waiting->bits);
}

double bit_error_rate(const struct judge *judge, const struct link_evidence *evidence)
{
	usec_t span = count_span(COUNT_SYMBOL);
	double worse = 0;

	for (unsigned end = 0; end < 2 && evidence->bit_errors; end++) {
		const struct bit_errors *errors = &evidence->bit_errors[end];

		if (errors->ratio > worse &&
		    recent_counts_sum(&errors->counted, span, judge_now(judge), span))
			worse = errors->ratio;
	}
	return worse;
}
