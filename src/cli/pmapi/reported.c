/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/reported.h"

#include <math.h>

#include "cli/message.h"
#include "cli/pmapi/graph_fetch.h"
#include "cli/pmapi/reported_private.h"
#include "findings/ack_feed.h"

/*
 * The agent dates a fault from its first sign, but reports it only once it is sure, and pmlogger
 * comes by later still. So an archive is read for this many seconds past the window's end.
 */
#define READ_PAST 300.0
/* A link is among the victims of congestion for more seconds than this, so no sample misses it. */
#define VICTIMS_LISTED_FOR 70.0
#define METRIC_NAME(id, name) "infiniband." name,
static const char *const metric_names[] = { REPORTED_METRICS(METRIC_NAME) };

static size_t count_in(const struct findings_reader *reader, size_t id)
{
	const struct source_metric *metric = &reader->sample.metrics.at[id];

	return metric->values.count ? (size_t)to_count(number_of(metric, metric->values.at)) : 0;
}

static void take_summary(struct findings_reader *reader)
{
	struct snapshot *snapshot = reader->snapshot;
	size_t routes = count_in(reader, M_ROUTES);

	snapshot->counts = (struct link_counts){ .links = count_in(reader, M_LINKS),
						 .unjudged = count_in(reader, M_UNJUDGED),
						 .unused = count_in(reader, M_UNUSED),
						 .unchecked = count_in(reader, M_UNCHECKED) };
	snapshot->routes = routes < ROUTES_STATES ? (enum routes_state)routes : ROUTES_UNREAD;
	snapshot_set_wide_doubts(snapshot, count_in(reader, M_DOUBTS));
}

static void take_sample(struct findings_reader *reader)
{
	const struct sample *sample = &reader->sample;
	const struct source_metric *metrics = sample->metrics.at;
	bool late = usec_of_seconds(sample->time) > reader->finish;
	bool silent = !metrics[M_LINKS].values.count || !metrics[M_UNJUDGED].values.count ||
		      metrics[M_SINCE].error || metrics[M_SEVERITY].error;

	reader->samples++;
	reader->has_events |= metrics[M_HISTORY].sampled;
	reader->missed |= (metrics[M_HISTORY].records.missed || metrics[M_HISTORY].error) && !late;
	acks_take(reader, !(late && reader->answered));
	if (sample->metrics.count > M_EARLIER)
		ARRAY_FOREACH(event, metrics[M_EARLIER].records.events)
			episodes_take_event(reader, event);
	ARRAY_FOREACH(event, metrics[M_HISTORY].records.events)
		episodes_take_event(reader, event);

	bool told_all = episodes_take_open(reader, late);

	if (told_all && !silent && !late)
		episodes_close_absent(reader);
	if (!metrics[M_LINKS].sampled)
		return;
	*ARRAY_ADD(reader->coverage.samples) =
		(struct covered){ sample->time, sample->after_break, silent,
				  count_in(reader, reader->unjudged) ||
					  count_in(reader, M_DOUBTS) };
	if (!silent && !(late && reader->answered))
		take_summary(reader);
	reader->answered |= !silent;
}

static struct findings_reader open_reader(struct snapshot *snapshot, struct source *source,
					  unsigned parts, const char *history)
{
	struct findings_reader reader = { .source = source,
					  .snapshot = snapshot,
					  .keeps_events = (parts & PART_EVENTS) == PART_EVENTS,
					  .finish = NEVER };

	for (size_t id = 0; id < M_HISTORY; id++) {
		source_add_metric(source, &reader.sample, metric_names[id]);

		struct source_metric *metric = &reader.sample.metrics.at[id];

		/* An archive of another program could give these names to metrics of any shape. */
		if (!metric->lacking && !metric->instances &&
		    (id <= M_SINCE || (id >= M_ACKS && id <= M_ACK_NOTE)))
			metric->lacking = PM_ERR_INDOM;
	}
	reader.unjudged = parts & PART_OF_SEVERAL && !reader.sample.metrics.at[M_UNREAD].lacking
				  ? M_UNREAD
				  : M_UNJUDGED;

	struct source_metric *metrics = reader.sample.metrics.at;

	metrics[M_FEED].raw = metrics[M_ACK_FEED].raw = true;
	metrics[M_FEED].skip = metrics[M_ACK_FEED].skip = !source_is_archive(source);
	source_add_metric(source, &reader.sample, history);
	source_begin(source);
	return reader;
}

/* What held as the window began is in a feed's last whole, and in the texts since. */
static void follow_to_start(struct findings_reader *reader, size_t feed,
			    bool (*is_whole)(const char *text),
			    void (*follow)(struct findings_reader *reader, const char *text))
{
	struct sample sample = { 0 };

	source_add_metric(reader->source, &sample, metric_names[feed]);
	sample.metrics.at->raw = true;
	source_begin_at_whole(reader->source, &sample, is_whole);
	while (!sample.metrics.at->lacking && source_next(reader->source, &sample, 0) &&
	       sample.time <= reader->snapshot->began)
		if (metric_text(sample.metrics.at))
			follow(reader, metric_text(sample.metrics.at));
	sample_clear(&sample);
	source_begin(reader->source);
}

