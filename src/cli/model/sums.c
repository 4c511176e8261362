/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdlib.h>

#include "cli/model/snapshot.h"

/* Times pass through doubles, so two that are this close are the same. */
#define SAME_TIME MSEC

struct link_events {
	ARRAY(const struct event *) earlier; /* oldest first */
};

static uint64_t less(uint64_t sum, uint64_t part)
{
	return sum > part ? sum - part : 0;
}

static void take_out_parts(struct event *sum, const struct link_events *link)
{
	size_t first = link->earlier.count;

	while (first && event_first_time(link->earlier.at[first - 1]) >= sum->since - SAME_TIME)
		first--;
	if (first == link->earlier.count)
		return;
	for (size_t i = first; i < link->earlier.count; i++) {
		sum->drops = less(sum->drops, link->earlier.at[i]->drops);
		sum->errors = less(sum->errors, link->earlier.at[i]->errors);
	}
	/* The archive may lack the first parts, and then what is left is as old as the sum. */
	if (event_first_time(link->earlier.at[first]) <= sum->since + SAME_TIME)
		sum->since = link->earlier.at[link->earlier.count - 1]->time;
	event_word_sum(sum);
}

void snapshot_count_once(struct snapshot *snapshot)
{
	struct link_events *links = mem_new(snapshot->events.count + 1, sizeof(*links));
	struct map by_subject = { 0 };
	size_t count = 0;

	ARRAY_FOREACH(event, snapshot->events) {
		if (!event->drops && !event->errors)
			continue;

		struct link_events *link = map_get_name(&by_subject, event->text[EVENT_SUBJECT]);

		if (!link)
			map_put_name(&by_subject, event->text[EVENT_SUBJECT],
				     link = &links[count++]);
		if (event_is_sum(event))
			take_out_parts(event, link);
		*ARRAY_ADD(link->earlier) = event;
	}
	while (count)
		free(links[--count].earlier.at);
	free(links);
	map_clear(&by_subject);
}
