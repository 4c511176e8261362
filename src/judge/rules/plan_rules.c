/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules about cabling plans: miswired, missing and unexpected. */
#include "judge/deviation.h"
#include "judge/rules.h"

static bool must_wait(const struct plan_case *seen)
{
	const struct deviation *deviation = seen->deviation;
	usec_t age = seen->moment->now - deviation->since;

	/* Cables are moved one at a time, so a further comparison must have had its turn. */
	if (seen->awaited ||
	    age < causes[deviation->cause].hold * seen->moment->settings.interval + seen->lag)
		return true;
	return deviation->cause == CAUSE_MISSING ? seen->arriving : deviation->is_nameless;
}

struct diagnosis plan_diagnose(const struct plan_case *seen, const struct finding *open)
{
	if (!open && must_wait(seen))
		return (struct diagnosis){ .verdict = CANNOT_TELL,
					   .in_doubt = seen->deviation->cause != CAUSE_UNEXPECTED };
	return (struct diagnosis){ .verdict = SICK, .at = seen->deviation->since, .held = true };
}

static void word_absence(const struct deviation *deviation, struct draft *draft)
{
	bool is_host = deviation->subject.kind == SUBJECT_HOST;

	if (is_host)
		draft->finding.severity = SEVERITY_WARNING;
	draft_say(draft, is_host ? FINDING_HOST : FINDING_NODE, "%s", deviation->name);
	if (deviation->ports.count == 1)
		draft_say(draft, FINDING_WHAT,
			  "is in the plan, but is off, or its cable at %s is out", deviation->what);
	else
		draft_say(
			draft, FINDING_WHAT,
			"is in the plan, but is off or absent: %zu ports that lead to it are down, as %s",
			deviation->ports.count, deviation->what);
	draft_say(draft, FINDING_ADVICE, "check its power, then its cabling");
}

void plan_word(const struct plan_case *seen, struct draft *draft)
{
	const struct deviation *deviation = seen->deviation;

	if (deviation->is_absence) {
		word_absence(deviation, draft);
		return;
	}
	draft_say(draft, FINDING_WHAT, "%s", deviation->what);
	if (deviation->node[1].kind == SUBJECT_HOST && *deviation->name)
		draft_say(draft, FINDING_HOST, "%s", deviation->name);
	if (deviation->is_swap)
		draft_say(draft, FINDING_ADVICE, "exchange the two plugs, or correct the plan");
}
