/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What breaks a fabric's own pattern: each test cables a sound tree, and then spoils it. */
#include "plan/symmetry.h"

/* cmocka.h needs these four before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* The rest. */
#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HDR 200000
#define FIRST_UPLINK 101

static struct graph graph;
static struct symmetry symmetry;

/* Port NUMBER of the node with this description, which is an adapter if it has two words. */
static __attribute__((format(printf, 2, 3))) struct graph_port *at(int number, const char *format,
								   ...)
{
	char description[64], host[64] = "", name[80];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(description, sizeof(description), format, arguments);
	va_end(arguments);
	if (strchr(description, ' '))
		memcpy(host, description, strcspn(description, " "));
	snprintf(name, sizeof(name), "%s:%d", description, number);

	struct graph_node like = { .guid = hash_bytes(description, strlen(description)),
				   .name = description,
				   .description = description,
				   .label = description,
				   .shown = description,
				   .host = host,
				   .kind = *host ? GRAPH_ADAPTER : GRAPH_SWITCH };

	return graph_add_port(graph_add_node(&graph, &like), (uint8_t)number, name);
}

static void join(struct graph_port *a, struct graph_port *b)
{
	a->peer = b;
	b->peer = a;
	a->state = b->state = GRAPH_UP;
	a->megabits = b->megabits = HDR;
}

static void take_down(struct graph_port *port)
{
	port->state = port->peer->state = GRAPH_DOWN;
	port->megabits = port->peer->megabits = 0;
}

/* As if it had never been up. */
static void remove_cable(struct graph_port *port)
{
	take_down(port);
	port->peer->peer = NULL;
	port->peer = NULL;
}

static void swap(struct graph_port *a, struct graph_port *b)
{
	struct graph_port *peer = a->peer;

	join(a, b->peer);
	join(b, peer);
}

/* Deals a leaf's uplinks to the spines in turn, from the first on. */
static void add_uplinks(int leaf, int uplinks, int spines, int first)
{
	for (int i = 0; i < uplinks; i++)
		join(at(FIRST_UPLINK + i, "leaf%d", leaf),
		     at(1 + leaf * 4 + i / spines, "spine%d", (first + i) % spines));
}

/* Units of 8 hosts, with a leaf for each of 4 rails. Each leaf has 2 links to each of 3 spines. */
static void rails(int units)
{
	for (int host = 0; host < units * 8; host++)
		for (int rail = 0; rail < 4; rail++)
			join(at(1, "gpu%d mlx5_%d", host, rail),
			     at(1 + host % 8, "leaf%d", host / 8 * 4 + rail));
	for (int leaf = 0; leaf < units * 4; leaf++)
		add_uplinks(leaf, 6, 3, 0);
}

struct line {
	enum odd_kind kind;
	const char *where, *text;
};

static void expect_all(const struct line *expected, size_t count)
{
	symmetry_clear(&symmetry);
	graph_find_tiers(&graph);
	symmetry_find(&symmetry, &graph);
	if (symmetry.odd.count > count)
		fail_msg("too many, such as %s: %s", symmetry.odd.at->where, symmetry.odd.at->text);
	for (size_t i = 0; i < symmetry.odd.count && i < count; i++) {
		assert_string_equal(symmetry.odd.at[i].text, expected[i].text);
		assert_string_equal(symmetry.odd.at[i].where, expected[i].where);
		assert_int_equal(symmetry.odd.at[i].kind, expected[i].kind);
	}
	assert_int_equal(symmetry.odd.count, count);
}

#define EXPECT(...) \
	expect_all((struct line[]){ __VA_ARGS__ }, ARRAY_SIZE(((struct line[]){ __VA_ARGS__ })))
#define EXPECT_NONE() expect_all(&(struct line){ 0 }, 0)

static void service_nodes_and_other_names_break_nothing(UNUSED void **state)
{
	EXPECT_NONE();
	rails(3);
	join(at(1, "login1 mlx5_0"), at(20, "leaf1"));
	join(at(1, "ufm1 mlx5_0"), at(200, "spine0"));
	for (int rail = 0; rail < 4; rail++)
		join(at(1, "gpu99 HCA-%d", rail + 1), at(21, "leaf%d", rail));
	join(at(1, "nfs1 mlx5_0"), at(1, "small"));
	join(at(2, "small"), at(201, "spine0"));
	EXPECT_NONE();
	assert_int_equal(symmetry.unseen_links + symmetry.unseen_switches, 0);
}

