/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The record of what is known about the fabric, and the questions that can be answered from it.
 * Anyone may read it. Only src/fabric writes it, through the calls of update.h, so every pointer
 * here is to const.
 *
 * Each record has an index, counted from 0, by which other modules keep their own state about it
 * (see base/sparse.h). A target and its ports are freed once they have been unused for the config's
 * `retire`, and their indexes then pass to others. So whoever keeps a pointer or an index must take
 * part in that: see fabric_propose_release(). Local ports last as long as the fabric does.
 */
#pragma once

#include "base/pcie.h"
#include "config/config.h"
#include "fabric/bank.h"
#include "mad/engine.h"
#include "mad/link.h"

#define FABRIC_PORTS_MAX 1000000
/* After this many unanswered probes in a row, the node beyond a link counts as mute. */
#define MUTE_PROBES 3

/* Why a port is an instance: it is this host's, the config lists it, or discovery found it. */
enum { ROLE_LOCAL = BIT(0), ROLE_LISTED = BIT(1), ROLE_FOUND = BIT(2) };
#define ROLES_NAMED (ROLE_LOCAL | ROLE_LISTED)

struct port {
	const struct target *target;
	const struct port *peer; /* the last known; see port_is_cabled() */
	const char *name; /* of a listed or local port; the first, if it has several */
	const struct packed_bank *bank[BANKS];
	usec_t read_at[GROUPS]; /* when the query for the latest reading was sent */
	struct link link;
	uint8_t number, roles;
	bool absent; /* the node has no such port */
	bool peer_sure; /* nothing has put the peer in doubt since it was found */
	bool linked; /* discovery found a cable here, now or once */
	bool cable_forgotten; /* `peer` means nothing; it stays since a walk may be using it */
	uint8_t port_select;
	uint16_t counter_select;
	uint16_t timeout; /* ms, from pmstore; 0 for the config's */
	uint8_t error_readings; /* since the agent started, counted up to 2 */
	uint32_t restored_stamp; /* when an earlier run saved its totals, in seconds since 1970 */
	uint8_t mute_probes; /* rounds in a row in which nothing answered beyond its link */
	bool excluded; /* discovered, and left out by the config */
	bool expect_down; /* by the config */
	uint32_t expect_megabits; /* by the config; or 0 */
	uint32_t index;
	uint32_t resets, foreign_resets, saturations, link_changes;
	uint32_t revision; /* rises when the banks change by anything but fabric_set_counters() */
	uint64_t best_bandwidth; /* seen with this peer */
	uint64_t expected_rate; /* of links of its kind, or 0; see src/fabric/expected_rate.c */
};

/* Whatever has one port GUID and one LID: a whole switch, or one port of any other node. */
struct target {
	uint64_t guid;
	uint32_t index;
	struct node_info node; /* type is 0 until it is known */
	struct end_port end;
	char description[DESCRIPTION_MAX + 1];
	bool described;
	bool is_aggregation_node; /* see base/description.h */
	bool has_manager; /* see managers.h */
	bool matched; /* nothing has changed since glob_matching.c last took it up */
	bool off_fabric; /* a local port with no InfiniBand behind it; guid is made up */
	const struct port **ports; /* by number, with gaps */
	unsigned port_limit;
	char *label; /* the NODE of its instance names, if it was discovered */
	/* An adapter's host, or NULL. It is kept while a reboot shows the factory's description. */
	char *host;
	char *presumed_host; /* that of the adapter whose cable it has taken, or NULL */

	/* How it is reached: see target_via(). */
	const struct local_port *self; /* if it is a local port */
	const struct local_port *via; /* by the config, or as the peer of a port in it */
	const struct local_port *subnet; /* whose walk finds it; NULL if none does, or if retired */
	bool listed;
	struct address address; /* lid is 0 until it is resolved */
	uint16_t saved_lid; /* an earlier run's, until this one has had a LID for it; else 0 */
	usec_t described_at, found_at;
	usec_t met_at; /* when a walk met it as a new node; 0 if an earlier run did */
	bool displaced; /* it was first met at a cable that had led to another node */
	bool announced; /* a change has told that it joined, or that it replaced another */
	bool leaving; /* it is about to be freed */
	usec_t unused_since; /* it has been retired, and no instance, since then; or 0 */

