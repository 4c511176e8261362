/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Discovery while the fabric changes and fails. */
#include "fabric/census.h"
#include "fabric/naming.h"
#include "jobs/discover/discover.h"
#include "scene.h"

#define PORTS 20

static void discover(struct sim *sim, const char *lines)
{
	char *text = mem_format("discover\n%s", lines);

	sim_configure(sim, text);
	free(text);
	sim_run(sim, SEC);
}

static void describe(struct sim_node *node, const char *text)
{
	snprintf(node->description, sizeof(node->description), "%s", text);
}

static void count_one(void *count, UNUSED const char *name, UNUSED const struct port *port)
{
	++*(unsigned *)count;
}

static unsigned instances(const struct sim *sim)
{
	unsigned count = 0;

	naming_each(monitor_fabric(sim->monitor), count_one, &count);
	return count;
}

static const char *name_of(struct sim_port *port)
{
	static char text[NAMING_TEXT_MAX];
	const char *name =
		naming_port(monitor_fabric(port->node->sim->monitor), sim_record(port), text);

	return name ? name : "";
}

static unsigned figure(const struct sim_local *local, unsigned which)
{
	unsigned figures[CENSUS_FIGURES];

	return census_take(monitor_fabric(local->port->node->sim->monitor), local->known_as,
			   figures)
		       ? figures[which]
		       : 0;
}

SCENE(no_port_vanishes_under_loss)
{
	discover(sim, "");
	sim->faults.loss = 400;
	sim->disturbed = true;
	for (unsigned i = 0; i < 600; i++) {
		sim_run(sim, SEC);
		assert_int_equal(instances(sim), PORTS);
	}
}

SCENE(a_new_node_and_a_new_description_are_followed)
{
	struct sim_port *port = &sim_add(sim, NODE_CA, 1, "localhost HCA-1")->port[1];

	discover(sim, "");
	sim_plug(port, LEAF(1, 6));
	sim_run(sim, 10 * SEC);
	assert_string_equal(name_of(port), "localhost_HCA-1-0002c90300000c00:1");
	describe(port->node, "gpu7 mlx5_0");
	sim_run(sim, 10 * SEC);
	assert_string_equal(name_of(port), "gpu7_mlx5_0:1");
	assert_int_equal(instances(sim), PORTS + 2);
}

SCENE(a_replaced_hca_takes_the_name_and_none_of_the_counts)
{
	struct sim_port *port = &sim_add(sim, NODE_CA, 1, "host5")->port[1];

	sim_count(HOST(5), C_ERR_SYM, 9);
	discover(sim, "");
	sim_plug(port, LEAF(1, 2));
	sim_run(sim, 20 * SEC);
	assert_string_equal(name_of(port), "host5:1");
	assert_string_equal(name_of(HOST(5)), "");
	assert_int_equal(total_of(port, C_ERR_SYM), 0);
	assert_int_equal(instances(sim), PORTS);
}

SCENE(a_host_cannot_take_the_name_of_another)
{
	describe(HOST(4)->node, "twin");
	describe(HOST(5)->node, "twin");
	describe(HOST(6)->node, "twin-0002c90300000500");
	discover(sim, "");
	assert_string_equal(name_of(HOST(4)), "twin-0002c90300000500:1");
	assert_string_equal(name_of(HOST(6)), "twin-0002c90300000500-0002c90300000700:1");
}

SCENE(a_node_that_is_gone_stays_for_the_stated_time)
{
	discover(sim, "retire 1h");
	sim_pull(HOST(5));
	sim_run(sim, 59 * MINUTE);
	assert_int_equal(instances(sim), PORTS);
	assert_int_equal(figure(sim->locals.at[0], CENSUS_LINKS_DOWN), 1);
	sim_run(sim, 2 * MINUTE);
	assert_int_equal(instances(sim), PORTS - 1);
	assert_int_equal(figure(sim->locals.at[0], CENSUS_LINKS_DOWN), 0);
	assert_ptr_equal(sim_record(LEAF(1, 2))->peer, sim_record(HOST(5)));
}

SCENE(two_local_ports_on_a_subnet_poll_each_port_once_and_back_each_other_up)
{
	sim_attach(HOST(7));
	discover(sim, "");
	sim_run(sim, 9 * SEC);
	HOST(3)->gets = 0;
	sim_run(sim, 10 * SEC);
	assert_int_equal(HOST(3)->gets, 2);
	assert_int_equal(figure(sim->locals.at[1], CENSUS_HCAS), 0);

	sim_pull(HOST(0));
	sim_notify(sim, EVENT_CHANGE);
	sim_count(HOST(3), C_ERR_SYM, 4);
	sim_run(sim, 20 * SEC);
	assert_int_equal(total_of(HOST(3), C_ERR_SYM), 4);
}

