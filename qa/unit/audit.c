/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Discovery of a fabric that is too large to be walked each interval. */
#include "jobs/discover/audit.h"
#include "fabric/census.h"
#include "scene.h"

#define INTERVAL (10 * SEC)
/* A walk of the usual fabric at 2,000 SMPs a second takes 4 s, and an audit 7 intervals. */
#define HURRIED_WALK (5 * SEC)

struct tree {
	struct sim *sim;
	unsigned leaves, spines, hosts;
};

static struct sim_port *host(const struct tree *tree, unsigned leaf)
{
	return &tree->sim->nodes.at[(size_t)leaf * tree->hosts + 2]->port[1];
}

static struct sim_port *leaf_port(const struct tree *tree, unsigned leaf, unsigned number)
{
	return &tree->sim->nodes.at[tree->leaves * tree->hosts + leaf]->port[number];
}

/* To one of the first four spines. */
static struct sim_port *uplink(const struct tree *tree, unsigned leaf)
{
	return leaf_port(tree, leaf, tree->hosts + 1 + leaf % 4);
}

static struct sim_port *spare(const struct tree *tree, unsigned leaf)
{
	return leaf_port(tree, leaf, tree->hosts + tree->spines + 1);
}

static const struct fabric *fabric_of(const struct tree *tree)
{
	return monitor_fabric(tree->sim->monitor);
}

static void finish_round(const struct tree *tree)
{
	uint64_t rounds = fabric_of(tree)->discovery.rounds;

	for (usec_t end = tree->sim->now + HOUR; fabric_of(tree)->discovery.rounds == rounds;)
		assert_true(sim_step(tree->sim, end));
}

/* Returns early in an audit. The manager gives no sign, unless a test has it do so. */
static struct tree plant(unsigned leaves, unsigned spines, unsigned hosts)
{
	struct tree tree = { sim_create(1), leaves, spines, hosts };

	tree.sim->unchecked = tree.sim->hides_sweeps = true;
	sim_add_tree(tree.sim, leaves, spines, hosts);
	sim_configure(tree.sim, "discover");
	finish_round(&tree);
	sim_run(tree.sim, 2 * INTERVAL + HURRIED_WALK);
	return tree;
}

static int begin(void **state)
{
	struct tree *tree = *state = mem_new(1, sizeof(*tree));

	*tree = plant(32, 8, 36);
	return 0;
}

static int end(void **state)
{
	struct tree *tree = *state;

	sim_destroy(tree->sim);
	free(tree);
	return 0;
}

#define TREE_TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

static uint64_t smps_in(struct sim *sim, usec_t time)
{
	uint64_t before = sim->sent[MAD_SMP];

	sim_run(sim, time);
	return sim->sent[MAD_SMP] - before;
}

static unsigned links_up(const struct tree *tree)
{
	unsigned figures[CENSUS_FIGURES];

	assert_true(census_take(fabric_of(tree), tree->sim->locals.at[0]->known_as, figures));
	return figures[CENSUS_LINKS];
}

/* Leaves no trace in LinkDowned, as when another tool clears it at once. */
static void hide_drop(struct sim_port *port)
{
	sim_clear(port, C_LINK_DOWNED);
	sim_clear(sim_far_end(port), C_LINK_DOWNED);
}

static struct sim_port *add_host(const struct tree *tree, unsigned leaf)
{
	struct sim_port *port = &sim_add(tree->sim, NODE_CA, 1, "newcomer")->port[1];

	sim_plug(port, spare(tree, leaf));
	return port;
}

static bool is_monitored(struct sim_port *port)
{
	return sim_record(port) && sim_record(port)->roles;
}

