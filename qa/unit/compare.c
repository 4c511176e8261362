/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The comparison of a cabling with a plan, both made by hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/description.h"
#include "plan/compare.h"

#define FACTORY "MT4129 ConnectX7   Mellanox Technologies"

/* A node of the fabric or of the plan. GUIDs below 100 are of switches. */
struct unit {
	const char *description;
	uint64_t guid;
};

static const struct unit leaf = { "MF0;leaf:MQM9700/U1", 1 }, spine = { "MF0;spine:MQM9700/U1", 2 },
			 a0 = { "a mlx5_0", 100 }, a1 = { "a mlx5_1", 101 },
			 b0 = { "b.example.org mlx5_0", 102 };

struct site {
	struct graph graph;
	struct plan plan;
};

static struct graph_port *port_of(struct site *site, struct unit unit, uint8_t number)
{
	char shown[64], host[64] = "";
	struct graph_node like = { .guid = unit.guid,
				   .name = (char *)unit.description,
				   .description = (char *)unit.description,
				   .shown = description_short(shown, sizeof(shown),
							      unit.description),
				   .host = host,
				   .kind = unit.guid < 100 ? GRAPH_SWITCH : GRAPH_ADAPTER };

	if (like.kind == GRAPH_ADAPTER)
		description_host(host, sizeof(host), unit.description);
	return graph_add_port(graph_add_node(&site->graph, &like), number, "");
}

static struct graph_port *wire(struct site *site, struct unit a, uint8_t at, struct unit b,
			       uint8_t to)
{
	struct graph_port *ends[] = { port_of(site, a, at), port_of(site, b, to) };

	for (size_t i = 0; i < 2; i++) {
		ends[i]->peer = ends[!i];
		ends[i]->state = GRAPH_UP;
		ends[i]->megabits = 400000;
	}
	return ends[0];
}

static struct plan_cable *plan(struct site *site, struct unit a, uint8_t at, struct unit b,
			       uint8_t to)
{
	struct plan_cable *cable = ARRAY_ADD(site->plan.cables);

	*cable = (struct plan_cable){
		.end = { { .node = mem_string(a.description), .guid = a.guid, .port = at },
			 { .node = mem_string(b.description), .guid = b.guid, .port = to } },
		.megabits = 400000,
		.file = site->plan.files.at[0],
	};
	return cable;
}

static struct graph_port *both(struct site *site, struct unit a, uint8_t at, struct unit b,
			       uint8_t to)
{
	plan(site, a, at, b, to);
	return wire(site, a, at, b, to);
}

#define NAMED(name) ((struct unit){ name, 0 })

static void expect(struct site *site, size_t as_planned, const char *differences)
{
	struct comparison comparison;
	static const char *const untold[] = { NULL, "by host", "unknown", "nameless" };
	char all[1024] = "";

	graph_find_tiers(&site->graph);
	compare_with_plan(&comparison, &site->plan, &site->graph);
	ARRAY_FOREACH(difference, comparison.differences) {
		char *near = compare_near_name(&difference->at),
		     *text = difference_text(difference);

		snprintf(all + strlen(all), sizeof(all) - strlen(all), "[%s %s]", near, text);
		free(near);
		free(text);
	}
	for (enum untold_kind kind = UNTOLD_ADAPTER; kind < UNTOLD_KINDS; kind++)
		if (comparison.untold[kind].count)
			snprintf(all + strlen(all), sizeof(all) - strlen(all), "[%zu %s]",
				 comparison.untold[kind].count, untold[kind]);
	ARRAY_FOREACH(file, comparison.strange_files)
		snprintf(all + strlen(all), sizeof(all) - strlen(all), "[strange %s]", *file);
	assert_string_equal(all, differences);
	assert_int_equal(comparison.as_planned, as_planned);
	comparison_clear(&comparison);
}

static int set_up(void **state)
{
	struct site *site = *state = mem_new(1, sizeof(*site));

	*ARRAY_ADD(site->plan.files) = mem_string("plan");
	return 0;
}

