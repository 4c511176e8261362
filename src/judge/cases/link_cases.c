/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes a link through the four stages. */
#include "judge/judge_private.h"

/* A link's drop is remembered this long, so that its other end's late count is not another drop. */
#define DROP_MEMORY HOUR
#define SAVE_GAP MINUTE
/* Both ends show these alike, so of two shards only one reports them. */
#define CAUSES_OF_STATE \
	(BIT(CAUSE_DOWN) | BIT(CAUSE_INACTIVE) | BIT(CAUSE_DEGRADED) | BIT(CAUSE_MISMATCH))
/* A rule may have waited long for these, and its wait often ends because the fault has. */
#define CAUSES_READ_AGAIN (BIT(CAUSE_DOWN) | BIT(CAUSE_INACTIVE))

_Static_assert(CAUSE_NONE <= 32, "a set of causes is a uint32_t");

/* Returns the causes for which the findings of its nodes stand. */
static uint32_t ask_nodes(struct judge *judge, struct link_case *seen)
{
	const struct link_ends *link = seen->link;
	bool is_up = link->state == STATE_ACTIVE && !seen->times.silent_since && link_is_read(link);
	uint32_t covered = 0;

	seen->nodes_have_power = link->count == 2;
	/* A link that is only slow, or has errors, says nothing about its nodes. */
	if (is_up && !seen->drops.restarts)
		return covered;
	for (unsigned i = 0; i < link->count; i++) {
		struct node_evidence *node = node_evidence_at(judge, &link->end[i]);

		if (node) {
			judge_node(judge, node);
			seen->nodes = node->state > seen->nodes ? node->state : seen->nodes;
			seen->nodes_may_flap |= node->may_flap;
			covered |= node->covered;
		}
		seen->nodes_have_power &=
			link->end[i].reach == REACH_ANSWERS || (node && node->has_sound_link);
	}
	return covered;
}

/* The same for its subnet. */
static uint32_t ask_subnet(struct judge *judge, struct link_evidence *evidence,
			   struct link_case *seen)
{
	struct unmanaged_subnet *subnet = unmanaged_subnet(judge, link_subject(seen->link).subnet);

	if (!subnet || !seen->times.inactive_since)
		return 0;
	seen->lacks_manager = true;
	evidence->times.unmanaged_at = judge_now(judge);
	if (!has_lasted(seen->moment, subnet->silent_since, causes[CAUSE_SM_DOWN].hold))
		return 0;
	evidence->unmanaged = true;
	absorbed_add(judge, &subnet->waiting, seen->link, CAUSE_INACTIVE);
	return causes_covered_by(CAUSE_SM_DOWN);
}

/* A manager does not set up a duplicate, and only one of the two answers at their address. */
static uint32_t causes_of_duplicate(const struct link_ends *link)
{
	return link_has_duplicate(link) ? BIT(CAUSE_INACTIVE) | BIT(CAUSE_UNREACHABLE) : 0;
}

/*
 * A node's finding may end on readings of its links that are older than its recovery. So a link
 * that is not down is read once more before it gets a finding that the node's has stood for. One
 * that is down waits for the next run, in which a silent node at its other end is no longer hidden.
 */
static bool is_just_released(const struct judge *judge, const struct link_evidence *evidence,
			     const struct link_case *seen, enum finding_cause cause)
{
	bool was_covered = evidence->covered_at && evidence->covered_at >= judge->ran_at;

	if (cause == CAUSE_DOWN)
		return was_covered && !seen->nodes_have_power && !judge->moment.concluding;
	return (cause == CAUSE_INACTIVE || cause == CAUSE_UNREACHABLE) &&
	       !is_past(&judge->moment, evidence->covered_at, 1);
}

/* `ber` warns of what `errors` tells once data is lost, so that stands for both. */
static bool has_grown_worse(const struct judge *judge, const struct link_evidence *evidence,
			    enum finding_cause cause)
{
	return cause == CAUSE_BER && open_entry(judge, evidence->subject, CAUSE_ERRORS);
}

