/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a restart or a link's training excuses, and where that ends. */
#include "verdict.h"

static void make_twins(struct sim *sim)
{
	put_in_host(sim, 5, "gpu");
	put_in_host(sim, 6, "gpu");
	watch(sim, "");
}

static void drop_twins(struct sim *sim, bool reboots)
{
	for (unsigned n = 5; n <= 6; n++) {
		sim_hold(HOST(n));
		if (reboots)
			sim_clear_node(HOST(n)->node);
	}
	sim_run(sim, 3 * SEC);
	for (unsigned n = 5; n <= 6; n++)
		sim_release(HOST(n));
}

SCENE(a_hosts_links_that_drop_together_pass_for_reboots_only_twice)
{
	make_twins(sim);
	for (unsigned round = 0; round < 3; round++) {
		assert_sound();
		drop_twins(sim, false);
		sim_run(sim, HOUR);
	}
	assert_only(FLAPPING, HOST(5));
	assert_int_equal(finding_of(sim, CAUSE_FLAPPING, HOST(5))->subject.kind, SUBJECT_HOST);
	assert_int_equal(events_of(sim, EVENT_BEGAN, "<->"), 0);
	sim_run(sim, DAY);
	assert_sound();
}

SCENE(so_do_links_that_drop_together_faster_than_a_host_boots)
{
	make_twins(sim);
	for (unsigned round = 0; round < 12; round++) {
		drop_twins(sim, false);
		sim_run(sim, 5 * MINUTE);
	}
	assert_only(FLAPPING, HOST(5));
}

SCENE(those_restarts_are_remembered_across_one_of_the_agent)
{
	make_twins(sim);
	for (unsigned round = 0; round < 3; round++) {
		restart_agent(sim, SEC);
		sim_run(sim, 5 * MINUTE);
		drop_twins(sim, false);
		sim_run(sim, HOUR);
	}
	assert_only(FLAPPING, HOST(5));
}

SCENE(restarts_that_zero_the_counters_are_never_flapping)
{
	make_twins(sim);
	for (unsigned round = 0; round < 8; round++) {
		drop_twins(sim, true);
		sim_run(sim, 20 * MINUTE);
	}
	assert_null(strstr(causes_of(sim, false), "flapping"));
}

SCENE(a_long_outage_now_and_then_does_not_excuse_a_flapping_cable)
{
	watch(sim, "");
	for (unsigned outage = 0; outage < 32; outage++) {
		bounce(HOST(5), outage % 4 ? 3 * SEC : 70 * SEC);
		sim_run(sim, 2 * MINUTE);
	}
	assert_open(FLAPPING, HOST(5));
}

SCENE(hosts_that_drop_twice_while_their_leaf_is_replaced_do_not_flap)
{
	watch(sim, "");
	for (usec_t off_for = 5 * SEC; off_for < 100 * SEC; off_for += 15 * SEC) {
		struct sim_port *own = &sim_replace(sim_far_end(HOST(5))->node, 0)->port[1];

		power(own, sim_hold);
		sim_run(sim, off_for);
		power(own, sim_release);
		sim_run(sim, 30 * MINUTE);
		assert_sound();
	}
}

SCENE(a_boot_rom_that_holds_the_link_at_sdr_is_no_fault)
{
	watch(sim, "");
	sim_hold(HOST(5));
	sim_run(sim, 90 * SEC);
	sim_clear_node(HOST(5)->node);
	HOST(5)->speed_limit = SPEED_SDR;
	sim_release(HOST(5));
	sim_run(sim, 45 * SEC);
	HOST(5)->speed_limit = 0;
	bounce(HOST(5), 8 * SEC);
	sim_run(sim, 15 * MINUTE);
	assert_string_equal(causes_of(sim, false), "host_down");
}

SCENE(a_host_that_stays_at_sdr_after_its_boot_is_degraded)
{
	watch(sim, "");
	sim_clear_node(HOST(5)->node);
	HOST(5)->speed_limit = SPEED_SDR;
	bounce(HOST(5), 90 * SEC);
	sim_run(sim, 4 * MINUTE);
	assert_only(DEGRADED, HOST(5));
}

static void drop_with_errors(struct sim *sim, uint64_t errors, usec_t down_for)
{
	make_twins(sim);
	bounce(HOST(5), down_for);
	sim_count(HOST(5), C_ERR_SYM, errors);
	sim_run(sim, 2 * MINUTE);
	assert_int_equal(counts_in_history(sim).drops, 1);
	assert_int_equal(counts_in_history(sim).errors, errors);
}

SCENE(training_explains_some_errors_and_the_history_has_them)
{
	drop_with_errors(sim, 5000, SEC);
	assert_sound();
}

SCENE(training_does_not_explain_60000)
{
	drop_with_errors(sim, 60000, SEC);
	assert_only(ERRORS, HOST(5));
}

