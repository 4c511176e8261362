/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shows the fabric's record to the judge: ports, their names, and this host's own. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/description.h"
#include "base/text.h"
#include "fabric/duplicates.h"
#include "fabric/naming.h"
#include "fabric/route_facts.h"
#include "fabric/vendor_facts.h"
#include "monitor/fabric_source_private.h"
#include "monitor/subnet_source.h"
#include "monitor/vendor_source.h"

/* One query that is lost three times over is bad luck; three such queries in a row are not. */
#define SM_FAILURES 3
/* The old master stands by at once, but the new one must sweep before the ports know of it. */
#define HANDOVER_TIME (2 * MINUTE)
/* Visits in a row that may meet another port before it is more than a LID on the move. */
#define STRAY_VISITS 3

static const struct fabric *fabric_of(void *context)
{
	return ((struct fabric_source *)context)->fabric;
}

static uint32_t count(void *context)
{
	return (uint32_t)fabric_of(context)->port_at.count;
}

#define SWEEP_SLACK (2 * SEC)

/* The oldest that a reading of the sweep may be. */
static usec_t swept_since(const struct fabric *fabric)
{
	return fabric->now - 2 * fabric->cadence.interval - SWEEP_SLACK;
}

static bool peer_was_up_later(const struct port *port)
{
	return port_is_cabled(port) && link_is_up(&port->peer->link) &&
	       port->peer->read_at[GROUP_LINK] > port->read_at[GROUP_LINK];
}

static bool link_is_current(const struct fabric *fabric, const struct port *port)
{
	const struct target *target = port->target;
	usec_t at = port->read_at[GROUP_LINK],
	       since = fabric->now - fabric->cadence.link_lifetime - SWEEP_SLACK;

	if (port->link.inferred) {
		/* It was down by the word of its peer, which may have moved or taken that back. */
		if (!port_is_cabled(port) || peer_was_up_later(port))
			return false;
	} else if (target->failures && at < target->failed_since) {
		return false;
	}
	/* The link has come up since this end was read. */
	if (port->link.state == LINK_DOWN && peer_was_up_later(port))
		return false;
	if (target->subnet)
		since = usec_min(since, fabric->now - fabric_link_lifetime(fabric));
	return at && at >= since;
}

static void look_at_link(const struct fabric *fabric, const struct port *port,
			 struct port_view *view)
{
	const struct link *link = &port->link;

	if (!link->state || !link_is_current(fabric, port))
		return;
	view->state = link->state == LINK_DOWN	  ? STATE_DOWN
		      : link->state < LINK_ACTIVE ? STATE_UP
						  : STATE_ACTIVE;
	view->state_at = port->read_at[GROUP_LINK];
	view->lost = port_is_lost(port);
	view->mute_peer =
		port->mute_probes >= MUTE_PROBES && link_is_up(link) && !port_is_cabled(port);
	view->lanes = link->lanes;
	view->mtu = link->mtu;
	view->vls = link->vls;
	view->generation = speed_table[link->speed].generation;
	view->megabits = link_megabits(link);
	view->bandwidth = link_bandwidth(link);
	view->expected = port_expected_bandwidth(port);
	view->peer_untried = !port->peer_sure && !port->mute_probes;
	view->may_be_slow = !view->expected && port->peer && !port->peer_sure &&
			    view->bandwidth < port->best_bandwidth;
}

static bool has_trouble_of_its_own(const struct local_port *local)
{
	return !local_port_is_usable(local) || local_port_is_in_doubt(local);
}

/* Whether the last whole round of discovery, and all since, failed to hear the node. */
static bool was_missed(const struct fabric *fabric, const struct target *target)
{
	return target->heard_at < fabric->walked_at[0];
}

