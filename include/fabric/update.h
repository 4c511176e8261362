/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The only way to write the record. Each call stores a fact, derives what follows from it, and
 * queues a change (see change.h). None sends, logs, or calls back.
 */
#pragma once

#include "base/sparse.h"
#include "fabric/change.h"

/* --- For the owner: fabric.c and roles.c */

struct fabric *fabric_create(usec_t now);
void fabric_destroy(struct fabric *fabric);
void fabric_set_time(struct fabric *fabric, usec_t now);
/* Takes the oldest change off the queue. False if there is none. */
bool fabric_next_change(struct fabric *fabric, struct change *change);
/* Brings what is derived from the whole fabric up to date. Returns when to call again. */
usec_t fabric_settle(struct fabric *fabric);
bool fabric_is_settled(const struct fabric *fabric);
/* Whether some ports still wait to be matched against "exclude" and "expect". */
bool fabric_is_matching(const struct fabric *fabric);

/* Takes over config. A control keeps a stored value unless the config's own has changed. */
void fabric_configure(struct fabric *fabric, struct config *config);
void fabric_set_hiwat(struct fabric *fabric, enum counter counter, uint32_t hiwat);
void fabric_set_timeout(struct fabric *fabric, const struct port *port, uint16_t timeout);
void fabric_set_read_only(struct fabric *fabric, bool read_only);
void fabric_set_sweep(struct fabric *fabric, struct progress sweep);
void fabric_set_cadence(struct fabric *fabric, struct cadence cadence);

/* These find the record, or make it. */
const struct target *fabric_target(struct fabric *fabric, uint64_t guid);
const struct port *fabric_port(struct fabric *fabric, const struct target *target, uint8_t number);
const struct local_port *fabric_local_port(struct fabric *fabric, const struct via *via);

/* --- Local ports: local_port.c */

/* What the kernel reports of a local port. */
enum local_event {
	EVENT_CHANGE, /* of SM, LID, GID or P_Key */
	EVENT_REREGISTER,
	EVENT_UP,
	EVENT_DOWN,
};

/* facts is NULL when the port has gone. */
void fabric_set_local_facts(struct fabric *fabric, const struct local_port *local,
			    const struct local_facts *facts);
void fabric_note_local_event(struct fabric *fabric, const struct local_port *local,
			     enum local_event event);
/* Takes the port's own PortInfo, whoever asked for it. */
void fabric_set_local_port_info(struct fabric *fabric, const struct local_port *local,
				const uint8_t *data);
void fabric_note_smi_failure(struct fabric *fabric, const struct local_port *local);
/* The outcome of a PerfMgt query to the port itself. */
void fabric_note_own_pma(struct fabric *fabric, const struct local_port *local, bool answered);
/* The answer to a query for SMInfo at that time; NULL if there was none. One with no GUID stands
 * for any other sign that a master lives. */
void fabric_set_sm(struct fabric *fabric, const struct local_port *local,
		   const struct sm_info *info, usec_t asked_at);
void fabric_set_sm_activity(struct fabric *fabric, const struct local_port *local, uint32_t count);
/* A link has probably changed somewhere, so the switches are worth a look. */
void fabric_doubt_switches(struct fabric *fabric);
/* A port with no link cannot ask, so its manager's silence must not be dated from then. */
void fabric_forget_sm_status(struct fabric *fabric, const struct local_port *local);
void fabric_doubt_local_port(struct fabric *fabric, const struct local_port *local);
void fabric_note_sa_back(struct fabric *fabric, const struct local_port *local);

/* --- Targets: target.c */

void fabric_set_node(struct fabric *fabric, const struct target *target,
		     const struct node_info *node);
void fabric_set_description(struct fabric *fabric, const struct target *target,
			    const char *description);
void fabric_set_end_port(struct fabric *fabric, const struct target *target,
			 const struct end_port *end);
/* 0, or any LID that is not valid, means that it has none. */
void fabric_set_lid(struct fabric *fabric, const struct target *target, uint16_t lid);
void fabric_set_path(struct fabric *fabric, const struct target *target, struct address address);
void fabric_set_pma_caps(struct fabric *fabric, const struct target *target, unsigned caps);
void fabric_add_mad_stats(struct fabric *fabric, const struct target *target,
			  const struct mad_stats *stats);
/* The end of a visit: error is 0, or the reason why the target could not be read. */
void fabric_note_visit(struct fabric *fabric, const struct target *target, int error);

/* --- Links and cables: cable.c */

/* Ignores a reading that is older than the one it has. */
void fabric_set_link(struct fabric *fabric, const struct port *port, const struct link *link,
		     usec_t at);
/* The same for what sysfs shows: state and rate. What the port supports stays as last read. */
void fabric_set_sysfs_link(struct fabric *fabric, const struct port *port, const struct link *link,
			   usec_t at);
/* The same for a state alone, from sysfs or an event. */
void fabric_set_link_state(struct fabric *fabric, const struct port *port, uint8_t state,
			   usec_t at);
