/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A fetch has three stages. It demands what its metrics need, by MAD from the monitor and as files
 * from sysfs. It waits a bounded time, and feeds the monitor what sysfs gave. Only then do the
 * getters run, on a view that they cannot change, and copy out the values that came.
 */
#include "os/files/history_file.h"
#include "pcp/clients.h"
#include "pcp/getter.h"
#include "pcp/handlers.h"
#include "pcp/server.h"

#define FETCH_WAIT SEC
/*
 * libpcp takes about 1.5 times as long to send the values as they took to copy, and longer on a
 * busy host. Both together must stay well within the 5 s after which pmcd drops an agent.
 */
#define COPY_TIME_MAX (1200 * MSEC)
/* Beyond this many, discovered ports' link state comes from the walk: SMPs go four at a time. */
#define LINKS_ON_DEMAND_MAX 512
/* All metrics are taken for this many instances at a time, while those are in the processor's
 * cache. */
#define BLOCK 256
/* The golden ratio of 2^32. Its multiples spread evenly, and so does every nth of them. */
#define TURN_STEP 0x9e3779b9U
/* A value of event records, of the topology or of all findings can be as large as this many
 * numbers. */
#define BULK_WEIGHT (1 << 20)
#define CHUNK_FIRST ((size_t)4096)
#define CHUNK_MAX ((size_t)4 << 20)

/* Values live in a few large blocks, since one malloc() for each would take most of the time. */
struct chunk {
	struct chunk *next;
	size_t used, size;
	uint64_t bytes[];
};

struct reply {
	struct chunk *chunks;
	pmdaResult result; /* last: it grows */
};

struct fetching {
	struct server *server;
	struct agent *agent;
	struct fetch fetch;
	const pmProfile *profile;
	int count;
	const pmID *pmids;
	struct selection selected[INDOMS + 1];
	struct selection local; /* the selected ports that are this host's */
};

static void *allocate(struct reply *reply, size_t size)
{
	struct chunk *chunk = reply->chunks;

	size = (size + 7) / 8 * 8;
	if (!chunk || chunk->size - chunk->used < size) {
		size_t room = !chunk			? CHUNK_FIRST
			      : chunk->size < CHUNK_MAX ? chunk->size * 2
							: CHUNK_MAX;

		room = room < size ? size : room;
		chunk = mem_resize(NULL, 1, sizeof(*chunk) + room);
		*chunk = (struct chunk){ reply->chunks, 0, room };
		reply->chunks = chunk;
	}
	chunk->used += size;
	return (char *)chunk->bytes + chunk->used - size;
}

void fetch_release(pmdaResult *result)
{
	struct reply *reply = CONTAINER_OF(result, struct reply, result);

	for (struct chunk *chunk = reply->chunks, *next; chunk; chunk = next) {
		next = chunk->next;
		free(chunk);
	}
	free(reply);
}

static const struct selection *selection_for(const struct fetching *work,
					     const struct metric *metric)
{
	static const struct selection none;

	if (metric->needs & GROUPS_COUNTERS & ~(GROUPS_MAIN | work->fetch.fabric->config->collect))
		return &none;
	return metric->needs & LOCAL_ONLY ? &work->local : &work->selected[metric->indom];
}

static void unselect(struct fetching *work)
{
	for (enum indom indom = 0; indom <= SINGLE; indom++) {
		free(work->selected[indom].at);
		work->selected[indom] = (struct selection){ 0 };
	}
	free(work->local.at);
	work->local = (struct selection){ 0 };
}

static void select_instances(struct fetching *work)
{
	static const struct instance single = { .id = (int)PM_IN_NULL };
	const struct instance *only = &single;
	const struct selection *ports = &work->selected[PORTS];

	unselect(work);
	work->selected[SINGLE] =
		(struct selection){ 1, mem_copy(&only, sizeof(struct instance *)) };
	for (int i = 0; i < work->count; i++) {
		const struct metric *metric = metric_find(work->pmids[i]);

		if (metric && !work->selected[metric->indom].at)
			work->selected[metric->indom] = instances_select(
				work->server->instances, metric->indom, work->profile);
	}
	work->local.at = mem_new(ports->count, sizeof(struct instance *));
	for (size_t i = 0; i < ports->count; i++)
		if (fetch_device_port(&work->fetch, ports->at[i]->port))
			work->local.at[work->local.count++] = ports->at[i];
}

