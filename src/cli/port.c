/* SPDX-License-Identifier: GPL-2.0-or-later */
/* port NAME: every metric of one port, beside its peer's. */
#include <inttypes.h>
#include <math.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/window.h"

#define SUGGESTIONS_MAX 5

/* For a name that is no port's: dies with the names that contain it. */
static _Noreturn void suggest(struct window *window, const char *name)
{
	const char *source = source_name(window->source);
	char *similar = mem_string("");
	unsigned count = 0;

	window_add_rows(window, NULL);
	ARRAY_FOREACH(row, window->rows) {
		if (!strcasestr((*row)->name, name) || count++ >= SUGGESTIONS_MAX)
			continue;

		char *before = similar;

		similar = mem_format("%s%s%s", before, *before ? ", " : "", (*row)->name);
		free(before);
	}
	if (count)
		die("%s has no port \"%s\"; try %s%s", source, name, similar,
		    count > SUGGESTIONS_MAX ? ", ..." : "");
	die("%s has no port \"%s\"; \"pminfo -f infiniband.port.number\" lists them", source, name);
}

/*
 * A first look, so that every metric need be fetched for two ports only. Returns the peer's
 * instance name, to be released with free(), or NULL if the peer is not monitored.
 */
static char *find_peer(struct source *source, const char *name)
{
	struct window window;

	window_open(&window, source);

	size_t column = window_add_column(&window, "peer.instance");

	window_add_rows(&window, (const char *[]){ name, NULL });
	if (!window.rows.count)
		suggest(&window, name);
	if (window.columns.at[column].usable)
		window_read(&window, 1);

	const char *peer = cell_text(&window, window_row(&window, name), column);
	char *copy = peer ? mem_string(peer) : NULL;

	window_close(&window);
	return copy;
}

static struct words number_words(const struct column *column, const struct cell *cell)
{
	pmUnits units = column->desc.units;
	struct words words;

	if (units.dimSpace)
		return in_units((double)cell->value.ull, units.dimTime ? "B/s" : "B");
	if (column->type == PM_TYPE_DOUBLE)
		snprintf(words.text, sizeof(words.text), "%.2f s", cell->value.d);
	else if (strstr(column->name, "guid") || !strcmp(column->name, "gid_prefix"))
		snprintf(words.text, sizeof(words.text), "0x%016" PRIx64, cell->value.ull);
	else
		snprintf(words.text, sizeof(words.text),
			 strcmp(column->name, "capmask") ? "%" PRIu64 "%s" : "%#" PRIx64 "%s",
			 cell->value.ull, units.dimTime ? " us" : "");
	return words;
}

/* The value, with its rate if it is a counter that rose. Release with free(). */
static char *value_text(const struct window *window, const struct row *row, size_t index)
{
	const struct column *column = &window->columns.at[index];
	const struct cell *cell = cell_of(window, row, index);
	double rate = cell_rate(row, index);

	if (!cell)
		return mem_string(row ? "-" : "");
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
	static const char *const names[] = { "capabilities", "select",	 "counter_select",
					     "in.data",	     "out.data", "link.state",
					     "link.phystate" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* A line stands out if either end has a flag of trouble set, or errors that are rising. */
static enum tone tone_of(const struct window *window, const struct row *const *rows, size_t index)
{
	const char *name = window->columns.at[index].name;
	bool flag = !strcmp(name, "link.lost") || !strcmp(name, "link.degraded") ||
		    !strcmp(name, "counters.saturated");

	for (size_t i = 0; i < 2; i++)
		if (flag ? cell_number(window, rows[i], index) > 0
			 : strstr(name, "errors") && cell_rate(rows[i], index) > 0)
			return BAD;
	return PLAIN;
}

static void print_text(const struct window *window, const struct row *const *rows)
{
	struct table table = { .alignment = "lll" };

	print_span(window->source, window->began, window->ended);
	putchar('\n');
	TABLE_ADD(&table, HEADING, "", rows[0]->name, rows[1] ? rows[1]->name : "");
	for (size_t i = 0; i < window->columns.count; i++) {
		const char *name = window->columns.at[i].name;

		if (is_for_scripts(name) ||
		    (!cell_of(window, rows[0], i) && !cell_of(window, rows[1], i)))
			continue;

		char *own = value_text(window, rows[0], i), *peers = value_text(window, rows[1], i);

		TABLE_ADD(&table, tone_of(window, rows, i), name, own, peers);
		free(own);
		free(peers);
	}
	table_print(&table);
}

static void print_json(struct json *json, const struct window *window, const char *member,
		       const struct row *row)
{
	if (!row) {
		json_null(json, member);
		return;
	}
	json_open(json, member, '{');
	json_text(json, "name", row->name);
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

int port_run(const struct options *options, struct source *source)
{
	const char *name = options->arguments[0];
	char *peer = find_peer(source, name);
	struct window window;

	window_open(&window, source);
	window_add_all_columns(&window);
	window_add_rows(&window, (const char *[]){ name, peer, NULL });
	window_read(&window, options->pcp.samples > 0 ? options->pcp.samples : 2);

	const struct row *rows[] = { window_row(&window, name), window_row(&window, peer) };

	if (!rows[0])
		die("port \"%s\" has just gone from %s", name, source_name(source));
	if (options->json) {
		struct json json = { 0 };

		report_begin(&json, source, window.began, window.ended);
		print_json(&json, &window, "port", rows[0]);
		print_json(&json, &window, "peer", rows[1]);
		report_end(&json);
	} else {
		print_text(&window, rows);
	}
	window_close(&window);
	free(peer);
	return 0;
}
