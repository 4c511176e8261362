/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is wrong with a plan's rows. A fault tends to be in a whole column, so each is said once. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "plan/plan_forms.h"

static struct plan_complaint *count_in(struct plan_reader *reader, const char *format)
{
	struct plan_complaint *complaint = NULL;

	ARRAY_FOREACH(each, reader->complaints)
		if (each->format == format)
			complaint = each;
	if (!complaint) {
		complaint = ARRAY_ADD(reader->complaints);
		*complaint = (struct plan_complaint){ format, .first_line = reader->report->line };
	}
	complaint->last_line = reader->report->line;
	complaint->count++;
	return complaint;
}

void plan_complain(struct plan_reader *reader, const char *format, ...)
{
	struct plan_complaint *complaint = count_in(reader, format);
	char text[WORDS_SIZE];
	va_list args;

	if (complaint->text)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	complaint->text = mem_string(text);
}

void plan_remark(struct plan_reader *reader, const char *text)
{
	struct plan_complaint *complaint = count_in(reader, text);

	complaint->is_warning = true;
	if (!complaint->text)
		complaint->text = mem_string(text);
}

void plan_say_complaints(struct plan_reader *reader)
{
	struct report *report = reader->report;

	ARRAY_FOREACH(each, reader->complaints) {
		struct words more = { "" };

		if (each->count > 1)
			more = words_format(" (%u such rows, up to line %u)", each->count,
					    each->last_line);
		report->line = each->first_line;
		if (each->is_warning) {
			report_warning(report, "%s%s", each->text, more.text);
		} else {
			report_error(report, "%s%s", each->text, more.text);
			report->errors += each->count - 1;
		}
		free(each->text);
	}
	report->line = 0;
	free(reader->complaints.at);
}
