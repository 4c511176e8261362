/* SPDX-License-Identifier: GPL-2.0-or-later */
/* topology: the fabric for Graphviz, with its sick links marked. */
#include <inttypes.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/links.h"
#include "cli/output.h"

struct node {
	size_t id;
	const char *name; /* or NULL */
	uint64_t guid;
	bool is_switch, is_host, drawn;
	size_t folded; /* hosts that are shown as a number in this switch's box */
};

/* One sick link, or all the healthy ones between two nodes. */
struct edge {
	struct node *end[2];
	const struct link *link;
	size_t count; /* of links; 0 once it has been folded away */
};

struct graph {
	const struct window *window;
	ARRAY(struct node *) nodes;
	ARRAY(struct edge *) edges;
	struct map by_guid, by_ends;
	size_t hosts;
};

/*
 * Finds or adds the node whose GUID is in that column, as a number or, from PCP 7.0.3, as a string.
 * Each end whose GUID is not known is a node of its own.
 */
static struct node *node_for(struct graph *graph, const struct row *row, size_t column,
			     const char *name)
{
	const struct cell *cell = cell_of(graph->window, row, column);
	const char *text = cell_text(graph->window, row, column);
	uint64_t guid = cell && !text ? cell->value.ull : 0;

	if (text)
		text_to_guid(text, &guid);

	struct node *node = guid ? map_get(&graph->by_guid, guid) : NULL;

	if (!node) {
		node = mem_copy(
			&(struct node){ .id = graph->nodes.count, .name = name, .guid = guid },
			sizeof(*node));
		*ARRAY_ADD(graph->nodes) = node;
		if (guid)
			map_put(&graph->by_guid, guid, node);
	}
	return node;
}

static struct node *node_of(struct graph *graph, const struct link *link, size_t end)
{
	const struct window *window = graph->window;
	const struct row *row = link->end[end];

	if (!row)
		return node_for(graph, link->end[0], COLUMN_PEER_GUID,
				cell_text(window, link->end[0], COLUMN_PEER_NODE));

	const char *name = cell_text(window, row, COLUMN_NODE),
		   *type = cell_text(window, row, COLUMN_NODE_TYPE);
	struct node *node = node_for(graph, row, COLUMN_GUID, name && *name ? name : row->name);

	node->is_switch = type && !strcmp(type, "Switch");
	node->is_host = type && !strcmp(type, "CA");
	return node;
}

static void add_edge(struct graph *graph, const struct link *link, bool merge)
{
	struct node *a = node_of(graph, link, 0), *b = node_of(graph, link, 1);
	uint64_t key =
		a->id < b->id ? (uint64_t)a->id << 32 | b->id : (uint64_t)b->id << 32 | a->id;
	struct edge *edge = merge ? map_get(&graph->by_ends, key) : NULL;

	if (!edge) {
		edge = mem_copy(&(struct edge){ { a, b }, link, 0 }, sizeof(*edge));
		*ARRAY_ADD(graph->edges) = edge;
		if (merge)
			map_put(&graph->by_ends, key, edge);
	}
	edge->count++;
}

/* With more hosts than `above`, hides their healthy links. A host with a sick link stays drawn. */
static void fold(struct graph *graph, size_t above)
{
	ARRAY_FOREACH(node, graph->nodes)
		graph->hosts += (*node)->is_host;
	ARRAY_FOREACH(each, graph->edges) {
		struct edge *edge = *each;
		size_t host = edge->end[1]->is_host;

		if (graph->hosts > above && edge->link->worst == CAUSES &&
		    edge->end[host]->is_host && edge->end[!host]->is_switch) {
			edge->end[!host]->folded++;
			edge->end[!host]->drawn = true;
			edge->count = 0;
		} else {
			edge->end[0]->drawn = edge->end[1]->drawn = true;
		}
	}
}

/* For the inside of a quoted string, where Graphviz still reads "&lt;" as "<". */
static void print_escaped(const char *text)
{
	size_t size = TEXT_QUOTED_SIZE(strlen(text));
	char *quoted = text_quoted(mem_new(size, 1), size, text);

	for (const char *at = quoted + 1; at[1]; at++)
		printf(*at == '&' ? "%camp;" : "%c", *at);
	free(quoted);
}

static void print_node(const struct node *node)
{
	printf("\tn%zu [label=\"", node->id);
	print_escaped(node->name ? node->name : "?");
	if (node->folded)
		printf("\\n+ %zu host%s", node->folded, node->folded == 1 ? "" : "s");
	puts(node->is_switch ? "\", fillcolor=\"#cfe0f5\"];" : "\"];");
}