static int tear_down(void **state)
{
	struct site *site = *state;

	graph_clear(&site->graph);
	plan_clear(&site->plan);
	free(site);
	return 0;
}

static void two_swapped_cables_are_one_swap_at_the_plugs_that_are_near(void **state)
{
	plan(*state, a0, 1, leaf, 1);
	plan(*state, leaf, 2, b0, 1);
	wire(*state, leaf, 1, b0, 1);
	wire(*state, leaf, 2, a0, 1);
	expect(*state, 0,
	       "[leaf:1 swapped with leaf:2: expected a_mlx5_0:1, found b.example.org_mlx5_0:1]");
}

static void three_rotated_cables_are_no_swap(void **state)
{
	for (uint8_t i = 0; i < 3; i++) {
		plan(*state, leaf, 1 + i, spine, 1 + i);
		wire(*state, leaf, 1 + i, spine, i == 2 ? 1 : 2 + i);
	}
	expect(*state, 0,
	       "[leaf:1 expected spine:1, found spine:2][leaf:2 expected spine:2, found spine:3]"
	       "[leaf:3 expected spine:3, found spine:1]");
}

static void replaced_and_renamed_nodes_are_no_difference(void **state)
{
	plan(*state, leaf, 1, a0, 1);
	plan(*state, leaf, 2, a1, 1);
	plan(*state, leaf, 3, (struct unit){ FACTORY, 110 }, 1);
	plan(*state, leaf, 4, b0, 1);

	struct unit new_leaf = { leaf.description, 9 };

	/* The agent still remembers the adapter that was taken out. */
	port_of(*state, a0, 1);
	wire(*state, new_leaf, 1, (struct unit){ a0.description, 200 }, 1);
	wire(*state, new_leaf, 2, (struct unit){ FACTORY, a1.guid }, 1);
	wire(*state, new_leaf, 3, (struct unit){ FACTORY, 210 }, 1);
	wire(*state, new_leaf, 4, b0, 1);
	expect(*state, 4, "");
}

static void adapters_that_changed_hosts_go_by_name_and_misnamed_ones_by_guid(void **state)
{
	plan(*state, leaf, 1, a0, 1);
	plan(*state, a1, 1, leaf, 2);
	wire(*state, leaf, 1, (struct unit){ a0.description, a1.guid }, 1);
	wire(*state, leaf, 2, (struct unit){ a1.description, 200 }, 1);
	plan(*state, leaf, 3, (struct unit){ "c mlx5_0", 110 }, 1);
	plan(*state, (struct unit){ "d mlx5_0", 111 }, 1, leaf, 4);
	wire(*state, leaf, 3, (struct unit){ "d mlx5_0", 110 }, 1);
	wire(*state, leaf, 4, (struct unit){ "c mlx5_0", 111 }, 1);
	expect(*state, 4, "");
}

static void guids_tell_apart_nodes_of_one_name(void **state)
{
	struct unit one = { "twin", 110 }, other = { "twin", 111 };

	plan(*state, leaf, 1, one, 1);
	plan(*state, leaf, 2, other, 1);
	wire(*state, leaf, 1, other, 1);
	wire(*state, leaf, 2, one, 1);
	expect(*state, 0, "[leaf:1 swapped with leaf:2: expected twin:1, found twin:1]");
}

static void a_dead_adapter_is_missing_although_its_namesake_lives(void **state)
{
	plan(*state, NAMED("leaf"), 1, NAMED("twin"), 1);
	plan(*state, NAMED("leaf"), 2, NAMED("twin"), 1);
	port_of(*state, leaf, 1)->state = GRAPH_DOWN;
	wire(*state, leaf, 2, (struct unit){ "twin", 110 }, 1);
	expect(*state, 1, "[leaf:1 expected twin:1, found no link]");
}

