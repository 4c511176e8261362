/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/columns.h"

#include <string.h>

#include "mad/speed.h"

#define PORT_COLUMN_NAME(id, name) name,

void columns_open(struct window *window, struct source *source, uint64_t wanted)
{
	static const char *const names[] = { NULL, PORT_COLUMNS(PORT_COLUMN_NAME) };

	window_open(window, source);
	for (size_t column = COLUMN_AGE + 1; wanted >> column; column++) {
		window_add_column(window, names[column]);
		if (!(wanted >> column & 1))
			window_skip_column(window, column);
	}
	window_add_rows(window, NULL);
}

size_t columns_last_error(const struct window *window, const struct row *row)
{
	const char *name = cell_text(window, row, COLUMN_GENERATION);
	enum speed speed = name ? speed_named(name, strlen(name)) : SPEED_UNKNOWN;

	return speed == SPEED_UNKNOWN || speed_resends_blocks(speed_table[speed].nominal)
		       ? COLUMN_OVERRUN
		       : COLUMN_UNCORRECTABLE;
}
