/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state of the poll job, which reads counters and link states. Only this folder sees it.
 *
 *   poll.c             the job's calls, and what each change means to it
 *   schedule.c         which target is visited when
 *   cadence.c          how often the sweep can come round
 *   lookout.c          which switch has lost a link, after a sign that one has
 *   resolve.c          GUIDs to LIDs
 *   visit.c            the phases of one visit; the rest of the files are its parts
 */
#pragma once

#include "base/complaint.h"
#include "base/sparse.h"
#include "jobs/job.h"

/* All counters of PortCounters come first in the main bank. */
#define PORT_COUNTERS_END (C_QP1_DROP + 1)

struct polled_port {
	usec_t belied_since; /* the SA and the far end have differed on its link; or 0 */
	uint16_t want; /* groups that the next visit reads */
	uint16_t failed_resets;
	unsigned refused; /* attributes */
	usec_t basic_at; /* the latest PortCounters of its own, as opposed to its switch's sum */
	usec_t narrow_at; /* when narrow counters must be read again; 0 if the sweep will do */
	usec_t reset_after;
};

/* What a target's performance management agent has shown of itself. */
struct pma {
	bool known;
	unsigned offered, caps; /* caps: less what it refused after all */
	unsigned refused, vetted; /* optional attributes */
	uint32_t sum[PORT_COUNTERS_END]; /* of all ports */
	usec_t still_since[GROUP_WAIT + 1]; /* since when the sums have not moved; 0 if unusable */
};

struct polled {
	const struct target *target;
	struct pma pma;
	uint32_t pma_epoch; /* rises when `pma` is forgotten, so that no visit undoes that */
	usec_t checked_at; /* when its LID was last shown to be its own; 0 if that is in doubt */

	usec_t sa_asked_at; /* for its path */
	bool path_stale, resolving;
	TAILQ_ENTRY(polled) unresolved;

	enum { POLLED_IDLE, POLLED_QUEUED, POLLED_RESOLVING, POLLED_VISITED } state;
	enum priority priority;
	bool wanted, urgent, moved;
	usec_t sweep_at, extra_at; /* sweep_at is 0 until it is in the heap */
	unsigned sweeps; /* that have come round to it */
	size_t heap_index;
	uint64_t awaited_by; /* the demand that waits for it */
	TAILQ_ENTRY(polled) queued;
	struct complaint unreachable;

	uint8_t drops; /* a switch's sum of LinkDowned, at the last look */
	usec_t swept_early_at; /* because of a look */
};

#define LOOKOUT_WINDOW 32

struct poll_job;
/* How schedule.c hears that a resolution or a visit has ended. error is 0 or a negative errno. */
typedef void polled_fn(struct poll_job *poll, struct polled *polled, int error);

struct poll_job {
	struct job job;
	bool ready; /* its lists are set up */
	struct sparse targets, ports;

	ARRAY(struct polled *) heap; /* earliest due first */
	TAILQ_HEAD(polled_queue, polled) queue[PRIORITIES];
	unsigned running[PRIORITIES], resolving;
	usec_t sweep_ends, busy_time, busy_since;
	struct stretch {
		unsigned visits; /* in a sweep */
		usec_t measured; /* the interval that a backlog has called for, or 0 */
		unsigned rounds, lasts; /* since that last changed; and for which it holds */
		struct backlog {
			usec_t since; /* background visits have been queuing; or 0 */
			unsigned visited, failed; /* meanwhile */
		} backlog;
		struct complaint complaint;
	} stretch;

	uint64_t demand; /* the serial number of the current one */
	usec_t demand_since;
	size_t awaited;

	struct polled_queue unresolved;
	struct resolution {
		struct exchange exchange;
		struct poll_job *poll;
		struct polled *polled; /* NULL when free */
		polled_fn *ended;
	} resolutions[ENGINE_SA_WINDOW];

	struct lookout {
		bool due; /* there has been a sign since the last look began */
		usec_t paid_at; /* when the budget will have covered the looks so far */
		size_t left; /* the look has yet to come to the first so many targets */
		struct look {
			struct exchange exchange;
			struct poll_job *poll;
			struct polled *polled; /* NULL when free */
		} looks[LOOKOUT_WINDOW];
	} lookout;

	LIST_HEAD(, visit) visits;
};

static inline struct poll_job *poll_of(const struct job *job)
{
	struct poll_job *poll = CONTAINER_OF(job, struct poll_job, job);

	if (!poll->ready) {
		for (enum priority priority = 0; priority < PRIORITIES; priority++)
			TAILQ_INIT(&poll->queue[priority]);
		TAILQ_INIT(&poll->unresolved);
		poll->ready = true;
	}
	return poll;
}

static inline struct polled *polled_of(struct poll_job *poll, const struct target *target)
{
	struct polled *polled = sparse_at(&poll->targets, target->index, sizeof(*polled));

	polled->target = target;
	return polled;
}

static inline struct polled_port *polled_port_of(struct poll_job *poll, const struct port *port)
{
	return sparse_at(&poll->ports, port->index, sizeof(struct polled_port));
}
