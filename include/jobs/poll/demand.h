/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the poll job offers to the monitor: fresh readings for a fetch. */
#pragma once

#include "jobs/job.h"

/* Clients that ask this soon after a reading share it. */
#define SHARE_WINDOW (100 * MSEC)

/*
 * A fetch: begin, add its ports, and run the job until the demand is met or time is up. Returns the
 * time from which readings count as fresh. The reads go on even if nobody waits for them any more.
 */
usec_t poll_begin_demand(struct job *job);
void poll_demand(struct job *job, const struct port *port, unsigned groups);
bool poll_demand_is_met(const struct job *job);