SCENE(two_subnets_with_the_same_lids_are_kept_apart)
{
	struct sim_port *near = &sim_add(sim, NODE_CA, 1, "near")->port[1];
	struct sim_port *far = &sim_add(sim, NODE_CA, 1, "far")->port[1];

	near->node->subnet = far->node->subnet = 1;
	sim_plug(near, far);
	sim_set_lid(far, HOST(3)->lid);
	sim_attach(near);
	sim_count(far, C_ERR_SYM, 5);
	sim_count(HOST(3), C_ERR_SYM, 6);
	discover(sim, "");
	assert_int_equal(total_of(far, C_ERR_SYM), 5);
	assert_int_equal(total_of(HOST(3), C_ERR_SYM), 6);
	assert_int_equal(figure(sim->locals.at[0], CENSUS_LINKS), PORTS / 2);
	assert_int_equal(figure(sim->locals.at[1], CENSUS_LINKS), 1);

	sim_configure(sim, "discover via hca1:1");
	assert_int_equal(instances(sim), 2);
}

SCENE(a_pulled_cable_is_down_at_both_ends_within_two_intervals)
{
	discover(sim, "");
	sim_pull(HOST(5));
	/* Or the rise of this counter would be what tells the agent. */
	sim_clear(LEAF(1, 2), C_LINK_DOWNED);
	sim_run(sim, 20 * SEC);
	assert_true(port_is_lost(sim_record(HOST(5))));
	assert_true(port_is_lost(sim_record(LEAF(1, 2))));
}

SCENE(each_port_is_asked_by_exactly_one_shard)
{
	unsigned shards[PORTS] = { 0 };

	for (unsigned k = 1; k <= 3; k++) {
		char line[16];
		unsigned *count = shards;

		snprintf(line, sizeof(line), "shard %u/3", k);
		sim_kill(sim);
		discover(sim, line);
		sim_run(sim, MINUTE);
		ARRAY_FOREACH(node, sim->nodes) {
			SIM_FOREACH_PORT(port, *node) {
				if (port->peer)
					*count++ += port->gets > 0;
				port->gets = 0;
			}
		}
	}
	for (unsigned i = 0; i < PORTS; i++)
		assert_int_equal(shards[i], 1);
}

SCENE(a_hung_leaf_delays_no_fetch)
{
	discover(sim, "");
	LEAF(1, 0)->node->silent = true;
	sim_run(sim, 30 * SEC);
	for (unsigned i = 1; i <= 100; i++) {
		sim_count(HOST(2), C_ERR_SYM, 1);
		assert_in_range(scene_fetch(sim), 0, 10 * MSEC);
		assert_int_equal(total_of(HOST(2), C_ERR_SYM), i);
	}
	assert_int_equal(instances(sim), PORTS);
}

SCENE(a_link_that_retrains_lower_is_degraded)
{
	discover(sim, "");
	sim_train(HOST(5), 2, SPEED_HDR, false);
	sim_run(sim, 10 * SEC);
	assert_true(port_is_degraded(sim_record(HOST(5))));
	assert_true(port_is_degraded(sim_record(LEAF(1, 2))));
	assert_int_equal(figure(sim->locals.at[0], CENSUS_LINKS_DEGRADED), 1);
}

SCENE(a_slow_card_at_its_own_best_is_not_degraded)
{
	HOST(5)->best_speed = SPEED_EDR;
	sim_plug(HOST(5), LEAF(1, 2));
	discover(sim, "");
	assert_int_equal(port_expected_bandwidth(sim_record(LEAF(1, 2))), 12500000000);
	assert_int_equal(figure(sim->locals.at[0], CENSUS_LINKS_DEGRADED), 0);
}

SCENE(errors_come_from_the_attribute_that_each_node_offers)
{
	/* ClassPortInfo 0x5A00/0, and 0x5300/2. */
	HOST(2)->node->pm_caps = 0x5a00;
	HOST(3)->node->pm_caps = 0x5300 | 2 << 16;
	sim_count(HOST(2), C_ERR_SYM, 70000);
	sim_count(HOST(3), C_ERR_SYM, 70000);
	discover(sim, "");
	assert_int_equal(total_of(HOST(2), C_ERR_SYM), 65535);
	assert_int_equal(total_of(HOST(3), C_ERR_SYM), 70000);
}

