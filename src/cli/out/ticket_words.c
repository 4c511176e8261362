/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A ticket as text and as JSON. */
#include <inttypes.h>
#include <math.h>

#include "cli/out/ticket.h"
#include "topo/panel.h"

enum tone verdict_tone(enum verdict verdict)
{
	static const enum tone tones[] = { BAD, WARNING, WARNING, WARNING, GOOD, PLAIN };

	return tones[verdict];
}

struct words address_words(const struct graph_node *node)
{
	struct words guid = words_format(", GUID 0x%016" PRIx64, node->guid);

	return words_format("%s%s", node->guid && !node->off_fabric ? guid.text : "",
			    node->lid ? words_format(", LID %u", node->lid).text : "");
}

/* Either end will do for what they share, and one that is cut off has no values. */
static const struct graph_port *telling_end(const struct ticket *ticket,
					    const struct graph_port *port)
{
	return isnan(ticket_number(ticket, port, "link.state")) && ticket_row(ticket, port->peer)
		       ? port->peer
		       : port;
}

/* The default groups of pmlogconf hold the state as a number only. */
static const char *state_of(const struct ticket *ticket, const struct graph_port *end)
{
	static const char *const names[] = { NULL, "Down", "Initializing", "Armed", "Active" };
	double state = ticket_number(ticket, end, "link.state");

	return state >= 1 && state <= 4 ? names[(size_t)state] : NULL;
}

struct words link_words(const struct ticket *ticket, const struct graph_port *port)
{
	const struct graph_port *end = telling_end(ticket, port);
	const char *state = state_of(ticket, end), *physical = ticket_text(ticket, end, "phystate"),
		   *generation = ticket_text(ticket, end, "link.generation");
	double lanes = ticket_number(ticket, end, "linkwidth");

	if (state && lanes > 0 && generation)
		return words_format("%s, %.0fx %.8s", state, lanes, generation);
	if (state && physical)
		return words_format("%s, %.32s", state, physical);
	if (!state && !ticket_window(ticket, port)->rows.count && port->state != GRAPH_UNKNOWN)
		return port->state == GRAPH_UP
			       ? words_format("up, %g Gb/s", port->megabits / 1000.0)
			       : words_format("Down");
	return words_format("%s", state ? state : "state not known");
}

static void print_finding(const struct ticket *ticket, const struct finding *finding)
{
	/* A port's own link is in the title. */
	bool placed = ticket->named->ports.count > 1 || !*finding->text[FINDING_PORT];
	bool counts =
		finding->severity > SEVERITY_NOTE && verdict_of_finding(finding) >= ticket->verdict;
	double since = usec_seconds(finding->since),
	       until = finding->open ? ticket->snapshot->ended : usec_seconds(finding->until);

	/* A switch that is hot, or a subnet with no manager, leaves a sound link sound. */
	print_field(counts ? "Verdict" : "Also", TICKET_INDENT,
		    counts ? verdict_tone(verdict_of_finding(finding)) : PLAIN, "%s%s, %s: %s%s%s",
		    finding->open ? "" : "healed; was ", severity_name(finding->severity),
		    causes[finding->cause].name, placed ? finding->text[FINDING_WHERE] : "",
		    placed ? ": " : "", finding->text[FINDING_WHAT]);
	/* A ticket is read on another day, so its times have their dates. */
	print_field("Since", TICKET_INDENT, PLAIN, "%s%s%s (%s)%s%s", date_text(since).text,
		    finding->open ? "" : " until ", finding->open ? "" : date_text(until).text,
		    words_duration(until - since).text,
		    finding->episodes > 1 ? words_format(", episode %u", finding->episodes).text
					  : "",
		    finding->acknowledged ? ", acknowledged" : "");
	if (*finding->text[FINDING_ADVICE])
		print_field("To do", TICKET_INDENT, PLAIN, "%s", finding->text[FINDING_ADVICE]);
}

