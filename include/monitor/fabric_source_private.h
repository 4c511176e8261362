/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files behind monitor/fabric_source.h share. */
#pragma once

#include "monitor/fabric_source.h"
#include "monitor/plan_source.h"

struct fabric_source {
	struct fabric *fabric;
	struct ratelog *log;
	struct judge_source source;
	struct judge *judge;
	struct plan_source plans;
	bool configured, patterns_checked;
	bool matched_once; /* the whole fabric has been matched against "exclude" and "expect" */
	/* Nodes that were found booting before the judge knew of their links. */
	ARRAY(const struct target *) booting;
};

/* The calls through which a judge sees the record. */
struct judge_source fabric_views(struct fabric_source *fabric_source);
/* Whether there is a config, and discovery has had its first round. */
bool fabric_views_are_complete(const struct fabric_source *fabric_source);
/* Tells the judge of the restart of each node in `booting`, and empties that. */
void fabric_changes_tell_booting(struct fabric_source *fabric_source);
