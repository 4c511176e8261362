/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "ask/smp_gate.h"

#include <errno.h>
#include <stdlib.h>

#include "ask/silence.h"

/* In intervals. After a longer time with no PerfMgt query, the node may have hung in between. */
#define PMA_GAP_MAX 3

struct recipient {
	struct silence silence;
	uint64_t id; /* in the map of its kind */
	uint64_t owner; /* the GUID of the target that it is, or that has its cable; or 0 */
	uint64_t key;
	usec_t ignored_at; /* when the latest query that it ignored was sent */
	usec_t pma_since; /* it has answered PerfMgt ever since; or 0 */
	usec_t pma_at; /* and last did so then */
	uint32_t general_signs;
	uint8_t kind;
	bool has_answered, reported;
};

void smp_gate_clear(struct smp_gate *gate)
{
	ARRAY_FOREACH(recipient, gate->recipients)
		free(*recipient);
	free(gate->recipients.at);
	for (unsigned kind = 0; kind < RECIPIENT_KINDS; kind++)
		map_clear(&gate->by[kind]);
}

static uint64_t cable_id(const struct target *target, uint8_t number)
{
	return (target->index + 1ULL) << 8 | number;
}

/* The far end according to the subnet manager's neighbors file. That is preferred to our own
 * record, because a port that has just been plugged in there ignores the old peer's key. */
static uint64_t guid_beyond(const struct smp_gate *gate, uint64_t guid, uint8_t number)
{
	return keys_neighbor(&gate->fabric->config->keys, guid, number);
}

/* Of the port that the question is for; 0 if that is not known. */
static uint64_t guid_of(const struct smp_gate *gate, const struct question *question)
{
	uint64_t guid = 0;

	if (question->path && !question->path->hops)
		return question->via->facts.guid;
	if (question->attribute == ATTR_SM_INFO && !question->about)
		return question->via->sm_guid;
	if (question->beyond.target)
		guid = guid_beyond(gate, question->beyond.target->guid, question->beyond.number);
	return guid || !question->about ? guid : question->about->guid;
}

bool smp_gate_key(const struct smp_gate *gate, const struct question *question, uint64_t *key)
{
	return keys_find(&gate->fabric->config->keys, guid_of(gate, question), key);
}

static struct recipient *find_or_add(struct smp_gate *gate, uint8_t kind, uint64_t id,
				     uint64_t owner)
{
	struct recipient *recipient = map_get(&gate->by[kind], id);

	if (!recipient) {
		recipient = *ARRAY_ADD(gate->recipients) = mem_new(1, sizeof(*recipient));
		recipient->kind = kind;
		recipient->id = id;
		recipient->owner = owner;
		map_put(&gate->by[kind], id, recipient);
	}
	return recipient;
}

/*
 * Whether a cable seems to lead to another node now: probes through it go unanswered, while its old
 * peer answers other SMPs. The probes then need an account of their own, or each answer from the
 * old peer would end the pause that the new node is due.
 */
static bool probes_stranger(const struct smp_gate *gate, const struct question *question,
			    uint64_t guid)
{
	const struct recipient *old = map_get(&gate->by[BY_GUID], guid);
	const struct port *port = target_port(question->beyond.target, question->beyond.number);

	return port && port->mute_probes && !port->peer_sure && old && old->has_answered &&
	       !old->ignored_at;
}

struct recipient *smp_gate_recipient(struct smp_gate *gate, const struct question *question)
{
	/* A port ignores SMInfo when its manager has died, which says nothing of its key. */
	uint64_t key, guid = question->attribute == ATTR_SM_INFO ? 0 : guid_of(gate, question);
	struct recipient *recipient;

	if (question->path && !question->path->hops)
		return NULL;
	/* A manager that a walk has found has taken the key, and its job paces the queries. */
	if (question->attribute == ATTR_SM_INFO && question->about)
		return NULL;
	if (guid && !probes_stranger(gate, question, guid))
		recipient = find_or_add(gate, BY_GUID, guid, guid);
	else if (question->beyond.target)
		recipient = find_or_add(gate, BY_CABLE,
					cable_id(question->beyond.target, question->beyond.number),
					question->beyond.target->guid);
	else
		recipient = find_or_add(
			gate, BY_LID, hash_number(question->via->end.prefix) + question->to.lid, 0);
	smp_gate_key(gate, question, &key);
	if (key != recipient->key) {
		recipient->key = key;
		recipient->silence = (struct silence){ 0 };
	}
	return recipient;
}

const struct target *smp_gate_owner(const struct smp_gate *gate, const struct recipient *recipient)
{
	return fabric_find(gate->fabric, recipient->owner);
}

bool smp_gate_admits(struct smp_gate *gate, struct recipient *recipient)
{
	if (recipient->general_signs != gate->general_signs && recipient->silence.tries)
		silence_note_sign(&recipient->silence, gate->fabric->now, SIGN_GENERAL);
	recipient->general_signs = gate->general_signs;
	return silence_admits(&recipient->silence, gate->fabric->now);
}

/* Returns whether to log. */
static bool report(struct smp_gate *gate, struct recipient *recipient)
{
	if (recipient->reported)
		return false;
	recipient->reported = true;
	gate->ignoring[recipient->kind].count++;
	return complaint_raise(&gate->ignoring[recipient->kind].complaint, gate->fabric->now);
}

static const char *remedy(const struct smp_gate *gate)
{
	return keys_are_given(&gate->fabric->config->keys)
		       ? "check that the \"mkey\" file is the subnet manager's current one"
		       : "name a file with the key in an \"mkey\" line of the config";
}

