/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A modelled fabric that drives the real monitor in virtual time, and knows every counter's true
 * value. It takes nothing of the wire format from the agent or from libibmad, so that a wrong
 * offset cannot cancel out. The promises are checked after every step.
 */
#pragma once

#include <stdio.h>

#include "monitor/monitor.h"
#include "vendor.h"

#define SIM_PREFIX 0xfe80000000000000
#define SIM_EPOCH DAY
#define SIM_WALL_EPOCH (1800000000 * SEC)

/* Bits of ClassPortInfo's CapabilityMask, and of CapabilityMask2 above them. */
enum {
	PM_ALL_PORTS = 1 << 8,
	PM_EXTENDED = 1 << 9,
	PM_EXTENDED_NO_CASTS = 1 << 10,
	PM_WAIT = 1 << 12,
	PM_RS_FEC = 1 << 14,
	PM_QP1 = 1 << 15,
	PM_WIDE_ERRORS = 1 << 17,
	PM_USUAL = PM_ALL_PORTS | PM_EXTENDED | PM_WAIT,
};

enum {
	STATUS_BUSY = 0x1,
	STATUS_REDIRECT = 0x2,
	STATUS_NO_ATTRIBUTE = 0xc,
	STATUS_BAD_VALUE = 0x1c
};

struct sim_counter {
	uint64_t truth, narrow, wide;
	uint64_t served; /* narrow, in the latest reply to a Get */
	uint64_t erased; /* what fell between the agent's Gets and its Sets */
	uint64_t cleared_from; /* until two Gets have shown the clear, a rise to this hides it */
	unsigned gets_since_set;
	uint64_t shown; /* the highest total that the agent has had */
	usec_t changed_at;
	bool spoilt; /* so the total may fall short */
	double rate,
		fraction; /* a second, while the link is active; what is not yet a whole count */
};

struct sim_port {
	struct sim_node *node;
	uint8_t number;
	struct sim_port *peer; /* NULL while the cable is out */
	ARRAY(struct sim_port *) peers; /* all that it has ever had */
	uint8_t lanes, speed, best_speed;
	uint8_t lane_limit, speed_limit; /* the most that is enabled; 0 for all that is supported */
	bool rs_fec;
	bool low_latency; /* it reports FEC mode 3, whichever layout its counters have */
	bool bad_lane; /* so the link trains at 1x */
	bool inactive; /* up, but left in Initialize, where only directed routes pass */
	usec_t link_changed_at;
	unsigned holds; /* see sim_hold() */
	uint32_t flowing; /* the counters that have a rate */
	usec_t flowed_at;
	usec_t errors_read_at;
	struct sim_counter counter[COUNTERS];
	unsigned gets, sets;
	unsigned error_readings; /* that it has given since the agent started */
	bool may_be_reset;
	uint8_t mtu_code, vls_code; /* as in PortInfo; 0 for the usual ones */
	uint64_t digest; /* of the agent's record, when last checked */
	struct sim_vendor_port vendor;

	/* Of an end port: a switch's port 0, or any port of another node. */
	uint64_t guid;
	uint16_t lid;
	usec_t lid_changed_at;
	unsigned bad_keys; /* SMPs with a wrong M_Key, since the agent started */
	unsigned island; /* ports that can reach each other share one */
	/* A subnet manager that claims its port. One at sim->manager is master, unless it stands
	 * by.
	 */
	enum { SM_NONE, SM_DISCOVERS, SM_STANDS_BY, SM_RULES, SM_HANGS } sm;
};

/* A switch's forwarding table; see forwarding.c. */
struct sim_table {
	ARRAY(uint8_t) ports; /* by LID, as the manager set them */
	struct map forced; /* by LID, entries that stay whatever it sets */
	bool refused;
	unsigned gets, refusals;
	size_t rank; /* from 1, while the manager routes */
};

struct sim_node {
	struct sim *sim;
	uint64_t guid, mkey;
	uint64_t renewal; /* what sim_renew() has added to its GUIDs */
	uint16_t device;
	uint8_t type, port_count, subnet, lmc;
	char description[DESCRIPTION_MAX + 1];
	char host[DESCRIPTION_MAX + 1]; /* that an adapter is in, whatever it says of itself */
	struct sim_port *port; /* by number */

