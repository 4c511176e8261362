/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "topo/names.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/description.h"
#include "base/text.h"

/* The highest unicast LID. */
#define LID_MAX 0xbfff
#define ANY_PORT UINT64_MAX

struct words name_node_part(const char *name)
{
	const char *colon = strrchr(name, ':');
	uint64_t number;

	return words_format("%.*s",
			    colon && text_to_number(colon + 1, &number) ? (int)(colon - name) : 0,
			    name);
}

const char *name_of_node(const struct graph_port *port)
{
	const struct graph_node *node = port->node;

	return *node->device && !strcmp(name_node_part(port->name).text, node->device)
		       ? node->device
		       : node->label;
}

struct words name_of_rail(const struct graph_port *port)
{
	const struct graph_node *node = port->node;
	const char *rest = node->name + strspn(node->name, " ");
	struct words rail;

	rest += strcspn(rest, " ");
	rest += strspn(rest, " ");
	text_printable(rail.text, WORDS_SIZE / 2, *rest ? rest : node->device);
	for (size_t length = strlen(rail.text); length && rail.text[length - 1] == ' ';)
		rail.text[--length] = '\0';
	return port->number > 1 || !*rail.text ? words_format("%s:%u", rail.text, port->number)
					       : rail;
}

struct words name_without_domain(const char *host)
{
	return words_format("%.*s", (int)strcspn(host, "."), host);
}

struct words name_key(const char *name)
{
	struct words key;
	size_t length = 0;

	for (const unsigned char *at = (const void *)name; *at && length < WORDS_SIZE - 1; at++) {
		if (*at >= 0x80 || isalnum(*at) || *at == '.' || *at == '-')
			key.text[length++] = (char)(*at < 0x80 ? tolower(*at) : *at);
		else if (length && key.text[length - 1] != '_')
			key.text[length++] = '_';
	}
	key.text[length - (length && key.text[length - 1] == '_')] = '\0';
	return key;
}

static void names_of_host(const char *host, alias_taker *take, void *context)
{
	take(context, host, ALIAS_HOST);
	if (strchr(host, '.'))
		take(context, name_without_domain(host).text, ALIAS_SHORT_HOST);
}

/* A switch also answers to its short name, and an adapter to its host's. */
static void names_of_description(const struct graph_node *node, const char *text, alias_taker *take,
				 void *context)
{
	size_t host = strcspn(text, ". ");
	struct words brief;

	take(context, text, ALIAS_DESCRIPTION);
	if (node->kind == GRAPH_SWITCH) {
		take(context, description_short(brief.text, WORDS_SIZE, text), ALIAS_DESCRIPTION);
	} else if (node->kind != GRAPH_AGGREGATOR &&
		   *description_host(brief.text, WORDS_SIZE, text)) {
		names_of_host(brief.text, take, context);
		if (text[host] == '.' && strchr(text, ' '))
			take(context,
			     words_format("%.*s%s", (int)host, text, strchr(text, ' ')).text,
			     ALIAS_DESCRIPTION);
	}
}

void names_of_node(const struct graph_node *node, alias_taker *take, void *context)
{
	if (node->label)
		take(context, node->label, ALIAS_LABEL);
	if (node->device)
		take(context, node->device, ALIAS_DEVICE);
	if (node->shown)
		take(context, node->shown, ALIAS_DESCRIPTION);
	if (node->name)
		names_of_description(node, node->name, take, context);
	if (node->description && !(node->name && !strcmp(node->name, node->description)))
		names_of_description(node, node->description, take, context);
	if (node->host)
		names_of_host(node->host, take, context);
}

static uint64_t hash_of(const char *text)
{
	return hash_bytes(text, strlen(text));
}

uint64_t name_hash(const char *name)
{
	return hash_of(name_key(name).text);
}

struct indexing {
	struct names *names;
	struct namesake owner;
};

static void add_alias(void *context, const char *alias, enum alias_kind kind)
{
	struct indexing *indexing = context;
	struct names *names = indexing->names;
	struct namesake namesake = indexing->owner;
	uint64_t key = name_hash(alias), own_key = key + hash_number(namesake.node->index);

	if (!*alias || (!namesake.port && map_get(&names->by_node_and_key, own_key)))
		return;
	namesake.kind = kind;
	namesake.spelling = hash_of(alias);
	namesake.next = map_get(&names->by_key, key);

	struct namesake *kept = *ARRAY_ADD(names->all) = mem_copy(&namesake, sizeof(namesake));

	map_put(&names->by_key, key, kept);
	if (!namesake.port)
		map_put(&names->by_node_and_key, own_key, kept);
}

void names_index(struct names *names, const struct graph *graph)
{
	*names = (struct names){ .graph = graph };
	ARRAY_FOREACH(node, graph->nodes)
		names_of_node(*node, add_alias, &(struct indexing){ names, { .node = *node } });
	GRAPH_FOREACH_PORT(port, graph)
		if (!graph_has_plain_name(port))
			add_alias(&(struct indexing){ names, { .node = port->node, .port = port } },
				  port->name, ALIAS_PORT);
}

void names_clear(struct names *names)
{
	ARRAY_FOREACH(namesake, names->all)
		free(*namesake);
	free(names->all.at);
	map_clear(&names->by_key);
	map_clear(&names->by_node_and_key);
}

const struct namesake *names_find(const struct names *names, const char *name)
{
	return map_get(&names->by_key, name_hash(name));
}

bool names_node_has(const struct names *names, const struct graph_node *node, const char *name)
{
	return map_get(&names->by_node_and_key, name_hash(name) + hash_number(node->index));
}

