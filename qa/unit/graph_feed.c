/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A reader of the topology's texts ends with the graph that the writer had, whatever changed. */
#include "topo/graph_feed.h"

/* cmocka.h needs these four before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* The rest. */
#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

enum { NODES = 12, PORTS = 4, ENDS = NODES * PORTS, NONE = -1 };

/* The truth, from which a graph is made for each sample. */
struct world {
	bool absent[NODES];
	int peer[ENDS];
	bool down[ENDS];
	uint64_t random;
};

static int draw(struct world *world, int below)
{
	return (int)(hash_number(++world->random) % (unsigned)below);
}

static void unplug(struct world *world, int end)
{
	if (world->peer[end] != NONE)
		world->peer[world->peer[end]] = NONE;
	world->peer[end] = NONE;
}

static void change(struct world *world)
{
	int a = draw(world, ENDS), b = draw(world, ENDS), what = draw(world, 8);

	if (!what) {
		world->absent[a / PORTS] ^= true;
		for (int port = 0; port < PORTS; port++)
			unplug(world, a / PORTS * PORTS + port);
	} else if (what < 3) {
		world->down[a] ^= true;
	} else if (a != b && !world->absent[a / PORTS] && !world->absent[b / PORTS]) {
		unplug(world, a);
		unplug(world, b);
		world->peer[a] = b;
		world->peer[b] = a;
	}
}

static struct world new_world(uint64_t seed)
{
	struct world world = { .random = seed << 20 };

	for (int end = 0; end < ENDS; end++)
		world.peer[end] = NONE;
	for (int i = 0; i < 40; i++)
		change(&world);
	return world;
}

static uint64_t guid_of(int end)
{
	return 0xfc00000000000100 + (unsigned)(end / PORTS);
}

static uint8_t number_of(int end)
{
	return (uint8_t)(end % PORTS + 1);
}

static struct graph_port *port_at(const struct graph *graph, int end)
{
	return end == NONE ? NULL : graph_find(graph, guid_of(end), number_of(end));
}

static struct graph graph_of(const struct world *world)
{
	struct graph graph = { 0 };

	for (int end = 0; end < ENDS; end++) {
		struct graph_node like = { .guid = guid_of(end),
					   .node_guid = guid_of(end) - 1,
					   .label = "G",
					   .shown = "short",
					   .description = "N\tone\nG\ttwo",
					   .name = "mapped",
					   .kind = GRAPH_SWITCH };

		if (world->absent[end / PORTS])
			continue;

		struct graph_port *port = graph_add_port(graph_add_node(&graph, &like),
							 number_of(end), end % 2 ? NULL : "G:01");

		port->state = world->down[end] ? GRAPH_DOWN : GRAPH_UP;
		port->megabits = (uint32_t)end;
	}
	for (int end = 0; end < ENDS; end++)
		if (port_at(&graph, end))
			port_at(&graph, end)->peer = port_at(&graph, world->peer[end]);
	return graph;
}

static char *next_text(struct graph_feed *feed, const struct world *world,
		       struct feed_cursor *cursor, usec_t now)
{
	struct graph graph = graph_of(world);
	char *text = graph_feed_next(feed, &graph, cursor, now);

	graph_clear(&graph);
	return text;
}

static void assert_shows(const struct graph *graph, const struct world *world)
{
	for (int end = 0; end < ENDS; end++) {
		const struct graph_port *port = port_at(graph, end);
		char plain[] = { 'G', ':', (char)('0' + number_of(end)), 0 };

		assert_int_equal(!port, world->absent[end / PORTS]);
		if (!port)
			continue;
		assert_ptr_equal(port->peer, port_at(graph, world->peer[end]));
		assert_int_equal(port->state, world->down[end] ? GRAPH_DOWN : GRAPH_UP);
		assert_int_equal(port->megabits, end);
		assert_string_equal(port->name, end % 2 ? plain : "G:01");
		assert_string_equal(port->node->description, "N?one?G?two");
		assert_string_equal(port->node->name, "mapped");
		assert_string_equal(port->node->shown, "short");
		assert_int_equal(port->node->node_guid, guid_of(end) - 1);
	}
}

