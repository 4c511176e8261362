/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A fabric too large or too slow for its interval has older values, and never none. */
#include "scene.h"

/* The agent's documented limit for background SMPs. */
#define SMPS_A_SECOND 2000

static int begin(void **state)
{
	struct sim *sim = *state = sim_create(1);

	sim->unchecked = true;
	return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, scene_end)

static void list_all(struct sim *sim, const char *lines)
{
	char *text;
	size_t length;
	FILE *file = open_memstream(&text, &length);

	fprintf(file, "%s\n", lines);
	ARRAY_FOREACH(node, sim->nodes)
		SIM_FOREACH_PORT(port, *node)
			if (port->peer && port != HOST(0))
				fprintf(file, "%s:%u %#" PRIx64 " %u via hca0:1\n",
					(*node)->description, port->number, sim_end(port)->guid,
					port->number);
	fclose(file);
	sim_configure(sim, text);
	free(text);
}

static const struct cadence *cadence_of(const struct sim *sim)
{
	return &monitor_fabric(sim->monitor)->cadence;
}

/* By the rules of a fetch that is served from the sweep. */
static unsigned ports_without_values(struct sim *sim)
{
	const struct fabric *fabric = monitor_fabric(sim->monitor);
	unsigned count = 0;

	ARRAY_FOREACH(node, sim->nodes) {
		SIM_FOREACH_PORT(port, *node) {
			const struct port *record = sim_record(port);

			if (!port->peer || port == HOST(0))
				continue;
			count += !record ||
				 sim->now - record->read_at[GROUP_TRAFFIC] >
					 2 * fabric->cadence.interval ||
				 sim->now - record->read_at[GROUP_ERRORS] >
					 2 * fabric->cadence.interval ||
				 (record->roles & ROLE_LISTED &&
				  sim->now - record->read_at[GROUP_LINK] >
					  fabric->cadence.link_lifetime);
		}
	}
	return count;
}

static void expect_values_for(struct sim *sim, usec_t duration)
{
	for (usec_t end = sim->now + duration; sim->now < end;
	     sim_run(sim, cadence_of(sim)->interval / 7))
		assert_int_equal(ports_without_values(sim), 0);
}

static unsigned times_logged(const struct sim *sim, const char *text)
{
	unsigned count = 0;

	for (const char *at = sim->log; (at = strstr(at, text)); at++)
		count++;
	return count;
}

SCENE(sixteen_thousand_listed_ports_keep_the_default_interval)
{
	sim_add_tree(sim, 128, 16, 48);
	list_all(sim, "");
	sim_run(sim, 10 * SEC);
	expect_values_for(sim, 25 * SEC);
	assert_int_equal(cadence_of(sim)->interval, 10 * SEC);
	assert_string_equal(sim->log, "");
}

SCENE(a_link_that_retrains_does_not_wait_for_its_turn)
{
	sim_add_tree(sim, 16, 16, 32);
	list_all(sim, "interval 800ms\nreset never");
	sim_run(sim, 20 * SEC);
	assert_int_equal(cadence_of(sim)->interval, 800 * MSEC);
	assert_in_range(cadence_of(sim)->link_turns, 3, 6);

	/* Their switches' turns differ. The last eight cannot tell that they fell. */
	for (unsigned leaf = 0; leaf < 16; leaf++) {
		struct sim_port *port = &sim->nodes.at[16 * 32 + leaf]->port[33];

		if (leaf >= 8) {
			sim_count(port, C_LINK_DOWNED, sim_narrow_max(C_LINK_DOWNED));
			sim_count(port->peer, C_LINK_DOWNED, sim_narrow_max(C_LINK_DOWNED));
		}
	}
	for (unsigned leaf = 0; leaf < 16; leaf++) {
		struct sim_port *port = &sim->nodes.at[16 * 32 + leaf]->port[33],
				*peer = port->peer;

		sim_run(sim, 2 * SEC);
		sim_pull(port);
		port->bad_lane = true;
		sim_plug(port, peer);
		sim_run(sim, SEC);
		assert_int_equal(sim_record(port)->link.lanes, 1);
	}
}

