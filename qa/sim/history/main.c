/* SPDX-License-Identifier: GPL-2.0-or-later */
/* histories FIRST COUNT runs that many seeds. histories SEED replays one, with a trace. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "history.h"
#include "site.h"

#define EVENTS 30
/* Every fourth seed is a plain site's history. Of each 16, one more site changes, and one has
 * shards. */
#define SITE_EVERY 4
#define KINDS_EVERY 16
#define CHANGING_AT 2
#define SHARDED_AT 10
/* Every third has so few SMPs for each interval that it is audited, as a large fabric is. */
#define AUDITED_EVERY 3
#define AUDIT_SMPS 6
/* In one history of so many, the manager gives no sign of a change. */
#define SWEEPS_HIDDEN_EVERY 7
/* Of the seeds that are no site's, every seventh collects vendor data. */
#define VENDOR_EVERY 7
#define BAD_KEYS_MAX 50
#define FAILURES_SHOWN 10

/* Often only a few MADs long, so that the next event falls inside a visit. */
static void pause_between_events(struct sim *sim)
{
	if (sim_chance(sim, 400)) {
		sim_run(sim, (usec_t)sim_random(sim, SEC));
		return;
	}
	for (uint64_t steps = sim_random(sim, 200); steps && sim_step(sim, sim->now + SEC); steps--)
		;
}

static bool is_read_by_sysfs(const struct port *record)
{
	return record->target->self && !local_port_reads_counters(record->target->self);
}

static void expect_recovery(struct history *history, usec_t healed_at, unsigned groups)
{
	ARRAY_FOREACH(each, history->monitored) {
		struct sim_port *port = *each;
		const struct port *record = sim_record(port);

		if (record && is_read_by_sysfs(record))
			continue;
		BITS_FOREACH(group, groups)
			if (!record || !record->roles || record->read_at[group] < healed_at)
				sim_violate(history->sim, "%s:%u: group %u is not read again",
					    port->node->description, port->number, group);
	}
}

static void expect_cables(struct history *history)
{
	ARRAY_FOREACH(each, history->monitored) {
		struct sim_port *port = *each;
		const struct port *record = sim_record(port);

		if (record && (!port_is_cabled(record) || record->peer != sim_record(port->peer)))
			sim_violate(history->sim, "%s:%u lacks its peer", port->node->description,
				    port->number);
	}
}

static bool is_local(const struct sim *sim, const struct sim_port *port)
{
	ARRAY_FOREACH(local, sim->locals)
		if ((*local)->port == port)
			return true;
	return false;
}

/* With another port's LID come the SMPs for that port, and no reply says that they go astray. */
static unsigned bad_keys_allowed(const struct history *history, const struct sim_port *end)
{
	unsigned allowed = BAD_KEYS_MAX;

	ARRAY_FOREACH(lease, history->leases)
		if (lease->heir == end)
			allowed += BAD_KEYS_MAX;
	return allowed;
}

static void expect_few_bad_keys(struct history *history)
{
	ARRAY_FOREACH(port, history->ports)
		if (sim_end(*port)->bad_keys > bad_keys_allowed(history, sim_end(*port)) &&
		    !is_local(history->sim, *port))
			sim_violate(history->sim, "%s has had %u SMPs with a wrong key",
				    (*port)->node->description, sim_end(*port)->bad_keys);
}

/* Only an SMP can show that a node is back if the agent has no LID for it, or has never met it. */
static bool has_lost_track(const struct history *history)
{
	ARRAY_FOREACH(port, history->monitored) {
		const struct port *record = sim_record(*port);

		if (!record || record->target->address.lid != sim_end(*port)->lid ||
		    record->mute_probes)
			return true;
	}
	return false;
}

/* The bound of docs/reference/discovery.md. A port may take a second SMP, for FDR10 or for its kind
 * of FEC. */
static usec_t audit_time(const struct history *history)
{
	size_t smps =
		3 * history->sim->nodes.count + 2 * history->ports.count + history->cables.count;

	return (usec_t)smps * history->interval / AUDIT_SMPS;
}

