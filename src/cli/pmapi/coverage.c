/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/coverage.h"

#include <math.h>
#include <stdlib.h>

#include "cli/pmapi/source.h"

/* A link is unjudged for a moment whenever it changes, and its counters catch up afterwards. */
#define UNJUDGED_TOO_LONG 60.0

static int rising(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

double coverage_period(const struct coverage *coverage)
{
	const struct covered *at = coverage->samples.at;
	double *spaces = mem_new(coverage->samples.count + 1, sizeof(double));
	size_t count = 0;

	for (size_t i = 1; i < coverage->samples.count; i++)
		if (!at[i].after_break)
			spaces[count++] = at[i].time - at[i - 1].time;
	qsort(spaces, count, sizeof(double), rising);

	double period = spaces[count / 2];

	free(spaces);
	return period;
}

/*
 * pmlogger leaves a mark each time that it turns to a new archive, and loses no sample by it, so a
 * mark alone is no gap. Without a mark, a busy host must be allowed to be late.
 */
static bool is_gap(double seconds, double period, bool marked)
{
	return seconds > (marked ? 2 * period : 3 * period + 5);
}

static char *gap_text(double from, double to)
{
	return mem_format("nothing was logged from %s to %s", date_text(from).text,
			  time_text(to, from).text);
}

char *coverage_doubt(const struct coverage *coverage, double start, double finish)
{
	double period = coverage_period(coverage), last = start, unjudged_since = INFINITY;
	size_t inside = 0;

	ARRAY_FOREACH(sample, coverage->samples) {
		if (last >= finish && inside)
			break;
		if (is_gap(sample->time - last, period, sample->after_break) &&
		    (inside || period > 0))
			return gap_text(last, fmin(sample->time, finish));
		last = sample->time;
		if (last > finish)
			break;
		if (sample->silent)
			return mem_format("the agent gave no values at %s; see its log",
					  date_text(last).text);
		unjudged_since = sample->unjudged ? fmin(unjudged_since, last) : INFINITY;
		if (last - unjudged_since >= UNJUDGED_TOO_LONG)
			return mem_format("some links went unjudged from %s",
					  date_text(unjudged_since).text);
		inside++;
	}
	if (inside < 2)
		return mem_format("that time holds %s sample; widen it with -S and -T",
				  inside ? "only one" : "no");
	return is_gap(finish - last, period, false) ? gap_text(last, finish) : NULL;
}

/* Whether the sample is one of a run in which links went unjudged for too long. */
static bool *find_long_doubts(const struct coverage *coverage)
{
	const struct covered *at = coverage->samples.at;
	bool *too_long = mem_new(coverage->samples.count + 1, sizeof(bool));

	for (size_t i = 0, first = 0, marked = 0; i < coverage->samples.count; i++) {
		if (!at[i].unjudged)
			first = marked = i + 1;
		else if (at[i].time - at[first].time >= UNJUDGED_TOO_LONG)
			while (marked <= i)
				too_long[marked++] = true;
	}
	return too_long;
}

struct spans coverage_spans(const struct coverage *coverage, double start, double finish)
{
	const struct covered *at = coverage->samples.at;
	double period = coverage_period(coverage);
	bool *doubted = find_long_doubts(coverage);
	struct spans spans = { 0 };

	for (size_t i = 1; i < coverage->samples.count; i++) {
		struct span step = { fmax(at[i - 1].time, start), fmin(at[i].time, finish) };
		struct span *last = spans.all.count ? &spans.all.at[spans.all.count - 1] : NULL;
		bool blind = at[i - 1].silent || at[i].silent || doubted[i - 1] || doubted[i];

		if (blind || step.to <= step.from ||
		    is_gap(at[i].time - at[i - 1].time, period, at[i].after_break))
			continue;
		if (last && last->to == step.from)
			last->to = step.to;
		else
			*ARRAY_ADD(spans.all) = step;
	}
	free(doubted);
	return spans;
}

bool coverage_reaches(const struct coverage *coverage, const struct spans *spans, double finish)
{
	if (!spans->all.count)
		return false;

	double reached = spans->all.at[spans->all.count - 1].to;

	return reached >= fmin(coverage->samples.at[coverage->samples.count - 1].time, finish) &&
	       !is_gap(finish - reached, coverage_period(coverage), false);
}
