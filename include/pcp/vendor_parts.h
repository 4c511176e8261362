/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which nodes, fans and lanes are instances: those that have ever been read. So they cost nothing
 * unless the config collects them, and an instance outlasts a value that has gone stale.
 */
#pragma once

#include "fabric/record.h"

/* Each has a bit for each fan, or lane. */
unsigned fans_of(const struct fabric *fabric, const struct target *target);
unsigned lanes_of(const struct fabric *fabric, const struct port *port);
