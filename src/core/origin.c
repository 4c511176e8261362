/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/origin.h"

#include <errno.h>
#include <infiniband/mad.h>
#include <stdio.h>
#include <string.h>

#include "core/cable.h"
#include "core/core.h"

#define DOUBT_GAP SEC
/* A virtual function logs to the kernel for each SMP that it refuses. */
#define NO_SMI_GAP HOUR

struct origin *origin_get(struct core *core, const struct via *via)
{
	ARRAY_FOREACH(origin, core->origins)
		if ((*origin)->via.port == via->port && !strcmp((*origin)->via.device, via->device))
			return *origin;

	struct origin *origin = mem_new(1, sizeof(*origin));

	origin->core = core;
	origin->via = *via;
	snprintf(origin->name, sizeof(origin->name), "%s:%u", via->device, via->port);
	*ARRAY_ADD(core->origins) = origin;
	return origin;
}

bool origin_is_starting(const struct origin *origin)
{
	return origin->present && origin->facts.gsi && !origin->known;
}

bool origin_is_usable(const struct origin *origin)
{
	return origin->present && origin->facts.gsi && origin->active &&
	       lid_is_valid(origin->end.lid);
}

bool origin_reads_link(const struct origin *origin)
{
	return origin->present && origin->facts.gsi && origin->facts.smi &&
	       (origin->smi_answered || !origin->smi_failures);
}

bool origin_reads_counters(const struct origin *origin)
{
	return origin_reads_link(origin) && (!origin->known || lid_is_valid(origin->end.lid));
}

bool origin_sends_smps(const struct origin *origin)
{
	return origin->present && origin->facts.smi && !origin->smi_failures;
}

struct address origin_sa(const struct origin *origin)
{
	return (struct address){ .lid = origin->end.sm_lid, .sl = origin->end.sm_sl, .qp = 1 };
}

struct route origin_route_to(const struct origin *origin, uint16_t lid, bool by_sa)
{
	return (struct route){ .kind = by_sa || !origin_sends_smps(origin) ? ROUTE_SA : ROUTE_LID,
			       .lid = lid,
			       .sa = origin_sa(origin),
			       .mkey = origin->core->config->mkey };
}

struct route origin_route_home(const struct origin *origin)
{
	return (struct route){ .kind = ROUTE_DIRECT, .mkey = origin->core->config->mkey };
}

/*
 * Paths are marked, not dropped: the identity check makes an old one safe, and the SM may be
 * down. Each is asked for again at its own phase of the sweep, which spares the SA a burst.
 */
static void distrust_paths(struct origin *origin, bool mark)
{
	ARRAY_FOREACH(each, origin->core->fabric.targets) {
		struct target *target = *each;

		if (target->origin != origin)
			continue;
		if (mark) {
			target->path_stale = target->address.lid;
			target->checked_at = 0;
			target->smps_refused_until = 0;
		}
		if (target->failures || !target->seen || target->wanted)
			schedule_soon(origin->core, target);
	}
}

static void report_usable(struct origin *origin)
{
	struct core *core = origin->core;

	if (origin_is_usable(origin)) {
		if (complaint_clear(&origin->unusable))
			core_log(core, false, "%s is active, with LID %u", origin->name,
				 origin->end.lid);
	} else if (complaint_raise(&origin->unusable, core->now)) {
		core_log(core, true, "%s is not active: no remote port can be read through it",
			 origin->name);
	}
}

static void learn(struct origin *origin, bool active, const struct end_port *end)
{
	const struct end_port *old = &origin->end;
	bool new_sm = end->sm_lid != old->sm_lid;
	bool changed = !origin->known || new_sm || active != origin->active ||
		       end->lid != old->lid || end->prefix != old->prefix;

	if (new_sm) {
		origin->sm_changes += lid_is_valid(old->sm_lid);
		origin->sm_guid = 0;
		origin->sa_rest_until = 0;
	}
	origin->known = true;
	origin->active = active;
	origin->end = *end;
	if (changed) {
		report_usable(origin);
		distrust_paths(origin, true);
	}
}

void origin_take_port_info(struct origin *origin, const uint8_t *data)
{
	struct end_port end;

	if (complaint_clear(&origin->smi_silent))
		core_log(origin->core, false, "%s answers SMPs again", origin->name);
	origin->smi_answered = true;
	origin->smi_failures = 0;
	wire_end_port(data, &end);
	/* A switch's own port is ready without the SM ever making it active. */
	learn(origin, wire_field(data, IB_PORT_STATE_F) == LINK_ACTIVE || !origin->via.port, &end);
}

static bool same_port(const struct local_facts *a, const struct local_facts *b)
{
	return a->guid == b->guid && a->gsi == b->gsi && a->smi == b->smi &&
	       a->smi_port == b->smi_port;
}

void origin_update(struct core *core, usec_t now, struct origin *origin,
		   const struct local_facts *facts)
{
	bool fresh =
		facts ? !origin->present || !same_port(facts, &origin->facts) : origin->present;
	bool rekeyed = facts && facts->pkey_index != origin->facts.pkey_index;

	core->now = now;
	origin->present = facts;
	if (facts)
		origin->facts = *facts;
	if (fresh) {
		origin->known = origin->active = origin->smi_answered = false;
		origin->smi_failures = 0;
		origin->refresh_at = now;
		core->roles_stale = true;
	} else if (rekeyed) {
		distrust_paths(origin, true);
	}
	if (facts && facts->gsi && !origin_reads_link(origin))
		learn(origin, facts->active, &facts->end);
}

