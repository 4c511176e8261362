/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names and words of a finding or an event, as far as all causes have them alike. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "judge/judge_private.h"

void draft_say(struct draft *draft, enum finding_text text, const char *format, ...)
{
	char *words;
	va_list args;

	va_start(args, format);
	if (vasprintf(&words, format, args) < 0)
		abort();
	va_end(args);
	/* Only now, since the old text may have been an argument. */
	free(draft->finding.text[text]);
	draft->finding.text[text] = words;
}

void draft_begin(struct draft *draft, struct subject subject, enum finding_cause cause,
		 const char *name)
{
	draft->finding = (struct finding){ .subject = subject,
					   .cause = cause,
					   .severity = causes[cause].severity,
					   .amount = { 1 } };
	draft->evident_at = 0;
	draft_say(draft, FINDING_SUBJECT, "%s", name);
	draft_say(draft, FINDING_WHERE, "%s", name);
	draft_say(draft, FINDING_ADVICE, "%s", causes[cause].remedy);
}

void name_port(const struct judge *judge, uint32_t port, struct port_names *names)
{
	*names = (struct port_names){ 0 };
	if (port != NO_PORT)
		judge->source.name(judge->source.context, port, names);
}

void draft_link(const struct judge *judge, struct draft *draft, const struct link_ends *link,
		enum finding_cause cause)
{
	const struct port_names *own = draft->names, *peer = own + 1;

	for (unsigned end = 0; end < 2; end++)
		name_port(judge, end < link->count ? link->port[end] : NO_PORT, &draft->names[end]);
	draft_begin(draft, link_subject(link), cause, own->port);
	draft->finding.amount[1] = link->count == 2;
	draft->finding.local = link->end[0].is_local || link->end[1].is_local;
	draft_say(draft, FINDING_PORT, "%s", own->port);
	draft_say(draft, FINDING_PEER, "%s", peer->port);
	draft_say(draft, FINDING_NODE, "%s", own->node);
	draft_say(draft, FINDING_PEER_NODE, "%s", peer->node);
	draft_say(draft, FINDING_HOST, "%s", *own->host ? own->host : peer->host);
	draft_say(draft, FINDING_WHERE, "%s%s%s", own->shown_port, *peer->shown_port ? " <-> " : "",
		  peer->shown_port);
}

void draft_node(const struct judge *judge, struct draft *draft, struct subject node, uint32_t port,
		enum finding_cause cause)
{
	const struct port_names *names = draft->names;

	name_port(judge, port, draft->names);
	if (node.kind == SUBJECT_SWITCH) {
		draft_begin(draft, node, cause, names->node);
		draft_say(draft, FINDING_NODE, "%s", names->node);
		draft_say(draft, FINDING_WHERE, "%s", names->shown_node);
	} else {
		draft_begin(draft, node, cause, names->host);
		draft_say(draft, FINDING_HOST, "%s", names->host);
	}
}

const char *draft_place(const struct draft *draft)
{
	const double *amount = draft->finding.amount;

	return amount[0] > 0 && amount[1] > 0 ? "both ends"
					      : draft->names[amount[1] > 0].shown_port;
}

struct event draft_event(const struct draft *draft, struct event event)
{
	char *const *text = draft->finding.text;

	event.subject = draft->finding.subject;
	event.cause = CAUSE_NONE;
	event.text[EVENT_SUBJECT] = text[FINDING_SUBJECT];
	event.text[EVENT_PEER] = text[FINDING_PEER];
	event.text[EVENT_HOST] = text[FINDING_HOST];
	event.text[EVENT_WHERE] = text[FINDING_WHERE];
	event.text[EVENT_WHAT] = text[FINDING_WHAT];
	return event;
}

void draft_tell(struct judge *judge, struct draft *draft, struct event event, usec_t at)
{
	findings_add_event(&judge->findings, draft_event(draft, event), at);
	texts_free(draft->finding.text, FINDING_TEXTS);
}
