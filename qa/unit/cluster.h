/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Untidy clusters, as sites build them: two or three tiers or a pair of directors, pods of unequal
 * size, rails, several families and generations of hosts, split ports, and service hosts wherever
 * a port was free. The same seed gives the same cluster.
 *
 *	cluster_design(&cluster, seed);
 *	cluster_graph(&cluster, &sound);
 *	if (cluster_plant(&cluster, FAULT_SWAPPED_RAILS, &fault))	(see cluster_faults.h)
 *		cluster_graph(&cluster, &spoilt);
 *	cluster_clear(&cluster);
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/description.h"
#include "base/text.h"
#include "topo/graph.h"

#define CLUSTER_GUID 0x2c90300100000
#define CLUSTER_RAILS_MAX 8

/* How an operating system names the cards of a host. All but the last count the cards it finds. */
enum card_naming { CARDS_IN_TURN, CARDS_WITH_GAPS, CARDS_AS_HCA, CARDS_BY_SLOT, CARD_NAMINGS };

/* Hosts that were bought and cabled together. */
struct unit {
	const char *family;
	unsigned hosts, cards; /* cards in each host */
	unsigned leaves; /* as many as cards if it has rails */
	bool has_rails, is_split;
	enum card_naming naming;
	unsigned trunk; /* cables from a leaf to each of its spines */
	uint32_t megabits, uplink_megabits;
	struct box *leaf[CLUSTER_RAILS_MAX];
};

/* A switch chip, or an adapter with one port. */
struct box {
	uint64_t guid; /* of its port; an adapter's node GUID is one less */
	char description[64];
	unsigned tier; /* by design: 0 for an adapter, 1 for a leaf */
	bool is_absent;
	/* Of a switch: */
	unsigned panel; /* its sockets */
	bool is_split; /* socket p is port 2p-1, and its second half 2p */
	bool is_chip; /* of a director */
	unsigned low, high; /* the ports or sockets taken from each end of the panel */
	unsigned pod; /* spines that serve the same leaves have the same */
	/* Of an adapter: */
	char host[32];
	unsigned card;
	struct unit *unit; /* also of a leaf; NULL for a service host */
};

struct wire {
	struct box *box[2]; /* the lower first */
	uint8_t port[2];
	uint32_t megabits;
	enum { WIRE_UP, WIRE_DOWN, WIRE_ABSENT } state; /* one that is down has been seen up */
};

struct cluster {
	uint64_t random;
	enum { CLUSTER_TWO_TIERS, CLUSTER_THREE_TIERS, CLUSTER_DIRECTORS } form;
	ARRAY(struct box *) boxes;
	ARRAY(struct wire) wires;
	ARRAY(struct unit *) units;
	uint32_t megabits; /* of the newest generation */
	unsigned panel, trunk, rails, hosts_in_unit;
	enum card_naming naming;
	bool has_sharp, names_racks;
	unsigned hosts, leaves, pods;
};

static inline unsigned cluster_pick(struct cluster *cluster, size_t least, size_t most)
{
	cluster->random += 0x9e3779b97f4a7c15;
	return (unsigned)(least + hash_number(cluster->random) % (most - least + 1));
}

static inline bool cluster_one_in(struct cluster *cluster, unsigned chances)
{
	return cluster_pick(cluster, 1, chances) == 1;
}

static inline struct box *cluster_add_box(struct cluster *cluster, const char *description)
{
	struct box *box = mem_new(1, sizeof(*box));

	box->guid = CLUSTER_GUID + 16 * cluster->boxes.count + 1;
	text_printable(box->description, sizeof(box->description), description);
	*ARRAY_ADD(cluster->boxes) = box;
	return box;
}

static inline struct box *cluster_add_switch(struct cluster *cluster, unsigned tier,
					     struct words name)
{
	struct box *box = cluster_add_box(
		cluster,
		words_format("MF0;%s:MQM%d700/U1", name.text, cluster->panel == 64 ? 9 : 8).text);

	box->tier = tier;
	box->panel = cluster->panel;
	box->pod = cluster->pods;
	return box;
}

