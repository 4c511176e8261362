/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "mad/register.h"

#include <endian.h>
#include <string.h>

#define PDDR 0x5031
#define PPCNT 0x5008
#define PLIB 0x500a
#define PMLP 0x5002
#define MTMP 0x900a
#define MFCR 0x9001
#define MFSM 0x9003
#define FORE 0x9007

/* The index fields lie in a register's first two words, which are taken here as one number. */
#define WORD_0(bits) ((uint64_t)(bits) << 32)
#define PORT WORD_0(0x00ff0000)
#define PORT_FIELDS WORD_0(0x00fff000)
#define CHIP_PORT_FIELDS WORD_0(0x00ff3000)
#define BY_IB_NUMBER WORD_0(0x4000) /* and not by the chip's own numbering of its ports */
#define PDDR_PAGE 0xff
#define PDDR_MICROWATTS 0x20000000
#define PPCNT_GROUP WORD_0(0x3f)
#define PMLP_NO_LANES WORD_0(0x10000000)
#define MTMP_SENSOR WORD_0(0xfff)
#define MFSM_FAN WORD_0(0x0f000000)

/* No other bit may be sent: some reset the counters or the peak temperature, even in a Get. */
static const struct selector {
	uint16_t id;
	uint64_t fixed, index, echoed;
} selectors[REGISTER_PAGES] = {
	[REGISTER_MODULE] = { PDDR, BY_IB_NUMBER | 3, PORT, PORT_FIELDS | PDDR_PAGE },
	[REGISTER_MODULE_UW] = { PDDR, BY_IB_NUMBER | PDDR_MICROWATTS | 3, PORT,
				 PORT_FIELDS | PDDR_PAGE },
	[REGISTER_LINK_DOWN] = { PDDR, BY_IB_NUMBER | 6, PORT, PORT_FIELDS | PDDR_PAGE },
	[REGISTER_PHY] = { PPCNT, BY_IB_NUMBER | WORD_0(0x16), PORT, PORT_FIELDS | PPCNT_GROUP },
	[REGISTER_TEMPERATURE] = { MTMP, 0, 0, MTMP_SENSOR },
	[REGISTER_FANS] = { MFCR, 0, 0, 0 },
	[REGISTER_FAN_SPEED] = { MFSM, 0, MFSM_FAN, MFSM_FAN },
	[REGISTER_FAN_FAULTS] = { FORE, 0, 0, 0 },
	[REGISTER_PORT_NUMBER] = { PLIB, 0, PORT, CHIP_PORT_FIELDS },
	[REGISTER_LANES] = { PMLP, 0, PORT, CHIP_PORT_FIELDS | PMLP_NO_LANES },
};

uint16_t register_id(enum register_page page)
{
	return selectors[page].id;
}

static uint64_t selection(struct register_query query)
{
	const struct selector *selector = &selectors[query.page];
	uint64_t lowest_bit = selector->index & -selector->index;

	return selector->fixed | (query.index * lowest_bit & selector->index);
}

void register_select(uint8_t *data, struct register_query query)
{
	uint64_t words = htobe64(selection(query));

	memcpy(data, &words, sizeof(words));
}

bool register_is_selected(const uint8_t *data, struct register_query query)
{
	uint64_t words;

	memcpy(&words, data, sizeof(words));
	return !((be64toh(words) ^ selection(query)) & selectors[query.page].echoed);
}