/* For a target whose visits fail, through a local port that works. */
static bool may_not_be_to_blame(const struct fabric *fabric, const struct target *target)
{
	if (target->self || target->error == -EHOSTDOWN || target->error == -ENETDOWN)
		return true;
	/* A node from the state file has no LID because it has not answered the walk. */
	if (target->error == -EADDRNOTAVAIL && (target->described_at || !target->subnet))
		return true;
	/* The node itself has not been asked, and a slow SA can make the next try late. */
	if (target->error == -ESTALE && target->failures < STRAY_VISITS)
		return true;

	const struct sm_status *sm = &target_via(target)->sm;

	/* Only the manager can say where a listed port has gone, or one that keys hide from walks.
	 */
	if (sm->failures && (!target->subnet || fabric->unconfirmed_at >= sm->silent_since))
		return true;
	return target_is_shadowed(fabric, target);
}

static void look_at_reach(const struct fabric *fabric, const struct port *port,
			  struct port_view *view)
{
	const struct target *target = port->target;
	const struct local_port *via = target_via(target);

	view->joined_at = target_joined_at(target);
	view->heard_at = target->heard_at;
	view->timed_out_at = target->stats.timed_out_at;
	if (target->self && !local_port_reads_counters(target->self)) {
		view->reach = view->state ? REACH_ANSWERS : REACH_UNKNOWN;
		return;
	}
	view->cut_off = !target->self && (!via || has_trouble_of_its_own(via));
	if (port->absent) {
		view->reach = REACH_SILENT;
		view->heard_at = 0;
	} else if (view->role == PORT_ELSEWHERE && (view->cut_off || was_missed(fabric, target))) {
		view->reach = REACH_FAILING;
	} else if (view->role == PORT_ELSEWHERE && target->heard_at > target->stats.timed_out_at) {
		/* No visit follows one that failed, so a walk's word has to do, while it is fresh.
		 */
		view->reach = view->state ? REACH_ANSWERS : REACH_UNKNOWN;
	} else if (!target->failures) {
		view->reach = target->seen ? REACH_ANSWERS : REACH_UNKNOWN;
	} else {
		view->failed_once = target->failures == 1;
		view->reach = view->cut_off || may_not_be_to_blame(fabric, target) ? REACH_FAILING
										   : REACH_SILENT;
	}
}

static void look_at_counters(const struct fabric *fabric, const struct port *port,
			     struct port_view *view)
{
	const struct local_port *self = port->target->self;
	bool by_sysfs = self && !local_port_reads_counters(self);
	usec_t since = swept_since(fabric);

	view->overdue =
		port->roles && (!port->error_readings || port->read_at[GROUP_ERRORS] < since);
	/* A port that has error counters, but will not give them, does not pass for one without. */
	if (by_sysfs && self->facts.no_error_counters && !self->pma_failures &&
	    !port->target->pma.known)
		view->counted = view->state;
	else
		view->counted = port->error_readings > 1 && port->read_at[GROUP_ERRORS] >= since &&
				view->reach == REACH_ANSWERS;
	if (!port->roles || port->read_at[GROUP_ERRORS] < since)
		return;
	for (enum bank_id id = 0; id < BANKS; id++) {
		uint32_t saturated = port->bank[id] ? port->bank[id]->saturated : 0;

		if (id == BANK_MAIN)
			view->saturated = saturated;
		else if (fabric->config->collect & bank_table[id].groups)
			view->saturated_others += (unsigned)__builtin_popcount(saturated);
	}
	view->saturated_fec = view->saturated_others && fabric->config->collect & GROUPS_FEC &&
			      port_is_saturated(port, C_FEC_UNCORR_BLOCK);
	view->clear = by_sysfs ? CLEAR_NEVER
		      : port->roles == ROLE_FOUND && fabric->config->reset == RESET_LISTED
			      ? CLEAR_BY_RESET_ALL
			      : CLEAR_BY_HAND;
}

static uint64_t subnet_of(const struct fabric *fabric, const struct target *target)
{
	const struct local_port *via = target_via(target);

	return via ? subject_named(SUBJECT_SUBNET, local_port_speaker(fabric, via)->name).id : 0;
}

