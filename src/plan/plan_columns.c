/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the headings of a sheet mean: UFM's, the Cable Validation Tool's, and people's own. */
#include <ctype.h>
#include <string.h>

#include "plan/plan_forms.h"

#define HEADING_SIZE 32
/* A row with fewer cells is prose, or has another separator. */
#define HEADER_CELLS_MIN 3
#define HEADINGS_LISTED 12

/* Only its letters and digits, in lower case, and without a remark in brackets. */
static const char *simplify(char out[HEADING_SIZE], const char *cell)
{
	size_t length = 0;

	for (; *cell && *cell != '(' && *cell != '[' && length < HEADING_SIZE - 1; cell++)
		if (isalnum((unsigned char)*cell))
			out[length++] = (char)tolower((unsigned char)*cell);
	out[length] = '\0';
	/* UFM writes "#Fields:" before the first. */
	return strncmp(out, "fields", 6) ? out : out + 6;
}

/* The kind of column that the first `length` bytes name, or PLAN_END_COLUMNS. */
static enum plan_column column_of(const char *word, size_t length)
{
	static const char *const words[PLAN_END_COLUMNS][12] = {
		[COLUMN_NODE] = { "device", "devicename", "node", "nodename", "name", "host",
				  "hostname", "switch", "switchname", "system", "systemname" },
		[COLUMN_PORT] = { "port", "portnumber", "hcaport", "hostport", "switchport",
				  "interface" },
		[COLUMN_GUID] = { "guid", "portguid" },
		[COLUMN_KIND] = { "type" },
	};
	enum plan_column column = 0;

	for (; column < PLAN_END_COLUMNS; column++)
		for (const char *const *known = words[column]; *known; known++)
			if (strlen(*known) == length && !strncmp(word, *known, length))
				return column;
	return column;
}

/* A heading that names its end, before or after the rest: "StartPort", "A-Port" or "Port B". */
static void take_sided(struct plan_columns *columns, const char *heading, size_t place)
{
	static const char *const sides[2][12] = {
		{ "start", "a", "source", "src", "from", "local" },
		{ "end", "z", "b", "destination", "dest", "dst", "to", "remote", "peer", "neighbor",
		  "neighbour" },
	};
	size_t length = strlen(heading);

	for (int end = 0; end < 2; end++) {
		for (const char *const *side = sides[end]; *side; side++) {
			size_t size = strlen(*side);
			enum plan_column column = PLAN_END_COLUMNS;

			if (!strncmp(heading, *side, size))
				column = column_of(heading + size, length - size);
			else if (length > size && !strcmp(heading + length - size, *side))
				column = column_of(heading, length - size);
			if (column != PLAN_END_COLUMNS && !columns->end[end][column])
				columns->end[end][column] = place;
		}
	}
}

static void append(struct words *list, struct words item)
{
	*list = words_format("%s%s%s", list->text, *list->text ? ", " : "", item.text);
}

/* How many of the four columns that make a cable are absent. `lacking` may be NULL. */
static int count_absent(const struct plan_columns *columns, struct words *lacking)
{
	static const char *const headings[2][2] = { { "StartDevice", "StartPort" },
						    { "EndDevice", "EndPort" } };
	int count = 0;

	for (int end = 0; end < 2; end++) {
		for (int column = COLUMN_NODE; column <= COLUMN_PORT; column++) {
			if (columns->end[end][column])
				continue;
			if (lacking)
				append(lacking, words_format("%s", headings[end][column]));
			count++;
		}
	}
	return count;
}

static void offer(struct plan_near_header *nearest, const struct plan_columns *columns,
		  char *const *cells, size_t count)
{
	struct plan_near_header row = { 0 };
	size_t filled = 0;

	row.absent = count_absent(columns, &row.lacking);
	for (size_t i = 0; i < count; i++)
		if (*cells[i] && filled++ < HEADINGS_LISTED)
			append(&row.found, words_format("\"%.18s\"", cells[i]));
	if (filled > HEADINGS_LISTED)
		append(&row.found, words_format("%zu more", filled - HEADINGS_LISTED));
	if (filled >= HEADER_CELLS_MIN && (!*nearest->found.text || row.absent < nearest->absent))
		*nearest = row;
}

bool plan_find_columns(struct plan_columns *columns, char *const *cells, size_t count,
		       struct plan_near_header *nearest)
{
	struct plan_columns sided = { 0 }, plain = { 0 };
	size_t ends = 0, speed = 0, protocol = 0, unsided[PLAN_END_COLUMNS + 1] = { 0 };

	for (size_t place = 1; place <= count; place++) {
		char buffer[HEADING_SIZE];
		const char *heading = simplify(buffer, cells[place - 1]);
		enum plan_column column = column_of(heading, strlen(heading));

		take_sided(&sided, heading, place);
		if (!unsided[column])
			unsided[column] = place;
		/* If both ends have the same headings, a port belongs to the name before it. */
		if (ends < 2 && (column == COLUMN_NODE || column == COLUMN_PORT)) {
			plain.end[ends][column] = place;
			ends += column == COLUMN_PORT;
		}
		if (!speed && (!strncmp(heading, "speed", 5) || !strncmp(heading, "linkspeed", 9)))
			speed = place;
		if (!strcmp(heading, "protocol"))
			protocol = place;
	}

	/* A table of ports says which end it means only for the peer: "Port" and "Peer Port". */
	if (!sided.end[0][COLUMN_NODE] && !sided.end[0][COLUMN_PORT] && ends == 1) {
		sided.end[0][COLUMN_NODE] = unsided[COLUMN_NODE];
		sided.end[0][COLUMN_PORT] = unsided[COLUMN_PORT];
		sided.lists_ports = true;
	}

	const struct plan_columns *best =
		count_absent(&sided, NULL) <= count_absent(&plain, NULL) ? &sided : &plain;

	if (count_absent(best, NULL)) {
		if (nearest)
			offer(nearest, best, cells, count);
		return false;
	}
	*columns = *best;
	columns->speed = speed;
	columns->protocol = protocol;
	return true;
}
