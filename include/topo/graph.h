/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one model of the fabric: nodes, the cables between them, and the standing of each link. The
 * agent makes it from its record. The command gets it from the agent or from an archive.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/words.h"
#include "topo/chassis.h"

/* What the judge makes of a link. Both ends have the same. */
enum standing {
	STANDING_NONE, /* it is excluded, or no cable, or no end of it is monitored */
	STANDING_UNUSED, /* down, and no cable is expected */
	STANDING_SOUND,
	STANDING_NOT_JUDGED,
	STANDING_SICK,
};

struct graph_port {
	struct graph_node *node;
	/* The last known far end, or NULL. The two name each other. */
	struct graph_port *peer;
	char *name; /* its instance name, or else NODE:PORT */
	uint8_t number;
	/* GRAPH_UNKNOWN: it is not monitored here, or has no current value. */
	enum { GRAPH_UNKNOWN, GRAPH_DOWN, GRAPH_UP } state;
	uint32_t megabits; /* a second, nominal; 0 unless it is up */
	bool degraded;
	bool is_meant; /* the config expects it to be down, or to have a rate that it reaches */
	bool hides_wait; /* its PortXmitWait is saturated, so congestion would go unseen */
	bool monitored; /* it is an instance of this agent */
	enum standing standing;
	char *reason; /* NULL, or the name of the finding that makes it sick, or why it is not
			 judged */
	bool peer_unsure; /* the link has changed since its far end was last confirmed */
	size_t index; /* its maker's: of the record's port, or of the window's row; or SIZE_MAX */
};

/* Whatever has one port GUID: a whole switch, or one port of an adapter. */
struct graph_node {
	size_t index; /* in `nodes` */
	uint64_t guid, node_guid; /* 0 if not known */
	/* Never NULL. name is from the node-name-map if it has one, and else the description. */
	char *name, *description;
	char *label; /* the NODE of its instance names */
	char *shown; /* for people: a switch's short name, or else the label */
	char *host; /* "" if it is no adapter, or names no host */
	char *device; /* such as "mlx5_0"; "" unless it is in the agent's host */
	uint64_t subnet; /* the id by which findings know it; 0 if not known */
	uint16_t lid; /* 0 if not known */
	uint8_t lmc;
	uint8_t port_count; /* as the node reports it; 0 if not known */
	bool off_fabric; /* as a RoCE port: its GUID is made up */
	enum { GRAPH_ADAPTER, GRAPH_SWITCH, GRAPH_ROUTER, GRAPH_AGGREGATOR } kind;
	unsigned tier; /* 0 for a host, 1 for a leaf, and so on up; see graph_find_tiers() */
	ARRAY(struct graph_port *) ports; /* by number, with NULL in the gaps */
};

/* A cable, by the port GUID and the number of each end. */
struct cable_id {
	uint64_t guid[2];
	uint8_t number[2];
};

struct cable_ids {
	ARRAY(struct cable_id) all;
};

/* Empty when zeroed. It owns everything in it. */
struct graph {
	ARRAY(struct graph_node *) nodes;
	struct map by_guid;
	struct chassis_table chassis;
	/* Its maker knows that no link is left out, so a port that a switch lacks here has none. */
	bool has_every_link;
	/* At the end of a window of time: the cables that were down earlier in it, or were moved.
	 */
	struct cable_ids unsteady;
};

/* One `break` does not leave it. */
/* Whether its link is sound, but could not be checked for congestion. */
static inline bool graph_is_unchecked(const struct graph_port *port)
{
	return port->standing == STANDING_SOUND &&
	       (port->hides_wait || (port->peer && port->peer->hides_wait));
}

#define GRAPH_FOREACH_PORT(port, graph)               \
	ARRAY_FOREACH(node_, (graph)->nodes)          \
		ARRAY_FOREACH(port_, (*node_)->ports) \
			for (struct graph_port *port = *port_; port; port = NULL)

/* Finds the node with like->guid, or adds a copy of `like`, with no ports and its own texts. */
struct graph_node *graph_add_node(struct graph *graph, const struct graph_node *like);
/* NULL if there is none. */
struct graph_port *graph_find(const struct graph *graph, uint64_t guid, uint8_t number);
/* Finds the port, or adds it with a copy of that name; with NULL, as LABEL:NUMBER. */
struct graph_port *graph_add_port(struct graph_node *node, uint8_t number, const char *name);
/* The node at the far end, or NULL; and the same if that is a switch. The port may be NULL. */
struct graph_node *graph_neighbour(const struct graph_port *port);
struct graph_node *graph_switch(const struct graph_port *port);
/* Whether its link joins two planes of one switch, and so is on no path and between no tiers. */
bool graph_joins_planes(const struct graph *graph, const struct graph_port *port);
/* Fills in a port of each plane of its cable, itself too, and returns how many; 0 for no plane. */
unsigned graph_planes(const struct graph *graph, const struct graph_port *port,
		      const struct graph_port *planes[PLANES_MAX]);
/* The port itself, unless only its far end is monitored. */
const struct graph_port *graph_telling_end(const struct graph_port *port);
/* Whether an end says so, and neither says otherwise. */
bool graph_is_up(const struct graph_port *port);
/* False if either end is a SHARP aggregation node. */
bool graph_is_cable(const struct graph_port *port);
/* Whether a list of links, each once, has this port's under it: a monitored end, first by name. */
bool graph_is_first_end(const struct graph_port *port);
/* Whether its name is LABEL:NUMBER, and so not a device's or the config's. */
bool graph_has_plain_name(const struct graph_port *port);
/* For people: the port's name, with a switch's short name. "" for NULL. */
struct words graph_shown(const struct graph_port *port);
/* The monitored ports that have a cable or could have one, by name. Release the array with free().
 */
struct graph_ports {
	ARRAY(const struct graph_port *) all;
} graph_list_ports(const struct graph *graph);
bool graph_is_monitored(const struct graph_node *node);
/* For qsort(), of pointers to ports. */
int graph_by_name(const void *a, const void *b);
/* Sets each node's tier, once all cables are in. A few hosts on a spine do not make it a leaf. */
void graph_find_tiers(struct graph *graph);
void graph_clear(struct graph *graph);
