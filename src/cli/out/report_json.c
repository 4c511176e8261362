/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What "report --json" prints. */
#include "cli/out/report_parts.h"

static void put_open_findings(struct json *json, const struct report_data *report)
{
	size_t most = report_limit(report, DEFAULT_FINDINGS), open = 0;

	json_open(json, "findings", '[');
	ARRAY_FOREACH(finding, report->snapshot.findings)
		if (finding->open && open++ < most)
			json_finding(json, &report->snapshot, finding);
	json_close(json, ']');
	json_open(json, "open", '{');
	for (enum severity severity = SEVERITY_NOTE; severity <= SEVERITY_CRITICAL; severity++)
		json_unsigned(json, severity_name(severity), report->open[severity]);
	json_unsigned(json, "acknowledged", report->acknowledged);
	json_close(json, '}');
}

static void put_tally(struct json *json, const char *member, const struct tally *tally)
{
	json_open(json, member, '{');
	json_number(json, "start", tally->span.from);
	json_number(json, "end", tally->span.to);
	json_number(json, "watched", tally->watched);
	json_number(json, "availability", tally->availability);
	json_number(json, "lost", tally->lost);
	json_unsigned(json, "raised", tally->raised);
	json_unsigned(json, "ended", tally->ended);
	json_unsigned(json, "timed", tally->timed);
	json_number(json, "repair_median", tally->repair_median);
	json_number(json, "repair_longest", tally->repair_longest);
	json_unsigned(json, "drops", tally->drops);
	json_unsigned(json, "errors", tally->errors);
	json_close(json, '}');
}

char *report_json(const struct report_data *report)
{
	const struct snapshot *snapshot = &report->snapshot;
	char *doubt = snapshot_doubts(snapshot);
	struct json json = { 0 };

	report_begin(&json, report->source, report->began, snapshot->ended);
	json_bool(&json, "live", !source_is_archive(report->source));
	json_text(&json, "from", date_text(report->began).text);
	json_text(&json, "to", date_text(snapshot->ended).text);
	json_unsigned(&json, "links", snapshot->counts.links);
	json_unsigned(&json, "sick", report->sick);
	json_unsigned(&json, "unjudged", snapshot->counts.unjudged);
	json_unsigned(&json, "unused", snapshot->counts.unused);
	json_text(&json, "doubt", doubt);
	free(doubt);
	put_open_findings(&json, report);
	put_tally(&json, "tally", &report->tally);
	put_tally(&json, "tally_before", &report->before);
	report_put_history(&json, report);
	report_put_map(&json, report);
	inventory_put(&json, &report->models, &report->cables,
		      report_limit(report, DEFAULT_FINDINGS));
	json_close(&json, '}');
	return json_finish(&json);
}
