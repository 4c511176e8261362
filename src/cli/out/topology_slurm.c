/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * topology --format slurm: the fabric as a tree, since Slurm wants each host under one leaf.
 *
 * Tier by tier from the hosts up, switches that serve mostly the same children become one: the
 * leaves of all the rails of a group of hosts, or the spines of a pod. Each child then goes to the
 * parent to which it has the most cables. So a dead or misplaced cable moves no host.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli/message.h"
#include "cli/out/topology_forms.h"

/* Slurm refuses a switch with a longer name. */
#define SWITCH_NAME_MAX 64

/* Sets that can be joined. Each is known by one of its members, whose `joined` is NULL. */
struct set {
	struct set *joined;
};

/* A host or a switch. */
struct vertex {
	char *name;
	size_t index;
	unsigned tier;
	ARRAY(struct vertex *) up; /* one for each cable to a higher tier */
	struct set group; /* the switches that are one to Slurm */
	struct set island; /* all that is connected */
	size_t reach; /* how many children it is cabled to */
	size_t tally; /* 0 between uses */

	/* These hold for the first of a group. */
	size_t members;
	struct vertex *parent;
	ARRAY(struct vertex *) children;
};

struct tree {
	ARRAY(struct vertex *) vertices;
	struct vertex **by_node;
	struct map hosts, switches; /* by name */
	unsigned top;
};

static struct set *find(struct set *set)
{
	while (set->joined) {
		if (set->joined->joined)
			set->joined = set->joined->joined;
		set = set->joined;
	}
	return set;
}

static struct vertex *group_of(struct vertex *vertex)
{
	return CONTAINER_OF(find(&vertex->group), struct vertex, group);
}

static void connect(struct vertex *a, struct vertex *b)
{
	struct set *first = find(&a->island), *second = find(&b->island);

	if (first != second)
		second->joined = first;
}

/* A group has the name of its first member. */
static void merge(struct vertex *a, struct vertex *b)
{
	struct vertex *first = group_of(a), *second = group_of(b);

	if (first == second)
		return;
	if (strverscmp(first->name, second->name) > 0) {
		struct vertex *other = first;

		first = second;
		second = other;
	}
	second->group.joined = &first->group;
	first->members += second->members;
	ARRAY_FOREACH(up, second->up)
		*ARRAY_ADD(first->up) = *up;
}

/* Takes the name over. */
static struct vertex *add_vertex(struct tree *tree, char *name, unsigned tier)
{
	struct vertex *vertex = mem_new(1, sizeof(*vertex));

	vertex->name = name;
	vertex->index = tree->vertices.count;
	vertex->tier = tier;
	vertex->members = 1;
	*ARRAY_ADD(tree->vertices) = vertex;
	map_put_name(tier ? &tree->switches : &tree->hosts, name, vertex);
	if (tier > tree->top)
		tree->top = tier;
	return vertex;
}

static struct vertex *add_switch(struct tree *tree, const char *wanted, unsigned tier)
{
	char plain[SWITCH_NAME_MAX + 1];
	const char *stem = *text_identifier(plain, sizeof(plain), wanted) ? plain : "switch";
	char *name = mem_string(stem);

	for (size_t suffix = tree->vertices.count; map_get_name(&tree->switches, name); suffix++) {
		struct words tail = words_format("_%zu", suffix);

		free(name);
		name = mem_format("%.*s%s", SWITCH_NAME_MAX - (int)strlen(tail.text), stem,
				  tail.text);
	}
	return add_vertex(tree, name, tier);
}

/* Slurm knows a node by its short host name. */
static struct vertex *host_for(struct tree *tree, const char *host)
{
	size_t length = isalpha((unsigned char)*host) ? strcspn(host, ".") : strlen(host);
	char *name = mem_format("%.*s", (int)length, host);
	struct vertex *vertex = map_get_name(&tree->hosts, name);

	if (!vertex)
		return add_vertex(tree, name, 0);
	free(name);
	return vertex;
}

