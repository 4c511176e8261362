/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plan/compare_match.h"

#include <stdlib.h>
#include <string.h>

#include "base/description.h"

struct matchable {
	const struct graph_port *only_port; /* of anything but a switch */
	bool live; /* it has a link that is up, and so is more than a memory */
	bool claimed; /* the plan has its GUID, so it is no replacement for another */
};

/* The ports of one adapter share its node GUID, and are told apart by their numbers. */
static uint64_t node_guid_key(uint64_t node_guid, unsigned number)
{
	return hash_number(node_guid) + number;
}

static void add_node(struct matcher *matcher, struct graph_node *node)
{
	struct matchable *own = &matcher->nodes[node->index];

	ARRAY_FOREACH(port, node->ports) {
		own->live |= live_peer(*port) || (*port && (*port)->state == GRAPH_UP);
		if (*port && node->kind != GRAPH_SWITCH)
			own->only_port = *port;
	}
	if (node->node_guid)
		map_put(&matcher->by_node_guid,
			node_guid_key(node->node_guid, own->only_port ? own->only_port->number : 0),
			node);
}

static const struct graph_node *find_by_guid(const struct matcher *matcher,
					     const struct plan_end *end)
{
	const struct graph_node *node =
		end->guid ? map_get(&matcher->graph->by_guid, end->guid) : NULL;
	/* A sheet has one column of GUIDs, and people fill it with either kind. */
	uint64_t node_guid = end->node_guid ? end->node_guid : end->guid;

	if (!node && node_guid)
		node = map_get(&matcher->by_node_guid, node_guid_key(node_guid, end->port));
	if (!node && node_guid)
		node = map_get(&matcher->by_node_guid, node_guid_key(node_guid, 0));
	return node;
}

static bool ends_with(const char *text, const char *tail)
{
	size_t length = strlen(text), tail_length = strlen(tail);

	return length >= tail_length && !strcmp(text + length - tail_length, tail);
}

/* What an end's name may stand for. */
struct name_query {
	struct words name; /* "" if nothing answers to it */
	const struct plan_end *end;
	bool any_number; /* the plan numbers the ports of a host, and not those of an adapter */
	bool even_claimed;
};

static struct words known_name(const struct matcher *matcher, struct words name)
{
	return names_find(&matcher->names, name.text) ? name : (struct words){ "" };
}

static struct name_query query_of(const struct matcher *matcher, const struct plan_end *end)
{
	struct name_query query = { .end = end, .even_claimed = !end->guid && !end->node_guid };

	if (!end->node)
		return query;
	query.name = hosts_nth_adapter(matcher, end);
	if (*query.name.text) {
		query.any_number = true;
		return query;
	}

	struct words key =
		name_key(words_format("%s %s", end->node, end->part ? end->part : "").text);

	query.name = known_name(matcher, key);
	/* A short name leaves out the number of a board's first chip. */
	if (!*query.name.text && ends_with(key.text, "_u1")) {
		key.text[strlen(key.text) - 3] = '\0';
		query.name = known_name(matcher, key);
	}
	/* As "Server 1 IB Port 2", which describes an adapter that has only a port 1. */
	query.any_number = !end->port || end->is_name ||
			   ends_with(key.text, words_format("port_%u", end->port).text);
	return query;
}

static bool fits(const struct matcher *matcher, const struct name_query *query,
		 const struct graph_node *node)
{
	const struct matchable *own = &matcher->nodes[node->index];
	const struct plan_end *end = query->end;

	if (!names_node_has(&matcher->names, node, query->name.text) ||
	    (own->claimed && !query->even_claimed))
		return false;
	if (node->kind == GRAPH_SWITCH)
		return end->kind != PLANNED_HOST;
	return end->kind != PLANNED_SWITCH && own->only_port &&
	       (query->any_number || own->only_port->number == end->port);
}

/* A node that is there goes before one that is only remembered, such as the one it replaced. */
static const struct graph_node *find_by_name(const struct matcher *matcher,
					     const struct name_query *query)
{
	const struct graph_node *last[2] = { NULL, NULL };
	size_t count[2] = { 0, 0 }, searched = 0;

	if (description_is_factory_default(query->end->node))
		return NULL;
	for (const struct namesake *each = names_find(&matcher->names, query->name.text); each;
	     each = each->next) {
		bool live = matcher->nodes[each->node->index].live;

		if (++searched > NAMESAKES_SEARCHED)
			return NULL;
		if (!each->port && fits(matcher, query, each->node)) {
			last[live] = each->node;
			count[live]++;
		}
	}

	bool live = count[true] > 0;

	return count[live] == 1 ? last[live] : NULL;
}

static struct match match_at(const struct matcher *matcher, const struct plan_end *end,
			     const struct graph_node *node, bool by_name)
{
	struct match match = { .node = node, .by_name = by_name, .number = end->port };

	if (!node)
		return match;
	if (node->kind != GRAPH_SWITCH) {
		match.port = matcher->nodes[node->index].only_port;
		return match;
	}
	if (end->panel.count)
		match.number = panel_port(node->port_count, end->panel, matcher->reading);
	if (end->is_name || (end->panel.count && !match.number)) {
		match.number = 0;
		match.untold = UNTOLD_PORT;
	}
	if (match.number && match.number < node->ports.count)
		match.port = node->ports.at[match.number];
	return match;
}

/*
 * An adapter takes the name of whichever host it is put in. So if the one with the planned GUID is
 * elsewhere under another name, and the planned name is now another's, that one has replaced it.
 */
static const struct graph_node *successor_of(const struct matcher *matcher,
					     const struct plan_end *end,
					     const struct graph_node *known,
					     const struct graph_port *found)
{
	if (known->kind == GRAPH_SWITCH || (found && found->node == known))
		return NULL;

	struct name_query query = query_of(matcher, end);

	if (!*query.name.text || names_node_has(&matcher->names, known, query.name.text))
		return NULL;
	query.even_claimed = true;
	return find_by_name(matcher, &query);
}

