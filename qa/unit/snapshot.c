/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command's snapshot: its sick links, verdicts, scopes and ranking. */
#include <math.h>

#include "cli/model/ranking.h"
#include "small_graph.h"

static void begin(struct snapshot *snapshot)
{
	*snapshot = (struct snapshot){ .counts.links = 9 };
	add_tree(&snapshot->graph);
}

static struct graph_port *leaf_port(const struct snapshot *snapshot, uint64_t leaf, uint8_t number)
{
	return graph_find(&snapshot->graph, FIRST_GUID + 1 + leaf, number);
}

static void set_standing(struct graph_port *port, enum standing standing, const char *reason)
{
	port->standing = port->peer->standing = standing;
	port->reason = mem_string(reason);
	port->peer->reason = mem_string(reason);
}

static struct finding *add(struct snapshot *snapshot, enum finding_cause cause, char *subject,
			   char *peer, bool open)
{
	return snapshot_add_finding(
		snapshot, &(struct finding){ .cause = cause,
					     .severity = causes[cause].severity,
					     .open = open,
					     .amount = { 1 },
					     .text = { subject, peer ? subject : NULL, peer } });
}

/* As "leaf1:2 down,errors leaf1:3 down". */
static struct words sick_links(const struct snapshot *snapshot)
{
	struct words words = { "" };

	ARRAY_FOREACH(link, snapshot->sick) {
		words = words_format("%s%s%s", words.text, *words.text ? " " : "",
				     (*link)->end[0]->name);
		ARRAY_FOREACH(cause, (*link)->causes)
			words = words_format("%s%c%s", words.text,
					     cause == (*link)->causes.at ? ' ' : ',',
					     causes[cause->cause].name);
	}
	return words;
}

static void only_what_was_seen_to_be_sound_is_healthy(void **state UNUSED)
{
	struct snapshot snapshot;

	begin(&snapshot);
	add(&snapshot, CAUSE_UNEXPECTED, "leaf0:2", "gpu0_mlx5_0:1", true);
	snapshot_complete(&snapshot);
	assert_int_equal(snapshot_status(&snapshot), 0);
	assert_int_equal(snapshot_verdict(&snapshot, leaf_port(&snapshot, 0, 2)), VERDICT_SOUND);
	snapshot.doubt = mem_string("a gap");
	assert_int_equal(snapshot_status(&snapshot), 2);
	assert_int_equal(snapshot_verdict(&snapshot, leaf_port(&snapshot, 0, 2)), VERDICT_UNJUDGED);
	snapshot_clear(&snapshot);

	/* The finding that it names is not at hand. */
	begin(&snapshot);
	set_standing(leaf_port(&snapshot, 0, 2), STANDING_SICK, "leaf0:2::down");
	snapshot_complete(&snapshot);
	assert_int_equal(snapshot_verdict(&snapshot, leaf_port(&snapshot, 0, 2)), VERDICT_UNJUDGED);
	snapshot_clear(&snapshot);
}

static void
a_wider_fault_has_the_links_that_name_it_and_a_past_one_those_of_its_node(void **state UNUSED)
{
	struct snapshot snapshot;

	begin(&snapshot);
	add(&snapshot, CAUSE_ERRORS, "leaf1:3", "gpu3_mlx5_0:1", true);
	add(&snapshot, CAUSE_HOST_DOWN, "gpu0", NULL, false);
	add(&snapshot, CAUSE_SWITCH_DOWN, "leaf1", NULL, true);
	add(&snapshot, CAUSE_HOT, "leaf2", NULL, true);
	set_standing(leaf_port(&snapshot, 1, 3), STANDING_SICK, "leaf1::switch_down");
	snapshot_complete(&snapshot);
	assert_string_equal(sick_links(&snapshot).text, "leaf1:3 down,errors leaf0:2 down");
	assert_int_equal(snapshot_verdict(&snapshot, leaf_port(&snapshot, 1, 3)->peer),
			 VERDICT_CRITICAL);
	assert_int_equal(snapshot_verdict(&snapshot, leaf_port(&snapshot, 0, 2)), VERDICT_HEALED);
	assert_int_equal(snapshot_verdict(&snapshot, leaf_port(&snapshot, 2, 2)), VERDICT_SOUND);
	assert_int_equal(snapshot_status(&snapshot), 1);
	snapshot_clear(&snapshot);
}

