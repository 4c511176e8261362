/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the events, within their bounds. */
#include <stdlib.h>
#include <string.h>

#include "findings/findings_private.h"

/* Room is made for a tenth at a time, since making it takes a pass over all. */
#define EVENTS_AFTER_THINNING ((size_t)EVENTS_MAX / 10 * 9)

const struct event *findings_event_at(const struct findings *findings, size_t index)
{
	return index < findings->events.count ? &findings->events.at[index].event : NULL;
}

uint64_t findings_serial(const struct findings *findings)
{
	return findings->serial;
}

static void forget(struct findings *findings, struct event *event)
{
	bool is_of_fault = event->cause < CAUSE_NONE && event->severity > SEVERITY_NOTE;

	if (is_of_fault || event->drops || event->errors)
		findings->forgotten_until = usec_max(findings->forgotten_until, event->time);
	texts_free(event->text, EVENT_TEXTS);
}

void findings_prune_events(struct findings *findings, usec_t before)
{
	size_t kept = 0;

	ARRAY_FOREACH(each, findings->events) {
		if (each->at >= before)
			findings->events.at[kept++] = *each;
		else
			forget(findings, &each->event);
	}
	findings->events.count = kept;
}

/* The events about one subject and cause. */
struct share {
	size_t events;
	/* The counts of those that it has lost, and the times of the first and the last. */
	uint64_t drops, errors;
	usec_t since, until;
};

/* The most events that a share may keep, for all to fit in the room. */
static size_t fair_level(const struct share *shares, size_t count, size_t room)
{
	size_t low = 1, high = EVENTS_MAX;

	while (low < high) {
		size_t level = (low + high + 1) / 2, total = 0;

		for (size_t i = 0; i < count; i++)
			total += shares[i].events < level ? shares[i].events : level;
		if (total <= room)
			low = level;
		else
			high = level - 1;
	}
	return low;
}

static uint64_t key_of(const struct event *event)
{
	return hash_bytes(event->text[EVENT_SUBJECT], strlen(event->text[EVENT_SUBJECT])) +
	       event->cause;
}

static void take_over_counts(struct event *event, struct share *share)
{
	event->drops += share->drops;
	event->errors += share->errors;
	event->since = usec_min(event_first_time(event), share->since);
	event->time = usec_max(event->time, share->until);
	share->drops = share->errors = 0;
	event_word_sum(event);
}

/*
 * Thins out either the events of counts, or the others. The shares with the most events lose their
 * oldest, so a storm on one link costs only its own history, and each finding keeps its last word.
 * Counts go to the share's oldest event that stays, so that sums remain right.
 */
static void thin_out(struct findings *findings, bool counts, size_t room)
{
	struct share *shares = mem_new(findings->events.count, sizeof(*shares)), *share;
	struct map by_key = { 0 };
	size_t count = 0, kept = 0;

	ARRAY_FOREACH(each, findings->events) {
		if ((each->event.kind == EVENT_COUNTED) != counts)
			continue;
		if (!(share = map_get(&by_key, key_of(&each->event))))
			map_put(&by_key, key_of(&each->event), share = &shares[count++]);
		share->events++;
	}

	if (counts && count > room)
		room = count < COUNTED_LINKS_MAX ? count : COUNTED_LINKS_MAX;

	size_t level = fair_level(shares, count, room);
	/* With very many shares even one each is too much, and the oldest go altogether. */
	size_t surplus = count > room ? count - room : 0;

	ARRAY_FOREACH(each, findings->events) {
		struct event *event = &each->event;

		share = (event->kind == EVENT_COUNTED) == counts ? map_get(&by_key, key_of(event))
								 : NULL;
		if (share && (share->drops || share->errors))
			take_over_counts(event, share);
		if (!share || (share->events <= level && !surplus)) {
			findings->events.at[kept++] = *each;
		} else if (share->events-- <= level) {
			surplus--;
			forget(findings, event);
		} else {
			*share = (struct share){ share->events, event->drops, event->errors,
						 event_first_time(event), event->time };
			texts_free(event->text, EVENT_TEXTS);
		}
	}
	findings->events.count = kept;
	map_clear(&by_key);
	free(shares);
}

/*
 * Counts give way first, down to half of the room, and what they need beyond that is added to it.
 * So noise never pushes out an outage.
 */
static void make_room(struct findings *findings)
{
	size_t counts = 0, half = EVENTS_AFTER_THINNING / 2;

	ARRAY_FOREACH(each, findings->events)
		counts += each->event.kind == EVENT_COUNTED;

	size_t others = findings->events.count - counts;
	size_t room = others < half ? EVENTS_AFTER_THINNING - others : half;

	thin_out(findings, true, room);
	counts = findings->events.count - others;
	findings->more_room = counts > room ? (counts - room) * 10 / 9 : 0;
	room = EVENTS_AFTER_THINNING - (counts < room ? counts : room);
	if (others > room)
		thin_out(findings, false, room);
}

void findings_put_event(struct findings *findings, const struct event *event, usec_t at)
{
	if (findings->events.count >= EVENTS_MAX + findings->more_room)
		make_room(findings);

	struct kept_event *kept = ARRAY_ADD(findings->events);

	*kept = (struct kept_event){ *event, at };
	texts_copy(kept->event.text, EVENT_TEXTS);
	findings->serial = event->serial;
}

void findings_add_event(struct findings *findings, struct event event, usec_t at)
{
	event.serial = findings->serial + 1;
	event.time = at + findings->wall_offset;
	findings_put_event(findings, &event, findings->now);
}
