/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the agent remembers of each of pmcd's clients, by pmcd's number for it. */
#pragma once

#include "findings/ack_feed.h"
#include "findings/finding_feed.h"
#include "pcp/metric.h"

struct client {
	bool identified; /* pmcd knows who a client is only on its Unix socket */
	uid_t uid;
	struct event_cursor events;
	struct alert_cursor alerts;
	struct feed_cursor topology;
	struct finding_cursor findings;
	struct ack_cursor acks;
};

/* Good until the next call. A request that names no context gets a client with no past. */
struct client *client_of(int context);

/* These two are in the form that libpcp_pmda calls them. */
int client_note_attribute(int context, int attribute, const char *value, int length, pmdaExt *pmda);
void client_forget(int context);
