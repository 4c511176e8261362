/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The metric table. A row holds all there is to a metric: name, descriptor, what a fetch must
 * read for it, how to get its value, and its help. pmns, help and the reference come from it.
 */
#pragma once

#include <pcp/pmapi.h>

#include <pcp/pmda.h>

#include "os/sysfs/ports.h"
#include "topo/graph_feed.h"

/* PCP 7 renamed the result type that agents use. */
#ifndef pmdaResult
#define pmdaResult pmResult
#endif

#define DOMAIN_INFINIBAND 91
/* A value's length has 24 bits. */
#define VALUE_BYTES_MAX ((size_t)15 << 20)

/* The serial numbers are public. */
enum indom {
	HCAS,
	PORTS,
	HIWATS,
	LOCAL_PORTS,
	VLS_OF_PORTS,
	HW_COUNTERS,
	FINDINGS,
	ACKS,
	SWITCHES,
	NODES,
	FANS,
	LANES,
	ALERTS,
	MANAGERS,
	INDOMS,
	SINGLE = INDOMS
};

struct instance {
	int id;
	unsigned index; /* the counter, the lane, the fan, the device's hw_counter, or the alert */
	const char *name; /* NULL in HIWATS */
	union {
		const struct port *port; /* PORTS, VLS_OF_PORTS, LANES */
		const struct device *device; /* HCAS, HW_COUNTERS */
		const struct local_port *local; /* LOCAL_PORTS */
		const struct finding *finding; /* FINDINGS, ALERTS */
		const struct ack *ack; /* ACKS */
		const struct target *target; /* SWITCHES, NODES, FANS, MANAGERS */
	};
};

/* The metrics that can be stored in: numbers, and instructions to the judge by their item. */
enum { CLUSTER_CONTROL = 2, CLUSTER_INSTRUCTIONS = 25 };
enum control { CONTROL_ACK, CONTROL_UNACK, CONTROL_CLEAR, CONTROL_FORGET };

/* How far a client has read history.events. */
struct event_cursor {
	bool begun;
	uint64_t serial; /* of the newest event at its last fetch; 0 if there was none */
};

/* How far a client has read alert.severity. */
struct alert_cursor {
	bool begun;
	unsigned serial; /* the last that had been given at its last fetch */
};

/* All that a getter sees, and none of it can be changed through here. */
struct fetch {
	const struct fabric *fabric;
	const struct mad_counts *mads;
	const struct ports *ports;
	const struct judge *judge;
	struct link_counts links; /* only for a row with NEEDS_LINK_COUNTS */
	struct event_cursor cursor; /* the client's */
	struct alert_cursor alerts; /* likewise */
	char *topology, *topology_changes, *troubled; /* only for a row that needs it; else NULL */
	char *finding_changes, *ack_changes; /* likewise */
	unsigned domain;
	bool config_loaded, history_restored;
	unsigned config_errors;
	usec_t now, answered_at; /* when the fetch began, and when its waiting ended */
	usec_t wall; /* the time of day */
	usec_t since; /* a counter read before this has no value */
	usec_t link_since; /* the same for the link of a local or listed port that answers */
	usec_t shared_since; /* the same for sysfs, which is always read on demand */
};

struct value {
	uint64_t number;
	double real;
	const char *text;
	const pmEventArray *records;
	char buffer[4096]; /* for text, if it needs one */
};

struct metric;

/*
 * Adds to the batch the sysfs files that the getter will look up. It runs under the lock, before
 * the fetch waits, and of all ports only for those of this host.
 */
typedef void asker(const struct fetch *fetch, const struct metric *metric,
		   const struct instance *instance, struct read_batch *batch);

/* Returns whether there is a value. It runs under the lock, after the wait, and changes nothing. */
typedef bool getter(const struct fetch *fetch, const struct metric *metric,
		    const struct instance *instance, struct value *value);

/* Each stands for a type, semantics and units: see metric_describe(). */
enum shape {
	LABEL_TEXT,
	LABEL_32,
	LABEL_U32,
	LABEL_64,
	LABEL_U64,
	LABEL_GUID,
	STATE_TEXT,
	STATE_U32,
	STATE_COUNT,
	STATE_REAL,
	STATE_BYTES,
	STATE_BANDWIDTH,
	STATE_SECONDS,
	STATE_MICROSECONDS,
	COUNT_64,
	COUNT_U64,
	BYTES_64,
	BYTES_U64,
	COUNT_MICROSECONDS,
	EVENT_RECORDS,
};

/* What a fetch must do for a row: `needs` holds these, and the BIT() of each group to read. */
enum {
	NEEDS_PEER_TRAFFIC = BIT(GROUPS),
	NEEDS_ALL_COUNTERS = BIT(GROUPS + 1), /* that the config collects */
	LOCAL_ONLY = BIT(GROUPS + 2), /* only this host's ports have the metric */
	NEEDS_LINK_COUNTS = BIT(GROUPS + 3),
	MOVES_CURSOR = BIT(GROUPS + 4), /* the client has had all events once it has this metric */
	MOVES_ALERTS = BIT(GROUPS + 5), /* likewise, all alerts */
	NEEDS_TOPOLOGY = BIT(GROUPS + 6),
	NEEDS_TOPOLOGY_CHANGES = BIT(GROUPS + 7),
	NEEDS_TROUBLED = BIT(GROUPS + 8),
	NEEDS_GRAPH = NEEDS_TOPOLOGY | NEEDS_TOPOLOGY_CHANGES | NEEDS_TROUBLED,
	NEEDS_FINDING_CHANGES = BIT(GROUPS + 9),
	NEEDS_ACK_CHANGES = BIT(GROUPS + 10),
};

_Static_assert(GROUPS + 9 < 31, "the groups and the other needs fit in a set");

struct metric {
	const char *name; /* after "infiniband." */
	unsigned cluster, item;
	enum indom indom;
	enum shape shape;
	unsigned needs;
	getter *get;
	struct {
		int a, b;
		const char *file;
		asker *ask; /* NULL if no value ever comes from sysfs */
	} with; /* a, b and file mean what the getter and the asker make of them */
	const char *summary, *help;
};

/* The table comes in parts, by subject. Each ends in a row with no name. */
extern const struct metric metrics_hca[], metrics_port[], metrics_link[], metrics_host[],
	metrics_vendor[], metrics_health[], metrics_history[], metrics_topology[], metrics_agent[],
	metrics_managers[], metrics_routes[];
/* And one part for each bank of counters. */
extern const struct metric *const metrics_of_banks[BANKS];

/* In the order of the table; NULL after the last. */
const struct metric *metric_at(size_t index);
const struct metric *metric_find(pmID pmid);
pmDesc metric_describe(const struct metric *metric, unsigned domain);

/* The cursor of a client that has had every event. */
struct event_cursor history_end(const struct judge *judge);

struct indom_info {
	const char *summary, *help;
};

extern const struct indom_info indom_table[INDOMS];

/* Breaks a help text into lines for a terminal. Returns out. */
char *help_wrap(char *out, size_t size, const char *help);
