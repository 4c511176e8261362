/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs ports into links, and judges them. */
#pragma once

#include "cli/command.h"
#include "cli/output.h"

/* clang-format off */
#define LINK_COLUMNS(X) \
	X(AGE, "age") X(PEER, "peer.instance") X(PEER_NODE, "peer.node_name") X(PEER_NUMBER, "peer.number") \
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
enum { LINK_COLUMNS(LINK_COLUMN_ID) };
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
	double amount[CAUSES][2]; /* for each end; above 0 where the cause applies */
};

struct links {
	ARRAY(struct link) all;
	size_t sick, unused, unknown; /* the last two are not in `all` */
	size_t unrated; /* healthy in state, but read only once */
};

/* Adds the columns up to last, and every port. */
void links_prepare(struct source *source, size_t last);
/* Reads the window that the options ask for, and judges it. Sick links come first, worst first. */
void links_judge(struct command *command, struct links *links);

/* The other end, if it is monitored and names this one too. */
const struct row *peer_row(const struct source *source, const struct row *row);
/* Its instance name, or else NODE:PORT, or else NULL. Release with free(). */
char *peer_name(const struct source *source, const struct row *row);
/* What is wrong, in words. Release with free(). */
char *cause_text(const struct source *source, const struct link *link, enum cause cause);
bool link_has(const struct link *link, enum cause cause);
