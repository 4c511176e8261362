/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state and the speed of single links. */
#include <stdlib.h>
#include <string.h>

#include "plan/symmetry_rules.h"

/* Fewer links than this, spread over the fabric, have no usual speed. */
#define FAMILY_LINKS_MIN 6

/* Links that belong together: those of a host, a chassis or a switch, or of like hosts. */
struct bundle {
	ARRAY(struct speed {
		uint32_t megabits;
		size_t links;
	})
	speeds;
	size_t up, down;
	const struct graph_port *first_down;
	bool has_open; /* one that is down is not acknowledged */
};

enum bundle_kind { OF_NODE, OF_CHASSIS, OF_HOST, OF_FAMILY, OF_FAMILY_ON_LEAF, OF_UPLINKS };

struct links {
	struct search *search;
	struct map by_key;
	ARRAY(struct bundle *) bundles;
};

/* The port is the link's end at the node in question. */
static uint64_t key_of(const struct graph *graph, enum bundle_kind kind,
		       const struct graph_port *port)
{
	const struct graph_node *node = port->node;
	const struct multichip *chassis;

	switch (kind) {
	case OF_CHASSIS:
		chassis = chassis_find(&graph->chassis, node->guid);
		return chassis ? chassis->id : node->index;
	case OF_HOST:
		return *node->host ? hash_bytes(node->host, strlen(node->host)) : node->index;
	case OF_FAMILY:
		return symmetry_family(node->host);
	case OF_FAMILY_ON_LEAF:
		return symmetry_family(node->host) + hash_number(port->peer->node->index);
	default:
		return node->index;
	}
}

static struct bundle *bundle_of(struct links *all, enum bundle_kind kind,
				const struct graph_port *port)
{
	uint64_t key = hash_number(key_of(all->search->graph, kind, port)) + kind;
	struct bundle *bundle = map_get(&all->by_key, key);

	if (!bundle) {
		bundle = *ARRAY_ADD(all->bundles) = mem_new(1, sizeof(*bundle));
		map_put(&all->by_key, key, bundle);
	}
	return bundle;
}

static bool is_cable(const struct graph_port *port)
{
	return port->peer && graph_is_cable(port) && port->standing != STANDING_UNUSED;
}

/* True for one end of each cable: the lower, or else the first by name. */
static bool leads(const struct graph_port *port)
{
	const struct graph_port *peer = port->peer;

	if (port->node->tier != peer->node->tier)
		return port->node->tier < peer->node->tier;

	int order = strcmp(port->name, peer->name);

	return order ? order < 0 : port->node->index < peer->node->index;
}

static bool is_down(const struct graph_port *port)
{
	return port->state == GRAPH_DOWN || port->peer->state == GRAPH_DOWN;
}

static uint32_t megabits_of(const struct graph_port *port)
{
	return is_down(port) ? 0 : port->megabits ? port->megabits : port->peer->megabits;
}

static struct speed *speed_of(struct bundle *bundle, uint32_t megabits)
{
	ARRAY_FOREACH(speed, bundle->speeds)
		if (speed->megabits == megabits)
			return speed;

	struct speed *added = ARRAY_ADD(bundle->speeds);

	added->megabits = megabits;
	return added;
}

static bool is_acknowledged(const struct links *all, const struct graph_port *port)
{
	return symmetry_covers_link(all->search->symmetry, port) ||
	       symmetry_covers_finding(all->search->symmetry, port);
}

static void count_in(struct links *all, enum bundle_kind kind, const struct graph_port *port)
{
	struct bundle *bundle = bundle_of(all, kind, port);

	if (megabits_of(port))
		speed_of(bundle, megabits_of(port))->links++;
	if (port->state == GRAPH_UP || port->peer->state == GRAPH_UP) {
		bundle->up++;
	} else if (is_down(port)) {
		bundle->has_open |= !is_acknowledged(all, port);
		if (!bundle->down++)
			bundle->first_down = port;
	}
}

static void count_end(struct links *all, const struct graph_port *port)
{
	if (port->node->kind != GRAPH_SWITCH) {
		count_in(all, OF_HOST, port);
		count_in(all, OF_FAMILY, port);
		count_in(all, OF_FAMILY_ON_LEAF, port);
		return;
	}
	count_in(all, OF_NODE, port);
	count_in(all, OF_CHASSIS, port);
	if (port->peer->node->tier >= port->node->tier)
		count_in(all, OF_UPLINKS, port);
}

static bool is_dead(const struct bundle *bundle)
{
	return !bundle->up && bundle->down > 1;
}

