/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The agent itself, its controls, and the subnets that it sees. */
#include <inttypes.h>

#include "core/census.h"
#include "pcp/getter.h"

GETTER(get_timeout)
{
	unsigned timeout = instance->port->timeout;

	return value_number(value, timeout ? timeout : fetch->core->config->timeout);
}

GETTER(get_mark)
{
	return value_number(value, fetch->core->marks[instance->index]);
}

enum { SM_LID, SM_GUID, SM_CHANGES };

GETTER(get_sm)
{
	const struct origin *origin = instance->origin;

	if (metric->with.a == SM_CHANGES)
		return origin->known && value_number(value, origin->sm_changes);
	if (!origin->known || !lid_is_valid(origin->end.sm_lid))
		return false;
	if (metric->with.a == SM_LID)
		return value_number(value, origin->end.sm_lid);
	snprintf(value->buffer, sizeof(value->buffer), "0x%016" PRIx64, origin->sm_guid);
	return origin->sm_guid && value_text(value, value->buffer);
}

GETTER(get_census)
{
	unsigned figures[CENSUS_FIGURES];

	return fetch->core->discovery.rounds && census_take(instance->origin, figures) &&
	       value_number(value, figures[metric->with.a]);
}

/* A 64-bit count, at this offset in the core. */
GETTER(get_count)
{
	memcpy(&value->number, (const char *)fetch->core + metric->with.a, sizeof(value->number));
	return true;
}

/* A duration at offset a, which has a value once the count at offset b is above 0. */
GETTER(get_duration)
{
	usec_t time;

	memcpy(&time, (const char *)fetch->core + metric->with.a, sizeof(time));
	memcpy(&value->number, (const char *)fetch->core + metric->with.b, sizeof(value->number));
	value->real = usec_seconds(time);
	return value->number;
}

GETTER(get_interval)
{
	value->real = usec_seconds(fetch->core->config->interval);
	return true;
}

GETTER(get_config_errors)
{
	return fetch->config_loaded && value_number(value, fetch->config_errors);
}

GETTER(get_version)
{
	return value_text(value, PMDAIB_VERSION);
}

/* clang-format off */
#define COUNT(member) COUNT_U64, 0, get_count, { .a = offsetof(struct core, member) }
#define DURATION(member, count) \
	STATE_SECONDS, 0, get_duration, { offsetof(struct core, member), offsetof(struct core, count), NULL, NULL }
#define CENSUS(figure) LOCAL_PORTS, STATE_COUNT, 0, get_census, { .a = CENSUS_##figure }
#define PER_SUBNET " It has a value for the one local port through which \"discover\" walks each subnet."

