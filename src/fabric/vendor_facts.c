/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes what vendor MADs tell of nodes and ports. */
#include <string.h>

#include "fabric/vendor_facts.h"
#include "fabric/writer.h"

/* A reading outlasts one round that missed it, but not two. */
#define ROUNDS_CURRENT 3
/* Uptime is in whole seconds, by a clock that is not ours. */
#define UPTIME_SLACK (10 * SEC)

static struct node_facts *edit_node_facts(struct fabric *fabric, const struct target *target)
{
	return sparse_at(&writer_of(fabric)->node_facts, target->index, sizeof(struct node_facts));
}

static struct port_facts *edit_port_facts(struct fabric *fabric, const struct port *port)
{
	return sparse_at(&writer_of(fabric)->port_facts, port->index, sizeof(struct port_facts));
}

const struct node_facts *fabric_node_facts(const struct fabric *fabric, const struct target *target)
{
	const struct node_facts *facts =
		sparse_find(&writer_of(fabric)->node_facts, target->index, sizeof(*facts));

	return facts && (facts->info_at || facts->chassis_at) ? facts : NULL;
}

const struct port_facts *fabric_port_history(const struct fabric *fabric, const struct port *port)
{
	return sparse_find(&writer_of(fabric)->port_facts, port->index, sizeof(struct port_facts));
}

const struct port_facts *fabric_port_facts(const struct fabric *fabric, const struct port *port)
{
	const struct port_facts *facts = fabric_port_history(fabric, port);

	return facts && (facts->module_at || facts->phy_at || facts->link_down_at) ? facts : NULL;
}

usec_t fabric_vendor_period(const struct fabric *fabric)
{
	return usec_max(writer_of(fabric)->vendor_period, VENDOR_PERIOD_MIN);
}

void fabric_set_vendor_period(struct fabric *fabric, usec_t period)
{
	writer_of(fabric)->vendor_period = period;
}

bool fabric_vendor_is_current(const struct fabric *fabric, usec_t read_at)
{
	return read_at && fabric->config->vendor &&
	       fabric->now - read_at < ROUNDS_CURRENT * fabric_vendor_period(fabric);
}

/* An uptime that stands still is one that the firmware does not keep. */
static bool has_restarted(const struct node_facts *facts, uint32_t uptime, usec_t at)
{
	if (!facts->info_at || uptime == facts->info.uptime)
		return false;
	return uptime < facts->info.uptime || uptime * SEC + UPTIME_SLACK < at - facts->info_at;
}

void fabric_set_general_info(struct fabric *fabric, const struct target *target,
			     const struct general_info *info, usec_t at)
{
	struct node_facts *facts = edit_node_facts(fabric, target);

	queue_target_change(fabric, CHANGE_FIRMWARE, target)->is.number =
		has_restarted(facts, info->uptime, at);
	facts->info = *info;
	facts->info_at = at;
}

void fabric_set_chassis(struct fabric *fabric, const struct target *target,
			const struct chassis *chassis, usec_t at)
{
	struct node_facts *facts = edit_node_facts(fabric, target);

	facts->chassis = *chassis;
	facts->chassis_at = at;
	queue_target_change(fabric, CHANGE_CHASSIS, target);
}

void fabric_set_module(struct fabric *fabric, const struct port *port, const struct module *module,
		       usec_t at)
{
	struct port_facts *facts = edit_port_facts(fabric, port);
	bool is_new = module->serial[0] && strcmp(module->serial, facts->last_serial) != 0;
	struct change *change = queue_port_change(fabric, CHANGE_MODULE, port);

	change->was.number = is_new;
	change->is.number = is_new && facts->last_serial[0];
	if (is_new)
		memcpy(facts->last_serial, module->serial, sizeof(facts->last_serial));
	facts->module = *module;
	facts->module_at = at;
}

void fabric_set_phy(struct fabric *fabric, const struct port *port, const struct phy_reading *phy,
		    usec_t at)
{
	struct port_facts *facts = edit_port_facts(fabric, port);
	struct phy_reading *last = &facts->phy_last;
	/* All the counters are cleared together. So a fall in both time and bits shows a clear,
	 * even of an error counter that has since passed its old value. */
	bool cleared = phy->milliseconds < last->milliseconds &&
		       phy->count[PHY_BITS] < last->count[PHY_BITS];
	uint64_t rise[PHY_COUNTERS] = { 0 };

	for (enum phy_counter i = 0; i < PHY_COUNTERS; i++) {
		uint64_t count = phy->count[i];

		/* Nothing can count to 2^64: this is a field that is broken or not there. */
		if (count == UINT64_MAX)
			continue;
		rise[i] = cleared || count < last->count[i] ? count : count - last->count[i];
		facts->phy_total[i] += rise[i];
		last->count[i] = count;
	}
	last->milliseconds = phy->milliseconds;
	queue_port_change(fabric, CHANGE_PHY, port)->is.phy =
		(struct phy_rises){ .from = facts->phy_at,
				    .bits = rise[PHY_BITS],
				    .raw_errors = rise[PHY_RAW_ERRORS],
				    .effective_errors = rise[PHY_EFFECTIVE_ERRORS],
				    .symbol_errors = rise[PHY_SYMBOL_ERRORS] };
	facts->phy_at = at;
}

void fabric_set_link_down(struct fabric *fabric, const struct port *port,
			  const struct link_down *down, usec_t at)
{
	struct port_facts *facts = edit_port_facts(fabric, port);

	facts->link_down = *down;
	facts->link_down_at = at;
	queue_port_change(fabric, CHANGE_LINK_DOWN, port);
}

void fabric_note_suspect(struct fabric *fabric, const struct port *port)
{
	if (fabric->config->vendor)
		queue_port_change(fabric, CHANGE_SUSPECT, port);
}

void fabric_restore_port_facts(struct fabric *fabric, const struct port *port,
			       const struct port_facts *saved)
{
	struct port_facts *facts = edit_port_facts(fabric, port);

	if (!facts->last_serial[0])
		memcpy(facts->last_serial, saved->last_serial, sizeof(facts->last_serial));
	for (enum phy_counter i = 0; i < PHY_COUNTERS; i++) {
		if (saved->phy_total[i] <= facts->phy_total[i])
			continue;
		facts->phy_total[i] = saved->phy_total[i];
		facts->phy_last.count[i] = saved->phy_last.count[i];
		facts->phy_last.milliseconds = saved->phy_last.milliseconds;
	}
}
