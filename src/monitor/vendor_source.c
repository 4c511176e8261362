/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "monitor/vendor_source.h"

#include "fabric/vendor_facts.h"

static const struct port *monitored_port(const struct target *target)
{
	TARGET_FOREACH_PORT(port, target)
		if (port->roles)
			return port;
	return NULL;
}

bool vendor_source_collects(const struct fabric *fabric, const struct finding *finding)
{
	if (finding->cause == CAUSE_MODULE)
		return fabric->config->vendor & COLLECT_CABLE;
	if (finding->cause == CAUSE_BER)
		return fabric->config->vendor & COLLECT_PHY;

	const struct target *target = fabric_find(fabric, finding->subject.id);

	return fabric->config->vendor & COLLECT_CHASSIS && target && monitored_port(target);
}

static void take_node(const struct fabric *fabric, struct judge *judge, const struct change *change)
{
	const struct node_facts *facts = fabric_node_facts(fabric, change->target);
	const struct port *any = monitored_port(change->target);

	if (!facts)
		return;
	if (change->kind == CHANGE_CHASSIS && any)
		judge_note_chassis(judge, fabric->now, any->index, &facts->chassis);
	if (change->kind == CHANGE_FIRMWARE && change->is.number)
		TARGET_FOREACH_PORT(port, change->target)
			judge_note_boot(judge, fabric->now, port->index,
					facts->info_at - facts->info.uptime * SEC);
}

static void take_module(const struct fabric *fabric, struct judge *judge,
			const struct change *change)
{
	const struct port_facts *facts = fabric_port_facts(fabric, change->port);

	if (facts && change->is.number)
		judge_note_replacement(judge, fabric->now, change->port->index,
				       facts->module.serial);
	judge_note_module(judge, fabric->now, change->port->index);
}

static void take_link_down(const struct fabric *fabric, struct judge *judge,
			   const struct port *port)
{
	const struct port_facts *facts = fabric_port_facts(fabric, port);

	if (facts)
		judge_note_intent(judge, fabric->now, port->index, facts->link_down_at,
				  facts->link_down.intended);
}

void vendor_source_changed(const struct fabric *fabric, struct judge *judge,
			   const struct change *change)
{
	const struct phy_rises *phy = &change->is.phy;

	if (change->kind == CHANGE_FIRMWARE || change->kind == CHANGE_CHASSIS)
		take_node(fabric, judge, change);
	else if (change->kind == CHANGE_MODULE)
		take_module(fabric, judge, change);
	else if (change->kind == CHANGE_LINK_DOWN)
		take_link_down(fabric, judge, change->port);
	else if (change->kind == CHANGE_PHY && phy->from)
		judge_count_bits(judge, fabric->now, change->port->index,
				 &(struct bit_rises){ phy->from,
						      change->at,
						      phy->bits,
						      phy->symbol_errors,
						      { phy->raw_errors, phy->effective_errors } });
}
