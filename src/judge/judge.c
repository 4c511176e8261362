/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes the judge, and runs its stages over whatever is in trouble. */
#include <stdlib.h>

#include "judge/judge_private.h"

/* The rules run this often, or twice an interval; and this soon after a change. */
#define RUN_GAP SEC
#define TOUCHED_GAP (50 * MSEC)
/* Among many troubled links some change all the time, so runs are this far apart for each of them,
 * up to a quarter of the interval. */
#define CROWDED_GAP_EACH 400
/*
 * The pause for each troubled link, and for each port of a scan or of a node's tally. These bound
 * the judge's share of the processor.
 */
#define EVIDENCE_COST 20
#define SCAN_COST 10

struct judge *judge_create(const struct judge_source *source, usec_t now)
{
	struct judge *judge = mem_new(1, sizeof(*judge));

	judge->source = *source;
	judge->moment.started_at = now;
	judge_set_time(judge, now);
	judge->rescan = true;
	judge_configure(judge, &(struct judge_settings){ LIMITS_DEFAULT, 10 * SEC, 30 * DAY });
	return judge;
}

void judge_destroy(struct judge *judge)
{
	while (judge->troubled.count)
		evidence_remove(judge, 0);
	ARRAY_FOREACH(node, judge->nodes)
		free(*node);
	free(judge->troubled.at);
	free(judge->nodes.at);
	free(judge->planes.at);
	free(judge->unmanaged.at);
	map_clear(&judge->node_by_key);
	map_clear(&judge->unfound);
	members_forget(judge);
	plan_forget(judge);
	root_trace_end(judge);
	sparse_clear(&judge->mean_rates);
	routes_forget(judge);
	sparse_clear(&judge->marks);
	sparse_clear(&judge->trained_at);
	sparse_clear(&judge->evidence_of);
	findings_clear(&judge->findings);
	free(judge);
}

void judge_configure(struct judge *judge, const struct judge_settings *settings)
{
	judge->moment.settings = *settings;
	judge->watch.configured_at = judge_now(judge);
	judge->findings.keep = settings->keep;
	judge->touched = true;
}

void judge_set_wall_clock(struct judge *judge, usec_t now, usec_t wall)
{
	judge->findings.wall_offset = wall - now;
}

usec_t judge_wall_time(const struct judge *judge, usec_t at)
{
	return at + judge->findings.wall_offset;
}

const struct findings *judge_findings(const struct judge *judge)
{
	return &judge->findings;
}

void judge_reconsider(struct judge *judge)
{
	judge->rescan = judge->touched = true;
}

void judge_each_port_in_use(const struct judge *judge, void (*take)(void *context, uint32_t port))
{
	void *context = judge->source.context;

	ARRAY_FOREACH(evidence, judge->troubled)
		if ((*evidence)->port != NO_PORT)
			take(context, (*evidence)->port);
	ARRAY_FOREACH(deviation, judge->plan.deviations.all) {
		for (unsigned i = 0; i < 2; i++)
			if ((*deviation)->port[i] != NO_PORT)
				take(context, (*deviation)->port[i]);
		ARRAY_FOREACH(port, (*deviation)->ports)
			take(context, *port);
	}
}

void judge_release_port(struct judge *judge, uint32_t port)
{
	sparse_wipe(&judge->marks, port);
	sparse_wipe(&judge->trained_at, port);
	sparse_wipe(&judge->mean_rates, port);
	root_trace_end(judge);
	members_forget(judge);
	if (judge->moved[0] == port || judge->moved[1] == port)
		judge->moved[0] = judge->moved[1] = NO_PORT;
}

/* Finds whatever is in trouble, and gives each open finding a rule to answer for it. */
static void scan(struct judge *judge)
{
	uint32_t ports = judge->source.count(judge->source.context);

	judge->rescan = false;
	judge->rescan_after = judge_now(judge) + (usec_t)ports * SCAN_COST;
	members_forget(judge);
	root_trace_doubt_cabling(judge);
	evidence_resolve(judge);
	for (uint32_t port = 0; port < ports; port++)
		judge_touch(judge, judge_now(judge), port);
	ARRAY_FOREACH(entry, judge->findings.entries) {
		const struct finding *finding = &(*entry)->finding;

		if (finding->open && finding->subject.kind == SUBJECT_LINK && judge->source.find)
			evidence_restore(judge, finding->subject);
		else if (finding->open && finding->subject.kind != SUBJECT_LINK &&
			 finding->subject.kind <= SUBJECT_HOST)
			node_evidence_get(judge, finding->subject)->judged_at = 0;
	}
}

static void run_rules(struct judge *judge)
{
	if (!sees_all(judge))
		judge->complete_since = 0;
	else if (!judge->complete_since)
		judge->complete_since = judge_now(judge);
	if (judge->rescan && (judge_now(judge) >= judge->rescan_after || judge->moment.concluding))
		scan(judge);
	judge->tallied = 0;
	watch_begin_run(judge);
	judge_look_at_managers(judge);
	judge_nodes(judge);
	roots_follow(judge);
	for (size_t i = judge->troubled.count; i--;)
		if (!judge_link(judge, judge->troubled.at[i]))
			evidence_remove(judge, i);
	judge_cables(judge);
	judge_locals(judge);
	judge_plan(judge);
	judge_routes(judge);
	lifecycle_end_unseen(judge);
	findings_expire_acks(&judge->findings);
	findings_prune(&judge->findings);
	judge->ran_at = judge_now(judge);
	judge->touched = false;
}

static usec_t next_run(const struct judge *judge)
{
	usec_t interval = judge->moment.settings.interval;
	usec_t crowded = usec_min(interval / 4, (usec_t)judge->troubled.count * CROWDED_GAP_EACH);
	usec_t gap =
		judge->touched || judge->rescan ? TOUCHED_GAP : usec_min(RUN_GAP, interval / 2);
	usec_t rest = (usec_t)(judge->troubled.count * EVIDENCE_COST + judge->tallied * SCAN_COST);

	return judge->ran_at + usec_max(gap, usec_max(crowded, rest));
}

usec_t judge_run(struct judge *judge, usec_t now)
{
	judge_set_time(judge, now);
	if (now >= next_run(judge))
		run_rules(judge);
	return next_run(judge);
}

void judge_conclude(struct judge *judge, usec_t now)
{
	judge_set_time(judge, now);
	judge->moment.concluding = judge->rescan = true;
	run_rules(judge);
	judge->moment.concluding = false;
}
