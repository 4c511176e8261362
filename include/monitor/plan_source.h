/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares the fabric's record with the config's plans after it changes, and tells the judge. */
#pragma once

#include "base/ratelog.h"
#include "base/sparse.h"
#include "fabric/change.h"
#include "judge/judge.h"

/* Its owner sets the first four, and zeroes the rest. */
struct plan_source {
	const struct fabric *fabric;
	struct ratelog *log;
	struct judge *judge;
	const struct judge_source *source;

	bool reloaded; /* the config is newer than the latest comparison */
	bool stale; /* and so is the record */
	bool unseen; /* that comparison could not tell about some cable */
	usec_t compared_at;
	size_t strange, unplaced; /* files and cables that the log has been told of */
	unsigned untold; /* a bit for each untold_kind that has been logged */
	struct sparse megabits; /* the plan's speed, for each port that was found below it */
};

void plan_source_changed(struct plan_source *plans, const struct change *change);
/* Call it before each run of the judge, once discovery is complete and the record has settled. */
void plan_source_run(struct plan_source *plans);
/* The bytes a second that a plan asks of this port, if it falls short of them; else 0. */
uint64_t plan_source_expected(const struct plan_source *plans, const struct port *port);
void plan_source_clear(struct plan_source *plans);
