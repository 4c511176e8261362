/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that a rule may see: the evidence about one subject, summed up as of one moment. A case is a
 * copy, and holds no pointer by which the evidence could be changed.
 */
#pragma once

#include "judge/judge.h"
#include "topo/congestion.h"

/* A booting host brings its links up and down again: for its firmware, and then for its driver. */
#define BOOT_SPAN (10 * MINUTE)
/* A node that is back has this long to bring up all its links. */
#define BOOT_TIME (2 * MINUTE)
/* A node that was down for this long was restarted; a link that flaps is back much sooner. */
#define REBOOT_TIME MINUTE
/* A node's links do not all fall in the same moment. */
#define TOGETHER (2 * MINUTE)
/* A reboot takes a link down as it begins, for its boot ROM, and for its driver. */
#define DROPS_OF_BOOT 3
#define DROPS_SPAN DAY
/* In intervals: how long a node must be silent to be unreachable. */
#define SILENT_FOR causes[CAUSE_UNREACHABLE].hold
/* In intervals: how long what has just come into sight may be booting with no sign of it. */
#define SIGHTED_FOR 2
/* How long waiting must be over the limit, or under it again. */
#define STALLED_FOR MINUTE
/* How long errors must keep coming fast to be critical. */
#define FAST_FOR (10 * MINUTE)
/* In intervals: how long a link must drop no packet for its partition to be sound again. */
#define VIOLATIONS_QUIET_FOR 60
/* This many restarts in a day that nothing confirms are no restarts. */
#define UNCONFIRMED_RESTARTS_MAX 3

struct moment {
	usec_t now, started_at; /* on the owner's clock */
	struct judge_settings settings;
	bool concluding; /* no more readings will come, so nothing is waited for */
};

static inline double limit_of(const struct moment *moment, enum limit limit)
{
	return moment->settings.limits.of[limit];
}

/* Whether so long has passed since then, or there is no more time to wait. */
static inline bool has_passed(const struct moment *moment, usec_t since, usec_t time)
{
	return moment->concluding || moment->now - since >= time;
}

/* The same in intervals, for something that has been so since then. 0 means that it is not so. */
static inline bool has_lasted(const struct moment *moment, usec_t since, usec_t intervals)
{
	return since && has_passed(moment, since, intervals * moment->settings.interval);
}

/* Whether something that last happened then, or never if that is 0, has not for so many intervals.
 */
static inline bool is_past(const struct moment *moment, usec_t at, usec_t intervals)
{
	return !at || has_lasted(moment, at, intervals);
}

/* The time within which both ends of a link, and the other links of their nodes, are read again. */
static inline usec_t settling_time(const struct moment *moment)
{
	return 2 * moment->settings.interval + 2 * SEC;
}

/* --- A link */

/* As it is now. Its first end is always the same one, and is its subject. */
struct link_ends {
	unsigned count; /* 1 if the peer is not known */
	uint32_t port[2];
	struct port_view end[2];
	int state; /* the worst that an end shows */
	bool lost;
};

/* What the ends show, in evidence/ends.c. */
bool end_is_failing(const struct port_view *end);
bool end_is_silent(const struct port_view *end);
/* Its node has just come to the fabric, and so is booting. */
bool end_is_new(const struct moment *moment, const struct port_view *end);
bool end_is_slow(const struct port_view *end);
/* A counter of the cable's faults is saturated, so a bad cable would go unseen. */
bool end_hides_errors(const struct port_view *end);
/* So is that of discards, and those have no finding that would say so. */
bool end_hides_faults(const struct port_view *end);
uint64_t end_count_saturated(const struct port_view *end);
/* The share of the bandwidth that so many wait ticks a second cost; 0 if that is not known. */
double end_stalled_share(const struct port_view *end, double rate);
bool end_is_judged_by_ticks(const struct moment *moment, const struct port_view *end);
/* The end at which that counter is saturated, or NULL. */
const struct port_view *link_saturated_end(const struct link_ends *link, enum counter counter);
bool link_has_duplicate(const struct link_ends *link);
/* Whether it is active, and its ends differ in MTU or virtual lanes. */
bool link_is_mismatched(const struct link_ends *link);
bool link_is_unused(const struct link_ends *link);
/* Whether it is active, and every monitored end has been counted. */
bool link_is_read(const struct link_ends *link);
/* Whether its state may come to a warning or worse. */
bool link_is_doubtful(const struct link_ends *link);
struct subject link_subject(const struct link_ends *link);

