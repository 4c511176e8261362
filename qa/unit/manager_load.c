/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How often an agent asks the subnet manager, and what a collector makes of the others' queries. */
#include "jobs/discover/audit.h"
#include "verdict.h"

static void start_local(struct sim *sim)
{
	HOST(0)->may_be_reset = true;
	sim->totals_unchecked = true;
	sim_configure(sim, "local");
	sim_run(sim, MINUTE);
}

static unsigned queries_in(struct sim *sim, usec_t time)
{
	unsigned before = sim->manager_queries;

	sim_run(sim, time);
	return sim->manager_queries - before;
}

static void run_past_a_query(struct sim *sim)
{
	for (unsigned second = 0; !queries_in(sim, SEC); second++)
		assert_in_range(second, 0, 300);
}

SCENE(an_agent_with_only_local_ports_asks_twelve_times_an_hour)
{
	start_local(sim);
	assert_int_equal(queries_in(sim, HOUR), 12);
	assert_never_any();
}

SCENE(an_agent_that_reads_other_ports_asks_each_interval)
{
	start_local(sim);
	LIST("local", LEAF(1, 2));
	sim_run(sim, MINUTE);
	assert_true(queries_in(sim, HOUR) >= 360);
	watch(sim, "");
	assert_true(queries_in(sim, HOUR) >= 360);
}

/* Of 120 agents, 4 are due in each 10 s on average. */
static void agents_that_start_together_ask_at_different_times(UNUSED void **state)
{
	unsigned in_slot[30] = { 0 }, total = 0;

	for (unsigned host = 0; host < 120; host++) {
		struct sim *sim = sim_create(1);

		sim_add_tree(sim, 2, 1, 4);
		HOST(0)->guid += (uint64_t)host << 24;
		start_local(sim);
		for (size_t slot = 0; slot < ARRAY_SIZE(in_slot); slot++)
			in_slot[slot] += queries_in(sim, 10 * SEC);
		assert_string_equal(sim->violation, "");
		sim_destroy(sim);
	}
	for (size_t slot = 0; slot < ARRAY_SIZE(in_slot); slot++) {
		assert_in_range(in_slot[slot], 0, 12);
		total += in_slot[slot];
	}
	assert_int_equal(total, 120);
}

SCENE(a_dead_manager_is_found_then_asked_for_ever_more_rarely_and_found_again)
{
	start_local(sim);
	run_past_a_query(sim);
	sim->manager[0].running = false;
	sim_run(sim, 5 * MINUTE + SOON);
	assert_only(SM_DOWN, NULL);
	sim_run(sim, 20 * MINUTE);
	/* Each goes unanswered as an SMP and at the SA, and each of those is sent three times. */
	assert_in_range(queries_in(sim, HOUR), 12, 12 * 6);
	sim->manager[0].running = true;
	sim_notify(sim, EVENT_REREGISTER);
	sim_run(sim, 20 * SEC);
	assert_sound();
}

SCENE(a_link_that_comes_back_has_the_manager_asked_at_once)
{
	start_local(sim);
	run_past_a_query(sim);
	bounce(HOST(0), 15 * SEC);

	usec_t back = sim->now;

	/* A count of queries would not do, as other jobs also ask the SA when a link comes up. */
	sim_run(sim, 11 * SEC);
	assert_true(sim_record(HOST(0))->target->self->sm.asked_at >= back);
}

/* Else the answer from before the manager died would put the blame on the second port's link. */
SCENE(a_port_that_is_not_active_has_the_manager_asked_through_the_others)
{
	sim_attach(HOST(4));
	HOST(4)->may_be_reset = true;
	start_local(sim);
	run_past_a_query(sim);
	sim_set_inactive(HOST(4), true);
	assert_true(queries_in(sim, 11 * SEC) > 0);
	sim->manager[0].running = false;
	sim_run(sim, 2 * SOON);
	assert_open(SM_DOWN, NULL);
}

/* OpenSM counts each SMInfo that it answers, and asks each switch every 10 s. */
static void the_queries_of_4000_hosts_are_no_sign_of_change(UNUSED void **state)
{
	const usec_t periods[] = { SEC, 10 * SEC, MINUTE, 10 * MINUTE };
	const struct fabric fabric = { .config = &(struct config){ .discover_all = true } };

	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		struct audit audit = { .nodes = 4200, .switches = 200 };
		struct local_port local = { 0 };
		struct change heard = { .kind = CHANGE_SM_ACTIVITY, .local = &local };

		for (heard.at = periods[i]; heard.at < HOUR; heard.at += periods[i]) {
			local.sm.activity =
				(uint32_t)(4000 * heard.at / (5 * MINUTE) + heard.at / SEC +
					   200 * (heard.at / (10 * SEC)));
			assert_false(audit_changed(&audit, &fabric, &heard));
		}
		local.sm.activity +=
			(uint32_t)(4000 * periods[i] / (5 * MINUTE)) + 10 * audit.nodes;
		assert_int_equal(audit_changed(&audit, &fabric, &heard), periods[i] <= MINUTE);
		audit_clear(&audit);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(an_agent_with_only_local_ports_asks_twelve_times_an_hour),
		SCENE_TEST(an_agent_that_reads_other_ports_asks_each_interval),
		cmocka_unit_test(agents_that_start_together_ask_at_different_times),
		SCENE_TEST(a_dead_manager_is_found_then_asked_for_ever_more_rarely_and_found_again),
		SCENE_TEST(a_link_that_comes_back_has_the_manager_asked_at_once),
		SCENE_TEST(a_port_that_is_not_active_has_the_manager_asked_through_the_others),
		cmocka_unit_test(the_queries_of_4000_hosts_are_no_sign_of_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
