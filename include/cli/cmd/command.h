/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The commands. A new one is a file, its function's name here, and a row in the table of main.c.
 *
 * By the time that a command runs, its arguments have been counted and the source is open. It
 * takes a snapshot, prints its report to standard output, as one line of JSON if options->json is
 * set, and returns the exit status. If it cannot make a report, it calls die().
 */
#pragma once

#include "cli/message.h"
#include "cli/options.h"
#include "cli/pmapi/take.h"

typedef int command_run(const struct options *options, struct source *source);
/* One that goes on for ever is given no source, and opens its own in each attempt (attempt.h). */
typedef int command_last(struct options *options);

command_run report_run;
command_last report_refresh;
command_run health_run, events_run, worst_run, check_run, ack_run, unack_run, clear_run, forget_run;
command_run verify_run, inventory_run, managers_run, path_run;
command_run top_run, port_run, node_run, topology_run;
command_last events_follow;
