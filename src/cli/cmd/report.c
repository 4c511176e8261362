/* SPDX-License-Identifier: GPL-2.0-or-later */
/* report: one HTML page that needs no other file, for a person who would rather look than read. */
#include "cli/out/report_parts.h"

#include <unistd.h>

#include "cli/cmd/command.h"
#include "cli/out/format.h"
#include "cli/pmapi/inventory_read.h"

#define DEFAULT_SINCE (7 * 86400.0)
#define DEFAULT_FINDINGS 200

static void read_report(struct report_data *report, struct source *source)
{
	const struct options *options = report->options;
	struct snapshot *snapshot = &report->snapshot;
	double since = options->since > 0 ? options->since : DEFAULT_SINCE;

	/* The rates come first, so that the verdict is the latest. */
	if (source_has_ports(source)) {
		columns_open(&report->window, source, COLUMNS_OF_TRAFFIC);
		window_read(&report->window, 2);
	}
	snapshot_take(snapshot, options, source, PART_EVENTS | PART_GRAPH, since);
	report->began = snapshot->ended - since;
	if (source_is_archive(source) && (options->since == 0 || report->began < snapshot->began))
		report->began = snapshot->began;
}

static void put_open_findings(struct json *json, const struct report_data *report)
{
	size_t most = report->options->lines ? report->options->lines : DEFAULT_FINDINGS;
	size_t of[SEVERITY_CRITICAL + 1] = { 0 }, acknowledged = 0, open = 0;

	json_open(json, "findings", '[');
	ARRAY_FOREACH(finding, report->snapshot.findings) {
		if (!finding->open)
			continue;
		if (finding->acknowledged && finding->severity > SEVERITY_NOTE)
			acknowledged++;
		else
			of[finding->severity]++;
		if (open++ < most)
			json_finding(json, &report->snapshot, finding);
	}
	json_close(json, ']');
	json_open(json, "open", '{');
	for (enum severity severity = SEVERITY_NOTE; severity <= SEVERITY_CRITICAL; severity++)
		json_unsigned(json, severity_name(severity), of[severity]);
	json_unsigned(json, "acknowledged", acknowledged);
	json_close(json, '}');
}

static size_t count_still_sick(const struct snapshot *snapshot)
{
	size_t count = 0;

	ARRAY_FOREACH(link, snapshot->sick)
		count += snapshot_cause(snapshot, (*link)->end[0])->finding->open;
	return count;
}

static void put_inventory(struct json *json, const struct report_data *report,
			  struct source *source)
{
	struct inventory nodes = { 0 }, cables = { 0 };

	inventory_read_nodes(&nodes, source);
	inventory_read_cables(&cables, source);
	inventory_put(json, &nodes, &cables,
		      report->options->lines ? report->options->lines : DEFAULT_FINDINGS);
	inventory_clear(&nodes);
	inventory_clear(&cables);
}

static void put_report(struct json *json, const struct report_data *report, struct source *source)
{
	const struct snapshot *snapshot = &report->snapshot;
	char *doubt = snapshot_doubts(snapshot);

	report_begin(json, source, report->began, snapshot->ended);
	json_bool(json, "live", !source_is_archive(source));
	json_text(json, "from", date_text(report->began).text);
	json_text(json, "to", date_text(snapshot->ended).text);
	json_unsigned(json, "links", snapshot->counts.links);
	json_unsigned(json, "sick", count_still_sick(snapshot));
	json_unsigned(json, "unjudged", snapshot->counts.unjudged);
	json_unsigned(json, "unused", snapshot->counts.unused);
	json_text(json, "doubt", doubt);
	free(doubt);
	put_open_findings(json, report);
	report_put_history(json, report);
	report_put_map(json, report);
	put_inventory(json, report, source);
}

/* Within a script element, only '<' can begin markup. In JSON it can only be part of a string. */
static void print_embedded(const char *text)
{
	for (; *text; text++) {
		if (*text == '<')
			fputs("\\u003c", stdout);
		else
			putchar(*text);
	}
}

static void print_page(const char *data)
{
	printf("%s<style>\n%s</style>\n", page_html, page_css);
	fputs("<script type=\"application/json\" id=\"data\">", stdout);
	print_embedded(data);
	printf("</script>\n<script>\n%s</script>\n", page_js);
}

int report_run(const struct options *options, struct source *source)
{
	struct report_data report = { .options = options };
	struct json json = { 0 };

	if (!options->json && isatty(STDOUT_FILENO))
		die("the report is a web page; send it to a file, as in: pcp infiniband report >week.html");
	read_report(&report, source);
	put_report(&json, &report, source);
	if (options->json) {
		report_end(&json);
	} else {
		json_close(&json, '}');

		char *data = json_finish(&json);

		print_page(data);
		free(data);
	}
	window_close(&report.window);
	snapshot_clear(&report.snapshot);
	return 0;
}
