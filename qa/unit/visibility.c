/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings when the agent has missed something: a node was out of sight, or the agent was away. */
#include "verdict.h"

#define FACTORY_DESCRIPTION "MT4123 ConnectX6   Mellanox Technologies"

/* Leaf 1 and its hosts, 4 to 7, go out of sight, and nothing of theirs restarts. */
static void lose_spine(struct sim *sim)
{
	power(SPINE(0), sim_hold);
	sim_run(sim, SOON);
}

static void regain_spine(struct sim *sim)
{
	sim_clear_node(SPINE(0)->node);
	power(SPINE(0), sim_release);
}

static void assert_no_finding_at(struct sim *sim, enum finding_cause cause, struct sim_port *port)
{
	sim_run(sim, 5 * MINUTE);
	assert_null(sim_finding(sim, cause, port));
}

SCENE(errors_of_training_out_of_sight_do_not_count_but_later_ones_do)
{
	watch(sim, "");
	lose_spine(sim);
	bounce(LEAF(1, 2), SEC);
	sim_count(LEAF(1, 2), C_ERR_RCV, 40);
	sim_run(sim, 2 * MINUTE);
	regain_spine(sim);
	assert_no_finding_at(sim, CAUSE_ERRORS, LEAF(1, 2));
	sim_count(LEAF(1, 2), C_ERR_RCV, 40);
	sim_run(sim, SOON);
	assert_only(ERRORS, LEAF(1, 2));
}

SCENE(a_host_that_went_down_out_of_sight_may_have_rebooted)
{
	watch(sim, "limit drops 1");
	lose_spine(sim);
	sim_hold(HOST(5));
	sim_run(sim, 2 * MINUTE);
	regain_spine(sim);
	sim_run(sim, 40 * SEC);
	assert_open(HOST_DOWN, HOST(5));
	sim_release(HOST(5));
	assert_no_finding_at(sim, CAUSE_FLAPPING, HOST(5));
}

SCENE(a_drop_behind_a_hung_switch_may_have_been_a_reboot)
{
	watch(sim, "limit drops 1");
	LEAF(1, 0)->node->silent = true;
	sim_run(sim, SOON);
	bounce(HOST(5), 2 * MINUTE);
	sim_run(sim, SOON);
	bounce(HOST(5), SEC);
	assert_no_finding_at(sim, CAUSE_FLAPPING, HOST(5));
}

SCENE(a_hung_switch_that_counts_its_neighbours_restart_late_has_no_drop)
{
	watch(sim, "limit drops 1");
	SPINE(0)->node->silent = true;
	sim_run(sim, SOON);
	sim_kill(sim);
	power(LEAF(0, 0), sim_hold);
	sim_run(sim, 2 * MINUTE);
	power(LEAF(0, 0), sim_release);
	sim_clear_node(LEAF(0, 0)->node);
	restart_agent(sim, SEC);
	sim_run(sim, 20 * MINUTE);
	SPINE(0)->node->silent = false;
	assert_no_finding_at(sim, CAUSE_FLAPPING, SPINE(1));
}

SCENE(a_switch_that_was_only_cut_off_does_not_go_on_standing_for_a_dead_one)
{
	watch(sim, "");
	power(LEAF(1, 0), sim_hold);
	bounce(SPINE(1), 20 * SEC);
	assert_only(SWITCH_DOWN, SPINE(0));
	sim_run(sim, SOON);
	assert_only(SWITCH_DOWN, LEAF(1, 0));
}

SCENE(ports_are_read_where_they_were_if_the_agent_restarts_with_no_manager)
{
	watch(sim, "");
	HOST(5)->node->mkey = 0x5ec2e7;
	sim->manager[0].running = false;
	restart_agent(sim, SEC);
	sim_run(sim, 5 * MINUTE);
	assert_string_equal(causes_of(sim, false), "sm_down");

	SPINE(0)->node->silent = true;
	restart_agent(sim, SEC);
	sim_count(HOST(6), C_ERR_RCV, 3);
	sim_run(sim, SOON);
	assert_int_equal(total_of(HOST(6), C_ERR_RCV), 3);
	assert_true(sim_record(HOST(6))->read_at[GROUP_ERRORS] > sim->now - SOON);
}

SCENE(a_saved_lid_that_another_port_has_taken_gives_none_of_its_counts)
{
	uint16_t lid = HOST(5)->lid;

	LIST("", HOST(5));
	sim_run(sim, SOON);
	sim_kill(sim);
	sim_set_lid(HOST(5), HOST(6)->lid);
	sim_set_lid(HOST(6), lid);
	sim_count(HOST(6), C_ERR_RCV, 500);
	sim->manager[0].running = false;
	restart_agent(sim, SEC);
	sim_run(sim, 5 * MINUTE);
	assert_string_equal(causes_of(sim, false), "sm_down");
	assert_int_equal(total_of(HOST(5), C_ERR_RCV), 0);
	sim->manager[0].running = true;
	sim_run(sim, SOON);
	assert_int_equal(unjudged(sim), 0);
}

