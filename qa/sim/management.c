/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Subnet management: each node's own agent, and the subnet administrator. */
#include <string.h>

#include "sim.h"

#define SMP_DATA 64
#define SA_DATA 56
#define SA_NO_RECORDS 0x0300
#define SM_MASTER 3
/* OpenSM on ibsim sends about this many SMPs in a heavy sweep, and at more than twice this rate. */
#define HEAVY_SMPS_A_PORT 4
#define HEAVY_SMP_TIME 100
#define LIGHT_SWEEP_PERIOD (10 * SEC)

static void put_node_info(uint8_t *data, struct sim_port *entry)
{
	const struct sim_node *node = entry->node;

	data[0] = data[1] = 1;
	data[2] = node->type;
	data[3] = node->port_count;
	sim_put(data + 4, 8, node->guid);
	sim_put(data + 12, 8, node->guid);
	sim_put(data + 20, 8, sim_end(entry)->guid);
	sim_put(data + 30, 2, node->device);
	data[36] = entry->number;
	sim_put(data + 37, 3, node->vendor.id);
}

static void put_speeds(uint8_t *data, const struct sim_port *port)
{
	/* clang-format off */
	static const struct {
		uint8_t basic, extended, xdr;
	} codes[SPEEDS] = {
		[SPEED_SDR] = { 1, 0, 0 }, [SPEED_DDR] = { 2, 0, 0 }, [SPEED_QDR] = { 4, 0, 0 },
		[SPEED_FDR10] = { 4, 0, 0 }, [SPEED_FDR] = { 4, 1, 0 }, [SPEED_EDR] = { 4, 2, 0 },
		[SPEED_HDR] = { 4, 4, 0 }, [SPEED_NDR] = { 0, 8, 0 }, [SPEED_XDR] = { 0, 0, 1 },
	};
	/* clang-format on */
	static const uint8_t widths[] = { [1] = 1, [4] = 2, [8] = 4, [12] = 8, [2] = 16 };

	for (unsigned lanes = 1; lanes <= sim_enabled_lanes(port); lanes++)
		data[29] |= widths[lanes];
	data[30] = 1 | 2 | 16;
	data[31] = widths[port->lanes];
	data[35] = (uint8_t)(codes[port->speed].basic << 4);
	data[62] = (uint8_t)(codes[port->speed].extended << 4);
	data[56] = (uint8_t)(codes[port->speed].xdr << 5);
	for (unsigned speed = SPEED_SDR; speed <= port->best_speed; speed++) {
		data[32] |= (uint8_t)(codes[speed].basic << 4);
		data[62] |= codes[speed].extended;
		data[56] |= (uint8_t)(codes[speed].xdr << 3);
	}
	for (unsigned speed = SPEED_SDR; speed <= sim_enabled_speed(port); speed++) {
		data[35] |= codes[speed].basic;
		data[63] |= codes[speed].extended;
		data[56] |= codes[speed].xdr;
	}
	/* The code for "extended speeds are disabled". */
	if (!data[63] && port->best_speed >= SPEED_FDR)
		data[63] = 30;
}

static void put_port_info(uint8_t *data, const struct sim_port *port)
{
	const struct sim_node *node = port->node;
	const struct sim_port *manager = node->sim->manager[node->subnet].port;
	const struct sim_port *end = node->type == NODE_SWITCH ? node->port : port;
	bool up = port->peer || !port->number;

	/* A switch's other ports leave these blank. */
	if (port == end) {
		sim_put(data + 8, 8, SIM_PREFIX + node->subnet);
		sim_put(data + 16, 2, port->lid);
		sim_put(data + 18, 2, manager ? manager->lid : 0);
		sim_put(data + 20, 4, 1 << 14 | 1 << 15 | (port->sm ? 1 << 1 : 0));
		sim_put(data + 60, 2, 1 << 1 | 1 << 4 | 1 << 5 | 1 << 10 | 1 << 11 | 1 << 12);
		data[34] = node->lmc;
	}
	put_speeds(data, port);
	data[32] |= !up ? 1 : end->lid && !port->inactive ? 4 : 2;
	data[33] = up ? 0x50 : 0x20;
	data[36] = (uint8_t)((port->mtu_code ? port->mtu_code : 5) << 4);
	data[41] = 5;
	data[43] = (uint8_t)((port->vls_code ? port->vls_code : 3) << 4); /* four data lanes */
}

