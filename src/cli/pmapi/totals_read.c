/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/totals_read.h"

#include <math.h>

#include "cli/model/merge.h"
#include "cli/pmapi/columns.h"

bool totals_exist(struct source *source)
{
	return source_has(source, PORT_PREFIX "total.errors.symbol");
}

static void add_shard(struct totals_read *totals, struct ranking *ranking,
		      const struct snapshot *snapshot, struct source *source, size_t shard)
{
	struct window window;

	columns_open(&window, source, COLUMNS_OF_ERRORS);
	window_read(&window, 1);
	ARRAY_FOREACH(row, window.rows) {
		const struct graph_port *port = snapshot_port_from(snapshot, shard, (*row)->name);
		double drops = fmax(cell_number(&window, *row, COLUMN_DOWNED), 0), errors = 0;

		if (!port || !snapshot_covers(snapshot, port->name))
			continue;
		totals->ports++;
		totals->read += cell_of(&window, *row, COLUMN_SYMBOL) != NULL;
		for (size_t column = columns_last_error(&window, *row); column >= COLUMN_SYMBOL;
		     column--)
			errors += fmax(cell_number(&window, *row, column), 0);
		if (drops + errors > 0 && graph_is_cable(port))
			ranking_add_totals(ranking, port, drops, errors);
	}
	totals->time = fmax(totals->time, window.ended);
	window_close(&window);
}

struct totals_read totals_read(struct ranking *ranking, const struct snapshot *snapshot,
			       struct source *source)
{
	struct totals_read totals = { 0 };

	for (size_t shard = 0; shard < source_count(source); shard++)
		if (source_part(source, shard))
			add_shard(&totals, ranking, snapshot, source_part(source, shard), shard);
	return totals;
}
