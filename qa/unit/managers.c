/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Subnet managers: two masters, a standby that is lost, and all that must raise neither. */
#include "fabric/managers.h"
#include "verdict.h"

#define LATER (5 * MINUTE)
#define MASTER HOST(1)
#define OTHER HOST(5)

static void watch_pair(struct sim *sim)
{
	MASTER->sm = SM_RULES;
	OTHER->sm = SM_STANDS_BY;
	watch(sim, "");
	sim_run(sim, SOON);
}

static void make_master(struct sim *sim, struct sim_port *end)
{
	end->sm = SM_RULES;
	sim->manager[0] = (struct sim_manager){ end, true };
	sim_notify(sim, EVENT_CHANGE);
}

static const struct manager *manager_at(struct sim *sim, struct sim_port *end)
{
	return fabric_manager(monitor_fabric(sim->monitor), sim_record(end)->target);
}

static const char *what_of(struct sim *sim, enum finding_cause cause)
{
	return finding_of(sim, cause, NULL)->text[FINDING_WHAT];
}

SCENE(the_master_is_asked_each_second_and_a_standby_each_interval)
{
	watch_pair(sim);
	assert_int_equal(manager_at(sim, MASTER)->state, 3);
	assert_int_equal(manager_at(sim, MASTER)->priority, 14);
	assert_int_equal(manager_at(sim, OTHER)->state, 2);
	assert_int_equal(manager_at(sim, OTHER)->priority, 5);
	assert_null(manager_at(sim, HOST(2)));
	sim->manager_queries = 0;
	sim_run(sim, 100 * SEC);
	assert_in_range(sim->manager_queries, 108, 112);
	assert_never_any();
}

SCENE(without_discovery_no_standby_is_asked)
{
	OTHER->sm = SM_STANDS_BY;
	LIST("local", HOST(2));
	sim_run(sim, LATER);
	assert_int_equal(OTHER->node->mads, 0);
}

SCENE(two_masters_are_one_finding_until_one_stops)
{
	watch_pair(sim);
	OTHER->sm = SM_RULES;
	sim_run(sim, 25 * SEC);
	assert_int_equal(wide_doubts_of(sim), BIT(WIDE_DOUBT_IDENTITY));
	assert_int_equal(judge_count_links(monitor_judge(sim->monitor)).unjudged, 0);
	sim_run(sim, SOON);
	assert_only(SM_CONFLICT, NULL);
	assert_has(what_of(sim, CAUSE_SM_CONFLICT), "host1 (0x0002c90300000201");
	assert_has(what_of(sim, CAUSE_SM_CONFLICT), "host5 (0x0002c90300000601");
	for (unsigned i = 0; i < 4; i++) {
		make_master(sim, i % 2 ? MASTER : OTHER);
		sim_run(sim, SOON);
		assert_only(SM_CONFLICT, NULL);
	}
	restart_agent(sim, SEC);
	sim_run(sim, LATER);
	assert_only(SM_CONFLICT, NULL);
	assert_int_equal(finding_of(sim, CAUSE_SM_CONFLICT, NULL)->episodes, 1);
	OTHER->sm = SM_NONE;
	sim_run(sim, LATER);
	assert_sound();
}

SCENE(a_handover_gives_only_its_note)
{
	watch_pair(sim);
	make_master(sim, OTHER);
	sim_run(sim, 25 * SEC);
	MASTER->sm = SM_STANDS_BY;
	sim_run(sim, HOUR / 2);
	assert_string_equal(causes_of(sim, false), "sm_changed");
	assert_int_equal(manager_at(sim, MASTER)->state, 2);
}

SCENE(a_new_master_has_time_to_tell_the_ports_but_not_for_ever)
{
	watch_pair(sim);
	MASTER->sm = SM_STANDS_BY;
	OTHER->sm = SM_RULES;
	sim_run(sim, 90 * SEC);
	assert_never_any();
	sim_run(sim, LATER);
	assert_only(SM_DOWN, NULL);
}

SCENE(a_failover_gives_only_its_note)
{
	watch_pair(sim);
	sim->manager[0].running = false;
	MASTER->sm = SM_NONE;
	OTHER->sm = SM_DISCOVERS;
	sim_run(sim, 15 * SEC);
	make_master(sim, OTHER);
	sim_run(sim, HOUR / 2);
	assert_string_equal(causes_of(sim, false), "sm_changed");
	assert_null(manager_at(sim, MASTER));
}

SCENE(a_standby_that_dies_or_hangs_is_missed_until_it_is_back)
{
	watch_pair(sim);
	for (unsigned hangs = 0; hangs < 2; hangs++) {
		OTHER->sm = hangs ? SM_HANGS : SM_NONE;
		sim_run(sim, LATER);
		assert_only(SM_STANDBY, NULL);
		assert_has(what_of(sim, CAUSE_SM_STANDBY), "host5");
		assert_has(what_of(sim, CAUSE_SM_STANDBY), hangs ? "not answer" : "has stopped");
		restart_agent(sim, SEC);
		sim_run(sim, HOUR);
		assert_only(SM_STANDBY, NULL);
		assert_int_equal(finding_of(sim, CAUSE_SM_STANDBY, NULL)->episodes, 1 + hangs);
		OTHER->sm = SM_STANDS_BY;
		sim_run(sim, SOON + 10 * SEC);
		assert_sound();
	}
}

