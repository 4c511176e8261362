/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the two ends of a link show, at one moment. The rules use these too. */
#include "judge/cases.h"
#include "mad/speed.h"

/* In intervals. The links of a node that has just been switched on do not all come up at once. */
#define NEW_FOR 4

bool end_is_failing(const struct port_view *end)
{
	return end->role > PORT_ELSEWHERE && end->reach >= REACH_FAILING;
}

bool end_is_silent(const struct port_view *end)
{
	return end->role > PORT_ELSEWHERE && (end->reach == REACH_SILENT || end->mute_peer);
}

bool end_is_new(const struct moment *moment, const struct port_view *end)
{
	return end->joined_at && !has_lasted(moment, end->joined_at, NEW_FOR);
}

bool end_is_slow(const struct port_view *end)
{
	return end->state > STATE_DOWN && end->bandwidth && end->bandwidth < end->expected;
}

bool end_hides_errors(const struct port_view *end)
{
	return end->saturated & CABLE_COUNTERS || end->saturated_fec;
}

bool end_hides_faults(const struct port_view *end)
{
	return end_hides_errors(end) || end->saturated & BIT(C_XMT_DISCARDS);
}

uint64_t end_count_saturated(const struct port_view *end)
{
	return (unsigned)__builtin_popcount(end->saturated) + end->saturated_others;
}

double end_stalled_share(const struct port_view *end, double rate)
{
	return end->bandwidth ? speed_wait_share(rate, end->tick_bytes, (double)end->bandwidth) : 0;
}

bool end_is_judged_by_ticks(const struct moment *moment, const struct port_view *end)
{
	return !end->tick_bytes && limit_of(moment, LIMIT_WAIT_RATE) != LIMIT_UNSET;
}

const struct port_view *link_saturated_end(const struct link_ends *link, enum counter counter)
{
	for (const struct port_view *end = link->end; end < link->end + 2; end++)
		if (end->saturated & BIT(counter))
			return end;
	return NULL;
}

struct subject link_subject(const struct link_ends *link)
{
	const struct port_view *end = link->end;

	return (struct subject){ SUBJECT_LINK, end->guid, end->number, end[!end->subnet].subnet };
}

bool link_has_duplicate(const struct link_ends *link)
{
	return link->end[0].duplicate || link->end[1].duplicate;
}

bool link_is_mismatched(const struct link_ends *link)
{
	const struct port_view *a = link->end, *b = a + 1;

	if (a->state != STATE_ACTIVE || b->state != STATE_ACTIVE || !a->is_discovered ||
	    !b->is_discovered)
		return false;
	return (a->mtu && b->mtu && a->mtu != b->mtu) || (a->vls && b->vls && a->vls != b->vls);
}

bool link_is_unused(const struct link_ends *link)
{
	return link->state == STATE_DOWN && !link->lost;
}

bool link_is_read(const struct link_ends *link)
{
	for (unsigned i = 0; i < link->count; i++)
		if (link->end[i].role > PORT_ELSEWHERE && !link->end[i].counted)
			return false;
	return link->state == STATE_ACTIVE;
}

bool link_is_doubtful(const struct link_ends *link)
{
	if (link->state == STATE_DOWN)
		return link->lost;
	for (const struct port_view *end = link->end; end < link->end + link->count; end++)
		if (end_is_failing(end) || end_is_silent(end) || end_is_slow(end) ||
		    end_hides_faults(end))
			return true;
	return link->state == STATE_UP || link_has_duplicate(link) || link_is_mismatched(link);
}

/*
 * Silence proves little by itself: the fault may be anywhere on the way, or MADs may be getting
 * lost. So the node at the other end must have answered all the while, with no timeout, and shown
 * the link to be up. A listed port may have no such witness, and then the subnet manager has to do.
 */
static bool is_witnessed(const struct moment *moment, const struct link_times *times,
			 const struct port_view *silent, const struct port_view *other)
{
	bool steady = is_past(moment, other->timed_out_at, SILENT_FOR);
	bool shown_up = other->heard_at >= times->silent_since && other->state == STATE_ACTIVE;

	if (!silent->is_discovered)
		return other->reach != REACH_ANSWERS || steady;
	/* A node that was exchanged is silent at its old address. */
	if (other->peer_untried)
		return false;
	return shown_up && steady && is_past(moment, times->unwitnessed_at, SILENT_FOR);
}

int link_silent_end(const struct moment *moment, const struct link_times *times,
		    const struct link_ends *link)
{
	if (!has_lasted(moment, times->silent_since, SILENT_FOR))
		return -1;
	/* Nothing passes by LID over a link that is not active, so silence then proves nothing. */
	if (link->state == STATE_UP || !is_past(moment, times->inactive_at, SILENT_FOR))
		return -1;
	for (int i = 0; i < 2; i++) {
		const struct port_view *end = &link->end[i];
		/* The next visit may have to wait long for the SA, which knows of a new LID. */
		bool silent = end_is_silent(end) && end->reach == REACH_SILENT && !end->failed_once;

		if (silent && is_past(moment, end->heard_at, SILENT_FOR) &&
		    is_witnessed(moment, times, end, &link->end[!i]))
			return i;
	}
	return -1;
}
