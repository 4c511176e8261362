/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/persist.h"

#include "core/core.h"

#define SAVE_GAP (SEC / 2000)
#define SAVE_CREDIT (250 * MSEC)

void persist_now(struct core *core, struct port *port, enum bank_id bank)
{
	core->io.save(core->io.context, port, bank);
}

void persist_later(struct core *core, struct port *port, enum bank_id bank)
{
	struct persist *persist = &core->persist;

	if (!port->unsaved) {
		port->next_unsaved = NULL;
		if (persist->first)
			persist->last->next_unsaved = port;
		else
			persist->first = port;
		persist->last = port;
	}
	port->unsaved |= (uint8_t)BIT(bank);
}

bool persist_flush(struct core *core, size_t most)
{
	struct persist *persist = &core->persist;

	for (; persist->first && most; most--) {
		struct port *port = persist->first;

		persist->first = port->next_unsaved;
		BITS_FOREACH(bank, port->unsaved) {
			persist_now(core, port, bank);
			persist->busy_until = usec_max(persist->busy_until, core->now) + SAVE_GAP;
		}
		port->unsaved = 0;
	}
	return persist->first;
}

usec_t persist_run(struct core *core)
{
	struct persist *persist = &core->persist;

	/* In batches, so that the owner is not woken for each slot. */
	if (persist->busy_until <= core->now + SAVE_CREDIT / 2)
		while (persist->busy_until < core->now + SAVE_CREDIT && persist_flush(core, 1))
			;
	return persist->first ? persist->busy_until - SAVE_CREDIT / 2 : NEVER;
}
