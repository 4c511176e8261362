/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record format of version 1. Numbers are little-endian. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "fabric/vendor_facts.h"
#include "store/state_record.h"

enum {
	AT_CHECKSUM = 0, /* of all that follows */
	AT_BANK = 4, /* the kind of record: its bank, counted from 1, or a KIND_ */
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
	AT_HOST = 48, /* in place of tallies */
	AT_MILLISECONDS = 24, /* in a vendor record, in place of the sets */
	AT_SERIAL = 400, /* likewise, after its tallies */
	/* The main bank leaves room for what else is kept about a port. */
	AT_RESETS = 400,
	AT_FOREIGN_RESETS = 404,
	AT_SATURATIONS = 408,
	AT_PEER_PORT = 412,
	AT_LID = 414,
	AT_PEER_GUID = 416,
	AT_BEST_BANDWIDTH = 424,
	AT_NODE_GUID = 432,
	AT_DESCRIPTION = 440,
};

#define TALLY_BYTES ((size_t)16)
/* The kinds below this are left for banks. */
#define KIND_HOST 128
#define KIND_VENDOR 129
_Static_assert(AT_HOST + CONFIG_NAME_MAX < RECORD_BYTES, "a host's name fits in a record");

#define BANK_FITS(id, word)                                                         \
	_Static_assert(AT_TALLIES + COUNTERS_##id * TALLY_BYTES <=                  \
			       (BANK_##id == BANK_MAIN ? AT_RESETS : RECORD_BYTES), \
		       "bank " #id " fits in a record: put new counters in a new bank");
BANK_LIST(BANK_FITS)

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

static uint32_t checksum(const uint8_t *record)
{
	uint64_t hash = hash_bytes(record + AT_BANK, RECORD_BYTES - AT_BANK);

	return (uint32_t)(hash ^ hash >> 32);
}

static void encode_port(uint8_t *record, const struct port *port)
{
	const struct target *target = port->target;

	record[AT_TYPE] = target->node.type;
	record[AT_LINKED] = port->linked;
	put(record + AT_RESETS, 4, port->resets);
	put(record + AT_FOREIGN_RESETS, 4, port->foreign_resets);
	put(record + AT_SATURATIONS, 4, port->saturations);
	if (port->peer && !port->cable_forgotten) {
		record[AT_PEER_PORT] = port->peer->number;
		put(record + AT_PEER_GUID, 8, port->peer->target->guid);
	}
	put(record + AT_LID, 2, target->address.lid ? target->address.lid : target->saved_lid);
	put(record + AT_BEST_BANDWIDTH, 8, port->best_bandwidth);
	put(record + AT_NODE_GUID, 8, target->node.node_guid);
	memcpy(record + AT_DESCRIPTION, target->description,
	       strnlen(target->description, DESCRIPTION_MAX));
}

static void encode_vendor(uint8_t *record, const struct port_facts *facts)
{
	if (!facts)
		return;
	put(record + AT_MILLISECONDS, 8, facts->phy_last.milliseconds);
	for (enum phy_counter i = 0; i < PHY_COUNTERS; i++) {
		put(record + AT_TALLIES + i * TALLY_BYTES, 8, facts->phy_total[i]);
		put(record + AT_TALLIES + i * TALLY_BYTES + 8, 8, facts->phy_last.count[i]);
	}
	memcpy(record + AT_SERIAL, facts->last_serial, strlen(facts->last_serial));
}

void record_encode(uint8_t record[RECORD_BYTES], const struct fabric *fabric,
		   const struct port *port, enum bank_id id, int64_t stamp)
{
	const struct packed_bank *bank = id < BANKS ? port->bank[id] : NULL;
	const char *host = port->target->host;

	memset(record, 0, RECORD_BYTES);
	record[AT_BANK] = (uint8_t)(id < BANKS ? id + 1 : id - RECORD_HOST + KIND_HOST);
	record[AT_PORT] = port->number;
	put(record + AT_GUID, 8, port->target->guid);
	put(record + AT_STAMP, 8, (uint64_t)stamp);
	if (bank) {
		put(record + AT_KNOWN, 4, bank->known);
		put(record + AT_WIDE, 4, bank->wide);
		put(record + AT_SYSFS, 4, bank->sysfs);
		put(record + AT_SATURATED, 4, bank->saturated);
		put(record + AT_CLEARING, 4, bank->clearing);
		for (unsigned i = 0; i < bank_count(id); i++) {
			put(record + AT_TALLIES + i * TALLY_BYTES, 8, bank_total(bank, i));
			put(record + AT_TALLIES + i * TALLY_BYTES + 8, 8, bank_last(bank, i));
		}
	}
	if (id == BANK_MAIN)
		encode_port(record, port);
	if (id == RECORD_HOST && host)
		memcpy(record + AT_HOST, host, strnlen(host, CONFIG_NAME_MAX));
	if (id == RECORD_VENDOR)
		encode_vendor(record, fabric_port_history(fabric, port));
	put(record + AT_CHECKSUM, 4, checksum(record));
}

enum record_state record_inspect(const uint8_t record[RECORD_BYTES], int64_t *stamp)
{
	if (!record[0] && !memcmp(record, record + 1, RECORD_BYTES - 1))
		return RECORD_EMPTY;
	*stamp = (int64_t)get(record + AT_STAMP, 8);
	if (get32(record + AT_CHECKSUM) != checksum(record) || !record[AT_BANK])
		return RECORD_DAMAGED;
	if (record[AT_BANK] > BANKS && record[AT_BANK] != KIND_HOST &&
	    record[AT_BANK] != KIND_VENDOR)
		return RECORD_UNKNOWN;
	if (record[AT_PORT] == ALL_PORTS || record[AT_TYPE] > NODE_ROUTER ||
	    (record[AT_BANK] == BANK_MAIN + 1 && record[AT_PEER_PORT] == ALL_PORTS))
		return RECORD_DAMAGED;
	return RECORD_GOOD;
}

const struct port *record_subject(struct fabric *fabric, const uint8_t record[RECORD_BYTES],
				  enum bank_id *id)
{
	*id = record[AT_BANK] < KIND_HOST ? record[AT_BANK] - 1U
					  : record[AT_BANK] - (unsigned)KIND_HOST + RECORD_HOST;
	return fabric_port(fabric, fabric_target(fabric, get(record + AT_GUID, 8)),
			   record[AT_PORT]);
}

static struct bank *decode_bank(const uint8_t *record, enum bank_id id)
{
	struct bank *bank = bank_create(id);

	bank->known = get32(record + AT_KNOWN) & (BIT(bank_count(id)) - 1);
	bank->wide = get32(record + AT_WIDE);
	bank->sysfs = get32(record + AT_SYSFS);
	bank->saturated = get32(record + AT_SATURATED);
	bank->clearing = get32(record + AT_CLEARING);
	BITS_FOREACH(i, bank->known) {
		const uint8_t *at = record + AT_TALLIES + i * TALLY_BYTES;

		bank->tally[i] = (struct tally){ get(at, 8), get(at + 8, 8) };
	}
	return bank;
}

static void decode_port(const uint8_t *record, struct saved_port *saved)
{
	*saved = (struct saved_port){
		.node_type = record[AT_TYPE],
		.peer_number = record[AT_PEER_PORT],
		.linked = record[AT_LINKED],
		.lid = (uint16_t)get(record + AT_LID, 2),
		.resets = get32(record + AT_RESETS),
		.foreign_resets = get32(record + AT_FOREIGN_RESETS),
		.saturations = get32(record + AT_SATURATIONS),
		.stamp = get32(record + AT_STAMP),
		.node_guid = get(record + AT_NODE_GUID, 8),
		.peer_guid = get(record + AT_PEER_GUID, 8),
		.best_bandwidth = get(record + AT_BEST_BANDWIDTH, 8),
	};
	decode_description(record + AT_DESCRIPTION, saved->description);
}

static void restore_host(struct fabric *fabric, const struct port *port, const uint8_t *record)
{
	char saved[CONFIG_NAME_MAX + 1] = "", host[CONFIG_NAME_MAX + 1];

	memcpy(saved, record + AT_HOST, CONFIG_NAME_MAX);
	if (*text_identifier(host, sizeof(host), saved))
		fabric_restore_host(fabric, port->target, host);
}

static void restore_vendor(struct fabric *fabric, const struct port *port, const uint8_t *record)
{
	struct port_facts saved = { .phy_last.milliseconds = get(record + AT_MILLISECONDS, 8) };

	for (enum phy_counter i = 0; i < PHY_COUNTERS; i++) {
		saved.phy_total[i] = get(record + AT_TALLIES + i * TALLY_BYTES, 8);
		saved.phy_last.count[i] = get(record + AT_TALLIES + i * TALLY_BYTES + 8, 8);
	}
	memcpy(saved.last_serial, record + AT_SERIAL, sizeof(saved.last_serial) - 1);
	fabric_restore_port_facts(fabric, port, &saved);
}

void record_restore(struct fabric *fabric, const uint8_t record[RECORD_BYTES])
{
	enum bank_id id;
	const struct port *port = record_subject(fabric, record, &id);

	if (id == RECORD_HOST) {
		restore_host(fabric, port, record);
		return;
	}
	if (id == RECORD_VENDOR) {
		restore_vendor(fabric, port, record);
		return;
	}

	struct bank *bank = decode_bank(record, id);
	struct saved_port saved;

	fabric_restore_bank(fabric, port, bank);
	free(bank);
	if (id == BANK_MAIN) {
		decode_port(record, &saved);
		fabric_restore_port(fabric, port, &saved);
	}
}