/* For each node, at most 1.5 are for polling and discovery, and 0.3 for the routes. */
static void a_quiet_fabric_costs_under_two_smps_a_node(UNUSED void **state)
{
	struct tree tree = plant(64, 4, 40);
	struct sim *sim = tree.sim;
	uint64_t rounds = fabric_of(&tree)->discovery.rounds;

	while (fabric_of(&tree)->discovery.rounds < rounds + 2) {
		assert_in_range(smps_in(sim, INTERVAL), sim->nodes.count, sim->nodes.count * 9 / 5);
		assert_int_equal(links_up(&tree), 64 * (4 + 40));
	}
	sim_destroy(sim);
}

static void a_pulled_uplink_is_a_finding_within_an_interval_and_2_s(void **state)
{
	struct tree *tree = *state;

	for (unsigned leaf = 1; leaf <= 8; leaf++) {
		sim_pull(uplink(tree, leaf));
		sim_run(tree->sim, INTERVAL + 2 * SEC);
		assert_true(sim_is_open(tree->sim, CAUSE_DOWN, uplink(tree, leaf)));
	}
}

static void assert_uplinks_are_missed_within_3_s(const struct tree *tree, usec_t apart)
{
	tree->sim->hides_sweeps = false;
	for (unsigned leaf = 1; leaf <= 4; leaf++) {
		sim_pull(uplink(tree, leaf));
		sim_run(tree->sim, 3 * SEC);
		assert_true(sim_is_open(tree->sim, CAUSE_DOWN, uplink(tree, leaf)));
		sim_run(tree->sim, apart);
	}
}

static void with_a_heavy_sweep_it_takes_3_s_at_10000_ports(UNUSED void **state)
{
	struct tree tree = plant(25, 160, 40);

	assert_uplinks_are_missed_within_3_s(&tree, INTERVAL + 300 * MSEC);
	/* Now a spot check of the two switches would take longer than that. */
	tree.sim->round_trip = 5 * MSEC;
	sim_pull(uplink(&tree, 10));
	sim_run(tree.sim, 3 * SEC);
	assert_true(sim_is_open(tree.sim, CAUSE_DOWN, uplink(&tree, 10)));
	sim_destroy(tree.sim);
}

static void so_it_does_where_switches_have_no_usable_sum(void **state)
{
	struct tree *tree = *state;

	/* The sum of the first two leaves stops at its maximum, and the rest refuse to give one. */
	for (unsigned leaf = 1; leaf <= 2; leaf++)
		for (unsigned number = 1; number <= 2; number++)
			sim_count(leaf_port(tree, leaf, number), C_LINK_DOWNED, 150);
	for (size_t n = tree->leaves * tree->hosts + 3; n < tree->sim->nodes.count; n++)
		tree->sim->nodes.at[n]->pm_caps &= ~(uint32_t)PM_ALL_PORTS;
	sim_run(tree->sim, 3 * INTERVAL);
	assert_uplinks_are_missed_within_3_s(tree, 6 * INTERVAL + 300 * MSEC);
}

static void a_manager_that_never_stops_sweeping_costs_two_looks_an_interval(void **state)
{
	struct tree *tree = *state;
	struct sim *sim = tree->sim;
	uint64_t mads[2];

	for (unsigned sweeping = 0; sweeping < 2; sweeping++) {
		mads[sweeping] = sim->sent[MAD_PMA];
		for (unsigned second = 0; second < 70; second++) {
			sim->manager_smps += sweeping * 4 * sim->ports;
			sim_run(sim, SEC);
		}
		mads[sweeping] = sim->sent[MAD_PMA] - mads[sweeping];
	}
	assert_in_range(mads[1] - mads[0], 14 * sim->switches, (14 + 5) * sim->switches);
}

/* Returns how many SMPs that took. */
static uint64_t flap_for(const struct tree *tree, usec_t time)
{
	uint64_t smps = 0;

	for (usec_t end = tree->sim->now + time; tree->sim->now < end;) {
		sim_hold(uplink(tree, 1));
		smps += smps_in(tree->sim, 5 * SEC);
		sim_release(uplink(tree, 1));
		smps += smps_in(tree->sim, 25 * SEC);
	}
	return smps;
}

