/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/model/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Times pass through microseconds, so a watch that lacks less than this is whole. */
#define ROUNDING 1e-3

struct outages {
	ARRAY(struct outage {
		uint64_t link;
		struct span span;
	})
	all;
};

struct episode {
	struct subject subject;
	const char *name;
	enum finding_cause cause;
	struct span span;
};

static double watched_of(const struct snapshot *snapshot, struct span span)
{
	double seconds = 0;

	ARRAY_FOREACH(watch, snapshot->watched.all)
		seconds += fmax(0, fmin(watch->to, span.to) - fmax(watch->from, span.from));
	return seconds;
}

/* A broken route, or a subnet with no manager, does not say which links were of no use. */
static bool is_outage(enum finding_cause cause)
{
	return cause == CAUSE_DOWN || causes[cause].absorbs == CAUSE_DOWN ||
	       cause == CAUSE_UNREACHABLE || cause == CAUSE_INACTIVE || cause == CAUSE_MISSING;
}

static void add_link(struct outages *outages, const struct graph_port *port, struct span span)
{
	uintptr_t near = (uintptr_t)port, far = (uintptr_t)port->peer;

	if (graph_telling_end(port)->standing > STANDING_UNUSED)
		*ARRAY_ADD(outages->all) = (struct outage){ near > far ? near : far, span };
}

static void add_switch(struct outages *outages, const struct graph *graph, uint64_t guid,
		       struct span span)
{
	const struct graph_node *node = map_get(&graph->by_guid, guid);

	for (size_t i = 0; node && i < node->ports.count; i++)
		if (node->ports.at[i])
			add_link(outages, node->ports.at[i], span);
}

static void add_by_guid(struct outages *outages, const struct graph *graph,
			const struct episode *episode)
{
	struct subject subject = episode->subject;
	const struct graph_port *port = graph_find(graph, subject.id, subject.port);
	const struct multichip *chassis = chassis_find(&graph->chassis, subject.id);
	const struct graph_port *planes[PLANES_MAX];

	if (subject.kind == SUBJECT_LINK && port) {
		add_link(outages, port, episode->span);
		for (unsigned i = graph_planes(graph, port, planes); i--;)
			add_link(outages, planes[i], episode->span);
	} else if (subject.kind == SUBJECT_SWITCH && chassis && chassis->id == subject.id) {
		ARRAY_FOREACH(chip, chassis->chips)
			add_switch(outages, graph, chip->guid, episode->span);
	} else if (subject.kind == SUBJECT_SWITCH) {
		add_switch(outages, graph, subject.id, episode->span);
	}
}

static void add_episode(struct outages *outages, struct snapshot *snapshot, struct span within,
			struct episode episode)
{
	size_t before = outages->all.count;
	struct named named = { 0 };

	episode.span = (struct span){ fmax(episode.span.from, within.from),
				      fmin(episode.span.to, within.to) };
	if (!is_outage(episode.cause) || episode.span.to <= episode.span.from)
		return;
	if (episode.subject.id)
		add_by_guid(outages, &snapshot->graph, &episode);
	/* A host has no GUID, and what has been replaced since has another. */
	if (outages->all.count == before &&
	    !names_resolve(snapshot_names(snapshot), episode.name, &named))
		ARRAY_FOREACH(port, named.ports)
			add_link(outages, *port, episode.span);
	free(named.ports.at);
	/* Whatever has gone since had a link at least. */
	if (outages->all.count == before)
		*ARRAY_ADD(outages->all) = (struct outage){ name_hash(episode.name), episode.span };
}

static int by_link_and_time(const void *left, const void *right)
{
	const struct outage *a = left, *b = right;

	if (a->link != b->link)
		return a->link < b->link ? -1 : 1;
	return (a->span.from > b->span.from) - (a->span.from < b->span.from);
}

