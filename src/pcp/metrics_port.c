/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which port this is, what it is cabled to, and how far its readings can be trusted. */
#include <inttypes.h>

#include "base/text.h"
#include "core/naming.h"
#include "pcp/metric.h"

static const char *device_text(struct fetch *fetch, const struct port *port, const char *file)
{
	const struct local_port *local = port_local(port);
	const struct cell *cell = local ? errand_file(&fetch->errand, local->device, file,
						      sysfs_read_text, fetch_static_since(fetch))
					: NULL;

	return cell ? cell->text : NULL;
}

static const char *port_text(struct fetch *fetch, const struct port *port, const char *file)
{
	const struct local_port *local = port_local(port);
	const struct cell *cell = local ? port_file(&fetch->errand, local, file, sysfs_read_text,
						    fetch_static_since(fetch))
					: NULL;

	return cell ? cell->text : NULL;
}

GETTER(get_guid)
{
	const struct port *port = instance->port;
	uint64_t prefix, guid = port->target->guid;

	if (port->target->off_fabric) {
		const char *gid = port_text(fetch, port, "gids/0");

		if (!gid || !sysfs_parse_gid(gid, &prefix, &guid) || !guid)
			return false;
	}
	return value_guid(value, guid);
}

GETTER(get_link_layer)
{
	if (instance->port->target->off_fabric)
		return value_foreign_text(value, port_text(fetch, instance->port, "link_layer"));
	return value_text(value, "InfiniBand");
}

GETTER(get_number)
{
	return value_number(value, instance->port->number);
}

GETTER(get_name)
{
	const struct target *target = instance->port->target;
	const char *name = metric->with.a      ? naming_node(fetch->core, target)
			   : target->described ? target->description
					       : NULL;

	return value_foreign_text(value,
				  name ? name : device_text(fetch, instance->port, "node_desc"));
}

GETTER(get_type)
{
	uint64_t type = instance->port->target->node.type;
	const char *text = type ? NULL : device_text(fetch, instance->port, "node_type");

	return (type || (text && sysfs_parse_leading(text, &type))) &&
	       value_text(value, node_type_text((unsigned)type));
}

enum { PEER_GUID, PEER_NUMBER, PEER_NODE, PEER_INSTANCE };

GETTER(get_peer)
{
	const struct port *peer = instance->port->peer;

	if (!peer)
		return false;
	switch (metric->with.a) {
	case PEER_GUID:
		snprintf(value->buffer, sizeof(value->buffer), "0x%016" PRIx64, peer->target->guid);
		return value_text(value, value->buffer);
	case PEER_NUMBER:
		return value_number(value, peer->number);
	case PEER_NODE:
		return value_foreign_text(value, naming_node(fetch->core, peer->target));
	default:
		return value_text(value, naming_port(fetch->core, peer, value->buffer));
	}
}

static bool by_sysfs(const struct port *port)
{
	return port_local(port) && !origin_reads_counters(port->target->self);
}

GETTER(get_reachable)
{
	const struct port *port = instance->port;
	const struct target *target = port->target;

	if (by_sysfs(port))
		return value_number(value, port_file(&fetch->errand, port_local(port), "state",
						     sysfs_read_text, fetch->shared_since) != NULL);
	return target->seen && value_number(value, !target->failures && !port->absent);
}

GETTER(get_age)
{
	usec_t at = port_counted_at(instance->port);
	uint64_t total;

	/* Nothing reads sysfs in the background, and its order in the fetch must not matter. */
	if (by_sysfs(instance->port) && counter_value(fetch, instance->port, C_XMT_BYTES, &total))
		at = port_counted_at(instance->port);
	value->real = usec_seconds(usec_max(fetch->answered_at - at, 0));
	return at;
}

GETTER(get_source)
{
	const struct pma *pma = &instance->port->target->pma;

	if (by_sysfs(instance->port))
		return value_text(value, "sysfs");
	return pma->known && !instance->port->absent &&
	       value_text(value, pma->caps & CAP_WIDE_TRAFFIC ? "extended" : "basic");
}

