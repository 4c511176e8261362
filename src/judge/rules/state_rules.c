/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules about a link's state: down, unreachable, inactive, degraded and saturated. */
#include <inttypes.h>

#include "judge/rules.h"

/* In intervals. */
#define BOOT_DROP_FOR 3
#define SDR_LANE_MEGABITS 2500

/*
 * Discovery uses directed routes, so it can see a link down while neither end can be polled by LID.
 * We cannot then tell a bad cable from a dead node, so we wait.
 */
static bool is_beyond_visits(const struct link_case *seen)
{
	const struct link_ends *link = seen->link;

	for (const struct port_view *end = link->end; end < link->end + link->count; end++) {
		bool unpolled = end->cut_off || end->reach >= REACH_FAILING;

		if (!end->is_discovered || end->is_local || !unpolled)
			return false;
	}
	return !seen->moment->concluding;
}

static bool is_booting(const struct link_case *seen)
{
	return seen->times.restarting_at &&
	       !has_passed(seen->moment, seen->times.restarting_at, BOOT_TIME);
}

static struct diagnosis diagnose_down(const struct link_case *seen,
				      UNUSED const struct finding *open)
{
	/* What has just come into sight may be booting, which only the next readings will show. */
	bool is_known = is_past(seen->moment, seen->times.sighted_at, SIGHTED_FOR);
	/* A node that is booting takes its link down once more, as its driver loads. */
	bool may_be_driver = is_booting(seen) &&
			     !has_lasted(seen->moment, seen->times.down_since, BOOT_DROP_FOR);

	if (seen->link->state > STATE_DOWN)
		return (struct diagnosis){ .verdict = SOUND, .at = seen->times.up_at };
	if (!is_known || may_be_driver)
		return (struct diagnosis){ .verdict = CANNOT_TELL };
	if (seen->link->state == STATE_DOWN && seen->nodes == NODE_ALIVE && !is_beyond_visits(seen))
		return (struct diagnosis){ .verdict = SICK, .at = seen->times.down_since };
	return (struct diagnosis){ .verdict = CANNOT_TELL };
}

static void word_down(const struct link_case *seen, UNUSED const struct finding *open,
		      struct draft *draft)
{
	draft_say(draft, FINDING_WHAT, "the link is down");
	if (!seen->nodes_have_power)
		draft_say(draft, FINDING_ADVICE, "check that both ends have power, then the cable");
}

static bool is_heard(const struct port_view *end)
{
	return end->role <= PORT_ELSEWHERE || end->reach == REACH_ANSWERS ||
	       (end->is_local && end->reach == REACH_UNKNOWN);
}

static struct diagnosis diagnose_unreachable(const struct link_case *seen,
					     UNUSED const struct finding *open)
{
	const struct link_ends *link = seen->link;
	const struct port_view *end = link->end;
	usec_t since = seen->times.silent_since;
	/* Discovery has probed it several times by then, so one more interval is enough. */
	bool mute = end->mute_peer && end->state > STATE_DOWN && has_lasted(seen->moment, since, 1);
	/* A far end that discovery has not met may still be mute, even if no probe has failed yet.
	 */
	bool all_met = link->count == 2 || !end->is_discovered;
	bool all_heard = all_met && is_heard(end) && is_heard(end + 1);

	if (link->state == STATE_DOWN || (link->state && !since && all_heard))
		return (struct diagnosis){ .verdict = SOUND };
	if (link_silent_end(seen->moment, &seen->times, link) >= 0 ||
	    (mute && is_past(seen->moment, end->timed_out_at, SILENT_FOR)))
		return (struct diagnosis){ .verdict = SICK, .at = since, .held = true };
	return (struct diagnosis){ .verdict = CANNOT_TELL };
}

static void word_unreachable(const struct link_case *seen, UNUSED const struct finding *open,
			     struct draft *draft)
{
	int silent = link_silent_end(seen->moment, &seen->times, seen->link);

