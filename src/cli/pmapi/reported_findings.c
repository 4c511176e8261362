/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows each finding through the samples: by its metrics, by the feed, and by its events. */
#include "base/text.h"
#include "cli/pmapi/reported_private.h"

/* Times pass through doubles, so two that are this close are the same. */
#define SAME_TIME MSEC

/* A finding that has been met, in a sample or in an event. */
struct met_finding {
	char *name; /* SUBJECT::CAUSE */
	size_t index; /* in the verdict's findings */
	unsigned seen; /* the number of the last sample that had its latest episode, or 0 */
	bool absent; /* it was closed only because a sample lacked it */
};

static void set_text(struct finding *finding, enum finding_text which, const char *text)
{
	/* The victims of congestion come and go, and a job may have been among any of them. */
	bool adds = which == FINDING_ABSORBED && cause_has_victims(finding->cause) && text;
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
	*entry = (struct met_finding){ mem_string(name), reader->snapshot->findings.count, 0,
				       false };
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
		entry->absent = false;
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
	       cause_has_victims(event->cause);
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

void episodes_take_event(struct findings_reader *reader, const struct event *event)
{
	if ((source_is_archive(reader->source) || reader->look_back > 0) &&
	    event->cause < CAUSE_NONE && event->kind <= EVENT_CHANGED)
		apply_event(reader, event);
	/* The first sample of an archive also has the events of the hour before it. */
	if (reader->keeps_events && event->time <= reader->finish &&
	    (event->time >= reader->start || !source_has_start(reader->source)))
		snapshot_add_event(reader->snapshot, event);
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
bool episodes_take_open(struct findings_reader *reader, bool late)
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

void episodes_follow_earlier(struct findings_reader *reader, const char *text)
{
	finding_follow(&reader->follower, text);
	ARRAY_FOREACH(followed, reader->follower.open)
		(*followed)->fresh = false;
}

/* For those whose end no event has told, as when history is not logged, or a port was renamed. */
void episodes_close_absent(struct findings_reader *reader)
{
	ARRAY_FOREACH(entry, reader->entries) {
		struct finding *finding = finding_of(reader, *entry);
		bool before = !(*entry)->seen && finding->since < reader->start;

		if (finding->open && (*entry)->seen != reader->samples) {
			finding->open = false;
			finding->until =
				before ? finding->since : usec_of_seconds(reader->sample.time);
			(*entry)->absent = true;
		} else if ((*entry)->absent && (*entry)->seen == reader->samples) {
			finding->open = true;
			finding->until = 0;
			(*entry)->absent = false;
		}
	}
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

void episodes_end(struct findings_reader *reader)
{
	drop_earlier_findings(reader->snapshot, reader->start);
	ARRAY_FOREACH(entry, reader->entries) {
		free((*entry)->name);
		free(*entry);
	}
	free(reader->entries.at);
	map_clear(&reader->by_name);
	finding_follower_clear(&reader->follower);
}
