/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plan/compare.h"

#include <stdlib.h>
#include <string.h>

#include "base/description.h"
#include "plan/compare_match.h"

/* A planned cable, and where its ends are in the fabric. */
struct matched_cable {
	const struct plan_cable *cable;
	struct match end[2];
	bool done; /* it is reported already, or is to be left out */
};

/* A plan often has only one of these kinds of cable. */
enum cable_class { BETWEEN_SWITCHES, TO_HOST, CLASSES };

struct comparing {
	struct comparison *result;
	const struct graph *graph;
	struct matcher matcher;
	ARRAY(struct matched_cable) cables;
	struct map by_port; /* the planned cable at each port; one that is as planned goes first */
	bool *in_plan; /* by the index of a node */
	struct map unlabelled; /* by box_of(): the switches at which some planned port is untold */
	size_t planned[CLASSES];
};

static struct matched_cable *matched_at(const struct comparing *all, const struct graph_port *port)
{
	return port ? map_get(&all->by_port, (uintptr_t)port) : NULL;
}

static bool is_connected(const struct matched_cable *match)
{
	return match->end[1].port && live_peer(match->end[0].port) == match->end[1].port;
}

static enum cable_class class_of(const struct graph_node *a, const struct graph_node *b)
{
	return a->kind == GRAPH_SWITCH && b->kind == GRAPH_SWITCH ? BETWEEN_SWITCHES : TO_HOST;
}

/* Such a port is inside its switch, and has no cable. */
static bool joins_planes(const struct graph *graph, const struct graph_node *node, uint8_t number)
{
	struct plane_end end = { node->guid, node->node_guid, number, node->kind == GRAPH_SWITCH };

	return chassis_joins_planes(&graph->chassis, end, end);
}

/* The same for all chips of a chassis. */
static uintptr_t box_of(const struct comparing *all, const struct graph_node *node)
{
	const struct multichip *chassis = chassis_find(&all->graph->chassis, node->guid);

	return chassis ? (uintptr_t)chassis : (uintptr_t)node;
}

/* Where neither name is enough, one of the host's cables may yet fit both. */
static void match_from_host(const struct matcher *matcher, struct matched_cable *match, size_t end)
{
	const struct plan_end *planned = match->cable->end;
	const struct graph_port *ports[NAMESAKES_SEARCHED];

	for (size_t count =
		     hosts_ports(matcher, hosts_name(matcher, planned[end].node).text, ports);
	     count--;) {
		struct matched_cable tried = *match;

		tried.end[end] = matcher_find(matcher, &planned[end], ports[count]);
		tried.end[!end] = matcher_find(matcher, &planned[!end], ports[count]->peer);
		if (is_connected(&tried)) {
			*match = tried;
			return;
		}
	}
}

static struct matched_cable match_cable(const struct matcher *matcher,
					const struct plan_cable *cable)
{
	struct matched_cable match = { .cable = cable };
	struct match *end = match.end;

	end[0] = matcher_find(matcher, &cable->end[0], NULL);
	end[1] = matcher_find(matcher, &cable->end[1], live_peer(end[0].port));
	if (end[0].by_name && !is_connected(&match) && live_peer(end[1].port))
		end[0] = matcher_find(matcher, &cable->end[0], live_peer(end[1].port));
	for (size_t i = 0; i < 2; i++)
		if (end[i].has_host && !end[!i].node)
			match_from_host(matcher, &match, i);
	/* A dump lists the link to a SHARP aggregation node, which is inside its switch. */
	for (size_t i = 0; i < 2; i++)
		match.done |=
			(end[i].node &&
			 (end[i].node->kind == GRAPH_AGGREGATOR ||
			  joins_planes(matcher->graph, end[i].node, end[i].number))) ||
			(cable->end[i].node && description_is_aggregation_node(cable->end[i].node));
	return match;
}

static bool is_at_split_ready_switch(const struct matched_cable *match)
{
	for (size_t i = 0; i < 2; i++)
		if (match->end[i].node && match->cable->end[i].panel.count &&
		    match->cable->end[i].panel.count <= 2 &&
		    panel_is_split_ready(match->end[i].node->port_count))
			return true;
	return false;
}

/* A cable that is out speaks less against a reading than one that would be miswired. */
static unsigned likelihood(const struct matched_cable *match)
{
	if (is_connected(match))
		return 2;
	return !live_peer(match->end[0].port) && !live_peer(match->end[1].port);
}

/*
 * Whoever wrote a file labelled its ports in one way throughout, and most cables are right. So the
 * reading under which most are in place is the one that was meant.
 */
