/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the judge what each change of the fabric's record means. */
#include "base/description.h"
#include "monitor/fabric_source_private.h"
#include "monitor/vendor_source.h"

static void take_counts(struct fabric_source *fabric_source, const struct change *change)
{
	const struct counted *counted = &change->is.counted;
	const struct port *port = change->port;
	usec_t now = fabric_source->fabric->now;
	struct rises rises = { .from = counted->errors_from,
			       .to = change->at,
			       .bridged = counted->bridged,
			       /* Totals from sysfs are saved only when they must be. */
			       .saved_at = port->target->self ? 0 : port->restored_stamp * SEC,
			       .symbol_errors = counted->symbol_errors,
			       .cable_errors = counted->cable_errors,
			       .fec_failures = counted->fec_failures,
			       .link_downs = counted->link_downs,
			       .discards = counted->discards,
			       .violations = counted->violations,
			       .retries = counted->retries,
			       .restarted = counted->restarted };

	if (rises.from || counted->first || rises.restarted)
		judge_count(fabric_source->judge, now, port->index, &rises);
	if (counted->bytes_from)
		judge_count_bytes(fabric_source->judge, port->index, counted->bytes,
				  counted->bytes_from, port->read_at[GROUP_TRAFFIC]);
	if (counted->wait_from)
		judge_count(fabric_source->judge, now, port->index,
			    &(struct rises){ .from = counted->wait_from,
					     .to = port->read_at[GROUP_WAIT],
					     .wait = counted->wait,
					     .wait_read = true,
					     .wait_partial = counted->wait_partial });
	/* Its counters may be the only sign that a local port has been in use. */
	if (port->target->self && port_is_lost(port))
		judge_touch(fabric_source->judge, now, port->index);
	BITS_FOREACH(id, counted->banks)
		if (port->bank[id]->saturated)
			judge_touch(fabric_source->judge, now, port->index);
}

static void note_restart(struct fabric_source *fabric_source, const struct target *target)
{
	TARGET_FOREACH_PORT(port, target)
		judge_note_restart(fabric_source->judge, fabric_source->fabric->now, port->index);
}

/* A host's adapters go by the factory's description while it boots. */
static void take_new_description(struct fabric_source *fabric_source, const struct target *target)
{
	note_restart(fabric_source, target);
	if (!fabric_views_are_complete(fabric_source) &&
	    description_is_factory_default(target->description))
		*ARRAY_ADD(fabric_source->booting) = target;
}

void fabric_changes_tell_booting(struct fabric_source *fabric_source)
{
	while (fabric_source->booting.count)
		note_restart(fabric_source,
			     fabric_source->booting.at[--fabric_source->booting.count]);
}

/* The index of a port that stands for a discovered node: one with a cable, if it has any. */
static uint32_t cabled_port(const struct target *target)
{
	TARGET_FOREACH_PORT(port, target)
		if (port_is_cabled(port) && !port->excluded)
			return port->index;
	return target_next_port(target, 0)->index;
}

static void configure(struct fabric_source *fabric_source)
{
	const struct config *config = fabric_source->fabric->config;

	judge_configure(fabric_source->judge,
			&(struct judge_settings){ config->limits,
						  fabric_source->fabric->cadence.interval,
						  config->history });
}

static void keep_port(void *context, uint32_t index)
{
	struct fabric *fabric = ((struct fabric_source *)context)->fabric;

	fabric_keep(fabric, fabric->port_at.at[index]->target);
}

void fabric_source_changed(struct fabric_source *fabric_source, const struct change *change)
{
	struct judge *judge = fabric_source->judge;
	usec_t now = fabric_source->fabric->now;

	plan_source_changed(&fabric_source->plans, change);
	vendor_source_changed(fabric_source->fabric, judge, change);
	switch (change->kind) {
	case CHANGE_CONFIG:
		fabric_source->configured = true;
		fabric_source->patterns_checked = false;
		configure(fabric_source);
		break;
	case CHANGE_INTERVAL:
		configure(fabric_source);
		break;
	case CHANGE_COUNTERS:
		take_counts(fabric_source, change);
		break;
	case CHANGE_LINK:
	case CHANGE_CABLE:
	case CHANGE_DUPLICATE:
	case CHANGE_PEER_SURE:
		judge_touch(judge, now, change->port->index);
		break;
	case CHANGE_ANSWERED:
	case CHANGE_FAILED:
		TARGET_FOREACH_PORT(port, change->target)
			if (change->was.number || change->is.error || port->absent ||
			    port->error_readings < 2)
				judge_touch(judge, now, port->index);
		break;
	case CHANGE_DESCRIPTION:
		if (change->was.number)
			take_new_description(fabric_source, change->target);
		judge_reconsider(judge);
		break;
	case CHANGE_PEER:
		if (change->was.peer) {
			judge_note_new_peer(judge, now, change->port->index);
			/* The drop may be on record at the end that the cable has left. */
			judge_note_restart(judge, now, change->was.peer->index);
		}
		judge_reconsider(judge);
		break;
	case CHANGE_MOVED:
		judge_note_move(judge, now, change->port->index, change->was.peer->index);
		break;
	case CHANGE_REPLACED:
		judge_note_succession(judge, now,
				      &(struct succession){ cabled_port(change->target),
							    change->was.target->guid,
							    change->was.target->node.node_guid,
							    change->target->node.node_guid });
		break;
	case CHANGE_JOINED:
		judge_note_join(judge, now, cabled_port(change->target));
		break;
	case CHANGE_REROUTED:
		judge_note_reroute(judge, now,
				   local_port_speaker(fabric_source->fabric, change->local)->name,
				   change->is.number, change->at);
		break;
	case CHANGE_LEAVING:
		judge_each_port_in_use(judge, keep_port);
		ARRAY_FOREACH(target, fabric_source->booting)
			fabric_keep(fabric_source->fabric, *target);
		break;
	case CHANGE_LEFT:
		ARRAY_FOREACH(target, fabric_source->fabric->leaving)
			TARGET_FOREACH_PORT(port, *target)
				judge_release_port(judge, port->index);
		break;
	case CHANGE_FORGOTTEN:
	case CHANGE_ROLES:
	case CHANGE_NODE:
	case CHANGE_LABEL:
	case CHANGE_SUBNET:
	case CHANGE_INSTANCES:
	case CHANGE_EXPECTED:
		judge_reconsider(judge);
		break;
	default:
		break;
	}
}
