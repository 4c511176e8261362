/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The totals of hardware counters. */
#include "pcp/getter.h"

/* False unless the counter was read recently enough for this fetch. */
static bool counter_value(const struct fetch *fetch, const struct port *port, enum counter counter,
			  uint64_t *total)
{
	const struct target *target = port->target;

	if (target->self && counters_by_sysfs(fetch, port)) {
		struct sysfs_port sysfs = fetch_sysfs_port(fetch, port);

		return sysfs_port_has_counter(&sysfs, counter) && port_total(port, counter, total);
	}
	return port->read_at[counter_table[counter].group] >= fetch->since &&
	       counter_source(counter, link_counter_caps(&port->link, target->pma.caps)) &&
	       port_total(port, counter, total);
}

ASKER(ask_total)
{
	struct sysfs_port sysfs = fetch_sysfs_port(fetch, instance->port);

	sysfs_port_ask_counter(&sysfs, batch, (enum counter)metric->with.a);
	sysfs_port_ask_counter(&sysfs, batch, (enum counter)metric->with.b);
}

static unsigned unit_of(enum counter counter)
{
	return counter == C_XMT_BYTES || counter == C_RCV_BYTES ? WORD_BYTES : 1;
}

/* Counter a, or a and b together if they differ. */
static bool add_up(const struct fetch *fetch, const struct metric *metric, const struct port *port,
		   struct value *value)
{
	enum counter a = (enum counter)metric->with.a, b = (enum counter)metric->with.b;
	uint64_t first = 0, second = 0;
	bool has_first = counter_value(fetch, port, a, &first);
	bool has_second = a == b || counter_value(fetch, port, b, &second);

	return has_first && has_second && value_number(value, (first + second) * unit_of(a));
}

GETTER(get_total)
{
	return add_up(fetch, metric, instance->port, value);
}

GETTER(get_switch_total)
{
	const struct port *port = instance->port;
	const struct port *peer = port->peer;

	if (!port_is_cabled(port) || !port->peer_sure || peer->target->node.type != NODE_SWITCH ||
	    !link_is_current(fetch, port) || !link_is_up(&port->link))
		return false;
	/* The agent may not reset this port, so a saturated counter would stand still for ever. */
	return !port_is_saturated(peer, (enum counter)metric->with.a) &&
	       !port_is_saturated(peer, (enum counter)metric->with.b) &&
	       add_up(fetch, metric, peer, value);
}

/*
 * A port that is no longer monitored still gives what it had counted, so that the sum never falls.
 * A monitored one that has no recent reading leaves the sum with no value, since it would be short.
 */
GETTER(get_sum_of_ports)
{
	enum counter counter = (enum counter)metric->with.a;
	struct fetch swept = *fetch;
	uint64_t sum = 0, total;

	swept.since = fetch_swept_since(fetch);
	TARGET_FOREACH_PORT(port, instance->target) {
		if (port->roles && !port->absent && !counter_value(&swept, port, counter, &total))
			return false;
		if (port_total(port, counter, &total))
			sum += total;
	}
	return value_number(value, sum * unit_of(counter));
}

GETTER(get_vl_wait)
{
	return counter_value(fetch, instance->port, C_VL_WAIT + instance->index, &value->number);
}

/* A link with Reed-Solomon FEC counts for the port, and any other lane by lane. */
GETTER(get_fec_blocks)
{
	const struct port *port = instance->port;
	uint64_t part;

	if (!counter_value(fetch, port, (enum counter)metric->with.a, &part) &&
	    !counter_value(fetch, port, (enum counter)metric->with.b, &part))
		return false;
	/* Both, so that the total goes on when the link retrains to the other kind. */
	value->number = port_total(port, (enum counter)metric->with.a, &part) ? part : 0;
	for (int lane = 0; lane < LANE_COUNT; lane++)
		if (port_total(port, (enum counter)(metric->with.b + lane), &part))
			value->number += part;
	return true;
}

