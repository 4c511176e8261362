/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/reported.h"

#include <math.h>

#include "base/map.h"
#include "base/text.h"
#include "cli/message.h"
#include "cli/pmapi/coverage.h"
#include "cli/pmapi/graph_fetch.h"
#include "findings/finding_feed.h"

/*
 * The agent dates a fault from its first sign, but reports it only once it is sure, and pmlogger
 * comes by later still. So an archive is read for this many seconds past the window's end.
 */
#define READ_PAST 300.0
/* A link is among the victims of congestion for more seconds than this, so no sample misses it. */
#define VICTIMS_LISTED_FOR 70.0
/* Times pass through doubles, so two that are this close are the same. */
#define SAME_TIME MSEC

/* clang-format off */
/* The first are the texts of a finding after its subject, in the order of enum finding_text. */
#define REPORTED_METRICS(X) \
	X(PORT, "finding.port") X(PEER, "finding.peer") X(NODE, "finding.node") \
	X(PEER_NODE, "finding.peer_node") X(HOST, "finding.host") X(WHERE, "finding.where") \
	X(WHAT, "finding.what") X(ADVICE, "finding.advice") X(ABSORBED, "finding.absorbed") \
	X(KEY, "finding.key") \
	X(SEVERITY, "finding.severity") X(EPISODES, "finding.episodes") X(LOCAL, "finding.local") \
	X(ACKNOWLEDGED, "finding.acknowledged") X(AT_PORT, "finding.at_port") \
	X(AT_PEER, "finding.at_peer") X(SINCE, "finding.since") X(LINKS, "health.links") \
	X(UNJUDGED, "health.unjudged") X(UNREAD, "health.unread") \
	X(UNUSED, "health.unused") X(ACKS, "ack.since") X(ACK_UNTIL, "ack.until") \
	X(ACK_NOTE, "ack.note") X(WATCHED, "health.watched_since") \
	X(UNCHECKED, "health.unchecked") X(FEED, "history.findings") \
	X(ROUTES, "health.routes") X(DOUBTS, "health.doubts")
#define METRIC_ID(id, name) M_##id,
#define METRIC_NAME(id, name) "infiniband." name,
enum { REPORTED_METRICS(METRIC_ID) M_HISTORY, M_GRAPH, M_EARLIER };
static const char *const metric_names[] = { REPORTED_METRICS(METRIC_NAME) };
/* clang-format on */
_Static_assert(M_ABSORBED + 1 == FINDING_ABSORBED && M_KEY + 1 == FINDING_TEXTS,
	       "each text of a finding needs its metric");

/* A finding that has been met, in a sample or in an event. */
struct met_finding {
	char *name; /* SUBJECT::CAUSE */
	size_t index; /* in the verdict's findings */
	unsigned seen; /* the number of the last sample that had its latest episode, or 0 */
};

struct findings_reader {
	struct source *source;
	struct snapshot *snapshot;
	bool keeps_events;
	size_t unjudged; /* the metric that tells of links which nobody was judging */
	struct sample sample;
	unsigned samples;
	bool answered; /* the agent gave values in some sample */
	bool has_events; /* some sample speaks of them, if only to say that there were none */
	bool missed; /* events */
	bool lacks_findings; /* in some sample, the feed did not give all that were open */
	struct finding_follower follower;
	usec_t start, finish;
	double look_back; /* on a host, seconds of history to take findings from; or 0 */
	ARRAY(struct met_finding *) entries;
	struct map by_name;
	struct filter acks; /* of the latest sample */
	struct coverage coverage;
};

static uint64_t to_count(double number)
{
	return (uint64_t)fmin(fmax(number, 0), 1e19);
}

static void set_text(struct finding *finding, enum finding_text which, const char *text)
{
	/* The victims of congestion come and go, and a job may have been among any of them. */
	bool adds = which == FINDING_ABSORBED && finding->cause == CAUSE_CONGESTED && text;
	char *copy =
		adds ? absorbed_join(finding->text[which], text) : mem_string(text ? text : "");

	free(finding->text[which]);
	finding->text[which] = copy;
}

static struct finding *finding_of(const struct findings_reader *reader,
				  const struct met_finding *entry)
{
	return &reader->snapshot->findings.at[entry->index];
}

static struct met_finding *add_entry(struct findings_reader *reader, const char *name)
{
	struct met_finding *entry = mem_new(1, sizeof(*entry));
	const char *cut = strrchr(name, ':');
	char *subject = mem_string(name);
	struct finding finding = { .cause = cause_named(cut ? cut + 1 : ""), .since = -SEC };