static void close_reader(struct findings_reader *reader)
{
	episodes_end(reader);
	filter_clear(&reader->acks);
	free(reader->ack_text);
	free(reader->coverage.samples.at);
	sample_clear(&reader->sample);
}

/* The time up to which a host's history did not fit in its reply; or 0. */
static double cut_off_at(const struct source_metric *metrics)
{
	const struct records *oldest =
		&metrics[metrics[M_EARLIER].records.events.count ? M_EARLIER : M_HISTORY].records;

	return oldest->missed && oldest->events.count ? usec_seconds(oldest->events.at->time) : 0;
}

void reported_read_host(struct snapshot *snapshot, struct source *source, unsigned parts,
			double look_back)
{
	struct findings_reader reader =
		open_reader(snapshot, source, parts, "infiniband.history.all");
	bool wants_pending = (parts & PART_COUNTS) == PART_COUNTS;

	source_add_metric(source, &reader.sample,
			  parts & PART_GRAPH ? "infiniband.topology.all"
					     : "infiniband.topology.troubled");
	source_add_metric(source, &reader.sample, "infiniband.history.earlier");
	if (wants_pending)
		source_add_metric(source, &reader.sample, "infiniband.history.pending");

	struct source_metric *metrics = reader.sample.metrics.at;

	metrics[M_HISTORY].skip = metrics[M_EARLIER].skip = !reader.keeps_events && look_back == 0;
	metrics[M_GRAPH].raw = true;
	source_read_host(source, &reader.sample);
	snapshot->began = reader.sample.time - look_back;
	snapshot->ended = reader.sample.time;
	reader.look_back = look_back;
	if (look_back > 0)
		reader.start = usec_of_seconds(snapshot->began);
	take_sample(&reader);
	if (!reader.answered)
		die("%s has no verdict yet; try again, or see the agent's log",
		    source_name(source));
	if (wants_pending)
		ARRAY_FOREACH(event, metrics[M_PENDING].records.events)
			snapshot_add_event(snapshot, event);
	ARRAY_FOREACH(value, metrics[M_WATCHED].values)
		snapshot->watched_since =
			fmin(number_of(&metrics[M_WATCHED], value), snapshot->ended);
	snapshot->watched_since = fmax(snapshot->watched_since, cut_off_at(metrics));
	graph_of_metric(source, &metrics[M_GRAPH], &snapshot->graph);
	close_reader(&reader);
}

bool reported_exists(struct source *source)
{
	bool has_each = source_has(source, metric_names[M_SEVERITY]) &&
			source_has(source, metric_names[M_SINCE]);

	return (has_each || source_has(source, metric_names[M_FEED])) &&
	       source_has(source, metric_names[M_LINKS]) &&
	       source_has(source, metric_names[M_UNJUDGED]);
}

bool reported_read_archive(struct snapshot *snapshot, struct source *source, unsigned parts)
{
	if (!reported_exists(source))
		return false;

	struct findings_reader reader =
		open_reader(snapshot, source, parts, "infiniband.history.events");

	source_span(source, &snapshot->began, &snapshot->ended);
	reader.start = usec_of_seconds(snapshot->began);
	reader.finish = usec_of_seconds(snapshot->ended);
	follow_to_start(&reader, M_FEED, finding_text_is_whole, episodes_follow_earlier);
	follow_to_start(&reader, M_ACK_FEED, ack_text_is_whole, acks_follow);
	while (source_next_beyond(source, &reader.sample) &&
	       (reader.answered || reader.sample.time <= snapshot->ended + READ_PAST)) {
		take_sample(&reader);
		if (reader.sample.time > snapshot->ended + READ_PAST)
			break;
	}
	snapshot->has_victims = coverage_period(&reader.coverage) <= VICTIMS_LISTED_FOR;
	snapshot->doubt = coverage_doubt(&reader.coverage, snapshot->began, snapshot->ended);
	if (snapshot->doubt && reader.has_events && !reader.lacks_findings && !reader.missed) {
		snapshot->watched =
			coverage_spans(&reader.coverage, snapshot->began, snapshot->ended);
		snapshot->doubt_is_past =
			coverage_reaches(&reader.coverage, &snapshot->watched, snapshot->ended);
	}
	if (!snapshot->doubt && !reader.has_events)
		snapshot->doubt = mem_string(
			"infiniband.history.events was not logged, so a fault between two samples would not show");
	if (!snapshot->doubt && reader.lacks_findings)
		snapshot->doubt = mem_string(
			"some open findings are missing; if the archive was cut from another, use that with -S and -T");
	if (!snapshot->doubt && reader.missed)
		snapshot->doubt = mem_string("some events were lost, or cannot be read");
	close_reader(&reader);
	if (!reader.answered)
		snapshot_clear(snapshot);
	return reader.answered;
}
