/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Virtual time, and what can happen to a MAD on its way. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sim.h"

#define DELAY_MAX (1500 * MSEC)
#define HEADER_BYTES 24

void sim_put(uint8_t *at, size_t bytes, uint64_t value)
{
	for (; bytes--; value >>= 8)
		at[bytes] = (uint8_t)value;
}

uint64_t sim_get(const uint8_t *at, size_t bytes)
{
	uint64_t value = 0;

	while (bytes--)
		value = value << 8 | *at++;
	return value;
}

static bool is_before(const struct sim_packet *a, const struct sim_packet *b)
{
	return a->at != b->at ? a->at < b->at : a->serial < b->serial;
}

static void post(struct sim *sim, const struct sim_packet *from, usec_t at)
{
	struct sim_packet *packet = mem_copy(from, sizeof(*from));
	size_t i = sim->heap.count;

	packet->at = at;
	packet->serial = sim->serial++;
	(void)ARRAY_ADD(sim->heap);
	for (; i && is_before(packet, sim->heap.at[(i - 1) / 2]); i = (i - 1) / 2)
		sim->heap.at[i] = sim->heap.at[(i - 1) / 2];
	sim->heap.at[i] = packet;
}

static struct sim_packet *take_first(struct sim *sim)
{
	struct sim_packet **heap = sim->heap.at, *first = heap[0], *last = heap[--sim->heap.count];
	size_t i = 0;

	for (size_t child; (child = 2 * i + 1) < sim->heap.count; i = child) {
		child += child + 1 < sim->heap.count && is_before(heap[child + 1], heap[child]);
		if (!is_before(heap[child], last))
			break;
		heap[i] = heap[child];
	}
	heap[i] = last;
	return first;
}

static void lose(struct sim *sim, struct sim_packet *packet, bool at_once)
{
	packet->way = NOTICE;
	packet->length = HEADER_BYTES;
	if (at_once || sim->notice == NOTICE_AT_ONCE)
		post(sim, packet, sim->now + 1);
	else if (sim->notice == NOTICE_AT_TIMEOUT)
		post(sim, packet, usec_max(packet->deadline, sim->now));
}

/* A fabric duplicates nothing by itself, so only replies are doubled: a Set would clear twice. */
static void carry(struct sim *sim, struct sim_packet *packet, usec_t from)
{
	usec_t at = from + sim->round_trip / 2;

	if (sim_chance(sim, sim->faults.loss)) {
		lose(sim, packet, false);
		return;
	}
	if (sim_chance(sim, sim->faults.delay))
		at += (usec_t)sim_random(sim, DELAY_MAX >> sim_random(sim, 8));
	post(sim, packet, at);
	if (packet->way == TO_AGENT && sim_chance(sim, sim->faults.duplicate))
		post(sim, packet, at + (usec_t)sim_random(sim, DELAY_MAX >> sim_random(sim, 16)));
}

void sim_send(void *context, const struct packet *sent)
{
	struct sim *sim = context;
	struct sim_local *local = sim->locals.at[sent->via->index];
	struct sim_packet packet = { .deadline = sim->now + sent->timeout * MSEC,
				     .local = local,
				     .to = sent->to,
				     .length = MAD_BYTES };

	memcpy(packet.mad, sent->mad, MAD_BYTES);
	sim->sent[class_table[sent->class].kind]++;
	sim_check_send(sim, sent);
	if (class_table[sent->class].kind == MAD_SMP
		    ? local->no_smi
		    : sent->via->facts.pkey_index != local->pkey_index)
		lose(sim, &packet, class_table[sent->class].kind == MAD_SMP);
	else
		carry(sim, &packet, sim->now);
}

/* Each leaves a sign in the reply, and data that would be wrong to believe. */
static void mangle(struct sim *sim, struct sim_packet *packet)
{
	uint8_t *mad = packet->mad;
	bool has_port_select = mad[1] == 0x04 && mad[17] != 0x01;

	for (size_t i = mad[1] == 0x0a ? 44 : 68; i < MAD_BYTES; i++)
		mad[i] = (uint8_t)(mad[i] + 0x5b);
	switch (sim_random(sim, has_port_select ? 6 : 5)) {
	case 0:
		packet->length = sim_random(sim, 62);
		break;
	case 1:
		mad[17] ^= 0x0f;
		mad[5] = 0;
		break;
	case 2:
		mad[3] = 0x01;
		break;
	case 3:
		mad[1] ^= 0x08;
		break;
	case 4:
		mad[5] = STATUS_BUSY;
		break;
	default:
		mad[65] = (uint8_t)(mad[65] % 200 + 1);
		mad[5] = mad[5] == STATUS_REDIRECT ? STATUS_BUSY : mad[5];
	}
}

