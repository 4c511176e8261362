/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes this host's own devices, and the subnets that its ports are on, through the four stages. */
#include <stdlib.h>
#include <string.h>

#include "judge/judge_private.h"

static bool look_local(const struct judge *judge, size_t index, struct local_view *view)
{
	*view = (struct local_view){ 0 };
	return judge->source.look_local &&
	       judge->source.look_local(judge->source.context, index, view);
}

#define LOCAL_FOREACH(view, judge) for (size_t i = 0; look_local(judge, i, view); i++)

void judge_look_at_managers(struct judge *judge)
{
	usec_t first_asked_by = judge->moment.started_at + judge->moment.settings.interval;
	struct local_view local;

	judge->awaits_manager = false;
	LOCAL_FOREACH(&local, judge) {
		struct subject subnet = subject_named(SUBJECT_SUBNET, local.name);

		if (local.sm == SM_SILENT)
			*ARRAY_ADD(judge->unmanaged) =
				(struct unmanaged_subnet){ .id = subnet.id,
							   .silent_since = local.sm_silent_since };
		if (open_entry(judge, subnet, CAUSE_SM_DOWN))
			continue;

		bool is_overdue =
			local.sm_silent_since && watch_doubt(judge, local.sm_silent_since);

		/* A later silence is watched throughout, and goes without a finding only in a
		 * handover. */
		if (local.sm_silent_since && local.sm_silent_since < first_asked_by) {
			judge->awaits_manager = true;
			if (is_overdue)
				watch_break(judge);
		}
		judge->awaits_manager |=
			local.sm == SM_UNKNOWN && judge_now(judge) < first_asked_by;
	}
}

struct unmanaged_subnet *unmanaged_subnet(const struct judge *judge, uint64_t subnet)
{
	ARRAY_FOREACH(each, judge->unmanaged)
		if (each->id == subnet)
			return each;
	return NULL;
}

/* The manager that this port last knew of, or 0. */
static uint64_t known_manager(const struct judge *judge, const struct local_view *local)
{
	const struct known_device *known_device =
		findings_find_known(&judge->findings, subject_named(SUBJECT_SUBNET, local->name));

	return known_device ? known_device->guid : 0;
}

/* Whether another port that hears this manager knew of it already, and so has told of it. */
static bool is_old_news(const struct judge *judge, uint64_t manager)
{
	struct local_view local;

	LOCAL_FOREACH(&local, judge)
		if (local.sm_guid == manager && known_manager(judge, &local) == manager)
			return true;
	return false;
}

static void judge_subnet(struct judge *judge, const struct local_view *local,
			 struct subject subject)
{
	const struct unmanaged_subnet *unmanaged = unmanaged_subnet(judge, subject.id);
	struct kept_finding *change = open_entry(judge, subject, CAUSE_SM_CHANGED);
	uint64_t former = known_manager(judge, local);
	bool answers = local->sm == SM_ANSWERS && local->sm_guid;
	struct subnet_case seen = { .local = local,
				    .changed_for =
					    change ? judge_now(judge) - change->changed_at : 0,
				    .waiting = unmanaged ? unmanaged->waiting.links : 0 };
	struct draft draft;

	if (answers && former != local->sm_guid && !is_old_news(judge, local->sm_guid))
		seen.former_manager = former;
	if (open_entry(judge, subject, CAUSE_SM_CONFLICT)) {
		/* Two masters take the ports from each other again and again. */
		attribute_to_wider(judge, change);
		seen.former_manager = 0;
	} else if (seen.former_manager) {
		/* Each change is an episode of its own. */
		lifecycle_end(judge, change, "");
	}
	for (const struct subnet_rule *rule = subnet_rules; rule->diagnose; rule++) {
		struct kept_finding *open = open_entry(judge, subject, rule->cause);
		struct diagnosis diagnosis = rule->diagnose(&seen, finding_of(open));

		if (!lifecycle_take(judge, open, rule->cause, diagnosis))
			continue;
		draft_begin(&draft, subject, rule->cause, local->name);
		draft_say(&draft, FINDING_WHERE, "subnet of %s", local->name);
		rule->word(&seen, finding_of(open), &draft);
		if (rule->cause == CAUSE_SM_DOWN)
			routes_word_stale(judge, local->sm_lid, &draft);
		if (causes_covered_by(rule->cause) && seen.waiting)
			draft_say(&draft, FINDING_ABSORBED, "%s", unmanaged->waiting.text);
		lifecycle_report(judge, &draft, diagnosis.at);
	}
	if (answers)
		findings_set_known(&judge->findings, subject, local->sm_guid, local->name);
}