static size_t weight_of(const struct metric *metric)
{
	int type = metric_describe(metric, 0).type;

	if (type == PM_TYPE_EVENT ||
	    metric->needs & (NEEDS_GRAPH | NEEDS_FINDING_CHANGES | NEEDS_ACK_CHANGES))
		return BULK_WEIGHT;
	return type == PM_TYPE_STRING ? STRING_WEIGHT : 1;
}

static bool is_too_big(const struct fetching *work)
{
	size_t values = 0;

	for (int i = 0; i < work->count; i++) {
		const struct metric *metric = metric_find(work->pmids[i]);

		if (metric)
			values += selection_for(work, metric)->count * weight_of(metric);
	}
	return values > FETCH_VALUES_MAX;
}

static unsigned needs_of(const struct fetching *work, enum indom indom)
{
	unsigned needs = 0;

	for (int i = 0; i < work->count; i++) {
		const struct metric *metric = metric_find(work->pmids[i]);

		if (metric && metric->indom == indom)
			needs |= metric->needs;
	}
	return needs;
}

static unsigned mad_needs_of(const struct fetching *work, enum indom indom)
{
	unsigned collected = GROUPS_MAIN | work->fetch.fabric->config->collect;
	unsigned needs = needs_of(work, indom);

	if (needs & NEEDS_ALL_COUNTERS)
		needs |= collected;
	return needs & (collected | BIT(GROUP_LINK) | NEEDS_PEER_TRAFFIC);
}

static void demand_port(struct monitor *monitor, const struct port *port, unsigned needs,
			bool all_links)
{
	unsigned groups = needs & (BIT(GROUPS) - 1);

	if (!all_links && port->roles == ROLE_FOUND)
		groups &= GROUPS_COUNTERS;
	monitor_demand(monitor, port, groups);
	if (!port_is_cabled(port))
		return;
	/* A peer that is another shard's, or excluded, is not ours to poll. */
	if (needs & NEEDS_PEER_TRAFFIC && port->peer->target->node.type == NODE_SWITCH &&
	    (port->peer->roles || port->roles & ROLES_NAMED))
		monitor_demand(monitor, port->peer, BIT(GROUP_TRAFFIC));
	if (groups & BIT(GROUP_LINK) && port->target->failures)
		monitor_demand(monitor, port->peer, BIT(GROUP_LINK));
}

static size_t count_ports(const struct selection *selection)
{
	size_t ports = 0;

	for (size_t i = 0; i < selection->count; i++)
		ports += !selection->at[i]->index;
	return ports;
}

/*
 * Ports are read in the order of the demand, so on a slow fabric the last ones miss the deadline.
 * Each fetch begins somewhere else, lest those be the same ports every time.
 */
static void demand_ports(struct fetching *work, const struct selection *selection, unsigned needs)
{
	size_t first = (size_t)((uint64_t)work->server->turn * selection->count >> 32);

	for (size_t i = 0; needs && i < selection->count; i++)
		demand_port(work->agent->monitor,
			    selection->at[(first + i) % selection->count]->port, needs,
			    selection->count <= LINKS_ON_DEMAND_MAX);
}

static void demand_mads(struct fetching *work)
{
	static const enum indom indoms[] = { PORTS, VLS_OF_PORTS };
	struct fetch *fetch = &work->fetch;
	struct monitor *monitor = work->agent->monitor;
	const struct fabric *fabric = fetch->fabric;

	fetch->since = fetch->link_since = fetch->shared_since =
		monitor_begin_demand(monitor, fetch->now);
	for (size_t i = 0; i < ARRAY_SIZE(indoms); i++) {
		if (count_ports(&work->selected[indoms[i]]) > fabric->config->fresh_limit) {
			fetch->since = fetch_swept_since(fetch);
			fetch->link_since = fetch->now - fabric->cadence.link_lifetime;
			return;
		}
	}
	work->server->turn += TURN_STEP;
	for (size_t i = 0; i < ARRAY_SIZE(indoms); i++)
		demand_ports(work, &work->selected[indoms[i]], mad_needs_of(work, indoms[i]));
	if (!monitor_demand_is_met(monitor))
		agent_wake(work->agent);
}

