/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables for people, and JSON for scripts. */
#pragma once

#include <stdbool.h>

#include "cli/source.h"

#define TABLE_COLUMNS_MAX 6

enum tone { PLAIN, GOOD, WARNING, BAD, HEADING };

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
/* Empties it too. */
void table_print(struct table *table);
/* Coloured on a terminal, unless NO_COLOR is set. */
void print_toned(enum tone tone, const char *text);

/* Lasts to the end of the statement that calls for it. */
struct words {
	char text[96];
};

/* As "12.5 GB/s" or "3.1 k/s", or "-" for NaN. */
struct words in_units(double number, const char *unit);
/* As "on HOST, TIME, over 5 s". */
void print_window(const struct source *source);

/* Each writes a member; the name "" makes an array's element. NULL and NaN are null. */
void json_open(const char *name, char bracket);
void json_close(char bracket);
void json_text(const char *name, const char *text);
void json_number(const char *name, double number);
void json_raw(const char *name, const char *text);
/* Opens the report's object, with its source and window. */
void json_begin(const struct source *source);
void json_end(void);
