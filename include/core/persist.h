/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a port's totals are saved, and the fixed-size slot that holds them: see docs/counters.md. */
#pragma once

#include "core/fabric.h"

#define SLOT_BYTES 512

struct core;

struct persist {
	struct port *first, *last;
	usec_t busy_until;
};

void persist_now(struct core *core, struct port *port, enum bank_id bank);
/* At once on a small fabric; on a large one, in turn, at a rate that spares the disk. */
void persist_later(struct core *core, struct port *port, enum bank_id bank);
usec_t persist_run(struct core *core);
/* Saves up to most waiting ports, whatever the rate. Returns whether more are waiting. */
bool persist_flush(struct core *core, size_t most);

/* stamp is the caller's time of day, in seconds. */
void slot_encode(uint8_t slot[SLOT_BYTES], const struct port *port, enum bank_id id, int64_t stamp);
enum slot_state { SLOT_EMPTY, SLOT_GOOD, SLOT_DAMAGED };
enum slot_state slot_inspect(const uint8_t slot[SLOT_BYTES], int64_t *stamp);
/* Takes a good slot. A total that is already higher stays. False if another place holds this
 * bank. */
bool slot_restore(struct core *core, const uint8_t slot[SLOT_BYTES], uint32_t place);