static void play(struct history *history)
{
	struct sim *sim = history->sim;

	sim->opened = findings_opened;
	sim->context = history;
	setting_draw(history);
	/* So that whatever has changed since the setting can be told by its time. */
	sim_run(sim, 1);
	for (unsigned i = 0; i < EVENTS && !sim->violation[0]; i++) {
		pause_between_events(sim);
		sim_check_judged(sim);
		expect_few_bad_keys(history);
		if (history->collects_vendor)
			vendor_happen(history);
		event_happen(history);
	}
	if (sim->trace)
		fprintf(sim->trace, "%11.6f calm\n", usec_seconds(sim->now - SIM_EPOCH));
	events_heal(history);

	usec_t healed_at = sim->now;

	/* A local port that does not answer is asked ever more rarely. */
	ARRAY_FOREACH(local, sim->locals)
		if ((!(*local)->known_as->smi_answered ||
		     !local_port_reads_counters((*local)->known_as)) &&
		    !(*local)->no_smi)
			sim_run(sim, healed_at - SIM_EPOCH);
	/* So is an SA for what it has dropped, and nothing tells when it stops doing so. */
	if (history->distrusted && !history->discovers)
		sim_run(sim, healed_at - SIM_EPOCH);
	/* A pause in SMPs is never longer than the silence before it. */
	if (history->discovers && has_lost_track(history))
		sim_run(sim, healed_at - SIM_EPOCH);
	/* Queries that are already lost, the SM's new address, a path, and then the port's turn. */
	sim_run(sim, 4 * history->interval + 12 * history->timeout);
	expect_recovery(history, healed_at, BIT(GROUP_TRAFFIC) | BIT(GROUP_ERRORS));
	if (history->discovers)
		expect_cables(history);
	sim_expect_no_state_finding(sim);
	if (history->discovers && sim->audit_smps)
		sim_run(sim, audit_time(history));
	expect_recovery(history, healed_at, BIT(GROUP_LINK));
	if (history->collects_vendor)
		vendor_finish(history);
}

static bool passes(uint64_t seed, FILE *trace)
{
	struct history history = { .sim = sim_create(seed),
				   .collects_vendor = seed % VENDOR_EVERY == 0,
				   .vendor_random = hash_number(~seed) };

	history.sim->trace = trace;
	history.sim->audit_smps = seed % AUDITED_EVERY ? 0 : AUDIT_SMPS;
	history.sim->hides_sweeps = seed % SWEEPS_HIDDEN_EVERY == 0;
	if (seed % SITE_EVERY == 0)
		site_play(history.sim, SITE_PLAIN);
	else if (seed % KINDS_EVERY == CHANGING_AT)
		site_play(history.sim, SITE_CHANGING);
	else if (seed % KINDS_EVERY == SHARDED_AT)
		site_play(history.sim, SITE_SHARDED);
	else
		play(&history);

	bool passed = !history.sim->violation[0];

	if (!passed)
		printf("seed %" PRIu64 " fails %s\n", seed, history.sim->violation);
	sim_destroy(history.sim);
	free(history.ports.at);
	free(history.monitored.at);
	free(history.cables.at);
	free(history.leases.at);
	free(history.phys.at);
	return passed;
}

int main(int argc, char **argv)
{
	uint64_t first, count = 1, done = 0, failures = 0;

	if (argc < 2 || argc > 3 || !text_to_number(argv[1], &first) ||
	    (argc == 3 && !text_to_number(argv[2], &count))) {
		fputs("usage: histories FIRST COUNT, or histories SEED to replay one\n", stderr);
		return 2;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (; done < count && failures < FAILURES_SHOWN; done++) {
		if (passes(first + done, argc == 2 ? stdout : NULL))
			continue;
		failures++;
		printf("  replay: %s %" PRIu64 "\n", argv[0], first + done);
	}
	printf("%" PRIu64 " histories, %" PRIu64 " with a violation\n", done, failures);
	return failures != 0;
}
