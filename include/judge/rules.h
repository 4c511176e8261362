/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rules. Each is a pure function of a case, and of its own finding if that is open.
 *
 * A rule says of its subject that it is sick, that it is sound, or that it cannot tell. Only the
 * first two change anything, so a finding stays open across a restart and while nothing can be
 * read. Putting a finding into words is costly and seldom needed, so each rule has a second
 * function for it.
 */
#pragma once

#include "judge/cases.h"

struct diagnosis {
	enum { CANNOT_TELL, SOUND, SICK } verdict;
	usec_t at; /* since when it is sick, or sound; 0 for now */
	bool held; /* the rule has seen to the wait that the table of causes would add */
	bool worse; /* than its open finding says, which cannot wait for the next wording */
	bool in_doubt; /* it may be sick, although no state shows it */
};

/* A finding in the making. It starts with its names, severity and remedy, and owns its texts. */
struct draft {
	struct finding finding;
	struct port_names names[2]; /* of a link's ends; for a node, of its `fallen` */
	struct port_names equals[ROOT_EQUALS_MAX]; /* of a root of congestion */
	usec_t evident_at; /* when the evidence was complete, if not at the fault's start; or 0 */
};

void draft_say(struct draft *draft, enum finding_text text, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* "both ends", or the name of the end whose amount is above 0. */
const char *draft_place(const struct draft *draft);

static inline struct words words_lasting(usec_t time)
{
	return words_duration(usec_seconds(time));
}

/* `open` is the finding as it stands, or NULL. */
#define RULE_OF(kind)                                                                    \
	struct kind##_rule {                                                             \
		enum finding_cause cause;                                                \
		struct diagnosis (*diagnose)(const struct kind##_case *seen,             \
					     const struct finding *open);                \
		void (*word)(const struct kind##_case *seen, const struct finding *open, \
			     struct draft *draft);                                       \
	}

/* Each list ends in a row with no functions. */
extern const RULE_OF(link) state_rules[];
extern const struct link_rule count_rules[], ber_rules[], congestion_rules[], module_rules[],
	setting_rules[];
extern const RULE_OF(node) switch_rules[];
extern const struct node_rule host_rules[];
extern const RULE_OF(chassis) chassis_rules[];
extern const RULE_OF(subnet) subnet_rules[];
extern const RULE_OF(identity) identity_rules[];
extern const RULE_OF(device) device_rules[];

/* state_rules.c: how to clear a saturated counter at that end. */
struct words words_of_clearing(const struct port_view *end);

/* count_rules.c: a counter that has filled shows no more, so its finding cannot end until it is
 * cleared. */
void advise_if_full(const struct port_view *end, struct draft *draft);

/* node_rules.c: what the rules of links need to know of their nodes. */
bool node_looks_down(const struct node_case *seen);
/* The rule `switch_down` or `host_down`, which a chassis applies to each of its chips. */
struct diagnosis diagnose_node_down(const struct node_case *seen, const struct finding *open);
/* Whether the findings of its links must wait for news of the node. */
bool node_is_undecided(const struct node_case *seen);
/* The same for their flapping, which may be the node's. */
bool node_may_flap(const struct node_case *seen);
/* The longest that they wait. */
bool node_is_out_of_patience(const struct moment *moment, const struct node_times *times);

/* module_rules.c: whether any value is past one of the module's own limits. */
bool module_is_past_limits(const struct module *module, const struct link_ends *link);

/* plan_rules.c */
struct diagnosis plan_diagnose(const struct plan_case *seen, const struct finding *open);
void plan_word(const struct plan_case *seen, struct draft *draft);
