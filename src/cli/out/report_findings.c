/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The page's open findings, worst first. */
#include "cli/out/report_parts.h"

/* Notes ask for nobody's attention, and must not push the rest of the page out of sight. */
#define DEFAULT_NOTES 5

const char *report_finding_state(const struct finding *finding)
{
	if (!finding->open)
		return "healed";
	return finding->acknowledged && finding->severity > SEVERITY_NOTE
		       ? "acknowledged"
		       : severity_name(finding->severity);
}

static void print_finding(FILE *out, const struct report_data *report,
			  const struct finding *finding)
{
	const struct snapshot *snapshot = &report->snapshot;
	struct covering_acks acks = snapshot_acks_of(snapshot, finding);
	const char *state = report_finding_state(finding);
	char *const *text = finding->text;

	fprintf(out, "<li class=\"finding %s\" data-finding=\"%td\">", state,
		finding - snapshot->findings.at);
	html(out,
	     "<p class=\"head\"><span class=\"badge\">%s</span> <b><a data-open=\"%s\">%s</a></b> <span class=\"cause\">%s</span> <span class=\"when\">%s</span></p>\n",
	     state, text[FINDING_SUBJECT], text[FINDING_WHERE], causes[finding->cause].name,
	     finding_times(finding, snapshot->ended).text);
	if (*text[FINDING_WHAT])
		html(out, "<p>%s</p>\n", text[FINDING_WHAT]);
	if (*text[FINDING_ADVICE])
		html(out, "<p class=\"quiet\"><b>To do:</b> %s</p>\n", text[FINDING_ADVICE]);
	for (size_t i = 0; i < acks.count; i++) {
		char *words = ack_text(acks.at[i]);

		html(out, "<p class=\"ack\">%s</p>\n", words);
		free(words);
	}
	if (cause_has_victims(finding->cause))
		report_print_root(out, report, finding);
	html(out, "</li>\n");
}

void report_print_findings(FILE *out, const struct report_data *report)
{
	size_t open = 0, shown = 0, notes = 0;

	html(out, "<h2>Open findings</h2>\n<ul class=\"findings\">\n");
	ARRAY_FOREACH(finding, report->snapshot.findings) {
		open += finding->open;
		if (!finding->open || shown == report_limit(report, DEFAULT_FINDINGS) ||
		    (finding->severity == SEVERITY_NOTE &&
		     ++notes > report_limit(report, DEFAULT_NOTES)))
			continue;
		print_finding(out, report, finding);
		shown++;
	}
	html(out, "</ul>\n<p class=\"quiet rest\">");
	if (!open)
		html(out, "None.");
	else if (shown < open)
		html(out, "%s left out; -l raises the limit.",
		     html_count(open - shown, "more finding").text);
	html(out, "</p>");
}
