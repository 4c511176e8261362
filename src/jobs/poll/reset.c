/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Clears narrow counters that have passed their high watermark (hiwat), before they saturate. */
#include <string.h>

#include <stdlib.h>

#include "jobs/poll/visit.h"

#define FIRST_PAUSE (50 * MSEC)
#define PAUSE_MAX (10 * MINUTE)
#define FAILURES_TO_LOG 5

/*
 * The attribute's counters that are over their hiwat, by their index in the bank. Only those that
 * are read in their narrow form: on some hardware the 64-bit twin is the same register.
 */
static uint32_t over_hiwat(const struct visit *visit, const struct packed_bank *bank,
			   enum attribute attribute)
{
	uint32_t over = 0;

	if (!bank || attribute == ATTR_PORT_COUNTERS_EXT)
		return 0;

	enum counter first = bank_first(bank->id);

	BITS_FOREACH(i, bank->known & ~bank->wide & ~bank->sysfs)
		if (bank_last(bank, i) > visit->fabric->hiwat[first + i] &&
		    counter_table[first + i].select &&
		    attribute_holds(attribute, first + i, visit->pma.caps))
			over |= BIT(i);
	return over;
}

bool reset_plan(struct visit *visit)
{
	const struct fabric *fabric = visit->fabric;
	unsigned collected = attributes_for(GROUPS_MAIN | fabric->config->collect, visit->pma.caps);
	bool any = false;

	VISIT_FOREACH_TASK(task, visit) {
		task->attributes = 0;
		if (visit->error || !(task->groups & GROUPS_COUNTERS) ||
		    !fabric_allows_reset(fabric, task->port) ||
		    fabric->now < task->own->reset_after)
			continue;
		BITS_FOREACH(attribute, collected)
			if (over_hiwat(visit, task->port->bank[attribute_bank(attribute)],
				       attribute))
				task->attributes |= BIT(attribute);
		any |= task->attributes != 0;
	}
	return any;
}

bool reset_send(struct worker *worker, answer_fn *answer)
{
	struct visit *visit = worker->visit;
	struct task *task = worker->task;
	struct bank *staged = task->staged.bank[attribute_bank(worker->attribute)];
	struct packed_bank *packed = staged ? bank_pack(staged, NULL) : NULL;
	uint32_t over = over_hiwat(visit, packed, worker->attribute);
	struct question set = worker_question(worker, worker->attribute, task->port->number);

	free(packed);
	/* After a long wait the LID may be another port's. The next visit will try again. */
	if (!over || !fabric_allows_reset(visit->fabric, task->port) ||
	    visit->fabric->now - visit->checked_at > usec_max(SEC, 2 * visit->timeout))
		return false;
	BITS_FOREACH(i, over)
		set.clear |= counter_table[bank_first(staged->id) + i].select;
	/* This is saved before the Set goes out, so that a restart knows who caused the fall. */
	fabric_set_clearing(visit->fabric, task->port, staged->id, over);
	staged->clearing |= over;
	/* Our own clear could hide an equal rise in the switch's sums. */
	memset(visit->pma.still_since, 0, sizeof(visit->pma.still_since));
	memset(visit->polled->pma.still_since, 0, sizeof(visit->pma.still_since));
	task->set_sent = true;
	ask(visit->poll->job.asker, &worker->exchange, &set, answer);
	return true;
}

/* A node that ignores Sets is asked ever more rarely. */
void reset_judge(struct visit *visit, const struct task *task, unsigned saw)
{
	struct polled_port *own = task->own;
	char text[TARGET_TEXT_MAX];

	if (saw & SAW_OWN_RESET) {
		own->failed_resets = 0;
		own->reset_after = 0;
	} else if (task->set_sent) {
		own->reset_after = visit->fabric->now +
				   usec_backoff(FIRST_PAUSE, own->failed_resets, PAUSE_MAX);
		if (++own->failed_resets == FAILURES_TO_LOG)
			JOB_LOG(&visit->poll->job, true,
				"%s ignores resets of port %u, so its counters may saturate",
				target_text(visit->target, text), task->port->number);
	}
}
