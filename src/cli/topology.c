/* SPDX-License-Identifier: GPL-2.0-or-later */
/* topology: the fabric for Graphviz, with its sick links marked. */
#include <inttypes.h>
#include <math.h>

#include "base/description.h"
#include "base/text.h"
#include "cli/cabling_read.h"
#include "cli/command.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/prose.h"
#include "cli/scope.h"
#include "cli/topology.h"

#define PICTURE_OPTIONS (TAKES(FOLD) | TAKES(HOSTS) | TAKES(ERROR_RATE) | TAKES(WAIT_RATE))

struct link {
	const struct row *end[2]; /* the second is NULL if it is not monitored */
	const struct sick_cause *worst; /* NULL if it is not sick */
};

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
	struct link link;
	size_t count; /* of links; 0 once it has been folded away */
};

struct graph {
	const struct window *window;
	ARRAY(struct node *) nodes;
	ARRAY(struct edge *) edges;
	struct map by_guid, by_ends;
	size_t hosts;
};

/* Finds or adds the node with the GUID in that column. An end with none is a node of its own. */
static struct node *node_for(struct graph *graph, const struct row *row, size_t column,
			     const char *name)
{
	uint64_t guid = cell_guid(graph->window, row, column);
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
		edge = mem_copy(&(struct edge){ { a, b }, *link, 0 }, sizeof(*edge));
		*ARRAY_ADD(graph->edges) = edge;
		if (merge)
			map_put(&graph->by_ends, key, edge);
	}
	edge->count++;
}

/* Sick links come first, worst first and each with its worse end first; then those that are up. */
static void add_links(struct graph *graph, const struct scope *scope, const struct sick_links *sick,
		      bool merge)
{
	const struct window *window = graph->window;
	bool *taken = mem_new(window->rows.count, sizeof(bool));
	ARRAY(struct link) links = { 0 };

	ARRAY_FOREACH(each, sick->all) {
		const struct row *row = window_row(window, each->port);

		if (!row)
			row = window_row(window, each->peer);
		if (row)
			*ARRAY_ADD(links) =
				(struct link){ { row, peer_row(window, row) }, each->causes.at };
	}
	ARRAY_FOREACH(row, window->rows) {
		const struct row *peer = peer_row(window, *row);

		if (fmin(cell_number(window, *row, COLUMN_UP),
			 cell_number(window, peer, COLUMN_UP)) == 1)
			*ARRAY_ADD(links) = (struct link){ { *row, peer }, NULL };
	}
	ARRAY_FOREACH(link, links) {
		if (taken[link->end[0]->index] || !is_cable(window, link->end[0]) ||
		    !scope_covers(scope, link->end[0]->name))
			continue;
		for (size_t end = 0; end < 2 && link->end[end]; end++)
			taken[link->end[end]->index] = true;
		add_edge(graph, link, merge && !link->worst);
	}
	free(links.at);
	free(taken);
}

