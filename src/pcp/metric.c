/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/metric.h"

#define HELP_COLUMNS 76

/* clang-format off */
#define NO_UNITS PMDA_PMUNITS(0, 0, 0, 0, 0, 0)
#define EVENTS PMDA_PMUNITS(0, 0, 1, 0, 0, PM_COUNT_ONE)
#define BYTES PMDA_PMUNITS(1, 0, 0, PM_SPACE_BYTE, 0, 0)
#define TIME(scale) PMDA_PMUNITS(0, 1, 0, 0, scale, 0)

static const struct {
	int type, semantics;
	pmUnits units;
} shapes[] = {
	[LABEL_TEXT]         = { PM_TYPE_STRING, PM_SEM_DISCRETE, NO_UNITS },
	[LABEL_32]           = { PM_TYPE_32,     PM_SEM_DISCRETE, NO_UNITS },
	[LABEL_U32]          = { PM_TYPE_U32,    PM_SEM_DISCRETE, NO_UNITS },
	[LABEL_64]           = { PM_TYPE_64,     PM_SEM_DISCRETE, NO_UNITS },
	[LABEL_U64]          = { PM_TYPE_U64,    PM_SEM_DISCRETE, NO_UNITS },
	[LABEL_GUID]         = { GUID_STRINGS ? PM_TYPE_STRING : PM_TYPE_U64, PM_SEM_DISCRETE, NO_UNITS },
	[STATE_TEXT]         = { PM_TYPE_STRING, PM_SEM_INSTANT,  NO_UNITS },
	[STATE_U32]          = { PM_TYPE_U32,    PM_SEM_INSTANT,  NO_UNITS },
	[STATE_COUNT]        = { PM_TYPE_U32,    PM_SEM_INSTANT,  EVENTS },
	[STATE_REAL]         = { PM_TYPE_DOUBLE, PM_SEM_INSTANT,  NO_UNITS },
	[STATE_BYTES]        = { PM_TYPE_U32,    PM_SEM_INSTANT,  BYTES },
	[STATE_BANDWIDTH]    = { PM_TYPE_U64,    PM_SEM_INSTANT,
				 PMDA_PMUNITS(1, -1, 0, PM_SPACE_BYTE, PM_TIME_SEC, 0) },
	[STATE_SECONDS]      = { PM_TYPE_DOUBLE, PM_SEM_INSTANT,  TIME(PM_TIME_SEC) },
	[STATE_MICROSECONDS] = { PM_TYPE_U64,    PM_SEM_INSTANT,  TIME(PM_TIME_USEC) },
	[COUNT_64]           = { PM_TYPE_64,     PM_SEM_COUNTER,  EVENTS },
	[COUNT_U64]          = { PM_TYPE_U64,    PM_SEM_COUNTER,  EVENTS },
	[BYTES_64]           = { PM_TYPE_64,     PM_SEM_COUNTER,  BYTES },
	[BYTES_U64]          = { PM_TYPE_U64,    PM_SEM_COUNTER,  BYTES },
	[COUNT_MICROSECONDS] = { PM_TYPE_U64,    PM_SEM_COUNTER,  TIME(PM_TIME_USEC) },
	[EVENT_RECORDS]      = { PM_TYPE_EVENT,  PM_SEM_INSTANT,  NO_UNITS },
};

const struct indom_info indom_table[INDOMS] = {
	[HCAS] = { "RDMA devices of this host",
		"One instance for each device that the config does not exclude." },
	[PORTS] = { "monitored ports",
		"Local ports are HCA:PORT, listed ports have the config's names, and discovered ports are NODE:PORT." },
	[HIWATS] = { "narrow hardware counters",
		"The counters that the agent can reset." },
	[LOCAL_PORTS] = { "InfiniBand ports of this host",
		"Each HCA:PORT that can send MADs, whether or not its counters are monitored." },
	[VLS_OF_PORTS] = { "virtual lanes of monitored ports",
		"PORT::vlN for each operational data lane, with \"collect vl\" in the config." },
	[HW_COUNTERS] = { "driver counters",
		"HCA:PORT::NAME for each file in a hw_counters folder. Port 0 is the device as a whole." },
	[FINDINGS] = { "open findings",
		"SUBJECT::CAUSE for each, notes and acknowledged ones too. The labels are cause, subject, port, peer, host, text and advice, in ASCII and of up to 252 bytes. The last two stay as they are while the episode and its severity last." },
	[ACKS] = { "acknowledgements",
		"One instance for each name that has been acknowledged." },
	[SWITCHES] = { "switches",
		"One instance for each switch that discovery has named, and of which a port is monitored. The name is the NODE of its ports' names." },
	[NODES] = { "nodes that have answered vendor MADs",
		"With \"collect firmware\" or \"collect chassis\". The name is the NODE of its ports' names; without discovery, a local device's name, or else the GUID." },
	[FANS] = { "fans",
		"NODE::fanN for each fan that a node reports, with \"collect chassis\"." },
	[LANES] = { "optical lanes of monitored ports",
		"PORT::laneN, from 0, for each lane that a module measures, with \"collect cable\". There are at most 250,000." },
	[ALERTS] = { "recent findings that called for attention",
		"Warnings and worse that are open, or closed within a day. They are named as open findings are." },
	[MANAGERS] = { "subnet managers",
		"With \"discover\", one instance for each port that has a subnet manager: NODE:PORT, or the NODE of a switch." },
};
/* clang-format on */

/* NULL after the last. */
static const struct metric *part_at(size_t index)
{
	static const struct metric *const before[] = { metrics_hca, metrics_port, metrics_link };
	static const struct metric *const after[] = {
		metrics_host,	 metrics_vendor,   metrics_health,
		metrics_history, metrics_topology, metrics_managers,
		metrics_routes,	 metrics_agent,	   NULL
	};

	if (index < ARRAY_SIZE(before))
		return before[index];
	index -= ARRAY_SIZE(before);
	return index < BANKS ? metrics_of_banks[index] : after[index - BANKS];
}

const struct metric *metric_at(size_t index)
{
	for (size_t part = 0; part_at(part); part++)
		for (const struct metric *metric = part_at(part); metric->name; metric++)
			if (!index--)
				return metric;
	return NULL;
}

const struct metric *metric_find(pmID pmid)
{
	static struct map by_pmid;
	const struct metric *metric;

	if (!by_pmid.count)
		for (size_t i = 0; (metric = metric_at(i)); i++)
			map_put(&by_pmid, pmID_build(0, metric->cluster, metric->item),
				(void *)metric);
	return map_get(&by_pmid, pmID_build(0, pmID_cluster(pmid), pmID_item(pmid)));
}

pmDesc metric_describe(const struct metric *metric, unsigned domain)
{
	return (pmDesc){
		.pmid = pmID_build(domain, metric->cluster, metric->item),
		.type = shapes[metric->shape].type,
		.indom = metric->indom == SINGLE ? PM_INDOM_NULL
						 : pmInDom_build(domain, metric->indom),
		.sem = shapes[metric->shape].semantics,
		.units = shapes[metric->shape].units,
	};
}

char *help_wrap(char *out, size_t size, const char *help)
{
	char *line = out, *space = NULL;

	snprintf(out, size, "%s", help);
	for (char *at = out; *at; at++) {
		if (*at == ' ')
			space = at;
		if (at - line >= HELP_COLUMNS && space && space > line) {
			*space = '\n';
			line = space + 1;
		}
	}
	return out;
}
