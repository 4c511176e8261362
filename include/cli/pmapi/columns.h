/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The metrics of ports that commands read for the whole fabric, as columns of a window. */
#pragma once

#include "cli/pmapi/window.h"

/* clang-format off */
/* A row has room for all columns up to the last that is wanted, so the most wanted come first. */
#define PORT_COLUMNS(X) \
	X(WAIT, "out.wait") X(DISCARDS, "out.errors.drop") X(IN_BYTES, "in.bytes") \
	X(OUT_BYTES, "out.bytes") X(TICK_BYTES, "link.tick_bytes") X(BANDWIDTH, "link.bandwidth") \
	X(DOWNED, "total.errors.link") X(SYMBOL, "total.errors.symbol") X(DAMAGED, "in.errors.local") \
	X(RECOVERS, "total.errors.recover") X(INTEGRITY, "total.errors.integrity") \
	X(OVERRUN, "total.errors.overrun") X(UNCORRECTABLE, "fec.uncorrectable_blocks") \
	X(GENERATION, "link.generation") \
	X(PEER, "peer.instance") X(PEER_NODE, "peer.node_name") X(PEER_NUMBER, "peer.number") \
	X(PEER_GUID, "peer.guid") X(NODE, "node_name") X(NODE_TYPE, "node_type") X(GUID, "guid") \
	X(NUMBER, "number") X(HOST, "host") X(DESCRIPTION, "node_desc") X(LID, "lid") X(LMC, "lmc") \
	X(IS_LOCAL, "is_local") X(UP, "link.up") X(LOST, "link.lost") X(DEGRADED, "link.degraded") \
	X(JUDGED, "judged") \
	X(SOURCE, "source") X(STATE, "link.state") X(REACHABLE, "reachable") X(CHANGES, "link.changes") \
	X(EXPECTED, "link.expected") X(WIDTH, "linkwidth") \
	X(SATURATED, "counters.saturated") X(FOREIGN_RESETS, "counters.foreign_resets")

#define PORT_COLUMN_ID(id, name) COLUMN_##id,
enum { COLUMN_AGE = WINDOW_AGE, PORT_COLUMNS(PORT_COLUMN_ID) COLUMNS };
/* clang-format on */

/* Sets of columns. */
#define COLUMNS_FROM(first, last) ((2ULL << COLUMN_##last) - (1ULL << COLUMN_##first))
#define COLUMNS_OF_TRAFFIC COLUMNS_FROM(WAIT, BANDWIDTH)
#define COLUMNS_OF_ERRORS COLUMNS_FROM(DOWNED, GENERATION)
#define COLUMNS_OF_GRAPH (COLUMNS_FROM(GENERATION, JUDGED) | 1ULL << COLUMN_BANDWIDTH)
#define COLUMNS_ALL COLUMNS_FROM(WAIT, FOREIGN_RESETS)

/* Opens a window on every port. */
void columns_open(struct window *window, struct source *source, uint64_t wanted);
/*
 * A port's errors are the columns from COLUMN_SYMBOL to this one. Sound links of the newer
 * generations have uncorrectable blocks too, so those count only where they are known to be lost.
 */
size_t columns_last_error(const struct window *window, const struct row *row);
