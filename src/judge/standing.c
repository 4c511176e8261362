/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the findings and the evidence come to, for one link. Every view repeats this. */
#include <stdlib.h>

#include "judge/judge_private.h"

/* The subject's worst open finding that makes links sick: its own, or those that it absorbs. */
static const struct finding *worst_open(const struct judge *judge, struct subject subject,
					bool absorbing)
{
	const struct finding *worst = NULL;

	for (enum finding_cause cause = 0; cause < CAUSE_NONE; cause++) {
		if (absorbing && causes[cause].absorbs == CAUSE_NONE)
			continue;

		const struct kept_finding *kept = open_entry(judge, subject, cause);

		if (kept && kept->finding.severity > (worst ? worst->severity : SEVERITY_NOTE))
			worst = &kept->finding;
	}
	return worst;
}

static const struct finding *of_node(const struct judge *judge, const struct port_view *end)
{
	struct subject node;
	const struct node_evidence *evidence =
		node_subject(end, &node) ? map_get(&judge->node_by_key, subject_key(node)) : NULL;

	if (!evidence)
		return NULL;

	const struct finding *finding =
		worst_open(judge, evidence->part == PART_ABSORBED ? evidence->chassis : node, true);

	/* These two stand for links that only a plan, or the routes, can name. */
	if (finding && (finding->cause == CAUSE_MISSING || finding->cause == CAUSE_ROUTE))
		return NULL;
	return finding;
}

static const struct finding *of_plan(const struct judge *judge, uint32_t port)
{
	const struct deviation *deviation = map_get(&judge->plan.by_port, port);

	return deviation ? worst_open(judge, deviation->subject, true) : NULL;
}

/* The wider fault comes first, since the link's own findings name it themselves. */
static const struct finding *finding_for(const struct judge *judge, const struct link_ends *link,
					 const struct link_evidence *evidence)
{
	struct subject own = link_subject(link),
		       subnet = { .kind = SUBJECT_SUBNET, .id = own.subnet };
	const struct finding *finding = NULL;

	for (unsigned i = 0; i < link->count && !finding && !link_is_unused(link); i++)
		finding = of_node(judge, &link->end[link->end[1].is_switch ? !i : i]);
	for (unsigned i = 0; i < link->count && !finding; i++)
		finding = of_plan(judge, link->port[i]);
	if (!finding && link_has_duplicate(link))
		finding = finding_of(open_entry(judge, subnet, CAUSE_DUPLICATE));
	if (!finding && evidence && evidence->unmanaged && link->state == STATE_UP)
		finding = worst_open(judge, subnet, true);
	if (!finding && evidence)
		finding = roots_finding_for(judge, evidence);
	/* Every other rule keeps evidence for as long as its finding is open. */
	if (!finding && evidence)
		finding = cable_finding(judge, evidence, worst_open(judge, own, false));
	else if (!finding && judge->plan.exists)
		finding = worst_open(judge, own, false);
	for (unsigned i = 0; i < link->count && !finding; i++)
		finding = routes_finding_for(judge, link->port[i]);
	return finding;
}

/* DOUBTS if there is none. */
static enum doubt doubt_about(const struct judge *judge, const struct link_ends *link,
			      const struct link_evidence *evidence)
{
	const struct port_view *end = link->end;

	if (end[0].role == PORT_ELSEWHERE || link_is_left_to_shard(judge, link))
		return DOUBT_SHARD;
	if (!link->state || end[0].reach >= REACH_FAILING ||
	    (end[1].role > PORT_ELSEWHERE && end[1].reach >= REACH_FAILING))
		return DOUBT_UNREAD;
	if (link->state == STATE_ACTIVE && !link_is_read(link))
		return DOUBT_UNCOUNTED;
	if (link_is_doubtful(link) || end[0].may_be_slow || end[1].may_be_slow)
		return DOUBT_PENDING;
	/* The manager may have died long before the agent started. */
	if (judge->awaits_manager)
		return DOUBT_PENDING;
	if (evidence && evidence->in_doubt)
		return DOUBT_PENDING;
	if (evidence && evidence->unweighed && link_counts_are_suspect(judge, evidence, link))
		return DOUBT_PENDING;
	return end[1].role == PORT_ELSEWHERE ? DOUBT_SHARD : DOUBTS;
}

static struct link_standing look_at(const struct judge *judge, uint32_t port,
				    struct link_ends *link)
{
	bool monitored = link_look(judge, port, link);
	const struct link_evidence *evidence = evidence_find(judge, link);
	/* A port that has never been up is no instance, but a plan may have a cable there. */
	const struct finding *finding = monitored || (judge->plan.exists && link_is_unused(link))
						? finding_for(judge, link, evidence)
						: NULL;
	enum doubt doubt = doubt_about(judge, link, evidence);

	if (finding)
		return (struct link_standing){ .is = STANDING_SICK, .finding = finding };
	if (!monitored || link_is_unused(link))
		return (struct link_standing){ .is = monitored ? STANDING_UNUSED : STANDING_NONE };
	return (struct link_standing){ .is = doubt < DOUBTS ? STANDING_NOT_JUDGED : STANDING_SOUND,
				       .doubt = doubt };
}

struct link_standing judge_standing(const struct judge *judge, uint32_t port)
{
	return look_at(judge, port, &(struct link_ends){ 0 });
}

char *standing_reason(struct link_standing standing)
{
	if (standing.is == STANDING_NOT_JUDGED)
		return mem_string(doubts[standing.doubt].name);
	return standing.finding ? finding_name(standing.finding) : NULL;
}

struct link_counts judge_count_links(const struct judge *judge)
{
	uint32_t ports = judge->source.count(judge->source.context);
	bool *is_counted = mem_new(ports + 1, sizeof(*is_counted)); /* by way of its peer */
	struct link_counts counts = { 0 };
	struct link_ends link;

	for (uint32_t port = 0; port < ports; port++) {
		if (is_counted[port])
			continue;

		struct link_standing standing = look_at(judge, port, &link);

		is_counted[link.port[link.port[0] == port && link.count == 2]] = true;
		if (standing.is == STANDING_NONE)
			continue;
		counts.unused += standing.is == STANDING_UNUSED;
		counts.links += standing.is != STANDING_UNUSED;
		counts.unjudged += standing.is == STANDING_NOT_JUDGED;
		counts.unchecked +=
			standing.is == STANDING_SOUND &&
			(link.end[0].saturated | link.end[1].saturated) & BIT(C_XMT_WAIT);
		counts.unread +=
			standing.is == STANDING_NOT_JUDGED && standing.doubt != DOUBT_SHARD;
	}
	free(is_counted);
	return counts;
}

unsigned judge_wide_doubts(const struct judge *judge)
{
	unsigned all = plan_doubts(judge);

	if (!sees_all(judge))
		all |= BIT(WIDE_DOUBT_DISCOVERY);
	if (judge->identity_in_doubt)
		all |= BIT(WIDE_DOUBT_IDENTITY);
	return all;
}