static void names_match_as_people_write_them(void **state)
{
	struct unit chip = { "MF0;core:MCS8500/L16/U2", 3 },
		    first = { "MF0;core:MCS8500/L16/U1", 4 };

	plan(*state, NAMED("LEAF"), 1, NAMED("A"), 1)->end[1].part = mem_string("mlx5_1");
	wire(*state, leaf, 1, a1, 1);
	plan(*state, NAMED("a"), 1, NAMED("leaf"), 2);
	wire(*state, leaf, 2, a0, 1);
	plan(*state, NAMED("leaf"), 3, NAMED("b mlx5_0"), 1);
	wire(*state, leaf, 3, b0, 1);
	plan(*state, NAMED("leaf"), 4, NAMED("Server 1 IB Port 2"), 2);
	wire(*state, leaf, 4, (struct unit){ "Server 1 IB Port 2", 110 }, 1);
	plan(*state, NAMED("leaf"), 5, NAMED("Core"), 20)->end[1].part = mem_string("L16/U2");
	wire(*state, leaf, 5, chip, 20);
	plan(*state, NAMED("leaf"), 6, NAMED("Core"), 20)->end[1].part = mem_string("L16/U1");
	wire(*state, leaf, 6, first, 20);
	expect(*state, 6, "");
}

static void an_adapters_other_port_is_not_the_planned_one(void **state)
{
	plan(*state, leaf, 1, a0, 1);
	wire(*state, leaf, 1, (struct unit){ a0.description, 200 }, 2);
	expect(*state, 0, "[leaf:1 expected a_mlx5_0:1, found a_mlx5_0:2]");
}

static void only_a_speed_below_the_plans_is_slow(void **state)
{
	struct graph_port *slow = both(*state, leaf, 1, a0, 1),
			  *fast = both(*state, leaf, 2, a1, 1);

	slow->megabits = slow->peer->megabits = 200000;
	fast->megabits = fast->peer->megabits = 800000;
	expect(*state, 1, "[leaf:1 200 Gb/s to a_mlx5_0:1, planned 400 Gb/s]");
}

static void what_is_not_seen_is_not_as_planned(void **state)
{
	struct graph_port *stale = both(*state, leaf, 1, a0, 1),
			  *no_speed = both(*state, leaf, 2, a1, 1);

	stale->state = stale->peer->state = GRAPH_UNKNOWN;
	no_speed->megabits = no_speed->peer->megabits = 0;
	both(*state, leaf, 3, b0, 1)->peer->state = GRAPH_UNKNOWN;
	plan(*state, spine, 1, NAMED("far"), 1);
	port_of(*state, leaf, 4)->state = GRAPH_UP;
	expect(*state, 1,
	       "[leaf:1 expected a_mlx5_0:1; its state is not known]"
	       "[leaf:2 expected a_mlx5_1:1; it is there, but its speed is not known]"
	       "[spine:1 expected far:1; neither end was found]"
	       "[leaf:4 expected nothing; the port is up, but its peer is not known]");
}

static void a_port_that_never_had_a_link_is_missing_only_if_none_is_left_out(void **state)
{
	struct site *site = *state;

	both(site, leaf, 1, spine, 1)->peer->state = GRAPH_UNKNOWN;
	plan(site, a0, 1, leaf, 2);
	plan(site, a1, 1, spine, 2);
	expect(site, 1,
	       "[leaf:2 expected a_mlx5_0:1; the port has had no link, or is not monitored]"
	       "[spine:2 expected a_mlx5_1:1; the port has had no link, or is not monitored]");
	site->graph.has_every_link = true;
	expect(site, 1,
	       "[leaf:2 expected a_mlx5_0:1, found no link]"
	       "[spine:2 expected a_mlx5_1:1; the port has had no link, or is not monitored]");
}

static void a_plan_of_uplinks_expects_hosts_but_no_other_uplink(void **state)
{
	both(*state, leaf, 11, spine, 1);
	both(*state, leaf, 12, spine, 2);
	wire(*state, leaf, 13, spine, 3);
	wire(*state, leaf, 1, a0, 1);
	expect(*state, 2, "[leaf:13 expected nothing, found spine:3]");
}