static void match_file(struct matcher *matcher, struct matched_cable *cables, size_t count)
{
	size_t score[PANEL_READINGS] = { 0 };
	unsigned best = 0;

	for (struct matched_cable *match = cables; match < cables + count; match++) {
		matcher->reading = 0;
		*match = match_cable(matcher, match->cable);
		if (!is_at_split_ready_switch(match))
			continue;
		score[0] += likelihood(match);
		while (++matcher->reading < PANEL_READINGS) {
			struct matched_cable other = match_cable(matcher, match->cable);

			score[matcher->reading] += likelihood(&other);
		}
	}
	for (unsigned reading = 1; reading < PANEL_READINGS; reading++)
		if (score[reading] > score[best])
			best = reading;
	matcher->reading = best;
	for (struct matched_cable *match = cables; best && match < cables + count; match++)
		if (is_at_split_ready_switch(match))
			*match = match_cable(matcher, match->cable);
}

static void match_cables(struct comparing *all, const struct plan *plan)
{
	const struct plan_cable *cables = plan->cables.at;
	struct map matched = { 0 };

	for (size_t i = 0, first = 0; i < plan->cables.count; i++) {
		*ARRAY_ADD(all->cables) = (struct matched_cable){ .cable = &cables[i] };
		if (i + 1 < plan->cables.count && cables[i + 1].file == cables[i].file)
			continue;
		match_file(&all->matcher, &all->cables.at[first], i + 1 - first);
		first = i + 1;
	}
	ARRAY_FOREACH(match, all->cables)
		if (match->end[0].node || match->end[1].node)
			map_put(&matched, (uintptr_t)match->cable->file, all);
	ARRAY_FOREACH(match, all->cables)
		match->done |= !map_get(&matched, (uintptr_t)match->cable->file);
	ARRAY_FOREACH(file, plan->files)
		if (!map_get(&matched, (uintptr_t)*file))
			*ARRAY_ADD(all->result->strange_files) = *file;
	map_clear(&matched);
}

static bool is_repeated(const struct comparing *all, const struct matched_cable *match)
{
	size_t end = !match->end[0].port;
	const struct matched_cable *first = matched_at(all, match->end[end].port);

	return first &&
	       first->end[first->end[0].port == match->end[end].port].port == match->end[!end].port;
}

static void claim_ports(struct comparing *all, struct matched_cable *match)
{
	match->done |= is_repeated(all, match);
	if (match->done)
		return;
	all->result->planned++;
	for (size_t i = 0; i < 2; i++) {
		struct match *end = &match->end[i];
		const struct matched_cable *first = matched_at(all, end->port);

		/* Another row has this adapter, and rightly so. This row must then mean an adapter
		 * that is not in the fabric. */
		if (first && is_connected(first) && end->node->kind != GRAPH_SWITCH)
			*end = (struct match){ .number = end->number, .has_host = true };
		if (end->untold == UNTOLD_PORT)
			map_put(&all->unlabelled, box_of(all, end->node), all);
		if (end->port && !first)
			map_put(&all->by_port, (uintptr_t)end->port, match);
		if (end->node)
			all->in_plan[end->node->index] = true;
	}
	if (match->end[0].node && match->end[1].node)
		all->planned[class_of(match->end[0].node, match->end[1].node)]++;
}

/*
 * A row that is matched only by its host, and not where it should be, means the one adapter of that
 * host which is in the place of another row. So a swap of two such cables is seen as one.
 */
static void find_displaced(struct comparing *all, struct matched_cable *match, size_t end)
{
	const struct plan_end *planned = &match->cable->end[end];
	const struct graph_port *ports[NAMESAKES_SEARCHED], *displaced = NULL;
	size_t count =
		hosts_ports(&all->matcher, hosts_name(&all->matcher, planned->node).text, ports);

	for (size_t i = 0; i < count; i++) {
		if (matched_at(all, ports[i]) || !matched_at(all, ports[i]->peer) ||
		    !hosts_may_mean(&all->matcher, planned, ports[i]))
			continue;
		if (displaced)
			return;
		displaced = ports[i];
	}
	if (!displaced)
		return;
	match->end[end].node = displaced->node;
	match->end[end].port = displaced;
	map_put(&all->by_port, (uintptr_t)displaced, match);
}

static struct placed_cable placed_from(const struct matched_cable *match, unsigned end)
{
	return (struct placed_cable){ .cable = match->cable,
				      .end = end,
				      .port = match->end[end].port,
				      .wanted = match->end[!end].port,
				      .node = match->end[end].node,
				      .wanted_node = match->end[!end].node,
				      .number = match->end[end].number,
				      .wanted_number = match->end[!end].number,
				      .has_wanted_host = match->end[!end].has_host };
}

