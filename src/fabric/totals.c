/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the totals of counters: from MADs, from sysfs, and from what an earlier run saved. */
#include <stdlib.h>
#include <string.h>

#include "fabric/writer.h"

/* One clear shows in several files of sysfs, which are read one after another within this time. */
#define ONE_CLEAR (100 * MSEC)

/* The state of a local port, whose counters come now from sysfs and now from MADs. */
struct own_port {
	/* In sysfs each counter is a file, with a time of reading of its own. */
	usec_t read_at[COUNTERS_MAIN], cleared_at;
	/* The 64-bit traffic counters as MADs last showed them, while sysfs stands in. */
	uint32_t left;
	struct tally left_at[COUNTERS_MAIN];
};

static struct own_port *own_port_of(struct fabric *fabric, const struct port *port)
{
	return sparse_at(&writer_of(fabric)->sysfs, port->index, sizeof(struct own_port));
}

/* A copy to work on, which close_bank() puts back and frees. */
static struct bank *open_bank(const struct port *port, enum bank_id id)
{
	return port->bank[id] ? bank_unpack(port->bank[id]) : bank_create(id);
}

static void close_bank(const struct port *port, struct bank *bank)
{
	edit_port(port)->bank[bank->id] =
		bank_pack(bank, (struct packed_bank *)port->bank[bank->id]);
	free(bank);
}

/* Adds a counter's rise to the sum that it belongs to, if any. */
static void add_rise(struct counted *counted, enum counter counter, uint64_t rise)
{
	if (counter == C_ERR_SYM)
		counted->symbol_errors += rise;
	else if (counter == C_LINK_DOWNED)
		counted->link_downs += rise;
	else if (counter == C_XMT_DISCARDS)
		counted->discards += rise;
	else if (counter == C_XMT_BYTES)
		counted->bytes += rise * WORD_BYTES;
	else if (counter == C_ERR_XMTCONSTR || counter == C_ERR_RCVCONSTR)
		counted->violations += rise;
	else if (counter == C_ERR_SWITCH_REL)
		counted->relay_errors += rise;
	else if (counter == C_XMT_WAIT)
		counted->wait += rise;
	else if (counter == C_LINK_RECOVERS || counter == C_ERR_RCV ||
		 counter == C_ERR_LOCALINTEG || counter == C_ERR_EXCESS_OVR)
		counted->cable_errors += rise;
	else if (counter == C_FEC_UNCORR_BLOCK ||
		 (counter >= C_FEC_UNCORR_LANE && counter < C_FEC_UNCORR_LANE + LANE_COUNT))
		counted->fec_failures += rise;
}

/* Whether the counter may have missed events since the reading in `old`, which may be NULL. */
static bool is_partial(const struct bank *bank, const struct packed_bank *old, unsigned index)
{
	return bank->saturated & BIT(index) ||
	       (old && bank->tally[index].last < bank_last(old, index));
}

static uint64_t sum_of_faults(const struct counted *counted)
{
	return counted->symbol_errors + counted->cable_errors + counted->link_downs +
	       counted->discards + counted->fec_failures;
}

/* Adds up how far the bank's totals rose, also from those that an earlier run saved. */
static void add_rises(struct counted *counted, const struct port *port, const struct bank *bank)
{
	const struct packed_bank *old = port->bank[bank->id];
	enum counter first = bank_first(bank->id);
	uint64_t faults = sum_of_faults(counted);

	BITS_FOREACH(i, old ? old->known : 0)
		if (bank->tally[i].total != bank_total(old, i) &&
		    (counted->bridged || port->read_at[counter_table[first + i].group]))
			add_rise(counted, first + i, bank->tally[i].total - bank_total(old, i));
	if (sum_of_faults(counted) > faults)
		counted->fragile |= BIT(bank->id);
	if (bank->id == BANK_MAIN)
		counted->wait_partial = is_partial(bank, old, C_XMT_WAIT);
	if (old && bank->id == BANK_MAIN)
		counted->restarted = bank->tally[C_XMT_BYTES].last < bank_last(old, C_XMT_BYTES) &&
				     !(old->clearing & BIT(C_XMT_BYTES)) &&
				     bank->wide == old->wide && !(old->sysfs & BIT(C_XMT_BYTES));
}

