/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/visit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/cable.h"
#include "core/core.h"
#include "core/roles.h"

/* A check this old is repeated before reading too: the LID may have been away and be coming
 * back. */
#define CHECK_LASTS (30 * SEC)
#define DESCRIPTION_LASTS (10 * MINUTE)
#define SMP_REFUSAL_LASTS (10 * MINUTE)
/* An absence this long may have been a reboot, with new firmware. */
#define REBOOT_TIME (30 * SEC)

static void destroy(struct visit *visit)
{
	for (unsigned i = 0; i < visit->job_count; i++)
		for (enum bank_id id = 0; id < BANKS; id++)
			free(visit->jobs[i].bank[id]);
	LIST_REMOVE(visit, listed);
	free(visit->jobs);
	free(visit);
}

void visits_abandon(struct core *core)
{
	for (struct visit *visit = LIST_FIRST(&core->visits), *next; visit; visit = next) {
		next = LIST_NEXT(visit, listed);
		destroy(visit);
	}
}

static void finish(struct visit *visit, int error)
{
	struct core *core = visit->core;
	struct target *target = visit->target;

	destroy(visit);
	schedule_visited(core, target, error);
}

static bool is_local(const struct visit *visit)
{
	return visit->target->self == visit->origin;
}

struct route visit_route(const struct visit *visit)
{
	return is_local(visit) ? origin_route_home(visit->origin)
			       : origin_route_to(visit->origin, visit->address.lid, visit->by_sa);
}

void visit_send(struct worker *worker, void (*done)(struct request *, int, const uint8_t *))
{
	struct visit *visit = worker->visit;
	struct request *request = &worker->request;
	bool doubtful = visit->lane == LANE_DOUBT && !visit->heard_at;

	core_prepare(visit->core, request, visit->origin,
		     visit->lane == LANE_DOUBT && !doubtful ? LANE_STEADY : visit->lane, done);
	request->timeout = worker->job && worker->job->port->timeout
				   ? worker->job->port->timeout * MSEC
				   : visit->timeout;
	if (request->query.kind != MAD_SA)
		request->stats = &visit->target->stats;
	if (doubtful && visit->target->failures > 2)
		request->tries = 1;
	/* Counts between a Get and its Set are lost, so nothing may queue between them. */
	if (visit->resetting && request->query.kind == MAD_PMA) {
		request->lane = LANE_PROMPT;
		request->next = true;
	}
	engine_submit(&visit->core->engine, request);
}

void visit_note_pma(struct worker *worker, int error)
{
	struct visit *visit = worker->visit;

	if (!error || error == -EOPNOTSUPP || error == -EINVAL) {
		visit->heard_at = visit->core->now;
		visit->address = worker->request.query.to; /* it may have been redirected */
	} else if (visit->heard_at <= worker->request.first_sent) {
		/* Not one unlucky MAD: nothing else got through meanwhile either. */
		visit->error = error;
	}
}

static struct visit *visit_of(struct request *request)
{
	return CONTAINER_OF(request, struct worker, request)->visit;
}

static bool ask_node(struct visit *visit, enum smp_attribute attribute, uint8_t port,
		     void (*done)(struct request *, int, const uint8_t *))
{
	struct route route = visit_route(visit);

	wire_ask_node(&visit->workers[0].request.query, &route, attribute, port);
	visit_send(visit->workers, done);
	return true;
}

static bool wants(const struct visit *visit, unsigned groups)
{
	for (unsigned i = 0; i < visit->job_count; i++)
		if (visit->jobs[i].groups & groups)
			return true;
	return false;
}

/*
 * Each phase returns whether it has taken the visit over: sent something whose reply continues
 * it, or finished it.
 */

static void got_caps(struct request *request, int error, const uint8_t *data)
{
	struct visit *visit = visit_of(request);
	const struct target *target = visit->target;

	visit_note_pma(visit->workers, error);
	if (visit->heard_at) {
		/* Only a refusal means "nothing offered". */
		unsigned caps = error ? 0 : wire_caps(data);

		if (!visit->pma.known || caps != visit->pma.offered ||
		    (target->failures && visit->core->now - target->failed_since > REBOOT_TIME))
			visit->pma = (struct pma){ .known = true, .offered = caps, .caps = caps };
	}
	visit_continue(visit);
}

