/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The results of some checks. A sheet holds no pointer, so a child process can fill one in. */
#pragma once

#define SHEET_LINES_MAX 24

enum result {
	WORKS,
	FAILS,
	NOT_TRIED, /* there is no need, or an earlier line says why not */
	UNABLE, /* it needs trying, but this run cannot, as when it lacks the rights */
	RESULTS
};

struct sheet {
	unsigned count;
	struct sheet_line {
		enum result result;
		char text[500];
	} line[SHEET_LINES_MAX];
};

/* The text is "CHECK: what was found", and then "; what to do" if there is anything. */
void sheet_add(struct sheet *sheet, enum result result, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Prints each line with the subject, which may be empty, and counts it in tally. */
void sheet_print(const struct sheet *sheet, const char *subject, unsigned tally[RESULTS]);
/* Prints one line, in which nothing can act on a terminal or start another line. */
void print_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
