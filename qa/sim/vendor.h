/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the model's nodes tell through NVIDIA's class 0x0A, in the units of the wire. sim_add()
 * fills it in as for sound hardware, and a test changes what it likes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/usec.h"

#define SIM_LANES 8
#define SIM_FANS 16

enum { SIM_ACTIVE_CABLE = 1, SIM_OPTICAL, SIM_COPPER, SIM_UNPLUGGED };
enum { SIM_QSFP28 = 0, SIM_OSFP = 8 };

struct sim_limits {
	int low, high;
};

/* It is served whether or not the link is up. */
struct sim_module {
	uint8_t kind, form;
	uint8_t length; /* metres; for SIM_OSFP, as CMIS codes it */
	char vendor[17], part[17], serial[17];
	int temperature; /* 1/256 C */
	int voltage; /* 100 uV */
	int rx_power[SIM_LANES], tx_power[SIM_LANES]; /* uW */
	int bias[SIM_LANES]; /* 2 uA */
	struct sim_limits temperature_limits, voltage_limits, rx_limits, tx_limits, bias_limits;
};

/* These move only when a test moves them. */
struct sim_phy {
	uint64_t bits, symbol_errors, effective_errors;
	uint64_t raw_errors[SIM_LANES]; /* their sum is served as the corrected bits */
	usec_t cleared_at;
};

struct sim_vendor_port {
	struct sim_module module;
	const struct sim_module *shared; /* another port's, which is served in its place; or NULL */
	struct sim_phy phy;
	uint8_t first_lane, lanes; /* those of the module that are this port's */
	uint8_t down_intent; /* 1 if its last drop was intended, and 2 if not */
	uint8_t down_reason, down_side; /* the side is 1 for local, and 2 for remote */
};

struct sim_vendor_node {
	enum sim_vendor_mode {
		VENDOR_SERVED,
		VENDOR_SILENT,
		VENDOR_BUSY,
		VENDOR_REFUSING,
		VENDOR_GARBLED /* the status is good, and the data is noise */
	} mode;
	uint32_t id; /* in NodeInfo */
	uint64_t key; /* if not 0, a MAD with another gets no reply */
	uint32_t firmware[3];
	bool short_version; /* as old firmware gives it */
	bool no_registers; /* the capability bit is clear, and registers are refused */
	bool ignores_microwatts;
	bool hides_lanes; /* it refuses PMLP */
	char psid[17];
	usec_t booted_at;
	int temperature, temperature_limit; /* 1/8 C */
	uint16_t fans, slow_fans; /* a bit for each; only a switch has their registers */
	uint16_t rpm[SIM_FANS];
	unsigned mads; /* that reached it, answered or not */
};

struct sim_node;
struct sim_port;
struct sim_packet;

/* Each port gets an optical module with four lit lanes, and a serial number of its own. */
void sim_equip(struct sim_node *node);
/* The second port moves to lanes 4 to 7 of the first's module, which becomes an OSFP. */
void sim_share_module(struct sim_port *first, struct sim_port *second);
void sim_clear_phy(struct sim_port *port);
/* Turns a query into its reply, and returns whether there is one. */
bool sim_answer_vendor(struct sim_port *end, struct sim_packet *packet);
