/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that a command knows of the fabric: its graph, and the judge's verdict on it. A command takes
 * one (cli/pmapi/take.h), and then only selects from it and prints.
 */
#pragma once

#include "base/hostlist.h"
#include "findings/match.h"
#include "judge/judge.h"
#include "topo/names.h"

/* A link that had a warning or worse at some time in the window, of its own or absorbed. */
struct sick_link {
	const struct graph_port
		*end[2]; /* the worse first; the second is NULL if it is not known */
	ARRAY(struct sick_cause {
		const struct finding *finding;
		enum finding_cause cause; /* the link's own, such as down under a switch_down */
		double amount[2]; /* at each end */
	})
	causes; /* worst first */
};

/* What --hosts chooses: those hosts' links, and the ones on the shortest paths between them. */
struct scope {
	size_t hosts; /* of those asked for, the ones that were found; 0 for the whole fabric */
	size_t own; /* how many of the links are the hosts' own */
	ARRAY(struct path_cable) links; /* by name */
	struct filter filter;
	char *doubt; /* why not all that the job met is known, or NULL */
};

/* Where a port of a merged snapshot is read. */
struct origin {
	size_t shard;
	char *name; /* the instance's there */
	const struct graph_port *port;
};

struct span {
	double from, to;
};

/* Stretches of time, in order, of which no two overlap. */
struct spans {
	ARRAY(struct span) all;
};

/* Empty when zeroed. It owns everything in it. Times in seconds count from 1970. */
struct snapshot {
	/* These are for its maker to fill in. */
	double began, ended; /* the window; the same time twice for a host as it is now */
	struct graph graph; /* at the end of the window. It may hold only the troubled links */
	ARRAY(struct finding) findings; /* all that were open in the window; worst first */
	ARRAY(struct event) events; /* oldest first */
	ARRAY(struct ack) acks; /* at the end of the window */
	struct link_counts counts; /* at the end of the window */
	enum routes_state routes; /* likewise */
	bool has_victims; /* of each root of congestion: all from the whole window, up to
			     ABSORBED_MAX */
	bool replayed; /* the archive has no findings, and its samples were judged instead */
	char *doubt; /* why nothing in this window may be called healthy, or NULL */
	bool doubt_is_past; /* that is a gap in an archive, and the window's end was watched */
	char *wide_doubt; /* at the end, why sound links are not enough; or NULL */
	char *gap; /* which part of it was not watched, or NULL */
	double watched_since; /* of a host: since when its history is whole */
	struct spans
		watched; /* when its events are whole, also before the window; not of a merge */

	/* These are a merge's (cli/model/merge.h). */
	ARRAY(struct origin) origins; /* by the index of each monitored port */
	ARRAY(size_t) renamed_origins; /* the indexes of those that have another name here */

	/* These follow from them. */
	ARRAY(struct sick_link *) sick; /* worst first */
	struct scope scope;
	struct map sick_by_port, port_by_name, ack_by_name;
	struct names names; /* see snapshot_names() */
};

/* The first three copy the texts, and take NULL as "". The next follows them, and sorts. */
struct finding *snapshot_add_finding(struct snapshot *snapshot, const struct finding *finding);
void snapshot_add_event(struct snapshot *snapshot, const struct event *event);
void snapshot_add_ack(struct snapshot *snapshot, const struct ack *ack);
void snapshot_complete(struct snapshot *snapshot);
/* Puts the bits of judge_wide_doubts() in words, in place of those that it had. */
void snapshot_set_wide_doubts(struct snapshot *snapshot, uint64_t bits);
void snapshot_forget_acks(struct snapshot *snapshot);
void snapshot_clear(struct snapshot *snapshot);

/* By its name. NULL if there is none. */
const struct graph_port *snapshot_port(const struct snapshot *snapshot, const char *name);
/* The acknowledgements that silence an open finding. */
struct covering_acks {
	size_t count;
	const struct ack *at[ALIASES_MAX];
} snapshot_acks_of(const struct snapshot *snapshot, const struct finding *finding);
/* The index is built on the first call. */
const struct names *snapshot_names(struct snapshot *snapshot);
/* As filter_add_link(), and with every finding that has stood for the link. */
void snapshot_filter_link(const struct snapshot *snapshot, struct filter *filter,
			  const struct graph_port *port, enum share share);
/* Takes in all that affects the links of a port, a node or a host, and all that bears its name. */
void snapshot_filter_named(const struct snapshot *snapshot, struct filter *filter,
			   const struct named *named);

/* Worst first. HEALED: it had a warning or worse in the window, and has none at the end. */
enum verdict {
	VERDICT_CRITICAL,
	VERDICT_WARNING,
	VERDICT_UNJUDGED,
	VERDICT_HEALED,
	VERDICT_SOUND,
	VERDICT_UNUSED
};

const char *verdict_name(enum verdict verdict);
/* The finding must be a warning or worse. */
enum verdict verdict_of_finding(const struct finding *finding);
/* The one that speaks for the port's link: an open one, if there is any. NULL if it has none. */
const struct sick_cause *snapshot_cause(const struct snapshot *snapshot,
					const struct graph_port *port);
/* The agent's standing of the link, with the window's findings and doubt laid over it. */
enum verdict snapshot_verdict(const struct snapshot *snapshot, const struct graph_port *port);
/* The exit status: 1 if a finding is an alarm; else 2 if not all was seen to be sound; else 0. */
int snapshot_status(const struct snapshot *snapshot);
/* The same for the end of the window, whatever has healed or was not watched before it. */
int snapshot_status_at_end(const struct snapshot *snapshot);
/* For a view of the window's end: a doubt that is past becomes its `gap`. */
void snapshot_date_doubt(struct snapshot *snapshot);
/* Adds one doubt to a text of them. Either may be NULL. */
void snapshot_join_doubt(char **text, const char *more);
/* An end of each link that is not judged, by name. Release the array with free(). */
struct graph_ports snapshot_not_judged(const struct snapshot *snapshot);
/* All its doubts that are not of a link, in one text; NULL if it has none. Release with free(). */
char *snapshot_doubts(const struct snapshot *snapshot);
/* From the standings. `unread` is left 0. */
struct link_counts snapshot_count_links(const struct snapshot *snapshot);

/* --- sums.c */

/*
 * An archive may hold counts singly, and again in a sum that the agent made later. This takes them
 * out of the sum. The events must be sorted, and of one agent.
 */
void snapshot_count_once(struct snapshot *snapshot);

/* --- sick.c */

/* Works `sick` out afresh from the findings, within the scope. */
void snapshot_list_sick(struct snapshot *snapshot);
void snapshot_forget_sick(struct snapshot *snapshot);

/* --- scope.c */

/*
 * Drops all that lies outside the hosts' scope. The graph must be whole. Returns 0, or -ENOLINK if
 * it has no cable, or -ENOENT if it has none of the hosts, which scope.doubt then names.
 */
int snapshot_narrow(struct snapshot *snapshot, const struct hostlist *hosts);

static inline enum share snapshot_share(const struct snapshot *snapshot, const char *port)
{
	return filter_name(&snapshot->scope.filter, port);
}

static inline bool snapshot_covers(const struct snapshot *snapshot, const char *port)
{
	return !snapshot->scope.hosts || snapshot_share(snapshot, port);
}
