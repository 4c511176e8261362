/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cluster that changes: nodes are replaced, hosts join, and others are forgotten. */
#include <errno.h>

#include "verdict.h"

/* Long enough for every wait of the judge, that for a node to boot included. */
#define LATER (5 * MINUTE)

static const struct event *only_event(struct sim *sim, enum event_kind kind, const char *where)
{
	const struct event *event;

	assert_int_equal(events_of(sim, kind, where), 1);
	for (size_t i = 0; (event = findings_event_at(sim_ledger(sim), i)); i++)
		if (event->kind == kind && strstr(event->text[EVENT_WHERE], where))
			break;
	return event;
}

static void assert_replaced(struct sim *sim, const char *name, const struct sim_node *old,
			    const struct sim_node *heir)
{
	const char *what = only_event(sim, EVENT_REPLACED, name)->text[EVENT_WHAT];

	assert_has(
		what,
		words_format("0x%016" PRIx64 " is now 0x%016" PRIx64, old->guid, heir->guid).text);
	assert_int_equal(events_of(sim, EVENT_MOVED, ""), 0);
	assert_int_equal(events_of(sim, EVENT_JOINED, ""), 0);
}

static size_t links(struct sim *sim)
{
	return judge_count_links(monitor_judge(sim->monitor)).links;
}

static void describe(struct sim_node *node, const char *text)
{
	snprintf(node->description, sizeof(node->description), "%s", text);
}

/* A second spine, so that leaf1 has an uplink to spare: its port 6. */
static void add_uplink(struct sim *sim)
{
	struct sim_node *spine = sim_add(sim, NODE_SWITCH, 2, "spine1");

	sim_plug(&spine->port[1], LEAF(0, 6));
	sim_plug(&spine->port[2], LEAF(1, 6));
}

SCENE(a_replaced_switch_and_a_replaced_adapter_are_one_event_each)
{
	watch(sim, "");

	struct sim_node *leaf = sim_replace(LEAF(1, 0)->node, 0);
	struct sim_node *card = sim_replace(HOST(2)->node, 0);

	sim_run(sim, LATER);
	restart_agent(sim, SEC);
	sim_run(sim, LATER);
	assert_replaced(sim, "leaf1", LEAF(1, 0)->node, leaf);
	assert_replaced(sim, "host2", HOST(2)->node, card);
	assert_sound();
	assert_int_equal(links(sim), 10);
	assert_int_equal(unjudged(sim), 0);
}

SCENE(an_adapter_is_replaced_together_with_its_switch)
{
	watch(sim, "");

	struct sim_node *leaf = sim_replace(LEAF(1, 0)->node, 0);
	struct sim_node *card = sim_replace(HOST(5)->node, 0);

	sim_run(sim, LATER);
	assert_replaced(sim, "leaf1", LEAF(1, 0)->node, leaf);
	assert_replaced(sim, "host5", HOST(5)->node, card);
	assert_sound();
	assert_int_equal(unjudged(sim), 0);
}

SCENE(a_replacement_may_get_its_name_late_or_never)
{
	watch(sim, "");

	struct sim_node *leaf = sim_replace(LEAF(1, 0)->node, 0);
	struct sim_node *card = sim_replace(HOST(2)->node, 0);

	describe(leaf, "spare");
	describe(card, FACTORY);
	sim_run(sim, LATER);
	describe(card, "host2");
	sim_run(sim, LATER);
	assert_replaced(sim, "spare", LEAF(1, 0)->node, leaf);
	assert_replaced(sim, "host2", HOST(2)->node, card);
	assert_sound();
	assert_int_equal(unjudged(sim), 0);
}

SCENE(a_host_that_reboots_before_it_has_named_its_new_adapter_is_down_itself)
{
	watch(sim, "");

	struct sim_node *card = sim_replace(HOST(2)->node, 0);

	describe(card, FACTORY);
	sim_run(sim, LATER);
	sim_hold(&card->port[1]);
	sim_run(sim, SOON);
	assert_only(HOST_DOWN, HOST(2));
	restart_agent(sim, SEC);
	sim_run(sim, LATER);
	assert_only(HOST_DOWN, HOST(2));
}

SCENE(an_adapter_with_two_ports_is_replaced_once)
{
	struct sim_node *old = sim_add(sim, NODE_CA, 2, "twin");

	sim_plug(&old->port[1], LEAF(0, 6));
	sim_plug(&old->port[2], LEAF(1, 6));
	watch(sim, "");

	struct sim_node *heir = sim_replace(old, 0);

	sim_run(sim, LATER);
	assert_replaced(sim, "twin", old, heir);
}

