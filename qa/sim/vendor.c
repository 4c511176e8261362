/* SPDX-License-Identifier: GPL-2.0-or-later */
/* NVIDIA's class 0x0A. qa/host/vendor.bats has NVIDIA's own tools check these offsets. */
#include <math.h>
#include <string.h>

#include "sim.h"

#define KEY 24
#define DATA 32
#define REGISTER 36
#define BLOCK_BYTES 220
#define PAGE 8
#define STATUS_NO_REGISTER 0x14

enum { GENERAL_INFO = 0x17, ACCESS_REGISTER = 0x51 };
enum { PMLP = 0x5002, PLIB = 0x500a };
enum { PPCNT = 0x5008, PDDR = 0x5031, MFCR = 0x9001, MFSM = 0x9003, FORE = 0x9007, MTMP = 0x900a };

static void equip_port(struct sim_port *port)
{
	struct sim_module *module = &port->vendor.module;

	*module = (struct sim_module){ .kind = SIM_OPTICAL,
				       .length = 30,
				       .vendor = "Model Optics",
				       .part = "MO-200G-SR4",
				       .temperature = 45 * 256,
				       .voltage = 33000,
				       .rx_power = { 1000, 1000, 1000, 1000 },
				       .tx_power = { 1259, 1259, 1259, 1259 },
				       .bias = { 3500, 3500, 3500, 3500 },
				       .temperature_limits = { -5 * 256, 80 * 256 },
				       .voltage_limits = { 30000, 36000 },
				       .rx_limits = { 100, 3162 },
				       .tx_limits = { 158, 3981 },
				       .bias_limits = { 1000, 6000 } };
	snprintf(module->serial, sizeof(module->serial), "SN%06uP%03u",
		 (unsigned)(port->node->guid >> 8 & 0xffffff), port->number);
	port->vendor.lanes = 4;
	sim_clear_phy(port);
}

void sim_share_module(struct sim_port *first, struct sim_port *second)
{
	struct sim_module *module = &first->vendor.module;

	module->form = SIM_OSFP;
	memcpy(module->rx_power + 4, module->rx_power, sizeof(int[4]));
	memcpy(module->tx_power + 4, module->tx_power, sizeof(int[4]));
	memcpy(module->bias + 4, module->bias, sizeof(int[4]));
	second->vendor.shared = module;
	second->vendor.first_lane = 4;
}

void sim_equip(struct sim_node *node)
{
	bool is_switch = node->type == NODE_SWITCH;

	node->vendor = (struct sim_vendor_node){ .id = 0x2c9,
						 .firmware = { 20, 39, 1002 },
						 .psid = "MT_0000000223",
						 .booted_at = node->sim->now - DAY,
						 .temperature = 55 * 8,
						 .temperature_limit = 105 * 8 };
	if (is_switch) {
		memcpy(node->vendor.firmware, (uint32_t[]){ 27, 2012, 1010 }, sizeof(uint32_t[3]));
		strcpy(node->vendor.psid, "MT_0000000063");
		node->vendor.fans = 0x1e;
		BITS_FOREACH(fan, node->vendor.fans)
			node->vendor.rpm[fan] = (uint16_t)(6000 + 100 * fan);
	}
	SIM_FOREACH_PORT(port, node)
		equip_port(port);
}

void sim_clear_phy(struct sim_port *port)
{
	port->vendor.phy = (struct sim_phy){ .cleared_at = port->node->sim->now };
}

static void put_general_info(uint8_t *data, const struct sim_node *node)
{
	const struct sim_vendor_node *vendor = &node->vendor;

	memset(data, 0, MAD_BYTES - DATA);
	sim_put(data + 2, 2, node->device);
	sim_put(data + 28, 4, (uint64_t)((node->sim->now - vendor->booted_at) / SEC));
	for (size_t part = 0; part < 3; part++) {
		if (vendor->short_version)
			data[33 + part] = (uint8_t)vendor->firmware[part];
		else
			sim_put(data + 68 + 4 * part, 4, vendor->firmware[part]);
	}
	memcpy(data + 48, vendor->psid, strlen(vendor->psid));
	sim_put(data + 128, 4, vendor->no_registers ? 0 : 1 << 20);
}

static void put_text(uint8_t *at, const char *text)
{
	memset(at, ' ', 16);
	memcpy(at, text, strnlen(text, 16));
}

