/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The bits and bit errors of the last one to two hours, for an end that has many. Only a reading
 * moves a window on, so it does not matter how long a round takes, and silence closes no finding.
 */
#include <stdlib.h>

#include "judge/judge_private.h"

/* Errors from before so long a silence must not add up, with new ones, to a finding. */
#define UNREAD_MAX DAY

static struct bit_sample sample_of(const struct bit_rises *rises)
{
	return (struct bit_sample){ rises->to - rises->from,
				    (double)rises->bits,
				    { (double)rises->errors[BER_RAW],
				      (double)rises->errors[BER_EFFECTIVE] } };
}

static struct bit_sample sum_of(struct bit_sample a, struct bit_sample b)
{
	a.time += b.time;
	a.bits += b.bits;
	for (enum ber_kind kind = 0; kind < BER_KINDS; kind++)
		a.errors[kind] += b.errors[kind];
	return a;
}

static bool has_many_errors(const struct judge *judge, struct bit_sample sample)
{
	for (enum ber_kind kind = 0; kind < BER_KINDS; kind++)
		if (sample.errors[kind] >
		    CLEAN_SHARE * ber_limit(&judge->moment, kind) * sample.bits)
			return true;
	return false;
}

bool bit_window_wants(const struct judge *judge, const struct link_evidence *evidence, unsigned end,
		      const struct bit_rises *rises)
{
	return (evidence && evidence->bit_windows && evidence->bit_windows[end].read_at) ||
	       has_many_errors(judge, sample_of(rises));
}

struct bit_window *bit_window_of(struct link_evidence *evidence, unsigned end)
{
	if (!evidence->bit_windows)
		evidence->bit_windows = mem_new(2, sizeof(*evidence->bit_windows));
	return &evidence->bit_windows[end];
}

void bit_window_add(struct judge *judge, struct link_evidence *evidence, unsigned end,
		    const struct bit_rises *rises)
{
	if (!bit_window_wants(judge, evidence, end, rises))
		return;

	struct bit_window *window = bit_window_of(evidence, end);

	window->newer = sum_of(window->newer, sample_of(rises));
	if (window->newer.time >= BER_SPAN)
		*window = (struct bit_window){ .older = window->newer };
	window->read_at = judge_now(judge);
	evidence_mark_unsaved(judge, evidence, true);
}

struct bit_sample bit_window_sum(const struct link_evidence *evidence, unsigned end)
{
	const struct bit_window *windows = evidence->bit_windows;

	return windows ? sum_of(windows[end].older, windows[end].newer) : (struct bit_sample){ 0 };
}

bool bit_windows_settle(struct judge *judge, struct link_evidence *evidence)
{
	struct bit_window *windows = evidence->bit_windows;

	if (!windows)
		return false;

	struct kept_finding *open = open_entry(judge, evidence->subject, CAUSE_BER);
	bool collected = lifecycle_is_collected(judge, &(struct finding){ .cause = CAUSE_BER });

	if (!collected)
		lifecycle_end(judge, open, "is no longer monitored");
	for (unsigned end = 0; end < 2; end++)
		if (!collected || !has_many_errors(judge, bit_window_sum(evidence, end)) ||
		    (!open && judge_now(judge) - windows[end].read_at > UNREAD_MAX))
			windows[end] = (struct bit_window){ 0 };
	if (windows[0].read_at || windows[1].read_at)
		return true;
	free(windows);
	evidence->bit_windows = NULL;
	evidence_mark_unsaved(judge, evidence, true);
	return false;
}
