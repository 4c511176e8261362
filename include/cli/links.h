/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pairs the ports of a window into links, and judges each link by its two ends. docs/cli.md says
 * what each cause means.
 */
#pragma once

#include "cli/options.h"
#include "cli/window.h"

/*
 * The window's columns, each with its metric. A command fetches only as many as it needs, so they
 * come in this order: those of top, then the rest of health's, then the rest of topology's.
 * SYMBOL to UNCORRECTABLE are the errors that point at a cable, and must stay together.
 */
/* clang-format off */
#define LINK_COLUMNS(X) \
	 X(PEER, "peer.instance") X(PEER_NODE, "peer.node_name") X(PEER_NUMBER, "peer.number") \
	X(UP, "link.up") X(BANDWIDTH, "link.bandwidth") X(WAIT, "out.wait") X(DISCARDS, "out.errors.drop") \
	X(IN_BYTES, "in.bytes") X(OUT_BYTES, "out.bytes") \
	X(STATE, "link.state") X(LOST, "link.lost") X(REACHABLE, "reachable") X(CHANGES, "link.changes") \
	X(DOWNED, "total.errors.link") X(DEGRADED, "link.degraded") X(EXPECTED, "link.expected") \
	X(WIDTH, "linkwidth") X(GENERATION, "link.generation") X(SATURATED, "counters.saturated") \
	X(SYMBOL, "total.errors.symbol") X(DAMAGED, "in.errors.local") X(RECOVERS, "total.errors.recover") \
	X(INTEGRITY, "total.errors.integrity") X(OVERRUN, "total.errors.overrun") \
	X(UNCORRECTABLE, "fec.uncorrectable_blocks") \
	X(GUID, "guid") X(PEER_GUID, "peer.guid") X(NODE, "node_name") X(NODE_TYPE, "node_type")
#define LINK_COLUMN_ID(id, name) COLUMN_##id,
enum { COLUMN_AGE = WINDOW_AGE, LINK_COLUMNS(LINK_COLUMN_ID) };
/* clang-format on */

/* Worst first. */
enum cause {
	DOWN,
	UNREACHABLE,
	FLAPPING,
	INACTIVE,
	ERRORS,
	DEGRADED,
	CONGESTED,
	SATURATED,
	CAUSES
};

extern const char *const cause_names[CAUSES];

struct link {
	const struct row *end[2]; /* the second is NULL if it is not monitored */
	enum cause worst; /* CAUSES if it is healthy */
	double amount[CAUSES][2]; /* for each end: how bad it is, or 0; docs/cli.md has the units */
};

struct links {
	ARRAY(struct link) all;
	size_t sick; /* the first so many of `all` */
	size_t unrated; /* in `all`, with a healthy state, but read only once */
	size_t unused; /* not in `all`: down, and not expected to be up */
	size_t unknown; /* not in `all`: of no known state */
};

/* Opens a window on every port, with the columns up to and including `last`. */
void links_open_window(struct window *window, struct source *source, size_t last);
/*
 * Reads as many samples as the options ask for, and judges them. Sick links come first, worst
 * first, each with its worse end first. Dies if no link has a state. The caller frees
 * links->all.at.
 */
void links_judge(const struct options *options, struct window *window, struct links *links);

/* The other end, if it is monitored and names this one too. */
const struct row *peer_row(const struct window *window, const struct row *row);
/* The name of a port's peer: its instance name, or else NODE:PORT, or else NULL. Release with
 * free(). */
char *peer_name(const struct window *window, const struct row *row);
/* What is wrong, in words. Release with free(). */
char *cause_text(const struct window *window, const struct link *link, enum cause cause);
bool link_has(const struct link *link, enum cause cause);
