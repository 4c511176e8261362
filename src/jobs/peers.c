/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds what a local or listed port is cabled to, where no walk does: by one directed hop for a
 * local port, and from the SA's LinkRecord for any other.
 */
#include "base/sparse.h"
#include "jobs/job.h"

/* For a cable that was moved with no sign of it in the link's state or counters. */
#define RECHECK (10 * MINUTE)

struct seeker {
	const struct port *port;
	usec_t due_at;
	bool queued; /* or being searched for */
	bool searched; /* ever */
	unsigned ignored; /* directed hops in a row, since the link last changed */
	struct seeker *next;
};

struct peer_search {
	struct exchange exchange;
	struct job *job;
	const struct local_port *via;
	struct seeker *seeker; /* NULL when free */
	uint16_t own_lid;
	/* The far end, by the LinkRecord; lid is 0 for a directed hop. */
	uint16_t lid;
	uint8_t number;
	struct node_info node;
	bool confirming;
};

struct peers_job {
	struct job job;
	struct sparse seekers;
	struct seeker *first, *last;
	/* One place in the SA's window is left for resolving LIDs. */
	struct peer_search searches[ENGINE_SA_WINDOW - 1];
};

static struct peers_job *peers_of(const struct job *job)
{
	return CONTAINER_OF(job, struct peers_job, job);
}

static void finish(struct peer_search *search, usec_t pause)
{
	search->seeker->queued = false;
	search->seeker->searched = true;
	search->seeker->due_at = search->job->fabric->now + pause;
	search->seeker = NULL;
}

static void give_up(struct peer_search *search)
{
	usec_t least = search->job->fabric->config->interval / 2;

	finish(search, usec_backoff(least, search->seeker->ignored, usec_max(least, RECHECK)));
}

static void found(struct peer_search *search)
{
	struct fabric *fabric = search->job->fabric;
	const struct port *port = search->seeker->port;
	const struct target *target = fabric_target(fabric, search->node.port_guid);
	const struct port *peer =
		fabric_port(fabric, target, search->lid ? search->number : search->node.entry);
	/* The SA may not have noticed a change yet, so an answer after one is checked once more. */
	bool settled = port->peer_sure || !port->peer || !search->lid;
	/* Rechecks are scattered, so that the SA does not get them all at once. */
	usec_t scatter = (usec_t)(hash_number(target->guid + peer->number) % RECHECK);

	if (!target->node.type)
		fabric_set_node(fabric, target, &search->node);
	fabric_join(fabric, port, peer);
	if (search->lid && !target->address.lid)
		fabric_set_lid(fabric, target, search->lid);
	if (!link_is_up(&peer->link) || !target->described)
		fabric_doubt_link(fabric, peer);
	finish(search, settled ? RECHECK + scatter : fabric->config->interval);
}

static answer_fn got_node, got_link_record;

/* A port's first search does not count against the background rate of SMPs, or the first searches
 * would crowd out the sweep. Each needs a LinkRecord, and the rate of those limits them. */
static void ask_node(struct peer_search *search, const struct path *path, uint16_t lid)
{
	const struct port *port = search->seeker->port;

	ask(search->job->asker, &search->exchange,
	    &(struct question){ .via = search->via,
				.about = path && port_is_cabled(port) ? port->peer->target : NULL,
				.path = path,
				.beyond = { path ? port->target : NULL, port->number },
				.to.lid = lid,
				.attribute = ATTR_NODE_INFO,
				.fall_back = true,
				.unpaced = !search->seeker->searched &&
					   local_port_sends_smps(search->via),
				.priority = PRIORITY_DOUBT },
	    got_node);
}

static void ask_link_record(struct peer_search *search)
{
	ask(search->job->asker, &search->exchange,
	    &(struct question){ .via = search->via,
				.to.lid = search->own_lid,
				.attribute = ATTR_LINK_RECORD,
				.modifier = search->seeker->port->number,
				.priority = PRIORITY_DOUBT },
	    got_link_record);
}

static bool is_known_peer(const struct peer_search *search)
{
	const struct port *peer = search->seeker->port->peer;

	return peer && peer->target->guid == search->node.port_guid &&
	       peer->number == search->number;
}

/*
 * A LinkRecord speaks of LIDs, which can move. So before a new peer is believed, the record is
 * asked for again, and then the port's own LID is shown to be its own still.
 */
static void take_node(struct peer_search *search, const struct node_info *node)
{
	if (search->confirming) {
		if (node->port_guid == search->seeker->port->target->guid)
			found(search);
		else
			give_up(search);
		return;
	}
	search->node = *node;
	search->confirming = search->lid && !is_known_peer(search);
	if (search->confirming)
		ask_link_record(search);
	else if (search->lid || node->entry)
		found(search);
	else
		give_up(search);
}

