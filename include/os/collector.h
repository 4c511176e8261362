/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread that runs the core: it alone sends and receives MADs and writes the state file. */
#pragma once

#include "os/agent.h"
#include "os/umad.h"

/* An open umad port. The collector closes and frees it, some time after it is retired. */
struct channel {
	struct umad_handle handle;
	struct origin *origin; /* whose replies arrive here */
	bool broken; /* the device has gone, or was reset */
	usec_t retired_at;
};

/* These need the lock. collector_start() also makes the core. */
void collector_start(struct agent *agent);
struct channel *collector_add_channel(struct agent *agent, const struct umad_handle *handle);
void collector_retire_channel(struct agent *agent, struct channel *channel);

bool collector_stop(struct collector *collector, const struct timespec *deadline);
