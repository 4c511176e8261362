/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state, speed and addressing of a port: from PortInfo, or from sysfs where MADs cannot go. */
#include "pcp/getter.h"

#define LINK BIT(GROUP_LINK)

static void ask_part(const struct fetch *fetch, const struct instance *instance,
		     struct read_batch *batch, enum link_part part)
{
	struct sysfs_port sysfs = fetch_sysfs_port(fetch, instance->port);

	sysfs_port_ask_link(&sysfs, batch, part);
}

ASKER(ask_state)
{
	ask_part(fetch, instance, batch, PART_STATE);
}

ASKER(ask_phys_state)
{
	ask_part(fetch, instance, batch, PART_PHYS_STATE);
}

ASKER(ask_rate)
{
	ask_part(fetch, instance, batch, PART_RATE);
}

/* False unless this part of the link is known now. */
static bool view_link(const struct fetch *fetch, const struct port *port, enum link_part part,
		      struct link_view *view)
{
	if (link_by_sysfs(fetch, port)) {
		struct sysfs_port sysfs = fetch_sysfs_port(fetch, port);

		return sysfs_port_view_link(&sysfs, part, view);
	}
	if (!link_is_current(fetch, port) || (part == PART_PHYS_STATE && port->link.inferred))
		return false;
	view->link = port->link;
	view->megabits = (uint64_t)port->link.lanes * speed_table[port->link.speed].nominal;
	view->bandwidth = link_bandwidth(&port->link);
	return part != PART_RATE || view->bandwidth || !link_is_up(&port->link);
}

GETTER(get_state)
{
	static const char *const names[] = { "Unknown", "Down", "Initializing", "Armed", "Active" };
	struct link_view view;

	if (!view_link(fetch, instance->port, PART_STATE, &view))
		return false;
	value->text = names[view.link.state < ARRAY_SIZE(names) ? view.link.state : 0];
	return value_number(value, metric->with.a ? link_is_up(&view.link) : view.link.state);
}

GETTER(get_phys_state)
{
	static const char *const names[] = {
		"No change", "Sleep",	       "Polling", "Disabled", "Port Configuration Training",
		"Link Up",   "Error Recovery", "PHY Test"
	};
	struct link_view view;

	if (!view_link(fetch, instance->port, PART_PHYS_STATE, &view))
		return false;
	value->text =
		view.link.phys_state < ARRAY_SIZE(names) ? names[view.link.phys_state] : "Unknown";
	return value_number(value, view.link.phys_state);
}

enum { RATE, BANDWIDTH, WIDTH, SPEED, GENERATION };

GETTER(get_speed)
{
	struct link_view view;

	if (!view_link(fetch, instance->port, PART_RATE, &view))
		return false;
	switch (metric->with.a) {
	case RATE:
		return value_number(value, view.megabits / 1000);
	case BANDWIDTH:
		return value_number(value, view.bandwidth);
	case WIDTH:
		return view.link.lanes && value_number(value, view.link.lanes);
	case SPEED:
		return value_text(value, speed_table[view.link.speed].text);
	default:
		return value_text(value, speed_table[view.link.speed].generation);
	}
}

GETTER(get_changes)
{
	return instance->port->link.state && value_number(value, instance->port->link_changes);
}

GETTER(get_lost)
{
	struct link_view view;

	return view_link(fetch, instance->port, PART_STATE, &view) &&
	       value_number(value, port_is_lost(instance->port));
}

GETTER(get_expected)
{
	const struct port *port = instance->port;
	uint64_t expected = port_expected_bandwidth(port);

	if (link_by_sysfs(fetch, port) || !link_is_current(fetch, port))
		return false;
	if (!metric->with.a)
		return expected && value_number(value, expected);
	return (expected || !link_is_up(&port->link)) &&
	       value_number(value, port_is_degraded(port));
}

enum { PREFIX, LID, SM_LID, LMC, CAPMASK, MTU_CAP, MTU };

static struct file_query field_file(const struct fetch *fetch, const struct metric *metric,
				    const struct port *port)
{
	return device_port_file(fetch_device_port(fetch, port), metric->with.file, sysfs_read_text,
				fetch->shared_since);
}

ASKER(ask_field)
{
	if (link_by_sysfs(fetch, instance->port))
		read_batch_add(batch, field_file(fetch, metric, instance->port));
}

