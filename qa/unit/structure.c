/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Faults that came from state with two owners, and the room that the formats leave to grow. */
#include "scene.h"

/* Runs until the agent has a PerfMgt query for this port under way, so that a visit has begun. */
static void await_visit(struct sim *sim, const struct sim_port *port)
{
	for (unsigned gets = port->gets; port->gets == gets;)
		assert_true(sim_step(sim, sim->now + HOUR));
}

SCENE(a_listed_node_that_is_described_anew_is_asked_again_for_what_it_refused)
{
	struct sim_node *node = HOST(2)->node;

	node->optional = OPTIONAL_REFUSED;
	LIST("collect detail", HOST(2));
	sim_run(sim, MINUTE);
	assert_int_equal(node->optional_gets, 2);

	node->optional = OPTIONAL_SERVED;
	snprintf(node->description, sizeof(node->description), "upgraded");
	sim_count(HOST(2), C_RCV_LOCAL_PHY_ERR, 3);
	/* A listed node's description is read every ten minutes, in the course of a visit. */
	sim_run(sim, 11 * MINUTE);
	assert_string_equal(sim_record(HOST(2))->target->description, "upgraded");
	assert_int_equal(total_of(HOST(2), C_RCV_LOCAL_PHY_ERR), 3);
}

SCENE(a_visit_under_way_does_not_undo_what_a_new_description_forgot)
{
	struct sim_node *leaf = LEAF(1, 0)->node;

	leaf->optional = OPTIONAL_REFUSED;
	sim_configure(sim, "discover\ncollect detail\ninterval 1h");
	sim_run(sim, MINUTE);
	leaf->optional = OPTIONAL_SERVED;
	snprintf(leaf->description, sizeof(leaf->description), "upgraded");
	sim_count(LEAF(1, 2), C_XMT_INACT_DISC, 2);

	/* The visit's first reply is held back for as long as a whole round of discovery takes. */
	sim_demand(sim, GROUPS_MAIN);
	await_visit(sim, LEAF(1, 1));
	ARRAY_FOREACH(packet, sim->heap)
		(*packet)->at += 500 * MSEC;
	sim_configure(sim, sim->config);
	sim_run(sim, 400 * MSEC);
	assert_string_equal(sim_record(LEAF(1, 2))->target->description, "upgraded");

	sim_run(sim, SEC);
	scene_fetch(sim);
	assert_int_equal(total_of(LEAF(1, 2), C_XMT_INACT_DISC), 2);
}

SCENE(a_switch_is_read_although_one_of_its_ports_is_listed_via_a_missing_device)
{
	char *config = mem_format("discover\nup %#" PRIx64 " 5 via gone0:1", LEAF(1, 0)->guid);

	sim_count(LEAF(1, 2), C_ERR_SYM, 7);
	sim_count(LEAF(1, 5), C_ERR_SYM, 8);
	sim_configure(sim, config);
	free(config);
	sim_run(sim, 20 * SEC);
	assert_int_equal(total_of(LEAF(1, 2), C_ERR_SYM), 7);
	assert_int_equal(total_of(LEAF(1, 5), C_ERR_SYM), 8);
	assert_int_equal(sim_record(LEAF(1, 2))->target->failures, 0);
}

SCENE(a_switch_is_read_although_the_port_that_it_is_listed_via_goes_down)
{
	char *config = mem_format("discover\nup %#" PRIx64 " 5 via hca1:1", LEAF(1, 0)->guid);

	sim_attach(HOST(7));
	sim_configure(sim, config);
	free(config);
	sim_run(sim, 20 * SEC);
	sim_pull(HOST(7));
	sim_notify(sim, EVENT_CHANGE);
	sim_count(LEAF(1, 2), C_ERR_SYM, 7);
	sim_run(sim, 20 * SEC);
	assert_int_equal(total_of(LEAF(1, 2), C_ERR_SYM), 7);
}

static void an_smp_carries_all_32_bits_of_its_modifier(UNUSED void **state)
{
	struct query query;

	wire_get(&query, &(struct route){ .to.lid = 1 }, ATTR_PORT_INFO, 0x80000102);
	assert_int_equal(sim_get(query.mad + 20, 4), 0x80000102);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(a_listed_node_that_is_described_anew_is_asked_again_for_what_it_refused),
		SCENE_TEST(a_visit_under_way_does_not_undo_what_a_new_description_forgot),
		SCENE_TEST(
			a_switch_is_read_although_one_of_its_ports_is_listed_via_a_missing_device),
		SCENE_TEST(a_switch_is_read_although_the_port_that_it_is_listed_via_goes_down),
		cmocka_unit_test(an_smp_carries_all_32_bits_of_its_modifier),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
