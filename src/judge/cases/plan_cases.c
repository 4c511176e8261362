/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Takes the deviations from cabling plans through the four stages. A cable that has been seen up is
 * left to the rules of links and nodes when it falls, so `missing` is for one that never was.
 */
#include "judge/judge_private.h"

/* A plan that is far out of date must not bury the other findings. */
#define UNEXPECTED_NOTES_MAX 200

static uint64_t key_of(struct subject subject, enum finding_cause cause)
{
	return subject_key(subject) + cause;
}

void plan_forget(struct judge *judge)
{
	deviations_clear(&judge->plan.deviations);
	map_clear(&judge->plan.by_key);
	map_clear(&judge->plan.by_port);
}

void judge_await_deviations(struct judge *judge, bool has_plans)
{
	judge->plan.exists = judge->plan.awaited = has_plans;
	if (!has_plans)
		plan_forget(judge);
}

void judge_take_deviations(struct judge *judge, usec_t now, const struct deviations *deviations)
{
	struct map by_key = { 0 };
	struct link_ends link;

	ARRAY_FOREACH(each, deviations->all) {
		struct deviation *deviation = *each;

		if (!deviation->is_absence) {
			link_look(judge, deviation->port[0], &link);
			deviation->subject = link_subject(&link);
		}

		uint64_t key = key_of(deviation->subject, deviation->cause);
		const struct deviation *earlier = map_get(&judge->plan.by_key, key);

		deviation->since = earlier ? earlier->since : now;
		/* One stray cable can stand in for two planned ones. The first speaks for it. */
		if (!map_get(&by_key, key))
			map_put(&by_key, key, deviation);
	}
	plan_forget(judge);
	judge->plan.deviations = *deviations;
	judge->plan.by_key = by_key;
	ARRAY_FOREACH(deviation, deviations->all)
		ARRAY_FOREACH(port, (*deviation)->ports)
			map_put(&judge->plan.by_port, *port, *deviation);
	judge->plan.taken_at = now;
	judge->plan.awaited = false;
	judge->plan.in_doubt = judge->touched = true;
}

/* Whether another rule answers for this port's being down. */
static bool is_lost(const struct judge *judge, uint32_t port)
{
	struct link_ends link;

	return port != NO_PORT && link_look(judge, port, &link) && link.lost;
}

static bool is_out(const struct judge *judge, struct subject node)
{
	return node_is_down(judge, node) || open_entry(judge, node, CAUSE_UNREACHABLE);
}

/* A node that was absent brings up its links one by one. */
static bool is_arriving(const struct judge *judge, struct subject node)
{
	for (node.kind = SUBJECT_SWITCH; node.kind <= SUBJECT_HOST; node.kind++) {
		const struct kept_finding *entry =
			findings_find(&judge->findings, node, CAUSE_MISSING);

		if (entry &&
		    (entry->finding.open || judge_now(judge) - entry->changed_at < BOOT_TIME))
			return true;
	}
	return false;
}

static void list_absorbed(const struct judge *judge, struct draft *draft,
			  const struct deviation *deviation)
{
	struct absorbed absorbed = { 0 };
	struct link_ends link;

	ARRAY_FOREACH(port, deviation->ports) {
		link_look(judge, *port, &link);
		absorbed_add(judge, &absorbed, &link, deviation->cause);
	}
	draft->finding.text[FINDING_ABSORBED] = absorbed.text;
}

static void report(struct judge *judge, const struct plan_case *seen, const struct link_ends *link)
{
	const struct deviation *deviation = seen->deviation;
	struct draft draft;

	if (deviation->is_absence) {
		draft_begin(&draft, deviation->subject, deviation->cause, deviation->name);
	} else {
		draft_link(judge, &draft, link, deviation->cause);
		/* The words are about one end, which need not be the link's first. */
		draft_say(&draft, FINDING_WHERE, "%s",
			  draft.names[link->port[0] != deviation->port[0]].shown_port);
	}
	/* The node at which a missing cable should end is short of it too. */
	if (deviation->cause == CAUSE_MISSING && !deviation->is_absence &&
	    deviation->port[1] != NO_PORT) {
		name_port(judge, deviation->port[1], &draft.names[1]);
		draft_say(&draft, FINDING_PEER_NODE, "%s", draft.names[1].node);
	}
	plan_word(seen, &draft);
	list_absorbed(judge, &draft, deviation);
	lifecycle_report(judge, &draft, deviation->since);
}