/* `place` is the card's among those that the host has found. */
static inline void cluster_name_card(struct box *box, enum card_naming naming, unsigned place)
{
	static const unsigned gaps[] = { 0, 3, 4, 5, 6, 9, 10, 11 };
	static const unsigned slots[] = { 24, 64, 79, 94, 154, 192, 206, 220 };
	unsigned number = naming == CARDS_IN_TURN ? place : gaps[box->card] - (box->card - place);
	struct words card = naming == CARDS_BY_SLOT  ? words_format("ibp%us0", slots[box->card])
			    : naming == CARDS_AS_HCA ? words_format("HCA-%u", number + 1)
						     : words_format("mlx5_%u", number);

	text_printable(box->description, sizeof(box->description),
		       words_format("%s %s", box->host, card.text).text);
}

static inline struct box *cluster_add_card(struct cluster *cluster, const char *host, unsigned card,
					   enum card_naming naming)
{
	struct box *box = cluster_add_box(cluster, "");

	text_printable(box->host, sizeof(box->host), host);
	box->card = card;
	cluster_name_card(box, naming, card);
	return box;
}

/* Cables that lead down fill the panel from its first socket, and all others from its last. */
static inline uint8_t cluster_take_port(struct box *box, bool leads_down)
{
	if (!box->tier)
		return 1;
	if (leads_down)
		return (uint8_t)++box->low;

	unsigned socket = box->panel - box->high++;

	return (uint8_t)(box->is_split ? 2 * socket - 1 : socket);
}

static inline void cluster_join(struct cluster *cluster, struct box *lower, struct box *upper,
				unsigned cables, uint32_t megabits)
{
	while (cables--)
		*ARRAY_ADD(cluster->wires) = (struct wire){
			.box = { lower, upper },
			.port = { cluster_take_port(lower, false),
				  cluster_take_port(upper, lower->tier < upper->tier &&
								   (lower->unit || lower->tier)) },
			.megabits = megabits,
		};
}

/* The first of a pod has rails. Others may be older, or plain compute or storage hosts. */
static inline struct unit cluster_choose_unit(struct cluster *cluster, bool is_first)
{
	struct unit unit = { .family = "gpu",
			     .hosts = cluster->hosts_in_unit,
			     .cards = cluster->rails,
			     .has_rails = true,
			     .naming = cluster->naming,
			     .trunk = cluster->trunk,
			     .megabits = cluster->megabits,
			     .uplink_megabits = cluster->megabits };

	switch (is_first ? 0 : cluster_pick(cluster, 0, 8)) {
	case 1: /* An older generation under the same names, on its own switches. */
		unit.cards = cluster->rails / cluster_pick(cluster, 1, 2);
		unit.megabits = unit.uplink_megabits = cluster->megabits / 2;
		break;
	case 2:
	case 3:
		unit.family = "cn";
		unit.cards = 1;
		unit.has_rails = false;
		unit.leaves = cluster_pick(cluster, 1, 4);
		unit.is_split = cluster_one_in(cluster, 2);
		unit.hosts = unit.leaves * cluster_pick(cluster, 8, unit.is_split ? 32 : 20) -
			     cluster_pick(cluster, 0, 4);
		unit.megabits /= unit.is_split ? 2 : cluster_pick(cluster, 1, 2);
		unit.trunk = cluster_pick(cluster, 1, cluster->trunk);
		break;
	case 4:
		unit.family = "oss";
		unit.cards = 2;
		unit.hosts = cluster_pick(cluster, 4, 8);
		unit.naming = CARDS_IN_TURN;
		unit.megabits /= cluster_pick(cluster, 1, 2);
		break;
	case 5: /* All cards of a host go to the top of its rack. */
		unit.family = "viz";
		unit.cards = 4;
		unit.has_rails = false;
		unit.leaves = cluster_pick(cluster, 1, 3);
		unit.hosts = unit.leaves * 4;
		break;
	default:
		if (cluster_one_in(cluster, 4))
			unit.hosts = cluster_pick(cluster, 3, unit.hosts);
		if (cluster_one_in(cluster, 6))
			unit.naming = cluster_pick(cluster, 0, CARD_NAMINGS - 1);
	}
	if (unit.has_rails)
		unit.leaves = unit.cards;
	return unit;
}

