/* SPDX-License-Identifier: GPL-2.0-or-later */
/* top --by host: which host or rail of a job lags. */
#include <math.h>

#include "cli/cmd/top.h"
#include "cli/out/format.h"

/* A share of waiting, or of traffic short of the median, from which a line is coloured. */
#define STANDS_OUT 0.1
/*
 * Without --hosts, a host with less than this share of the median is idle, and does not lag. One
 * with less than this share of the busiest does not count towards the median.
 */
#define IDLE_SHARE 0.01

/* One adapter's port, or the mean of all those of a rail. */
struct host_port {
	const struct graph_port *port; /* NULL for a mean */
	struct words rail;
	size_t count,
		known[4]; /* of a mean: its ports, and those that have each of the next four */
	double sent, received; /* bytes a second */
	double waits, holds_up; /* shares of the time: its own wait, and its switch's wait for it */
	double of_median; /* its traffic both ways */
	double rank;
};

struct host_ports {
	ARRAY(struct host_port) all;
};

/* Either end can tell of the traffic, and only one of them may be monitored. */
static double either_rate(const struct row *row, size_t column, const struct row *far,
			  size_t far_column)
{
	return isnan(cell_rate(row, column)) ? cell_rate(far, far_column) : cell_rate(row, column);
}

/* A counter that is stuck at its maximum cannot show that there was no wait. */
static double wait_of(const struct window *window, const struct graph_port *port,
		      const struct row *row)
{
	double share = wait_share(window, row, cell_rate(row, COLUMN_WAIT));

	return port && port->hides_wait && share <= 0 ? NAN : share;
}

static void add_port(struct host_ports *ports, const struct window *window,
		     const struct graph_port *port)
{
	const struct row *own = window_row(window, port->name),
			 *far = window_row(window, port->peer ? port->peer->name : NULL);

	if (own || far)
		*ARRAY_ADD(ports->all) = (struct host_port){
			.port = port,
			.rail = name_of_rail(port),
			.sent = either_rate(own, COLUMN_OUT_BYTES, far, COLUMN_IN_BYTES),
			.received = either_rate(own, COLUMN_IN_BYTES, far, COLUMN_OUT_BYTES),
			.waits = wait_of(window, port, own),
			.holds_up = wait_of(window, port->peer, far),
		};
}

static double traffic(const struct host_port *port)
{
	return port->sent + port->received;
}

static int by_rank(const void *left, const void *right)
{
	const struct host_port *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return a->port ? graph_by_name(&a->port, &b->port) : strverscmp(a->rail.text, b->rail.text);
}

/* NaN if no traffic is known. */
static double median_traffic(struct host_ports *ports, bool all_are_busy)
{
	size_t known = 0;

	ARRAY_FOREACH(port, ports->all) {
		port->rank = isnan(traffic(port)) ? -1 : traffic(port);
		known += port->rank >= 0;
	}
	ARRAY_SORT(ports->all, by_rank);
	while (known && !all_are_busy &&
	       ports->all.at[known - 1].rank < IDLE_SHARE * ports->all.at->rank)
		known--;
	return known ? ports->all.at[(known - 1) / 2].rank : NAN;
}

/* Whoever holds others up comes first, since all that wait for it have less traffic too. */
static void rank(struct host_ports *ports, double median, bool all_are_busy)
{
	ARRAY_FOREACH(port, ports->all) {
		port->of_median = median > 0 ? traffic(port) / median : NAN;

		bool is_idle = !all_are_busy && port->of_median < IDLE_SHARE;

		port->rank =
			fmax(fmax(port->waits, port->holds_up), is_idle ? 0 : 1 - port->of_median);
		port->rank = fmax(port->rank, 0) +
			     (port->holds_up >= STANDS_OUT ? 1 + port->holds_up : 0);
	}
	ARRAY_SORT(ports->all, by_rank);
}

/* What is not known leaves the mean as it is. */
static void add_to_mean(double *mean, double value, size_t *known)
{
	if (!isnan(value))
		*mean = ++*known == 1 ? value : *mean + (value - *mean) / (double)*known;
}

