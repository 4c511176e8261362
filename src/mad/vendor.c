/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "mad/vendor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/mem.h"
#include "mad/register.h"

/* In PDDR and PPCNT, offsets count from the end of the index fields. */
#define PAGE_AT 8
#define TEXT_BYTES 16

enum {
	INFO_DEVICE = 2,
	INFO_UPTIME = 28,
	INFO_SHORT_VERSION = 33,
	INFO_PSID = 48,
	INFO_LONG_VERSION = 68,
	INFO_CAPABILITIES = 128,
};
#define CAN_ACCESS_REGISTERS (1U << 20)

enum {
	PAGE_KIND = 0x04,
	PAGE_LENGTH = 0x05,
	PAGE_FORM = 0x06,
	PAGE_VENDOR = 0x14,
	PAGE_PART = 0x24,
	PAGE_SERIAL = 0x3c,
	PAGE_TEMPERATURE = 0x4c,
	PAGE_VOLTAGE = 0x4e,
	PAGE_RX = 0x50,
	PAGE_TX = 0x60,
	PAGE_BIAS = 0x70,
	PAGE_TEMPERATURE_LIMITS = 0x80,
	PAGE_VOLTAGE_LIMITS = 0x84,
	PAGE_RX_LIMITS = 0x88,
	PAGE_TX_LIMITS = 0x8c,
	PAGE_BIAS_LIMITS = 0x90,
	PAGE_BIAS_SCALE = 0x9a,
};

enum {
	GROUP_TIME = 0x00,
	GROUP_BITS = 0x08,
	GROUP_SYMBOL_ERRORS = 0x10,
	GROUP_LANE_ERRORS = 0x20,
	GROUP_EFFECTIVE_ERRORS = 0x7c,
};
/* 4 Tb/s, which is five times an XDR port. */
#define BITS_PER_MSEC_MAX 4000000000U

enum { DOWN_INTENT_AND_SIDE = 3, DOWN_REASON = 7 };
#define DOWN_INTENDED 1
/* A command took the link down, but because of its bit errors. */
enum { REASON_COMMAND_FOR_ERRORS = 16, REASON_MAD_FOR_ERRORS = 18 };

enum { PLIB_NUMBER = 2, PMLP_WIDTH = 3, PMLP_LANES = 4 };
#define PMLP_RX_DIFFERS 0x80

enum { MTMP_NOW = 6, MTMP_LIMIT = 14, MFCR_PRESENT = 4, MFSM_RPM = 6, FORE_SLOW = 0 };

/* How 16 bits stand for a physical quantity, and the values that it can have. */
struct unit {
	float step, least, most;
	bool is_signed, logarithmic;
};

static const struct unit module_celsius = { 1.0F / 256, -60, 125, .is_signed = true },
			 chip_celsius = { 1.0F / 8, -60, 200, .is_signed = true },
			 volts = { 1e-4F, .least = 1, .most = 6 },
			 whole_dbm = { 0.1F, 0, 20, .is_signed = true, .logarithmic = true },
			 microwatts = { 1e-3F, .most = 20 }, rpm = { 1, .most = 50000 };

static uint64_t number(const uint8_t *data, size_t size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | *data++;
	return value;
}

static float measure(const uint8_t *data, const struct unit *unit)
{
	uint16_t raw = (uint16_t)number(data, 2);
	float value = unit->step * (unit->is_signed ? (float)(int16_t)raw : (float)raw);

	if (unit->logarithmic)
		value = powf(10, value);
	return value >= unit->least && value <= unit->most ? value : NAN;
}

/* A device without the sensor leaves its field 0. */
static float measure_unless_zero(const uint8_t *data, const struct unit *unit)
{
	return number(data, 2) ? measure(data, unit) : NAN;
}

static struct alarm_limits limits(const uint8_t *data, const struct unit *unit)
{
	struct alarm_limits both = { .high = measure(data, unit), .low = measure(data + 2, unit) };

	return both.low < both.high ? both : (struct alarm_limits){ NAN, NAN };
}

/* The field is ASCII, and may be full, or padded with spaces or NULs. */
static void take_text(char text[TEXT_BYTES + 1], const uint8_t *data)
{
	size_t length = TEXT_BYTES;

	memset(text, 0, TEXT_BYTES + 1);
	while (length && (!data[length - 1] || data[length - 1] == ' '))
		length--;
	for (size_t i = 0; i < length; i++)
		if (data[i] < ' ' || data[i] > '~')
			return;
	memcpy(text, data, length);
}

