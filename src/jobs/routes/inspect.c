/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checks the tables on record, and makes a report of that. Most faults that it finds are only
 * tables that have changed since they were read, so it has all that each rests on read again.
 */
#include <stdlib.h>

#include "jobs/routes/state.h"

/* In units of route_check_resume(). It takes a few milliseconds. */
#define SLICE 100000
/* A fault is read again each interval, and more rarely as it ages: by this share, up to this. */
#define AGE_SHARE 8
#define INTERVALS_MAX 6

static struct fabric *fabric_of(const struct routed_subnet *subnet)
{
	return subnet->routes->job.fabric;
}

static struct port_id id_of(const struct port *port)
{
	return (struct port_id){ port->target->guid, port->number };
}

static uint64_t key_of(const struct route_fault *fault, const struct lost_route *lost)
{
	return hash_number(hash_number(fault->at.guid) + lost->host.guid) +
	       ((uint64_t)lost->lid << 16 | (uint64_t)lost->port << 8 | lost->end);
}

static usec_t block_read_at(const struct routed_subnet *subnet, size_t position, unsigned number)
{
	const struct route_block *block =
		route_table_block(subnet->atlas.map.switches.at[position].table, number);

	return block ? block->read_at : 0;
}

/*
 * A host that has died, or has another LID now, is no longer heard. A port that has no record has
 * never been found with a link, and the latest survey has looked again.
 */
static usec_t last_seen(const struct routed_subnet *subnet, const struct broken_route *route)
{
	const struct target *target = subnet->atlas.switches.at[route->at].target;
	const struct port *port = target_port(target, route->port);
	usec_t at = subnet->atlas.hosts.at[route->host]->target->heard_at;

	if (route->end != ROUTE_NO_ENTRY)
		at = usec_min(at, port ? port->read_at[GROUP_LINK] : target->described_at);
	for (size_t i = 0; i < route->length; i++)
		at = usec_min(at, block_read_at(subnet, route->way[i], route->lid / BLOCK_LIDS));
	return at;
}

/* Readings up to this time are too old for a fault that has been there since then. */
static usec_t too_old(const struct fabric *fabric, usec_t since)
{
	usec_t interval = fabric->cadence.interval;
	usec_t pause = usec_min((fabric->now - since) / AGE_SHARE, INTERVALS_MAX * interval);

	return usec_max(since, fabric->now - usec_max(pause, interval));
}

/* If the fault is further on, then any switch may have been told to avoid it since. */
static void want_again(struct routed_subnet *subnet, const struct broken_route *route, usec_t old)
{
	size_t first = route->length == 1 ? route->at : 0;
	size_t end = route->length == 1 ? first + 1 : subnet->atlas.switches.count;
	unsigned number = route->lid / BLOCK_LIDS;

	for (size_t i = first; i < end; i++) {
		const struct target *target = subnet->atlas.switches.at[i].target;

		if (block_read_at(subnet, i, number) <= old)
			block_set_add(&table_state_of(subnet->routes, target)->wanted, number);
	}
	subnet->inspection.check.work += end - first;
}

static struct route_fault *fault_at(struct routed_subnet *subnet, uint32_t position)
{
	struct inspection *inspection = &subnet->inspection;

	if (!inspection->fault_of[position]) {
		ARRAY_ADD(inspection->report.faults)->at =
			id_of(subnet->atlas.switches.at[position].entry);
		inspection->fault_of[position] = (uint32_t)inspection->report.faults.count;
	}
	return &inspection->report.faults.at[inspection->fault_of[position] - 1];
}

