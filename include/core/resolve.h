/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns port GUIDs into LIDs, by PathRecord queries. */
#pragma once

#include "core/fabric.h"

struct core;

struct resolver {
	TAILQ_HEAD(, target) queue;
	struct resolution {
		struct request request;
		struct target *target; /* NULL when free */
	} active[ENGINE_SA_WINDOW];
};

void resolver_init(struct resolver *resolver);
/* Ends in schedule_resolved(). A target that has a LID keeps it meanwhile. */
void resolver_add(struct core *core, struct target *target);
/* Returns whether it gave up on any target without asking. */
bool resolver_run(struct core *core);
