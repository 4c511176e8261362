/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "mad/speed.h"

#include <string.h>

/* The nominal rates of SDR to QDR include an 8b/10b code, and FDR is 64b/66b on 14.0625 Gb/s. The
 * other speeds are named for what is left after their code. */
const struct speed_info speed_table[SPEEDS] = {
	[SPEED_SDR] = { "SDR", "2.5 Gbps", 2500, 250000000 },
	[SPEED_DDR] = { "DDR", "5.0 Gbps", 5000, 500000000 },
	[SPEED_QDR] = { "QDR", "10.0 Gbps", 10000, 1000000000 },
	[SPEED_FDR10] = { "FDR10", "10.0 Gbps", 10000, 1250000000 },
	[SPEED_FDR] = { "FDR", "14.0 Gbps", 14000, 1704545454 },
	[SPEED_EDR] = { "EDR", "25.0 Gbps", 25000, 3125000000 },
	[SPEED_HDR] = { "HDR", "50.0 Gbps", 50000, 6250000000 },
	[SPEED_NDR] = { "NDR", "100.0 Gbps", 100000, 12500000000 },
	[SPEED_XDR] = { "XDR", "200.0 Gbps", 200000, 25000000000 },
};

enum speed speed_named(const char *name, size_t length)
{
	for (enum speed speed = SPEED_SDR; speed < SPEEDS; speed++) {
		const char *known = speed_table[speed].generation;

		if (strlen(known) == length && !strncasecmp(name, known, length))
			return speed;
	}
	return SPEED_UNKNOWN;
}

uint64_t speed_nominal_megabits(uint64_t bandwidth, const char *generation)
{
	const struct speed_info *lane = &speed_table[speed_named(generation, strlen(generation))];

	if (!lane->usable)
		return (bandwidth + BYTES_PER_MEGABIT / 2) / BYTES_PER_MEGABIT;
	return (bandwidth * lane->nominal + lane->usable / 2) / lane->usable;
}

/* The shortest tick of any known chip, so that a guess errs towards calling a link sound. */
#define UNKNOWN_TICK_BYTES 8

bool speed_resends_blocks(uint64_t lane_megabits)
{
	return lane_megabits >= speed_table[SPEED_HDR].nominal;
}

double speed_wait_share(double ticks, double tick_bytes, double bandwidth)
{
	return ticks * (tick_bytes > 0 ? tick_bytes : UNKNOWN_TICK_BYTES) / bandwidth;
}