SCENE(a_refused_attribute_is_asked_for_once_until_the_node_changes)
{
	struct sim_node *refuser = LEAF(1, 0)->node, *mimic = HOST(2)->node;
	uint64_t total;

	refuser->optional = OPTIONAL_REFUSED;
	mimic->optional = OPTIONAL_AS_PORT_COUNTERS;
	sim_count(HOST(2), C_ERR_SYM, 8);
	sim_count(LEAF(1, 2), C_ERR_SYM, 3);
	discover(sim, "collect detail");
	sim_run(sim, 10 * MINUTE);
	/* One for each of the two attributes. */
	assert_int_equal(refuser->optional_gets, 2);
	assert_int_equal(mimic->optional_gets, 2);
	assert_int_equal(total_of(LEAF(1, 2), C_ERR_SYM), 3);
	assert_false(port_total(sim_record(HOST(2)), C_RCV_LOCAL_PHY_ERR, &total));

	refuser->optional = OPTIONAL_SERVED;
	describe(refuser, "upgraded");
	sim_count(LEAF(1, 2), C_XMT_INACT_DISC, 2);
	sim_run(sim, 30 * SEC);
	assert_int_equal(total_of(LEAF(1, 2), C_XMT_INACT_DISC), 2);
}

SCENE(a_clear_hides_an_equal_rise_in_a_sum_for_a_bounded_time)
{
	sim_count(LEAF(1, 1), C_ERR_SYM, 5);
	discover(sim, "");
	sim_run(sim, 30 * SEC);
	sim_clear(LEAF(1, 1), C_ERR_SYM);
	sim_count(LEAF(1, 2), C_ERR_SYM, 5);
	sim_run(sim, 70 * SEC);
	assert_int_equal(total_of(LEAF(1, 2), C_ERR_SYM), 5);
}

SCENE(a_switch_that_reboots_is_not_replaced_by_a_twin_that_took_one_of_its_cables)
{
	describe(LEAF(0, 0)->node, "Quantum Mellanox Technologies");
	describe(LEAF(1, 0)->node, "Quantum Mellanox Technologies");
	discover(sim, "");
	sim_plug(HOST(5), LEAF(0, 6));
	sim_run(sim, HOUR);
	assert_int_equal(instances(sim), PORTS + 1);
	sim_pull(SPINE(2));
	sim_run(sim, 30 * SEC);
	assert_int_equal(instances(sim), PORTS + 1);
	assert_int_equal(figure(sim->locals.at[0], CENSUS_LINKS_DOWN), 1);
}

SCENE(a_host_moved_to_a_slower_switch_is_not_degraded)
{
	LEAF(0, 6)->best_speed = SPEED_EDR;
	discover(sim, "");
	sim_run(sim, 8900 * MSEC);
	sim_plug(HOST(5), LEAF(0, 6));
	sim_run(sim, HOUR);
	assert_false(port_is_degraded(sim_record(LEAF(0, 6))));
	assert_false(port_is_degraded(sim_record(HOST(5))));
}

static void swap_hosts(struct sim_port *a, struct sim_port *b)
{
	struct sim_port *leaf = a->peer;

	sim_plug(b->peer, a);
	sim_plug(leaf, b);
}

static const struct survey *await_survey(struct sim *sim, const struct target *target)
{
	const struct discover_job *discovery =
		CONTAINER_OF(monitor_job(sim->monitor, JOB_discover), struct discover_job, job);

	for (usec_t end = sim->now + MINUTE; sim_step(sim, end);)
		for (size_t i = 0; i < ARRAY_SIZE(discovery->surveys); i++)
			if (discovery->surveys[i].target == target)
				return &discovery->surveys[i];
	return NULL;
}

/* The route to host 2 leads to host 6 while it is read, and to host 2 again for the proof. */
SCENE(a_survey_across_a_move_of_our_own_cable_is_read_again)
{
	discover(sim, "");

	const struct target *target = sim_record(HOST(2))->target;
	const struct survey *survey = await_survey(sim, target);

	assert_non_null(survey);
	swap_hosts(HOST(2), HOST(6));
	while (!survey->ports[1].link.valid)
		assert_true(sim_step(sim, NEVER));
	assert_string_equal(survey->description, "host6");
	swap_hosts(HOST(0), HOST(4));
	sim_notify(sim, EVENT_CHANGE);
	while (survey->target == target)
		assert_true(sim_step(sim, NEVER));
	assert_string_equal(target->description, "host2");
}

SCENE(a_new_interval_does_not_put_off_narrow_counters)
{
	HOST(5)->node->pm_caps = 0;
	HOST(5)->best_speed = SPEED_QDR;
	sim_plug(HOST(5), LEAF(1, 2));
	LIST("", HOST(5));
	sim_run(sim, 20 * SEC);
	LIST("interval 60s", HOST(5));
	for (unsigned i = 0; i < 600; i++) {
		sim_count(HOST(5), C_XMT_BYTES, 100000000);
		sim_run(sim, 100 * MSEC);
	}
	scene_fetch(sim);
	assert_int_equal(total_of(HOST(5), C_XMT_BYTES), 60000000000);
}

