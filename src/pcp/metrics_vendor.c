/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Firmware, switch health, cables and bit errors, from vendor MADs. No fetch waits for them. */
#include <math.h>

#include "fabric/vendor_facts.h"
#include "pcp/getter.h"
#include "pcp/vendor_parts.h"

/* Finer than any register, and coarse enough that the float 3.3 is not shown as 3.2999999. */
#define STEPS_OF_ONE 1e5

unsigned fans_of(const struct fabric *fabric, const struct target *target)
{
	const struct node_facts *facts = fabric_node_facts(fabric, target);

	return facts && facts->chassis_at ? facts->chassis.fans : 0;
}

unsigned lanes_of(const struct fabric *fabric, const struct port *port)
{
	const struct port_facts *facts = fabric_port_facts(fabric, port);
	unsigned lanes = 0;

	for (unsigned lane = 0; facts && facts->module_at && lane < MODULE_LANES_MAX; lane++)
		if (!isnan(facts->module.rx_power[lane]) || !isnan(facts->module.tx_power[lane]) ||
		    !isnan(facts->module.bias[lane]))
			lanes |= BIT(lane);
	return lanes;
}

static bool is_current(const struct fetch *fetch, usec_t read_at)
{
	return fabric_vendor_is_current(fetch->fabric, read_at);
}

static bool value_reading(struct value *value, float reading)
{
	value->real = round((double)reading * STEPS_OF_ONE) / STEPS_OF_ONE;
	return !isnan(reading);
}

static bool value_name(struct value *value, const char *text)
{
	return *text && value_foreign_text(value, text);
}

enum { FIRMWARE, PSID, DEVICE, UPTIME };

GETTER(get_info)
{
	const struct node_facts *facts = fabric_node_facts(fetch->fabric, instance->target);

	if (!facts || !is_current(fetch, facts->info_at))
		return false;
	switch (metric->with.a) {
	case FIRMWARE:
		return value_name(value, facts->info.firmware);
	case PSID:
		return value_name(value, facts->info.psid);
	case DEVICE:
		return facts->info.device && value_number(value, facts->info.device);
	default:
		value->real = facts->info.uptime;
		return facts->info.uptime;
	}
}

GETTER(get_chassis)
{
	const struct node_facts *facts = fabric_node_facts(fetch->fabric, instance->target);

	return facts && is_current(fetch, facts->chassis_at) &&
	       value_reading(value, metric->indom == FANS ? facts->chassis.rpm[instance->index]
							  : facts->chassis.temperature);
}

/* NULL unless there is a current reading. */
static const struct module *module_of(const struct fetch *fetch, const struct port *port)
{
	const struct port_facts *facts = fabric_port_facts(fetch->fabric, port);

	return facts && is_current(fetch, facts->module_at) ? &facts->module : NULL;
}

enum { MAKER, PART, SERIAL, KIND, LENGTH, TEMPERATURE, VOLTAGE, RX_POWER, TX_POWER, BIAS };

GETTER(get_module)
{
	const struct module *module = module_of(fetch, instance->port);

	if (!module)
		return false;
	switch (metric->with.a) {
	case MAKER:
		return value_name(value, module->vendor);
	case PART:
		return value_name(value, module->part);
	case SERIAL:
		return value_name(value, module->serial);
	case KIND:
		return value_text(value, module_kind_name(module->kind));
	case LENGTH:
		return value_reading(value, module->length);
	case TEMPERATURE:
		return value_reading(value, module->temperature);
	case VOLTAGE:
		return value_reading(value, module->voltage);
	case RX_POWER:
		return value_reading(value, module->rx_power[instance->index]);
	case TX_POWER:
		return value_reading(value, module->tx_power[instance->index]);
	default:
		return value_reading(value, module->bias[instance->index]);
	}
}

/* A module may have more lanes than its link uses, and those are dark with nothing wrong. */
GETTER(get_weakest)
{
	const struct port *port = instance->port;
	const struct module *module = module_of(fetch, port);
	int weakest = -1;

	if (!module || !link_is_up(&port->link))
		return false;

	unsigned lanes = port->link.lanes < 4 && port_is_degraded(port) ? 4 : port->link.lanes;

	for (int lane = 0; lane < MODULE_LANES_MAX && lane < (int)lanes; lane++)
		if (!isnan(module->rx_power[lane]) &&
		    (weakest < 0 || module->rx_power[lane] < module->rx_power[weakest]))
			weakest = lane;
	return weakest >= 0 && value_number(value, (unsigned)weakest) &&
	       value_reading(value, module->rx_power[weakest]);
}

GETTER(get_phy)
{
	const struct port_facts *facts = fabric_port_facts(fetch->fabric, instance->port);

	return facts && is_current(fetch, facts->phy_at) &&
	       value_number(value, facts->phy_total[metric->with.a]);
}

GETTER(get_down_reason)
{
	static const char *const sides[] = { [BLAME_UNKNOWN] = "",
					     [BLAME_LOCAL] = ", at this end",
					     [BLAME_REMOTE] = ", at the far end" };
	const struct port_facts *facts = fabric_port_facts(fetch->fabric, instance->port);

	if (!facts || !is_current(fetch, facts->link_down_at) || !facts->link_down.reason)
		return false;

	const struct link_down *down = &facts->link_down;
	const char *name = link_down_reason_name(down->reason);

	if (name)
		snprintf(value->buffer, sizeof(value->buffer), "%s%s", name, sides[down->side]);
	else
		snprintf(value->buffer, sizeof(value->buffer), "reason %u%s", down->reason,
			 sides[down->side]);
	return value_text(value, value->buffer);
}

