/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/survey.h"

#include <stdlib.h>

#include "core/cable.h"
#include "core/core.h"

#define LINKS_LOST_MAX 3
#define BRIEF_TIMEOUT (250 * MSEC)

static void begin(struct survey *survey);
static void next_port(struct survey *survey);

static struct survey *survey_of(struct request *request)
{
	return CONTAINER_OF(request, struct survey, request);
}

static struct core *core_of(const struct survey *survey)
{
	return survey->request.origin->core;
}

static bool is_switch(const struct survey *survey)
{
	return survey->node.type == NODE_SWITCH;
}

static void ask(struct survey *survey, const struct route *route, enum smp_attribute attribute,
		unsigned port, void (*done)(struct request *, int, const uint8_t *))
{
	struct request *request = &survey->request;
	struct origin *origin = request->origin;

	core_prepare(origin->core, request, origin, LANE_DOUBT, done);
	request->paced = origin->core->discovery.mapped;
	wire_ask_node(&request->query, route, attribute, (uint8_t)port);
	engine_submit(&origin->core->engine, request);
}

void survey_clear(struct survey *survey)
{
	free(survey->findings);
	survey->findings = NULL;
	survey->target = NULL;
}

/* A local port keeps its own number, whichever device takes its SMPs. */
static struct port *record_of(struct core *core, struct target *target, unsigned number)
{
	if (target->self && target->node.type != NODE_SWITCH)
		return target->self->port;
	return fabric_port(&core->fabric, target, (uint8_t)number);
}

static void mark_linked(struct core *core, struct port *port)
{
	if (!port->linked)
		persist_later(core, port, BANK_MAIN);
	port->linked = true;
}

static void commit_probe(struct core *core, struct port *port, const struct finding *finding)
{
	if (finding->probe == UNANSWERED && port_is_cabled(port))
		discover_miss(core, port->peer->target);
	if (finding->probe != ANSWERED)
		return;

	struct target *beyond = fabric_target(&core->fabric, finding->beyond.port_guid);

	cable_set_node(core, beyond, &finding->beyond);
	cable_join(core, port, record_of(core, beyond, finding->beyond.entry));
	mark_linked(core, port->peer);
	discover_follow(core, port);
}

static void commit_port(struct survey *survey, unsigned number)
{
	struct core *core = core_of(survey);
	const struct finding *finding = &survey->findings[number];
	bool up = link_is_up(&finding->link.link);

	if (!finding->link.valid || !(up || target_port(survey->target, number)))
		return;

	struct port *port = record_of(core, survey->target, number);

	cable_set_link(core, port, &finding->link.link, finding->read_at);
	if (!up)
		return;
	mark_linked(core, port);
	commit_probe(core, port, finding);
	/* A link that has just come up is in doubt, but the survey has come in by this one. */
	if (survey->from && number == survey->node.entry && survey->from->peer == port)
		cable_join(core, survey->from, port);
}

static void commit(struct survey *survey)
{
	struct core *core = core_of(survey);
	struct target *target = survey->target;

	cable_set_node(core, target, &survey->node);
	if (survey->described)
		cable_set_description(core, target, survey->description);
	if (survey->end_at) {
		target->end = survey->end;
		cable_set_lid(core, target, survey->end.lid);
		/* This spares each node's first visit an identity check. */
		if (!target->seen)
			target->checked_at = survey->end_at;
	}
	for (unsigned number = 1; number <= survey->last; number++)
		commit_port(survey, number);
}

static void got_proof(struct request *request, int error, const uint8_t *data)
{
	struct survey *survey = survey_of(request);
	struct core *core = core_of(survey);
	struct node_info node;
	bool done = !error && wire_node_info(data, &node) &&
		    node.port_guid == survey->node.port_guid && node.entry == survey->node.entry &&
		    discover_has_room(core);

	/* Our own cable may have moved, and with it where the route led until now. */
	if (done && survey->events != request->origin->events) {
		begin(survey);
		return;
	}
	if (done)
		commit(survey);
	discover_surveyed(core, survey, done);
}

static void got_beyond(struct request *request, int error, const uint8_t *data)
{
	struct survey *survey = survey_of(request);
	struct finding *finding = &survey->findings[survey->number];
	bool good = !error && wire_node_info(data, &finding->beyond) && finding->beyond.entry;

	finding->probe = good ? ANSWERED : UNANSWERED;
	next_port(survey);
}

static bool needs_probe(const struct survey *survey, const struct port *port)
{
	const struct core *core = core_of(survey);
	const struct link_reading *reading = &survey->findings[survey->number].link;

	if (!reading->valid || !link_is_up(&reading->link) || survey->route.path.hops == HOPS_MAX ||
	    (survey->from && !is_switch(survey)))
		return false;
	if (!port || !port->peer_sure || !port_is_cabled(port) ||
	    (port->link.state && link_bandwidth(&port->link) != link_bandwidth(&reading->link)))
		return true;
	return port->round != core->discovery.round &&
	       discover_misses(core, port->peer->target) < MISSES_MAX;
}

