/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The plan of an untidy cluster, in each form and naming of ports, shows exactly the faults that
 * were planted. An argument gives the number of clusters.
 */
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "cluster.h"
#include "plan/compare.h"

static unsigned seeds = 40;

enum form { NDT, POINT_TO_POINT, PEERS, TOPO, DUMP, DUMP_WITHOUT_TABS, LISTED };
enum switch_naming { CHIP_NUMBER, PANEL_NUMBER, FULL_LABEL, CAGE_LABEL, SWITCH_NAMINGS };
enum host_naming {
	DEVICE,
	DESCRIPTION_AS_PORT,
	DESCRIPTION_AS_NODE,
	INTERFACE,
	ORDINAL,
	HOST_NAMINGS
};

struct style {
	enum form form;
	enum switch_naming switches;
	enum host_naming hosts;
};

struct cells {
	struct words node, port;
};

static struct cells host_cells(const struct box *box, enum host_naming naming)
{
	struct words host = words_format("%s", box->host),
		     whole = words_format("%s", box->description);

	switch (naming) {
	case DEVICE:
		return (struct cells){ host,
				       words_format("%s", strchr(box->description, ' ') + 1) };
	case DESCRIPTION_AS_PORT:
		return (struct cells){ host, whole };
	case DESCRIPTION_AS_NODE:
		return (struct cells){ whole, { "1" } };
	case INTERFACE:
		return (struct cells){ host, words_format("ib%u", box->card) };
	default:
		return (struct cells){ host, words_format("%u", box->card + 1) };
	}
}

static struct words chip_label(const struct box *box, unsigned port, enum switch_naming naming)
{
	const char *place = strchr(box->description, '/') + 1;
	unsigned long slot = strtoul(place + 1, NULL, 10), chip = strtoul(place + 5, NULL, 10);

	if (*place == 'L' && naming == PANEL_NUMBER)
		return words_format("Blade%lu_Port%lu/%u", slot, chip, port);
	if (*place == 'L' && naming == FULL_LABEL)
		return words_format("%lu/%lu/%u", slot, chip, port);
	return words_format("%s/P%u", place, port);
}

static struct words switch_label(const struct box *box, unsigned port, enum switch_naming naming)
{
	unsigned socket = box->is_split ? (port + 1) / 2 : port;
	/* Only the hosts hang on splitter cables. */
	bool is_half = box->is_split && port <= box->low;
	struct words half = is_half ? words_format("/%u", 2 - port % 2) : (struct words){ "" };

	if (box->is_chip)
		return chip_label(box, port, naming);
	if (naming == CHIP_NUMBER || (naming == PANEL_NUMBER && !is_half))
		return words_format("P%u", naming == CHIP_NUMBER ? port : socket);
	if (box->panel == 40)
		return words_format("%s%u%s", naming == CAGE_LABEL && is_half ? "" : "1/", socket,
				    half.text);
	if (naming == CAGE_LABEL && !is_half)
		return words_format("sw%up%u", (socket + 1) / 2, 2 - socket % 2);
	return words_format("1/%u/%u%s", (socket + 1) / 2, 2 - socket % 2, half.text);
}

static struct cells cells_of(const struct wire *wire, size_t end, struct style style)
{
	const struct box *box = wire->box[end];
	const char *name = box->description + strlen("MF0;");

	if (!box->tier)
		return host_cells(box, style.hosts);
	return (struct cells){ words_format("%.*s", (int)strcspn(name, ":"), name),
			       switch_label(box, wire->port[end], style.switches) };
}

static struct words dump_id(const struct box *box)
{
	return words_format("\"%c-%016" PRIx64 "\"", box->tier ? 'S' : 'H', box->guid - !box->tier);
}

