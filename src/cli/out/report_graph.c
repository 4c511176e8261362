/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every node and port, for the page's map, search and tickets. To keep 100,000 ports small, each is
 * a row of numbers, in the order that share/report/model.js reads.
 */
#include <inttypes.h>
#include <math.h>

#include "cli/out/report_parts.h"
#include "mad/speed.h"
#include "topo/panel.h"

/* An archive may have the counters without the links' rates. */
static double bandwidth_of(const struct report_data *report, const struct row *row,
			   const struct graph_port *port)
{
	double bandwidth = cell_number(&report->window, row, COLUMN_BANDWIDTH);

	return bandwidth > 0 ? bandwidth : port->megabits ? port->megabits * 1e6 / 8 : NAN;
}

double report_use(const struct report_data *report, const struct graph_port *port)
{
	const struct row *row = window_row(&report->window, port->name);

	return fmax(cell_rate(row, COLUMN_IN_BYTES), cell_rate(row, COLUMN_OUT_BYTES)) /
	       bandwidth_of(report, row, port);
}

double report_wait(const struct report_data *report, const struct graph_port *port)
{
	const struct row *row = window_row(&report->window, port->name);

	if (port->hides_wait)
		return NAN;
	return speed_wait_share(cell_rate(row, COLUMN_WAIT),
				cell_number(&report->window, row, COLUMN_TICK_BYTES),
				bandwidth_of(report, row, port));
}

/* In thousandths. */
static void put_share(struct json *json, double share)
{
	if (isfinite(share))
		json_unsigned(json, NULL, (uint64_t)lround(1000 * fmin(fmax(share, 0), 1)));
	else
		json_null(json, NULL);
}

/* An inventory's items, by their names. */
struct item_index {
	const struct inventory *inventory;
	struct map group_by_name, item_by_name;
};

static struct item_index index_items(const struct inventory *inventory)
{
	struct item_index index = { .inventory = inventory };

	ARRAY_FOREACH(group, inventory->groups)
		for (size_t i = 0; i < group->item_count; i++) {
			map_put_name(&index.group_by_name, group->items[i].name, group);
			map_put_name(&index.item_by_name, group->items[i].name,
				     (void *)&group->items[i]);
		}
	return index;
}

static void index_clear(struct item_index *index)
{
	map_clear(&index->group_by_name);
	map_clear(&index->item_by_name);
}

/* Its place among the groups, from 1; or 0. */
static void put_group(struct json *json, const struct item_index *index, const char *name)
{
	const struct inventory_group *group = map_get_name(&index->group_by_name, name);

	json_unsigned(json, NULL, group ? (size_t)(group - index->inventory->groups.at) + 1 : 0);
}

static const char *why_unjudged(const struct snapshot *snapshot, const struct graph_port *port)
{
	const struct graph_port *end = graph_telling_end(port);

	if (snapshot_verdict(snapshot, port) != VERDICT_UNJUDGED)
		return NULL;
	for (enum doubt doubt = 0; end->reason && doubt < DOUBTS; doubt++)
		if (!strcmp(end->reason, doubts[doubt].name))
			return doubts[doubt].meaning;
	if (snapshot->doubt)
		return snapshot->doubt;
	return end->standing == STANDING_NONE ? "it is excluded, or has no cable of its own" : NULL;
}

static void put_port(struct page_data *data, const struct report_data *report,
		     const struct item_index *cables, const struct graph_port *port)
{
	const struct snapshot *snapshot = &report->snapshot;
	const struct sick_link *link = map_get(&snapshot->sick_by_port, (uintptr_t)port);
	const struct inventory_item *plug = map_get_name(&cables->item_by_name, port->name);
	struct json *json = &data->json;

	json_open(json, NULL, '[');
	json_unsigned(json, NULL, port->number);
	json_unsigned(json, NULL, report_state(snapshot, port));
	/* 2 if it is on the map, 1 if only its standing speaks for its node, and else 0. */
	json_unsigned(json, NULL,
		      report_draws(port) ? 2 : graph_telling_end(port)->standing != STANDING_NONE);
	json_unsigned(json, NULL, port->peer ? port->peer->node->index + 1 : 0);
	json_unsigned(json, NULL, port->peer ? port->peer->number : 0);
	put_share(json, report_use(report, port));
	put_share(json, report_wait(report, port));
	page_put_text(data, port->megabits ? words_format("%g Gb/s", port->megabits / 1000.0).text
			    : port->state == GRAPH_DOWN ? "down"
							: NULL);
	page_put_text(data, graph_has_plain_name(port) ? NULL : port->name);
	page_put_text(data, panel_label(port).text);
	page_put_text(data, why_unjudged(snapshot, port));
	put_group(json, cables, port->name);
	page_put_text(data, plug ? plug->serial : NULL);
	for (size_t i = 0; link && i < link->causes.count; i++)
		json_unsigned(json, NULL,
			      (size_t)(link->causes.at[i].finding - snapshot->findings.at));
	json_close(json, ']');
}

static const char *instance_of(const struct graph_node *node)
{
	ARRAY_FOREACH(port, node->ports)
		if (*port)
			return name_of_node(*port);
	return node->label;
}

void page_put_graph(struct page_data *data, const struct report_data *report)
{
	static const char *const kinds[] = { "adapter", "switch", "router", "aggregation node" };
	struct item_index models = index_items(&report->models);
	struct item_index cables = index_items(&report->cables);
	struct json *json = &data->json;

	json_text(json, "over", words_duration(report->window.ended - report->window.began).text);
	json_open(json, "states", '[');
	for (size_t i = 0; i < REPORT_STATES; i++)
		json_text(json, NULL, report_states[i]);
	json_close(json, ']');
	json_open(json, "nodes", '[');
	ARRAY_FOREACH(each, report->snapshot.graph.nodes) {
		const struct graph_node *node = *each;

		json_open(json, NULL, '[');
		page_put_text(data, kinds[node->kind]);
		page_put_text(data, node->label);
		page_put_text(data, node->shown);
		page_put_text(data, node->name);
		page_put_text(data, node->host);
		page_put_text(data, node->device);
		page_put_text(data, node->guid && !node->off_fabric
					    ? words_format("0x%016" PRIx64, node->guid).text
					    : NULL);
		json_unsigned(json, NULL, node->lid);
		put_group(json, &models, instance_of(node));
		ARRAY_FOREACH(port, node->ports)
			if (*port)
				put_port(data, report, &cables, *port);
		json_close(json, ']');
	}
	json_close(json, ']');
	index_clear(&models);
	index_clear(&cables);
}