static struct match find_node(const struct matcher *matcher, const struct plan_end *end,
			      const struct graph_port *found)
{
	const struct graph_node *known = find_by_guid(matcher, end), *named = NULL;

	if (known && matcher->nodes[known->index].live) {
		named = successor_of(matcher, end, known, found);
		return match_at(matcher, end, named ? named : known, named);
	}

	struct name_query query = query_of(matcher, end);

	if (*query.name.text && found && fits(matcher, &query, found->node))
		named = found->node;
	else if (*query.name.text)
		named = find_by_name(matcher, &query);
	if (known && !(named && matcher->nodes[named->index].live))
		return match_at(matcher, end, known, false);
	return match_at(matcher, end, named, true);
}

/* The end in the fabric's terms, where only the fabric can tell how the plan meant it. */
static struct plan_end respelled(const struct matcher *matcher, struct plan_end end,
				 struct words *room)
{
	const uint8_t *at = end.panel.at;

	if (names_find(&matcher->names, end.node))
		return end;
	/* A director's own commands give the slot, the chip and the port. */
	*room = words_format("L%02u/U%u", at[0], at[1]);
	if (end.panel.count == 3 &&
	    (names_find(&matcher->names, words_format("%s %s", end.node, room->text).text) ||
	     (at[1] == 1 &&
	      names_find(&matcher->names, words_format("%s L%02u", end.node, at[0]).text)))) {
		end.part = room->text;
		end.port = at[2];
		end.panel.count = 0;
	} else if (strchr(end.node, '.')) {
		const char *adapter = strchr(end.node, ' ');

		if (adapter && strchr(adapter + 1, ' '))
			return end;
		*room = words_format("%s%s", hosts_name(matcher, end.node).text,
				     adapter ? adapter : "");
		end.node = room->text;
	}
	return end;
}

/* The switch that the end names, although its label is of no port there; or NULL. */
static const struct graph_node *switch_named(const struct matcher *matcher,
					     const struct plan_end *end)
{
	if (end->kind == PLANNED_HOST || (end->part && !end->is_name))
		return NULL;

	struct plan_end bare = { .node = end->node, .kind = PLANNED_SWITCH };
	struct name_query query = query_of(matcher, &bare);
	const struct graph_node *node = end->is_name ? find_by_name(matcher, &query) : NULL;

	/* A director answers to its name only together with a chip's. */
	return node ? node : map_get(&matcher->directors, name_hash(end->node));
}

/* A host that is in its firmware, or that runs no rdma-ndd, leaves the factory's description. */
static bool is_nameless(const struct matcher *matcher, const struct graph_node *node)
{
	return node->kind == GRAPH_ADAPTER && !matcher->nodes[node->index].claimed &&
	       description_is_factory_default(node->name);
}

struct match matcher_find(const struct matcher *matcher, const struct plan_end *written,
			  const struct graph_port *found)
{
	struct words room;
	const struct plan_end end = respelled(matcher, *written, &room);
	struct match match = find_node(matcher, &end, found);
	const struct graph_port *ports[NAMESAKES_SEARCHED];

	if (match.node && matcher->nodes[match.node->index].live) {
		/* Port 1 of a host whose adapters are not counted is a port of any of them. */
		if (match.port && match.by_name && !end.part &&
		    hosts_may_mean(matcher, &end, match.port)) {
			struct name_query query = query_of(matcher, &end);

			match.untold =
				find_by_name(matcher, &query) ? UNTOLD_NOTHING : UNTOLD_ADAPTER;
		}
		return match;
	}
	if (found && !matcher->nodes[found->node->index].claimed &&
	    hosts_may_mean(matcher, &end, found)) {
		match = match_at(matcher, &end, found->node, true);
		match.untold = UNTOLD_ADAPTER;
	} else if (!match.node && (match.node = switch_named(matcher, &end))) {
		match.number = 0;
		match.untold = UNTOLD_PORT;
	} else if (!match.node) {
		match.has_host = hosts_ports(matcher, hosts_name(matcher, end.node).text, ports);
	}
	if (!match.untold && found && is_nameless(matcher, found->node) &&
	    end.kind != PLANNED_SWITCH && !(match.node && match.node->kind == GRAPH_SWITCH))
		match.untold = UNTOLD_HOST;
	return match;
}

void matcher_init(struct matcher *matcher, const struct plan *plan, const struct graph *graph)
{
	*matcher = (struct matcher){ .graph = graph };
	names_index(&matcher->names, graph);
	matcher->nodes = mem_new(graph->nodes.count, sizeof(*matcher->nodes));
	ARRAY_FOREACH(node, graph->nodes)
		add_node(matcher, *node);
	ARRAY_FOREACH(chassis, graph->chassis.all)
		if ((*chassis)->chips.at[0].slot)
			map_put(&matcher->directors, name_hash((*chassis)->name),
				map_get(&graph->by_guid, (*chassis)->chips.at[0].guid));
	hosts_survey(matcher, plan);
	ARRAY_FOREACH(cable, plan->cables)
		for (size_t end = 0; end < 2; end++) {
			const struct graph_node *node = find_by_guid(matcher, &cable->end[end]);

			if (node && !successor_of(matcher, &cable->end[end], node, NULL))
				matcher->nodes[node->index].claimed = true;
		}
}

void matcher_clear(struct matcher *matcher)
{
	names_clear(&matcher->names);
	free(matcher->nodes);
	map_clear(&matcher->by_node_guid);
	map_clear(&matcher->uncounted);
	map_clear(&matcher->directors);
}
