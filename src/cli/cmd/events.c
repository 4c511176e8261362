/* SPDX-License-Identifier: GPL-2.0-or-later */
/* events: what began, ended and changed, oldest first. */
#include "cli/cmd/events.h"

#include <errno.h>
#include <math.h>

#include "cli/argument.h"
#include "cli/out/format.h"

#define DEFAULT_SINCE (24 * 3600.0)
#define MARGIN ((int)sizeof("2026-12-25 03:12:44  unacknowledged "))

struct timeline {
	ARRAY(const struct event *) events;
	size_t first; /* those before it are left out by -l */
	double began;
};

/* History outlasts ports and findings, so a name that is not known now may still have events. */
static void filter_by_name(struct snapshot *snapshot, const char *name, bool must_be_known,
			   struct filter *filter)
{
	struct filter own = { 0 };
	struct named named;
	int error = argument_resolve(snapshot, name, &named);

	filter_add_name(&own, name, SHARE_OWN);
	filter_add_name(filter, name, SHARE_OWN);
	if (!error)
		snapshot_filter_named(snapshot, filter, &named);
	ARRAY_FOREACH(event, snapshot->events)
		if (error == -ENOENT && filter_event(&own, event))
			error = 0;
	if (error && must_be_known)
		die("%s", argument_unknown(snapshot, name));
	filter_clear(&own);
	free(named.ports.at);
}

void events_filter_argument(struct snapshot *snapshot, const char *argument, bool must_be_known,
			    struct filter *filter)
{
	struct hostlist names = { 0 };

	argument_expand(&names, argument);
	ARRAY_FOREACH(name, names.names)
		filter_by_name(snapshot, *name, must_be_known, filter);
	hostlist_clear(&names);
}

static void choose(const struct options *options, struct snapshot *snapshot, double since,
		   struct timeline *timeline)
{
	struct filter filter = { 0 };

	if (options->argument_count)
		events_filter_argument(snapshot, options->arguments[0], true, &filter);
	timeline->began = isinf(since) ? snapshot->began : snapshot->ended - since;
	ARRAY_FOREACH(event, snapshot->events)
		if ((!options->argument_count || filter_event(&filter, event)) &&
		    *event->text[EVENT_WHAT] &&
		    usec_seconds(event->time) >= snapshot->ended - since)
			*ARRAY_ADD(timeline->events) = event;
	timeline->first = timeline->events.count - options_limit(options, timeline->events.count);
	filter_clear(&filter);
}

static void print_event(const struct snapshot *snapshot, const struct event *event, double began)
{
	bool reaches_back =
		usec_seconds(event->time) >= began && usec_seconds(event_first_time(event)) < began;
	bool of_finding = event->cause < CAUSE_NONE;
	const char *label = event_label(event);

	print_field(words_format("%s  %s", date_text(usec_seconds(event->time)).text, label).text,
		    MARGIN, event_tone(event), "%s%s%s: %s%s%s",
		    of_finding ? causes[event->cause].name : "", of_finding ? ": " : "",
		    event_place(event), event->text[EVENT_WHAT],
		    reaches_back ? " (some or all of them before this window)" : "",
		    share_suffix(filter_event(&snapshot->scope.filter, event)));
}

static void print_text(const struct source *source, const struct snapshot *snapshot,
		       const struct timeline *timeline)
{
	size_t count = timeline->events.count;

	if (timeline->first)
		printf("the last %zu of ", count - timeline->first);
	printf("%s (", words_count(count, "event").text);
	print_span(source, timeline->began, snapshot->ended);
	puts(")");
	for (size_t i = timeline->first; i < count; i++)
		print_event(snapshot, timeline->events.at[i], timeline->began);
}

static void print_json(const struct source *source, const struct snapshot *snapshot,
		       const struct timeline *timeline)
{
	struct json json = { 0 };

	report_begin(&json, source, timeline->began, snapshot->ended);
	json_open(&json, "events", '[');
	for (size_t i = timeline->first; i < timeline->events.count; i++)
		json_event(&json, snapshot, timeline->events.at[i]);
	json_close(&json, ']');
	report_end(&json);
}

int events_run(const struct options *options, struct source *source)
{
	double since = options->since > 0	   ? options->since
		       : source_is_archive(source) ? INFINITY
						   : DEFAULT_SINCE;
	struct timeline timeline = { 0 };
	struct snapshot snapshot;

	snapshot_take(&snapshot, options, source,
		      PART_EVENTS | (options->argument_count ? PART_GRAPH : 0), 0);
	snapshot_warn(&snapshot);
	choose(options, &snapshot, since, &timeline);
	(options->json ? print_json : print_text)(source, &snapshot, &timeline);
	free(timeline.events.at);
	snapshot_clear(&snapshot);
	return 0;
}
