/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A history: a fabric and a config drawn from a seed, a spell of faults, and then calm. */
#pragma once

#include "../sim.h"
#include "mad/vendor.h"

struct cable {
	struct sim_port *a, *b;
};

struct lease {
	const struct sim_port *end;
	uint16_t lid;
	const struct sim_port *heir; /* the port that took it over; or NULL */
};

struct phy_truth {
	struct sim_port *port;
	uint64_t count[PHY_COUNTERS]; /* whatever has been cleared */
	uint64_t shown[PHY_COUNTERS]; /* the agent's totals, when last checked */
};

struct history {
	struct sim *sim;
	ARRAY(struct sim_port *) ports; /* all but the switches' port 0 */
	ARRAY(struct sim_port *) monitored;
	ARRAY(struct cable) cables; /* as they will be when calm */
	ARRAY(struct lease) leases; /* LIDs that ports have had */
	usec_t interval, timeout;
	bool calm; /* nothing but counts ever happens, so resets must be exact too */
	bool discovers;
	bool distrusted; /* the SA has been selective */
	bool locked; /* nodes have had keys that the agent lacked */
	bool obstructed; /* something has stood between the agent and nodes that were sound */
	bool collects_vendor;
	uint64_t vendor_random;
	ARRAY(struct phy_truth) phys;
};

#define MKEY 0x5ec2e7

#define PICK(history, array) ((array).at[sim_random((history)->sim, (array).count)])

/* setting.c */
void setting_draw(struct history *history);

/* events.c */
void event_happen(struct history *history);
void event_swap_lids(struct history *history, struct sim_port *a, struct sim_port *b);
void events_heal(struct history *history);

/* vendor.c: only for a history that collects vendor data. */
void vendor_draw(struct history *history);
/* Before each event. */
void vendor_happen(struct history *history);
void vendor_finish(struct history *history);

/* findings.c: for sim->opened. */
void findings_opened(void *context, const struct finding *finding);
