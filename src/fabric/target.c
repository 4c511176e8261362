/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes what is learnt of a target: who it is, where it is, and whether it answers. */
#include <errno.h>
#include <string.h>

#include "fabric/writer.h"

void fabric_set_node(struct fabric *fabric, const struct target *target,
		     const struct node_info *node)
{
	const struct node_info *old = &target->node;
	bool news = node->type != old->type || node->node_guid != old->node_guid ||
		    node->device != old->device;

	if (news) {
		struct change *change = queue_target_change(fabric, CHANGE_NODE, target);

		change->was.number = old->device;
		change->is.number = node->device;
		writer_of(fabric)->expected_rates_stale = true;
	}
	edit_target(target)->node = *node;
	if (news)
		naming_describe(fabric, target);
}

void fabric_set_description(struct fabric *fabric, const struct target *target,
			    const char *description)
{
	struct target *own = edit_target(target);

	own->described_at = fabric->now;
	if (target->described && !strcmp(target->description, description))
		return;
	queue_target_change(fabric, CHANGE_DESCRIPTION, target)->was.number = target->described;
	memcpy(own->description, description, sizeof(own->description));
	own->described = true;
	naming_describe(fabric, target);
}

void fabric_set_end_port(UNUSED struct fabric *fabric, const struct target *target,
			 const struct end_port *end)
{
	edit_target(target)->end = *end;
}

void fabric_set_lid(struct fabric *fabric, const struct target *target, uint16_t lid)
{
	struct address *address = &edit_target(target)->address;

	lid = lid_is_valid(lid) ? lid : 0;
	if (lid == address->lid)
		return;

	struct change *change = queue_target_change(fabric, CHANGE_LID, target);

	change->was.number = address->lid;
	change->is.number = address->lid = lid;
	address->qp = 1;
	edit_target(target)->saved_lid = 0;
}

void fabric_set_path(struct fabric *fabric, const struct target *target, struct address address)
{
	fabric_set_lid(fabric, target, address.lid);
	edit_target(target)->address.sl = address.sl;
}

void fabric_set_pma_caps(UNUSED struct fabric *fabric, const struct target *target, unsigned caps)
{
	edit_target(target)->pma.known = true;
	edit_target(target)->pma.caps = caps;
}

void fabric_add_mad_stats(UNUSED struct fabric *fabric, const struct target *target,
			  const struct mad_stats *stats)
{
	struct mad_stats *sum = &edit_target(target)->stats;

	if (stats->replies)
		sum->rtt_min =
			sum->replies ? usec_min(sum->rtt_min, stats->rtt_min) : stats->rtt_min;
	sum->rtt_max = usec_max(sum->rtt_max, stats->rtt_max);
	sum->rtt_total += stats->rtt_total;
	sum->replies += stats->replies;
	sum->timeouts += stats->timeouts;
	sum->replied_at = usec_max(sum->replied_at, stats->replied_at);
	sum->timed_out_at = usec_max(sum->timed_out_at, stats->timed_out_at);
}

void fabric_note_visit(struct fabric *fabric, const struct target *target, int error)
{
	struct target *own = edit_target(target);
	unsigned failures = target->failures;

	own->seen = true;
	own->error = error;
	if (error == -EHOSTDOWN && own->stats.replied_at > own->heard_at)
		fabric->unconfirmed_at = fabric->now;
	/* Whoever answered at a LID that has moved was someone else. */
	if (error != -ESTALE)
		own->heard_at = usec_max(own->heard_at, own->stats.replied_at);
	own->failures = error ? failures + 1 : 0;
	if (error && !failures)
		own->failed_since = fabric->now;
	/* An adapter that was away may have been plugged in elsewhere, and no walk will tell. */
	if (!error && failures && !target->subnet && target->node.type != NODE_SWITCH)
		TARGET_FOREACH_PORT(port, target)
			fabric_doubt_peer(fabric, port);

	struct change *change =
		queue_target_change(fabric, error ? CHANGE_FAILED : CHANGE_ANSWERED, target);

	change->was.number = failures;
	change->is.error = error;
}
