/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The findings, events and counts of the page's time, as rows in the order that
 * share/report/model.js reads. All are there, so that a search finds what no list has room for.
 */
#include <math.h>

#include "cli/model/ranking.h"
#include "cli/out/report_parts.h"

/* An archive may hold any number. The newest are kept, and the page says how many are not. */
#define LOGGED_MAX 50000

static void put_findings(struct page_data *data, const struct snapshot *snapshot)
{
	json_open(&data->json, "findings", '[');
	ARRAY_FOREACH(finding, snapshot->findings) {
		struct covering_acks acks = snapshot_acks_of(snapshot, finding);

		json_open(&data->json, NULL, '[');
		page_put_text(data, report_finding_state(finding));
		page_put_text(data, causes[finding->cause].name);
		page_put_text(data, finding->text[FINDING_SUBJECT]);
		page_put_text(data, finding->text[FINDING_PEER]);
		page_put_text(data, finding->text[FINDING_WHERE]);
		/* A ticket is read on another day, so its times have their dates. */
		page_put_text(data,
			      finding->open
				      ? words_format("since %s",
						     date_text(usec_seconds(finding->since)).text)
						.text
				      : finding_times(finding, 0).text);
		page_put_text(data, finding->text[FINDING_WHAT]);
		page_put_text(data, finding->text[FINDING_ADVICE]);
		for (size_t i = 0; i < acks.count; i++) {
			char *text = ack_text(acks.at[i]);

			page_put_text(data, text);
			free(text);
		}
		json_close(&data->json, ']');
	}
	json_close(&data->json, ']');
}

/* It leaves out the first part of the time, if nothing at all is known of that. */
static struct span fit_axis(const struct report_data *report)
{
	const struct snapshot *snapshot = &report->snapshot;
	double first = snapshot->ended;

	ARRAY_FOREACH(watch, snapshot->watched.all)
		if (watch->to > report->began)
			first = fmin(first, watch->from);
	ARRAY_FOREACH(event, snapshot->events)
		if (report_covers(report, event->time))
			first = fmin(first, usec_seconds(event->time));
	return (struct span){ first < snapshot->ended ? fmax(first, report->began) : report->began,
			      snapshot->ended };
}

/* As shares of the axis. */
static void put_gap(struct json *json, struct span axis, double from, double to)
{
	if (to <= from)
		return;
	json_open(json, NULL, '[');
	json_number(json, NULL, (from - axis.from) / (axis.to - axis.from));
	json_number(json, NULL, (to - axis.from) / (axis.to - axis.from));
	json_close(json, ']');
}

static void put_axis(struct json *json, const struct report_data *report, struct span axis)
{
	double reached = axis.from;

	json_open(json, "axis", '{');
	json_number(json, "seconds", axis.to - axis.from);
	json_bool(json, "cut", axis.from > report->began);
	json_open(json, "times", '[');
	for (size_t at = 0; at <= PERIODS; at++)
		json_text(json, NULL,
			  date_text(axis.from + (axis.to - axis.from) * (double)at / PERIODS).text);
	json_close(json, ']');
	json_open(json, "gaps", '[');
	ARRAY_FOREACH(watch, report->snapshot.watched.all) {
		put_gap(json, axis, reached, watch->from);
		reached = fmax(reached, watch->to);
	}
	put_gap(json, axis, reached, axis.to);
	json_close(json, ']');
	json_close(json, '}');
}

/* Newest first. */
static void put_events(struct page_data *data, const struct report_data *report, struct span axis)
{
	size_t count = 0;

	json_open(&data->json, "events", '[');
	for (size_t i = report->snapshot.events.count; i--;) {
		const struct event *event = &report->snapshot.events.at[i];
		bool of_finding = event->cause < CAUSE_NONE;

		if ((!*event->text[EVENT_WHAT] && event->kind != EVENT_BEGAN) ||
		    !report_covers(report, event->time) || ++count > LOGGED_MAX)
			continue;
		json_open(&data->json, NULL, '[');
		json_unsigned(&data->json, NULL, report_period(axis, event->time));
		page_put_text(data, date_text(usec_seconds(event->time)).text);
		page_put_text(data, event_kind_name(event->kind));
		page_put_text(data, of_finding ? severity_name(event->severity) : NULL);
		page_put_text(data, of_finding ? causes[event->cause].name : NULL);
		page_put_text(data, event->text[EVENT_SUBJECT]);
		page_put_text(data, event->text[EVENT_PEER]);
		page_put_text(data, event_place(event));
		page_put_text(data, event->text[EVENT_WHAT]);
		json_close(&data->json, ']');
	}
	json_close(&data->json, ']');
	json_unsigned(&data->json, "older", count > LOGGED_MAX ? count - LOGGED_MAX : 0);
}

/* The period, the drops and the errors, of each period that has any. */
static void put_counts(struct json *json, const struct ranked_link *link, struct span axis)
{
	uint64_t drops[PERIODS] = { 0 }, errors[PERIODS] = { 0 };

	ARRAY_FOREACH(event, link->events) {
		drops[report_period(axis, (*event)->time)] += (*event)->drops;
		errors[report_period(axis, (*event)->time)] += (*event)->errors;
	}
	for (size_t at = 0; at < PERIODS; at++) {
		if (!drops[at] && !errors[at])
			continue;
		json_open(json, NULL, '[');
		json_unsigned(json, NULL, at);
		json_unsigned(json, NULL, drops[at]);
		json_unsigned(json, NULL, errors[at]);
		json_close(json, ']');
	}
}

static void put_ranked(struct page_data *data, const struct report_data *report, struct span axis)
{
	struct ranking ranking = { 0 };

	ranking_add_events(&ranking, &report->snapshot, report->began);
	ranking_add_sick(&ranking, &report->snapshot);
	ranking_sort(&ranking);
	json_open(&data->json, "ranked", '[');
	ARRAY_FOREACH(each, ranking.links) {
		const struct ranked_link *link = *each;

		json_open(&data->json, NULL, '[');
		page_put_text(data, link->port);
		page_put_text(data, link->peer);
		page_put_text(data, link->where);
		page_put_text(data, link->events.count ? date_text(ranking_last(link)).text : NULL);
		json_unsigned(&data->json, NULL,
			      link->finding
				      ? (size_t)(link->finding - report->snapshot.findings.at) + 1
				      : 0);
		put_counts(&data->json, link, axis);
		json_close(&data->json, ']');
	}
	json_close(&data->json, ']');

	char *left_out = counts_left_out(&ranking);

	json_text(&data->json, "left_out", left_out);
	free(left_out);
	ranking_clear(&ranking);
}

void page_put_log(struct page_data *data, const struct report_data *report)
{
	struct span axis = fit_axis(report);

	put_findings(data, &report->snapshot);
	put_axis(&data->json, report, axis);
	put_events(data, report, axis);
	put_ranked(data, report, axis);
}
