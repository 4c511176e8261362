/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the judge has watched: across its own restarts, and through saturation.
 */
#include "verdict.h"

static usec_t watched_for(struct sim *sim)
{
	return sim_wall_clock(sim) - judge_watched_since(monitor_judge(sim->monitor));
}

/* Leaves the agent dead, after an hour of watching. */
static void watch_and_die(struct sim *sim)
{
	watch(sim, "");
	sim_run(sim, HOUR);
	sim_kill(sim);
}

static void come_back_after(struct sim *sim, usec_t time)
{
	sim_run(sim, time);
	sim_configure(sim, sim->config);
	sim_run(sim, 2 * SOON);
}

SCENE(a_young_agent_claims_only_its_own_time)
{
	sim_run(sim, DAY);
	watch(sim, "");
	assert_in_range(watched_for(sim), 15 * SEC, 30 * SEC);
}

SCENE(a_brief_restart_is_no_gap)
{
	watch_and_die(sim);
	come_back_after(sim, 3 * MINUTE);
	assert_true(watched_for(sim) > HOUR);
	assert_never_any();
}

SCENE(a_long_absence_is_one)
{
	watch_and_die(sim);
	come_back_after(sim, 15 * MINUTE);
	assert_in_range(watched_for(sim), SOON, 2 * SOON);
}

SCENE(so_is_a_brief_one_that_loses_the_totals)
{
	watch_and_die(sim);
	sim->disk.count = 0;
	come_back_after(sim, SEC);
	assert_in_range(watched_for(sim), SOON, 2 * SOON);
}

/* It is over before any one run has seen enough of it for a finding. */
static void lose_manager(struct sim *sim, usec_t before, usec_t absence, usec_t after)
{
	watch(sim, "");
	sim_run(sim, HOUR);
	sim->manager[0].running = false;
	sim_run(sim, before);
	restart_agent(sim, absence);
	sim_run(sim, after);
	sim->manager[0].running = true;
	sim_run(sim, 2 * SOON);
	assert_never_any();
}

SCENE(an_outage_of_the_manager_that_a_restart_cuts_in_two_was_not_watched)
{
	lose_manager(sim, 28 * SEC, 5 * SEC, 25 * SEC);
	assert_true(watched_for(sim) < 3 * SOON);
}

SCENE(nor_was_one_that_ended_in_the_absence)
{
	lose_manager(sim, 28 * SEC, 5 * MINUTE, 0);
	assert_true(watched_for(sim) < 3 * SOON);
}

SCENE(one_that_is_too_short_for_a_finding_was)
{
	lose_manager(sim, 15 * SEC, 5 * SEC, 5 * SEC);
	assert_true(watched_for(sim) > HOUR);
}

SCENE(an_agent_that_keeps_dying_does_not_watch_a_lost_manager)
{
	watch(sim, "");
	sim_run(sim, HOUR);
	sim->manager[0].running = false;
	for (unsigned run = 0; run < 30; run++) {
		sim_run(sim, 20 * SEC);
		restart_agent(sim, SEC);
	}
	sim->manager[0].running = true;
	sim_run(sim, 2 * SOON);
	assert_true(watched_for(sim) < 3 * SOON);
}

SCENE(a_run_that_ends_before_the_manager_is_asked_does_not_close_the_absence)
{
	watch_and_die(sim);
	sim->manager[0].running = false;
	restart_agent(sim, 8 * MINUTE);
	sim_run(sim, 500 * MSEC);
	restart_agent(sim, SEC);
	sim_run(sim, 15 * SEC);
	sim->manager[0].running = true;
	sim_run(sim, 2 * SOON);
	assert_never_any();
	assert_true(watched_for(sim) < 3 * SOON);
}

SCENE(but_on_a_sound_fabric_it_breaks_nothing)
{
	watch_and_die(sim);
	for (usec_t run = 50 * MSEC; run < 30 * SEC; run *= 2) {
		restart_agent(sim, MINUTE);
		sim_run(sim, run);
		restart_agent(sim, SEC);
		sim_run(sim, 2 * SOON);
		assert_true(watched_for(sim) > HOUR);
	}
}

SCENE(nor_does_a_host_with_a_key_that_the_agent_lacks)
{
	watch(sim, "");
	HOST(5)->node->mkey = 0x5ec2e7;
	sim_run(sim, HOUR);
	sim_kill(sim);
	come_back_after(sim, MINUTE);
	assert_never_any();
	assert_true(watched_for(sim) > HOUR);
}

SCENE(links_that_the_config_adds_were_not_watched_before)
{
	watch(sim, "exclude leaf1");
	sim_run(sim, HOUR);
	sim_configure(sim, "local\ndiscover\n");
	sim_run(sim, 2 * SOON);
	assert_in_range(watched_for(sim), SOON, 2 * SOON);
}

SCENE(an_outage_that_the_history_has_let_go_is_not_claimed)
{
	watch(sim, "history 1h");
	sim_run(sim, HOUR);
	bounce(LEAF(1, 5), 5 * MINUTE);
	sim_run(sim, 2 * HOUR);
	assert_never_any();
	assert_in_range(watched_for(sim), 2 * HOUR - SOON, 2 * HOUR + SOON);
}