static void write_wire(FILE *out, const struct wire *wire, size_t end, struct style style)
{
	const struct box *own = wire->box[end], *far = wire->box[!end];
	struct cells a = cells_of(wire, end, style), z = cells_of(wire, !end, style);
	const char *tab = style.form == DUMP ? "\t" : "";
	const char *speed = wire->megabits == 400000   ? "NDR"
			    : wire->megabits == 200000 ? "HDR"
						       : "EDR";
	unsigned lanes = wire->megabits == 50000 ? 2 : 4;

	if (style.form == TOPO)
		fprintf(out, "%s %s\n  %s%s -%ux-%s-> %s %s %s%s\n\n", own->tier ? "SW" : "HCA_1",
			a.node.text, a.port.text, own->tier ? "" : "/P1", lanes, speed,
			far->tier ? "SW" : "HCA_1", z.node.text, z.port.text,
			far->tier ? "" : "/P1");
	else if (style.form == LISTED)
		fprintf(out,
			"%s 1 %u 0x%016" PRIx64 " %ux %s - %s 2 %u 0x%016" PRIx64
			" ( '%s' - '%s' )\n",
			own->tier ? "SW" : "CA", wire->port[end], own->guid, lanes, speed,
			far->tier ? "SW" : "CA", wire->port[!end], far->guid, own->description,
			far->description);
	else if (style.form >= DUMP)
		fprintf(out, "%s%s%u %s%s# \"%s\"\n[%u]%s%s[%u]%s# \"%s\" lid 1 %ux%s\n\n",
			own->tier ? "Switch" : "Ca", tab, own->panel + 1, dump_id(own).text, tab,
			own->description, wire->port[end], tab, dump_id(far).text, wire->port[!end],
			tab, far->description, lanes, speed);
	else
		fprintf(out, "%s,%s,%s,%s,%u\n", a.node.text, a.port.text, z.node.text, z.port.text,
			wire->megabits);
}

static void draw_plan(struct plan *plan, const struct cluster *cluster, struct style style)
{
	static const char *const headers[] = {
		[NDT] = "#StartDevice,StartPort,EndDevice,EndPort,Speed\n",
		[POINT_TO_POINT] = "A-Node Name,A-Port,Z-Node Name,Z-Port,Speed\n",
		[PEERS] = "System,Port,Peer Node,Peer Port,Speed\n",
	};
	struct report report = { .file = "plan" };
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	if (style.form <= PEERS)
		fputs(headers[style.form], out);
	ARRAY_FOREACH(wire, cluster->wires)
		for (size_t end = 0; end < 2; end++)
			if (style.form >= PEERS || end == (style.form == NDT))
				write_wire(out, wire, end, style);
	fclose(out);
	assert_true(plan_read(plan, text, size, &report));
	assert_int_equal(report.errors, 0);
	free(text);
}

/* The wires as they were designed. */
struct faults {
	struct wire swapped[2], pulled, slow, moved, added;
};

/* One that has no host and no switch's port in common with those taken before. */
static struct wire *take_wire(struct cluster *cluster, struct map *taken, struct wire *designed)
{
	for (;;) {
		struct wire *wire =
			&cluster->wires.at[cluster_pick(cluster, 0, cluster->wires.count - 1)];
		const struct box *lower = wire->box[0];
		uint64_t key = lower->tier ? (uintptr_t)wire
					   : hash_bytes(lower->host, strlen(lower->host));

		if (map_get(taken, key))
			continue;
		map_put(taken, key, wire);
		*designed = *wire;
		return wire;
	}
}

static void take_spare_port(struct cluster *cluster, struct wire *wire, size_t end)
{
	struct box *box;

	do
		box = cluster->boxes.at[cluster_pick(cluster, 0, cluster->boxes.count - 1)];
	while (!box->tier || box->low / (box->is_split ? 2 : 1) + box->high + 2 > box->panel);
	wire->box[end] = box;
	wire->port[end] = cluster_take_port(box, false);
}

static void plant(struct cluster *cluster, struct faults *faults)
{
	struct map taken = { 0 };
	struct wire *one = take_wire(cluster, &taken, &faults->swapped[0]),
		    *other = take_wire(cluster, &taken, &faults->swapped[1]);

	one->box[1] = faults->swapped[1].box[1];
	one->port[1] = faults->swapped[1].port[1];
	other->box[1] = faults->swapped[0].box[1];
	other->port[1] = faults->swapped[0].port[1];
	take_wire(cluster, &taken, &faults->pulled)->state =
		cluster_one_in(cluster, 2) ? WIRE_DOWN : WIRE_ABSENT;
	take_wire(cluster, &taken, &faults->slow)->megabits /= 2;
	take_spare_port(cluster, take_wire(cluster, &taken, &faults->moved), 1);
	faults->added = (struct wire){ .megabits = cluster->megabits };
	take_spare_port(cluster, &faults->added, 0);
	take_spare_port(cluster, &faults->added, 1);
	*ARRAY_ADD(cluster->wires) = faults->added;
	map_clear(&taken);
}

static bool is_on(const struct graph_port *port, const struct wire *wire)
{
	for (size_t i = 0; port && i < 2; i++)
		if (port->node->guid == wire->box[i]->guid && port->number == wire->port[i])
			return true;
	return false;
}

