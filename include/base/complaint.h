/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides when a fault is worth a log line: once when it starts and once when it ends. A fault
 * that keeps returning is reported ever more rarely, four times in its first hour at most.
 */
#pragma once

#include <stdbool.h>

#include "base/usec.h"

struct complaint {
	usec_t quiet_until;
	uint8_t repeats;
	bool open;
};

/* Both return whether to log. */
bool complaint_raise(struct complaint *complaint, usec_t now);
bool complaint_clear(struct complaint *complaint);
