/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of hardware counters, and the rule that turns their readings into totals. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/bits.h"

/* What a fetch can ask for. Each group of a port has its own time of reading. */
enum group {
	GROUP_TRAFFIC,
	GROUP_ERRORS,
	GROUP_WAIT,
	GROUP_RCV_DETAIL,
	GROUP_XMT_DETAIL,
	GROUP_VL,
	GROUP_FEC,
	GROUP_LINK,
	GROUPS
};

#define GROUPS_MAIN (BIT(GROUP_TRAFFIC) | BIT(GROUP_ERRORS) | BIT(GROUP_WAIT))
#define GROUPS_DETAIL (BIT(GROUP_RCV_DETAIL) | BIT(GROUP_XMT_DETAIL))
#define GROUPS_COUNTERS (BIT(GROUP_LINK) - 1)

/* The PerfMgt attributes that hold counters. */
enum page { PAGE_EXTENDED, PAGE_BASIC, PAGE_RCV_DETAIL, PAGE_XMT_DETAIL, PAGE_VL, PAGE_FEC, PAGES };

#define PAGES_OPTIONAL (BIT(PAGES) - BIT(PAGE_RCV_DETAIL))

/* What a port's performance agent offers. */
enum {
	CAP_ALL_PORTS = BIT(0),
	CAP_WIDE_TRAFFIC = BIT(1),
	CAP_WIDE_CASTS = BIT(2),
	CAP_WIDE_ERRORS = BIT(3),
	CAP_WAIT = BIT(4),
	CAP_QP1 = BIT(5),
	CAP_RS_COUNTERS = BIT(6),
	/* The layout of the FEC page, which depends on the link too. */
	CAP_FEC_LANES = BIT(7),
	CAP_FEC_RS = BIT(8),
};

#define VL_COUNT 16
#define LANE_COUNT 12

/*
 * The numbers are instance ids of control.hiwat, and the order within a bank is the order in the
 * state file.
 */
enum counter {
	C_ERR_SYM,
	C_LINK_RECOVERS,
	C_LINK_DOWNED,
	C_ERR_RCV,
	C_ERR_PHYSRCV,
	C_ERR_SWITCH_REL,
	C_XMT_DISCARDS,
	C_ERR_XMTCONSTR,
	C_ERR_RCVCONSTR,
	C_ERR_LOCALINTEG,
	C_ERR_EXCESS_OVR,
	C_VL15_DROPPED,
	C_XMT_BYTES,
	C_RCV_BYTES,
	C_XMT_PKTS,
	C_RCV_PKTS,
	C_XMT_WAIT,
	C_QP1_DROP,
	C_XMT_UPKTS,
	C_RCV_UPKTS,
	C_XMT_MPKTS,
	C_RCV_MPKTS,

	C_RCV_LOCAL_PHY_ERR,
	C_RCV_MALFORMED_PKT_ERR,
	C_RCV_BUF_OVR_ERR,
	C_RCV_DLID_MAP_ERR,
	C_RCV_VL_MAP_ERR,
	C_RCV_LOOPING_ERR,
	C_XMT_INACT_DISC,
	C_XMT_NEIGH_MTU_DISC,
	C_XMT_SW_LIFE_DISC,
	C_XMT_SW_HOL_DISC,

	C_VL_WAIT,

	C_FEC_CORR_BLOCK = C_VL_WAIT + VL_COUNT,
	C_FEC_UNCORR_BLOCK,
	C_FEC_CORR_SYMBOL,
	C_FEC_CORR_LANE,
	C_FEC_UNCORR_LANE = C_FEC_CORR_LANE + LANE_COUNT,

	COUNTERS = C_FEC_UNCORR_LANE + LANE_COUNT
};

struct counter_info {
	const char *name;
	enum group group;
	unsigned needs; /* CAP_ bits without which it does not exist */

	/* The narrow form; bits is 0 if there is none. */
	enum page page;
	int field; /* libibmad's */
	unsigned bits;
	uint32_t select; /* CounterSelect, and CounterSelect2 above it; 0 if it is never reset */

	/* The 64-bit form, in PAGE_EXTENDED. */
	int wide_field;
	unsigned wide_needs;

	const char *file, *wide_file; /* in sysfs: counters/ and counters_ext/ */
};

extern const struct counter_info counter_table[COUNTERS];

enum source { SOURCE_NONE, SOURCE_NARROW, SOURCE_WIDE, SOURCE_SYSFS };

/* The form to read from a port with these capabilities. */
enum source counter_source(enum counter counter, unsigned caps);
/* The pages that together hold these groups. */
unsigned counter_pages(unsigned groups, unsigned caps);
uint32_t counter_max(enum counter counter);
uint32_t counter_default_mark(enum counter counter);
bool counter_mark_is_valid(enum counter counter, uint64_t mark);

/* Counters are kept, staged and saved in banks, so that optional ones cost nothing until read. */
enum bank_id { BANK_MAIN, BANK_DETAIL, BANK_VL, BANK_FEC, BANKS };

struct bank {
	/* Sets of this bank's counters. */
	uint32_t known; /* read at least once */
	uint32_t wide, sysfs; /* the source of `last`; in neither: narrow */
	uint32_t saturated;
	uint32_t clearing; /* a Set was sent, and its effect is not seen yet */
	enum bank_id id;
	struct tally {
		uint64_t total, last;
	} tally[];
};

enum bank_id bank_of(enum counter counter);
enum bank_id bank_of_page(enum page page);
enum counter bank_first(enum bank_id id);
unsigned bank_count(enum bank_id id);

/* Release with free(). */
struct bank *bank_create(enum bank_id id);
struct bank *bank_copy(const struct bank *bank);

/* What a reading showed. */
enum {
	SAW_RISE = BIT(0),
	SAW_OWN_RESET = BIT(1),
	SAW_FOREIGN_RESET = BIT(2),
	SAW_SATURATION = BIT(3)
};

/* Whether the reading is below the last one from the same source. */
bool bank_fell(const struct bank *bank, unsigned index, enum source source, uint64_t reading);
/* Adds a reading, which must be newer than all before it. Returns SAW_ bits. */
unsigned bank_add(struct bank *bank, unsigned index, enum source source, uint64_t reading);
