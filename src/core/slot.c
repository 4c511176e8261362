/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The slot format of version 1. Numbers are little-endian. */
#include <string.h>

#include "core/core.h"

enum {
	AT_CHECKSUM = 0, /* of all that follows */
	AT_BANK = 4, /* counted from 1 */
	AT_PORT = 5,
	AT_TYPE = 6,
	AT_LINKED = 7,
	AT_GUID = 8,
	AT_STAMP = 16,
	AT_KNOWN = 24,
	AT_WIDE = 28,
	AT_SYSFS = 32,
	AT_SATURATED = 36,
	AT_CLEARING = 40,
	AT_TALLIES = 48,
	/* The main bank leaves room for what else is kept about a port. */
	AT_RESETS = 400,
	AT_FOREIGN_RESETS = 404,
	AT_SATURATIONS = 408,
	AT_PEER_PORT = 412,
	AT_PEER_GUID = 416,
	AT_BEST_BANDWIDTH = 424,
	AT_NODE_GUID = 432,
	AT_DESCRIPTION = 440,
};

#define TALLY_BYTES ((size_t)16)

_Static_assert(AT_TALLIES + C_RCV_LOCAL_PHY_ERR * TALLY_BYTES <= AT_RESETS,
	       "the main bank is full: put new counters in a new bank");
_Static_assert(AT_TALLIES + (COUNTERS - C_FEC_CORR_BLOCK) * TALLY_BYTES <= SLOT_BYTES,
	       "a bank fits in a slot");

static void put(uint8_t *at, size_t bytes, uint64_t value)
{
	for (size_t i = 0; i < bytes; i++)
		at[i] = (uint8_t)(value >> 8 * i);
}

static uint64_t get(const uint8_t *at, size_t bytes)
{
	uint64_t value = 0;

	while (bytes--)
		value = value << 8 | at[bytes];
	return value;
}

static uint32_t get32(const uint8_t *at)
{
	return (uint32_t)get(at, 4);
}

static uint32_t checksum(const uint8_t *slot)
{
	uint64_t hash = hash_bytes(slot + AT_BANK, SLOT_BYTES - AT_BANK);

	return (uint32_t)(hash ^ hash >> 32);
}

static void encode_port(uint8_t *slot, const struct port *port)
{
	const struct target *target = port->target;

	slot[AT_TYPE] = target->node.type;
	slot[AT_LINKED] = port->linked;
	put(slot + AT_RESETS, 4, port->resets);
	put(slot + AT_FOREIGN_RESETS, 4, port->foreign_resets);
	put(slot + AT_SATURATIONS, 4, port->saturations);
	if (port->peer) {
		slot[AT_PEER_PORT] = port->peer->number;
		put(slot + AT_PEER_GUID, 8, port->peer->target->guid);
	}
	put(slot + AT_BEST_BANDWIDTH, 8, port->best_bandwidth);
	put(slot + AT_NODE_GUID, 8, target->node.node_guid);
	memcpy(slot + AT_DESCRIPTION, target->description,
	       strnlen(target->description, DESCRIPTION_MAX));
}

void slot_encode(uint8_t slot[SLOT_BYTES], const struct port *port, enum bank_id id, int64_t stamp)
{
	const struct bank *bank = port->bank[id];

	memset(slot, 0, SLOT_BYTES);
	slot[AT_BANK] = (uint8_t)(id + 1);
	slot[AT_PORT] = port->number;
	put(slot + AT_GUID, 8, port->target->guid);
	put(slot + AT_STAMP, 8, (uint64_t)stamp);
	if (bank) {
		put(slot + AT_KNOWN, 4, bank->known);
		put(slot + AT_WIDE, 4, bank->wide);
		put(slot + AT_SYSFS, 4, bank->sysfs);
		put(slot + AT_SATURATED, 4, bank->saturated);
		put(slot + AT_CLEARING, 4, bank->clearing);
		for (size_t i = 0; i < bank_count(id); i++) {
			put(slot + AT_TALLIES + i * TALLY_BYTES, 8, bank->tally[i].total);
			put(slot + AT_TALLIES + i * TALLY_BYTES + 8, 8, bank->tally[i].last);
		}
	}
	if (id == BANK_MAIN)
		encode_port(slot, port);
	put(slot + AT_CHECKSUM, 4, checksum(slot));
}