static void got_node(struct exchange *exchange, int error, const uint8_t *data)
{
	struct peer_search *search = CONTAINER_OF(exchange, struct peer_search, exchange);
	struct node_info node;

	/* What is beyond may have an M_Key, and counts each SMP as a violation. */
	search->seeker->ignored = error && !search->lid ? search->seeker->ignored + 1 : 0;
	if (!error && decode_node_info(data, &node) &&
	    search->job->fabric->ports < FABRIC_PORTS_MAX)
		take_node(search, &node);
	else
		give_up(search);
}

static void got_link_record(struct exchange *exchange, int error, const uint8_t *data)
{
	struct peer_search *search = CONTAINER_OF(exchange, struct peer_search, exchange);
	uint16_t lid;
	uint8_t number;

	if (error || !decode_link_record(data, &lid, &number) ||
	    (search->confirming && (lid != search->lid || number != search->number))) {
		give_up(search);
		return;
	}
	search->lid = lid;
	search->number = number;
	ask_node(search, NULL, search->confirming ? search->own_lid : lid);
}

static void start(struct job *job, struct peer_search *search, struct seeker *seeker)
{
	const struct port *port = seeker->port;
	const struct target *target = port->target;
	const struct local_port *via = target_via(target);

	*search = (struct peer_search){
		.job = job, .via = via, .seeker = seeker, .own_lid = target->address.lid
	};
	if (target->self && local_port_sends_smps(via)) {
		uint8_t out = target->node.type == NODE_SWITCH ? port->number : via->facts.smi_port;

		ask_node(search, &(struct path){ 1, { out } }, 0);
	} else if (via && asker_has_sa(job->asker, via) && search->own_lid) {
		ask_link_record(search);
	} else {
		finish(search, 0);
	}
}

static usec_t peers_run(struct job *job)
{
	struct peers_job *peers = peers_of(job);

	for (size_t i = 0; i < ARRAY_SIZE(peers->searches); i++) {
		while (peers->first && !peers->searches[i].seeker) {
			struct seeker *seeker = peers->first;

			peers->first = seeker->next;
			start(job, &peers->searches[i], seeker);
		}
	}
	return NEVER;
}

/* Queues a search, if one is due, for a port whose target has just proved its LID. */
static void consider(struct peers_job *peers, const struct port *port)
{
	if (!(port->roles & ROLES_NAMED) || !port->number || !link_is_up(&port->link))
		return;

	struct seeker *seeker = sparse_at(&peers->seekers, port->index, sizeof(*seeker));

	if (seeker->queued || peers->job.fabric->now < seeker->due_at)
		return;
	seeker->port = port;
	seeker->queued = true;
	seeker->next = NULL;
	if (peers->first)
		peers->last->next = seeker;
	else
		peers->first = seeker;
	peers->last = seeker;
}

static void keep_sought(struct peers_job *peers)
{
	for (const struct seeker *seeker = peers->first; seeker; seeker = seeker->next)
		fabric_keep(peers->job.fabric, seeker->port->target);
	for (size_t i = 0; i < ARRAY_SIZE(peers->searches); i++)
		if (peers->searches[i].seeker)
			fabric_keep(peers->job.fabric, peers->searches[i].seeker->port->target);
}

static void peers_changed(struct job *job, const struct change *change)
{
	struct peers_job *peers = peers_of(job);

	if (change->kind == CHANGE_ANSWERED && !change->target->subnet) {
		TARGET_FOREACH_PORT(port, change->target)
			consider(peers, port);
	} else if (change->kind == CHANGE_PEER_DOUBTED) {
		struct seeker *seeker =
			sparse_find(&peers->seekers, change->port->index, sizeof(*seeker));

		if (seeker) {
			seeker->due_at = 0;
			seeker->ignored = 0;
		}
	} else if (change->kind == CHANGE_LEAVING) {
		keep_sought(peers);
	} else if (change->kind == CHANGE_LEFT) {
		fabric_wipe_ports(job->fabric, &peers->seekers);
	}
}

static bool peers_is_settled(const struct job *job)
{
	const struct peers_job *peers = peers_of(job);

	for (size_t i = 0; i < ARRAY_SIZE(peers->searches); i++)
		if (peers->searches[i].seeker)
			return false;
	return !peers->first;
}

static void peers_destroy(struct job *job)
{
	sparse_clear(&peers_of(job)->seekers);
}

JOB(peers);