static const char *why_unjudged(const struct ticket *ticket)
{
	ARRAY_FOREACH(port, ticket->named->ports)
		for (enum doubt doubt = 0; (*port)->reason && doubt < DOUBTS; doubt++)
			if (!strcmp((*port)->reason, doubts[doubt].name))
				return doubts[doubt].meaning;
	if (!ticket->named->ports.count)
		return "it has no port on record";
	if (ticket->named->ports.at[0]->standing == STANDING_NONE && !ticket->snapshot->doubt)
		return "it is excluded, or has no cable of its own";
	return ticket->snapshot->doubt
		       ? ticket->snapshot->doubt
		       : "a state, or two readings of the error counters, are lacking";
}

void ticket_print_verdict(const struct ticket *ticket)
{
	enum tone tone = verdict_tone(ticket->verdict);

	printf("%-*s", TICKET_INDENT, "Source");
	print_span(ticket->source, ticket->began, ticket->ended);
	putchar('\n');
	if (ticket->verdict == VERDICT_UNJUDGED)
		print_field("Verdict", TICKET_INDENT, tone, "unjudged: %s", why_unjudged(ticket));
	else if (ticket->verdict == VERDICT_SOUND)
		print_field("Verdict", TICKET_INDENT, tone, "sound");
	else if (ticket->verdict == VERDICT_UNUSED)
		print_field("Verdict", TICKET_INDENT, tone,
			    "unused: down, and no cable is expected");
	ARRAY_FOREACH(finding, ticket->findings)
		print_finding(ticket, *finding);
}

void ticket_print_history(const struct ticket *ticket)
{
	if (!ticket->events.count)
		print_field("History", TICKET_INDENT, PLAIN, "nothing%s",
			    ticket->snapshot->replayed ? " in that time" : "");
	ARRAY_FOREACH(each, ticket->events) {
		const struct event *event = *each;
		bool placed = ticket->named->ports.count > 1 || !*event->text[EVENT_PEER];
		struct words label = words_format("%-*s%s  ", TICKET_INDENT,
						  each == ticket->events.at ? "History" : "",
						  date_text(usec_seconds(event->time)).text);

		print_field(label.text, (int)strlen(label.text), PLAIN, "%s%s%s",
			    placed ? event->text[EVENT_WHERE] : "", placed ? ": " : "",
			    event->text[EVENT_WHAT]);
	}
}

void ticket_put_verdict(struct json *json, const struct ticket *ticket)
{
	json_text(json, "verdict", verdict_name(ticket->verdict));
	json_open(json, "findings", '[');
	ARRAY_FOREACH(finding, ticket->findings)
		json_finding(json, ticket->snapshot, *finding);
	json_close(json, ']');
	json_open(json, "events", '[');
	ARRAY_FOREACH(event, ticket->events)
		json_event(json, ticket->snapshot, *event);
	json_close(json, ']');
}

static void put_end(struct json *json, const struct graph_port *end)
{
	if (!end) {
		json_null(json, NULL);
		return;
	}
	json_open(json, NULL, '{');
	json_text(json, "name", end->name);
	json_name(json, "node", end->node->name);
	json_name(json, "host", end->node->host);
	json_guid(json, end->node);
	json_unsigned(json, "number", end->number);
	json_name(json, "panel", panel_label(end).text);
	json_number(json, "lid", end->node->lid ? (double)end->node->lid : NAN);
	json_close(json, '}');
}

void ticket_put_link(struct json *json, const struct ticket *ticket, const struct graph_port *port)
{
	const struct graph_port *end = telling_end(ticket, port);

	json_open(json, "ends", '[');
	put_end(json, port);
	put_end(json, port->peer);
	json_close(json, ']');
	json_open(json, "link", '{');
	json_text(json, "state", state_of(ticket, end));
	json_number(json, "width", ticket_number(ticket, end, "linkwidth"));
	json_text(json, "generation", ticket_text(ticket, end, "link.generation"));
	json_number(json, "bandwidth", ticket_number(ticket, end, "link.bandwidth"));
	json_number(json, "expected", ticket_number(ticket, end, "link.expected"));
	json_close(json, '}');
}
