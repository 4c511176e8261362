/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The monitor itself, with no threads, clock or system calls. Its owner tells it about local
 * ports, hands it packets, and calls core_advance() after any other call and when it asks to be.
 * It sends, saves and logs through callbacks, which must not call back into it.
 */
#pragma once

#include "config/config.h"
#include "core/discover.h"
#include "core/fabric.h"
#include "core/origin.h"
#include "core/peer.h"
#include "core/persist.h"
#include "core/resolve.h"
#include "core/schedule.h"
#include "core/usual.h"

#define CORE_PORTS_MAX 1000000

struct core_io {
	void *context;
	void (*send)(void *context, const struct packet *packet);
	/* What is saved must be on file before any packet that follows it is sent. */
	void (*save)(void *context, struct port *port, enum bank_id bank);
	void (*log)(void *context, bool bad, const char *message);
};

struct core {
	usec_t now;
	struct core_io io;
	struct config *config;
	uint32_t marks[COUNTERS];
	bool read_only; /* another agent may be resetting the same counters */
	bool roles_stale;
	uint64_t
		generation; /* rises when instances, their names or their labels may have changed */

	struct engine engine;
	struct fabric fabric;
	ARRAY(struct origin *) origins;
	struct schedule schedule;
	struct resolver resolver;
	struct peer_finder peer_finder;
	struct discovery discovery;
	struct persist persist;
	struct usual usual;
	LIST_HEAD(, visit) visits;

	usec_t log_busy_until;
	unsigned log_skipped;
};

struct core *core_create(const struct core_io *io, usec_t now, uint32_t seed);
void core_destroy(struct core *core);

/* Takes over config. A control keeps a stored value unless the config's own has changed. */
void core_configure(struct core *core, usec_t now, struct config *config);
/* See engine_receive(). */
void core_receive(struct core *core, usec_t now, const struct origin *origin, const uint8_t *mad,
		  size_t length, bool lost);
/* Does what is due, and returns when to call again. */
usec_t core_advance(struct core *core, usec_t now);
/* Whether all first-time work is done: local ports known, targets resolved, peers found. */
bool core_is_settled(const struct core *core);

/* How long a link state that only background work refreshes stays good. */
usec_t core_link_lifetime(const struct core *core);
/* Counts a reading that the owner took from sysfs at that time. */
void core_count(struct core *core, struct port *port, enum counter counter, uint64_t reading,
		usec_t at);

/* For the core's own modules. */

/* Bad news is rationed, since a fabric can fail in thousands of places at once. False if left out.
 */
bool core_log(struct core *core, bool bad, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* As "0x... (description)". */
#define TARGET_TEXT_MAX (DESCRIPTION_MAX + 32)
const char *target_text(const struct target *target, char text[TARGET_TEXT_MAX]);
/* Fills in all of a request but its query, for background work. */
void core_prepare(const struct core *core, struct request *request, struct origin *origin,
		  enum lane lane, void (*done)(struct request *, int, const uint8_t *));