/* A switch of Slurm's has either hosts or switches below it, so a spine's hosts get a leaf. */
static void add_cables(struct tree *tree, const struct graph_node *node)
{
	struct vertex *own = tree->by_node[node->index], *leaf = own->tier == 1 ? own : NULL;

	ARRAY_FOREACH(port, node->ports) {
		const struct graph_node *far = graph_neighbour(*port);
		struct vertex *other = far ? tree->by_node[far->index] : NULL;

		if (!other)
			continue;
		connect(own, other);
		if (!other->tier && !leaf) {
			char *name = mem_format("%s_hosts", own->name);

			leaf = add_switch(tree, name, 1);
			*ARRAY_ADD(leaf->up) = own;
			connect(own, leaf);
			free(name);
		}
		if (other->tier < own->tier)
			*ARRAY_ADD(other->up) = other->tier ? own : leaf;
	}
}

/* The config expects it to be down, or it has retired. */
static bool is_out_of_use(const struct graph_node *adapter)
{
	ARRAY_FOREACH(port, adapter->ports)
		if (*port && (*port)->standing != STANDING_UNUSED)
			return false;
	return true;
}

static void add_nodes(struct tree *tree, const struct graph *graph)
{
	size_t nameless = 0;

	ARRAY_FOREACH(each, graph->nodes) {
		const struct graph_node *node = *each;

		if (node->kind == GRAPH_ADAPTER && is_out_of_use(node))
			continue;
		if (node->kind == GRAPH_SWITCH)
			tree->by_node[node->index] = add_switch(tree, node->shown, node->tier);
		else if (node->kind == GRAPH_ADAPTER && *node->host)
			tree->by_node[node->index] = host_for(tree, node->host);
		else
			nameless += node->kind == GRAPH_ADAPTER;
	}
	ARRAY_FOREACH(node, graph->nodes)
		if ((*node)->kind == GRAPH_SWITCH)
			add_cables(tree, *node);
	if (nameless)
		print_warning(
			"no host is named by %zu of the adapters; run rdma-ndd there, or name them in the node-name-map",
			nameless);
}

/* Whether it has a place in the tree, and stands for its group there. */
static bool is_placed(struct vertex *vertex)
{
	return !vertex->group.joined && (vertex->tier ? vertex->children.count : vertex->up.count);
}

static bool needs_parent(struct vertex *vertex, unsigned tier)
{
	return vertex->tier < tier && is_placed(vertex) && !vertex->parent;
}

/* Lists the switches of that tier that the child is cabled to, each once. Release with free(). */
static struct vertex **parents_of(const struct vertex *child, unsigned tier, size_t *count)
{
	struct vertex **list = mem_new(child->up.count, sizeof(struct vertex *));

	*count = 0;
	ARRAY_FOREACH(up, child->up)
		if ((*up)->tier == tier && !(*up)->tally++)
			list[(*count)++] = *up;
	ARRAY_FOREACH(up, child->up)
		(*up)->tally = 0;
	return list;
}

/* Merges the switch with each that shares more than half of the children of either. */
static void merge_fellows(struct vertex *own, struct vertex *const *children, size_t count)
{
	ARRAY(struct vertex *) met = { 0 };
	ARRAY(struct vertex *) fellows = { 0 };

	for (size_t i = 0; i < count; i++) {
		size_t known;
		struct vertex **parents = parents_of(children[i], own->tier, &known);

		while (known)
			*ARRAY_ADD(met) = parents[--known];
		free(parents);
	}
	ARRAY_FOREACH(other, met)
		if (!(*other)->tally++)
			*ARRAY_ADD(fellows) = *other;
	ARRAY_FOREACH(other, fellows) {
		if (2 * (*other)->tally > own->reach && 2 * (*other)->tally > (*other)->reach)
			merge(own, *other);
		(*other)->tally = 0;
	}
	free(fellows.at);
	free(met.at);
}

static void merge_tier(struct tree *tree, unsigned tier)
{
	ARRAY(struct vertex *) *below = mem_new(tree->vertices.count, sizeof(*below));

	ARRAY_FOREACH(child, tree->vertices) {
		if (!needs_parent(*child, tier))
			continue;

		size_t count;
		struct vertex **parents = parents_of(*child, tier, &count);

		for (size_t i = 0; i < count; i++) {
			*ARRAY_ADD(below[parents[i]->index]) = *child;
			parents[i]->reach++;
		}
		free(parents);
	}
	for (size_t i = 0; i < tree->vertices.count; i++) {
		merge_fellows(tree->vertices.at[i], below[i].at, below[i].count);
		free(below[i].at);
	}
	free(below);
}

static void adopt(struct vertex *parent, struct vertex *child)
{
	child->parent = parent;
	*ARRAY_ADD(parent->children) = child;
}

