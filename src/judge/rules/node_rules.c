/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rules about a whole switch or host. Links are read at different times, so the finding of the
 * first link to fall has to wait until it is known whether the others have followed.
 */
#include "judge/rules.h"

/* In intervals. A host that shuts down takes its adapters down one after another. */
#define HOST_FALLS_WITHIN 2
/* Less than the patience of its links, so that those of a dead switch get no findings meanwhile. */
#define REROUTE_TIME (3 * SEC)

bool node_is_out_of_patience(const struct moment *moment, const struct node_times *times)
{
	return has_passed(moment, times->fell_at, 3 * moment->settings.interval + 5 * SEC);
}

static bool is_patient(const struct node_case *seen)
{
	return !node_is_out_of_patience(seen->moment, &seen->times);
}

bool node_looks_down(const struct node_case *seen)
{
	const struct moment *moment = seen->moment;
	usec_t fell_at = seen->times.fell_at;
	usec_t changed_at = usec_max(usec_max(fell_at, seen->all_down_since),
				     usec_max(seen->heard_at, seen->cut_off_at));

	if (!seen->discovered || seen->local || !seen->witnessed_down)
		return false;
	/* It may be only our way to the node that is cut, so its other neighbours must speak too.
	 */
	if (seen->stale && (seen->cut_off || is_patient(seen)))
		return false;
	if (seen->may_be_booting && is_patient(seen))
		return false;
	/* What is out of sight may come into it with the next round of readings. */
	if (seen->hidden && !has_passed(moment, changed_at, moment->settings.interval + 2 * SEC))
		return false;
	if (!seen->is_switch)
		return seen->down + seen->hidden == seen->links;
	/* A sound switch is silent too, until the subnet manager has routed around a lost link. */
	if (seen->down < seen->links && !has_passed(moment, fell_at, REROUTE_TIME))
		return false;

	/* Of a switch, only the links that lead towards us can be seen to be down. */
	bool lifeless = !seen->up && seen->heard_at <= fell_at;

	/* Another shard's switch is not polled. But after a drop, a walk soon hears it if it lives.
	 */
	bool unheard = seen->elsewhere && seen->times.dropped_at && !is_patient(seen);

	return lifeless && (seen->failing || unheard);
}

bool node_is_undecided(const struct node_case *seen)
{
	usec_t grace = seen->is_switch ? 0 : HOST_FALLS_WITHIN * seen->moment->settings.interval;
	bool heard_since = seen->heard_at > seen->times.fell_at + grace;
	bool only_out_of_reach = seen->cut_off && !seen->witnessed_down;
	bool is_out_of_sight =
		seen->failing && has_lasted(seen->moment, seen->heard_at, SILENT_FOR);

	if (seen->local)
		return false;
	if (seen->booting && (seen->down || seen->down_behind))
		return true;
	/* It fell silent after the link went down, so it may be dead as well. */
	if (seen->is_switch && seen->witnessed_down && is_out_of_sight)
		return true;
	if (!is_patient(seen))
		return false;
	if (seen->may_be_booting)
		return true;
	return seen->down && seen->discovered && !(heard_since || only_out_of_reach);
}

struct diagnosis diagnose_node_down(const struct node_case *seen, UNUSED const struct finding *open)
{
	usec_t back_since = seen->times.back_since;
	bool may_have_booted = !seen->is_switch || seen->had_time_to_boot || seen->booting;
	bool rest_is_lost = seen->sound + seen->foreign + seen->to_lost_switch >= seen->links;
	/* A switch that only lost its way to us must not go on standing for a dead neighbour. */
	usec_t grace = !may_have_booted && rest_is_lost ? settling_time(seen->moment) : BOOT_TIME;

	/* A link that was down long before does not date the node's fault. */
	if (node_looks_down(seen))
		return (struct diagnosis){ .verdict = SICK,
					   .at = seen->all_down_since - seen->down_since < BOOT_TIME
							 ? seen->down_since
							 : seen->all_down_since };
	/* It has stood for each link that came back late, which so has no finding of its own. */
	if (back_since && seen->sound + seen->foreign == seen->links)
		return (struct diagnosis){ .verdict = SOUND,
					   .at = usec_max(back_since, seen->up_at) };
	if (back_since && has_passed(seen->moment, back_since, grace))
		return (struct diagnosis){ .verdict = SOUND };
	return (struct diagnosis){ .verdict = CANNOT_TELL };
}

