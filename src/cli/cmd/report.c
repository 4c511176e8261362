/* SPDX-License-Identifier: GPL-2.0-or-later */
/* report: one HTML page that needs no other file, for a person who would rather look than read. */
#include "cli/cmd/report.h"

#include <unistd.h>

#include "cli/out/replace.h"

#define DEFAULT_SINCE (7 * 86400.0)

static void count_open(struct report_data *report)
{
	const struct snapshot *snapshot = &report->snapshot;

	ARRAY_FOREACH(finding, snapshot->findings) {
		if (finding->acknowledged && finding->severity > SEVERITY_NOTE)
			report->acknowledged += finding->open;
		else
			report->open[finding->severity] += finding->open;
	}
	ARRAY_FOREACH(link, snapshot->sick)
		report->sick += snapshot_cause(snapshot, (*link)->end[0])->finding->open;
}

void report_read(struct report_data *report, const struct options *options, struct source *source)
{
	struct snapshot *snapshot = &report->snapshot;
	double since = options->since > 0 ? options->since : DEFAULT_SINCE;

	*report = (struct report_data){ .options = options, .source = source };
	/* The verdict comes last, so that it is the latest. */
	if (source_has_ports(source)) {
		columns_open(&report->window, source, COLUMNS_OF_TRAFFIC);
		window_read(&report->window, 2);
	}
	inventory_read_nodes(&report->models, source);
	inventory_read_cables(&report->cables, source);
	snapshot_take(snapshot, options, source, PART_COUNTS | PART_GRAPH, since);
	snapshot_date_doubt(snapshot);

	double began = snapshot->ended - since;

	if (source_is_archive(source) && (options->since == 0 || began < snapshot->began))
		began = snapshot->began;
	report->began = began;
	report->tally = tally_of(snapshot, (struct span){ began, snapshot->ended });
	report->before = tally_of(snapshot, (struct span){ 2 * began - snapshot->ended, began });
	count_open(report);
}

void report_clear(struct report_data *report)
{
	inventory_clear(&report->models);
	inventory_clear(&report->cables);
	window_close(&report->window);
	snapshot_clear(&report->snapshot);
}

static void print_report(FILE *out, const struct report_data *report)
{
	if (report->options->json) {
		char *json = report_json(report);

		fprintf(out, "%s\n", json);
		free(json);
	} else {
		report_print_page(out, report, 0);
	}
}

static void save_report(const char *path, const struct report_data *report)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		abort();
	print_report(out, report);
	if (fclose(out))
		abort();

	int error = replace_file(path, text, size);

	free(text);
	if (error)
		die("%s", replace_error(path, error));
}

int report_run(const struct options *options, struct source *source)
{
	struct report_data report;

	if (!options->json && !options->output && isatty(STDOUT_FILENO))
		die("the report is a web page; send it to a file, as in: pcp infiniband report >week.html");
	report_read(&report, options, source);
	if (options->output)
		save_report(options->output, &report);
	else
		print_report(stdout, &report);
	report_clear(&report);
	return 0;
}
