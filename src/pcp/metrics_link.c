/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state, speed and addressing of a port: from PortInfo, or from sysfs where MADs cannot go. */
#include "core/cable.h"
#include "pcp/metric.h"

#define LINK BIT(GROUP_LINK)

enum { PART_STATE = BIT(0), PART_PHYS = BIT(1), PART_RATE = BIT(2) };

struct view {
	struct link link;
	uint64_t megabits, bandwidth;
};

bool link_is_current(const struct fetch *fetch, const struct port *port)
{
	const struct target *target = port->target;
	usec_t at = port->read_at[GROUP_LINK];

	if (target->failures && at < target->failed_since && !port->link.inferred)
		return false;
	/* These are not read on demand, or not in bulk. A repeated state does no harm to a rate. */
	if (target->subnet || target->failures || port->link.inferred)
		return at && at >= fetch->now - core_link_lifetime(fetch->core);
	return at >= fetch->since;
}

static struct local_port *without_smps(const struct port *port)
{
	struct local_port *local = port_local(port);

	return local && !origin_reads_link(local->origin) ? local : NULL;
}

static const struct cell *read_now(struct fetch *fetch, const struct local_port *local,
				   const char *file)
{
	return port_file(&fetch->errand, local, file, sysfs_read_text, fetch->shared_since);
}

/* As "400 Gb/sec (4X NDR)"; old kernels leave SDR out. */
static bool parse_rate(const char *text, struct view *view)
{
	char *end;
	double gigabits = strtod(text, &end);
	const char *details = strchr(end, '(');

	if (end == text || !(gigabits >= 0 && gigabits < 1e6))
		return false;
	view->megabits = (uint64_t)(gigabits * 1000);
	if (!details)
		return true;
	view->link.lanes = (uint8_t)strtoul(details + 1, &end, 10);
	end += strspn(end, "X ");
	/* NOLINTNEXTLINE(bugprone-too-small-loop-variable): the bound is a small constant */
	for (uint8_t speed = SPEED_SDR; speed < SPEEDS; speed++) {
		const char *name = speed_table[speed].generation;

		if (!strncmp(end, name, strlen(name)) && end[strlen(name)] == ')')
			view->link.speed = speed;
	}
	if (*end == ')')
		view->link.speed = SPEED_SDR;
	return true;
}

static bool view_rate(struct fetch *fetch, const struct local_port *local, struct view *view)
{
	const struct cell *rate = read_now(fetch, local, "rate");
	const struct cell *layer = port_file(&fetch->errand, local, "link_layer", sysfs_read_text,
					     fetch_static_since(fetch));

	if (view->link.state == LINK_DOWN)
		return true;
	if (!rate || !parse_rate(rate->text, view))
		return false;
	/* An Ethernet port's width and generation are only the kernel's way to spell its speed. */
	view->bandwidth = !view->link.speed || (layer && !strcmp(layer->text, "Ethernet"))
				  ? view->megabits * 125000
				  : link_bandwidth(&view->link);
	return true;
}

static bool view_sysfs(struct fetch *fetch, struct port *port, unsigned parts, struct view *view)
{
	const struct local_port *local = port_local(port);
	const struct cell *cell =
		read_now(fetch, local, parts & PART_PHYS ? "phys_state" : "state");
	uint64_t number = 0;
	bool known = cell && sysfs_parse_leading(cell->text, &number) && number <= UINT8_MAX;

	if (parts & PART_PHYS) {
		view->link.phys_state = (uint8_t)number;
	} else if (known) {
		view->link.state = (uint8_t)number;
		cable_note_state(port, view->link.state, cell->read_at);
	}
	return parts & PART_RATE ? view_rate(fetch, local, view) : known;
}

static bool view_link(struct fetch *fetch, struct port *port, unsigned parts, struct view *view)
{
	*view = (struct view){ 0 };
	if (without_smps(port))
		return view_sysfs(fetch, port, parts, view);
	if (!link_is_current(fetch, port) || (parts & PART_PHYS && port->link.inferred))
		return false;
	view->link = port->link;
	view->megabits = (uint64_t)port->link.lanes * speed_table[port->link.speed].nominal;
	view->bandwidth = link_bandwidth(&port->link);
	return !(parts & PART_RATE) || view->bandwidth || !link_is_up(&port->link);
}

