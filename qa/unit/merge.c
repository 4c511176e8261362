/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Merging the snapshots of shards, and of a pair. */
#include "cli/model/merge.h"
#include "small_graph.h"

enum { SPINE, LEAF0, LEAF1, LEAF2, GPU0, GPU1, GPU2 };

struct bench {
	struct shard shard[2];
	struct snapshot *of[2], merged;
};

static struct graph_port *port_of(const struct snapshot *snapshot, uint64_t node, uint8_t number)
{
	return graph_find(&snapshot->graph, FIRST_GUID + node, number);
}

static void say(struct graph_port *port, enum standing standing, const char *reason)
{
	for (int i = 0; i < 2; i++, port = port->peer) {
		free(port->reason);
		port->standing = standing;
		port->reason = reason ? mem_string(reason) : NULL;
	}
}

/* Both watch every port. */
static void begin_pair(struct bench *bench)
{
	*bench = (struct bench){ .shard = { { .name = "a" }, { .name = "b" } } };
	for (int i = 0; i < 2; i++) {
		bench->of[i] = &bench->shard[i].snapshot;
		bench->of[i]->began = bench->of[i]->ended = 1000 + i;
		add_tree(&bench->of[i]->graph);
	}
}

/* The first has the switches, and the second the hosts. */
static void begin_shards(struct bench *bench)
{
	begin_pair(bench);
	for (int i = 0; i < 2; i++) {
		GRAPH_FOREACH_PORT(port, &bench->of[i]->graph) {
			port->monitored = (port->node->kind == GRAPH_SWITCH) == !i;
			if (!port->monitored)
				say(port, STANDING_NOT_JUDGED, "other_shard");
		}
		bench->of[i]->counts.unjudged = i ? 9 : 6;
	}
}

static struct snapshot *merge(struct bench *bench)
{
	for (int i = 0; i < 2; i++)
		snapshot_complete(bench->of[i]);
	snapshot_merge(&bench->merged, bench->shard, 2);
	for (int i = 0; i < 2; i++)
		snapshot_clear(bench->of[i]);
	return &bench->merged;
}

/* The status, and the reason of leaf0:2. */
static struct words outcome(struct bench *bench)
{
	struct snapshot *merged = merge(bench);
	const char *reason = port_of(merged, LEAF0, 2)->reason;
	struct words words = words_format("%d %s", snapshot_status(merged), reason ? reason : "-");

	snapshot_clear(merged);
	return words;
}

static struct subject link_at(const struct graph_port *port)
{
	return (struct subject){ .kind = SUBJECT_LINK,
				 .id = port->node->guid,
				 .port = port->number };
}

static struct finding *report(struct snapshot *snapshot, struct subject subject,
			      enum finding_cause cause, char *name, char *peer, char *what)
{
	return snapshot_add_finding(snapshot,
				    &(struct finding){ .subject = subject,
						       .cause = cause,
						       .severity = causes[cause].severity,
						       .open = true,
						       .amount = { 1 },
						       .text = { name, peer ? name : NULL,
								 peer, [FINDING_WHAT] = what } });
}

static struct finding *report_link(struct snapshot *snapshot, struct graph_port *port,
				   enum finding_cause cause, char *what)
{
	say(port, STANDING_SICK, words_format("%s::%s", port->name, causes[cause].name).text);
	return report(snapshot, link_at(port), cause, port->name, port->peer->name, what);
}

static void tell(struct snapshot *snapshot, const struct graph_port *port, struct event event)
{
	event.subject = link_at(port);
	event.cause = event.kind == EVENT_COUNTED ? CAUSE_NONE : CAUSE_DOWN;
	event.text[EVENT_SUBJECT] = port->name;
	event.text[EVENT_WHAT] = "something";
	snapshot_add_event(snapshot, &event);
}