	uint32_t pm_caps;
	bool no_class_info; /* refuses ClassPortInfo */
	bool one_register; /* a narrow clear zeroes the wide counter too */
	bool ignores_sets, redirects, silent, was_silent;
	enum { OPTIONAL_SERVED, OPTIONAL_REFUSED, OPTIONAL_AS_PORT_COUNTERS } optional;
	unsigned glitches; /* how many counter replies will hold only zeros */
	unsigned optional_gets, mads;
	usec_t cleared_at; /* by anything that the agent could not foresee */
	usec_t busy_until;
	struct sim_vendor_node vendor;
	struct sim_table table;
};

struct sim_local {
	struct sim_port *port;
	const struct local_port *known_as;
	bool no_smi; /* a virtual function: its SMPs fail */
	bool no_events;
	bool limited; /* a limited member, as all ports are but the manager's */
	bool gone; /* its device has left the host */
	struct pcie_link pcie;
	uint8_t smi_port; /* its number on the device that takes its SMPs */
	uint16_t pkey_index;
};

/* Chances, in a thousand. */
struct sim_faults {
	unsigned loss, delay, duplicate, busy, mangle;
};

struct sim {
	usec_t now, round_trip, service_time; /* a node answers one MAD at a time */
	usec_t reroute_time; /* that the manager takes to set the tables after a change */
	uint64_t random;
	ARRAY(struct sim_node *) nodes;
	ARRAY(struct sim_local *) locals;
	struct sim_manager {
		struct sim_port *port;
		bool running;
	} manager[2]; /* by subnet */
	uint32_t manager_smps; /* ActCount is these, its light sweeps and the heavy one under way */
	bool hides_sweeps; /* its ActCount does not show them, as may be so with any but OpenSM */
	unsigned manager_queries; /* for SMInfo, and to the SA; answered or not */
	uint64_t sm_key; /* that SMInfo gives away, as OpenSM's does */
	usec_t sa_lag; /* for which its records keep the state that a link had before */
	bool selective_sa; /* it drops every query but those for a PathRecord */
	struct sim_faults faults;
	enum { NOTICE_AT_TIMEOUT, NOTICE_AT_ONCE, NOTICE_NEVER } notice; /* of a lost MAD */
	unsigned racing; /* the chance that counts fall between a Get and its Set */
	bool disturbed; /* faults may cost counts around a reset, or hide FDR10 */
	unsigned spread; /* the manager chooses among equal ports by this */
	unsigned audit_smps; /* if not 0, the audit's budget, as if the fabric were a large one */
	bool obeys_tables; /* MADs by LID follow those; else they arrive if there is any way */
	bool unchecked; /* for benchmarks */
	bool totals_unchecked; /* for long runs, in which that check would take most of the time */
	FILE *trace;
	/* Is shown each finding as it opens. */
	void (*opened)(void *context, const struct finding *finding);
	void *context;

	struct monitor *monitor; /* NULL while the agent is dead */
	char *config;
	const char *plan; /* the text of the file that a line "plan" names */
	uint64_t mkey;
	const char *vskeys; /* the text of the file that "vskey" names, or NULL */
	bool has_guid2mkey, has_neighbors; /* the config names the manager's files */
	usec_t wall_jumps; /* their sum */
	uint64_t sent[MAD_KINDS];
	struct sim_node *vendor_asked; /* by the latest vendor MAD, if that is sure */
	unsigned log_lines;
	char last_log[512], violation[512];
	char log[8192]; /* its beginning */