GETTER(get_state)
{
	static const char *const names[] = { "Unknown", "Down", "Initializing", "Armed", "Active" };
	struct view view;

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
	struct view view;

	if (!view_link(fetch, instance->port, PART_PHYS, &view))
		return false;
	value->text =
		view.link.phys_state < ARRAY_SIZE(names) ? names[view.link.phys_state] : "Unknown";
	return value_number(value, view.link.phys_state);
}

enum { RATE, BANDWIDTH, WIDTH, SPEED, GENERATION };

GETTER(get_speed)
{
	struct view view;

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
	struct view view;

	view_link(fetch, instance->port, PART_STATE, &view);
	return instance->port->link.state && value_number(value, instance->port->link_changes);
}

GETTER(get_lost)
{
	struct view view;

	return view_link(fetch, instance->port, PART_STATE, &view) &&
	       value_number(value, port_is_lost(instance->port));
}

GETTER(get_expected)
{
	const struct port *port = instance->port;
	uint64_t expected = port_expected_bandwidth(port);

	if (without_smps(port) || !link_is_current(fetch, port))
		return false;
	if (!metric->with.a)
		return expected && value_number(value, expected);
	return (expected || !link_is_up(&port->link)) &&
	       value_number(value, port_is_degraded(port));
}

enum { PREFIX, LID, SM_LID, LMC, CAPMASK, MTU_CAP, MTU };

static bool get_sysfs_field(struct fetch *fetch, const struct metric *metric,
			    const struct local_port *local, struct value *value)
{
	const struct cell *cell =
		metric->with.file ? read_now(fetch, local, metric->with.file) : NULL;
	uint64_t guid;

	if (metric->with.a == PREFIX)
		return cell && sysfs_parse_gid(cell->text, &value->number, &guid);
	return cell && sysfs_parse_leading(cell->text, &value->number);
}

