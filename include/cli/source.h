/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the values come from: a live pmcd or an archive. Either way a command sees a window of
 * time: the last value of each metric for each port, and how much each counter rose.
 */
#pragma once

#include <pcp/pmapi.h>
#include <stdbool.h>

#include "base/map.h"
#include "base/mem.h"

/* The exit status when nothing can be told. */
#define EXIT_UNKNOWN 2

struct cell {
	pmAtomValue value;
	double at; /* when the agent took that reading; 0 if there has been none */
	double rise, seconds, peak; /* of a counter; peak is the highest rate between two samples */
	unsigned sample;
};

struct column {
	char *name; /* after "infiniband.port." */
	pmDesc desc; /* pmid is PM_ID_NULL if the source lacks the metric */
	unsigned sample; /* the last that held it */
};

struct row {
	int id;
	char *name;
	struct cell cells[];
};

struct source {
	pmOptions *options;
	const char *name;
	bool archive;
	pmInDom indom;
	ARRAY(struct column) columns;
	ARRAY(struct row *) rows; /* by name */
	struct map by_id, by_name;
	unsigned samples;
	double began, ended; /* the window, in seconds since 1970 */
};

/* Prints the cause and what to do about it, and exits with EXIT_UNKNOWN. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

void source_open(struct source *source, pmOptions *options);
/* Forgets the columns and rows, so that others can be added. */
void source_clear(struct source *source);
/* Columns are numbered in the order in which they are added. The first must be "age". */
void source_add_column(struct source *source, const char *name);
/* After the columns. With names, which end in NULL, only those ports are fetched. */
void source_add_rows(struct source *source, const char *const *names);
/* Reads a window of that many live samples; or of the archive, as the options choose it. */
void source_read(struct source *source, int samples);
/* Live: reads a new window, from the last sample to one more. False if the options end the run. */
bool source_read_on(struct source *source);

/* NULL unless the port had a value in the last sample of that metric. */
const struct cell *cell_of(const struct source *source, const struct row *row, size_t column);
/* These give NaN, or NULL, for what is not known. row may be NULL. */
double cell_number(const struct source *source, const struct row *row, size_t column);
const char *cell_text(const struct source *source, const struct row *row, size_t column);
double cell_rise(const struct row *row, size_t column);
double cell_rate(const struct row *row, size_t column);