static bool get_sysfs_field(const struct fetch *fetch, const struct metric *metric,
			    const struct port *port, struct value *value)
{
	const char *text = metric->with.file ? cached_text(field_file(fetch, metric, port)) : NULL;
	uint64_t guid;

	if (metric->with.a == PREFIX)
		return text && sysfs_parse_gid(text, &value->number, &guid);
	return text && sysfs_parse_leading(text, &value->number);
}

GETTER(get_field)
{
	const struct port *port = instance->port;
	const struct end_port *end = &port->target->end;

	if (link_by_sysfs(fetch, port))
		return get_sysfs_field(fetch, metric, port, value);

	const uint64_t fields[] = { end->prefix,  end->lid,	      end->sm_lid,   end->lmc,
				    end->capmask, port->link.mtu_cap, port->link.mtu };

	value->number = fields[metric->with.a];
	return link_is_current(fetch, port) && !port->link.inferred &&
	       (value->number || metric->with.a < MTU_CAP);
}

GETTER(get_capabilities)
{
	/* clang-format off */
	static const char *const names[32] = {
		NULL, "SM", "Notice", "Trap", "OptionalIPD", "AutomaticMigration", "SLMapping",
		"MKeyNVRAM", "PKeyNVRAM", "LedInfo", "SMdisabled", "SystemImageGUID",
		"PkeySwitchExternalPortTrap", "CableInfo", "ExtendedSpeeds", "CapabilityMask2",
		"CommunicationManagement", "SNMPTunneling", "Reinit", "DeviceManagement",
		"VendorClass", "DRNotice", "CapabilityMaskNotice", "BootManagement",
		"LinkRoundTripLatency", "ClientRegistration", "OtherLocalChangesNotice",
		"LinkSpeedWidthPairsTable", "VendorSpecificMadsTable", "McastPkeyTrapSuppression",
		"MulticastFDBTop", "HierarchyInfo",
	};
	/* clang-format on */
	char *end = value->buffer;

	if (!get_field(fetch, metric, instance, value))
		return false;
	*end = '\0';
	BITS_FOREACH(bit, (uint32_t)value->number & ~BIT(0))
		end = stpcpy(end == value->buffer ? end : stpcpy(end, ","), names[bit]);
	return value_text(value, value->buffer);
}

