/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "jobs/ask.h"

#include <errno.h>
#include <stdlib.h>

#include "base/complaint.h"
#include "base/sparse.h"

#define SA_REST_MAX (2 * SEC)
#define SMP_REFUSAL_LASTS (10 * MINUTE)
#define OPTIONAL_REST_FIRST (10 * MINUTE)
#define OPTIONAL_REST_MAX DAY

const struct path path_home = { 0 };

/* How the SA has answered one local port. */
struct sa_state {
	unsigned failures;
	usec_t rest_until;
	struct complaint silent;
};

/* How one target has answered. */
struct node_state {
	usec_t smps_rest_until, lacks_until;
	uint32_t lacks; /* optional attributes that it says it does not have */
	unsigned lacks_repeats;
	bool smp_answered; /* the latest that could have fallen back */
};

struct asker {
	struct fabric *fabric;
	struct engine *engine;
	struct logbook *log;
	struct sparse sas, nodes;
};

struct asker *asker_create(struct fabric *fabric, struct engine *engine, struct logbook *log)
{
	return mem_copy(&(struct asker){ .fabric = fabric, .engine = engine, .log = log },
			sizeof(struct asker));
}

void asker_destroy(struct asker *asker)
{
	sparse_clear(&asker->sas);
	sparse_clear(&asker->nodes);
	free(asker);
}

static struct sa_state *sa_of(struct asker *asker, const struct local_port *via)
{
	return sparse_at(&asker->sas, via->index, sizeof(struct sa_state));
}

static struct node_state *node_of(struct asker *asker, const struct target *target)
{
	return sparse_at(&asker->nodes, target->index, sizeof(struct node_state));
}

void asker_changed(struct asker *asker, const struct change *change)
{
	if (change->kind == CHANGE_SM) {
		sa_of(asker, change->local)->rest_until = 0;
	} else if (change->kind == CHANGE_NODE || change->kind == CHANGE_DESCRIPTION) {
		/* It may have new firmware. */
		node_of(asker, change->target)->lacks = 0;
		node_of(asker, change->target)->lacks_repeats = 0;
	} else if (change_upsets_paths(change)) {
		ARRAY_FOREACH(target, asker->fabric->targets)
			if (target_via(*target) == change->local)
				node_of(asker, *target)->smps_rest_until = 0;
	}
}

bool asker_has_sa(struct asker *asker, const struct local_port *via)
{
	return local_port_is_usable(via) && lid_is_valid(via->end.sm_lid) &&
	       asker->fabric->now >= sa_of(asker, via)->rest_until;
}

bool asker_avoids_smps(struct asker *asker, const struct local_port *via,
		       const struct target *target)
{
	return !local_port_sends_smps(via) ||
	       (target && asker->fabric->now < node_of(asker, target)->smps_rest_until);
}

/* A silent SA is left alone for a while, so that questions fail at once instead of queuing. */
static void note_sa(struct asker *asker, const struct request *request, int error)
{
	const struct local_port *via = request->via;
	struct sa_state *sa = sa_of(asker, via);
	struct fabric *fabric = asker->fabric;

	if (error != -ETIMEDOUT) {
		if (complaint_clear(&sa->silent))
			logbook_say(asker->log, fabric->now, false,
				    "the subnet manager answers %s again", via->name);
		if (sa->failures > 1)
			fabric_note_sa_back(fabric, via);
		sa->failures = 0;
		sa->rest_until = 0;
		return;
	}
	fabric_doubt_local_port(fabric, via);
	if (++sa->failures < 2 || request->query.to.lid != via->end.sm_lid)
		return;
	sa->rest_until = fabric->now + usec_min(SA_REST_MAX, fabric->config->interval / 2);
	if (complaint_raise(&sa->silent, fabric->now))
		logbook_say(
			asker->log, fabric->now, true,
			"the subnet manager at LID %u does not answer %s; known ports are still read",
			via->end.sm_lid, via->name);
}

static void note_lack(struct asker *asker, struct node_state *node, enum attribute attribute)
{
	node->lacks |= BIT(attribute);
	node->lacks_until =
		asker->fabric->now +
		usec_backoff(OPTIONAL_REST_FIRST, node->lacks_repeats, OPTIONAL_REST_MAX);
	node->lacks_repeats++;
}