static void look(void *context, uint32_t index, struct port_view *view)
{
	const struct fabric *fabric = fabric_of(context);
	const struct port *port = fabric->port_at.at[index];
	const struct target *target = port->target;
	const char *host = target_host(target);

	view->guid = target->guid;
	view->node_guid = target->node.node_guid;
	view->description = target->description;
	view->number = port->number;
	view->peer = port_is_cabled(port) ? port->peer->index : NO_PORT;

	/* A virtual function shares the cable of its physical one, which speaks for both. */
	bool shares =
		port->roles == ROLE_LOCAL && target->self && target->self->facts.virtual_function;

	if (port->roles & ROLES_NAMED && !shares)
		view->role = PORT_NAMED;
	else if (shares || port->excluded || target->is_aggregation_node)
		view->role = PORT_IGNORED;
	else if (port->roles)
		view->role = PORT_FOUND;
	else if (port->linked && target->label)
		view->role = PORT_ELSEWHERE;
	view->is_switch = target->node.type == NODE_SWITCH;
	view->is_adapter = target->node.type == NODE_CA;
	view->is_local = target->self;
	view->tick_bytes = port_tick_bytes(port);
	view->is_discovered = target->subnet;
	view->host = host ? hash_bytes(host, strlen(host)) : 0;
	view->subnet = subnet_of(fabric, target);
	look_at_link(fabric, port, view);

	uint64_t planned = plan_source_expected(&((struct fabric_source *)context)->plans, port);

	if (view->state && planned > view->expected)
		view->expected = planned;
	view->duplicate = port_has_duplicate(fabric, port);
	look_at_reach(fabric, port, view);
	look_at_counters(fabric, port, view);
}

static void name_node(const struct fabric *fabric, const struct target *target,
		      struct port_names *names)
{
	const char *description = naming_node(fabric, target);
	size_t length = strlen(
		text_identifier(names->node, CONFIG_NAME_MAX + 1, description ? description : ""));
	/* A label that is not simply the description has a GUID added, or was shortened already. */
	bool plain = length && (!target->label || !strcmp(target->label, names->node));

	if (target->label)
		snprintf(names->node, sizeof(names->node), "%s", target->label);
	else if (!length && target->self)
		snprintf(names->node, sizeof(names->node), "%s", target->self->via.device);
	else if (!length)
		snprintf(names->node, sizeof(names->node), "0x%016" PRIx64, target->guid);
	if (plain)
		description_short(names->shown_node, CONFIG_NAME_MAX + 1, description);
	else
		memcpy(names->shown_node, names->node, sizeof(names->node));
}

static void name(void *context, uint32_t index, struct port_names *names)
{
	const struct port *port = fabric_of(context)->port_at.at[index];
	const char *host = target_host(port->target);

	name_node(fabric_of(context), port->target, names);
	snprintf(names->host, sizeof(names->host), "%s", host ? host : "");
	if (port->name) {
		snprintf(names->port, sizeof(names->port), "%s", port->name);
		memcpy(names->shown_port, names->port, sizeof(names->port));
		return;
	}
	snprintf(names->port, sizeof(names->port), "%.280s:%u", names->node, port->number);
	snprintf(names->shown_port, sizeof(names->shown_port), "%.280s:%u", names->shown_node,
		 port->number);
}

static uint32_t find(void *context, uint64_t guid, uint8_t number)
{
	const struct port *port = target_port(fabric_find(fabric_of(context), guid), number);

	return port ? port->index : NO_PORT;
}

static bool any_sm_answers(const struct fabric *fabric)
{
	ARRAY_FOREACH(local, fabric->locals)
		if (local_port_is_usable(*local) && (*local)->sm.asked_at && !(*local)->sm.failures)
			return true;
	return false;
}

static void look_at_sm(const struct fabric *fabric, const struct local_port *local,
		       struct local_view *view)
{
	bool usable = local_port_is_usable(local);
	bool used = local->port->roles || fabric_discovers_via(fabric, local) ||
		    (usable && fabric->config->listed.count);