	if (cut && cut > name && finding.cause < CAUSE_NONE)
		subject[cut - 1 - name] = '\0';
	finding.text[FINDING_SUBJECT] = finding.text[FINDING_WHERE] = subject;
	*entry = (struct met_finding){ mem_string(name), reader->snapshot->findings.count, 0 };
	snapshot_add_finding(reader->snapshot, &finding);
	*ARRAY_ADD(reader->entries) = entry;
	map_put_name(&reader->by_name, entry->name, entry);
	free(subject);
	return entry;
}

/* A finding keeps its latest episode in the window. Returns NULL if this is not that episode. */
static struct met_finding *episode(struct findings_reader *reader, const char *name, usec_t since)
{
	if (since > reader->finish)
		return NULL;

	struct met_finding *entry = map_get_name(&reader->by_name, name);

	if (!entry)
		entry = add_entry(reader, name);

	struct finding *finding = finding_of(reader, entry);

	if (since > finding->since + SAME_TIME) {
		finding->since = since;
		finding->until = 0;
		finding->open = true;
		entry->seen = 0;
		set_text(finding, FINDING_WHAT, "");
	}
	return since < finding->since - SAME_TIME ? NULL : entry;
}

/* An event of an old release has no key, and then a cause that absorbs may be about a node. */
static bool is_about_one_link(const struct event *event)
{
	const struct cause *cause = &causes[event->cause];

	if (event->subject.id)
		return event->subject.kind == SUBJECT_LINK;
	return *event->text[EVENT_PEER] ||
	       (cause->subject == SUBJECT_LINK && cause->absorbs == CAUSE_NONE) ||
	       event->cause == CAUSE_CONGESTED;
}

static void rebuild_finding(struct findings_reader *reader, const struct met_finding *entry,
			    const struct event *event)
{
	struct finding *finding = finding_of(reader, entry);

	finding->subject = event->subject;
	finding->episodes = event->episodes;
	finding->amount[0] = finding->amount[1] = NAN;
	set_text(finding, FINDING_PORT, is_about_one_link(event) ? event->text[EVENT_SUBJECT] : "");
	set_text(finding, FINDING_PEER, event->text[EVENT_PEER]);
	set_text(finding, FINDING_HOST, event->text[EVENT_HOST]);
	set_text(finding, FINDING_WHERE, event->text[EVENT_WHERE]);
	set_text(finding, FINDING_ADVICE, causes[event->cause].remedy);
	if (event->kind != EVENT_ENDED || !*finding->text[FINDING_WHAT])
		set_text(finding, FINDING_WHAT, event->text[EVENT_WHAT]);
	/* The agent says this of a finding in a sample. For one between samples it is worked out.
	 */
	finding->acknowledged = filter_finding(&reader->acks, finding);
}

static void apply_event(struct findings_reader *reader, const struct event *event)
{
	char *name = mem_format("%s::%s", event->text[EVENT_SUBJECT], causes[event->cause].name);
	struct met_finding *entry =
		episode(reader, name, event->since ? event->since : event->time);

	free(name);
	if (!entry)
		return;

	struct finding *finding = finding_of(reader, entry);
	bool inside = event->time <= reader->finish;

	if (!entry->seen)
		rebuild_finding(reader, entry, event);
	/* In the window it is as bad as it ever was there. Before, only the last word counts. */
	if (event->time < reader->start ||
	    (event->severity > finding->severity && (inside || event->kind == EVENT_ENDED)))
		finding->severity = event->severity;
	if (event->kind == EVENT_ENDED && inside) {
		finding->open = false;
		finding->until = event->time;
	}
}

static void take_event(struct findings_reader *reader, const struct event *event)
{
	if ((source_is_archive(reader->source) || reader->look_back > 0) &&
	    event->cause < CAUSE_NONE && event->kind <= EVENT_CHANGED)
		apply_event(reader, event);
	/* The first sample of an archive also has the events of the hour before it. */
	if (reader->keeps_events && event->time <= reader->finish &&
	    (event->time >= reader->start || !source_has_start(reader->source)))
		snapshot_add_event(reader->snapshot, event);
}

static double number_of(const struct source_metric *metric, const struct source_value *value)
{
	return metric->type == PM_TYPE_DOUBLE ? value->atom.d
	       : metric->type == PM_TYPE_U64  ? (double)value->atom.ull
					      : 0;
}