/* A link between two dead switches is lost only once. */
static double time_lost(const struct snapshot *snapshot, struct outages *outages)
{
	double lost = 0, counted_to = 0;

	ARRAY_SORT(outages->all, by_link_and_time);
	ARRAY_FOREACH(outage, outages->all) {
		if (outage == outages->all.at || outage->link != outage[-1].link)
			counted_to = outage->span.from;
		lost += watched_of(snapshot, (struct span){ fmax(outage->span.from, counted_to),
							    outage->span.to });
		counted_to = fmax(counted_to, outage->span.to);
	}
	return lost;
}

static bool ends_fault(const struct event *event)
{
	return event->kind == EVENT_ENDED && event->severity > SEVERITY_NOTE;
}

static struct span span_of(const struct event *end)
{
	return (struct span){ usec_seconds(end->since ? end->since : end->time),
			      usec_seconds(end->time) };
}

static void find_availability(struct tally *tally, struct snapshot *snapshot)
{
	double whole = tally->watched * (double)snapshot->counts.links;
	struct outages outages = { 0 };

	ARRAY_FOREACH(event, snapshot->events)
		if (ends_fault(event))
			add_episode(&outages, snapshot, tally->span,
				    (struct episode){ event->subject, event->text[EVENT_SUBJECT],
						      event->cause, span_of(event) });
	ARRAY_FOREACH(finding, snapshot->findings)
		if (finding->open && finding->severity > SEVERITY_NOTE)
			add_episode(&outages, snapshot, tally->span,
				    (struct episode){
					    finding->subject,
					    finding->text[FINDING_SUBJECT],
					    finding->cause,
					    { usec_seconds(finding->since), snapshot->ended } });
	tally->lost = whole > 0 ? time_lost(snapshot, &outages) : NAN;
	tally->availability = whole > 0 ? fmax(0, 1 - tally->lost / whole) : NAN;
	free(outages.all.at);
}

static int rising(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* An event at the very end belongs to the next stretch, if there is one. */
static bool is_within(const struct tally *tally, const struct snapshot *snapshot, usec_t time)
{
	return usec_seconds(time) >= tally->span.from &&
	       (usec_seconds(time) < tally->span.to || tally->span.to >= snapshot->ended);
}

static void find_repairs(struct tally *tally, const struct snapshot *snapshot)
{
	ARRAY(double) lengths = { 0 };

	ARRAY_FOREACH(event, snapshot->events) {
		struct span span = span_of(event);

		if (!ends_fault(event) || !is_within(tally, snapshot, event->time))
			continue;
		tally->ended++;
		if (event->since && span.from <= span.to &&
		    watched_of(snapshot, span) > span.to - span.from - ROUNDING)
			*ARRAY_ADD(lengths) = span.to - span.from;
	}
	ARRAY_SORT(lengths, rising);

	size_t count = tally->timed = lengths.count;

	tally->repair_median =
		count ? (lengths.at[(count - 1) / 2] + lengths.at[count / 2]) / 2 : NAN;
	tally->repair_longest = count ? lengths.at[count - 1] : NAN;
	free(lengths.at);
}

struct tally tally_of(struct snapshot *snapshot, struct span span)
{
	struct tally tally = { .span = span, .watched = watched_of(snapshot, span) };

	if (tally.watched > span.to - span.from - ROUNDING)
		tally.watched = span.to - span.from;
	ARRAY_FOREACH(event, snapshot->events) {
		bool straddles = usec_seconds(event_first_time(event)) < span.from;
		bool inside = is_within(&tally, snapshot, event->time);

		if (inside != is_within(&tally, snapshot, event_first_time(event)) ||
		    (straddles && usec_seconds(event->time) >= span.to))
			tally.lacks_counts = true;
		if (!inside || straddles)
			continue;
		tally.raised += event->kind == EVENT_BEGAN && event->severity > SEVERITY_NOTE;
		tally.drops += event->drops;
		tally.errors += event->errors;
	}
	find_repairs(&tally, snapshot);
	find_availability(&tally, snapshot);
	return tally;
}