/* clang-format off */
#define TRAFFIC(a, b) BIT(GROUP_TRAFFIC), get_total, { C_##a, C_##b, NULL, ask_total }
#define ERRORS(a, b) BIT(GROUP_ERRORS), get_total, { C_##a, C_##b, NULL, ask_total }
#define ONE(group, a) BIT(GROUP_##group), get_total, { C_##a, C_##a, NULL, ask_total }
#define SWITCH(a, b) BIT(GROUP_LINK) | NEEDS_PEER_TRAFFIC, get_switch_total, { C_##a, C_##b, NULL, NULL }
#define SUM(a) 0, get_sum_of_ports, { C_##a, C_##a, NULL, NULL }
#define FEC(a, b) BIT(GROUP_FEC), get_fec_blocks, { C_##a, C_##b, NULL, NULL }

#define NEEDS_CASTS " Only ports with the full extended counters have it."
#define OF_THE_SWITCH " No value unless the link is up and leads to a switch."
#define OF_ITS_PORTS " It comes from the rolling sweep, and has no value while a monitored port of the switch has none."
#define NEEDS(what) " Needs \"collect " what "\" in the config."

static const struct metric metrics_MAIN[] = {
	{ "port.in.bytes", 1, 0, PORTS, BYTES_64, ONE(TRAFFIC, RCV_BYTES),
	  "bytes received",
	  "PortRcvData times 4, headers included. A rate near infiniband.port.link.bandwidth is a full link." },
	{ "port.in.packets", 1, 1, PORTS, COUNT_64, ONE(TRAFFIC, RCV_PKTS),
	  "packets received",
	  "PortRcvPkts. It rises with traffic, and slowly with management traffic alone." },
	{ "port.in.ucast_packets", 1, 22, PORTS, COUNT_64, ONE(TRAFFIC, RCV_UPKTS),
	  "unicast packets received",
	  "It rises with ordinary traffic." NEEDS_CASTS },
	{ "port.in.mcast_packets", 1, 23, PORTS, COUNT_64, ONE(TRAFFIC, RCV_MPKTS),
	  "multicast packets received",
	  "A fast rise on every host at once is often an IPoIB broadcast storm." NEEDS_CASTS },
	{ "port.in.data", 1, 27, PORTS, BYTES_64, ONE(TRAFFIC, RCV_BYTES),
	  "bytes received",
	  "The same as infiniband.port.in.bytes." },
	{ "port.in.errors.drop", 1, 4, PORTS, COUNT_U64, ONE(ERRORS, ERR_SWITCH_REL),
	  "received packets that the switch could not forward",
	  "PortRcvSwitchRelayErrors. It rises when there is no route for a packet, as for a node that has just left or a multicast group with one member. It does not point to the cable." },
	{ "port.in.errors.filter", 1, 9, PORTS, COUNT_U64, ONE(ERRORS, ERR_RCVCONSTR),
	  "received packets refused by partition or raw-packet rules",
	  "PortRcvConstraintErrors. A rising value means that the sender uses a partition that it is not a member of." },
	{ "port.in.errors.local", 1, 10, PORTS, COUNT_U64, ONE(ERRORS, ERR_RCV),
	  "packets that arrived damaged",
	  "PortRcvErrors. A rising value usually means a bad cable or connector on this link." },
	{ "port.in.errors.remote", 1, 11, PORTS, COUNT_U64, ONE(ERRORS, ERR_PHYSRCV),
	  "packets that arrived already marked as bad",
	  "PortRcvRemotePhysicalErrors. A rising value means damage on an earlier link of the path: look for infiniband.port.in.errors.local upstream." },
	{ "port.out.bytes", 1, 2, PORTS, BYTES_64, ONE(TRAFFIC, XMT_BYTES),
	  "bytes sent",
	  "PortXmitData times 4, headers included. A rate near infiniband.port.link.bandwidth is a full link." },
	{ "port.out.packets", 1, 3, PORTS, COUNT_64, ONE(TRAFFIC, XMT_PKTS),
	  "packets sent",
	  "PortXmitPkts. It rises with traffic, and slowly with management traffic alone." },
	{ "port.out.ucast_packets", 1, 24, PORTS, COUNT_64, ONE(TRAFFIC, XMT_UPKTS),
	  "unicast packets sent",
	  "It rises with ordinary traffic." NEEDS_CASTS },
	{ "port.out.mcast_packets", 1, 25, PORTS, COUNT_64, ONE(TRAFFIC, XMT_MPKTS),
	  "multicast packets sent",
	  "A fast rise on one host shows the source of a broadcast storm." NEEDS_CASTS },
	{ "port.out.data", 1, 26, PORTS, BYTES_64, ONE(TRAFFIC, XMT_BYTES),
	  "bytes sent",
	  "The same as infiniband.port.out.bytes." },
	{ "port.out.wait", 11, 0, PORTS, COUNT_U64, ONE(WAIT, XMT_WAIT),
	  "ticks spent with data to send and no credit to send it",
	  "PortXmitWait. A fast rise means congestion at the other end of the link or beyond it. The length of a tick depends on the device and the link's speed." },
	{ "port.out.errors.drop", 1, 5, PORTS, COUNT_U64, ONE(ERRORS, XMT_DISCARDS),
	  "packets discarded instead of sent",
	  "PortXmitDiscards. It rises while the link is down, or so congested that packets time out in its queue." },
	{ "port.out.errors.filter", 1, 12, PORTS, COUNT_U64, ONE(ERRORS, ERR_XMTCONSTR),
	  "packets held back by partition or raw-packet rules",
	  "PortXmitConstraintErrors. A rising value means traffic for a partition that the other end is not a member of." },
	{ "port.total.bytes", 1, 6, PORTS, BYTES_64, TRAFFIC(RCV_BYTES, XMT_BYTES),
	  "bytes received and sent",
	  "Its rate can reach twice infiniband.port.link.bandwidth." },
	{ "port.total.packets", 1, 7, PORTS, COUNT_64, TRAFFIC(RCV_PKTS, XMT_PKTS),
	  "packets received and sent",
	  "It rises with traffic in either direction." },
	{ "port.total.errors.drop", 1, 8, PORTS, COUNT_U64, ERRORS(ERR_SWITCH_REL, XMT_DISCARDS),
	  "packets dropped in either direction",
	  "The sum of infiniband.port.in.errors.drop and infiniband.port.out.errors.drop, which tell why it rises." },
	{ "port.total.errors.filter", 1, 13, PORTS, COUNT_U64, ERRORS(ERR_RCVCONSTR, ERR_XMTCONSTR),
	  "packets filtered in either direction",
	  "A rising value points to the partition set-up, not to the hardware." },
	{ "port.total.errors.link", 1, 14, PORTS, COUNT_U64, ONE(ERRORS, LINK_DOWNED),
	  "times the link went down",
	  "LinkDownedCounter. A reboot of the other end counts too. If it rises with no reboot, the link is flapping: replace the cable." },
	{ "port.total.errors.recover", 1, 15, PORTS, COUNT_U64, ONE(ERRORS, LINK_RECOVERS),
	  "times the link retrained after errors and stayed up",
	  "LinkErrorRecoveryCounter. Each one stalls traffic. A rising value often comes before the link starts to drop." },
	{ "port.total.errors.integrity", 1, 16, PORTS, COUNT_U64, ONE(ERRORS, ERR_LOCALINTEG),
	  "bursts of physical errors above the port's threshold",
	  "LocalLinkIntegrityErrors. Any rise means a bad cable, connector or port." },
	{ "port.total.errors.vl15", 1, 17, PORTS, COUNT_U64, ONE(ERRORS, VL15_DROPPED),
	  "subnet management packets dropped",
	  "VL15Dropped. A rising value means that management tools send faster than this node can answer. Data is not affected." },
	{ "port.total.errors.overrun", 1, 18, PORTS, COUNT_U64, ONE(ERRORS, ERR_EXCESS_OVR),
	  "times the receive buffers kept overflowing",
	  "ExcessiveBufferOverrunErrors. Flow control should make this impossible, so any rise means a faulty link or mismatched settings." },
	{ "port.total.errors.symbol", 1, 19, PORTS, COUNT_U64, ONE(ERRORS, ERR_SYM),
	  "bit errors on the wire",
	  "SymbolErrorCounter. A burst while a link comes up is normal. A steady rise is a bad cable or a dirty connector." },
	{ "port.total.errors.qp1", 11, 1, PORTS, COUNT_U64, ONE(ERRORS, QP1_DROP),
	  "general management packets dropped",
	  "QP1Dropped. A rising value means that the node is flooded with management or connection requests. Not every port has it." },

	{ "port.switch.in.bytes", 3, 0, PORTS, BYTES_U64, SWITCH(XMT_BYTES, XMT_BYTES),
	  "bytes that the switch sent to this port",
	  "Counted at the switch's end of the cable, so it should rise as infiniband.port.in.bytes does." OF_THE_SWITCH },
	{ "port.switch.in.packets", 3, 1, PORTS, COUNT_U64, SWITCH(XMT_PKTS, XMT_PKTS),
	  "packets that the switch sent to this port",
	  "If it rises faster than infiniband.port.in.packets, packets are lost on the cable." OF_THE_SWITCH },
	{ "port.switch.out.bytes", 3, 2, PORTS, BYTES_U64, SWITCH(RCV_BYTES, RCV_BYTES),
	  "bytes that the switch received from this port",
	  "Counted at the switch's end of the cable, so it should rise as infiniband.port.out.bytes does." OF_THE_SWITCH },
	{ "port.switch.out.packets", 3, 3, PORTS, COUNT_U64, SWITCH(RCV_PKTS, RCV_PKTS),
	  "packets that the switch received from this port",
	  "If it rises more slowly than infiniband.port.out.packets, packets are lost on the cable." OF_THE_SWITCH },
	{ "port.switch.total.bytes", 3, 4, PORTS, BYTES_U64, SWITCH(XMT_BYTES, RCV_BYTES),
	  "bytes in both directions, counted at the switch",
	  "It rises with traffic in either direction." OF_THE_SWITCH },
	{ "port.switch.total.packets", 3, 5, PORTS, COUNT_U64, SWITCH(XMT_PKTS, RCV_PKTS),
	  "packets in both directions, counted at the switch",
	  "It rises with traffic in either direction." OF_THE_SWITCH },

	{ "switch.in.bytes", 31, 0, SWITCHES, BYTES_U64, SUM(RCV_BYTES),
	  "bytes that the switch received",
	  "The sum of infiniband.port.in.bytes." OF_ITS_PORTS },
	{ "switch.out.bytes", 31, 1, SWITCHES, BYTES_U64, SUM(XMT_BYTES),
	  "bytes that the switch sent",
	  "The sum of infiniband.port.out.bytes." OF_ITS_PORTS },
	{ "switch.out.wait", 31, 2, SWITCHES, COUNT_U64, SUM(XMT_WAIT),
	  "ticks that the switch's ports spent waiting for credit",
	  "The sum of infiniband.port.out.wait." OF_ITS_PORTS },
	{ "switch.in.errors", 31, 3, SWITCHES, COUNT_U64, SUM(ERR_RCV),
	  "packets that arrived damaged at the switch",
	  "The sum of infiniband.port.in.errors.local." OF_ITS_PORTS },
	{ "switch.out.discards", 31, 4, SWITCHES, COUNT_U64, SUM(XMT_DISCARDS),
	  "packets that the switch discarded instead of sent",
	  "The sum of infiniband.port.out.errors.drop." OF_ITS_PORTS },
	{ 0 }
};