/* clang-format off */
const struct metric metrics_link[] = {
	{ "port.gid_prefix", 0, 8, PORTS, LABEL_U64, LINK, get_field, { PREFIX, 0, "gids/0", ask_field },
	  "subnet prefix",
	  "The upper half of the port's GID. It is 0xfe80000000000000 unless the subnet manager sets another." },
	{ "port.lid", 0, 9, PORTS, LABEL_32, LINK, get_field, { LID, 0, "lid", ask_field },
	  "base LID",
	  "The port's address on the subnet; 0 until a subnet manager gives it one. All ports of a switch share one." },
	{ "port.state", 0, 10, PORTS, LABEL_TEXT, LINK, get_state, { .ask = ask_state },
	  "logical state of the link",
	  "Down, Initializing, Armed, Active or Unknown. Only an Active link carries data. One that stays Initializing is waiting for a subnet manager." },
	{ "port.phystate", 0, 11, PORTS, LABEL_TEXT, LINK, get_phys_state, { .ask = ask_phys_state },
	  "physical state of the link",
	  "Link Up when all is well. Polling means that no other end is heard: no cable, or a node that is off. Disabled means that someone has turned the port off." },
	{ "port.rate", 0, 12, PORTS, LABEL_32, LINK, get_speed, { .a = RATE, .ask = ask_rate },
	  "link rate in whole Gb/s",
	  "Lanes times lane speed, as ibstat shows it: 200 for 4x HDR, 2 for 1x SDR, 0 when down. For arithmetic use infiniband.port.link.bandwidth." },
	{ "port.capabilities", 0, 13, PORTS, LABEL_TEXT, LINK, get_capabilities, { CAPMASK, 0, "cap_mask", ask_field },
	  "names of the port's capabilities",
	  "The bits of CapabilityMask, between commas. SM means that a subnet manager runs on this port." },
	{ "port.linkspeed", 0, 14, PORTS, LABEL_TEXT, LINK, get_speed, { .a = SPEED, .ask = ask_rate },
	  "speed of one lane",
	  "From \"2.5 Gbps\" for SDR to \"200.0 Gbps\" for XDR. No value while the link is down." },
	{ "port.linkwidth", 0, 15, PORTS, LABEL_32, LINK, get_speed, { .a = WIDTH, .ask = ask_rate },
	  "lanes in use",
	  "1, 2, 4, 8 or 12. Fewer than usual points to a damaged or badly seated cable. No value while the link is down." },
	{ "port.sm_lid", 0, 26, PORTS, LABEL_U64, LINK, get_field, { SM_LID, 0, "sm_lid", ask_field },
	  "LID of the master subnet manager",
	  "As this port was last told." },
	{ "port.lmc", 0, 27, PORTS, LABEL_U64, LINK, get_field, { LMC, 0, "lid_mask_count", ask_field },
	  "LID mask control",
	  "The port answers to 2 to the power of this many LIDs, from its base LID up." },
	{ "port.max_mtu", 0, 28, PORTS, LABEL_U64, LINK, get_field, { .a = MTU_CAP },
	  "largest MTU that the port supports",
	  "In bytes. No value for a port that is read from sysfs." },
	{ "port.active_mtu", 0, 29, PORTS, LABEL_U64, LINK, get_field, { .a = MTU },
	  "MTU in use on the link",
	  "In bytes. No value for a port that is read from sysfs." },
	{ "port.capmask", 0, 32, PORTS, LABEL_U64, LINK, get_field, { CAPMASK, 0, "cap_mask", ask_field },
	  "capability mask",
	  "The number behind infiniband.port.capabilities." },

	{ "port.link.up", 12, 0, PORTS, STATE_U32, LINK, get_state, { .a = true, .ask = ask_state },
	  "1 if the link is up, 0 if it is down",
	  "A link is up once it has trained, even if no subnet manager has made it active. A port that cannot be reached is down if the other end of its cable is." },
	{ "port.link.state", 12, 1, PORTS, STATE_U32, LINK, get_state, { .ask = ask_state },
	  "logical state of the link, as a number",
	  "1 down, 2 initializing, 3 armed, 4 active." },
	{ "port.link.phystate", 12, 2, PORTS, STATE_U32, LINK, get_phys_state, { .ask = ask_phys_state },
	  "physical state of the link, as a number",
	  "1 sleep, 2 polling, 3 disabled, 4 training, 5 link up, 6 error recovery, 7 PHY test." },
	{ "port.link.generation", 12, 3, PORTS, STATE_TEXT, LINK, get_speed, { .a = GENERATION, .ask = ask_rate },
	  "name of the link's speed",
	  "SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR or XDR. No value while the link is down." },
	{ "port.link.bandwidth", 12, 4, PORTS, STATE_BANDWIDTH, LINK, get_speed, { .a = BANDWIDTH, .ask = ask_rate },
	  "usable bandwidth in each direction",
	  "What is left after the line code; 0 when down. Divide a byte rate by this to get utilisation." },
	{ "port.link.changes", 12, 5, PORTS, COUNT_U64, LINK, get_changes, { .ask = ask_state },
	  "times the link was seen to go down or come up",
	  "Since the agent started. A rising value is a flapping link or a rebooting host. A short drop between two readings shows only in infiniband.port.total.errors.link." },
	{ "port.link.expected", 12, 6, PORTS, STATE_BANDWIDTH, LINK, get_expected, { 0 },
	  "bandwidth that the link should have",
	  "The highest of three: the most that is enabled at both ends, counting up to 4 lanes; the best seen with this peer; and what more than three quarters of the links of its kind have reached. Links are of a kind if they share a subnet, a tier (to a host, or between switches) and the best that both ends support. No value until the peer is known." },
	{ "port.link.degraded", 12, 7, PORTS, STATE_U32, LINK, get_expected, { .a = true },
	  "1 if the link is up but slower than it should be",
	  "Compares infiniband.port.link.bandwidth with infiniband.port.link.expected. A limit that a quarter or more of similar links share is taken as meant. Check with ibportstate what is enabled at both ends; if that is right, reseat the cable, then replace it." },
	{ "port.link.lost", 12, 8, PORTS, STATE_U32, LINK, get_lost, { .ask = ask_state },
	  "1 if the link is down although a cable is expected",
	  "This is the one to alert on. Unlike infiniband.port.link.up it ignores a port that was never seen up, unless the config lists it, and a port whose peer has moved elsewhere or retired." },
	{ 0 }
};
/* clang-format on */