static void a_link_that_flaps_for_ever_costs_no_more_than_rest(UNUSED void **state)
{
	struct tree tree = plant(64, 4, 40);
	struct sim *sim = tree.sim;

	sim->hides_sweeps = false;
	flap_for(&tree, 21 * MINUTE);
	assert_in_range(flap_for(&tree, 30 * INTERVAL), 1, sim->nodes.count * 30 * 2);
	sim_pull(uplink(&tree, 2));
	sim_run(sim, INTERVAL);
	assert_true(sim_is_open(sim, CAUSE_DOWN, uplink(&tree, 2)));
	SIM_FOREACH_PORT(port, leaf_port(&tree, 3, 0)->node)
		sim_hold(port);
	flap_for(&tree, 3 * INTERVAL);
	assert_true(sim_is_open(sim, CAUSE_SWITCH_DOWN, leaf_port(&tree, 3, 0)));

	/* Once an audit has met no sign, the next one hurries discovery again. */
	for (unsigned rounds = 0; rounds < 2; rounds++)
		finish_round(&tree);

	struct sim_port *port = add_host(&tree, 0);

	sim_run(sim, INTERVAL + 2 * HURRIED_WALK);
	assert_true(is_monitored(port));
	sim_destroy(sim);
}

static void so_it_is_if_link_downed_has_stopped_at_its_maximum(void **state)
{
	struct tree *tree = *state;

	sim_count(uplink(tree, 2), C_LINK_DOWNED, 255);
	sim_count(uplink(tree, 2)->peer, C_LINK_DOWNED, 255);
	sim_run(tree->sim, 3 * INTERVAL);
	finish_round(tree);
	sim_run(tree->sim, 3 * INTERVAL);
	sim_pull(uplink(tree, 2));
	sim_run(tree->sim, INTERVAL + 2 * SEC);
	assert_true(sim_is_open(tree->sim, CAUSE_DOWN, uplink(tree, 2)));
}

static void a_rise_of_link_downed_shows_swapped_cables(void **state)
{
	struct tree *tree = *state;
	struct sim_port *a = host(tree, 30), *b = host(tree, 31), *was = a->peer;

	sim_plug(a, b->peer);
	sim_plug(b, was);
	sim_run(tree->sim, INTERVAL + HURRIED_WALK);
	assert_ptr_equal(sim_record(a)->peer, sim_record(a->peer));
	assert_ptr_equal(sim_record(b)->peer, sim_record(was));
}

/* At this round trip, a walk at full speed takes a minute. */
static void a_sign_is_followed_up_on_the_spot_ahead_of_the_walk(void **state)
{
	struct tree *tree = *state;
	struct sim_port *heir = &sim_add(tree->sim, NODE_CA, 1, "heir")->port[1];
	uint64_t rounds = fabric_of(tree)->discovery.rounds;

	tree->sim->round_trip = 15 * MSEC;
	sim_plug(heir, host(tree, 31)->peer);
	sim_pull(uplink(tree, 29));
	sim_run(tree->sim, 2 * INTERVAL);
	assert_true(is_monitored(heir));
	assert_true(sim_is_open(tree->sim, CAUSE_DOWN, uplink(tree, 29)));
	assert_int_equal(fabric_of(tree)->discovery.rounds, rounds);
}

static void a_silent_node_shows_its_replacement(void **state)
{
	struct tree *tree = *state;
	struct sim_port *heir = &sim_add(tree->sim, NODE_CA, 1, "heir")->port[1];

	sim_plug(heir, host(tree, 31)->peer);
	hide_drop(heir);
	sim_run(tree->sim, 2 * INTERVAL + HURRIED_WALK);
	assert_true(is_monitored(heir));
}

