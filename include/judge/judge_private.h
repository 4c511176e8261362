/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The inside of the judge. docs/internals/judge.md explains its four stages:
 *
 *   evidence/       what was seen, with its times; evidence.h
 *   rules/          what that means, as pure functions; cases.h and rules.h
 *   attribution.c   which finding stands for which
 *   lifecycle.c     when a finding opens, is worded anew and closes
 *
 * The files of cases/ take each kind of subject through them.
 */
#pragma once

#include "base/sparse.h"
#include "findings/findings_private.h"
#include "judge/deviation.h"
#include "judge/evidence.h"
#include "judge/rules.h"
#include "judge/wholes.h"

/* The links that a finding stands for, as FINDING_ABSORBED has them. */
struct absorbed {
	char *text;
	unsigned links;
};

struct judge {
	struct judge_source source;
	struct moment moment;
	struct findings findings;
	usec_t ran_at, saved_at, saved_wall_offset;
	bool touched, rescan;
	usec_t rescan_after;
	usec_t complete_since; /* 0 while ports are still being found */

	struct watch {
		usec_t since_earlier_run; /* judge_watched_since() of that, if it ended lately; or 0
					   */
		usec_t absence; /* how long ago it ended; 0 if that is not known */
		struct doubt_ages ages, earlier; /* now, and as the earlier run ended */
		bool saved_doubt; /* the history file has one */
		usec_t broken_at; /* when a link last proved not to have been watched, or 0 */
		usec_t configured_at;
	} watch;

	struct sparse marks; /* a byte for each port: whether it has been seen up */
	struct sparse
		trained_at; /* for each port: evidence_trained_at() of evidence that has gone */
	struct sparse evidence_of; /* a pointer for each port */
	ARRAY(struct link_evidence *) troubled;
	struct map unfound; /* evidence with no port yet, by subject_key() */
	bool evidence_unsaved;

	struct sparse mean_rates; /* for each port */
	struct root_trace *root_trace; /* NULL while no port waits */

	ARRAY(struct node_evidence *) nodes;
	struct map node_by_key;
	/* The ports of each switch and host, as lists by index. Built when first needed. */
	struct map first_member;
	uint32_t *next_member, members;
	struct chassis_table chassis; /* built with them */
	size_t tallied; /* how many of them the latest run of the rules went through */

	ARRAY(uint32_t) planes; /* during a run of the rules: those whose cables are to be judged */

	/* During a run of the rules: the subnets whose manager is silent. */
	ARRAY(struct unmanaged_subnet {
		uint64_t id;
		usec_t silent_since;
		struct absorbed waiting;
	})
	unmanaged;
	bool awaits_manager; /* one has been silent since the start, and has no finding yet */
	bool identity_in_doubt; /* a rule of identity_rules waits */
	uint32_t moved[2]; /* the ends of the cable that the latest such event was about */

	struct {
		bool exists, awaited; /* awaited: the deviations are older than the config */
		bool in_doubt; /* a rule waits */
		struct deviations deviations;
		usec_t taken_at;
		struct map by_key; /* by subject and cause */
		struct map by_port; /* those that stand for several links */
	} plan;

	/* As of the latest run of the rules. */
	struct {
		enum routes_state state;
		ARRAY(struct subject *) switches; /* with a fault, and a finding for it */
		struct map faulty, by_port; /* those, by GUID and by each port that they cut off */
	} routes;
};

static inline usec_t judge_now(const struct judge *judge)
{
	return judge->moment.now;
}

static inline void judge_set_time(struct judge *judge, usec_t now)
{
	judge->findings.now = judge->moment.now = usec_max(judge->moment.now, now);
}

/* Over such a gap between two readings, an end may restart and leave no sign of it. */
static inline bool is_long_gap(const struct judge *judge, const struct rises *rises)
{
	return rises->to - rises->from > 4 * judge->moment.settings.interval + MINUTE;
}

/* Whether all ports that there are have been seen by now, so that what is missing has gone. */
static inline bool sees_all(const struct judge *judge)
{
	return !judge->source.is_complete || judge->source.is_complete(judge->source.context);
}

/* The open finding, or NULL. */
static inline struct kept_finding *open_entry(const struct judge *judge, struct subject subject,
					      enum finding_cause cause)
{
	struct kept_finding *entry = findings_find(&judge->findings, subject, cause);

	return entry && entry->finding.open ? entry : NULL;
}

static inline const struct finding *finding_of(const struct kept_finding *entry)
{
	return entry ? &entry->finding : NULL;
}

/* --- draft.c: the names in a finding or an event */

void draft_begin(struct draft *draft, struct subject subject, enum finding_cause cause,
		 const char *name);
void draft_link(const struct judge *judge, struct draft *draft, const struct link_ends *link,
		enum finding_cause cause);
