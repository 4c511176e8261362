/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Works out the scope of --hosts from every cable that a window shows at any time. It goes by
 * GUIDs and port numbers, so pmlogconf's hourly group of names is all that an archive must hold.
 */
#include <ctype.h>
#include <math.h>

#include "cli/links.h"
#include "cli/message.h"
#include "cli/prose.h"
#include "cli/scope.h"

/* Of the hosts that are not found, this many are named. */
#define UNKNOWN_NAMED 3
/* These follow the columns that links.h has for topology. */
enum { COLUMN_ITS_NUMBER = COLUMN_UP + 1, COLUMN_ITS_HOST, COLUMN_ITS_JUDGED };

struct wanted {
	char *key; /* the name, in lower case */
	const char *name;
	size_t number; /* from 1 */
	bool found;
};

struct node {
	size_t index; /* in paths.nodes */
	size_t cables;
	bool monitored;
};

struct cable {
	size_t index; /* in paths.cables */
	const struct row *row[2]; /* the second is NULL if that end is not monitored */
	struct node *node[2];
	char *far_name; /* of the second end, as the first gives it */
	char *node_name[2]; /* the NODE of each */
};

struct reader {
	struct window window;
	struct scope *scope;
	struct paths paths;
	ARRAY(struct wanted) wanted;
	ARRAY(struct node *) nodes;
	ARRAY(struct cable *) cables;
	struct map wanted_by_key, nodes_by_guid, cables_by_ends;
	struct map latest; /* from a row's index to the cable that it last had */
	unsigned cabling_sample; /* the last one from which cables were taken */
};