static void a_cable_that_is_listed_twice_counts_once(void **state)
{
	both(*state, leaf, 1, a0, 1);
	plan(*state, NAMED("a mlx5_0"), 1, NAMED("leaf"), 1);
	plan(*state, leaf, 2, a1, 1);
	plan(*state, a1, 1, leaf, 2);
	port_of(*state, leaf, 2)->state = GRAPH_DOWN;
	expect(*state, 1, "[leaf:2 expected a_mlx5_1:1, found no link]");
}

/* One of the two rows is wrong, and it must not pass for a repeat of the other. */
static void a_port_that_is_planned_twice_has_one_difference(void **state)
{
	both(*state, leaf, 1, a0, 1);
	plan(*state, leaf, 1, a1, 1);
	expect(*state, 1, "[leaf:1 expected a_mlx5_1:1, found a_mlx5_0:1]");
}

static void another_fabrics_plan_has_no_differences(void **state)
{
	wire(*state, leaf, 1, (struct unit){ FACTORY, 110 }, 1);
	plan(*state, spine, 1, (struct unit){ FACTORY, 111 }, 1);
	expect(*state, 0, "[strange plan]");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static void a_bare_hosts_port_counts_its_adapters(void **state)
{
	plan(*state, NAMED("a"), 2, NAMED("leaf"), 2);
	plan(*state, NAMED("c"), 3, NAMED("leaf"), 3);
	plan(*state, NAMED("b"), 1, NAMED("leaf"), 4);
	wire(*state, leaf, 2, a1, 1);
	wire(*state, leaf, 3, (struct unit){ "c HCA-3", 103 }, 1);
	wire(*state, leaf, 4, (struct unit){ "b mlx5_4", 104 }, 1);
	expect(*state, 3, "");
}

/* Takes the place of the plan so far. */
static void sheet(struct site *site, const char *rows)
{
	char *text = mem_format("StartDevice,StartPort,EndDevice,EndPort\n%s", rows);
	struct report report = { .file = "plan" };

	plan_clear(&site->plan);
	assert_true(plan_read(&site->plan, text, strlen(text), &report));
	assert_int_equal(report.errors, 0);
	free(text);
}

static void a_port_may_be_a_whole_description(void **state)
{
	wire(*state, leaf, 1, (struct unit){ "gpu01 ibp10s0f0", 110 }, 1);
	wire(*state, leaf, 2, (struct unit){ "gpu01 rail", 111 }, 2);
	wire(*state, leaf, 3, a0, 1);
	sheet(*state,
	      "gpu01,gpu01 ibp10s0f0,LEAF,Port 1, Data\nGPU01,gpu01.example.org rail,LEAF,Port 2\n"
	      "a.example.org,mlx5_0,leaf,3\n");
	expect(*state, 3, "");
	sheet(*state,
	      "gpu01,gpu01 ibp10s0f0,LEAF,Port 2\ngpu01,gpu01 rail,LEAF,Port 1\na,1,leaf,3\n");
	expect(*state, 1,
	       "[leaf:2 swapped with leaf:1: expected gpu01_ibp10s0f0:1, found gpu01_rail:2]");
}

static void interfaces_are_matched_by_their_host(void **state)
{
	wire(*state, leaf, 1, a0, 1);
	wire(*state, leaf, 2, a1, 1);
	wire(*state, leaf, 3, b0, 1);
	sheet(*state, "a,ibp24s0,leaf,1\nleaf,2,a,ib1\nb ib0,1,leaf,3\n");
	expect(*state, 3, "[3 by host]");
	sheet(*state, "a,ib0,leaf,1\na,ib1,leaf,3\nb,ib0,leaf,2\n");
	expect(*state, 1,
	       "[leaf:3 swapped with leaf:2: expected a_mlx5_1:1, found b.example.org_mlx5_0:1][1 by host]");
	/* These names can be told apart, so the cable is in the wrong socket. */
	sheet(*state, "b,mlx5_1,leaf,3\n");
	expect(*state, 0, "[leaf:3 expected b_mlx5_1:1, found b.example.org_mlx5_0:1]");
	sheet(*state, "b,2,leaf,3\n");
	expect(*state, 0, "[leaf:3 expected b:2, found b.example.org_mlx5_0:1]");
}

static void adapters_that_the_plan_counts_otherwise_are_matched_by_their_host(void **state)
{
	wire(*state, leaf, 1, a0, 1);
	wire(*state, leaf, 2, (struct unit){ "a mlx5_2", 110 }, 1);
	wire(*state, leaf, 3, (struct unit){ "a mlx5_5", 111 }, 1);
	sheet(*state, "a,1,leaf,1\na,2,leaf,2\na,3,leaf,3\n");
	expect(*state, 3, "[3 by host]");
}

static void labels_are_read_by_the_switchs_count_of_ports(void **state)
{
	static const struct {
		uint8_t port_count, number;
		const char *cell, *ticket;
	} cases[] = {
		{ 41, 21, "1/21", "" },
		{ 81, 41, "1/21", "1/21" },
		{ 81, 41, "Port 21", "1/21" },
		{ 81, 41, "41", "1/21" },
		{ 81, 21, "21", "1/11" },
		{ 81, 42, "IB1/21/2", "1/21/2" },
		{ 81, 3, "1/2", "1/2" },
		{ 81, 2, "1/2", "1/1/2" },
		{ 65, 21, "1/11/1", "1/11/1" },
		{ 65, 8, "sw4p2", "1/4/2" },
		{ 129, 41, "1/11/1", "1/11/1" },
		{ 129, 2, "1/1/1/2", "1/1/1/2" },
		{ 129, 128, "1/32/2/2", "1/32/2/2" },
	};
	struct site *site = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct graph_port *port = wire(site, leaf, cases[i].number, a0, 1);

		port->node->port_count = cases[i].port_count;
		sheet(site, words_format("a,mlx5_0,leaf,%s\n", cases[i].cell).text);
		expect(site, 1, "");
		assert_string_equal(panel_label(port).text, cases[i].ticket);
		graph_clear(&site->graph);
	}
}