static bool is_unsteady(const struct graph *graph, int end, int peer)
{
	ARRAY_FOREACH(cable, graph->unsteady.all)
		if (cable->guid[0] == guid_of(end) && cable->number[0] == number_of(end) &&
		    cable->guid[1] == guid_of(peer) && cable->number[1] == number_of(peer))
			return true;
	return false;
}

static void two_clients_at_their_own_pace_both_follow(void **state UNUSED)
{
	for (uint64_t seed = 1; seed <= 100; seed++) {
		struct world world = new_world(seed), before = world;
		struct graph_feed feed = { 0 };
		struct feed_cursor cursors[2] = { 0 };
		struct graph_follower followers[2] = { 0 };
		bool went[ENDS][ENDS] = { 0 };

		for (int minute = 0; minute <= 30; minute++) {
			for (int end = 0; end < ENDS; end++)
				if (before.peer[end] != NONE && before.peer[end] != world.peer[end])
					went[end][before.peer[end]] = true;
			for (int client = 0; client < (minute % 3 ? 1 : 2); client++) {
				char *text =
					next_text(&feed, &world, &cursors[client], minute * MINUTE);

				if (text)
					graph_follow(&followers[client], text, true);
				free(text);
			}
			before = world;
			for (int i = minute < 30 ? draw(&world, 3) : 0; i > 0; i--)
				change(&world);
		}
		for (int client = 0; client < 2; client++) {
			struct graph graph = { 0 };

			assert_true(graph_follower_end(&followers[client], &graph));
			assert_shows(&graph, &world);
			for (int i = 0; !client && i < ENDS * ENDS; i++)
				assert_true(!went[i / ENDS][i % ENDS] ||
					    is_unsteady(&graph, i / ENDS, i % ENDS));
			graph_clear(&graph);
		}
		graph_feed_clear(&feed);
	}
}

static void a_calm_fabric_costs_only_a_whole_now_and_then(void **state UNUSED)
{
	struct world world = new_world(1);
	struct graph_feed feed = { 0 };
	struct feed_cursor cursor = { 0 };

	for (int minute = 0; minute < 25; minute++) {
		char *text = next_text(&feed, &world, &cursor, minute * MINUTE);

		assert_true(minute % 10 ? !text : text && graph_text_is_whole(text));
		free(text);
	}
	graph_feed_clear(&feed);
}

static bool is_readable(const char *text)
{
	struct graph_follower follower = { 0 };
	struct graph graph = { 0 };

	graph_follow(&follower, text, true);

	bool readable = graph_follower_end(&follower, &graph);

	graph_clear(&graph);
	return readable;
}

static void damage_is_told_and_additions_are_passed_over(void **state UNUSED)
{
#define NODE(label) "whole\nN\t1\tswitch\t\t" label "\t\t\ta\t\t\t0\t0\t0\t0"
	assert_true(is_readable(NODE("a") "\t41\tnew\nZ\tnew\nP\t1\t0\t0\tuz\t0\t\t\tnew\n"));
	assert_true(is_readable(NODE("a") "\nP\t255\t0\t0\tu\t0\t\t\n"));
	assert_false(is_readable(NODE("a") "\nP\t1\t0"));
	assert_false(is_readable(NODE("a") "\nP\t256\t0\t0\tu\t0\t\t\n"));
	assert_false(is_readable(NODE("\033[2J") "\n"));
	assert_false(is_readable("something else"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_clients_at_their_own_pace_both_follow),
		cmocka_unit_test(a_calm_fabric_costs_only_a_whole_now_and_then),
		cmocka_unit_test(damage_is_told_and_additions_are_passed_over),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