/* Ends the findings of the ports that spoke for this subnet before, once this one can tell. */
static void relieve_others(struct judge *judge, const struct local_view *local,
			   struct subject subject)
{
	struct local_view other;

	LOCAL_FOREACH(&other, judge) {
		struct kept_finding *theirs =
			open_entry(judge, subject_named(SUBJECT_SUBNET, other.name), CAUSE_SM_DOWN);

		if (other.sm != SM_NOT_OURS ||
		    known_manager(judge, &other) != known_manager(judge, local))
			continue;
		if (known_manager(judge, local))
			standby_hand_over(judge, other.name, local->name);
		if (local->sm == SM_ANSWERS)
			lifecycle_take(judge, theirs, CAUSE_SM_DOWN,
				       (struct diagnosis){ .verdict = SOUND });
		else if (open_entry(judge, subject, CAUSE_SM_DOWN))
			lifecycle_end(judge, theirs, "is now watched through another port");
	}
}

static void judge_device(struct judge *judge, const struct device_case *seen)
{
	struct subject subject = subject_named(SUBJECT_DEVICE, seen->name);
	struct draft draft;

	for (const struct device_rule *rule = device_rules; rule->diagnose; rule++) {
		struct kept_finding *open = open_entry(judge, subject, rule->cause);
		struct diagnosis diagnosis = rule->diagnose(seen, finding_of(open));

		/* What was found of a device that has gone ends as no longer monitored. */
		if ((rule->cause == CAUSE_PCIE && !seen->pcie) ||
		    !lifecycle_take(judge, open, rule->cause, diagnosis))
			continue;
		draft_begin(&draft, subject, rule->cause, seen->name);
		draft.finding.local = true;
		rule->word(seen, finding_of(open), &draft);
		lifecycle_report(judge, &draft, diagnosis.at);
	}
}

enum whereabouts { PRESENT, MISSING, FORGOTTEN };

/* A device of the same GUID under a name that is new to us is the same one, renamed. */
static enum whereabouts whereabouts(const struct judge *judge,
				    const struct known_device *known_device)
{
	const struct judge_source *source = &judge->source;
	struct local_view local;
	bool renamed = false;

	LOCAL_FOREACH(&local, judge) {
		if (local.present && !strcmp(local.device, known_device->name))
			return local.ignored ? FORGOTTEN : PRESENT;
		renamed |= local.present && known_device->guid &&
			   local.node_guid == known_device->guid;
	}
	return renamed || (source->ignores_device &&
			   source->ignores_device(source->context, known_device->name))
		       ? FORGOTTEN
		       : MISSING;
}

static void look_for_device(struct judge *judge, struct known_device *known_device)
{
	enum whereabouts where = whereabouts(judge, known_device);

	if (where != MISSING)
		known_device->missing_since = 0;
	else if (!known_device->missing_since)
		known_device->missing_since = judge_now(judge);
	judge_device(judge, &(struct device_case){ .name = known_device->name,
						   .missing_since = known_device->missing_since });
	if (where == FORGOTTEN)
		findings_forget_known(&judge->findings, known_device);
}

void judge_locals(struct judge *judge)
{
	struct findings *findings = &judge->findings;
	struct local_view local;

	judge->identity_in_doubt = false;
	LOCAL_FOREACH(&local, judge) {
		struct subject subnet = subject_named(SUBJECT_SUBNET, local.name);
		struct subject device = subject_named(SUBJECT_DEVICE, local.device);

		if (local.present && local.sm != SM_NOT_OURS) {
			judge_identity(judge, i, &local);
			judge_subnet(judge, &local, subnet);
			relieve_others(judge, &local, subnet);
		} else if (local.sm_guid && is_old_news(judge, local.sm_guid)) {
			/* It may have to speak for the subnet one day. */
			findings_set_known(findings, subnet, local.sm_guid, local.name);
		}
		if (local.present && !local.ignored) {
			judge_device(judge, &(struct device_case){ .name = local.device,
								   .pcie = &local.pcie });
			if (local.in_use)
				findings_set_known(findings, device, local.node_guid, local.device);
		}
	}
	for (size_t i = findings->known_devices.count; i--;)
		if (findings->known_devices.at[i].subject.kind == SUBJECT_DEVICE)
			look_for_device(judge, &findings->known_devices.at[i]);
	ARRAY_FOREACH(subnet, judge->unmanaged)
		free(subnet->waiting.text);
	judge->unmanaged.count = 0;
}