	/* The model's own. */
	struct map by_lid, last_method;
	bool routes_stale;
	bool tables_set;
	uint16_t lids;
	unsigned switches, ports;
	usec_t heavy_sweep_at; /* when the latest began, or 0 */
	usec_t tables_stale_since; /* or 0 */
	usec_t wake;
	uint64_t serial;
	ARRAY(struct sim_packet *) heap;
	ARRAY(struct sim_flight {
		uint32_t tid;
		enum mad_kind kind;
		usec_t deadline;
		const struct sim_node *vendor_node; /* that a vendor MAD is surely for */
	})
	flights;
	ARRAY(struct sim_saved { uint8_t bytes[RECORD_BYTES]; }) disk;
	struct {
		char *text;
		size_t length;
		unsigned saves; /* since the agent started */
		uint64_t digest; /* of the findings, when the agent was killed */
	} history_file;
	uint64_t last_event; /* the serial number of the latest that was seen, plus 1 */
	size_t events_seen;
};

struct sim_packet {
	usec_t at, deadline;
	uint64_t serial;
	enum { TO_FABRIC, TO_AGENT, NOTICE } way;
	struct sim_local *local;
	struct address to;
	size_t length;
	uint8_t mad[MAD_BYTES];
};

#define SIM_FOREACH_PORT(name, node)                                                              \
	for (struct sim_port *name = (node)->port + 1; name <= (node)->port + (node)->port_count; \
	     name++)

/* topology.c */

struct sim *sim_create(uint64_t seed);
void sim_destroy(struct sim *sim);
/* From 0 up to limit, less 1. */
uint64_t sim_random(struct sim *sim, uint64_t limit);
bool sim_chance(struct sim *sim, unsigned in_thousand);
/* With LIDs, the usual counters, and 4x HDR ports. */
struct sim_node *sim_add(struct sim *sim, uint8_t type, uint8_t ports, const char *description);
/* Hosts first, then leaves, then spines. The agent is on the first host, the SM on the second. */
void sim_add_tree(struct sim *sim, unsigned leaves, unsigned spines, unsigned hosts);
/*
 * A node like it, with another GUID, takes over its cables; but the one at the port `left_out` is
 * not plugged back in. That cable still belongs there. With 0, none is left out.
 */
struct sim_node *sim_replace(struct sim_node *old, unsigned left_out);
/* The same, where the model keeps its record: the node has new GUIDs, LIDs and counters. */
void sim_renew(struct sim_node *node);
struct sim_port *sim_end(struct sim_port *port);
uint8_t sim_enabled_speed(const struct sim_port *port);
uint8_t sim_enabled_lanes(const struct sim_port *port);
/* The link trains at the most that both ends have enabled. */
void sim_plug(struct sim_port *a, struct sim_port *b);
void sim_pull(struct sim_port *port);
/* The port at the other end of its cable, even while the link is down; or NULL. */
struct sim_port *sim_far_end(const struct sim_port *port);
/* A link is down while anything holds it so at either end, such as a lack of power. */
void sim_hold(struct sim_port *port);
void sim_release(struct sim_port *port);
/* Both ends, as are the next. */
void sim_set_inactive(struct sim_port *port, bool inactive);
void sim_train(struct sim_port *port, uint8_t lanes, uint8_t speed, bool rs_fec);
void sim_set_lid(struct sim_port *end, uint16_t lid);
uint16_t sim_new_lid(struct sim *sim);
bool sim_connected(struct sim_port *from, struct sim_port *to);
/* The end port that has this LID, if from can reach it. */
struct sim_port *sim_route(struct sim_port *from, uint16_t lid);

/* registers.c */

/* Whether the port has this counter now, and in 64 bits. */
bool sim_has(const struct sim_port *port, enum counter counter);
bool sim_is_wide(const struct sim_port *port, enum counter counter);
uint64_t sim_narrow_max(enum counter counter);
void sim_count(struct sim_port *port, enum counter counter, uint64_t amount);
/* From now on a counter of PortCounters rises this much a second, while the link is active. */
void sim_flow(struct sim_port *port, enum counter counter, double rate);
/* Counts what has flowed until now. */
void sim_catch_up(struct sim_port *port);
/* As another tool would. */
void sim_clear(struct sim_port *port, enum counter counter);
/* As a loss of power does. */
void sim_clear_node(struct sim_node *node);
/* Turns a query into its reply. */
void sim_answer_pma(struct sim_port *end, struct sim_packet *packet);

/* management.c. These return whether there is a reply. */