static bool check_is_old(const struct visit *visit)
{
	const struct target *target = visit->target;

	if (!visit->node.port_guid)
		return true;
	return !is_local(visit) &&
	       (!target->checked_at || visit->core->now - target->checked_at > CHECK_LASTS);
}

/* SMPs have four slots in all, so a target first shows by PerfMgt that it is alive. */
static bool greet(struct visit *visit)
{
	bool counts = wants(visit, GROUPS_COUNTERS);

	if (is_local(visit)
		    ? !counts || (visit->pma.known && !visit->target->failures)
		    : visit->pma.known && !check_is_old(visit) && !wants(visit, BIT(GROUP_LINK)))
		return false;
	wire_ask_caps(&visit->workers[0].request.query, visit->address);
	visit_send(visit->workers, got_caps);
	return true;
}

/* A port that answers only SMPs, such as one outside our partition, still has a link state. */
static bool give_up_if_silent(struct visit *visit)
{
	if (!visit->error)
		return false;
	if (is_local(visit) || (visit->lane == LANE_DOUBT && !visit->target->subnet &&
				visit_route(visit).kind == ROUTE_LID))
		return false;
	finish(visit, visit->error);
	return true;
}

static bool check(struct visit *visit);

static void checked(struct visit *visit, int error, bool right)
{
	struct target *target = visit->target;

	if (error) {
		finish(visit, visit->error ? visit->error : error);
	} else if (!right) {
		if (!is_local(visit) && target->address.lid == visit->address.lid)
			cable_set_lid(visit->core, target, 0);
		finish(visit, -ESTALE);
	} else {
		visit->checked_at = visit->core->now;
		visit_continue(visit);
	}
}

/* For a node that answers PerfMgt but not SMPs. If the SA fails too, SMPs get another chance. */
static bool turn_to_sa(struct visit *visit, const struct request *request, int error)
{
	if (request->query.kind == MAD_SA) {
		origin_note_sa(request, error);
		if (error)
			visit->target->smps_refused_until = 0;
		return false;
	}
	if (!error || is_local(visit) || visit->error || !origin_can_ask_sa(visit->origin))
		return false;
	visit->by_sa = true;
	/* One failure may be chance, and SMPs are the better witness. */
	if (!visit->target->checked_at || visit->target->smps_refused_until)
		visit->target->smps_refused_until = visit->core->now + SMP_REFUSAL_LASTS;
	else
		visit->target->smps_refused_until = 1;
	return check(visit);
}

static void got_node(struct request *request, int error, const uint8_t *data)
{
	struct visit *visit = visit_of(request);

	if (turn_to_sa(visit, request, error))
		return;
	if (!error && !wire_node_info(data, &visit->node))
		error = -EBADMSG;
	if (!error && request->query.kind == MAD_SMP)
		visit->target->smps_refused_until = 0;
	checked(visit, error, is_local(visit) || visit->node.port_guid == visit->target->guid);
}

static void got_path(struct request *request, int error, const uint8_t *data)
{
	struct visit *visit = visit_of(request);
	struct address address;

	turn_to_sa(visit, request, error);
	checked(visit, error,
		!error && wire_path(data, &address) && address.lid == visit->address.lid);
}

static void got_own_port(struct request *request, int error, const uint8_t *data)
{
	struct visit *visit = visit_of(request);

	if (!error && visit->origin->present)
		origin_take_port_info(visit->origin, data);
	checked(visit, error, !visit->address.lid || visit->origin->end.lid == visit->address.lid);
}

