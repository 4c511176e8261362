/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's own port, between MADs and sysfs. The scenes play sysfs's part themselves. */
#include "scene.h"

#define MKEY 0x5ec2e7
#define OWN HOST(0)
#define LOCAL (sim->locals.at[0]->known_as)

static void begin(struct sim *sim)
{
	OWN->may_be_reset = true;
	sim_configure(sim, "local");
	sim_run(sim, MINUTE);
	assert_true(local_port_reads_counters(LOCAL));
}

static void read_file(struct sim *sim, enum counter counter, uint64_t reading)
{
	sim_run(sim, MSEC);
	monitor_count_sysfs(sim->monitor, sim_record(OWN), counter, reading, sim->now);
}

static void lock_out(struct sim *sim)
{
	OWN->node->mkey = MKEY;
	sim_run(sim, MINUTE);
	assert_false(local_port_reads_link(LOCAL));
	assert_false(local_port_reads_counters(LOCAL));
}

static void let_in(struct sim *sim)
{
	OWN->node->mkey = 0;
	sim_notify(sim, EVENT_CHANGE);
	scene_fetch(sim);
	assert_true(local_port_reads_counters(LOCAL));
}

/* MADs with the wrong index are dropped, as those between two limited members are. */
static void silence_perfmgt(struct sim *sim, bool limited)
{
	struct local_facts facts = LOCAL->facts;

	facts.pkey_index++;
	facts.limited = limited;
	monitor_set_local_facts(sim->monitor, sim->now, LOCAL, &facts);
}

static uint64_t sent_in_an_hour(struct sim *sim, enum mad_kind kind)
{
	uint64_t before = sim->sent[kind];

	sim_run(sim, HOUR);
	return sim->sent[kind] - before;
}

SCENE(a_late_m_key_is_named_once_and_tried_ever_more_rarely)
{
	begin(sim);

	unsigned lines = sim->log_lines;

	OWN->node->mkey = MKEY;
	assert_in_range(sent_in_an_hour(sim, MAD_SMP), 1, 30);
	assert_in_range(sent_in_an_hour(sim, MAD_SMP), 1, 4);
	assert_int_equal(sim->log_lines, lines + 1);
	assert_non_null(strstr(sim->last_log, "so it has a new M_Key"));
	assert_false(local_port_is_in_doubt(LOCAL));
	assert_int_equal(sim_record(OWN)->target->failures, 0);

	sim->mkey = MKEY;
	sim_configure(sim, "local");
	sim_run(sim, 100 * MSEC);
	assert_true(local_port_reads_counters(LOCAL));
	assert_non_null(strstr(sim->last_log, "answers SMPs again"));
}

SCENE(an_adapter_that_answers_nothing_is_not_said_to_have_a_key)
{
	begin(sim);
	OWN->node->silent = true;
	sim_run(sim, HOUR);
	assert_non_null(strstr(sim->last_log, "Unless its firmware is stuck"));
}

SCENE(the_subnet_manager_is_still_watched_under_a_late_m_key)
{
	begin(sim);
	lock_out(sim);
	sim->manager[0].running = false;
	sim_run(sim, 5 * MINUTE);
	assert_true(sim_is_open(sim, CAUSE_SM_DOWN, NULL));
}

SCENE(a_degraded_link_stays_so_when_sysfs_takes_over)
{
	sim_train(OWN, 1, OWN->speed, false);
	begin(sim);
	assert_true(port_is_degraded(sim_record(OWN)));
	lock_out(sim);
	monitor_set_sysfs_link(
		sim->monitor, sim_record(OWN),
		&(struct link){ .state = LINK_ACTIVE, .lanes = 1, .speed = OWN->speed }, sim->now);
	assert_true(port_is_degraded(sim_record(OWN)));
}

SCENE(silent_perfmgt_costs_the_link_nothing_and_is_tried_ever_more_rarely)
{
	begin(sim);
	silence_perfmgt(sim, true);
	assert_in_range(sent_in_an_hour(sim, MAD_PMA), 1, 30);
	assert_in_range(sent_in_an_hour(sim, MAD_PMA), 1, 4);
	assert_false(local_port_reads_counters(LOCAL));
	for (int i = 0; i < 100; i++) {
		assert_in_range(scene_fetch(sim), 0, 10 * MSEC);
		assert_true(sim_record(OWN)->read_at[GROUP_LINK] >= sim->now - SHARE_WINDOW);
	}
	assert_int_equal(sim_record(OWN)->target->failures, 0);

	sim_notify(sim, EVENT_CHANGE);
	sim_run(sim, 100 * MSEC);
	assert_true(local_port_reads_counters(LOCAL));
}

SCENE(with_the_cable_out_perfmgt_is_not_waited_for)
{
	begin(sim);
	sim_pull(OWN);

	uint64_t before = sim->sent[MAD_PMA];

	assert_in_range(scene_fetch(sim), 0, 10 * MSEC);
	assert_false(local_port_reads_counters(LOCAL));
	sim_run(sim, HOUR);
	assert_int_equal(sim->sent[MAD_PMA], before);
	assert_true(sim_is_open(sim, CAUSE_DOWN, OWN));
}

