/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The part of the record that only vendor MADs can fill. It is kept apart from the targets and
 * ports, so it costs no memory unless the config collects it.
 */
#pragma once

#include "fabric/record.h"
#include "mad/vendor.h"

/* The least time from one routine reading of a node to the next. */
#define VENDOR_PERIOD_MIN (5 * MINUTE)

/* A time of 0 means that the part beside it has never been read. */
struct node_facts {
	usec_t info_at, chassis_at;
	struct general_info info;
	struct chassis chassis;
};

struct port_facts {
	usec_t module_at, phy_at, link_down_at;
	struct module module;
	uint64_t phy_total[PHY_COUNTERS]; /* by the rule of docs/reference/counters.md */
	struct phy_reading phy_last;
	struct link_down link_down;
	char last_serial[17]; /* outlasts an empty cage, and a restart of the agent */
};

/* NULL if nothing has been read. */
const struct node_facts *fabric_node_facts(const struct fabric *fabric,
					   const struct target *target);
const struct port_facts *fabric_port_facts(const struct fabric *fabric, const struct port *port);
/* The same for the store: it may hold no more than an earlier run saved, or only zeros. */
const struct port_facts *fabric_port_history(const struct fabric *fabric, const struct port *port);
/* How often each node is read. */
usec_t fabric_vendor_period(const struct fabric *fabric);
void fabric_set_vendor_period(struct fabric *fabric, usec_t period);
/* Whether a part that was read at that time may still be served and judged. */
bool fabric_vendor_is_current(const struct fabric *fabric, usec_t read_at);

/* For readings that have passed the identity check. `at` is when the query was sent. */

/* Queues CHANGE_FIRMWARE; is.number: whether its uptime shows a restart since the last reading. */
void fabric_set_general_info(struct fabric *fabric, const struct target *target,
			     const struct general_info *info, usec_t at);
/* Queues CHANGE_CHASSIS. */
void fabric_set_chassis(struct fabric *fabric, const struct target *target,
			const struct chassis *chassis, usec_t at);
/*
 * Queues CHANGE_MODULE; is.number: whether a serial number has taken the place of another;
 * was.number: whether it has taken the place of another or of none.
 */
void fabric_set_module(struct fabric *fabric, const struct port *port, const struct module *module,
		       usec_t at);
/* Queues CHANGE_PHY; is.phy: how far the totals rose, and since when. */
void fabric_set_phy(struct fabric *fabric, const struct port *port, const struct phy_reading *phy,
		    usec_t at);
/* Queues CHANGE_LINK_DOWN. */
void fabric_set_link_down(struct fabric *fabric, const struct port *port,
			  const struct link_down *down, usec_t at);
/* The port's link has just gained a finding. Queues CHANGE_SUSPECT, so both ends are read soon. */
void fabric_note_suspect(struct fabric *fabric, const struct port *port);
/* Takes the totals, last reading and serial that an earlier run saved, unless it has newer. */
void fabric_restore_port_facts(struct fabric *fabric, const struct port *port,
			       const struct port_facts *saved);
