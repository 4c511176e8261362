/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums up a link's own evidence as a case. That changes nothing, so it may be done at any time. */
#include "judge/judge_private.h"

struct link_case link_case_of(const struct judge *judge, const struct link_evidence *evidence,
			      const struct link_ends *link)
{
	struct link_case seen = { .moment = &judge->moment,
				  .link = link,
				  .times = evidence->times,
				  .megabits = evidence->megabits,
				  .violations = evidence->violations,
				  .has_discards =
					  open_entry(judge, evidence->subject, CAUSE_DISCARDS),
				  .modules = { evidence->modules[0], evidence->modules[1] } };

	drops_sum_up(evidence, &seen);
	counts_sum_up(judge, evidence, &seen);
	return seen;
}

bool link_counts_are_suspect(const struct judge *judge, const struct link_evidence *evidence,
			     const struct link_ends *link)
{
	struct link_case seen = link_case_of(judge, evidence, link);

	for (const struct link_rule *rule = count_rules; rule->diagnose; rule++) {
		struct diagnosis diagnosis = rule->diagnose(&seen, NULL);

		if (diagnosis.verdict == SICK || diagnosis.in_doubt)
			return true;
	}
	return false;
}
