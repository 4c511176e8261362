/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The judge's first stage: what was seen of each link and node, and when. It comes by way of
 * judge_private.h, so no rule can reach it. A rule gets a case, which is made from it.
 */
#pragma once

#include "base/mem.h"
#include "judge/cases.h"
#include "judge/recent_counts.h"

/* A loose plug looks like one that was pulled on purpose, so only so many in a day are excused. */
#define INTENDED_DROPS_MAX 3

struct drop {
	usec_t at;
	usec_t back_at; /* 0 while the link is still down */
	uint64_t count;
	bool settled; /* no restart was found to explain it, so it counts */
	bool asked[2], intended; /* each end's firmware; and by the word of either */
};

/* An outage that looked like a reboot, by its length or by its company, with no other sign of one.
 */
struct presumed_restart {
	usec_t at, back_at;
	bool settled; /* there has been time for a sign */
};

/* Counts that wait until it is known what else happened at the time. */
struct held_counts {
	usec_t from, to; /* 0 if there are none */
	uint64_t count[2];
};

/* The evidence about one link. It exists only while there is some. */
struct link_evidence {
	struct subject subject;
	uint32_t port; /* of its first end; NO_PORT if restored, and not found yet */
	usec_t seen_at; /* when it was last a link to judge */
	usec_t saved_at;
	bool unsaved, urgent; /* urgent: it is saved at once, not within a minute */

	struct link_times times;
	uint64_t megabits; /* when it was last up */

	/* A drop may be seen in the state, and counted by either end. Each is a running count. */
	uint64_t seen_drops, counted_drops[2], known_drops;
	usec_t dropped_at;
	usec_t earlier_change_at; /* when an earlier run last saw it down or come up, or 0 */
	ARRAY(struct drop) drops;
	ARRAY(struct presumed_restart) restarts;
	usec_t cleared_from, cleared_to; /* between which an end's counters were last zeroed */
	usec_t confirmed_at; /* of the latest sign that an end restarted */
	usec_t restarted_at, excused_until; /* the latest restart, and the end of its excuse */
	uint64_t excused_drops; /* since that excuse began */
	usec_t intended_at[INTENDED_DROPS_MAX]; /* drops excused as such, the newest first; or 0 */

	struct recent_counts (*counts)[2]; /* by kind and end; NULL until there are any */
	struct held_counts discards[2]; /* the older first */
	struct held_counts training[COUNT_CABLE + 1]; /* errors that came with a drop */
	uint64_t training_drops;
	uint64_t errors_seen;
	usec_t fast_since;
	struct stall stall[2];
	struct root_evidence {
		struct root_case seen;
		uint32_t equal[ROOT_EQUALS_MAX];
		ARRAY(uint32_t) victims; /* the first port of each */
	} * root; /* NULL unless it is a root of congestion */
	struct violations violations;
	usec_t reread_at; /* when both ends were last asked for, to confirm a state */

	struct bit_errors {
		struct bit_rises waiting[2]; /* to see that the link stayed up; the older first */
		struct recent_counts counted;
		double bits_per_second, ratio; /* of the latest reading that had errors */
	} * bit_errors; /* for each end; NULL until there are any */
	struct bit_window {
		struct bit_sample older, newer; /* the newer becomes the older after BER_SPAN */
		usec_t read_at; /* 0 if it is empty */
	} * bit_windows; /* for each end; NULL unless one has many errors */
	struct module_case modules[2];
	usec_t replaced_at;
	uint64_t new_serial; /* its hash */

	/* Counts that no event carries yet. */
	uint64_t unreported_drops, unreported_errors;
	uint64_t judged_errors; /* of those, the ones that the rules have seen */
	usec_t unreported_since; /* the earliest that one of them may have come; or 0 */
	usec_t unreported_at, outage, reported_at;
	unsigned events_sent; /* since the link was last quiet for long */
	uint64_t reported; /* the drops and errors in those */

