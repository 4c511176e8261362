/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Holds each host to the like hosts on its leaves. Cards are compared by their leaves and by their
 * order, and not by their names, since a host that lacks one card renumbers the rest.
 */
#include <stdlib.h>
#include <string.h>

#include "plan/symmetry_units.h"

/* The host of the unit whose cards are in the commonest order, of those with this naming. */
struct example {
	const struct host *host;
	size_t alike, named_alike;
};

static size_t count_order(const struct unit *unit, const struct host *host)
{
	size_t count = 0;

	ARRAY_FOREACH(other, unit->hosts)
		count += (*other)->naming == host->naming && (*other)->order == host->order;
	return count;
}

static struct example example_of(const struct unit *unit, char naming)
{
	struct example best = { .host = unit->hosts.at[0] };

	ARRAY_FOREACH(host, unit->hosts) {
		if ((*host)->naming != naming)
			continue;
		best.named_alike++;
		if (best.alike && (*host)->order == best.host->order)
			continue;

		size_t alike = count_order(unit, *host);

		if (alike > best.alike) {
			best.host = *host;
			best.alike = alike;
		}
	}
	return best;
}

static const struct card *card_on(const struct host *host, const struct graph_node *leaf)
{
	for (size_t i = 0; i < host->count; i++)
		if (host->cards[i].leaf == leaf)
			return &host->cards[i];
	return NULL;
}

static bool has_rails(const struct unit *unit)
{
	return unit->leaves.at[0] != unit->leaves.at[unit->leaves.count - 1];
}

/* ---- Cards that are lacking */

/* The port that all the host's cables have on their leaves, if it could have it on this; or 0. */
static uint8_t number_on(const struct host *host, const struct graph_node *leaf)
{
	uint8_t number = host->cards->port->peer->number;

	for (size_t i = 0; i < host->count; i++)
		if (host->cards[i].port->peer->number != number)
			return 0;

	const struct graph_node *there =
		number < leaf->ports.count ? graph_neighbour(leaf->ports.at[number]) : NULL;

	return !there || (there->kind == GRAPH_ADAPTER && !*there->host) ? number : 0;
}

/*
 * Many hosts with half the cards or fewer are another model. More than half is always reported:
 * nobody buys seven cards where eight fit.
 */
static bool is_short(size_t cards, size_t usual, size_t hosts, size_t of)
{
	return cards < usual && (2 * cards > usual || is_rare(hosts, of));
}

static bool is_short_of_model(const struct unit *unit)
{
	const struct unit *model = unit->model;

	/* A few hosts may have a card more than their family. */
	if (model->leaves.count > unit->family->usual && model->hosts.count <= unit->hosts.count)
		return false;
	return is_short(unit->leaves.count, model->leaves.count, unit->hosts.count,
			unit->hosts.count + model->hosts.count);
}

static void check_lacking(struct search *search, const struct host *host)
{
	const struct unit *model = host->unit->model;
	bool acknowledged = true;
	struct leaves lacking;
	char *list = NULL;

	leaves_subtract(&lacking, &model->leaves, &host->unit->leaves);
	for (size_t i = 0; i < lacking.count; i++) {
		const struct graph_node *leaf = lacking.at[i];
		uint8_t number = number_on(host, leaf);
		const struct graph_port *port = graph_find(search->graph, leaf->guid, number);

		/* A card that has no name yet is reported as that. */
		if (number ? graph_neighbour(port) || symmetry_take_vacancy(search, port)
			   : symmetry_take_any_vacancy(search, leaf))
			continue;
		acknowledged &= symmetry_covers_node(search->symmetry, leaf);
		symmetry_append(&list, "%s%s", list ? ", " : "", leaf->shown);
		if (number)
			symmetry_append(&list, ":%u", number);
		if (leaves_count(&model->leaves, leaf) == 1)
			symmetry_append(&list, " (their %s)",
					card_on(example_of(model, host->naming).host, leaf)->rail);
	}
	if (list)
		symmetry_add(search->symmetry, ODD_ADAPTERS, host->name,
			     mem_format("%s, where %zu hosts beside it have %zu; no link to %s",
					words_count(host->count, "adapter").text,
					model->hosts.count, model->leaves.count, list))
			->acknowledged =
			acknowledged ||
			symmetry_covers_node(search->symmetry, host->cards->port->node);
	free(list);
}