static void take_value(struct finding *finding, size_t id, const struct source_metric *metric,
		       const struct source_value *value)
{
	double number = number_of(metric, value);

	if (id <= M_ABSORBED && metric->type == PM_TYPE_STRING)
		set_text(finding, (enum finding_text)(id + 1), value->atom.cp);
	else if (id == M_KEY && metric->type == PM_TYPE_STRING)
		finding->subject = subject_parse(value->atom.cp);
	else if (id == M_SEVERITY && severity_of_number(to_count(number)) > finding->severity)
		finding->severity = severity_of_number(to_count(number));
	else if (id == M_EPISODES)
		finding->episodes = (unsigned)to_count(number);
	else if (id == M_LOCAL)
		finding->local = number > 0;
	else if (id == M_ACKNOWLEDGED)
		finding->acknowledged = number > 0;
	else if (id == M_AT_PORT || id == M_AT_PEER)
		finding->amount[id == M_AT_PEER] = number;
}

/* A sample after the window's end only tells of findings that no earlier one had. */
static void take_findings(struct findings_reader *reader, bool late)
{
	const struct source_metric *metrics = reader->sample.metrics.at;

	ARRAY_FOREACH(value, metrics[M_SINCE].values) {
		char *name = text_unescape(mem_string(value->instance->name));
		struct met_finding *entry =
			episode(reader, name, usec_of_seconds(number_of(&metrics[M_SINCE], value)));

		free(name);
		if (entry && !(late && entry->seen))
			entry->seen = reader->samples;
	}
	for (size_t id = 0; id < M_SINCE; id++)
		ARRAY_FOREACH(value, metrics[id].values) {
			char *name = text_unescape(mem_string(value->instance->name));
			const struct met_finding *entry = map_get_name(&reader->by_name, name);

			free(name);
			if (entry && entry->seen == reader->samples)
				take_value(finding_of(reader, entry), id, &metrics[id], value);
		}
}

static void take_followed(struct findings_reader *reader, struct followed_finding *followed,
			  bool late)
{
	const struct finding *from = &followed->finding;
	struct met_finding *entry = episode(reader, followed->name, from->since);

	if (!entry || (late && entry->seen))
		return;

	struct finding *finding = finding_of(reader, entry);

	if (followed->fresh || !entry->seen) {
		for (enum finding_text which = FINDING_PORT; which < FINDING_TEXTS; which++)
			set_text(finding, which, from->text[which]);
		memcpy(finding->amount, from->amount, sizeof(finding->amount));
	}
	finding->subject = from->subject;
	finding->episodes = from->episodes;
	finding->local = from->local;
	finding->acknowledged = from->acknowledged;
	if (from->severity > finding->severity)
		finding->severity = from->severity;
	followed->fresh = false;
	entry->seen = reader->samples;
}

/*
 * From the metrics of each finding where the sample has those, since their figures are the latest,
 * and else from the feed. Returns whether the sample has told of all that were open.
 */
static bool take_open(struct findings_reader *reader, bool late)
{
	const struct source_metric *metrics = reader->sample.metrics.at;
	const char *text = metric_text(&metrics[M_FEED]);
	bool followed_all = text && finding_follow(&reader->follower, text);

	if (metrics[M_SINCE].sampled) {
		take_findings(reader, late);
		return !metrics[M_SINCE].error;
	}
	if (!metrics[M_FEED].sampled)
		return false;
	reader->lacks_findings |= !followed_all && !late;
	/* Without all changes, one that was only carried over may have closed long ago. */
	ARRAY_FOREACH(followed, reader->follower.open)
		if (followed_all || (text && (*followed)->fresh))
			take_followed(reader, *followed, late);
	return followed_all;
}

/* The findings that were open as the window began are in the last whole, and the changes since. */
static void follow_to_start(struct findings_reader *reader, double start)
{
	struct sample sample = { 0 };

	source_add_metric(reader->source, &sample, metric_names[M_FEED]);
	sample.metrics.at->raw = true;
	source_begin_at_whole(reader->source, &sample, finding_text_is_whole);
	while (!sample.metrics.at->lacking && source_next(reader->source, &sample, 0) &&
	       sample.time <= start)
		if (metric_text(sample.metrics.at))
			finding_follow(&reader->follower, metric_text(sample.metrics.at));
	ARRAY_FOREACH(followed, reader->follower.open)
		(*followed)->fresh = false;
	sample_clear(&sample);
	source_begin(reader->source);
}