GETTER(get_select)
{
	const struct port *port = instance->port;

	return !by_sysfs(port) && port->read_at[GROUP_TRAFFIC] >= fetch->since &&
	       value_number(value, metric->with.a ? port->counter_select : port->port_select);
}

enum { RESETS, FOREIGN_RESETS, SATURATIONS, SATURATED };

GETTER(get_bookkeeping)
{
	struct port *port = instance->port;
	uint64_t total;

	if (by_sysfs(port))
		for (enum counter counter = 0; counter <= C_XMT_WAIT; counter++)
			counter_value(fetch, port, counter, &total);
	if (metric->with.a == SATURATED) {
		usec_t since = by_sysfs(port) ? fetch->shared_since : fetch->since;

		return port_counted_at(port) >= since &&
		       value_number(value, port_pegged_count(port, since));
	}

	const uint32_t counts[] = { port->resets, port->foreign_resets, port->saturations };

	return port_counted_at(port) && value_number(value, counts[metric->with.a]);
}

enum { REPLIES, TIMEOUTS, RTT_TOTAL, RTT_MIN, RTT_MAX };

GETTER(get_mad)
{
	const struct mad_stats *stats = &instance->port->target->stats;
	const uint64_t numbers[] = { stats->replies, stats->timeouts, (uint64_t)stats->rtt_total,
				     (uint64_t)stats->rtt_min, (uint64_t)stats->rtt_max };

	return (stats->replies || (stats->timeouts && metric->with.a < RTT_MIN)) &&
	       value_number(value, numbers[metric->with.a]);
}

/* clang-format off */
#define TRAFFIC BIT(GROUP_TRAFFIC)
#define LAST_PEER " A port that is down keeps its last peer."
#define TO_THE_NODE " All ports of a switch share one value."