static void a_link_is_sound_only_if_each_end_was_seen_sound(void **state UNUSED)
{
	struct bench bench;

	begin_shards(&bench);
	assert_int_equal(snapshot_status(merge(&bench)), 0);
	assert_int_equal(bench.merged.counts.links, 9);
	assert_true(bench.merged.began == bench.merged.ended);
	assert_int_equal(snapshot_origin(&bench.merged, port_of(&bench.merged, GPU0, 1)).shard, 1);
	snapshot_clear(&bench.merged);

	begin_shards(&bench);
	say(port_of(bench.of[1], GPU0, 1), STANDING_NOT_JUDGED, "uncounted");
	assert_string_equal(outcome(&bench).text, "2 uncounted");

	/* The end is a third shard's. */
	begin_shards(&bench);
	port_of(bench.of[1], GPU0, 1)->monitored = false;
	assert_string_equal(outcome(&bench).text, "2 other_shard");

	/* The shard that answers for the state has yet to see it. */
	begin_shards(&bench);
	port_of(bench.of[1], GPU0, 1)->state = GRAPH_DOWN;
	assert_string_equal(outcome(&bench).text, "2 pending");

	/* One has a plan that it cannot compare. */
	begin_shards(&bench);
	snapshot_set_wide_doubts(bench.of[0], BIT(WIDE_DOUBT_PLAN_UNUSABLE));
	assert_string_equal(outcome(&bench).text, "2 -");
}

static void one_of_a_pair_makes_up_for_what_the_other_cannot_read(void **state UNUSED)
{
	struct bench bench;

	begin_pair(&bench);
	say(port_of(bench.of[0], GPU0, 1), STANDING_NOT_JUDGED, "unread");
	assert_string_equal(outcome(&bench).text, "0 -");

	begin_pair(&bench);
	say(port_of(bench.of[0], GPU0, 1), STANDING_NOT_JUDGED, "pending");
	assert_string_equal(outcome(&bench).text, "2 pending");
}

static void a_missing_shard_or_a_gap_in_one_is_named(void **state UNUSED)
{
	struct bench bench;

	begin_pair(&bench);
	snapshot_clear(bench.of[1]);
	bench.shard[1].missing = true;
	bench.of[0]->doubt = mem_string("a gap");
	assert_int_equal(snapshot_status(merge(&bench)), 2);
	assert_string_equal(bench.merged.doubt, "a: a gap; b: it cannot be read");
	snapshot_clear(&bench.merged);
}

static void errors_at_both_ends_are_one_finding_that_both_must_acknowledge(void **state UNUSED)
{
	struct bench bench;

	begin_shards(&bench);
	report_link(bench.of[0], port_of(bench.of[0], LEAF0, 2), CAUSE_ERRORS, "7 here")
		->amount[0] = 7;
	report_link(bench.of[1], port_of(bench.of[1], GPU0, 1), CAUSE_ERRORS, "1 there")
		->acknowledged = true;
	assert_int_equal(snapshot_status(merge(&bench)), 1);
	assert_int_equal(bench.merged.findings.count, 1);
	assert_int_equal(bench.merged.sick.count, 1);
	assert_string_equal(bench.merged.findings.at->text[FINDING_WHAT], "1 there; 7 here");
	assert_true(bench.merged.findings.at->amount[1] == 7);
	assert_string_equal(port_of(&bench.merged, LEAF0, 2)->reason, "gpu0_mlx5_0:1::errors");
	snapshot_clear(&bench.merged);
}

static void a_wider_fault_stands_for_what_another_agent_saw_of_it(void **state UNUSED)
{
	struct subject leaf = { .kind = SUBJECT_SWITCH, .id = FIRST_GUID + LEAF0 };
	struct bench bench;

	begin_pair(&bench);
	report_link(bench.of[0], port_of(bench.of[0], GPU0, 1), CAUSE_DOWN, NULL);
	report(bench.of[1], leaf, CAUSE_SWITCH_DOWN, "leaf0", NULL, NULL);
	say(port_of(bench.of[1], LEAF0, 2), STANDING_SICK, "leaf0::switch_down");
	assert_int_equal(merge(&bench)->findings.count, 1);
	assert_int_equal(bench.merged.findings.at->cause, CAUSE_SWITCH_DOWN);
	snapshot_clear(&bench.merged);
}

