/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/out/format.h"

#include <inttypes.h>
#include <math.h>

static const char *ordinal_ending(unsigned number)
{
	static const char *const endings[] = { "th", "st", "nd", "rd" };

	return endings[number % 10 > 3 || number / 10 % 10 == 1 ? 0 : number % 10];
}

struct words finding_times(const struct finding *finding, double now)
{
	double since = usec_seconds(finding->since), until = usec_seconds(finding->until);
	struct words again = { "" };

	if (finding->episodes > 1)
		again = words_format(", %u%s time", finding->episodes,
				     ordinal_ending(finding->episodes));
	if (finding->open)
		return words_format("since %s (%s)%s", time_text(since, now).text,
				    words_duration(now - since).text, again.text);
	return words_format("from %s to %s (%s)%s", time_text(since, now).text,
			    time_text(until, since).text, words_duration(until - since).text,
			    again.text);
}

char *ack_text(const struct ack *ack)
{
	return mem_format("acknowledged as %s until %s%s%s", ack->name,
			  ack->until ? date_text(usec_seconds(ack->until)).text
				     : "a day after it is mended",
			  *ack->note ? ": " : "", ack->note);
}

const char *event_place(const struct event *event)
{
	return event->text[*event->text[EVENT_WHERE] ? EVENT_WHERE : EVENT_SUBJECT];
}

/* How bad it is says more than that it began. */
const char *event_label(const struct event *event)
{
	return event->cause < CAUSE_NONE && event->kind != EVENT_ENDED
		       ? severity_name(event->severity)
		       : event_kind_name(event->kind);
}

enum tone event_tone(const struct event *event)
{
	if (event->cause == CAUSE_NONE || event->severity == SEVERITY_NOTE)
		return PLAIN;
	if (event->kind == EVENT_ENDED)
		return GOOD;
	return event->severity == SEVERITY_CRITICAL ? BAD : WARNING;
}

const char *share_suffix(enum share share)
{
	return share == SHARE_OWN ? " (own)" : share == SHARE_SHARED ? " (shared)" : "";
}

static void json_acks(struct json *json, struct covering_acks acks)
{
	json_open(json, "acks", '[');
	for (size_t i = 0; i < acks.count; i++) {
		const struct ack *ack = acks.at[i];
		char *text = ack_text(ack);

		json_open(json, NULL, '{');
		json_text(json, "name", ack->name);
		json_number(json, "since", usec_seconds(ack->since));
		json_number(json, "until", ack->until ? usec_seconds(ack->until) : NAN);
		json_name(json, "note", ack->note);
		json_text(json, "text", text);
		json_close(json, '}');
		free(text);
	}
	json_close(json, ']');
}

void json_finding(struct json *json, const struct snapshot *snapshot, const struct finding *finding)
{
	char *const *texts = finding->text;
	const char *cause = causes[finding->cause].name, *what = texts[FINDING_WHAT],
		   *advice = texts[FINDING_ADVICE];
	char *line = mem_format("%s: %s%s%s", texts[FINDING_WHERE], *what ? what : cause,
				*advice ? "; " : "", advice);

	json_open(json, NULL, '{');
	json_text(json, "subject", texts[FINDING_SUBJECT]);
	json_text(json, "cause", cause);
	json_text(json, "severity", severity_name(finding->severity));
	json_number(json, "since", usec_seconds(finding->since));
	json_number(json, "until", finding->open ? NAN : usec_seconds(finding->until));
	json_unsigned(json, "episodes", finding->episodes);
	json_bool(json, "acknowledged", finding->acknowledged);
	json_text(json, "text", line);
	json_name(json, "port", texts[FINDING_PORT]);
	json_name(json, "peer", texts[FINDING_PEER]);
	json_name(json, "host", texts[FINDING_HOST]);
	json_text(json, "where", texts[FINDING_WHERE]);
	json_text(json, "when", finding_times(finding, snapshot->ended).text);
	json_text(json, "what", what);
	json_text(json, "advice", advice);
	json_acks(json, snapshot_acks_of(snapshot, finding));
	json_share(json, filter_finding(&snapshot->scope.filter, finding));
	json_close(json, '}');
	free(line);
}

char *counts_left_out(const struct ranking *ranking)
{
	if (ranking->exact_from == 0)
		return NULL;
	return mem_format(
		"up to %s, some counts are left out, since they may have come before the window; ask about a longer time",
		date_text(ranking->exact_from).text);
}

void json_event_members(struct json *json, const struct event *event, enum share share)
{
	bool of_finding = event->cause < CAUSE_NONE;
	char *line = mem_format("%s: %s", event_place(event), event->text[EVENT_WHAT]);

	json_number(json, "time", usec_seconds(event->time));
	json_number(json, "from", usec_seconds(event_first_time(event)));
	json_text(json, "subject", event->text[EVENT_SUBJECT]);
	json_text(json, "cause",
		  of_finding ? causes[event->cause].name : event_kind_name(event->kind));
	json_text(json, "text", line);
	json_text(json, "kind", event_kind_name(event->kind));
	json_text(json, "severity", of_finding ? severity_name(event->severity) : NULL);
	json_name(json, "peer", event->text[EVENT_PEER]);
	json_name(json, "host", event->text[EVENT_HOST]);
	json_text(json, "when", date_text(usec_seconds(event->time)).text);
	json_name(json, "advice", event_advice(event));
	json_share(json, share);
	free(line);
}

void json_event(struct json *json, const struct snapshot *snapshot, const struct event *event)
{
	json_open(json, NULL, '{');
	json_event_members(json, event, filter_event(&snapshot->scope.filter, event));
	json_close(json, '}');
}

void json_name(struct json *json, const char *member, const char *name)
{
	json_text(json, member, *name ? name : NULL);
}

void json_guid(struct json *json, const struct graph_node *node)
{
	json_text(json, "guid",
		  node->guid && !node->off_fabric ? words_format("0x%016" PRIx64, node->guid).text
						  : NULL);
}

void json_ends(struct json *json, const struct graph_port *port, const struct graph_port *peer)
{
	json_text(json, "port", port->name);
	json_text(json, "peer", peer ? peer->name : NULL);
}

void json_healthy(struct json *json, int status)
{
	if (status > 1)
		json_null(json, "healthy");
	else
		json_bool(json, "healthy", !status);
}

void json_share(struct json *json, enum share share)
{
	if (share)
		json_text(json, "share", share == SHARE_OWN ? "own" : "shared");
}

void print_routes_state(const struct snapshot *snapshot, int indent)
{
	const char *meaning = routes_words[snapshot->routes].meaning;

	if (meaning)
		print_field(snapshot->routes == ROUTES_PENDING ? "unknown" : "unchecked", indent,
			    snapshot->routes == ROUTES_OFF ? PLAIN : WARNING, "%s", meaning);
}