void origin_event(struct core *core, usec_t now, struct origin *origin, enum origin_event event)
{
	core->now = now;
	origin->events++;
	origin->refresh_at =
		origin->smi_answered || event == EVENT_CHANGE ? now : origin->refresh_at;
	if (event == EVENT_REREGISTER) {
		origin->sm_changes++;
		origin->sm_guid = 0;
		origin->sa_rest_until = 0;
	}
	if (origin->port && (event == EVENT_UP || event == EVENT_DOWN)) {
		cable_note_state(origin->port, event == EVENT_UP ? LINK_ACTIVE : LINK_DOWN, now);
		schedule_want(core, origin->port, BIT(GROUP_LINK));
	}
	distrust_paths(origin, true);
}

void origin_doubt(struct origin *origin)
{
	if (origin->smi_answered)
		origin->refresh_at = usec_min(origin->refresh_at, origin->refreshed_at + DOUBT_GAP);
}

bool origin_can_ask_sa(const struct origin *origin)
{
	return origin_is_usable(origin) && lid_is_valid(origin->end.sm_lid) &&
	       origin->core->now >= origin->sa_rest_until;
}

void origin_note_sa(const struct request *request, int error)
{
	struct origin *origin = request->origin;
	struct core *core = origin->core;

	if (request->query.kind != MAD_SA)
		return;
	if (error != -ETIMEDOUT) {
		bool was_silent = origin->sa_failures > 1;

		origin->sa_failures = 0;
		origin->sa_rest_until = 0;
		if (complaint_clear(&origin->sa_silent))
			core_log(core, false, "the subnet manager answers %s again", origin->name);
		if (was_silent)
			distrust_paths(origin, false);
		return;
	}
	origin_doubt(origin);
	if (++origin->sa_failures < 2 || request->query.to.lid != origin->end.sm_lid)
		return;
	origin->sa_rest_until = core->now + usec_min(2 * SEC, core->config->interval / 2);
	if (complaint_raise(&origin->sa_silent, core->now))
		core_log(
			core, true,
			"the subnet manager at LID %u does not answer %s; known ports are still read",
			origin->end.sm_lid, origin->name);
}

static void got_sm(struct request *request, int error, const uint8_t *data)
{
	struct origin *origin = request->origin;
	struct node_info node;

	origin->busy = false;
	origin_note_sa(request, error);
	if (!error && request->query.to.lid == origin->end.sm_lid && wire_node_info(data, &node))
		origin->sm_guid = node.port_guid;
}

static void ask_sm(struct origin *origin)
{
	struct route route = origin_route_to(origin, origin->end.sm_lid, false);

	if (origin->sm_guid || !origin_can_ask_sa(origin))
		return;
	origin->busy = true;
	core_prepare(origin->core, &origin->request, origin, LANE_DOUBT, got_sm);
	wire_ask_node(&origin->request.query, &route, SMP_NODE_INFO, 0);
	engine_submit(&origin->core->engine, &origin->request);
}

static void smi_failed(struct origin *origin)
{
	struct core *core = origin->core;
	usec_t pause = usec_backoff(DOUBT_GAP / 4, origin->smi_failures++,
				    origin->smi_answered ? core->config->interval : NO_SMI_GAP);

	origin->refresh_at = usec_min(origin->refresh_at, core->now + pause);
	if (complaint_raise(&origin->smi_silent, core->now))
		core_log(
			core, true,
			"%s does not answer SMPs (a virtual function, or an M_Key?); asking the SA instead",
			origin->name);
	if (!origin->smi_answered && origin->present)
		learn(origin, origin->facts.active, &origin->facts.end);
}

static void got_port_info(struct request *request, int error, const uint8_t *data)
{
	struct origin *origin = request->origin;

	origin->busy = false;
	if (error)
		smi_failed(origin);
	else if (origin->present)
		origin_take_port_info(origin, data);
	if (!error)
		origin->refresh_at = usec_min(
			origin->refresh_at, origin->refreshed_at + origin->core->config->interval);
	ask_sm(origin);
}

usec_t origin_run(struct core *core, struct origin *origin)
{
	if (!origin->present || !origin->facts.gsi || origin->busy)
		return NEVER;
	if (core->now < origin->refresh_at)
		return origin->refresh_at;

	struct route home = origin_route_home(origin);

	origin->refreshed_at = core->now;
	origin->refresh_at = core->now + core->config->interval;
	if (origin->facts.smi) {
		/* Unless an event comes meanwhile, the outcome decides. */
		origin->refresh_at = NEVER;
		origin->busy = true;
		core_prepare(core, &origin->request, origin,
			     origin->smi_failures ? LANE_DOUBT : LANE_STEADY, got_port_info);
		wire_ask_node(&origin->request.query, &home, SMP_PORT_INFO, origin->facts.smi_port);
		engine_submit(&core->engine, &origin->request);
	} else {
		ask_sm(origin);
	}
	return origin->refresh_at;
}