/*
 * To be called when MADs have read a local port. Readings from sysfs that began earlier are ignored
 * from now on, since their lower values would look like a clear. Traffic that was missed when the
 * source changed is still in the 64-bit registers, so it is added back.
 */
static void take_over_from_sysfs(struct fabric *fabric, const struct port *port,
				 const struct readings *readings)
{
	struct own_port *own = own_port_of(fabric, port);
	struct bank *bank = readings->bank[BANK_MAIN];

	for (unsigned i = 0; i < COUNTERS_MAIN; i++)
		if (readings->read_at[counter_table[i].group])
			own->read_at[i] = fabric->now;
	BITS_FOREACH(i, own->left & bank->wide) {
		struct tally *tally = &bank->tally[i], left = own->left_at[i];

		if (tally->last >= left.last &&
		    left.total + (tally->last - left.last) > tally->total)
			tally->total = left.total + (tally->last - left.last);
	}
	own->left &= bank->sysfs;
}

static void take_readings(struct fabric *fabric, struct port *port, struct readings *readings)
{
	struct counted counted = { .errors_from = port->read_at[GROUP_ERRORS] };

	counted.first = readings->read_at[GROUP_ERRORS] && !counted.errors_from;
	counted.bridged = counted.first && port->bank[BANK_MAIN] && port->bank[BANK_MAIN]->known;
	if (port->target->self && readings->bank[BANK_MAIN])
		take_over_from_sysfs(fabric, port, readings);
	for (enum bank_id id = 0; id < BANKS; id++)
		if (readings->bank[id])
			add_rises(&counted, port, readings->bank[id]);
	if (readings->read_at[GROUP_WAIT] > port->read_at[GROUP_WAIT])
		counted.wait_from = port->read_at[GROUP_WAIT];
	/* A counter that is full says nothing of how much was sent. */
	if (readings->read_at[GROUP_TRAFFIC] > port->read_at[GROUP_TRAFFIC] &&
	    !port_is_saturated(port, C_XMT_BYTES))
		counted.bytes_from = port->read_at[GROUP_TRAFFIC];
	if (readings->read_at[GROUP_ERRORS] && port->error_readings < 2)
		port->error_readings++;
	port->resets += (readings->saw & SAW_OWN_RESET) != 0;
	port->foreign_resets += (readings->saw & SAW_FOREIGN_RESET) != 0;
	port->saturations += readings->saturations;
	BITS_FOREACH(group, GROUPS_COUNTERS) {
		if (readings->read_at[group] > port->read_at[group]) {
			port->read_at[group] = readings->read_at[group];
			counted.groups |= BIT(group);
		}
	}
	if (readings->bank[BANK_MAIN]) {
		port->port_select = readings->port_select;
		port->counter_select = readings->counter_select;
	}
	for (enum bank_id id = 0; id < BANKS; id++) {
		if (!readings->bank[id])
			continue;
		close_bank(port, readings->bank[id]);
		readings->bank[id] = NULL;
		counted.banks |= BIT(id);
		if (readings->saw & (SAW_OWN_RESET | SAW_FOREIGN_RESET) || port->bank[id]->clearing)
			counted.fragile |= BIT(id);
	}
	/* A node that went away and restarted has forgotten that its link fell. */
	if (counted.restarted && port->target->failures)
		fabric_doubt_peer(fabric, port);
	if (counted.groups || counted.banks)
		queue_port_change(fabric, CHANGE_COUNTERS, port)->is.counted = counted;
}

void fabric_set_counters(struct fabric *fabric, const struct port *port, struct readings *readings)
{
	if (readings->revision == port->revision)
		take_readings(fabric, edit_port(port), readings);
	for (enum bank_id id = 0; id < BANKS; id++) {
		free(readings->bank[id]);
		readings->bank[id] = NULL;
	}
}

void fabric_set_clearing(struct fabric *fabric, const struct port *port, enum bank_id bank,
			 uint32_t counters)
{
	struct bank *copy = open_bank(port, bank);

	copy->clearing |= counters;
	close_bank(port, copy);
	queue_port_change(fabric, CHANGE_COUNTERS, port)->is.counted =
		(struct counted){ .banks = BIT(bank), .fragile = BIT(bank) };
}

