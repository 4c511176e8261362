/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A history: a fabric and a config drawn from a seed, a spell of faults, and then calm. */
#pragma once

#include "../sim.h"

struct cable {
	struct sim_port *a, *b;
};

struct lease {
	const struct sim_port *end;
	uint16_t lid;
	const struct sim_port *heir; /* the port that took it over; or NULL */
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
};

#define MKEY 0x5ec2e7

#define PICK(history, array) ((array).at[sim_random((history)->sim, (array).count)])

/* setting.c */
void setting_draw(struct history *history);

/* events.c */
void event_happen(struct history *history);
void events_heal(struct history *history);

/* findings.c: for sim->opened. */
void findings_opened(void *context, const struct finding *finding);
