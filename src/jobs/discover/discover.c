/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "jobs/discover/discover.h"

/* If this many surveys in a row fail, of nodes that have just answered a probe, the route to them
 * is cut. The walk then ends, and the next round starts at once. */
#define FAILED_SURVEYS_MAX 6

/* In intervals. However short `retire` is, a node that dies has its finding first. */
#define GONE_MIN 6

/* A local port, as the start of a walk. */
struct start {
	uint32_t round; /* the last that walked from here */
	struct complaint unwalkable;
};

static struct discover_job *discover_of(const struct job *job)
{
	return CONTAINER_OF(job, struct discover_job, job);
}

static struct start *start_of(struct discover_job *discover, const struct local_port *local)
{
	return sparse_at(&discover->starts, local->index, sizeof(struct start));
}

static bool is_enabled(const struct fabric *fabric)
{
	return fabric->config->discover_all || fabric->config->discover.count;
}

static bool can_walk(const struct fabric *fabric, const struct local_port *local)
{
	return fabric_discovers_via(fabric, local) && local->port && local->known &&
	       local->facts.gsi && local_port_sends_smps(local);
}

static void surveyed(struct survey *survey, bool done)
{
	struct discover_job *discover = discover_of(survey->walk->job);
	struct walked_node *node = walk_node(survey->walk, survey->target);

	discover->failed = done ? 0 : discover->failed + 1;
	if (done) {
		node->reached_from = survey->from;
		discover->found_cable |= survey->from != NULL;
	} else {
		node->round = 0;
		walk_miss(survey->walk, survey->target);
	}
	survey_clear(survey);
}

static void start_survey(struct walk *walk, struct survey *survey, const struct port *from)
{
	survey_start(survey, walk, from, surveyed);
	walk_node(walk, survey->target)->round = walk->round;
}

/* After a sign of change, what a slow audit has read may be stale, so its round starts over. */
static bool must_start_over(const struct walk *walk)
{
	return walk->audit.held && walk->audit.due;
}

/* Returns whether any survey is under way. */
static bool fill_surveys(struct discover_job *discover)
{
	struct walk *walk = &discover->walk;
	bool busy = false;

	if (must_start_over(walk) || (walk->via && !can_walk(discover->job.fabric, walk->via)))
		walk->head = walk->queue.count;
	if (discover->failed >= FAILED_SURVEYS_MAX && walk->head < walk->queue.count) {
		walk->head = walk->queue.count;
		walk->audit.due = true;
		discover->next_at = 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(discover->surveys); i++) {
		struct survey *survey = &discover->surveys[i];

		while (!survey->target && walk->head < walk->queue.count &&
		       audit_admits(&walk->audit, discover->job.fabric->now)) {
			const struct port *from = walk->queue.at[walk->head++];
			const struct target *target = from->peer->target;

			if (walk_node(walk, target)->round != walk->round &&
			    walk_misses(walk, target) < MISSES_MAX)
				start_survey(walk, survey, from);
		}
		busy |= survey->target != NULL;
	}
	if (busy || walk->head < walk->queue.count)
		spots_run(&discover->spots, walk);
	return busy || discover->spots.survey.target;
}

/* A local port that an earlier walk of this round has not met; active ones first. */
static const struct local_port *next_start(struct discover_job *discover)
{
	const struct local_port *chosen = NULL;
	struct walk *walk = &discover->walk;

	ARRAY_FOREACH(each, discover->job.fabric->locals) {
		const struct local_port *local = *each;

		if (!can_walk(discover->job.fabric, local) ||
		    start_of(discover, local)->round == walk->round ||
		    walk_node(walk, local->port->target)->round == walk->round)
			continue;
		if (!chosen || (!local_port_is_usable(chosen) && local_port_is_usable(local)))
			chosen = local;
	}
	return chosen;
}

static bool has_gone(const struct fabric *fabric, const struct target *target)
{
	/* An M_Key can keep walks from a node whose counters are still read. */
	usec_t seen_at = usec_max(target->found_at, target->heard_at);

	return target->found_at < fabric->discovery.began_at &&
	       fabric->now - seen_at >
		       usec_max(fabric->config->retire, GONE_MIN * fabric->cadence.interval);
}

static void complain_of_starts(struct discover_job *discover)
{
	struct fabric *fabric = discover->job.fabric;

	ARRAY_FOREACH(via, fabric->config->discover)
		fabric_local_port(fabric, via);
	ARRAY_FOREACH(each, fabric->locals) {
		const struct local_port *local = *each;
		struct complaint *unwalkable = &start_of(discover, local)->unwalkable;
		bool expected = fabric_discovers_by_name(fabric, local) ||
				(fabric->config->discover_all && local->present &&
				 !local->facts.off_fabric);

		if (!expected || can_walk(fabric, local))
			complaint_clear(unwalkable);
		else if (!local_port_is_starting(local) && !local_port_lost_mads(local) &&
			 complaint_raise(unwalkable, fabric->now))
			JOB_LOG(&discover->job, true, "cannot discover via %s, which %s",
				local->name, local->present ? "cannot send SMPs" : "is not there");
	}
}

static void retire(struct discover_job *discover, const struct target *target)
{
	char text[TARGET_TEXT_MAX];

	JOB_LOG(&discover->job, true, "%s has gone, and is retired", target_text(target, text));
	fabric_retire(discover->job.fabric, target);
}