bool vendor_is_known(uint32_t vendor_id)
{
	return vendor_id == 0x0002c9 || vendor_id == 0x0008f1 || vendor_id == 0x00119f;
}

/* Three numbers of this size. False if there is no version here. */
static bool take_version(struct general_info *info, const uint8_t *data, size_t size)
{
	unsigned major = (unsigned)number(data, size), minor = (unsigned)number(data + size, size),
		 patch = (unsigned)number(data + 2 * size, size);

	if (!(major | minor | patch))
		return false;
	if ((major | minor | patch) <= UINT16_MAX)
		snprintf(info->firmware, sizeof(info->firmware), "%u.%u.%04u", major, minor, patch);
	return true;
}

bool vendor_decode_general_info(const uint8_t *data, struct general_info *info)
{
	struct general_info found = {
		.device = (uint16_t)number(data + INFO_DEVICE, 2),
		.uptime = (uint32_t)number(data + INFO_UPTIME, 4),
		.has_registers = number(data + INFO_CAPABILITIES, 4) & CAN_ACCESS_REGISTERS,
	};

	if (!take_version(&found, data + INFO_LONG_VERSION, 4))
		take_version(&found, data + INFO_SHORT_VERSION, 1);
	take_text(found.psid, data + INFO_PSID);
	/* This reply echoes nothing, so only its version and PSID can vouch for the rest. */
	if (!*found.firmware || (!*found.psid && data[INFO_PSID]))
		return false;
	*info = found;
	return true;
}

static float cable_length(const uint8_t *page)
{
	static const float cmis_steps[] = { 0.1F, 1, 10, 100 };
	uint8_t form = page[PAGE_FORM], code = page[PAGE_LENGTH];
	bool cmis = (form >= 5 && form <= 8) || form == 10;
	float metres = cmis ? (float)(code & 0x3f) * cmis_steps[code >> 6] : (float)code;

	return metres > 0 ? metres : NAN;
}

/* The page does not say how many lanes there are, but leaves those that are not all 0. */
static bool has_lane(const uint8_t *page, size_t lane)
{
	const uint8_t *at = page + 2 * lane;

	return number(at + PAGE_RX, 2) || number(at + PAGE_TX, 2) || number(at + PAGE_BIAS, 2);
}

/* 0 is a reading only from a module that shows, by giving limits, that it has the sensor. */
static void take_lanes(float *lanes, struct alarm_limits *alarms, const uint8_t *page, size_t at,
		       size_t limits_at, const struct unit *unit)
{
	*alarms = limits(page + limits_at, unit);
	for (size_t lane = 0; lane < MODULE_LANES_MAX; lane++)
		lanes[lane] = has_lane(page, lane) && !isnan(alarms->high)
				      ? measure(page + at + 2 * lane, unit)
				      : measure_unless_zero(page + at + 2 * lane, unit);
}

static void take_powers(struct module *module, const uint8_t *page, const struct unit *unit)
{
	take_lanes(module->rx_power, &module->rx_limits, page, PAGE_RX, PAGE_RX_LIMITS, unit);
	take_lanes(module->tx_power, &module->tx_limits, page, PAGE_TX, PAGE_TX_LIMITS, unit);
}

static void take_sensors(struct module *module, const uint8_t *page)
{
	unsigned doublings = page[PAGE_BIAS_SCALE] >> 2 & 3;
	struct unit milliamperes = { 0.002F * (float)(1U << doublings), .most = 600 };

	module->temperature = measure_unless_zero(page + PAGE_TEMPERATURE, &module_celsius);
	module->temperature_limits = limits(page + PAGE_TEMPERATURE_LIMITS, &module_celsius);
	module->voltage = measure(page + PAGE_VOLTAGE, &volts);
	module->voltage_limits = limits(page + PAGE_VOLTAGE_LIMITS, &volts);
	take_powers(module, page, &whole_dbm);
	take_lanes(module->bias, &module->bias_limits, page, PAGE_BIAS, PAGE_BIAS_LIMITS,
		   &milliamperes);
}

