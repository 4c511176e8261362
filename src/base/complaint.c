/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/complaint.h"

#include "base/mem.h"

bool complaint_raise(struct complaint *complaint, usec_t now)
{
	static const usec_t quiet[] = { 0, MINUTE, 10 * MINUTE, HOUR };

	if (complaint->open || now < complaint->quiet_until)
		return false;
	if (now > complaint->quiet_until + HOUR)
		complaint->repeats = 0;
	complaint->quiet_until = now + quiet[complaint->repeats];
	if (complaint->repeats < ARRAY_SIZE(quiet) - 1)
		complaint->repeats++;
	complaint->open = true;
	return true;
}

bool complaint_clear(struct complaint *complaint)
{
	bool was_open = complaint->open;

	complaint->open = false;
	return was_open;
}