static const struct sim_manager *manager_at(struct sim_port *entry)
{
	const struct sim_manager *manager = &entry->node->sim->manager[entry->node->subnet];

	return manager->port == sim_end(entry) ? manager : NULL;
}

static uint32_t heavy_smps(const struct sim *sim)
{
	usec_t sent = sim->heavy_sweep_at ? (sim->now - sim->heavy_sweep_at) / HEAVY_SMP_TIME : 0;

	return (uint32_t)usec_min(sent, (usec_t)HEAVY_SMPS_A_PORT * sim->ports);
}

void sim_begin_heavy_sweep(struct sim *sim)
{
	sim->manager_smps += heavy_smps(sim);
	sim->heavy_sweep_at = sim->hides_sweeps ? 0 : sim->now;
}

static void put_sm_info(uint8_t *data, const struct sim_port *end)
{
	struct sim *sim = end->node->sim;
	uint64_t light_smps =
		(uint64_t)((sim->now - SIM_EPOCH) / LIGHT_SWEEP_PERIOD) * sim->switches;

	sim_put(data, 8, end->guid);
	sim_put(data + 8, 8, sim->sm_key);
	sim_put(data + 16, 4, ++sim->manager_smps + light_smps + heavy_smps(sim));
	data[20] = (uint8_t)(end == sim->manager[end->node->subnet].port && end->sm != SM_STANDS_BY
				     ? 14 << 4 | SM_MASTER
				     : 5 << 4 | end->sm);
}

static unsigned serve_node(struct sim_port *entry, unsigned attribute, unsigned number,
			   uint8_t *data)
{
	struct sim_node *node = entry->node;

	if (attribute == 0x12 || attribute == 0x19)
		return sim_serve_table(node, attribute, number, data);
	if (number > node->port_count)
		return STATUS_BAD_VALUE;

	const struct sim_port *port =
		number || node->type == NODE_SWITCH ? &node->port[number] : entry;

	switch (attribute) {
	case 0x10:
		memcpy(data, node->description, strlen(node->description));
		return 0;
	case 0x11:
		put_node_info(data, entry);
		return 0;
	case 0x15:
		put_port_info(data, port);
		return 0;
	case 0x20:
		if (!manager_at(entry) && !sim_end(entry)->sm)
			return STATUS_NO_ATTRIBUTE;
		put_sm_info(data, sim_end(entry));
		return 0;
	case 0x33:
		data[3] = 1;
		data[5] = port->low_latency ? 3 : port->rs_fec ? 2 : 1;
		return 0;
	case 0xff90:
		data[7] = port->best_speed >= SPEED_FDR10;
		data[11] = sim_enabled_speed(port) >= SPEED_FDR10;
		data[15] = port->speed == SPEED_FDR10;
		return 0;
	default:
		return STATUS_NO_ATTRIBUTE;
	}
}

/* The port at which a directed route ends. */
static struct sim_port *follow(const struct sim_local *local, const uint8_t *mad)
{
	struct sim_port *at = local->port;

	for (unsigned hop = 1; at && hop <= mad[7]; hop++) {
		uint8_t out = mad[128 + hop];

		if (at->node->type == NODE_SWITCH) {
			at = out && out <= at->node->port_count ? at->node->port[out].peer : NULL;
			continue;
		}
		if (hop == 1 && out != local->smi_port)
			sim_violate(at->node->sim, "a directed route leaves by port %u", out);
		at = hop == 1 ? at->peer : NULL;
	}
	return at;
}

