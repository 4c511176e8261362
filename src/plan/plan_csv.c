/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sheet with a row for each cable, saved as CSV. */
#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "plan/plan_forms.h"

#define NOT_A_PORT "column %zu: \"%.40s\" is not a port, such as 7, 1/4/1 or mlx5_0"

struct spreadsheet {
	struct plan_reader *reader; /* NULL while only the header is sought */
	struct csv_parser parser;
	struct plan_columns columns;
	bool has_header;
	struct plan_near_header *nearest; /* NULL unless only the header is sought */
	ARRAY(char *) cells; /* of the row so far */
	unsigned first_line; /* of that row, which quotes can spread over several; or 0 */
};

static char *cell_at(const struct spreadsheet *sheet, size_t place)
{
	return place && place <= sheet->cells.count ? sheet->cells.at[place - 1] : "";
}

/* Undoes the two ways to keep a spreadsheet from computing with a text: '=text and ="text". */
static char *plain_text(char *cell)
{
	size_t length = strlen(cell);

	if (cell[0] == '\'' && strspn(cell + strspn(cell, "' "), "=+-@\t"))
		return cell + 1;
	if (length < 3 || strncmp(cell, "=\"", 2) != 0 || cell[length - 1] != '"')
		return cell;
	cell[length - 1] = '\0';
	return cell + 2;
}

static void take_cell(void *text, size_t length, void *context)
{
	struct spreadsheet *sheet = context;

	/* No header is wider than its line, but quotes can make a row of any width. */
	if (sheet->cells.count > LINES_LINE_MAX)
		return;

	char *raw = mem_format("%.*s", (int)length, length ? (char *)text : "");

	*ARRAY_ADD(sheet->cells) = mem_string(plain_text(plan_trim(raw)));
	free(raw);
}

static bool says_nothing(const char *cell)
{
	return !*cell || !strcmp(cell, "-") || !strcasecmp(cell, "n/a") || !strcasecmp(cell, "na");
}

static bool read_end(const struct spreadsheet *sheet, int side, struct plan_end *end, char *part)
{
	struct plan_reader *reader = sheet->reader;
	const size_t *places = sheet->columns.end[side];
	char *port = cell_at(sheet, places[COLUMN_PORT]);
	const char *guid = cell_at(sheet, places[COLUMN_GUID]);
	const char *kind = cell_at(sheet, places[COLUMN_KIND]);

	end->node = cell_at(sheet, places[COLUMN_NODE]);
	if (!strcasecmp(kind, "host"))
		end->kind = PLANNED_HOST;
	else if (!strcasecmp(kind, "switch"))
		end->kind = PLANNED_SWITCH;

	if (!says_nothing(guid) && !text_to_guid(guid, &end->guid))
		plan_complain(reader, "column %zu: \"%.40s\" is not a GUID", places[COLUMN_GUID],
			      guid);
	else if (!*end->node && !end->guid)
		plan_complain(reader, "column %zu: the device's name is missing",
			      places[COLUMN_NODE]);
	else if (!*port)
		plan_complain(reader, "column %zu: the port is missing", places[COLUMN_PORT]);
	else if (plan_port(port, end, part))
		return true;
	else if (*port >= '0' && *port <= '9' && strpbrk(port, "-/"))
		plan_complain(reader, NOT_A_PORT "; if it became a date, format the column as text",
			      places[COLUMN_PORT], port);
	else
		plan_complain(reader, NOT_A_PORT, places[COLUMN_PORT], port);
	return false;
}

/*
 * A stray quote makes one cell of all the rows up to the next quote. A row has at least three
 * separators, which a remark of several lines seldom has.
 */
static bool has_swallowed_rows(const struct spreadsheet *sheet)
{
	ARRAY_FOREACH(cell, sheet->cells) {
		size_t separators = 0;

		for (const char *at = *cell; *at; at++)
			separators += *at == (char)sheet->parser.delim_char;
		if (separators >= 3 && strchr(*cell, '\n'))
			return true;
	}
	return false;
}

/* How many of the four cells that make a cable have something in them. */
static int cells_filled(const struct spreadsheet *sheet)
{
	int count = 0;

	for (int side = 0; side < 2; side++)
		count += !!*cell_at(sheet, sheet->columns.end[side][COLUMN_NODE]) +
			 !!*cell_at(sheet, sheet->columns.end[side][COLUMN_PORT]);
	return count;
}

static bool is_other_network(const struct spreadsheet *sheet)
{
	const char *protocol = cell_at(sheet, sheet->columns.protocol);

	return !strcasecmp(protocol, "ethernet") || !strcasecmp(protocol, "nvlink");
}

