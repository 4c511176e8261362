/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Plants a fault in a cluster of cluster.h, where its pattern can show it. That is decided from the
 * design alone: at least two other hosts, links or switches were built just like the spoilt one.
 * Wires keep their indexes, so those of a second design from the same seed tell what has changed.
 */
#pragma once

#include "cluster.h"

enum fault_kind {
	FAULT_MISSING_CARD, /* and the host's later cards are renumbered */
	FAULT_MISSING_CABLE, /* of a host */
	FAULT_MOVED_CABLE, /* of a host, to a spare port of another leaf */
	FAULT_SWAPPED_RAILS,
	FAULT_CROSSED_HOSTS, /* two hosts have each other's port */
	FAULT_SLOW_HOST,
	FAULT_DEAD_HOST, /* seen, and then switched off */
	FAULT_ABSENT_LEAF, /* of a rail; never seen */
	FAULT_DEAD_LEAF,
	FAULT_MISSING_UPLINK,
	FAULT_MOVED_UPLINK, /* to another switch of the tier above */
	FAULT_CROSSED_UPLINKS,
	FAULT_SIDEWAYS_UPLINK, /* to another leaf */
	FAULT_SLOW_UPLINK,
	FAULT_KINDS
};

/* What a line about it must name, each as a whole word. Those not needed are "". */
struct fault {
	struct words place[3];
};

static inline struct words fault_name(const struct box *box)
{
	struct words name;

	if (!box->tier)
		return words_format("%s", box->host);
	description_short(name.text, WORDS_SIZE, box->description);
	return name;
}

static inline struct words fault_port(const struct wire *wire, size_t end)
{
	return words_format("%s:%u", fault_name(wire->box[end]).text, wire->port[end]);
}

/* The same for two switches with the same cables to the same switches above. */
static inline uint64_t fault_uplinks(const struct cluster *cluster, const struct box *box,
				     unsigned *count)
{
	uint64_t sum = 0;

	*count = 0;
	ARRAY_FOREACH(wire, cluster->wires) {
		if (wire->box[0] == box) {
			sum += hash_number(wire->box[1]->guid);
			++*count;
		}
	}
	return sum;
}

/* How many are cabled like it, itself too: to the same switches, or else only to as many. */
static inline unsigned fault_twins(const struct cluster *cluster, const struct box *box, bool exact)
{
	unsigned own, count, twins = 0;
	uint64_t sum = fault_uplinks(cluster, box, &own);

	ARRAY_FOREACH(other, cluster->boxes) {
		if ((*other)->tier != box->tier)
			continue;

		bool is_same = fault_uplinks(cluster, *other, &count) == sum;

		twins += exact ? is_same
			       : box->tier == 2 && (*other)->pod == box->pod && count == own;
	}
	return twins;
}

static inline bool fault_has_like_unit(const struct cluster *cluster, const struct unit *unit)
{
	ARRAY_FOREACH(other, cluster->units)
		if (*other != unit && !strcmp((*other)->family, unit->family) &&
		    (*other)->cards == unit->cards)
			return true;
	return false;
}

static inline bool fault_is_same_host(const struct wire *a, const struct wire *b)
{
	return !strcmp(a->box[0]->host, b->box[0]->host);
}

static inline void fault_replug(struct wire *wire, struct box *to)
{
	wire->box[1] = to;
	wire->port[1] = cluster_take_port(to, false);
}

static inline void fault_exchange(struct wire *a, struct wire *b)
{
	struct wire was = *a;

	a->box[1] = b->box[1];
	a->port[1] = b->port[1];
	b->box[1] = was.box[1];
	b->port[1] = was.port[1];
}

static inline void fault_remove_card(struct cluster *cluster, struct wire *wire)
{
	wire->state = WIRE_ABSENT;
	ARRAY_FOREACH(other, cluster->wires)
		if (fault_is_same_host(wire, other) && other->box[0]->card > wire->box[0]->card)
			cluster_name_card(other->box[0], other->box[0]->unit->naming,
					  other->box[0]->card - 1);
}

/* `wire` is a host's, and `other` any at all. False if the fault does not fit them. */
static inline bool fault_at_host(struct cluster *cluster, enum fault_kind kind, struct wire *wire,
				 struct wire *other, struct fault *fault)
{
	struct box *card = wire->box[0], *leaf = wire->box[1];
	const struct unit *unit = card->unit,
			  *far = other->box[0]->tier ? NULL : other->box[0]->unit;
	bool has_rails = unit->has_rails && unit->cards > 1;

