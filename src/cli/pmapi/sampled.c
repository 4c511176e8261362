/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/sampled.h"

#include <math.h>

#include "base/description.h"
#include "base/text.h"
#include "cli/pmapi/graph_rows.h"
#include "mad/speed.h"

/* PortInfo's PortState. Init and Armed, which wait for a subnet manager, lie between these two. */
#define PORT_STATE_DOWN 1
#define PORT_STATE_ACTIVE 4

/* The counters that the judge is told of. */
static const size_t counted_columns[] = {
	COLUMN_FOREIGN_RESETS, COLUMN_CHANGES, COLUMN_DOWNED,	    COLUMN_DISCARDS,
	COLUMN_WAIT,	       COLUMN_SYMBOL,  COLUMN_DAMAGED,	    COLUMN_RECOVERS,
	COLUMN_INTEGRITY,      COLUMN_OVERRUN, COLUMN_UNCORRECTABLE
};

struct sampled_port {
	const struct row *row; /* NULL for a far end */
	const struct graph_port *port; /* NULL while the graph lacks it */
	struct port_view view;
	/* Each counter's cell, as it was when the judge last heard of it. */
	struct told {
		double rise, seconds;
	} told[ARRAY_SIZE(counted_columns)], told_bytes;
};

struct sampled {
	const struct window *window;
	struct graph graph; /* of the latest update */
	size_t switches; /* the index in the window's sample of infiniband.subnet.switches */
	bool discovering; /* that metric has had a value, which only "discover" gives it */
	ARRAY(struct sampled_port) ports; /* by sampled_index() */
};

struct sampled *sampled_create(struct window *window)
{
	struct sampled sampled = { .window = window };

	sampled.switches =
		source_add_metric(window->source, &window->sample, "infiniband.subnet.switches");
	return mem_copy(&sampled, sizeof(sampled));
}

void sampled_destroy(struct sampled *sampled)
{
	graph_clear(&sampled->graph);
	free(sampled->ports.at);
	free(sampled);
}

static uint32_t count_ports(void *context)
{
	return (uint32_t)((const struct sampled *)context)->ports.count;
}

static void look(void *context, uint32_t index, struct port_view *view)
{
	*view = ((const struct sampled *)context)->ports.at[index].view;
}

static void name(void *context, uint32_t index, struct port_names *names)
{
	const struct graph_port *port = ((const struct sampled *)context)->ports.at[index].port;

	if (!port)
		return;
	text_printable(names->port, VIEW_NAME_MAX, port->name);
	text_printable(names->shown_port, VIEW_NAME_MAX, graph_shown(port).text);
	text_printable(names->node, VIEW_NAME_MAX, port->node->label);
	text_printable(names->shown_node, VIEW_NAME_MAX, port->node->shown);
	text_printable(names->host, VIEW_NAME_MAX, port->node->host);
}

struct judge_source sampled_source(struct sampled *sampled)
{
	return (struct judge_source){
		.context = sampled, .count = count_ports, .look = look, .name = name
	};
}

/* 0 for what is not known. */
static uint64_t whole(double number)
{
	return number > 0 && number < 0x1p64 ? (uint64_t)number : 0;
}

static uint64_t hash_of(const char *text)
{
	return text && *text ? hash_bytes(text, strlen(text)) : 0;
}

/*
 * The judge knows a link by a GUID and a number. An archive may lack those, and RoCE ports have no
 * GUID, so until it has been seen it is made from the name.
 */
static void identify(struct sampled_port *sampled, const struct graph_port *port)
{
	sampled->port = port;
	sampled->view.number = port->number;
	if (port->node->guid || !sampled->view.guid)
		sampled->view.guid =
			port->node->guid ? port->node->guid : hash_of(port->node->label);
}

/* Discovery names a port after its node, with the GUID added if need be. */
static bool has_discovered_name(const struct graph_port *port)
{
	const struct graph_node *node = port->node;
	struct words start;

	description_short(start.text, WORDS_SIZE, node->name);
	return node->guid && graph_has_plain_name(port) &&
	       (!strncmp(node->label, "0x", 2) ||
		!strncmp(node->shown, start.text, strlen(start.text)));
}

static void view_link(const struct sampled *sampled, struct sampled_port *port)
{
	const struct window *window = sampled->window;
	const struct row *row = port->row;
	const char *generation = cell_text(window, row, COLUMN_GENERATION);
	double up = cell_number(window, row, COLUMN_UP),
	       state = cell_number(window, row, COLUMN_STATE);
	struct port_view *view = &port->view;

	if (up == 0)
		view->state = STATE_DOWN;
	else if (up > 0)
		view->state = state > PORT_STATE_DOWN && state < PORT_STATE_ACTIVE ? STATE_UP
										   : STATE_ACTIVE;
	view->lost = cell_number(window, row, COLUMN_LOST) > 0;
	view->lanes = (uint8_t)whole(cell_number(window, row, COLUMN_WIDTH));
	view->generation =
		generation ? speed_table[speed_named(generation, strlen(generation))].generation
			   : NULL;
	view->bandwidth = whole(cell_number(window, row, COLUMN_BANDWIDTH));
	view->megabits = port->port->megabits;
	view->expected = cell_number(window, row, COLUMN_DEGRADED) == 0
				 ? view->bandwidth
				 : whole(cell_number(window, row, COLUMN_EXPECTED));
	view->tick_bytes = (unsigned)whole(cell_number(window, row, COLUMN_TICK_BYTES));
}

