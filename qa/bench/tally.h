/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file $TALLY, in which tally.so counts a program's MADs. Zeroing the numbers starts anew. */
#pragma once

#include <stdint.h>

/* What a program writes to a umad device: the kernel's header, and a MAD. */
#define TALLY_MESSAGE_BYTES 320
#define TALLY_CLASS_AT 65

struct mad_tally {
	uint64_t mads, smps;
	uint64_t first, last; /* the microseconds at which they were sent */
	uint8_t messages[][TALLY_MESSAGE_BYTES]; /* the first ones, as many as the file has room for
						  */
};