GETTER(get_field)
{
	const struct port *port = instance->port;
	const struct end_port *end = &port->target->end;

	if (without_smps(port))
		return get_sysfs_field(fetch, metric, port_local(port), value);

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
	{ "port.gid_prefix", 0, 8, PORTS, LABEL_U64, LINK, get_field, { PREFIX, 0, "gids/0" },
	  "subnet prefix",
	  "The upper half of the port's GID. It is 0xfe80000000000000 unless the subnet manager sets another." },
	{ "port.lid", 0, 9, PORTS, LABEL_32, LINK, get_field, { LID, 0, "lid" },
	  "base LID",
	  "The port's address on the subnet; 0 until a subnet manager gives it one. All ports of a switch share one." },
	{ "port.state", 0, 10, PORTS, LABEL_TEXT, LINK, get_state, { 0 },
	  "logical state of the link",
	  "Down, Initializing, Armed, Active or Unknown. Only an Active link carries data. One that stays Initializing is waiting for a subnet manager." },
	{ "port.phystate", 0, 11, PORTS, LABEL_TEXT, LINK, get_phys_state, { 0 },
	  "physical state of the link",
	  "Link Up when all is well. Polling means that no other end is heard: no cable, or a node that is off. Disabled means that someone has turned the port off." },
	{ "port.rate", 0, 12, PORTS, LABEL_32, LINK, get_speed, { .a = RATE },
	  "link rate in whole Gb/s",
	  "Lanes times lane speed, as ibstat shows it: 200 for 4x HDR, 2 for 1x SDR, 0 when down. For arithmetic use infiniband.port.link.bandwidth." },
	{ "port.capabilities", 0, 13, PORTS, LABEL_TEXT, LINK, get_capabilities, { CAPMASK, 0, "cap_mask" },
	  "names of the port's capabilities",
	  "The bits of CapabilityMask, between commas. SM means that a subnet manager runs on this port." },
	{ "port.linkspeed", 0, 14, PORTS, LABEL_TEXT, LINK, get_speed, { .a = SPEED },
	  "speed of one lane",
	  "From \"2.5 Gbps\" for SDR to \"200.0 Gbps\" for XDR. No value while the link is down." },
	{ "port.linkwidth", 0, 15, PORTS, LABEL_32, LINK, get_speed, { .a = WIDTH },
	  "lanes in use",
	  "1, 2, 4, 8 or 12. Fewer than usual points to a damaged or badly seated cable. No value while the link is down." },
	{ "port.sm_lid", 0, 26, PORTS, LABEL_U64, LINK, get_field, { SM_LID, 0, "sm_lid" },
	  "LID of the master subnet manager",
	  "As this port was last told." },
	{ "port.lmc", 0, 27, PORTS, LABEL_U64, LINK, get_field, { LMC, 0, "lid_mask_count" },
	  "LID mask control",
	  "The port answers to 2 to the power of this many LIDs, from its base LID up." },
	{ "port.max_mtu", 0, 28, PORTS, LABEL_U64, LINK, get_field, { .a = MTU_CAP },
	  "largest MTU that the port supports",
	  "In bytes. No value for a port that is read from sysfs." },
	{ "port.active_mtu", 0, 29, PORTS, LABEL_U64, LINK, get_field, { .a = MTU },
	  "MTU in use on the link",
	  "In bytes. No value for a port that is read from sysfs." },
	{ "port.capmask", 0, 32, PORTS, LABEL_U64, LINK, get_field, { CAPMASK, 0, "cap_mask" },
	  "capability mask",
	  "The number behind infiniband.port.capabilities." },

	{ "port.link.up", 12, 0, PORTS, STATE_U32, LINK, get_state, { .a = true },
	  "1 if the link is up, 0 if it is down",
	  "A link is up once it has trained, even if no subnet manager has made it active. A port that cannot be reached is down if the other end of its cable is." },
	{ "port.link.state", 12, 1, PORTS, STATE_U32, LINK, get_state, { 0 },
	  "logical state of the link, as a number",
	  "1 down, 2 initializing, 3 armed, 4 active." },
	{ "port.link.phystate", 12, 2, PORTS, STATE_U32, LINK, get_phys_state, { 0 },
	  "physical state of the link, as a number",
	  "1 sleep, 2 polling, 3 disabled, 4 training, 5 link up, 6 error recovery, 7 PHY test." },
	{ "port.link.generation", 12, 3, PORTS, STATE_TEXT, LINK, get_speed, { .a = GENERATION },
	  "name of the link's speed",
	  "SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR or XDR. No value while the link is down." },
	{ "port.link.bandwidth", 12, 4, PORTS, STATE_BANDWIDTH, LINK, get_speed, { .a = BANDWIDTH },
	  "usable bandwidth in each direction",
	  "What is left after the line code; 0 when down. Divide a byte rate by this to get utilisation." },
	{ "port.link.changes", 12, 5, PORTS, COUNT_U64, LINK, get_changes, { 0 },
	  "times the link was seen to go down or come up",
	  "Since the agent started. A rising value is a flapping link or a rebooting host. A short drop between two readings shows only in infiniband.port.total.errors.link." },
	{ "port.link.expected", 12, 6, PORTS, STATE_BANDWIDTH, LINK, get_expected, { 0 },
	  "bandwidth that the link should have",
	  "The highest of three: the most that is enabled at both ends, counting up to 4 lanes; the best seen with this peer; and what more than three quarters of the links of its kind have reached. Links are of a kind if they share a subnet, a tier (to a host, or between switches) and the best that both ends support. No value until the peer is known." },
	{ "port.link.degraded", 12, 7, PORTS, STATE_U32, LINK, get_expected, { .a = true },
	  "1 if the link is up but slower than it should be",
	  "Compares infiniband.port.link.bandwidth with infiniband.port.link.expected. A limit that a quarter or more of similar links share is taken as meant. Check with ibportstate what is enabled at both ends; if that is right, reseat the cable, then replace it." },
	{ "port.link.lost", 12, 8, PORTS, STATE_U32, LINK, get_lost, { 0 },
	  "1 if the link is down although a cable is expected",
	  "This is the one to alert on. Unlike infiniband.port.link.up it ignores a port that was never seen up, unless the config lists it, and a port whose peer has moved elsewhere or retired." },
	{ 0 }
};
/* clang-format on */