static const struct metric metrics_DETAIL[] = {
	{ "port.in.errors.detail.local_physical", 14, 0, PORTS, COUNT_U64, ONE(RCV_DETAIL, RCV_LOCAL_PHY_ERR),
	  "received packets with a bad checksum or bit errors",
	  "A rising value means a bad cable or connector." NEEDS("detail") },
	{ "port.in.errors.detail.malformed", 14, 1, PORTS, COUNT_U64, ONE(RCV_DETAIL, RCV_MALFORMED_PKT_ERR),
	  "received packets with an impossible length, version or lane",
	  "A rising value means a faulty sender or mismatched link settings." NEEDS("detail") },
	{ "port.in.errors.detail.buffer_overrun", 14, 2, PORTS, COUNT_U64, ONE(RCV_DETAIL, RCV_BUF_OVR_ERR),
	  "received packets with no buffer to go into",
	  "A rising value means that flow control is failing on this link." NEEDS("detail") },
	{ "port.in.errors.detail.dlid_mapping", 14, 3, PORTS, COUNT_U64, ONE(RCV_DETAIL, RCV_DLID_MAP_ERR),
	  "received packets for a LID with no route",
	  "A rising value means traffic for a node that has gone, or stale routing." NEEDS("detail") },
	{ "port.in.errors.detail.vl_mapping", 14, 4, PORTS, COUNT_U64, ONE(RCV_DETAIL, RCV_VL_MAP_ERR),
	  "received packets whose service level has no lane",
	  "A rising value points to the subnet manager's QoS settings." NEEDS("detail") },
	{ "port.in.errors.detail.looping", 14, 5, PORTS, COUNT_U64, ONE(RCV_DETAIL, RCV_LOOPING_ERR),
	  "received packets routed back out of the same port",
	  "A rising value means inconsistent routing tables." NEEDS("detail") },
	{ "port.out.errors.detail.inactive", 14, 6, PORTS, COUNT_U64, ONE(XMT_DETAIL, XMT_INACT_DISC),
	  "packets discarded because the link was not active",
	  "It rises while traffic is still routed to a link that is down." NEEDS("detail") },
	{ "port.out.errors.detail.neighbor_mtu", 14, 7, PORTS, COUNT_U64, ONE(XMT_DETAIL, XMT_NEIGH_MTU_DISC),
	  "packets discarded as too large for the other end",
	  "A rising value means that senders use a larger MTU than this link has." NEEDS("detail") },
	{ "port.out.errors.detail.switch_lifetime", 14, 8, PORTS, COUNT_U64, ONE(XMT_DETAIL, XMT_SW_LIFE_DISC),
	  "packets discarded after too long in the switch",
	  "A rising value means severe congestion." NEEDS("detail") },
	{ "port.out.errors.detail.hoq_lifetime", 14, 9, PORTS, COUNT_U64, ONE(XMT_DETAIL, XMT_SW_HOL_DISC),
	  "packets discarded after too long at the head of the queue",
	  "A rising value means that the other end has stopped taking packets, or a credit loop." NEEDS("detail") },
	{ 0 }
};