static bool is_unused_port(const struct spreadsheet *sheet)
{
	const size_t *peer = sheet->columns.end[1];

	return sheet->columns.lists_ports && says_nothing(cell_at(sheet, peer[COLUMN_NODE])) &&
	       says_nothing(cell_at(sheet, peer[COLUMN_PORT]));
}

static void read_row(struct spreadsheet *sheet)
{
	struct plan_reader *reader = sheet->reader;
	const char *speed = cell_at(sheet, sheet->columns.speed);
	struct plan_end end[2] = { 0 };
	char parts[2][PLAN_PART_SIZE];
	uint32_t megabits = 0;

	if (has_swallowed_rows(sheet)) {
		plan_complain(reader, "a quote is not closed, and takes in the rows below");
		return;
	}
	if (!cells_filled(sheet) || is_other_network(sheet) || is_unused_port(sheet))
		return;
	if (cells_filled(sheet) == 1) {
		plan_remark(reader, "this row names no cable, and is taken for a remark");
		return;
	}
	if (!read_end(sheet, 0, &end[0], parts[0]) || !read_end(sheet, 1, &end[1], parts[1]))
		return;
	if (!says_nothing(speed) && strcmp(speed, "0") != 0 && !plan_speed(speed, &megabits))
		plan_complain(reader,
			      "column %zu: \"%.40s\" is not a speed, such as 200000, 200G or HDR",
			      sheet->columns.speed, speed);
	plan_add(sheet->reader, end, megabits);
}

/* "# leaf7" is a comment, but "#7" in a column of cable numbers is not. */
static bool is_comment(const struct spreadsheet *sheet)
{
	const size_t first = 1;

	return *cell_at(sheet, first) == '#' &&
	       (cells_filled(sheet) < 4 || sheet->columns.end[0][COLUMN_NODE] == first ||
		sheet->columns.end[1][COLUMN_NODE] == first);
}

static void clear_row(struct spreadsheet *sheet)
{
	ARRAY_FOREACH(cell, sheet->cells)
		free(*cell);
	sheet->cells.count = 0;
	sheet->first_line = 0;
}

/* Sheets that were joined into one file each bring their header, so any row may be one. */
static void take_row(UNUSED int ending, void *context)
{
	struct spreadsheet *sheet = context;

	if (plan_find_columns(&sheet->columns, sheet->cells.at, sheet->cells.count,
			      sheet->nearest)) {
		sheet->has_header = true;
	} else if (sheet->reader && sheet->has_header && !is_comment(sheet)) {
		struct report *report = sheet->reader->report;
		unsigned last_line = report->line;

		report->line = sheet->first_line;
		read_row(sheet);
		report->line = last_line;
	}
	clear_row(sheet);
}

static void feed(struct spreadsheet *sheet, const char *text)
{
	size_t length = strlen(text);

	/* Unless it is strict, libcsv fails only for want of memory. */
	if (csv_parse(&sheet->parser, text, length, take_cell, take_row, sheet) != length)
		abort();
}

static void open_sheet(struct spreadsheet *sheet, char separator)
{
	csv_init(&sheet->parser, CSV_REPALL_NL);
	csv_set_delim(&sheet->parser, (unsigned char)separator);
	csv_set_blk_size(&sheet->parser, LINES_LINE_MAX);
}

static void close_sheet(struct spreadsheet *sheet)
{
	csv_free(&sheet->parser);
	clear_row(sheet);
	free(sheet->cells.at);
}

char plan_csv_separator(const char *head, struct plan_near_header *nearest)
{
	for (const char *separator = ",;\t|"; *separator; separator++) {
		struct spreadsheet sheet = { .nearest = nearest };

		open_sheet(&sheet, *separator);
		feed(&sheet, head);
		close_sheet(&sheet);
		if (sheet.has_header)
			return *separator;
	}
	return 0;
}

static void take_line(void *context, char *line)
{
	struct spreadsheet *sheet = context;

	if (sheet->reader->full || (!sheet->first_line && !*line))
		return;
	if (!sheet->first_line)
		sheet->first_line = sheet->reader->report->line;
	feed(sheet, line);
	feed(sheet, "\n");
}

void plan_read_csv(struct plan_reader *reader, char separator)
{
	struct spreadsheet sheet = { .reader = reader };

	open_sheet(&sheet, separator);
	lines_read(reader->text, reader->length, reader->report, take_line, &sheet);
	/* Each line was fed with its ending, so only an open quote leaves a row unfinished. */
	if (sheet.first_line) {
		reader->report->line = sheet.first_line;
		plan_complain(reader, "a quote is not closed, and takes in all rows below");
		reader->report->line = 0;
	}
	close_sheet(&sheet);
}
