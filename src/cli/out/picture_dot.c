/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The graph in Graphviz's DOT. dot lays out a small one; a dense one comes with its places. */
#include "base/description.h"
#include "base/text.h"
#include "cli/out/format.h"
#include "cli/out/output.h"
#include "cli/out/picture.h"

/* With more edges than this between switches, a label on each would hide the sick ones. */
#define DENSE_ABOVE 32

/* With more hosts than `above`, hides their healthy links. A host with a sick link stays drawn. */
static void fold(struct picture *picture, size_t above)
{
	ARRAY_FOREACH(node, picture->nodes)
		picture->hosts += (*node)->is_host;
	ARRAY_FOREACH(each, picture->edges) {
		struct edge *edge = *each;
		size_t host = edge->end[1]->is_host;

		if (picture->hosts > above && !edge->worst && edge->end[host]->is_host &&
		    edge->end[!host]->is_switch) {
			edge->end[!host]->folded++;
			edge->end[!host]->drawn = true;
			edge->count = 0;
		} else {
			edge->end[0]->drawn = edge->end[1]->drawn = true;
		}
	}
}

/* dot also leaves no room for the caption of a sick link within one tier. */
static bool is_dense(const struct picture *picture)
{
	size_t between_switches = 0;

	ARRAY_FOREACH(edge, picture->edges) {
		if (!edge_lower(*edge)->tier)
			continue;
		if ((*edge)->worst && edge_lower(*edge)->tier == edge_upper(*edge)->tier)
			return true;
		between_switches++;
	}
	return between_switches > DENSE_ABOVE;
}

/* In a dense picture nobody can count lines, so each switch says how many uplinks it has. */
static void count_uplinks(struct picture *picture)
{
	ARRAY_FOREACH(edge, picture->edges) {
		struct box *const *end = (*edge)->end;
		struct box *lower = edge_lower(*edge);

		if (picture->dense && lower->tier && end[0]->tier != end[1]->tier &&
		    graph_is_up((*edge)->port))
			lower->uplinks += (*edge)->count;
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

static void print_node(const struct picture *picture, const struct box *node)
{
	const char *name = node->name;
	char brief[WORDS_SIZE], whole[WORDS_SIZE];

	/* A description that has no short name keeps its spaces and punctuation. */
	if (strcmp(description_short(brief, sizeof(brief), name),
		   text_identifier(whole, sizeof(whole), name)) != 0)
		name = brief;
	printf("\tn%zu [label=\"", node->id);
	print_escaped(name);
	if (node->folded)
		printf("\\n+ %zu host%s", node->folded, node->folded == 1 ? "" : "s");
	if (node->uplinks)
		printf("%s%zu uplink%s", node->folded ? ", " : "\\n", node->uplinks,
		       node->uplinks == 1 ? "" : "s");
	if (picture->dense)
		printf("\", pos=\"%.0f,%.0f", node->x, -node->y);
	puts(node->is_switch ? "\", fillcolor=\"#cfe0f5\"];" : "\"];");
}

static void print_sickness(const struct edge *edge)
{
	const struct finding *finding = edge->worst->finding;
	const char *colour = !finding->open || finding->acknowledged  ? "#6a7fa0"
			     : finding->severity == SEVERITY_CRITICAL ? "#c62828"
								      : "#b26a00";

	printf(" [color=\"%s\", fontcolor=\"%s\", penwidth=2.5, %slabel=\"", colour, colour,
	       edge->worst->cause == CAUSE_DOWN && finding->open ? "style=dashed, " : "");
	print_escaped(graph_shown(edge->port).text);
	fputs(" - ", stdout);
	print_escaped(edge->port->peer ? graph_shown(edge->port->peer).text : "?");
	printf("\\n%s", causes[edge->worst->cause].name);
	/* The words of a finding that absorbs many links would be repeated on each. */
	if (edge->worst->cause == finding->cause && !*finding->text[FINDING_ABSORBED]) {
		fputs(": ", stdout);
		print_escaped(finding->text[FINDING_WHAT]);
	} else if (cause_has_victims(finding->cause) &&
		   finding_is_named(finding, edge->port->name)) {
		fputs(": the root", stdout);
	}
	if (!finding->open)
		printf("\\nuntil %s", date_text(usec_seconds(finding->until)).text);
	else if (finding->acknowledged)
		fputs("\\nacknowledged", stdout);
	fputs("\"]", stdout);
}

static void print_edge(const struct picture *picture, const struct edge *edge)
{
	/* dot ranks an edge's first node before its second: spines, then leaves, then hosts. */
	printf("\tn%zu -- n%zu", edge_upper(edge)->id, edge_lower(edge)->id);
	if (edge->worst)
		print_sickness(edge);
	else if (edge->count > 1 && !picture->dense)
		printf(" [label=\"%zu cables\", penwidth=2]", edge->count);
	if (picture->dense)
		picture_print_route(edge);
	puts(";");
}

static void print_tier(const struct picture *picture, unsigned tier)
{
	fputs("\t{ rank=same;", stdout);
	ARRAY_FOREACH(node, picture->nodes)
		if ((*node)->drawn && (*node)->tier == tier)
			printf(" n%zu;", (*node)->id);
	puts(" }");
}

void picture_print_dot(struct picture *picture, size_t fold_above)
{
	picture->dense = is_dense(picture);
	count_uplinks(picture);
	fold(picture, fold_above);
	puts("graph infiniband {\n\trankdir=LR;\n\tnodesep=0.22;\n"
	     "\tnode [shape=box, style=\"rounded,filled\", fillcolor=\"#f4f4f4\", height=0.3, fontname=sans, fontsize=11];\n"
	     "\tedge [color=\"#999999\", fontname=sans, fontsize=10];");
	if (picture->dense) {
		picture_place(picture);
		/* nop2 is the layout that keeps the given places, whichever program is run. */
		puts("\tlayout=nop2;\n\toutputorder=edgesfirst;\n\tnode [width=2.2];\n\tedge [color=\"#80808040\"];");
	}
	ARRAY_FOREACH(node, picture->nodes)
		if ((*node)->drawn)
			print_node(picture, *node);
	for (unsigned tier = 0; tier <= picture->top && !picture->dense; tier++)
		print_tier(picture, tier);
	ARRAY_FOREACH(edge, picture->edges)
		if ((*edge)->count)
			print_edge(picture, *edge);
	puts("}");
}