enum slot_state slot_inspect(const uint8_t slot[SLOT_BYTES], int64_t *stamp)
{
	if (!slot[0] && !memcmp(slot, slot + 1, SLOT_BYTES - 1))
		return SLOT_EMPTY;
	*stamp = (int64_t)get(slot + AT_STAMP, 8);
	if (get32(slot + AT_CHECKSUM) != checksum(slot) || !slot[AT_BANK] ||
	    slot[AT_BANK] > BANKS || slot[AT_PORT] == ALL_PORTS || slot[AT_TYPE] > NODE_ROUTER ||
	    (slot[AT_BANK] == BANK_MAIN + 1 && slot[AT_PEER_PORT] == ALL_PORTS))
		return SLOT_DAMAGED;
	return SLOT_GOOD;
}

static void restore_bank(struct bank *bank, const uint8_t *slot)
{
	const struct {
		uint32_t *set;
		size_t at;
	} sets[] = { { &bank->known, AT_KNOWN },
		     { &bank->wide, AT_WIDE },
		     { &bank->sysfs, AT_SYSFS },
		     { &bank->saturated, AT_SATURATED },
		     { &bank->clearing, AT_CLEARING } };

	BITS_FOREACH(i, get32(slot + AT_KNOWN) & (BIT(bank_count(bank->id)) - 1)) {
		const uint8_t *at = slot + AT_TALLIES + i * TALLY_BYTES;
		struct tally saved = { get(at, 8), get(at + 8, 8) };

		if (bank->known & BIT(i) && bank->tally[i].total >= saved.total)
			continue;
		bank->tally[i] = saved;
		for (size_t s = 0; s < ARRAY_SIZE(sets); s++)
			*sets[s].set =
				(*sets[s].set & ~BIT(i)) | (get32(slot + sets[s].at) & BIT(i));
	}
}

static void raise_to(uint32_t *count, uint32_t saved)
{
	if (saved > *count)
		*count = saved;
}

static void restore_port(struct fabric *fabric, struct port *port, const uint8_t *slot)
{
	struct target *target = port->target;
	uint64_t peer_guid = get(slot + AT_PEER_GUID, 8);

	raise_to(&port->resets, get32(slot + AT_RESETS));
	raise_to(&port->foreign_resets, get32(slot + AT_FOREIGN_RESETS));
	raise_to(&port->saturations, get32(slot + AT_SATURATIONS));
	port->linked |= slot[AT_LINKED] != 0;
	if (!port->peer && peer_guid) {
		port->peer =
			fabric_port(fabric, fabric_target(fabric, peer_guid), slot[AT_PEER_PORT]);
		port->best_bandwidth = get(slot + AT_BEST_BANDWIDTH, 8);
	}
	/* Enough to name a node that is down; a visit asks again before it relies on any of it. */
	if (!target->node.type && slot[AT_TYPE]) {
		target->node.type = slot[AT_TYPE];
		target->node.node_guid = get(slot + AT_NODE_GUID, 8);
		wire_description(slot + AT_DESCRIPTION, target->description);
		target->described = target->description[0] || port->linked;
	}
}

bool slot_restore(struct core *core, const uint8_t slot[SLOT_BYTES], uint32_t place)
{
	struct target *target = fabric_target(&core->fabric, get(slot + AT_GUID, 8));
	struct port *port = fabric_port(&core->fabric, target, slot[AT_PORT]);
	enum bank_id id = slot[AT_BANK] - 1U;

	if (port->place[id])
		return false;
	port->place[id] = place;
	port->revision++;
	if (!port->bank[id])
		port->bank[id] = bank_create(id);
	restore_bank(port->bank[id], slot);
	if (id == BANK_MAIN)
		restore_port(&core->fabric, port, slot);
	return true;
}
