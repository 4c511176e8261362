/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Findings from vendor readings. The readings go straight into the record, since it matters here
 * just when each is taken.
 */
#include "fabric/vendor_facts.h"
#include "verdict.h"

#define ALL "collect firmware\ncollect cable\ncollect phy\ncollect chassis"
#define ROUND (5 * MINUTE)
#define what(cause, port) finding_of(sim, CAUSE_##cause, port)->text[FINDING_WHAT]

static struct fabric *record(struct sim *sim)
{
	return (struct fabric *)monitor_fabric(sim->monitor);
}

/* The nodes refuse the agent's own queries, so the only readings are the test's. */
static void watch_by_hand(struct sim *sim)
{
	ARRAY_FOREACH(node, sim->nodes)
		(*node)->vendor.mode = VENDOR_REFUSING;
	watch(sim, ALL);
}

static struct module optic(float third_lane)
{
	return (struct module){ .kind = MODULE_OPTICAL,
				.serial = "FIRST",
				.temperature = 50,
				.voltage = 3.3f,
				.rx_power = { 1, 1, third_lane, 1, 0.01f },
				.rx_limits = { 0.1f, 3 } };
}

static void read_module(struct sim_port *port, struct module module)
{
	struct sim *sim = port->node->sim;

	fabric_set_module(record(sim), sim_record(port), &module, record(sim)->now);
	sim_run(sim, SOON);
}

static void read_chassis(struct sim_port *port, float degrees, float limit, uint16_t slow)
{
	struct sim *sim = port->node->sim;
	struct chassis chassis = {
		.temperature = degrees, .temperature_limit = limit, .fans = 0xf, .slow_fans = slow
	};

	fabric_set_chassis(record(sim), sim_record(port)->target, &chassis, record(sim)->now);
	sim_run(sim, 4 * MINUTE);
}

static void read_phy(struct sim_port *port, uint64_t errors)
{
	struct sim *sim = port->node->sim;
	usec_t now = record(sim)->now;
	struct phy_reading phy = { .milliseconds = (uint64_t)(now / MSEC) };

	phy.count[PHY_BITS] = (uint64_t)(usec_seconds(now) * HDR_BITS);
	phy.count[PHY_SYMBOL_ERRORS] = errors;
	fabric_set_phy(record(sim), sim_record(port), &phy, now);
	sim_run(sim, ROUND);
}

static void read_uptime(struct sim_port *port, usec_t uptime)
{
	struct sim *sim = port->node->sim;

	fabric_set_general_info(record(sim), sim_record(port)->target,
				&(struct general_info){ .uptime = (uint32_t)(uptime / SEC) },
				record(sim)->now);
	sim_run(sim, SOON);
}

static void drop_twice(struct sim_port *port)
{
	for (unsigned i = 0; i < 2; i++) {
		bounce(port, SEC);
		sim_run(port->node->sim, 2 * MINUTE);
	}
}

SCENE(weak_light_is_a_finding_until_it_is_well_inside_the_limit)
{
	watch_by_hand(sim);
	read_module(HOST(5), optic(0.101f));
	assert_never_any();
	read_module(HOST(5), optic(0.05f));
	assert_only(MODULE, HOST(5));
	assert_has(what(MODULE, HOST(5)), "received light on lane 2 at");
	assert_has(what(MODULE, HOST(5)), "is 0.05 mW, below the module's limit of 0.1 mW");
	read_module(HOST(5), optic(0.105f));
	assert_only(MODULE, HOST(5));
	read_module(HOST(5), optic(0.12f));
	assert_sound();
}

SCENE(each_other_gauge_is_held_to_its_own_limits)
{
	static const char *const names[] = { "sent light on lane 1", "laser bias on lane 3",
					     "module temperature", "module voltage" };
	struct module modules[] = { optic(1), optic(1), optic(1), optic(1) };

	modules[0].tx_power[1] = 4;
	modules[0].tx_limits = (struct alarm_limits){ 0.2f, 3 };
	modules[1].bias[3] = 15;
	modules[1].bias_limits = (struct alarm_limits){ 2, 12 };
	modules[2].temperature_limits = (struct alarm_limits){ -5, 45 };
	modules[3].voltage_limits = (struct alarm_limits){ 3.4f, 3.6f };
	watch_by_hand(sim);
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		read_module(HOST(5), modules[i]);
		assert_only(MODULE, HOST(5));
		assert_has(what(MODULE, HOST(5)), names[i]);
		read_module(HOST(5), optic(1));
		assert_sound();
	}
}

SCENE(unknown_limits_and_unused_lanes_raise_nothing)
{
	struct module unlimited = optic(0.05f);

	unlimited.rx_limits = (struct alarm_limits){ 0 };
	watch_by_hand(sim);
	read_module(HOST(5), unlimited);
	read_module(HOST(6), optic(0));
	assert_never_any();
}