static struct difference *add(struct comparing *all, enum difference_kind kind,
			      struct placed_cable at)
{
	struct difference *difference = ARRAY_ADD(all->result->differences);

	*difference = (struct difference){ .kind = kind, .at = at };
	all->result->counts[kind]++;
	return difference;
}

/* A cable is named by the end at which people look for it: a switch's, and the lower tier's. */
static unsigned first_end(const struct graph_node *a, const struct graph_node *b)
{
	if (!a || !b)
		return !a && b;
	if (class_of(a, b) == TO_HOST)
		return a->kind != GRAPH_SWITCH && b->kind == GRAPH_SWITCH;
	return b->tier < a->tier;
}

/* How near two ports are to each other, and so how likely it is that their plugs were mixed up. */
static int nearness(const struct graph_port *a, const struct graph_port *b)
{
	if (a->node == b->node)
		return 2;
	return *a->node->host && !strcmp(a->node->host, b->node->host);
}

static bool add_swap(struct comparing *all, const struct matched_cable *match, unsigned end)
{
	const struct graph_port *near = match->end[end].port, *far = match->end[!end].port;
	const struct graph_port *other_far = live_peer(near), *other_near = live_peer(far);
	struct matched_cable *other = matched_at(all, other_far);

	if (!other || other->done || other != matched_at(all, other_near))
		return false;

	unsigned other_end = other->end[1].port == other_near;
	bool turn = nearness(far, other_far) > nearness(near, other_near);

	add(all, DIFFERENCE_SWAPPED, placed_from(match, end ^ turn))->other =
		placed_from(other, other_end ^ turn);
	other->done = true;
	return true;
}

static void judge_speed(struct comparing *all, struct placed_cable at)
{
	uint32_t megabits = compare_megabits(at.port);

	if (megabits >= at.cable->megabits)
		all->result->as_planned++;
	else
		add(all, megabits ? DIFFERENCE_SLOW : DIFFERENCE_UNSEEN, at);
}

/* The agent has no instance for a port that never had a link, which is where a dead cable is. */
static bool has_no_link(const struct comparing *all, const struct match *end)
{
	if (end->port)
		return end->port->state == GRAPH_DOWN;
	if (!all->graph->has_every_link || end->untold || !end->node ||
	    end->node->kind != GRAPH_SWITCH)
		return false;
	ARRAY_FOREACH(port, end->node->ports)
		if (*port && (*port)->state != GRAPH_UNKNOWN)
			return true;
	return false;
}

/* Counts the cable if that is untold of either end. */
static bool add_untold(struct comparing *all, const struct matched_cable *match,
		       enum untold_kind kind)
{
	struct untold *untold = &all->result->untold[kind];
	unsigned end = match->end[0].untold != kind;

	if (match->end[end].untold != kind)
		return false;
	if (!untold->count++)
		untold->first = placed_from(match, end);
	return true;
}

/* Where the far port is untold, any port of that switch may be the right one. */
static bool leads_astray(const struct comparing *all, const struct matched_cable *match,
			 unsigned end)
{
	const struct graph_port *peer = live_peer(match->end[end].port);
	const struct match *far = &match->end[!end];

	return peer &&
	       (far->untold != UNTOLD_PORT || box_of(all, peer->node) != box_of(all, far->node));
}

static void judge_cable(struct comparing *all, struct matched_cable *match)
{
	unsigned first = first_end(match->end[0].node, match->end[1].node);
	const unsigned ends[] = { first, !first };

	match->done = true;
	if (is_connected(match)) {
		add_untold(all, match, UNTOLD_ADAPTER);
		judge_speed(all, placed_from(match, first));
		return;
	}
	if (add_swap(all, match, first))
		return;
	if (add_untold(all, match, UNTOLD_HOST)) {
		*ARRAY_ADD(all->result->nameless) =
			placed_from(match, match->end[0].untold == UNTOLD_HOST);
		return;
	}
	for (size_t i = 0; i < 2; i++)
		if (leads_astray(all, match, ends[i])) {
			add(all, DIFFERENCE_MISWIRED, placed_from(match, ends[i]));
			return;
		}
	for (size_t i = 0; i < 2; i++)
		if (has_no_link(all, &match->end[ends[i]])) {
			add(all, DIFFERENCE_MISSING, placed_from(match, ends[i]));
			return;
		}
	if (!add_untold(all, match, UNTOLD_PORT))
		add(all, DIFFERENCE_UNSEEN, placed_from(match, first));
}