void fabric_count_sysfs(struct fabric *fabric, const struct port *port, enum counter counter,
			uint64_t reading, usec_t at)
{
	struct own_port *times = own_port_of(fabric, port);
	enum counter_group group = counter_table[counter].group;
	usec_t before = times->read_at[counter];
	struct port *own = edit_port(port);

	if (at <= before)
		return;

	struct bank *bank = open_bank(port, BANK_MAIN);
	uint64_t total = bank->tally[counter].total;

	if (group == GROUP_TRAFFIC && bank->wide & BIT(counter)) {
		times->left |= BIT(counter);
		times->left_at[counter] = bank->tally[counter];
	}

	bool known = bank->known & BIT(counter);
	bool new_source = !(bank->sysfs & BIT(counter));
	unsigned saw = bank_add(bank, counter, SOURCE_SYSFS, reading);
	struct counted counted = { .groups = BIT(group),
				   .banks = saw || new_source || !before ? BIT(BANK_MAIN) : 0 };

	if (saw & SAW_FOREIGN_RESET && at > times->cleared_at + ONE_CLEAR) {
		own->foreign_resets++;
		times->cleared_at = at;
	}
	own->saturations += (saw & SAW_SATURATION) != 0;
	own->read_at[group] = usec_max(port->read_at[group], at);
	times->read_at[counter] = at;
	own->revision++;
	counted.restarted = group == GROUP_TRAFFIC && saw & SAW_FOREIGN_RESET;
	counted.first = !before && group == GROUP_ERRORS;
	counted.bridged = !before && known && group != GROUP_WAIT;
	if (before || counted.bridged)
		add_rise(&counted, counter, bank->tally[counter].total - total);
	if (sum_of_faults(&counted))
		counted.banks = counted.fragile = BIT(BANK_MAIN);
	if (before) {
		*(group == GROUP_WAIT ? &counted.wait_from : &counted.errors_from) = before;
		counted.wait_partial = is_partial(bank, port->bank[BANK_MAIN], C_XMT_WAIT);
		own->error_readings = group == GROUP_ERRORS ? 2 : port->error_readings;
	}
	close_bank(port, bank);
	queue_port_change(fabric, CHANGE_COUNTERS, port)->is.counted = counted;
}

void fabric_count_retries(struct fabric *fabric, const struct port *port, uint64_t rise)
{
	queue_port_change(fabric, CHANGE_COUNTERS, port)->is.counted =
		(struct counted){ .errors_from = fabric->now - fabric->cadence.interval,
				  .retries = rise };
}

void fabric_restore_bank(UNUSED struct fabric *fabric, const struct port *port,
			 const struct bank *bank)
{
	struct bank *copy = open_bank(port, bank->id);

	bank_merge(copy, bank);
	close_bank(port, copy);
	edit_port(port)->revision++;
}

static void raise_to(uint32_t *count, uint32_t saved)
{
	if (saved > *count)
		*count = saved;
}

void fabric_restore_port(struct fabric *fabric, const struct port *port,
			 const struct saved_port *saved)
{
	struct target *target = edit_target(port->target);
	struct port *own = edit_port(port);

	raise_to(&own->resets, saved->resets);
	raise_to(&own->foreign_resets, saved->foreign_resets);
	raise_to(&own->saturations, saved->saturations);
	raise_to(&own->restored_stamp, saved->stamp);
	own->linked |= saved->linked;
	if (!target->address.lid && lid_is_valid(saved->lid))
		target->saved_lid = saved->lid;
	if (!port->peer && saved->best_bandwidth > port->best_bandwidth)
		own->best_bandwidth = saved->best_bandwidth;
	if (!port->peer && saved->peer_guid)
		own->peer = fabric_port(fabric, fabric_target(fabric, saved->peer_guid),
					saved->peer_number);

	/* Enough to name a node that is down; a visit asks again before it relies on any of it. */
	if (!target->node.type && saved->node_type) {
		target->node.type = saved->node_type;
		target->node.node_guid = saved->node_guid;
		memcpy(target->description, saved->description, sizeof(target->description));
		target->described = target->description[0] || port->linked;
	}
}

void fabric_restore_host(UNUSED struct fabric *fabric, const struct target *target,
			 const char *host)
{
	if (target->host)
		return;
	edit_target(target)->host = mem_string(host);
	edit_target(target)->matched = false;
}
