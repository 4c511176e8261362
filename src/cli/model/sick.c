/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins a snapshot's findings to the links of its graph. */
#include <stdlib.h>
#include <string.h>

#include "cli/model/snapshot.h"

static struct sick_link *add_link(struct snapshot *snapshot, const struct graph_port *port,
				  const struct sick_cause *cause)
{
	const double *amount = cause->amount;
	/* Where a fault shows alike at both ends, the names decide. */
	bool tied = amount[1] == amount[0] && amount[1] > 0 && *cause->finding->text[FINDING_PORT];
	bool turn = port->peer && (amount[1] > amount[0] ||
				   (tied && strverscmp(port->peer->name, port->name) < 0));
	struct sick_link link = { .end = { turn ? port->peer : port, turn ? port : port->peer } };
	struct sick_link *added = *ARRAY_ADD(snapshot->sick) = mem_copy(&link, sizeof(link));

	map_put(&snapshot->sick_by_port, (uintptr_t)port, added);
	if (port->peer)
		map_put(&snapshot->sick_by_port, (uintptr_t)port->peer, added);
	return added;
}

/* The first of the cause's amounts is at this port. */
static void add_cause(struct snapshot *snapshot, const struct graph_port *port,
		      struct sick_cause cause)
{
	struct sick_link *link = map_get(&snapshot->sick_by_port, (uintptr_t)port);

	if (!snapshot_covers(snapshot, port->name))
		return;
	if (!link)
		link = add_link(snapshot, port, &cause);
	else if (link->causes.at[link->causes.count - 1].finding == cause.finding)
		return;
	if (link->end[0] != port)
		cause = (struct sick_cause){ cause.finding,
					     cause.cause,
					     { cause.amount[1], cause.amount[0] } };
	*ARRAY_ADD(link->causes) = cause;
}

static void add_absorbed(struct snapshot *snapshot, const struct graph_port *port,
			 const struct finding *finding)
{
	const struct graph_port *peer = port->peer;
	enum finding_cause cause =
		finding_has_planes(finding) ? finding->cause : causes[finding->cause].absorbs;

	/* As in the findings of links, a switch's port comes first. */
	if (peer && peer->monitored &&
	    (!port->monitored ||
	     (peer->node->kind == GRAPH_SWITCH && port->node->kind != GRAPH_SWITCH)))
		port = peer;
	add_cause(snapshot, port, (struct sick_cause){ finding, cause, { 1, peer != NULL } });
}

/* A finding outlasts its ports, and an archive may have no graph. So a name is enough to make one.
 */
static struct graph_port *port_named(struct snapshot *snapshot, const char *name)
{
	struct graph_port *port = map_get_name(&snapshot->port_by_name, name);

	if (!port) {
		port = graph_add_port(graph_add_node(&snapshot->graph, &(struct graph_node){ 0 }),
				      0, name);
		map_put_name(&snapshot->port_by_name, port->name, port);
	}
	return port;
}

static const struct graph_port *link_named(struct snapshot *snapshot, const char *name,
					   const char *peer_name)
{
	struct graph_port *port = port_named(snapshot, name);
	struct graph_port *peer =
		*peer_name && !port->peer ? port_named(snapshot, peer_name) : NULL;

	if (peer && peer != port && !peer->peer) {
		port->peer = peer;
		peer->peer = port;
	}
	return port;
}

static void add_own_link(struct snapshot *snapshot, const struct finding *finding)
{
	const struct graph_port *port =
		graph_find(&snapshot->graph, finding->subject.id, finding->subject.port);

	if (!port)
		port = link_named(snapshot, finding->text[FINDING_PORT],
				  finding->text[FINDING_PEER]);
	add_cause(snapshot, port,
		  (struct sick_cause){
			  finding, finding->cause, { finding->amount[0], finding->amount[1] } });
}

static void add_links_of_node(struct snapshot *snapshot, const char *name,
			      const struct finding *finding)
{
	struct named named;

	if (!names_resolve(snapshot_names(snapshot), name, &named))
		ARRAY_FOREACH(port, named.ports)
			if (graph_telling_end(*port)->monitored &&
			    graph_telling_end(*port)->standing > STANDING_UNUSED)
				add_absorbed(snapshot, *port, finding);
	free(named.ports.at);
}

/* The standings tell only of the present. For the past, or an archive without them, this must do.
 */
static void recall_absorbed(struct snapshot *snapshot, const struct finding *finding)
{
	char *words = mem_string(finding->text[FINDING_ABSORBED]), *rest = words;
	size_t count = 0;

	for (; rest; count++) {
		const char *port = strsep(&rest, " "), *peer = strsep(&rest, " ");
		const char *cause = strsep(&rest, " ");

		if (!cause)
			break;
		if (cause_named(cause) == CAUSE_SWITCH_DOWN) {
			add_links_of_node(snapshot, port, finding);
			continue;
		}
		/* The node may have been replaced since, and the far end then tells which link it
		 * was. */
		if (!snapshot_port(snapshot, port) && snapshot_port(snapshot, peer) &&
		    snapshot_port(snapshot, peer)->peer)
			port = snapshot_port(snapshot, peer)->peer->name;
		add_absorbed(snapshot, link_named(snapshot, port, strcmp(peer, "-") ? peer : ""),
			     finding);
	}
	free(words);
	/* That list is cut short, and a finding that is known only from its events has none. */
	if ((!count || count == ABSORBED_MAX) && !*finding->text[FINDING_PORT] &&
	    causes[finding->cause].subject != SUBJECT_SUBNET)
		add_links_of_node(snapshot, finding->text[FINDING_SUBJECT], finding);
}

/* For each finding, the ports whose standing names it. Release each array, and then the whole. */
static struct graph_ports *find_citing(const struct snapshot *snapshot)
{
	struct graph_ports *citing = mem_new(snapshot->findings.count, sizeof(*citing)), *ports;
	struct map by_name = { 0 };

	for (size_t i = 0; i < snapshot->findings.count; i++) {
		char *name = finding_name(&snapshot->findings.at[i]);

		map_put(&by_name, hash_bytes(name, strlen(name)), &citing[i]);
		free(name);
	}
	GRAPH_FOREACH_PORT(port, &snapshot->graph)
		if (port->reason &&
		    (ports = map_get(&by_name, hash_bytes(port->reason, strlen(port->reason)))))
			*ARRAY_ADD(ports->all) = port;
	map_clear(&by_name);
	return citing;
}

void snapshot_list_sick(struct snapshot *snapshot)
{
	struct graph_ports *citing = find_citing(snapshot), *ports = citing;

	snapshot_forget_sick(snapshot);
	ARRAY_FOREACH(finding, snapshot->findings) {
		bool sickens = finding->severity > SEVERITY_NOTE;

		if (sickens && *finding->text[FINDING_PORT])
			add_own_link(snapshot, finding);
		if (sickens &&
		    (causes[finding->cause].absorbs != CAUSE_NONE || finding_has_planes(finding))) {
			ARRAY_FOREACH(port, ports->all)
				add_absorbed(snapshot, *port, finding);
			/* The victims of congestion come and go while its finding stays. */
			if (!ports->all.count || (cause_has_victims(finding->cause) &&
						  snapshot->began < snapshot->ended))
				recall_absorbed(snapshot, finding);
		}
		free(ports++->all.at);
	}
	free(citing);
}

void snapshot_forget_sick(struct snapshot *snapshot)
{
	ARRAY_FOREACH(link, snapshot->sick) {
		free((*link)->causes.at);
		free(*link);
	}
	snapshot->sick.count = 0;
	map_clear(&snapshot->sick_by_port);
}
