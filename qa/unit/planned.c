/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings from a cabling plan. The plan is the model's own cabling, before a test disturbs it. */
#include "verdict.h"

/* A host's first adapter has come, and its others have had their time. */
#define BOOTED (3 * MINUTE)

static void write_end(FILE *out, struct sim_port *port, bool with_guid)
{
	fprintf(out, "%s,%u,", port->node->description, port->number);
	if (with_guid)
		fprintf(out, "0x%016" PRIx64, sim_end(port)->guid);
}

static void draw_plan(struct sim *sim, bool with_guids, unsigned megabits)
{
	static char text[4096];
	FILE *out = fmemopen(text, sizeof(text), "w");

	fputs("StartDevice,StartPort,StartGUID,EndDevice,EndPort,EndGUID,Speed\n", out);
	ARRAY_FOREACH(node, sim->nodes) {
		SIM_FOREACH_PORT(port, *node) {
			if (!port->peer || port->peer->node->guid > (*node)->guid)
				continue;
			write_end(out, port, with_guids);
			fputc(',', out);
			write_end(out, port->peer, with_guids);
			fprintf(out, ",%u\n", port->peer == HOST(5) ? megabits : 200000);
		}
	}
	fclose(out);
	sim->plan = text;
}

static void plan_by_name(struct sim *sim)
{
	draw_plan(sim, false, 200000);
}

static void follow_plan(struct sim *sim, const char *lines)
{
	char *text = mem_format("plan file\n%s", lines);

	watch(sim, text);
	free(text);
	sim_run(sim, SOON);
}

/* The only open finding, which must have this cause and subject. */
static const struct finding *only(struct sim *sim, const char *cause, const char *subject)
{
	const struct finding *finding;

	assert_string_equal(open_causes(sim), cause);
	for (size_t i = 0; !(finding = findings_at(sim_ledger(sim), i))->open;)
		i++;
	assert_string_equal(finding->text[FINDING_SUBJECT], subject);
	return finding;
}

static void make_gpu(struct sim *sim)
{
	put_in_host(sim, 2, "gpu");
	put_in_host(sim, 5, "gpu");
	put_in_host(sim, 6, "gpu");
}

SCENE(planned_cables_that_fall_are_left_to_the_other_rules)
{
	make_gpu(sim);
	plan_by_name(sim);
	follow_plan(sim, "");
	assert_int_equal(unjudged(sim), 0);
	assert_never_any();
	sim_hold(HOST(5));
	sim_run(sim, 2 * SOON);
	assert_only(DOWN, HOST(5));
	restart_agent(sim, SEC);
	sim_run(sim, 2 * SOON);
	assert_only(DOWN, HOST(5));
	power(LEAF(1, 0), sim_hold);
	sim_run(sim, 2 * SOON);
	assert_string_equal(causes_of(sim, false), "switch_down down");
}

SCENE(a_plan_that_names_interfaces_opens_no_finding)
{
	make_gpu(sim);
	sim->plan = "A-Node,A-Port,Z-Node,Z-Port\nGPU,ib0,leaf1,2\nGPU,ibp24s0,leaf1,3\n";
	follow_plan(sim, "");
	sim_run(sim, BOOTED);
	assert_never_any();
	assert_int_equal(wide_doubts_of(sim), 0);
}

SCENE(a_label_that_fits_no_port_is_a_doubt_and_no_finding)
{
	make_gpu(sim);
	sim->plan = "A-Node,A-Port,Z-Node,Z-Port\ngpu,mlx5_5,leaf1,J2\n";
	follow_plan(sim, "");
	assert_never_any();
	assert_int_equal(wide_doubts_of(sim), BIT(WIDE_DOUBT_PLAN_UNUSABLE));
}

