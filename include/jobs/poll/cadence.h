/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fits the sweep to what the fabric can give, so that a large or slow one has older values rather
 * than none. Counters come first: the states of sound links take turns in what is left of the
 * background rate, and only when that is not enough does the interval grow past the config's.
 * The outcome is the fabric's `cadence`.
 */
#pragma once

#include "jobs/poll/state.h"

/* The groups that keep a port's record up to date. */
unsigned cadence_groups(const struct fabric *fabric, const struct port *port);
/* The same for the target's next visit of the sweep, which may not be its links' turn. */
unsigned cadence_groups_due(const struct fabric *fabric, const struct polled *polled,
			    const struct port *port);
/* Counts what a sweep needs. For a new config, and after each round. */
void cadence_plan(struct poll_job *poll);
/* Stretches the interval if visits have queued for long. For each run, once visits have started. */
void cadence_watch(struct poll_job *poll);
