/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Draws a root of congestion with its victims, as nested lists. The agent says which links those
 * are. The cabling says what each waits for: the link that leaves the switch that it leads to.
 */
#include <math.h>

#include "cli/out/report_parts.h"

#define DRAWN_MAX 60

struct hop {
	const struct graph_port *sender;
	const struct hop *ahead; /* NULL for the root */
	bool has_queue; /* others wait behind it */
	bool by_others; /* links that are no victims lie between it and the root */
};

struct tree {
	const struct report_data *report;
	struct graph_ports victims; /* an end of each; NULL once it is a hop */
	struct hop hops[DRAWN_MAX + 1];
	size_t count;
};

static void find_victims(struct tree *tree, const struct finding *root,
			 const struct graph_port *own)
{
	ARRAY_FOREACH(link, tree->report->snapshot.sick)
		ARRAY_FOREACH(cause, (*link)->causes)
			if (cause->finding == root && (*link)->end[0] != own &&
			    (*link)->end[1] != own)
				*ARRAY_ADD(tree->victims.all) = (*link)->end[0];
	ARRAY_SORT(tree->victims.all, graph_by_name);
}

/* The end that sends to that switch, or NULL. The port may be NULL. */
static const struct graph_port *sender_to(const struct graph_port *port,
					  const struct graph_node *node)
{
	if (!port || node->kind != GRAPH_SWITCH)
		return NULL;
	return port->node == node ? port->peer : graph_neighbour(port) == node ? port : NULL;
}

static size_t count_feeding(const struct tree *tree, const struct graph_port *output)
{
	size_t count = 0;

	ARRAY_FOREACH(victim, tree->victims.all)
		count += sender_to(*victim, output->node) != NULL;
	return count;
}

/* A full port shows no wait, so the victims go first in telling which way the root sends. */
static const struct graph_port *find_sender(const struct tree *tree, const struct finding *root,
					    const struct graph_port *port)
{
	if (!port->peer)
		return port;

	size_t here = count_feeding(tree, port), there = count_feeding(tree, port->peer);

	if (here != there)
		return here > there ? port : port->peer;
	return root->amount[1] > root->amount[0] ? port->peer : port;
}

static void add_hop(struct tree *tree, struct hop *ahead, const struct graph_port *sender)
{
	tree->hops[tree->count++] = (struct hop){ .sender = sender, .ahead = ahead };
	ahead->has_queue = true;
}

/* Breadth first, so that what is left out is furthest from the root. */
static void grow(struct tree *tree)
{
	for (struct hop *hop = tree->hops; hop < tree->hops + tree->count; hop++)
		ARRAY_FOREACH(victim, tree->victims.all) {
			const struct graph_port *sender = sender_to(*victim, hop->sender->node);

			if (sender && tree->count <= DRAWN_MAX) {
				add_hop(tree, hop, sender);
				*victim = NULL;
			}
		}
}

static void add_strays(struct tree *tree)
{
	ARRAY_FOREACH(victim, tree->victims.all) {
		const struct graph_port *port = *victim;

		if (!port || tree->count > DRAWN_MAX)
			continue;
		if (port->peer && fmax(report_wait(tree->report, port->peer), 0) >
					  fmax(report_wait(tree->report, port), 0))
			port = port->peer;
		add_hop(tree, tree->hops, port);
		tree->hops[tree->count - 1].by_others = true;
	}
}

void report_print_port(FILE *out, const struct graph_port *port)
{
	html(out, "<a data-open=\"%s\">%s</a>", port->name, graph_shown(port).text);
}

static void print_box(FILE *out, const struct tree *tree, const struct hop *hop)
{
	double wait = report_wait(tree->report, hop->sender);
	double use = report_use(tree->report, hop->sender);

	html(out, "<span class=\"hop%s\">", !hop->ahead ? " root" : hop->by_others ? " far" : "");
	report_print_port(out, hop->sender);
	html(out, " <small>%s", hop->ahead ? "" : "the root, ");
	if (hop->sender->peer)
		html(out, "to %s", hop->sender->peer->node->shown);
	if (hop->by_others)
		html(out, ", further back");
	html(out, "</small>");
	if (!isnan(wait))
		html(out, " <small>waits <b>%s</b>%s%s</small>", in_percent(fmin(wait, 1)).text,
		     isnan(use) ? "" : ", use ", isnan(use) ? "" : in_percent(fmin(use, 1)).text);
	html(out, "</span>\n");
}

/* The links that have none behind them share one item, since a leaf may have dozens. */
static void print_hop(FILE *out, const struct tree *tree, const struct hop *ahead)
{
	const struct hop *end = tree->hops + tree->count;
	size_t last = 0;

	html(out, "<li>");
	print_box(out, tree, ahead);
	html(out, "<ul>");
	for (const struct hop *hop = ahead + 1; hop < end; hop++)
		if (hop->ahead == ahead && hop->has_queue)
			print_hop(out, tree, hop);
	for (const struct hop *hop = ahead + 1; hop < end; hop++) {
		if (hop->ahead != ahead || hop->has_queue)
			continue;
		if (!last++)
			html(out, "<li class=\"last\">");
		print_box(out, tree, hop);
	}
	fputs(last ? "</li></ul></li>\n" : "</ul></li>\n", out);
}

void report_print_root(FILE *out, const struct report_data *report, const struct finding *root)
{
	const struct graph_port *port = snapshot_port(&report->snapshot, root->text[FINDING_PORT]);
	struct tree tree = { .report = report, .count = 1 };

	if (port)
		find_victims(&tree, root, port);
	if (!port || !tree.victims.all.count)
		return;
	tree.hops->sender = find_sender(&tree, root, port);
	grow(&tree);
	add_strays(&tree);
	html(out, "<ul class=\"tree\" aria-label=\"The root, and the links that wait behind it\">");
	print_hop(out, &tree, tree.hops);
	html(out, "</ul>\n");
	if (tree.count <= tree.victims.all.count)
		html(out, "<p class=\"quiet\">%s not drawn; the map marks all.</p>\n",
		     html_count(tree.victims.all.count + 1 - tree.count, "more waiting link").text);
	free(tree.victims.all.at);
}
