/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes a snapshot of a host or an archive. */
#pragma once

#include "cli/model/snapshot.h"
#include "cli/options.h"
#include "cli/pmapi/source.h"

enum snapshot_part {
	PART_FINDINGS = 1, /* with the counts, and at least the links that are sick or not judged */
	PART_EVENTS = 2 | PART_FINDINGS,
	PART_GRAPH = 4, /* the whole, but for its tiers */
	PART_EVEN_UNJUDGED = 8, /* an archive that has nothing to judge is a doubt, not an error */
	PART_OF_SEVERAL = 16, /* it will be merged, so a link that is left to a shard is no doubt */
	PART_COUNTS = 32 | PART_EVENTS, /* on a host, also those that no event has yet */
};

/*
 * On a host, the findings are all that were open in the last `look_back` seconds. The snapshot is
 * narrowed to --hosts. Dies if the source cannot give it.
 */
void snapshot_take(struct snapshot *snapshot, const struct options *options, struct source *source,
		   unsigned parts, double look_back);
/* For a report that has no place for a doubt. */
void snapshot_warn(const struct snapshot *snapshot);