static inline void cluster_add_unit(struct cluster *cluster, const struct unit *like)
{
	struct unit *unit = *ARRAY_ADD(cluster->units) = mem_copy(like, sizeof(*like));
	unsigned on_leaf = (unit->hosts + unit->leaves - 1) / unit->leaves;

	for (unsigned i = 0; i < unit->leaves; i++) {
		unit->leaf[i] =
			cluster_add_switch(cluster, 1, words_format("leaf%03u", ++cluster->leaves));
		unit->leaf[i]->unit = unit;
		unit->leaf[i]->is_split = unit->is_split;
	}
	for (unsigned i = 0; i < unit->hosts; i++) {
		struct words host =
			cluster->names_racks
				? words_format("r%02zu-%s-%02u", cluster->units.count, unit->family,
					       i + 1)
				: words_format("%s%04u", unit->family, ++cluster->hosts);

		for (unsigned card = 0; card < unit->cards; card++) {
			struct box *box = cluster_add_card(cluster, host.text, card, unit->naming);

			box->unit = unit;
			cluster_join(cluster, box, unit->leaf[unit->has_rails ? card : i / on_leaf],
				     1, unit->megabits);
		}
	}
}

/* Adds up to that many units, while their leaves fit. Returns the index of the first. */
static inline size_t cluster_add_units(struct cluster *cluster, unsigned count, unsigned room)
{
	size_t first = cluster->units.count;

	for (unsigned i = 0; i < count; i++) {
		struct unit unit = cluster_choose_unit(cluster, !i);

		if (unit.leaves > room)
			continue;
		room -= unit.leaves;
		cluster_add_unit(cluster, &unit);
	}
	return first;
}

static inline void cluster_hang_leaf(struct cluster *cluster, struct box *leaf, struct box **spines,
				     unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		cluster_join(cluster, leaf, spines[i], leaf->unit->trunk,
			     leaf->unit->uplink_megabits);
}

static inline void cluster_add_pod(struct cluster *cluster, unsigned units, struct box **spines,
				   unsigned count)
{
	size_t first = cluster_add_units(cluster, units, (cluster->panel - 10) / cluster->trunk);

	cluster->pods++;
	for (unsigned i = 0; i < count; i++)
		spines[i] = cluster_add_switch(cluster, 2,
					       words_format("spine%u-%02u", cluster->pods, i + 1));
	for (size_t i = first; i < cluster->units.count; i++)
		for (unsigned k = 0; k < cluster->units.at[i]->leaves; k++)
			cluster_hang_leaf(cluster, cluster->units.at[i]->leaf[k], spines, count);
}

/* The nth spine of each pod goes to the nth group of cores; that of a small pod to only some. */
static inline void cluster_add_three_tiers(struct cluster *cluster)
{
	unsigned full = cluster_pick(cluster, 2, 4), pods = full + cluster_pick(cluster, 0, 2);
	unsigned groups = cluster_pick(cluster, 3, 6), in_group = 2 * cluster_pick(cluster, 1, 3);
	struct box *cores[6][6], *spines[6];

	for (unsigned i = 0; i < groups; i++)
		for (unsigned k = 0; k < in_group; k++)
			cores[i][k] = cluster_add_switch(cluster, 3,
							 words_format("core%u-%02u", i + 1, k + 1));
	for (unsigned pod = 0; pod < pods; pod++) {
		unsigned reached =
			pod < full ? in_group : cluster_pick(cluster, in_group / 2, in_group);

		cluster_add_pod(cluster, pod < full ? cluster_pick(cluster, 2, 3) : 1, spines,
				groups);
		for (unsigned i = 0; i < groups; i++)
			for (unsigned k = 0; k < reached; k++)
				cluster_join(cluster, spines[i], cores[i][k], 1, cluster->megabits);
	}
}

