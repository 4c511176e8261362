/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The judge's verdicts: open findings, acknowledgements, and what it makes of each port. */
#include <ctype.h>

#include "pcp/alerts.h"
#include "pcp/getter.h"

enum { SEVERITY, EPISODES, ACKNOWLEDGED, LOCAL };

GETTER(get_figure)
{
	const struct finding *finding = instance->finding;
	const uint64_t figures[] = { finding->severity, finding->episodes, finding->acknowledged,
				     finding->local };

	return value_number(value, figures[metric->with.a]);
}

GETTER(get_alert)
{
	return alert_is_news(instance->finding, instance->index, fetch->alerts, fetch->wall) &&
	       value_number(value, instance->finding->severity);
}

/* pmie puts it into shell commands, in whatever quotes the site has chosen. */
GETTER(get_alert_advice)
{
	const struct finding *finding = instance->finding;
	const char *advice = finding->text[FINDING_ADVICE];
	size_t length = 0;

	if (!alert_is_news(finding, instance->index, fetch->alerts, fetch->wall))
		return false;
	for (const char *c = *advice ? advice : causes[finding->cause].remedy;
	     *c && length < sizeof(value->buffer) - 1; c++)
		if (isalnum((unsigned char)*c) || strchr(" ,.:;/_-", *c))
			value->buffer[length++] = (char)(*c == ';' ? ',' : *c);
	value->buffer[length] = '\0';
	return value_text(value, value->buffer);
}

GETTER(get_since)
{
	value->real = usec_seconds(instance->finding->since);
	return true;
}

GETTER(get_amount)
{
	value->real = instance->finding->amount[metric->with.a];
	return true;
}

GETTER(get_part)
{
	return value_text(value, instance->finding->text[metric->with.a]) && *value->text;
}

GETTER(get_line)
{
	char *const *text = instance->finding->text;

	snprintf(value->buffer, sizeof(value->buffer), "%s: %s%s%s", text[FINDING_WHERE],
		 text[FINDING_WHAT], *text[FINDING_ADVICE] ? "; " : "", text[FINDING_ADVICE]);
	return value_text(value, value->buffer);
}

/* It follows the severities. */
enum { SILENCED = SEVERITY_CRITICAL + 1 };

/* Until the history and the config are in, a count of 0 would pass for good health. */
GETTER(get_open_count)
{
	const struct finding *finding;

	value->number = 0;
	for (size_t i = 0; (finding = findings_at(judge_findings(fetch->judge), i)); i++)
		value->number += finding->open &&
				 metric->with.a == (finding->acknowledged ? SILENCED
									  : (int)finding->severity);
	return fetch->config_loaded;
}

enum { LINKS, UNJUDGED, UNUSED_PORTS, UNREAD, UNCHECKED };

GETTER(get_link_count)
{
	const size_t counts[] = { fetch->links.links, fetch->links.unjudged, fetch->links.unused,
				  fetch->links.unread, fetch->links.unchecked };

	return fetch->config_loaded && value_number(value, counts[metric->with.a]);
}

GETTER(get_doubts)
{
	return fetch->config_loaded && value_number(value, judge_wide_doubts(fetch->judge));
}

GETTER(get_watched_since)
{
	value->real = usec_seconds(judge_watched_since(fetch->judge));
	return fetch->config_loaded;
}

GETTER(get_ack_time)
{
	usec_t time = metric->with.a ? instance->ack->until : instance->ack->since;

	value->real = usec_seconds(time);
	return time;
}

GETTER(get_ack_note)
{
	return value_text(value, instance->ack->note);
}

/* pmstore stores only in a metric that has a value. */
GETTER(get_nothing)
{
	return value_text(value, "");
}

GETTER(get_judged)
{
	return value_number(value, judge_standing(fetch->judge, instance->port->index).is !=
					   STANDING_NOT_JUDGED);
}

GETTER(get_standing)
{
	static const char *const names[] = { NULL, "unused", "sound", "not judged", "sick" };

	return value_text(value, names[judge_standing(fetch->judge, instance->port->index).is]);
}

