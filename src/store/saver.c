/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "store/saver.h"

#include <stdlib.h>

#include "base/description.h"
#include "base/sparse.h"

#define SAVE_GAP (SEC / 2000)
#define SAVE_CREDIT (250 * MSEC)

struct saved {
	uint32_t place[RECORD_IDS];
	unsigned waiting; /* banks */
	uint32_t next; /* the index of the port that waits after it, unless it is the last */
};

struct saver {
	struct fabric *fabric;
	save_fn *save;
	void *context;
	struct sparse ports;
	const struct port *first, *last; /* of those that wait */
	usec_t busy_until;
};

struct saver *saver_create(struct fabric *fabric, save_fn *save, void *context)
{
	return mem_copy(&(struct saver){ .fabric = fabric, .save = save, .context = context },
			sizeof(struct saver));
}

void saver_destroy(struct saver *saver)
{
	sparse_clear(&saver->ports);
	free(saver);
}

static struct saved *saved_of(struct saver *saver, const struct port *port)
{
	return sparse_at(&saver->ports, port->index, sizeof(struct saved));
}

static const struct port *next_waiting(struct saver *saver, const struct port *port)
{
	return port == saver->last ? NULL : saver->fabric->port_at.at[saved_of(saver, port)->next];
}

static void save_now(struct saver *saver, const struct port *port, unsigned banks)
{
	BITS_FOREACH(bank, banks) {
		uint32_t *place = &saved_of(saver, port)->place[bank];

		*place = saver->save(saver->context, port, bank, *place);
	}
}

static void save_later(struct saver *saver, const struct port *port, unsigned banks)
{
	struct saved *saved = saved_of(saver, port);

	if (banks && !saved->waiting) {
		if (saver->first)
			saved_of(saver, saver->last)->next = port->index;
		else
			saver->first = port;
		saver->last = port;
	}
	saved->waiting |= banks;
}

/* Left on file, they would come back at the next start, and hide any newer ones of their port. */
static void erase_leaving(struct saver *saver)
{
	ARRAY_FOREACH(target, saver->fabric->leaving)
		TARGET_FOREACH_PORT(port, *target)
			for (unsigned id = 0; id < RECORD_IDS; id++)
				if (saved_of(saver, port)->place[id])
					saver->save(saver->context, NULL, id,
						    saved_of(saver, port)->place[id]);
	fabric_wipe_ports(saver->fabric, &saver->ports);
}

void saver_changed(struct saver *saver, const struct change *change)
{
	if (change->kind == CHANGE_COUNTERS) {
		const struct counted *counted = &change->is.counted;

		save_now(saver, change->port, counted->fragile);
		save_later(saver, change->port, counted->banks & ~counted->fragile);
	} else if (change->kind == CHANGE_PEER || change->kind == CHANGE_CABLE) {
		save_later(saver, change->port, BIT(BANK_MAIN));
	} else if (change->kind == CHANGE_FORGOTTEN) {
		save_now(saver, change->port, BIT(BANK_MAIN));
	} else if (change->kind == CHANGE_PHY) {
		/* These are read rarely, and whatever restarts the link may clear them. */
		save_now(saver, change->port, BIT(RECORD_VENDOR));
	} else if (change->kind == CHANGE_MODULE && change->was.number) {
		save_later(saver, change->port, BIT(RECORD_VENDOR));
	} else if (change->kind == CHANGE_DESCRIPTION) {
		bool hides_host = change->target->host &&
				  description_is_factory_default(change->target->description);

		TARGET_FOREACH_PORT(port, change->target)
			save_later(saver, port, BIT(hides_host ? RECORD_HOST : BANK_MAIN));
	} else if (change->kind == CHANGE_LEAVING) {
		for (const struct port *port = saver->first; port; port = next_waiting(saver, port))
			fabric_keep(saver->fabric, port->target);
	} else if (change->kind == CHANGE_LEFT) {
		erase_leaving(saver);
	}
}

bool saver_flush(struct saver *saver, size_t most)
{
	for (; saver->first && most; most--) {
		const struct port *port = saver->first;
		struct saved *saved = saved_of(saver, port);

		saver->first = next_waiting(saver, port);
		save_now(saver, port, saved->waiting);
		saver->busy_until = usec_max(saver->busy_until, saver->fabric->now) +
				    __builtin_popcount(saved->waiting) * SAVE_GAP;
		saved->waiting = 0;
	}
	return saver->first;
}

usec_t saver_run(struct saver *saver)
{
	usec_t now = saver->fabric->now;

	/* In batches, so that the owner is not woken for each record. */
	if (saver->busy_until <= now + SAVE_CREDIT / 2)
		while (saver->busy_until < now + SAVE_CREDIT && saver_flush(saver, 1))
			;
	return saver->first ? saver->busy_until - SAVE_CREDIT / 2 : NEVER;
}

bool saver_restore(struct saver *saver, const uint8_t record[RECORD_BYTES], uint32_t place)
{
	enum bank_id id;
	struct saved *saved = saved_of(saver, record_subject(saver->fabric, record, &id));

	if (saved->place[id])
		return false;
	saved->place[id] = place;
	record_restore(saver->fabric, record);
	return true;
}
