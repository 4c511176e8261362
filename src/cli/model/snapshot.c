/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/model/snapshot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

struct finding *snapshot_add_finding(struct snapshot *snapshot, const struct finding *finding)
{
	struct finding *copy = ARRAY_ADD(snapshot->findings);

	*copy = *finding;
	texts_copy(copy->text, FINDING_TEXTS);
	return copy;
}

void snapshot_add_event(struct snapshot *snapshot, const struct event *event)
{
	struct event *copy = ARRAY_ADD(snapshot->events);

	*copy = *event;
	texts_copy(copy->text, EVENT_TEXTS);
}

/* 0 if it is not known, since fmax() passes over NaN. */
static double size_of(const struct finding *finding)
{
	return fmax(fmax(finding->amount[0], finding->amount[1]), 0);
}

static int worst_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (finding_is_alarm(a) != finding_is_alarm(b))
		return finding_is_alarm(a) ? -1 : 1;
	if (a->severity != b->severity)
		return ORDER(b->severity, a->severity);
	if (a->cause != b->cause)
		return ORDER(a->cause, b->cause);
	if (size_of(a) != size_of(b))
		return ORDER(size_of(b), size_of(a));
	return strverscmp(a->text[FINDING_SUBJECT], b->text[FINDING_SUBJECT]);
}

static int oldest_first(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->serial, b->serial);
}

/* Each start of pmlogger logs the last hour's events again, so an archive may have one twice. */
static void sort_events(struct snapshot *snapshot)
{
	struct event *events = snapshot->events.at;
	size_t kept = 0;

	qsort(events, snapshot->events.count, sizeof(*events), oldest_first);
	ARRAY_FOREACH(event, snapshot->events) {
		if (kept && !oldest_first(event, &events[kept - 1]))
			texts_free(event->text, EVENT_TEXTS);
		else
			events[kept++] = *event;
	}
	snapshot->events.count = kept;
}

void snapshot_add_ack(struct snapshot *snapshot, const struct ack *ack)
{
	*ARRAY_ADD(snapshot->acks) =
		(struct ack){ mem_string(ack->name), mem_string(ack->note ? ack->note : ""),
			      ack->since, ack->until };
}

void snapshot_join_doubt(char **text, const char *more)
{
	char *before = *text;

	if (!more)
		return;
	*text = before ? mem_format("%s; %s", before, more) : mem_string(more);
	free(before);
}

void snapshot_set_wide_doubts(struct snapshot *snapshot, uint64_t bits)
{
	free(snapshot->wide_doubt);
	snapshot->wide_doubt = NULL;
	for (enum wide_doubt doubt = 0; doubt < WIDE_DOUBT_OTHER; doubt++)
		if (bits & BIT(doubt))
			snapshot_join_doubt(&snapshot->wide_doubt, wide_doubts[doubt]);
	if (bits >> WIDE_DOUBT_OTHER)
		snapshot_join_doubt(&snapshot->wide_doubt, wide_doubts[WIDE_DOUBT_OTHER]);
}

void snapshot_forget_acks(struct snapshot *snapshot)
{
	ARRAY_FOREACH(ack, snapshot->acks) {
		free(ack->name);
		free(ack->note);
	}
	snapshot->acks.count = 0;
	map_clear(&snapshot->ack_by_name);
}

struct covering_acks snapshot_acks_of(const struct snapshot *snapshot,
				      const struct finding *finding)
{
	struct covering_acks acks = { 0 };
	struct aliases aliases;

	if (!finding->open || !finding->acknowledged)
		return acks;
	finding_aliases(finding, &aliases);
	for (const char *alias; acks.count < ALIASES_MAX && (alias = aliases_next(&aliases));) {
		const struct ack *ack = map_get_name(&snapshot->ack_by_name, alias);
		bool is_new = ack;

		for (size_t j = 0; j < acks.count; j++)
			is_new &= acks.at[j] != ack;
		if (is_new)
			acks.at[acks.count++] = ack;
	}
	return acks;
}

void snapshot_complete(struct snapshot *snapshot)
{
	if (snapshot->findings.count)
		qsort(snapshot->findings.at, snapshot->findings.count, sizeof(struct finding),
		      worst_first);
	if (snapshot->events.count)
		sort_events(snapshot);
	GRAPH_FOREACH_PORT(port, &snapshot->graph)
		map_put_name(&snapshot->port_by_name, port->name, port);
	ARRAY_FOREACH(ack, snapshot->acks)
		map_put_name(&snapshot->ack_by_name, ack->name, ack);
	snapshot_list_sick(snapshot);
}

void snapshot_clear(struct snapshot *snapshot)
{
	snapshot_forget_sick(snapshot);
	ARRAY_FOREACH(finding, snapshot->findings)
		texts_free(finding->text, FINDING_TEXTS);
	ARRAY_FOREACH(event, snapshot->events)
		texts_free(event->text, EVENT_TEXTS);
	ARRAY_FOREACH(origin, snapshot->origins)
		free(origin->name);
	free(snapshot->origins.at);
	free(snapshot->renamed_origins.at);
	snapshot_forget_acks(snapshot);
	free(snapshot->acks.at);
	free(snapshot->findings.at);
	free(snapshot->events.at);
	free(snapshot->sick.at);
	free(snapshot->doubt);
	free(snapshot->wide_doubt);
	free(snapshot->gap);
	free(snapshot->watched.all.at);
	free(snapshot->scope.links.at);
	free(snapshot->scope.doubt);
	filter_clear(&snapshot->scope.filter);
	map_clear(&snapshot->port_by_name);
	names_clear(&snapshot->names);
	graph_clear(&snapshot->graph);
	*snapshot = (struct snapshot){ 0 };
}