static void
a_finding_finds_its_link_by_guid_and_makes_one_where_there_is_no_graph(void **state UNUSED)
{
	struct snapshot snapshot;

	begin(&snapshot);
	add(&snapshot, CAUSE_DOWN, "renamed:2", "too:1", true)->subject =
		subject_parse("link:0x0002c90300000003:2");
	snapshot_complete(&snapshot);
	assert_string_equal(sick_links(&snapshot).text, "leaf2:2 down");
	snapshot_clear(&snapshot);

	struct finding *finding = add(&snapshot, CAUSE_SWITCH_DOWN, "a", NULL, true);

	free(finding->text[FINDING_ABSORBED]);
	finding->text[FINDING_ABSORBED] = mem_string("a:1 b:1 down a:2 - down");
	add(&snapshot, CAUSE_ERRORS, "b:1", "a:1", true);
	snapshot_complete(&snapshot);
	assert_string_equal(sick_links(&snapshot).text, "a:1 down,errors a:2 down");
	assert_null(snapshot.sick.at[1]->end[1]);
	snapshot_clear(&snapshot);
}

static int narrow(struct snapshot *snapshot, const char *hosts)
{
	struct hostlist list = { 0 };

	assert_null(hostlist_add(&list, hosts));
	snapshot_complete(snapshot);

	int error = snapshot_narrow(snapshot, &list);

	hostlist_clear(&list);
	return error;
}

static void a_scope_keeps_what_lies_on_the_paths_of_its_hosts(void **state UNUSED)
{
	struct snapshot snapshot;

	begin(&snapshot);
	add(&snapshot, CAUSE_ERRORS, "leaf1:1", "spine0:2", true);
	add(&snapshot, CAUSE_DOWN, "leaf1:3", "gpu3_mlx5_0:1", true);
	add(&snapshot, CAUSE_SWITCH_DOWN, "leaf2", NULL, false);
	set_standing(leaf_port(&snapshot, 0, 2), STANDING_NOT_JUDGED, "unread");
	set_standing(leaf_port(&snapshot, 0, 3), STANDING_NOT_JUDGED, "unread");
	assert_int_equal(narrow(&snapshot, "GPU[0,2],gpu0"), 0);
	assert_int_equal(snapshot.scope.hosts, 2);
	assert_int_equal(snapshot.scope.own, 2);
	assert_int_equal(snapshot.counts.links, 4);
	assert_int_equal(snapshot.counts.unjudged, 1);
	assert_int_equal(snapshot.findings.count, 1);
	assert_string_equal(sick_links(&snapshot).text, "leaf1:1 errors");
	assert_int_equal(snapshot_share(&snapshot, "spine0:2"), SHARE_SHARED);
	assert_int_equal(snapshot_share(&snapshot, "leaf1:2"), SHARE_OWN);
	assert_null(snapshot.scope.doubt);
	snapshot_clear(&snapshot);
}

static void the_fault_of_a_switch_that_has_left_no_trace_is_a_doubt(void **state UNUSED)
{
	/* The first has handed its name to its replacement, which is on no path of gpu0. */
	char *names[] = { "leaf2", "old-leaf" };

	for (unsigned i = 0; i < ARRAY_SIZE(names); i++) {
		struct snapshot snapshot;

		begin(&snapshot);
		add(&snapshot, CAUSE_SWITCH_DOWN, names[i], NULL, false)->subject =
			(struct subject){ .kind = SUBJECT_SWITCH, .id = 0xdead };
		assert_int_equal(narrow(&snapshot, "gpu0"), 0);
		assert_int_equal(snapshot_status(&snapshot), i ? 2 : 0);
		snapshot_clear(&snapshot);
	}
}