bool sim_answer_smp(struct sim_packet *packet, struct sim_node **node)
{
	const struct sim_local *local = packet->local;
	uint8_t *mad = packet->mad;
	bool direct = mad[1] == 0x81;
	struct sim_port *entry =
		direct ? follow(local, mad) : sim_route(local->port, packet->to.lid);
	unsigned number = (unsigned)sim_get(mad + 20, 4);

	if (!entry)
		return false;
	if (entry->node->mkey && entry->node->mkey != sim_get(mad + 24, 8)) {
		sim_end(entry)->bad_keys++;
		if (entry->node->sim->trace)
			fprintf(entry->node->sim->trace, "%11s wrong key for %s\n", "",
				entry->node->description);
		return false;
	}
	entry->node->sim->manager_queries += sim_get(mad + 16, 2) == 0x20;
	/* The port hands SMInfo to the manager's process, and nothing answers in its place. */
	if (sim_get(mad + 16, 2) == 0x20 &&
	    (manager_at(entry) ? !manager_at(entry)->running : sim_end(entry)->sm == SM_HANGS))
		return false;
	if (direct && !mad[7] && entry->node->type != NODE_SWITCH && number)
		number = number == local->smi_port ? entry->number : UINT8_MAX;
	*node = entry->node;

	unsigned status = serve_node(entry, (unsigned)sim_get(mad + 16, 2), number, mad + SMP_DATA);

	sim_put(mad + 4, 2, status | (direct ? 0x8000 : 0));
	return true;
}

static unsigned serve_path(struct sim_port *manager, uint8_t *record)
{
	if (sim_get(record + 8, 8) != SIM_PREFIX + manager->node->subnet)
		return 0x0500;
	ARRAY_FOREACH(node, manager->node->sim->nodes) {
		struct sim_port *first = (*node)->port;

		for (struct sim_port *end = first; end <= first + (*node)->port_count; end++) {
			if (end->guid == sim_get(record + 16, 8) && end->lid &&
			    sim_connected(manager, end)) {
				sim_put(record + 40, 2, end->lid);
				return 0;
			}
		}
	}
	return SA_NO_RECORDS;
}

static unsigned serve_record(struct sim_port *manager, unsigned attribute, uint8_t *record)
{
	struct sim_port *end = sim_route(manager, (uint16_t)sim_get(record, 2));

	if (!end || record[2] > end->node->port_count)
		return SA_NO_RECORDS;
	if (attribute == 0x18) {
		if (end != manager)
			return SA_NO_RECORDS;
		put_sm_info(record + 4, end);
		return 0;
	}
	if (attribute == 0x11) {
		put_node_info(record + 4, end);
		memcpy(record + 44, end->node->description, strlen(end->node->description));
		return 0;
	}

	struct sim_port *port = &end->node->port[record[2]];

	if (sim_end(port) != end || (attribute == 0x20 && !port->peer))
		return SA_NO_RECORDS;
	if (attribute == 0x12) {
		put_port_info(record + 4, port);
		/* PortState: Down for Active, and the other way round. */
		if (port->node->sim->now - port->link_changed_at < port->node->sim->sa_lag)
			record[4 + 32] = (uint8_t)((record[4 + 32] & 0xf0) | (port->peer ? 1 : 4));
	} else {
		record[3] = port->peer->number;
		sim_put(record + 4, 2, sim_end(port->peer)->lid);
	}
	return 0;
}

bool sim_has_sa(const struct sim_port *end)
{
	const struct sim_manager *manager = &end->node->sim->manager[end->node->subnet];

	return manager->port == end && manager->running;
}

bool sim_answer_sa(struct sim_port *end, struct sim_packet *packet)
{
	unsigned attribute = (unsigned)sim_get(packet->mad + 16, 2);
	uint8_t *record = packet->mad + SA_DATA;

	end->node->sim->manager_queries++;
	if (!sim_has_sa(end) || (end->node->sim->selective_sa && attribute != 0x35))
		return false;
	sim_put(packet->mad + 4, 2,
		attribute == 0x35 ? serve_path(end, record) : serve_record(end, attribute, record));
	return true;
}