/* Whether all at this end is dead. Its first link then makes the one line. */
static bool check_dead(struct links *all, const struct graph_port *port)
{
	const struct graph_node *node = port->node;
	bool is_switch = node->kind == GRAPH_SWITCH;
	const struct bundle *bundle = bundle_of(all, is_switch ? OF_CHASSIS : OF_HOST, port);
	const struct multichip *chassis = chassis_find(&all->search->graph->chassis, node->guid);
	const char *name = chassis ? chassis->name : *node->host ? node->host : node->shown;

	if (is_switch && !is_dead(bundle)) {
		bundle = bundle_of(all, OF_NODE, port);
		name = node->shown;
	}
	/* A host whose leaf is dead may well be running. */
	if (!is_dead(bundle) || (!is_switch && is_dead(bundle_of(all, OF_NODE, port->peer))))
		return false;
	if (bundle->first_down == port)
		symmetry_add(all->search->symmetry, ODD_DOWN, name,
			     mem_format("no link to this %s is up", is_switch ? "switch" : "host"))
			->acknowledged = !bundle->has_open;
	return true;
}

/* The commonest speed above the link's own; with no links if there is none. */
static struct speed faster_in(const struct bundle *bundle, uint32_t megabits)
{
	struct speed faster = { 0 };

	ARRAY_FOREACH(speed, bundle->speeds)
		if (speed->megabits > megabits && speed->links > faster.links)
			faster = *speed;
	return faster;
}

static char *compare_speed(struct bundle *bundle, uint32_t megabits, const char *what,
			   const char *whose)
{
	struct speed faster = faster_in(bundle, megabits);

	if (2 * faster.links <= bundle->up ||
	    !is_rare(speed_of(bundle, megabits)->links, bundle->up))
		return NULL;
	return mem_format("%g Gb/s, where %zu of %zu %s%s have %g", megabits / 1e3, faster.links,
			  bundle->up, what, whose, faster.megabits / 1e3);
}

/*
 * A link is held to those that were bought with it: the links of like hosts on its leaf, or its
 * switch's other uplinks. So a whole generation may be slower. Returns NULL if it is as they are.
 */
static char *why_slow(struct links *all, const struct graph_port *port)
{
	uint32_t own = megabits_of(port);

	if (port->node->kind == GRAPH_SWITCH)
		/* An older spine is slower to all its leaves. */
		return faster_in(bundle_of(all, OF_NODE, port->peer), own).links ||
				       bundle_of(all, OF_NODE, port->peer)->up == 1
			       ? compare_speed(bundle_of(all, OF_UPLINKS, port), own, "uplinks of ",
					       port->node->shown)
			       : NULL;

	struct bundle *near = bundle_of(all, OF_FAMILY_ON_LEAF, port),
		      *family = bundle_of(all, OF_FAMILY, port);

	if (near->up > 2 || speed_of(near, own)->links > 1)
		return compare_speed(near, own, "links of like hosts on ", port->peer->node->shown);
	return family->up < FAMILY_LINKS_MIN
		       ? NULL
		       : compare_speed(family, own, "links of like hosts", "");
}

static void check_speed(struct links *all, const struct graph_port *port)
{
	bool is_degraded = port->degraded || port->peer->degraded;

	if (!is_degraded &&
	    (port->is_meant || port->peer->is_meant || symmetry_is_told(all->search, port)))
		return;

	char *text = why_slow(all, port);

	if (!text && is_degraded)
		text = mem_format("%g Gb/s, which is degraded", megabits_of(port) / 1e3);
	if (text)
		symmetry_add_link(all->search->symmetry, ODD_SLOW, port, text)->acknowledged =
			is_acknowledged(all, port);
}

/* The planes of one cable go down together. */
static bool follows_down_plane(const struct graph *graph, const struct graph_port *port)
{
	const struct graph_port *planes[PLANES_MAX];

	return graph_planes(graph, port, planes) && planes[0] != port && planes[0] != port->peer &&
	       is_cable(planes[0]) && is_down(planes[0]);
}

static void check_link(struct links *all, const struct graph_port *port)
{
	struct symmetry *symmetry = all->search->symmetry;
	bool is_near_dead = check_dead(all, port), is_far_dead = check_dead(all, port->peer);

	symmetry->links++;
	if (is_near_dead || is_far_dead)
		return;
	if (megabits_of(port))
		check_speed(all, port);
	else if (!is_down(port))
		symmetry->unseen_links++;
	else if (!follows_down_plane(all->search->graph, port))
		symmetry_add_link(symmetry, ODD_DOWN, port, mem_string("the link is down"))
			->acknowledged = is_acknowledged(all, port);
}

void symmetry_of_links(struct search *search)
{
	struct links all = { .search = search };

	GRAPH_FOREACH_PORT(port, search->graph)
		if (is_cable(port))
			count_end(&all, port);
	GRAPH_FOREACH_PORT(port, search->graph)
		if (is_cable(port) && leads(port))
			check_link(&all, port);
		else if (port->number && !port->peer && port->state == GRAPH_UP)
			search->symmetry->unseen_links++;
	ARRAY_FOREACH(bundle, all.bundles) {
		free((*bundle)->speeds.at);
		free(*bundle);
	}
	free(all.bundles.at);
	map_clear(&all.by_key);
}