SCENE(too_many_nodes_stretch_the_interval_until_they_go)
{
	sim_add_tree(sim, 32, 2, 32);
	list_all(sim, "interval 200ms");
	sim_run(sim, 2 * SEC);
	expect_values_for(sim, 10 * SEC);

	uint64_t sent = sim->sent[MAD_SMP];

	expect_values_for(sim, 10 * SEC);
	assert_in_range(sim->sent[MAD_SMP] - sent, 1, 10 * SMPS_A_SECOND);
	/* Each node costs an SMP. */
	assert_in_range(cadence_of(sim)->interval, sim->nodes.count * SEC / SMPS_A_SECOND, 2 * SEC);
	assert_int_equal(judge_count_links(monitor_judge(sim->monitor)).unread, 0);
	assert_int_equal(sim->log_lines, 1);
	assert_non_null(strstr(sim->log, "an interval of 0.2 s is too short for 1057 nodes"));

	sim_configure(sim, "local\ninterval 200ms");
	sim_run(sim, 10 * SEC);
	assert_int_equal(cadence_of(sim)->interval, 200 * MSEC);
	assert_string_equal(sim->last_log, "ports are read every 0.2 s again");
}

SCENE(slow_answers_stretch_the_interval_until_they_are_quick)
{
	sim_add_tree(sim, 8, 2, 32);
	sim_configure(sim, "discover");
	sim_run(sim, 20 * SEC);
	/* With four SMPs in flight, the identity checks alone take 13 s. */
	sim->round_trip = 200 * MSEC;
	expect_values_for(sim, 10 * MINUTE);
	assert_in_range(cadence_of(sim)->interval, 13 * SEC, 45 * SEC);
	assert_int_equal(times_logged(sim, "as slowly as they answer"), 1);

	sim->round_trip = 50;
	expect_values_for(sim, 30 * MINUTE);
	assert_int_equal(cadence_of(sim)->interval, 10 * SEC);
	assert_string_equal(sim->last_log, "ports are read every 10 s again");
}

SCENE(one_slow_moment_stretches_the_interval_only_briefly)
{
	sim_add_tree(sim, 8, 2, 32);
	sim_configure(sim, "discover");
	sim_run(sim, 20 * SEC);
	sim->round_trip = 200 * MSEC;
	for (unsigned i = 0; i < 60 && cadence_of(sim)->interval == 10 * SEC; i++)
		expect_values_for(sim, SEC);
	assert_true(cadence_of(sim)->interval > 10 * SEC);
	sim->round_trip = 50;
	expect_values_for(sim, 2 * MINUTE);
	assert_int_equal(cadence_of(sim)->interval, 10 * SEC);
}

/* The judge's patience goes by the interval, and must not grow just when it is needed. */
SCENE(nodes_that_fall_silent_stretch_nothing)
{
	sim_add_tree(sim, 32, 2, 32);
	sim_configure(sim, "discover");
	sim_run(sim, 20 * SEC);
	for (unsigned host = 2; host < 32 * 32; host++)
		sim->nodes.at[host]->silent = true;
	for (unsigned second = 0; second < 90; second++) {
		sim_run(sim, SEC);
		assert_int_equal(cadence_of(sim)->interval, 10 * SEC);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(sixteen_thousand_listed_ports_keep_the_default_interval),
		TEST(a_link_that_retrains_does_not_wait_for_its_turn),
		TEST(too_many_nodes_stretch_the_interval_until_they_go),
		TEST(slow_answers_stretch_the_interval_until_they_are_quick),
		TEST(one_slow_moment_stretches_the_interval_only_briefly),
		TEST(nodes_that_fall_silent_stretch_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
