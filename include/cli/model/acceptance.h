/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search for breaks in the pattern, with all that operators have told the agent. */
#pragma once

#include "cli/model/ranking.h"
#include "plan/symmetry.h"

/*
 * The snapshot must have the whole graph, with its tiers, and must outlast the result. `totals` are
 * those of the links' lifetimes, and may be empty.
 */
void acceptance_find(struct symmetry *symmetry, struct snapshot *snapshot,
		     const struct ranking *totals);
/* The same, but only what a plan cannot show: names and worn links, all as notes. */
void acceptance_find_notes(struct symmetry *symmetry, struct snapshot *snapshot,
			   const struct ranking *totals);