	/* What the later stages made of it in their latest run, for the link's standing. */
	bool in_doubt, unmanaged;
	bool unweighed; /* counts have come in since */
	usec_t covered_at; /* when the finding of a node last stood for it */
	usec_t sick_at; /* when a finding last stood for it, here or in another shard */
	usec_t doubtful_since; /* its state has been bad or unknown, with no finding; or 0 */
	usec_t flapping_at; /* when that finding last opened, if since the agent started */
	struct plane_evidence {
		bool answers; /* it is a plane, and its state is for its cable's finding to tell */
		bool is_out, has_power; /* as the rule `down` sees it */
		/* The links under which its cable's findings are kept. An id of 0 is none. */
		struct subject outage, flapping;
		enum finding_cause outage_cause;
	} plane;
};

/* A switch or a host, of which a link is in trouble. */
struct node_evidence {
	struct subject subject;
	usec_t used_at;
	struct node_times times;
	usec_t missed_from; /* of a node that is down: when it first failed to be heard, or 0 */
	usec_t restarted_at;

	/* What the later stages made of it in their latest run. */
	usec_t judged_at;
	enum node_state state;
	bool has_sound_link, may_flap;
	uint32_t covered; /* the BIT() of each cause for which its findings stand */
	/* PART_WAITING: the chip is down, and it is too soon to know about the rest of its chassis.
	 */
	enum part { PART_ALONE, PART_WAITING, PART_ABSORBED } part;
	struct subject chassis; /* whose finding last stood for it; the id is 0 if none has */
	usec_t chips_judged_at; /* if this is about a chassis */
};

/* --- link_table.c */

/* False if the port is no end of a link that this judge answers for. */
bool link_look(const struct judge *judge, uint32_t port, struct link_ends *link);
/* The same, but false also for another shard's link. */
static inline bool link_look_at_own(const struct judge *judge, uint32_t port,
				    struct link_ends *link)
{
	return link_look(judge, port, link) && link->end->role > PORT_ELSEWHERE;
}
/*
 * Both ends of a link show its state, so of two shards only one answers for that: the one whose end
 * would be the subject without shards. The other judges no more than its own end's counters.
 */
bool link_state_is_elsewhere(const struct judge *judge, const struct link_ends *link);
/* The same for drops. Those of a host's link are for its shard, which alone sees it reboot. */
bool link_drops_are_elsewhere(const struct judge *judge, const struct link_ends *link);
/* Whether its state is bad, and is another shard's to report. Our own end's silence is not. */
bool link_is_left_to_shard(const struct judge *judge, const struct link_ends *link);
struct link_evidence *evidence_find(const struct judge *judge, const struct link_ends *link);
/* The same, by the link's first port. */
struct link_evidence *evidence_at(const struct judge *judge, uint32_t port);
struct link_evidence *evidence_get(struct judge *judge, const struct link_ends *link);
/* For a subject that is known from the history file alone. */
struct link_evidence *evidence_restore(struct judge *judge, struct subject subject);
/* Gives restored evidence its port, where that is known by now. */
void evidence_resolve(struct judge *judge);
/* Until when the link last dropped, trained or was excused, however long ago; or 0. */
usec_t evidence_trained_at(const struct judge *judge, const struct link_evidence *evidence);
void evidence_remove(struct judge *judge, size_t index);
/* Drops all evidence of counts. */
void evidence_forget(struct judge *judge, struct link_evidence *evidence);
/* Drops the evidence for that cause alone. */
void evidence_forget_cause(struct judge *judge, struct link_evidence *evidence,
			   enum finding_cause cause);
void evidence_mark_unsaved(struct judge *judge, struct link_evidence *evidence, bool urgent);

/* --- node_table.c */

/* The switch or host that an end belongs to. False if there is none. */
bool node_subject(const struct port_view *end, struct subject *subject);
/* Finds its evidence, or begins it. */
struct node_evidence *node_evidence_get(struct judge *judge, struct subject subject);
/* The same for the node that an end belongs to; NULL if there is none. */
struct node_evidence *node_evidence_at(struct judge *judge, const struct port_view *end);
/* Frees the evidence that nothing has asked for lately. */
void node_evidence_prune(struct judge *judge);
/* Whether it has just restarted, and may not have brought up all its links yet. */
bool node_is_booting(const struct judge *judge, const struct node_evidence *node);
bool end_is_booting(const struct judge *judge, const struct port_view *end);
/* Whether the end is a switch's, and that has the finding that it is down or silent. */
bool end_is_of_lost_switch(const struct judge *judge, const struct port_view *end);
/* The ports of a switch or host, ending in NO_PORT. */
uint32_t member_first(struct judge *judge, struct subject subject);
#define MEMBER_FOREACH(port, judge, subject)                                \
	for (uint32_t port = member_first(judge, subject); port != NO_PORT; \
	     port = (judge)->next_member[port])
