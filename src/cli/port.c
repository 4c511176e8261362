/* SPDX-License-Identifier: GPL-2.0-or-later */
/* port NAME: every metric of one port, beside its peer's. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "cli/links.h"

#define PREFIX "infiniband.port."
#define SUGGESTIONS_MAX 5

static void add_metric(const char *name, void *source)
{
	if (strcmp(name, PREFIX "age") != 0)
		source_add_column(source, name + strlen(PREFIX));
}

static _Noreturn void suggest(struct source *source, const char *name)
{
	char similar[512] = "";
	unsigned count = 0;

	source_add_rows(source, NULL);
	ARRAY_FOREACH(row, source->rows)
		if (strcasestr((*row)->name, name) && count++ < SUGGESTIONS_MAX)
			snprintf(similar + strlen(similar), sizeof(similar) - strlen(similar),
				 "%s%s", count > 1 ? ", " : "", (*row)->name);
	if (count)
		die("%s has no port \"%s\"; try %s%s", source->name, name, similar,
		    count > SUGGESTIONS_MAX ? ", ..." : "");
	die("%s has no port \"%s\"; \"pminfo -f infiniband.port.number\" lists them", source->name,
	    name);
}

/* Release with free(). */
static char *find_peer(struct source *source, const char *name)
{
	source_add_column(source, "age");
	source_add_column(source, "peer.instance");
	source_add_rows(source, (const char *[]){ name, NULL });
	if (!source->rows.count)
		suggest(source, name);
	if (source->columns.at[COLUMN_PEER].desc.pmid != PM_ID_NULL)
		source_read(source, 1);

	const char *peer = cell_text(source, source->rows.at[0], COLUMN_PEER);
	char *copy = peer ? mem_string(peer) : NULL;

	source_clear(source);
	return copy;
}

static struct words number_words(const struct column *column, const struct cell *cell)
{
	pmUnits units = column->desc.units;
	struct words words;

	if (units.dimSpace)
		return in_units((double)cell->value.ull, units.dimTime ? "B/s" : "B");
	if (column->desc.type == PM_TYPE_DOUBLE)
		snprintf(words.text, sizeof(words.text), "%.2f s", cell->value.d);
	else if (strstr(column->name, "guid") || !strcmp(column->name, "gid_prefix"))
		snprintf(words.text, sizeof(words.text), "0x%016" PRIx64, cell->value.ull);
	else
		snprintf(words.text, sizeof(words.text),
			 strcmp(column->name, "capmask") ? "%" PRIu64 "%s" : "%#" PRIx64 "%s",
			 cell->value.ull, units.dimTime ? " us" : "");
	return words;
}

static struct words words_for(const struct source *source, const struct row *row, size_t index)
{
	const struct column *column = &source->columns.at[index];
	const struct cell *cell = cell_of(source, row, index);
	struct words words = { "-" };

	if (!row)
		words.text[0] = '\0';
	else if (cell && column->desc.type == PM_TYPE_STRING)
		text_printable(words.text, sizeof(words.text), cell->value.cp);
	else if (cell)
		words = number_words(column, cell);
	if (cell && cell_rate(row, index) > 0 && !column->desc.units.dimTime)
		snprintf(words.text + strlen(words.text), sizeof(words.text) - strlen(words.text),
			 " (%.20s)",
			 in_units(cell_rate(row, index), column->desc.units.dimSpace ? "B/s" : "/s")
				 .text);
	return words;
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

static enum tone tone_of(const struct source *source, const struct row *const *rows, size_t index)
{
	const char *name = source->columns.at[index].name;
	bool flag = !strcmp(name, "link.lost") || !strcmp(name, "link.degraded") ||
		    !strcmp(name, "counters.saturated");

	for (size_t i = 0; i < 2; i++)
		if (flag ? cell_number(source, rows[i], index) > 0
			 : strstr(name, "errors") && cell_rate(rows[i], index) > 0)
			return BAD;
	return PLAIN;
}

static void print_text(const struct source *source, const struct row *const *rows)
{
	struct table table = { .alignment = "lll" };

	print_window(source);
	putchar('\n');
	TABLE_ADD(&table, HEADING, "", rows[0]->name, rows[1] ? rows[1]->name : "");
	for (size_t i = 0; i < source->columns.count; i++)
		if ((cell_of(source, rows[0], i) || cell_of(source, rows[1], i)) &&
		    !is_for_scripts(source->columns.at[i].name))
			TABLE_ADD(&table, tone_of(source, rows, i), source->columns.at[i].name,
				  words_for(source, rows[0], i).text,
				  words_for(source, rows[1], i).text);
	table_print(&table);
}

static void print_json(struct json *json, const struct source *source, const char *member,
		       const struct row *row)
{
	if (!row) {
		json_null(json, member);
		return;
	}
	json_open(json, member, '{');
	json_text(json, "name", row->name);
	json_open(json, "values", '{');
	ARRAY_FOREACH(column, source->columns) {
		const struct cell *cell =
			cell_of(source, row, (size_t)(column - source->columns.at));

		if (cell && column->desc.type == PM_TYPE_STRING)
			json_text(json, column->name, cell->value.cp);
		else if (cell && column->desc.type == PM_TYPE_DOUBLE)
			json_number(json, column->name, cell->value.d);
		else if (cell)
			json_unsigned(json, column->name, cell->value.ull);
	}
	json_close(json, '}');
	json_open(json, "rates", '{');
	for (size_t i = 0; i < source->columns.count; i++)
		if (!isnan(cell_rate(row, i)))
			json_number(json, source->columns.at[i].name, cell_rate(row, i));
	json_close(json, '}');
	json_close(json, '}');
}

int port_run(struct command *command)
{
	struct source *source = &command->source;
	char *peer = find_peer(source, command->port);

	source_add_column(source, "age");
	pmTraversePMNS_r("infiniband.port", add_metric, source);
	source_add_rows(source, (const char *[]){ command->port, peer, NULL });
	source_read(source, source->options->samples > 0 ? source->options->samples : 2);

	const struct row *rows[] = { map_get_name(&source->by_name, command->port),
				     peer ? map_get_name(&source->by_name, peer) : NULL };

	if (!rows[0])
		die("port \"%s\" has just gone from %s", command->port, source->name);
	if (command->json) {
		struct json json = { 0 };

		report_begin(&json, source);
		print_json(&json, source, "port", rows[0]);
		print_json(&json, source, "peer", rows[1]);
		report_end(&json);
	} else {
		print_text(source, rows);
	}
	free(peer);
	return 0;
}
