/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search for breaks in the pattern, on generated clusters. `untidy FIRST COUNT` tries others.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka.h needs those four before it. */
#include <cmocka.h>
#include <ctype.h>
#include <stdio.h>

#include "cluster_faults.h"
#include "plan/symmetry.h"

#define FAILURES_SHOWN 3

static uint64_t first_seed = 1, seeds = 250;

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; (at = strstr(at, word)); at++)
		if (!*word || !isalnum((unsigned char)at[strlen(word)]))
			return true;
	return false;
}

static bool is_named(const struct oddity *odd, const struct fault *fault)
{
	for (size_t i = 0; i < ARRAY_SIZE(fault->place); i++)
		if (!has_word(odd->where, fault->place[i].text) &&
		    !has_word(odd->text, fault->place[i].text))
			return false;
	return true;
}

/* `fault` is NULL for a sound cluster. */
static bool is_told_right(const struct cluster *cluster, const struct fault *fault, uint64_t seed,
			  bool explain)
{
	struct graph graph = { 0 };
	struct symmetry symmetry = { 0 };

	cluster_graph(cluster, &graph);
	graph_find_tiers(&graph);
	symmetry_find(&symmetry, &graph);

	bool is_right = fault ? symmetry.odd.count == 1 && is_named(symmetry.odd.at, fault)
			      : !symmetry.odd.count;

	if (!is_right && explain) {
		print_message("seed %llu, form %d: %zu lines\n", (unsigned long long)seed,
			      cluster->form, symmetry.odd.count);
		if (fault)
			print_message("  planted at %s %s %s\n", fault->place[0].text,
				      fault->place[1].text, fault->place[2].text);
		for (size_t i = 0; i < symmetry.odd.count && i < FAILURES_SHOWN; i++)
			print_message("  %s: %s\n", symmetry.odd.at[i].where,
				      symmetry.odd.at[i].text);
	}
	symmetry_clear(&symmetry);
	graph_clear(&graph);
	return is_right;
}

static void tiers_are_found_as_they_were_designed(UNUSED void **state)
{
	for (uint64_t seed = first_seed; seed < first_seed + seeds; seed++) {
		struct cluster cluster;
		struct graph graph = { 0 };

		cluster_design(&cluster, seed);
		cluster_graph(&cluster, &graph);
		graph_find_tiers(&graph);
		ARRAY_FOREACH(box, cluster.boxes) {
			const struct graph_node *node = map_get(&graph.by_guid, (*box)->guid);

			/* A line chip with no cable yet is only known to be on no path. */
			if (node->tier != (*box)->tier && !((*box)->is_chip && !(*box)->low))
				fail_msg("seed %llu: %s is in tier %u", (unsigned long long)seed,
					 node->shown, node->tier);
		}
		graph_clear(&graph);
		cluster_clear(&cluster);
	}
}

static void nothing_is_said_of_a_sound_cluster(UNUSED void **state)
{
	unsigned wrong = 0;

	for (uint64_t seed = first_seed; seed < first_seed + seeds; seed++) {
		struct cluster cluster;

		cluster_design(&cluster, seed);
		wrong += !is_told_right(&cluster, NULL, seed, wrong < FAILURES_SHOWN);
		cluster_clear(&cluster);
	}
	assert_int_equal(wrong, 0);
}

static void one_fault_is_one_line_that_names_its_place(UNUSED void **state)
{
	unsigned all_wrong = 0;

	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++) {
		unsigned planted = 0, wrong = 0;

		for (uint64_t seed = first_seed; seed < first_seed + seeds; seed++) {
			struct cluster cluster;
			struct fault fault;

			cluster_design(&cluster, seed);
			if (cluster_plant(&cluster, kind, &fault)) {
				planted++;
				wrong += !is_told_right(&cluster, &fault, seed,
							wrong < FAILURES_SHOWN);
			}
			cluster_clear(&cluster);
		}
		print_message("fault %d: %u planted, %u told wrong\n", kind, planted, wrong);
		assert_true(planted >= seeds / 4);
		all_wrong += wrong;
	}
	assert_int_equal(all_wrong, 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tiers_are_found_as_they_were_designed),
		cmocka_unit_test(nothing_is_said_of_a_sound_cluster),
		cmocka_unit_test(one_fault_is_one_line_that_names_its_place),
	};

	if (argc > 1 && (argc != 3 || !text_to_number(argv[1], &first_seed) ||
			 !text_to_number(argv[2], &seeds))) {
		fputs("usage: untidy [FIRST-SEED COUNT]\n", stderr);
		return 2;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