/*
 * The metrics say how many counters are stuck, but not which. A total never lies below its
 * hardware counter, so only one whose total has reached the counter's maximum can be among them.
 */
static void view_saturation(const struct sampled *sampled, struct sampled_port *port)
{
	static const struct {
		size_t column;
		enum counter counter;
	} known[] = { { COLUMN_SYMBOL, C_ERR_SYM },	      { COLUMN_DAMAGED, C_ERR_RCV },
		      { COLUMN_RECOVERS, C_LINK_RECOVERS },   { COLUMN_DOWNED, C_LINK_DOWNED },
		      { COLUMN_INTEGRITY, C_ERR_LOCALINTEG }, { COLUMN_OVERRUN, C_ERR_EXCESS_OVR },
		      { COLUMN_DISCARDS, C_XMT_DISCARDS },    { COLUMN_WAIT, C_XMT_WAIT } };
	const char *source = cell_text(sampled->window, port->row, COLUMN_SOURCE);
	struct port_view *view = &port->view;

	view->saturated_others =
		(unsigned)whole(cell_number(sampled->window, port->row, COLUMN_SATURATED));
	for (size_t i = 0; i < ARRAY_SIZE(known) && view->saturated_others; i++) {
		if (cell_number(sampled->window, port->row, known[i].column) >=
		    counter_max(known[i].counter)) {
			view->saturated |= BIT(known[i].counter);
			view->saturated_others--;
		}
	}
	view->clear = source && !strcmp(source, "sysfs") ? CLEAR_NEVER
		      : view->is_discovered		 ? CLEAR_BY_RESET_ALL
							 : CLEAR_BY_HAND;
}

/* Some drivers, such as EFA's, have no counters of errors, so no more can be known of their ports.
 */
static bool is_counted(const struct sampled *sampled, const struct row *row)
{
	const char *source = cell_text(sampled->window, row, COLUMN_SOURCE);
	bool has_counter = false;

	for (size_t column = COLUMN_SYMBOL; column <= COLUMN_UNCORRECTABLE; column++) {
		if (!cell_of(sampled->window, row, column))
			continue;
		if (!isnan(cell_rise(row, column)))
			return true;
		has_counter = true;
	}
	return (!has_counter && source && !strcmp(source, "sysfs") &&
		sampled->window->ended > sampled->window->began);
}

static void view_node(const struct sampled *sampled, struct sampled_port *port, usec_t now)
{
	const struct graph_node *node = port->port->node;
	double reachable = cell_number(sampled->window, port->row, COLUMN_REACHABLE);
	struct port_view *view = &port->view;

	view->host = hash_of(node->host);
	view->is_switch = node->kind == GRAPH_SWITCH;
	view->is_adapter = node->kind == GRAPH_ADAPTER;
	view->is_local = *node->device;
	view->is_discovered = sampled->discovering && has_discovered_name(port->port);
	view->role = view->is_discovered ? PORT_FOUND : PORT_NAMED;
	if (reachable > 0) {
		view->reach = REACH_ANSWERS;
		view->heard_at = now;
	} else if (reachable == 0) {
		view->reach = REACH_SILENT;
		view->timed_out_at = now;
	}
	/* An archive's names outlast their ports. */
	if (!graph_is_cable(port->port) || (isnan(reachable) && port->port->state == GRAPH_UNKNOWN))
		view->role = PORT_IGNORED;
}

/* A far end that has no row is shown too, so that findings can name it. */
static void view_peer(const struct sampled *sampled, struct sampled_port *port)
{
	const struct graph_port *peer = port->port->peer;
	struct sampled_port *far_end = port + 1;

	if (peer && peer->monitored) {
		port->view.peer = 2 * (uint32_t)peer->index;
	} else if (peer) {
		identify(far_end, peer);
		port->view.peer = sampled_index(port->row) + 1;
		far_end->view.peer = sampled_index(port->row);
		far_end->view.role = cell_text(sampled->window, port->row, COLUMN_PEER)
					     ? PORT_ELSEWHERE
					     : PORT_UNMONITORED;
	}
}

/*
 * LinkDownedCounter also counts drops too short to be seen, but a simulator leaves it at 0. The
 * agent counts the changes that it sees, two to a drop, so the larger figure is taken.
 */
static uint64_t link_downs(const uint64_t *rise, const struct port_view *before,
			   const struct port_view *after)
{
	uint64_t seen = rise[COLUMN_CHANGES];

	seen = (seen + (before->state != STATE_DOWN && after->state == STATE_DOWN)) / 2;
	return seen > rise[COLUMN_DOWNED] ? seen : rise[COLUMN_DOWNED];
}

