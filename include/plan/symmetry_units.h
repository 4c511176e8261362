/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sorts hosts into families, by their names, and each family into units, by their leaves. A host
 * with a wrong or a missing cable is then a unit by itself, beside the one that it should be in.
 */
#pragma once

#include "plan/symmetry_rules.h"

/* A name with more adapters than this is shared by many machines. */
#define CARDS_MAX 64

struct card {
	const struct graph_port *port;
	const struct graph_node *leaf;
	uint64_t family;
	char *rail;
};

struct host {
	const char *name;
	const struct card *cards; /* by rail */
	size_t count;
	size_t place; /* in its family */
	struct unit *unit;
	/* The first letter of its rails, as of "mlx5_0" or "HCA-1"; 0 if they differ in it. */
	char naming;
	uint64_t order; /* the same for hosts whose cards, in turn, go to the same leaves */
};

struct family {
	ARRAY(struct host *) hosts; /* by name */
	size_t usual; /* the commonest number of cards */
	/* By the number of cards: how many hosts have it, and how many units of several hosts. */
	size_t hosts_with[CARDS_MAX + 2], units_with[CARDS_MAX + 2];
};

struct leaves {
	const struct graph_node *at[CARDS_MAX]; /* by index, and once for each card */
	size_t count;
};

/* The hosts of a family that have the same leaves. */
struct unit {
	struct family *family;
	ARRAY(struct host *) hosts;
	struct leaves leaves;
	/* The unit of several hosts, with no fewer cards, that has most of its leaves; or NULL. */
	const struct unit *model;
};

struct units {
	ARRAY(struct card) cards;
	ARRAY(struct host *) hosts;
	ARRAY(struct unit *) all;
	ARRAY(struct family *) families;
	const struct host **by_node;
};

/* Leaves out the hosts that have no name of their own. */
void units_find(struct units *units, const struct search *search);
void units_clear(struct units *units);
/* The host at the far end of a leaf's port, or NULL. The port may be NULL. */
const struct host *units_host_at(const struct units *units, const struct graph_port *port);
/* Those of `a` that `b` lacks. */
void leaves_subtract(struct leaves *rest, const struct leaves *a, const struct leaves *b);
size_t leaves_count(const struct leaves *leaves, const struct graph_node *leaf);
