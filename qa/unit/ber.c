/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The finding `ber`: bit errors that the link still mends. */
#include <math.h>

#include "verdict.h"

#define NDR_BITS 4e11
#define ROUND (5 * MINUTE)
#define what(port) finding_of(sim, CAUSE_BER, port)->text[FINDING_WHAT]

static void watch_at(struct sim *sim, enum speed speed, const char *lines)
{
	ARRAY_FOREACH(node, sim->nodes) {
		(*node)->pm_caps |= PM_RS_FEC;
		SIM_FOREACH_PORT(port, *node)
			sim_train(port, 4, (uint8_t)speed, true);
	}
	watch(sim, lines);
}

/* Each effective error is also one uncorrectable block. */
static void receive(struct sim_port *port, double raw, double effective, usec_t time)
{
	struct sim_phy *phy = &port->vendor.phy;
	double bits = NDR_BITS * 10, owed = 0;

	for (; time > 0; time -= 10 * SEC) {
		uint64_t errors = (uint64_t)(owed += bits * effective);

		owed -= (double)errors;
		phy->bits += (uint64_t)bits;
		phy->raw_errors[0] += (uint64_t)(bits * raw);
		phy->effective_errors += errors;
		sim_count(port, C_FEC_UNCORR_BLOCK, errors);
		sim_run(port->node->sim, 10 * SEC);
	}
}

SCENE(the_worst_port_of_a_real_cluster_is_found_until_it_loses_data)
{
	watch_at(sim, SPEED_NDR, "collect phy");
	receive(HOST(5), 5e-4, 5e-8, 2 * ROUND);
	assert_only(BER, HOST(5));
	assert_has(what(HOST(5)), "effective bit error rate at host5");
	assert_has(what(HOST(5)), "e-08");
	assert_int_equal(finding_of(sim, CAUSE_BER, HOST(5))->severity, SEVERITY_WARNING);
	assert_false(causes[CAUSE_BER].flags & DRAINS);
	sim_count(HOST(5), C_ERR_RCV, 50);
	receive(HOST(5), 5e-4, 5e-8, ROUND);
	assert_only(ERRORS, HOST(5));
}

SCENE(a_raw_rate_closes_only_well_below_its_limit)
{
	watch_at(sim, SPEED_NDR, "collect phy\nlimit ber-raw 1e-6");
	receive(HOST(5), 5e-7, 0, 2 * HOUR);
	assert_never_any();
	receive(HOST(5), 4e-6, 0, HOUR);
	assert_has(what(HOST(5)), "raw bit error rate");
	receive(HOST(5), 5e-7, 0, 140 * MINUTE);
	assert_only(BER, HOST(5));
	assert_has(what(HOST(5)), "still near the limit of 1e-06");
	receive(HOST(5), 4e-9, 0, 140 * MINUTE);
	assert_sound();
	assert_int_equal(finding_of(sim, CAUSE_BER, HOST(5))->episodes, 1);
}

SCENE(neither_one_burst_nor_training_is_a_rate)
{
	watch_at(sim, SPEED_NDR, "collect phy fec");
	receive(HOST(5), 0, 0, ROUND);
	receive(HOST(5), 0, 1e-10, 10 * SEC);
	receive(HOST(5), 0, 0, 2 * ROUND);
	bounce(HOST(5), SEC);
	receive(HOST(5), 1e-2, 1e-6, 10 * SEC);
	receive(HOST(5), 0, 0, 3 * ROUND);
	assert_null(sim_finding(sim, CAUSE_BER, HOST(5)));
}

/* Neither half alone has the 1,440 errors that the limit allows in an hour. */
SCENE(evidence_and_finding_outlast_a_restart_and_silence_but_not_the_config)
{
	watch_at(sim, SPEED_NDR, "collect phy");
	receive(HOST(5), 0, 2e-12, 28 * MINUTE);
	assert_never_any();
	restart_agent(sim, SEC);
	receive(HOST(5), 0, 2e-12, 28 * MINUTE);
	assert_only(BER, HOST(5));
	HOST(5)->node->vendor.mode = VENDOR_REFUSING;
	restart_agent(sim, SEC);
	sim_run(sim, 3 * HOUR);
	assert_only(BER, HOST(5));
	watch(sim, "");
	assert_sound();
}