static void uplinks_that_do_not_divide_evenly_are_only_counted(UNUSED void **state)
{
	for (int leaf = 0; leaf < 6; leaf++) {
		join(at(1, "node%d mlx5_0", leaf), at(1, "leaf%d", leaf));
		add_uplinks(leaf, 8, 3, leaf);
	}
	EXPECT_NONE();
	remove_cable(at(FIRST_UPLINK, "leaf2"));
	EXPECT({ ODD_UPLINKS, "leaf2", "7 uplinks, where its fellows have 8" });
}

static void hosts_that_are_not_in_rails_break_nothing(UNUSED void **state)
{
	int used[8] = { 0 };

	for (int i = 0; i < 64 * 4; i++) {
		int leaf = (int)(hash_number((uint64_t)i) % 8);

		join(at(1, "gpu%d mlx5_%d", i / 4, i % 4), at(++used[leaf], "leaf%d", leaf));
	}
	for (int leaf = 0; leaf < 8; leaf++)
		add_uplinks(leaf, 6, 3, 0);
	EXPECT_NONE();
}

static void missing_and_misplaced_uplinks_are_named(UNUSED void **state)
{
	rails(2);
	remove_cable(at(FIRST_UPLINK, "leaf1"));
	remove_cable(at(FIRST_UPLINK, "leaf5"));
	join(at(FIRST_UPLINK, "leaf5"), at(200, "spine2"));
	join(at(50, "leaf2"), at(50, "leaf3"));
	join(at(50, "leaf7"), at(51, "leaf7"));
	EXPECT({ ODD_UPLINKS, "leaf1",
		 "5 uplinks, where its fellows have 6: 1 to spine0 (usually 2)" },
	       { ODD_UNEVEN, "leaf5",
		 "its 6 uplinks are spread unevenly: 1 to spine0 (usually 2), 3 to spine2 (usually 2)" },
	       { ODD_STRAY, "leaf2:50 - leaf3:50", "joins two switches of one tier" },
	       { ODD_STRAY, "leaf7:50 - leaf7:51", "joins a switch to itself" });
}

static void adapters_on_the_wrong_leaf_are_named(UNUSED void **state)
{
	rails(3);
	swap(at(1, "gpu1 mlx5_0"), at(1, "gpu1 mlx5_2"));
	swap(at(1, "gpu2 mlx5_1"), at(1, "gpu3 mlx5_3"));
	swap(at(1, "gpu8 mlx5_1"), at(1, "gpu16 mlx5_1"));
	EXPECT({ ODD_RAIL, "gpu1",
		 "mlx5_0 and mlx5_2 are swapped: they are on leaf2:2 and leaf0:2" },
	       { ODD_RAIL, "gpu2",
		 "mlx5_1 is swapped with mlx5_3 of gpu3: they are on leaf3:4 and leaf1:3" },
	       { ODD_RAIL, "gpu8",
		 "mlx5_1 is swapped with mlx5_1 of gpu16: they are on leaf9:1 and leaf5:1" });
}

static void a_lacking_adapter_is_named_but_not_a_smaller_model(UNUSED void **state)
{
	rails(2);
	for (int host = 50; host < 58; host++)
		join(at(1, "gpu%d mlx5_0", host), at(host, "leaf0"));
	remove_cable(at(1, "gpu0 mlx5_2"));
	EXPECT({ ODD_ADAPTERS, "gpu0",
		 "3 adapters, where 7 hosts beside it have 4; no link to leaf2:1 (their mlx5_2)" });
}

static void what_is_down_is_reported_once(UNUSED void **state)
{
	rails(2);
	take_down(at(1, "gpu3 mlx5_1"));
	take_down(at(FIRST_UPLINK, "leaf4"));
	ARRAY_FOREACH(port, at(1, "spine2")->node->ports) {
		if (*port) {
			take_down(*port);
			(*port)->state = GRAPH_UNKNOWN;
		}
	}
	EXPECT({ ODD_DOWN, "gpu3 mlx5_1:1 - leaf1:4", "the link is down" },
	       { ODD_DOWN, "leaf4:101 - spine0:17", "the link is down" },
	       { ODD_DOWN, "spine2", "no link to this switch is up" });
}