SCENE(errors_that_come_during_a_restart_are_judged)
{
	watch_and_die(sim);
	sim_count(LEAF(1, 5), C_ERR_SYM, 5000);
	come_back_after(sim, 5 * SEC);
	assert_only(ERRORS, LEAF(1, 5));
	assert_int_equal(counts_in_history(sim).errors, 5000);
}

SCENE(errors_from_just_before_it_are_not_judged_twice)
{
	watch(sim, "");
	sim_count(LEAF(1, 5), C_ERR_RCV, 6);
	sim_run(sim, 11 * SEC);
	restart_agent(sim, SEC);
	sim_run(sim, 2 * SOON);
	assert_int_equal(counts_in_history(sim).errors, 6);
}

static uint64_t errors_claimed_for_last(struct sim *sim, usec_t span)
{
	const struct event *event;
	uint64_t errors = 0;

	for (size_t i = 0; (event = findings_event_at(sim_ledger(sim), i)); i++)
		if (event_first_time(event) >= sim_wall_clock(sim) - span)
			errors += event->errors;
	return errors;
}

SCENE(errors_that_wait_for_an_event_keep_their_time)
{
	watch(sim, "");
	for (unsigned restarts = 0; restarts < 2; restarts++) {
		for (unsigned minute = 0; minute < 100; minute++) {
			sim_count(LEAF(1, 5), C_ERR_RCV, 1);
			sim_run(sim, MINUTE);
			assert_in_range(errors_claimed_for_last(sim, 5 * MINUTE), 0, 6);
		}
		restart_agent(sim, SEC);
	}
	sim_run(sim, SOON);
	assert_int_equal(errors_claimed_for_last(sim, DAY), 200);
}

SCENE(a_months_errors_are_not_taken_for_an_hours)
{
	watch_and_die(sim);
	sim_count(LEAF(1, 5), C_ERR_RCV, 720);
	come_back_after(sim, 30 * DAY);
	assert_never_any();
	assert_int_equal(counts_in_history(sim).errors, 720);
	assert_int_equal(errors_claimed_for_last(sim, 29 * DAY), 0);
	assert_int_equal(errors_claimed_for_last(sim, 31 * DAY), 720);
}

SCENE(drops_that_come_during_a_restart_are_judged)
{
	watch_and_die(sim);
	for (unsigned drop = 0; drop < 5; drop++) {
		bounce(LEAF(1, 5), SEC);
		sim_run(sim, SEC);
	}
	come_back_after(sim, SEC);
	assert_only(FLAPPING, LEAF(1, 5));
	assert_int_equal(counts_in_history(sim).drops, 5);
}

SCENE(as_many_as_a_reboot_makes_are_excused_by_an_event)
{
	watch_and_die(sim);
	for (unsigned drop = 0; drop < 2; drop++) {
		bounce(HOST(5), MINUTE);
		sim_run(sim, MINUTE);
	}
	come_back_after(sim, SEC);
	assert_never_any();
	assert_int_equal(events_of(sim, EVENT_RESTARTED, "host5"), 1);
}

SCENE(a_drop_that_one_end_counts_only_after_the_restart_is_one_drop)
{
	watch(sim, "");
	put_in_host(sim, 5, "gpu");
	put_in_host(sim, 6, "gpu");
	sim_run(sim, 20 * MINUTE);
	sim_hold(HOST(5));
	sim_run(sim, 30 * SEC);
	sim_kill(sim);
	sim_release(HOST(5));
	come_back_after(sim, SEC);
	assert_sound();
	assert_int_equal(counts_in_history(sim).drops, 1);
}

SCENE(counts_that_wait_for_news_outlive_the_agent)
{
	watch(sim, "");
	for (unsigned drop = 0; drop < 2; drop++) {
		bounce(LEAF(1, 5), 100 * MSEC);
		sim_run(sim, 100 * MSEC);
	}
	sim_count(LEAF(1, 5), C_ERR_SYM, 60000);
	sim_count(LEAF(0, 3), C_XMT_DISCARDS, 50000);
	sim_run(sim, 13 * SEC);
	restart_agent(sim, SEC);
	sim_run(sim, 2 * SOON);
	assert_string_equal(open_causes(sim), "flapping errors discards");
}

SCENE(errors_in_an_absence_are_not_taken_for_training_if_nothing_dropped)
{
	watch_and_die(sim);
	sim_count(HOST(0), C_ERR_SYM, 5000);
	come_back_after(sim, 90 * SEC);
	assert_only(ERRORS, HOST(0));
}

SCENE(drops_between_switches_in_an_absence_are_no_reboot_and_of_unknown_length)
{
	watch_and_die(sim);
	for (unsigned drop = 0; drop < 2; drop++) {
		bounce(LEAF(1, 5), MINUTE);
		sim_run(sim, MINUTE);
	}
	come_back_after(sim, SEC);
	assert_only(FLAPPING, LEAF(1, 5));
	assert_in_range(watched_for(sim), SOON, 2 * SOON);
}

