/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out, from the config and the local ports, which ports are read and through which origin. */
#pragma once

struct core;
struct port;

#include <stdbool.h>

void roles_assign(struct core *core);
/* The part that concerns discovered ports. */
void roles_assign_found(struct core *core);
/* Whether the config lets the agent clear this port's counters. */
bool roles_allow_reset(const struct core *core, const struct port *port);
