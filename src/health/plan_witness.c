/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "health/plan_witness.h"

#include <stdio.h>
#include <stdlib.h>

#include "fabric/naming.h"
#include "health/deviation.h"

/* The pause for each port and planned cable, which bounds the comparisons' share of the processor.
 */
#define COMPARE_COST 200
/* In pauses. A reading can become current again with no change to tell of it. */
#define UNSEEN_RETRY 3

/* An adapter that was replaced stays on record until it retires, and a plan may have its GUID. */
static bool has_a_cable(const struct target *target)
{
	TARGET_FOREACH_PORT(port, target)
		if (port_is_cabled(port))
			return true;
	return false;
}

static void describe_port(const struct plan_witness *witness, const struct port *port,
			  struct cabled_port *cabled)
{
	struct port_view view = { 0 };

	witness->source->look(witness->source->context, port->index, &view);
	cabled->index = port->index;
	if (port->excluded || (port_is_cabled(port) && port->peer->excluded))
		return;
	if (view.state == STATE_DOWN) {
		cabled->state = CABLED_DOWN;
	} else if (view.state && port->peer_sure && port_is_cabled(port)) {
		cabled->state = CABLED_UP;
		cabled->megabits = (uint32_t)view.megabits;
	}
}

static void add_node(const struct plan_witness *witness, const struct target *target,
		     struct cabling *cabling, struct cabled_port **by_index)
{
	const struct judge_source *source = witness->source;
	const char *name = naming_node(witness->fabric, target);
	struct port_names names;

	source->name(source->context, target_next_port(target, 0)->index, &names);

	struct cabled_node like = {
		.guid = target->guid,
		.node_guid = target->node.node_guid,
		.name = (char *)(name ? name : ""),
		.description = (char *)target->description,
		.shown = names.shown_node,
		.host = names.host,
		.kind = target->is_aggregation_node	   ? CABLED_AGGREGATOR
			: target->node.type == NODE_SWITCH ? CABLED_SWITCH
			: target->node.type == NODE_CA	   ? CABLED_ADAPTER
							   : CABLED_ROUTER,
	};
	struct cabled_node *node = cabling_node(cabling, &like);

	TARGET_FOREACH_PORT(port, target) {
		char text[VIEW_NAME_MAX];

		if (!port->number)
			continue;
		snprintf(text, sizeof(text), "%.280s:%u", names.node, port->number);
		by_index[port->index] =
			cabling_port(node, port->number, port->name ? port->name : text);
		describe_port(witness, port, by_index[port->index]);
	}
}

static void take_snapshot(const struct plan_witness *witness, struct cabling *cabling)
{
	const struct fabric *fabric = witness->fabric;
	struct cabled_port **by_index = mem_new(fabric->ports + 1, sizeof(struct cabled_port *));

	ARRAY_FOREACH(target, fabric->targets)
		if (has_a_cable(*target))
			add_node(witness, *target, cabling, by_index);
	for (uint32_t i = 0; i < fabric->ports; i++)
		if (by_index[i] && port_is_cabled(fabric->port_at.at[i]))
			by_index[i]->peer = by_index[fabric->port_at.at[i]->peer->index];
	free(by_index);
}

static const struct port *record_of(const struct plan_witness *witness,
				    const struct cabled_port *port)
{
	return port && port->index < witness->fabric->ports
		       ? witness->fabric->port_at.at[port->index]
		       : NULL;
}

static enum plan_duty duty_for(const void *context, const struct cabled_port *cabled)
{
	const struct port *port = record_of(context, cabled);

	if (!port || port->expect_down || port->excluded)
		return DUTY_NONE;
	return target_roles(port->target) ? DUTY_OURS : DUTY_ELSEWHERE;
}

static void note_speeds(struct plan_witness *witness, const struct comparison *comparison)
{
	if (witness->reloaded)
		sparse_clear(&witness->megabits);
	ARRAY_FOREACH(each, comparison->differences) {
		const struct port *port = record_of(witness, each->at.port);

		if (each->kind != DIFFERENCE_SLOW || !port)
			continue;

		uint32_t *megabits = sparse_at(&witness->megabits, port->index, sizeof(*megabits));

		if (*megabits != each->at.cable->megabits)
			judge_reconsider(witness->judge);
		*megabits = each->at.cable->megabits;
	}
}