/* For the switch or host that has this port. */
void draft_node(const struct judge *judge, struct draft *draft, struct subject node, uint32_t port,
		enum finding_cause cause);
/* Makes an event about the subject, in place of a finding, and frees the texts. */
void draft_tell(struct judge *judge, struct draft *draft, struct event event, usec_t at);
/* The event with the draft's subject and texts, which it borrows. */
struct event draft_event(const struct draft *draft, struct event event);
/* Zeros for NO_PORT. */
void name_port(const struct judge *judge, uint32_t port, struct port_names *names);

/* --- attribution.c */

/* The BIT() of each cause that a link does not get while a wider finding of this one is open. */
uint32_t causes_covered_by(enum finding_cause wider);
/* Ends a link's finding, if it has one, because a wider one now stands for it. */
void attribute_to_wider(struct judge *judge, struct kept_finding *entry);
void absorbed_add(const struct judge *judge, struct absorbed *absorbed,
		  const struct link_ends *link, enum finding_cause cause);
/* The chips of a chassis come before its links. */
void absorbed_add_chip(struct absorbed *absorbed, const char *name);
/* Adds to the finding of a root of congestion its victims, and names the ports that are as full. */
void attribute_victims(const struct judge *judge, const struct root_evidence *root,
		       struct draft *draft);
/* Adds to a node's finding the links that it stands for, and the hosts that a switch cuts off. */
void attribute_links(struct judge *judge, struct draft *draft);
/* The same for several switches. The draft takes over `absorbed`. */
void attribute_links_of(struct judge *judge, struct draft *draft, const struct subject *nodes,
			size_t count, struct absorbed absorbed);

/* --- lifecycle.c */

/*
 * Takes a rule's diagnosis. `open` is the finding of that cause, or NULL. Returns whether the
 * caller must word the finding and hand it to lifecycle_report(), which frees the texts.
 */
bool lifecycle_take(struct judge *judge, struct kept_finding *open, enum finding_cause cause,
		    struct diagnosis diagnosis);
void lifecycle_report(struct judge *judge, struct draft *draft, usec_t since);
/* Ends the finding, if there is one, for a reason that no rule sees. */
void lifecycle_end(struct judge *judge, struct kept_finding *open, const char *why);
/* Whether something that was last in sight then has had its time to come back. */
bool lifecycle_is_unseen(const struct judge *judge, usec_t seen_at);
/* Ends the findings whose subjects no rule has had in sight lately. */
void lifecycle_end_unseen(struct judge *judge);
/* Whether the vendor readings behind a `module`, `ber`, `hot` or `fan` are still asked for. */
bool lifecycle_is_collected(const struct judge *judge, const struct finding *finding);

/* --- cases/ */

/* link_cases.c. Returns whether the evidence is still needed. */
bool judge_link(struct judge *judge, struct link_evidence *evidence);
/* link_summary.c. The case lacks what only its nodes and its subnet can tell. */
struct link_case link_case_of(const struct judge *judge, const struct link_evidence *evidence,
			      const struct link_ends *link);
/* Whether its counts, as they stand between two runs, may come to a finding. */
bool link_counts_are_suspect(const struct judge *judge, const struct link_evidence *evidence,
			     const struct link_ends *link);

/* node_cases.c. The first does its work at most once in a run for each node. */
void judge_node(struct judge *judge, struct node_evidence *node);
/* Each node with an open finding is judged, even if none of its links asks for that. */
void judge_nodes(struct judge *judge);

/* local_cases.c: the first comes before the links are judged, and the second after. */
void judge_look_at_managers(struct judge *judge);
void judge_locals(struct judge *judge);
/* NULL if that subnet's manager is not known to be silent. */
struct unmanaged_subnet *unmanaged_subnet(const struct judge *judge, uint64_t subnet);

/* identity_cases.c. A subnet goes by the name of the local port that speaks for it. */
void judge_identity(struct judge *judge, size_t index, const struct local_view *local);
void standby_forget(struct judge *judge, const char *subnet);
void standby_hand_over(struct judge *judge, const char *from, const char *to);

/* route_cases.c */
void judge_routes(struct judge *judge);
void routes_forget(struct judge *judge);
/* The finding of a switch through which this port of a host cannot be reached, or NULL. */
const struct finding *routes_finding_for(const struct judge *judge, uint32_t port);
/* Adds to a subnet's `sm_down` the hosts that its routes no longer reach. */
void routes_word_stale(const struct judge *judge, uint16_t sm_lid, struct draft *draft);

/* plan_cases.c */
void judge_plan(struct judge *judge);
/* As judge_wide_doubts(). */
unsigned plan_doubts(const struct judge *judge);
void plan_forget(struct judge *judge);
