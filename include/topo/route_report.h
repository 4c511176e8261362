/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the latest check of a subnet's routes has found, with the times that tell how far it can be
 * believed. Tables, links and LIDs are read at different times, so a fault here is only evidence.
 */
#pragma once

#include "topo/route_table.h"

/* Of the routes that break at one switch, this many are listed. */
#define LOST_ROUTES_MAX 256

/* How far routes are known to be sound, from best to worst. The numbers are public. */
enum routes_state {
	ROUTES_UNTOLD, /* nothing is discovered here, so there are none to speak of */
	ROUTES_CHECKED, /* and any fault has its finding */
	ROUTES_OFF,
	ROUTES_UNREAD,
	ROUTES_REFUSED,
	/* Only the judge says these. */
	ROUTES_UNCONFIRMED,
	ROUTES_PENDING,
	ROUTES_STATES
};

/* The public word, and what it means with what to do. NULL where there is nothing to say. */
extern const struct routes_words {
	const char *name, *meaning;
} routes_words[ROUTES_STATES];

struct port_id {
	uint64_t guid;
	uint8_t number;
};

struct route_times {
	usec_t since; /* every check since then has found it */
	usec_t seen_at; /* all that it rests on has been read since then */
};

/* Whether all that shows it has been read again since it was first found. */
static inline bool route_is_confirmed(const struct route_times *times)
{
	return times->seen_at > times->since;
}

struct lost_route {
	struct port_id host;
	uint16_t lid;
	uint8_t port; /* the switch's entry */
	enum route_end end;
	struct route_times times;
};

/* The routes that break at one switch. */
struct route_fault {
	struct port_id at; /* any port of the switch */
	ARRAY(struct lost_route) routes;
	bool has_more;
};

/* Empty when zeroed. */
struct route_report {
	enum routes_state state;
	size_t hosts;
	ARRAY(struct route_fault) faults;
	struct credit_loop {
		ARRAY(struct port_id) ports; /* empty if there is none */
		bool one_lane; /* each of its links has one virtual lane for data */
		struct route_times times;
	} loop;
	/* When the subnet last had no master, or a new one; and when one last answered. */
	usec_t unmanaged_at, managed_at;
};

/* The time in which a manager may be expected to notice a change, and to route the subnet anew. */
usec_t route_report_reroute_time(const struct route_report *report);
void route_report_clear(struct route_report *report);