/* A letter for the planted fault that the difference tells of, or '?'. */
static int letter_of(const struct difference *difference, const struct faults *faults)
{
	const struct graph_port *port = difference->at.port, *other = difference->other.port;
	const struct wire *swapped = faults->swapped;

	switch (difference->kind) {
	case DIFFERENCE_SWAPPED:
		return (is_on(port, swapped) && is_on(other, swapped + 1)) ||
				       (is_on(other, swapped) && is_on(port, swapped + 1))
			       ? 'x'
			       : '?';
	case DIFFERENCE_MISWIRED:
		return is_on(port, &faults->moved) ? 'm' : '?';
	case DIFFERENCE_MISSING:
		return is_on(port, &faults->pulled) ? 'p' : is_on(port, &faults->moved) ? 'f' : '?';
	case DIFFERENCE_SLOW:
		return is_on(port, &faults->slow) ? 's' : '?';
	case DIFFERENCE_UNEXPECTED:
		return is_on(port, &faults->added)	   ? 'a'
		       : is_on(port->peer, &faults->moved) ? 't'
							   : '?';
	default:
		return '?';
	}
}

static int by_letter(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b;
}

/* `faults` is NULL for the cluster as it was designed. */
static void check(const struct plan *plan, const struct graph *graph, const struct faults *faults,
		  size_t cables, struct style style, unsigned seed)
{
	struct comparison comparison;
	char letters[16] = "";
	size_t count = 0;

	compare_with_plan(&comparison, plan, graph);
	ARRAY_FOREACH(difference, comparison.differences)
		if (count < sizeof(letters) - 1)
			letters[count++] = (char)(faults ? letter_of(difference, faults) : '?');
	qsort(letters, count, 1, by_letter);

	/* A moved cable that is known only by its host is missing from one port, and at another. */
	bool is_right = !strcmp(letters, faults ? "ampsx" : "") ||
			(style.hosts >= INTERFACE && !strcmp(letters, "afpstx"));

	for (size_t i = 0; !is_right && i < count; i++)
		print_message("%s: %s\n", compare_near_name(&comparison.differences.at[i].at),
			      difference_text(&comparison.differences.at[i]));
	if (!is_right)
		fail_msg("seed %u, form %d, namings %d and %d: \"%s\"", seed, style.form,
			 style.switches, style.hosts, letters);
	assert_int_equal(comparison.planned, cables);
	assert_int_equal(comparison.as_planned, cables - (faults ? 5 : 0));
	assert_int_equal(comparison.outside + comparison.untold[UNTOLD_PORT].count, 0);
	if (style.hosts < INTERFACE)
		assert_int_equal(comparison.untold[UNTOLD_ADAPTER].count, 0);
	comparison_clear(&comparison);
}

static void show(const struct cluster *cluster, struct graph *graph)
{
	cluster_graph(cluster, graph);
	ARRAY_FOREACH(node, graph->nodes)
		(*node)->port_count = (uint8_t)((*node)->ports.count - 1);
	graph_find_tiers(graph);
}

static void try_seed(unsigned seed)
{
	struct style styles[HOST_NAMINGS + 4] = {
		{ TOPO, seed % 2 ? CHIP_NUMBER : PANEL_NUMBER, DEVICE },
		{ .form = DUMP },
		{ .form = DUMP_WITHOUT_TABS },
		{ .form = LISTED },
	};
	struct plan plans[ARRAY_SIZE(styles)] = { 0 };
	struct graph sound = { 0 }, spoilt = { 0 };
	struct cluster cluster;
	struct faults faults;

	for (unsigned i = 0; i < HOST_NAMINGS; i++)
		styles[4 + i] =
			(struct style){ (seed + i) % (PEERS + 1), (seed + i) % SWITCH_NAMINGS, i };
	cluster_design(&cluster, seed);

	size_t cables = cluster.wires.count;

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++)
		draw_plan(&plans[i], &cluster, styles[i]);
	show(&cluster, &sound);
	plant(&cluster, &faults);
	show(&cluster, &spoilt);
	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		check(&plans[i], &sound, NULL, cables, styles[i], seed);
		check(&plans[i], &spoilt, &faults, cables, styles[i], seed);
		plan_clear(&plans[i]);
	}
	graph_clear(&sound);
	graph_clear(&spoilt);
	cluster_clear(&cluster);
}

static void each_plan_shows_exactly_the_planted_faults(UNUSED void **state)
{
	for (unsigned seed = 1; seed <= seeds; seed++)
		try_seed(seed);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_plan_shows_exactly_the_planted_faults),
	};

	if (argc > 1)
		seeds = (unsigned)strtoul(argv[1], NULL, 10);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