static void note_answer(struct smp_gate *gate, struct recipient *recipient)
{
	recipient->silence = (struct silence){ 0 };
	recipient->ignored_at = 0;
	recipient->has_answered = true;
	if (recipient->reported && !--gate->ignoring[recipient->kind].count &&
	    complaint_clear(&gate->ignoring[recipient->kind].complaint) &&
	    recipient->kind == BY_GUID)
		ratelog_say(gate->log, gate->fabric->now, false,
			    "the ports that ignored SMPs answer them again");
	recipient->reported = false;
}

void smp_gate_note_smp(struct smp_gate *gate, const struct exchange *exchange, int error)
{
	const struct question *question = &exchange->question;
	struct recipient *recipient = exchange->recipient;
	char text[TARGET_TEXT_MAX];

	if (error != -ETIMEDOUT) {
		note_answer(gate, recipient);
		return;
	}
	recipient->ignored_at = exchange->request.first_sent;
	if (recipient->kind == BY_CABLE && recipient->silence.tries > SILENCE_FREE_TRIES &&
	    report(gate, recipient))
		ratelog_say(
			gate->log, gate->fabric->now, true,
			"whatever is beyond port %u of %s ignores SMPs, and is asked ever more rarely; it is hung, or has an M_Key: %s",
			question->beyond.number, target_text(question->beyond.target, text),
			gate->fabric->config->keys.differ
				? "name the subnet manager's current file in a \"neighbors\" line of the config"
				: remedy(gate));
}

static void note_sign(struct smp_gate *gate, unsigned kind, uint64_t id)
{
	struct recipient *recipient = map_get(&gate->by[kind], id);

	if (recipient && recipient->silence.tries)
		silence_note_sign(&recipient->silence, gate->fabric->now, SIGN_OWN);
}

void smp_gate_note_pma(struct smp_gate *gate, const struct target *target, int error)
{
	struct recipient *recipient = find_or_add(gate, BY_GUID, target->guid, target->guid);
	/* One lost query may be chance, if others have got through before. */
	unsigned enough = recipient->has_answered ? SILENCE_FREE_TRIES : ENGINE_TRIES;
	usec_t now = gate->fabric->now, gap = now - recipient->pma_at;
	char text[TARGET_TEXT_MAX];

	recipient->pma_at = now;
	if (error == -ETIMEDOUT) {
		recipient->pma_since = 0;
	} else if (!recipient->pma_since || gap > PMA_GAP_MAX * gate->fabric->cadence.interval) {
		recipient->pma_since = now;
		note_sign(gate, BY_GUID, target->guid);
	} else if (recipient->ignored_at >= recipient->pma_since &&
		   recipient->silence.tries >= enough && report(gate, recipient)) {
		ratelog_say(
			gate->log, gate->fabric->now, true,
			"%s answers PerfMgt but no SMPs, so it has an M_Key that the agent lacks; %s. Such ports get SMPs ever more rarely, and only this one is logged",
			target_text(target, text), remedy(gate));
	}
}

bool smp_gate_is_locked(const struct smp_gate *gate, const struct target *target)
{
	const struct recipient *recipient = map_get(&gate->by[BY_GUID], target->guid);

	return recipient && recipient->reported;
}

bool smp_gate_rests_beyond(const struct smp_gate *gate, const struct port *port)
{
	uint64_t guid = guid_beyond(gate, port->target->guid, port->number);

	if (!guid && port_is_cabled(port))
		guid = port->peer->target->guid;

	const struct recipient *recipient =
		guid ? map_get(&gate->by[BY_GUID], guid)
		     : map_get(&gate->by[BY_CABLE], cable_id(port->target, port->number));

	return recipient && gate->fabric->now < recipient->silence.rest_until;
}

/* Whatever is on the other end may have just started. */
static void note_link_up(struct smp_gate *gate, const struct port *port)
{
	note_sign(gate, BY_CABLE, cable_id(port->target, port->number));
	note_sign(gate, BY_GUID, guid_beyond(gate, port->target->guid, port->number));
	if (port->peer)
		note_sign(gate, BY_GUID, port->peer->target->guid);
}

static void drop_leaving(struct smp_gate *gate)
{
	size_t kept = 0;

	ARRAY_FOREACH(each, gate->recipients) {
		struct recipient *recipient = *each;
		const struct target *owner = smp_gate_owner(gate, recipient);

		if (!owner || !owner->leaving) {
			gate->recipients.at[kept++] = recipient;
			continue;
		}
		if (recipient->reported && !--gate->ignoring[recipient->kind].count)
			complaint_clear(&gate->ignoring[recipient->kind].complaint);
		map_remove(&gate->by[recipient->kind], recipient->id);
		free(recipient);
	}
	gate->recipients.count = kept;
}

void smp_gate_changed(struct smp_gate *gate, const struct change *change)
{
	if (change_upsets_paths(change) || change->kind == CHANGE_SM ||
	    change->kind == CHANGE_SA_BACK)
		gate->general_signs++;
	else if (change->kind == CHANGE_LEFT)
		drop_leaving(gate);
	else if (change->kind == CHANGE_LID && change->is.number)
		note_sign(gate, BY_GUID, change->target->guid);
	else if (((change->kind == CHANGE_LINK && change->was.link.state) ||
		  change->kind == CHANGE_PEER_DOUBTED) &&
		 link_is_up(&change->port->link))
		note_link_up(gate, change->port);
}
