/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the readers of each form of plan share. Only src/plan/plan*.c uses it. */
#pragma once

#include "base/map.h"
#include "plan/plan.h"

/* All the rows of a file that have one kind of fault. */
struct plan_complaint {
	const char *format; /* by which the kind is known */
	char *text; /* about the first */
	unsigned first_line, last_line, count;
	bool is_warning;
};

/* One file on its way into a plan. */
struct plan_reader {
	struct plan *plan;
	struct report *report;
	const char *text;
	size_t length;
	struct map seen; /* from the hash of a cable's two ends to its index, plus one */
	ARRAY(struct plan_complaint) complaints;
	unsigned earlier_errors; /* of other files */
	bool full; /* a cable was refused, for PLAN_CABLES_MAX */
};

/* plan_cables.c */

/* Copies the ends' texts. An end without a name is called by its GUID. */
void plan_add(struct plan_reader *reader, const struct plan_end end[2], uint32_t megabits);
/* Frees all cables but the first `count`. */
void plan_truncate(struct plan *plan, size_t count);

/* plan_complaints.c */

/* Notes a fault of the row at the report's line. */
void plan_complain(struct plan_reader *reader, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* The same, for what is no error. The text must be a constant. */
void plan_remark(struct plan_reader *reader, const char *text);
/* Reports each kind once, with its count, and counts each row among the report's errors. */
void plan_say_complaints(struct plan_reader *reader);

/* plan_words.c */

#define PLAN_PART_SIZE 64

/* Cuts the blanks at the end, and returns the text after those at the start. */
char *plan_trim(char *text);
/*
 * Sets an end's port from a label such as "7", "Port 1/4/1" or "mlx5_0/P1", and its part and kind
 * where the label tells them. The end's node must be set. The part is kept in `part`.
 * False: no node could have such a port.
 */
bool plan_port(char *label, struct plan_end *end, char part[PLAN_PART_SIZE]);
/* Of a whole link: "200000", "200G", "HDR", "HDR100" or "2xHDR". */
bool plan_speed(const char *text, uint32_t *megabits);
/* Of one lane: "50G" or "HDR". 0 if it is neither. */
uint32_t plan_lane_speed(const char *text);

/* The forms. Each has a test that tells it from the others, and a reader of the whole text. */

bool plan_is_dump_line(const char *line);
void plan_read_dump(struct plan_reader *reader);

bool plan_is_topo_line(const char *line);
void plan_read_topo(struct plan_reader *reader);

/* The row that came nearest to being a header. */
struct plan_near_header {
	struct words found, lacking; /* lists of headings; empty if there is no such row */
	int absent;
};

/* Returns the separator that makes one of these first lines a header, or 0. */
char plan_csv_separator(const char *head, struct plan_near_header *nearest);
void plan_read_csv(struct plan_reader *reader, char separator);

/* plan_columns.c */

enum plan_column { COLUMN_NODE, COLUMN_PORT, COLUMN_GUID, COLUMN_KIND, PLAN_END_COLUMNS };

/* Where a sheet has what, counted from 1; 0 if it has no such column. */
struct plan_columns {
	size_t end[2][PLAN_END_COLUMNS];
	size_t speed, protocol;
	bool lists_ports; /* a row is a port and its peer, so one may well have no peer */
};

/*
 * False, and `columns` is untouched, unless the row names a node and a port for each end. It then
 * goes into `nearest`, if that is not NULL and has no better one.
 */
bool plan_find_columns(struct plan_columns *columns, char *const *cells, size_t count,
		       struct plan_near_header *nearest);