uint64_t plan_witness_expected(const struct plan_witness *witness, const struct port *port)
{
	const uint32_t *planned = sparse_find(&witness->megabits, port->index, sizeof(*planned));
	uint64_t megabits = planned ? link_megabits(&port->link) : 0;

	/* An "expect" line overrules the plan. */
	if (!megabits || megabits >= *planned || port->expect_megabits ||
	    (port_is_cabled(port) && port->peer->expect_megabits))
		return 0;
	return link_bandwidth(&port->link) * *planned / megabits;
}

static void log_gaps(struct plan_witness *witness, const struct comparison *comparison,
		     size_t unplaced)
{
	usec_t now = witness->fabric->now;

	if (witness->reloaded)
		witness->strange = witness->unplaced = 0;
	if (comparison->strange_files.count > witness->strange)
		ARRAY_FOREACH(file, comparison->strange_files)
			logbook_say(witness->log, now, true,
				    "the plan %s matches no node, by GUID or by name", *file);
	/* Ports that are down come on record only with the first walk after a plan is added. */
	if (!witness->unseen || witness->reloaded)
		unplaced = 0;
	if (unplaced && !witness->unplaced)
		logbook_say(
			witness->log, now, true,
			"neither port of %zu planned cables was found; \"pcp infiniband verify\" "
			"with the plan lists them",
			unplaced);
	if ((witness->strange || witness->unplaced) && !comparison->strange_files.count &&
	    !unplaced)
		logbook_say(witness->log, now, false, "all plans match the fabric's nodes now");
	witness->strange = comparison->strange_files.count;
	witness->unplaced = unplaced;
}

static usec_t pause_of(const struct fabric *fabric)
{
	return usec_max(fabric->cadence.interval,
			(usec_t)(fabric->ports + fabric->config->plan.cables.count) * COMPARE_COST);
}

static void compare(struct plan_witness *witness)
{
	const struct config *config = witness->fabric->config;
	struct deviations deviations = { .lag = pause_of(witness->fabric) };
	struct comparison comparison = { 0 };
	struct cabling cabling = { 0 };

	take_snapshot(witness, &cabling);
	compare_cabling(&comparison, &config->plan, &cabling);
	deviations_find(&deviations, &comparison, &cabling, duty_for, witness);
	deviations.lacks_plan =
		comparison.strange_files.count || config->plans_read < config_count_plans(config);
	note_speeds(witness, &comparison);
	log_gaps(witness, &comparison, deviations.unplaced);
	judge_take_deviations(witness->judge, witness->fabric->now, &deviations);
	witness->unseen = comparison.counts[DIFFERENCE_UNSEEN];
	comparison_clear(&comparison);
	cabling_clear(&cabling);
}

void plan_witness_run(struct plan_witness *witness)
{
	const struct fabric *fabric = witness->fabric;
	usec_t pauses = (fabric->now - witness->compared_at) / pause_of(fabric);
	bool due = witness->stale ? pauses > 0 : witness->unseen && pauses >= UNSEEN_RETRY;

	if (!(due || witness->reloaded) || !config_count_plans(fabric->config))
		return;
	compare(witness);
	witness->compared_at = fabric->now;
	witness->reloaded = witness->stale = false;
}

void plan_witness_changed(struct plan_witness *witness, const struct change *change)
{
	switch (change->kind) {
	case CHANGE_CONFIG:
		witness->reloaded = config_count_plans(witness->fabric->config);
		judge_await_deviations(witness->judge, witness->reloaded);
		if (witness->reloaded)
			break;
		witness->stale = witness->unseen = false;
		plan_witness_clear(witness);
		break;
	case CHANGE_ROLES:
	case CHANGE_EXPECTED:
	case CHANGE_NODE:
	case CHANGE_DESCRIPTION:
	case CHANGE_LABEL:
	case CHANGE_SUBNET:
	case CHANGE_LINK:
	case CHANGE_PEER:
	case CHANGE_PEER_SURE:
		witness->stale = true;
		break;
	default:
		break;
	}
}

void plan_witness_clear(struct plan_witness *witness)
{
	sparse_clear(&witness->megabits);
}
