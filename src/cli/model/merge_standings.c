/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One standing for each link. It is sound only if each of its ends was seen sound by some shard. */
#include <stdlib.h>
#include <string.h>

#include "cli/model/merge_private.h"

/* What the shards say of one end. The texts are theirs. */
struct testimony {
	const char *sick; /* the name of the finding */
	const char *doubt; /* of a shard that reads this end; never other_shard */
	bool sick_widely; /* that finding is about more than this link */
	bool vouched; /* a shard reads this end, and finds nothing wrong */
	bool contested; /* a shard has seen something that may be a fault */
	bool shared; /* a shard leaves an end to another */
	bool unused, in_doubt;
};

static bool has_reason(const struct graph_port *port, enum doubt doubt)
{
	return port->reason && !strcmp(port->reason, doubts[doubt].name);
}

static bool is_name_of(const char *finding, const struct graph_port *port)
{
	size_t length = port ? strlen(port->name) : 0;

	return port && !strncmp(finding, port->name, length) && !strncmp(finding + length, "::", 2);
}

static void hear_sick(struct testimony *said, const struct graph_port *merged, const char *finding)
{
	bool widely = !is_name_of(finding, merged) && !is_name_of(finding, merged->peer);

	if (!said->sick || widely > said->sick_widely) {
		said->sick = finding;
		said->sick_widely = widely;
	}
}

static void hear(struct testimony *said, const struct merging_shard *shard,
		 const struct graph_port *port)
{
	const struct graph_port *merged = merged_port(shard, port);
	bool shared = has_reason(port, DOUBT_SHARD),
	     doubted = port->standing == STANDING_NOT_JUDGED;
	bool same_cable = !port->peer || merged_port(shard, port->peer) == merged->peer;

	if (port->standing == STANDING_SICK)
		hear_sick(said, merged, port->reason ? port->reason : "");
	said->shared |= shared;
	said->unused |= port->standing == STANDING_UNUSED;
	if (!port->monitored)
		return;
	said->in_doubt |= doubted || port->standing == STANDING_SOUND;
	if (doubted && !shared && !said->doubt)
		said->doubt = port->reason;
	if (has_reason(port, DOUBT_PENDING) ||
	    (doubted && (port->state == GRAPH_DOWN || port->degraded)))
		said->contested = true;
	else if (same_cable)
		said->vouched |=
			port->standing == STANDING_SOUND || (shared && port->state == GRAPH_UP);
}

struct ruling {
	enum standing standing;
	const char *reason;
};

static struct ruling rule(const struct graph_port *const port[2], const struct testimony *said[2])
{
	const struct testimony *sicker = said[!said[0]->sick || said[1]->sick_widely];
	bool shared = said[0]->shared || said[1]->shared, vouched = true, all_read = true;

	if (sicker->sick)
		return (struct ruling){ STANDING_SICK, sicker->sick };
	/* As for one agent, an end that is nobody's to read cannot be waited for. */
	for (unsigned i = 0; i < 2; i++) {
		vouched &= said[i]->vouched || (!port[i]->monitored && !shared);
		all_read &= port[i]->monitored;
	}
	if (said[0]->contested || said[1]->contested)
		return (struct ruling){
			STANDING_NOT_JUDGED,
			doubts[shared && !all_read ? DOUBT_SHARD : DOUBT_PENDING].name
		};
	if (vouched && (said[0]->vouched || said[1]->vouched))
		return (struct ruling){ STANDING_SOUND, NULL };

	bool in_doubt = said[0]->in_doubt || said[1]->in_doubt;

	if (!in_doubt && (said[0]->unused || said[1]->unused))
		return (struct ruling){ STANDING_UNUSED, NULL };
	if (!in_doubt && !shared)
		return (struct ruling){ STANDING_NONE, NULL };
	for (unsigned i = 0; i < 2; i++)
		if (said[i]->doubt && !said[i]->vouched)
			return (struct ruling){ STANDING_NOT_JUDGED, said[i]->doubt };
	return (struct ruling){ STANDING_NOT_JUDGED,
				doubts[shared && !all_read ? DOUBT_SHARD : DOUBT_UNREAD].name };
}

/* True for one end of each link. */
static bool leads(const struct graph_port *port)
{
	return !port->peer || (uintptr_t)port < (uintptr_t)port->peer;
}

static struct testimony *testimony_on(struct testimony *const *by_node,
				      const struct graph_port *port)
{
	return &by_node[port->node->index][port->number];
}

static void give_standing(struct testimony *const *by_node, struct graph_port *port)
{
	struct graph_port *peer = port->peer ? port->peer : port;
	struct ruling ruling = rule((const struct graph_port *const[]){ port, peer },
				    (const struct testimony *[]){ testimony_on(by_node, port),
								  testimony_on(by_node, peer) });

	port->standing = peer->standing = ruling.standing;
	port->reason = ruling.reason ? mem_string(ruling.reason) : NULL;
	if (peer != port)
		peer->reason = ruling.reason ? mem_string(ruling.reason) : NULL;
}

void merge_standings(struct merge *merge)
{
	struct snapshot *into = merge->into;
	struct testimony **by_node =
		mem_new(into->graph.nodes.count + 1, sizeof(struct testimony *));

	ARRAY_FOREACH(node, into->graph.nodes)
		by_node[(*node)->index] =
			mem_new((*node)->ports.count + 1, sizeof(struct testimony));
	ARRAY_FOREACH(shard, merge->shards)
		GRAPH_FOREACH_PORT(port, &shard->snapshot->graph)
			if (merged_port(shard, port))
				hear(testimony_on(by_node, merged_port(shard, port)), shard, port);
	GRAPH_FOREACH_PORT(port, &into->graph)
		if (leads(port))
			give_standing(by_node, port);
	into->counts = snapshot_count_links(into);
	ARRAY_FOREACH(node, into->graph.nodes)
		free(by_node[(*node)->index]);
	free(by_node);
}
