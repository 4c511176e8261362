/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What breaks the fabric's own pattern, for a site that has no plan. Large fabrics repeat
 * themselves, so each switch, host and link is held to what most of its fellows are like.
 */
#pragma once

#include "topo/graph.h"

/* In the order of the report. */
enum odd_kind {
	ODD_DOWN,
	ODD_RAIL,
	ODD_ADAPTERS,
	ODD_UPLINKS,
	ODD_UNEVEN,
	ODD_STRAY,
	ODD_SLOW,
	ODD_NAME,
	/* The graph does not show these, so only `verify` adds them. */
	ODD_WORN,
	ODD_FIRMWARE
};

struct oddity {
	enum odd_kind kind;
	char *where; /* a switch, a host, or the two ends of a link */
	char *text; /* how it differs */
	bool acknowledged;
	bool is_note; /* a sound fabric may have it, so it is no break */
};

/* Empty when zeroed. */
struct symmetry {
	struct map acknowledged; /* by name; for the caller to fill in before the search */
	ARRAY(struct oddity) odd; /* by kind, and then by place */
	size_t switches, hosts, links; /* that were looked at */
	/* Links with no current state or no known far end, and switches seen only from outside. */
	size_t unseen_links, unseen_switches;
};

/* The graph must have its tiers. The result does not point into it. */
void symmetry_find(struct symmetry *symmetry, const struct graph *graph);
/* The same, but only for ODD_NAME. */
void symmetry_find_names(struct symmetry *symmetry, const struct graph *graph);
/* The place is copied, and the text is taken over. The result is good until the next is added. */
struct oddity *symmetry_add(struct symmetry *symmetry, enum odd_kind kind, const char *where,
			    char *text);
/* It is acknowledged if a name at either end is. */
struct oddity *symmetry_add_link(struct symmetry *symmetry, enum odd_kind kind,
				 const struct graph_port *port, char *text);
void symmetry_clear(struct symmetry *symmetry);
