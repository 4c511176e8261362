/* SPDX-License-Identifier: GPL-2.0-or-later */
/* port NAME: a ticket for the repair of one link, and then every metric of its two ends. */
#include <inttypes.h>
#include <math.h>

#include "cli/argument.h"
#include "cli/cmd/command.h"
#include "cli/out/ticket.h"
#include "topo/panel.h"

static struct words number_words(const struct column *column, const struct cell *cell)
{
	pmUnits units = column->desc.units;

	if (units.dimSpace)
		return in_units((double)cell->value.ull, units.dimTime ? "B/s" : "B");
	if (column->type == PM_TYPE_DOUBLE)
		return words_format(units.dimTime ? "%.2f s" : "%g", cell->value.d);
	if (strstr(column->name, "guid") || !strcmp(column->name, "gid_prefix"))
		return words_format("0x%016" PRIx64, cell->value.ull);
	return words_format(strcmp(column->name, "capmask") ? "%" PRIu64 "%s" : "%#" PRIx64 "%s",
			    cell->value.ull, units.dimTime ? " us" : "");
}

/* The value, with its rate if it is a counter that rose. Release with free(). */
static char *value_text(const struct ticket *ticket, const struct graph_port *end, const char *name)
{
	const struct window *window = ticket_window(ticket, end);
	const struct row *row = ticket_row(ticket, end);
	size_t index = window_column(window, name);
	const struct cell *cell = cell_of(window, row, index);

	if (!cell)
		return mem_string(row ? "-" : "");

	const struct column *column = &window->columns.at[index];
	double rate = cell_rate(row, index);

	if (column->type == PM_TYPE_STRING)
		return mem_string(cell->value.cp);
	if (rate > 0 && !column->desc.units.dimTime)
		return mem_format("%s (%s)", number_words(column, cell).text,
				  in_units(rate, column->desc.units.dimSpace ? "B/s" : "/s").text);
	return mem_string(number_words(column, cell).text);
}

