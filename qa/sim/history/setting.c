/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Draws the fabric and the config of a history. */
#include <inttypes.h>
#include <stdlib.h>

#include "history.h"

/* Vendor readings are minutes apart, which at the usual interval would take long to play. */
#define VENDOR_SLOWER 15

static void draw_node(struct sim *sim, struct sim_node *node)
{
	static const uint32_t bits[] = { PM_ALL_PORTS, PM_EXTENDED, PM_EXTENDED_NO_CASTS,
					 PM_WAIT,      PM_RS_FEC,   PM_QP1 };
	uint8_t best = (uint8_t)(SPEED_SDR + sim_random(sim, SPEEDS - SPEED_SDR));

	node->pm_caps = 0;
	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		node->pm_caps |= sim_chance(sim, 550) ? bits[i] : 0;
	if (node->pm_caps & PM_EXTENDED && sim_chance(sim, 400))
		node->pm_caps |= PM_WIDE_ERRORS;
	node->no_class_info = sim_chance(sim, 30);
	node->one_register = sim_chance(sim, 500);
	node->ignores_sets = sim_chance(sim, 80);
	node->redirects = sim_chance(sim, 80);
	node->lmc = node->type != NODE_SWITCH && sim_chance(sim, 200);
	node->optional = sim_chance(sim, 600) ? OPTIONAL_SERVED : 1 + sim_chance(sim, 500);
	/* A port with 32-bit counters alone is a slow one, and would be read all the time if not.
	 */
	if (!(node->pm_caps & (PM_EXTENDED | PM_EXTENDED_NO_CASTS)) || node->no_class_info)
		best = SPEED_SDR + best % 3;
	SIM_FOREACH_PORT(port, node)
		port->best_speed = best;
}

static void draw_fabric(struct history *history)
{
	struct sim *sim = history->sim;
	unsigned hosts = 2 + (unsigned)sim_random(sim, 2);

	sim_add_tree(sim, 2, 1 + (unsigned)sim_random(sim, 2), hosts);
	/* A second local port, on the other leaf. */
	if (sim_chance(sim, 300)) {
		struct sim_node *leaf = sim->nodes.at[2 * hosts + 1];
		struct sim_port *port = &sim_add(sim, NODE_CA, 2, "second")->port[2];

		sim_plug(port, &leaf->port[leaf->port_count]);
		sim_attach(port);
	}
	ARRAY_FOREACH(node, sim->nodes) {
		draw_node(sim, *node);
		SIM_FOREACH_PORT(port, *node) {
			*ARRAY_ADD(history->ports) = port;
			if (port->peer && port->peer->node->guid < port->node->guid)
				*ARRAY_ADD(history->cables) = (struct cable){ port, port->peer };
		}
	}
	ARRAY_FOREACH(cable, history->cables)
		sim_plug(cable->a, cable->b);
	ARRAY_FOREACH(port, history->ports)
		for (enum counter c = 0; c < COUNTERS; c++)
			if (sim_chance(sim, 300))
				sim_count(*port, c, sim_random(sim, sim_narrow_max(c) / 3 * 2));
}

static void draw_host(struct history *history)
{
	struct sim *sim = history->sim;

	sim->round_trip = 20 + (usec_t)sim_random(sim, 2000);
	sim->notice = (unsigned)sim_random(sim, 3);
	sim->racing = sim_chance(sim, 500) ? 500 : 0;
	ARRAY_FOREACH(local, sim->locals) {
		(*local)->no_smi = !history->discovers && sim_chance(sim, 100);
		sim->disturbed |= (*local)->no_smi;
		(*local)->no_events = sim_chance(sim, 500);
		(*local)->pkey_index = (uint16_t)sim_random(sim, 3);
		if (sim_chance(sim, 200))
			(*local)->smi_port = 3;
	}
	history->distrusted = sim->selective_sa = sim_chance(sim, 100);
	if (!sim_chance(sim, 200))
		return;
	sim->mkey = history->discovers || sim_chance(sim, 500) ? MKEY : 0;
	sim->disturbed |= !sim->mkey;
	ARRAY_FOREACH(node, sim->nodes)
		(*node)->mkey = sim_chance(sim, 700) ? MKEY : 0;
}

static void draw_ports(struct history *history, FILE *config, enum reset_policy policy)
{
	struct sim *sim = history->sim;

	fputs("local\n", config);
	ARRAY_FOREACH(each, history->ports) {
		struct sim_port *port = *each;
		size_t via = sim_random(sim, sim->locals.count);
		bool named = false;

		ARRAY_FOREACH(local, sim->locals)
			named |= (*local)->port == port;
		if (port->peer && sim_chance(sim, history->discovers ? 100 : 500)) {
			fprintf(config, "%s-%u %#" PRIx64 " %u via hca%zu:%u\n",
				port->node->description, port->number, sim_end(port)->guid,
				port->number, via, sim->locals.at[via]->port->number);
			named = true;
		}
		if (named || (history->discovers && port->peer))
			*ARRAY_ADD(history->monitored) = port;
		port->may_be_reset =
			named ? policy != RESET_NEVER : policy == RESET_ALL && history->discovers;
	}
}

static void draw_config(struct history *history)
{
	static const char *const policies[] = { "listed", "all", "never" };
	struct sim *sim = history->sim;
	enum reset_policy policy = sim_chance(sim, 600) ? RESET_LISTED : 1 + sim_chance(sim, 400);
	char *text;
	size_t length;
	FILE *config = open_memstream(&text, &length);

	history->interval = (2 + (usec_t)sim_random(sim, 4)) * SEC;
	if (history->collects_vendor)
		history->interval *= VENDOR_SLOWER;
	history->timeout = (50 + (usec_t)sim_random(sim, 950)) * MSEC;
	fprintf(config, "reset %s\ninterval %" PRId64 "\ntimeout %" PRId64 "\n", policies[policy],
		history->interval / SEC, history->timeout / MSEC);
	if (sim_chance(sim, 250))
		for (enum bank_id id = BANK_MAIN + 1; id < BANKS; id++)
			fprintf(config, "collect %s\n", bank_table[id].word);
	if (sim_chance(sim, 200))
		fputs("hiwat ERR_SYM 100\n", config);
	if (history->collects_vendor)
		fputs("collect firmware cable phy chassis\n", config);
	if (history->discovers)
		fputs("discover\n", config);
	draw_ports(history, config, policy);
	fclose(config);
	if (sim->trace)
		fputs(text, sim->trace);
	sim_configure(sim, text);
	free(text);
}

void setting_draw(struct history *history)
{
	history->calm = sim_chance(history->sim, 150);
	history->sim->disturbed = !history->calm;
	history->discovers = sim_chance(history->sim, 400);
	draw_fabric(history);
	draw_host(history);
	if (history->collects_vendor)
		vendor_draw(history);
	draw_config(history);
}