static void a_port_that_was_down_shows_its_new_peer(void **state)
{
	struct tree *tree = *state;
	struct sim_port *heir = &sim_add(tree->sim, NODE_CA, 1, "heir")->port[1];
	struct sim_port *port = host(tree, 31)->peer;

	sim_pull(port);
	sim_run(tree->sim, 6 * INTERVAL);
	/* A fault that lasts is no sign, so the audit has resumed. */
	assert_in_range(smps_in(tree->sim, INTERVAL), 0, tree->sim->nodes.count * 4 / 3 + 1200);
	sim_plug(heir, port);
	sim_run(tree->sim, INTERVAL + HURRIED_WALK);
	assert_true(is_monitored(heir));
}

static void a_switch_behind_inactive_links_does_not_pass_for_hung(void **state)
{
	struct tree *tree = *state;

	for (unsigned spine = 1; spine <= tree->spines; spine++) {
		struct sim_port *port = leaf_port(tree, 31, tree->hosts + spine);

		sim_plug(port, port->peer);
		sim_set_inactive(port, true);
	}
	sim_run(tree->sim, 3 * INTERVAL);
	for (unsigned i = 0; i < 8; i++) {
		assert_in_range(smps_in(tree->sim, INTERVAL), 0, 8 * tree->sim->nodes.count);
		assert_in_range(tree->sim->now - sim_record(uplink(tree, 31))->target->heard_at, 0,
				2 * INTERVAL);
	}
	assert_null(sim_finding(tree->sim, CAUSE_UNREACHABLE, leaf_port(tree, 31, 0)));
}

static void a_heavy_sweep_of_the_manager_shows_a_new_host(void **state)
{
	struct tree *tree = *state;

	tree->sim->hides_sweeps = false;

	struct sim_port *port = add_host(tree, 0);

	sim_run(tree->sim, 2 * SEC + HURRIED_WALK);
	assert_true(is_monitored(port));
}

/* The bound of docs/reference/discovery.md. The audit has just passed the first leaf. */
static void a_change_with_no_sign_is_seen_within_one_audit(void **state)
{
	struct tree *tree = *state;
	unsigned cables = tree->leaves * (tree->hosts + tree->spines);
	size_t smps = 4 * tree->sim->nodes.count + 3 * (size_t)cables;
	struct sim_port *port = add_host(tree, 0);

	sim_run(tree->sim, INTERVAL + HURRIED_WALK);
	assert_false(is_monitored(port));
	sim_run(tree->sim, (usec_t)smps * INTERVAL / 1000 - INTERVAL);
	assert_true(is_monitored(port));
}

/* The time for which a reading lasts grows during an audit, but must never bring one back. */
static void links_that_are_out_of_sight_stay_uncounted(void **state)
{
	struct tree *tree = *state;
	unsigned expected = (tree->leaves - 1) * (tree->hosts + tree->spines);

	for (unsigned spine = 1; spine <= tree->spines; spine++)
		sim_pull(leaf_port(tree, 31, tree->hosts + spine));
	for (unsigned i = 0; i < 30 && links_up(tree) != expected; i++)
		sim_run(tree->sim, INTERVAL);
	for (unsigned i = 0; i < 12; i++) {
		assert_int_equal(links_up(tree), expected);
		sim_run(tree->sim, INTERVAL);
	}
}

/* So many at once that it takes discovery a while to confirm where each cable leads. */
static void a_link_that_came_back_slow_is_never_taken_for_sound(void **state)
{
	const struct tree *tree = *state;
	struct sim *sim = tree->sim;

	for (unsigned leaf = 1; leaf < tree->leaves; leaf++) {
		sim_hold(host(tree, leaf));
		sim_release(host(tree, leaf));
		sim_train(host(tree, leaf), 1, SPEED_HDR, false);
	}
	for (usec_t end = sim->now + 5 * INTERVAL; sim_step(sim, end);) {
		for (unsigned leaf = 1; leaf < tree->leaves; leaf++) {
			const struct port *port = sim_record(host(tree, leaf));

			if (port->link.lanes == 1 &&
			    (judge_standing(monitor_judge(sim->monitor), port->index).is !=
			     STANDING_NOT_JUDGED))
				assert_true(sim_is_open(sim, CAUSE_DEGRADED, host(tree, leaf)));
		}
	}
	for (unsigned leaf = 1; leaf < tree->leaves; leaf++)
		assert_true(sim_is_open(sim, CAUSE_DEGRADED, host(tree, leaf)));
}

