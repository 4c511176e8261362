/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/take.h"

#include <math.h>

#include "cli/message.h"
#include "cli/model/merge.h"
#include "cli/pmapi/graph_fetch.h"
#include "cli/pmapi/replay.h"
#include "cli/pmapi/reported.h"

/* A port that is read only through sysfs has no description to name its host. */
static void name_own_host(struct graph *graph, const char *host)
{
	ARRAY_FOREACH(node, graph->nodes)
		if (*(*node)->device && *(*node)->name && *(*node)->host)
			host = (*node)->host;
	ARRAY_FOREACH(node, graph->nodes)
		if (*(*node)->device && !*(*node)->name && !*(*node)->host) {
			free((*node)->host);
			(*node)->host = mem_string(host);
		}
}

static void take_host(struct snapshot *snapshot, struct source *source, unsigned parts,
		      double look_back)
{
	/* One fetch has it all, so that the standings and the findings are of the same moment. */
	if (parts & PART_FINDINGS)
		reported_read_host(snapshot, source, parts, look_back);
	else
		snapshot->began = snapshot->ended = graph_fetch(source, &snapshot->graph, false);
	name_own_host(&snapshot->graph, source_name(source));
}

static void take_archive(struct snapshot *snapshot, struct source *source, unsigned parts)
{
	bool reported = parts & PART_FINDINGS && reported_read_archive(snapshot, source, parts);
	double logged_at = graph_fetch(source, &snapshot->graph, parts & PART_GRAPH || !reported);

	if (!(parts & PART_FINDINGS))
		snapshot->began = snapshot->ended = logged_at;
	else if (!reported && !replay_judge(snapshot, source) && !(parts & PART_EVEN_UNJUDGED))
		die("%s", snapshot->doubt);
	/* An old archive may not say which links were judged, but only that all were. */
	GRAPH_FOREACH_PORT(port, &snapshot->graph)
		if (reported && !snapshot->counts.unjudged &&
		    port->standing == STANDING_NOT_JUDGED && !port->reason &&
		    port->state == GRAPH_UP)
			port->standing = STANDING_SOUND;
}

/*
 * Earlier releases counted a wide doubt as one more link that was not judged. Nothing says where
 * such a link lies, so it must outlast each new count of the graph's links.
 */
static void doubt_nameless_links(struct snapshot *snapshot)
{
	size_t named = snapshot_count_links(snapshot).unjudged;

	if (!snapshot->wide_doubt && snapshot->counts.unjudged > named)
		snapshot_set_wide_doubts(snapshot, BIT(WIDE_DOUBT_OTHER));
}

static void take_one(struct snapshot *snapshot, struct source *source, unsigned parts,
		     double look_back)
{
	if (source_is_archive(source))
		take_archive(snapshot, source, parts);
	else
		take_host(snapshot, source, parts, look_back);
	if (parts & PART_GRAPH)
		doubt_nameless_links(snapshot);
	if (!source_is_archive(source))
		*ARRAY_ADD(snapshot->watched.all) =
			(struct span){ snapshot->watched_since, snapshot->ended };
	else if (!snapshot->doubt && !snapshot->watched.all.count)
		*ARRAY_ADD(snapshot->watched.all) =
			(struct span){ snapshot->began, snapshot->ended };
	snapshot_complete(snapshot);
	if (source_is_archive(source))
		snapshot_count_once(snapshot);
}

static void take_several(struct snapshot *snapshot, struct source *source, unsigned parts,
			 double look_back)
{
	size_t count = source_count(source), read = 0;
	struct shard *shards = mem_new(count, sizeof(*shards));

	/* Only the whole graphs show whether every link has been seen sound by someone. */
	parts |= PART_GRAPH | PART_EVEN_UNJUDGED | PART_OF_SEVERAL;
	for (size_t i = 0; i < count; i++) {
		struct source *part = source_part(source, i);

		shards[i] = (struct shard){ .name = source_part_name(source, i), .missing = !part };
		if (part)
			take_one(&shards[i].snapshot, part, parts, look_back);
		read += part != NULL;
	}
	if (!read)
		source_die_missing(source);
	/* A command may yet die for want of a name that only the missing one has. */
	source_tell_missing(source);
	snapshot_merge(snapshot, shards, count);
	for (size_t i = 0; i < count; i++)
		snapshot_clear(&shards[i].snapshot);
	free(shards);
}

static void narrow(struct snapshot *snapshot, const struct hostlist *hosts, struct source *source)
{
	int error = snapshot_narrow(snapshot, hosts);

	if (error == -ENOENT)
		die("in %s, %s; a host is the first word of its adapters' descriptions",
		    source_name(source), snapshot->scope.doubt);
	if (error && source_is_archive(source) && source_has(source, "infiniband.topology.changes"))
		die("%s has only changes of the cabling up to that time, and --hosts needs the whole; use the archive that it was cut from, with -S and -T",
		    source_name(source));
	if (error && source_is_archive(source))
		die("%s does not hold the cabling, which --hosts needs; log infiniband.topology.changes, as the default groups of pmlogconf do",
		    source_name(source));
	if (error)
		die("%s knows no cable yet, which --hosts needs; see that the agent's config has \"discover\"",
		    source_name(source));
}

static void note_gap(struct snapshot *snapshot, double asked_from)
{
	if (snapshot->watched_since > asked_from)
		snapshot->gap = mem_format(
			"from %s to %s the agent did not watch every link, or has forgotten what it saw; ask about a shorter time, or an archive",
			date_text(asked_from).text,
			time_text(snapshot->watched_since, asked_from).text);
}

void snapshot_take(struct snapshot *snapshot, const struct options *options, struct source *source,
		   unsigned parts, double look_back)
{
	bool scoped = options->given & TAKES(HOSTS);

	*snapshot = (struct snapshot){ 0 };
	/* The links of a finding that has ended are no longer among the troubled. */
	if (scoped || look_back > 0)
		parts |= PART_GRAPH;
	(source_count(source) > 1 ? take_several : take_one)(snapshot, source, parts, look_back);
	if (parts & PART_GRAPH && !(parts & PART_FINDINGS) && !snapshot->graph.nodes.count &&
	    !scoped)
		die("%s has no InfiniBand port%s", source_name(source),
		    source_is_archive(source)
			    ? " in that time; widen it with -S and -T, or log the InfiniBand groups of pmlogconf"
			    : "; check the agent's config, and that the host has a device");
	note_gap(snapshot, snapshot->ended - fmax(look_back, options->since));
	if (scoped)
		narrow(snapshot, &options->hosts, source);
}

void snapshot_warn(const struct snapshot *snapshot)
{
	const char *const doubts_of[] = { snapshot->scope.doubt, snapshot->doubt, snapshot->gap };

	for (size_t i = 0; i < ARRAY_SIZE(doubts_of); i++)
		if (doubts_of[i])
			print_warning("this may not be all: %s", doubts_of[i]);
}