static void print_sickness(const struct window *window, const struct link *link)
{
	const char *colour = link->worst <= ERRORS ? "#c62828" : "#b26a00";
	char *text = cause_text(window, link, link->worst), *peer = peer_name(window, link->end[0]);

	printf(" [color=\"%s\", fontcolor=\"%s\", penwidth=2.5, %slabel=\"", colour, colour,
	       link->worst == DOWN ? "style=dashed, " : "");
	print_escaped(link->end[0]->name);
	fputs(" - ", stdout);
	print_escaped(peer ? peer : "?");
	fputs("\\n", stdout);
	print_escaped(text);
	fputs("\"]", stdout);
	free(text);
	free(peer);
}

static void print_edge(const struct graph *graph, const struct edge *edge, const bool *has_hosts)
{
	const struct link *link = edge->link;
	struct node *const *end = edge->end;
	/* dot ranks an edge's first node before its second: spines, then leaves, then hosts. */
	size_t first = end[0]->is_switch != end[1]->is_switch
			       ? end[1]->is_switch
			       : has_hosts[end[0]->id] && !has_hosts[end[1]->id];

	printf("\tn%zu -- n%zu", end[first]->id, end[!first]->id);
	if (link->worst < CAUSES)
		print_sickness(graph->window, link);
	else if (edge->count > 1)
		printf(" [label=\"%zu cables\", penwidth=2]", edge->count);
	puts(";");
}

static void print_dot(const struct graph *graph)
{
	bool *has_hosts = mem_new(graph->nodes.count, sizeof(bool));

	ARRAY_FOREACH(edge, graph->edges)
		for (size_t end = 0; end < 2; end++)
			has_hosts[(*edge)->end[end]->id] |= (*edge)->end[!end]->is_host;
	puts("graph infiniband {\n\trankdir=LR;\n\tnodesep=0.22;\n"
	     "\tnode [shape=box, style=\"rounded,filled\", fillcolor=\"#f4f4f4\", height=0.3, fontname=sans, fontsize=11];\n"
	     "\tedge [color=\"#999999\", fontname=sans, fontsize=10];");
	ARRAY_FOREACH(node, graph->nodes)
		if ((*node)->drawn)
			print_node(*node);
	ARRAY_FOREACH(edge, graph->edges)
		if ((*edge)->count)
			print_edge(graph, *edge, has_hosts);
	puts("}");
	free(has_hosts);
}

static void print_json(struct json *json, const struct graph *graph)
{
	char guid[24];

	report_begin(json, graph->window->source, graph->window->began, graph->window->ended);
	json_open(json, "nodes", '[');
	ARRAY_FOREACH(node, graph->nodes) {
		snprintf(guid, sizeof(guid), "0x%016" PRIx64, (*node)->guid);
		json_open(json, NULL, '{');
		json_text(json, "guid", (*node)->guid ? guid : NULL);
		json_text(json, "name", (*node)->name);
		json_text(json, "type",
			  (*node)->is_switch ? "Switch"
			  : (*node)->is_host ? "CA"
					     : NULL);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "links", '[');
	ARRAY_FOREACH(edge, graph->edges) {
		const struct link *link = (*edge)->link;
		char *peer = peer_name(graph->window, link->end[0]);

		json_open(json, NULL, '{');
		json_text(json, "port", link->end[0]->name);
		json_text(json, "peer", peer);
		json_number(json, "node", (double)(*edge)->end[0]->id);
		json_number(json, "peer_node", (double)(*edge)->end[1]->id);
		json_text(json, "cause", link->worst < CAUSES ? cause_names[link->worst] : NULL);
		json_close(json, '}');
		free(peer);
	}
	json_close(json, ']');
	report_end(json);
}

static void graph_clear(struct graph *graph)
{
	ARRAY_FOREACH(node, graph->nodes)
		free(*node);
	ARRAY_FOREACH(edge, graph->edges)
		free(*edge);
	free(graph->nodes.at);
	free(graph->edges.at);
	map_clear(&graph->by_guid);
	map_clear(&graph->by_ends);
}

int topology_run(const struct options *options, struct source *source)
{
	struct window window;
	struct graph graph = { .window = &window };
	struct links links;

	links_open_window(&window, source, COLUMN_NODE_TYPE);
	links_judge(options, &window, &links);
	ARRAY_FOREACH(link, links.all)
		add_edge(&graph, link, link->worst == CAUSES && !options->json);
	if (options->json) {
		print_json(&(struct json){ 0 }, &graph);
	} else {
		fold(&graph, options->fold);
		print_dot(&graph);
	}
	graph_clear(&graph);
	free(links.all.at);
	window_close(&window);
	return 0;
}
