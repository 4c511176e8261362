/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The judge turns readings into findings. The agent and the command line run the same one: the
 * agent shows it the fabric's record (monitor/fabric_source.h), and the command line shows it
 * samples of metrics.
 *
 * It looks at ports through a struct judge_source, by an index that passes to another port only
 * after judge_release_port(). Its owner tells it which port has changed and how its counters rose,
 * and runs it when it asks to be. It keeps state only for links that have had trouble, so a sound
 * port costs only its two mean rates.
 */
#pragma once

#include "base/pcie.h"
#include "config/config.h"
#include "findings/findings.h"
#include "judge/subnet_view.h"
#include "mad/vendor.h"
#include "topo/graph.h"
#include "topo/route_report.h"

#define NO_PORT UINT32_MAX

/* What is known of one port now. All zeros means nothing is. Times are on the owner's clock. */
struct port_view {
	uint64_t guid; /* which all ports of a switch share */
	uint64_t node_guid; /* which all ports of an adapter share; 0 if it is not known */
	const char *description; /* of its node, or NULL */
	uint8_t number;
	uint32_t peer; /* NO_PORT unless the two name each other */
	/* An instance, here or in another shard. PORT_IGNORED: excluded, or not a cable at all. */
	enum { PORT_UNMONITORED, PORT_IGNORED, PORT_ELSEWHERE, PORT_FOUND, PORT_NAMED } role;
	bool is_switch, is_adapter; /* neither for a router, or if it is not known */
	bool is_local; /* of the host that the agent runs on */
	bool is_discovered; /* so all of its node's links, and all of its host's, are in sight */
	uint64_t host; /* the hash of its host's name, or 0 */
	uint64_t subnet; /* the hash of the name of the local port that speaks for it, or 0 */

	/* Whatever is not current is STATE_UNKNOWN. STATE_UP: up, but not active. */
	enum { STATE_UNKNOWN, STATE_DOWN, STATE_UP, STATE_ACTIVE } state;
	usec_t state_at; /* when that was read; 0 for just now */
	bool lost; /* down, although a cable is expected */
	/* Of its node. REACH_FAILING: it is not read, but the fault may well lie elsewhere. */
	enum { REACH_UNKNOWN, REACH_ANSWERS, REACH_FAILING, REACH_SILENT } reach;
	bool failed_once; /* only one visit has failed, and the next has yet to end */
	bool cut_off; /* the local port that would reach it does not work */
	usec_t joined_at; /* when the node came to a fabric that was known already; or 0 */
	usec_t heard_at; /* the node's latest reply */
	usec_t timed_out_at; /* its latest query that got none */
	bool mute_peer; /* the link is up, but what is at its other end has never answered */
	bool duplicate; /* it, or what it leads to, has another port's GUID or LID */
	bool overdue; /* its counters have not been read lately, and would show a restart */
	bool counted; /* its error counters have been read twice, and lately */

	uint16_t mtu; /* in bytes; it and the number of virtual lanes are 0 if not known */
	uint8_t vls;
	uint8_t lanes;
	const char *generation; /* such as "HDR", or NULL */
	uint64_t megabits; /* a second, nominal */
	uint64_t bandwidth, expected; /* bytes a second; expected is 0 if it is not known */
	bool peer_untried; /* the link has changed, and no walk has asked since what is beyond it */
	bool may_be_slow; /* it has been faster, and its peer has yet to be confirmed */
	unsigned tick_bytes; /* what one tick of PortXmitWait could have carried, or 0 if not known
			      */

	/* Counters that are stuck at their maximum: the set of the main bank's, and how many
	 * others. */
	uint32_t saturated;
	unsigned saturated_others;
	bool saturated_fec;
	enum { CLEAR_BY_RESET_ALL, CLEAR_BY_HAND, CLEAR_NEVER } clear;
};

#define VIEW_NAME_MAX (CONFIG_NAME_MAX + 32)

/* Printable, with no spaces; "" where not known. The shown ones use a switch's short name. */
struct port_names {
	char port[VIEW_NAME_MAX], shown_port[VIEW_NAME_MAX];
	char node[VIEW_NAME_MAX], shown_node[VIEW_NAME_MAX];
	char host[VIEW_NAME_MAX];
};

/* What is known of a port of this host, beyond its link. */
struct local_view {
	const char *name, *device;
	bool present, in_use;
	bool ignored; /* not monitored, or a virtual function */
	uint64_t node_guid; /* tells a device that was renamed, or is 0 */
	struct pcie_link pcie;
	/* SM_NOT_OURS: it is on no subnet, or another local port speaks for the same one. */
	enum { SM_UNKNOWN, SM_ANSWERS, SM_SILENT, SM_NOT_OURS } sm;
	usec_t sm_silent_since;
	uint64_t sm_guid; /* with SM_NOT_OURS, of a manager that answers the other port; else 0 */
	uint16_t sm_lid;
};

