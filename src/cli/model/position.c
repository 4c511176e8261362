/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/model/position.h"

#include <string.h>

#include "base/map.h"

/* An event of counts takes on a later time when older ones are summed up in it. */
static uint64_t digest_of(const struct event *event)
{
	const char *subject = event->text[EVENT_SUBJECT], *kind = event_kind_name(event->kind);
	uint64_t time = event->kind == EVENT_COUNTED ? 0 : (uint64_t)event->time;

	return hash_number(hash_bytes(subject, strlen(subject)) + time) +
	       hash_bytes(kind, strlen(kind));
}

struct resumption position_resume(const struct position *position, const struct event *events,
				  size_t count, uint64_t latest)
{
	size_t first = 0;

	while (first < count && events[first].serial <= position->serial)
		first++;

	bool is_another = first && events[first - 1].serial == position->serial &&
			  position->digest && digest_of(&events[first - 1]) != position->digest;

	if (latest >= position->serial && !is_another)
		return (struct resumption){ first, latest - position->serial - (count - first),
					    false };

	/* It may be the old one without its end, as after a power cut, so only times can tell. */
	for (first = 0; first < count && events[first].time <= position->newest;)
		first++;
	return (struct resumption){ .first = first, .replaced = true };
}

void position_pass(struct position *position, const struct event *event)
{
	*position = (struct position){ event->serial, digest_of(event),
				       usec_max(position->newest, event->time) };
}