static void note_node(struct asker *asker, const struct question *question, int error)
{
	struct node_state *node = node_of(asker, question->about);

	if (question->by_sa) {
		/* If the SA is of no use either, SMPs get another chance. */
		if (error)
			node->smps_rest_until = 0;
	} else if (error == -EOPNOTSUPP && attribute_table[question->attribute].optional) {
		note_lack(asker, node, question->attribute);
	} else if (!error && question->fall_back) {
		node->smp_answered = true;
	}
}

static void submit(struct exchange *exchange);

/* For a node that answers PerfMgt but not SMPs, as one does that has an M_Key. */
static void fall_back(struct exchange *exchange)
{
	struct asker *asker = exchange->asker;

	if (exchange->question.about) {
		struct node_state *node = node_of(asker, exchange->question.about);

		/* One failure may be chance, and an SMP is a better witness than the SA's copy. */
		if (!node->smp_answered)
			node->smps_rest_until = asker->fabric->now + SMP_REFUSAL_LASTS;
		node->smp_answered = false;
	}
	exchange->question.by_sa = true;
	submit(exchange);
}

static void ended(struct request *request, int error, const uint8_t *data)
{
	struct exchange *exchange = CONTAINER_OF(request, struct exchange, request);
	const struct question *question = &exchange->question;
	struct asker *asker = exchange->asker;

	if (question->by_sa && !request->refusal)
		note_sa(asker, request, error);
	if (question->about && (question->by_sa || !request->refusal))
		note_node(asker, question, error);
	if (error && question->fall_back && !question->by_sa && asker_has_sa(asker, question->via))
		fall_back(exchange);
	else
		exchange->answer(exchange, error, data);
}

/* Why the question is not worth sending, or 0. */
static int refusal_of(struct asker *asker, const struct question *question)
{
	const struct attribute_info *info = &attribute_table[question->attribute];

	if (question->attribute == ATTR_PATH_RECORD && !question->about)
		return -EINVAL;
	if (question->by_sa)
		return !info->sa.id			    ? -EOPNOTSUPP
		       : asker_has_sa(asker, question->via) ? 0
							    : -EHOSTDOWN;
	if (info->optional && question->about) {
		const struct node_state *node = node_of(asker, question->about);

		if (node->lacks & BIT(question->attribute) &&
		    asker->fabric->now < node->lacks_until)
			return -EOPNOTSUPP;
	}
	return 0;
}

static void build(struct query *query, const struct question *question, uint64_t key)
{
	const struct local_port *via = question->via;
	struct address sa = { .lid = via->end.sm_lid, .sl = via->end.sm_sl, .qp = 1 };
	struct route route = { .path = question->path,
			       .to = question->to,
			       .sa = question->by_sa ? &sa : NULL,
			       .key = key,
			       .sole_port = question->sole_port };

	if (question->attribute == ATTR_PATH_RECORD)
		wire_get_path(query, sa, via->end.prefix, via->facts.guid, question->about->guid);
	else if (question->clear)
		wire_clear(query, question->to, question->attribute, (uint8_t)question->modifier,
			   question->clear);
	else
		wire_get(query, &route, question->attribute, question->modifier);
}

static void submit(struct exchange *exchange)
{
	const struct question *question = &exchange->question;
	const struct config *config = exchange->asker->fabric->config;
	struct request *request = &exchange->request;
	int refusal = refusal_of(exchange->asker, question);

	request->via = question->via;
	request->priority = question->priority;
	request->paced = question->priority != PRIORITY_PROMPT && !question->unpaced;
	request->next = question->next;
	request->tries = question->tries ? question->tries : ENGINE_TRIES;
	request->timeout = question->timeout ? question->timeout : config->timeout * MSEC;
	request->stats = question->by_sa ? NULL : question->stats;
	request->done = ended;
	if (refusal) {
		engine_refuse(exchange->asker->engine, request, refusal);
		return;
	}
	build(&request->query, question, config->mkey);
	engine_submit(exchange->asker->engine, request);
}

void ask(struct asker *asker, struct exchange *exchange, const struct question *question,
	 answer_fn *answer)
{
	enum mad_class class = attribute_table[question->attribute].class;
	bool smp_by_lid = class == CLASS_SUBN && !question->path;

	exchange->asker = asker;
	exchange->answer = answer;
	exchange->question = *question;
	exchange->question.fall_back &= smp_by_lid;
	exchange->question.by_sa =
		class == CLASS_SA ||
		(smp_by_lid &&
		 (question->by_sa || asker_avoids_smps(asker, question->via, question->about)));
	submit(exchange);
	exchange->question.path = NULL;
}