/* A plan has one row for a cable of several planes. */
static bool is_planned(const struct comparing *all, const struct graph_port *port)
{
	const struct graph_port *planes[PLANES_MAX];

	if (matched_at(all, port) || matched_at(all, port->peer))
		return true;
	for (unsigned count = graph_planes(all->graph, port, planes); count--;)
		if (matched_at(all, planes[count]) || matched_at(all, planes[count]->peer))
			return true;
	return false;
}

/*
 * A plan may cover only one pod, or only the cables between switches. So a cable that is not in the
 * plan is unexpected only if the plan has one of its nodes, and lists more cables of its class than
 * it leaves out.
 */
static void add_unexpected(struct comparing *all)
{
	ARRAY(const struct graph_port *) strays = { 0 };
	size_t lacking[CLASSES] = { 0 };

	ARRAY_FOREACH(node, all->graph->nodes)
		ARRAY_FOREACH(port, (*node)->ports) {
			const struct graph_port *peer = live_peer(*port);

			if (!peer || peer->node->index < (*node)->index ||
			    (peer->node == *node && peer->number < (*port)->number) ||
			    !graph_is_cable(*port) || graph_joins_planes(all->graph, *port) ||
			    is_planned(all, *port))
				continue;
			/* It may be one of the cables that are counted as untold. */
			if (map_get(&all->unlabelled, box_of(all, *node)) ||
			    map_get(&all->unlabelled, box_of(all, peer->node)))
				continue;
			if (all->in_plan[(*node)->index] || all->in_plan[peer->node->index]) {
				*ARRAY_ADD(strays) = first_end(*node, peer->node) ? peer : *port;
				lacking[class_of(*node, peer->node)]++;
			} else {
				all->result->outside++;
			}
		}
	ARRAY_FOREACH(port, strays) {
		enum cable_class class = class_of((*port)->node, (*port)->peer->node);

		if (lacking[class] < all->planned[class])
			add(all, DIFFERENCE_UNEXPECTED,
			    (struct placed_cable){ .port = *port, .node = (*port)->node });
		else
			all->result->outside++;
	}
	free(strays.at);
}

/* A port that is up with no known far end may have an unexpected cable. */
static void add_loose_ends(struct comparing *all)
{
	ARRAY_FOREACH(node, all->graph->nodes)
		ARRAY_FOREACH(port, (*node)->ports)
			if (all->in_plan[(*node)->index] && *port && (*port)->number &&
			    (*port)->state == GRAPH_UP && !(*port)->peer &&
			    !matched_at(all, *port) &&
			    !joins_planes(all->graph, *node, (*port)->number))
				add(all, DIFFERENCE_UNSEEN,
				    (struct placed_cable){ .port = *port, .node = *node });
}

uint32_t compare_megabits(const struct graph_port *port)
{
	return port->megabits || !port->peer ? port->megabits : port->peer->megabits;
}

void compare_with_plan(struct comparison *comparison, const struct plan *plan,
		       const struct graph *graph)
{
	struct comparing all = { .result = comparison, .graph = graph };

	*comparison = (struct comparison){ 0 };
	all.in_plan = mem_new(graph->nodes.count, sizeof(bool));
	matcher_init(&all.matcher, plan, graph);
	match_cables(&all, plan);
	ARRAY_FOREACH(match, all.cables)
		if (is_connected(match))
			claim_ports(&all, match);
	ARRAY_FOREACH(match, all.cables)
		if (!is_connected(match))
			claim_ports(&all, match);
	ARRAY_FOREACH(match, all.cables)
		for (size_t end = 0; end < 2; end++)
			if (!match->done && match->end[end].has_host && !match->end[end].untold)
				find_displaced(&all, match, end);
	ARRAY_FOREACH(match, all.cables)
		if (!match->done)
			judge_cable(&all, match);
	add_unexpected(&all);
	add_loose_ends(&all);
	matcher_clear(&all.matcher);
	map_clear(&all.unlabelled);
	map_clear(&all.by_port);
	free(all.cables.at);
	free(all.in_plan);
}

bool comparison_has_gaps(const struct comparison *comparison)
{
	return comparison->untold[UNTOLD_PORT].count || comparison->untold[UNTOLD_HOST].count;
}

void comparison_clear(struct comparison *comparison)
{
	free(comparison->nameless.at);
	free(comparison->differences.at);
	free(comparison->strange_files.at);
	*comparison = (struct comparison){ 0 };
}
