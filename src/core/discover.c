/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/discover.h"

#include <stdlib.h>
#include <string.h>

#include "core/core.h"
#include "core/roles.h"

/* So many nodes that answered a probe do not all fall silent: the way to them is cut. */
#define FAILED_SURVEYS_MAX 6

static bool is_named_by(const struct config *config, const struct origin *origin)
{
	ARRAY_FOREACH(via, config->discover)
		if (via->port == origin->via.port && !strcmp(via->device, origin->via.device))
			return true;
	return false;
}

static bool is_wanted(const struct core *core, const struct origin *origin)
{
	return core->config->discover_all || is_named_by(core->config, origin);
}

static bool is_enabled(const struct core *core)
{
	return core->config->discover_all || core->config->discover.count;
}

static bool can_walk(const struct core *core, const struct origin *origin)
{
	return is_wanted(core, origin) && origin->port && origin->known && origin->facts.gsi &&
	       origin_sends_smps(origin);
}

unsigned discover_misses(const struct core *core, const struct target *target)
{
	return target->missed_in == core->discovery.round ? target->misses : 0;
}

void discover_miss(const struct core *core, struct target *target)
{
	target->misses = discover_misses(core, target) + 1;
	target->missed_in = core->discovery.round;
}

bool discover_has_room(struct core *core)
{
	if (core->fabric.ports < CORE_PORTS_MAX)
		return true;
	if (complaint_raise(&core->discovery.full, core->now))
		core_log(core, true, "discovery has stopped at the limit of %d ports",
			 CORE_PORTS_MAX);
	return false;
}

static void claim(struct core *core, struct target *target, struct origin *origin)
{
	target->found_at = core->now;
	if (target->subnet == origin)
		return;
	core->usual.stale |= target->subnet != origin;
	target->subnet = origin;
	if (!target->self && !(target_roles(target) & ROLES_NAMED))
		target->origin = origin;
}

void discover_follow(struct core *core, struct port *port)
{
	struct discovery *discovery = &core->discovery;

	port->round = port->peer->round = discovery->round;
	claim(core, port->peer->target, discovery->origin);
	/* Each way to a node is queued, since the first may be the one bad cable. */
	if (port->peer->target->round != discovery->round)
		*ARRAY_ADD(discovery->queue) = port;
}

void discover_surveyed(struct core *core, struct survey *survey, bool done)
{
	struct target *target = survey->target;

	core->discovery.failed = done ? 0 : core->discovery.failed + 1;
	if (done) {
		target->reached_from = survey->from;
		claim(core, target, core->discovery.origin);
		if (target->failures)
			schedule_soon(core, target);
	} else {
		target->round = 0;
		discover_miss(core, target);
	}
	survey_clear(survey);
}

static void start_survey(struct core *core, struct survey *survey, struct port *from)
{
	survey_start(survey, core->discovery.origin, from);
	survey->target->round = core->discovery.round;
}

/* Returns whether any survey is under way. */
static bool fill_surveys(struct core *core)
{
	struct discovery *discovery = &core->discovery;
	bool busy = false;

	if (discovery->origin && !can_walk(core, discovery->origin))
		discovery->head = discovery->queue.count;
	if (discovery->failed >= FAILED_SURVEYS_MAX && discovery->head < discovery->queue.count) {
		discovery->head = discovery->queue.count;
		discover_reconsider(core);
	}
	for (size_t i = 0; i < ARRAY_SIZE(discovery->surveys); i++) {
		struct survey *survey = &discovery->surveys[i];

		while (!survey->target && discovery->head < discovery->queue.count) {
			struct port *from = discovery->queue.at[discovery->head++];
			const struct target *target = from->peer->target;

			if (target->round != discovery->round &&
			    discover_misses(core, target) < MISSES_MAX)
				start_survey(core, survey, from);
		}
		busy |= survey->target != NULL;
	}
	return busy;
}

/* A local port that an earlier walk of this round has not met; active ones first. */
static struct origin *next_origin(const struct core *core)
{
	struct origin *chosen = NULL;

	ARRAY_FOREACH(each, core->origins) {
		struct origin *origin = *each;

		if (!can_walk(core, origin) || origin->round == core->discovery.round ||
		    origin->port->target->round == core->discovery.round)
			continue;
		if (!chosen || (!origin_is_usable(chosen) && origin_is_usable(origin)))
			chosen = origin;
	}
	return chosen;
}

