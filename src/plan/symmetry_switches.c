/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holds each switch's uplinks to those of its fellows. */
#include <stdlib.h>

#include "plan/symmetry_fellows.h"

/* How a switch differs from its fellows. One cable has two ends, so two of these may be one line.
 */
struct departure {
	const struct shape *shape;
	unsigned usual; /* uplinks */
	unsigned lacking, extra; /* cables, trunk by trunk */
	const struct graph_node *lacks_at, *extra_at; /* the last of each */
	char *trunks; /* as ": 1 to spine3 (usually 2), 3 to spine4 (usually 2)"; or NULL */
	bool is_odd;
	bool stands_alone; /* few of its fellows have cables within their tier */
};

/*
 * The uplinks of a switch with the usual trunk to each upper one; or 0 if next to none has that
 * many, as when 16 uplinks are dealt in turn to three spines.
 */
static unsigned full_total(const struct circle *circle)
{
	unsigned total = 0;
	size_t having = 0;

	ARRAY_FOREACH(upper, circle->uppers)
		total += circle_usual_links(circle, *upper);
	ARRAY_FOREACH(fellow, circle->fellows)
		having += (*fellow)->uplinks == total;
	return 4 * having >= circle->fellows.count ? total : 0;
}

static void compare_trunks(struct departure *own, const struct circle *circle)
{
	size_t count = 0;

	ARRAY_FOREACH(upper, circle->uppers) {
		unsigned usual = circle_usual_links(circle, *upper), links = (*upper)->own_links;

		if (links == usual)
			continue;
		if (links < usual) {
			own->lacking += usual - links;
			own->lacks_at = (*upper)->node;
		} else {
			own->extra += links - usual;
			own->extra_at = (*upper)->node;
		}
		if (++count <= NAMES_SHOWN)
			symmetry_append(&own->trunks, "%s %u to %s (usually %u)",
					own->trunks ? "," : ":", links, (*upper)->node->shown,
					usual);
	}
	if (count > NAMES_SHOWN)
		symmetry_append(&own->trunks, ", and %zu more", count - NAMES_SHOWN);
}

static bool has_one_moved(const struct departure *own)
{
	return own->lacking == 1 && own->extra == 1;
}

/* Whether most of its fellows have the usual trunks, and no others. */
static bool is_strict(const struct circle *circle)
{
	size_t exact = 0;

	ARRAY_FOREACH(fellow, circle->fellows) {
		bool is_exact = true;

		ARRAY_FOREACH(trunk, (*fellow)->up)
			is_exact &= trunk->links == circle_usual_links(circle, trunk->to);
		exact += is_exact;
	}
	return exact > 1 && 2 * exact >= circle->fellows.count;
}

static void compare(struct departure *own, const struct circle *circle)
{
	const struct shape *shape = own->shape;
	unsigned full = full_total(circle);

	own->usual = full ? full : circle_usual_total(circle, true);
	if (circle->fellows.count == 1 && shape->in_pod > 2)
		own->usual = shape->pod_uplinks;
	/* A small switch for a few service hosts needs no more. */
	if (2 * shape->uplinks < own->usual &&
	    2 * shape->downlinks < circle_usual_total(circle, false))
		return;
	if (full)
		compare_trunks(own, circle);
	/* Equal trunks spread the traffic evenly, even if they are not those of the fellows. */
	own->is_odd = shape->uplinks < own->usual ||
		      (own->trunks &&
		       (!shape_is_even(shape) || (has_one_moved(own) && is_strict(circle))));
}

static bool stands_alone(const struct circle *circle)
{
	size_t alike = 0;

	ARRAY_FOREACH(fellow, circle->fellows)
		alike += (*fellow)->sideways > 0;
	return is_rare(alike / 2, circle->fellows.count);
}

/* If the switch lacks just one uplink, the stray cable is taken for that. */
static void explain_stray(char **text, struct departure *own)
{
	if (!own->is_odd || own->shape->uplinks + 1 != own->usual || own->extra)
		return;
	own->is_odd = false;
	symmetry_append(text, "; %s lacks an uplink", own->shape->node->shown);
	if (own->lacks_at)
		symmetry_append(text, " to %s", own->lacks_at->shown);
}