SCENE(light_that_fades_as_the_link_falls_is_no_finding)
{
	struct module dim = optic(0.05f);

	watch_by_hand(sim);
	sim_hold(LEAF(1, 2));
	fabric_set_module(record(sim), sim_record(LEAF(1, 2)), &dim, record(sim)->now);
	sim_run(sim, SEC);
	sim_release(LEAF(1, 2));
	sim_run(sim, ROUND);
	assert_null(sim_finding(sim, CAUSE_MODULE, LEAF(1, 2)));
}

SCENE(findings_outlast_old_readings_and_a_restart_but_not_the_config)
{
	watch_by_hand(sim);
	read_module(HOST(5), optic(0.05f));
	read_chassis(SPINE(1), 110, 105, 0);
	sim_run(sim, HOUR);
	restart_agent(sim, SEC);
	sim_run(sim, ROUND);
	assert_string_equal(open_causes(sim), "hot module");
	watch(sim, "");
	sim_run(sim, SOON);
	assert_sound();
}

SCENE(a_switch_is_hot_or_has_a_slow_fan_by_its_own_limits)
{
	watch_by_hand(sim);
	read_chassis(SPINE(1), 110, 0, 0);
	read_chassis(SPINE(1), 105, 105, 0);
	assert_never_any();
	read_chassis(SPINE(1), 106, 105, 0xa);
	assert_string_equal(open_causes(sim), "hot fan");
	assert_has(what(FAN, SPINE(0)), "fan 1, fan 3");
	read_chassis(SPINE(1), 102, 105, 0);
	assert_string_equal(open_causes(sim), "hot fan");
	read_chassis(SPINE(1), 99, 105, 0);
	assert_only(FAN, SPINE(0));
	read_chassis(SPINE(1), 99, 105, 0);
	assert_sound();
}

/* 1e-14 of two hours at 200 Gb/s is 14.4 bits. */
SCENE(an_error_that_both_counters_show_is_one)
{
	watch_by_hand(sim);
	read_phy(HOST(5), 9000);
	sim_count(HOST(5), C_ERR_SYM, 14);
	read_phy(HOST(5), 9014);
	assert_never_any();
	read_phy(HOST(5), 9020);
	assert_only(ERRORS, HOST(5));
	assert_has(what(ERRORS, HOST(5)), "20 symbol errors");
	assert_has(what(ERRORS, HOST(5)), "bit error rate 1.0e-13");
	sim_run(sim, 2 * HOUR);
	assert_sound();
}

SCENE(bit_errors_of_training_do_not_count)
{
	watch_by_hand(sim);
	read_phy(HOST(5), 0);
	bounce(HOST(5), SEC);
	sim_run(sim, SOON);
	read_phy(HOST(5), 9000);
	assert_null(sim_finding(sim, CAUSE_ERRORS, HOST(5)));
}

SCENE(a_new_cable_is_one_event_and_ends_the_findings_of_the_old)
{
	struct module other = optic(1);

	strcpy(other.serial, "SECOND");
	watch_by_hand(sim);
	read_module(LEAF(1, 2), optic(1));
	sim_count(HOST(5), C_ERR_RCV, 50);
	read_module(HOST(5), optic(0.05f));
	drop_twice(HOST(5));
	assert_string_equal(open_causes(sim), "flapping errors module");
	read_module(HOST(5), other);
	assert_sound();
	read_module(LEAF(1, 2), other);
	assert_int_equal(events_of(sim, EVENT_REPLACED, ""), 1);
}

SCENE(only_a_short_uptime_explains_drops)
{
	watch_by_hand(sim);
	read_uptime(HOST(5), DAY);
	drop_twice(HOST(5));
	read_uptime(HOST(5), DAY + ROUND);
	assert_only(FLAPPING, HOST(5));
	read_uptime(HOST(5), ROUND);
	assert_sound();
	assert_int_equal(events_of(sim, EVENT_RESTARTED, ""), 1);
}

SCENE(faults_of_the_model_are_found_through_its_replies)
{
	struct sim_module *module = &HOST(5)->vendor.module;
	struct sim_vendor_node *spine = &SPINE(0)->node->vendor;

	watch(sim, ALL);
	sim_run(sim, HOUR);
	assert_never_any();
	module->rx_power[1] = module->rx_limits.low / 2;
	spine->temperature = spine->temperature_limit + 8;
	spine->slow_fans = spine->fans;
	sim_run(sim, HOUR);
	assert_string_equal(open_causes(sim), "hot fan module");
	assert_has(what(MODULE, HOST(5)), "lane 1");
}

