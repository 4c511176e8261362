/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * pmdaib --diagnose: tries each thing that the agent needs on this host, and prints a line for
 * each. It sends only Gets, writes no file and takes no lock, so it can run beside the agent.
 * The report is meant for strangers: it holds no key, and none of the config's text, where a key
 * may stand by mistake.
 */
#pragma once

#include <stdbool.h>

struct diagnose_options {
	const char *config_path;
	bool config_is_default;
	const char *sysfs_prefix;
	const char *state_path;
	const char *user; /* whom the agent runs as, if root starts it */
	const char *pcp_version;
};

/* The exit status. */
enum diagnosis { DIAGNOSIS_SOUND, DIAGNOSIS_FAULTY, DIAGNOSIS_INCOMPLETE };

/* It forks, so the process must have no other thread. */
enum diagnosis diagnose(const struct diagnose_options *options);