static bool check(struct visit *visit)
{
	struct origin *origin = visit->origin;

	if (visit_route(visit).kind == ROUTE_SA && !origin_can_ask_sa(origin)) {
		visit->target->smps_refused_until = 0;
		finish(visit, -EHOSTDOWN);
		return true;
	}
	if (!visit->node.port_guid || visit_route(visit).kind == ROUTE_LID)
		return ask_node(visit, SMP_NODE_INFO, 0, got_node);
	if (is_local(visit))
		return ask_node(visit, SMP_PORT_INFO, origin->facts.smi_port, got_own_port);
	/* A NodeRecord would say the same, but OpenSM searches every node for one. */
	wire_ask_path(&visit->workers[0].request.query, origin_sa(origin), origin->end.prefix,
		      origin->facts.guid, visit->target->guid);
	visit_send(visit->workers, got_path);
	return true;
}

static bool check_first(struct visit *visit)
{
	return check_is_old(visit) && check(visit);
}

static bool port_exists(const struct visit *visit, const struct port *port)
{
	if (visit->node.type == NODE_SWITCH)
		return port->number <= visit->node.ports;
	return port->number == (is_local(visit) ? visit->origin->via.port : visit->node.entry);
}

static void note_absent(struct visit *visit, struct port *port)
{
	bool is_switch = visit->node.type == NODE_SWITCH;
	char text[TARGET_TEXT_MAX];

	if (!port->absent)
		core_log(visit->core, true, "%s has no port %u: %s %u",
			 target_text(visit->target, text), port->number,
			 is_switch ? "the switch's last port is" : "this is the GUID of port",
			 is_switch ? visit->node.ports : visit->node.entry);
	port->absent = true;
}

static bool plan(struct visit *visit)
{
	bool want_fec = visit->core->config->collect & BIT(GROUP_FEC);

	for (struct job *job = visit->jobs; job < visit->jobs + visit->job_count; job++) {
		struct port *port = job->port;

		if (port_exists(visit, port)) {
			port->absent = false;
		} else {
			note_absent(visit, port);
			job->groups = 0;
		}
		job->pages = counter_pages(job->groups, visit->pma.caps);
		/* A port that was thought down has just answered: its link is read whoever
		 * asked. */
		if (job->groups & BIT(GROUP_LINK) || (job->groups && port->link.inferred)) {
			job->groups |= BIT(GROUP_LINK);
			link_begin(&job->link, &port->link, want_fec,
				   visit_route(visit).kind == ROUTE_SA);
		}
	}
	return false;
}

static void got_description(struct request *request, int error, const uint8_t *data)
{
	struct visit *visit = visit_of(request);

	origin_note_sa(request, error);
	if (!error)
		wire_description(data, visit->description);
	visit->description_read = !error;
	visit_continue(visit);
}

static bool describe(struct visit *visit)
{
	const struct target *target = visit->target;

	if (target->subnet || (target->described_at && !target->failures &&
			       (visit->lane == LANE_PROMPT ||
				visit->core->now - target->described_at < DESCRIPTION_LASTS)))
		return false;
	return (visit->heard_at || visit->checked_at || is_local(visit) ||
		visit->lane != LANE_PROMPT) &&
	       ask_node(visit, SMP_NODE_DESC, 0, got_description);
}

static void got_end_port(struct request *request, int error, const uint8_t *data)
{
	struct visit *visit = visit_of(request);

	origin_note_sa(request, error);
	if (!error)
		wire_end_port(data, &visit->end);
	visit->end_read = !error;
	/* Without port 0's capabilities, a fast link would read as a slow one. */
	for (unsigned i = 0; error && i < visit->job_count; i++)
		visit->jobs[i].link.next = 0;
	visit_continue(visit);
}

static bool read_port_zero(struct visit *visit)
{
	return visit->node.type == NODE_SWITCH && wants(visit, BIT(GROUP_LINK)) &&
	       ask_node(visit, SMP_PORT_INFO, 0, got_end_port);
}

static void got_sums(struct request *request, int error, const uint8_t *data)
{
	struct visit *visit = visit_of(request);

	visit_note_pma(visit->workers, error);
	if (!error)
		sums_take(visit, data, request->sent);
	else if (error == -EOPNOTSUPP || error == -EINVAL)
		visit->pma.caps &= ~(unsigned)CAP_ALL_PORTS;
	visit_continue(visit);
}