#define NEEDS(word) \
	" Needs \"collect " word "\", which reads it minutes apart and has never met real firmware."

/* clang-format off */
const struct metric metrics_vendor[] = {
	{ "node.firmware", 40, 0, NODES, LABEL_TEXT, 0, get_info, { .a = FIRMWARE },
	  "version of the node's firmware",
	  "As it runs now, which is not always what has been burnt." NEEDS("firmware") },
	{ "node.psid", 40, 1, NODES, LABEL_TEXT, 0, get_info, { .a = PSID },
	  "the board's PSID",
	  "Boards with the same PSID take the same firmware image." NEEDS("firmware") },
	{ "node.device", 40, 2, NODES, LABEL_U32, 0, get_info, { .a = DEVICE },
	  "device id of the node's chip",
	  "As vendstat -N shows it, there in hexadecimal." NEEDS("firmware") },
	{ "node.uptime", 40, 3, NODES, STATE_SECONDS, 0, get_info, { .a = UPTIME },
	  "how long the firmware had run when it was last read",
	  "A fall means a restart." NEEDS("firmware") },
	{ "node.temperature", 40, 4, NODES, STATE_REAL, 0, get_chassis, { 0 },
	  "temperature of the node's chip",
	  "In degrees Celsius." NEEDS("chassis") },
	{ "node.fan.rpm", 40, 5, FANS, STATE_REAL, 0, get_chassis, { 0 },
	  "speed of a fan",
	  "In revolutions a minute." NEEDS("chassis") },

	{ "port.cable.vendor", 41, 0, PORTS, LABEL_TEXT, 0, get_module, { .a = MAKER },
	  "maker of the cable or transceiver",
	  "As the plug in this port gives it." NEEDS("cable") },
	{ "port.cable.part", 41, 1, PORTS, LABEL_TEXT, 0, get_module, { .a = PART },
	  "part number of the cable or transceiver",
	  "What to order a spare by." NEEDS("cable") },
	{ "port.cable.serial", 41, 2, PORTS, LABEL_TEXT, 0, get_module, { .a = SERIAL },
	  "serial number of the cable or transceiver",
	  "The two ends of a link differ if each has a transceiver of its own." NEEDS("cable") },
	{ "port.cable.kind", 41, 3, PORTS, LABEL_TEXT, 0, get_module, { .a = KIND },
	  "what is plugged in",
	  "Such as copper, an active cable, an optical module, co-packaged optics, or nothing." NEEDS("cable") },
	{ "port.cable.length", 41, 4, PORTS, STATE_REAL, 0, get_module, { .a = LENGTH },
	  "length of the cable",
	  "In metres." NEEDS("cable") },
	{ "port.cable.temperature", 41, 5, PORTS, STATE_REAL, 0, get_module, { .a = TEMPERATURE },
	  "temperature of the module",
	  "In degrees Celsius. Passive copper has none." NEEDS("cable") },
	{ "port.cable.voltage", 41, 6, PORTS, STATE_REAL, 0, get_module, { .a = VOLTAGE },
	  "supply voltage of the module",
	  "In volts. Passive copper has none." NEEDS("cable") },
	{ "port.cable.weakest.lane", 41, 7, PORTS, STATE_U32, 0, get_weakest, { 0 },
	  "the lane that receives the least light",
	  "Counted from 0, among the port's own lanes of the module. No value while the link is down." NEEDS("cable") },
	{ "port.cable.weakest.rx_power", 41, 8, PORTS, STATE_REAL, 0, get_weakest, { 0 },
	  "light that the weakest lane receives",
	  "In milliwatts. Log this to see light fade without logging every lane." NEEDS("cable") },
	{ "port.cable.lane.rx_power", 41, 9, LANES, STATE_REAL, 0, get_module, { .a = RX_POWER },
	  "light that the lane receives",
	  "In milliwatts; 1 is 0 dBm. Some firmware gives only whole dBm." NEEDS("cable") },
	{ "port.cable.lane.tx_power", 41, 10, LANES, STATE_REAL, 0, get_module, { .a = TX_POWER },
	  "light that the lane sends",
	  "In milliwatts; 1 is 0 dBm. Some firmware gives only whole dBm." NEEDS("cable") },
	{ "port.cable.lane.bias", 41, 11, LANES, STATE_REAL, 0, get_module, { .a = BIAS },
	  "bias current of the lane's laser",
	  "In milliamperes." NEEDS("cable") },

	{ "port.phy.bits", 42, 0, PORTS, COUNT_U64, 0, get_phy, { .a = PHY_BITS },
	  "bits received, idle ones too",
	  "Divide a rise in errors by the rise in this to get a bit error rate." NEEDS("phy") },
	{ "port.phy.raw_errors", 42, 1, PORTS, COUNT_U64, 0, get_phy, { .a = PHY_RAW_ERRORS },
	  "bit errors before error correction",
	  "A sound HDR or NDR link has many." NEEDS("phy") },
	{ "port.phy.effective_errors", 42, 2, PORTS, COUNT_U64, 0, get_phy, { .a = PHY_EFFECTIVE_ERRORS },
	  "errors that error correction left",
	  "The link may still mend them by sending again." NEEDS("phy") },
	{ "port.phy.symbol_errors", 42, 3, PORTS, COUNT_U64, 0, get_phy, { .a = PHY_SYMBOL_ERRORS },
	  "errors that nothing mended",
	  "These damage packets." NEEDS("phy") },
	{ "port.phy.down_reason", 42, 4, PORTS, STATE_TEXT, 0, get_down_reason, { 0 },
	  "why the link last went down",
	  "In the view of this end's firmware. No value if it gives no reason." NEEDS("phy") },
	{ 0 }
};
/* clang-format on */