	/* How it has answered. */
	bool seen; /* a visit has ended, well or badly */
	unsigned failures; /* visits in a row */
	usec_t failed_since;
	int error; /* of the latest */
	usec_t heard_at; /* the latest reply of any kind */
	struct {
		bool known;
		unsigned caps;
	} pma;
	struct mad_stats stats;
};

/* What the host knows of a local port without sending a MAD. */
struct local_facts {
	uint64_t guid;
	bool off_fabric; /* not InfiniBand, or has no GUID: guid is only a key */
	bool gsi, smi; /* whether it can send general MADs, and SMPs */
	bool hung; /* it can send neither for now, because of its firmware, and the log says so */
	bool multi_plane; /* its SMPs leave by another device, which has a port for each plane */
	uint8_t smi_port; /* the port's number on the device that takes SMPs */
	uint16_t pkey_index;
	bool limited; /* its P_Key table has the default partition, but not as a full member */
	uint64_t node_guid; /* of its device, or 0 */
	bool virtual_function; /* of an adapter in this host, whose own port tells of the cable */
	bool was_used; /* the link has been up since boot: sysfs shows a LID or an SM */
	bool no_error_counters; /* its driver has none in sysfs, so only its state is judged */
	struct pcie_link pcie;
	/* Used only while PortInfo cannot be had. */
	bool active;
	struct end_port end;
};

/* A port of this host, where MADs leave from. One that the config names may not be present. */
struct local_port {
	struct via via;
	char name[CONFIG_DEVICE_MAX + 5];
	uint32_t index;
	bool present;
	struct local_facts facts;
	const struct port *port; /* its own record, once it has been present */

	bool known, active; /* known: `active` and `end` have been learnt */
	struct end_port end;
	uint32_t events; /* how many the kernel has reported */
	usec_t mapped_at; /* the end of the first round of discovery in which it had a link */
	bool had_mads; /* it has been open for them */
	bool smi_answered; /* ever */
	unsigned smi_failures, pma_failures; /* in a row: its own SMPs, and PerfMgt to itself */
	usec_t smi_failed_since;
	bool heard_without_smi; /* the subnet manager has answered through it since then */
	bool link_by_mad, counters_by_mad; /* as of the latest of source_changes */
	uint32_t source_changes;
	uint64_t sm_guid, sm_changes; /* sm_guid is 0 until it is known */
	struct sm_status {
		usec_t asked_at; /* the latest SMInfo query that has ended; 0 if none */
		unsigned failures; /* in a row, in which no master answered */
		usec_t silent_since; /* the first of those, or 0 */
		uint8_t state; /* of the last that answered: 3 for a master */
		uint8_t priority;
		uint32_t activity; /* its ActCount */
		bool unread; /* it showed only that it lives, so the three above are not known */
	} sm;
};

/* How far a kind of background work has come. */
struct progress {
	uint64_t rounds; /* completed */
	usec_t duration; /* of the last */
	usec_t began_at; /* 0 between rounds */
};

/* How often the sweep comes round. Whatever asks if a reading is stale goes by this. */
struct cadence {
	usec_t interval; /* the config's, or longer where the fabric needs that */
	unsigned link_turns; /* a listed port's active link is read once in so many intervals */
	usec_t link_lifetime; /* how long such a reading stays good */
};

struct fabric {
	usec_t now;
	const struct config *config;
	uint32_t hiwat[COUNTERS]; /* from the config, or from pmstore */
	bool read_only; /* another agent may be resetting the same counters */

	ARRAY(const struct target *) targets;
	ARRAY(const struct local_port *) locals;
	ARRAY(const struct port *) port_at; /* by index; a vacant one has a port of all zeros */
	ARRAY(const struct target *) leaving;
	struct map by_guid;
	uint32_t ports; /* how many there are */
	struct progress discovery, sweep;
	usec_t walked_at[2]; /* when the last round of discovery began, and the one before it */
	usec_t unconfirmed_at; /* a node last answered PerfMgt, but neither it nor the SA said who
				  it is */
	struct cadence cadence;
};

#define TARGET_FOREACH_PORT(port, target)                                 \
	for (const struct port *port = target_next_port(target, 0); port; \
	     port = target_next_port(target, port->number + 1U))

static inline const struct port *target_next_port(const struct target *target, unsigned from)
{
	for (; from < target->port_limit; from++)
		if (target->ports[from])
			return target->ports[from];
	return NULL;
}

