/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cabling plans, in the forms that people have them: text in, a list of cables out. */
#pragma once

#include <stdint.h>

#include "base/lines.h"
#include "base/mem.h"
#include "topo/panel.h"

#define PLAN_CABLES_MAX 500000
#define PLAN_NAME_MAX 255
#define PLAN_ERRORS_MAX 100 /* in one file */

/* One end of a planned cable. What the plan does not say is NULL or 0. */
struct plan_end {
	char *node; /* never NULL; a description, a switch's short name, a host, or else the GUID */
	/* Within that node: a host's adapter, as "mlx5_3", or a director's chip, as "L16/U2". */
	char *part;
	uint64_t guid; /* of the switch, or of an adapter's port */
	uint64_t node_guid;
	/* The port of the switch's chip, or of the adapter. If the plan names only a host, port n
	 * means that host's nth adapter. */
	uint8_t port;
	/* The port's cell as it was written, or NULL in a dump. Only the node can tell what that
	 * means, so `port` is then a guess, for a node that is not found. */
	char *label;
	struct panel_label panel; /* the cell's numbers, if it has nothing else */
	bool is_name; /* the cell is a name, which is in `part`, and gives no number */
	enum { PLANNED_ANY, PLANNED_SWITCH, PLANNED_HOST } kind;
};

struct plan_cable {
	struct plan_end end[2];
	uint32_t megabits; /* a second, nominal; 0 if the plan gives no speed */
	const char *file; /* one of the plan's `files` */
	unsigned line;
};

/* Empty when zeroed. A cable that a file lists from both ends is here once. */
struct plan {
	ARRAY(struct plan_cable) cables;
	ARRAY(char *) files;
};

/*
 * Adds the cables of one file, in whichever form it is, and reports each row that it cannot read.
 * False: the whole text is unusable, and nothing was added.
 */
bool plan_read(struct plan *plan, const char *text, size_t length, struct report *report);
void plan_clear(struct plan *plan);
