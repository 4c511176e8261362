/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the fabric, and follows it. A round walks each subnet once, breadth first, from a local
 * port. Rounds only add and update: a node leaves by retiring, never by being missed. How fast
 * they go is up to audit.h.
 */
#pragma once

#include "jobs/discover/spot.h"

struct discover_job {
	struct job job;
	struct walk walk;
	struct survey surveys[ENGINE_SMP_WINDOW];
	struct spots spots;
	usec_t next_at;
	unsigned failed; /* surveys in a row */
	bool found_cable;
	struct sparse starts; /* about each local port */
};