bool sim_answer_smp(struct sim_packet *packet, struct sim_node **node);
bool sim_has_sa(const struct sim_port *end);
bool sim_answer_sa(struct sim_port *end, struct sim_packet *packet);
/* A switch's trap has told the manager that a link has changed. */
void sim_begin_heavy_sweep(struct sim *sim);

/* forwarding.c */

/* SwitchInfo, or a block of the table. Returns the status. */
unsigned sim_serve_table(struct sim_node *node, unsigned attribute, unsigned block, uint8_t *data);
/* The switch's entry, or 255. */
uint8_t sim_entry(struct sim_node *node, uint16_t lid);
/* Gives the switch an entry that no manager mends. Port 0 ends that. */
void sim_force_entry(struct sim_node *node, uint16_t lid, uint8_t port);
/* Whether the tables lead from one end port to the other. The switch that fails counts an error. */
bool sim_delivers(struct sim_port *from, struct sim_port *to);

/* network.c */

void sim_put(uint8_t *at, size_t bytes, uint64_t value);
uint64_t sim_get(const uint8_t *at, size_t bytes);
void sim_send(void *context, const struct packet *sent);
/* Fills in the reply, all but its method. Returns the node that answers, if any. */
struct sim_node *sim_answer(struct sim *sim, struct sim_packet *packet);
void sim_run(struct sim *sim, usec_t duration);
/* One packet, or one call of the monitor. False if there is none until then. */
bool sim_step(struct sim *sim, usec_t until);

/* agent.c */

/* It is named hcaN:PORT, from 0. */
struct sim_local *sim_attach(struct sim_port *port);
/* Starts the agent if it is not running, from what it saved. */
void sim_configure(struct sim *sim, const char *text);
void sim_kill(struct sim *sim);
/* Appends to the history file whatever the agent has for it. */
void sim_save_history(struct sim *sim);
usec_t sim_wall_clock(const struct sim *sim);
void sim_jump_wall_clock(struct sim *sim, usec_t by);
/* Tells the agent what sysfs would, and passes on the event where there are any. */
void sim_notify(struct sim *sim, enum local_event event);
/* Demands these groups of every instance. */
void sim_demand(struct sim *sim, unsigned groups);
/* The same, and waits as a fetch does. Returns how long, which is a second at most. */
usec_t sim_fetch(struct sim *sim, unsigned groups);
/* The agent's record, or NULL. */
const struct port *sim_record(struct sim_port *port);

/* findings.c. Subjects are told by GUID, or by a host's true name. */

const struct findings *sim_ledger(const struct sim *sim);
bool sim_has_had_guid(struct sim_port *port, uint64_t guid);
/* An end of its link, port 0 of its switch, or a port of its host. NULL for other subjects. */
struct sim_port *sim_subject(const struct sim *sim, const struct finding *finding);
/*
 * The finding, open or closed, about this port's link, or about its host or switch for the causes
 * that only those have. Port 0 always stands for its switch, and NULL for the subnet.
 */
const struct finding *sim_finding(const struct sim *sim, enum finding_cause cause,
				  struct sim_port *port);
bool sim_is_open(const struct sim *sim, enum finding_cause cause, struct sim_port *port);
/* Of all that must outlive the agent: findings, events and acknowledgements. */
uint64_t sim_ledger_digest(const struct sim *sim);
/* Traces new events, and calls sim->opened. */
void sim_watch_findings(struct sim *sim);

/* vendor_checks.c */

/* Returns the node that the MAD is for; or NULL, if the agent may have meant another. */
struct sim_node *sim_check_vendor_send(struct sim *sim, const struct packet *packet);

/* checks.c */

/* Keeps the first, which stops time. */
void sim_violate(struct sim *sim, const char *format, ...) __attribute__((format(printf, 2, 3)));
void sim_check_send(struct sim *sim, const struct packet *packet);
void sim_check_landing(struct sim *sim, const struct sim_packet *packet);
void sim_check_totals(struct sim *sim);
/* No link passes for sound unless both its ends have lately given their error counters. */
void sim_check_judged(struct sim *sim);
/* For when all is up, and has been for long enough. */
void sim_expect_no_state_finding(struct sim *sim);