SCENE(a_node_with_no_description_that_is_off_at_a_restart_is_shown)
{
	describe(HOST(5)->node, "");
	discover(sim, "");
	sim_run(sim, 30 * SEC);
	assert_int_equal(instances(sim), PORTS);
	sim_kill(sim);
	sim_pull(HOST(5));
	discover(sim, "");
	sim_run(sim, 30 * SEC);
	assert_int_equal(instances(sim), PORTS);
}

static void background_smps_stay_under_2000_a_second(UNUSED void **state)
{
	struct sim *sim = sim_create(1);

	sim->unchecked = true;
	sim_add_tree(sim, 40, 20, 40);
	discover(sim, "interval 1s");
	assert_int_equal(instances(sim), 4800);
	for (unsigned second = 0; second < 10; second++) {
		uint64_t before = sim->sent[MAD_SMP];

		sim_run(sim, SEC);
		assert_in_range(sim->sent[MAD_SMP] - before, 1000, 1999);
	}
	sim_destroy(sim);
}

/* Returns a fabric whose walk has queued most of its hosts. */
static struct sim *in_mid_round(void)
{
	struct sim *sim = sim_create(1);

	sim->unchecked = true;
	sim_add_tree(sim, 40, 20, 40);
	sim_attach(&sim->nodes.at[100]->port[1]);
	discover(sim, "");
	sim_run(sim, 33 * SEC);
	assert_true(monitor_fabric(sim->monitor)->discovery.began_at);
	return sim;
}

static void a_round_whose_own_cable_is_pulled_gives_way_to_another_port(UNUSED void **state)
{
	struct sim *sim = in_mid_round();

	sim_pull(&sim->nodes.at[0]->port[1]);
	sim_notify(sim, EVENT_CHANGE);
	sim_run(sim, 20 * SEC);
	assert_int_equal(figure(sim->locals.at[0], CENSUS_UNREACHABLE), 0);
	assert_int_equal(sim_record(&sim->nodes.at[500]->port[1])->target->failures, 0);
	sim_destroy(sim);
}

static void a_round_whose_spine_dies_ends_soon(UNUSED void **state)
{
	struct sim *sim = in_mid_round();
	uint64_t rounds = monitor_fabric(sim->monitor)->discovery.rounds;
	usec_t since = sim->now;

	SIM_FOREACH_PORT(port, sim->nodes.at[1640])
		sim_pull(port);
	while (monitor_fabric(sim->monitor)->discovery.rounds == rounds)
		sim_run(sim, SEC);
	assert_in_range((sim->now - since) / SEC, 0, 20);
	sim_destroy(sim);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(no_port_vanishes_under_loss),
		SCENE_TEST(a_new_node_and_a_new_description_are_followed),
		SCENE_TEST(a_replaced_hca_takes_the_name_and_none_of_the_counts),
		SCENE_TEST(a_host_cannot_take_the_name_of_another),
		SCENE_TEST(a_node_that_is_gone_stays_for_the_stated_time),
		SCENE_TEST(two_local_ports_on_a_subnet_poll_each_port_once_and_back_each_other_up),
		SCENE_TEST(two_subnets_with_the_same_lids_are_kept_apart),
		SCENE_TEST(a_pulled_cable_is_down_at_both_ends_within_two_intervals),
		SCENE_TEST(each_port_is_asked_by_exactly_one_shard),
		SCENE_TEST(a_hung_leaf_delays_no_fetch),
		SCENE_TEST(a_link_that_retrains_lower_is_degraded),
		SCENE_TEST(a_slow_card_at_its_own_best_is_not_degraded),
		SCENE_TEST(errors_come_from_the_attribute_that_each_node_offers),
		SCENE_TEST(a_refused_attribute_is_asked_for_once_until_the_node_changes),
		SCENE_TEST(a_clear_hides_an_equal_rise_in_a_sum_for_a_bounded_time),
		SCENE_TEST(
			a_switch_that_reboots_is_not_replaced_by_a_twin_that_took_one_of_its_cables),
		SCENE_TEST(a_host_moved_to_a_slower_switch_is_not_degraded),
		SCENE_TEST(a_survey_across_a_move_of_our_own_cable_is_read_again),
		SCENE_TEST(a_new_interval_does_not_put_off_narrow_counters),
		SCENE_TEST(a_node_with_no_description_that_is_off_at_a_restart_is_shown),
		cmocka_unit_test(a_round_whose_own_cable_is_pulled_gives_way_to_another_port),
		cmocka_unit_test(a_round_whose_spine_dies_ends_soon),
		cmocka_unit_test(background_smps_stay_under_2000_a_second),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
