/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one resolver of names, for commands, cabling plans and the config's "expect". Letter case and
 * a host's domain matter only where they tell two names apart.
 */
#pragma once

#include "topo/graph.h"

/* NODE of a name NODE:PORT, or "". */
struct words name_node_part(const char *name);
/* Its node's label, or its device if the port is named after that. */
const char *name_of_node(const struct graph_port *port);
/* An adapter's name within its host, which like hosts share: "mlx5_3" of "gpu017 mlx5_3". */
struct words name_of_rail(const struct graph_port *port);
/* A host's name without its domain. */
struct words name_without_domain(const char *host);
/* As names are compared: in lower case, with each run of spaces and punctuation but ".-" as one
 * '_'. */
struct words name_key(const char *name);
/* The hash of that. */
uint64_t name_hash(const char *name);

/* In order of preference. */
enum alias_kind {
	ALIAS_PORT,
	ALIAS_LABEL,
	ALIAS_DEVICE,
	ALIAS_DESCRIPTION,
	ALIAS_HOST,
	ALIAS_SHORT_HOST
};
typedef void alias_taker(void *context, const char *alias, enum alias_kind kind);
/* Calls `take` with each name that the node answers to. Its texts may be NULL. */
void names_of_node(const struct graph_node *node, alias_taker *take, void *context);

/* One of those that answer to a name. */
struct namesake {
	const struct graph_node *node;
	const struct graph_port *port; /* only for ALIAS_PORT: a port that the config has named */
	enum alias_kind kind;
	uint64_t spelling; /* the hash of the name as it stands */
	const struct namesake *next;
};

/* The graph must outlast it. */
struct names {
	const struct graph *graph;
	struct map by_key, by_node_and_key;
	ARRAY(struct namesake *) all;
};

void names_index(struct names *names, const struct graph *graph);
void names_clear(struct names *names);
/* The first of a list, in which each node is once; or NULL. */
const struct namesake *names_find(const struct names *names, const char *name);
bool names_node_has(const struct names *names, const struct graph_node *node, const char *name);

struct named {
	enum named_kind { NAMED_PORT, NAMED_NODE, NAMED_HOST } kind;
	const char *name; /* as findings and acknowledgements have it; the graph's */
	ARRAY(const struct graph_port *) ports; /* by name. The caller frees this */
};

/*
 * The text is an instance name; a node, by its label, device, description, short name, GUID or LID;
 * such a node with a port's number, as NODE:PORT; or a host. A port GUID goes before a node GUID.
 * A node or a host has the ports whose links the agent can tell of, from either end or by a plan.
 *
 * Returns 0, or -ENOENT, or -ENOTUNIQ with the ports of all that it could mean.
 */
int names_resolve(const struct names *names, const char *text, struct named *named);
/* The same, among hosts alone. */
int names_resolve_host(const struct names *names, const char *text, struct named *named);
/* What `name` would be, were this port the only one. */
const char *named_by(const struct named *named, const struct graph_port *port);
