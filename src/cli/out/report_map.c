/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The map of "report --json": each switch with its ports, and each adapter's port that no monitored
 * port stands for. To keep 100,000 ports small, a port is a row of numbers, and a peer's node is
 * named only once.
 */
#include <math.h>

#include "cli/out/report_parts.h"

const char *const report_states[REPORT_STATES] = { "critical", "warning", "acknowledged",
						   "unjudged", "healed",  "sound",
						   "unused" };
enum { ACKNOWLEDGED = VERDICT_WARNING + 1 };

unsigned report_state(const struct snapshot *snapshot, const struct graph_port *port)
{
	enum verdict verdict = snapshot_verdict(snapshot, port);

	if (verdict > VERDICT_WARNING)
		return verdict + 1;
	return snapshot_cause(snapshot, port)->finding->acknowledged ? ACKNOWLEDGED : verdict;
}

/* The nodes at far ends, each named once. */
struct far_nodes {
	ARRAY(const struct graph_node *) all;
	size_t *place; /* in `all`, from 1, by the node's index */
};

static double place_of(struct far_nodes *far, const struct graph_node *node)
{
	if (!far->place[node->index]) {
		*ARRAY_ADD(far->all) = node;
		far->place[node->index] = far->all.count;
	}
	return (double)far->place[node->index] - 1;
}

static void put_port(struct json *json, const struct report_data *report, struct far_nodes *far,
		     const struct graph_port *port)
{
	const struct row *row = window_row(&report->window, port->name);
	const struct sick_cause *cause = snapshot_cause(&report->snapshot, port);
	double bytes = fmax(cell_rate(row, COLUMN_IN_BYTES), cell_rate(row, COLUMN_OUT_BYTES));
	enum verdict verdict = snapshot_verdict(&report->snapshot, port);

	json_open(json, NULL, '[');
	json_unsigned(json, NULL, port->number);
	json_unsigned(json, NULL, report_state(&report->snapshot, port));
	json_number(json, NULL,
		    round(100 * bytes / cell_number(&report->window, row, COLUMN_BANDWIDTH)));
	json_number(json, NULL, ceil(cell_rate(row, COLUMN_WAIT)));
	json_number(json, NULL, port->peer ? place_of(far, port->peer->node) : NAN);
	json_number(json, NULL, port->peer ? (double)port->peer->number : NAN);
	if (cause && verdict != VERDICT_UNJUDGED)
		json_text(json, NULL, causes[cause->finding->cause].name);
	json_close(json, ']');
}

bool report_draws(const struct graph_port *port)
{
	bool at_monitored_switch = graph_switch(port) && port->peer->monitored;
	bool never_up = !port->peer && port->standing == STANDING_SICK;

	return graph_is_cable(port) && (port->monitored || never_up) &&
	       port->standing != STANDING_NONE &&
	       (port->node->kind == GRAPH_SWITCH || !at_monitored_switch);
}

static int by_place(const void *left, const void *right)
{
	const struct graph_port *const *a = left, *const *b = right;
	int order = strverscmp(name_of_node(*a), name_of_node(*b));

	return order ? order : graph_by_name(a, b);
}

static void put_nodes(struct json *json, const struct report_data *report, struct far_nodes *far)
{
	struct graph_ports drawn = { 0 };

	GRAPH_FOREACH_PORT(port, &report->snapshot.graph)
		if (report_draws(port))
			*ARRAY_ADD(drawn.all) = port;
	if (drawn.all.count)
		qsort(drawn.all.at, drawn.all.count, sizeof(struct graph_port *), by_place);
	json_open(json, "nodes", '[');
	for (size_t at = 0; at < drawn.all.count;) {
		const struct graph_port *first = drawn.all.at[at];
		const char *name = name_of_node(first);

		json_open(json, NULL, '{');
		json_text(json, "name", name == first->node->label ? first->node->shown : name);
		json_name(json, "description", first->node->name);
		json_open(json, "ports", '[');
		for (; at < drawn.all.count && !strcmp(name_of_node(drawn.all.at[at]), name); at++)
			put_port(json, report, far, drawn.all.at[at]);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
	free(drawn.all.at);
}

void report_put_map(struct json *json, const struct report_data *report)
{
	struct far_nodes far = { .place = mem_new(report->snapshot.graph.nodes.count,
						  sizeof(size_t)) };

	json_open(json, "map", '{');
	json_text(json, "over", words_duration(report->window.ended - report->window.began).text);
	json_open(json, "states", '[');
	for (size_t i = 0; i < REPORT_STATES; i++)
		json_text(json, NULL, report_states[i]);
	json_close(json, ']');
	put_nodes(json, report, &far);
	json_open(json, "peers", '[');
	ARRAY_FOREACH(node, far.all)
		json_text(json, NULL, (*node)->shown);
	json_close(json, ']');
	json_close(json, '}');
	free(far.all.at);
	free(far.place);
}
