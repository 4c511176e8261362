/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For compare.c: finds the port of the fabric that an end of a planned cable stands for. */
#pragma once

#include "plan/compare.h"
#include "topo/names.h"

/* Of more nodes with one name, none is looked for: it is known only where the plan has it. */
#define NAMESAKES_SEARCHED 64

struct matcher {
	struct matchable *nodes; /* by the cabling's index */
	const struct graph *graph;
	struct map by_node_guid;
	struct names names;
	struct map directors; /* a chip of each, by name_hash() */
	struct map uncounted; /* the hosts whose adapters the plan numbers in an order of its own */
	unsigned reading; /* of the panels' labels, as for panel_port(). The caller sets it */
};

/* What was not found is NULL. */
struct match {
	const struct graph_node *node;
	const struct graph_port *port;
	bool by_name;
	uint8_t number; /* of the port, even if the fabric lacks it; 0 if the label fits none */
	bool has_host; /* the node was not found, but its host has other links */
	enum untold_kind untold;
};

void matcher_init(struct matcher *matcher, const struct plan *plan, const struct graph *graph);
void matcher_clear(struct matcher *matcher);
/*
 * By GUID, and else by a name that only one node has. `found` is the port that the cable's other
 * end really leads to, or NULL: it decides between nodes that share a name.
 */
struct match matcher_find(const struct matcher *matcher, const struct plan_end *written,
			  const struct graph_port *found);

/* compare_hosts.c */

/* Fills in `uncounted`. */
void hosts_survey(struct matcher *matcher, const struct plan *plan);
/* The host of "HOST" or "HOST ADAPTER", without a domain that the fabric does not give it. */
struct words hosts_name(const struct matcher *matcher, const char *written);
/* Fills in the host's ports that have a link, and returns how many. */
size_t hosts_ports(const struct matcher *matcher, const char *host,
		   const struct graph_port *ports[NAMESAKES_SEARCHED]);
/* The description of the adapter that a number beside a host's bare name stands for, or "". */
struct words hosts_nth_adapter(const struct matcher *matcher, const struct plan_end *end);
/* Whether the port is on the end's host, and their names are too unlike to tell any more. */
bool hosts_may_mean(const struct matcher *matcher, const struct plan_end *end,
		    const struct graph_port *port);

/* The far end, if the link is up. One end is enough to tell, since it reports on both. */
static inline const struct graph_port *live_peer(const struct graph_port *port)
{
	return port && graph_is_up(port) ? port->peer : NULL;
}