static void demand_files(const struct fetching *work, struct read_batch *batch)
{
	for (int i = 0; i < work->count; i++) {
		const struct metric *metric = metric_find(work->pmids[i]);

		if (!metric || !metric->with.ask)
			continue;

		const struct selection *selection =
			metric->indom == PORTS ? &work->local : &work->selected[metric->indom];

		for (size_t j = 0; j < selection->count; j++)
			metric->with.ask(&work->fetch, metric, selection->at[j], batch);
	}
}

static void feed_monitor(const struct fetching *work)
{
	struct monitor *monitor = work->agent->monitor;

	for (size_t i = 0; i < work->local.count; i++) {
		struct sysfs_port sysfs = fetch_sysfs_port(&work->fetch, work->local.at[i]->port);

		sysfs_port_feed(&sysfs, monitor);
	}
	/* The new totals may be waiting to be saved. */
	if (work->local.count)
		agent_wake(work->agent);
}

static void put_block(struct reply *reply, pmValue *out, int type, const void *bytes, size_t size)
{
	pmValueBlock *block = allocate(reply, PM_VAL_HDR_SIZE + size);

	block->vtype = (uint8_t)type;
	block->vlen = (PM_VAL_HDR_SIZE + size) & 0xffffff;
	memcpy((char *)block + PM_VAL_HDR_SIZE, bytes, size);
	out->value.pval = block;
}

static pmValueSet *begin_set(const struct fetching *work, struct reply *reply, pmID pmid)
{
	const struct metric *metric = metric_find(pmid);
	size_t most = metric ? selection_for(work, metric)->count : 0;
	pmValueSet *set = allocate(reply, sizeof(*set) + most * sizeof(pmValue));
	int type = metric ? metric_describe(metric, 0).type : PM_TYPE_32;

	set->pmid = pmid;
	set->numval = metric ? 0 : PM_ERR_PMID;
	set->valfmt = type == PM_TYPE_32 || type == PM_TYPE_U32 ? PM_VAL_INSITU : PM_VAL_DPTR;
	return set;
}

/* Returns whether the metric has instances after this block. */
static bool copy_block(struct fetching *work, struct reply *reply, pmValueSet *set, size_t first)
{
	const struct metric *metric = metric_find(set->pmid);

	if (!metric)
		return false;

	const struct selection *selection = selection_for(work, metric);
	int type = metric_describe(metric, 0).type;
	pmValue *out = (pmValue *)((char *)set + offsetof(pmValueSet, vlist)) + set->numval;
	struct value value;

	for (size_t i = first; i < selection->count && i < first + BLOCK; i++) {
		if (!metric->get(&work->fetch, metric, selection->at[i], &value))
			continue;
		if (set->valfmt == PM_VAL_INSITU)
			out->value.lval = (int)value.number;
		else if (type == PM_TYPE_STRING)
			put_block(reply, out, type, value.text, strlen(value.text) + 1);
		else if (type == PM_TYPE_EVENT)
			put_block(reply, out, type, (const char *)value.records + PM_VAL_HDR_SIZE,
				  (size_t)value.records->ea_len - PM_VAL_HDR_SIZE);
		else
			put_block(reply, out, type,
				  type == PM_TYPE_DOUBLE ? (void *)&value.real : &value.number, 8);
		out++->inst = selection->at[i]->id;
		set->numval++;
	}
	return first + BLOCK < selection->count;
}

/* Returns NULL if this host is too slow or too busy for so many values. */
static struct reply *copy_out(struct fetching *work)
{
	struct reply *reply =
		mem_new(1, sizeof(*reply) + (size_t)work->count * sizeof(pmValueSet *));
	pmValueSet **sets = reply->result.vset;
	bool more = true;