	draft->finding.amount[silent <= 0] = 0;
	if (silent < 0) {
		draft_say(draft, FINDING_WHAT,
			  "the link is up, but its other end has never answered");
		draft_say(
			draft, FINDING_ADVICE,
			"follow the cable, and restart what it leads to; if that has an M_Key, give the agent the key");
	} else {
		draft_say(draft, FINDING_WHAT, "no answer from %s", draft_place(draft));
		draft_say(draft, FINDING_ADVICE,
			  seen->link->state == STATE_ACTIVE
				  ? "the link is up, so see whether that node has hung"
				  : "see the agent's log for the cause");
	}
}

static struct diagnosis diagnose_inactive(const struct link_case *seen,
					  UNUSED const struct finding *open)
{
	if (seen->link->state && seen->link->state != STATE_UP)
		return (struct diagnosis){ .verdict = SOUND };
	/* A manager that is back needs time for the links that have waited for it. */
	if (seen->times.inactive_since && !seen->lacks_manager &&
	    is_past(seen->moment, seen->times.unmanaged_at, 1))
		return (struct diagnosis){ .verdict = SICK, .at = seen->times.inactive_since };
	return (struct diagnosis){ .verdict = CANNOT_TELL };
}

static void word_inactive(UNUSED const struct link_case *seen, UNUSED const struct finding *open,
			  struct draft *draft)
{
	draft_say(draft, FINDING_WHAT, "the link is up, but no subnet manager has made it active");
}

static struct diagnosis diagnose_degraded(const struct link_case *seen,
					  UNUSED const struct finding *open)
{
	const struct link_ends *link = seen->link;
	const struct port_view *slow = &link->end[!end_is_slow(link->end)];
	/* A boot ROM may hold the link at SDR until the driver takes over. */
	bool booting =
		is_booting(seen) &&
		(!slow->lanes || slow->megabits <= (uint64_t)slow->lanes * SDR_LANE_MEGABITS);

	if (seen->times.slow_since)
		return (struct diagnosis){ .verdict = booting ? CANNOT_TELL : SICK,
					   .at = seen->times.slow_since };
	for (unsigned i = 0; i < link->count; i++)
		if (link->end[i].bandwidth && link->end[i].expected && link_is_read(link))
			return (struct diagnosis){ .verdict = SOUND };
	return (struct diagnosis){ .verdict = CANNOT_TELL };
}

static void word_degraded(const struct link_case *seen, UNUSED const struct finding *open,
			  struct draft *draft)
{
	const struct port_view *ends = seen->link->end, *end = &ends[!end_is_slow(ends)];
	double ratio = (double)end->expected / (double)end->bandwidth;
	double gigabits = (double)end->megabits / 1000;

	for (unsigned i = 0; i < 2; i++)
		draft->finding.amount[i] = end_is_slow(&ends[i]) ? ratio : 0;
	draft_say(draft, FINDING_WHAT, "runs at %s%g Gb/s, %.0f%% of what it should",
		  end->lanes && end->generation
			  ? words_format("%ux %.8s, ", end->lanes, end->generation).text
			  : "",
		  gigabits, 100 / ratio);
	draft_say(draft, FINDING_ADVICE, "%s; if this is meant, add \"expect %s %g\" to the config",
		  causes[CAUSE_DEGRADED].remedy, draft->names->port, gigabits);
}

/* The finding about discards tells of their counter itself. */
static bool hides(const struct link_case *seen, unsigned end)
{
	return (seen->has_discards ? end_hides_errors : end_hides_faults)(&seen->link->end[end]);
}

static struct diagnosis diagnose_saturated(const struct link_case *seen, const struct finding *open)
{
	bool warned = open && open->severity == SEVERITY_WARNING, read = link_is_read(seen->link);
	bool warns = hides(seen, 0) || hides(seen, 1);

	/* The counter that made it a warning may be at an end that has not been read. */
	if (warned && !read && !warns)
		return (struct diagnosis){ .verdict = CANNOT_TELL };
	if (seen->times.saturated_since)
		return (struct diagnosis){ .verdict = SICK,
					   .at = seen->times.saturated_since,
					   .worse = warns && !warned };
	return (struct diagnosis){ .verdict = read ? SOUND : CANNOT_TELL };
}

