/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The promise of "healthy", on the snapshot that the command would print. For a random window and a
 * random set of hosts, the status is 0 only if no fault lay there; and it is 0 if all was calm.
 */
#include <stdlib.h>

#include "site.h"

/* A stream of its own, so that asking changes nothing of what happens. */
static uint64_t draw(struct site *site, uint64_t limit)
{
	return hash_number(site->question_random += 0x9e3779b97f4a7c15) % limit;
}

/* What cli/pmapi/take.c has from a host, with `length` as --since. */
static void take_snapshot(const struct sim *sim, usec_t length, struct snapshot *snapshot)
{
	const struct judge *judge = monitor_judge(sim->monitor);
	usec_t now = sim_wall_clock(sim);
	const struct finding *finding;

	*snapshot = (struct snapshot){
		.began = usec_seconds(now - length),
		.ended = usec_seconds(now),
		.counts = judge_count_links(judge),
		.watched_since = usec_seconds(usec_min(judge_watched_since(judge), now)),
	};
	for (size_t i = 0; (finding = findings_at(sim_ledger(sim), i)); i++)
		if (finding->open || (length && finding->until >= now - length))
			snapshot_add_finding(snapshot, finding);
	snapshot_set_wide_doubts(snapshot, judge_wide_doubts(judge));
	monitor_graph(sim->monitor, EXTENT_ALL, &snapshot->graph);
	snapshot_complete(snapshot);
}

/* False if this is the first shard's turn, whose snapshot is only kept for the second's. */
static bool take_verdict(struct site *site, usec_t length, struct snapshot *snapshot)
{
	struct first_shard *first = site->first_shard;

	if (!first) {
		take_snapshot(site->sim, length, snapshot);
		return true;
	}
	if (site->shard == 1) {
		take_snapshot(site->sim, length,
			      *ARRAY_ADD(first->snapshots) = mem_new(1, sizeof(*snapshot)));
		return false;
	}

	struct shard shards[] = { { .name = "one", .snapshot = *first->snapshots.at[first->used] },
				  { .name = "two" } };

	*first->snapshots.at[first->used++] = *snapshot = (struct snapshot){ 0 };
	take_snapshot(site->sim, length, &shards[1].snapshot);
	snapshot_merge(snapshot, shards, ARRAY_SIZE(shards));
	snapshot_clear(&shards[0].snapshot);
	snapshot_clear(&shards[1].snapshot);
	return true;
}

/* `hosts` has a bit for each box, or none for the whole fabric. */
static int status_of(const struct site *site, struct snapshot *snapshot, usec_t length,
		     uint64_t hosts)
{
	struct hostlist list = { 0 };

	if (snapshot->watched_since > usec_seconds(sim_wall_clock(site->sim) - length))
		snapshot->gap = mem_string("it was not all watched");
	BITS_FOREACH(i, (uint32_t)hosts)
		hostlist_add(&list, site->boxes.at[i].nodes.at[0]->host);

	int status = hosts && snapshot_narrow(snapshot, &list) ? 2 : snapshot_status(snapshot);

	hostlist_clear(&list);
	return status;
}

static bool is_chosen(const struct site *site, uint64_t hosts, const struct sim_port *port)
{
	return hosts & BIT(site_box(site, port) - site->boxes.at);
}

/* Whether some chosen host is on that leaf alone. */
static bool has_own_host(const struct site *site, uint64_t hosts, const struct sim_node *leaf)
{
	uint64_t here = 0, elsewhere = 0;

	ARRAY_FOREACH(wire, site->wires)
		*(wire->a->node == leaf ? &here : &elsewhere) |=
			BIT(site_box(site, wire->b) - site->boxes.at);
	return hosts & here & ~elsewhere;
}

/* The hosts' own cables; and every uplink, if two of them can only meet by way of a spine. */
static bool is_in_scope(const struct site *site, uint64_t hosts, const struct wire *wire)
{
	if (!hosts || is_chosen(site, hosts, wire->b))
		return true;
	return wire->b->node->type == NODE_SWITCH &&
	       has_own_host(site, hosts, site->boxes.at[SITE_HOSTS].nodes.at[0]) &&
	       has_own_host(site, hosts, site->boxes.at[SITE_HOSTS + 1].nodes.at[0]);
}

static void expect_no_fault(struct site *site, usec_t length, uint64_t hosts)
{
	usec_t since = site->sim->now - length;

	if (site->subnet_faulty_at >= since)
		sim_violate(site->sim, "falsely healthy: %g s of hosts %#x, with no subnet manager",
			    usec_seconds(length), (unsigned)hosts);
	ARRAY_FOREACH(wire, site->wires)
		if (wire->faulty_at >= since && is_in_scope(site, hosts, wire))
			sim_violate(site->sim, "falsely healthy: %g s of hosts %#x, despite %s:%u",
				    usec_seconds(length), (unsigned)hosts,
				    wire->b->node->description, wire->b->number);
}

/* After the clock was set back, what is past may be dated later than now. */
static bool is_calm(const struct site *site, usec_t length)
{
	return site->sim->now - length > site->troubled_until && !(length && site->clock_set_at);
}

/* For the message of a violation. */
static struct words explain(const struct snapshot *snapshot)
{
	const char *doubt = snapshot->scope.doubt ? snapshot->scope.doubt : snapshot->gap;

	if (snapshot_status(snapshot) == 1)
		return words_format("%s", snapshot->findings.at->text[FINDING_WHAT]);
	GRAPH_FOREACH_PORT(port, &snapshot->graph)
		if (port->standing == STANDING_NOT_JUDGED)
			return words_format("%s is %s", port->name, port->reason);
	return words_format("%s", doubt ? doubt : snapshot->wide_doubt ? snapshot->wide_doubt : "");
}

void promise_check(struct site *site)
{
	struct sim *sim = site->sim;
	/* The command reckons by the time of day, so no window spans a jump of that. */
	usec_t longest = sim->now - usec_max(site->clock_set_at, SIM_EPOCH - MINUTE);
	usec_t length = draw(site, 3) ? (usec_t)draw(site, (uint64_t)longest + 1) : 0;
	uint64_t hosts = draw(site, 2) ? draw(site, BIT(SITE_HOSTS)) : 0;
	struct snapshot snapshot;

	length >>= (int)draw(site, 4);
	if (!sim->monitor || !take_verdict(site, length, &snapshot))
		return;

	int status = status_of(site, &snapshot, length, hosts);
	char *why = snapshot_doubts(&snapshot);

	if (!status)
		expect_no_fault(site, length, hosts);
	else if (is_calm(site, length))
		sim_violate(sim, "calm, but with status %d: %g s of hosts %#x; %zu not judged; %s",
			    status, usec_seconds(length), (unsigned)hosts, snapshot.counts.unjudged,
			    explain(&snapshot).text);
	free(why);
	snapshot_clear(&snapshot);
}
