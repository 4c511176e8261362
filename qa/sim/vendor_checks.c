/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What makes a vendor MAD harmless, even to firmware that reads more of it than the model does. */
#include <inttypes.h>

#include "sim.h"

#define NVIDIA 0x2c9
#define GENERAL_INFO 0x0017
#define REGISTER_ACCESS 0x0051
/* After the header and the vendor key come a block's number, and then the register. */
#define DATA_AT 32
#define REGISTER_AT 36

/* The bits of a register's first two words that choose what is read. Any other may act. */
static const struct selector {
	uint16_t id;
	uint64_t bits;
} selectors[] = {
	{ 0x5002, 0x00ff000000000000 }, /* PMLP: the chip's port */
	{ 0x500a, 0x00ff000000000000 }, /* PLIB: the same */
	{ 0x5008, 0x00ff403f00000000 }, /* PPCNT: port, its numbering, group */
	{ 0x5031, 0x00ff4000200000ff }, /* PDDR: port, its numbering, unit of power, page */
	{ 0x9001, 0 }, /* MFCR */
	{ 0x9003, 0x0f00000000000000 }, /* MFSM: fan */
	{ 0x9007, 0 }, /* FORE */
	{ 0x900a, 0 }, /* MTMP: the chip is sensor 0 */
};

static const struct selector *selector_of(uint64_t id)
{
	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++)
		if (selectors[i].id == id)
			return &selectors[i];
	return NULL;
}

static void check_bits(struct sim *sim, const uint8_t *mad)
{
	uint64_t attribute = sim_get(mad + 16, 2), modifier = sim_get(mad + 20, 4);
	const struct selector *selector = selector_of(modifier);
	uint8_t allowed[MAD_BYTES] = { 0 };

	if (attribute == REGISTER_ACCESS && selector)
		sim_put(allowed + REGISTER_AT, 8, selector->bits);
	else if (attribute != GENERAL_INFO || modifier)
		sim_violate(sim, "a vendor MAD for attribute %#" PRIx64 ", modifier %#" PRIx64,
			    attribute, modifier);
	for (unsigned i = DATA_AT; i < MAD_BYTES; i++)
		if (mad[i] & ~allowed[i])
			sim_violate(sim, "a vendor MAD with a stray bit: byte %u is %#x", i,
				    mad[i]);
}

/* The agent cannot know at once that a LID has moved, so only a node that kept its own counts. */
static struct sim_node *addressee(struct sim *sim, const struct packet *packet)
{
	struct sim_port *end = sim_route(sim->locals.at[packet->via->index]->port, packet->to.lid);

	return end && end->lid_changed_at <= SIM_EPOCH ? end->node : NULL;
}

struct sim_node *sim_check_vendor_send(struct sim *sim, const struct packet *packet)
{
	struct sim_node *node = addressee(sim, packet);

	if (packet->mad[3] != 0x01)
		sim_violate(sim, "a vendor MAD that is no Get");
	check_bits(sim, packet->mad);
	if (!node)
		return NULL;
	if (node->vendor.id != NVIDIA)
		sim_violate(sim, "a vendor MAD to %s, which is another vendor's",
			    node->description);
	if (node->vendor.no_registers && sim_get(packet->mad + 16, 2) == REGISTER_ACCESS)
		sim_violate(sim, "a register asked of %s, which offers none", node->description);
	ARRAY_FOREACH(flight, sim->flights)
		if (flight->vendor_node == node && flight->deadline > sim->now)
			sim_violate(sim, "a second vendor MAD in flight to %s", node->description);
	return node;
}