	view->sm = SM_NOT_OURS;
	/* A port that is not active beside one that hears a manager has a fault of its own. */
	if (!used || !local_port_has_link(local) || (!usable && any_sm_answers(fabric)))
		return;
	if (local_port_speaker(fabric, local) != local) {
		view->sm_guid = local->sm.asked_at && !local->sm.failures ? local->sm_guid : 0;
		return;
	}
	view->sm_guid = local->sm_guid;
	view->sm_lid = usable ? local->end.sm_lid : 0;
	view->sm_silent_since = local->sm.silent_since;

	bool is_handover = local->sm.failures && local->sm.state == SM_STATE_STANDBY &&
			   fabric->now - local->sm.silent_since < HANDOVER_TIME;

	if (!local->sm.asked_at || local_port_is_in_doubt(local) || is_handover)
		view->sm = SM_UNKNOWN;
	else if (!local->sm.failures)
		view->sm = SM_ANSWERS;
	else
		view->sm = local->sm.failures >= SM_FAILURES || !usable ? SM_SILENT : SM_UNKNOWN;
}

static bool look_local(void *context, size_t index, struct local_view *view)
{
	const struct fabric *fabric = fabric_of(context);

	if (index >= fabric->locals.count)
		return false;

	const struct local_port *local = fabric->locals.at[index];

	view->name = local->name;
	view->device = local->via.device;
	view->present = local->present;
	view->sm = SM_NOT_OURS;
	if (!local->present || !local->port)
		return true;
	view->ignored = local->facts.virtual_function ||
			!(local->port->roles || fabric_discovers_via(fabric, local));
	view->in_use = link_is_up(&local->port->link) || port_is_lost(local->port);
	view->node_guid = local->facts.node_guid;
	view->pcie = local->facts.pcie;
	look_at_sm(fabric, local, view);
	return true;
}

static bool ignores_device(void *context, const char *device)
{
	return config_excludes(fabric_of(context)->config, device);
}

bool fabric_views_are_complete(const struct fabric_source *fabric_source)
{
	const struct fabric *fabric = fabric_source->fabric;

	if (!fabric_source->configured)
		return false;
	ARRAY_FOREACH(local, fabric->locals)
		if (!fabric->discovery.rounds && fabric_discovers_via(fabric, *local) &&
		    !(*local)->facts.off_fabric)
			return false;
	return true;
}

static bool is_complete(void *context)
{
	return fabric_views_are_complete(context);
}

static const struct module *module(void *context, uint32_t index)
{
	const struct fabric *fabric = fabric_of(context);
	const struct port_facts *facts = fabric_port_facts(fabric, fabric->port_at.at[index]);

	return facts && fabric_vendor_is_current(fabric, facts->module_at) ? &facts->module : NULL;
}

static bool collects(void *context, const struct finding *finding)
{
	return vendor_source_collects(fabric_of(context), finding);
}

static void suspect(void *context, uint32_t index)
{
	struct fabric *fabric = ((struct fabric_source *)context)->fabric;

	fabric_note_suspect(fabric, fabric->port_at.at[index]);
}

static void read_link(void *context, uint32_t index)
{
	struct fabric *fabric = ((struct fabric_source *)context)->fabric;

	fabric_doubt_link(fabric, fabric->port_at.at[index]);
}

static bool look_subnet(void *context, size_t index, uint64_t standby, struct subnet_view *view)
{
	const struct fabric *fabric = fabric_of(context);

	return subnet_source_look(fabric, fabric->locals.at[index], standby, view);
}

static bool look_routes(void *context, size_t index, struct routes_view *view)
{
	const struct fabric *fabric = fabric_of(context);

	if (index >= fabric->locals.count)
		return false;
	view->subnet = local_port_speaker(fabric, fabric->locals.at[index])->name;
	view->report = &fabric_subnet_routes(fabric, fabric->locals.at[index])->report;
	return true;
}

struct judge_source fabric_views(struct fabric_source *fabric_source)
{
	return (struct judge_source){ fabric_source, count,	 look,		 name,
				      find,	     look_local, ignores_device, is_complete,
				      module,	     collects,	 suspect,	 read_link,
				      look_subnet,   look_routes };
}
