/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs ports into links, and keeps evidence on each in trouble. */
#include <stdlib.h>
#include <string.h>

#include "judge/judge_private.h"

static void look(const struct judge *judge, uint32_t port, struct port_view *view)
{
	*view = (struct port_view){ 0 };
	judge->source.look(judge->source.context, port, view);
}

/* A switch's port is the better subject: it stays when a host is renamed or its card exchanged. */
static bool is_better_subject(const struct port_view *a, const struct port_view *b)
{
	if (a->is_switch != b->is_switch)
		return a->is_switch;
	return a->guid != b->guid ? a->guid < b->guid : a->number < b->number;
}

static bool comes_first(const struct port_view *a, const struct port_view *b)
{
	return a->role != b->role ? a->role > b->role : is_better_subject(a, b);
}

/* Whether another shard judges the other end. Samples in an archive have no such judge. */
static bool is_shared(const struct judge *judge, const struct link_ends *link)
{
	return judge->source.find && link->end[0].role == PORT_FOUND &&
	       link->end[1].role == PORT_ELSEWHERE;
}

bool link_state_is_elsewhere(const struct judge *judge, const struct link_ends *link)
{
	return is_shared(judge, link) && is_better_subject(&link->end[1], &link->end[0]);
}

bool link_is_left_to_shard(const struct judge *judge, const struct link_ends *link)
{
	bool is_set_up_badly = end_is_slow(link->end) || link_is_mismatched(link);

	if (!link_state_is_elsewhere(judge, link) || !link->state)
		return false;
	return link->state != STATE_ACTIVE || (is_set_up_badly && link_is_read(link));
}

bool link_drops_are_elsewhere(const struct judge *judge, const struct link_ends *link)
{
	const struct port_view *end = link->end;

	if (end[0].is_switch == end[1].is_switch)
		return link_state_is_elsewhere(judge, link);
	return is_shared(judge, link) && end[0].is_switch;
}

bool link_look(const struct judge *judge, uint32_t port, struct link_ends *link)
{
	struct port_view *end = link->end;

	look(judge, port, end);
	link->port[0] = port;
	link->port[1] = end->peer;
	link->count = end->peer == NO_PORT || end->peer == port ? 1 : 2;
	if (link->count == 2)
		look(judge, end->peer, &end[1]);
	else
		end[1] = (struct port_view){ 0 };
	if (link->count == 2 && comes_first(&end[1], end)) {
		struct port_view first = end[1];

		end[1] = end[0];
		end[0] = first;
		link->port[0] = link->port[1];
		link->port[1] = port;
	}
	link->state = (int)(!end[1].state || (end[0].state && end[0].state < end[1].state)
				    ? end[0].state
				    : end[1].state);
	link->lost = end[0].lost ||
		     (end[1].lost && (end[1].role > PORT_IGNORED || end[0].state != STATE_DOWN));
	/* An exclude leaves out the whole link, unless the config also names an end of it. */
	return end->role == PORT_NAMED || (end->role > PORT_IGNORED && end[1].role != PORT_IGNORED);
}

struct link_evidence *evidence_at(const struct judge *judge, uint32_t port)
{
	struct link_evidence **evidence = sparse_find(&judge->evidence_of, port, sizeof(*evidence));

	return evidence ? *evidence : NULL;
}

struct link_evidence *evidence_find(const struct judge *judge, const struct link_ends *link)
{
	return evidence_at(judge, link->port[0]);
}

static struct link_evidence **place_of(struct judge *judge, uint32_t port)
{
	return sparse_at(&judge->evidence_of, port, sizeof(struct link_evidence *));
}

static struct link_evidence *add_evidence(struct judge *judge, struct subject subject)
{
	struct link_evidence evidence = { .subject = subject,
					  .port = NO_PORT,
					  .seen_at = judge_now(judge) };
	struct link_evidence *added = *ARRAY_ADD(judge->troubled) =
		mem_copy(&evidence, sizeof(evidence));

	map_put(&judge->unfound, subject_key(subject), added);
	return added;
}

static void attach(struct judge *judge, struct link_evidence *evidence, uint32_t port)
{
	evidence->port = port;
	*place_of(judge, port) = evidence;
	map_remove(&judge->unfound, subject_key(evidence->subject));
}

static struct link_evidence *unfound_or_new(struct judge *judge, struct subject subject)
{
	struct link_evidence *evidence = map_get(&judge->unfound, subject_key(subject));

	return evidence ? evidence : add_evidence(judge, subject);
}

struct link_evidence *evidence_get(struct judge *judge, const struct link_ends *link)
{
	struct link_evidence *evidence = evidence_find(judge, link);

	if (evidence)
		return evidence;
	evidence = unfound_or_new(judge, link_subject(link));
	attach(judge, evidence, link->port[0]);
	return evidence;
}