const struct metric metrics_agent[] = {
	{ "control.query_timeout", 2, 0, PORTS, LABEL_32, 0, get_timeout, { 0 },
	  "milliseconds to wait for each try of a query",
	  "Set it with pmstore, from 1 to 60000. A query is tried three times. A fetch never waits more than a second, whatever this is." },
	{ "control.hiwat", 2, 1, MARKS, LABEL_U32, 0, get_mark, { 0 },
	  "value above which a narrow hardware counter is reset",
	  "In the hardware's units, so 4 bytes for data. Set it with pmstore, from 1 to the counter's maximum less 1. It starts at half the counter's range." },

	{ "subnet.sm.lid", 16, 0, LOCAL_PORTS, STATE_U32, 0, get_sm, { .a = SM_LID },
	  "LID of the master subnet manager",
	  "As this local port was last told. It stays when the subnet manager dies and no other takes over." },
	{ "subnet.sm.guid", 16, 1, LOCAL_PORTS, STATE_TEXT, 0, get_sm, { .a = SM_GUID },
	  "port GUID of the master subnet manager",
	  "As 0x and 16 digits." },
	{ "subnet.sm.changes", 16, 2, LOCAL_PORTS, COUNT_U64, 0, get_sm, { .a = SM_CHANGES },
	  "changes of master subnet manager, and client-reregister events",
	  "It rises when the subnet manager fails over or restarts. A steady rise means one that keeps crashing, or two that compete." },
	{ "subnet.switches", 16, 3, CENSUS(SWITCHES),
	  "switches found",
	  "One that has gone counts until it is retired." PER_SUBNET },
	{ "subnet.hcas", 16, 4, CENSUS(HCAS),
	  "channel adapters found",
	  "By node GUID. One that has gone counts until it is retired." PER_SUBNET },
	{ "subnet.links", 16, 5, CENSUS(LINKS),
	  "cables whose link is up",
	  "Each counts once, not once for each end." PER_SUBNET },
	{ "subnet.links_down", 16, 6, CENSUS(LINKS_DOWN),
	  "cables whose link was up and is down now",
	  "If it rises, infiniband.port.link.lost shows which." PER_SUBNET },
	{ "subnet.links_degraded", 16, 7, CENSUS(LINKS_DEGRADED),
	  "cables whose link is slower than it should be",
	  "If it rises, infiniband.port.link.degraded shows which." PER_SUBNET },
	{ "subnet.unreachable", 16, 8, CENSUS(UNREACHABLE),
	  "switches and adapter ports that do not answer",
	  "Of those that this agent polls. A sudden rise by a whole rack is a lost leaf switch." PER_SUBNET },

	{ "agent.mad.sent", 17, 0, SINGLE, COUNT(engine.count.sent),
	  "MADs sent",
	  "Its rate is the load that the agent puts on the fabric, retries included." },
	{ "agent.mad.received", 17, 1, SINGLE, COUNT(engine.count.received),
	  "valid replies received",
	  "On a healthy fabric it rises as infiniband.agent.mad.sent does." },
	{ "agent.mad.timeouts", 17, 2, SINGLE, COUNT(engine.count.timeouts),
	  "tries that went unanswered",
	  "If it rises, infiniband.port.mad.timeouts shows where." },
	{ "agent.mad.retries", 17, 3, SINGLE, COUNT(engine.count.retries),
	  "queries sent again",
	  "It rises after timeouts, and after busy, redirected or malformed replies." },
	{ "agent.mad.rejected", 17, 4, SINGLE, COUNT(engine.count.rejected),
	  "replies discarded as late, repeated or malformed",
	  "If it rises with timeouts, nodes answer more slowly than infiniband.control.query_timeout allows." },
	{ "agent.sweeps", 17, 5, SINGLE, COUNT(schedule.sweeps),
	  "rounds of the rolling sweep",
	  "It rises by one each interval while there is a port to read by MAD." },
	{ "agent.sweep_time", 17, 6, SINGLE, DURATION(schedule.sweep_time, schedule.sweeps),
	  "time for which the last round of the sweep was busy",
	  "If it rises to infiniband.agent.interval, the sweep cannot keep up: lengthen the interval, or shard." },
	{ "agent.discoveries", 17, 7, SINGLE, COUNT(discovery.rounds),
	  "rounds of discovery completed",
	  "With \"discover\" in the config it rises by one each interval, and more slowly on a large fabric." },
	{ "agent.discovery_time", 17, 8, SINGLE, DURATION(discovery.duration, discovery.rounds),
	  "time that the last round of discovery took",
	  "It bounds how late a new or moved cable is noticed. It rises with the size of the fabric, and with nodes that do not answer." },
	{ "agent.config_errors", 17, 9, SINGLE, STATE_COUNT, 0, get_config_errors, { 0 },
	  "errors in the config when it was last read",
	  "Bad lines are skipped and the rest applies. The agent's log and pmdaib --check name them." },
	{ "agent.version", 17, 10, SINGLE, LABEL_TEXT, 0, get_version, { 0 },
	  "version of the agent",
	  "As pmdaib --version prints it." },
	{ "agent.interval", 17, 11, SINGLE, STATE_SECONDS, 0, get_interval, { 0 },
	  "period of the rolling sweep",
	  "From the config. A port's infiniband.port.age should stay below twice this." },
	{ 0 }
};
/* clang-format on */
