/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which links are degraded: by what is enabled, by what they once did, and as the odd one out. */
#include "scene.h"

#define EDR_4X 12500000000
#define HDR_4X 25000000000

static void discover(struct sim *sim)
{
	sim_configure(sim, "discover");
	sim_run(sim, SEC);
}

/* As an administrator would, at one end. The link then trains at the limit. */
static void limit(struct sim_port *port, uint8_t lanes, uint8_t speed)
{
	port->lane_limit = lanes;
	port->speed_limit = speed;
	sim_train(port, lanes, speed, false);
}

/* Every link must have a verdict, and the same at both ends. */
static unsigned degraded_links(struct sim *sim)
{
	unsigned ends = 0;

	ARRAY_FOREACH(node, sim->nodes) {
		SIM_FOREACH_PORT(port, *node) {
			if (!port->peer)
				continue;
			assert_int_not_equal(port_expected_bandwidth(sim_record(port)), 0);
			assert_int_equal(port_is_degraded(sim_record(port)),
					 port_is_degraded(sim_record(port->peer)));
			ends += port_is_degraded(sim_record(port));
		}
	}
	return ends / 2;
}

static void set_all(struct sim *sim, uint8_t supported, uint8_t enabled, uint8_t active)
{
	ARRAY_FOREACH(node, sim->nodes) {
		SIM_FOREACH_PORT(port, *node) {
			port->best_speed = supported;
			port->speed_limit = enabled;
			port->speed = active;
		}
	}
}

static unsigned degraded_if_all(uint8_t supported, uint8_t enabled, uint8_t active)
{
	void *sim;

	scene_begin(&sim);
	set_all(sim, supported, enabled, active);
	discover(sim);

	unsigned count = degraded_links(sim);

	scene_end(&sim);
	return count;
}

/* With all ten links alike none is the odd one out, so only the Enabled masks can tell. */
static void a_whole_fabric_is_judged_by_what_is_enabled(UNUSED void **state)
{
	for (unsigned speed = SPEED_SDR; speed < SPEED_XDR; speed++) {
		assert_int_equal(degraded_if_all(SPEED_XDR, (uint8_t)speed, (uint8_t)speed), 0);
		assert_int_equal(degraded_if_all(SPEED_XDR, (uint8_t)(speed + 1), (uint8_t)speed),
				 10);
	}
}

SCENE(a_quarter_of_the_hosts_limited_to_edr_is_sound)
{
	limit(HOST(3), 4, SPEED_EDR);
	limit(HOST(5)->peer, 4, SPEED_EDR);
	discover(sim);
	assert_int_equal(degraded_links(sim), 0);
	assert_int_equal(port_expected_bandwidth(sim_record(HOST(5))), EDR_4X);
	assert_int_equal(port_expected_bandwidth(sim_record(HOST(6))), HDR_4X);
}

SCENE(a_quarter_limited_to_2x_is_sound_but_hides_no_worse_link)
{
	limit(HOST(3), 2, SPEED_HDR);
	limit(HOST(5), 2, SPEED_HDR);
	limit(HOST(6), 1, SPEED_HDR);
	sim_train(HOST(7), 2, SPEED_HDR, false);
	discover(sim);
	assert_int_equal(degraded_links(sim), 2);
	assert_true(port_is_degraded(sim_record(HOST(6))));
	assert_true(port_is_degraded(sim_record(HOST(7))));
}

SCENE(one_host_limited_to_1x_is_the_odd_one_out_even_while_the_others_are_off)
{
	limit(HOST(5), 1, SPEED_HDR);
	discover(sim);
	assert_int_equal(degraded_links(sim), 1);
	assert_int_equal(port_expected_bandwidth(sim_record(HOST(5))), HDR_4X);

	for (unsigned host = 2; host < 8; host++)
		if (host != 5)
			sim_pull(HOST(host));
	sim_run(sim, MINUTE);
	assert_true(port_is_degraded(sim_record(HOST(5))));
}

SCENE(links_that_are_limited_after_they_ran_faster_are_degraded)
{
	discover(sim);
	sim_run(sim, MINUTE);
	for (unsigned host = 4; host < 8; host++)
		limit(HOST(host), 4, SPEED_EDR);
	sim_run(sim, MINUTE);
	assert_int_equal(degraded_links(sim), 4);
}

SCENE(the_last_host_to_stay_limited_becomes_the_odd_one_out)
{
	limit(HOST(3), 4, SPEED_EDR);
	limit(HOST(5), 4, SPEED_EDR);
	discover(sim);
	limit(HOST(3), 4, SPEED_HDR);
	sim_run(sim, MINUTE);
	assert_int_equal(degraded_links(sim), 1);
	assert_true(port_is_degraded(sim_record(HOST(5))));
}

SCENE(slow_cards_trunks_and_aggregation_nodes_excuse_no_host)
{
	HOST(2)->best_speed = SPEED_EDR;
	sim_plug(HOST(2), HOST(2)->peer);
	limit(SPINE(1), 4, SPEED_EDR);
	limit(SPINE(2), 4, SPEED_EDR);
	HOST(3)->node->device = 0xcf09;
	limit(HOST(3), 4, SPEED_EDR);
	limit(HOST(5), 4, SPEED_EDR);
	discover(sim);
	assert_int_equal(degraded_links(sim), 1);
	assert_true(port_is_degraded(sim_record(HOST(5))));
}

SCENE(the_only_old_card_is_the_odd_one_out_below_its_own_best)
{
	HOST(5)->best_speed = SPEED_EDR;
	limit(HOST(5), 1, SPEED_EDR);
	discover(sim);
	assert_int_equal(degraded_links(sim), 1);
	assert_int_equal(port_expected_bandwidth(sim_record(HOST(5))), EDR_4X);
}

SCENE(listed_ports_are_compared_with_each_other)
{
	limit(HOST(5), 1, SPEED_HDR);
	LIST("", HOST(2), HOST(3), HOST(4), HOST(5), HOST(6), HOST(7));
	sim_run(sim, MINUTE);
	scene_fetch(sim);
	assert_true(port_is_degraded(sim_record(HOST(5))));
	assert_false(port_is_degraded(sim_record(HOST(6))));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_whole_fabric_is_judged_by_what_is_enabled),
		SCENE_TEST(a_quarter_of_the_hosts_limited_to_edr_is_sound),
		SCENE_TEST(a_quarter_limited_to_2x_is_sound_but_hides_no_worse_link),
		SCENE_TEST(one_host_limited_to_1x_is_the_odd_one_out_even_while_the_others_are_off),
		SCENE_TEST(links_that_are_limited_after_they_ran_faster_are_degraded),
		SCENE_TEST(the_last_host_to_stay_limited_becomes_the_odd_one_out),
		SCENE_TEST(slow_cards_trunks_and_aggregation_nodes_excuse_no_host),
		SCENE_TEST(the_only_old_card_is_the_odd_one_out_below_its_own_best),
		SCENE_TEST(listed_ports_are_compared_with_each_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
