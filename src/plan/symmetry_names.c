/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names by which nobody could find a node: the factory's, and those that two nodes have. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/description.h"
#include "plan/symmetry_rules.h"

/* A node, by its first cable. */
struct bearer {
	const struct graph_port *port;
	const char *name; /* "" for the factory's */
	bool acknowledged;
};

static int by_name(const struct bearer *a, const struct bearer *b)
{
	if (a->port->node->kind != b->port->node->kind)
		return (int)a->port->node->kind - (int)b->port->node->kind;
	/* One line is for all the nameless, so those that are acknowledged get another. */
	if (!*a->name && !*b->name)
		return a->acknowledged - b->acknowledged;
	return strcmp(a->name, b->name);
}

static int by_name_and_place(const void *left, const void *right)
{
	const struct bearer *a = left, *b = right;
	int order = by_name(a, b);

	return order ? order : strverscmp(a->port->peer->name, b->port->peer->name);
}

/* The ports of one adapter have its description, and that is no fault. */
static bool has_two_nodes(const struct bearer *first, const struct bearer *end)
{
	for (const struct bearer *other = first + 1; other < end; other++) {
		const struct graph_port *a = first->port, *b = other->port;

		if (a->node->node_guid && b->node->node_guid
			    ? a->node->node_guid != b->node->node_guid
			    : a->node->kind == GRAPH_SWITCH || a->number == b->number)
			return true;
	}
	return false;
}

static void report(struct search *search, const struct bearer *first, const struct bearer *end)
{
	const struct graph_node *node = first->port->node;
	bool is_switch = node->kind == GRAPH_SWITCH, acknowledged = true;
	size_t count = (size_t)(end - first);
	struct words nodes = words_format("%zu %s%s", count, is_switch ? "switch" : "adapter",
					  count == 1  ? ""
					  : is_switch ? "es"
						      : "s");
	char *text = *first->name ? mem_format("%s have this name", nodes.text)
				  : mem_string("no name but the factory's");

	for (const struct bearer *each = first; each < end; each++) {
		const char *comma = each == first ? ":" : ",";

		acknowledged &= each->acknowledged;
		if (!is_switch)
			symmetry_tell(search, each->port);
		if (each - first >= NAMES_SHOWN)
			continue;
		if (is_switch)
			symmetry_append(&text, "%s 0x%016" PRIx64, comma, each->port->node->guid);
		else
			symmetry_append(&text, "%s on %s:%u", comma, PORT_WORDS(each->port->peer));
	}
	if (count > NAMES_SHOWN)
		symmetry_append(&text, ", and %zu more", count - NAMES_SHOWN);

	struct oddity *odd = symmetry_add(search->symmetry, ODD_NAME,
					  *first->name ? first->name : nodes.text, text);

	odd->acknowledged = acknowledged;
	/* An unmanaged switch has no other, and nor has a host that is not installed yet. */
	odd->is_note = !*first->name;
}

static const struct graph_port *first_live_cable(const struct graph_node *node)
{
	ARRAY_FOREACH(port, node->ports)
		if (*port && (*port)->peer && graph_is_cable(*port) && graph_is_up(*port))
			return *port;
	return NULL;
}

void symmetry_of_names(struct search *search)
{
	ARRAY(struct bearer) all = { 0 };

	ARRAY_FOREACH(each, search->graph->nodes) {
		const struct graph_node *node = *each;
		const struct graph_port *port = first_live_cable(node);

		if (port)
			*ARRAY_ADD(all) = (struct bearer){
				.port = port,
				.name = description_is_factory_default(node->name) ? ""
										   : node->name,
				.acknowledged =
					node->kind == GRAPH_SWITCH
						? symmetry_covers_node(search->symmetry, node)
						: symmetry_covers_link(search->symmetry, port),
			};
	}
	ARRAY_SORT(all, by_name_and_place);
	for (size_t first = 0, next = 0; first < all.count; first = next) {
		while (next < all.count && !by_name(&all.at[first], &all.at[next]))
			next++;
		if (!*all.at[first].name || has_two_nodes(all.at + first, all.at + next))
			report(search, all.at + first, all.at + next);
	}
	free(all.at);
}