	reply->result.numpmid = work->count;
	for (int i = 0; i < work->count; i++)
		sets[i] = begin_set(work, reply, work->pmids[i]);
	for (size_t first = 0; more; first += BLOCK) {
		more = false;
		for (int i = 0; i < work->count; i++)
			more |= copy_block(work, reply, sets[i], first);
		if (more && clock_now() - work->fetch.answered_at > COPY_TIME_MAX) {
			fetch_release(&reply->result);
			return NULL;
		}
	}
	return reply;
}

/* The flag travels in the timestamp, in a form that is libpcp_pmda's to choose. */
static void announce_labels(struct server *server, pmdaResult *result, pmdaExt *pmda)
{
	pmID any = pmID_build(server->domain, metrics_hca->cluster, metrics_hca->item);
	pmdaResult *flagged;

	pmdaExtSetFlags(pmda, PMDA_EXT_LABEL_CHANGE);
	if (pmdaFetch(1, &any, &flagged, pmda) < 0)
		return;
	result->timestamp = flagged->timestamp;
	free(flagged->vset[0]);
	instances_labels_announced(server->instances);
}

static uint32_t source_changes(const struct fabric *fabric)
{
	uint32_t changes = 0;

	ARRAY_FOREACH(local, fabric->locals)
		changes += (*local)->source_changes;
	return changes;
}

/* Waits let go of the lock, so ports and devices may come or go. False: the lock is lost. */
static bool select_again(struct fetching *work, usec_t deadline)
{
	int changed = instances_sync(work->server->instances, deadline);

	if (changed > 0)
		select_instances(work);
	return changed >= 0;
}

/*
 * An event that was passed on but not saved would happen again after "kill -9", and be told twice.
 * A disk that is slow or full holds none back for longer than the fetch waits. False: the lock is
 * lost.
 */
static bool await_saved_events(struct fetching *work, usec_t until, usec_t deadline)
{
	struct agent *agent = work->agent;
	int error = 0;

	if (!(needs_of(work, SINGLE) & MOVES_CURSOR) || agent->history.failed)
		return true;
	while (!error && agent->history.serial !=
				 findings_serial(judge_findings(monitor_judge(agent->monitor))))
		error = history_file_await(agent, until, deadline);
	return error != -ETIMEDOUT;
}

/* Returns false, without the lock, if another thread has kept that for too long. */
static bool gather(struct fetching *work)
{
	struct read_batch batch = read_batch_begin(work->server->services->files);
	usec_t until = work->fetch.now + FETCH_WAIT, deadline = until + SERVER_LOCK_GRACE;
	uint32_t changes = source_changes(work->fetch.fabric);

	demand_mads(work);
	demand_files(work, &batch);
	if (!read_batch_wait_by(&batch, until, deadline))
		return false;
	while (!monitor_demand_is_met(work->agent->monitor) && clock_now() < until)
		if (!agent_await_readings_by(work->agent, until, deadline))
			return false;
	if (!await_saved_events(work, until, deadline) || !select_again(work, deadline))
		return false;
	/* This fetch's own MADs may have shown that a local port must be read from sysfs. */
	if (changes != source_changes(work->fetch.fabric)) {
		batch = read_batch_begin(work->server->services->files);
		demand_files(work, &batch);
		if (!read_batch_wait_by(&batch, until, deadline) || !select_again(work, deadline))
			return false;
	}
	feed_monitor(work);
	return true;
}

static void describe_topology(struct fetching *work, unsigned needs, struct feed_cursor *cursor)
{
	struct fetch *fetch = &work->fetch;
	struct graph graph = { 0 };

	if (needs & NEEDS_TROUBLED) {
		monitor_graph(work->agent->monitor, EXTENT_TROUBLED, &graph);
		fetch->troubled = graph_feed_whole(&graph);
		graph_clear(&graph);
	}
	if (needs & (NEEDS_TOPOLOGY | NEEDS_TOPOLOGY_CHANGES))
		monitor_graph(work->agent->monitor, EXTENT_ALL, &graph);
	if (needs & NEEDS_TOPOLOGY)
		fetch->topology = graph_feed_whole(&graph);
	if (needs & NEEDS_TOPOLOGY_CHANGES)
		fetch->topology_changes =
			graph_feed_next(&work->server->feed, &graph, cursor, fetch->now);
	graph_clear(&graph);
}