bool vendor_decode_module(const uint8_t *data, struct register_query query, struct module *module)
{
	static const uint8_t blank[REGISTER_BYTES];
	const uint8_t *page = data + PAGE_AT;
	unsigned kind = page[PAGE_KIND] >> 4;

	if (!register_is_selected(data, query))
		return false;
	if (kind >= MODULE_KINDS)
		kind = MODULE_UNKNOWN;
	/* Whatever an empty cage reports is left over from its last module. */
	if (kind == MODULE_UNPLUGGED)
		page = blank;
	*module = (struct module){ .kind = kind, .length = cable_length(page) };
	take_text(module->vendor, page + PAGE_VENDOR);
	take_text(module->part, page + PAGE_PART);
	take_text(module->serial, page + PAGE_SERIAL);
	take_sensors(module, module_may_have_light(kind) ? page : blank);
	return true;
}

void vendor_refine_module(const uint8_t *data, struct register_query query, struct module *module)
{
	struct module again;

	/* Firmware that ignores the request for microwatts gives the same limit in dBm again, which
	 * is how we can tell. */
	if (!vendor_decode_module(data, query, &again) || !module_may_have_light(again.kind) ||
	    strcmp(again.serial, module->serial) != 0 || isnan(module->rx_limits.high))
		return;
	take_powers(&again, data + PAGE_AT, &microwatts);

	/* In microwatts, it is the same limit but for the rounding to a whole dBm. */
	float ratio = again.rx_limits.high / module->rx_limits.high;

	if (ratio > 0.75F && ratio < 1.33F &&
	    measure(data + PAGE_AT + PAGE_RX_LIMITS, &whole_dbm) != module->rx_limits.high)
		take_powers(module, data + PAGE_AT, &microwatts);
}

bool vendor_decode_port_number(const uint8_t *data, struct register_query query, unsigned *port)
{
	if (!register_is_selected(data, query))
		return false;
	*port = (unsigned)number(data + PLIB_NUMBER, 2) & 0x3ff;
	return true;
}

bool vendor_decode_lanes(const uint8_t *data, struct register_query query, struct lane_map *map)
{
	struct lane_map found = { .count = data[PMLP_WIDTH] };

	if (!register_is_selected(data, query) || found.count > MODULE_LANES_MAX)
		return false;
	for (size_t lane = 0; lane < found.count; lane++) {
		const uint8_t *word = data + PMLP_LANES + 4 * lane;

		found.tx[lane] = word[1] & 0xf;
		found.rx[lane] = data[0] & PMLP_RX_DIFFERS ? word[0] & 0xf : found.tx[lane];
		if (found.tx[lane] >= MODULE_LANES_MAX || found.rx[lane] >= MODULE_LANES_MAX)
			return false;
	}
	*map = found;
	return true;
}

unsigned module_lane_count(const struct module *module)
{
	unsigned count = 0;

	for (unsigned lane = 0; lane < MODULE_LANES_MAX; lane++)
		if (!isnan(module->rx_power[lane]) || !isnan(module->tx_power[lane]) ||
		    !isnan(module->bias[lane]))
			count = lane + 1;
	return count;
}

void module_keep_lanes(struct module *module, const struct lane_map *map)
{
	const struct module whole = *module;

	for (unsigned lane = 0; lane < MODULE_LANES_MAX; lane++) {
		bool own = lane < map->count;

		module->rx_power[lane] = own ? whole.rx_power[map->rx[lane]] : NAN;
		module->tx_power[lane] = own ? whole.tx_power[map->tx[lane]] : NAN;
		module->bias[lane] = own ? whole.bias[map->tx[lane]] : NAN;
	}
}

bool vendor_decode_phy(const uint8_t *data, struct register_query query, struct phy_reading *phy)
{
	const uint8_t *group = data + PAGE_AT;
	struct phy_reading found = {
		.milliseconds = number(group + GROUP_TIME, 8),
		.count = { [PHY_BITS] = number(group + GROUP_BITS, 8),
			   [PHY_EFFECTIVE_ERRORS] = number(group + GROUP_EFFECTIVE_ERRORS, 8),
			   [PHY_SYMBOL_ERRORS] = number(group + GROUP_SYMBOL_ERRORS, 8) },
	};
	uint64_t *raw = &found.count[PHY_RAW_ERRORS];

	if (!register_is_selected(data, query) ||
	    found.count[PHY_BITS] / BITS_PER_MSEC_MAX > found.milliseconds)
		return false;
	for (size_t lane = 0; lane < MODULE_LANES_MAX; lane++)
		if (__builtin_add_overflow(*raw, number(group + GROUP_LANE_ERRORS + 8 * lane, 8),
					   raw))
			return false;
	for (unsigned counter = 0; counter < PHY_COUNTERS; counter++)
		if (found.count[counter] > found.count[PHY_BITS])
			return false;
	*phy = found;
	return true;
}