/* Returns whether the link has that finding afterwards. */
static bool apply(struct judge *judge, struct link_evidence *evidence, const struct link_case *seen,
		  const struct planes *planes, const struct link_rule *rule)
{
	struct kept_finding *open = open_entry(judge, evidence->subject, rule->cause);
	struct diagnosis diagnosis = rule->diagnose(seen, finding_of(open));
	struct draft draft;

	/* With no rule to vouch for it, the finding ends as one that is no longer monitored. */
	if (open && rule->cause == CAUSE_MODULE && !lifecycle_is_collected(judge, &open->finding))
		return false;
	evidence->in_doubt |= diagnosis.in_doubt;
	/* The history gets new errors in this run, and the finding's figure must agree with it. */
	diagnosis.worse |= rule->cause == CAUSE_ERRORS &&
			   evidence->unreported_errors > evidence->judged_errors;
	if (!open && is_just_released(judge, evidence, seen, rule->cause))
		return false;
	if (!lifecycle_take(judge, open, rule->cause, diagnosis))
		return open && open->finding.open;
	if (!open && BIT(rule->cause) & CAUSES_READ_AGAIN &&
	    !link_state_is_fresh(judge, evidence, seen->link))
		return false;
	if (!open && causes[rule->cause].flags & SUSPECTS_CABLE && judge->source.suspect)
		judge->source.suspect(judge->source.context, evidence->port);
	if (!open && rule->cause == CAUSE_FLAPPING)
		evidence->flapping_at = judge_now(judge);
	draft_link(judge, &draft, seen->link, rule->cause);
	if (rule->cause == CAUSE_CONGESTED)
		attribute_victims(judge, evidence->root, &draft);
	rule->word(seen, finding_of(open), &draft);
	if (rule->cause == CAUSE_FLAPPING)
		cable_word_flapping(judge, planes, &draft);
	lifecycle_report(judge, &draft, diagnosis.at);
	return true;
}

/* Returns whether the link has any finding of its own. */
static bool diagnose(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link)
{
	static const struct link_rule *const lists[] = { state_rules,  count_rules,
							 ber_rules,    congestion_rules,
							 module_rules, setting_rules };
	struct link_case seen = link_case_of(judge, evidence, link);
	uint32_t elsewhere = link_state_is_elsewhere(judge, link) ? CAUSES_OF_STATE : 0;
	struct planes planes;
	bool any = false;

	if (link_drops_are_elsewhere(judge, link))
		elsewhere |= BIT(CAUSE_FLAPPING);
	cable_look(judge, evidence, link, &planes);

	uint32_t covered = ask_nodes(judge, &seen) | causes_of_duplicate(link);

	if (covered & BIT(CAUSE_INACTIVE))
		evidence->covered_at = judge_now(judge);
	if (!((covered | elsewhere) & BIT(CAUSE_INACTIVE)))
		covered |= ask_subnet(judge, evidence, &seen);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct link_rule *rule = lists[i]; rule->diagnose; rule++) {
			if (covered & BIT(rule->cause) ||
			    has_grown_worse(judge, evidence, rule->cause))
				attribute_to_wider(
					judge, open_entry(judge, evidence->subject, rule->cause));
			else if (!(elsewhere & BIT(rule->cause)) &&
				 !cable_takes(judge, evidence, &planes, &seen, rule, &any))
				any |= apply(judge, evidence, &seen, &planes, rule);
		}
	}
	watch_follow(judge, evidence, link, any || covered || link_is_left_to_shard(judge, link));
	return any;
}

static bool is_remembered(const struct judge *judge, const struct link_evidence *evidence)
{
	usec_t now = judge_now(judge);

	if (evidence->unreported_drops || evidence->unreported_errors)
		return true;
	if (evidence->in_doubt || evidence->times.down_since ||
	    (evidence->urgent && judge->saved_at))
		return true;
	if (evidence->dropped_at && now - evidence->dropped_at < DROP_MEMORY)
		return true;
	return now - usec_max(evidence->cleared_to, evidence->times.up_at) <
	       2 * settling_time(&judge->moment);
}

bool judge_link(struct judge *judge, struct link_evidence *evidence)
{
	struct link_ends link;

	evidence->in_doubt = evidence->unmanaged = evidence->unweighed = false;
	if (evidence->port == NO_PORT || !link_look_at_own(judge, evidence->port, &link) ||
	    link.port[0] != evidence->port)
		return !lifecycle_is_unseen(judge, evidence->seen_at);
	if (link_is_unused(&link)) {
		if (judge->complete_since)
			lifecycle_end(judge, open_entry(judge, evidence->subject, CAUSE_DOWN),
				      "expects no cable any more");
		return !lifecycle_is_unseen(judge, evidence->seen_at);
	}
	evidence->seen_at = judge_now(judge);
	link_follow(judge, evidence, &link);

	bool needed = drops_settle(judge, evidence, &link);

	needed |= intended_drops_settle(judge, evidence, &link);
	needed |= counts_settle(judge, evidence, &link);
	needed |= bit_windows_settle(judge, evidence);
	needed |= waits_settle(judge, evidence);
	needed |= modules_settle(judge, evidence, &link);
	needed |= settings_settle(judge, evidence, &link);
	needed |= diagnose(judge, evidence, &link);
	counts_tell(judge, evidence, &link);
	evidence->judged_errors = evidence->unreported_errors;
	judge->evidence_unsaved |=
		evidence->unsaved && judge_now(judge) - evidence->saved_at >= SAVE_GAP;
	return needed || link_is_in_trouble(judge, &link) || is_remembered(judge, evidence);
}