static void
a_subnet_that_another_port_has_taken_over_is_placed_by_that_ports_cable(void **state UNUSED)
{
	enum { OURS = 1, OTHER, FORMER };
	/* gpu2 is on the job's subnet, and gpu4 on the other, which is all down. */
	char *speakers[] = { "gpu4_mlx5_0:1", "gpu2_mlx5_0:1", "gone:1" };

	for (int status = 0; status < 3; status++) {
		struct snapshot snapshot;

		begin(&snapshot);
		GRAPH_FOREACH_PORT(port, &snapshot.graph) {
			if (port->node->guid == FIRST_GUID + 3) {
				port->state = GRAPH_DOWN;
				port->node->subnet = OTHER;
			}
		}
		add(&snapshot, CAUSE_SM_DOWN, speakers[status], NULL, false)->subject =
			(struct subject){ .kind = SUBJECT_SUBNET, .id = status ? FORMER : OTHER };
		assert_int_equal(narrow(&snapshot, "gpu0"), 0);
		assert_int_equal(snapshot_status(&snapshot), status);
		snapshot_clear(&snapshot);
	}
}

static void add_errors(struct snapshot *snapshot, usec_t since, usec_t time, uint64_t errors)
{
	snapshot_add_event(snapshot, &(struct event){ .kind = EVENT_COUNTED,
						      .cause = CAUSE_NONE,
						      .since = since,
						      .time = time,
						      .errors = errors,
						      .text[EVENT_SUBJECT] = "leaf0:1" });
	if (since)
		event_word_sum(&snapshot->events.at[snapshot->events.count - 1]);
}

/* Hour n brought 2^n errors. The archive lacks the first hour of the second sum. */
static void counts_that_were_logged_before_they_were_summed_count_once(void **state UNUSED)
{
	struct snapshot snapshot = { 0 };

	add_errors(&snapshot, 0, HOUR, 2);
	add_errors(&snapshot, HOUR, 2 * HOUR, 2 + 4);
	add_errors(&snapshot, HOUR, 3 * HOUR, 2 + 4 + 8);
	add_errors(&snapshot, 0, 5 * HOUR, 32);
	add_errors(&snapshot, 4 * HOUR, 6 * HOUR, 16 + 32 + 64);
	snapshot_count_once(&snapshot);
	assert_int_equal(snapshot.events.at[1].errors, 4);
	assert_int_equal(snapshot.events.at[2].errors, 8);
	assert_int_equal(snapshot.events.at[2].since, 2 * HOUR);
	assert_int_equal(snapshot.events.at[4].errors, 16 + 64);
	assert_int_equal(snapshot.events.at[4].since, 4 * HOUR);
	snapshot_clear(&snapshot);
}

static void a_wide_doubt_bears_on_any_hosts(void **state UNUSED)
{
	struct snapshot snapshot;

	begin(&snapshot);
	snapshot_set_wide_doubts(&snapshot, BIT(WIDE_DOUBT_DISCOVERY) | BIT(31));
	assert_int_equal(narrow(&snapshot, "gpu0"), 0);
	assert_int_equal(snapshot_status(&snapshot), 2);
	assert_int_equal(snapshot.counts.unjudged, 0);
	assert_non_null(strstr(snapshot.wide_doubt, "has yet to find all links"));
	assert_non_null(strstr(snapshot.wide_doubt, wide_doubts[WIDE_DOUBT_OTHER]));
	snapshot_set_wide_doubts(&snapshot, 0);
	assert_int_equal(snapshot_status(&snapshot), 0);
	snapshot_clear(&snapshot);
}

static void a_host_that_is_not_found_is_a_doubt(void **state UNUSED)
{
	struct snapshot snapshot;

	begin(&snapshot);
	assert_int_equal(narrow(&snapshot, "gpu[0,9],leaf0"), 0);
	assert_non_null(strstr(snapshot.scope.doubt, "2 hosts: gpu9 leaf0"));
	assert_int_equal(snapshot_status(&snapshot), 2);
	snapshot_clear(&snapshot);
	begin(&snapshot);
	assert_int_equal(narrow(&snapshot, "gpu9"), -ENOENT);
	snapshot_clear(&snapshot);
	assert_int_equal(narrow(&snapshot, "gpu0"), -ENOLINK);
	snapshot_clear(&snapshot);
}

static void a_saturated_wait_is_a_doubt_only_at_a_switch_on_the_paths(void **state UNUSED)
{
	for (unsigned place = 0; place < 3; place++) {
		struct snapshot snapshot;

		begin(&snapshot);

		struct graph_port *ports[] = { leaf_port(&snapshot, 0, 2),
					       leaf_port(&snapshot, 0, 2)->peer,
					       leaf_port(&snapshot, 0, 3) };

		ports[place]->hides_wait = true;
		assert_int_equal(narrow(&snapshot, "gpu[0,2]"), 0);
		assert_int_equal(snapshot.counts.unchecked, place < 2);
		assert_int_equal(snapshot_status(&snapshot), place ? 0 : 2);
		snapshot_clear(&snapshot);
	}
}