SCENE(a_clock_that_was_set_back_just_before_does_not_shorten_an_absence)
{
	watch(sim, "limit drops 1");
	sim_run(sim, 10 * MINUTE + SEC);
	sim_jump_wall_clock(sim, -100 * SEC);
	sim_run(sim, 100 * MSEC);
	sim_kill(sim);
	bounce(HOST(5), 2 * MINUTE);
	restart_agent(sim, SEC);
	assert_no_finding_at(sim, CAUSE_FLAPPING, HOST(5));
}

SCENE(a_reboot_excuses_ten_minutes_whether_or_not_the_agent_runs)
{
	watch(sim, "limit drops 1");
	bounce(HOST(5), 2 * MINUTE);
	sim_run(sim, SOON);
	restart_agent(sim, SEC);
	sim_run(sim, SOON);
	bounce(HOST(5), SEC);
	assert_no_finding_at(sim, CAUSE_FLAPPING, HOST(5));
	restart_agent(sim, 5 * MINUTE);
	sim_run(sim, 30 * SEC);
	bounce(HOST(5), SEC);
	sim_run(sim, SOON);
	assert_only(FLAPPING, HOST(5));
}

SCENE(a_host_may_have_stayed_down_while_the_agent_was_away)
{
	watch(sim, "limit drops 1");
	sim_hold(HOST(5));
	sim_run(sim, 30 * SEC);
	sim_kill(sim);
	sim_run(sim, 2 * MINUTE);
	sim_release(HOST(5));
	restart_agent(sim, SEC);
	sim_run(sim, 30 * SEC);
	bounce(HOST(5), SEC);
	assert_no_finding_at(sim, CAUSE_FLAPPING, HOST(5));
}

SCENE(a_drop_counts_once_if_the_agent_restarts_while_the_link_is_down)
{
	put_in_host(sim, 2, "gpu");
	put_in_host(sim, 5, "gpu");
	watch(sim, "limit drops 1");
	sim_hold(HOST(5));
	sim_run(sim, SOON);
	restart_agent(sim, SEC);
	sim_run(sim, SOON);
	assert_only(DOWN, HOST(5));
	sim_release(HOST(5));
	sim_run(sim, SOON);
	restart_agent(sim, SEC);
	sim_run(sim, 2 * SOON);
	assert_only(FLAPPING, HOST(5));
	assert_has(finding_of(sim, CAUSE_FLAPPING, HOST(5))->text[FINDING_WHAT], "1 drop ");
}

SCENE(a_drop_is_forgotten_if_its_host_may_have_rebooted_meanwhile)
{
	put_in_host(sim, 2, "gpu");
	put_in_host(sim, 5, "gpu");
	watch(sim, "limit drops 1");
	sim_hold(HOST(5));
	sim_run(sim, 15 * SEC);
	sim_kill(sim);
	bounce(HOST(2), 2 * MINUTE);
	sim_release(HOST(5));
	restart_agent(sim, SEC);
	assert_no_finding_at(sim, CAUSE_FLAPPING, HOST(5));
}

SCENE(an_adapter_with_the_factorys_description_stays_in_its_host)
{
	put_in_host(sim, 5, "gpu");
	watch(sim, "");
	strcpy(HOST(5)->node->description, FACTORY_DESCRIPTION);
	bounce(HOST(5), SOON);
	sim_run(sim, SOON);
	restart_agent(sim, SEC);
	sim_run(sim, SOON);
	assert_string_equal(sim_record(HOST(5))->target->description, FACTORY_DESCRIPTION);
	sim_hold(HOST(5));
	sim_run(sim, SOON);
	assert_string_equal(causes_of(sim, false), "host_down");
	assert_open(HOST_DOWN, HOST(5));
}

SCENE(a_switch_that_is_back_for_a_moment_stays_down)
{
	watch(sim, "");
	power(LEAF(1, 0), sim_hold);
	sim_run(sim, SOON);
	lose_spine(sim);
	sim_clear_node(LEAF(1, 0)->node);
	sim_release(LEAF(1, 5));
	regain_spine(sim);

	usec_t back_at = sim->now;

	while (sim_record(LEAF(1, 1))->read_at[GROUP_ERRORS] < back_at &&
	       sim_step(sim, back_at + SOON))
		;
	sim_run(sim, 100 * MSEC);
	sim_hold(LEAF(1, 5));
	sim_run(sim, 10 * MINUTE);
	assert_only(SWITCH_DOWN, LEAF(1, 0));
	assert_int_equal(finding_of(sim, CAUSE_SWITCH_DOWN, LEAF(1, 0))->episodes, 1);
}

SCENE(an_agent_that_starts_while_a_switch_boots_blames_no_host)
{
	sim->round_trip = 10 * MSEC;
	watch(sim, "");
	sim_kill(sim);
	power(LEAF(1, 0), sim_hold);
	sim_run(sim, 2 * MINUTE);
	sim_clear_node(LEAF(1, 0)->node);
	sim_release(LEAF(1, 5));
	restart_agent(sim, SEC);
	sim_run(sim, 20 * SEC);
	for (unsigned number = 1; number < 5; number++)
		sim_release(LEAF(1, number));
	sim_run(sim, 5 * MINUTE);
	assert_never_any();
}