struct sim_node *sim_answer(struct sim *sim, struct sim_packet *packet)
{
	struct sim_node *node = NULL;

	if (packet->mad[1] & 0x01 && packet->mad[1] != 0x03)
		return sim_answer_smp(packet, &node) && !node->silent ? node : NULL;

	struct sim_port *end = sim_route(packet->local->port, packet->to.lid);

	if (!end || end->node->silent)
		return NULL;
	/* Two limited members cannot talk, not even a port with itself. */
	if (packet->local->limited && end != sim->manager[end->node->subnet].port)
		return NULL;
	/* An SA that is not there cannot even say that it is busy. */
	if (sim_chance(sim, sim->faults.busy) && (packet->mad[1] != 0x03 || sim_has_sa(end)))
		packet->mad[5] = STATUS_BUSY;
	else if (packet->mad[1] == 0x04)
		sim_answer_pma(end, packet);
	else if (!(packet->mad[1] == 0x0a ? sim_answer_vendor : sim_answer_sa)(end, packet))
		return NULL;
	return end->node;
}

static void reach_fabric(struct sim *sim, struct sim_packet *packet)
{
	struct sim_node *node = sim_answer(sim, packet);

	if (!node) {
		lose(sim, packet, false);
		return;
	}
	node->mads++;
	node->busy_until = usec_max(node->busy_until, sim->now) + sim->service_time;
	packet->way = TO_AGENT;
	packet->mad[3] = 0x81;
	if (sim_chance(sim, sim->faults.mangle))
		mangle(sim, packet);
	carry(sim, packet, node->busy_until);
}

static void trace(const struct sim *sim, const struct sim_packet *packet)
{
	static const char *const ways[] = { "query", "reply", "lost " };
	const uint8_t *mad = packet->mad;

	fprintf(sim->trace,
		"%11.6f %s class %02x method %02x attribute %04" PRIx64 " status %04" PRIx64
		" lid %u port %u tid %08" PRIx64,
		usec_seconds(sim->now - SIM_EPOCH), ways[packet->way], mad[1], mad[3],
		sim_get(mad + 16, 2), sim_get(mad + 4, 2), packet->to.lid,
		mad[1] == 0x04 ? mad[65] : mad[23], sim_get(mad + 12, 4));
	for (unsigned hop = 1; mad[1] == 0x81 && hop <= mad[7] && hop < 64; hop++)
		fprintf(sim->trace, "%s%u", hop == 1 ? " path " : ",", mad[128 + hop]);
	fputc('\n', sim->trace);
}

static void arrive(struct sim *sim, struct sim_packet *packet)
{
	if (sim->trace)
		trace(sim, packet);
	if (packet->way == TO_FABRIC) {
		reach_fabric(sim, packet);
	} else if (sim->monitor) {
		/* Exactly as long as the reply, so that ASan sees a read past its end. */
		uint8_t *mad = mem_resize(NULL, packet->length, 1);

		memcpy(mad, packet->mad, packet->length);
		sim_check_landing(sim, packet);
		monitor_receive(sim->monitor, sim->now, packet->local->known_as, mad,
				packet->length, packet->way == NOTICE);
		free(mad);
		sim->wake = sim->now;
	}
	free(packet);
}

bool sim_step(struct sim *sim, usec_t until)
{
	usec_t wake = sim->monitor ? usec_max(sim->wake, sim->now) : NEVER;
	usec_t arrival = sim->heap.count ? sim->heap.at[0]->at : NEVER;

	if (sim->violation[0] || usec_min(wake, arrival) > until)
		return false;
	sim->now = usec_min(wake, arrival);
	if (arrival <= wake) {
		arrive(sim, take_first(sim));
		return true;
	}
	/* A real clock always moves on. */
	sim->wake = usec_max(monitor_advance(sim->monitor, sim->now), sim->now + 1);
	if (sim->unchecked)
		return true;
	sim_save_history(sim);
	sim_watch_findings(sim);
	if (!sim->totals_unchecked)
		sim_check_totals(sim);
	return true;
}

void sim_run(struct sim *sim, usec_t duration)
{
	usec_t until = sim->now + duration;

	while (sim_step(sim, until))
		;
	sim->now = until;
}
