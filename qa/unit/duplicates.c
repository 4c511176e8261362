/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One GUID or one LID at two ports, and the changes that look like that once. */
#include "verdict.h"

#define LATER (5 * MINUTE)

static const char *what(struct sim *sim)
{
	return finding_of(sim, CAUSE_DUPLICATE, NULL)->text[FINDING_WHAT];
}

/* The adapter comes back with these GUIDs. A manager leaves a duplicate inactive. */
static void burn(struct sim_port *port, uint64_t node_guid, uint64_t port_guid, bool inactive)
{
	port->node->guid = node_guid;
	port->guid = port_guid;
	bounce(port, 0);
	sim_set_inactive(port, inactive);
}

static void assert_one_lasting_duplicate(struct sim *sim)
{
	assert_only(DUPLICATE, NULL);
	restart_agent(sim, SEC);
	sim_run(sim, LATER);
	assert_string_equal(causes_of(sim, false), "duplicate");
	assert_open(DUPLICATE, NULL);
	assert_int_equal(finding_of(sim, CAUSE_DUPLICATE, NULL)->episodes, 1);
	assert_int_equal(events_of(sim, EVENT_MOVED, ""), 0);
}

static void clone_and_mend(struct sim *sim, unsigned original, unsigned twin, const char *places)
{
	uint64_t guid = HOST(twin)->node->guid;

	/* The two burns drop the link twice, and leave no sign of a reboot. */
	watch(sim, "limit drops 3");
	burn(HOST(twin), HOST(original)->node->guid, HOST(original)->guid, true);
	sim_run(sim, SOON);
	assert_has(what(sim), words_format("GUID 0x%016" PRIx64, HOST(original)->guid).text);
	assert_has(what(sim), places);
	assert_one_lasting_duplicate(sim);
	assert_int_equal(unjudged(sim), 0);
	assert_ptr_equal(sim_record(HOST(original))->peer, sim_record(HOST(original)->peer));
	burn(HOST(twin), guid, guid + 1, false);
	sim_run(sim, SOON);
	assert_sound();
	assert_int_equal(unjudged(sim), 0);
	assert_int_equal(events_of(sim, EVENT_MOVED, ""), 0);
}

SCENE(a_twin_further_on_is_one_finding)
{
	clone_and_mend(sim, 2, 6, "leaf0:3 and leaf1:3");
}

SCENE(a_twin_that_the_walk_meets_first_does_not_take_the_record)
{
	clone_and_mend(sim, 6, 2, "leaf1:3 and leaf0:3");
}

SCENE(a_twin_on_the_same_switch_of_a_large_fabric)
{
	sim->audit_smps = 4;
	clone_and_mend(sim, 7, 5, "leaf1:4 and leaf1:2");
}

SCENE(twins_that_were_there_from_the_start_are_found)
{
	burn(HOST(6), HOST(5)->node->guid, HOST(5)->guid, true);
	watch(sim, "");
	sim_run(sim, SOON);
	assert_one_lasting_duplicate(sim);
}

SCENE(a_host_that_comes_back_as_a_twin_is_no_longer_down)
{
	watch(sim, "");
	sim_hold(HOST(6));
	sim_run(sim, LATER);
	assert_only(HOST_DOWN, HOST(6));
	sim_release(HOST(6));
	burn(HOST(6), HOST(2)->node->guid, HOST(2)->guid, true);
	sim_run(sim, SOON);
	assert_only(DUPLICATE, NULL);
	sim->faults.loss = 50;
	sim_run(sim, HOUR);
	assert_open(DUPLICATE, NULL);
	assert_int_equal(events_of(sim, EVENT_MOVED, ""), 0);
}

SCENE(one_node_guid_with_two_port_guids_is_a_duplicate)
{
	watch(sim, "");
	burn(HOST(6), HOST(2)->node->guid, HOST(6)->guid, true);
	sim_run(sim, SOON);
	assert_has(what(sim), "GUID 0x0002c90300000300 is at both host2:1 and host6:1");
	assert_one_lasting_duplicate(sim);
}

static void share_lid_and_mend(struct sim *sim, struct sim_port *end, const char *name)
{
	watch(sim, "");
	sim_set_lid(end, HOST(2)->lid);
	sim_run(sim, 2 * SOON);
	assert_has(what(sim), words_format("LID %u is at both", HOST(2)->lid).text);
	assert_has(what(sim), "host2:1");
	assert_has(what(sim), name);
	assert_one_lasting_duplicate(sim);
	sim_set_lid(end, sim_new_lid(sim));
	sim_run(sim, 2 * SOON);
	assert_sound();
	assert_int_equal(unjudged(sim), 0);
}

SCENE(one_lid_at_two_adapters_is_one_finding)
{
	share_lid_and_mend(sim, HOST(6), "host6:1");
}

SCENE(so_is_one_that_a_switch_shares)
{
	share_lid_and_mend(sim, LEAF(1, 0), "leaf1");
}

SCENE(ranges_of_lids_may_not_overlap)
{
	HOST(2)->node->lmc = 1;
	sim_set_lid(HOST(6), HOST(2)->lid + 1);
	watch(sim, "");
	sim_run(sim, SOON);
	assert_only(DUPLICATE, NULL);
}

SCENE(cables_that_move_between_two_readings_are_no_duplicates)
{
	watch(sim, "");
	sim_plug(HOST(6), LEAF(0, 6));
	sim_run(sim, LATER);
	sim_plug(HOST(2), LEAF(1, 4));
	sim_plug(HOST(7), LEAF(0, 3));
	sim_run(sim, LATER);
	sim_replace(LEAF(1, 0)->node, 0);
	sim_replace(HOST(3)->node, 0);
	sim_run(sim, LATER);
	assert_null(sim_finding(sim, CAUSE_DUPLICATE, NULL));
	assert_ptr_equal(sim_record(HOST(6))->peer, sim_record(LEAF(0, 6)));
	assert_ptr_equal(sim_record(HOST(7))->peer, sim_record(LEAF(0, 3)));
	assert_sound();
}

SCENE(lids_that_pass_on_or_are_not_in_use_are_no_duplicates)
{
	uint16_t lid = HOST(2)->lid;

	watch(sim, "");
	sim_set_lid(HOST(2), HOST(6)->lid);
	sim_run(sim, 15 * SEC);
	sim_set_lid(HOST(6), lid);
	sim_run(sim, LATER);
	assert_never_any();
	HOST(3)->node->silent = true;
	sim_set_lid(HOST(7), HOST(3)->lid);
	sim_set_inactive(HOST(5), true);
	sim_set_lid(HOST(5), HOST(4)->lid);
	sim_run(sim, LATER);
	assert_null(sim_finding(sim, CAUSE_DUPLICATE, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(a_twin_further_on_is_one_finding),
		SCENE_TEST(a_twin_that_the_walk_meets_first_does_not_take_the_record),
		SCENE_TEST(a_twin_on_the_same_switch_of_a_large_fabric),
		SCENE_TEST(twins_that_were_there_from_the_start_are_found),
		SCENE_TEST(a_host_that_comes_back_as_a_twin_is_no_longer_down),
		SCENE_TEST(one_node_guid_with_two_port_guids_is_a_duplicate),
		SCENE_TEST(one_lid_at_two_adapters_is_one_finding),
		SCENE_TEST(so_is_one_that_a_switch_shares),
		SCENE_TEST(ranges_of_lids_may_not_overlap),
		SCENE_TEST(cables_that_move_between_two_readings_are_no_duplicates),
		SCENE_TEST(lids_that_pass_on_or_are_not_in_use_are_no_duplicates),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