/* By a node of the same description on most of its cables: a card or a switch was exchanged. */
static bool is_replaced(const struct target *target)
{
	unsigned taken = 0, kept = 0;

	TARGET_FOREACH_PORT(port, target) {
		const struct port *heir = port->peer ? port->peer->peer : NULL;

		kept += heir == port;
		taken += heir && heir->target != target &&
			 heir->target->found_at > target->found_at &&
			 !strcmp(heir->target->description, target->description);
	}
	return taken > kept;
}

static void retire(struct core *core, struct target *target)
{
	char text[TARGET_TEXT_MAX];

	core_log(core, true, "%s has gone, and is retired", target_text(target, text));
	target->subnet = NULL;
	core->usual.stale = true;
	TARGET_FOREACH_PORT(port, target) {
		port->linked = false;
		persist_later(core, port, BANK_MAIN);
	}
}

/* A node that the state file knows, and that is down now, stays with the fabric it was cabled to.
 */
static void recall(struct core *core, struct target *target)
{
	TARGET_FOREACH_PORT(port, target)
		if (port->linked && port_is_cabled(port) && port->peer->target->subnet)
			claim(core, target, port->peer->target->subnet);
}

static void complain_of_origins(struct core *core)
{
	ARRAY_FOREACH(via, core->config->discover)
		origin_get(core, via);
	ARRAY_FOREACH(each, core->origins) {
		struct origin *origin = *each;
		bool expected = is_named_by(core->config, origin) ||
				(core->config->discover_all && origin->present &&
				 !origin->facts.off_fabric);

		if (!expected || can_walk(core, origin))
			complaint_clear(&origin->unwalkable);
		else if (!origin_is_starting(origin) &&
			 complaint_raise(&origin->unwalkable, core->now))
			core_log(core, true, "cannot discover via %s, which %s", origin->name,
				 origin->present ? "cannot send SMPs" : "is not there");
	}
}

static void end_round(struct core *core)
{
	struct discovery *discovery = &core->discovery;

	ARRAY_FOREACH(each, core->fabric.targets) {
		struct target *target = *each;

		discovery->mapped |= target->reached_from != NULL;
		if (!target->subnet)
			recall(core, target);
		else if (target->found_at < discovery->began_at &&
			 (core->now - target->found_at > core->config->retire ||
			  is_replaced(target)))
			retire(core, target);
	}
	complain_of_origins(core);
	discovery->running = false;
	if (discovery->origin) {
		discovery->rounds++;
		discovery->duration = core->now - discovery->began_at;
	}
	discovery->origin = NULL;
	roles_assign_found(core);
}

static bool any_origin_is_starting(const struct core *core)
{
	ARRAY_FOREACH(origin, core->origins)
		if (origin_is_starting(*origin) && is_wanted(core, *origin))
			return true;
	return false;
}

usec_t discover_run(struct core *core)
{
	struct discovery *discovery = &core->discovery;

	if (!discovery->running) {
		/* Names depend on all the subnets, so the round waits for every local port. */
		if (!is_enabled(core) || any_origin_is_starting(core))
			return NEVER;
		if (core->now < discovery->next_at)
			return discovery->next_at;
		discovery->running = true;
		discovery->round++;
		discovery->began_at = core->now;
		discovery->next_at = core->now + core->config->interval;
	}
	if (fill_surveys(core))
		return NEVER;
	discovery->queue.count = discovery->head = discovery->failed = 0;

	struct origin *origin = next_origin(core);

	if (!origin) {
		end_round(core);
		return discovery->next_at;
	}
	discovery->origin = origin;
	origin->round = discovery->round;
	start_survey(core, discovery->surveys, NULL);
	return NEVER;
}

void discover_reconsider(struct core *core)
{
	core->discovery.next_at = 0;
}

bool discover_covers(const struct core *core, const struct target *target)
{
	return target->subnet && is_wanted(core, target->subnet);
}

bool discover_is_settled(const struct core *core)
{
	return !is_enabled(core) || core->discovery.rounds ||
	       (core->discovery.round && !core->discovery.running);
}

void discover_clear(struct discovery *discovery)
{
	for (size_t i = 0; i < ARRAY_SIZE(discovery->surveys); i++)
		survey_clear(&discovery->surveys[i]);
	free(discovery->queue.at);
}