/* For those whose end no event has told, as when history is not logged, or a port was renamed. */
static void close_absent(struct findings_reader *reader)
{
	ARRAY_FOREACH(entry, reader->entries) {
		struct finding *finding = finding_of(reader, *entry);
		bool before = !(*entry)->seen && finding->since < reader->start;

		if (finding->open && (*entry)->seen != reader->samples) {
			finding->open = false;
			finding->until =
				before ? finding->since : usec_of_seconds(reader->sample.time);
		}
	}
}

static size_t count_in(const struct findings_reader *reader, size_t id)
{
	const struct source_metric *metric = &reader->sample.metrics.at[id];

	return metric->values.count ? (size_t)to_count(number_of(metric, metric->values.at)) : 0;
}

static struct map values_by_name(const struct source_metric *metric)
{
	struct map values = { 0 };

	ARRAY_FOREACH(value, metric->values)
		map_put_name(&values, value->instance->name, value);
	return values;
}

static void take_acks(struct findings_reader *reader)
{
	const struct source_metric *metrics = reader->sample.metrics.at;
	struct map ends = values_by_name(&metrics[M_ACK_UNTIL]),
		   notes = values_by_name(&metrics[M_ACK_NOTE]);

	snapshot_forget_acks(reader->snapshot);
	ARRAY_FOREACH(since, metrics[M_ACKS].values) {
		struct ack ack = { .name = since->instance->name,
				   .since = usec_of_seconds(number_of(&metrics[M_ACKS], since)) };
		const struct source_value *until = map_get_name(&ends, ack.name),
					  *note = map_get_name(&notes, ack.name);

		if (until)
			ack.until = usec_of_seconds(number_of(&metrics[M_ACK_UNTIL], until));
		if (note && metrics[M_ACK_NOTE].type == PM_TYPE_STRING)
			ack.note = note->atom.cp;
		snapshot_add_ack(reader->snapshot, &ack);
	}
	map_clear(&ends);
	map_clear(&notes);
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
	filter_clear(&reader->acks);
	ARRAY_FOREACH(ack, metrics[M_ACKS].values)
		filter_add_name(&reader->acks, ack->instance->name, SHARE_OWN);
	if (sample->metrics.count > M_EARLIER)
		ARRAY_FOREACH(event, metrics[M_EARLIER].records.events)
			take_event(reader, event);
	ARRAY_FOREACH(event, metrics[M_HISTORY].records.events)
		take_event(reader, event);

	bool told_all = take_open(reader, late);

	if (metrics[M_ACKS].sampled && !(late && reader->answered))
		take_acks(reader);
	if (told_all && !silent && !late)
		close_absent(reader);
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

static void drop_earlier_findings(struct snapshot *snapshot, usec_t start)
{
	size_t kept = 0;

	ARRAY_FOREACH(finding, snapshot->findings) {
		if (finding->open || finding->until >= start)
			snapshot->findings.at[kept++] = *finding;
		else
			texts_free(finding->text, FINDING_TEXTS);
	}
	snapshot->findings.count = kept;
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
	reader.sample.metrics.at[M_FEED].raw = true;
	reader.sample.metrics.at[M_FEED].skip = !source_is_archive(source);
	source_add_metric(source, &reader.sample, history);
	source_begin(source);
	return reader;
}

static void close_reader(struct findings_reader *reader)
{
	drop_earlier_findings(reader->snapshot, reader->start);
	ARRAY_FOREACH(entry, reader->entries) {
		free((*entry)->name);
		free(*entry);
	}
	free(reader->entries.at);
	free(reader->coverage.samples.at);
	map_clear(&reader->by_name);
	finding_follower_clear(&reader->follower);
	filter_clear(&reader->acks);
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

	source_add_metric(source, &reader.sample,
			  parts & PART_GRAPH ? "infiniband.topology.all"
					     : "infiniband.topology.troubled");
	source_add_metric(source, &reader.sample, "infiniband.history.earlier");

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
	follow_to_start(&reader, snapshot->began);
	while (source_next_beyond(source, &reader.sample) &&
	       (reader.answered || reader.sample.time <= snapshot->ended + READ_PAST)) {
		take_sample(&reader);
		if (reader.sample.time > snapshot->ended + READ_PAST)
			break;
	}
	snapshot->has_victims = coverage_period(&reader.coverage) <= VICTIMS_LISTED_FOR;
	snapshot->doubt = coverage_doubt(&reader.coverage, snapshot->began, snapshot->ended);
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
