/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pieces that reports share, on standard output: tables for people, and JSON for scripts. */
#pragma once

#include <stdbool.h>

#include "base/json.h"
#include "cli/source.h"

#define TABLE_COLUMNS_MAX 6

enum tone { PLAIN, GOOD, WARNING, BAD, HEADING };

/* Lines are collected first, since a column is as wide as its widest text. */
struct table {
	const char *alignment; /* 'l' or 'r' for each column */
	ARRAY(struct table_line {
		enum tone tone;
		char *text[TABLE_COLUMNS_MAX];
	})
	lines;
};

/* One text for each column, which is copied. */
void table_add(struct table *table, enum tone tone, const char *const *texts);
#define TABLE_ADD(table, tone, ...) table_add(table, tone, (const char *[]){ __VA_ARGS__ })
/* Prints the table, and empties it. */
void table_print(struct table *table);
/* Coloured on a terminal, unless NO_COLOR is set. */
void print_toned(enum tone tone, const char *text);

/* A short text that is returned by value, so that a call can stand among printf()'s arguments. */
struct words {
	char text[96];
};

/* As "12.5 GB/s" or "3.1 k/s", or "-" for NaN. */
struct words in_units(double number, const char *unit);
/* What a report covers, as "HOST at TIME, over 5 s". */
void print_span(const struct source *source, double began, double ended);

/* Opens a report's JSON object, with the members that say what it covers. */
void report_begin(struct json *json, const struct source *source, double began, double ended);
/* Closes the object, and prints it as one line. */
void report_end(struct json *json);