/* The routes that are checked through one local port. */
struct routes_view {
	const char *subnet; /* the name of the local port that speaks for it */
	const struct route_report *report;
};

struct judge_source {
	void *context;
	uint32_t (*count)(void *context);
	/* view starts as zeros. */
	void (*look)(void *context, uint32_t port, struct port_view *view);
	void (*name)(void *context, uint32_t port, struct port_names *names);
	/* The rest are the agent's alone, and may be NULL. */
	uint32_t (*find)(void *context, uint64_t guid, uint8_t number);
	bool (*look_local)(void *context, size_t index,
			   struct local_view *view); /* false: no more */
	bool (*ignores_device)(void *context, const char *device);
	/* False while ports are still being found, so that a missing one has not gone. */
	bool (*is_complete)(void *context);
	/* NULL unless the port's module has been read lately. */
	const struct module *(*module)(void *context, uint32_t port);
	/* Whether the vendor readings behind a `module`, `ber`, `hot` or `fan` are still asked for.
	 */
	bool (*collects)(void *context, const struct finding *finding);
	/* Is told that the port's link is gaining a finding. */
	void (*suspect)(void *context, uint32_t port);
	/* Has the port's link read soon. */
	void (*read_link)(void *context, uint32_t port);
	/* For the local port of this index, and the GUID of the last standby. False without
	 * discovery. */
	bool (*look_subnet)(void *context, size_t index, uint64_t standby,
			    struct subnet_view *view);
	/* False if there are no more. */
	bool (*look_routes)(void *context, size_t index, struct routes_view *view);
};

struct judge_settings {
	struct limits limits;
	usec_t interval; /* in which every port is read; the judge's waits are multiples of it */
	usec_t keep; /* closed findings and events */
};

/* How far a port's counters rose between two readings. */
struct rises {
	usec_t from, to; /* when the two were taken; from is 0 for this run's first reading */
	bool bridged; /* the first was an earlier run's, so there are rises all the same */
	usec_t saved_at; /* the wall time of that one; 0 if it was just before that run ended */
	uint64_t symbol_errors;
	uint64_t cable_errors; /* damaged packets, retrainings, integrity, overruns */
	uint64_t fec_failures; /* blocks that it could not correct */
	uint64_t violations; /* packets that were dropped for their partition */
	uint64_t link_downs, discards, wait, retries;
	bool wait_read; /* so `wait` means something, even if 0 */
	bool wait_partial; /* its counter was cleared or is saturated, so there may have been more
			    */
	bool restarted; /* its traffic counters fell, as they do when the node loses power */
};

/* Bit errors before FEC; and after it, but before a block is sent again. */
enum ber_kind { BER_RAW, BER_EFFECTIVE, BER_KINDS };

struct bit_rises {
	usec_t from, to;
	uint64_t bits, symbol_errors; /* received; and still wrong after FEC and retransmission */
	uint64_t errors[BER_KINDS];
};

/* A switch or an adapter has taken another's place. */
struct succession {
	uint32_t port; /* one of the new node's */
	uint64_t old_port_guid;
	uint64_t old_guid, new_guid; /* of the nodes */
};

/* Each call takes the time on the owner's clock, which must not go back. */
struct judge *judge_create(const struct judge_source *source, usec_t now);
void judge_destroy(struct judge *judge);
void judge_configure(struct judge *judge, const struct judge_settings *settings);
void judge_set_wall_clock(struct judge *judge, usec_t now, usec_t wall);
usec_t judge_wall_time(const struct judge *judge, usec_t at);

/* Names, with the source's context, each port that it has evidence or a deviation about. */
void judge_each_port_in_use(const struct judge *judge, void (*take)(void *context, uint32_t port));
/* The port, which is none of those, is no more. */
void judge_release_port(struct judge *judge, uint32_t port);