SCENE(an_uplink_that_is_not_plugged_back_in_is_down_until_it_is)
{
	add_uplink(sim);
	watch(sim, "");

	struct sim_port *far = LEAF(1, 6)->peer;
	struct sim_node *leaf = sim_replace(LEAF(1, 0)->node, 6);

	sim_run(sim, SOON);
	assert_only(DOWN, far);
	assert_has(finding_of(sim, CAUSE_DOWN, far)->text[FINDING_WHERE], "leaf1:6");
	restart_agent(sim, SEC);
	sim_run(sim, LATER);
	assert_only(DOWN, far);
	sim_plug(far, &leaf->port[6]);
	sim_run(sim, LATER);
	assert_sound();
	assert_replaced(sim, "leaf1", LEAF(1, 0)->node, leaf);
}

SCENE(a_rail_that_is_left_out_while_the_agent_is_stopped_is_down)
{
	put_in_host(sim, 2, "gpu");
	put_in_host(sim, 5, "gpu");
	watch(sim, "");
	sim_kill(sim);

	struct sim_node *leaf = sim_replace(LEAF(1, 0)->node, 2);

	sim_configure(sim, sim->config);
	sim_run(sim, LATER);
	assert_only(DOWN, &leaf->port[2]);
	assert_string_equal(finding_of(sim, CAUSE_DOWN, &leaf->port[2])->text[FINDING_HOST], "gpu");
	assert_replaced(sim, "leaf1", LEAF(1, 0)->node, leaf);
}

SCENE(hosts_that_are_off_while_their_switch_is_replaced_stay_in_view_over_a_restart)
{
	struct sim_port *far = LEAF(1, 5)->peer;

	watch(sim, "");
	power(LEAF(1, 0), sim_pull);
	sim_run(sim, SOON);

	struct sim_node *spare = sim_replace(LEAF(1, 0)->node, 0);

	describe(spare, "spare");
	sim_plug(far, &spare->port[5]);
	sim_run(sim, LATER);

	size_t before = links(sim);

	restart_agent(sim, SEC);
	sim_run(sim, LATER);
	assert_int_equal(links(sim), before);
	assert_string_equal(open_causes(sim), "switch_down");
	for (unsigned i = 0; i < 4; i++)
		sim_plug(HOST(4 + i), &spare->port[1 + i]);
	sim_run(sim, LATER);
	assert_replaced(sim, "spare", LEAF(1, 0)->node, spare);
	assert_sound();
	assert_int_equal(links(sim), 10);
}

SCENE(a_cable_that_is_left_out_is_down_though_another_has_its_port)
{
	add_uplink(sim);
	watch(sim, "");

	struct sim_port *far = LEAF(1, 6)->peer;
	struct sim_node *leaf = sim_replace(LEAF(1, 0)->node, 6);

	sim_plug(HOST(5), &leaf->port[6]);
	sim_run(sim, LATER);
	assert_only(DOWN, far);
	restart_agent(sim, SEC);
	sim_run(sim, LATER);
	assert_only(DOWN, far);
	assert_int_equal(events_of(sim, EVENT_REPLACED, ""), 1);
}

SCENE(a_cable_that_goes_to_a_new_switch_beside_the_old_one_has_moved)
{
	struct sim_node *added = sim_add(sim, NODE_SWITCH, 3, "leaf2");

	watch(sim, "");
	sim_plug(&added->port[1], LEAF(0, 6));
	sim_plug(&added->port[2], HOST(5));
	sim_plug(&added->port[3], HOST(2));
	sim_run(sim, LATER);
	assert_int_equal(events_of(sim, EVENT_MOVED, "host5"), 1);
	assert_int_equal(events_of(sim, EVENT_MOVED, "host2"), 1);
	assert_int_equal(events_of(sim, EVENT_REPLACED, ""), 0);
}

SCENE(a_new_host_joins_once_whatever_its_adapters)
{
	struct sim_node *first = sim_add(sim, NODE_CA, 1, FACTORY);
	struct sim_node *second = sim_add(sim, NODE_CA, 1, "gpu mlx5_1");

	watch(sim, "");
	sim_plug(&first->port[1], LEAF(0, 6));
	sim_run(sim, SOON);
	assert_int_equal(events_of(sim, EVENT_JOINED, ""), 0);
	describe(first, "gpu mlx5_0");
	sim_run(sim, SOON);
	sim_plug(&second->port[1], LEAF(1, 6));
	sim_run(sim, SOON);
	restart_agent(sim, SEC);
	sim_run(sim, SOON);
	assert_string_equal(only_event(sim, EVENT_JOINED, "")->text[EVENT_SUBJECT], "gpu");
}

