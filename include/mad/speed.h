/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The speeds of one lane. This needs no libibmad, so that the command can use it too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BYTES_PER_MEGABIT 125000

/* Slowest first. */
enum speed {
	SPEED_UNKNOWN,
	SPEED_SDR,
	SPEED_DDR,
	SPEED_QDR,
	SPEED_FDR10,
	SPEED_FDR,
	SPEED_EDR,
	SPEED_HDR,
	SPEED_NDR,
	SPEED_XDR,
	SPEEDS
};

struct speed_info {
	const char *generation;
	const char *text;
	unsigned nominal; /* Mb/s a lane, as the kernel and ibstat count it */
	uint64_t usable; /* bytes a second a lane, after the line code */
};

extern const struct speed_info speed_table[SPEEDS];

/* By the first length bytes of a generation's name, in either case; or SPEED_UNKNOWN. */
enum speed speed_named(const char *name, size_t length);
/* A link's Mb/s as ibstat counts them, from its usable bytes a second. An unknown generation is
 * taken to have no line code. */
uint64_t speed_nominal_megabits(uint64_t bandwidth, const char *generation);
/* From HDR on, a link sends a block again if FEC cannot correct it. Before that, it is lost. */
bool speed_resends_blocks(uint64_t lane_megabits);
/* The share of the bandwidth that so many wait ticks a second cost. tick_bytes is 0 or NaN if
 * unknown. */
double speed_wait_share(double ticks, double tick_bytes, double bandwidth);
