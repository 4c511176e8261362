/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * After a sign that some link has changed, a look finds out where. It asks each switch for the sum
 * of its ports' LinkDowned, and has those whose sum has moved swept ahead of their turn. It records
 * nothing itself, so whatever it misses or mistakes is only left to the sweep.
 */
#pragma once

#include "jobs/poll/state.h"

/* Goes on with the look, or begins one that is due. Returns when to call again. */
usec_t lookout_run(struct poll_job *poll);