/* These repeat another line, or are too long for a column. */
static bool is_for_scripts(const char *name)
{
	static const char *const names[] = { "capabilities",  "select",	  "counter_select",
					     "in.data",	      "out.data", "link.state",
					     "link.phystate", "judged",	  "standing_reason" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* One shard's word on these would contradict the lines above the table. */
static bool is_one_agents_view(const struct ticket *ticket, const char *name)
{
	return source_count(ticket->source) > 1 &&
	       (!strcmp(name, "standing") || !strcmp(name, "peer.instance"));
}

/* A line stands out if an end has a flag of trouble set, or errors that are rising. */
static bool stands_out(const struct ticket *ticket, const struct graph_port *end, const char *name)
{
	if (!strcmp(name, "link.lost") || !strcmp(name, "link.degraded") ||
	    !strcmp(name, "counters.saturated"))
		return ticket_number(ticket, end, name) > 0;
	return strstr(name, "errors") && ticket_rate(ticket, end, name) > 0;
}

static bool has_value(const struct ticket *ticket, const struct graph_port *end, const char *name)
{
	const struct window *window = ticket_window(ticket, end);

	return cell_of(window, ticket_row(ticket, end), window_column(window, name));
}

static void print_values(const struct ticket *ticket, const struct graph_port *port)
{
	const struct graph_port *peer = port->peer;
	struct table table = { .alignment = "lee" };

	if (!ticket_row(ticket, port))
		return;
	putchar('\n');
	TABLE_ADD(&table, HEADING, "VALUE (MEAN RATE)", graph_shown(port).text,
		  ticket_row(ticket, peer) ? graph_shown(peer).text : "");
	ARRAY_FOREACH(column, ticket_window(ticket, port)->columns) {
		const char *name = column->name;

		if (is_for_scripts(name) || is_one_agents_view(ticket, name) ||
		    (!has_value(ticket, port, name) && !has_value(ticket, peer, name)))
			continue;

		char *own = value_text(ticket, port, name), *peers = value_text(ticket, peer, name);
		bool bad = stands_out(ticket, port, name) || stands_out(ticket, peer, name);

		TABLE_ADD(&table, bad ? BAD : PLAIN, name, own, peers);
		free(own);
		free(peers);
	}
	table_print(&table);
}

static void print_end(const char *label, const struct graph_port *end)
{
	if (!end) {
		print_field(label, TICKET_INDENT, PLAIN, "not known");
		return;
	}

	struct words panel = panel_label(end);

	print_field(label, TICKET_INDENT, PLAIN, "%s, port %u%s%s%s",
		    *end->node->name ? end->node->name : name_of_node(end), end->number,
		    *panel.text ? words_format(" (%s on the panel)", panel.text).text : "",
		    address_words(end->node).text, end->monitored ? "" : ", not monitored");
}

static void print_link(const struct ticket *ticket, const struct graph_port *port)
{
	double bandwidth = ticket_number(ticket, port, "link.bandwidth"),
	       expected = ticket_number(ticket, port, "link.expected");

	printf("%-*s%s", TICKET_INDENT, "Link", link_words(ticket, port).text);
	if (bandwidth > 0)
		printf(", %s", in_units(bandwidth, "B/s").text);
	if (bandwidth > 0 && expected > bandwidth)
		printf(" of an expected %s", in_units(expected, "B/s").text);
	putchar('\n');
}

static void print_text(const struct ticket *ticket)
{
	const struct graph_port *port = ticket->named->ports.at[0];

	print_field("", 0, HEADING, "%s%s%s", graph_shown(port).text, port->peer ? " <-> " : "",
		    graph_shown(port->peer).text);
	ticket_print_verdict(ticket);
	print_end("This end", port);
	print_end("Far end", port->peer);
	print_link(ticket, port);
	ticket_print_cable(ticket, port);
	ticket_print_history(ticket);
	print_values(ticket, port);
}

static void put_values(struct json *json, const struct ticket *ticket, const char *member,
		       const struct graph_port *end)
{
	const struct window *window = ticket_window(ticket, end);
	const struct row *row = ticket_row(ticket, end);

	if (!row) {
		json_null(json, member);
		return;
	}
	json_open(json, member, '{');
	json_text(json, "name", end->name);
	json_open(json, "values", '{');
	ARRAY_FOREACH(column, window->columns) {
		const struct cell *cell =
			cell_of(window, row, (size_t)(column - window->columns.at));

		if (cell && column->type == PM_TYPE_STRING)
			json_text(json, column->name, cell->value.cp);
		else if (cell && column->type == PM_TYPE_DOUBLE)
			json_number(json, column->name, cell->value.d);
		else if (cell)
			json_unsigned(json, column->name, cell->value.ull);
	}
	json_close(json, '}');
	json_open(json, "rates", '{');
	for (size_t i = 0; i < window->columns.count; i++)
		if (!isnan(cell_rate(row, i)))
			json_number(json, window->columns.at[i].name, cell_rate(row, i));
	json_close(json, '}');
	json_close(json, '}');
}

static void print_json(const struct ticket *ticket)
{
	const struct graph_port *port = ticket->named->ports.at[0];
	struct json json = { 0 };

	report_begin(&json, ticket->source, ticket->began, ticket->ended);
	ticket_put_verdict(&json, ticket);
	ticket_put_link(&json, ticket, port);
	put_values(&json, ticket, "port", port);
	put_values(&json, ticket, "peer", port->peer);
	report_end(&json);
}

static void resolve(struct snapshot *snapshot, const char *text, struct named *named)
{
	argument_require(snapshot, text, named);
	named->kind = NAMED_PORT;
	if (!named->ports.count)
		die("%s has no port on record; try \"pcp infiniband node %s\"", named->name,
		    named->name);
	if (named->ports.count > 1)
		die("%s has %zu ports; try %s, or \"pcp infiniband node %s\" for all", named->name,
		    named->ports.count, argument_choices(named).text, named->name);
	named->ports.at[0] = graph_telling_end(named->ports.at[0]);
	named->name = named->ports.at[0]->name;
}

int port_run(const struct options *options, struct source *source)
{
	ticket_run(options, source, resolve, options->json ? print_json : print_text);
	return 0;
}