static const struct metric metrics_VL[] = {
	{ "port.vl.wait", 14, 10, VLS_OF_PORTS, COUNT_U64, BIT(GROUP_VL), get_vl_wait, { 0 },
	  "ticks spent waiting for credit, by virtual lane",
	  "The lane that rises is the class of traffic that is congested. The hardware counter has only 16 bits, so it saturates quickly." NEEDS("vl") },
	{ 0 }
};

static const struct metric metrics_FEC[] = {
	{ "port.fec.corrected_blocks", 14, 11, PORTS, COUNT_U64, FEC(FEC_CORR_BLOCK, FEC_CORR_LANE),
	  "blocks mended by forward error correction",
	  "Fast links always mend some. A rate far above that of its neighbours warns of a cable that is going bad." NEEDS("fec") },
	{ "port.fec.uncorrectable_blocks", 14, 12, PORTS, COUNT_U64, FEC(FEC_UNCORR_BLOCK, FEC_UNCORR_LANE),
	  "blocks beyond forward error correction",
	  "Up to EDR, each one is lost data. Faster links send it again, and sound ones have a few." NEEDS("fec") },
	{ "port.fec.corrected_symbols", 14, 13, PORTS, COUNT_U64, ONE(FEC, FEC_CORR_SYMBOL),
	  "symbols mended by Reed-Solomon forward error correction",
	  "Its rate follows the raw error rate of the cable." NEEDS("fec") },
	{ 0 }
};

/* A bank that has no metrics does not compile. */
#define BANK_METRICS(id, word) metrics_##id,
const struct metric *const metrics_of_banks[BANKS] = { BANK_LIST(BANK_METRICS) };
/* clang-format on */