static void what_each_collector_calls_mlx5_0_is_kept_apart(void **state UNUSED)
{
	struct subject subnet = subject_named(SUBJECT_SUBNET, "mlx5_0:1");
	struct bench bench;

	begin_pair(&bench);
	for (unsigned i = 0; i < 2; i++) {
		struct graph_port *own = port_of(bench.of[i], GPU0 + i, 1);

		free(own->name);
		free(own->node->device);
		own->name = mem_string("mlx5_0:1");
		own->node->device = mem_string("mlx5_0");
		ARRAY_FOREACH(node, bench.of[i]->graph.nodes)
			(*node)->subnet = subnet.id;
		report(bench.of[i], subject_named(SUBJECT_DEVICE, "mlx5_0"), CAUSE_PCIE, "mlx5_0",
		       NULL, NULL);
		report(bench.of[i], subnet, CAUSE_SM_DOWN, "mlx5_0:1", NULL, NULL);
	}
	report_link(bench.of[0], port_of(bench.of[0], GPU0, 1), CAUSE_DOWN, NULL)->local = true;
	report_link(bench.of[1], port_of(bench.of[1], LEAF0, 2), CAUSE_DOWN, NULL);

	struct words names = { "" };
	struct snapshot *merged = merge(&bench);

	ARRAY_FOREACH(finding, merged->findings)
		names = words_format("%s%s %s, ", names.text, causes[finding->cause].name,
				     finding->text[FINDING_SUBJECT]);
	assert_string_equal(
		names.text,
		"sm_down gpu0_mlx5_0:1, down leaf0:2, pcie gpu0_mlx5_0, pcie gpu1_mlx5_0, ");
	assert_string_equal(snapshot_port_from(merged, 0, "mlx5_0:1")->name, "gpu0_mlx5_0:1");
	assert_null(snapshot_port_from(merged, 1, "mlx5_0:1"));
	snapshot_clear(merged);
}

static void an_event_that_both_tell_of_comes_once(void **state UNUSED)
{
	struct bench bench;

	begin_pair(&bench);
	for (unsigned i = 0; i < 2; i++) {
		const struct graph_port *end = port_of(bench.of[i], i ? GPU0 : LEAF0, i ? 1 : 2);

		tell(bench.of[i], end, (struct event){ .time = HOUR + i * SEC });
		tell(bench.of[i], end, (struct event){ .time = HOUR + (30 + i) * SEC });
		tell(bench.of[i], end, (struct event){ .time = (2 + i) * HOUR });
	}
	tell(bench.of[1], port_of(bench.of[1], GPU2, 1), (struct event){ .time = HOUR });
	assert_int_equal(merge(&bench)->events.count, 5);
	snapshot_clear(&bench.merged);
}

static struct words counted(struct bench *bench)
{
	uint64_t drops = 0, errors = 0;

	tell(bench->of[0], port_of(bench->of[0], LEAF0, 2),
	     (struct event){ .kind = EVENT_COUNTED, .drops = 2, .errors = 10 });
	for (usec_t time = 1; time <= 2; time++)
		tell(bench->of[1], port_of(bench->of[1], GPU0, 1),
		     (struct event){
			     .kind = EVENT_COUNTED, .time = time, .drops = 1, .errors = 6 });
	merge(bench);
	ARRAY_FOREACH(event, bench->merged.events) {
		drops += event->drops;
		errors += event->errors;
	}
	snapshot_clear(&bench->merged);
	return words_format("%d drops, %d errors", (int)drops, (int)errors);
}

static void the_errors_of_shards_add_up_but_no_drop_and_nothing_of_a_pair(void **state UNUSED)
{
	struct bench bench;

	begin_shards(&bench);
	assert_string_equal(counted(&bench).text, "2 drops, 22 errors");
	begin_pair(&bench);
	assert_string_equal(counted(&bench).text, "2 drops, 12 errors");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_link_is_sound_only_if_each_end_was_seen_sound),
		cmocka_unit_test(one_of_a_pair_makes_up_for_what_the_other_cannot_read),
		cmocka_unit_test(a_missing_shard_or_a_gap_in_one_is_named),
		cmocka_unit_test(errors_at_both_ends_are_one_finding_that_both_must_acknowledge),
		cmocka_unit_test(a_wider_fault_stands_for_what_another_agent_saw_of_it),
		cmocka_unit_test(what_each_collector_calls_mlx5_0_is_kept_apart),
		cmocka_unit_test(an_event_that_both_tell_of_comes_once),
		cmocka_unit_test(the_errors_of_shards_add_up_but_no_drop_and_nothing_of_a_pair),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