SCENE(hours_in_which_the_agents_own_cable_was_out_were_not_watched)
{
	watch(sim, "");
	bounce(HOST(0), 3 * HOUR);
	sim_run(sim, 10 * MINUTE);
	assert_true(watched_for(sim) <= 10 * MINUTE);
}

SCENE(a_host_that_was_off_for_hours_was)
{
	watch(sim, "");
	sim_clear_node(HOST(5)->node);
	bounce(HOST(5), 3 * HOUR);
	sim_run(sim, 10 * MINUTE);
	assert_true(watched_for(sim) > 3 * HOUR);
}

SCENE(discards_that_fill_their_counter_stay_a_finding)
{
	watch(sim, "");
	sim_flow(LEAF(1, 2), C_XMT_DISCARDS, 100);
	sim_run(sim, 3 * HOUR);
	assert_open(DISCARDS, LEAF(1, 2));
	assert_has(finding_of(sim, CAUSE_DISCARDS, LEAF(1, 2))->text[FINDING_ADVICE],
		   "perfquery -R");
	assert_int_equal(finding_of(sim, CAUSE_SATURATED, LEAF(1, 2))->severity, SEVERITY_NOTE);
}

SCENE(discards_that_were_full_from_the_start_are_a_warning)
{
	sim_count(LEAF(1, 2), C_XMT_DISCARDS, 100000);
	watch(sim, "");
	sim_run(sim, SOON);
	assert_only(SATURATED, LEAF(1, 2));
	assert_int_equal(finding_of(sim, CAUSE_SATURATED, LEAF(1, 2))->severity, SEVERITY_WARNING);
}

SCENE(waiting_that_fills_its_counter_within_one_reading_is_congestion)
{
	watch(sim, "");
	sim_flow(LEAF(1, 2), C_XMT_WAIT, 0.3 * HDR_BITS / 64);
	sim_run(sim, HOUR);
	assert_open(CONGESTED, LEAF(1, 2));
	assert_has(finding_of(sim, CAUSE_CONGESTED, LEAF(1, 2))->text[FINDING_ADVICE],
		   "perfquery -R");
}

SCENE(a_link_whose_wait_was_full_from_the_start_is_sound_but_counted)
{
	sim_count(LEAF(1, 2), C_XMT_WAIT, 1ULL << 33);
	watch(sim, "");
	sim_run(sim, SOON);
	assert_int_equal(unjudged(sim), 0);
	assert_int_equal(judge_count_links(monitor_judge(sim->monitor)).unchecked, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(a_young_agent_claims_only_its_own_time),
		SCENE_TEST(a_brief_restart_is_no_gap),
		SCENE_TEST(a_long_absence_is_one),
		SCENE_TEST(so_is_a_brief_one_that_loses_the_totals),
		SCENE_TEST(an_outage_of_the_manager_that_a_restart_cuts_in_two_was_not_watched),
		SCENE_TEST(nor_was_one_that_ended_in_the_absence),
		SCENE_TEST(one_that_is_too_short_for_a_finding_was),
		SCENE_TEST(an_agent_that_keeps_dying_does_not_watch_a_lost_manager),
		SCENE_TEST(a_run_that_ends_before_the_manager_is_asked_does_not_close_the_absence),
		SCENE_TEST(but_on_a_sound_fabric_it_breaks_nothing),
		SCENE_TEST(nor_does_a_host_with_a_key_that_the_agent_lacks),
		SCENE_TEST(links_that_the_config_adds_were_not_watched_before),
		SCENE_TEST(an_outage_that_the_history_has_let_go_is_not_claimed),
		SCENE_TEST(errors_that_come_during_a_restart_are_judged),
		SCENE_TEST(errors_from_just_before_it_are_not_judged_twice),
		SCENE_TEST(errors_that_wait_for_an_event_keep_their_time),
		SCENE_TEST(a_months_errors_are_not_taken_for_an_hours),
		SCENE_TEST(drops_that_come_during_a_restart_are_judged),
		SCENE_TEST(as_many_as_a_reboot_makes_are_excused_by_an_event),
		SCENE_TEST(a_drop_that_one_end_counts_only_after_the_restart_is_one_drop),
		SCENE_TEST(counts_that_wait_for_news_outlive_the_agent),
		SCENE_TEST(errors_in_an_absence_are_not_taken_for_training_if_nothing_dropped),
		SCENE_TEST(
			drops_between_switches_in_an_absence_are_no_reboot_and_of_unknown_length),
		SCENE_TEST(hours_in_which_the_agents_own_cable_was_out_were_not_watched),
		SCENE_TEST(a_host_that_was_off_for_hours_was),
		SCENE_TEST(discards_that_fill_their_counter_stay_a_finding),
		SCENE_TEST(discards_that_were_full_from_the_start_are_a_warning),
		SCENE_TEST(waiting_that_fills_its_counter_within_one_reading_is_congestion),
		SCENE_TEST(a_link_whose_wait_was_full_from_the_start_is_sound_but_counted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
