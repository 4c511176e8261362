/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The top of the page: the verdict at the end of its time, the counts, and all that is in doubt. */
#include "cli/out/report_parts.h"

/* Of the links that are not judged for one reason, this many are named. */
#define NAMED_MAX 3

struct headline report_headline(const struct report_data *report)
{
	const struct snapshot *snapshot = &report->snapshot;
	size_t alarms = report->open[SEVERITY_CRITICAL] + report->open[SEVERITY_WARNING];
	int status = snapshot_status_at_end(snapshot);

	if (status == 1)
		return (struct headline){ report->open[SEVERITY_CRITICAL] ? "critical" : "warning",
					  words_format("%s %s attention",
						       html_count(alarms, "fault").text,
						       alarms == 1 ? "needs" : "need") };
	if (status)
		return (struct headline){ "unjudged",
					  { "Cannot tell whether the fabric is healthy" } };
	if (report->sick || report->acknowledged)
		return (struct headline){ "acknowledged",
					  { "Every open fault has been acknowledged" } };
	return (struct headline){ "good",
				  words_format("%s healthy at %s",
					       html_count(snapshot->counts.links, "link").text,
					       time_text(snapshot->ended, snapshot->ended).text) };
}

static void print_tile(FILE *out, size_t count, const char *tone, const char *one, const char *many)
{
	html(out, "<li class=\"%s\"><b>%zu</b> %s</li>\n", count ? tone : "", count,
	     count == 1 ? one : many);
}

static void print_doubt(FILE *out, const char *text)
{
	if (text)
		html(out, "<p class=\"doubt\"><b>Not known:</b> %s.</p>\n", text);
}

static void print_not_judged(FILE *out, const struct graph_ports *ports, enum doubt doubt)
{
	size_t count = 0;

	ARRAY_FOREACH(port, ports->all) {
		if (strcmp((*port)->reason, doubts[doubt].name) != 0 || ++count > NAMED_MAX)
			continue;
		fputs(count == 1 ? "<p class=\"doubt\"><b>Not judged:</b> " : ", ", out);
		report_print_port(out, *port);
	}
	if (count > NAMED_MAX)
		html(out, " and %zu more", count - NAMED_MAX);
	if (count)
		html(out, ": %s.</p>\n", doubts[doubt].meaning);
}

static void print_doubts(FILE *out, const struct report_data *report)
{
	const struct snapshot *snapshot = &report->snapshot;
	struct graph_ports not_judged = snapshot_not_judged(snapshot);

	print_doubt(out, snapshot->doubt_is_past ? snapshot->gap : snapshot->doubt);
	print_doubt(out, snapshot->wide_doubt);
	for (enum doubt doubt = 0; doubt < DOUBTS; doubt++)
		print_not_judged(out, &not_judged, doubt);
	if (snapshot->routes == ROUTES_PENDING)
		print_doubt(out, routes_words[snapshot->routes].meaning);
	else if (routes_words[snapshot->routes].meaning)
		html(out, "<p class=\"quiet\">Not checked: %s.</p>\n",
		     routes_words[snapshot->routes].meaning);
	if (snapshot->counts.unchecked)
		html(out, "<p class=\"quiet\">Not checked for congestion: %s.</p>\n",
		     html_count(snapshot->counts.unchecked, "link").text);
	if (snapshot->replayed)
		html(out,
		     "<p class=\"quiet\">The archive holds no findings, so its samples were judged, by the default limits.</p>\n");
	free(not_judged.all.at);
}

void report_print_summary(FILE *out, const struct report_data *report)
{
	const struct snapshot *snapshot = &report->snapshot;
	struct headline headline = report_headline(report);
	double length = snapshot->ended - report->began, watched = report->tally.watched;

	html(out, "<h1 class=\"%s\">%s</h1>\n", headline.tone, headline.words.text);
	html(out, "<p class=\"quiet\">%s, from %s to %s %s.", source_name(report->source),
	     date_text(report->began).text, date_text(snapshot->ended).text,
	     zone_text(snapshot->ended).text);
	if (watched == 0)
		html(out, " <b>None of that time is known to have been watched.</b>");
	else if (watched < length / 2)
		html(out, " <b>Watched for only %s of it.</b>", words_duration(watched).text);
	else if (watched < length)
		html(out, " <b>Not watched for %s of it.</b>",
		     words_duration(length - watched).text);
	html(out, "</p>\n");
	print_doubts(out, report);
	html(out, "<ul class=\"tiles\">\n");
	print_tile(out, snapshot->counts.links, "", "link", "links");
	print_tile(out, report->sick,
		   report->open[SEVERITY_CRITICAL]  ? "critical"
		   : report->open[SEVERITY_WARNING] ? "warning"
						    : "acknowledged",
		   "sick link", "sick links");
	print_tile(out, snapshot->counts.unjudged, "unjudged", "not judged", "not judged");
	print_tile(out, report->open[SEVERITY_CRITICAL], "critical", "critical", "critical");
	print_tile(out, report->open[SEVERITY_WARNING], "warning", "warning", "warnings");
	print_tile(out, report->acknowledged, "acknowledged", "acknowledged", "acknowledged");
	html(out, "</ul>");
}
