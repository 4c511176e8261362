/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each of two shards makes of the same fabric. */
#include "verdict.h"

/* Hosts 0 and 1 have the agent and the subnet manager. */
#define FIRST_HOST 2
#define HOSTS 8

static void flap(struct sim_port *port)
{
	for (int i = 0; i < 4; i++) {
		bounce(port, SEC);
		sim_run(port->node->sim, 3 * MINUTE);
	}
}

/* Each shard meets the fault in a fabric of its own, in which no link is a host's only one. */
static unsigned count_reports(unsigned host, void (*fault)(struct sim_port *),
			      enum finding_cause cause)
{
	unsigned reports = 0;

	for (unsigned shard = 0; shard < 2; shard++) {
		struct sim *sim;

		scene_begin((void **)&sim);
		for (unsigned n = FIRST_HOST; n < HOSTS; n++)
			put_in_host(sim, n, "gpu");
		watch(sim, shard ? "shard 2/2" : "shard 1/2");
		assert_int_equal(judge_count_links(monitor_judge(sim->monitor)).unread, 0);
		fault(HOST(host));
		sim_run(sim, 2 * SOON);
		reports += sim_is_open(sim, cause, HOST(host));
		/* The shard that leaves the fault to the other must not raise an alert of its own.
		 */
		assert_int_equal(judge_count_links(monitor_judge(sim->monitor)).unread, 0);
		sim_destroy(sim);
	}
	return reports;
}

static void exactly_one_shard_reports_a_dead_cable(void **state UNUSED)
{
	for (unsigned host = FIRST_HOST; host < HOSTS; host++)
		assert_int_equal(count_reports(host, sim_hold, CAUSE_DOWN), 1);
}

static void exactly_one_shard_reports_a_flapping_cable(void **state UNUSED)
{
	for (unsigned host = FIRST_HOST; host < HOSTS; host++)
		assert_int_equal(count_reports(host, flap, CAUSE_FLAPPING), 1);
}

static void reboot(struct sim_port *port)
{
	sim_clear_node(port->node);
	bounce(port, 30 * SEC);
	sim_run(port->node->sim, 2 * MINUTE);
	bounce(port, 3 * SEC);
}

static void no_shard_takes_a_quick_reboot_for_flapping(void **state UNUSED)
{
	for (unsigned host = FIRST_HOST; host < HOSTS; host++)
		assert_int_equal(count_reports(host, reboot, CAUSE_FLAPPING), 0);
}

static void hang(struct sim_port *port)
{
	port->node->silent = true;
	sim_run(port->node->sim, 10 * MINUTE);
}

static void exactly_one_shard_reports_a_hung_adapter(void **state UNUSED)
{
	for (unsigned host = FIRST_HOST; host < HOSTS; host++)
		assert_int_equal(count_reports(host, hang, CAUSE_UNREACHABLE), 1);
}

static void a_leaf_that_comes_back_leaves_no_finding_on_its_hosts(void **state UNUSED)
{
	for (unsigned run = 0; run < 3 * 10; run++) {
		struct sim *sim;

		scene_begin((void **)&sim);
		watch(sim, words_format("shard %u/3", run % 3 + 1).text);
		sim_hold(SPINE(2));
		sim_run(sim, 4 * MINUTE + run * SEC);
		sim_release(SPINE(2));
		sim_run(sim, 4 * MINUTE);
		assert_null(strstr(causes_of(sim, false), "unreachable"));
		sim_destroy(sim);
	}
}

static void every_shard_soon_sees_past_a_switch_that_had_hung(void **state UNUSED)
{
	for (unsigned shard = 1; shard <= 3; shard++) {
		struct sim *sim;

		scene_begin((void **)&sim);
		watch(sim, words_format("shard %u/3", shard).text);
		SPINE(0)->node->silent = true;
		sim_run(sim, 3 * HOUR);
		SPINE(0)->node->silent = false;
		sim_run(sim, SOON);
		assert_true(sim_record(HOST(5))->target->found_at > sim->now - SOON);
		sim_destroy(sim);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exactly_one_shard_reports_a_dead_cable),
		cmocka_unit_test(exactly_one_shard_reports_a_flapping_cable),
		cmocka_unit_test(no_shard_takes_a_quick_reboot_for_flapping),
		cmocka_unit_test(exactly_one_shard_reports_a_hung_adapter),
		cmocka_unit_test(a_leaf_that_comes_back_leaves_no_finding_on_its_hosts),
		cmocka_unit_test(every_shard_soon_sees_past_a_switch_that_had_hung),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
