/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The differences from a plan, in words. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/description.h"
#include "base/text.h"
#include "plan/compare.h"
#include "plan/compare_match.h"

#define NODE_NAME_SIZE 128

char *compare_port_name(const struct graph_port *port)
{
	return mem_format("%s:%u", port->node->shown, port->number);
}

/* The plan's name for a node, spelled as the fabric's would be. */
static char *planned_node_name(char name[NODE_NAME_SIZE], const struct plan_end *end)
{
	char *both = mem_format("%s %s", end->node ? end->node : "", end->part ? end->part : "");
	uint64_t guid = end->guid ? end->guid : end->node_guid;

	both[strlen(both) - !end->part] = '\0';
	if (!*description_short(name, NODE_NAME_SIZE, both))
		text_printable(name, NODE_NAME_SIZE, both);
	if (guid && (!*name || description_is_factory_default(both)))
		snprintf(name, NODE_NAME_SIZE, "0x%016" PRIx64, guid);
	free(both);
	return name;
}

static char *end_name(const struct graph_port *port, const struct graph_node *node, uint8_t number,
		      const struct plan_end *end)
{
	char planned[NODE_NAME_SIZE];

	if (port)
		return compare_port_name(port);

	/* Without a number, the node may be just any chip of a director. */
	const char *name = node && number ? node->shown : planned_node_name(planned, end);

	return number ? mem_format("%s:%u", name, number) : mem_string(name);
}

char *compare_near_name(const struct placed_cable *placed)
{
	return placed->cable ? end_name(placed->port, placed->node, placed->number,
					&placed->cable->end[placed->end])
			     : compare_port_name(placed->port);
}

char *compare_wanted_name(const struct placed_cable *placed)
{
	return placed->cable ? end_name(placed->wanted, placed->wanted_node, placed->wanted_number,
					&placed->cable->end[!placed->end])
			     : mem_string("nothing");
}

static const char *why_unseen(const struct placed_cable *at)
{
	if (at->wanted && live_peer(at->port) == at->wanted)
		return "it is there, but its speed is not known";
	if (!at->node)
		return "neither end was found";
	if (!at->port && !at->wanted)
		return "the port has had no link, or is not monitored";
	if (at->port && at->port->state == GRAPH_UP)
		return "the port is up, but its peer is not known";
	return "its state is not known";
}

char *difference_text(const struct difference *difference)
{
	const struct placed_cable *at = &difference->at;
	char *wanted = compare_wanted_name(at), *text;
	char *found = live_peer(at->port) ? compare_port_name(at->port->peer) : NULL;

	if (difference->kind == DIFFERENCE_SWAPPED) {
		char *other = compare_near_name(&difference->other);

		text = mem_format("swapped with %s: expected %s, found %s", other, wanted, found);
		free(other);
	} else if (difference->kind == DIFFERENCE_SLOW) {
		text = mem_format("%g Gb/s to %s, planned %g Gb/s",
				  compare_megabits(at->port) / 1e3, wanted,
				  at->cable->megabits / 1e3);
	} else if (difference->kind == DIFFERENCE_UNSEEN) {
		text = mem_format("expected %s; %s", wanted, why_unseen(at));
	} else {
		text = mem_format("expected %s, found %s", wanted, found ? found : "no link");
	}
	free(wanted);
	free(found);
	return text;
}

char *untold_text(const struct comparison *comparison, enum untold_kind kind)
{
	const struct untold *untold = &comparison->untold[kind];
	const struct placed_cable *at = &untold->first;
	const struct plan_end *end = &at->cable->end[at->end];
	struct words cables = words_count(untold->count, "cable");
	struct words cell =
		end->label ? words_format("%s", end->label) : words_format("%u", end->port);
	char *raw;

	if (kind == UNTOLD_ADAPTER)
		raw = mem_format(
			"which adapter of the right host has the cable, for %s: the plan has \"%s\", port \"%s\" (line %u), where the fabric has \"%s\"",
			cables.text, end->node, cell.text, at->cable->line, at->node->name);
	else if (kind == UNTOLD_PORT)
		raw = mem_format(
			"%s whose switch has no port of the planned label, as \"%s\" of \"%s\" (line %u)",
			cables.text, cell.text, end->node, at->cable->line);
	else
		raw = mem_format(
			"%s whose adapter names no host, as where \"%s\" should be (line %u); boot the hosts, and run rdma-ndd there",
			cables.text, end->node, at->cable->line);

	char *text = text_printable_copy(raw);

	free(raw);
	return text;
}