/* Anything in the port's view may have changed. */
void judge_touch(struct judge *judge, usec_t now, uint32_t port);
void judge_count(struct judge *judge, usec_t now, uint32_t port, const struct rises *rises);
/* The port has sent so much between those two readings. */
void judge_count_bytes(struct judge *judge, uint32_t port, uint64_t bytes, usec_t from, usec_t to);
/* There is another sign that the port's node has restarted, such as a new description. */
void judge_note_restart(struct judge *judge, usec_t now, uint32_t port);
/* The port has a peer other than the one that it had; and that is because its cable was moved. */
void judge_note_new_peer(struct judge *judge, usec_t now, uint32_t port);
void judge_note_move(struct judge *judge, usec_t now, uint32_t port, uint32_t old_peer);
void judge_note_succession(struct judge *judge, usec_t now, const struct succession *succession);
/* The port is the first that was seen of a new host. */
void judge_note_join(struct judge *judge, usec_t now, uint32_t port);
/* So many entries of the subnet's forwarding tables have got another port, as first seen `at`. */
void judge_note_reroute(struct judge *judge, usec_t now, const char *subnet, uint64_t entries,
			usec_t at);
/* The same as judge_count(), for what the physical layer itself counted. */
void judge_count_bits(struct judge *judge, usec_t now, uint32_t port,
		      const struct bit_rises *rises);
/* By its uptime, the port's node restarted at that time. */
void judge_note_boot(struct judge *judge, usec_t now, uint32_t port, usec_t booted_at);
/* What the port's firmware said, at that time, of its link's last drop. */
void judge_note_intent(struct judge *judge, usec_t now, uint32_t port, usec_t read_at,
		       bool intended);
/* The port's module has just been read. */
void judge_note_module(struct judge *judge, usec_t now, uint32_t port);
/* It has this serial number in place of another. Call this before judge_note_module(). */
void judge_note_replacement(struct judge *judge, usec_t now, uint32_t port, const char *serial);
/* A new reading of the node that has this port. */
void judge_note_chassis(struct judge *judge, usec_t now, uint32_t port,
			const struct chassis *chassis);
/* Ports, peers, roles, hosts or names have changed. The next run looks at every port. */
void judge_reconsider(struct judge *judge);
/* Returns when to call again. */
usec_t judge_run(struct judge *judge, usec_t now);
/*
 * For an owner that has no more samples: judges what there is without waiting to see it last.
 * Errors and waiting also count if, over the whole time, they came faster than LIMIT_ERROR_RATE and
 * the limits of congestion.
 */
void judge_conclude(struct judge *judge, usec_t now);

const struct findings *judge_findings(const struct judge *judge);
/* Each link's counts that no event has yet, as an event with no words, while `take` returns true.
 */
void judge_each_pending(const struct judge *judge,
			bool (*take)(void *context, const struct event *event), void *context);

/* The wall time since which every link was watched, and every finding and count is still in the
 * history. */
usec_t judge_watched_since(const struct judge *judge);

/* The worst of all subnets'. */
enum routes_state judge_routes_state(const struct judge *judge);

struct link_counts {
	size_t links; /* cables, whatever their state */
	size_t unjudged; /* of those, with no warning or worse, and yet not seen to be sound */
	size_t unused; /* ports that are down and expect no cable */
	size_t unread; /* of the unjudged, all but those that only lack another shard's word */
	size_t unchecked; /* sound, but congestion would go unseen */
};

/* This looks at every port. */
struct link_counts judge_count_links(const struct judge *judge);
/* A bit for each enum wide_doubt. While there is one, sound links do not make a healthy fabric. */
unsigned judge_wide_doubts(const struct judge *judge);

struct link_standing {
	enum standing is;
	const struct finding *finding; /* that makes it sick; good until the judge is next called */
	enum doubt doubt; /* why it is not judged */
};

struct link_standing judge_standing(const struct judge *judge, uint32_t port);
/* As `reason` in struct graph_port. Release with free(). */
char *standing_reason(struct link_standing standing);

/*
 * name is an instance, a NODE, a host, a finding's subject, or SUBJECT::CAUSE. These return 0, or
 * -ENOENT if it matches nothing (for judge_unack(), no acknowledgement), or -ENOSPC past ACKS_MAX.
 * duration is 0 for none. "Clear" ends the findings, and forgets the evidence and acknowledgements;
 * it calls forget, if not NULL, for each port that the name covers.
 */
int judge_ack(struct judge *judge, usec_t now, const char *name, usec_t duration, const char *note);
int judge_unack(struct judge *judge, usec_t now, const char *name);
int judge_clear(struct judge *judge, usec_t now, const char *name, const char *note,
		void (*forget)(void *context, uint32_t port));
/*
 * The port, node or host has gone for good. Ends its findings, and calls cut for each of its ports,
 * which must leave that with no peer. Beside -ENOENT, it returns -EBUSY if a link of it is up or a
 * port of it is local or listed, and -EAGAIN while ports are still being found.
 */
int judge_forget(struct judge *judge, usec_t now, const char *name, const char *note,
		 void (*cut)(void *context, uint32_t port));
