/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/core.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "core/roles.h"
#include "core/visit.h"

#define LOG_GAP MINUTE
#define LOG_BURST 30

struct core *core_create(const struct core_io *io, usec_t now, uint32_t seed)
{
	struct core *core = mem_new(1, sizeof(*core));

	core->now = now;
	core->io = *io;
	core->config = config_create();
	memcpy(core->marks, core->config->marks, sizeof(core->marks));
	engine_init(&core->engine, seed, io->send, io->context);
	schedule_init(&core->schedule);
	resolver_init(&core->resolver);
	LIST_INIT(&core->visits);
	return core;
}

void core_destroy(struct core *core)
{
	visits_abandon(core);
	schedule_clear(&core->schedule);
	discover_clear(&core->discovery);
	ARRAY_FOREACH(origin, core->origins)
		free(*origin);
	free(core->origins.at);
	fabric_clear(&core->fabric);
	config_destroy(core->config);
	free(core);
}

void core_configure(struct core *core, usec_t now, struct config *config)
{
	struct config *old = core->config;

	core->now = now;
	core->config = config;
	for (enum counter counter = 0; counter < COUNTERS; counter++)
		if (config->marks[counter] != old->marks[counter])
			core->marks[counter] = config->marks[counter];
	if (config->timeout != old->timeout)
		ARRAY_FOREACH(target, core->fabric.targets)
			TARGET_FOREACH_PORT(port, *target)
				port->timeout = 0;
	if (config->mkey != old->mkey)
		ARRAY_FOREACH(origin, core->origins)
			origin_event(core, now, *origin, EVENT_CHANGE);
	if (config->interval != old->interval) {
		schedule_rephase(core);
		ARRAY_FOREACH(origin, core->origins)
			(*origin)->refresh_at = now;
	}
	config_destroy(old);
	roles_assign(core);
}

void core_receive(struct core *core, usec_t now, const struct origin *origin, const uint8_t *mad,
		  size_t length, bool lost)
{
	core->now = now;
	engine_receive(&core->engine, now, origin, mad, length, lost);
}

static usec_t log_room_at(const struct core *core)
{
	return core->log_busy_until - LOG_BURST * LOG_GAP;
}

static usec_t report_skipped(struct core *core)
{
	if (core->log_skipped && core->now >= log_room_at(core)) {
		core_log(core, true, "%u more warnings were left out", core->log_skipped);
		core->log_skipped = 0;
	}
	return core->log_skipped ? log_room_at(core) : NEVER;
}

usec_t core_advance(struct core *core, usec_t now)
{
	usec_t next = NEVER;

	core->now = now;
	if (core->roles_stale)
		roles_assign(core);
	engine_expire(&core->engine, now);
	ARRAY_FOREACH(origin, core->origins)
		next = usec_min(next, origin_run(core, *origin));
	next = usec_min(next, discover_run(core));
	/* Each of these two can hand work to the other. */
	do
		schedule_run(core);
	while (resolver_run(core));
	peer_finder_run(core);
	next = usec_min(next, schedule_next(core));
	next = usec_min(next, usual_run(&core->usual, &core->fabric, now));
	next = usec_min(next, persist_run(core));
	next = usec_min(next, report_skipped(core));
	return usec_min(next, engine_send(&core->engine, now));
}

bool core_is_settled(const struct core *core)
{
	ARRAY_FOREACH(origin, core->origins)
		if (origin_is_starting(*origin))
			return false;
	return !core->roles_stale && !core->usual.stale && discover_is_settled(core) &&
	       schedule_is_idle(core) && peer_finder_is_idle(core);
}

usec_t core_link_lifetime(const struct core *core)
{
	const struct discovery *discovery = &core->discovery;
	usec_t round = usec_max(discovery->duration,
				discovery->running ? core->now - discovery->began_at : 0);

	return 2 * (core->config->interval + round);
}

void core_count(struct core *core, struct port *port, enum counter counter, uint64_t reading,
		usec_t at)
{
	enum group group = counter_table[counter].group;
	usec_t before = port->read_at[group];

	if (!port->bank[BANK_MAIN])
		port->bank[BANK_MAIN] = bank_create(BANK_MAIN);

	/* The files of the other counters are the very fields of PortCounters. */
	unsigned saw = bank_add(port->bank[BANK_MAIN], counter,
				group == GROUP_TRAFFIC ? SOURCE_SYSFS : SOURCE_NARROW, reading);

	/* One clear shows in several files, which are read one after another. */
	if (saw & SAW_FOREIGN_RESET && at > port->reset_after) {
		port->foreign_resets++;
		port->reset_after = at + SHARE_WINDOW;
	}
	port->saturations += (saw & SAW_SATURATION) != 0;
	port->read_at[group] = usec_max(before, at);
	port->revision++;
	if (saw || !before)
		persist_later(core, port, BANK_MAIN);
}

bool core_log(struct core *core, bool bad, const char *format, ...)
{
	char raw[400], text[sizeof(raw)];
	va_list args;

	if (bad && core->now < log_room_at(core)) {
		core->log_skipped++;
		return false;
	}
	if (bad)
		core->log_busy_until = usec_max(core->log_busy_until, core->now) + LOG_GAP;
	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	core->io.log(core->io.context, bad, text_printable(text, sizeof(text), raw));
	return true;
}

const char *target_text(const struct target *target, char text[TARGET_TEXT_MAX])
{
	bool described = target->description[0];

	snprintf(text, TARGET_TEXT_MAX, "0x%016" PRIx64 "%s%s%s", target->guid,
		 described ? " (" : "", target->description, described ? ")" : "");
	return text;
}

void core_prepare(const struct core *core, struct request *request, struct origin *origin,
		  enum lane lane, void (*done)(struct request *, int, const uint8_t *))
{
	request->origin = origin;
	request->lane = lane;
	request->paced = lane != LANE_PROMPT;
	request->next = false;
	request->tries = ENGINE_TRIES;
	request->timeout = core->config->timeout * MSEC;
	request->stats = NULL;
	request->done = done;
}