static void a_file_has_one_reading_of_its_numbers(void **state)
{
	wire(*state, leaf, 3, a0, 1)->node->port_count = 81;
	wire(*state, leaf, 5, a1, 1);
	wire(*state, leaf, 4, b0, 1);
	sheet(*state, "a,mlx5_0,leaf,2\na,mlx5_1,leaf,3\nb,mlx5_0,leaf,4\n");
	expect(*state, 2, "[b.example.org_mlx5_0:1 expected leaf:7, found leaf:4]");
	port_of(*state, leaf, 2)->state = GRAPH_DOWN;
	sheet(*state, "c,mlx5_0,leaf,1/2\na,mlx5_0,leaf,2/1\n");
	expect(*state, 1, "[leaf:2 expected c_mlx5_0:1, found no link]");
}

static void a_label_that_the_switch_lacks_is_not_miswired(void **state)
{
	struct site *site = *state;

	site->graph.has_every_link = true;
	wire(site, leaf, 1, a0, 1)->node->port_count = 41;
	wire(site, leaf, 2, a1, 1);
	wire(site, leaf, 3, b0, 1);
	wire(site, leaf, 4, (struct unit){ "MF0;core:MCS8500/L16/U2", 3 }, 20);
	wire(site, leaf, 5, (struct unit){ "MF0;core:MCS8500/L01/U1", 4 }, 2);
	wire(site, spine, 1, (struct unit){ "c mlx5_0", 110 }, 1);
	sheet(site, "a,mlx5_0,leaf,J1\na,mlx5_1,leaf,1/1/2\nb,ib0,leaf,J3\nleaf,4,core,120\n");
	expect(site, 0, "[4 unknown]");
	sheet(site, "leaf,4,core,16/2/20\nleaf,5,core,1/1/2\nc,mlx5_0,leaf,J7\n");
	expect(site, 2, "[c_mlx5_0:1 expected leaf_J7, found spine:1]");
}