const struct metric metrics_port[] = {
	{ "port.guid", 0, 7, PORTS, LABEL_GUID, 0, get_guid, { 0 },
	  "port GUID",
	  "What a config line lists a port by. All ports of a switch share one." },
	{ "port.link_layer", 0, 30, PORTS, LABEL_TEXT, 0, get_link_layer, { 0 },
	  "link layer",
	  "InfiniBand, or Ethernet for RoCE and iWARP." },
	{ "port.node_desc", 0, 33, PORTS, LABEL_TEXT, 0, get_name, { 0 },
	  "description of the port's node",
	  "As the node gives it, with '?' for each byte that is not printable." },
	{ "port.select", 1, 20, PORTS, LABEL_64, TRAFFIC, get_select, { 0 },
	  "PortSelect of the latest counter reply",
	  "A detail of the protocol. For the port's number use infiniband.port.number." },
	{ "port.counter_select", 1, 21, PORTS, LABEL_64, TRAFFIC, get_select, { .a = true },
	  "CounterSelect of the latest counter reply",
	  "A detail of the protocol, usually 0." },

	{ "port.number", 10, 0, PORTS, LABEL_U32, 0, get_number, { 0 },
	  "number of the port on its node",
	  "Ports count from 1. Port 0 is a switch's own management port." },
	{ "port.node_name", 10, 1, PORTS, LABEL_TEXT, 0, get_name, { .a = true },
	  "name of the port's node",
	  "From the node-name-map, or else the node's own description." },
	{ "port.node_type", 10, 2, PORTS, LABEL_TEXT, 0, get_type, { 0 },
	  "kind of the port's node",
	  "CA, Switch, Router, iWARP RNIC or Unknown." },
	{ "port.reachable", 10, 3, PORTS, STATE_U32, TRAFFIC, get_reachable, { 0 },
	  "1 if the port answered when last visited, else 0",
	  "While it is 0 the port's counters have no values, and the agent's log gives the cause. Nothing that the hardware still holds is lost." },
	{ "port.age", 10, 4, PORTS, STATE_SECONDS, 0, get_age, { 0 },
	  "time since the port's counters were last read",
	  "Near 0 if this fetch read them, and up to one interval if they come from the rolling sweep. A value that keeps rising means that the port does not answer or the sweep cannot keep up." },
	{ "port.source", 10, 5, PORTS, STATE_TEXT, 0, get_source, { 0 },
	  "where the traffic counters come from",
	  "extended for 64-bit counters, basic for 32-bit ones that need resets, or sysfs for a local port that cannot take MADs." },
	{ "port.counters.resets", 10, 6, PORTS, COUNT_U64, NEEDS_ALL_COUNTERS, get_bookkeeping, { .a = RESETS },
	  "resets of hardware counters by this agent",
	  "It rises when a narrow counter passes its mark in infiniband.control.hiwat. Totals go on across a reset, less whatever falls in the round trip before it." },
	{ "port.counters.foreign_resets", 10, 7, PORTS, COUNT_U64, NEEDS_ALL_COUNTERS, get_bookkeeping, { .a = FOREIGN_RESETS },
	  "resets of hardware counters by others",
	  "It rises when another tool clears the counters, or the node restarts. The totals then lack what was counted between the last reading and the reset." },
	{ "port.counters.saturations", 10, 8, PORTS, COUNT_U64, NEEDS_ALL_COUNTERS, get_bookkeeping, { .a = SATURATIONS },
	  "times a hardware counter was found at its maximum",
	  "Each rise means that more happened than a total shows." },
	{ "port.counters.saturated", 10, 9, PORTS, STATE_COUNT, NEEDS_ALL_COUNTERS, get_bookkeeping, { .a = SATURATED },
	  "hardware counters at their maximum now",
	  "Their totals stand still until they are reset. For discovered ports, allow that with \"reset all\" in the config, or clear them with perfquery -R." },

	{ "port.peer.guid", 13, 0, PORTS, LABEL_TEXT, 0, get_peer, { .a = PEER_GUID },
	  "port GUID at the other end of the cable",
	  "As 0x and 16 digits." LAST_PEER },
	{ "port.peer.number", 13, 1, PORTS, LABEL_U32, 0, get_peer, { .a = PEER_NUMBER },
	  "port number at the other end of the cable",
	  "Counted from 1." LAST_PEER },
	{ "port.peer.node_name", 13, 2, PORTS, LABEL_TEXT, 0, get_peer, { .a = PEER_NODE },
	  "name of the node at the other end of the cable",
	  "From the node-name-map, or else that node's own description." LAST_PEER },
	{ "port.peer.instance", 13, 3, PORTS, LABEL_TEXT, 0, get_peer, { .a = PEER_INSTANCE },
	  "instance name of the other end of the cable",
	  "No value if that port is not monitored, here or by another shard." LAST_PEER },

	{ "port.mad.replies", 15, 0, PORTS, COUNT_U64, TRAFFIC, get_mad, { .a = REPLIES },
	  "replies from the port's node",
	  "It rises with every query that is answered." TO_THE_NODE },
	{ "port.mad.timeouts", 15, 1, PORTS, COUNT_U64, TRAFFIC, get_mad, { .a = TIMEOUTS },
	  "queries to the port's node that went unanswered",
	  "Each try counts. If it rises while replies do too, the path loses packets or the node is overloaded." TO_THE_NODE },
	{ "port.mad.rtt.total", 15, 2, PORTS, COUNT_MICROSECONDS, TRAFFIC, get_mad, { .a = RTT_TOTAL },
	  "sum of the round-trip times to the port's node",
	  "Its rise over the rise of infiniband.port.mad.replies is the mean round trip, which includes the time that the node takes to answer." TO_THE_NODE },
	{ "port.mad.rtt.min", 15, 3, PORTS, STATE_MICROSECONDS, TRAFFIC, get_mad, { .a = RTT_MIN },
	  "shortest round trip to the port's node",
	  "Since the agent started." TO_THE_NODE },
	{ "port.mad.rtt.max", 15, 4, PORTS, STATE_MICROSECONDS, TRAFFIC, get_mad, { .a = RTT_MAX },
	  "longest round trip to the port's node",
	  "Since the agent started. If it rises towards infiniband.control.query_timeout, raise that." TO_THE_NODE },
	{ 0 }
};
/* clang-format on */