/*
 * While one of these is saturated, a bad cable would go unseen. Buffer overruns are not among them:
 * a cable that causes those causes these too, and sound adapters are found with all 4 bits set.
 */
#define CABLE_COUNTERS                                                                 \
	(BIT(C_ERR_SYM) | BIT(C_LINK_RECOVERS) | BIT(C_LINK_DOWNED) | BIT(C_ERR_RCV) | \
	 BIT(C_ERR_LOCALINTEG))

struct link_times {
	/* Since when each has been so; 0 if it is not. */
	usec_t down_since, inactive_since, silent_since, slow_since, saturated_since,
		mismatch_since;
	/* When each last was so; 0 for never. */
	usec_t known_at; /* its state was current */
	usec_t failed_at; /* an end could not be read */
	usec_t unwitnessed_at; /* both ends failed to answer */
	usec_t cut_off_at; /* no local port could reach either end */
	usec_t inactive_at; /* it was up, but not active */
	usec_t unmanaged_at; /* it waited for a subnet that had no manager */
	usec_t up_at; /* it came back */
	usec_t heard_at[2]; /* each end's node answered */
	usec_t sighted_at; /* a switch answered after a long silence, or it was down when first seen
			    */
	usec_t restarting_at; /* an end showed a sign of a restart */
};

/* The end that has been silent for long enough while the other was heard, or -1. */
int link_silent_end(const struct moment *moment, const struct link_times *times,
		    const struct link_ends *link);

enum count_kind {
	COUNT_SYMBOL,
	COUNT_CABLE,
	COUNT_DISCARDS,
	COUNT_RETRIES,
	COUNT_FEC,
	COUNT_KINDS
};

/* The time over which each is summed. */
static inline usec_t count_span(enum count_kind kind)
{
	return kind == COUNT_SYMBOL ? 2 * HOUR : HOUR;
}

/* A bit error rate is taken over at least so long, so that one burst is not mistaken for a rate. */
#define BER_SPAN HOUR
/* A finding of counts closes when its window holds no more than this part of what would open it. */
#define CLEAN_SHARE 0.1

/* What one end received while its link was up. Sums of bits may pass 64 bits. */
struct bit_sample {
	usec_t time;
	double bits, errors[BER_KINDS];
};

static inline double ber_limit(const struct moment *moment, enum ber_kind kind)
{
	return limit_of(moment, kind == BER_RAW ? LIMIT_BER_RAW : LIMIT_BER_EFFECTIVE);
}

/* Readings of PortXmitWait in a row that were over the limit. */
struct stall {
	usec_t since, until; /* since is 0 if there have been none lately */
	usec_t calm_at; /* the latest reading that was not */
	double rate;
	bool has_root;
	uint32_t root; /* the first port of the link to which its wait was last traced */
	usec_t reported_at; /* when that link last had a finding */
};

static inline bool stall_is_going_on(const struct stall *stall)
{
	return stall->since && stall->until > stall->calm_at;
}

static inline bool stall_has_lasted(const struct moment *moment, const struct stall *stall)
{
	return stall_is_going_on(stall) &&
	       (moment->concluding || stall->until - stall->since >= STALLED_FOR);
}

/* A link to which waits have been traced: its own, or those of others. */
struct root_case {
	enum root_kind kind;
	unsigned end; /* that sends */
	struct load load;
	unsigned equals, idle_uplinks; /* as in struct root */
	usec_t since;
	unsigned victims; /* the other links that wait */
	usec_t stalled_since, stalled_until; /* over all of those waits; NEVER if none is left */
	bool has_lasted; /* one of them, for STALLED_FOR */
	bool is_overdue; /* and for as long again or more, with no finding at any root */
};

/* Packets dropped for their partition, since the link was last quiet. */
struct violations {
	usec_t since, until;
	unsigned bursts; /* rises that came well apart */
	usec_t burst_at; /* the latest of those */
	uint64_t count[2];
};

/* What a link's switches and hosts are, each from best to worst. */
enum node_state {
	NODE_ALIVE,
	NODE_UNDECIDED, /* a link is down, and it is too soon to know about the others */
	NODE_OUT, /* it is down or silent */
};

struct link_case {
	const struct moment *moment;
	const struct link_ends *link;
	struct link_times times;
	uint64_t megabits; /* when it was last up */
	bool has_discards; /* that finding is open */
	enum node_state nodes; /* the worse of the two */
	bool nodes_have_power; /* each answers, here or on another link */
	bool nodes_may_flap; /* all links of one are about to prove restless */
	bool lacks_manager;