/* The ports of the best match so far. */
struct best {
	struct named *named;
	uint64_t number; /* that the text gives, or ANY_PORT */
	unsigned rank; /* lower is better */
};

/* The graph also has spare ports, and the ends of links that the config leaves out. */
static bool is_in_sight(const struct graph_port *port)
{
	return graph_telling_end(port)->monitored || port->standing > STANDING_UNUSED;
}

static void offer_port(struct best *best, const struct graph_port *port, enum named_kind kind,
		       unsigned rank)
{
	if (rank > best->rank || (best->number == ANY_PORT && !is_in_sight(port)))
		return;
	if (rank < best->rank)
		best->named->ports.count = 0;
	best->rank = rank;
	best->named->kind = kind;
	*ARRAY_ADD(best->named->ports) = port;
}

static void offer_node(struct best *best, const struct graph_node *node, enum named_kind kind,
		       unsigned rank)
{
	ARRAY_FOREACH(port, node->ports)
		if (*port && (best->number == ANY_PORT || best->number == (*port)->number))
			offer_port(best, *port, best->number == ANY_PORT ? kind : NAMED_PORT, rank);
}

/* A name as it stands beats one in another case, whatever their kinds. */
static unsigned rank_of(const struct namesake *namesake, enum alias_kind kind, const char *text)
{
	return (namesake->kind > kind ? namesake->kind : kind) +
	       (namesake->spelling == hash_of(text) ? 0 : ALIAS_SHORT_HOST + 1U);
}

static void offer_hosts(struct best *best, const struct names *names, const char *text)
{
	struct words brief = name_without_domain(text);

	for (const struct namesake *each = names_find(names, text); each; each = each->next)
		if (each->kind >= ALIAS_HOST || !strcasecmp(each->node->host, text))
			offer_node(best, each->node, NAMED_HOST, rank_of(each, ALIAS_HOST, text));
	if (best->named->ports.count)
		return;
	/* "gpu1.a" may mean the host "gpu1", but not the host "gpu1.b". */
	for (const struct namesake *each = names_find(names, brief.text); each; each = each->next)
		if (!strcasecmp(each->node->host, brief.text))
			offer_node(best, each->node, NAMED_HOST,
				   rank_of(each, ALIAS_HOST, brief.text));
}

static void offer_by_name(struct best *best, const struct names *names, const char *text)
{
	for (const struct namesake *each = names_find(names, text); each; each = each->next) {
		if (each->port && best->number == ANY_PORT)
			offer_port(best, each->port, NAMED_PORT, rank_of(each, ALIAS_PORT, text));
		/* "leaf7:3" must not pass for a node that is named "leaf7_3". */
		else if (!each->port && each->kind < ALIAS_HOST &&
			 (!*name_node_part(text).text || each->spelling == hash_of(text)))
			offer_node(best, each->node, NAMED_NODE, rank_of(each, ALIAS_PORT, text));
	}
	offer_hosts(best, names, text);
}

/* A number is a LID if it is small enough to be one, and else a GUID. */
static void offer_by_address(struct best *best, const struct graph *graph, const char *text)
{
	uint64_t number, hexadecimal;

	if (!text_to_number(text, &number))
		number = 0;
	if (!text_to_guid(text, &hexadecimal))
		hexadecimal = 0;

	bool is_lid = number && number <= LID_MAX;

	if (!number && !hexadecimal)
		return;
	ARRAY_FOREACH(each, graph->nodes) {
		const struct graph_node *node = *each;
		bool has_lid =
			node->lid && number >= node->lid && number < node->lid + (1U << node->lmc);
		bool has_guid = node->guid && (node->guid == number || node->guid == hexadecimal);

		if (is_lid ? has_lid : has_guid)
			offer_node(best, node, node->kind == GRAPH_SWITCH ? NAMED_NODE : NAMED_PORT,
				   0);
		else if (!is_lid && node->node_guid &&
			 (node->node_guid == number || node->node_guid == hexadecimal))
			offer_node(best, node, NAMED_NODE, 1);
	}
}

static void offer(struct best *best, const struct names *names, const char *text)
{
	offer_by_name(best, names, text);
	if (!best->named->ports.count)
		offer_by_address(best, names->graph, text);
}

const char *named_by(const struct named *named, const struct graph_port *port)
{
	if (named->kind == NAMED_PORT)
		return port->name;
	if (named->kind == NAMED_HOST)
		return port->node->host;
	return name_of_node(port);
}

static int conclude(struct named *named)
{
	size_t kept = 0;

	if (!named->ports.count)
		return -ENOENT;
	qsort(named->ports.at, named->ports.count, sizeof(struct graph_port *), graph_by_name);
	ARRAY_FOREACH(port, named->ports)
		if (!kept || *port != named->ports.at[kept - 1])
			named->ports.at[kept++] = *port;
	named->ports.count = kept;
	named->name = named_by(named, named->ports.at[0]);
	ARRAY_FOREACH(port, named->ports)
		if (strcmp(named_by(named, *port), named->name) != 0)
			return -ENOTUNIQ;
	return 0;
}

int names_resolve(const struct names *names, const char *text, struct named *named)
{
	struct best best = { named, ANY_PORT, UINT32_MAX };
	struct words node = name_node_part(text);

	*named = (struct named){ 0 };
	offer(&best, names, text);
	if (!named->ports.count && *node.text &&
	    text_to_number(strrchr(text, ':') + 1, &best.number))
		offer(&best, names, node.text);
	return conclude(named);
}

int names_resolve_host(const struct names *names, const char *text, struct named *named)
{
	*named = (struct named){ 0 };
	offer_hosts(&(struct best){ named, ANY_PORT, UINT32_MAX }, names, text);
	return conclude(named);
}