static void take_broken(void *context, const struct broken_route *route)
{
	struct routed_subnet *subnet = context;
	struct fabric *fabric = fabric_of(subnet);
	struct route_fault *fault = fault_at(subnet, route->at);

	if (fault->routes.count == LOST_ROUTES_MAX) {
		fault->has_more = true;
		want_again(subnet, route, too_old(fabric, fault->routes.at->times.since));
		return;
	}

	struct lost_route lost = { .host = id_of(subnet->atlas.hosts.at[route->host]),
				   .lid = route->lid,
				   .port = route->port,
				   .end = route->end };
	const struct lost_route *earlier =
		map_get(&subnet->inspection.earlier, key_of(fault, &lost));
	const struct port *port =
		target_port(subnet->atlas.switches.at[route->at].target, route->port);

	lost.times = (struct route_times){ earlier ? earlier->times.since : fabric->now,
					   last_seen(subnet, route) };
	/* Until it was confirmed, the host may simply have been off, with its link not yet read. */
	if (earlier && !route_is_confirmed(&earlier->times))
		lost.times.since =
			usec_max(lost.times.since, lost.times.seen_at - fabric->cadence.interval);

	usec_t old = too_old(fabric, lost.times.since);

	want_again(subnet, route, old);
	/* On a large fabric, discovery would take minutes to come by. One port is proof enough. */
	if (earlier && !fault->routes.count && port && port->roles &&
	    port->read_at[GROUP_LINK] <= old)
		fabric_doubt_link(fabric, port);
	*ARRAY_ADD(fault->routes) = lost;
}

void inspection_begin(struct routed_subnet *subnet)
{
	struct inspection *inspection = &subnet->inspection;

	inspection->check = (struct route_check){ .map = &subnet->atlas.map,
						  .broken = take_broken,
						  .context = subnet };
	inspection->fault_of = mem_new(subnet->atlas.switches.count + 1, sizeof(uint32_t));
	ARRAY_FOREACH(fault, fabric_subnet_routes(fabric_of(subnet), subnet->via)->report.faults)
		ARRAY_FOREACH(lost, fault->routes)
			map_put(&inspection->earlier, key_of(fault, lost), lost);
}

/* A mix of old and new tables can hold a cycle that neither has, so it rests on all of them. */
static void take_credit_loop(struct routed_subnet *subnet)
{
	const struct fabric *fabric = fabric_of(subnet);
	const struct credit_loop *earlier = &fabric_subnet_routes(fabric, subnet->via)->report.loop;
	struct credit_loop *loop = &subnet->inspection.report.loop;
	const struct atlas *atlas = &subnet->atlas;

	loop->one_lane = true;
	loop->times =
		(struct route_times){ earlier->ports.count ? earlier->times.since : fabric->now,
				      NEVER };
	ARRAY_FOREACH(hop, subnet->inspection.check.credit_loop) {
		const struct port *port = atlas->switches.at[hop->at].target->ports[hop->port];

		*ARRAY_ADD(loop->ports) = id_of(port);
		loop->one_lane &= port->link.vls == 1;
	}
	for (size_t i = 0; i < atlas->switches.count; i++) {
		for (unsigned number = 0; number < atlas->block_limit; number++) {
			usec_t at = block_read_at(subnet, i, number);

			if (at && block_set_has(&atlas->needed, number))
				loop->times.seen_at = usec_min(loop->times.seen_at, at);
		}
	}
}

static enum routes_state state_of(struct routed_subnet *subnet)
{
	bool refused = subnet->atlas.has_mute;

	if (!subnet->inspection.check.incomplete)
		return ROUTES_CHECKED;
	ARRAY_FOREACH(at, subnet->atlas.switches)
		refused |=
			table_state_of(subnet->routes, at->target)->failures >= TABLE_FAILURES_MAX;
	return refused ? ROUTES_REFUSED : ROUTES_UNREAD;
}

size_t inspection_resume(struct routed_subnet *subnet)
{
	struct inspection *inspection = &subnet->inspection;
	const struct sm_status *sm = &local_port_speaker(fabric_of(subnet), subnet->via)->sm;

	if (!route_check_resume(&inspection->check, SLICE))
		return 0;

	size_t work = inspection->check.work + 1;

	if (inspection->check.credit_loop.count)
		take_credit_loop(subnet);
	inspection->report.state = state_of(subnet);
	inspection->report.hosts = subnet->atlas.hosts.count;
	inspection->report.unmanaged_at = subnet->unmanaged_at;
	inspection->report.managed_at = sm->failures ? 0 : sm->asked_at;
	fabric_set_route_report(fabric_of(subnet), subnet->via, &inspection->report);
	inspection_clear(inspection);
	return work;
}

void inspection_clear(struct inspection *inspection)
{
	route_check_clear(&inspection->check);
	route_report_clear(&inspection->report);
	map_clear(&inspection->earlier);
	free(inspection->fault_of);
	inspection->fault_of = NULL;
}