static char *lower_case(char *text)
{
	for (char *at = text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return text;
}

static void want_hosts(struct reader *reader, const struct hostlist *hosts)
{
	/* The map points into the array, which therefore must not move. */
	reader->wanted.at = mem_new(hosts->names.count, sizeof(struct wanted));
	ARRAY_FOREACH(name, hosts->names) {
		char *key = lower_case(mem_string(*name));

		if (map_get_name(&reader->wanted_by_key, key)) {
			free(key);
			continue;
		}

		struct wanted *wanted = &reader->wanted.at[reader->wanted.count++];

		*wanted = (struct wanted){ key, *name, reader->wanted.count, false };
		map_put_name(&reader->wanted_by_key, key, wanted);
	}
}

/* A scheduler mostly knows a host by its short name, and the host may give its domain too. */
static struct wanted *find_wanted(const struct reader *reader, struct name host)
{
	struct wanted *wanted = map_get_name(&reader->wanted_by_key, lower_case(host.text));

	host.text[strcspn(host.text, ".")] = '\0';
	return wanted ? wanted : map_get_name(&reader->wanted_by_key, host.text);
}

static struct node *node_for(struct reader *reader, uint64_t guid)
{
	struct node *node = map_get(&reader->nodes_by_guid, guid);

	if (!node) {
		node = mem_copy(&(struct node){ .index = reader->nodes.count }, sizeof(*node));
		*ARRAY_ADD(reader->nodes) = node;
		*ARRAY_ADD(reader->paths.nodes) = 0;
		map_put(&reader->nodes_by_guid, guid, node);
	}
	return node;
}

static void take_host(struct reader *reader, const struct row *row, struct node *node)
{
	const struct window *window = &reader->window;
	const char *node_name = cell_text(window, row, COLUMN_NODE);
	struct name host = host_name(cell_text(window, row, COLUMN_ITS_HOST),
				     cell_text(window, row, COLUMN_NODE_TYPE), node_name);
	struct wanted *wanted = *host.text ? find_wanted(reader, host) : NULL;

	if (!wanted)
		return;
	wanted->found = true;
	reader->paths.nodes.at[node->index] = wanted->number;
	scope_add_name(reader->scope, host.text, SHARE_OWN);
	scope_add_name(reader->scope, node_part(row->name, node_name).text, SHARE_OWN);
	scope_add_name(reader->scope, row->name, SHARE_OWN);
}

static uint64_t end_hash(const struct window *window, const struct row *row, size_t guid_column,
			 size_t number_column)
{
	double number = fmin(fmax(cell_number(window, row, number_column), 0), UINT8_MAX);

	return hash_number(hash_number(cell_guid(window, row, guid_column)) + (uint64_t)number);
}

static struct cable *cable_for(struct reader *reader, const struct row *row, struct node *near)
{
	const struct window *window = &reader->window;
	/* A sum is the same from either end. */
	uint64_t key = end_hash(window, row, COLUMN_GUID, COLUMN_ITS_NUMBER) +
		       end_hash(window, row, COLUMN_PEER_GUID, COLUMN_PEER_NUMBER);
	struct cable *cable = map_get(&reader->cables_by_ends, key);

	if (!cable) {
		struct node *far = node_for(reader, cell_guid(window, row, COLUMN_PEER_GUID));

		cable = mem_new(1, sizeof(*cable));
		*cable = (struct cable){ .index = reader->cables.count,
					 .row = { row },
					 .node = { near, far },
					 .far_name = mem_string(peer_name(window, row).text) };
		near->cables++;
		far->cables++;
		*ARRAY_ADD(reader->cables) = cable;
		*ARRAY_ADD(reader->paths.cables) =
			(struct path_cable){ .end = { near->index, far->index } };
		map_put(&reader->cables_by_ends, key, cable);
	}

	size_t end = near != cable->node[0];

	/* A port that has been renamed is another row. */
	if (cable->row[end] != row || !cable->node_name[end]) {
		free(cable->node_name[end]);
		cable->node_name[end] =
			mem_string(node_part(row->name, cell_text(window, row, COLUMN_NODE)).text);
		cable->row[end] = row;
	}
	return cable;
}

static void take_cable(struct reader *reader, const struct row *row)
{
	const struct window *window = &reader->window;
	uint64_t guid = cell_guid(window, row, COLUMN_GUID);

	if (!guid || !is_cable(window, row))
		return;

	struct node *near = node_for(reader, guid);

	near->monitored = true;
	take_host(reader, row, near);
	if (!cell_guid(window, row, COLUMN_PEER_GUID))
		return;

	struct cable *cable = cable_for(reader, row, near),
		     *before = map_get(&reader->latest, row->index);

	if (before && before != cable)
		reader->paths.cables.at[before->index].unsteady = true;
	map_put(&reader->latest, row->index, cable);
}

static void take_sample(void *context)
{
	struct reader *reader = context;
	const struct window *window = &reader->window;
	unsigned cabling_sample = window->columns.at[COLUMN_PEER_GUID].sample;

	ARRAY_FOREACH(row, window->rows) {
		if (cabling_sample != reader->cabling_sample)
			take_cable(reader, *row);

		const struct cable *cable = map_get(&reader->latest, (*row)->index);

		if (cable && cell_number(window, *row, COLUMN_UP) == 0)
			reader->paths.cables.at[cable->index].unsteady = true;
	}
	reader->cabling_sample = cabling_sample;
}

static _Noreturn void die_uncabled(struct source *source)
{
	if (source_is_archive(source))
		die("%s does not hold the cabling at that time, which --hosts needs; turn on the group infiniband/names with pmlogconf",
		    source_name(source));
	die("%s knows no cable yet, which --hosts needs; see that the agent's config has \"discover\"",
	    source_name(source));
}

static void read_cables(struct reader *reader, struct source *source)
{
	struct window *window = &reader->window;
	struct sample probe = { 0 };

	source_add_metric(source, &probe, PORT_PREFIX "peer.guid");
	if (probe.metrics.at->lacking && !source_is_archive(source))
		source_die_lacking(source, probe.metrics.at);
	if (!probe.metrics.at->instances)
		die_uncabled(source);
	window_open_on(window, source, probe.metrics.at->instances);
	sample_clear(&probe);

	links_add_columns(window, COLUMN_UP);
	window_add_column(window, "number");
	window_add_column(window, "host");
	window_add_column(window, "judged");
	window_add_rows(window, NULL);
	window->observer = take_sample;
	window->context = reader;
	window_glance(window);
	/* The names may all be from before the window, and then there has been no call. */
	take_sample(reader);
	if (!reader->cables.count)
		die_uncabled(source);
}

/* Why some of the hosts are left out, or NULL. Dies if all are. */
static char *unknown_hosts(struct reader *reader, const struct source *source)
{
	char *names = mem_string(""), *text = NULL;
	size_t count = 0;

	ARRAY_FOREACH(wanted, reader->wanted) {
		if (wanted->found || ++count > UNKNOWN_NAMED)
			continue;

		char *longer = mem_format("%s %s", names, name_from(wanted->name).text);

		free(names);
		names = longer;
	}
	reader->scope->hosts = reader->wanted.count - count;
	if (count)
		text = mem_format("%s has no adapter of %zu host%s:%s%s", source_name(source),
				  count, plural((double)count), names,
				  count > UNKNOWN_NAMED ? " ..." : "");
	free(names);
	if (!reader->scope->hosts)
		die("%s; a host is the first word of its adapters' descriptions", text);
	return text;
}

static void add_link(struct reader *reader, const struct cable *cable, enum share share)
{
	struct scope *scope = reader->scope;
	struct scope_link *link = ARRAY_ADD(scope->links);

	*link = (struct scope_link){
		mem_string(cable->row[0]->name),
		mem_string(cable->row[1] ? cable->row[1]->name : cable->far_name), share,
		cell_number(&reader->window, cable->row[0], COLUMN_ITS_JUDGED) > 0
	};
	scope->own += share == SHARE_OWN;
	scope_add_name(scope, link->port, share);
	scope_add_name(scope, link->peer, share);
	for (size_t end = 0; end < 2; end++)
		if (cable->node_name[end])
			scope_add_name(scope, cable->node_name[end], SHARE_SHARED);
}

/* Returns false if a switch is seen only from its neighbours, so that paths may run unseen. */
static bool add_links(struct reader *reader)
{
	bool whole = true;

	ARRAY_FOREACH(each, reader->cables) {
		const struct cable *cable = *each;
		enum share share = reader->paths.cables.at[cable->index].share;

		if (share)
			add_link(reader, cable, share);
		whole &= cable->node[1]->monitored || (!share && cable->node[1]->cables == 1);
	}
	return whole;
}

static void reader_clear(struct reader *reader)
{
	ARRAY_FOREACH(wanted, reader->wanted)
		free(wanted->key);
	ARRAY_FOREACH(node, reader->nodes)
		free(*node);
	ARRAY_FOREACH(cable, reader->cables) {
		free((*cable)->far_name);
		free((*cable)->node_name[0]);
		free((*cable)->node_name[1]);
		free(*cable);
	}
	free(reader->wanted.at);
	free(reader->nodes.at);
	free(reader->cables.at);
	free(reader->paths.nodes.at);
	free(reader->paths.cables.at);
	map_clear(&reader->wanted_by_key);
	map_clear(&reader->nodes_by_guid);
	map_clear(&reader->cables_by_ends);
	map_clear(&reader->latest);
	window_close(&reader->window);
}

struct scope *scope_read(const struct options *options, struct source *source)
{
	if (!(options->given & TAKES(HOSTS)))
		return NULL;

	struct scope *scope = mem_new(1, sizeof(*scope));
	struct reader reader = { .scope = scope };

	want_hosts(&reader, &options->hosts);
	read_cables(&reader, source);
	scope->doubt = unknown_hosts(&reader, source);

	bool linked = paths_mark(&reader.paths), whole = add_links(&reader);

	if (!scope->doubt && scope->hosts > 1 && !(linked && whole))
		scope->doubt = mem_string(
			whole ? "no path is known between some of the hosts"
			      : "some switches are not monitored here, so the paths are not all known");
	reader_clear(&reader);
	return scope;
}