static void put_short(uint8_t *at, int value)
{
	sim_put(at, 2, (uint16_t)value);
}

/* Whole dBm have no way to say "dark", so -40 stands for it, as in a module's own memory. */
static int power(int microwatts, bool as_microwatts)
{
	if (as_microwatts)
		return microwatts;
	return microwatts ? (int)lround(10 * log10(microwatts / 1000.0)) : -40;
}

static void put_limits(uint8_t *at, struct sim_limits limits)
{
	put_short(at, limits.high);
	put_short(at + 2, limits.low);
}

static void put_power_limits(uint8_t *at, struct sim_limits limits, bool microwatts)
{
	if (limits.high)
		put_limits(at, (struct sim_limits){ power(limits.low, microwatts),
						    power(limits.high, microwatts) });
}

static void put_module(uint8_t *page, const struct sim_module *module, bool microwatts)
{
	page[4] = (uint8_t)(module->kind << 4);
	if (module->kind == SIM_UNPLUGGED)
		return;
	page[5] = module->length;
	page[6] = module->form;
	put_text(page + 0x14, module->vendor);
	put_text(page + 0x24, module->part);
	put_text(page + 0x3c, module->serial);
	if (module->kind == SIM_COPPER)
		return;
	put_short(page + 0x4c, module->temperature);
	put_short(page + 0x4e, module->voltage);
	for (size_t lane = 0; lane < (module->form == SIM_OSFP ? 8 : 4); lane++) {
		put_short(page + 0x50 + 2 * lane, power(module->rx_power[lane], microwatts));
		put_short(page + 0x60 + 2 * lane, power(module->tx_power[lane], microwatts));
		put_short(page + 0x70 + 2 * lane, module->bias[lane]);
	}
	put_limits(page + 0x80, module->temperature_limits);
	put_limits(page + 0x84, module->voltage_limits);
	put_power_limits(page + 0x88, module->rx_limits, microwatts);
	put_power_limits(page + 0x8c, module->tx_limits, microwatts);
	put_limits(page + 0x90, module->bias_limits);
}

static unsigned serve_diagnostics(uint8_t *reg, const struct sim_port *port)
{
	bool microwatts = (reg[4] >> 5 & 3) == 1 && !port->node->vendor.ignores_microwatts;

	switch (reg[7]) {
	case 3:
		put_module(reg + PAGE,
			   port->vendor.shared ? port->vendor.shared : &port->vendor.module,
			   microwatts);
		return 0;
	case 6:
		reg[PAGE + 3] = (uint8_t)(port->vendor.down_intent << 4 | port->vendor.down_side);
		reg[PAGE + 7] = port->vendor.down_reason;
		return 0;
	default:
		return STATUS_BAD_VALUE;
	}
}

static unsigned serve_counters(uint8_t *reg, struct sim_port *port)
{
	const struct sim_phy *phy = &port->vendor.phy;
	uint8_t *group = reg + PAGE;
	uint64_t corrected = 0;

	if ((reg[3] & 0x3f) != 0x16)
		return STATUS_BAD_VALUE;
	sim_put(group, 8, (uint64_t)((port->node->sim->now - phy->cleared_at) / MSEC));
	sim_put(group + 0x08, 8, phy->bits);
	sim_put(group + 0x10, 8, phy->symbol_errors);
	for (size_t lane = 0; lane < SIM_LANES; lane++) {
		sim_put(group + 0x20 + 8 * lane, 8, phy->raw_errors[lane]);
		corrected += phy->raw_errors[lane];
	}
	sim_put(group + 0x18, 8, corrected);
	sim_put(group + 0x7c, 8, phy->effective_errors);
	/* As firmware does, even for a Get. */
	if (reg[4] & 0x80)
		sim_clear_phy(port);
	return 0;
}

static unsigned serve_fans(uint8_t *reg, unsigned id, const struct sim_vendor_node *vendor)
{
	unsigned fan = reg[0] & 0xf;

	if (id == MFCR)
		sim_put(reg + 4, 2, vendor->fans);
	else if (id == FORE)
		sim_put(reg, 2, vendor->slow_fans);
	else if (vendor->fans & BIT(fan))
		sim_put(reg + 6, 2, vendor->rpm[fan]);
	else
		return STATUS_BAD_VALUE;
	return 0;
}

