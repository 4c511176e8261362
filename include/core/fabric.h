/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is known of the fabric: a target for each port GUID (a whole switch, or one port of any
 * other node) and a record for each of its ports. Records last as long as the fabric does, so
 * pointers to them stay good, and a port that leaves the config and returns still has its totals.
 */
#pragma once

#include "base/complaint.h"
#include "base/map.h"
#include "base/mem.h"
#include "core/engine.h"
#include "core/link.h"

/* Why a port is an instance. */
enum { ROLE_LOCAL = BIT(0), ROLE_LISTED = BIT(1), ROLE_FOUND = BIT(2) };
#define ROLES_NAMED (ROLE_LOCAL | ROLE_LISTED)

struct port {
	struct target *target;
	struct port *peer; /* the last known; see port_is_cabled() */
	const char *name; /* of a listed or local port; the first, if it has several */
	struct bank *bank[BANKS];
	usec_t read_at[GROUPS]; /* when the query for the latest reading was sent */
	struct link link;
	uint8_t number, roles;
	uint8_t want; /* groups that the next visit reads */
	uint8_t unsaved; /* banks */
	uint8_t refused; /* pages */
	uint8_t failed_resets;
	bool absent; /* the node has no such port */
	bool peer_sure; /* nothing has put the peer in doubt since it was found */
	bool peer_queued;
	bool linked; /* a walk found a cable here, now or once */
	uint8_t port_select;
	uint16_t counter_select;
	uint16_t timeout; /* ms, from pmstore; 0 for the config's */
	uint32_t resets, foreign_resets, saturations, link_changes;
	uint32_t revision; /* of the banks, when changed by anything but a visit */
	uint32_t round; /* of discovery: the last that followed this cable */
	uint32_t place[BANKS]; /* in the state file; 0 for none */
	uint64_t best_bandwidth; /* seen with this peer */
	uint64_t usual_bandwidth; /* of links of its kind, or 0; see usual.h */
	usec_t basic_at; /* the latest PortCounters of its own, as opposed to its switch's sum */
	usec_t narrow_at; /* when narrow counters must be read again; 0 if the sweep will do */
	usec_t reset_after, peer_due;
	struct port *next_unsaved, *next_peerless;
};

/* What a target's performance agent has told us about itself. */
struct pma {
	bool known;
	unsigned offered, caps; /* caps: less what it refused after all */
	uint8_t refused, vetted; /* pages */
	uint32_t sum[C_QP1_DROP + 1]; /* of all ports */
	usec_t still_since[GROUP_WAIT + 1]; /* the sums have not moved; 0 if they cannot tell */
};

struct target {
	uint64_t guid;
	struct node_info node; /* type is 0 until it is known */
	struct end_port end;
	char description[DESCRIPTION_MAX + 1];
	bool described;
	bool off_fabric; /* a local port with no InfiniBand behind it; guid is made up */
	struct port **ports; /* by number, with gaps */
	unsigned port_limit;

	struct origin *origin; /* the local port that reaches it */
	struct origin *self; /* if it is a local port */
	struct address address; /* lid is 0 until it is resolved */
	struct pma pma;
	struct mad_stats stats;
	usec_t checked_at, described_at, smps_refused_until;

	/* Resolving. */
	bool path_stale, resolving;
	TAILQ_ENTRY(target) unresolved;

	/* Scheduling. */
	enum { TARGET_IDLE, TARGET_QUEUED, TARGET_RESOLVING, TARGET_VISITED } state;
	enum lane lane;
	bool wanted, urgent, seen, moved;
	unsigned failures; /* visits in a row */
	usec_t failed_since;
	usec_t sweep_at, extra_at;
	size_t heap_index;
	uint64_t awaited_by;
	TAILQ_ENTRY(target) queued;
	struct complaint complaint;

	/* Discovery. */
	struct origin *subnet; /* whose walk finds it; NULL if none does, or it is retired */
	struct port *reached_from; /* in this round; NULL for the walk's own local port */
	uint32_t round, missed_in; /* the last to survey it, and the last in which it failed */
	unsigned misses;
	usec_t found_at;
	char *label; /* the NODE of its instance names */
};

struct fabric {
	ARRAY(struct target *) targets;
	struct map by_guid;
	size_t ports;
};

#define TARGET_FOREACH_PORT(port, target)                           \
	for (struct port *port = target_next_port(target, 0); port; \
	     port = target_next_port(target, port->number + 1U))

static inline struct port *target_next_port(const struct target *target, unsigned from)
{
	for (; from < target->port_limit; from++)
		if (target->ports[from])
			return target->ports[from];
	return NULL;
}

static inline struct port *target_port(const struct target *target, unsigned number)
{
	return number < target->port_limit ? target->ports[number] : NULL;
}

/* Both find the record, or make it. */
struct target *fabric_target(struct fabric *fabric, uint64_t guid);
struct port *fabric_port(struct fabric *fabric, struct target *target, uint8_t number);
void fabric_clear(struct fabric *fabric);

/* The union of its ports' roles. */
unsigned target_roles(const struct target *target);

/* Whether it and its peer name each other. */
static inline bool port_is_cabled(const struct port *port)
{
	return port->peer && port->peer->peer == port;
}

/* False if the counter has never been read. */
bool port_total(const struct port *port, enum counter counter, uint64_t *total);
bool port_is_pegged(const struct port *port, enum counter counter);
/* Of the counters read since then. */
unsigned port_pegged_count(const struct port *port, usec_t since);
/* The time of the newest counter reading, or 0. */
usec_t port_counted_at(const struct port *port);
/* The target's capabilities, with the layout of this port's FEC page if that is known. */
unsigned port_caps(const struct pma *pma, const struct link *link);
/* The most of: what is enabled at both ends, the best seen with this peer, and what is usual for
 * its kind. In bytes a second, or 0 if it is not known. */
uint64_t port_expected_bandwidth(const struct port *port);
bool port_is_degraded(const struct port *port);
/* Down, although a cable is expected: it is not unused, and its peer has not moved or retired. */
bool port_is_lost(const struct port *port);
