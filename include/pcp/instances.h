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
	uint64_t core_generation, device_generation, label_digest;
	unsigned unsaved; /* indoms */
	bool labels_changed;
	struct complaint unsavable;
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

/* Loads the saved ids. */
void instances_init(struct server *server);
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