SCENE(no_host_joins_when_the_agents_own_link_first_comes_up)
{
	sim_hold(HOST(0));
	watch(sim, "");
	sim_release(HOST(0));
	sim_notify(sim, EVENT_UP);
	sim_run(sim, LATER);
	assert_int_equal(links(sim), 10);
	assert_int_equal(events_of(sim, EVENT_JOINED, ""), 0);
}

/* Any moment of a round, with lost MADs, and as a small fabric or as one that is only audited. */
static void replace_a_leaf_at_random(uint64_t seed)
{
	struct sim *sim = sim_create(seed);

	sim_add_tree(sim, 3, 2, 3);
	sim->audit_smps = seed % 2 ? 10 : 0;
	put_in_host(sim, 2, "gpu");
	put_in_host(sim, 6, "gpu");
	watch(sim, "");
	sim_run(sim, LATER + (usec_t)sim_random(sim, MINUTE));
	sim->faults.loss = (unsigned)sim_random(sim, 30);
	sim->disturbed = true;

	/* The last leaf has the second rail at port 1, and uplinks at 4 and 5. */
	struct sim_node *old = sim->nodes.at[11];
	unsigned left_out = (unsigned[]){ 0, 1, 4, 5 }[sim_random(sim, 4)];
	struct sim_port *far = old->port[left_out].peer;

	power(old->port, sim_pull);

	struct sim_node *heir = sim_replace(old, 0);

	if (sim_chance(sim, 300))
		describe(heir, "spare");
	/* The cables go in one after another. */
	sim_run(sim, (usec_t)sim_random(sim, 2 * MINUTE));
	for (unsigned number = heir->port_count; number; number--) {
		struct sim_port *port = &heir->port[number];

		if (number != left_out && sim_far_end(port))
			sim_plug(port, sim_far_end(port));
		sim_run(sim, (usec_t)sim_random(sim, 20 * SEC));
	}
	sim->faults.loss = 0;
	sim_run(sim, 3 * LATER);
	assert_replaced(sim, "", old, heir);
	assert_string_equal(open_causes(sim), far ? "down" : "");
	assert_true(!far || sim_is_open(sim, CAUSE_DOWN, far));
	assert_int_equal(links(sim), 15);
	assert_int_equal(unjudged(sim), 0);
	sim_destroy(sim);
}

static void a_leaf_is_replaced_once_however_its_cables_come_back(UNUSED void **state)
{
	for (uint64_t seed = 1; seed <= 60; seed++)
		replace_a_leaf_at_random(seed);
}

static int forget(struct sim *sim, const char *name)
{
	return monitor_forget(sim->monitor, sim->now, name, "sold");
}

static void assert_all_sound(struct sim *sim, size_t count)
{
	struct link_counts counts = judge_count_links(monitor_judge(sim->monitor));

	assert_sound();
	assert_int_equal(counts.links, count);
	assert_int_equal(counts.unjudged + counts.unused, 0);
}

SCENE(a_forgotten_host_stays_forgotten_until_it_is_plugged_in)
{
	watch(sim, "");
	sim_pull(HOST(5));
	sim_run(sim, SOON);
	assert_only(HOST_DOWN, HOST(5));
	assert_int_equal(forget(sim, "host5"), 0);
	assert_all_sound(sim, 9);
	assert_int_equal(sim_record(HOST(5))->roles, 0);
	assert_int_equal(forget(sim, "host5"), -ENOENT);
	sim_run(sim, SEC);
	restart_agent(sim, SEC);
	sim_run(sim, LATER);
	assert_all_sound(sim, 9);
	assert_has(only_event(sim, EVENT_FORGOTTEN, "host5")->text[EVENT_WHAT], "sold");
	assert_int_equal(events_of(sim, EVENT_BEGAN, "host5"), 1);
	sim_plug(HOST(5), LEAF(1, 2));
	sim_run(sim, LATER);
	assert_all_sound(sim, 10);
	assert_int_equal(events_of(sim, EVENT_JOINED, "host5"), 1);
}

SCENE(a_forgotten_leaf_takes_its_cables_along)
{
	watch(sim, "");
	power(LEAF(1, 0), sim_hold);
	sim_run(sim, SOON);
	assert_only(SWITCH_DOWN, LEAF(1, 0));
	assert_int_equal(forget(sim, "leaf1"), 0);
	assert_all_sound(sim, 5);
	sim_run(sim, LATER);
	assert_all_sound(sim, 5);
	power(LEAF(1, 0), sim_release);
	sim_run(sim, LATER);
	assert_all_sound(sim, 10);
	assert_int_equal(events_of(sim, EVENT_MOVED, ""), 0);
}

