/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The instance domains: keeps libpcp_pmda's caches in step with the agent, and applies profiles. */
#pragma once

#include "pcp/metric.h"

/* What the PMDA callbacks share. All but `agent` belongs to the main thread. */
struct server {
	struct agent *agent;
	pmdaInterface *dispatch;
	unsigned domain;
	ARRAY(struct instance) instances[INDOMS]; /* by rising id */
	uint64_t core_generation, device_generation, name_digest, label_digest;
	unsigned unsaved; /* indoms */
	bool ids_loaded, labels_changed;
	struct complaint unsavable, too_many_lanes, fetch_refused;
	ARRAY(struct client {
		bool known;
		uid_t uid;
	})
	clients;
};

struct selection {
	size_t count;
	const struct instance **at;
};

void instances_init(struct server *server);
/* Loads the saved ids, once. On a large fabric that is too slow to do before the handshake. */
void instances_load(struct server *server);
/*
 * Needs the lock, and the instances are good only while it is held. Returns whether any changed.
 */
bool instances_sync(struct server *server);
/* Without the lock. */
void instances_save(struct server *server);
const struct instance *instances_find(const struct server *server, enum indom indom, int id);
/* The instances that the profile lets through, in linear time. Release `at` with free(). */
struct selection instances_select(const struct server *server, enum indom indom,
				  const pmProfile *profile);