static void judge_deviation(struct judge *judge, const struct deviation *deviation)
{
	struct kept_finding *open = open_entry(judge, deviation->subject, deviation->cause);
	struct plan_case seen = { &judge->moment, deviation, judge->plan.deviations.lag,
				  judge->plan.awaited, false };
	struct link_ends link;

	link_look(judge, deviation->port[0], &link);
	if (deviation->cause == CAUSE_MISSING) {
		if (is_lost(judge, deviation->port[0]) || is_lost(judge, deviation->port[1])) {
			lifecycle_end(judge, open, "has been up, and is down again");
			return;
		}
		if (link.state != STATE_DOWN || is_out(judge, deviation->node[0]) ||
		    is_out(judge, deviation->node[1]))
			return;
		seen.arriving =
			end_is_booting(judge, link.end) || is_arriving(judge, deviation->node[0]);
		seen.arriving |= !deviation->is_absence && is_arriving(judge, deviation->node[1]);
	}

	struct diagnosis diagnosis = plan_diagnose(&seen, finding_of(open));

	judge->plan.in_doubt |= diagnosis.in_doubt;
	if (lifecycle_take(judge, open, deviation->cause, diagnosis))
		report(judge, &seen, &link);
}

static bool deviates(const struct judge *judge, struct subject subject, enum finding_cause cause)
{
	return map_get(&judge->plan.by_key, key_of(subject, cause));
}

/* A miswired cable is not put right by being down, nor any by being out of sight. */
static bool is_mended(const struct judge *judge, const struct finding *finding)
{
	const struct judge_source *source = &judge->source;
	struct subject subject = finding->subject;

	if (judge->plan.awaited || judge->plan.deviations.lacks_plan ||
	    deviates(judge, subject, finding->cause) || deviates(judge, subject, CAUSE_NONE))
		return false;
	if (finding->cause != CAUSE_MISWIRED)
		return true;

	uint32_t port = source->find(source->context, subject.id, subject.port);
	struct link_ends link;

	if (port == NO_PORT || !link_look(judge, port, &link) || link.count < 2)
		return true;

	const struct link_evidence *evidence = evidence_find(judge, &link);

	return link.state > STATE_DOWN &&
	       !(evidence && evidence->times.up_at > judge->plan.taken_at);
}

void judge_plan(struct judge *judge)
{
	const struct deviations *deviations = &judge->plan.deviations;
	unsigned notes = 0;

	if (!judge->plan.exists)
		return;
	ARRAY_FOREACH(entry, judge->findings.entries) {
		const struct finding *finding = &(*entry)->finding;

		if (finding->open &&
		    (finding->cause == CAUSE_MISWIRED || finding->cause == CAUSE_MISSING ||
		     finding->cause == CAUSE_UNEXPECTED))
			lifecycle_take(judge, *entry, finding->cause,
				       (struct diagnosis){ .verdict = is_mended(judge, finding)
									      ? SOUND
									      : CANNOT_TELL });
	}
	judge->plan.in_doubt = false;
	judge->tallied += deviations->all.count;
	ARRAY_FOREACH(each, deviations->all) {
		const struct deviation *deviation = *each;

		if (deviation->elsewhere || deviation->cause == CAUSE_NONE ||
		    deviation != map_get(&judge->plan.by_key,
					 key_of(deviation->subject, deviation->cause)))
			continue;
		if (deviation->cause != CAUSE_UNEXPECTED || notes++ < UNEXPECTED_NOTES_MAX)
			judge_deviation(judge, deviation);
	}
}

unsigned plan_doubts(const struct judge *judge)
{
	const struct deviations *deviations = &judge->plan.deviations;

	if (!judge->plan.exists)
		return 0;
	if (deviations->lacks_plan || deviations->unplaced)
		return BIT(WIDE_DOUBT_PLAN_UNUSABLE);
	return judge->plan.awaited || judge->plan.in_doubt ? BIT(WIDE_DOUBT_PLAN_PENDING) : 0;
}
