/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The timeline and the worst links of "report --json". Both come from the history. */
#include <math.h>

#include "cli/model/ranking.h"
#include "cli/out/report_parts.h"

#define DEFAULT_EVENTS 200
#define DEFAULT_WORST 20

size_t report_period(struct span axis, usec_t time)
{
	double share = (usec_seconds(time) - axis.from) / (axis.to - axis.from);

	/* A report of one instant divides by zero, and fmin() passes over NaN. */
	return (size_t)fmax(fmin(share * PERIODS, PERIODS - 1), 0);
}

static size_t period_of(const struct report_data *report, const struct event *event)
{
	return report_period((struct span){ report->began, report->snapshot.ended }, event->time);
}

static void put_periods(struct json *json, const struct report_data *report)
{
	double length = (report->snapshot.ended - report->began) / PERIODS;
	struct {
		uint64_t began[SEVERITY_CRITICAL + 1], ended, drops, errors;
	} periods[PERIODS] = { 0 };

	ARRAY_FOREACH(event, report->snapshot.events) {
		size_t at = period_of(report, event);

		if (!report_covers(report, event_first_time(event)))
			continue;
		periods[at].drops += event->drops;
		periods[at].errors += event->errors;
		if (event->kind == EVENT_BEGAN || event->kind == EVENT_CHANGED)
			periods[at].began[event->severity]++;
		periods[at].ended += event->kind == EVENT_ENDED && event->severity > SEVERITY_NOTE;
	}
	json_open(json, "periods", '[');
	for (size_t at = 0; at < PERIODS; at++) {
		json_open(json, NULL, '{');
		json_text(json, "from", date_text(report->began + (double)at * length).text);
		json_unsigned(json, "critical", periods[at].began[SEVERITY_CRITICAL]);
		json_unsigned(json, "warning", periods[at].began[SEVERITY_WARNING]);
		json_unsigned(json, "ended", periods[at].ended);
		json_unsigned(json, "drops", periods[at].drops);
		json_unsigned(json, "errors", periods[at].errors);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* Newest first. */
static void put_events(struct json *json, const struct report_data *report)
{
	size_t most = report->options->lines ? report->options->lines : DEFAULT_EVENTS, count = 0;

	json_open(json, "events", '[');
	for (size_t i = report->snapshot.events.count; i--;) {
		const struct event *event = &report->snapshot.events.at[i];

		if (*event->text[EVENT_WHAT] && report_covers(report, event->time) &&
		    count++ < most)
			json_event(json, &report->snapshot, event);
	}
	json_close(json, ']');
	json_unsigned(json, "event_count", count);
}

static void put_series(struct json *json, const char *name, const uint64_t *counts)
{
	json_open(json, name, '[');
	for (size_t at = 0; at < PERIODS; at++)
		json_unsigned(json, NULL, counts[at]);
	json_close(json, ']');
}

static void put_link(struct json *json, const struct report_data *report,
		     const struct ranked_link *link)
{
	uint64_t drops[PERIODS] = { 0 }, errors[PERIODS] = { 0 };

	ARRAY_FOREACH(event, link->events) {
		drops[period_of(report, *event)] += (*event)->drops;
		errors[period_of(report, *event)] += (*event)->errors;
	}
	json_open(json, NULL, '{');
	json_text(json, "where", link->where);
	json_text(json, "last", date_text(ranking_last(link)).text);
	put_series(json, "drops", drops);
	put_series(json, "errors", errors);
	json_close(json, '}');
}

static void put_worst(struct json *json, const struct report_data *report)
{
	size_t most = report->options->lines ? report->options->lines : DEFAULT_WORST;
	struct ranking ranking = { 0 };

	ranking_add_events(&ranking, &report->snapshot, report->began);
	ranking_sort(&ranking);
	json_open(json, "worst", '[');
	for (size_t i = 0; i < ranking.links.count && i < most; i++)
		put_link(json, report, ranking.links.at[i]);
	json_close(json, ']');
	json_unsigned(json, "worst_count", ranking.links.count);

	char *left_out = counts_left_out(&ranking);

	json_text(json, "left_out", left_out);
	free(left_out);
	ranking_clear(&ranking);
}

void report_put_history(struct json *json, const struct report_data *report)
{
	put_periods(json, report);
	put_events(json, report);
	put_worst(json, report);
}
