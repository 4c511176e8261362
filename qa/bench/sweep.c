/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * bench-sweep CONFIG: the agent without pmcd, whose fetches would not wait for a large fabric.
 * Prints "SECONDS MADS" for its first discovery. Then, for each line of input, it reads traffic,
 * errors and wait of every port at full speed, and prints the same for that.
 */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/naming.h"
#include "os/threads.h"

static void print_log(UNUSED bool bad, const char *message)
{
	fprintf(stderr, "%s\n", message);
}

static void demand(void *core, UNUSED const char *name, struct port *port)
{
	demand_add(core, port, GROUPS_MAIN);
}

static void check_read(void *since, const char *name, struct port *port)
{
	if (port->read_at[GROUP_TRAFFIC] < *(usec_t *)since ||
	    port->read_at[GROUP_ERRORS] < *(usec_t *)since) {
		fprintf(stderr, "bench-sweep: %s was not read\n", name);
		_exit(1);
	}
}

static void sweep(struct agent *agent)
{
	struct core *core = agent->core;
	uint64_t sent = core->engine.count.sent;
	usec_t began = clock_now(), since = demand_begin(core, began);

	naming_each(core, demand, core);
	agent_wake(agent);
	while (!demand_is_met(core))
		agent_await_readings(agent, NEVER);
	printf("%f %" PRIu64 "\n", usec_seconds(clock_now() - began),
	       core->engine.count.sent - sent);
	naming_each(core, check_read, &since);
}

int main(int argc, char **argv)
{
	struct threads *threads =
		threads_start(&(struct agent_options){ .config_path = argv[argc - 1],
						       .sysfs_prefix = "",
						       .keeper = -1,
						       .log = print_log });
	struct agent *agent = threads_services(threads)->agent;
	const struct core *core = agent->core;
	uint64_t sent = 0;
	char line[16];

	setvbuf(stdout, NULL, _IOLBF, 0);
	agent_lock(agent);
	for (; !core->discovery.rounds; agent_await_readings(agent, clock_now() + MSEC))
		sent = core->engine.count.sent;

	usec_t found = clock_now() - agent->started_at;

	while (!core_is_settled(core))
		agent_await_readings(agent, clock_now() + 10 * MSEC);
	printf("%f %" PRIu64 "\n", usec_seconds(found), sent);
	agent_unlock(agent);
	while (fgets(line, sizeof(line), stdin)) {
		usleep(2 * SHARE_WINDOW);
		agent_lock(agent);
		sweep(agent);
		agent_unlock(agent);
	}
	return !threads_stop(threads);
}
