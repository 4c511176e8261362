/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * NVIDIA's vendor class, 0x0A: what GeneralInfo and the registers that the agent reads decode to.
 * None of this has met real firmware, so a decoder gives only what the reply itself makes credible.
 * Each returns false if the reply is not an answer to the query, or is garbled. Within a good
 * reply, a number that is absent or physically impossible is NaN, and such a text is "".
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MODULE_LANES_MAX 8
#define FANS_MAX 16

/* A read of one register. The request is built from this alone, so all its other bits are 0. */
struct register_query {
	enum register_page {
		REGISTER_MODULE, /* PDDR page 3, with power in whole dBm */
		REGISTER_MODULE_UW, /* the same in microwatts, which some firmware ignores */
		REGISTER_LINK_DOWN, /* PDDR page 6 */
		REGISTER_PHY, /* PPCNT group 0x16 */
		REGISTER_TEMPERATURE, /* MTMP, of the chip */
		REGISTER_FANS, /* MFCR */
		REGISTER_FAN_SPEED, /* MFSM */
		REGISTER_FAN_FAULTS, /* FORE */
		REGISTER_PORT_NUMBER, /* PLIB: the InfiniBand number of one of the chip's ports */
		REGISTER_LANES, /* PMLP */
		REGISTER_PAGES
	} page;
	/* The InfiniBand port number, but the chip's own for PLIB and PMLP; or the fan; else 0. */
	uint8_t index;
};

struct general_info {
	char firmware[36], psid[17];
	uint16_t device;
	uint32_t uptime; /* seconds */
	bool has_registers;
};

/* The alarm limits that a device gives for one of its own readings. */
struct alarm_limits {
	float low, high;
};

/* The cable or transceiver in a port, in metres, degrees Celsius, volts, milliwatts and mA. */
struct module {
	enum module_kind {
		MODULE_UNKNOWN,
		MODULE_ACTIVE_CABLE,
		MODULE_OPTICAL,
		MODULE_COPPER,
		MODULE_UNPLUGGED,
		MODULE_TWISTED_PAIR,
		MODULE_CO_PACKAGED,
		MODULE_OPTICAL_ENGINE,
		MODULE_LASER_SOURCE,
		MODULE_KINDS
	} kind;
	char vendor[17], part[17], serial[17];
	float length, temperature, voltage;
	float rx_power[MODULE_LANES_MAX], tx_power[MODULE_LANES_MAX], bias[MODULE_LANES_MAX];
	struct alarm_limits temperature_limits, voltage_limits, rx_limits, tx_limits, bias_limits;
};

/* Whether a module can report light levels; one of unknown kind might. This is inline because the
 * command links the rules that use it, but not the decoders. */
static inline bool module_may_have_light(enum module_kind kind)
{
	return kind != MODULE_COPPER && kind != MODULE_UNPLUGGED && kind != MODULE_TWISTED_PAIR;
}

/* Which of a module's lanes carry each lane of one port. A module may serve several ports. */
struct lane_map {
	uint8_t count;
	uint8_t rx[MODULE_LANES_MAX], tx[MODULE_LANES_MAX];
};

enum phy_counter {
	PHY_BITS,
	PHY_RAW_ERRORS,
	PHY_EFFECTIVE_ERRORS,
	PHY_SYMBOL_ERRORS,
	PHY_COUNTERS
};

struct phy_reading {
	uint64_t milliseconds; /* since the counters were last cleared */
	uint64_t count[PHY_COUNTERS];
};

struct link_down {
	uint8_t reason; /* 0 for none */
	enum { BLAME_UNKNOWN, BLAME_LOCAL, BLAME_REMOTE } side;
	bool intended; /* the firmware says so, and does not blame the link */
};

/* Each register adds its own part. */
struct chassis {
	float temperature, temperature_limit;
	uint16_t fans, slow_fans; /* a bit for each */
	float rpm[FANS_MAX];
};

/* Whether a node of this vendor, by NodeInfo, means by class 0x0A what NVIDIA does. */
bool vendor_is_known(uint32_t vendor_id);

/* data is what ask() answers with. */
bool vendor_decode_general_info(const uint8_t *data, struct general_info *info);
bool vendor_decode_module(const uint8_t *data, struct register_query query, struct module *module);
/* Takes finer powers from a reply to REGISTER_MODULE_UW, if it really is in microwatts. */
void vendor_refine_module(const uint8_t *data, struct register_query query, struct module *module);
/* Gives 0 for a port of the chip that is not in use. */
bool vendor_decode_port_number(const uint8_t *data, struct register_query query, unsigned *number);
bool vendor_decode_lanes(const uint8_t *data, struct register_query query, struct lane_map *map);
bool vendor_decode_phy(const uint8_t *data, struct register_query query, struct phy_reading *phy);
bool vendor_decode_link_down(const uint8_t *data, struct register_query query,
			     struct link_down *down);
bool vendor_decode_chassis(const uint8_t *data, struct register_query query,
			   struct chassis *chassis);

/* One more than the last lane that has a reading. */
unsigned module_lane_count(const struct module *module);
/* Leaves only the lanes of one port, under that port's numbers for them. */
void module_keep_lanes(struct module *module, const struct lane_map *map);

/* As "optical module"; NULL for MODULE_UNKNOWN. */
const char *module_kind_name(enum module_kind kind);
/* As "high bit error rate"; NULL for a code whose meaning is not known. */
const char *link_down_reason_name(uint8_t reason);