	/* Within a day, and without those that a restart explains. */
	struct {
		uint64_t counted, all; /* the second has those too that a restart may yet explain */
		usec_t first_at, last_at;
		unsigned restarts; /* that nothing confirms */
		bool awaits_confirmation; /* of a further one */
	} drops;

	struct counts_case {
		uint64_t at[2], sum;
		double rate[2];
		usec_t since; /* NEVER if there are none */
	} counts[COUNT_KINDS];
	uint64_t waiting_discards; /* that a drop nearby may yet explain */
	uint64_t waiting_errors; /* that only a restart may yet explain */
	uint64_t errors_seen; /* since the judge started */
	usec_t fast_since; /* errors have come faster than LIMIT_ERROR_RATE; or 0 */
	double bits_per_second[2], bit_error_rate; /* as the physical layer counts them, or 0 */
	struct bit_sample received[2]; /* lately; zeros unless it had many errors */
	struct stall stall[2];
	const struct root_case *root; /* or NULL */
	struct violations violations;

	struct module_case {
		const struct module *module; /* NULL unless it was read while the link was up */
		usec_t read_at;
		bool settled; /* and the link has been seen to stay up */
	} modules[2];
};

/* --- A switch or a host */

struct node_times {
	usec_t fell_at; /* when one of its links last went down */
	usec_t dropped_at; /* when one was last known to have dropped */
	usec_t back_since; /* of a node that was down: since when it has shown life, or 0 */
	usec_t booted_at; /* when it was heard again after a silence, with its counters zeroed */
};

struct node_case {
	const struct moment *moment;
	bool is_switch, booting;
	bool has_one_cable; /* it looks down, and its links are the planes of that */
	bool is_down; /* it has that finding, as of the rule before */
	bool had_time_to_boot; /* while it had that finding, or was out of sight before */
	struct node_times times;

	/* How many of its links are each of these. */
	unsigned links, sound, down, silent;
	unsigned witnessed_down; /* as read from a far end that answers, and is not our own port */
	unsigned up; /* as read since the node's last fall, and since it was last heard */
	unsigned hidden; /* behind a switch that is down, silent or booting */
	unsigned stale; /* not read since the node's last fall, from a far end that could tell */
	unsigned foreign; /* not sound, not known to be down, and wholly another shard's */
	unsigned to_lost_switch; /* down, and the switch at its far end does not answer */
	unsigned restless; /* with UNCONFIRMED_RESTARTS_MAX restarts */

	/* Whether any of them is so. */
	bool down_behind; /* hidden, and seen to be down */
	bool may_be_booting; /* down, at a switch whose counters have yet to tell */
	bool nearly_restless; /* it will be, unless a sign of a restart comes in soon */
	bool unwitnessed; /* silent, and its far end was so too until just now */
	bool local, failing, cut_off, discovered, elsewhere, ripe_silence;

	usec_t up_at; /* when the last of its links came back, and answered */
	usec_t cut_off_at; /* when no local port last had a way to a link that is seen down */
	usec_t heard_at, down_since, all_down_since, silent_since, restless_since;
	uint32_t port; /* one of its own */
	uint32_t fallen[2]; /* the ends of one that is witnessed_down */
};

/* --- The rest */

struct chassis_case {
	const struct moment *moment;
	const struct chassis *chassis;
	usec_t sick_at; /* when the rule last found it so, if its finding is open */
};

struct subnet_case {
	const struct local_view *local; /* the port that speaks for it */
	uint64_t former_manager; /* if another has just taken over, and no other port has told of
				    that */
	usec_t changed_for; /* how long that has been news */
	unsigned waiting; /* links */
};

struct identity_case {
	const struct moment *moment;
	const struct subnet_view *subnet;
	usec_t first_asked_by; /* a state that dates from before this may be older than the agent */
	struct standby_case {
		uint64_t guid; /* of the last one that the subnet had; or 0 */
		const struct manager_view *manager; /* NULL if its port claims none now */
		usec_t missing_since; /* or 0 */
		bool is_out; /* its port is down, or does not answer */
		bool may_be_booting; /* it has been so at some time since then */
	} standby;
	/* As in struct judge_source, for the words. */
	void (*name)(void *context, uint32_t port, struct port_names *names);
	void *context;
};

struct device_case {
	const char *name;
	const struct pcie_link *pcie; /* NULL unless it is present */
	usec_t missing_since; /* or 0 */
};

struct plan_case {
	const struct moment *moment;
	const struct deviation *deviation;
	usec_t lag; /* the longest that a change waits for the next comparison */
	bool awaited; /* the deviations are older than the config */
	bool arriving; /* a node at either end is bringing up its links */
};
