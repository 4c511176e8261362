/* SPDX-License-Identifier: GPL-2.0-or-later */
/* top: the busiest and the most congested directions of links. */
#include <math.h>
#include <sys/ioctl.h>

#include "cli/links.h"

#define LINES_DEFAULT 10
#define SCREEN_EXTRAS 8

struct flow {
	const struct row *row;
	bool inward; /* from a peer that is not monitored */
	double bytes, use, wait, discards;
	double rank;
};

struct flows {
	ARRAY(struct flow) all;
};

static void add_flows(const struct source *source, const struct row *row, struct flows *flows)
{
	double bandwidth = cell_number(source, row, COLUMN_BANDWIDTH);
	double out = cell_rate(row, COLUMN_OUT_BYTES), in = cell_rate(row, COLUMN_IN_BYTES);

	*ARRAY_ADD(flows->all) = (struct flow){ row,
						false,
						out,
						out / bandwidth,
						cell_rate(row, COLUMN_WAIT),
						cell_rate(row, COLUMN_DISCARDS),
						0 };
	if (!peer_row(source, row))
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

/* Returns how many of the first are worth showing. */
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

static void put_flow(const struct command *command, const struct flow *flow, struct table *table,
		     struct json *json)
{
	char *peer = peer_name(&command->source, flow->row), use[32] = "-";
	const char *other = peer || command->json ? peer : "(peer unknown)";
	const char *from = flow->inward ? other : flow->row->name,
		   *to = flow->inward ? flow->row->name : other;

	if (isfinite(flow->use))
		snprintf(use, sizeof(use), "%.0f%%", 100 * flow->use);
	if (command->json) {
		json_open(json, NULL, '{');
		json_text(json, "from", from);
		json_text(json, "to", to);
		json_number(json, "bytes_per_second", flow->bytes);
		json_number(json, "use", flow->use);
		json_number(json, "wait_per_second", flow->wait);
		json_number(json, "discards_per_second", flow->discards);
		json_close(json, '}');
	} else {
		TABLE_ADD(table, flow->wait > command->wait_rate ? WARNING : PLAIN, from, to,
			  in_units(flow->bytes, "B/s").text, use, in_units(flow->wait, "").text,
			  in_units(flow->discards, "").text);
	}
	free(peer);
}

static void put_list(const struct command *command, struct flows *flows, bool by_wait, size_t lines,
		     struct table *table, struct json *json)
{
	size_t count = rank(flows, by_wait, lines);

	if (command->json) {
		json_open(json, by_wait ? "congested" : "busiest", '[');
	} else {
		TABLE_ADD(table, PLAIN, "", "", "", "", "", "");
		TABLE_ADD(table, HEADING, by_wait ? "MOST CONGESTED" : "BUSIEST", "TO", "RATE",
			  "USE", "WAIT/s", "DISCARDS/s");
	}
	for (size_t i = 0; i < count; i++)
		put_flow(command, &flows->all.at[i], table, json);
	if (command->json)
		json_close(json, ']');
	else if (!count)
		TABLE_ADD(table, PLAIN, "(none)", "", "", "", "", "");
}

static size_t lines_of(const struct command *command, bool screen)
{
	struct winsize size;

	if (command->lines)
		return command->lines;
	if (screen && !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row > SCREEN_EXTRAS + 2)
		return (size.ws_row - SCREEN_EXTRAS) / 2U;
	return LINES_DEFAULT;
}

/* Returns whether any rate is known. */
static bool report(const struct command *command, bool screen)
{
	const struct source *source = &command->source;
	struct table table = { .alignment = "llrrrr" };
	struct json json = { 0 };
	struct flows flows = { 0 };
	bool known = false;

	ARRAY_FOREACH(row, source->rows)
		add_flows(source, *row, &flows);
	ARRAY_FOREACH(flow, flows.all)
		known |= !isnan(flow->bytes);
	if (!known && source->archive)
		die("%s lacks two samples of infiniband.port.out.bytes in that time; widen it, or log the traffic group of pmlogconf",
		    source->name);
	if (command->json) {
		report_begin(&json, source);
	} else {
		printf("%s%zu ports (", screen ? "\033[H\033[2J" : "", source->rows.count);
		print_window(source);
		puts(")");
	}
	put_list(command, &flows, false, lines_of(command, screen), &table, &json);
	put_list(command, &flows, true, lines_of(command, screen), &table, &json);
	table_print(&table);
	if (command->json)
		report_end(&json);
	fflush(stdout);
	free(flows.all.at);
	return known;
}

int top_run(struct command *command)
{
	struct source *source = &command->source;
	const pmOptions *options = source->options;
	bool screen = isatty(STDOUT_FILENO) && !command->json && !source->archive, known = false;
	int reports = options->samples > 0		 ? options->samples
		      : screen || options->finish_optarg ? INT_MAX
							 : 1;

	links_prepare(source, COLUMN_OUT_BYTES);
	source_read(source, 2);
	do
		known |= report(command, screen);
	while (--reports && source_read_on(source));
	return known ? 0 : EXIT_UNKNOWN;
}