static char *describe_findings(const struct fetch *fetch, struct finding_cursor *cursor)
{
	ARRAY(const struct finding *) open = { 0 };
	const struct finding *finding;

	for (size_t i = 0; (finding = findings_at(judge_findings(fetch->judge), i)); i++)
		if (finding->open)
			*ARRAY_ADD(open) = finding;

	char *text = finding_feed_next(cursor, open.at, open.count, fetch->now, VALUE_BYTES_MAX);

	free(open.at);
	return text;
}

static struct reply *answer(struct fetching *work, struct client *client)
{
	struct fetch *fetch = &work->fetch;
	unsigned needs = needs_of(work, SINGLE);

	fetch->answered_at = clock_now();
	fetch->wall = clock_wall();
	fetch->config_loaded = work->agent->loaded;
	fetch->history_restored = work->agent->restored;
	fetch->config_errors = work->agent->config_errors;
	fetch->judge = monitor_judge(work->agent->monitor);
	fetch->cursor = client->events;
	fetch->alerts = client->alerts;
	if (needs & NEEDS_LINK_COUNTS)
		fetch->links = judge_count_links(fetch->judge);

	struct feed_cursor topology = client->topology;
	struct ack_cursor acks = client->acks;

	if (needs & NEEDS_GRAPH && fetch->config_loaded)
		describe_topology(work, needs, &topology);
	if (needs & NEEDS_FINDING_CHANGES && fetch->config_loaded)
		fetch->finding_changes = describe_findings(fetch, &client->findings);
	if (needs & NEEDS_ACK_CHANGES && fetch->config_loaded)
		fetch->ack_changes = ack_feed_next(&acks, judge_findings(fetch->judge), fetch->now);

	struct reply *reply = copy_out(work);

	free(fetch->topology);
	free(fetch->topology_changes);
	free(fetch->troubled);
	free(fetch->finding_changes);
	free(fetch->ack_changes);
	if (!reply && needs & NEEDS_FINDING_CHANGES)
		finding_cursor_clear(&client->findings);
	if (reply) {
		client->topology = topology;
		client->acks = acks;
	}
	/* Before the history is restored, the client has not begun. */
	if (reply && needs & MOVES_CURSOR && work->agent->restored)
		client->events = history_end(fetch->judge);
	if (reply && needs_of(work, ALERTS) & MOVES_ALERTS && work->agent->restored)
		client->alerts = instances_alerts_end(work->server->instances);
	return reply;
}

static void note_refusal(struct agent *agent, const char *cause)
{
	static struct complaint refused;

	if (complaint_raise(&refused, clock_now()))
		agent_log(agent, true,
			  "refused a fetch that %s; ask for fewer metrics or ports at a time",
			  cause);
	/* An event, with no recovery to wait for. */
	complaint_clear(&refused);
}

int fetch_values(int count, pmID *pmids, pmdaResult **result, pmdaExt *pmda)
{
	struct server *server = server_of(pmda);
	struct agent *agent = server->services->agent;
	struct fetching work = { .server = server,
				 .agent = agent,
				 .profile = pmda->e_prof,
				 .count = count,
				 .pmids = pmids };
	struct reply *reply = NULL;

	if (!server_enter(server))
		return PM_ERR_AGAIN;
	work.fetch = (struct fetch){ .fabric = monitor_fabric(agent->monitor),
				     .mads = &monitor_engine(agent->monitor)->count,
				     .ports = server->services->ports,
				     .domain = server->domain,
				     .now = clock_now() };
	select_instances(&work);
	if (is_too_big(&work)) {
		note_refusal(agent, "is over the limit of size");
	} else if (!gather(&work)) {
		unselect(&work);
		return PM_ERR_AGAIN;
	} else {
		reply = answer(&work, client_of(pmda->e_context));
		if (!reply)
			note_refusal(agent, "this host could not answer in time");
	}
	unselect(&work);
	server_leave(server);
	if (!reply)
		return PM_ERR_TOOBIG;
	if (instances_labels_changed(server->instances))
		announce_labels(server, &reply->result, pmda);
	*result = &reply->result;
	return 0;
}