static bool read_sums(struct visit *visit)
{
	if (visit->error || !sums_are_worthwhile(visit))
		return false;
	wire_ask_page(&visit->workers[0].request.query, visit->address, PAGE_BASIC, ALL_PORTS,
		      false);
	visit_send(visit->workers, got_sums);
	return true;
}

static bool read_ports(struct visit *visit)
{
	reading_start(visit);
	return true;
}

static bool check_last(struct visit *visit)
{
	if (visit->error && !visit->heard_at && !visit->checked_at && !is_local(visit)) {
		finish(visit, visit->error);
		return true;
	}
	return check(visit);
}

static bool commit(struct visit *visit)
{
	commit_visit(visit);
	return false;
}

static bool conclude(struct visit *visit)
{
	finish(visit, visit->heard_at ? 0 : visit->error);
	return true;
}

static bool plan_resets(struct visit *visit)
{
	struct core *core = visit->core;

	for (struct job *job = visit->jobs; job < visit->jobs + visit->job_count; job++) {
		const struct port *port = job->port;

		job->pages = 0;
		job->link.next = 0;
		if (visit->error || !(job->groups & GROUPS_COUNTERS) ||
		    !roles_allow_reset(core, port) || core->now < port->reset_after)
			continue;
		BITS_FOREACH(page,
			     counter_pages(GROUPS_MAIN | core->config->collect, visit->pma.caps))
			if (reading_over_mark(visit, port->bank[bank_of_page(page)], page))
				job->pages |= BIT(page);
		visit->resetting |= job->pages != 0;
	}
	return !visit->resetting && conclude(visit);
}

void visit_continue(struct visit *visit)
{
	/* clang-format off */
	static bool (*const phases[])(struct visit *) = {
		greet, give_up_if_silent, check_first, plan, describe, read_port_zero, read_sums,
		read_ports, check_last, commit,
		plan_resets, read_ports, check, commit, conclude,
	};
	/* clang-format on */

	while (!phases[visit->phase++](visit))
		;
}

static unsigned take_want(const struct core *core, const struct visit *visit, struct port *port)
{
	unsigned groups = port->want;

	port->want = 0;
	if (!visit->address.lid)
		groups &= BIT(GROUP_LINK);
	/* The visit before this one may have read it since the fetch asked. */
	if (visit->lane == LANE_PROMPT)
		BITS_FOREACH(group, groups & GROUPS_COUNTERS)
			if (port->read_at[group] >= core->schedule.demand_since)
				groups &= ~BIT(group);
	return groups;
}

void visit_start(struct core *core, struct target *target)
{
	unsigned count = 0;

	TARGET_FOREACH_PORT(port, target)
		count += port->want != 0;
	if (target->self)
		cable_set_lid(core, target, target->self->end.lid);

	unsigned workers = count < VISIT_WINDOW ? count : VISIT_WINDOW;
	struct visit *visit = mem_new(1, sizeof(*visit) + workers * sizeof(struct worker));

	visit->core = core;
	visit->target = target;
	visit->origin = target->origin;
	visit->address = target->address;
	visit->lane = target->lane;
	visit->by_sa = core->now < target->smps_refused_until;
	visit->pma = target->pma;
	visit->node = target->node;
	visit->jobs = mem_new(count, sizeof(struct job));
	LIST_INSERT_HEAD(&core->visits, visit, listed);
	for (unsigned i = 0; i < workers; i++)
		visit->workers[i].visit = visit;
	TARGET_FOREACH_PORT(port, target) {
		unsigned groups = take_want(core, visit, port);

		if (!groups)
			continue;
		visit->jobs[visit->job_count++] =
			(struct job){ .port = port, .groups = groups, .revision = port->revision };
		visit->timeout =
			usec_max(visit->timeout,
				 (port->timeout ? port->timeout : core->config->timeout) * MSEC);
	}
	if (visit->job_count)
		visit_continue(visit);
	else
		finish(visit, target->failures && !target->self ? -ETIMEDOUT : 0);
}