/* In a tree, no cable joins two switches of a tier. In a mesh or a dragonfly, most have such. */
static void check_sideways(struct search *search, struct departure *all, struct departure *own)
{
	const struct graph_node *node = own->shape->node;

	ARRAY_FOREACH(port, node->ports) {
		const struct graph_node *other = graph_switch(*port);

		if (!other || other->tier != node->tier || other->index < node->index ||
		    graph_joins_planes(search->graph, *port) ||
		    (*port)->standing == STANDING_UNUSED)
			continue;
		if (other == node ? (*port)->number > (*port)->peer->number
				  : !own->stands_alone && !all[other->index].stands_alone)
			continue;

		char *text = mem_string(other == node ? "joins a switch to itself"
						      : "joins two switches of one tier");

		explain_stray(&text, own);
		explain_stray(&text, &all[other->index]);
		symmetry_tell(search, *port);
		symmetry_tell(search, (*port)->peer);
		symmetry_add_link(search->symmetry, ODD_STRAY, *port, text);
	}
}

/* The switch that has the cable that this one lacks, and lacks the one that it has; or NULL. */
static struct departure *find_partner(struct departure *all, const struct departure *own)
{
	if (!has_one_moved(own))
		return NULL;
	ARRAY_FOREACH(port, own->lacks_at->ports) {
		struct departure *other =
			graph_switch(*port) ? &all[graph_switch(*port)->index] : NULL;

		if (other && other->is_odd && has_one_moved(other) &&
		    other->extra_at == own->lacks_at && other->lacks_at == own->extra_at)
			return other;
	}
	return NULL;
}

/* Whether a port is meant to be empty for each uplink that it lacks. */
static bool is_meant_short(struct search *search, const struct departure *own)
{
	for (unsigned links = own->shape->uplinks; links < own->usual; links++)
		if (!symmetry_take_any_vacancy(search, own->shape->node) &&
		    !(own->lacks_at && symmetry_take_any_vacancy(search, own->lacks_at)))
			return false;
	return true;
}

static void report(struct search *search, struct departure *all, struct departure *own)
{
	const struct shape *shape = own->shape;
	struct departure *partner = find_partner(all, own);
	bool is_short = shape->uplinks < own->usual;
	char *text;

	own->is_odd = false;
	if (is_short && is_meant_short(search, own))
		return;
	if (is_short) {
		text = mem_format("%s, where its fellows have %u%s",
				  words_count(shape->uplinks, "uplink").text, own->usual,
				  own->trunks ? own->trunks : "");
	} else if (partner) {
		partner->is_odd = false;
		text = mem_format("an uplink to %s is swapped with one from %s to %s",
				  own->extra_at->shown, partner->shape->node->shown,
				  own->lacks_at->shown);
	} else {
		text = mem_format("its %u uplinks are spread unevenly%s", shape->uplinks,
				  own->trunks);
	}
	symmetry_add(search->symmetry, is_short ? ODD_UPLINKS : ODD_UNEVEN, shape->node->shown,
		     text)
		->acknowledged =
		symmetry_covers_node(search->symmetry, shape->node) ||
		(own->lacking == 1 && symmetry_covers_node(search->symmetry, own->lacks_at));
}

/* A switch to which no link is up is reported as down, and is not out of sight. */
static bool is_out_of_sight(const struct graph_node *node)
{
	size_t down = 0;

	if (symmetry_is_seen(node))
		return false;
	ARRAY_FOREACH(port, node->ports) {
		if (!graph_neighbour(*port) || !graph_is_cable(*port))
			continue;
		if ((*port)->state == GRAPH_UP || (*port)->peer->state == GRAPH_UP)
			return true;
		down += (*port)->peer->state == GRAPH_DOWN && (*port)->standing != STANDING_UNUSED;
	}
	return down < 2;
}

void symmetry_of_switches(struct search *search)
{
	size_t count = search->graph->nodes.count;
	struct shape *shapes = shapes_measure(search->graph);
	struct departure *all = mem_new(count, sizeof(*all));
	struct circle circle = { 0 };

	for (size_t i = 0; i < count; i++) {
		all[i].shape = &shapes[i];
		if (shapes[i].node->kind != GRAPH_SWITCH)
			continue;
		search->symmetry->switches++;
		search->symmetry->unseen_switches += is_out_of_sight(shapes[i].node);
		circle_gather(&circle, &shapes[i]);
		if (shapes[i].uplinks)
			compare(&all[i], &circle);
		all[i].stands_alone = stands_alone(&circle);
	}
	for (size_t i = 0; i < count; i++)
		if (shapes[i].sideways)
			check_sideways(search, all, &all[i]);
	for (size_t i = 0; i < count; i++) {
		if (all[i].is_odd)
			report(search, all, &all[i]);
		free(all[i].trunks);
	}
	circle_clear(&circle);
	shapes_free(shapes, count);
	free(all);
}
