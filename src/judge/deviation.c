/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "judge/deviation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/description.h"
#include "base/text.h"
#include "findings/findings_private.h"

#define ADAPTER_PORTS_MAX 2

struct finder {
	struct deviations *deviations;
	duty_finder *duty_for;
	const void *context;
	struct map hosts; /* that the fabric has, by name */
	struct map absences; /* by subject_key() */
	bool lacks_switch;
};

static uint32_t index_of(const struct graph_port *port)
{
	return port && port->index < NO_PORT ? (uint32_t)port->index : NO_PORT;
}

static struct deviation *add(struct finder *finder, enum finding_cause cause,
			     const struct graph_port *port)
{
	struct deviation deviation = {
		.cause = cause,
		.port = { index_of(port), NO_PORT },
		.elsewhere = finder->duty_for(finder->context, port) == DUTY_ELSEWHERE,
	};

	return *ARRAY_ADD(finder->deviations->all) = mem_copy(&deviation, sizeof(deviation));
}

/* The switch or host of a planned end. Its name is "" if the plan gives it none of its own. */
static struct subject planned_node(const struct plan_end *end, char name[VIEW_NAME_MAX])
{
	const char *written = end->node ? end->node : "";
	char whole[VIEW_NAME_MAX];

	description_short(name, VIEW_NAME_MAX, written);

	bool is_shortened = strcmp(name, text_identifier(whole, sizeof(whole), written)) != 0;
	bool is_switch = end->kind == PLANNED_ANY ? is_shortened : end->kind == PLANNED_SWITCH;

	if (!is_switch)
		return subject_named(SUBJECT_HOST, description_host(name, VIEW_NAME_MAX, written));
	if (!end->guid)
		return subject_named(SUBJECT_SWITCH, name);
	if (!*name || description_is_factory_default(written))
		snprintf(name, VIEW_NAME_MAX, "0x%016" PRIx64, end->guid);
	return (struct subject){ .kind = SUBJECT_SWITCH, .id = end->guid };
}

static void add_missing(struct finder *finder, const struct difference *difference)
{
	const struct placed_cable *at = &difference->at;
	const struct plan_end *far = &at->cable->end[!at->end];
	char name[VIEW_NAME_MAX];
	struct subject own = planned_node(&at->cable->end[at->end], name);
	struct subject node = planned_node(far, name);
	bool is_absent = !at->wanted_node && !at->has_wanted_host && *name &&
			 !map_get_name(&finder->hosts, name);
	struct deviation *deviation =
		is_absent ? map_get(&finder->absences, subject_key(node)) : NULL;

	if (!deviation) {
		deviation = add(finder, CAUSE_MISSING, at->port);
		deviation->port[1] = index_of(at->wanted);
		deviation->node[0] = own;
		deviation->node[1] = node;
		deviation->name = mem_string(name);
		deviation->what =
			is_absent ? compare_port_name(at->port) : difference_text(difference);
	}
	if (!is_absent)
		return;
	map_put(&finder->absences, subject_key(node), deviation);
	deviation->is_absence = true;
	*ARRAY_ADD(deviation->ports) = index_of(at->port);
	/* A sheet need not say what is a switch, but no adapter has so many ports. */
	if (node.kind == SUBJECT_SWITCH ||
	    (far->kind == PLANNED_ANY && !far->part && far->port > ADAPTER_PORTS_MAX)) {
		deviation->subject.kind = SUBJECT_SWITCH;
		finder->lacks_switch = true;
	} else if (deviation->subject.kind != SUBJECT_SWITCH) {
		deviation->subject.kind = SUBJECT_HOST;
	}
	deviation->subject.id = node.id;
}

/* While the ports that lead to an absent node cannot be read, its finding must stay as it is. */
static void add_unseen(struct finder *finder, const struct placed_cable *at)
{
	char name[VIEW_NAME_MAX];

	add(finder, CAUSE_NONE, at->port);
	if (at->wanted_node)
		return;

	struct deviation *deviation = add(finder, CAUSE_NONE, at->port);

	deviation->is_absence = true;
	deviation->subject = planned_node(&at->cable->end[!at->end], name);
}

static struct deviation *add_astray(struct finder *finder, const struct difference *difference)
{
	const struct placed_cable *at = &difference->at;
	struct deviation *deviation =
		add(finder,
		    difference->kind == DIFFERENCE_UNEXPECTED ? CAUSE_UNEXPECTED : CAUSE_MISWIRED,
		    at->port);

	deviation->what = difference_text(difference);
	if (difference->kind != DIFFERENCE_SWAPPED)
		return deviation;
	deviation->is_swap = true;
	deviation->port[1] = index_of(difference->other.port);
	*ARRAY_ADD(deviation->ports) = index_of(at->port);
	*ARRAY_ADD(deviation->ports) = index_of(difference->other.port);
	return deviation;
}

static bool is_excused(const struct finder *finder, const struct graph_port *port)
{
	return port && finder->duty_for(finder->context, port) == DUTY_NONE;
}

void deviations_find(struct deviations *deviations, const struct comparison *comparison,
		     const struct graph *graph, duty_finder *duty_for, const void *context)
{
	struct finder finder = { deviations, duty_for, context, { 0 }, { 0 }, false };

	ARRAY_FOREACH(node, graph->nodes)
		if (*(*node)->host)
			map_put_name(&finder.hosts, (*node)->host, *node);
	ARRAY_FOREACH(each, comparison->differences) {
		const struct placed_cable *at = &each->at;

		if (!at->port)
			deviations->unplaced++;
		else if (each->kind == DIFFERENCE_SLOW || is_excused(&finder, at->port))
			continue;
		else if (each->kind == DIFFERENCE_UNSEEN)
			add_unseen(&finder, at);
		else if (each->kind != DIFFERENCE_MISSING)
			add_astray(&finder, each);
		else if (!is_excused(&finder, at->wanted))
			add_missing(&finder, each);
	}
	ARRAY_FOREACH(at, comparison->nameless)
		if (at->port && !is_excused(&finder, at->port))
			add_astray(&finder, &(struct difference){ DIFFERENCE_MISWIRED, .at = *at })
				->is_nameless = true;
	if (finder.lacks_switch)
		deviations->unplaced = 0;
	map_clear(&finder.hosts);
	map_clear(&finder.absences);
}

void deviations_clear(struct deviations *deviations)
{
	ARRAY_FOREACH(each, deviations->all) {
		free((*each)->name);
		free((*each)->what);
		free((*each)->ports.at);
		free(*each);
	}
	free(deviations->all.at);
	*deviations = (struct deviations){ 0 };
}
