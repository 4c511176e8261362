/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/counter.h"

#include <infiniband/mad.h>

#include "base/mem.h"

/* clang-format off */
#define ERROR(id, width, bit, sysfs) \
	[C_##id] = { #id, GROUP_ERRORS, 0, PAGE_BASIC, IB_PC_##id##_F, width, BIT(bit), \
		     IB_PC_EXT_##id##_F, CAP_WIDE_ERRORS, sysfs, NULL }
#define TRAFFIC(id, bit, sysfs) \
	[C_##id] = { #id, GROUP_TRAFFIC, 0, PAGE_BASIC, IB_PC_##id##_F, 32, BIT(bit), \
		     IB_PC_EXT_##id##_F, CAP_WIDE_TRAFFIC, sysfs, sysfs "_64" }
#define CAST(id, sysfs) \
	[C_##id] = { #id, GROUP_TRAFFIC, CAP_WIDE_CASTS, PAGE_BASIC, IB_NO_FIELD, 0, 0, \
		     IB_PC_EXT_##id##_F, CAP_WIDE_CASTS, sysfs, "port_" sysfs }
#define DETAIL(id, kind, bit) \
	[C_##id] = { #id, GROUP_##kind, 0, PAGE_##kind, IB_PC_##id##_F, 16, BIT(bit), 0, 0, NULL, NULL }
#define VL(n) \
	[C_VL_WAIT + (n)] = { "VL" #n "_XMT_WAIT", GROUP_VL, 0, PAGE_VL, \
			      IB_PC_PORT_VL_XMIT_WAIT##n##_F, 16, BIT(n), 0, 0, NULL, NULL }
/* No source that we have gives the select bits of the FEC page, so it is never reset. */
#define FEC(index, name, layout, field) \
	[index] = { name, GROUP_FEC, layout, PAGE_FEC, field, 32, 0, 0, 0, NULL, NULL }
#define RS(id) FEC(C_##id, #id, CAP_FEC_RS, IB_PESC_PORT_##id##_CTR_F)
#define LANE(n) \
	FEC(C_FEC_CORR_LANE + (n), "FEC_CORR_LANE" #n, CAP_FEC_LANES, \
	    IB_PESC_FEC_CORR_BLOCK_CTR_LANE##n##_F), \
	FEC(C_FEC_UNCORR_LANE + (n), "FEC_UNCORR_LANE" #n, CAP_FEC_LANES, \
	    IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE##n##_F)

const struct counter_info counter_table[COUNTERS] = {
	ERROR(ERR_SYM,        16,  0, "symbol_error"),
	ERROR(LINK_RECOVERS,   8,  1, "link_error_recovery"),
	ERROR(LINK_DOWNED,     8,  2, "link_downed"),
	ERROR(ERR_RCV,        16,  3, "port_rcv_errors"),
	ERROR(ERR_PHYSRCV,    16,  4, "port_rcv_remote_physical_errors"),
	ERROR(ERR_SWITCH_REL, 16,  5, "port_rcv_switch_relay_errors"),
	ERROR(XMT_DISCARDS,   16,  6, "port_xmit_discards"),
	ERROR(ERR_XMTCONSTR,   8,  7, "port_xmit_constraint_errors"),
	ERROR(ERR_RCVCONSTR,   8,  8, "port_rcv_constraint_errors"),
	ERROR(ERR_LOCALINTEG,  4,  9, "local_link_integrity_errors"),
	ERROR(ERR_EXCESS_OVR,  4, 10, "excessive_buffer_overrun_errors"),
	ERROR(VL15_DROPPED,   16, 11, "VL15_dropped"),
	TRAFFIC(XMT_BYTES, 12, "port_xmit_data"),
	TRAFFIC(RCV_BYTES, 13, "port_rcv_data"),
	TRAFFIC(XMT_PKTS,  14, "port_xmit_packets"),
	TRAFFIC(RCV_PKTS,  15, "port_rcv_packets"),
	[C_XMT_WAIT] = { "XMT_WAIT", GROUP_WAIT, CAP_WAIT, PAGE_BASIC, IB_PC_XMT_WAIT_F, 32, BIT(16),
			 IB_PC_EXT_XMT_WAIT_F, CAP_WIDE_ERRORS, "port_xmit_wait", NULL },
	[C_QP1_DROP] = { "QP1_DROP", GROUP_ERRORS, CAP_QP1, PAGE_BASIC, IB_PC_QP1_DROP_F, 16, BIT(17),
			 IB_PC_EXT_QP1_DROP_F, CAP_WIDE_ERRORS, NULL, NULL },
	CAST(XMT_UPKTS, "unicast_xmit_packets"),
	CAST(RCV_UPKTS, "unicast_rcv_packets"),
	CAST(XMT_MPKTS, "multicast_xmit_packets"),
	CAST(RCV_MPKTS, "multicast_rcv_packets"),

	DETAIL(RCV_LOCAL_PHY_ERR,     RCV_DETAIL, 0),
	DETAIL(RCV_MALFORMED_PKT_ERR, RCV_DETAIL, 1),
	DETAIL(RCV_BUF_OVR_ERR,       RCV_DETAIL, 2),
	DETAIL(RCV_DLID_MAP_ERR,      RCV_DETAIL, 3),
	DETAIL(RCV_VL_MAP_ERR,        RCV_DETAIL, 4),
	DETAIL(RCV_LOOPING_ERR,       RCV_DETAIL, 5),
	DETAIL(XMT_INACT_DISC,        XMT_DETAIL, 0),
	DETAIL(XMT_NEIGH_MTU_DISC,    XMT_DETAIL, 1),
	DETAIL(XMT_SW_LIFE_DISC,      XMT_DETAIL, 2),
	DETAIL(XMT_SW_HOL_DISC,       XMT_DETAIL, 3),

	VL(0), VL(1), VL(2), VL(3), VL(4), VL(5), VL(6), VL(7),
	VL(8), VL(9), VL(10), VL(11), VL(12), VL(13), VL(14), VL(15),

	RS(FEC_CORR_BLOCK), RS(FEC_UNCORR_BLOCK), RS(FEC_CORR_SYMBOL),
	LANE(0), LANE(1), LANE(2), LANE(3), LANE(4), LANE(5),
	LANE(6), LANE(7), LANE(8), LANE(9), LANE(10), LANE(11),
};
/* clang-format on */

static const enum counter first_of_bank[BANKS + 1] = { C_ERR_SYM, C_RCV_LOCAL_PHY_ERR, C_VL_WAIT,
						       C_FEC_CORR_BLOCK, COUNTERS };

enum source counter_source(enum counter counter, unsigned caps)
{
	const struct counter_info *info = &counter_table[counter];

	if (info->needs & ~caps)
		return SOURCE_NONE;
	return caps & info->wide_needs ? SOURCE_WIDE : SOURCE_NARROW;
}

unsigned counter_pages(unsigned groups, unsigned caps)
{
	/* A group's counters share a page, so one of each speaks for the rest. */
	static const enum counter sample[] = { C_XMT_BYTES,	    C_ERR_SYM,	      C_XMT_WAIT,
					       C_RCV_LOCAL_PHY_ERR, C_XMT_INACT_DISC, C_VL_WAIT };
	unsigned pages = groups & BIT(GROUP_FEC) ? BIT(PAGE_FEC) : 0;

	BITS_FOREACH(group, groups & (BIT(ARRAY_SIZE(sample)) - 1)) {
		enum source source = counter_source(sample[group], caps);

		if (source == SOURCE_WIDE)
			pages |= BIT(PAGE_EXTENDED);
		else if (source == SOURCE_NARROW)
			pages |= BIT(counter_table[sample[group]].page);
	}
	return pages;
}

uint32_t counter_max(enum counter counter)
{
	return (uint32_t)((1ULL << counter_table[counter].bits) - 1);
}

uint32_t counter_default_mark(enum counter counter)
{
	return counter_max(counter) / 2 + 1;
}

bool counter_mark_is_valid(enum counter counter, uint64_t mark)
{
	return mark >= 1 && mark < counter_max(counter);
}

enum bank_id bank_of(enum counter counter)
{
	enum bank_id id = BANK_MAIN;

	while (id < BANK_FEC && counter >= first_of_bank[id + 1])
		id++;
	return id;
}

enum bank_id bank_of_page(enum page page)
{
	static const enum bank_id banks[PAGES] = { BANK_MAIN,	BANK_MAIN, BANK_DETAIL,
						   BANK_DETAIL, BANK_VL,   BANK_FEC };

	return banks[page];
}

enum counter bank_first(enum bank_id id)
{
	return first_of_bank[id];
}

unsigned bank_count(enum bank_id id)
{
	return first_of_bank[id + 1] - first_of_bank[id];
}

static size_t bank_size(enum bank_id id)
{
	return sizeof(struct bank) + bank_count(id) * sizeof(struct tally);
}

struct bank *bank_create(enum bank_id id)
{
	struct bank *bank = mem_new(1, bank_size(id));

	bank->id = id;
	return bank;
}

struct bank *bank_copy(const struct bank *bank)
{
	return mem_copy(bank, bank_size(bank->id));
}

static enum source last_source(const struct bank *bank, unsigned index)
{
	if (!(bank->known & BIT(index)))
		return SOURCE_NONE;
	if (bank->sysfs & BIT(index))
		return SOURCE_SYSFS;
	return bank->wide & BIT(index) ? SOURCE_WIDE : SOURCE_NARROW;
}

static void assign(uint32_t *set, unsigned index, bool member)
{
	*set = (*set & ~BIT(index)) | (member ? BIT(index) : 0);
}

bool bank_fell(const struct bank *bank, unsigned index, enum source source, uint64_t reading)
{
	return reading < bank->tally[index].last && last_source(bank, index) == source;
}

static bool is_pegged(enum counter counter, enum source source, uint64_t reading)
{
	if (source == SOURCE_WIDE || !counter_table[counter].bits)
		return reading == UINT64_MAX;
	return reading == UINT64_MAX || reading == counter_max(counter);
}

unsigned bank_add(struct bank *bank, unsigned index, enum source source, uint64_t reading)
{
	struct tally *tally = &bank->tally[index];
	enum source before = last_source(bank, index);
	bool pegged = is_pegged(bank_first(bank->id) + index, source, reading);
	unsigned saw = pegged && !(bank->saturated & BIT(index)) ? SAW_SATURATION : 0;
	uint64_t rise = 0;

	assign(&bank->saturated, index, pegged);
	/* Nothing can count to 2^64: this is a register that is broken or not there. */
	if (reading == UINT64_MAX)
		return saw;

	if (before != source && before != SOURCE_NONE) {
		bank->clearing &= ~BIT(index);
	} else if (reading >= tally->last) {
		rise = reading - tally->last;
	} else {
		rise = reading;
		saw |= bank->clearing & BIT(index) ? SAW_OWN_RESET : SAW_FOREIGN_RESET;
		bank->clearing &= ~BIT(index);
	}
	tally->total += rise;
	tally->last = reading;
	if (before != source) {
		bank->known |= BIT(index);
		assign(&bank->wide, index, source == SOURCE_WIDE);
		assign(&bank->sysfs, index, source == SOURCE_SYSFS);
	}
	return saw | (rise && before != SOURCE_NONE ? SAW_RISE : 0);
}
