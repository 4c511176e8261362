/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws a site, and works through its agenda. */
#include "site.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LEAF_PORTS 9

usec_t site_time(struct site *site, usec_t least, usec_t most)
{
	return least + (usec_t)sim_random(site->sim, (uint64_t)(most - least));
}

struct box *site_box(const struct site *site, const struct sim_port *port)
{
	ARRAY_FOREACH(box, site->boxes)
		ARRAY_FOREACH(node, box->nodes)
			if (*node == port->node)
				return box;
	abort();
}

struct wire *site_wire(const struct site *site, const struct sim_port *port)
{
	ARRAY_FOREACH(wire, site->wires)
		if (wire->a == port || wire->b == port)
			return wire;
	return NULL;
}

static struct box *add_box(struct site *site, bool is_switch)
{
	struct box *box = ARRAY_ADD(site->boxes);

	*box = (struct box){ .is_switch = is_switch };
	return box;
}

static struct sim_node *add_switch(struct site *site, const char *tier, unsigned n, uint8_t ports)
{
	char description[DESCRIPTION_MAX];
	struct box *box = add_box(site, true);

	snprintf(description, sizeof(description), "MF0;%s%u:MQM8700/U1", tier, n);
	return *ARRAY_ADD(box->nodes) = sim_add(site->sim, NODE_SWITCH, ports, description);
}

static struct sim_port *free_port(struct sim_node *node)
{
	SIM_FOREACH_PORT(port, node)
		if (!port->peer)
			return port;
	abort();
}

static void add_wire(struct site *site, struct sim_node *from, struct sim_node *to)
{
	struct wire wire = { .a = free_port(from), .b = free_port(to) };

	sim_plug(wire.a, wire.b);
	*ARRAY_ADD(site->wires) = wire;
}

static void add_host(struct site *site, unsigned adapters)
{
	char description[DESCRIPTION_MAX];
	struct box *box = add_box(site, false);

	for (unsigned i = 0; i < adapters; i++) {
		snprintf(description, sizeof(description), "gpu%zu mlx5_%u", site->boxes.count, i);
		*ARRAY_ADD(box->nodes) = sim_add(site->sim, NODE_CA, 1, description);
	}
}

static void draw_fabric(struct site *site)
{
	struct sim *sim = site->sim;
	struct sim_node *leaf[2];

	add_host(site, 1 + sim_chance(sim, 300));
	add_host(site, 1);
	add_host(site, 2 + (sim_chance(sim, 300) ? ADAPTERS_MAX - 2 : 0));
	add_host(site, 1 + sim_chance(sim, 300));
	for (unsigned i = 0; i < ARRAY_SIZE(leaf); i++)
		leaf[i] = add_switch(site, "leaf", i, LEAF_PORTS);
	for (unsigned i = 0, spines = 1 + sim_chance(sim, 700); i < spines; i++) {
		struct sim_node *spine = add_switch(site, "spine", i, 2);

		add_wire(site, leaf[0], spine);
		add_wire(site, leaf[1], spine);
	}
	/* A host's adapters are all on one leaf, or on one each. */
	for (size_t i = 0; i < SITE_HOSTS; i++) {
		size_t at = i / 2, step = sim_chance(sim, 600);

		ARRAY_FOREACH(node, site->boxes.at[i].nodes) {
			add_wire(site, leaf[at % 2], *node);
			at += step;
		}
	}
	ARRAY_FOREACH(node, site->boxes.at[0].nodes)
		sim_attach(&(*node)->port[1])->no_events = sim_chance(sim, 300);
	sim->manager[0] = (struct sim_manager){ sim_end(CHOOSE(site, site->wires)->b), true };
}

/* Ports have a past, and carry traffic. A busy Quantum waits 1e7 ticks a second, and is sound. */
static void draw_counters(struct sim *sim, struct sim_node *node)
{
	node->pm_caps |= sim_chance(sim, 600) ? PM_WIDE_ERRORS : 0;
	SIM_FOREACH_PORT(port, node) {
		bool busy = node->type == NODE_SWITCH && node->pm_caps & PM_WIDE_ERRORS;

		if (!port->peer)
			continue;
		for (enum counter c = 0; c <= C_XMT_DISCARDS; c++)
			if (sim_chance(sim, 300))
				sim_count(port, c, sim_random(sim, sim_narrow_max(c) / 4));
		for (enum counter c = C_XMT_BYTES; c <= C_RCV_PKTS; c++) {
			sim_count(port, c, 1ULL << 40);
			sim_flow(port, c, c <= C_RCV_BYTES ? 1e9 : 1e6);
		}
		sim_flow(port, C_XMT_WAIT, busy ? 1e7 : 1e4);
	}
}