static void a_window_that_was_not_all_watched_is_not_healthy(void **state UNUSED)
{
	struct snapshot snapshot;

	begin(&snapshot);
	assert_int_equal(snapshot_status(&snapshot), 0);
	snapshot.gap = mem_string("at first");
	assert_int_equal(snapshot_status(&snapshot), 2);
	snapshot_clear(&snapshot);
}

static void add_counts(struct snapshot *snapshot, int seconds, char *port, char *peer,
		       uint64_t drops, uint64_t errors)
{
	snapshot_add_event(snapshot, &(struct event){ .time = seconds * SEC,
						      .drops = drops,
						      .errors = errors,
						      .text = { port, peer } });
}

static void drops_rank_before_errors_and_both_ends_are_one_link(void **state UNUSED)
{
	struct ranking ranking = { 0 };
	struct snapshot snapshot;

	begin(&snapshot);
	add_counts(&snapshot, 5, "leaf0:2", "gpu0_mlx5_0:1", 9, 9);
	add_counts(&snapshot, 20, "leaf0:2", "gpu0_mlx5_0:1", 0, 700);
	add_counts(&snapshot, 40, "spine0:2", "leaf1:1", 1, 2);
	add_counts(&snapshot, 30, "leaf1:1", "spine0:2", 1, 1);
	/* As pmlogger repeats it when it starts. */
	add_counts(&snapshot, 30, "leaf1:1", "spine0:2", 1, 1);
	snapshot_complete(&snapshot);
	ranking_add_events(&ranking, &snapshot, 10);
	ranking_sort(&ranking);
	assert_int_equal(ranking.links.count, 2);
	assert_string_equal(ranking.links.at[0]->port, "leaf1:1");
	assert_true(ranking.links.at[0]->drops == 2 && ranking.links.at[0]->errors == 3);
	assert_true(ranking_last(ranking.links.at[0]) == 40 && ranking.links.at[1]->errors == 700);
	ranking.links.at[0]->drops = 5;
	ranking.links.at[1]->errors = 65543;
	ranking_sort(&ranking);
	assert_string_equal(ranking.links.at[0]->port, "leaf0:2");
	ranking_clear(&ranking);

	ranking = (struct ranking){ 0 };
	ranking_add_totals(&ranking, leaf_port(&snapshot, 2, 2), 4, 10);
	ranking_add_totals(&ranking, leaf_port(&snapshot, 2, 2)->peer, 3, 5);
	ranking_date_totals(&ranking, &snapshot);
	assert_string_equal(ranking.links.at[0]->where, "leaf2:2 <-> gpu4_mlx5_0:1");
	assert_true(ranking.links.at[0]->drops == 4 && ranking.links.at[0]->errors == 15);
	assert_true(isnan(ranking_last(ranking.links.at[0])));
	ranking_clear(&ranking);
	snapshot_clear(&snapshot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_what_was_seen_to_be_sound_is_healthy),
		cmocka_unit_test(
			a_wider_fault_has_the_links_that_name_it_and_a_past_one_those_of_its_node),
		cmocka_unit_test(
			a_finding_finds_its_link_by_guid_and_makes_one_where_there_is_no_graph),
		cmocka_unit_test(a_scope_keeps_what_lies_on_the_paths_of_its_hosts),
		cmocka_unit_test(the_fault_of_a_switch_that_has_left_no_trace_is_a_doubt),
		cmocka_unit_test(
			a_subnet_that_another_port_has_taken_over_is_placed_by_that_ports_cable),
		cmocka_unit_test(counts_that_were_logged_before_they_were_summed_count_once),
		cmocka_unit_test(a_wide_doubt_bears_on_any_hosts),
		cmocka_unit_test(a_host_that_is_not_found_is_a_doubt),
		cmocka_unit_test(a_saturated_wait_is_a_doubt_only_at_a_switch_on_the_paths),
		cmocka_unit_test(a_window_that_was_not_all_watched_is_not_healthy),
		cmocka_unit_test(drops_rank_before_errors_and_both_ends_are_one_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
