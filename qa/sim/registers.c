/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's counters, and the performance agent that serves and clears them. */
#include <string.h>

#include "sim.h"

#define DATA 64
#define REDIRECT_QP 7

enum {
	CLASS_INFO = 0x01,
	BASIC = 0x12,
	RCV = 0x15,
	XMT = 0x16,
	VL = 0x1c,
	WIDE = 0x1d,
	FEC = 0x1f
};

struct layout {
	uint8_t attribute, byte, bits;
	uint8_t clear; /* the bit of CounterSelect; from 16, of CounterSelect2 */
	uint8_t wide_byte;
};

/* clang-format off */
static const struct layout main_layouts[] = {
	[C_ERR_SYM]        = { BASIC,  4, 16,  0,  72 },
	[C_LINK_RECOVERS]  = { BASIC,  6,  8,  1,  80 },
	[C_LINK_DOWNED]    = { BASIC,  7,  8,  2,  88 },
	[C_ERR_RCV]        = { BASIC,  8, 16,  3,  96 },
	[C_ERR_PHYSRCV]    = { BASIC, 10, 16,  4, 104 },
	[C_ERR_SWITCH_REL] = { BASIC, 12, 16,  5, 112 },
	[C_XMT_DISCARDS]   = { BASIC, 14, 16,  6, 120 },
	[C_ERR_XMTCONSTR]  = { BASIC, 16,  8,  7, 128 },
	[C_ERR_RCVCONSTR]  = { BASIC, 17,  8,  8, 136 },
	[C_ERR_LOCALINTEG] = { BASIC, 19,  4,  9, 144 },
	[C_ERR_EXCESS_OVR] = { BASIC, 19,  4, 10, 152 },
	[C_QP1_DROP]       = { BASIC, 20, 16, 17, 176 },
	[C_VL15_DROPPED]   = { BASIC, 22, 16, 11, 160 },
	[C_XMT_BYTES]      = { BASIC, 24, 32, 12,   8 },
	[C_RCV_BYTES]      = { BASIC, 28, 32, 13,  16 },
	[C_XMT_PKTS]       = { BASIC, 32, 32, 14,  24 },
	[C_RCV_PKTS]       = { BASIC, 36, 32, 15,  32 },
	[C_XMT_WAIT]       = { BASIC, 40, 32, 16, 168 },
	[C_XMT_UPKTS]      = { WIDE,   0, 32,  0,  40 },
	[C_RCV_UPKTS]      = { WIDE,   0, 32,  0,  48 },
	[C_XMT_MPKTS]      = { WIDE,   0, 32,  0,  56 },
	[C_RCV_MPKTS]      = { WIDE,   0, 32,  0,  64 },
	[C_RCV_LOCAL_PHY_ERR]     = { RCV,  4, 16, 0, 0 },
	[C_RCV_MALFORMED_PKT_ERR] = { RCV,  6, 16, 1, 0 },
	[C_RCV_BUF_OVR_ERR]       = { RCV,  8, 16, 2, 0 },
	[C_RCV_DLID_MAP_ERR]      = { RCV, 10, 16, 3, 0 },
	[C_RCV_VL_MAP_ERR]        = { RCV, 12, 16, 4, 0 },
	[C_RCV_LOOPING_ERR]       = { RCV, 14, 16, 5, 0 },
	[C_XMT_INACT_DISC]        = { XMT,  4, 16, 0, 0 },
	[C_XMT_NEIGH_MTU_DISC]    = { XMT,  6, 16, 1, 0 },
	[C_XMT_SW_LIFE_DISC]      = { XMT,  8, 16, 2, 0 },
	[C_XMT_SW_HOL_DISC]       = { XMT, 10, 16, 3, 0 },
	[C_FEC_CORR_BLOCK]   = { FEC, 140, 32, 0, 0 },
	[C_FEC_UNCORR_BLOCK] = { FEC, 144, 32, 0, 0 },
	[C_FEC_CORR_SYMBOL]  = { FEC, 148, 32, 0, 0 },
};
/* clang-format on */

_Static_assert(COUNTERS == C_FEC_UNCORR_LANE + LANE_COUNT, "layout_of() knows every counter");

static struct layout layout_of(unsigned c)
{
	if (c >= C_FEC_UNCORR_LANE)
		return (struct layout){ FEC, (uint8_t)(92 + 4 * (c - C_FEC_UNCORR_LANE)), 32, 0,
					0 };
	if (c >= C_FEC_CORR_LANE)
		return (struct layout){ FEC, (uint8_t)(44 + 4 * (c - C_FEC_CORR_LANE)), 32, 0, 0 };
	if (c >= C_VL_WAIT && c < C_FEC_CORR_BLOCK)
		return (struct layout){ VL, (uint8_t)(4 + 2 * (c - C_VL_WAIT)), 16,
					(uint8_t)(c - C_VL_WAIT), 0 };
	return main_layouts[c];
}

