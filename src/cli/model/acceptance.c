/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/model/acceptance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* The harm, in drops, by which a link must stand out. Restarts and reseating explain less. */
#define WORN_HARM 10

static void take_acks(struct symmetry *symmetry, struct snapshot *snapshot)
{
	struct map findings = { 0 };
	ARRAY(char *) names = { 0 };

	ARRAY_FOREACH(ack, snapshot->acks)
		map_put_name(&symmetry->acknowledged, ack->name, ack);
	ARRAY_FOREACH(finding, snapshot->findings) {
		if (finding->open && finding->acknowledged) {
			char *name = *ARRAY_ADD(names) = finding_name(finding);

			map_put_name(&findings, name, finding);
		}
	}
	GRAPH_FOREACH_PORT(port, &snapshot->graph)
		if (port->reason && map_get_name(&findings, port->reason))
			map_put_name(&symmetry->acknowledged, port->reason, port);
	map_clear(&findings);
	ARRAY_FOREACH(name, names)
		free(*name);
	free(names.at);
}

/* A switch's port whose cable was forgotten is meant to be empty. It may have left the graph. */
static void take_forgotten_ports(struct snapshot *snapshot)
{
	struct map switches = { 0 };

	ARRAY_FOREACH(node, snapshot->graph.nodes)
		if ((*node)->kind == GRAPH_SWITCH)
			map_put_name(&switches, (*node)->label, *node);
	ARRAY_FOREACH(event, snapshot->events) {
		const char *name = event->text[EVENT_SUBJECT];
		struct graph_node *node =
			event->kind == EVENT_FORGOTTEN
				? map_get_name(&switches, name_node_part(name).text)
				: NULL;
		uint64_t number;

		if (node && text_to_number(strrchr(name, ':') + 1, &number) &&
		    number <= UINT8_MAX) {
			struct graph_port *port = graph_add_port(node, (uint8_t)number, NULL);

			port->is_meant |= !port->peer;
		}
	}
	map_clear(&switches);
}

/* An adapter that was forgotten has left only its name, which begins with its host's. */
static void excuse_forgotten_adapters(struct symmetry *symmetry, const struct snapshot *snapshot)
{
	ARRAY_FOREACH(odd, symmetry->odd) {
		size_t length = strlen(odd->where);

		if (odd->kind != ODD_ADAPTERS)
			continue;
		ARRAY_FOREACH(event, snapshot->events)
			odd->acknowledged |=
				event->kind == EVENT_FORGOTTEN &&
				!strncmp(event->text[EVENT_SUBJECT], odd->where, length) &&
				event->text[EVENT_SUBJECT][length] == '_';
	}
}

/* The drops that all links of a switch or a host have, and so are its restarts; 0 for one link. */
static double restarts_of(struct snapshot *snapshot, const struct ranking *totals,
			  const struct graph_node *node)
{
	double least = INFINITY;
	struct named named = { 0 };
	size_t links = 0;

	if (*node->host)
		names_resolve_host(snapshot_names(snapshot), node->host, &named);
	else
		ARRAY_FOREACH(port, node->ports)
			*ARRAY_ADD(named.ports) = *port;
	ARRAY_FOREACH(port, named.ports) {
		if (!graph_neighbour(*port) || !graph_is_cable(*port))
			continue;

		const struct ranked_link *link = map_get_name(&totals->by_end, (*port)->name);

		least = fmin(least, link ? link->drops : 0);
		links++;
	}
	free(named.ports.at);
	return links > 1 ? least : 0;
}

static bool is_renewed(const struct map *renewed, const struct graph_port *port)
{
	return map_get_name(renewed, port->name) || map_get_name(renewed, port->node->label) ||
	       (*port->node->host && map_get_name(renewed, port->node->host));
}

/*
 * Totals never fall, so they say nothing of a link that has since been cleared or replaced. They
 * also hold the reboots of a host that has only one link, so they are never more than a note.
 */
static void add_worn_links(struct symmetry *symmetry, struct snapshot *snapshot,
			   const struct ranking *totals)
{
	struct map renewed = { 0 };

	ARRAY_FOREACH(event, snapshot->events)
		if (event->kind == EVENT_CLEARED || event->kind == EVENT_REPLACED)
			map_put_name(&renewed, event->text[EVENT_SUBJECT], event);
	ARRAY_FOREACH(each, totals->links) {
		const struct ranked_link *link = *each;
		const struct graph_port *port = snapshot_port(snapshot, link->port);

		/* A link that is sick has its finding. */
		if (ranking_harm(link) < WORN_HARM || !graph_neighbour(port) ||
		    !graph_is_up(port) || port->standing == STANDING_SICK ||
		    is_renewed(&renewed, port) || is_renewed(&renewed, port->peer))
			continue;

		double restarts = fmax(restarts_of(snapshot, totals, port->node),
				       restarts_of(snapshot, totals, port->peer->node));

		if (ranking_harm(link) - restarts >= WORN_HARM)
			symmetry_add_link(
				symmetry, ODD_WORN, port,
				mem_format("%s and %s in its lifetime",
					   words_count((size_t)link->drops, "drop").text,
					   words_count((size_t)fmin(link->errors, 1e18), "error")
						   .text))
				->is_note = true;
	}
	map_clear(&renewed);
}

void acceptance_find(struct symmetry *symmetry, struct snapshot *snapshot,
		     const struct ranking *totals)
{
	take_acks(symmetry, snapshot);
	take_forgotten_ports(snapshot);
	symmetry_find(symmetry, &snapshot->graph);
	excuse_forgotten_adapters(symmetry, snapshot);
	add_worn_links(symmetry, snapshot, totals);
}

void acceptance_find_notes(struct symmetry *symmetry, struct snapshot *snapshot,
			   const struct ranking *totals)
{
	take_acks(symmetry, snapshot);
	symmetry_find_names(symmetry, &snapshot->graph);
	add_worn_links(symmetry, snapshot, totals);
	ARRAY_FOREACH(odd, symmetry->odd)
		odd->is_note = true;
}