static void links_between_the_planes_of_a_switch_are_no_cables(void **state)
{
	static const struct unit chips[] = { { "MF0;xdr:Q3400_RA/U1", 11 },
					     { "MF0;xdr:Q3400_RA/U2", 12 },
					     { "MF0;xdr:Q3400_RA/U3", 13 } };

	both(*state, chips[0], 1, spine, 1);
	both(*state, chips[1], 1, spine, 2);
	both(*state, chips[2], 1, spine, 3);
	wire(*state, chips[0], 146, chips[1], 146);
	plan(*state, chips[0], 147, chips[2], 147);
	port_of(*state, chips[0], 147)->state = GRAPH_DOWN;
	port_of(*state, chips[1], 148)->state = GRAPH_UP;
	expect(*state, 3, "");
}

static void an_adapter_that_names_no_host_may_be_the_planned_one(void **state)
{
	wire(*state, leaf, 1, (struct unit){ FACTORY, 110 }, 1);
	wire(*state, leaf, 2, (struct unit){ FACTORY, 111 }, 1);
	wire(*state, leaf, 3, (struct unit){ FACTORY, 112 }, 1);
	wire(*state, leaf, 4, b0, 1);
	sheet(*state, "a,mlx5_0,leaf,1\nleaf,2,a,2\nleaf,3,b,mlx5_0\n");
	expect(*state, 0,
	       "[leaf:3 expected b.example.org_mlx5_0:1, found MT4129_ConnectX7_Mellanox_Technologies:1][2 nameless]");
}

static void a_switch_that_shares_its_name_is_found_from_the_host(void **state)
{
	wire(*state, leaf, 1, a0, 1);
	wire(*state, (struct unit){ leaf.description, 9 }, 1, b0, 1);
	sheet(*state, "a,ib0,leaf,1\nleaf,1,b,ib0\n");
	expect(*state, 2, "[2 by host]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(two_swapped_cables_are_one_swap_at_the_plugs_that_are_near),
		TEST(three_rotated_cables_are_no_swap),
		TEST(a_bare_hosts_port_counts_its_adapters),
		TEST(a_port_may_be_a_whole_description),
		TEST(interfaces_are_matched_by_their_host),
		TEST(adapters_that_the_plan_counts_otherwise_are_matched_by_their_host),
		TEST(labels_are_read_by_the_switchs_count_of_ports),
		TEST(a_file_has_one_reading_of_its_numbers),
		TEST(a_label_that_the_switch_lacks_is_not_miswired),
		TEST(links_between_the_planes_of_a_switch_are_no_cables),
		TEST(an_adapter_that_names_no_host_may_be_the_planned_one),
		TEST(a_switch_that_shares_its_name_is_found_from_the_host),
		TEST(replaced_and_renamed_nodes_are_no_difference),
		TEST(adapters_that_changed_hosts_go_by_name_and_misnamed_ones_by_guid),
		TEST(guids_tell_apart_nodes_of_one_name),
		TEST(a_dead_adapter_is_missing_although_its_namesake_lives),
		TEST(names_match_as_people_write_them),
		TEST(an_adapters_other_port_is_not_the_planned_one),
		TEST(only_a_speed_below_the_plans_is_slow),
		TEST(what_is_not_seen_is_not_as_planned),
		TEST(a_port_that_never_had_a_link_is_missing_only_if_none_is_left_out),
		TEST(a_plan_of_uplinks_expects_hosts_but_no_other_uplink),
		TEST(a_cable_that_is_listed_twice_counts_once),
		TEST(a_port_that_is_planned_twice_has_one_difference),
		TEST(another_fabrics_plan_has_no_differences),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