/* With more hosts than `above`, hides their healthy links. A host with a sick link stays drawn. */
static void fold(struct graph *graph, size_t above)
{
	ARRAY_FOREACH(node, graph->nodes)
		graph->hosts += (*node)->is_host;
	ARRAY_FOREACH(each, graph->edges) {
		struct edge *edge = *each;
		size_t host = edge->end[1]->is_host;

		if (graph->hosts > above && !edge->link.worst && edge->end[host]->is_host &&
		    edge->end[!host]->is_switch) {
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
	const char *name = node->name ? node->name : "?";
	char brief[NAME_SIZE], whole[NAME_SIZE];

	/* A description that has no short name keeps its spaces and punctuation. */
	if (strcmp(description_short(brief, sizeof(brief), name),
		   text_identifier(whole, sizeof(whole), name)) != 0)
		name = brief;
	printf("\tn%zu [label=\"", node->id);
	print_escaped(name);
	if (node->folded)
		printf("\\n+ %zu host%s", node->folded, node->folded == 1 ? "" : "s");
	puts(node->is_switch ? "\", fillcolor=\"#cfe0f5\"];" : "\"];");
}

static void print_sickness(const struct window *window, const struct link *link)
{
	const struct finding *finding = link->worst->finding;
	const char *colour = !finding->open || finding->acknowledged  ? "#6a7fa0"
			     : finding->severity == SEVERITY_CRITICAL ? "#c62828"
								      : "#b26a00";
	struct name peer = shown_peer_name(window, link->end[0]);

	printf(" [color=\"%s\", fontcolor=\"%s\", penwidth=2.5, %slabel=\"", colour, colour,
	       link->worst->cause == CAUSE_DOWN && finding->open ? "style=dashed, " : "");
	print_escaped(shown_name(window, link->end[0]).text);
	fputs(" - ", stdout);
	print_escaped(*peer.text ? peer.text : "?");
	printf("\\n%s", cause_word(link->worst->cause));
	/* The words of a finding that absorbs many links would be repeated on each. */
	if (link->worst->cause == finding->cause && !*finding->text[FINDING_ABSORBED]) {
		fputs(": ", stdout);
		print_escaped(finding->text[FINDING_WHAT]);
	}
	if (!finding->open)
		printf("\\nuntil %s", date_text(usec_seconds(finding->until)).text);
	else if (finding->acknowledged)
		fputs("\\nacknowledged", stdout);
	fputs("\"]", stdout);
}

static void print_edge(const struct graph *graph, const struct edge *edge, const bool *has_hosts)
{
	const struct link *link = &edge->link;
	struct node *const *end = edge->end;
	/* dot ranks an edge's first node before its second: spines, then leaves, then hosts. */
	size_t first = end[0]->is_switch != end[1]->is_switch
			       ? end[1]->is_switch
			       : has_hosts[end[0]->id] && !has_hosts[end[1]->id];

	printf("\tn%zu -- n%zu", end[first]->id, end[!first]->id);
	if (link->worst)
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

static void print_json(struct json *json, const struct graph *graph, const struct verdict *verdict)
{
	char guid[24];

	report_begin(json, graph->window->source, verdict->began, verdict->ended);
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
		const struct link *link = &(*edge)->link;
		struct name peer = peer_name(graph->window, link->end[0]);

		json_open(json, NULL, '{');
		json_text(json, "port", link->end[0]->name);
		json_text(json, "peer", *peer.text ? peer.text : NULL);
		json_number(json, "node", (double)(*edge)->end[0]->id);
		json_number(json, "peer_node", (double)(*edge)->end[1]->id);
		json_text(json, "cause", link->worst ? cause_word(link->worst->cause) : NULL);
		json_close(json, '}');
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

/* These forms hold the cabling alone, so nothing is judged. */
static void print_cabling(const struct options *options, struct source *source)
{
	struct window window;
	struct cabling cabling = { 0 };

	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (options->given & OPTION_BIT(id) & PICTURE_OPTIONS)
			print_warning("topology ignores --%s with this --format", option_name(id));
	cabling_open_window(&window, source, COLUMN_UP);
	window_read(&window, 1);
	cabling_read(&cabling, &window);
	if (options->format == FORMAT_CSV)
		topology_print_csv(&cabling);
	else
		topology_print_slurm(&cabling);
	cabling_clear(&cabling);
	window_close(&window);
}

int topology_run(const struct options *options, struct source *source)
{
	if (options->format != FORMAT_DOT && !options->json) {
		print_cabling(options, source);
		return 0;
	}

	struct window window;
	struct graph graph = { .window = &window };
	struct verdict verdict = { 0 };
	struct sick_links sick = { 0 };
	struct scope *scope = scope_read(options, source);

	scope_warn(scope);
	verdict_read(options, source, VERDICT_FINDINGS, &verdict);
	sick_links_list(&verdict, &sick);
	links_open_window(&window, source, COLUMN_UP);
	window_read(&window, 1);
	add_links(&graph, scope, &sick, !options->json);
	if (options->json) {
		print_json(&(struct json){ 0 }, &graph, &verdict);
	} else {
		fold(&graph, options->fold);
		print_dot(&graph);
	}
	graph_clear(&graph);
	window_close(&window);
	sick_links_clear(&sick);
	verdict_clear(&verdict);
	scope_destroy(scope);
	return 0;
}