	*fault = (struct fault){ { fault_name(card) } };
	switch (kind) {
	case FAULT_MISSING_CARD:
	case FAULT_MISSING_CABLE:
		if (unit->cards < 2)
			return false;
		fault->place[1] = fault_name(leaf);
		if (kind == FAULT_MISSING_CARD)
			fault_remove_card(cluster, wire);
		wire->state = WIRE_ABSENT;
		return true;
	case FAULT_MOVED_CABLE:
		if (!has_rails || !far || other->box[1] == leaf)
			return false;
		fault_replug(wire, other->box[1]);
		/* Of two cards in two units, either may be the stray one. */
		if (unit->cards > 2)
			fault->place[1] = fault_port(wire, 1);
		return true;
	case FAULT_SWAPPED_RAILS:
		other = wire + cluster_pick(cluster, 0, unit->cards - 1) - card->card;
		if (!has_rails || other == wire)
			return false;
		fault_exchange(wire, other);
		fault->place[1] = fault_port(wire, 1);
		fault->place[2] = fault_port(other, 1);
		return true;
	case FAULT_CROSSED_HOSTS:
		if (!has_rails || unit->cards < 4 || !far || !far->has_rails || far->cards < 4 ||
		    unit->hosts < 4 || far->hosts < 4 || other->box[1] == leaf ||
		    fault_is_same_host(wire, other))
			return false;
		fault_exchange(wire, other);
		fault->place[1] = fault_name(other->box[0]);
		fault->place[2] = fault_port(wire, 1);
		return true;
	case FAULT_SLOW_HOST:
		wire->megabits /= 2;
		*fault = (struct fault){ { fault_port(wire, 1) } };
		return true;
	case FAULT_DEAD_HOST:
		ARRAY_FOREACH(each, cluster->wires)
			if (fault_is_same_host(wire, each))
				each->state = WIRE_DOWN;
		return true;
	case FAULT_ABSENT_LEAF:
		/* Hosts with half of the cards might as well be another model. */
		if (!has_rails || unit->cards < 4 || !fault_has_like_unit(cluster, unit))
			return false;
		leaf->is_absent = true;
		/* Nothing has ever told its name, so the leaf beside it must do. */
		fault->place[0] = fault_name(unit->leaf[!card->card]);
		return true;
	default:
		ARRAY_FOREACH(each, cluster->wires)
			if (each->box[0] == leaf || each->box[1] == leaf)
				each->state = WIRE_DOWN;
		fault->place[0] = fault_name(leaf);
		return true;
	}
}

/* `wire` joins two switches. */
static inline bool fault_at_uplink(struct cluster *cluster, enum fault_kind kind, struct wire *wire,
				   struct wire *other, struct fault *fault)
{
	struct box *lower = wire->box[0], *upper = wire->box[1];
	bool is_alike = other->box[0]->tier == lower->tier && other->box[1] != upper;
	unsigned count;

	*fault = (struct fault){ { fault_name(lower), fault_name(upper) } };
	/* The links within a director have no plugs. */
	if (lower->is_chip && kind != FAULT_MISSING_UPLINK && kind != FAULT_SLOW_UPLINK)
		return false;
	fault_uplinks(cluster, lower, &count);
	switch (kind) {
	case FAULT_MISSING_UPLINK:
		if (count < 2)
			return false;
		if (fault_twins(cluster, lower, true) < 3) {
			if (fault_twins(cluster, lower, false) < 3)
				return false;
			fault->place[1] = (struct words){ "" };
		}
		wire->state = WIRE_ABSENT;
		return true;
	case FAULT_MOVED_UPLINK:
		if (!is_alike || count < 3 || fault_twins(cluster, lower, true) < 3)
			return false;
		fault_replug(wire, other->box[1]);
		fault->place[2] = fault_name(wire->box[1]);
		return true;
	case FAULT_CROSSED_UPLINKS:
		if (!is_alike || count < 3 || other->box[0] == lower ||
		    fault_twins(cluster, lower, true) < 4 ||
		    fault_twins(cluster, other->box[0], true) < 4)
			return false;
		fault_uplinks(cluster, other->box[0], &count);
		if (count < 3)
			return false;
		fault_exchange(wire, other);
		fault->place[2] = fault_name(other->box[0]);
		return true;
	case FAULT_SIDEWAYS_UPLINK:
		if (lower->tier != 1 || other->box[0]->tier != 1 || other->box[0] == lower ||
		    fault_twins(cluster, lower, true) < 3)
			return false;
		fault_replug(wire, other->box[0]);
		*fault = (struct fault){ { fault_port(wire, 0), fault_port(wire, 1) } };
		return true;
	default:
		if (count < 3)
			return false;
		wire->megabits /= 2;
		*fault = (struct fault){ { fault_port(wire, 0), fault_port(wire, 1) } };
		return true;
	}
}

/* False if it found no place for that kind, and then the cluster is as it was. */
static inline bool cluster_plant(struct cluster *cluster, enum fault_kind kind, struct fault *fault)
{
	for (unsigned tries = 0; tries < 300; tries++) {
		struct wire *wire =
			&cluster->wires.at[cluster_pick(cluster, 0, cluster->wires.count - 1)];
		struct wire *other =
			&cluster->wires.at[cluster_pick(cluster, 0, cluster->wires.count - 1)];
		const struct box *lower = wire->box[0];

		if (kind < FAULT_MISSING_UPLINK
			    ? !lower->tier && lower->unit &&
				      fault_at_host(cluster, kind, wire, other, fault)
			    : lower->tier && fault_at_uplink(cluster, kind, wire, other, fault))
			return true;
	}
	return false;
}