static uint32_t caps_of(const struct sim_port *port)
{
	return port->node->no_class_info ? 0 : port->node->pm_caps;
}

bool sim_has(const struct sim_port *port, enum counter counter)
{
	uint8_t attribute = layout_of(counter).attribute;

	if (attribute == WIDE)
		return caps_of(port) & PM_EXTENDED;
	if (counter == C_XMT_WAIT || counter == C_QP1_DROP)
		return caps_of(port) & (counter == C_XMT_WAIT ? PM_WAIT : PM_QP1);
	if (attribute != BASIC && port->node->optional != OPTIONAL_SERVED)
		return false;
	return attribute != FEC ||
	       (port->speed >= SPEED_FDR && port->rs_fec == (counter < C_FEC_CORR_LANE));
}

bool sim_is_wide(const struct sim_port *port, enum counter counter)
{
	uint8_t byte = layout_of(counter).wide_byte;

	return byte &&
	       caps_of(port) & (byte < 72 ? PM_EXTENDED | PM_EXTENDED_NO_CASTS : PM_WIDE_ERRORS);
}

uint64_t sim_narrow_max(enum counter counter)
{
	return (1ULL << layout_of(counter).bits) - 1;
}

void sim_count(struct sim_port *port, enum counter counter, uint64_t amount)
{
	struct sim_counter *c = &port->counter[counter];
	uint64_t max = sim_narrow_max(counter);

	if (!sim_has(port, counter))
		return;
	c->truth += amount;
	c->wide += amount;
	c->narrow += amount;
	c->changed_at = port->node->sim->now;
	c->spoilt |= !sim_is_wide(port, counter) &&
		     (c->narrow > max || (c->cleared_from && c->narrow >= c->cleared_from));
	c->narrow = c->narrow > max ? max : c->narrow;
}

void sim_catch_up(struct sim_port *port)
{
	double seconds = usec_seconds(port->node->sim->now - port->flowed_at);

	port->flowed_at = port->node->sim->now;
	BITS_FOREACH(c, port->peer && !port->inactive ? port->flowing : 0) {
		struct sim_counter *counter = &port->counter[c];
		double due = counter->fraction + counter->rate * seconds;
		uint64_t whole = (uint64_t)due;

		counter->fraction = due - (double)whole;
		if (whole)
			sim_count(port, c, whole);
	}
}

void sim_flow(struct sim_port *port, enum counter counter, double rate)
{
	sim_catch_up(port);
	port->counter[counter].rate = rate;
	port->flowing |= BIT(counter);
}

void sim_clear(struct sim_port *port, enum counter counter)
{
	struct sim_counter *c = &port->counter[counter];

	sim_catch_up(port);
	c->narrow = c->wide = 0;
	c->spoilt = true;
	port->node->cleared_at = port->node->sim->now;
}

void sim_clear_node(struct sim_node *node)
{
	SIM_FOREACH_PORT(port, node)
		for (enum counter c = 0; c < COUNTERS; c++)
			sim_clear(port, c);
}

static void note_error_reading(struct sim_port *port)
{
	port->error_readings++;
	port->errors_read_at = port->node->sim->now;
}

static void put_narrow(uint8_t *data, enum counter counter, uint64_t value)
{
	struct layout layout = layout_of(counter);

	if (layout.bits == 4)
		data[layout.byte] |= (uint8_t)(counter == C_ERR_LOCALINTEG ? value << 4 : value);
	else
		sim_put(data + layout.byte, layout.bits / 8, value);
}

static void serve(struct sim_port *port, unsigned attribute, uint8_t *data, bool is_get)
{
	unsigned end = attribute == BASIC || attribute == WIDE ? C_RCV_LOCAL_PHY_ERR : COUNTERS;

	for (enum counter c = 0; c < end; c++) {
		struct sim_counter *counter = &port->counter[c];
		struct layout layout = layout_of(c);

		if (attribute == WIDE && sim_is_wide(port, c)) {
			sim_put(data + layout.wide_byte, 8, counter->wide);
		} else if (attribute != WIDE && attribute == layout.attribute && sim_has(port, c)) {
			put_narrow(data, c, counter->narrow);
			counter->served = is_get ? counter->narrow : counter->served;
			if (is_get && ++counter->gets_since_set == 2)
				counter->cleared_from = 0;
		}
	}
	/* Under RS-FEC, the per-lane fields hold corrected symbols. */
	if (attribute == FEC && port->rs_fec)
		sim_put(data + 44, 4, port->counter[C_FEC_CORR_SYMBOL].narrow);
}

static void serve_sums(struct sim_node *node, uint8_t *data)
{
	SIM_FOREACH_PORT(port, node) {
		sim_catch_up(port);
		note_error_reading(port);
	}
	for (enum counter c = 0; c <= C_QP1_DROP; c++) {
		uint64_t sum = 0;

		SIM_FOREACH_PORT(port, node)
			sum += port->counter[c].narrow;
		put_narrow(data, c, sum < sim_narrow_max(c) ? sum : sim_narrow_max(c));
	}
}