SCENE(uncorrectable_blocks_are_a_ratio_where_they_are_sent_again)
{
	watch_at(sim, SPEED_NDR, "collect fec");
	receive(HOST(5), 0, 5e-13, 70 * MINUTE);
	assert_never_any();
	receive(HOST(5), 0, 1e-11, ROUND);
	assert_only(BER, HOST(5));
	assert_has(what(HOST(5)), "uncorrectable FEC blocks");
	restart_agent(sim, SEC);
	sim_run(sim, ROUND);
	assert_only(BER, HOST(5));
	sim_run(sim, HOUR);
	assert_sound();
}

SCENE(uncorrectable_blocks_are_errors_on_an_older_link)
{
	watch_at(sim, SPEED_EDR, "collect fec");
	receive(HOST(5), 0, 1e-12, MINUTE);
	assert_open(ERRORS, HOST(5));
}

/* --- A real NDR cluster, of which it is known how many ports reach each of a few rates */

#define PORTS 30458U

static const struct known_rank {
	double rank, rate;
} raw_ranks[] = { { 1, 5e-4 }, { 4, 4e-4 }, { PORTS / 2.0, 4e-9 }, { PORTS, 1e-12 } },
  effective_ranks[] = {
	  { 1, 5e-8 }, { 39, 1e-12 }, { 83, 1e-13 }, { 635, 1e-14 }, { PORTS, 1e-18 }
  };

/* Between two known ranks, the rates follow a power law. */
static double rate_at(const struct known_rank *known, double rank)
{
	while (known[1].rank < rank)
		known++;
	return known->rate * pow(known[1].rate / known->rate,
				 log(rank / known->rank) / log(known[1].rank / known->rank));
}

static uint32_t count_ports(UNUSED void *context)
{
	return PORTS;
}

static void look(void *context, uint32_t port, struct port_view *view)
{
	*view = (struct port_view){ .guid = port + 1,
				    .number = 1,
				    .peer = NO_PORT,
				    .role = PORT_NAMED,
				    .state = STATE_ACTIVE,
				    .reach = REACH_ANSWERS,
				    .heard_at = *(usec_t *)context,
				    .counted = true,
				    .lanes = 4,
				    .megabits = 400000 };
}

static void name(UNUSED void *context, uint32_t port, struct port_names *names)
{
	snprintf(names->port, sizeof(names->port), "port%u", port);
}

static bool collects(UNUSED void *context, UNUSED const struct finding *finding)
{
	return true;
}

/* No port is taken to be bad in both ways, which names the most. */
static void the_defaults_name_about_one_port_in_a_thousand(UNUSED void **state)
{
	usec_t now = DAY, round = 30 * MINUTE;
	struct judge *judge = judge_create(
		&(struct judge_source){ &now, count_ports, look, name, .collects = collects }, now);
	double bits = NDR_BITS * usec_seconds(round);
	unsigned named = 0;

	judge_configure(judge, &(struct judge_settings){ LIMITS_DEFAULT, 10 * SEC, DAY });
	for (unsigned rounds = 0; rounds < 5; rounds++) {
		now += round;
		for (uint32_t port = 0; port < PORTS; port++)
			judge_count_bits(
				judge, now, port,
				&(struct bit_rises){
					now - round,
					now,
					(uint64_t)bits,
					0,
					{ (uint64_t)(bits * rate_at(raw_ranks, PORTS - port)),
					  (uint64_t)(bits *
						     rate_at(effective_ranks, port + 1)) } });
		judge_run(judge, now + MINUTE);
	}
	for (const struct finding *finding; (finding = findings_at(judge_findings(judge), named));
	     named++)
		assert_true(finding->open && finding->cause == CAUSE_BER);
	/* The 39 and the 4, of which the last of each is just at its limit. */
	assert_in_range(named, 41, 43);
	judge_destroy(judge);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(the_worst_port_of_a_real_cluster_is_found_until_it_loses_data),
		SCENE_TEST(a_raw_rate_closes_only_well_below_its_limit),
		SCENE_TEST(neither_one_burst_nor_training_is_a_rate),
		SCENE_TEST(evidence_and_finding_outlast_a_restart_and_silence_but_not_the_config),
		SCENE_TEST(uncorrectable_blocks_are_a_ratio_where_they_are_sent_again),
		SCENE_TEST(uncorrectable_blocks_are_errors_on_an_older_link),
		cmocka_unit_test(the_defaults_name_about_one_port_in_a_thousand),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