/* As perfquery calls it. */
static const char *saturated_name(const struct port_view *end)
{
	static const char *const names[COUNTERS_MAIN] = {
		"SymbolErrorCounter",
		"LinkErrorRecoveryCounter",
		"LinkDownedCounter",
		"PortRcvErrors",
		"PortRcvRemotePhysicalErrors",
		"PortRcvSwitchRelayErrors",
		"PortXmitDiscards",
		"PortXmitConstraintErrors",
		"PortRcvConstraintErrors",
		"LocalLinkIntegrityErrors",
		"ExcessiveBufferOverrunErrors",
		"VL15Dropped",
		"PortXmitData",
		"PortRcvData",
		"PortXmitPkts",
		"PortRcvPkts",
		"PortXmitWait",
		"QP1Dropped",
		"PortUnicastXmitPkts",
		"PortUnicastRcvPkts",
		"PortMulticastXmitPkts",
		"PortMulticastRcvPkts",
	};
	uint32_t set = end->saturated;

	/* The worst is named. */
	if (end_hides_errors(end))
		set &= CABLE_COUNTERS;
	else if (end_hides_faults(end))
		set &= BIT(C_XMT_DISCARDS);
	if (set && __builtin_ctz(set) < COUNTERS_MAIN)
		return names[__builtin_ctz(set)];
	return end->saturated_fec ? "an FEC counter" : "a counter";
}

struct words words_of_clearing(const struct port_view *end)
{
	/* The agent never resets the FEC counters, and perfquery does only when asked for them. */
	bool fec = end->saturated_fec && !(end->saturated & CABLE_COUNTERS);

	if (end->clear == CLEAR_NEVER)
		return words_format(
			"sysfs cannot clear it, but the next reboot or driver reload will");
	return words_format("%sclear it with \"perfquery %s-R -G 0x%016" PRIx64 " %u\"",
			    end->clear == CLEAR_BY_RESET_ALL && !fec
				    ? "add \"reset all\" to the config, or "
				    : "",
			    fec ? "-T " : "", end->guid, end->number);
}

static void word_saturated(const struct link_case *seen, UNUSED const struct finding *open,
			   struct draft *draft)
{
	const struct port_view *end = seen->link->end;
	bool of_cable = end_hides_errors(end) || end_hides_errors(end + 1),
	     any = hides(seen, 0) || hides(seen, 1);
	unsigned worse = of_cable ? !end_hides_errors(end)
			 : any	  ? !hides(seen, 0)
				  : !end_count_saturated(end);
	uint64_t more = end_count_saturated(end) + end_count_saturated(end + 1) - 1;

	draft->finding.severity = any ? SEVERITY_WARNING : SEVERITY_NOTE;
	/* Other hosts cause discards, so those must not drain this one. */
	draft->finding.local &= of_cable || !any;
	for (unsigned i = 0; i < 2; i++)
		draft->finding.amount[i] = (double)end_count_saturated(&end[i]);
	draft_say(draft, FINDING_WHAT, "%s at %s is stuck at its maximum%s%s%s",
		  saturated_name(&end[worse]), draft->names[worse].shown_port,
		  more ? ", with " : "", more ? words_count(more, "other").text : "",
		  of_cable ? ", which hides new errors"
		  : any	   ? ", which hides new discards"
			   : "");
	draft_say(draft, FINDING_ADVICE, "%s", words_of_clearing(&end[worse]).text);
}

const struct link_rule state_rules[] = {
	{ CAUSE_DOWN, diagnose_down, word_down },
	{ CAUSE_UNREACHABLE, diagnose_unreachable, word_unreachable },
	{ CAUSE_INACTIVE, diagnose_inactive, word_inactive },
	{ CAUSE_DEGRADED, diagnose_degraded, word_degraded },
	{ CAUSE_SATURATED, diagnose_saturated, word_saturated },
	{ 0 },
};
