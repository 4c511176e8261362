/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Narrows a snapshot to what a job's hosts have used. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "cli/model/snapshot.h"

/* Of the hosts that are not found, this many are named. */
#define UNKNOWN_NAMED 3

/* Returns whether an adapter of it is monitored. `numbers` has each host's, by its name. */
static bool mark_host(struct snapshot *snapshot, const char *name, struct paths *paths,
		      struct map *numbers)
{
	struct named named;
	bool found = false;

	/* A name that several hosts share takes in them all, which can hide nothing. */
	names_resolve_host(snapshot_names(snapshot), name, &named);
	filter_add_name(&snapshot->scope.filter, name, SHARE_OWN);
	ARRAY_FOREACH(port, named.ports) {
		const struct graph_node *node = (*port)->node;
		size_t *own = &paths->nodes.at[node->index],
		       *first = map_get_name(numbers, node->host);

		filter_add_name(&snapshot->scope.filter, node->host, SHARE_OWN);
		if (!(*port)->monitored)
			continue;
		*own = first ? *first : ++snapshot->scope.hosts;
		map_put_name(numbers, node->host, own);
		snapshot_filter_link(snapshot, &snapshot->scope.filter, *port, SHARE_OWN);
		found = true;
	}
	free(named.ports.at);
	return found;
}

static void mark_hosts(struct snapshot *snapshot, const struct hostlist *hosts, struct paths *paths)
{
	struct scope *scope = &snapshot->scope;
	struct words unknown = { "" };
	struct map numbers = { 0 };
	size_t unknowns = 0;

	ARRAY_FOREACH(name, hosts->names)
		if (!mark_host(snapshot, *name, paths, &numbers) && ++unknowns <= UNKNOWN_NAMED + 1)
			unknown = words_format("%s %.64s", unknown.text,
					       unknowns > UNKNOWN_NAMED ? "..." : *name);
	map_clear(&numbers);
	if (unknowns)
		scope->doubt = mem_format("there is no adapter of %s:%s",
					  words_count(unknowns, "host").text, unknown.text);
}

static int by_first_port(const void *a, const void *b)
{
	return graph_by_name(((const struct path_cable *)a)->port,
			     ((const struct path_cable *)b)->port);
}

static void mark_paths(struct snapshot *snapshot, struct paths *paths)
{
	struct scope *scope = &snapshot->scope;
	bool linked = paths_mark(paths), whole = true;

	ARRAY_FOREACH(cable, paths->cables) {
		const struct graph_node *far = cable->port[1]->node;

		/* Behind a switch that is seen only from its neighbours, paths may run unseen. */
		whole &= graph_is_monitored(far) || (!cable->share && far->kind != GRAPH_SWITCH);
		if (!cable->share)
			continue;
		*ARRAY_ADD(scope->links) = *cable;
		scope->own += cable->share == SHARE_OWN;
		snapshot_filter_link(snapshot, &scope->filter, cable->port[0], cable->share);
		if (cable->port[0]->peer != cable->port[1])
			snapshot_filter_link(snapshot, &scope->filter, cable->port[1],
					     cable->share);
	}
	if (scope->links.count)
		qsort(scope->links.at, scope->links.count, sizeof(*scope->links.at), by_first_port);
	if (!scope->doubt && scope->hosts > 1 && !(linked && whole))
		scope->doubt = mem_string(
			whole ? "no path is known between some of the hosts"
			      : "some switches are not monitored here, so the paths are not all known");
}

/* A job is slowed where switches wait, so it is not cleared while one on its paths cannot tell. */
static size_t count_unchecked(struct scope *scope)
{
	size_t count = 0;

	ARRAY_FOREACH(link, scope->links) {
		if (!graph_is_unchecked(link->port[0]))
			continue;
		count++;
		for (unsigned end = 0; end < 2 && !scope->doubt; end++)
			if (link->port[end]->hides_wait &&
			    link->port[end]->node->kind == GRAPH_SWITCH)
				scope->doubt = mem_format(
					"congestion would go unseen at %s, whose PortXmitWait is saturated; add \"reset all\" to the config",
					graph_shown(link->port[end]).text);
	}
	return count;
}

/* The standings name every link that waits now. Of the past, only samples tell, and only in part.
 */
static void doubt_victims(struct snapshot *snapshot, const struct finding *finding)
{
	bool from_events = isnan(finding->amount[0]);
	bool is_known = snapshot->has_victims && !from_events &&
			absorbed_count(finding->text[FINDING_ABSORBED]) < ABSORBED_MAX;

	if (!cause_has_victims(finding->cause) || finding->acknowledged || is_known)
		return;
	if (snapshot->began < snapshot->ended && !snapshot->scope.doubt)
		snapshot->scope.doubt = mem_format(
			"the job may have waited behind the congestion at %s, whose victims are not all known%s",
			finding->text[FINDING_WHERE],
			snapshot->has_victims ? "" : "; ask an archive");
}

/* Whether some cable of the switch now leads to another node, as to its replacement. */
static bool has_lost_cables(const struct graph_node *node)
{
	ARRAY_FOREACH(port, node->ports)
		if (*port && !(*port)->peer && (*port)->standing > STANDING_SOUND)
			return true;
	return false;
}

