/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "os/listing.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "os/devices.h"

#define SCAN_WAIT (5 * SEC)

static void say_nothing(UNUSED bool bad, UNUSED const char *message)
{
}

static void print_ports(FILE *out, const struct agent *agent)
{
	bool others = !agent->core->origins.count;

	fputs("# NAME GUID PORT via HCA:PORT\n", out);
	ARRAY_FOREACH(each, agent->core->origins) {
		const struct origin *origin = *each;

		if (origin->present && !origin->facts.off_fabric)
			fprintf(out, "%s 0x%016" PRIx64 " %u via %s\n", origin->name,
				origin->facts.guid, origin->via.port, origin->name);
		else
			others = true;
	}
	if (others)
		fputs("# Ports that have no InfiniBand GUID, or are not here yet.\nlocal\n", out);
}

int listing_write(const char *path, const char *sysfs_prefix)
{
	FILE *out = fopen(path, "wxe");

	if (!out) {
		fprintf(stderr, "pmdaib: cannot write %s: %s\n", path,
			errno == EEXIST ? "it exists, and -w never overwrites" : strerror(errno));
		return 1;
	}

	/* An agent is never freed: it lasts as long as the process. */
	static struct agent *agent;

	/* With an empty config it finds the ports, and reads none of their counters. */
	agent = agent_start(&(struct agent_options){ .config_path = "/dev/null",
						     .sysfs_prefix = sysfs_prefix,
						     .keeper = -1,
						     .log = say_nothing });
	agent_lock(agent);
	while (!agent->loaded && clock_now() < agent->started_at + SCAN_WAIT)
		agent_wait(agent, &agent->done, clock_now() + 5 * MSEC);
	print_ports(out, agent);
	agent_unlock(agent);
	agent_stop(agent);
	if (!fclose(out))
		return 0;
	fprintf(stderr, "pmdaib: cannot write %s: %s\n", path, strerror(errno));
	unlink(path);
	return 1;
}
