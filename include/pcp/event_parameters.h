/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parameters of the history's event records, which the agent packs and the command unpacks. */
#pragma once

#define CLUSTER_HISTORY 22

/* Their item numbers, which are public. The first five texts follow in the order of enum
 * event_text. */
enum event_parameter {
	PARAMETER_SERIAL = 2,
	PARAMETER_KIND,
	PARAMETER_CAUSE,
	PARAMETER_SEVERITY,
	PARAMETER_EPISODES,
	PARAMETER_SINCE,
	PARAMETER_DROPS,
	PARAMETER_ERRORS,
	PARAMETER_TEXTS,
	PARAMETER_KEY = PARAMETER_TEXTS + 5,
	PARAMETER_ADVICE
};
