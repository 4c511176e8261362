/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/usual.h"

#include <stdlib.h>

/* A SHARP aggregation node is an adapter inside a switch, and its link is no cable. */
#define DEVICE_AGGREGATION_NODE 0xcf09

struct kind {
	const struct origin *subnet;
	bool between_switches;
	uint64_t supported;
};

/* A fabric has few kinds, and a kind few bandwidths, so both are searched from end to end. */
struct spread {
	struct kind kind;
	ARRAY(struct share {
		uint64_t bandwidth;
		size_t links;
	})
	shares;
	size_t links;
	uint64_t quartile;
};

struct spreads {
	ARRAY(struct spread) of;
};

/* Without discovery, the local port that reaches a listed port stands for its subnet. NULL if an
 * end has retired, or neither is monitored. */
static const struct origin *subnet_of(const struct port *a, const struct port *b)
{
	if (a->target->subnet || b->target->subnet)
		return a->target->subnet && b->target->subnet ? a->target->subnet : NULL;
	if (a->roles)
		return a->target->origin;
	return b->roles ? b->target->origin : NULL;
}

/* Each cable is dealt with at one of its ends. False at the other, and if it is of no kind. */
static bool kind_of(const struct port *port, struct kind *kind)
{
	const struct port *peer = port->peer;

	if (!port_is_cabled(port) || port->target->guid > peer->target->guid ||
	    (port->target == peer->target && port->number > peer->number))
		return false;

	const struct node_info *a = &port->target->node, *b = &peer->target->node;

	*kind = (struct kind){
		.subnet = subnet_of(port, peer),
		.between_switches = a->type == NODE_SWITCH && b->type == NODE_SWITCH,
		.supported = link_best_supported(&port->link, &peer->link),
	};
	return kind->subnet && kind->supported && a->device != DEVICE_AGGREGATION_NODE &&
	       b->device != DEVICE_AGGREGATION_NODE;
}

static struct spread *spread_of(struct spreads *spreads, const struct kind *kind)
{
	ARRAY_FOREACH(spread, spreads->of)
		if (spread->kind.subnet == kind->subnet &&
		    spread->kind.between_switches == kind->between_switches &&
		    spread->kind.supported == kind->supported)
			return spread;

	struct spread *added = ARRAY_ADD(spreads->of);

	*added = (struct spread){ .kind = *kind };
	return added;
}

static void count_link(struct spread *spread, uint64_t bandwidth)
{
	if (!bandwidth)
		return;
	spread->links++;
	ARRAY_FOREACH(share, spread->shares) {
		if (share->bandwidth == bandwidth) {
			share->links++;
			return;
		}
	}
	*ARRAY_ADD(spread->shares) = (struct share){ bandwidth, 1 };
}

/* The least bandwidth that a quarter or more of the links do not exceed. */
static uint64_t lower_quartile(const struct spread *spread)
{
	uint64_t least = 0;

	ARRAY_FOREACH(share, spread->shares) {
		size_t no_faster = 0;

		ARRAY_FOREACH(other, spread->shares)
			no_faster += other->bandwidth <= share->bandwidth ? other->links : 0;
		if (4 * no_faster >= spread->links && (!least || share->bandwidth < least))
			least = share->bandwidth;
	}
	return least;
}

/* An end that has not been read since its peer was found has no best yet. */
static uint64_t best_of_cable(const struct port *port)
{
	uint64_t here = port->best_bandwidth, there = port->peer->best_bandwidth;

	if (!here && !there)
		return link_bandwidth(&port->link);
	return here > there ? here : there;
}

static void recompute(struct fabric *fabric)
{
	struct spreads spreads = { 0 };
	struct kind kind;

	ARRAY_FOREACH(target, fabric->targets) {
		TARGET_FOREACH_PORT(port, *target) {
			port->usual_bandwidth = 0;
			if (kind_of(port, &kind))
				count_link(spread_of(&spreads, &kind), best_of_cable(port));
		}
	}
	ARRAY_FOREACH(spread, spreads.of) {
		spread->quartile = lower_quartile(spread);
		free(spread->shares.at);
	}
	ARRAY_FOREACH(target, fabric->targets)
		TARGET_FOREACH_PORT(port, *target)
			if (kind_of(port, &kind))
				port->usual_bandwidth = port->peer->usual_bandwidth =
					spread_of(&spreads, &kind)->quartile;
	free(spreads.of.at);
}

usec_t usual_run(struct usual *usual, struct fabric *fabric, usec_t now)
{
	if (!usual->stale)
		return NEVER;
	if (now < usual->not_before)
		return usual->not_before;
	recompute(fabric);
	usual->stale = false;
	/* A pause of a microsecond a port bounds its share of the processor at any size. */
	usual->not_before = now + (usec_t)fabric->ports;
	return NEVER;
}