static void probe(struct survey *survey)
{
	const struct port *port = target_port(survey->target, survey->number);
	struct route route = survey->route;

	if (!needs_probe(survey, port)) {
		next_port(survey);
		return;
	}
	route.path.port[route.path.hops++] = (uint8_t)survey->number;
	ask(survey, &route, SMP_NODE_INFO, 0, got_beyond);
	/* Hung hosts keep their links up, and a rack of them must not hold up the round. */
	if (port && port_is_cabled(port) && port->peer->target->failures > 2) {
		survey->request.tries = 1;
		survey->request.timeout = usec_min(survey->request.timeout, BRIEF_TIMEOUT);
	}
}

static void got_link(struct request *request, int error, const uint8_t *data)
{
	struct survey *survey = survey_of(request);
	struct finding *finding = &survey->findings[survey->number];

	if (finding->link.next == SMP_PORT_INFO && !error) {
		finding->read_at = request->sent;
		if (!is_switch(survey))
			survey->end_at = request->sent;
	}
	survey->links_lost =
		error && finding->link.next == SMP_PORT_INFO ? survey->links_lost + 1 : 0;
	link_take(&finding->link, &survey->node, &survey->end, data);
	if (finding->link.next)
		ask(survey, &survey->route, finding->link.next, survey->number, got_link);
	else
		probe(survey);
}

static void next_port(struct survey *survey)
{
	static const struct link unknown;

	if (survey->number == survey->last || survey->links_lost == LINKS_LOST_MAX) {
		ask(survey, &survey->route, SMP_NODE_INFO, 0, got_proof);
		return;
	}

	const struct port *port = target_port(survey->target, ++survey->number);

	link_begin(&survey->findings[survey->number].link, port ? &port->link : &unknown,
		   core_of(survey)->config->collect & BIT(GROUP_FEC), false);
	ask(survey, &survey->route, SMP_PORT_INFO, survey->number, got_link);
}

/* Without port 0's capabilities, a fast link would read as a slow one. */
static void got_port_zero(struct request *request, int error, const uint8_t *data)
{
	struct survey *survey = survey_of(request);

	if (error) {
		discover_surveyed(core_of(survey), survey, false);
		return;
	}
	wire_end_port(data, &survey->end);
	survey->end_at = request->sent;
	next_port(survey);
}

static void got_description(struct request *request, int error, const uint8_t *data)
{
	struct survey *survey = survey_of(request);

	survey->described = !error;
	if (!error)
		wire_description(data, survey->description);
	if (is_switch(survey))
		ask(survey, &survey->route, SMP_PORT_INFO, 0, got_port_zero);
	else
		next_port(survey);
}

/* All ports of a switch; of any other node, the one that the route comes in by. */
static void begin(struct survey *survey)
{
	unsigned own = survey->from ? survey->node.entry : survey->request.origin->facts.smi_port;

	survey->last = is_switch(survey) ? survey->node.ports : own;
	survey->number = is_switch(survey) || !own ? 0 : own - 1;
	survey->events = survey->request.origin->events;
	survey->end_at = 0;
	survey->links_lost = 0;
	free(survey->findings);
	survey->findings = mem_new(survey->last + 1, sizeof(struct finding));
	ask(survey, &survey->route, SMP_NODE_DESC, 0, got_description);
}

static void got_home(struct request *request, int error, const uint8_t *data)
{
	struct survey *survey = survey_of(request);

	if (!error && wire_node_info(data, &survey->node))
		begin(survey);
	else
		discover_surveyed(core_of(survey), survey, false);
}

static void trace_route(struct survey *survey, const struct origin *origin)
{
	struct path *path = &survey->route.path;

	for (const struct port *port = survey->from; port; port = port->target->reached_from)
		path->hops++;

	unsigned hop = path->hops;

	for (const struct port *port = survey->from; port; port = port->target->reached_from)
		path->port[--hop] = port == origin->port ? origin->facts.smi_port : port->number;
}

void survey_start(struct survey *survey, struct origin *origin, struct port *from)
{
	*survey = (struct survey){ .request.origin = origin,
				   .target = from ? from->peer->target : origin->port->target,
				   .from = from,
				   .route = origin_route_home(origin) };
	if (!from) {
		ask(survey, &survey->route, SMP_NODE_INFO, 0, got_home);
		return;
	}
	trace_route(survey, origin);
	survey->node = survey->target->node;
	if (!survey->target->self || is_switch(survey))
		survey->node.entry = from->peer->number;
	begin(survey);
}
