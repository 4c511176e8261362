/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * If a switch's sum of a counter has not moved since before a port was last read, that port's
 * counter has not moved either. Unless someone cleared exactly as much as rose: so every port is
 * still read on its own now and then.
 */
#include "core/core.h"
#include "core/visit.h"

#define PORTS_WORTH_A_SUM 4
#define INTERVALS_UNREAD 6

static bool may_skip(const struct job *job, unsigned caps)
{
	return job->pages & BIT(PAGE_BASIC) &&
	       !(counter_pages(job->groups & BIT(GROUP_TRAFFIC), caps) & BIT(PAGE_BASIC));
}

bool sums_are_worthwhile(const struct visit *visit)
{
	unsigned ports = 0;

	if (visit->node.type != NODE_SWITCH || !(visit->pma.caps & CAP_ALL_PORTS))
		return false;
	for (unsigned i = 0; i < visit->job_count; i++)
		ports += may_skip(&visit->jobs[i], visit->pma.caps);
	return ports >= PORTS_WORTH_A_SUM;
}

/* Any width's all-ones: ibsim, for one, pegs a 16-bit sum at 255. */
static bool may_be_pegged(uint32_t sum)
{
	return sum == 0xf || sum == 0xff || sum == 0xffff || sum == 0xffffffff;
}

/* What the ports showed when last read, which a true sum that has stood still cannot be below. */
static void add_up(const struct visit *visit, uint64_t known[C_QP1_DROP + 1])
{
	TARGET_FOREACH_PORT(port, visit->target) {
		const struct bank *bank = port->bank[BANK_MAIN];

		if (bank && port->basic_at)
			for (enum counter c = 0; c <= C_QP1_DROP; c++)
				known[c] += bank->tally[c].last;
	}
}

static void update_sums(struct visit *visit, const uint8_t *data)
{
	struct pma *pma = &visit->pma;
	uint64_t known[C_QP1_DROP + 1] = { 0 };
	unsigned moved = 0, blind = 0;

	add_up(visit, known);
	for (enum counter c = 0; c <= C_QP1_DROP; c++) {
		uint32_t sum = (uint32_t)wire_counter(data, c, SOURCE_NARROW);

		if (counter_source(c, pma->caps) != SOURCE_NARROW)
			continue;
		if (may_be_pegged(sum) || sum < known[c])
			blind |= BIT(counter_table[c].group);
		if (sum != pma->sum[c])
			moved |= BIT(counter_table[c].group);
		pma->sum[c] = sum;
	}
	BITS_FOREACH(group, GROUPS_MAIN) {
		if (blind & BIT(group))
			pma->still_since[group] = 0;
		else if (moved & BIT(group) || !pma->still_since[group])
			pma->still_since[group] = visit->core->now;
	}
}

static bool stood_still(const struct visit *visit, const struct port *port, unsigned groups)
{
	const struct core *core = visit->core;

	if (!port->basic_at || port->bank[BANK_MAIN]->clearing ||
	    core->now - port->basic_at > INTERVALS_UNREAD * core->config->interval)
		return false;
	BITS_FOREACH(group, groups)
		if (!visit->pma.still_since[group] ||
		    visit->pma.still_since[group] > port->basic_at)
			return false;
	return true;
}

void sums_take(struct visit *visit, const uint8_t *data, usec_t sent)
{
	unsigned summed = BIT(GROUP_ERRORS) | (visit->pma.caps & CAP_WAIT ? BIT(GROUP_WAIT) : 0);

	update_sums(visit, data);
	for (struct job *job = visit->jobs; job < visit->jobs + visit->job_count; job++) {
		if (!may_skip(job, visit->pma.caps) ||
		    !stood_still(visit, job->port, job->groups & summed))
			continue;
		job->pages &= ~BIT(PAGE_BASIC);
		BITS_FOREACH(group, job->groups & summed)
			job->read_at[group] = sent;
	}
}
