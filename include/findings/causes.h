/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table of causes: all that the judge, the metrics and the commands know of one, but for the
 * rule that opens it. docs/internals/architecture.md says how to add one.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The numbers are public. */
enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_CRITICAL };

/* The numbers are in the history file. */
enum subject_kind {
	SUBJECT_LINK,
	SUBJECT_SWITCH,
	SUBJECT_HOST,
	SUBJECT_DEVICE, /* an adapter of the host that the agent runs on */
	SUBJECT_SUBNET,
	SUBJECT_KINDS
};

enum {
	/* It fails `check` on the host that has it. The rest may be another host's doing. */
	DRAINS = 1,
	/* The cable may be at fault, so its modules are read at once. */
	SUSPECTS_CABLE = 2,
	/*
	 * It is about one link, the root, and the links that it absorbs are its victims. They come
	 * and go while the finding stays, and none of them is at fault.
	 */
	HAS_VICTIMS = 4,
	CABLE_FAULT = DRAINS | SUSPECTS_CABLE,
};

/* clang-format off */
/*
 * The columns are those of struct cause, and the rows go from worst to mildest. The names are
 * public, and are what the history file holds.
 */
#define CAUSE_TABLE(X) \
	X(SM_DOWN, "sm_down", SUBNET, CRITICAL, 3, INACTIVE, DRAINS, "had no subnet manager for", \
	  "start one: until then no link or node can join") \
	X(SM_CONFLICT, "sm_conflict", SUBNET, CRITICAL, 3, NONE, 0, "had more than one master for", \
	  "stop the one that should not run; if both should, give them the same sm_key") \
	X(DUPLICATE, "duplicate", SUBNET, CRITICAL, 3, DUPLICATE, DRAINS, "had a duplicate for", \
	  "unplug one of the two, and burn the GUID on its label into its firmware") \
	X(SWITCH_DOWN, "switch_down", SWITCH, CRITICAL, 0, DOWN, DRAINS, "was down for", \
	  "check its power") \
	X(VANISHED, "vanished", DEVICE, CRITICAL, 3, NONE, DRAINS, "was gone for", \
	  "see dmesg and lspci") \
	X(DOWN, "down", LINK, CRITICAL, 0, NONE, CABLE_FAULT, "was down for", \
	  "reseat the cable, then replace it") \
	X(UNREACHABLE, "unreachable", LINK, CRITICAL, 3, UNREACHABLE, CABLE_FAULT, "was unreachable for", \
	  "see whether it has hung, and restart it") \
	X(MISSING, "missing", LINK, CRITICAL, 2, MISSING, DRAINS, "was missing for", \
	  "plug in or replace the cable, or correct the plan") \
	X(MISWIRED, "miswired", LINK, CRITICAL, 2, MISWIRED, DRAINS, "was miswired for", \
	  "move the cable, or correct the plan") \
	X(FLAPPING, "flapping", LINK, CRITICAL, 0, FLAPPING, CABLE_FAULT, "is sound again, after", \
	  "replace the cable") \
	X(INACTIVE, "inactive", LINK, CRITICAL, 3, NONE, CABLE_FAULT, "was inactive for", \
	  "see the subnet manager's log") \
	X(ROUTE, "route", SWITCH, CRITICAL, 2, UNREACHABLE, 0, "had broken routes for", \
	  "have the subnet manager route anew, and read its log") \
	X(HOST_DOWN, "host_down", HOST, WARNING, 0, DOWN, DRAINS, "was down for", \
	  "check its power") \
	X(SM_STANDBY, "sm_standby", SUBNET, WARNING, 12, NONE, 0, "had no standby for", \
	  "read its log, and start it again") \
	X(ERRORS, "errors", LINK, WARNING, 0, NONE, CABLE_FAULT, "is sound again, after", \
	  "clean and reseat the cable, then replace it") \
	X(HOT, "hot", SWITCH, WARNING, 0, NONE, DRAINS, "is sound again, after", \
	  "check its fans, its airflow and the room's cooling") \
	X(FAN, "fan", SWITCH, WARNING, 0, NONE, DRAINS, "is sound again, after", \
	  "replace the fan unit") \
	X(MODULE, "module", LINK, WARNING, 0, NONE, CABLE_FAULT, "is sound again, after", \
	  "clean the connectors, then replace the module") \
	X(BER, "ber", LINK, WARNING, 0, NONE, SUSPECTS_CABLE, "is sound again, after", \
	  "no data is lost yet; at the next chance, clean and reseat the cable, then replace it") \
	X(DISCARDS, "discards", LINK, WARNING, 0, NONE, SUSPECTS_CABLE, "is sound again, after", \
	  "look for a stalled node or a slow link at the other end and beyond") \
	X(DEGRADED, "degraded", LINK, WARNING, 1, NONE, CABLE_FAULT, "was degraded for", \
	  "reseat the cable, then replace it") \
	X(MISMATCH, "mismatch", LINK, WARNING, 2, NONE, 0, "had ends that differed for", \
	  "reset the link, so that the subnet manager sets up both ends again") \
	X(VIOLATIONS, "violations", LINK, WARNING, 0, NONE, 0, "is sound again, after", \
	  "compare the P_Keys that its jobs and interfaces use with the subnet manager's partitions") \
	X(PCIE, "pcie", DEVICE, WARNING, 0, NONE, DRAINS, "is sound again, after", \
	  "reseat the card and its riser, and check the slot's settings") \
	X(RETRIES, "retries", LINK, WARNING, 0, NONE, SUSPECTS_CABLE, "is sound again, after", \
	  "look for lost packets or a stalled peer; infiniband.port.hw_counter tells which") \
	X(CONGESTED, "congested", LINK, WARNING, 0, CONGESTED, HAS_VICTIMS, "was congested for", \
	  "look for a slow receiver or link at the other end and beyond") \
	X(SATURATED, "saturated", LINK, WARNING, 2, NONE, DRAINS, "was saturated for", \
	  "clear the counter with \"perfquery -R\"") \
	X(CREDIT_LOOP, "credit_loop", SUBNET, WARNING, 2, NONE, 0, "had a credit loop for", \
	  "use a routing engine that is free of them, and see that it has not fallen back to minhop") \
	X(UNEXPECTED, "unexpected", LINK, NOTE, 2, NONE, 0, "was unexpected for", \
	  "remove the cable, or correct the plan") \
	X(SM_CHANGED, "sm_changed", SUBNET, NOTE, 0, NONE, 0, "", \
	  "if nobody meant that, see why the old one stopped")

