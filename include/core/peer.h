/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds what a local or listed port is cabled to, where no walk does: by one directed hop for a
 * local port, and from the SA's LinkRecord for any other.
 */
#pragma once

#include "core/fabric.h"

struct core;

struct peer_finder {
	struct port *first, *last;
	struct peer_search {
		struct request request;
		struct port *port; /* NULL when free */
		uint16_t own_lid, lid;
		uint8_t number;
		struct node_info node;
		bool confirming;
	} active[ENGINE_SA_WINDOW - 1];
};

/* Queues a search, if one is due. For a port whose target has just proved its LID. */
void peer_consider(struct core *core, struct port *port);
/* Lets the peer be read through the same local port. */
void peer_adopt(const struct port *port);
void peer_finder_run(struct core *core);
bool peer_finder_is_idle(const struct core *core);