static inline const struct port *target_port(const struct target *target, unsigned number)
{
	return target && number < target->port_limit ? target->ports[number] : NULL;
}

static inline const struct target *fabric_find(const struct fabric *fabric, uint64_t guid)
{
	return map_get(&fabric->by_guid, guid);
}

/*
 * How long a link state that only background work refreshes stays valid: until two whole rounds of
 * discovery have missed it. That is safe, since a drop between rounds would raise the port's
 * LinkDowned, which the sweep reads.
 */
usec_t fabric_link_lifetime(const struct fabric *fabric);
/* Whether the config lets the agent clear this port's counters. */
bool fabric_allows_reset(const struct fabric *fabric, const struct port *port);

/* The union of its ports' roles. */
unsigned target_roles(const struct target *target);
/* The local port through which to reach it now, or NULL. */
const struct local_port *target_via(const struct target *target);
/* The node for which it was exchanged: one seen later, with half of its cables or more. Or NULL. */
const struct target *target_heir(const struct target *old);
/* An adapter's host, or while it has named none, the one that it is presumed to be in; or NULL. */
static inline const char *target_host(const struct target *target)
{
	return target->host ? target->host : target->presumed_host;
}
/* When it came, if it took another's place or its subnet had been walked already; else 0. */
usec_t target_joined_at(const struct target *target);
/* Whether neither discovery nor the state file has it as a part of the fabric. */
bool target_is_retired(const struct target *target);
/* For messages, as "0x... (description)". Returns text. */
#define TARGET_TEXT_MAX (DESCRIPTION_MAX + 32)
const char *target_text(const struct target *target, char text[TARGET_TEXT_MAX]);

/* Whether it and its peer name each other. */
static inline bool port_is_cabled(const struct port *port)
{
	return port->peer && port->peer->peer == port && !port->cable_forgotten;
}

/* Whether it ignores the probes that discovery sends through its cable, and is not excluded. */
static inline bool port_bars_walks(const struct port *port)
{
	return port_is_cabled(port) && port->peer->mute_probes >= MUTE_PROBES && !port->excluded;
}

/* False if the counter has never been read. */
bool port_total(const struct port *port, enum counter counter, uint64_t *total);
bool port_is_saturated(const struct port *port, enum counter counter);
/* Of the counters read since then. */
unsigned port_saturated_count(const struct port *port, usec_t since);
/* The time of the newest counter reading, or 0. */
usec_t port_counted_at(const struct port *port);
/* What "expect" says; or else the most of: what is enabled at both ends, the best seen with this
 * peer, and what is usual for its kind. In bytes a second, or 0 if it is not known. */
uint64_t port_expected_bandwidth(const struct port *port);
bool port_is_degraded(const struct port *port);
/* What one tick of its PortXmitWait could have carried, in bytes; 0 if that is not known. */
unsigned port_tick_bytes(const struct port *port);
/* Down, although a cable is expected: it has been in use, and its peer has not moved or retired. */
bool port_is_lost(const struct port *port);

/* It can send MADs, but has not yet learnt its own address. */
bool local_port_is_starting(const struct local_port *local);
/* Whether it can reach other ports by LID. */
bool local_port_is_usable(const struct local_port *local);
/* Whether it could send MADs, and now cannot. Whoever took them away has told the log why. */
bool local_port_lost_mads(const struct local_port *local);
/* Whether its link is up, and it is open for MADs, even if no subnet manager has made it active. */
bool local_port_has_link(const struct local_port *local);
/* The local port that asks the subnet manager on behalf of this one: the first that has a link and
 * the same manager. That may be this port itself. */
const struct local_port *local_port_speaker(const struct fabric *fabric,
					    const struct local_port *local);
bool local_port_sends_smps(const struct local_port *local);
/* Whether it is a local port with several planes. Its PortInfo then shows only one of them, so the
 * whole link must be read from sysfs. */
bool port_is_multi_plane(const struct port *port);
/* It has stopped answering SMPs, and nothing shows yet that other MADs still pass through it. */
bool local_port_is_in_doubt(const struct local_port *local);
/* Whether its own link state, and its own counters, can be read by MAD. If not, sysfs has them. */
bool local_port_reads_link(const struct local_port *local);
bool local_port_reads_counters(const struct local_port *local);
