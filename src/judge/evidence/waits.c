/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How busy each port is, and since when one has waited more than the limit allows. */
#include "judge/judge_private.h"

/* The means reach back this far, which evens out bursts and the different times of readings. */
#define MEAN_SPAN (20 * SEC)

static double rate_of(uint64_t rise, usec_t from, usec_t to)
{
	return (double)rise / usec_seconds(usec_max(to - from, MSEC));
}

static double wait_rate(const struct rises *rises)
{
	return rate_of(rises->wait, rises->from, rises->to);
}

static void add_to_mean(float *mean, bool *known, double rate, usec_t span)
{
	double weight = *known && span < MEAN_SPAN ? (double)span / MEAN_SPAN : 1;

	*mean += (float)(weight * (rate - *mean));
	*known = true;
}

static struct mean_rates *rates_at(struct judge *judge, uint32_t port)
{
	return sparse_at(&judge->mean_rates, port, sizeof(struct mean_rates));
}

void judge_count_bytes(struct judge *judge, uint32_t port, uint64_t bytes, usec_t from, usec_t to)
{
	struct mean_rates *rates = rates_at(judge, port);

	add_to_mean(&rates->bytes, &rates->has_bytes, rate_of(bytes, from, to), to - from);
}

bool waits_note_rate(struct judge *judge, uint32_t port, const struct rises *rises)
{
	struct mean_rates *rates = rates_at(judge, port);

	/* A counter that was cleared, or is full, can show that there was more, but never less. */
	if (!rises->wait_partial || wait_rate(rises) > rates->ticks)
		add_to_mean(&rates->ticks, &rates->has_ticks, wait_rate(rises),
			    rises->to - rises->from);
	return rises->wait || rates->has_stall;
}

static bool is_over_limit(const struct judge *judge, const struct port_view *end, double rate)
{
	if (end_is_judged_by_ticks(&judge->moment, end))
		return rate > limit_of(&judge->moment, LIMIT_WAIT_RATE);
	return 100 * end_stalled_share(end, rate) >= limit_of(&judge->moment, LIMIT_CONGESTION);
}

bool port_is_stalled(const struct judge *judge, const struct port_view *end,
		     const struct rises *rises)
{
	return is_over_limit(judge, end, wait_rate(rises));
}

/* Fetches cut the sweep's interval into short readings, and one may fall between two bursts. */
static bool is_only_a_lull(const struct judge *judge, const struct stall *stall, uint32_t port,
			   const struct port_view *end, usec_t to)
{
	const struct mean_rates *rates = sparse_find(&judge->mean_rates, port, sizeof(*rates));

	return rates && to - stall->until < judge->moment.settings.interval / 2 &&
	       is_over_limit(judge, end, rates->ticks);
}

void waits_take(struct judge *judge, struct stall *stall, uint32_t port,
		const struct port_view *end, const struct rises *rises)
{
	bool going_on = stall_is_going_on(stall);

	/* Without the link's rate, there is no telling what share the ticks are. */
	if (!end->bandwidth && !end_is_judged_by_ticks(&judge->moment, end))
		return;
	if (port_is_stalled(judge, end, rises)) {
		/* Over a long gap, ports' means may be of different times, and show a false root.
		 */
		if (!going_on)
			stall->since = is_long_gap(judge, rises) ? rises->to : rises->from;
		stall->until = rises->to;
		stall->rate = wait_rate(rises);
	} else if (going_on && end->saturated & BIT(C_XMT_WAIT)) {
		/* It filled at a rate over the limit, and nothing can show that this has ended. */
		stall->until = rises->to;
	} else if (!rises->wait_partial && rises->to - rises->from >= MSEC &&
		   !is_only_a_lull(judge, stall, port, end, rises->to)) {
		/* A rate that may be too low can show a stall, but not that one has ended. */
		stall->calm_at = rises->to;
	}
	rates_at(judge, port)->has_stall = stall->since;
}

bool waits_settle(const struct judge *judge, struct link_evidence *evidence)
{
	for (struct stall *stall = evidence->stall; stall < evidence->stall + 2; stall++) {
		bool unread = judge_now(judge) - stall->until >=
			      STALLED_FOR + settling_time(&judge->moment);

		/* Nothing waits for a link that is down, and its ends may not be read again. */
		if (evidence->times.down_since)
			stall->calm_at = judge_now(judge);
		if (unread || stall->calm_at - stall->until >= STALLED_FOR)
			stall->since = 0;
	}
	return evidence->stall[0].since || evidence->stall[1].since || evidence->root;
}