SCENE(a_host_is_not_silent_as_a_whole_while_one_adapter_is_only_just_in_reach)
{
	put_in_host(sim, 2, "gpu");
	put_in_host(sim, 5, "gpu");
	watch(sim, "");
	HOST(2)->node->silent = true;
	lose_spine(sim);
	sim_run(sim, SOON);
	HOST(5)->node->silent = true;
	regain_spine(sim);
	sim_run(sim, 20 * SEC);
	HOST(5)->node->silent = false;
	sim_run(sim, 5 * MINUTE);
	assert_string_equal(causes_of(sim, false), "switch_down unreachable");
}

static void change_own_link(struct sim *sim, void (*change)(struct sim_port *port), usec_t then)
{
	change(HOST(0));
	sim_notify(sim, EVENT_CHANGE);
	sim_run(sim, then);
}

SCENE(a_link_that_is_still_down_after_a_blackout_waits_for_news_of_its_switch)
{
	watch(sim, "");
	power(LEAF(1, 0), sim_hold);
	for (usec_t until = sim->now + SOON;
	     link_is_up(&sim_record(SPINE(2))->link) && sim_step(sim, until);)
		;
	change_own_link(sim, sim_hold, 3 * MINUTE);
	change_own_link(sim, sim_release, SOON);
	assert_only(SWITCH_DOWN, LEAF(1, 0));
	assert_null(sim_finding(sim, CAUSE_DOWN, SPINE(2)));
}

static void watch_by_two_ports(struct sim *sim)
{
	sim_attach(HOST(4));
	HOST(4)->may_be_reset = true;
	watch(sim, "");
}

static void move_manager(struct sim *sim, struct sim_port *to)
{
	sim->manager[0] = (struct sim_manager){ to, true };
	sim_notify(sim, EVENT_REREGISTER);
	sim_run(sim, SOON);
}

SCENE(a_dead_manager_is_one_finding_when_another_port_takes_over)
{
	watch_by_two_ports(sim);
	sim->manager[0].running = false;
	sim_run(sim, 2 * SOON);
	assert_string_equal(open_causes(sim), "sm_down");
	change_own_link(sim, sim_hold, 15 * SEC);
	assert_string_equal(open_causes(sim), "sm_down down");
	assert_string_equal(causes_of(sim, false), "sm_down sm_down down");
}

SCENE(a_new_manager_is_told_of_once_whichever_port_speaks)
{
	watch_by_two_ports(sim);
	change_own_link(sim, sim_hold, SOON);
	move_manager(sim, HOST(6));
	change_own_link(sim, sim_release, SOON);
	assert_int_equal(events_of(sim, EVENT_BEGAN, "subnet"), 1);
	move_manager(sim, HOST(7));
	change_own_link(sim, sim_hold, SOON);
	assert_int_equal(events_of(sim, EVENT_BEGAN, "subnet"), 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(errors_of_training_out_of_sight_do_not_count_but_later_ones_do),
		SCENE_TEST(a_host_that_went_down_out_of_sight_may_have_rebooted),
		SCENE_TEST(a_drop_behind_a_hung_switch_may_have_been_a_reboot),
		SCENE_TEST(a_hung_switch_that_counts_its_neighbours_restart_late_has_no_drop),
		SCENE_TEST(a_switch_that_was_only_cut_off_does_not_go_on_standing_for_a_dead_one),
		SCENE_TEST(ports_are_read_where_they_were_if_the_agent_restarts_with_no_manager),
		SCENE_TEST(a_saved_lid_that_another_port_has_taken_gives_none_of_its_counts),
		SCENE_TEST(a_clock_that_was_set_back_just_before_does_not_shorten_an_absence),
		SCENE_TEST(a_reboot_excuses_ten_minutes_whether_or_not_the_agent_runs),
		SCENE_TEST(a_host_may_have_stayed_down_while_the_agent_was_away),
		SCENE_TEST(a_drop_counts_once_if_the_agent_restarts_while_the_link_is_down),
		SCENE_TEST(a_drop_is_forgotten_if_its_host_may_have_rebooted_meanwhile),
		SCENE_TEST(an_adapter_with_the_factorys_description_stays_in_its_host),
		SCENE_TEST(a_switch_that_is_back_for_a_moment_stays_down),
		SCENE_TEST(an_agent_that_starts_while_a_switch_boots_blames_no_host),
		SCENE_TEST(a_host_is_not_silent_as_a_whole_while_one_adapter_is_only_just_in_reach),
		SCENE_TEST(a_link_that_is_still_down_after_a_blackout_waits_for_news_of_its_switch),
		SCENE_TEST(a_dead_manager_is_one_finding_when_another_port_takes_over),
		SCENE_TEST(a_new_manager_is_told_of_once_whichever_port_speaks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
