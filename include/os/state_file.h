/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The file that carries totals across restarts: a header and fixed-size slots. It is locked while
 * open. Each problem with it costs one log line, never the agent.
 */
#pragma once

#include "os/agent.h"

struct state_file;

/* A slot that was encoded under the lock, to be written without it. */
struct state_write {
	uint32_t place;
	uint8_t slot[SLOT_BYTES];
};

/*
 * Restores the totals, and sets *opened if the file can be written. -EBUSY if another agent
 * has it; any other failure is logged and final. Takes the lock itself.
 */
int state_file_open(struct agent *agent, const char *path, struct state_file **opened);
void state_file_close(struct state_file *file);
/* Needs the lock. */
void state_file_prepare(struct state_file *file, struct port *port, enum bank_id bank,
			struct state_write *write);
/* Without the lock, from one thread. */
void state_file_write(struct state_file *file, const struct state_write *writes, size_t count);