/* False if the port has no cable. Else *own is its end of the link. */
bool member_look(const struct judge *judge, uint32_t port, struct link_ends *link, unsigned *own);
/* Builds the lists of ports and the table of chassis, unless they are there. */
void members_know(struct judge *judge);
void members_forget(struct judge *judge);

/* --- node_tally.c */

/* Sums up what the node's links show. */
void node_tally(struct judge *judge, struct node_evidence *node, struct node_case *seen);
/* Notes when a node that is down comes back, and that a long outage was a restart. */
void node_follow(struct judge *judge, struct node_evidence *node, struct node_case *seen,
		 bool looks_down);
bool node_is_plainly_alive(struct judge *judge, const struct node_evidence *node);

/* --- coverage.c */

/* What a run leaves open when it ends, each as a length of time; or 0. */
struct doubt_ages {
	usec_t doubt; /* the oldest that has no finding */
	usec_t unchecked; /* since an earlier run stopped, while this one has yet to read all */
};

/* Takes over from an earlier run, which had watched since that wall time. */
void watch_resume(struct judge *judge, usec_t since, struct doubt_ages earlier, usec_t absence);
/* Before each run of the rules. */
void watch_begin_run(struct judge *judge);
/*
 * Something has been bad or unknown since then, and has no finding. Returns whether that may have
 * gone on for so long that a fault would have had one.
 */
bool watch_doubt(struct judge *judge, usec_t since);
/* Nothing before this moment counts as watched. */
void watch_break(struct judge *judge);
/* For each reading of the error counters. */
void watch_note_reading(struct judge *judge, uint32_t port, const struct rises *rises);
/* After each run of the link's rules. `reported`: a finding stands for it. */
void watch_follow(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link,
		  bool reported);
/* The part of the rises that is evidence. That is all, unless they span a restart or a long gap. */
struct rises watch_bridge(struct judge *judge, struct link_evidence *evidence,
			  const struct link_ends *link, unsigned end, const struct rises *rises);

/* --- link_states.c */

/* Whether its state may come to any finding at all. */
bool link_is_in_trouble(const struct judge *judge, const struct link_ends *link);
/* Notes when each state began and ended. */
void link_follow(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link);
/* Has both ends read soon. Only for a source that can do that. */
void link_read_again(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link);
/* Whether its state has only just been read. If not, this asks for a new reading. */
bool link_state_is_fresh(struct judge *judge, struct link_evidence *evidence,
			 const struct link_ends *link);

/* --- drops.c */

/* The drop from which the link has yet to come back, or NULL. */
static inline struct drop *drop_going_on(const struct link_evidence *evidence)
{
	struct drop *last =
		evidence->drops.count ? &evidence->drops.at[evidence->drops.count - 1] : NULL;

	return last && !last->back_at ? last : NULL;
}
/* The link was seen up, and is now seen down; and the other way round. */
void drops_note_down(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link);
void drops_note_up(struct judge *judge, struct link_evidence *evidence,
		   const struct link_ends *link);
void drops_take(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link,
		unsigned end, const struct rises *rises);
/* Decides which drops count. Returns whether any evidence is left. */
bool drops_settle(struct judge *judge, struct link_evidence *evidence,
		  const struct link_ends *link);
void drops_sum_up(const struct link_evidence *evidence, struct link_case *seen);

/* --- intended_drops.c */

/* Takes settled drops that were intended off the list. Returns whether any evidence is left. */
bool intended_drops_settle(struct judge *judge, struct link_evidence *evidence,
			   const struct link_ends *link);

/* --- restarts.c */

/* An end restarted at that time, so drops from just before until well after are no fault. */
void drops_excuse(struct judge *judge, struct link_evidence *evidence, usec_t at);
/* The same, where it only looks as if one did. */
void restart_presume(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link, usec_t at);
/* Either, for each link of the node. */
void restart_of_node(struct judge *judge, struct node_evidence *node, usec_t at, bool confirmed);
/* Takes the sign of a restart, whether or not there is a drop for it to excuse. */
void restart_confirm(struct judge *judge, struct link_evidence *evidence, usec_t at);
/* Whether a restart explains the drop, which is then taken off the list. */
bool restart_explains(struct judge *judge, struct link_evidence *evidence,
		      const struct link_ends *link, struct drop drop);