SCENE(a_replaced_leaf_does_not_come_back_when_its_heir_is_forgotten)
{
	add_uplink(sim);
	watch(sim, "");

	struct sim_port *far = LEAF(1, 6)->peer;
	struct sim_node *heir = sim_replace(LEAF(1, 0)->node, 6);

	sim_plug(HOST(5), &heir->port[6]);
	sim_run(sim, LATER);
	sim_plug(far, &heir->port[2]);
	sim_run(sim, LATER);
	power(heir->port, sim_hold);
	sim_run(sim, LATER);
	assert_int_equal(forget(sim, "leaf1"), 0);
	for (int i = 0; i < 2; i++) {
		sim_run(sim, LATER);
		assert_int_equal(links(sim), 6);
		restart_agent(sim, SEC);
	}
}

SCENE(forgetting_one_cable_leaves_the_other_faults_of_its_nodes)
{
	put_in_host(sim, 2, "gpu");
	put_in_host(sim, 5, "gpu");
	watch(sim, "");
	sim_pull(HOST(2));
	sim_pull(HOST(5));
	sim_run(sim, SOON);
	assert_int_equal(forget(sim, "leaf1:2"), 0);
	assert_only(HOST_DOWN, HOST(2));
	sim_plug(HOST(2), LEAF(0, 3));
	sim_run(sim, LATER);
	assert_all_sound(sim, 9);
}

SCENE(what_is_still_there_cannot_be_forgotten)
{
	put_in_host(sim, 2, "gpu");
	put_in_host(sim, 5, "gpu");
	sim_configure(sim, "local\ndiscover");
	assert_int_equal(forget(sim, "gpu"), -EAGAIN);
	watch(sim, "");
	sim_pull(HOST(5));
	sim_run(sim, SOON);
	assert_int_equal(forget(sim, "gpu"), -EBUSY);
	assert_int_equal(forget(sim, "leaf1"), -EBUSY);
	assert_int_equal(forget(sim, "leaf1:2::down"), -ENOENT);
	assert_only(DOWN, HOST(5));
	sim_pull(HOST(0));
	sim_notify(sim, EVENT_DOWN);
	sim_run(sim, SOON);
	assert_int_equal(forget(sim, "hca0:1"), -EBUSY);
	assert_int_equal(events_of(sim, EVENT_FORGOTTEN, ""), 0);
}

SCENE(an_adapter_that_was_taken_out_of_this_host_can_be_forgotten)
{
	struct sim_local *second = sim_attach(HOST(7));

	HOST(7)->may_be_reset = true;
	watch(sim, "");
	second->gone = true;
	sim_notify(sim, EVENT_CHANGE);
	sim_run(sim, SOON);
	assert_string_equal(open_causes(sim), "vanished");
	assert_int_equal(forget(sim, "hca1"), 0);
	sim_run(sim, SOON);
	assert_sound();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_leaf_is_replaced_once_however_its_cables_come_back),
		SCENE_TEST(a_replaced_switch_and_a_replaced_adapter_are_one_event_each),
		SCENE_TEST(an_adapter_is_replaced_together_with_its_switch),
		SCENE_TEST(a_replacement_may_get_its_name_late_or_never),
		SCENE_TEST(a_host_that_reboots_before_it_has_named_its_new_adapter_is_down_itself),
		SCENE_TEST(an_adapter_with_two_ports_is_replaced_once),
		SCENE_TEST(an_uplink_that_is_not_plugged_back_in_is_down_until_it_is),
		SCENE_TEST(a_rail_that_is_left_out_while_the_agent_is_stopped_is_down),
		SCENE_TEST(
			hosts_that_are_off_while_their_switch_is_replaced_stay_in_view_over_a_restart),
		SCENE_TEST(a_cable_that_is_left_out_is_down_though_another_has_its_port),
		SCENE_TEST(a_cable_that_goes_to_a_new_switch_beside_the_old_one_has_moved),
		SCENE_TEST(a_new_host_joins_once_whatever_its_adapters),
		SCENE_TEST(no_host_joins_when_the_agents_own_link_first_comes_up),
		SCENE_TEST(a_forgotten_host_stays_forgotten_until_it_is_plugged_in),
		SCENE_TEST(a_forgotten_leaf_takes_its_cables_along),
		SCENE_TEST(a_replaced_leaf_does_not_come_back_when_its_heir_is_forgotten),
		SCENE_TEST(forgetting_one_cable_leaves_the_other_faults_of_its_nodes),
		SCENE_TEST(what_is_still_there_cannot_be_forgotten),
		SCENE_TEST(an_adapter_that_was_taken_out_of_this_host_can_be_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