static void word_down(const struct node_case *seen, UNUSED const struct finding *open,
		      struct draft *draft)
{
	if ((seen->down == 1 || seen->has_one_cable) && !seen->hidden) {
		draft_say(draft, FINDING_WHAT, "is off, or its only %s is out (%s <-> %s)",
			  seen->is_switch ? "uplink" : "cable", draft->names[0].shown_port,
			  draft->names[1].shown_port);
		draft_say(draft, FINDING_ADVICE, "check its power, then that cable");
	} else if (seen->is_switch) {
		draft_say(draft, FINDING_WHAT, "the switch is down, with its %s",
			  words_count(seen->links, "link").text);
	} else if (seen->hidden) {
		draft_say(draft, FINDING_WHAT,
			  "may be off: %u of its %u links %s down, and the rest out of sight",
			  seen->down, seen->links, seen->down == 1 ? "is" : "are");
		draft_say(draft, FINDING_ADVICE, "check its power, then its cables");
	} else {
		draft_say(draft, FINDING_WHAT, "is off or rebooting: its %u links are down",
			  seen->links);
	}
}

static struct diagnosis diagnose_silent(const struct node_case *seen,
					UNUSED const struct finding *open)
{
	/* A node of one link, or one silent adapter, is left to the link's rule, which names both
	 * ends. */
	unsigned signs = seen->is_switch ? seen->links : seen->silent;
	bool all_silent = signs > 1 && seen->silent + seen->down == seen->links;
	/* So is a host whose other adapters may be silent only because their switch is, or just
	 * was. */
	bool excused = !seen->is_switch && (seen->hidden || seen->unwitnessed);
	bool ripe = seen->ripe_silence && is_past(seen->moment, seen->heard_at, SILENT_FOR);

	if (seen->is_down)
		return (struct diagnosis){ .verdict = SOUND };
	if (all_silent && ripe && !excused)
		return (struct diagnosis){ .verdict = SICK,
					   .at = seen->silent_since,
					   .held = true };
	return (struct diagnosis){ .verdict = seen->sound && seen->heard_at ? SOUND : CANNOT_TELL };
}

static void word_silent(const struct node_case *seen, UNUSED const struct finding *open,
			struct draft *draft)
{
	draft_say(draft, FINDING_WHAT, "does not answer on any of its %u links", seen->links);
}

bool node_may_flap(const struct node_case *seen)
{
	return seen->nearly_restless && seen->sound == seen->links;
}

static struct diagnosis diagnose_flapping(const struct node_case *seen,
					  UNUSED const struct finding *open)
{
	if (seen->links > 1 && seen->restless == seen->links)
		return (struct diagnosis){ .verdict = SICK, .at = seen->restless_since };
	return (struct diagnosis){ .verdict =
					   seen->sound && !seen->restless ? SOUND : CANNOT_TELL };
}

static void word_flapping(const struct node_case *seen, UNUSED const struct finding *open,
			  struct draft *draft)
{
	draft->evident_at = seen->moment->now;
	draft_say(
		draft, FINDING_WHAT,
		"all its %u links dropped together %d times or more within 24 h, but no counter was cleared as by a reboot",
		seen->links, UNCONFIRMED_RESTARTS_MAX);
	draft_say(
		draft, FINDING_ADVICE,
		seen->is_switch
			? "see the switch's log, and check its power"
			: "see its kernel's log for resets of the adapters, and check any cable that they share");
}

const struct node_rule switch_rules[] = {
	{ CAUSE_SWITCH_DOWN, diagnose_node_down, word_down },
	{ CAUSE_UNREACHABLE, diagnose_silent, word_silent },
	{ CAUSE_FLAPPING, diagnose_flapping, word_flapping },
	{ 0 },
};

const struct node_rule host_rules[] = {
	{ CAUSE_HOST_DOWN, diagnose_node_down, word_down },
	{ CAUSE_UNREACHABLE, diagnose_silent, word_silent },
	{ CAUSE_FLAPPING, diagnose_flapping, word_flapping },
	{ 0 },
};
