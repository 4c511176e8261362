/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/model/ranking.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An error costs a packet, and a drop all that is sent until the link is routed again. */
#define ERRORS_PER_DROP 1000

static struct ranked_link *link_for(struct ranking *ranking, const char *port, const char *peer,
				    const char *where)
{
	struct ranked_link *link = map_get_name(&ranking->by_end, port);

	if (link)
		return link;
	link = *ARRAY_ADD(ranking->links) = mem_new(1, sizeof(*link));
	*link = (struct ranked_link){ .port = port, .peer = peer, .where = mem_string(where) };
	map_put_name(&ranking->by_end, port, link);
	if (*peer)
		map_put_name(&ranking->by_end, peer, link);
	return link;
}

void ranking_add_events(struct ranking *ranking, const struct snapshot *snapshot, double from)
{
	ARRAY_FOREACH(event, snapshot->events) {
		if (!(event->drops || event->errors) || usec_seconds(event->time) < from)
			continue;
		if (usec_seconds(event_first_time(event)) < from) {
			ranking->exact_from = fmax(ranking->exact_from, usec_seconds(event->time));
			continue;
		}

		struct ranked_link *link =
			link_for(ranking, event->text[EVENT_SUBJECT], event->text[EVENT_PEER],
				 event->text[EVENT_WHERE]);

		link->drops += (double)event->drops;
		link->errors += (double)event->errors;
		*ARRAY_ADD(link->events) = event;
	}
}

void ranking_add_totals(struct ranking *ranking, const struct graph_port *port, double drops,
			double errors)
{
	char *where = mem_format("%s%s%s", graph_shown(port).text, port->peer ? " <-> " : "",
				 graph_shown(port->peer).text);
	struct ranked_link *link =
		link_for(ranking, port->name, port->peer ? port->peer->name : "", where);

	link->drops = fmax(link->drops, drops);
	link->errors += errors;
	free(where);
}

void ranking_date_totals(struct ranking *ranking, const struct snapshot *snapshot)
{
	ARRAY_FOREACH(event, snapshot->events) {
		struct ranked_link *link =
			map_get_name(&ranking->by_end, event->text[EVENT_SUBJECT]);

		if (link && (event->drops || event->errors))
			*ARRAY_ADD(link->events) = event;
	}
}

double ranking_harm(const struct ranked_link *link)
{
	return link->drops + link->errors / ERRORS_PER_DROP;
}

void ranking_add_sick(struct ranking *ranking, const struct snapshot *snapshot)
{
	ARRAY_FOREACH(finding, snapshot->findings) {
		char *const *text = finding->text;

		if (!finding->open || finding->severity == SEVERITY_NOTE || !*text[FINDING_PORT])
			continue;

		struct ranked_link *link = link_for(ranking, text[FINDING_PORT], text[FINDING_PEER],
						    text[FINDING_WHERE]);

		if (!link->finding)
			link->finding = finding;
	}
}

static enum severity severity_of(const struct ranked_link *link)
{
	return link->finding ? link->finding->severity : SEVERITY_NOTE;
}

static int by_harm(const void *left, const void *right)
{
	const struct ranked_link *a = *(void *const *)left, *b = *(void *const *)right;

	if (severity_of(a) != severity_of(b))
		return severity_of(a) > severity_of(b) ? -1 : 1;
	if (ranking_harm(a) != ranking_harm(b))
		return ranking_harm(a) > ranking_harm(b) ? -1 : 1;
	return strverscmp(a->port, b->port);
}

void ranking_sort(struct ranking *ranking)
{
	if (ranking->links.count)
		qsort(ranking->links.at, ranking->links.count, sizeof(struct ranked_link *),
		      by_harm);
}

double ranking_last(const struct ranked_link *link)
{
	return link->events.count ? usec_seconds(link->events.at[link->events.count - 1]->time)
				  : NAN;
}

void ranking_clear(struct ranking *ranking)
{
	ARRAY_FOREACH(link, ranking->links) {
		free((*link)->where);
		free((*link)->events.at);
		free(*link);
	}
	free(ranking->links.at);
	map_clear(&ranking->by_end);
}
