/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/sheet.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void sheet_add(struct sheet *sheet, enum result result, const char *format, ...)
{
	assert(sheet->count < SHEET_LINES_MAX);

	struct sheet_line *line = &sheet->line[sheet->count];
	va_list args;

	line->result = result;
	va_start(args, format);
	vsnprintf(line->text, sizeof(line->text), format, args);
	va_end(args);
	sheet->count++;
}

void print_line(const char *format, ...)
{
	char raw[1024], printable[sizeof(raw)];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	puts(text_printable(printable, sizeof(printable), raw));
}

void sheet_print(const struct sheet *sheet, const char *subject, unsigned tally[RESULTS])
{
	static const char *const words[RESULTS] = { [WORKS] = "works",
						    [FAILS] = "FAILS",
						    [NOT_TRIED] = "not tried",
						    [UNABLE] = "not tried" };

	for (unsigned i = 0; i < sheet->count; i++) {
		const struct sheet_line *line = &sheet->line[i];

		print_line("%-9s  %s%s%s", words[line->result], subject, *subject ? " " : "",
			   line->text);
		tally[line->result]++;
	}
}
