/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of ports as instances. */
#pragma once

#include "fabric/record.h"

/* A node's name, a GUID and a port number. */
#define NAMING_TEXT_MAX (CONFIG_NAME_MAX + 32)

/* The map's name, else the description; NULL if neither is known. */
const char *naming_node(const struct fabric *fabric, const struct target *target);
/* NULL if the port is an instance neither here nor in another shard. May use text. */
const char *naming_port(const struct fabric *fabric, const struct port *port,
			char text[NAMING_TEXT_MAX]);
/* Calls take for each instance. A port has more than one only if the config lists it again. */
void naming_each(const struct fabric *fabric,
		 void (*take)(void *context, const char *name, const struct port *port),
		 void *context);
