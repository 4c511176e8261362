/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What mstreg and mstlink must hear from a switch before they read the registers that the agent
 * reads: that it is a Quantum which allows register access, and that the link is up at 4x. None of
 * this is a value that the tests compare.
 */
#include "nvidia.h"

#include <string.h>

#include "../sim/sim.h"

#define MAILBOX 0x1000

enum { CLASS_INFO = 0x01, CONFIG_SPACE = 0x50, ACCESS_REGISTER = 0x51 };
enum { PTYS = 0x5004, PMAOS = 0x5012, SLTP = 0x5027, PDDR = 0x5031 };

/* Writes are dropped, so the mailbox is always free, and its one command always done. */
static uint32_t config_word(uint64_t address)
{
	switch (address) {
	case 0xf0014:
		return 0x24d; /* the hardware ID */
	case 0x100000:
		return 1 << 24 | MAILBOX; /* its version and place */
	case MAILBOX:
		return 1 << 29; /* every register may be read */
	default:
		return 0;
	}
}

static void fill_register(uint8_t *reg, uint64_t id)
{
	if (id == PDDR && reg[7] == 0) {
		reg[8 + 1] = 1 << 4; /* InfiniBand */
		reg[8 + 4] = 3; /* active */
	} else if (id == PTYS) {
		reg[0x29] = 4; /* the width */
	} else if (id == PMAOS) {
		reg[3] = 1; /* plugged in */
	} else if (id == SLTP) {
		reg[0] = 3; /* a 16 nm chip */
	}
}

void satisfy_nvidia_tools(uint8_t *mad)
{
	uint64_t attribute = sim_get(mad + 16, 2), modifier = sim_get(mad + 20, 4);

	if (mad[1] != 0x0a || !mad[5])
		return;
	if (attribute == CLASS_INFO) { /* vendstat only wants an answer */
		mad[5] = 0;
	} else if (attribute == CONFIG_SPACE) {
		memset(mad + 32, 0, MAD_BYTES - 32);
		sim_put(mad + 32, 4, config_word((modifier >> 24) << 16 | (modifier & 0xffff)));
		mad[5] = 0;
	} else if (attribute == ACCESS_REGISTER) {
		if (!sim_get(mad + 32, 2))
			fill_register(mad + 36, modifier);
		mad[5] = 0;
	}
}
