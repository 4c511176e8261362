/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "jobs/discover/audit.h"

#include <stdlib.h>

#include "fabric/update.h"
#include "jobs/sm.h"

/* The budget for each interval. With the sweep's identity checks, that is 1.4 SMPs for a node. */
#define SMPS_PER_TEN_NODES 4
/* The least budget. It burdens no fabric, covers a whole small one, and may go in one burst. */
#define SMPS_MIN 1000
/* An audit that has to wait waits this much longer, so that it wakes the agent seldom. */
#define BATCH_TIME (100 * MSEC)
/* Signs hurry discovery for so long, and then no more until a whole audit has met none. */
#define HASTE_MAX (20 * MINUTE)
/* By default OpenSM asks each switch this often whether a port has changed. To leave room, such a
 * light sweep is taken to cost one more SMP for each node. */
#define LIGHT_SWEEP_PERIOD (10 * SEC)
/* So many agents that discover, as shards and pairs do, are expected to glance at one manager. */
#define COLLECTORS_MAX 4

/* The ActCount of a subnet manager, as last seen. */
struct activity {
	uint32_t count;
	usec_t at;
	int64_t excess; /* of its rises over what is explained, since the last sign */
};

static unsigned smps_min(const struct audit *audit)
{
	return audit->smps_min ? audit->smps_min : SMPS_MIN;
}

void audit_begin_round(struct audit *audit, usec_t now)
{
	audit->hurried = audit->due || !audit->nodes;
	audit->due = audit->held = audit->met_sign = false;
	/* Forget the budget that spot checks have used, or it would delay the next audit. */
	if (audit->hurried) {
		audit->paid_at = usec_min(audit->paid_at, now);
		audit->resume_at = 0;
	}
}

void audit_end_round(struct audit *audit, const struct fabric *fabric)
{
	audit->nodes = audit->switches = 0;
	ARRAY_FOREACH(target, fabric->targets) {
		audit->nodes += (*target)->subnet != NULL;
		audit->switches += (*target)->subnet && (*target)->node.type == NODE_SWITCH;
	}
	if (!audit->hurried && !audit->met_sign)
		audit->first_sign_at = 0;
	audit->held = false;
	audit->is_large = audit->sent > smps_min(audit);
	audit->sent = 0;
}

void audit_charge(struct audit *audit, const struct fabric *fabric)
{
	usec_t budget = usec_max((usec_t)audit->nodes * SMPS_PER_TEN_NODES / 10, smps_min(audit));
	usec_t gap = fabric->cadence.interval / budget;

	audit->sent++;
	if (!audit->hurried)
		audit->paid_at =
			usec_max(audit->paid_at, fabric->now - smps_min(audit) * gap) + gap;
}

bool audit_admits(struct audit *audit, usec_t now)
{
	if (audit->hurried)
		return true;
	if (now >= audit->resume_at && audit->paid_at > now) {
		audit->resume_at = audit->paid_at + BATCH_TIME;
		audit->held = true;
	}
	return now >= audit->resume_at;
}

/*
 * Whether the subnet manager is making a heavy sweep, as OpenSM does when any link changes. Its
 * ActCount rises with each SMP that it sends, and a heavy sweep takes several for each node. That
 * is more than its light sweeps and its answers to agents can explain. On a large fabric it lasts
 * for many readings, so what they leave unexplained is added up.
 */
static bool sm_is_sweeping(struct audit *audit, const struct fabric *fabric,
			   const struct change *change)
{
	const struct local_port *local = change->local;
	struct activity *last = sparse_at(&audit->activities, local->index, sizeof(*last));
	int64_t nodes = audit->nodes ? audit->nodes : (int64_t)fabric->targets.count;
	int64_t light_sweep = nodes + audit->switches;
	usec_t elapsed = change->at - last->at;
	int64_t explained = elapsed * light_sweep / LIGHT_SWEEP_PERIOD +
			    elapsed * nodes / SM_HOST_PERIOD +
			    elapsed * COLLECTORS_MAX / SM_GLANCE_PERIOD;
	/* It falls far when the manager restarts, and a little when two replies cross. */
	int64_t moved = llabs((int32_t)(local->sm.activity - last->count));
	int64_t excess = last->at ? last->excess + moved - explained : 0;
	bool is_sweeping = excess > light_sweep;

	*last = (struct activity){ local->sm.activity, change->at,
				   excess > 0 && !is_sweeping ? excess : 0 };
	return is_sweeping;
}

static bool is_sign_at_target(const struct audit *audit, const struct change *change)
{
	const struct port *port = change->port;

	switch (change->kind) {
	case CHANGE_FAILED:
		return !change->was.number;
	case CHANGE_ANSWERED:
	case CHANGE_LID:
		return change->was.number;
	case CHANGE_LINK:
		return change->was.link.state && change->was.link.state != change->is.link.state;
	case CHANGE_PEER_DOUBTED:
		/* LinkDowned has risen, or the link has trained anew. */
		return !port->peer_sure;
	case CHANGE_PEER:
		/* Where an audit comes upon one new cable, there may be more. */
		return change->was.peer || !audit->hurried;
	case CHANGE_CABLE:
		/* It takes several rounds to tell a mute node from lost SMPs. */
		return port->mute_probes && port->mute_probes < MUTE_PROBES;
	default:
		return false;
	}
}

static bool is_sign(struct audit *audit, const struct fabric *fabric, const struct change *change)
{
	if (change->target)
		return change->target->subnet && is_sign_at_target(audit, change);
	if (!change->local)
		return change->kind == CHANGE_ROLES;
	if (!fabric_discovers_via(fabric, change->local))
		return false;
	switch (change->kind) {
	case CHANGE_SM_ACTIVITY:
		return sm_is_sweeping(audit, fabric, change);
	case CHANGE_LOCAL_SMI:
		return !change->was.number != !change->is.number;
	case CHANGE_SM:
		return true;
	default:
		return change_upsets_paths(change);
	}
}

bool audit_changed(struct audit *audit, const struct fabric *fabric, const struct change *change)
{
	/* A new cable or config is news that no flapping link can bring. */
	bool is_news = change->kind == CHANGE_PEER || change->kind == CHANGE_ROLES;

	if (!is_sign(audit, fabric, change))
		return false;
	if (!audit->first_sign_at)
		audit->first_sign_at = fabric->now;
	audit->met_sign = true;
	audit->due |= is_news || !audit->is_large || fabric->now - audit->first_sign_at < HASTE_MAX;
	return true;
}

void audit_clear(struct audit *audit)
{
	sparse_clear(&audit->activities);
}