static void draw_config(struct site *site)
{
	struct sim *sim = site->sim;

	site->interval = (10 + 5 * (usec_t)sim_random(sim, 3)) * SEC;
	/* With a limit of 1, each drop that the agent fails to explain shows. */
	site->drops_limit = 1 + sim_chance(sim, 600);

	char *text = mem_format("local\ndiscover\ninterval %" PRId64 "\nlimit drops %u\n%s%s",
				site->interval / SEC, site->drops_limit,
				sim_chance(sim, 300) ? "names short\n" : "",
				site->shard ? words_format("shard %u/2\n", site->shard).text : "");

	if (sim->trace)
		fputs(text, sim->trace);
	sim_configure(sim, text);
	free(text);
}

static void draw(struct site *site)
{
	struct sim *sim = site->sim;

	sim->round_trip = 20 + (usec_t)sim_random(sim, 2000);
	sim->notice = (unsigned)sim_random(sim, 3);
	sim->disturbed = sim->totals_unchecked = true;
	sim->opened = verdicts_opened;
	sim->context = site;
	draw_fabric(site);
	ARRAY_FOREACH(node, sim->nodes)
		draw_counters(sim, *node);
	ARRAY_FOREACH(local, sim->locals)
		(*local)->port->may_be_reset = true;
	draw_config(site);
}

/* The shards send different MADs, which must not change what happens next. */
static void align_shards(struct site *site)
{
	if (site->shard)
		site->sim->random = hash_number(site->action_random++);
}

/* Does the first thing on the agenda, if that is due within half an interval. */
static void step(struct site *site)
{
	struct sim *sim = site->sim;
	struct action *first = NULL, action = { .at = sim->now + site->interval / 2 };

	ARRAY_FOREACH(each, site->agenda)
		if (each->at < (first ? first->at : action.at))
			first = each;
	if (first) {
		action = *first;
		memmove(first, first + 1,
			(size_t)(site->agenda.at + --site->agenda.count - first) * sizeof(*first));
	}
	sim_run(sim, action.at - sim->now);
	verdicts_check(site);
	promise_check(site);
	if (!action.act || sim->violation[0])
		return;
	align_shards(site);
	if (sim->trace)
		fprintf(sim->trace, "%11.6f do: %s %s:%u\n", usec_seconds(sim->now - SIM_EPOCH),
			action.name, action.port ? action.port->node->description : "",
			action.port ? action.port->number : 0);
	action.act(site, action.port);
	verdicts_check(site);
}

static void play(struct site *site)
{
	struct sim *sim = site->sim;
	unsigned faults = sim_chance(sim, 500) ? 1 + sim_chance(sim, 300) : 0;
	usec_t span = faults ? 3 * MINUTE : 5 * MINUTE;

	draw(site);
	site->troubled_until = sim->now + 3 * site->interval;
	sim_run(sim, 3 * site->interval);
	align_shards(site);
	for (uint64_t i = sim_random(sim, 4) + (faults ? 0 : 2); i; i--)
		LATER(site, site_time(site, 0, span), incident_happen, NULL);
	for (; faults; faults--)
		LATER(site, site_time(site, 0, span), fault_inject, NULL);
	while (!sim->violation[0] && !verdicts_are_in(site))
		step(site);
	align_shards(site);
	faults_repair(site);
	verdicts_check(site);
	while (!sim->violation[0] && site->agenda.count)
		step(site);
	if (!sim->violation[0])
		verdicts_expect_calm(site);
}

static void play_once(struct site site)
{
	site.action_random = hash_number(site.sim->random);
	site.question_random = hash_number(site.action_random);
	play(&site);
	site.sim->opened = NULL;
	ARRAY_FOREACH(box, site.boxes)
		free(box->nodes.at);
	free(site.boxes.at);
	free(site.wires.at);
	free(site.expected.at);
	free(site.agenda.at);
}

void site_play(struct sim *sim, enum site_kind kind)
{
	if (kind != SITE_SHARDED) {
		play_once((struct site){ .sim = sim, .kind = kind });
		return;
	}

	struct first_shard first = { 0 };
	struct sim *twin = mem_copy(sim, sizeof(*sim));

	play_once((struct site){ .sim = twin, .kind = kind, .shard = 1, .first_shard = &first });
	if (twin->violation[0])
		memcpy(sim->violation, twin->violation, sizeof(sim->violation));
	else
		play_once((struct site){
			.sim = sim, .kind = kind, .shard = 2, .first_shard = &first });
	sim_destroy(twin);
	ARRAY_FOREACH(snapshot, first.snapshots) {
		snapshot_clear(*snapshot);
		free(*snapshot);
	}
	free(first.snapshots.at);
}