const struct graph_port *snapshot_port(const struct snapshot *snapshot, const char *name)
{
	return map_get_name(&snapshot->port_by_name, name);
}

const struct names *snapshot_names(struct snapshot *snapshot)
{
	if (!snapshot->names.graph)
		names_index(&snapshot->names, &snapshot->graph);
	return &snapshot->names;
}

void snapshot_filter_link(const struct snapshot *snapshot, struct filter *filter,
			  const struct graph_port *port, enum share share)
{
	const struct sick_link *link = map_get(&snapshot->sick_by_port, (uintptr_t)port);

	filter_add_link(filter, port, share);
	filter_add_wholes(filter, &snapshot->graph, port, share);
	for (size_t i = 0; link && i < link->causes.count; i++) {
		const struct finding *finding = link->causes.at[i].finding;
		char *name = finding_name(finding);
		/* A root of congestion is not the fault of the links that wait behind it. */
		bool is_victim =
			cause_has_victims(finding->cause) && !finding_is_named(finding, port->name);
		bool is_own = *finding->text[FINDING_PORT] && !is_victim;

		filter_add_name(filter, name, is_own ? share : SHARE_SHARED);
		free(name);
	}
}

void snapshot_filter_named(const struct snapshot *snapshot, struct filter *filter,
			   const struct named *named)
{
	filter_add_name(filter, named->name, SHARE_OWN);
	ARRAY_FOREACH(port, named->ports)
		snapshot_filter_link(snapshot, filter, *port, SHARE_OWN);
}

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "critical", "warning", "unjudged",
					     "healed",	 "sound",   "unused" };

	return names[verdict];
}

enum verdict verdict_of_finding(const struct finding *finding)
{
	if (!finding->open)
		return VERDICT_HEALED;
	return finding->severity == SEVERITY_CRITICAL ? VERDICT_CRITICAL : VERDICT_WARNING;
}

const struct sick_cause *snapshot_cause(const struct snapshot *snapshot,
					const struct graph_port *port)
{
	const struct sick_link *link = map_get(&snapshot->sick_by_port, (uintptr_t)port);

	if (!link)
		return NULL;
	ARRAY_FOREACH(cause, link->causes)
		if (cause->finding->open)
			return cause;
	return link->causes.at;
}

enum verdict snapshot_verdict(const struct snapshot *snapshot, const struct graph_port *port)
{
	const struct sick_cause *cause = snapshot_cause(snapshot, port);

	port = graph_telling_end(port);
	if (cause && (cause->finding->open || port->standing != STANDING_NOT_JUDGED))
		return verdict_of_finding(cause->finding);
	if (port->standing == STANDING_UNUSED)
		return VERDICT_UNUSED;
	return port->standing == STANDING_SOUND && !snapshot->doubt ? VERDICT_SOUND
								    : VERDICT_UNJUDGED;
}

int snapshot_status_at_end(const struct snapshot *snapshot)
{
	ARRAY_FOREACH(finding, snapshot->findings)
		if (finding->open && finding_is_alarm(finding))
			return 1;
	/*
	 * A host with no link at all is not called sick, since nothing says what it should have,
	 * but neither is it one to run jobs on.
	 */
	if (!snapshot->counts.links || snapshot->counts.unjudged || snapshot->wide_doubt ||
	    snapshot->routes == ROUTES_PENDING)
		return 2;
	return snapshot->doubt || snapshot->scope.doubt ? 2 : 0;
}

void snapshot_date_doubt(struct snapshot *snapshot)
{
	if (!snapshot->doubt_is_past)
		return;
	snapshot_join_doubt(&snapshot->gap, snapshot->doubt);
	free(snapshot->doubt);
	snapshot->doubt = NULL;
}

int snapshot_status(const struct snapshot *snapshot)
{
	ARRAY_FOREACH(finding, snapshot->findings)
		if (finding_is_alarm(finding))
			return 1;
	return snapshot->gap ? 2 : snapshot_status_at_end(snapshot);
}

struct graph_ports snapshot_not_judged(const struct snapshot *snapshot)
{
	struct graph_ports ports = { 0 };

	GRAPH_FOREACH_PORT(port, &snapshot->graph) {
		const struct graph_port *peer = port->peer;
		/* Of another shard's link, neither end is monitored. */
		bool first = graph_is_first_end(port) ||
			     (!port->monitored &&
			      !(peer && (peer->monitored || graph_by_name(&peer, &port) < 0)));

		if (first && port->standing == STANDING_NOT_JUDGED && port->reason &&
		    snapshot_covers(snapshot, port->name) &&
		    snapshot_verdict(snapshot, port) == VERDICT_UNJUDGED)
			*ARRAY_ADD(ports.all) = port;
	}
	if (ports.all.count)
		qsort(ports.all.at, ports.all.count, sizeof(struct graph_port *), graph_by_name);
	return ports;
}

char *snapshot_doubts(const struct snapshot *snapshot)
{
	char *text = NULL;

	snapshot_join_doubt(&text, snapshot->scope.doubt);
	snapshot_join_doubt(&text, snapshot->doubt ? snapshot->doubt : snapshot->gap);
	snapshot_join_doubt(&text, snapshot->wide_doubt);
	return text;
}

struct link_counts snapshot_count_links(const struct snapshot *snapshot)
{
	struct link_counts counts = { 0 };

	GRAPH_FOREACH_PORT(port, &snapshot->graph) {
		if (port->peer && (uintptr_t)port > (uintptr_t)port->peer)
			continue;
		counts.links += port->standing > STANDING_UNUSED;
		counts.unjudged += port->standing == STANDING_NOT_JUDGED;
		counts.unchecked += graph_is_unchecked(port);
		counts.unused += port->standing == STANDING_UNUSED;
	}
	return counts;
}