void fabric_doubt_link(struct fabric *fabric, const struct port *port);
/* The two ports are the ends of one cable. */
void fabric_join(struct fabric *fabric, const struct port *a, const struct port *b);
/* The link has been down, so it may lead somewhere else now. */
void fabric_doubt_peer(struct fabric *fabric, const struct port *port);
/* Forgets the best rate that the port has had, so that its present rate becomes its best. */
void fabric_forget_best(struct fabric *fabric, const struct port *port);
/* A walk has asked what lies beyond the port's link. */
void fabric_note_probe(struct fabric *fabric, const struct port *port, bool answered);
void fabric_set_absent(struct fabric *fabric, const struct port *port, bool absent);

/* --- Counters: totals.c */

/* Readings of one port, added to copies of its banks. */
struct readings {
	uint32_t revision; /* the port's, when the copies were made */
	struct bank *bank[BANKS]; /* NULL where nothing was read */
	usec_t read_at[GROUPS];
	unsigned saw, saturations;
	uint8_t port_select;
	uint16_t counter_select;
};

/* Takes over the banks, or drops them if the port's own have changed meanwhile. */
void fabric_set_counters(struct fabric *fabric, const struct port *port, struct readings *readings);
/* A Set is about to clear these counters of the bank, so their next fall is our own doing. */
void fabric_set_clearing(struct fabric *fabric, const struct port *port, enum bank_id bank,
			 uint32_t counters);
/* Counts a reading that was taken from sysfs at that time. */
void fabric_count_sysfs(struct fabric *fabric, const struct port *port, enum counter counter,
			uint64_t reading, usec_t at);

/* The driver's counts of failed retries, which are kept in no total. */
void fabric_count_retries(struct fabric *fabric, const struct port *port, uint64_t rise);

/* What an earlier run saved of a port beside its main bank. */
struct saved_port {
	uint8_t node_type, peer_number;
	bool linked;
	uint16_t lid;
	uint32_t resets, foreign_resets, saturations, stamp;
	uint64_t node_guid, peer_guid, best_bandwidth;
	char description[DESCRIPTION_MAX + 1];
};

/* These never replace a newer fact. They queue no change, since the fabric has not changed. */
void fabric_restore_bank(struct fabric *fabric, const struct port *port, const struct bank *bank);
void fabric_restore_port(struct fabric *fabric, const struct port *port,
			 const struct saved_port *saved);
void fabric_restore_host(struct fabric *fabric, const struct target *target, const char *host);

/* --- Discovery: roles.c */

/* Whether the config asks for a walk from this local port; and whether it does so by name. */
bool fabric_discovers_via(const struct fabric *fabric, const struct local_port *local);
bool fabric_discovers_by_name(const struct fabric *fabric, const struct local_port *local);
/* Whether one of the config's "expect" lines has matched anything. */
bool fabric_expectation_matched(const struct fabric *fabric, const struct expectation *expectation);
void fabric_begin_discovery(struct fabric *fabric);
/* A walk from this local port has come upon the target. */
void fabric_claim(struct fabric *fabric, const struct target *target,
		  const struct local_port *subnet);
/*
 * A node that the state file knows, and that the round has not come upon, stays with the subnet of
 * its last peers. Returns whether it has one now.
 */
bool fabric_recall(struct fabric *fabric, const struct target *target);
/*
 * A walk from this local port has reached the target's cable and got no answer. If the local port
 * that first found the target has stopped working, this one takes the target over. Otherwise we
 * could not tell a silent target from our own dead port. It also does if it is cabled to the
 * target.
 */
void fabric_take_over(struct fabric *fabric, const struct target *target,
		      const struct local_port *subnet);
void fabric_note_survey(struct fabric *fabric, const struct target *target, usec_t lid_shown_at);
/* Names what was found, and makes instances of it. */
void fabric_name_found(struct fabric *fabric);
/* Ends a round, and names what was found. walked: the round covered at least one subnet. */
void fabric_end_discovery(struct fabric *fabric, bool walked);

/* --- Nodes that come and go: membership.c. Instances follow at the next naming. */

void fabric_set_linked(struct fabric *fabric, const struct port *port);
void fabric_retire(struct fabric *fabric, const struct target *target);
/* Retires the old node. Those of its cables that the heir lacks are still expected. */
void fabric_replace(struct fabric *fabric, const struct target *old, const struct target *heir);
/* Neither end has had a cable. A node that is left with none is retired. */
void fabric_forget_cable(struct fabric *fabric, const struct port *port);

/* --- Freeing records: release.c */

/*
 * The monitor makes these three calls in a row, and hands on the changes after each. The first
 * lists the targets that have been unused for `retire`, and queues CHANGE_LEAVING; if it returns
 * false there are none, and the rest is left out. It never lists any during a round of discovery.
 * The second takes off the list what has been kept, and each last peer of a port that stays, and
 * queues CHANGE_LEFT. The third frees the others.
 */
bool fabric_propose_release(struct fabric *fabric);
void fabric_decide_release(struct fabric *fabric);
void fabric_release(struct fabric *fabric);
/* On CHANGE_LEAVING: the caller has work in hand for it, so it stays for now. It may be NULL. */
void fabric_keep(struct fabric *fabric, const struct target *target);
/* On CHANGE_LEFT: zeroes the caller's state about what leaves, for the next owner of each index. */
void fabric_wipe_targets(const struct fabric *fabric, struct sparse *by_target);
void fabric_wipe_ports(const struct fabric *fabric, struct sparse *by_port);