GETTER(get_standing_reason)
{
	char *reason = standing_reason(judge_standing(fetch->judge, instance->port->index));
	bool has_one = value_foreign_text(value, reason);

	free(reason);
	return has_one;
}

GETTER(get_key)
{
	return value_foreign_text(value, subject_text(instance->finding->subject).text);
}

GETTER(get_is_local)
{
	return value_number(value, instance->port->target->self != NULL);
}

GETTER(get_is_virtual)
{
	const struct local_port *self = instance->port->target->self;

	return self && value_number(value, self->facts.virtual_function);
}

GETTER(get_host)
{
	return value_foreign_text(value, instance->port->target->host);
}

GETTER(get_tick_bytes)
{
	value->number = port_tick_bytes(instance->port);
	return value->number;
}

/* clang-format off */
#define FIGURE(shape, which) FINDINGS, shape, 0, get_figure, { .a = which }
#define PART(which) FINDINGS, STATE_TEXT, 0, get_part, { .a = FINDING_##which }
#define OPEN(which) SINGLE, STATE_COUNT, 0, get_open_count, { .a = which }
#define LINK_COUNT(which) SINGLE, STATE_COUNT, NEEDS_LINK_COUNTS, get_link_count, { .a = which }
#define CONTROL(item) CLUSTER_INSTRUCTIONS, item, SINGLE, LABEL_TEXT, 0, get_nothing, { 0 }