void restarts_settle(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link);
unsigned restarts_unconfirmed(const struct link_evidence *evidence);

/* --- waits.c */

/* Of every port, since a full one shows no wait, and so has no evidence. In counts a second. */
struct mean_rates {
	float bytes, ticks;
	bool has_bytes, has_ticks;
	bool has_stall; /* as of its latest reading */
};

/* Returns whether the reading could begin, prolong or end a stall. */
bool waits_note_rate(struct judge *judge, uint32_t port, const struct rises *rises);
bool port_is_stalled(const struct judge *judge, const struct port_view *end,
		     const struct rises *rises);
void waits_take(struct judge *judge, struct stall *stall, uint32_t port,
		const struct port_view *end, const struct rises *rises);
/* Ends the stalls that are over. Returns whether any evidence is left. */
bool waits_settle(const struct judge *judge, struct link_evidence *evidence);

/* --- roots.c */

/* Before the links are judged: traces the waits if that is due, and sums up each root's victims. */
void roots_follow(struct judge *judge);
/* The open finding of a root to which the link's waits lead, or NULL. */
const struct finding *roots_finding_for(const struct judge *judge,
					const struct link_evidence *victim);
void roots_forget(struct link_evidence *evidence);

/* --- root_trace.c */

void root_trace_run(struct judge *judge);
/* The next trace must build its graph anew. */
void root_trace_doubt_cabling(struct judge *judge);
void root_trace_end(struct judge *judge);

/* --- counts.c */

void counts_take(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link,
		 unsigned end, const struct rises *rises);
/* Decides which of the held counts count. Returns whether any evidence is left. */
bool counts_settle(struct judge *judge, struct link_evidence *evidence,
		   const struct link_ends *link);
void counts_sum_up(const struct judge *judge, const struct link_evidence *evidence,
		   struct link_case *seen);

/* --- count_events.c: drops and errors go into the history even when they are too few for a
 * finding. */

/* Some of the counts that the next event will carry may have come as early as this. */
void counts_date(struct link_evidence *evidence, usec_t since);
void counts_tell(struct judge *judge, struct link_evidence *evidence, const struct link_ends *link);

/* --- bit_errors.c */

/*
 * Takes in the end's waiting reading, if it is time. Returns how many of its symbol errors are not
 * among the `known` that the window holds already, and sets *from to when they began.
 */
uint64_t bit_errors_settle(struct judge *judge, struct link_evidence *evidence, unsigned end,
			   uint64_t known, usec_t *from);
bool bit_errors_wait(const struct link_evidence *evidence);
/* The worse end's rate when last it had errors, if those are still in the window; else 0. */
double bit_error_rate(const struct judge *judge, const struct link_evidence *evidence);

/* --- bit_windows.c */

/* Whether the end has a window, or the reading has errors enough to begin one. */
bool bit_window_wants(const struct judge *judge, const struct link_evidence *evidence, unsigned end,
		      const struct bit_rises *rises);
void bit_window_add(struct judge *judge, struct link_evidence *evidence, unsigned end,
		    const struct bit_rises *rises);
/* Begins it if there is none. */
struct bit_window *bit_window_of(struct link_evidence *evidence, unsigned end);
struct bit_sample bit_window_sum(const struct link_evidence *evidence, unsigned end);
/* Returns whether any evidence is left. */
bool bit_windows_settle(struct judge *judge, struct link_evidence *evidence);

/* --- settings.c */

void violations_take(struct judge *judge, struct link_evidence *evidence, unsigned end,
		     const struct rises *rises);
/* Returns whether any evidence is left. */
bool settings_settle(struct judge *judge, struct link_evidence *evidence,
		     const struct link_ends *link);

/* --- module_readings.c */

/* Decides which readings can be trusted. Returns whether the evidence is still needed. */
bool modules_settle(const struct judge *judge, struct link_evidence *evidence,
		    const struct link_ends *link);
