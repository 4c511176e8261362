/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One visit to one LID: capabilities, readings, the identity check, and any resets. Counter
 * replies carry no GUID, so all that a visit learns is staged, and counts only once the LID has
 * been shown to be the target's still.
 */
#pragma once

#include "core/fabric.h"

/* MADs in flight to one node. A switch answers from a slow management processor. */
#define VISIT_WINDOW 4

struct core;

/* Reads what the target's ports want. Ends, perhaps at once, in schedule_visited(). */
void visit_start(struct core *core, struct target *target);
void visits_abandon(struct core *core);

/* The rest is shared by visit.c, reading.c, sums.c and commit.c alone. */

/* What is to be read of one port, and what has been. */
struct job {
	struct port *port;
	unsigned groups, pages;
	uint32_t revision;
	struct link_reading link;

	struct bank *bank[BANKS];
	usec_t read_at[GROUPS], basic_at;
	uint8_t refused, port_select;
	uint16_t counter_select;
	unsigned saw, saturations;
	bool link_fell, set_sent;
};

#define VET_BYTES 44 /* all of PortCounters */

/* Works through jobs, one MAD at a time. */
struct worker {
	struct request request;
	struct visit *visit;
	struct job *job;
	enum page page;
	bool cleared;
	unsigned rereads;
	uint32_t fell; /* counters that the reading before showed lower */
	uint8_t before[VET_BYTES], suspect[VET_BYTES];
};

struct visit {
	struct core *core;
	struct target *target;
	struct origin *origin;
	struct address address;
	enum lane lane;
	usec_t timeout;
	LIST_ENTRY(visit) listed;

	unsigned phase;
	bool by_sa, resetting;
	usec_t heard_at, checked_at;
	int error; /* why the performance agent is given up on */

	struct pma pma;
	struct node_info node;
	struct end_port end;
	bool end_read, description_read;
	char description[DESCRIPTION_MAX + 1];

	struct job *jobs;
	unsigned job_count, next_job;
	unsigned working, links_lost;
	struct worker workers[];
};

/* Sends the worker's query. */
void visit_send(struct worker *worker, void (*done)(struct request *, int, const uint8_t *));
/* To be called with the outcome of each PerfMgt query. */
void visit_note_pma(struct worker *worker, int error);
struct route visit_route(const struct visit *visit);
/* The last worker has run out of jobs. */
void visit_continue(struct visit *visit);

/* reading.c: does the jobs; in a visit that is resetting, each page by Get, Set, Get. */
void reading_start(struct visit *visit);
/* The CounterSelect bits of the page's counters that are over their marks. */
uint32_t reading_over_mark(const struct visit *visit, const struct bank *bank, enum page page);

/* sums.c: one read of a switch's summed counters can stand in for one of each port. */
bool sums_are_worthwhile(const struct visit *visit);
void sums_take(struct visit *visit, const uint8_t *data, usec_t sent);

/* commit.c */
void commit_visit(struct visit *visit);
