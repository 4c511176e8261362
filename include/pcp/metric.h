/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The metric table. A row holds all there is to a metric: name, descriptor, what a fetch must
 * read for it, how to get its value, and its help. pmns, help and the reference come from it.
 */
#pragma once

#include <pcp/pmapi.h>

#include <pcp/pmda.h>

#include "os/devices.h"

/* PCP 7 renamed the result type that agents use. */
#ifndef pmdaResult
#define pmdaResult pmResult
#endif

#define DOMAIN_INFINIBAND 91

/* The serial numbers are public. */
enum indom {
	HCAS,
	PORTS,
	MARKS,
	LOCAL_PORTS,
	LANES_OF_PORTS,
	HW_COUNTERS,
	INDOMS,
	SINGLE = INDOMS
};

struct instance {
	int id;
	unsigned index; /* the counter, the virtual lane, or the device's hw_counter */
	union {
		struct port *port; /* PORTS, LANES_OF_PORTS */
		struct device *device; /* HCAS, HW_COUNTERS */
		struct origin *origin; /* LOCAL_PORTS */
	};
};

struct fetch {
	struct agent *agent;
	struct core *core;
	struct errand errand;
	usec_t now, answered_at;
	usec_t since; /* a counter read before this has no value */
	usec_t shared_since; /* the same for sysfs, which is always read on demand */
};

struct value {
	uint64_t number;
	double real;
	const char *text;
	char buffer[640]; /* for text, if it needs one */
};

struct metric;

/*
 * Returns whether there is a value. It runs under the lock. For a local port or a device it runs
 * twice, first with fetch->errand asking, and must name every file it needs both times.
 */
typedef bool getter(struct fetch *fetch, const struct metric *metric,
		    const struct instance *instance, struct value *value);

#define GETTER(name)                                                                     \
	static bool name(UNUSED struct fetch *fetch, UNUSED const struct metric *metric, \
			 UNUSED const struct instance *instance, struct value *value)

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
	STATE_BANDWIDTH,
	STATE_SECONDS,
	STATE_MICROSECONDS,
	COUNT_64,
	COUNT_U64,
	BYTES_64,
	BYTES_U64,
	COUNT_MICROSECONDS,
};

/* Beside the BIT() of each group of the port itself. */
enum {
	NEEDS_PEER_TRAFFIC = BIT(GROUPS),
	NEEDS_ALL_COUNTERS = BIT(GROUPS + 1), /* that the config collects */
	LOCAL_ONLY = BIT(GROUPS + 2),
};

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
	} with; /* for the getter */
	const char *summary, *help;
};

/* The table comes in parts, by subject. Each ends in a row with no name. */
extern const struct metric metrics_hca[], metrics_port[], metrics_link[], metrics_counters[],
	metrics_host[], metrics_agent[];

/* In the order of the table; NULL after the last. */
const struct metric *metric_at(size_t index);
const struct metric *metric_find(pmID pmid);
pmDesc metric_describe(const struct metric *metric, unsigned domain);

struct indom_info {
	const char *summary, *help;
};

extern const struct indom_info indom_table[INDOMS];

/* Breaks a help text into lines for a terminal. Returns out. */
char *help_wrap(char *out, size_t size, const char *help);

/* For getters. Each returns whether there is a value. */
bool value_number(struct value *value, uint64_t number);
/* Text of our own, or NULL. */
bool value_text(struct value *value, const char *text);
/* Text from outside, or NULL. It is copied and made printable. */
bool value_foreign_text(struct value *value, const char *text);
/* In the form of the PCP release that this is built for. */
bool value_guid(struct value *value, uint64_t guid);

/* NULL unless the port is one of this host's. */
struct local_port *port_local(const struct port *port);
/* For files that change rarely or never. */
usec_t fetch_static_since(const struct fetch *fetch);
/* Whether the port's link state, and so its place in the fabric, is current. */
bool link_is_current(const struct fetch *fetch, const struct port *port);
/* A current total. */
bool counter_value(struct fetch *fetch, struct port *port, enum counter counter, uint64_t *total);
const char *node_type_text(unsigned type);
