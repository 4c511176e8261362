/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes what is learnt of local ports, from sysfs, from the kernel's events and from PortInfo. */
#include <infiniband/mad.h>

#include "fabric/writer.h"

static void note_new_sm(struct fabric *fabric, struct local_port *local, bool counts)
{
	local->sm_changes += counts;
	local->sm_guid = 0;
	queue_local_change(fabric, CHANGE_SM, local);
}

/* To be called after each change to what local_port_reads_link() and its twin depend on. */
static void note_sources(struct fabric *fabric, struct local_port *local)
{
	bool link = local_port_reads_link(local), counters = local_port_reads_counters(local);

	if (link == local->link_by_mad && counters == local->counters_by_mad)
		return;
	/* What is on record came from sysfs, which shows only a part of PortInfo. */
	if (link && !local->link_by_mad && local->known && local->port)
		fabric_doubt_link(fabric, local->port);
	local->link_by_mad = link;
	local->counters_by_mad = counters;
	local->source_changes++;
}

static void set_address(struct fabric *fabric, struct local_port *local, bool active,
			const struct end_port *end)
{
	const struct end_port *old = &local->end;
	bool new_sm = end->sm_lid != old->sm_lid;
	bool changed = !local->known || new_sm || active != local->active || end->lid != old->lid ||
		       end->prefix != old->prefix;

	if (new_sm)
		note_new_sm(fabric, local, lid_is_valid(old->sm_lid));
	/* What we heard from the manager is out of date once the link goes down or up. */
	if (active != local->active)
		local->sm = (struct sm_status){ 0 };
	local->known = true;
	local->active = active;
	local->end = *end;
	if (changed)
		queue_local_change(fabric, CHANGE_LOCAL_ADDRESS, local);
}

static void set_smi_failures(struct fabric *fabric, struct local_port *local, unsigned failures)
{
	if (failures == local->smi_failures)
		return;

	struct change *change = queue_local_change(fabric, CHANGE_LOCAL_SMI, local);

	if (!local->smi_failures) {
		local->smi_failed_since = fabric->now;
		local->heard_without_smi = false;
	}
	change->was.number = local->smi_failures;
	change->is.number = local->smi_failures = failures;
}

void fabric_set_local_port_info(struct fabric *fabric, const struct local_port *local,
				const uint8_t *data)
{
	/* A switch's own port is ready without the SM ever making it active. */
	bool active = wire_field(data, IB_PORT_STATE_F) == LINK_ACTIVE || !local->via.port;
	struct local_port *own = edit_local(local);
	struct end_port end;

	/* Slow firmware may answer after its port has been withdrawn. */
	if (!local->present || local_port_lost_mads(local))
		return;
	own->smi_answered = true;
	set_smi_failures(fabric, own, 0);
	decode_end_port(data, &end);
	set_address(fabric, own, active, &end);
	note_sources(fabric, own);
}

void fabric_note_smi_failure(struct fabric *fabric, const struct local_port *local)
{
	struct local_port *own = edit_local(local);

	set_smi_failures(fabric, own, local->smi_failures + 1);
	if (!local->smi_answered && local->present)
		set_address(fabric, own, local->facts.active, &local->facts.end);
	note_sources(fabric, own);
}

void fabric_note_own_pma(struct fabric *fabric, const struct local_port *local, bool answered)
{
	struct local_port *own = edit_local(local);

	if (answered && !local->pma_failures)
		return;
	own->pma_failures = answered ? 0 : local->pma_failures + 1;
	queue_local_change(fabric, CHANGE_LOCAL_PMA, local)->is.number = local->pma_failures;
	note_sources(fabric, own);
}

static bool same_port(const struct local_facts *a, const struct local_facts *b)
{
	return a->guid == b->guid && a->gsi == b->gsi && a->smi == b->smi &&
	       a->smi_port == b->smi_port;
}

void fabric_set_local_facts(struct fabric *fabric, const struct local_port *local,
			    const struct local_facts *facts)
{
	bool fresh = facts ? !local->present || !same_port(facts, &local->facts) : local->present;
	bool rekeyed = facts && (facts->pkey_index != local->facts.pkey_index ||
				 facts->limited != local->facts.limited);
	struct local_port *own = edit_local(local);

	own->present = facts;
	own->had_mads |= facts && facts->gsi;
	if (facts)
		own->facts = *facts;
	if (fresh) {
		own->known = own->active = own->smi_answered = false;
		own->smi_failures = own->pma_failures = 0;
		writer_of(fabric)->roles_stale = true;
		queue_local_change(fabric, CHANGE_LOCAL_PORT, local);
	} else if (rekeyed) {
		queue_local_change(fabric, CHANGE_LOCAL_KEY, local);
	}
	if (facts && facts->gsi && !local_port_reads_link(local))
		set_address(fabric, own, facts->active, &facts->end);
	note_sources(fabric, own);
}

void fabric_note_local_event(struct fabric *fabric, const struct local_port *local,
			     enum local_event event)
{
	edit_local(local)->events++;
	if (event == EVENT_REREGISTER)
		note_new_sm(fabric, edit_local(local), true);
	if (local->port && (event == EVENT_UP || event == EVENT_DOWN)) {
		fabric_set_link_state(fabric, local->port,
				      event == EVENT_UP ? LINK_ACTIVE : LINK_DOWN, fabric->now);
		fabric_doubt_link(fabric, local->port);
	}
	queue_local_change(fabric, CHANGE_LOCAL_EVENT, local)->is.number = event;
}

void fabric_set_sm_activity(struct fabric *fabric, const struct local_port *local, uint32_t count)
{
	edit_local(local)->sm.activity = count;
	queue_local_change(fabric, CHANGE_SM_ACTIVITY, local);
}

void fabric_doubt_switches(struct fabric *fabric)
{
	queue_change(fabric, CHANGE_SWITCHES_DOUBTED);
}

void fabric_set_sm(struct fabric *fabric, const struct local_port *local,
		   const struct sm_info *info, usec_t asked_at)
{
	struct sm_status *sm = &edit_local(local)->sm;

	sm->asked_at = asked_at;
	if (info) {
		sm->state = info->state;
		sm->priority = info->priority;
		sm->activity = info->activity;
		sm->unread = !info->guid;
		edit_local(local)->heard_without_smi |= asked_at >= local->smi_failed_since;
	}
	if (info && info->state == SM_STATE_MASTER) {
		if (info->guid) {
			edit_local(local)->sm_guid = info->guid;
			fabric_set_sm_activity(fabric, local, info->activity);
		}
		sm->failures = 0;
		sm->silent_since = 0;
	} else if (!sm->failures++) {
		sm->silent_since = asked_at;
	}
	managers_take_master(fabric, local, info, asked_at);
}

void fabric_forget_sm_status(UNUSED struct fabric *fabric, const struct local_port *local)
{
	edit_local(local)->sm = (struct sm_status){ 0 };
}

void fabric_doubt_local_port(struct fabric *fabric, const struct local_port *local)
{
	queue_local_change(fabric, CHANGE_LOCAL_DOUBTED, local);
}

void fabric_note_sa_back(struct fabric *fabric, const struct local_port *local)
{
	queue_local_change(fabric, CHANGE_SA_BACK, local);
}
