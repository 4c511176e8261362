/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The odd one out. Sites limit whole classes of links on purpose, so a link that runs at all that
 * is enabled is normally sound. One that is limited while nearly all of its kind are not is more
 * likely a mistake. This module works out what is usual for each kind, in port->usual_bandwidth.
 *
 * Links are of a kind if they share a subnet, a tier (to a host, or between switches), and the
 * best that their two ends support. The usual bandwidth is the lower quartile of the best that
 * each has been seen to do, which does not move while hosts are off.
 */
#pragma once

#include "core/fabric.h"

struct usual {
	bool stale; /* set by whoever changes a link's kind or its best bandwidth */
	usec_t not_before;
};

/* Brings every port up to date if that is due, and returns when to call again. */
usec_t usual_run(struct usual *usual, struct fabric *fabric, usec_t now);
