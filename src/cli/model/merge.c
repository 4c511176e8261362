/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/model/merge_private.h"

static void add_doubt(char **all, const char *name, const char *doubt)
{
	char *before = *all;

	*all = mem_format("%s%s%s: %s", before ? before : "", before ? "; " : "", name, doubt);
	free(before);
}

/* Hosts are asked one after another, and that must not make a window out of a moment. */
static void merge_times(struct merge *merge)
{
	struct snapshot *into = merge->into;
	double span = INFINITY;

	into->has_victims = true;
	ARRAY_FOREACH(shard, merge->shards) {
		const struct snapshot *snapshot = shard->snapshot;

		if (shard->shard->missing)
			add_doubt(&into->doubt, shard->shard->name, "it cannot be read");
		else if (snapshot->doubt)
			add_doubt(&into->doubt, shard->shard->name, snapshot->doubt);
		else if (!snapshot->graph.by_guid.count)
			add_doubt(&into->doubt, shard->shard->name, "it knows no port");
		if (snapshot->wide_doubt)
			add_doubt(&into->wide_doubt, shard->shard->name, snapshot->wide_doubt);
		if (snapshot->ended > 0)
			span = fmin(span, snapshot->ended - snapshot->began);
		into->watched_since = fmax(into->watched_since, snapshot->watched_since);
		into->ended = fmax(into->ended, snapshot->ended);
		into->has_victims &= snapshot->has_victims;
		into->replayed |= snapshot->replayed;
		into->routes = snapshot->routes > into->routes ? snapshot->routes : into->routes;
	}
	into->began = isinf(span) ? into->ended : into->ended - span;
}

void snapshot_merge(struct snapshot *merged, struct shard *shards, size_t count)
{
	struct merge merge = { .into = merged };

	for (struct shard *shard = shards; shard < shards + count; shard++)
		*ARRAY_ADD(merge.shards) =
			(struct merging_shard){ .shard = shard, .snapshot = &shard->snapshot };
	merge_times(&merge);
	merge_graphs(&merge);
	ARRAY_FOREACH(shard, merge.shards)
		merge_translate(&merge, shard);
	merge_findings(&merge);
	merge_standings(&merge);
	merge_absorb(&merge);
	merge_events(&merge);
	ARRAY_FOREACH(shard, merge.shards)
		ARRAY_FOREACH(ack, shard->snapshot->acks)
			snapshot_add_ack(merged, ack);
	snapshot_complete(merged);
	ARRAY_FOREACH(shard, merge.shards) {
		free(shard->nodes);
		map_clear(&shard->renamed);
		map_clear(&shard->subnets);
	}
	texts_free(merge.texts.at, merge.texts.count);
	free(merge.texts.at);
	free(merge.shards.at);
}

struct origin snapshot_origin(const struct snapshot *snapshot, const struct graph_port *port)
{
	return port->index < snapshot->origins.count ? snapshot->origins.at[port->index]
						     : (struct origin){ 0, port->name, port };
}

const struct graph_port *snapshot_port_from(const struct snapshot *snapshot, size_t shard,
					    const char *name)
{
	const struct graph_port *port = snapshot_port(snapshot, name);

	if (port && !strcmp(snapshot_origin(snapshot, port).name, name))
		return snapshot_origin(snapshot, port).shard == shard ? port : NULL;
	/* Only the few ports of the collectors themselves go by another name. */
	ARRAY_FOREACH(index, snapshot->renamed_origins) {
		const struct origin *origin = &snapshot->origins.at[*index];

		if (origin->shard == shard && !strcmp(origin->name, name))
			return origin->port;
	}
	return NULL;
}
