/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rules about routes: route and credit_loop. Any change of the fabric breaks some until the
 * manager has been round, so only what a living manager has left alone is a fault.
 */
#include "judge/route_rules.h"

static usec_t patience(const struct route_case *seen)
{
	return route_report_reroute_time(seen->report) +
	       causes[CAUSE_ROUTE].hold * seen->moment->settings.interval;
}

bool route_has_lasted(const struct route_case *seen, const struct route_times *times)
{
	return times->seen_at - times->since >= patience(seen);
}

/* It has lasted while one and the same manager was there to mend it. */
static bool is_neglected(const struct route_case *seen, const struct route_times *times)
{
	const struct route_report *report = seen->report;

	return route_has_lasted(
		seen, &(struct route_times){ usec_max(times->since, report->unmanaged_at),
					     usec_min(times->seen_at, report->managed_at) });
}

/* A switch that cannot be read may hide a fault, but must not keep its finding open for ever. */
static struct diagnosis diagnose_absence(const struct route_case *seen)
{
	enum routes_state state = seen->report->state;
	bool is_gone = state == ROUTES_CHECKED ||
		       (state == ROUTES_REFUSED && seen->report->hosts &&
			has_passed(seen->moment, seen->sick_at, patience(seen)));

	return (struct diagnosis){ .verdict = is_gone ? SOUND : CANNOT_TELL };
}

static struct diagnosis diagnose_route(const struct route_case *seen, const struct finding *open)
{
	struct diagnosis diagnosis = { .verdict = CANNOT_TELL, .at = NEVER, .held = true };

	if (!seen->fault)
		return diagnose_absence(seen);
	ARRAY_FOREACH(lost, seen->fault->routes) {
		const struct route_times *times = &lost->times;

		if (open ? route_has_lasted(seen, times) : is_neglected(seen, times)) {
			diagnosis.verdict = SICK;
			diagnosis.at = usec_min(diagnosis.at, times->since);
			continue;
		}
		/* A host that is no longer heard has a finding of its own. */
		diagnosis.in_doubt |= route_is_confirmed(times) &&
				      !has_passed(seen->moment, times->seen_at, patience(seen));
	}
	return diagnosis;
}

static void word_route(const struct route_case *seen, UNUSED const struct finding *open,
		       struct draft *draft)
{
	const struct lost_route *lost = seen->fault->routes.at;

	while (!route_has_lasted(seen, &lost->times))
		lost++;
	draft_say(draft, FINDING_WHAT, "the switch %s",
		  route_end_words(lost->end, lost->lid, lost->port).text);
}

static struct diagnosis diagnose_credit_loop(const struct route_case *seen,
					     UNUSED const struct finding *open)
{
	const struct credit_loop *loop = &seen->report->loop;

	if (!loop->ports.count)
		return diagnose_absence(seen);
	return (struct diagnosis){ .verdict = route_has_lasted(seen, &loop->times) ? SICK
										   : CANNOT_TELL,
				   .at = loop->times.since,
				   .held = true };
}

static void word_credit_loop(const struct route_case *seen, UNUSED const struct finding *open,
			     struct draft *draft)
{
	const struct credit_loop *loop = &seen->report->loop;

	draft_say(draft, FINDING_WHAT, "the routes form a cycle of %s, which can deadlock%s",
		  words_count(loop->ports.count, "link").text,
		  loop->one_lane ? "" : " unless service levels part it, which was not checked");
	if (!loop->one_lane)
		draft->finding.severity = SEVERITY_NOTE;
}

const struct route_rule route_rule = { CAUSE_ROUTE, diagnose_route, word_route };
const struct route_rule credit_loop_rule = { CAUSE_CREDIT_LOOP, diagnose_credit_loop,
					     word_credit_loop };
