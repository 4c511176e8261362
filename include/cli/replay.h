/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Judges a window of samples in the client, by showing the metrics of the ports to the agent's own
 * judge (health/judge.h). It serves sources that have no findings, and options that ask for a
 * window or for limits of their own.
 */
#pragma once

#include "cli/options.h"
#include "cli/source.h"

struct verdict;

/*
 * Reads as many samples as the options ask for, and fills an empty verdict with every finding that
 * was open at any time among them, and with their events. Dies if no link has a state.
 */
void replay_judge(const struct options *options, struct source *source, struct verdict *verdict);
/*
 * The same, for a report about some ports, whose names end in NULL. It tells for each whether its
 * link was judged, and where replay_judge() would die for want of states it gives a doubt instead.
 */
void replay_judge_ports(const struct options *options, struct source *source,
			struct verdict *verdict, const char *const *ports, bool *judged);
