/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "monitor/plan_source.h"

#include <stdlib.h>

#include "fabric/update.h"
#include "judge/deviation.h"
#include "monitor/graph_source.h"

/* The pause for each port and planned cable, which bounds the comparisons' share of the processor.
 */
#define COMPARE_COST 200
/* In pauses. A reading can become current again with no change to tell of it. */
#define UNSEEN_RETRY 3

static const struct port *record_of(const struct plan_source *plans, const struct graph_port *port)
{
	return port && port->index < plans->fabric->port_at.count
		       ? plans->fabric->port_at.at[port->index]
		       : NULL;
}

/* A plan is compared only with what is sure, and with nothing that the config leaves out. */
static void take_snapshot(const struct plan_source *plans, struct graph *graph)
{
	/* An adapter that was replaced stays on record for a while, and a plan may have its GUID.
	 */
	graph_source_take(
		&(struct graph_source){ plans->fabric, plans->source, .extent = EXTENT_CABLED },
		graph);
	ARRAY_FOREACH(node, graph->nodes) {
		ARRAY_FOREACH(each, (*node)->ports) {
			const struct port *port = record_of(plans, *each);

			if (port && ((*each)->peer_unsure || port->excluded ||
				     (port_is_cabled(port) && port->peer->excluded))) {
				(*each)->state = GRAPH_UNKNOWN;
				(*each)->megabits = 0;
			}
		}
	}
}

static enum plan_duty duty_for(const void *context, const struct graph_port *cabled)
{
	const struct port *port = record_of(context, cabled);

	if (!port || port->expect_down || port->excluded)
		return DUTY_NONE;
	return target_roles(port->target) ? DUTY_OURS : DUTY_ELSEWHERE;
}

static void note_speeds(struct plan_source *plans, const struct comparison *comparison)
{
	if (plans->reloaded)
		sparse_clear(&plans->megabits);
	ARRAY_FOREACH(each, comparison->differences) {
		const struct port *port = record_of(plans, each->at.port);

		if (each->kind != DIFFERENCE_SLOW || !port)
			continue;

		uint32_t *megabits = sparse_at(&plans->megabits, port->index, sizeof(*megabits));

		if (*megabits != each->at.cable->megabits)
			judge_reconsider(plans->judge);
		*megabits = each->at.cable->megabits;
	}
}

uint64_t plan_source_expected(const struct plan_source *plans, const struct port *port)
{
	const uint32_t *planned = sparse_find(&plans->megabits, port->index, sizeof(*planned));
	uint64_t megabits = planned ? link_megabits(&port->link) : 0;

	/* An "expect" line overrules the plan. */
	if (!megabits || megabits >= *planned || port->expect_megabits ||
	    (port_is_cabled(port) && port->peer->expect_megabits))
		return 0;
	return link_bandwidth(&port->link) * *planned / megabits;
}

static void log_gaps(struct plan_source *plans, const struct comparison *comparison,
		     size_t unplaced)
{
	usec_t now = plans->fabric->now;

	if (plans->reloaded)
		plans->strange = plans->unplaced = 0;
	if (comparison->strange_files.count > plans->strange)
		ARRAY_FOREACH(file, comparison->strange_files)
			ratelog_say(plans->log, now, true,
				    "the plan %s matches no node, by GUID or by name", *file);
	/* Ports that are down come on record only with the first walk after a plan is added. */
	if (!plans->unseen || plans->reloaded)
		unplaced = 0;
	if (unplaced && !plans->unplaced)
		ratelog_say(
			plans->log, now, true,
			"neither port of %zu planned cables was found; \"pcp infiniband verify\" "
			"with the plan lists them",
			unplaced);
	if ((plans->strange || plans->unplaced) && !comparison->strange_files.count && !unplaced)
		ratelog_say(plans->log, now, false, "all plans match the fabric's nodes now");
	plans->strange = comparison->strange_files.count;
	plans->unplaced = unplaced;
}

/* Each kind is said once for each loading of the config. */
static void log_untold(struct plan_source *plans, const struct comparison *comparison)
{
	if (plans->reloaded)
		plans->untold = 0;
	for (enum untold_kind kind = UNTOLD_ADAPTER; kind < UNTOLD_KINDS; kind++) {
		if (!comparison->untold[kind].count || plans->untold & BIT(kind))
			continue;

		char *text = untold_text(comparison, kind);

		ratelog_say(plans->log, plans->fabric->now, kind != UNTOLD_ADAPTER,
			    "not compared with the plan: %s", text);
		plans->untold |= BIT(kind);
		free(text);
	}
}

static usec_t pause_of(const struct fabric *fabric)
{
	return usec_max(fabric->cadence.interval,
			(usec_t)(fabric->ports + fabric->config->plan.cables.count) * COMPARE_COST);
}

static void compare(struct plan_source *plans)
{
	const struct config *config = plans->fabric->config;
	struct deviations deviations = { .lag = pause_of(plans->fabric) };
	struct comparison comparison = { 0 };
	struct graph graph = { 0 };

	take_snapshot(plans, &graph);
	compare_with_plan(&comparison, &config->plan, &graph);
	deviations_find(&deviations, &comparison, &graph, duty_for, plans);
	deviations.lacks_plan =
		comparison.strange_files.count || config->plans_read < config_count_plans(config);
	note_speeds(plans, &comparison);
	log_gaps(plans, &comparison, deviations.unplaced);
	log_untold(plans, &comparison);
	deviations.unplaced += comparison.untold[UNTOLD_PORT].count;
	judge_take_deviations(plans->judge, plans->fabric->now, &deviations);
	plans->unseen = comparison.counts[DIFFERENCE_UNSEEN];
	comparison_clear(&comparison);
	graph_clear(&graph);
}

void plan_source_run(struct plan_source *plans)
{
	const struct fabric *fabric = plans->fabric;
	usec_t pauses = (fabric->now - plans->compared_at) / pause_of(fabric);
	bool due = plans->stale ? pauses > 0 : plans->unseen && pauses >= UNSEEN_RETRY;

	if (!(due || plans->reloaded) || !config_count_plans(fabric->config))
		return;
	compare(plans);
	plans->compared_at = fabric->now;
	plans->reloaded = plans->stale = false;
}

void plan_source_changed(struct plan_source *plans, const struct change *change)
{
	switch (change->kind) {
	case CHANGE_CONFIG:
		plans->reloaded = config_count_plans(plans->fabric->config);
		judge_await_deviations(plans->judge, plans->reloaded);
		if (plans->reloaded)
			break;
		plans->stale = plans->unseen = false;
		plan_source_clear(plans);
		break;
	case CHANGE_ROLES:
	case CHANGE_EXPECTED:
	case CHANGE_NODE:
	case CHANGE_DESCRIPTION:
	case CHANGE_LABEL:
	case CHANGE_SUBNET:
	case CHANGE_LINK:
	case CHANGE_PEER:
	case CHANGE_FORGOTTEN:
	case CHANGE_PEER_SURE:
		plans->stale = true;
		break;
	case CHANGE_LEFT:
		fabric_wipe_ports(plans->fabric, &plans->megabits);
		break;
	default:
		break;
	}
}

void plan_source_clear(struct plan_source *plans)
{
	sparse_clear(&plans->megabits);
}