/* Looks at the nodes that no walk has found since then; or with 0, at those that do not answer. */
static void retire_replaced(struct discover_job *discover, usec_t since)
{
	struct fabric *fabric = discover->job.fabric;
	char text[2][TARGET_TEXT_MAX];

	/* A switch's replacement can show that its adapters were replaced too. */
	for (bool more = true; more;) {
		more = false;
		ARRAY_FOREACH(each, fabric->targets) {
			const struct target *target = *each, *heir;
			bool absent = since ? target->found_at < since : target->failures;

			if (!absent || target_is_retired(target) || !(heir = target_heir(target)))
				continue;
			JOB_LOG(&discover->job, true, "%s is replaced by %s, and is retired",
				target_text(target, text[0]), target_text(heir, text[1]));
			fabric_replace(fabric, target, heir);
			more = true;
		}
	}
}

/* Nodes that were exchanged are retired first, so that their replacements get their names. */
static void end_spot_checks(struct discover_job *discover)
{
	discover->spots.found_peer = false;
	retire_replaced(discover, 0);
	fabric_name_found(discover->job.fabric);
}

static void end_round(struct discover_job *discover)
{
	struct fabric *fabric = discover->job.fabric;

	retire_replaced(discover, fabric->discovery.began_at);
	/* Recalling a dead switch lets the hosts behind it be recalled too. */
	for (bool more = true; more;) {
		more = false;
		ARRAY_FOREACH(target, fabric->targets)
			more |= !(*target)->subnet && fabric_recall(fabric, *target);
	}
	ARRAY_FOREACH(target, fabric->targets)
		if ((*target)->subnet && has_gone(fabric, *target))
			retire(discover, *target);
	complain_of_starts(discover);
	fabric_end_discovery(fabric, discover->walk.via);
	audit_end_round(&discover->walk.audit, fabric);
	discover->walk.via = NULL;
	discover->walk.paced = discover->found_cable;
}

static bool any_start_is_starting(const struct fabric *fabric)
{
	ARRAY_FOREACH(local, fabric->locals)
		if (local_port_is_starting(*local) && fabric_discovers_via(fabric, *local))
			return true;
	return false;
}

static void start_from_scratch(struct discover_job *discover)
{
	struct walk *walk = &discover->walk;

	walk->job = &discover->job;
	walk->round++;
	audit_begin_round(&walk->audit, walk->job->fabric->now);
	discover->next_at = walk->job->fabric->now + walk->job->fabric->config->interval;
}

static usec_t discover_run(struct job *job)
{
	struct discover_job *discover = discover_of(job);
	struct walk *walk = &discover->walk;
	struct fabric *fabric = job->fabric;

	if (!fabric->discovery.began_at) {
		/* Names depend on all the subnets, so the round waits for every local port. */
		if (!is_enabled(fabric) || any_start_is_starting(fabric))
			return NEVER;
		if (fabric->now < discover->next_at)
			return discover->next_at;
		start_from_scratch(discover);
		fabric_begin_discovery(fabric);
	}

	bool busy = fill_surveys(discover);

	if (discover->spots.found_peer && !discover->spots.survey.target &&
	    !discover->spots.queue.count)
		end_spot_checks(discover);
	if (busy)
		return NEVER;
	if (must_start_over(walk))
		start_from_scratch(discover);
	else if (walk->head < walk->queue.count)
		return walk->audit.resume_at;
	walk->queue.count = walk->head = discover->failed = 0;

	const struct local_port *local = next_start(discover);

	if (!local) {
		end_round(discover);
		return discover->next_at;
	}
	walk->via = local;
	start_of(discover, local)->round = walk->round;
	start_survey(walk, discover->surveys, NULL);
	return NEVER;
}

static void discover_changed(struct job *job, const struct change *change)
{
	struct discover_job *discover = discover_of(job);
	struct walk *walk = &discover->walk;
	bool is_sign = audit_changed(&walk->audit, job->fabric, change);

	if (is_sign && change->kind == CHANGE_SM_ACTIVITY)
		fabric_doubt_switches(job->fabric);
	if (is_sign && walk->audit.is_large)
		spots_note(&discover->spots, walk, change);
	if (change->kind == CHANGE_ADDRESS_DOUBTED && walk->audit.is_large)
		spots_note(&discover->spots, walk, change);
	if (change->kind == CHANGE_FAILED && walk->audit.is_large)
		spots_note_failure(&discover->spots, walk, change->target);
	if (change->kind == CHANGE_COUNTERS && walk->audit.is_large)
		spots_note_reading(&discover->spots, walk, change->port);
	if (change->kind == CHANGE_ROLES)
		discover->next_at = 0;
	if (change->kind == CHANGE_LEAVING)
		for (size_t i = discover->spots.head; i < discover->spots.queue.count; i++)
			fabric_keep(job->fabric, discover->spots.queue.at[i]);
	if (change->kind == CHANGE_LEFT && walk->round)
		walk_drop_leaving(walk);
}

static bool discover_is_settled(const struct job *job)
{
	const struct fabric *fabric = job->fabric;

	return !is_enabled(fabric) || fabric->discovery.rounds ||
	       (discover_of(job)->walk.round && !fabric->discovery.began_at);
}

static void discover_destroy(struct job *job)
{
	struct discover_job *discover = discover_of(job);

	for (size_t i = 0; i < ARRAY_SIZE(discover->surveys); i++)
		survey_clear(&discover->surveys[i]);
	spots_clear(&discover->spots);
	walk_clear(&discover->walk);
	sparse_clear(&discover->starts);
}

JOB(discover);