SCENE(an_adapter_that_names_no_host_is_a_doubt_and_no_finding)
{
	sim_plug(&sim_add(sim, NODE_CA, 1, "MT4129 ConnectX7 Mellanox Technologies")->port[1],
		 LEAF(1, 6));
	sim->plan = "A-Node,A-Port,Z-Node,Z-Port\ngpu,mlx5_0,leaf1,6\n";
	follow_plan(sim, "");
	sim_run(sim, 30 * MINUTE);
	assert_never_any();
	assert_int_equal(wide_doubts_of(sim), BIT(WIDE_DOUBT_PLAN_PENDING));
}

SCENE(a_cable_that_was_dead_on_arrival_is_missing_until_it_comes_up)
{
	make_gpu(sim);
	plan_by_name(sim);
	sim_hold(HOST(5));
	watch(sim, "");
	assert_int_equal(unjudged(sim), 0);
	sim_configure(sim, "local\ndiscover\nplan file");
	sim_run(sim, 15 * SEC);
	assert_int_equal(wide_doubts_of(sim), BIT(WIDE_DOUBT_PLAN_PENDING));
	sim_run(sim, SOON);
	assert_int_equal(only(sim, "missing", "leaf1:2")->severity, SEVERITY_CRITICAL);
	assert_has(only(sim, "missing", "leaf1:2")->text[FINDING_WHAT], "mlx5_5");
	assert_int_equal(judge_ack(monitor_judge(sim->monitor), sim->now, "gpu", 0, NULL), 0);
	restart_agent(sim, MINUTE);
	sim_run(sim, 2 * SOON);
	assert_true(only(sim, "missing", "leaf1:2")->acknowledged);
	assert_int_equal(only(sim, "missing", "leaf1:2")->episodes, 1);
	assert_int_equal(monitor_clear(sim->monitor, sim->now, "leaf1:2", NULL), 0);
	sim_run(sim, SOON);
	assert_int_equal(only(sim, "missing", "leaf1:2")->episodes, 2);
	sim_release(HOST(5));
	sim_run(sim, SOON);
	assert_sound();
	assert_int_equal(unjudged(sim), 0);
}

SCENE(a_host_that_is_off_from_the_start_is_one_finding_also_while_it_boots)
{
	make_gpu(sim);
	plan_by_name(sim);
	sim_hold(HOST(2));
	sim_hold(HOST(5));
	sim_hold(HOST(6));
	follow_plan(sim, "");
	assert_int_equal(only(sim, "missing", "gpu")->severity, SEVERITY_WARNING);
	assert_has(only(sim, "missing", "gpu")->text[FINDING_ABSORBED], "leaf1:3 - missing");
	assert_int_equal(
		judge_standing(monitor_judge(sim->monitor), sim_record(LEAF(1, 3))->index).is,
		STANDING_SICK);
	sim_release(HOST(2));
	sim_run(sim, 90 * SEC);
	sim_release(HOST(5));
	assert_string_equal(causes_of(sim, false), "missing");
	sim_run(sim, BOOTED);
	only(sim, "missing", "leaf1:3");
}

SCENE(a_switch_that_is_off_from_the_start_is_one_finding)
{
	plan_by_name(sim);
	power(LEAF(1, 0), sim_hold);
	follow_plan(sim, "");
	assert_int_equal(only(sim, "missing", "leaf1")->severity, SEVERITY_CRITICAL);
	power(LEAF(1, 0), sim_release);
	sim_run(sim, BOOTED);
	assert_sound();
	assert_string_equal(causes_of(sim, false), "missing");
}

SCENE(a_swap_is_one_finding_that_outlasts_a_reboot)
{
	plan_by_name(sim);
	sim_plug(HOST(2), LEAF(1, 2));
	sim_plug(HOST(5), LEAF(0, 3));
	follow_plan(sim, "");
	assert_has(only(sim, "miswired", "leaf0:3")->text[FINDING_ABSORBED], "leaf1:2 host2:1");
	bounce(HOST(5), BOOTED);
	sim_run(sim, SOON);
	assert_int_equal(only(sim, "miswired", "leaf0:3")->episodes, 1);
	sim_plug(HOST(2), LEAF(0, 3));
	sim_plug(HOST(5), LEAF(1, 2));
	sim_run(sim, SOON);
	assert_sound();
}