SCENE(a_cable_that_was_out_for_minutes_explains_them)
{
	drop_with_errors(sim, 60000, 5 * MINUTE);
	assert_sound();
}

SCENE(the_event_of_two_drops_is_not_dated_before_the_second)
{
	const struct event *event;
	usec_t second;

	watch(sim, "");
	bounce(LEAF(1, 5), SEC);
	sim_run(sim, HOUR);
	second = sim_wall_clock(sim);
	bounce(LEAF(1, 5), SEC);
	sim_run(sim, 2 * MINUTE);
	assert_only(FLAPPING, LEAF(1, 5));
	assert_true(finding_of(sim, CAUSE_FLAPPING, LEAF(1, 5))->since < second);
	for (size_t i = 0; (event = findings_event_at(sim_ledger(sim), i)); i++)
		if (event->cause == CAUSE_FLAPPING)
			assert_true(event->time >= second);
}

SCENE(one_rail_of_a_host_that_answers_is_not_blamed_on_power)
{
	make_twins(sim);
	sim_hold(HOST(5));
	sim_run(sim, 2 * SOON);
	assert_only(DOWN, HOST(5));
	assert_string_equal(finding_of(sim, CAUSE_DOWN, HOST(5))->text[FINDING_ADVICE],
			    causes[CAUSE_DOWN].remedy);
}

SCENE(a_locked_host_that_moves_to_another_port_does_not_stay_down)
{
	struct sim_port *spare = HOST(6)->peer;

	sim_pull(HOST(6));
	HOST(5)->node->mkey = 0x5ec2e7;
	LIST("", HOST(5));
	sim_run(sim, 2 * MINUTE);
	sim_pull(HOST(5));
	sim_run(sim, 2 * MINUTE);
	sim_plug(HOST(5), spare);
	sim_run(sim, 5 * MINUTE);
	assert_sound();
}

SCENE(a_switch_that_is_back_soon_stands_for_its_late_hosts)
{
	watch(sim, "");
	power(LEAF(1, 0), sim_hold);
	sim_run(sim, 45 * SEC);
	sim_release(LEAF(1, 5));
	sim_run(sim, 40 * SEC);
	for (unsigned number = 1; number <= 4; number++)
		sim_release(LEAF(1, number));
	sim_run(sim, 5 * MINUTE);
	assert_string_equal(causes_of(sim, false), "switch_down");
}

SCENE(each_of_two_reboots_in_a_row_excuses_its_own_drops)
{
	watch(sim, "limit drops 1");
	for (unsigned reboot = 0; reboot < 2; reboot++) {
		bounce(HOST(5), 2 * MINUTE);
		sim_run(sim, 30 * SEC);
		bounce(HOST(5), 5 * SEC);
		sim_run(sim, 2 * MINUTE);
	}
	assert_null(sim_finding(sim, CAUSE_FLAPPING, HOST(5)));
}

SCENE(an_sa_that_lags_behind_a_locked_host_makes_no_second_drop)
{
	watch(sim, "");
	HOST(5)->node->mkey = 0x5ec2e7;
	sim_run(sim, MINUTE);
	sim->sa_lag = 8 * SEC;
	bounce(HOST(5), 5 * SEC);
	for (unsigned second = 0; second < 30; second++) {
		scene_fetch(sim);
		sim_run(sim, SEC);
	}
	sim_run(sim, 5 * MINUTE);
	assert_int_equal(counts_in_history(sim).drops, 1);
	assert_sound();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(a_hosts_links_that_drop_together_pass_for_reboots_only_twice),
		SCENE_TEST(so_do_links_that_drop_together_faster_than_a_host_boots),
		SCENE_TEST(those_restarts_are_remembered_across_one_of_the_agent),
		SCENE_TEST(restarts_that_zero_the_counters_are_never_flapping),
		SCENE_TEST(a_long_outage_now_and_then_does_not_excuse_a_flapping_cable),
		SCENE_TEST(hosts_that_drop_twice_while_their_leaf_is_replaced_do_not_flap),
		SCENE_TEST(a_boot_rom_that_holds_the_link_at_sdr_is_no_fault),
		SCENE_TEST(a_host_that_stays_at_sdr_after_its_boot_is_degraded),
		SCENE_TEST(training_explains_some_errors_and_the_history_has_them),
		SCENE_TEST(training_does_not_explain_60000),
		SCENE_TEST(a_locked_host_that_moves_to_another_port_does_not_stay_down),
		SCENE_TEST(a_switch_that_is_back_soon_stands_for_its_late_hosts),
		SCENE_TEST(each_of_two_reboots_in_a_row_excuses_its_own_drops),
		SCENE_TEST(an_sa_that_lags_behind_a_locked_host_makes_no_second_drop),
		SCENE_TEST(a_cable_that_was_out_for_minutes_explains_them),
		SCENE_TEST(the_event_of_two_drops_is_not_dated_before_the_second),
		SCENE_TEST(one_rail_of_a_host_that_answers_is_not_blamed_on_power),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