/* Returns false if no counter has had a new reading. */
static bool take_rises(struct sampled_port *port, const struct port_view *before,
		       struct rises *rises)
{
	uint64_t rise[COLUMNS] = { 0 };

	/* The hardware's counters come later in the list, and their times are the ones to keep. */
	for (size_t i = 0; i < ARRAY_SIZE(counted_columns); i++) {
		size_t column = counted_columns[i];
		const struct cell *cell = &port->row->cells[column];
		struct told *told = &port->told[i];

		if (cell->seconds == told->seconds)
			continue;
		if (!rises->wait_read) {
			rises->to = llround(cell->at * SEC);
			rises->from = rises->to - llround((cell->seconds - told->seconds) * SEC);
		}
		rises->wait_read |= column == COLUMN_WAIT;
		rise[column] = whole(cell->rise - told->rise);
		*told = (struct told){ cell->rise, cell->seconds };
	}
	rises->symbol_errors = rise[COLUMN_SYMBOL];
	for (size_t column = COLUMN_DAMAGED; column < COLUMN_UNCORRECTABLE; column++)
		rises->cable_errors += rise[column];
	rises->fec_failures = rise[COLUMN_UNCORRECTABLE];
	rises->link_downs = link_downs(rise, before, &port->view);
	rises->discards = rise[COLUMN_DISCARDS];
	rises->wait = rise[COLUMN_WAIT];
	rises->restarted = rise[COLUMN_FOREIGN_RESETS] > 0;
	return rises->to > 0;
}

static void tell_bytes(struct sampled_port *port, struct judge *judge, uint32_t index)
{
	const struct cell *cell = &port->row->cells[COLUMN_OUT_BYTES];
	struct told *told = &port->told_bytes;

	if (cell->seconds > told->seconds)
		judge_count_bytes(judge, index, whole(cell->rise - told->rise),
				  llround(told->seconds * SEC), llround(cell->seconds * SEC));
	*told = (struct told){ cell->rise, cell->seconds };
}

static void view_port(struct sampled *sampled, const struct graph_port *in_graph, usec_t now)
{
	struct sampled_port *port = &sampled->ports.at[2 * in_graph->index];

	identify(port, in_graph);
	view_node(sampled, port, now);
	view_link(sampled, port);
	view_saturation(sampled, port);
	view_peer(sampled, port);
	port->view.counted = is_counted(sampled, port->row);
}

/*
 * Silence says nothing of a node while the agent's own way to it is broken. The metrics do not tell
 * which local port leads where, so while another still works, all must be silent to be excused.
 */
static void excuse_cut_off(struct sampled *sampled)
{
	bool broken = false, working = false, heard = false;

	ARRAY_FOREACH(port, sampled->ports) {
		const struct port_view *view = &port->view;

		broken |= view->is_local && (view->lost || view->state == STATE_UP);
		working |= view->is_local && view->state == STATE_ACTIVE;
		heard |= !view->is_local && view->reach == REACH_ANSWERS;
	}
	if (!broken || (working && heard))
		return;
	ARRAY_FOREACH(port, sampled->ports) {
		struct port_view *view = &port->view;

		if (!view->is_local && view->reach == REACH_SILENT) {
			view->reach = REACH_FAILING;
			view->cut_off = true;
		}
	}
}

void sampled_update(struct sampled *sampled, struct judge *judge, usec_t now)
{
	const struct window *window = sampled->window;
	struct port_view *before = mem_new(2 * window->rows.count, sizeof(*before));

	sampled->discovering |= window->sample.metrics.at[sampled->switches].values.count > 0;
	while (sampled->ports.count < 2 * window->rows.count)
		*ARRAY_ADD(sampled->ports) = (struct sampled_port){ 0 };
	ARRAY_FOREACH(row, window->rows)
		sampled->ports.at[sampled_index(*row)].row = *row;
	for (size_t i = 0; i < sampled->ports.count; i++) {
		struct sampled_port *port = &sampled->ports.at[i];

		before[i] = port->view;
		port->port = NULL;
		port->view = (struct port_view){ .guid = before[i].guid,
						 .peer = NO_PORT,
						 .heard_at = before[i].heard_at,
						 .timed_out_at = before[i].timed_out_at };
	}
	graph_clear(&sampled->graph);
	graph_from_rows(&sampled->graph, window);
	/* The judge looks at a port's peer too, so all are brought up to date before it is told. */
	GRAPH_FOREACH_PORT(port, &sampled->graph)
		if (port->monitored)
			view_port(sampled, port, now);
	excuse_cut_off(sampled);
	judge_reconsider(judge);
	for (uint32_t i = 0; i < sampled->ports.count; i += 2) {
		struct rises rises = { 0 };

		judge_touch(judge, now, i);
		tell_bytes(&sampled->ports.at[i], judge, i);
		if (take_rises(&sampled->ports.at[i], &before[i], &rises))
			judge_count(judge, now, i, &rises);
	}
	free(before);
}
