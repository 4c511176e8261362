/* SPDX-License-Identifier: GPL-2.0-or-later */
/* top: the busiest and the most congested directions of links. */
#include <math.h>
#include <sys/ioctl.h>

#include "cli/command.h"
#include "cli/links.h"
#include "cli/output.h"

#define LINES_DEFAULT 10
/* The lines of a screen that the headings and the gaps take. */
#define SCREEN_EXTRAS 8

/* The traffic in one direction of a link, in rates a second. */
struct flow {
	const struct row *row;
	bool inward; /* from a peer that is not monitored */
	double bytes, use, wait, discards;
	double rank; /* what the list in hand is sorted by */
};

struct flows {
	ARRAY(struct flow) all;
};

/* Each direction is taken from its sender, or from its receiver if only that is monitored. */
static void add_flows(const struct window *window, const struct row *row, struct flows *flows)
{
	double bandwidth = cell_number(window, row, COLUMN_BANDWIDTH);
	double out = cell_rate(row, COLUMN_OUT_BYTES), in = cell_rate(row, COLUMN_IN_BYTES);

	*ARRAY_ADD(flows->all) = (struct flow){ row,
						false,
						out,
						out / bandwidth,
						cell_rate(row, COLUMN_WAIT),
						cell_rate(row, COLUMN_DISCARDS),
						0 };
	if (!peer_row(window, row))
		*ARRAY_ADD(flows->all) =
			(struct flow){ row, true, in, in / bandwidth, NAN, NAN, 0 };
}

static int by_rank(const void *left, const void *right)
{
	const struct flow *a = left, *b = right;

	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return a->rank > 0 ? strverscmp(a->row->name, b->row->name) : 0;
}

/* Sorts the flows, and returns how many of the first are worth showing. */
static size_t rank(struct flows *flows, bool by_wait, size_t most)
{
	size_t count = 0;

	ARRAY_FOREACH(flow, flows->all) {
		flow->rank = fmax(0, by_wait ? flow->wait : flow->bytes);
		count += flow->rank > 0;
	}
	if (count)
		qsort(flows->all.at, flows->all.count, sizeof(struct flow), by_rank);
	return count < most ? count : most;
}

static void put_flow(const struct options *options, const struct window *window,
		     const struct flow *flow, struct table *table, struct json *json)
{
	char *peer = peer_name(window, flow->row), use[32] = "-";
	const char *other = peer || options->json ? peer : "(peer unknown)";
	const char *from = flow->inward ? other : flow->row->name,
		   *to = flow->inward ? flow->row->name : other;

	if (isfinite(flow->use))
		snprintf(use, sizeof(use), "%.0f%%", 100 * flow->use);
	if (options->json) {
		json_open(json, NULL, '{');
		json_text(json, "from", from);
		json_text(json, "to", to);
		json_number(json, "bytes_per_second", flow->bytes);
		json_number(json, "use", flow->use);
		json_number(json, "wait_per_second", flow->wait);
		json_number(json, "discards_per_second", flow->discards);
		json_close(json, '}');
	} else {
		TABLE_ADD(table, flow->wait > options->wait_rate ? WARNING : PLAIN, from, to,
			  in_units(flow->bytes, "B/s").text, use, in_units(flow->wait, "").text,
			  in_units(flow->discards, "").text);
	}
	free(peer);
}

static void put_list(const struct options *options, const struct window *window,
		     struct flows *flows, bool by_wait, size_t lines, struct table *table,
		     struct json *json)
{
	size_t count = rank(flows, by_wait, lines);

	if (options->json) {
		json_open(json, by_wait ? "congested" : "busiest", '[');
	} else {
		TABLE_ADD(table, PLAIN, "", "", "", "", "", "");
		TABLE_ADD(table, HEADING, by_wait ? "MOST CONGESTED" : "BUSIEST", "TO", "RATE",
			  "USE", "WAIT/s", "DISCARDS/s");
	}
	for (size_t i = 0; i < count; i++)
		put_flow(options, window, &flows->all.at[i], table, json);
	if (options->json)
		json_close(json, ']');
	else if (!count)
		TABLE_ADD(table, PLAIN, "(none)", "", "", "", "", "");
}

static size_t lines_of(const struct options *options, bool screen)
{
	struct winsize size;

	if (options->lines)
		return options->lines;
	if (screen && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row > SCREEN_EXTRAS + 2)
		return (size.ws_row - SCREEN_EXTRAS) / 2U;
	return LINES_DEFAULT;
}

/* Prints one report, and returns whether any rate is known. */
static bool report(const struct options *options, const struct window *window, bool screen)
{
	struct table table = { .alignment = "llrrrr" };
	struct json json = { 0 };
	struct flows flows = { 0 };
	bool known = false;

	ARRAY_FOREACH(row, window->rows)
		add_flows(window, *row, &flows);
	ARRAY_FOREACH(flow, flows.all)
		known |= !isnan(flow->bytes);
	if (!known && source_is_archive(window->source))
		die("%s lacks two samples of infiniband.port.out.bytes in that time; widen it, or log the traffic group of pmlogconf",
		    source_name(window->source));
	if (options->json) {
		report_begin(&json, window->source, window->began, window->ended);
	} else {
		printf("%s%zu ports (", screen ? "\033[H\033[2J" : "", window->rows.count);
		print_span(window->source, window->began, window->ended);
		puts(")");
	}
	put_list(options, window, &flows, false, lines_of(options, screen), &table, &json);
	put_list(options, window, &flows, true, lines_of(options, screen), &table, &json);
	table_print(&table);
	if (options->json)
		report_end(&json);
	fflush(stdout);
	free(flows.all.at);
	return known;
}

int top_run(const struct options *options, struct source *source)
{
	const pmOptions *pcp = &options->pcp;
	struct window window;
	bool screen = isatty(STDOUT_FILENO) && !options->json && !source_is_archive(source),
	     known = false;
	/* Here -s counts reports. Without it, a terminal is refreshed until the user stops it. */
	int reports = pcp->samples > 0 ? pcp->samples : screen || pcp->finish_optarg ? INT_MAX : 1;

	links_open_window(&window, source, COLUMN_OUT_BYTES);
	window_read(&window, 2);
	do
		known |= report(options, &window, screen);
	while (--reports && window_read_on(&window));
	window_close(&window);
	return known ? 0 : EXIT_UNKNOWN;
}