static inline struct box *cluster_add_chip(struct cluster *cluster, unsigned tier,
					   unsigned director, unsigned index)
{
	struct box *box = cluster_add_box(
		cluster,
		(tier == 2 ? words_format("MF0;director%u:MCS8500/L%02u/U%u", director,
					  index / 2 + 1, index % 2 + 1)
			   : words_format("MF0;director%u:MCS8500/S%02u/U1", director, index + 1))
			.text);

	box->tier = tier;
	box->panel = 40;
	box->is_chip = true;
	return box;
}

/* The leaves take turns at blocks of four line chips, two of each director. */
static inline void cluster_add_directors(struct cluster *cluster)
{
	unsigned blocks = cluster_pick(cluster, 1, 3), spines = cluster_pick(cluster, 2, 4),
		 turn = 0;
	struct box *lines[3][4];

	cluster_add_units(cluster, cluster_pick(cluster, 2, 6), blocks * 20 / cluster->trunk);
	for (unsigned director = 0; director < 2; director++) {
		for (unsigned i = 0; i < 2 * blocks; i++) {
			struct box *line = cluster_add_chip(cluster, 2, director + 1, i);

			line->pod = i / 2 + 1;
			lines[i / 2][2 * director + i % 2] = line;
		}
		for (unsigned k = 0; k < spines; k++) {
			struct box *spine = cluster_add_chip(cluster, 3, director + 1, k);

			for (unsigned i = 0; i < 2 * blocks; i++)
				cluster_join(cluster, lines[i / 2][2 * director + i % 2], spine, 2,
					     cluster->megabits);
		}
	}
	ARRAY_FOREACH(unit, cluster->units)
		for (unsigned k = 0; k < (*unit)->leaves; k++)
			cluster_hang_leaf(cluster, (*unit)->leaf[k], lines[turn++ % blocks], 4);
}

/* NULL if the tier has none with a panel to plug into. */
static inline struct box *cluster_any_switch(struct cluster *cluster, unsigned tier)
{
	struct box *chosen = NULL;
	unsigned seen = 0;

	ARRAY_FOREACH(box, cluster->boxes)
		if ((*box)->tier == tier && !((*box)->is_chip && tier == 3) &&
		    cluster_one_in(cluster, ++seen))
			chosen = *box;
	return chosen;
}

static inline void cluster_add_service(struct cluster *cluster, const char *family, unsigned hosts,
				       unsigned tier)
{
	uint32_t megabits = cluster->megabits / cluster_pick(cluster, 1, 2);
	struct box *at = NULL;

	for (unsigned i = 0; i < hosts; i++) {
		if (!at || cluster_one_in(cluster, 2))
			at = cluster_any_switch(cluster, tier);
		if (at)
			cluster_join(cluster,
				     cluster_add_card(cluster,
						      words_format("%s%u", family, i + 1).text, 0,
						      CARDS_IN_TURN),
				     at, 1, megabits);
	}
}

static inline void cluster_design(struct cluster *cluster, uint64_t seed)
{
	struct box *spines[8];

	*cluster = (struct cluster){ .random = hash_number(seed) };
	cluster->form =
		cluster_one_in(cluster, 5) ? CLUSTER_DIRECTORS : cluster_pick(cluster, 0, 1);
	cluster->panel = cluster->form == CLUSTER_DIRECTORS || cluster_one_in(cluster, 2) ? 40 : 64;
	cluster->megabits = cluster->panel == 64 ? 400000 : 200000;
	cluster->trunk = cluster_pick(cluster, 1, 2);
	cluster->rails = 1U << cluster_pick(cluster, 1, 3);
	cluster->hosts_in_unit = cluster_pick(cluster, 6, 16);
	cluster->naming = cluster_pick(cluster, 0, CARD_NAMINGS - 1);
	cluster->has_sharp = cluster_one_in(cluster, 2);
	cluster->names_racks = cluster_one_in(cluster, 3);
	if (cluster->form == CLUSTER_DIRECTORS)
		cluster_add_directors(cluster);
	else if (cluster->form == CLUSTER_THREE_TIERS)
		cluster_add_three_tiers(cluster);
	else
		cluster_add_pod(cluster, cluster_pick(cluster, 2, 6), spines,
				cluster_pick(cluster, 2, 6));
	cluster_add_service(cluster, "ufm", 2,
			    cluster_pick(cluster, 1, cluster->form == CLUSTER_THREE_TIERS ? 3 : 2));
	cluster_add_service(cluster, "login", cluster_pick(cluster, 0, 3), 1);
}