#define CAUSE_ID(id, ...) CAUSE_##id,
/* CAUSE_NONE is also that of an event about no finding, and of a finding from a later release. */
enum finding_cause { CAUSE_TABLE(CAUSE_ID) CAUSE_NONE };
/* clang-format on */

struct cause {
	const char *name;
	enum subject_kind subject; /* a cause that absorbs may also be about a switch or a host */
	enum severity severity; /* unless its rule knows better */
	unsigned hold; /* intervals for which the fault must last before the finding opens */
	enum finding_cause absorbs; /* what the links that it stands for would have had instead */
	unsigned flags;
	const char *ending; /* these words and its length tell of its end; "" for no words */
	const char *remedy; /* unless its rule knows better */
};

/* The row for CAUSE_NONE is named "other". */
extern const struct cause causes[CAUSE_NONE + 1];

static inline bool cause_has_victims(enum finding_cause cause)
{
	return causes[cause].flags & HAS_VICTIMS;
}

/* CAUSE_NONE if there is none of that name. */
enum finding_cause cause_named(const char *name);
const char *severity_name(enum severity severity);

/* A number above those that are known counts as the worst. */
static inline enum severity severity_of_number(uint64_t number)
{
	return number < SEVERITY_CRITICAL ? (enum severity)number : SEVERITY_CRITICAL;
}

/* clang-format off */
/* Why a link is not judged: the public word, and what it means with what to do. */
#define DOUBT_TABLE(X) \
	X(SHARD, "other_shard", "another shard reads an end; name every shard, each with -h or -a") \
	X(UNREAD, "unread", "an end cannot be read; if that lasts, see the agent's log") \
	X(UNCOUNTED, "uncounted", "the error counters have not been read twice lately; if that lasts, see the agent's log") \
	X(PENDING, "pending", "something has changed, and it is too soon to say whether it is a fault; ask again in a minute")

#define DOUBT_ID(id, ...) DOUBT_##id,
enum doubt { DOUBT_TABLE(DOUBT_ID) DOUBTS };

/*
 * Doubts that belong to no link, and so bear on any choice of links: each with what to do. A row's
 * position is its bit in a public metric.
 */
#define WIDE_DOUBT_TABLE(X) \
	X(DISCOVERY, "the agent has yet to find all links; if that lasts, see its log") \
	X(PLAN_PENDING, "the cabling has yet to be compared with the plan, or has only just changed; ask again in a minute") \
	X(PLAN_UNUSABLE, "some of the plan cannot be read, or matches no port; see the agent's log, and run `verify` with the plan") \
	X(IDENTITY, "there may be a second master subnet manager, or a duplicate GUID or LID; ask again in a minute")

#define WIDE_DOUBT_ID(id, ...) WIDE_DOUBT_##id,
/* WIDE_DOUBT_OTHER is one that another release has, and does not name in a way that is known. */
enum wide_doubt { WIDE_DOUBT_TABLE(WIDE_DOUBT_ID) WIDE_DOUBT_OTHER };
/* clang-format on */

extern const struct doubt_words {
	const char *name, *meaning;
} doubts[DOUBTS];

extern const char *const wide_doubts[WIDE_DOUBT_OTHER + 1];