static void a_speed_is_odd_if_it_is_rare_or_degraded(UNUSED void **state)
{
	rails(2);
	for (int host = 0; host < 16; host++)
		at(1, "gpu%d mlx5_0", host)->megabits = HDR / 2;
	at(FIRST_UPLINK, "leaf4")->megabits = HDR / 4;
	at(1, "gpu5 mlx5_1")->degraded = true;
	EXPECT({ ODD_SLOW, "gpu5 mlx5_1:1 - leaf1:6", "200 Gb/s, which is degraded" },
	       { ODD_SLOW, "leaf4:101 - spine0:17",
		 "50 Gb/s, where 5 of 6 uplinks of leaf4 have 200" });
}

static void what_is_not_seen_is_not_taken_to_be_missing(UNUSED void **state)
{
	rails(2);
	remove_cable(at(1, "leaf1"));
	remove_cable(at(FIRST_UPLINK, "leaf1"));
	ARRAY_FOREACH(port, at(1, "leaf1")->node->ports)
		if (*port)
			(*port)->state = GRAPH_UNKNOWN;
	at(60, "spine0")->state = GRAPH_UP;
	EXPECT_NONE();
	assert_int_equal(symmetry.unseen_switches, 2);
	assert_int_equal(symmetry.unseen_links, 1);
}

static void what_the_config_expects_is_not_odd(UNUSED void **state)
{
	rails(2);
	at(1, "gpu3 mlx5_0")->megabits = HDR / 2;
	remove_cable(at(1, "gpu0 mlx5_2"));
	remove_cable(at(1, "gpu1 mlx5_2"));
	remove_cable(at(FIRST_UPLINK, "leaf4"));
	at(1, "gpu3 mlx5_0")->is_meant = at(2, "leaf2")->is_meant = true;
	at(FIRST_UPLINK, "leaf4")->is_meant = true;
	EXPECT({ ODD_ADAPTERS, "gpu0",
		 "3 adapters, where 6 hosts beside it have 4; no link to leaf2:1 (their mlx5_2)" });
}

static void names_that_tell_no_node_apart_are_listed(UNUSED void **state)
{
	rails(2);
	at(1, "gpu1 mlx5_0")->node->name[3] = '2';
	ARRAY_FOREACH(node, graph.nodes)
		if (!strcmp((*node)->host, "gpu1"))
			(*node)->host[3] = '2';
	join(at(1, "localhost mlx5_0"), at(30, "leaf1"));
	join(at(1, "localhost mlx5_1"), at(30, "leaf2"));
	join(at(1, "nfs1 mlx5_0"), at(31, "leaf1"));
	EXPECT({ ODD_NAME, "2 adapters", "no name but the factory's: on leaf1:30, on leaf2:30" },
	       { ODD_NAME, "gpu2 mlx5_0", "2 adapters have this name: on leaf0:2, on leaf0:3" });
}

static int clear(UNUSED void **state)
{
	symmetry_clear(&symmetry);
	graph_clear(&graph);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(service_nodes_and_other_names_break_nothing, clear),
		cmocka_unit_test_teardown(uplinks_that_do_not_divide_evenly_are_only_counted,
					  clear),
		cmocka_unit_test_teardown(hosts_that_are_not_in_rails_break_nothing, clear),
		cmocka_unit_test_teardown(missing_and_misplaced_uplinks_are_named, clear),
		cmocka_unit_test_teardown(adapters_on_the_wrong_leaf_are_named, clear),
		cmocka_unit_test_teardown(a_lacking_adapter_is_named_but_not_a_smaller_model,
					  clear),
		cmocka_unit_test_teardown(what_the_config_expects_is_not_odd, clear),
		cmocka_unit_test_teardown(names_that_tell_no_node_apart_are_listed, clear),
		cmocka_unit_test_teardown(what_is_down_is_reported_once, clear),
		cmocka_unit_test_teardown(a_speed_is_odd_if_it_is_rare_or_degraded, clear),
		cmocka_unit_test_teardown(what_is_not_seen_is_not_taken_to_be_missing, clear),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
