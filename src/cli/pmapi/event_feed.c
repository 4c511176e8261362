/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/event_feed.h"

#include <poll.h>

#include "cli/message.h"

/* An agent that is starting, or is held up by a large fetch, is given this many tries. */
#define BUSY_TRIES 8
#define BUSY_PAUSE_MS 250

enum { M_LATEST, M_WATCHED, M_UNSEEN, M_EARLIER, M_ALL };

static void add_metrics(struct event_feed *feed)
{
	static const char *const names[] = { [M_LATEST] = "infiniband.history.serial",
					     [M_WATCHED] = "infiniband.health.watched_since",
					     [M_UNSEEN] = "infiniband.history.events",
					     [M_EARLIER] = "infiniband.history.earlier",
					     [M_ALL] = "infiniband.history.all" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		source_add_metric(feed->source, &feed->sample, names[i]);
	ARRAY_FOREACH(metric, feed->sample.metrics)
		if (metric->lacking)
			source_die_lacking(feed->source, metric);
}

static int fetch_once(struct event_feed *feed)
{
	source_next(feed->source, &feed->sample, 0);
	ARRAY_FOREACH(metric, feed->sample.metrics)
		if (metric->error)
			return metric->error;
	return feed->sample.metrics.at[M_LATEST].values.count ? 0 : PM_ERR_AGAIN;
}

/* The unseen events are fetched with the whole too, so that the agent's next batch begins there. */
static void fetch(struct event_feed *feed, const struct position *position, bool whole)
{
	struct source_metric *metrics = feed->sample.metrics.at;
	int error;

	metrics[M_WATCHED].skip = metrics[M_EARLIER].skip = metrics[M_ALL].skip = !whole;
	for (int tries = 1; (error = fetch_once(feed)) == PM_ERR_AGAIN && tries < BUSY_TRIES;
	     tries++)
		poll(NULL, 0, BUSY_PAUSE_MS);
	if (error)
		die("the InfiniBand agent of %s does not answer (%s); see %s/pmcd/infiniband.log there",
		    source_name(feed->source), pmErrStr(error), pmGetConfig("PCP_LOG_DIR"));

	feed->events.count = 0;
	for (size_t i = whole ? M_EARLIER : M_UNSEEN; i <= M_ALL; i++)
		ARRAY_FOREACH(event, metrics[i].records.events)
			*ARRAY_ADD(feed->events) = *event;
	feed->time = feed->sample.time;
	feed->latest = metrics[M_LATEST].values.at->atom.ull;
	ARRAY_FOREACH(value, metrics[M_WATCHED].values)
		feed->watched_since = value->atom.d;
	feed->resumption =
		position_resume(position, feed->events.at, feed->events.count, feed->latest);
}

void event_feed_next(struct event_feed *feed, const struct position *position)
{
	if (feed->sample.metrics.count) {
		fetch(feed, position, false);
		if (!feed->sample.after_break && !feed->resumption.missed &&
		    !feed->resumption.replaced)
			return;
	} else {
		add_metrics(feed);
	}
	fetch(feed, position, true);
}
