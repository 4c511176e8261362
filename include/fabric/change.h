/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A change to the record. Each call of update.h that alters a fact queues one, and calls nobody.
 * The monitor takes them in order and hands each to every job and to the store, before any MAD is
 * sent. By then the record may have moved on, so `was` and `is` hold what the change itself did.
 */
#pragma once

#include "fabric/record.h"

enum change_kind {
	/* Of the fabric as a whole. */
	CHANGE_CONFIG, /* was.number: the interval */
	CHANGE_INTERVAL, /* the interval in effect has changed, with no change of config */
	CHANGE_ROLES, /* local and listed ports were assigned anew */
	/* the expected rate of some links, from the config or from similar links */
	CHANGE_EXPECTED,
	CHANGE_SWITCHES_DOUBTED, /* a link has probably changed, at a switch that is not known */
	CHANGE_LEAVING, /* fabric->leaving will be freed, but for what is given to fabric_keep() */
	CHANGE_LEFT, /* fabric->leaving is freed next, so all state about those must go */

	/* Of a local port. */
	CHANGE_LOCAL_PORT, /* it came, went, or is another port now */
	CHANGE_LOCAL_EVENT, /* is.number: an enum local_event */
	CHANGE_LOCAL_ADDRESS, /* its state, LID, prefix or SM */
	CHANGE_LOCAL_KEY, /* its P_Key index, or its membership */
	CHANGE_LOCAL_SMI, /* was.number, is.number: SMPs that went unanswered in a row */
	CHANGE_LOCAL_PMA, /* is.number: the same for PerfMgt queries to itself */
	CHANGE_LOCAL_DOUBTED, /* something through it went unanswered: perhaps the fault is here */
	CHANGE_SM, /* another subnet manager, or the same one anew */
	CHANGE_SM_ACTIVITY, /* the master has given its ActCount */
	CHANGE_REROUTED, /* is.number: how many entries of its subnet's tables have moved */
	CHANGE_SA_BACK, /* the subnet administrator answers again */

	/* Of a target. */
	CHANGE_NODE, /* its NodeInfo; was.number, is.number: the device id, or 0 */
	CHANGE_DESCRIPTION, /* was.number: whether it had one */
	CHANGE_LID, /* was.number, is.number */
	CHANGE_LABEL,
	CHANGE_SUBNET, /* discovery has claimed it, or it has retired */
	CHANGE_REPLACED, /* it has taken the place of was.target */
	CHANGE_JOINED, /* it is the first adapter of a new host */
	CHANGE_INSTANCES, /* is.number: whether one of its ports awaits a first reading */
	CHANGE_SURVEYED, /* a walk has read it; `at`: when its LID was shown to be its own, or 0 */
	CHANGE_ANSWERED, /* a visit went well; was.number: how many had failed */
	CHANGE_FAILED, /* a visit did not; is.error: why */
	CHANGE_FIRMWARE, /* is.number: whether its uptime shows a restart */
	CHANGE_CHASSIS,
	CHANGE_MANAGER, /* it has a subnet manager now, or has none any more */
	CHANGE_ADDRESS_DOUBTED, /* another node shows its LID or GUID, so it is worth a survey */

	/* Of a port. */
	CHANGE_LINK, /* was.link, is.link */
	CHANGE_LINK_DOUBTED, /* its state on record may be out of date */
	CHANGE_PEER, /* was.peer, is.peer */
	CHANGE_MOVED, /* was.peer: it has another peer, and not because a node was replaced */
	CHANGE_FORGOTTEN, /* its cable */
	CHANGE_PEER_DOUBTED, /* its cable may lead somewhere else now */
	CHANGE_PEER_SURE, /* and now it is known again */
	CHANGE_CABLE, /* `linked`, `best_bandwidth` or `mute_probes` */
	CHANGE_COUNTERS, /* is.counted */
	CHANGE_MODULE, /* is.number: whether it has another serial number now */
	CHANGE_PHY, /* is.phy */
	CHANGE_LINK_DOWN, /* the reason for its last drop has been read */
	CHANGE_DUPLICATE, /* a duplicate that it is part of was proven, or has ended */
	CHANGE_SUSPECT, /* its link has gained a finding */
};

union change_value {
	uint64_t number;
	int error;
	struct link link;
	const struct port *peer;
	const struct target *target;
	struct counted {
		unsigned groups; /* that were read */
		unsigned banks; /* that changed */
		/*
		 * The banks to save at once. Their hardware counters were cleared or are about to
		 * be, so the totals could not be read again after a crash; or they have new errors,
		 * which the next run must not judge again.
		 */
		unsigned fragile;
		/* How far some totals rose, and since when: 0 if there was no earlier reading. */
		usec_t errors_from, wait_from, bytes_from;
		uint64_t symbol_errors, cable_errors, link_downs, discards, violations, retries,
			wait, bytes, relay_errors, fec_failures;
		bool wait_partial; /* PortXmitWait was cleared meanwhile, or is saturated */
		bool first; /* this run's first reading of error counters */
		bool bridged; /* and they rose from saved totals */
		bool restarted; /* someone else has cleared its traffic counters */
	} counted;
	struct phy_rises {
		usec_t from; /* 0 if there was no earlier reading */
		uint64_t bits, raw_errors, effective_errors, symbol_errors;
	} phy;
};

struct change {
	enum change_kind kind;
	usec_t at;
	/* The subject. With a port, its target is set too. */
	const struct local_port *local;
	const struct target *target;
	const struct port *port;
	union change_value was, is;
};

/* Whether LIDs that were learnt through change->local may now belong to other ports. */
static inline bool change_upsets_paths(const struct change *change)
{
	return change->kind == CHANGE_LOCAL_EVENT || change->kind == CHANGE_LOCAL_ADDRESS ||
	       change->kind == CHANGE_LOCAL_KEY;
}