SCENE(each_port_of_a_shared_module_is_judged_by_its_own_lanes)
{
	sim_share_module(LEAF(1, 1), LEAF(1, 2));
	LEAF(1, 1)->vendor.module.rx_power[6] = 40;
	watch(sim, ALL);
	sim_run(sim, 2 * ROUND);
	assert_only(MODULE, LEAF(1, 2));
	assert_has(what(MODULE, LEAF(1, 2)), "lane 2");
	LEAF(1, 1)->node->vendor.hides_lanes = true;
	sim_run(sim, 2 * ROUND);
	assert_only(MODULE, LEAF(1, 2));
}

SCENE(lanes_that_may_be_another_ports_are_not_judged)
{
	sim_share_module(LEAF(1, 1), LEAF(1, 2));
	LEAF(1, 1)->vendor.module.rx_power[1] = 40;
	LEAF(1, 1)->node->vendor.hides_lanes = true;
	watch(sim, ALL);
	sim_run(sim, 2 * ROUND);
	assert_never_any();
	assert_has(sim->log, "PMLP");
}

SCENE(a_round_of_over_an_hour_counts_unless_the_link_trained_in_it)
{
	watch_by_hand(sim);
	read_phy(HOST(5), 0);
	read_phy(HOST(6), 0);
	bounce(HOST(6), SEC);
	sim_run(sim, SOON);
	read_uptime(HOST(6), DAY);
	read_uptime(HOST(6), SOON);
	sim_run(sim, 90 * MINUTE);
	read_phy(HOST(5), 9000);
	read_phy(HOST(6), 9000);
	assert_only(ERRORS, HOST(5));
}

static void drop_with_intent(struct sim_port *port, uint8_t intent)
{
	port->vendor.down_intent = port->peer->vendor.down_intent = intent;
	sim_run(port->node->sim, 3 * SEC);
	bounce(port, SEC);
	sim_run(port->node->sim, 2 * ROUND - 4 * SEC);
}

SCENE(three_intended_drops_in_a_day_are_excused_across_a_restart)
{
	watch(sim, ALL);
	drop_with_intent(HOST(5), 2);
	for (unsigned i = 0; i < 3; i++)
		drop_with_intent(HOST(5), 1);
	assert_null(sim_finding(sim, CAUSE_FLAPPING, HOST(5)));
	assert_int_equal(events_of(sim, EVENT_INTENDED, "host5"), 3);
	assert_int_equal(counts_in_history(sim).drops, 1);
	restart_agent(sim, SEC);
	sim_run(sim, ROUND);
	drop_with_intent(HOST(5), 1);
	assert_only(FLAPPING, HOST(5));
}

SCENE(a_late_word_of_intent_withdraws_the_finding_but_excuses_one_drop)
{
	struct link_down intended = { .reason = 17, .intended = true };

	watch_by_hand(sim);
	drop_twice(HOST(5));
	assert_only(FLAPPING, HOST(5));
	for (unsigned i = 0; i < 2; i++) {
		fabric_set_link_down(record(sim), sim_record(i ? LEAF(1, 2) : HOST(5)), &intended,
				     record(sim)->now);
		sim_run(sim, SOON);
		assert_sound();
	}
	assert_int_equal(events_of(sim, EVENT_INTENDED, ""), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(weak_light_is_a_finding_until_it_is_well_inside_the_limit),
		SCENE_TEST(each_other_gauge_is_held_to_its_own_limits),
		SCENE_TEST(unknown_limits_and_unused_lanes_raise_nothing),
		SCENE_TEST(light_that_fades_as_the_link_falls_is_no_finding),
		SCENE_TEST(findings_outlast_old_readings_and_a_restart_but_not_the_config),
		SCENE_TEST(a_switch_is_hot_or_has_a_slow_fan_by_its_own_limits),
		SCENE_TEST(an_error_that_both_counters_show_is_one),
		SCENE_TEST(bit_errors_of_training_do_not_count),
		SCENE_TEST(a_new_cable_is_one_event_and_ends_the_findings_of_the_old),
		SCENE_TEST(only_a_short_uptime_explains_drops),
		SCENE_TEST(faults_of_the_model_are_found_through_its_replies),
		SCENE_TEST(each_port_of_a_shared_module_is_judged_by_its_own_lanes),
		SCENE_TEST(lanes_that_may_be_another_ports_are_not_judged),
		SCENE_TEST(a_round_of_over_an_hour_counts_unless_the_link_trained_in_it),
		SCENE_TEST(three_intended_drops_in_a_day_are_excused_across_a_restart),
		SCENE_TEST(a_late_word_of_intent_withdraws_the_finding_but_excuses_one_drop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