bool vendor_decode_link_down(const uint8_t *data, struct register_query query,
			     struct link_down *down)
{
	unsigned side = data[PAGE_AT + DOWN_INTENT_AND_SIDE] & 0xf;
	unsigned intent = data[PAGE_AT + DOWN_INTENT_AND_SIDE] >> 4;

	if (!register_is_selected(data, query))
		return false;
	down->reason = data[PAGE_AT + DOWN_REASON];
	down->side = side <= BLAME_REMOTE ? side : BLAME_UNKNOWN;
	down->intended = intent == DOWN_INTENDED && down->reason != REASON_COMMAND_FOR_ERRORS &&
			 down->reason != REASON_MAD_FOR_ERRORS;
	return true;
}

bool vendor_decode_chassis(const uint8_t *data, struct register_query query,
			   struct chassis *chassis)
{
	if (!register_is_selected(data, query))
		return false;
	switch (query.page) {
	case REGISTER_TEMPERATURE:
		chassis->temperature = measure_unless_zero(data + MTMP_NOW, &chip_celsius);
		chassis->temperature_limit = measure_unless_zero(data + MTMP_LIMIT, &chip_celsius);
		return true;
	case REGISTER_FANS:
		chassis->fans = (uint16_t)number(data + MFCR_PRESENT, 2);
		return true;
	case REGISTER_FAN_FAULTS:
		chassis->slow_fans = (uint16_t)number(data + FORE_SLOW, 2);
		return true;
	case REGISTER_FAN_SPEED:
		if (query.index >= FANS_MAX)
			return false;
		chassis->rpm[query.index] = measure(data + MFSM_RPM, &rpm);
		return true;
	default:
		return false;
	}
}

const char *module_kind_name(enum module_kind kind)
{
	static const char *const names[] = { [MODULE_ACTIVE_CABLE] = "active cable",
					     [MODULE_OPTICAL] = "optical module",
					     [MODULE_COPPER] = "passive copper",
					     [MODULE_UNPLUGGED] = "unplugged",
					     [MODULE_TWISTED_PAIR] = "twisted pair",
					     [MODULE_CO_PACKAGED] = "co-packaged optics",
					     [MODULE_OPTICAL_ENGINE] = "optical engine",
					     [MODULE_LASER_SOURCE] = "external laser" };

	return kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

const char *link_down_reason_name(uint8_t reason)
{
	static const struct {
		uint8_t first, last;
		const char *name;
	} reasons[] = {
		{ 2, 2, "high bit error rate" },
		{ 3, 6, "loss of lock" },
		{ 7, 7, "a full queue in the physical layer" },
		{ 9, 9, "too many minor errors" },
		{ 10, 10, "retransmission timeout" },
		{ 11, 11, "heartbeat errors" },
		{ 12, 12, "credit watchdog" },
		{ 13, 13, "too many integrity errors" },
		{ 14, 14, "buffer overrun" },
		{ 15, 18, "a command" },
		{ 20, 20, "a fault that the peer signalled" },
		{ 21, 21, "retraining by the peer" },
		{ 22, 22, "a command" },
		{ 23, 23, "cable unplugged" },
		{ 24, 24, "a module that cannot be read" },
		{ 25, 25, "overheating" },
		{ 26, 27, "a module that draws too much power" },
		{ 28, 31, "fast recovery" },
		{ 32, 37, "the peer's doing" },
		{ 38, 38, "a reset" },
		{ 39, 39, "fast recovery" },
		{ 40, 40, "a forced stop by the hardware" },
		{ 42, 42, "a failure to leave power saving" },
		{ 43, 43, "too many error recoveries" },
		{ 44, 44, "containment" },
		{ 45, 45, "too much lost bandwidth" },
		{ 46, 46, "a fault of the external laser" },
		{ 47, 47, "high symbol error rate" },
		{ 48, 48, "a command" },
		{ 50, 50, "a local fault signal" },
		{ 51, 51, "a link interruption signal" },
		{ 52, 53, "a command" },
		{ 58, 58, "too much lost bandwidth" },
		{ 59, 59, "the peer's doing" },
		{ 60, 60, "a module that reset itself or lost power" },
		{ 61, 62, "containment" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (reason >= reasons[i].first && reason <= reasons[i].last)
			return reasons[i].name;
	return NULL;
}