static unsigned serve_lanes(uint8_t *reg, const struct sim_vendor_port *port)
{
	reg[3] = port->lanes;
	for (size_t lane = 0; lane < port->lanes; lane++)
		reg[5 + 4 * lane] = (uint8_t)(port->first_lane + lane);
	return 0;
}

/* A switch's chip numbers its ports backwards, so that a mix-up of the two numberings shows. */
static struct sim_port *port_named(const uint8_t *reg, unsigned id, struct sim_node *node)
{
	unsigned number = reg[1] | (reg[2] >> 4 & 3U) << 8;
	bool by_chip = id == PMLP || id == PLIB || reg[2] >> 6 != 1;

	if (!number || number > node->port_count)
		return NULL;
	return &node->port[by_chip && node->type == NODE_SWITCH ? node->port_count + 1 - number
								: number];
}

static unsigned serve_register(uint8_t *reg, unsigned id, struct sim_node *node)
{
	struct sim_port *port = port_named(reg, id, node);

	switch (id) {
	case PPCNT:
		return port ? serve_counters(reg, port) : STATUS_BAD_VALUE;
	case PDDR:
		return port ? serve_diagnostics(reg, port) : STATUS_BAD_VALUE;
	case PMLP:
		if (node->vendor.hides_lanes)
			return STATUS_NO_REGISTER;
		return port ? serve_lanes(reg, &port->vendor) : STATUS_BAD_VALUE;
	case PLIB:
		if (node->type != NODE_SWITCH)
			return STATUS_NO_REGISTER;
		if (!port)
			return STATUS_BAD_VALUE;
		reg[3] = port->number;
		return 0;
	case MTMP:
		if (sim_get(reg + 2, 2) & 0xfff)
			return STATUS_BAD_VALUE;
		put_short(reg + 0x06, node->vendor.temperature);
		put_short(reg + 0x0a, node->vendor.temperature);
		put_short(reg + 0x0e, node->vendor.temperature_limit);
		return 0;
	case MFCR:
	case MFSM:
	case FORE:
		return node->type == NODE_SWITCH ? serve_fans(reg, id, &node->vendor)
						 : STATUS_NO_REGISTER;
	default:
		return STATUS_NO_REGISTER;
	}
}

static unsigned serve(uint8_t *mad, struct sim_node *node)
{
	unsigned attribute = (unsigned)sim_get(mad + 16, 2);
	uint64_t block = sim_get(mad + DATA, 2);
	uint8_t reg[2 * BLOCK_BYTES] = { 0 };

	if (mad[3] != 0x01)
		return STATUS_NO_ATTRIBUTE;
	if (attribute == GENERAL_INFO) {
		put_general_info(mad + DATA, node);
		return 0;
	}
	if (attribute != ACCESS_REGISTER || node->vendor.no_registers)
		return STATUS_NO_ATTRIBUTE;
	if (block > 1)
		return STATUS_BAD_VALUE;
	/* Whichever block it wants, a request carries the index fields, which a reply echoes. */
	memcpy(reg, mad + REGISTER, PAGE);

	unsigned status = serve_register(reg, (unsigned)sim_get(mad + 20, 4), node);

	memcpy(mad + REGISTER, reg + block * BLOCK_BYTES, BLOCK_BYTES);
	return status;
}

bool sim_answer_vendor(struct sim_port *end, struct sim_packet *packet)
{
	struct sim_vendor_node *vendor = &end->node->vendor;
	uint8_t *mad = packet->mad;

	vendor->mads++;
	if (vendor->key && sim_get(mad + KEY, 8) != vendor->key)
		return false;
	switch (vendor->mode) {
	case VENDOR_SERVED:
		sim_put(mad + 4, 2, serve(mad, end->node));
		break;
	case VENDOR_SILENT:
		return false;
	case VENDOR_BUSY:
		mad[5] = STATUS_BUSY;
		break;
	case VENDOR_REFUSING:
		mad[5] = STATUS_NO_ATTRIBUTE;
		break;
	case VENDOR_GARBLED:
		for (size_t i = DATA; i < MAD_BYTES; i++)
			mad[i] = (uint8_t)sim_random(end->node->sim, 256);
	}
	return true;
}