SCENE(a_standby_that_dies_while_the_agent_is_away_is_missed_until_it_is_cleared)
{
	watch_pair(sim);
	OTHER->sm = SM_NONE;
	restart_agent(sim, MINUTE);
	sim_run(sim, LATER);
	assert_only(SM_STANDBY, NULL);
	assert_int_equal(monitor_clear(sim->monitor, sim->now, "hca0:1::sm_standby", NULL), 0);
	sim_run(sim, LATER);
	restart_agent(sim, SEC);
	sim_run(sim, LATER);
	assert_sound();
}

SCENE(only_the_last_standby_is_missed)
{
	HOST(6)->sm = SM_STANDS_BY;
	watch_pair(sim);
	HOST(6)->sm = SM_NONE;
	sim_run(sim, LATER);
	HOST(6)->sm = SM_STANDS_BY;
	OTHER->sm = SM_NONE;
	sim_run(sim, LATER);
	assert_never_any();
	HOST(6)->sm = SM_HANGS;
	sim_run(sim, LATER);
	assert_has(what_of(sim, CAUSE_SM_STANDBY), "host6");
}

SCENE(a_standby_may_reboot_but_not_stay_off)
{
	watch_pair(sim);
	OTHER->sm = SM_NONE;
	sim_run(sim, MINUTE);
	bounce(OTHER, 10 * MINUTE);
	sim_run(sim, LATER);
	OTHER->sm = SM_STANDS_BY;
	sim_run(sim, HOUR);
	assert_string_equal(causes_of(sim, false), "host_down");
	sim_hold(OTHER);
	sim_run(sim, HOUR / 2);
	assert_string_equal(open_causes(sim), "host_down sm_standby");
	assert_int_equal(monitor_forget(sim->monitor, sim->now, "host5", NULL), 0);
	sim_run(sim, SOON);
	assert_sound();
}

SCENE(a_standby_is_not_blamed_while_our_own_cable_is_out_or_mads_are_lost)
{
	watch_pair(sim);
	bounce(HOST(0), HOUR);
	sim->faults.loss = 100;
	sim_run(sim, HOUR);
	assert_null(sim_finding(sim, CAUSE_SM_STANDBY, NULL));
	assert_null(sim_finding(sim, CAUSE_SM_CONFLICT, NULL));
}

SCENE(the_standby_is_remembered_when_another_local_port_takes_over)
{
	sim_attach(HOST(3));
	HOST(3)->may_be_reset = true;
	watch_pair(sim);
	OTHER->sm = SM_NONE;
	sim_hold(HOST(0));
	sim_notify(sim, EVENT_DOWN);
	sim_run(sim, LATER);
	assert_open(SM_STANDBY, NULL);
}

/* As it is on the wire, as this host would store it, and in digits. */
static void assert_no_key(const struct sim *sim, const void *bytes, size_t length)
{
	uint8_t wire[8];

	sim_put(wire, 8, sim->sm_key);
	assert_null(memmem(bytes, length, wire, 8));
	assert_null(memmem(bytes, length, &sim->sm_key, 8));
	assert_null(memmem(bytes, length, words_format("%" PRIx64, sim->sm_key).text, 16));
	assert_null(memmem(bytes, length, words_format("%" PRIu64, sim->sm_key).text, 16));
}

SCENE(the_sm_key_is_in_no_log_and_no_file)
{
	sim->sm_key = 0x5ec2e7c0ffee1234;
	watch_pair(sim);
	OTHER->sm = SM_RULES;
	sim_run(sim, LATER);
	assert_only(SM_CONFLICT, NULL);
	assert_no_key(sim, manager_at(sim, OTHER), sizeof(struct manager));
	sim_kill(sim);
	assert_no_key(sim, sim->log, sizeof(sim->log));
	assert_no_key(sim, sim->history_file.text, sim->history_file.length);
	assert_no_key(sim, sim->disk.at, sim->disk.count * sizeof(*sim->disk.at));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(the_master_is_asked_each_second_and_a_standby_each_interval),
		SCENE_TEST(without_discovery_no_standby_is_asked),
		SCENE_TEST(two_masters_are_one_finding_until_one_stops),
		SCENE_TEST(a_handover_gives_only_its_note),
		SCENE_TEST(a_new_master_has_time_to_tell_the_ports_but_not_for_ever),
		SCENE_TEST(a_failover_gives_only_its_note),
		SCENE_TEST(a_standby_that_dies_or_hangs_is_missed_until_it_is_back),
		SCENE_TEST(
			a_standby_that_dies_while_the_agent_is_away_is_missed_until_it_is_cleared),
		SCENE_TEST(only_the_last_standby_is_missed),
		SCENE_TEST(a_standby_may_reboot_but_not_stay_off),
		SCENE_TEST(a_standby_is_not_blamed_while_our_own_cable_is_out_or_mads_are_lost),
		SCENE_TEST(the_standby_is_remembered_when_another_local_port_takes_over),
		SCENE_TEST(the_sm_key_is_in_no_log_and_no_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