const struct metric metrics_health[] = {
	{ "finding.severity", 20, 0, FIGURE(STATE_U32, SEVERITY),
	  "2 for a critical finding, 1 for a warning, 0 for a note",
	  "This is the one to alert on, where infiniband.finding.acknowledged is 0. The instance goes when the finding closes." },
	{ "finding.since", 20, 1, FINDINGS, STATE_SECONDS, 0, get_since, { 0 },
	  "when the latest episode began",
	  "In seconds since 1970." },
	{ "finding.episodes", 20, 2, FIGURE(STATE_COUNT, EPISODES),
	  "times that the finding has opened",
	  "A fault that ends and returns is the same finding, for as long as \"history\" in the config keeps it." },
	{ "finding.acknowledged", 20, 3, FIGURE(STATE_U32, ACKNOWLEDGED),
	  "1 if an acknowledgement covers the finding",
	  "It is still judged and logged, but should wake nobody." },
	{ "finding.local", 20, 4, FIGURE(STATE_U32, LOCAL),
	  "1 if the finding is about a port or a device of this host",
	  "These are the ones that matter to a node health check." },
	{ "finding.text", 20, 5, FINDINGS, STATE_TEXT, 0, get_line, { 0 },
	  "the finding in one line",
	  "As \"WHERE: WHAT; ADVICE\". It is for people, and its wording may change." },
	{ "finding.where", 20, 6, PART(WHERE),
	  "where the fault is",
	  "For people: both ends of a link, or a switch, a host or a device, by their short names." },
	{ "finding.what", 20, 7, PART(WHAT),
	  "what is wrong",
	  "For people, with the latest figures." },
	{ "finding.advice", 20, 8, PART(ADVICE),
	  "what to do about it",
	  "For people. No value if there is nothing to do." },
	{ "finding.port", 20, 9, PART(PORT),
	  "the port at the first end of the link",
	  "Its instance name, or NODE:PORT if it is no instance. No value unless the finding is about a link." },
	{ "finding.peer", 20, 10, PART(PEER),
	  "the port at the other end of the link",
	  "As infiniband.finding.port. No value if that end is not known." },
	{ "finding.node", 20, 11, PART(NODE),
	  "the node at the first end of the link, or the switch",
	  "As it stands in the names of discovered ports." },
	{ "finding.peer_node", 20, 12, PART(PEER_NODE),
	  "the node at the other end of the link",
	  "As it stands in the names of discovered ports." },
	{ "finding.host", 20, 13, PART(HOST),
	  "the host, or the one at an end of the link",
	  "As infiniband.port.host. No value if no host is concerned." },
	{ "finding.absorbed", 20, 14, PART(ABSORBED),
	  "the sick links that the finding stands for",
	  "Three words for each, PORT PEER CAUSE, with \"-\" for a peer that is not known; 256 links at most. The chips of a chassis come first, each as NODE - switch_down. They have no findings of their own. infiniband.port.standing_reason shows all of them." },
	{ "finding.at_port", 20, 15, FINDINGS, STATE_REAL, 0, get_amount, { .a = 0 },
	  "size of the fault at the first end",
	  "A rate a second for errors, discards and congested, a count for flapping and saturated, expected over actual bandwidth for degraded, and else 1. It is 0 at an end that does not show the fault." },
	{ "finding.at_peer", 20, 16, FINDINGS, STATE_REAL, 0, get_amount, { .a = 1 },
	  "size of the fault at the other end",
	  "As infiniband.finding.at_port." },

	{ "finding.key", 20, 17, FINDINGS, STATE_TEXT, 0, get_key, { 0 },
	  "the subject, in a form that outlasts a new name",
	  "As KIND:ID:PORT. KIND is link, switch, host, device or subnet. ID is the GUID of a switch or of a link's first end, and else a hash of the name." },
	{ "health.critical", 21, 0, OPEN(SEVERITY_CRITICAL),
	  "critical findings that are open and not acknowledged",
	  "infiniband.finding.text says what they are." },
	{ "health.warning", 21, 1, OPEN(SEVERITY_WARNING),
	  "warnings that are open and not acknowledged",
	  "infiniband.finding.text says what they are." },
	{ "health.acknowledged", 21, 2, OPEN(SILENCED),
	  "open findings that are acknowledged",
	  "Of any severity." },
	{ "health.notes", 21, 3, OPEN(SEVERITY_NOTE),
	  "notes that are open and not acknowledged",
	  "They are worth knowing, but do not make a fabric unhealthy." },
	{ "health.unjudged", 21, 4, LINK_COUNT(UNJUDGED),
	  "links that have no warning or worse, and yet were not seen to be sound",
	  "Their counters are stale or were read only once, an end is in another shard, or a fault is too young to be named. A fabric is healthy only if this and infiniband.health.doubts are 0. infiniband.port.standing shows which they are." },
	{ "health.links", 21, 5, LINK_COUNT(LINKS),
	  "cables that the agent knows of",
	  "Whatever their state. Each counts once, not once for each end." },
	{ "health.unused", 21, 6, LINK_COUNT(UNUSED_PORTS),
	  "ports that are down and expect no cable",
	  "They are neither links nor faults." },
	{ "health.unread", 21, 7, LINK_COUNT(UNREAD),
	  "unjudged links, less those that only have an end in another shard",
	  "Without shards it equals infiniband.health.unjudged. Alert if it stays above 0." },
	{ "health.watched_since", 21, 8, SINGLE, STATE_SECONDS, 0, get_watched_since, { 0 },
	  "since when the history is whole",
	  "In seconds since 1970. From then on every link was watched, and no finding or count has been forgotten. A restart of up to 10 minutes does not move it, since the saved totals show what came meanwhile." },
	{ "health.unchecked", 21, 9, LINK_COUNT(UNCHECKED),
	  "sound links on which congestion would go unseen",
	  "PortXmitWait is saturated at an end. Clear it, or add \"reset all\" to the config." },
	{ "health.doubts", 21, 10, SINGLE, STATE_U32, 0, get_doubts, { 0 },
	  "doubts that belong to no link",
	  "The sum of 1 if discovery is unfinished, 2 if a comparison with the plan is due or too young, 4 if some of a plan cannot be read or matches no port, and 8 if there may be a second master or a duplicate. Alert if it stays above 0." },

	{ "alert.severity", 21, 16, ALERTS, STATE_U32, MOVES_ALERTS, get_alert, { 0 },
	  "severity of each finding that this client has not been told of yet",
	  "This is the one for pmie. A warning or worse that is not acknowledged has a value in one fetch of each client after it opens, even if it has closed since, and again if it outlasts an acknowledgement. A client's first fetch, and its first after the agent has restarted, gives those that are open or closed in the last 5 minutes." },
	{ "alert.advice", 21, 17, ALERTS, STATE_TEXT, MOVES_ALERTS, get_alert_advice, { 0 },
	  "what to do about each finding that this client has not been told of yet",
	  "It has a value when infiniband.alert.severity has, and a fetch of either tells the client of the finding. It is infiniband.finding.advice without the characters that a shell would act on." },

	{ "ack.since", 23, 0, ACKS, STATE_SECONDS, 0, get_ack_time, { .a = false },
	  "when the acknowledgement was made",
	  "In seconds since 1970." },
	{ "ack.until", 23, 1, ACKS, STATE_SECONDS, 0, get_ack_time, { .a = true },
	  "when the acknowledgement ends",
	  "In seconds since 1970. One with no value lasts until nothing that it covers has been open for a day." },
	{ "ack.note", 23, 2, ACKS, STATE_TEXT, 0, get_ack_note, { 0 },
	  "the note that came with the acknowledgement",
	  "Empty if there was none. Any client can read it." },

	{ "control.ack", CONTROL(CONTROL_ACK),
	  "store \"NAME [SECONDS [NOTE...]]\" to acknowledge findings",
	  "NAME is a port's instance, a NODE, a host, a finding's subject or SUBJECT::CAUSE. SECONDS is 0 for no end, and the note has up to 200 bytes. The value read is always empty." },
	{ "control.unack", CONTROL(CONTROL_UNACK),
	  "store a name to take back its acknowledgement",
	  "The name is an instance of infiniband.ack.since. The value read is always empty." },
	{ "control.clear", CONTROL(CONTROL_CLEAR),
	  "store \"NAME [NOTE...]\" to have it judged afresh",
	  "For after a repair: its findings end, and their evidence and acknowledgements are forgotten. Names are as for infiniband.control.ack. The value read is always empty." },
	{ "control.forget", CONTROL(CONTROL_FORGET),
	  "store \"NAME [NOTE...]\" for what has gone for good",
	  "NAME is a port's instance, a NODE or a host. Its instances, findings and cables go, and its events stay. The store fails with EBUSY if one of its links is up, or one of its ports is local or listed. The value read is always empty." },

	{ "port.judged", 24, 0, PORTS, STATE_U32, 0, get_judged, { 0 },
	  "0 if the port's link could not be judged, else 1",
	  "See infiniband.health.unjudged." },
	{ "port.standing", 24, 5, PORTS, STATE_TEXT, 0, get_standing, { 0 },
	  "sound, sick, unused or not judged",
	  "What the agent makes of the port's link; both ends have the same. No value if the link is excluded, or is no cable." },
	{ "port.standing_reason", 24, 6, PORTS, STATE_TEXT, 0, get_standing_reason, { 0 },
	  "the finding that makes the link sick, or why it is not judged",
	  "A finding's name is SUBJECT::CAUSE, and that of a wider fault goes before the link's own. The other reasons are other_shard, unread, uncounted and pending." },
	{ "port.is_local", 24, 1, PORTS, LABEL_U32, 0, get_is_local, { 0 },
	  "1 if the port is one of this host's",
	  "Whatever its instance is named." },
	{ "port.is_virtual", 24, 4, PORTS, LABEL_U32, 0, get_is_virtual, { 0 },
	  "1 if the port is a virtual function of another adapter of this host",
	  "It shares that adapter's cable. A guest's own adapter is not one. Local ports only." },
	{ "port.host", 24, 2, PORTS, LABEL_TEXT, 0, get_host, { 0 },
	  "the host that the adapter is in",
	  "The first word of its description, or of its name in the map. No value for a switch, or for an adapter that has only ever had the factory's description." },
	{ "port.link.tick_bytes", 24, 3, PORTS, STATE_BYTES, 0, get_tick_bytes, { 0 },
	  "what the link could have carried in one tick of waiting",
	  "Times the rate of infiniband.port.out.wait, it is the bandwidth that congestion costs. No value where the size of a tick is not known." },
	{ 0 }
};
/* clang-format on */
