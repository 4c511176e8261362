/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tests of the monitor share: a small modelled fabric, and assertions about it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../sim/sim.h"

/* Two leaves of four hosts, and a spine. The agent is on host 0 and the SM on host 1. */
#define HOST(n) (&sim->nodes.at[n]->port[1])
#define LEAF(n, number) (&sim->nodes.at[8 + (n)]->port[number])
#define SPINE(number) (&sim->nodes.at[10]->port[number])
#define EVERYTHING (BIT(GROUPS) - 1)

#define SCENE(name)                                      \
	static void name##_in(struct sim *sim);          \
	static void name(void **state)                   \
	{                                                \
		struct sim *sim = *state;                \
		name##_in(sim);                          \
		assert_string_equal(sim->violation, ""); \
	}                                                \
	static void name##_in(struct sim *sim)
#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, scene_begin, scene_end)

static inline int scene_begin(void **state)
{
	*state = sim_create(1);
	sim_add_tree(*state, 2, 1, 4);
	return 0;
}

static inline int scene_end(void **state)
{
	sim_destroy(*state);
	return 0;
}

/* Lists these ports, which end in NULL, after the other lines; then lets the agent settle. */
static inline void scene_list(struct sim *sim, const char *lines, struct sim_port *const *ports)
{
	char *text = mem_format("%s\n", lines);

	for (; *ports; ports++) {
		char *longer = mem_format("%s%s:%u %#" PRIx64 " %u via hca0:1\n", text,
					  (*ports)->node->description, (*ports)->number,
					  sim_end(*ports)->guid, (*ports)->number);

		(*ports)->may_be_reset = !strstr(lines, "reset never");
		free(text);
		text = longer;
	}
	sim_configure(sim, text);
	free(text);
	sim_run(sim, SEC);
}

#define LIST(lines, ...) scene_list(sim, lines, (struct sim_port *[]){ __VA_ARGS__, NULL })

/* A fetch that shares no reading with an earlier one. */
static inline usec_t scene_fetch(struct sim *sim)
{
	sim_run(sim, 2 * SHARE_WINDOW);
	return sim_fetch(sim, GROUPS_MAIN | monitor_fabric(sim->monitor)->config->collect |
				      BIT(GROUP_LINK));
}

static inline uint64_t total_of(struct sim_port *port, enum counter counter)
{
	uint64_t total = 0;

	assert_string_equal(port->node->sim->violation, "");
	assert_non_null(sim_record(port));
	assert_true(port_total(sim_record(port), counter, &total));
	return total;
}
