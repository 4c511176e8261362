/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plan/symmetry_units.h"

#include <stdlib.h>
#include <string.h>

#include "topo/names.h"

const struct host *units_host_at(const struct units *units, const struct graph_port *port)
{
	return graph_neighbour(port) ? units->by_node[graph_neighbour(port)->index] : NULL;
}

void leaves_subtract(struct leaves *rest, const struct leaves *a, const struct leaves *b)
{
	size_t k = 0;

	rest->count = 0;
	for (size_t i = 0; i < a->count; i++) {
		while (k < b->count && b->at[k]->index < a->at[i]->index)
			k++;
		if (k < b->count && b->at[k] == a->at[i])
			k++;
		else
			rest->at[rest->count++] = a->at[i];
	}
}

size_t leaves_count(const struct leaves *leaves, const struct graph_node *leaf)
{
	size_t count = 0;

	for (size_t i = 0; i < leaves->count; i++)
		count += leaves->at[i] == leaf;
	return count;
}

static int by_host(const void *left, const void *right)
{
	const struct card *a = left, *b = right;

	if (a->family != b->family)
		return a->family < b->family ? -1 : 1;

	int order = strverscmp(a->port->node->host, b->port->node->host);

	return order ? order : strverscmp(a->rail, b->rail);
}

static int by_index(const void *left, const void *right)
{
	const struct graph_node *a = *(const void *const *)left, *b = *(const void *const *)right;

	return (a->index > b->index) - (a->index < b->index);
}

static void join_unit(struct units *units, struct map *by_leaves, struct host *host)
{
	struct leaves leaves = { .count = host->count };
	uint64_t key = host->cards->family;

	for (size_t i = 0; i < host->count; i++) {
		leaves.at[i] = host->cards[i].leaf;
		key += hash_number(leaves.at[i]->index + 1);
	}
	host->unit = map_get(by_leaves, key);
	if (!host->unit) {
		qsort(leaves.at, leaves.count, sizeof(struct graph_node *), by_index);
		host->unit = *ARRAY_ADD(units->all) = mem_new(1, sizeof(struct unit));
		host->unit->family = units->families.at[units->families.count - 1];
		host->unit->leaves = leaves;
		map_put(by_leaves, key, host->unit);
	}
	*ARRAY_ADD(host->unit->hosts) = host;
}

/* The hosts come family by family. */
static struct host *add_host(struct units *units, const struct card *cards, size_t count)
{
	struct host *host = mem_new(1, sizeof(*host));

	*host = (struct host){ .name = cards->port->node->host,
			       .cards = cards,
			       .count = count,
			       .naming = *cards->rail };
	for (const struct card *card = cards; card < cards + count; card++) {
		units->by_node[card->port->node->index] = host;
		host->order = hash_number(host->order + card->leaf->index + 1);
		if (*card->rail != host->naming)
			host->naming = 0;
	}
	if (!units->hosts.count ||
	    units->hosts.at[units->hosts.count - 1]->cards->family != cards->family)
		*ARRAY_ADD(units->families) = mem_new(1, sizeof(struct family));
	*ARRAY_ADD(units->hosts) = host;

	struct family *family = units->families.at[units->families.count - 1];

	host->place = family->hosts.count;
	*ARRAY_ADD(family->hosts) = host;
	family->hosts_with[count]++;
	if (family->hosts_with[count] + (count > family->usual) > family->hosts_with[family->usual])
		family->usual = count;
	return host;
}

/* How many of the unit's leaves the other has, if that is enough to be its model; and else 0. */
static size_t likeness(const struct unit *unit, const struct unit *other)
{
	size_t count = unit->leaves.count;
	struct leaves foreign;

	if (other == unit || other->family != unit->family || other->hosts.count < 2 ||
	    other->leaves.count < count)
		return 0;
	leaves_subtract(&foreign, &unit->leaves, &other->leaves);
	return 2 * foreign.count < count || other->leaves.count == 2 ? count - foreign.count : 0;
}

/* A host with one card in each of two units belongs where its speed, and then its name, fits. */
static unsigned kinship(const struct unit *unit, const struct unit *other)
{
	const struct host *host = unit->hosts.at[0], *first = other->hosts.at[0],
			  *last = other->hosts.at[other->hosts.count - 1];

	return 2U * (host->cards->port->peer->megabits == first->cards->port->peer->megabits) +
	       (first->place <= host->place + 1 && host->place <= last->place + 1);
}

/* Of two that have as many of its leaves. */
static bool is_better_model(const struct unit *unit, const struct unit *a, const struct unit *b)
{
	if (a->leaves.count == b->leaves.count && kinship(unit, a) != kinship(unit, b))
		return kinship(unit, a) > kinship(unit, b);
	return a->hosts.count > b->hosts.count;
}

static void find_model(const struct units *units, struct unit *unit)
{
	const struct unit *last = NULL;
	size_t most = 0;

	for (size_t i = 0; i < unit->leaves.count; i++) {
		ARRAY_FOREACH(port, unit->leaves.at[i]->ports) {
			const struct host *host = units_host_at(units, *port);

			if (!host || host->unit == last)
				continue;
			last = host->unit;

			size_t shared = likeness(unit, last);

			if (shared > most || (unit->model && shared == most &&
					      is_better_model(unit, last, unit->model))) {
				most = shared;
				unit->model = last;
			}
		}
	}
}

void units_find(struct units *units, const struct search *search)
{
	struct map by_leaves = { 0 };

	*units = (struct units){ .by_node = mem_new(search->graph->nodes.count,
						    sizeof(struct host *)) };
	GRAPH_FOREACH_PORT(port, search->graph)
		if (port->node->kind == GRAPH_ADAPTER && *port->node->host && graph_switch(port))
			*ARRAY_ADD(units->cards) = (struct card){
				.port = port,
				.leaf = graph_switch(port),
				.family = symmetry_family(port->node->host),
				.rail = mem_string(name_of_rail(port).text),
			};
	ARRAY_SORT(units->cards, by_host);
	for (size_t first = 0, next = 0; first < units->cards.count; first = next) {
		const struct card *cards = units->cards.at;
		bool is_shared = false;

		for (; next < units->cards.count &&
		       !strcmp(cards[next].port->node->host, cards[first].port->node->host);
		     next++)
			is_shared |= symmetry_is_told(search, cards[next].port);
		if (!is_shared && next - first <= CARDS_MAX)
			join_unit(units, &by_leaves, add_host(units, cards + first, next - first));
	}
	ARRAY_FOREACH(unit, units->all) {
		find_model(units, *unit);
		(*unit)->family->units_with[(*unit)->leaves.count] += (*unit)->hosts.count > 1;
	}
	map_clear(&by_leaves);
}

void units_clear(struct units *units)
{
	ARRAY_FOREACH(card, units->cards)
		free(card->rail);
	ARRAY_FOREACH(host, units->hosts)
		free(*host);
	ARRAY_FOREACH(unit, units->all) {
		free((*unit)->hosts.at);
		free(*unit);
	}
	ARRAY_FOREACH(family, units->families) {
		free((*family)->hosts.at);
		free(*family);
	}
	free(units->cards.at);
	free(units->hosts.at);
	free(units->all.at);
	free(units->families.at);
	free(units->by_node);
}
