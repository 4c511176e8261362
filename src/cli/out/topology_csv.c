/* SPDX-License-Identifier: GPL-2.0-or-later */
/* topology --format csv: the fabric as a cabling plan. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <csv.h>

#include "cli/message.h"
#include "cli/out/topology_forms.h"

/* A spreadsheet runs a cell that starts like a formula, even a quoted one, but not after a '. */
static void print_end(const struct graph_port *port)
{
	const char *name = port->node->name + strspn(port->node->name, " ");
	char *cell = mem_format("%s%s", strspn(name, "=+-@'") ? "'" : "", name);

	csv_fwrite(stdout, cell, strlen(cell));
	printf(",%u,", port->number);
	free(cell);
}

static void print_guid(const struct graph_port *port)
{
	if (port->node->guid)
		printf("0x%016" PRIx64, port->node->guid);
	putchar(',');
}

static void print_cable(const struct graph_port *start, const struct graph_port *end)
{
	uint32_t megabits = start->megabits ? start->megabits : end->megabits;

	print_end(start);
	print_end(end);
	print_guid(start);
	print_guid(end);
	/* The speed of a degraded link is no speed to plan for. */
	if (megabits && !start->degraded && !end->degraded)
		printf("%" PRIu32, megabits);
	putchar('\n');
}

/* A cable is listed from its lower tier, so that a host's rows stand together. */
static bool is_start(const struct graph_port *port)
{
	const struct graph_node *own = port->node, *other = port->peer->node;

	if (own->kind == GRAPH_AGGREGATOR || other->kind == GRAPH_AGGREGATOR)
		return false;
	if (own->tier != other->tier)
		return own->tier < other->tier;
	return own != other ? own->index < other->index : port->number < port->peer->number;
}

static bool is_up(const struct graph_port *port)
{
	return port->state == GRAPH_UP || (port->peer && port->peer->state == GRAPH_UP);
}

void topology_print_csv(const struct graph *graph)
{
	size_t not_up = 0, loose = 0;

	puts("StartDevice,StartPort,EndDevice,EndPort,StartGUID,EndGUID,Speed");
	ARRAY_FOREACH(node, graph->nodes) {
		ARRAY_FOREACH(each, (*node)->ports) {
			const struct graph_port *port = *each;

			loose += port && port->number && !port->peer && is_up(port);
			if (!port || !port->peer || !is_start(port) ||
			    graph_joins_planes(graph, port))
				continue;
			if (is_up(port))
				print_cable(port, port->peer);
			else
				not_up++;
		}
	}
	if (not_up)
		print_warning("the plan lacks %zu cable%s not up now", not_up,
			      not_up == 1 ? " that is" : "s that are");
	if (loose)
		print_warning("the plan lacks %zu port%s whose far end is not known", loose,
			      loose == 1 ? "" : "s");
}