/* How many cards the hosts of a unit should have, to judge by the family's other units; or 0. */
static size_t cards_due(const struct unit *unit)
{
	const struct family *family = unit->family;
	size_t cards = unit->leaves.count;

	if (unit->hosts.count > 1 && cards > 2 && has_rails(unit) &&
	    family->units_with[cards + 1] >= family->units_with[cards])
		return cards + 1;
	if (2 * family->hosts_with[family->usual] < family->hosts.count ||
	    (unit->hosts.count > 1 && 2 * cards <= family->usual))
		return 0;
	return is_short(cards, family->usual, family->hosts_with[cards], family->hosts.count)
		       ? family->usual
		       : 0;
}

/* No like host on these leaves has more cards, so what is lacking is not the single host's. */
static void check_whole_unit(struct search *search, const struct unit *unit)
{
	const struct host *first = unit->hosts.at[0], *last = unit->hosts.at[unit->hosts.count - 1];
	size_t due = cards_due(unit);
	bool acknowledged = true;

	if (!due)
		return;

	char *where = first == last ? mem_string(first->name)
				    : mem_format("%s to %s", first->name, last->name);
	char *text = mem_string(words_count(first->count, "adapter").text);

	if (first != last)
		symmetry_append(&text, " in each of these %zu", unit->hosts.count);
	symmetry_append(&text, ", where %zu like hosts have %zu; %s", unit->family->hosts_with[due],
			due,
			first != last && has_rails(unit) ? "a leaf is absent beside" : "cabled to");
	for (size_t i = 0; i < first->count; i++)
		if (card_on(first, first->cards[i].leaf) == &first->cards[i])
			symmetry_append(&text, "%s %s", i ? "," : "", first->cards[i].leaf->shown);
	ARRAY_FOREACH(host, unit->hosts)
		acknowledged &= symmetry_covers_node(search->symmetry, (*host)->cards->port->node);
	symmetry_add(search->symmetry, ODD_ADAPTERS, where, text)->acknowledged = acknowledged;
	free(where);
}

/* ---- Cards on a leaf that the like hosts do not use */

/* Where hosts take whichever leaf has room, no unit has half of a leaf's hosts. */
static bool owns_leaf(const struct units *units, const struct unit *unit,
		      const struct graph_node *leaf)
{
	size_t own = 0, all = 0;

	ARRAY_FOREACH(port, leaf->ports) {
		const struct host *host = units_host_at(units, *port);

		own += host && host->unit == unit;
		all += host && host->unit->family == unit->family &&
		       host->count == unit->leaves.count;
	}
	return 2 * own >= all;
}

struct strays {
	const struct card *cards[CARDS_MAX];
	size_t count;
	struct leaves lacking;
};

static void find_strays(struct strays *strays, const struct units *units, const struct host *host)
{
	const struct unit *unit = host->unit, *model = unit->model;
	struct leaves foreign;

	strays->count = 0;
	if (!model || !has_rails(model) || 2 * unit->hosts.count > model->hosts.count ||
	    (host->count == 2 && unit->hosts.count > 1))
		return;
	leaves_subtract(&foreign, &unit->leaves, &model->leaves);
	leaves_subtract(&strays->lacking, &model->leaves, &unit->leaves);
	if (!foreign.count || !owns_leaf(units, model, strays->lacking.at[0]))
		return;

	const struct host *example = example_of(model, host->naming).host;

	for (size_t i = 0; i < host->count; i++)
		if (leaves_count(&foreign, host->cards[i].leaf) &&
		    example->cards[i].leaf != host->cards[i].leaf)
			strays->cards[strays->count++] = &host->cards[i];
}

/* The card of another host that is on this one's leaf, while this one is on its; or NULL. */
static const struct card *find_partner(const struct search *search, const struct units *units,
				       const struct strays *own)
{
	struct strays other;

	if (own->count != 1 || own->lacking.count != 1)
		return NULL;
	ARRAY_FOREACH(port, own->lacking.at[0]->ports) {
		const struct host *host = units_host_at(units, *port);

		if (!host || symmetry_is_told(search, (*port)->peer))
			continue;
		find_strays(&other, units, host);
		if (other.count == 1 && other.lacking.count == 1 &&
		    other.cards[0]->port->peer == *port &&
		    other.lacking.at[0] == own->cards[0]->leaf)
			return other.cards[0];
	}
	return NULL;
}