static void choose_parent(struct vertex *child, unsigned tier)
{
	struct vertex *best = NULL;

	ARRAY_FOREACH(up, child->up) {
		struct vertex *group = group_of(*up);

		if (group->tier != tier)
			continue;
		group->tally++;
		if (!best || group->tally > best->tally)
			best = group;
	}
	ARRAY_FOREACH(up, child->up)
		group_of(*up)->tally = 0;
	if (best)
		adopt(best, child);
}

/* A top switch with one switch below it adds only a level. A pod without hosts looks like that. */
static void drop_lone_tops(struct tree *tree)
{
	ARRAY_FOREACH(each, tree->vertices) {
		struct vertex *top = *each;

		while (top->tier > 1 && !top->parent && top->children.count == 1) {
			top->children.count = 0;
			top = top->children.at[0];
			top->parent = NULL;
		}
	}
}

/*
 * A job can span only what lies under one switch. So where the top switches are joined sideways, as
 * in a ring or a dragonfly, or by hosts, they get a root that stands for no real switch.
 */
static void add_roots(struct tree *tree)
{
	size_t count = tree->vertices.count;
	unsigned tier = tree->top + 1;
	struct vertex **tops = mem_new(count, sizeof(struct vertex *));

	for (size_t i = 0; i < count; i++) {
		struct vertex *vertex = tree->vertices.at[i];
		struct vertex **top =
			&tops[CONTAINER_OF(find(&vertex->island), struct vertex, island)->index];

		if (!needs_parent(vertex, tier))
			continue;
		if (!*top) {
			*top = vertex;
			continue;
		}
		if (!(*top)->parent)
			adopt(add_switch(tree, "fabric", tier), *top);
		adopt((*top)->parent, vertex);
	}
	free(tops);
}

static int by_tier_and_name(const void *a, const void *b)
{
	const struct vertex *first = *(struct vertex *const *)a,
			    *second = *(struct vertex *const *)b;

	if (first->tier != second->tier)
		return first->tier < second->tier ? -1 : 1;
	return strverscmp(first->name, second->name);
}

static void print_switch(struct vertex *vertex)
{
	qsort(vertex->children.at, vertex->children.count, sizeof(struct vertex *),
	      by_tier_and_name);
	printf("SwitchName=%s %s", vertex->name, vertex->tier == 1 ? "Nodes" : "Switches");
	ARRAY_FOREACH(child, vertex->children)
		printf("%c%s", child == vertex->children.at ? '=' : ',', (*child)->name);
	if (vertex->members > 1)
		printf(" # stands for %zu switches", vertex->members);
	putchar('\n');
}

static void tree_clear(struct tree *tree)
{
	map_clear(&tree->hosts);
	map_clear(&tree->switches);
	ARRAY_FOREACH(vertex, tree->vertices) {
		free((*vertex)->name);
		free((*vertex)->up.at);
		free((*vertex)->children.at);
		free(*vertex);
	}
	free(tree->vertices.at);
	free(tree->by_node);
}

void topology_print_slurm(const struct graph *graph)
{
	struct tree tree = { .by_node = mem_new(graph->nodes.count, sizeof(struct vertex *)) };
	size_t placed = 0;

	add_nodes(&tree, graph);
	for (unsigned tier = 1; tier <= tree.top; tier++) {
		merge_tier(&tree, tier);
		ARRAY_FOREACH(child, tree.vertices)
			if (needs_parent(*child, tier))
				choose_parent(*child, tier);
	}
	ARRAY_FOREACH(vertex, tree.vertices)
		placed += !(*vertex)->tier && (*vertex)->parent;
	if (!placed)
		die("no named host is known to be on a switch; a topology.conf needs an agent with \"discover\" in its config");
	if (placed < tree.hosts.count)
		print_warning("no switch is known for %zu of the hosts", tree.hosts.count - placed);
	drop_lone_tops(&tree);
	add_roots(&tree);
	qsort(tree.vertices.at, tree.vertices.count, sizeof(struct vertex *), by_tier_and_name);
	puts("# For TopologyPlugin=topology/tree. Written by pcp infiniband topology --format slurm.");
	ARRAY_FOREACH(vertex, tree.vertices)
		if ((*vertex)->tier && is_placed(*vertex))
			print_switch(*vertex);
	tree_clear(&tree);
}