static void clear_for_agent(struct sim_port *port, enum counter c, bool misdirected)
{
	struct sim *sim = port->node->sim;
	struct sim_counter *counter = &port->counter[c];

	if (!misdirected && (!port->may_be_reset || sim_is_wide(port, c)))
		sim_violate(sim, "%s:%u: a Set of %s, which %s", port->node->description,
			    port->number, counter_table[c].name,
			    port->may_be_reset ? "has a 64-bit twin" : "the config forbids");
	if (port->node->ignores_sets)
		return;
	if (sim_chance(sim, sim->racing))
		sim_count(port, c, 1 + sim_random(sim, 3));
	if (sim->disturbed) {
		counter->spoilt |= port->node->one_register || !sim_is_wide(port, c);
		port->node->cleared_at = sim->now;
	}
	counter->erased += sim_is_wide(port, c) ? 0 : counter->narrow - counter->served;
	counter->cleared_from = counter->served;
	counter->gets_since_set = 0;
	counter->narrow = counter->served = 0;
	counter->wide = port->node->one_register ? 0 : counter->wide;
}

static void set(struct sim_port *port, unsigned attribute, const struct sim_packet *packet)
{
	const uint8_t *data = packet->mad + DATA;
	uint64_t select =
		sim_get(data + 2, 2) | (attribute == BASIC ? (uint64_t)data[18] << 16 : 0);
	/* No protocol can stop a LID from moving between the identity check and the Set. */
	usec_t moved_at = sim_route(packet->local->port, packet->to.lid)->lid_changed_at;
	bool misdirected = moved_at && port->node->sim->now - moved_at < 5 * SEC;

	port->sets++;
	for (enum counter c = 0; c < COUNTERS; c++)
		if (layout_of(c).attribute == attribute && select >> layout_of(c).clear & 1)
			clear_for_agent(port, c, misdirected);
}

static unsigned serve_class_info(const struct sim_port *end, uint8_t *data, bool redirect)
{
	memset(data, 0, MAD_BYTES - DATA);
	data[0] = data[1] = 1;
	sim_put(data + 2, 2, end->node->pm_caps & 0xffff);
	sim_put(data + 4, 4, end->node->pm_caps >> 16 << 5 | 18);
	if (!redirect)
		return end->node->no_class_info ? STATUS_NO_ATTRIBUTE : 0;
	sim_put(data + 28, 2, end->lid);
	sim_put(data + 33, 3, REDIRECT_QP);
	sim_put(data + 36, 4, 0x80010000);
	return STATUS_REDIRECT;
}

static unsigned serve_port(struct sim_port *port, unsigned attribute, struct sim_packet *packet)
{
	struct sim_node *node = port->node;
	uint8_t *data = packet->mad + DATA;
	bool is_get = packet->mad[3] == 0x01;

	if (attribute == WIDE && !(caps_of(port) & (PM_EXTENDED | PM_EXTENDED_NO_CASTS)))
		return STATUS_NO_ATTRIBUTE;
	if (attribute != BASIC && attribute != WIDE) {
		node->optional_gets++;
		if (node->optional == OPTIONAL_REFUSED)
			return STATUS_NO_ATTRIBUTE;
		if (node->optional == OPTIONAL_AS_PORT_COUNTERS)
			attribute = BASIC;
	}
	sim_catch_up(port);
	if (attribute == BASIC || (attribute == WIDE && sim_is_wide(port, C_ERR_SYM)))
		note_error_reading(port);
	if (!is_get)
		set(port, attribute, packet);
	port->gets += is_get;
	memset(data + 4, 0, MAD_BYTES - DATA - 4);
	if (node->glitches)
		node->glitches--;
	else
		serve(port, attribute, data, is_get);
	return 0;
}

static unsigned answer(struct sim_port *end, struct sim_packet *packet)
{
	struct sim_node *node = end->node;
	unsigned attribute = (unsigned)sim_get(packet->mad + 16, 2);
	uint8_t *data = packet->mad + DATA, number = data[1];

	if (node->redirects && packet->to.qp != REDIRECT_QP)
		return serve_class_info(end, data, true);
	if (attribute == CLASS_INFO)
		return serve_class_info(end, data, false);
	if (number == 0xff && attribute == BASIC && caps_of(end) & PM_ALL_PORTS) {
		serve_sums(node, data);
		return 0;
	}
	if (!number || number > node->port_count)
		return STATUS_BAD_VALUE;
	return serve_port(&node->port[number], attribute, packet);
}

void sim_answer_pma(struct sim_port *end, struct sim_packet *packet)
{
	sim_put(packet->mad + 4, 2, answer(end, packet));
}
