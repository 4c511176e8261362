/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The commands. Each returns the exit status. */
#pragma once

#include "cli/source.h"

struct command {
	struct source source;
	bool json;
	double error_rate, wait_rate; /* a second, above which a link is sick */
	size_t lines, fold;
	const char *port;
};

int health_run(struct command *command);
int top_run(struct command *command);
int port_run(struct command *command);
int topology_run(struct command *command);
