/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the judge keeps of a comparison with the plans: one deviation for each cause, so that all
 * the cables of an absent node are one. It holds no pointer into the plan or the cabling.
 */
#pragma once

#include "judge/judge.h"
#include "plan/compare.h"

struct deviation {
	struct subject subject; /* for a link, the judge fills this in */
	enum finding_cause cause; /* CAUSE_NONE: nothing can be told of the cable at port[0] */
	/* The port that shows it; and its planned far end, or a swap's second port, or NO_PORT. */
	uint32_t port[2];
	struct subject node[2]; /* of a missing cable: the planned switch or host at each end */
	bool is_absence; /* the whole of node[1] is missing */
	bool is_swap;
	bool is_nameless; /* the far adapter names no host, so no finding can open or end */
	bool elsewhere; /* it is another shard's to report */
	ARRAY(uint32_t) ports; /* of an absence or a swap: an end of each link that it stands for */
	char *name; /* of node[1], or NULL */
	char *what;
	usec_t since;
};

struct deviations {
	ARRAY(struct deviation *) all;
	size_t unplaced; /* cables with neither port on record, unless an absent switch may explain
			    that */
	bool lacks_plan; /* one could not be read, or matches no node */
	usec_t lag; /* the longest that a change waits for the next comparison */
};

/* Who reports a cable at this port: nobody if the config excuses it, this agent, or another shard.
 */
enum plan_duty { DUTY_NONE, DUTY_OURS, DUTY_ELSEWHERE };
typedef enum plan_duty duty_finder(const void *context, const struct graph_port *port);

/* Each port's `index` must be the judge's. */
void deviations_find(struct deviations *deviations, const struct comparison *comparison,
		     const struct graph *graph, duty_finder *duty_for, const void *context);
void deviations_clear(struct deviations *deviations);

/* Whether there are plans. If so, the fabric is not healthy until the next call has come. */
void judge_await_deviations(struct judge *judge, bool has_plans);
/* The judge takes them over, in place of the last. */
void judge_take_deviations(struct judge *judge, usec_t now, const struct deviations *deviations);
