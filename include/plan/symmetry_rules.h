/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the files of symmetry.h share. A cable that is down but whose far end is known still counts
 * as a cable in these rules: it is reported as down, and once is enough.
 */
#pragma once

#include "plan/symmetry.h"

/* One search. Its rules run in this order, since each leaves alone what an earlier one has told. */
struct search {
	struct symmetry *symmetry;
	const struct graph *graph;
	struct map told; /* the ports that a line, or the lack of one, already accounts for */
};

void symmetry_of_names(struct search *search);
void symmetry_of_switches(struct search *search);
void symmetry_of_hosts(struct search *search);
void symmetry_of_links(struct search *search);

/* The arguments for "%s:%u". A switch's short name reads better than an instance name. */
#define PORT_WORDS(port) (port)->node->shown, (port)->number
/* How many places one line lists. */
#define NAMES_SHOWN 4

/* Adds to a text that may be NULL. */
void symmetry_append(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline void symmetry_tell(struct search *search, const struct graph_port *port)
{
	map_put(&search->told, (uintptr_t)port, search);
}

static inline bool symmetry_is_told(const struct search *search, const struct graph_port *port)
{
	return map_get(&search->told, (uintptr_t)port);
}

/* Whether an acknowledgement names the node or its host; or either end of the port's link. */
bool symmetry_covers_node(const struct symmetry *symmetry, const struct graph_node *node);
bool symmetry_covers_link(const struct symmetry *symmetry, const struct graph_port *port);
/* Whether the finding that makes the link sick is acknowledged. */
bool symmetry_covers_finding(const struct symmetry *symmetry, const struct graph_port *port);

/* Whether the port is meant to be empty. It then stands for one cable, and so is true only once. */
bool symmetry_take_vacancy(struct search *search, const struct graph_port *port);
/* The same, for any port of a switch. */
bool symmetry_take_any_vacancy(struct search *search, const struct graph_node *node);

/* Whether all of a switch's cables are known, so that they can be counted. */
bool symmetry_is_seen(const struct graph_node *node);
/* The same for hosts whose names differ only in their digits and letter case. */
uint64_t symmetry_family(const char *host);

/* Whether so few share a trait that it is likely a mistake. A quarter or more is by design. */
static inline bool is_rare(size_t count, size_t of)
{
	return 4 * count < of || (count == 1 && of >= 3);
}
