/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "topo/graph_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* Longer than any name that the config or a node can give. */
#define FIELD_MAX 320

/* By the kind of node. */
static const char *const kinds[] = { "adapter", "switch", "router", "aggregator" };

/* The letters in a port's FLAGS. */
enum {
	UP = 'u',
	DOWN = 'd',
	DEGRADED = 's',
	MONITORED = 'm',
	PEER_UNSURE = '?',
	HIDES_WAIT = 'w',
	MEANT = 'e'
};
/* And one of these, by its standing. */
static const char standings[] = { 0, 'V', 'S', 'N', 'X' };

static void print_text(FILE *out, const char *text, const char *unless)
{
	char printable[FIELD_MAX];

	fputc_unlocked('\t', out);
	if (strcmp(text, unless) != 0)
		fputs_unlocked(text_printable(printable, sizeof(printable), text), out);
}

static void print_port(FILE *out, const struct graph_port *port)
{
	const struct graph_port *peer = port->peer;
	const char flags[] = {
		port->state == GRAPH_UP ? UP : 0,  port->state == GRAPH_DOWN ? DOWN : 0,
		port->degraded ? DEGRADED : 0,	   port->monitored ? MONITORED : 0,
		standings[port->standing],	   port->peer_unsure ? PEER_UNSURE : 0,
		port->hides_wait ? HIDES_WAIT : 0, port->is_meant ? MEANT : 0
	};

	fprintf(out, "P\t%u\t%" PRIx64 "\t%u\t", port->number, peer ? peer->node->guid : 0,
		peer ? peer->number : 0);
	for (size_t i = 0; i < sizeof(flags); i++)
		if (flags[i])
			fputc_unlocked(flags[i], out);
	fprintf(out, "\t%" PRIu32, port->megabits);
	print_text(out, graph_has_plain_name(port) ? "" : port->name, "");
	print_text(out, port->reason ? port->reason : "", "");
	fputc_unlocked('\n', out);
}

void graph_print_node(FILE *out, const struct graph_node *node)
{
	fprintf(out, "N\t%" PRIx64 "\t%s\t", node->guid, kinds[node->kind]);
	if (node->node_guid != node->guid)
		fprintf(out, "%" PRIx64, node->node_guid);
	print_text(out, node->label, "");
	print_text(out, node->shown, node->label);
	print_text(out, node->host, "");
	print_text(out, node->description, "");
	print_text(out, node->name, node->description);
	print_text(out, node->device, "");
	fprintf(out, "\t%" PRIx64 "\t%u\t%u\t%d\t%u\n", node->subnet, node->lid, node->lmc,
		node->off_fabric, node->port_count);
	ARRAY_FOREACH(port, node->ports)
		if (*port)
			print_port(out, *port);
}

/* What is left of a line. */
struct fields {
	char *rest;
	bool damaged;
};

static char *next_text(struct fields *fields, char *otherwise)
{
	char *text = strsep(&fields->rest, "\t");

	fields->damaged |= !text || !text_is_printable(text) || strlen(text) >= FIELD_MAX;
	return fields->damaged || !*text ? otherwise : text;
}

static uint64_t next_number(struct fields *fields, int base, uint64_t most, uint64_t otherwise)
{
	char *text = next_text(fields, NULL), *end;

	if (!text)
		return otherwise;

	uint64_t number = strtoull(text, &end, base);

	fields->damaged |= *end || number > most;
	return number;
}

static struct graph_node *parse_node(struct graph *graph, struct fields *fields)
{
	struct graph_node like = { .guid = next_number(fields, 16, UINT64_MAX, 0),
				   .kind = GRAPH_ROUTER };
	const char *kind = next_text(fields, "");

	for (unsigned i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(kind, kinds[i]))
			like.kind = i;
	like.node_guid = next_number(fields, 16, UINT64_MAX, like.guid);
	like.label = next_text(fields, NULL);
	like.shown = next_text(fields, like.label);
	like.host = next_text(fields, NULL);
	like.description = next_text(fields, NULL);
	like.name = next_text(fields, like.description);
	like.device = next_text(fields, NULL);
	like.subnet = next_number(fields, 16, UINT64_MAX, 0);
	like.lid = (uint16_t)next_number(fields, 10, UINT16_MAX, 0);
	like.lmc = (uint8_t)next_number(fields, 10, 7, 0);
	like.off_fabric = next_number(fields, 10, 1, 0);
	if (fields->rest)
		like.port_count = (uint8_t)next_number(fields, 10, UINT8_MAX, 0);
	return fields->damaged ? NULL : graph_add_node(graph, &like);
}

static void parse_port(struct graph_node *node, struct fields *fields, struct cable_ids *cables)
{
	struct cable_id cable = { .guid = { node->guid } };

	cable.number[0] = (uint8_t)next_number(fields, 10, UINT8_MAX, 0);
	cable.guid[1] = next_number(fields, 16, UINT64_MAX, 0);
	cable.number[1] = (uint8_t)next_number(fields, 10, UINT8_MAX, 0);

	const char *flags = next_text(fields, "");
	uint32_t megabits = (uint32_t)next_number(fields, 10, UINT32_MAX, 0);
	const char *name = next_text(fields, NULL), *reason = next_text(fields, NULL);

	if (fields->damaged)
		return;

	struct graph_port *port = graph_add_port(node, cable.number[0], name);

	port->state = strchr(flags, UP)	    ? GRAPH_UP
		      : strchr(flags, DOWN) ? GRAPH_DOWN
					    : GRAPH_UNKNOWN;
	port->degraded = strchr(flags, DEGRADED);
	port->is_meant = strchr(flags, MEANT);
	port->hides_wait = strchr(flags, HIDES_WAIT);
	port->monitored = strchr(flags, MONITORED);
	for (enum standing standing = STANDING_UNUSED; standing <= STANDING_SICK; standing++)
		if (strchr(flags, standings[standing]))
			port->standing = standing;
	if (reason && !port->reason)
		port->reason = mem_string(reason);
	port->peer_unsure = strchr(flags, PEER_UNSURE);
	port->megabits = megabits;
	if (cable.guid[1])
		*ARRAY_ADD(cables->all) = cable;
}

bool graph_parse(struct graph *graph, char *text, struct cable_ids *cables)
{
	struct graph_node *node = NULL;
	bool whole = true;

	for (char *line; (line = strsep(&text, "\n"));) {
		struct fields fields = { line, false };
		const char *type = next_text(&fields, "");

		if (!strcmp(type, "N"))
			node = parse_node(graph, &fields);
		else if (!strcmp(type, "P") && node)
			parse_port(node, &fields, cables);
		whole &= !fields.damaged;
	}
	return whole;
}

void graph_join(struct graph *graph, const struct cable_ids *cables)
{
	ARRAY_FOREACH(cable, cables->all) {
		struct graph_port *near = graph_find(graph, cable->guid[0], cable->number[0]);

		if (!near || near->peer)
			continue;

		struct graph_port *far = graph_find(graph, cable->guid[1], cable->number[1]);

		if (far && far != near && !far->peer) {
			near->peer = far;
			far->peer = near;
		}
	}
}