/* A pause in SMPs is never longer than the silence before it. */
SCENE(a_far_end_that_never_answered_is_met_once_its_pause_is_over)
{
	/* An audit then takes several minutes. */
	sim->audit_smps = 2;
	HOST(2)->node->silent = true;
	sim_configure(sim, "discover");
	sim_run(sim, MINUTE);
	assert_null(sim_record(HOST(2)));
	HOST(2)->node->silent = false;
	sim_run(sim, MINUTE + 2 * INTERVAL);
	assert_non_null(sim_record(HOST(2)));
	assert_true(port_is_cabled(sim_record(HOST(2))));
}

SCENE(so_is_one_that_answered_only_its_first_probe)
{
	sim->audit_smps = 2;
	sim_configure(sim, "discover");
	while (!sim_record(HOST(2)))
		assert_true(sim_step(sim, SIM_EPOCH + MINUTE));
	HOST(2)->node->silent = true;
	sim_run(sim, MINUTE);
	assert_false(sim_record(HOST(2))->roles);
	HOST(2)->node->silent = false;
	sim_run(sim, MINUTE + 2 * INTERVAL);
	assert_true(sim_record(HOST(2))->roles);
}

static void a_hurried_round_settles_what_the_audit_owed(UNUSED void **state)
{
	struct fabric fabric = { .now = HOUR, .cadence.interval = INTERVAL };
	struct audit audit = { .nodes = 100 };

	/* Spot checks do not ask whether the budget admits them. */
	for (unsigned smp = 0; smp < 10000; smp++)
		audit_charge(&audit, &fabric);
	assert_false(audit_admits(&audit, fabric.now));
	audit.due = true;
	audit_begin_round(&audit, fabric.now);
	audit_begin_round(&audit, fabric.now + INTERVAL);
	assert_false(audit.hurried);
	assert_true(audit_admits(&audit, fabric.now + INTERVAL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_quiet_fabric_costs_under_two_smps_a_node),
		TREE_TEST(a_pulled_uplink_is_a_finding_within_an_interval_and_2_s),
		cmocka_unit_test(with_a_heavy_sweep_it_takes_3_s_at_10000_ports),
		TREE_TEST(so_it_does_where_switches_have_no_usable_sum),
		TREE_TEST(a_manager_that_never_stops_sweeping_costs_two_looks_an_interval),
		cmocka_unit_test(a_link_that_flaps_for_ever_costs_no_more_than_rest),
		TREE_TEST(so_it_is_if_link_downed_has_stopped_at_its_maximum),
		TREE_TEST(a_rise_of_link_downed_shows_swapped_cables),
		TREE_TEST(a_sign_is_followed_up_on_the_spot_ahead_of_the_walk),
		TREE_TEST(a_silent_node_shows_its_replacement),
		TREE_TEST(a_port_that_was_down_shows_its_new_peer),
		TREE_TEST(a_switch_behind_inactive_links_does_not_pass_for_hung),
		TREE_TEST(a_heavy_sweep_of_the_manager_shows_a_new_host),
		TREE_TEST(a_change_with_no_sign_is_seen_within_one_audit),
		TREE_TEST(a_link_that_came_back_slow_is_never_taken_for_sound),
		TREE_TEST(links_that_are_out_of_sight_stay_uncounted),
		SCENE_TEST(a_far_end_that_never_answered_is_met_once_its_pause_is_over),
		SCENE_TEST(so_is_one_that_answered_only_its_first_probe),
		cmocka_unit_test(a_hurried_round_settles_what_the_audit_owed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
