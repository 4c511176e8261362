/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A local port: where MADs leave from. It caches the port's LID, GID prefix and SM, and refreshes
 * them from its own PortInfo each interval, on an event, and when anything stops answering.
 */
#pragma once

#include "config/config.h"
#include "core/fabric.h"

struct core;

/* What the host knows of a local port without sending a MAD. */
struct local_facts {
	uint64_t guid;
	bool off_fabric; /* not InfiniBand, or has no GUID: guid is only a key */
	bool gsi, smi; /* which MADs it can send */
	uint8_t smi_port; /* the port's number on the device that takes SMPs */
	uint16_t pkey_index;
	/* Used only while PortInfo cannot be had. */
	bool active;
	struct end_port end;
};

struct origin {
	struct core *core;
	struct via via;
	char name[CONFIG_DEVICE_MAX + 5];
	bool present;
	struct local_facts facts;
	struct port *port; /* its own record, once it has been present */
	void *channel; /* the owner's */

	bool known, active;
	uint32_t events; /* calls of origin_event() */
	struct end_port end;
	uint64_t sm_guid, sm_changes; /* sm_guid is 0 until it is known */

	bool smi_answered; /* ever */
	unsigned smi_failures, sa_failures;
	usec_t refresh_at, refreshed_at, sa_rest_until;
	bool busy;
	struct request request;
	struct complaint unusable, smi_silent, sa_silent, unwalkable;

	uint32_t round; /* of discovery: the last that walked from here */
};

enum origin_event {
	EVENT_CHANGE, /* of SM, LID, GID or P_Key */
	EVENT_REREGISTER,
	EVENT_UP,
	EVENT_DOWN,
};

/* Finds the origin, or makes one that is not present. Origins last as long as the core. */
struct origin *origin_get(struct core *core, const struct via *via);
/* facts is NULL when the port has gone. */
void origin_update(struct core *core, usec_t now, struct origin *origin,
		   const struct local_facts *facts);
void origin_event(struct core *core, usec_t now, struct origin *origin, enum origin_event event);

/* Whether the port's own link state, and its own counters, can be read by MAD. */
bool origin_reads_link(const struct origin *origin);
bool origin_reads_counters(const struct origin *origin);

/* For the core's own modules. */

usec_t origin_run(struct core *core, struct origin *origin);
bool origin_is_starting(const struct origin *origin);
/* Whether it can reach other ports by LID. */
bool origin_is_usable(const struct origin *origin);
bool origin_sends_smps(const struct origin *origin);
/* Something has gone unanswered: perhaps the fault is here. */
void origin_doubt(struct origin *origin);
/* Takes the port's own PortInfo, whoever asked for it. */
void origin_take_port_info(struct origin *origin, const uint8_t *data);

/* By SMP if it can, unless by_sa. */
struct route origin_route_to(const struct origin *origin, uint16_t lid, bool by_sa);
struct route origin_route_home(const struct origin *origin);

/* A silent SA is left alone for a while, so that queries fail at once instead of queuing. */
bool origin_can_ask_sa(const struct origin *origin);
struct address origin_sa(const struct origin *origin);
/* To be called with the outcome of any request; ignores those that were not for the SA. */
void origin_note_sa(const struct request *request, int error);