static void add_rail(struct search *search, const struct host *host,
		     const struct card *const *cards, size_t count, char *text)
{
	bool acknowledged = true;

	for (size_t i = 0; i < count; i++) {
		symmetry_tell(search, cards[i]->port);
		acknowledged &= symmetry_covers_link(search->symmetry, cards[i]->port);
	}
	symmetry_add(search->symmetry, ODD_RAIL, host->name, text)->acknowledged = acknowledged;
}

static char *list_cards(const struct card *const *cards, size_t count)
{
	char *text = NULL;

	for (size_t i = 0; i < count; i++)
		symmetry_append(&text, "%s%s is on %s:%u", i ? ", " : "", cards[i]->rail,
				PORT_WORDS(cards[i]->port->peer));
	return text;
}

/* Returns whether it has any. */
static bool check_strays(struct search *search, const struct units *units, const struct host *host)
{
	struct strays strays;

	find_strays(&strays, units, host);
	if (!strays.count || symmetry_is_told(search, strays.cards[0]->port))
		return strays.count;

	const struct card *own = strays.cards[0], *partner = find_partner(search, units, &strays);
	char *text;

	if (partner) {
		strays.cards[strays.count++] = partner;
		text = mem_format("%s is swapped with %s of %s: they are on %s:%u and %s:%u",
				  own->rail, partner->rail, partner->port->node->host,
				  PORT_WORDS(own->port->peer), PORT_WORDS(partner->port->peer));
	} else {
		text = list_cards(strays.cards, strays.count);
		for (size_t i = 0; i < strays.lacking.count; i++)
			symmetry_append(&text, "%s %s", i ? "," : ", where the hosts beside it use",
					strays.lacking.at[i]->shown);
	}
	add_rail(search, host, strays.cards, strays.count, text);
	return true;
}

/* ---- Cards on each other's leaves */

/* `like` is the host's own unit, or one that has all its leaves and more. */
static void check_order(struct search *search, const struct host *host, const struct unit *like)
{
	struct example example = example_of(like, host->naming);
	size_t own = count_order(host->unit, host), count = 0, place = 0;
	const struct card *wrong[CARDS_MAX];

	/* Two cards fall in either order by chance too often. */
	if (!host->naming || example.alike < 2 || 2 * example.alike <= example.named_alike ||
	    !(host->count > 2 ? 2 * own <= example.alike : is_rare(own, example.named_alike)))
		return;
	for (size_t i = 0; i < example.host->count; i++) {
		const struct graph_node *leaf = example.host->cards[i].leaf;

		if (!card_on(host, leaf))
			continue;
		/* It lacks one of several cards on a leaf, and which is not known. */
		if (place == host->count)
			return;
		if (host->cards[place].leaf != leaf)
			wrong[count++] = &host->cards[place];
		place++;
	}
	if (!count || place < host->count)
		return;

	char *text = count == 2 ? mem_format("%s and %s are swapped: they are on %s:%u and %s:%u",
					     wrong[0]->rail, wrong[1]->rail,
					     PORT_WORDS(wrong[0]->port->peer),
					     PORT_WORDS(wrong[1]->port->peer))
				: list_cards(wrong, count);

	if (count != 2)
		symmetry_append(&text, ": each is on the leaf of another");
	add_rail(search, host, wrong, count, text);
}

static void check_unit(struct search *search, const struct units *units, const struct unit *unit)
{
	/* A card that seems to be lacking may be on a switch that is out of sight. */
	bool can_count = !search->symmetry->unseen_switches, is_part = false, has_strays = false;
	struct leaves foreign;

	if (unit->model) {
		leaves_subtract(&foreign, &unit->leaves, &unit->model->leaves);
		is_part = !foreign.count;
	}
	ARRAY_FOREACH(host, unit->hosts) {
		if (check_strays(search, units, *host)) {
			has_strays = true;
			continue;
		}
		if (can_count && is_part && is_short_of_model(unit))
			check_lacking(search, *host);
		if (has_rails(unit))
			check_order(search, *host,
				    is_part && unit->hosts.count < 3 ? unit->model : unit);
	}
	if (can_count && !is_part && !has_strays)
		check_whole_unit(search, unit);
}

void symmetry_of_hosts(struct search *search)
{
	struct units units;

	units_find(&units, search);
	search->symmetry->hosts = units.hosts.count;
	ARRAY_FOREACH(unit, units.all)
		check_unit(search, &units, *unit);
	units_clear(&units);
}