static struct host_ports mean_rails(const struct host_ports *ports)
{
	/* With room for the most that there can be, so that the map's pointers stay good. */
	struct host_ports rails = { .all.at = mem_new(ports->all.count + 1,
						      sizeof(struct host_port)) };
	struct map by_name = { 0 };

	ARRAY_FOREACH(port, ports->all) {
		struct host_port *rail = map_get_name(&by_name, port->rail.text);

		if (!rail) {
			rail = &rails.all.at[rails.all.count++];
			rail->rail = port->rail;
			rail->sent = rail->received = rail->waits = rail->holds_up = NAN;
			map_put_name(&by_name, rail->rail.text, rail);
		}
		rail->count++;
		add_to_mean(&rail->sent, port->sent, &rail->known[0]);
		add_to_mean(&rail->received, port->received, &rail->known[1]);
		add_to_mean(&rail->waits, port->waits, &rail->known[2]);
		add_to_mean(&rail->holds_up, port->holds_up, &rail->known[3]);
	}
	map_clear(&by_name);
	return rails;
}

static void put_json(struct json *json, const char *member, const struct host_ports *ports,
		     size_t most)
{
	json_open(json, member, '[');
	for (size_t i = 0; i < ports->all.count && i < most; i++) {
		const struct host_port *port = &ports->all.at[i];

		json_open(json, NULL, '{');
		if (port->port) {
			json_text(json, "host",
				  *port->port->node->host ? port->port->node->host : NULL);
			json_text(json, "port", port->port->name);
		} else {
			json_number(json, "ports", (double)port->count);
		}
		json_text(json, "rail", port->rail.text);
		json_number(json, "sent_per_second", port->sent);
		json_number(json, "received_per_second", port->received);
		json_number(json, "of_median", port->of_median);
		json_number(json, "wait_share", port->waits);
		json_number(json, "holds_up_share", port->holds_up);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_text(struct table *table, const char *heading, const struct host_ports *ports,
		     size_t most)
{
	TABLE_ADD(table, PLAIN, "", "", "", "", "", "", "");
	TABLE_ADD(table, HEADING, heading, "RAIL", "SENDS", "RECEIVES", "OF MEDIAN", "WAITS",
		  "HOLDS UP");
	for (size_t i = 0; i < ports->all.count && i < most; i++) {
		const struct host_port *port = &ports->all.at[i];
		const struct graph_node *node = port->port ? port->port->node : NULL;
		struct words count = words_count(port->count, "port");

		TABLE_ADD(table, port->rank >= STANDS_OUT ? WARNING : PLAIN,
			  !node		? count.text
			  : *node->host ? node->host
					: node->shown,
			  port->rail.text, in_units(port->sent, "B/s").text,
			  in_units(port->received, "B/s").text, in_percent(port->of_median).text,
			  in_percent(port->waits).text, in_percent(port->holds_up).text);
	}
	if (!ports->all.count)
		TABLE_ADD(table, PLAIN, "(none)", "", "", "", "", "", "");
}

void top_hosts(const struct window *window, const struct snapshot *snapshot, size_t lines,
	       struct json *json)
{
	struct table table = { .alignment = "eerrrrr" };
	struct host_ports ports = { 0 };

	GRAPH_FOREACH_PORT(port, &snapshot->graph)
		if (port->node->kind == GRAPH_ADAPTER && port->standing != STANDING_UNUSED &&
		    (!snapshot->scope.hosts || snapshot_share(snapshot, port->name) == SHARE_OWN))
			add_port(&ports, window, port);

	double median = median_traffic(&ports, snapshot->scope.hosts);
	struct host_ports rails = mean_rails(&ports);

	rank(&ports, median, snapshot->scope.hosts);
	rank(&rails, median, snapshot->scope.hosts);
	if (json) {
		put_json(json, "hosts", &ports, lines);
		put_json(json, "rails", &rails, lines);
	} else {
		put_text(&table, "HOST", &ports, lines);
		if (rails.all.count > 1)
			put_text(&table, "MEAN OF", &rails, lines);
		table_print(&table);
	}
	free(ports.all.at);
	free(rails.all.at);
}