/* Whether it is about a switch, or a link between two, and the graph cannot show where that was. */
static bool has_lost_its_place(struct snapshot *snapshot, const struct finding *finding)
{
	const struct graph *graph = &snapshot->graph;
	const struct graph_node *node = map_get(&graph->by_guid, finding->subject.id);
	struct named named;

	if (finding->subject.kind > SUBJECT_SWITCH || *finding->text[FINDING_HOST])
		return false;
	if (node)
		return finding->cause == CAUSE_SWITCH_DOWN && has_lost_cables(node);
	if (finding->open || !finding->subject.id ||
	    chassis_find(&graph->chassis, finding->subject.id))
		return false;

	int error = names_resolve(snapshot_names(snapshot), finding->text[FINDING_SUBJECT], &named);

	free(named.ports.at);
	return error == -ENOENT;
}

/* A switch that was replaced under another name, or removed, may have been on the job's paths. */
static void doubt_place(struct snapshot *snapshot, const struct finding *finding)
{
	if (finding_is_alarm(finding) && !snapshot->scope.doubt &&
	    has_lost_its_place(snapshot, finding))
		snapshot->scope.doubt = mem_format(
			"the job may have met the %s at %s, whose cabling has changed since",
			causes[finding->cause].name, finding->text[FINDING_WHERE]);
}

/* The port's last far end shows which subnet it spoke for. */
static void place_subnet(struct snapshot *snapshot, const struct finding *finding)
{
	struct scope *scope = &snapshot->scope;
	struct finding renamed = *finding;
	struct named named;

	if (!names_resolve(snapshot_names(snapshot), finding->text[FINDING_SUBJECT], &named) &&
	    named.ports.count && named.ports.at[0]->peer) {
		renamed.subject.id = named.ports.at[0]->peer->node->subnet;
		if (filter_finding(&scope->filter, &renamed))
			filter_add_subnet(&scope->filter, finding->subject.id);
	} else if (finding_is_alarm(finding) && !scope->doubt) {
		scope->doubt =
			mem_format("the job may have met the %s of the %s, whose port has gone",
				   causes[finding->cause].name, finding->text[FINDING_WHERE]);
	}
	free(named.ports.at);
}

/*
 * A subnet is named after the agent's port that speaks for it, and another may have taken over
 * since a finding. No link is up under the old name then.
 */
static void mark_renamed_subnets(struct snapshot *snapshot)
{
	struct map in_use = { 0 };

	GRAPH_FOREACH_PORT(port, &snapshot->graph)
		if (port->state == GRAPH_UP && !map_get(&in_use, port->node->subnet))
			map_put(&in_use, port->node->subnet, port);
	ARRAY_FOREACH(finding, snapshot->findings)
		if (finding->subject.kind == SUBJECT_SUBNET &&
		    !map_get(&in_use, finding->subject.id) &&
		    !filter_finding(&snapshot->scope.filter, finding))
			place_subnet(snapshot, finding);
	map_clear(&in_use);
}

static void drop_the_rest(struct snapshot *snapshot)
{
	struct scope *scope = &snapshot->scope;
	size_t findings = 0, events = 0, unjudged = 0, links = scope->links.count;

	/* A planned cable that was never up is on no path, but it is its host's. */
	ARRAY_FOREACH(link, snapshot->sick) {
		if ((*link)->end[1] || snapshot_covers(snapshot, (*link)->end[0]->name) ||
		    filter_finding(&scope->filter, (*link)->causes.at->finding) != SHARE_OWN)
			continue;
		filter_add_name(&scope->filter, (*link)->end[0]->name, SHARE_OWN);
		links++;
	}
	ARRAY_FOREACH(finding, snapshot->findings) {
		if (filter_finding(&scope->filter, finding)) {
			snapshot->findings.at[findings++] = *finding;
		} else {
			doubt_victims(snapshot, finding);
			doubt_place(snapshot, finding);
			texts_free(finding->text, FINDING_TEXTS);
		}
	}
	ARRAY_FOREACH(event, snapshot->events) {
		if (filter_event(&scope->filter, event))
			snapshot->events.at[events++] = *event;
		else
			texts_free(event->text, EVENT_TEXTS);
	}
	ARRAY_FOREACH(link, scope->links)
		unjudged += link->port[0]->standing == STANDING_NOT_JUDGED;
	snapshot->findings.count = findings;
	snapshot->events.count = events;
	snapshot->counts = (struct link_counts){ .links = links,
						 .unjudged = unjudged,
						 .unchecked = count_unchecked(scope) };
	snapshot_list_sick(snapshot);
}

int snapshot_narrow(struct snapshot *snapshot, const struct hostlist *hosts)
{
	struct paths paths = { 0 };

	paths_of_graph(&paths, &snapshot->graph);
	mark_hosts(snapshot, hosts, &paths);

	int error = !paths.cables.count ? -ENOLINK : !snapshot->scope.hosts ? -ENOENT : 0;

	if (!error) {
		mark_paths(snapshot, &paths);
		mark_renamed_subnets(snapshot);
		drop_the_rest(snapshot);
	}
	free(paths.nodes.at);
	free(paths.cables.at);
	return error;
}
