/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells a plan's form by its content, since file names say little, and has it read. */
#include <stdlib.h>
#include <string.h>

#include "plan/plan_forms.h"

#define HEAD_LINES 100 /* in which a sheet must have its header */

struct glance {
	void (*read)(struct plan_reader *reader); /* NULL unless it is one of the text forms */
	char *head, *head_end;
	unsigned lines;
};

static void glance_at(void *context, char *line)
{
	struct glance *glance = context;

	if (!line[strspn(line, " \t")])
		return;
	if (glance->lines++ < HEAD_LINES)
		glance->head_end = stpcpy(stpcpy(glance->head_end, line), "\n");
	if (glance->read)
		return;
	if (plan_is_dump_line(line))
		glance->read = plan_read_dump;
	else if (plan_is_topo_line(line))
		glance->read = plan_read_topo;
}

/* Excel's and LibreOffice's own files: a zip archive, or the older compound file. */
static bool is_workbook(const char *text, size_t length)
{
	return length >= 4 && (!memcmp(text, "PK\3\4", 4) || !memcmp(text, "\xd0\xcf\x11\xe0", 4));
}

static bool read_any_form(struct plan_reader *reader)
{
	struct report *report = reader->report, silent = { 0 };
	struct glance glance = { .head = mem_new(HEAD_LINES + 1, LINES_LINE_MAX + 1) };

	glance.head_end = glance.head;

	bool is_text = lines_read(reader->text, reader->length, &silent, glance_at, &glance);
	struct plan_near_header nearest = { 0 };
	char separator = plan_csv_separator(glance.head, &nearest);

	if (separator)
		plan_read_csv(reader, separator);
	else if (glance.read)
		glance.read(reader);
	else if (is_workbook(reader->text, reader->length))
		report_error(report, "this is a workbook or a zip file; save the sheet as CSV");
	else if (!is_text) /* Once more, aloud, for the cause. */
		lines_read(reader->text, reader->length, report, glance_at, &glance);
	else if (!glance.lines && !silent.errors)
		report_error(report, "the file is empty");
	else if (*nearest.found.text)
		report_error(
			report,
			"no header row names a device and a port for each end: the nearest has %s, and needs %s",
			nearest.found.text, nearest.lacking.text);
	else
		report_error(
			report,
			"not a plan: neither ibnetdiscover's output, nor a .topo file, nor CSV "
			"whose header row names the columns StartDevice, StartPort, EndDevice "
			"and EndPort, with commas, semicolons or tabs between them");
	plan_say_complaints(reader);
	free(glance.head);
	return separator || glance.read;
}

static bool is_usable(const struct plan_reader *reader, size_t earlier_cables)
{
	if (reader->full)
		report_error(reader->report, "more than the limit of %d cables", PLAN_CABLES_MAX);
	else if (reader->report->errors - reader->earlier_errors >= PLAN_ERRORS_MAX)
		report_error(reader->report,
			     "a plan is not used if %d or more of its rows cannot be read",
			     PLAN_ERRORS_MAX);
	else if (reader->plan->cables.count == earlier_cables)
		report_error(reader->report, reader->report->errors > reader->earlier_errors
						     ? "none of its cables can be read"
						     : "it holds no cable");
	else
		return true;
	return false;
}

bool plan_read(struct plan *plan, const char *text, size_t length, struct report *report)
{
	struct plan_reader reader = { .plan = plan,
				      .report = report,
				      .text = text,
				      .length = length,
				      .earlier_errors = report->errors };
	size_t earlier_cables = plan->cables.count;

	report->line = 0;
	*ARRAY_ADD(plan->files) = mem_string(report->file ? report->file : "");

	bool usable = read_any_form(&reader) && is_usable(&reader, earlier_cables);

	map_clear(&reader.seen);
	if (!usable) {
		plan_truncate(plan, earlier_cables);
		free(plan->files.at[--plan->files.count]);
	}
	return usable;
}

void plan_clear(struct plan *plan)
{
	plan_truncate(plan, 0);
	ARRAY_FOREACH(file, plan->files)
		free(*file);
	free(plan->files.at);
	free(plan->cables.at);
	*plan = (struct plan){ 0 };
}