/* ---- As the agent would see it */

static inline struct graph_node *cluster_node(struct graph *graph, uint64_t guid,
					      const char *description, unsigned kind)
{
	struct words label, shown, host = { "" };

	text_identifier(label.text, WORDS_SIZE, description);
	description_short(shown.text, WORDS_SIZE, description);
	if (kind == GRAPH_ADAPTER)
		description_host(host.text, WORDS_SIZE, description);
	return graph_add_node(
		graph,
		&(struct graph_node){ .guid = guid,
				      .node_guid = guid - (kind != GRAPH_SWITCH),
				      .lid = (uint16_t)(graph->nodes.count + 1),
				      .name = (char *)description,
				      .description = (char *)description,
				      .label = label.text,
				      .shown = kind == GRAPH_SWITCH ? shown.text : label.text,
				      .host = host.text,
				      .subnet = 1,
				      .kind = kind });
}

static inline void cluster_link(struct graph_port *a, struct graph_port *b, uint32_t megabits)
{
	a->peer = b;
	b->peer = a;
	a->monitored = b->monitored = true;
	a->state = b->state = megabits ? GRAPH_UP : GRAPH_DOWN;
	a->standing = b->standing = megabits ? STANDING_SOUND : STANDING_SICK;
	a->megabits = b->megabits = megabits;
}

/* A switch has all its ports, the spare ones too. */
static inline struct graph_node *cluster_show_box(const struct cluster *cluster,
						  struct graph *graph, const struct box *box)
{
	struct graph_node *node = map_get(&graph->by_guid, box->guid);
	unsigned ports = box->panel * (box->is_split ? 2 : 1);

	if (node)
		return node;
	node = cluster_node(graph, box->guid, box->description,
			    box->tier ? GRAPH_SWITCH : GRAPH_ADAPTER);
	for (unsigned number = 1; number <= ports; number++)
		graph_add_port(node, (uint8_t)number, NULL)->state = GRAPH_DOWN;
	if (box->tier && cluster->has_sharp)
		cluster_link(graph_add_port(node, (uint8_t)(ports + 1), NULL),
			     graph_add_port(cluster_node(graph, box->guid + 8,
							 "Mellanox Technologies Aggregation Node",
							 GRAPH_AGGREGATOR),
					    1, NULL),
			     cluster->megabits);
	return node;
}

/* Fills an empty graph. Its tiers are left for graph_find_tiers(). */
static inline void cluster_graph(const struct cluster *cluster, struct graph *graph)
{
	ARRAY_FOREACH(wire, cluster->wires) {
		struct graph_port *ends[2];

		if (wire->state == WIRE_ABSENT || wire->box[0]->is_absent ||
		    wire->box[1]->is_absent)
			continue;
		for (size_t i = 0; i < 2; i++) {
			ends[i] = graph_add_port(cluster_show_box(cluster, graph, wire->box[i]),
						 wire->port[i], NULL);
			/* The design has put two cables in one port. */
			if (ends[i]->peer)
				abort();
		}
		cluster_link(ends[0], ends[1], wire->state == WIRE_UP ? wire->megabits : 0);
	}
	graph->has_every_link = true;
}

static inline void cluster_clear(struct cluster *cluster)
{
	ARRAY_FOREACH(box, cluster->boxes)
		free(*box);
	ARRAY_FOREACH(unit, cluster->units)
		free(*unit);
	free(cluster->boxes.at);
	free(cluster->units.at);
	free(cluster->wires.at);
	*cluster = (struct cluster){ 0 };
}
