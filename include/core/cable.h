/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Records what is learnt about links, peers and addresses, and sets off what must follow from
 * it. */
#pragma once

#include "core/fabric.h"

struct core;

/* Ignores a reading that is older than the one it has. */
void cable_set_link(struct core *core, struct port *port, const struct link *link, usec_t at);
/* The same for a state alone, from sysfs or an event. */
void cable_note_state(struct port *port, uint8_t state, usec_t at);
void cable_join(struct core *core, struct port *a, struct port *b);
/* The link has been down, so it may lead somewhere else now. */
void cable_doubt(struct core *core, struct port *port);

void cable_set_lid(struct core *core, struct target *target, uint16_t lid);
void cable_set_node(struct core *core, struct target *target, const struct node_info *node);
void cable_set_description(struct core *core, struct target *target, const char *description);