/* Each round withdraws the port while a later SMP is on its way, so that every sender is met. */
SCENE(a_late_reply_does_not_make_a_withdrawn_port_look_inactive)
{
	begin(sim);
	for (unsigned smps = 1; smps <= 6; smps++) {
		struct local_facts sound = LOCAL->facts, hung = sound;

		for (uint64_t until = sim->sent[MAD_SMP] + smps; sim->sent[MAD_SMP] < until;)
			sim_run(sim, 20);
		hung.gsi = hung.smi = false;
		hung.hung = true;
		monitor_set_local_facts(sim->monitor, sim->now, LOCAL, &hung);
		sim_run(sim, SEC);
		monitor_set_local_facts(sim->monitor, sim->now, LOCAL, &sound);
	}
	assert_null(strstr(sim->log, "is not active"));
}

SCENE(errors_are_exact_across_both_changes_and_reach_the_judge)
{
	sim_count(OWN, C_ERR_RCV, 10);
	begin(sim);
	lock_out(sim);
	monitor_set_link_state(sim->monitor, sim_record(OWN), LINK_ACTIVE, sim->now);
	sim_count(OWN, C_ERR_RCV, 5000);
	read_file(sim, C_ERR_RCV, 5010);
	assert_int_equal(total_of(OWN, C_ERR_RCV), 5010);
	sim_run(sim, 15 * SEC);
	assert_true(sim_is_open(sim, CAUSE_ERRORS, OWN));
	sim_count(OWN, C_ERR_RCV, 7);
	let_in(sim);
	assert_int_equal(total_of(OWN, C_ERR_RCV), 5017);
	assert_int_equal(sim_record(OWN)->foreign_resets, 0);
}

SCENE(traffic_between_two_sources_is_made_up_for_when_mads_return)
{
	sim_count(OWN, C_XMT_BYTES, 1000);
	begin(sim);
	lock_out(sim);
	sim_count(OWN, C_XMT_BYTES, 30);
	read_file(sim, C_XMT_BYTES, 777000);
	assert_int_equal(total_of(OWN, C_XMT_BYTES), 1000);
	sim_count(OWN, C_XMT_BYTES, 500);
	read_file(sim, C_XMT_BYTES, 777500);
	assert_int_equal(total_of(OWN, C_XMT_BYTES), 1500);
	sim_count(OWN, C_XMT_BYTES, 4);
	let_in(sim);
	assert_int_equal(total_of(OWN, C_XMT_BYTES), 1534);
}

SCENE(a_file_that_a_reset_did_not_clear_is_not_counted_twice)
{
	sim_count(OWN, C_ERR_SYM, 40000);
	begin(sim);
	assert_int_equal(OWN->counter[C_ERR_SYM].narrow, 0);
	lock_out(sim);
	sim_count(OWN, C_ERR_SYM, 100);
	read_file(sim, C_ERR_SYM, 40100);
	assert_int_equal(total_of(OWN, C_ERR_SYM), 40100);
	let_in(sim);
	assert_int_equal(total_of(OWN, C_ERR_SYM), 40100);
}

SCENE(a_file_that_is_wider_than_the_field_is_not_counted_twice_after_a_restart)
{
	begin(sim);
	lock_out(sim);
	read_file(sim, C_ERR_SYM, 0);
	sim_count(OWN, C_ERR_SYM, 70000);
	read_file(sim, C_ERR_SYM, 70000);
	monitor_flush(sim->monitor, SIZE_MAX);
	sim_kill(sim);
	OWN->node->mkey = 0;
	begin(sim);
	assert_int_equal(total_of(OWN, C_ERR_SYM), 70000);
}

SCENE(a_file_that_is_older_than_a_mad_is_no_clear)
{
	begin(sim);

	usec_t read_at = sim->now;

	sim_count(OWN, C_ERR_SYM, 9);
	scene_fetch(sim);
	lock_out(sim);
	monitor_count_sysfs(sim->monitor, sim_record(OWN), C_ERR_SYM, 0, read_at);
	read_file(sim, C_ERR_SYM, 9);
	assert_int_equal(total_of(OWN, C_ERR_SYM), 9);
	assert_int_equal(sim_record(OWN)->foreign_resets, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(a_late_m_key_is_named_once_and_tried_ever_more_rarely),
		SCENE_TEST(an_adapter_that_answers_nothing_is_not_said_to_have_a_key),
		SCENE_TEST(the_subnet_manager_is_still_watched_under_a_late_m_key),
		SCENE_TEST(a_degraded_link_stays_so_when_sysfs_takes_over),
		SCENE_TEST(silent_perfmgt_costs_the_link_nothing_and_is_tried_ever_more_rarely),
		SCENE_TEST(with_the_cable_out_perfmgt_is_not_waited_for),
		SCENE_TEST(a_late_reply_does_not_make_a_withdrawn_port_look_inactive),
		SCENE_TEST(errors_are_exact_across_both_changes_and_reach_the_judge),
		SCENE_TEST(traffic_between_two_sources_is_made_up_for_when_mads_return),
		SCENE_TEST(a_file_that_a_reset_did_not_clear_is_not_counted_twice),
		SCENE_TEST(
			a_file_that_is_wider_than_the_field_is_not_counted_twice_after_a_restart),
		SCENE_TEST(a_file_that_is_older_than_a_mad_is_no_clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