SCENE(a_replaced_adapter_is_no_difference)
{
	draw_plan(sim, true, 200000);
	follow_plan(sim, "");
	sim_plug(&sim_add(sim, NODE_CA, 1, "host5")->port[1], LEAF(1, 2));
	sim_run(sim, BOOTED);
	assert_null(strstr(causes_of(sim, false), "mis"));
}

SCENE(a_cable_that_is_not_planned_is_a_note_until_the_plan_goes)
{
	plan_by_name(sim);
	sim_plug(&sim_add(sim, NODE_CA, 1, "guest")->port[1], LEAF(1, 6));
	follow_plan(sim, "");
	assert_int_equal(only(sim, "unexpected", "leaf1:6")->severity, SEVERITY_NOTE);
	assert_int_equal(unjudged(sim), 0);
	sim_configure(sim, "local\ndiscover");
	sim_run(sim, SOON);
	assert_sound();
}

SCENE(a_link_below_the_plans_speed_is_degraded_unless_that_is_expected)
{
	draw_plan(sim, false, 400000);
	follow_plan(sim, "");
	assert_has(only(sim, "degraded", "leaf1:2")->text[FINDING_WHAT], "200 Gb/s, 50%");
	sim_hold(HOST(6));
	sim_kill(sim);
	follow_plan(sim, "expect host5 200\nexpect leaf1:3 down");
	assert_sound();
}

SCENE(each_missing_cable_is_reported_by_one_shard)
{
	unsigned reports = 0;

	plan_by_name(sim);
	sim_hold(HOST(5));
	for (unsigned shard = 0; shard < 2; shard++) {
		follow_plan(sim, shard ? "shard 2/2" : "shard 1/2");
		reports += !strcmp(open_causes(sim), "missing");
	}
	assert_int_equal(reports, 1);
}

SCENE(a_plan_that_is_unreadable_or_matches_nothing_is_never_healthy)
{
	follow_plan(sim, "");
	assert_int_equal(wide_doubts_of(sim), BIT(WIDE_DOUBT_PLAN_UNUSABLE));
	sim->plan = "StartDevice,StartPort,EndDevice,EndPort\nother,1,another,1\n";
	follow_plan(sim, "");
	assert_int_equal(wide_doubts_of(sim), BIT(WIDE_DOUBT_PLAN_UNUSABLE));
	assert_never_any();
	bounce(HOST(5), SOON);
	sim_run(sim, SOON);
	assert_has(sim->log, "matches no node");
	assert_null(strstr(strstr(sim->log, "matches no node") + 1, "matches no node"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(planned_cables_that_fall_are_left_to_the_other_rules),
		SCENE_TEST(a_plan_that_names_interfaces_opens_no_finding),
		SCENE_TEST(a_label_that_fits_no_port_is_a_doubt_and_no_finding),
		SCENE_TEST(an_adapter_that_names_no_host_is_a_doubt_and_no_finding),
		SCENE_TEST(a_cable_that_was_dead_on_arrival_is_missing_until_it_comes_up),
		SCENE_TEST(a_host_that_is_off_from_the_start_is_one_finding_also_while_it_boots),
		SCENE_TEST(a_switch_that_is_off_from_the_start_is_one_finding),
		SCENE_TEST(a_swap_is_one_finding_that_outlasts_a_reboot),
		SCENE_TEST(a_replaced_adapter_is_no_difference),
		SCENE_TEST(a_cable_that_is_not_planned_is_a_note_until_the_plan_goes),
		SCENE_TEST(a_link_below_the_plans_speed_is_degraded_unless_that_is_expected),
		SCENE_TEST(each_missing_cable_is_reported_by_one_shard),
		SCENE_TEST(a_plan_that_is_unreadable_or_matches_nothing_is_never_healthy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