static uint32_t find_port(const struct judge *judge, struct subject subject)
{
	const struct judge_source *source = &judge->source;

	return source->find ? source->find(source->context, subject.id, subject.port) : NO_PORT;
}

struct link_evidence *evidence_restore(struct judge *judge, struct subject subject)
{
	uint32_t port = find_port(judge, subject);

	if (port != NO_PORT && *place_of(judge, port))
		return *place_of(judge, port);

	struct link_evidence *evidence = unfound_or_new(judge, subject);

	if (port != NO_PORT)
		attach(judge, evidence, port);
	return evidence;
}

void evidence_resolve(struct judge *judge)
{
	ARRAY_FOREACH(evidence, judge->troubled) {
		uint32_t port = (*evidence)->port == NO_PORT
					? find_port(judge, (*evidence)->subject)
					: NO_PORT;

		if (port != NO_PORT && !*place_of(judge, port))
			attach(judge, *evidence, port);
	}
}

usec_t evidence_trained_at(const struct judge *judge, const struct link_evidence *evidence)
{
	const usec_t *earlier = sparse_find(&judge->trained_at, evidence->port, sizeof(*earlier));

	return usec_max(usec_max(evidence->dropped_at, evidence->times.up_at),
			usec_max(evidence->excused_until, earlier ? *earlier : 0));
}

void evidence_remove(struct judge *judge, size_t index)
{
	struct link_evidence *evidence = judge->troubled.at[index];
	usec_t trained_at = evidence->port == NO_PORT ? 0 : evidence_trained_at(judge, evidence);

	/* The next vendor reading may be hours away, and must not count the errors of training. */
	if (trained_at)
		*(usec_t *)sparse_at(&judge->trained_at, evidence->port, sizeof(usec_t)) =
			trained_at;
	if (evidence->port == NO_PORT)
		map_remove(&judge->unfound, subject_key(evidence->subject));
	else
		*place_of(judge, evidence->port) = NULL;
	judge->troubled.at[index] = judge->troubled.at[--judge->troubled.count];
	roots_forget(evidence);
	free(evidence->drops.at);
	free(evidence->restarts.at);
	free(evidence->counts);
	free(evidence->bit_errors);
	free(evidence->bit_windows);
	free(evidence);
}

void evidence_mark_unsaved(struct judge *judge, struct link_evidence *evidence, bool urgent)
{
	evidence->unsaved = true;
	evidence->urgent |= urgent;
	judge->evidence_unsaved |= urgent;
}

static void forget_counts(struct link_evidence *evidence, enum count_kind kind)
{
	if (evidence->counts)
		memset(evidence->counts[kind], 0, sizeof(evidence->counts[kind]));
}

void evidence_forget_cause(struct judge *judge, struct link_evidence *evidence,
			   enum finding_cause cause)
{
	switch (cause) {
	case CAUSE_FLAPPING:
		evidence->drops.count = evidence->restarts.count = 0;
		memset(evidence->intended_at, 0, sizeof(evidence->intended_at));
		break;
	case CAUSE_ERRORS:
		forget_counts(evidence, COUNT_SYMBOL);
		forget_counts(evidence, COUNT_CABLE);
		free(evidence->bit_errors);
		evidence->bit_errors = NULL;
		memset(evidence->training, 0, sizeof(evidence->training));
		evidence->errors_seen = 0;
		evidence->fast_since = 0;
		break;
	case CAUSE_BER:
		forget_counts(evidence, COUNT_FEC);
		free(evidence->bit_windows);
		evidence->bit_windows = NULL;
		break;
	case CAUSE_DISCARDS:
		forget_counts(evidence, COUNT_DISCARDS);
		memset(evidence->discards, 0, sizeof(evidence->discards));
		break;
	case CAUSE_RETRIES:
		forget_counts(evidence, COUNT_RETRIES);
		break;
	case CAUSE_CONGESTED:
		memset(evidence->stall, 0, sizeof(evidence->stall));
		roots_forget(evidence);
		break;
	case CAUSE_VIOLATIONS:
		evidence->violations = (struct violations){ 0 };
		break;
	case CAUSE_DEGRADED:
		evidence->times.slow_since = 0;
		break;
	case CAUSE_SATURATED:
		evidence->times.saturated_since = 0;
		break;
	default:
		/* The others are judged from the link's present state. */
		break;
	}
	evidence_mark_unsaved(judge, evidence, true);
}

void evidence_forget(struct judge *judge, struct link_evidence *evidence)
{
	free(evidence->counts);
	evidence->counts = NULL;
	for (enum finding_cause cause = 0; cause < CAUSE_NONE; cause++)
		evidence_forget_cause(judge, evidence, cause);
}
