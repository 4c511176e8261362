/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The whole monitor on the modelled fabric, with the input spoiling its replies on the way.
 * Starting from true replies takes the fuzzer past the checks of TID and attribute, into every
 * decoder.
 */
#include <stdlib.h>

#include "../sim/sim.h"
#include "base/text.h"
#include "fabric/naming.h"

#define STEPS_MAX 3000

/* Lets some replies pass, then sets one byte of the next; or its length, for byte 0. */
struct edit {
	uint8_t skip, at, value;
};

/* Nearly always a few: a run has only some hundreds of replies, and most edits are harmless. */
static unsigned gap(const struct edit *edit)
{
	return edit->skip == UINT8_MAX ? 64 : edit->skip % 3U;
}

static void check_name(UNUSED void *context, const char *name, UNUSED const struct port *port)
{
	if (!*name || !text_is_printable(name))
		abort();
}

static void start(struct sim *sim, uint8_t choice)
{
	char *config = mem_format("local\nreset all\ninterval 1\ncollect detail vl fec\n%s%s"
				  "a 0x0002c90300000201 1 via hca0:1\n"
				  "b 0x0002c90300000500 2 via hca0:1\n",
				  choice & 1 ? "discover\n" : "",
				  choice & 8 ? "collect firmware cable phy chassis\n" : "");

	sim->unchecked = true;
	sim->notice = NOTICE_AT_ONCE;
	sim_add_tree(sim, 2, 1, 2);
	sim->locals.at[0]->no_smi = choice & 2;
	ARRAY_FOREACH(node, sim->nodes) {
		(*node)->pm_caps |= choice & 4 ? PM_WIDE_ERRORS | PM_RS_FEC | PM_QP1 : 0;
		SIM_FOREACH_PORT(port, *node) {
			port->may_be_reset = true;
			sim_count(port, C_ERR_SYM, 40000);
		}
	}
	sim_configure(sim, config);
	free(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;

	struct sim *sim = sim_create(1);
	const struct edit *edit = (const void *)(data + 1),
			  *end = edit + (size - 1) / sizeof(*edit);
	unsigned passed = 0;
	uint64_t generation = 0;

	start(sim, data[0]);
	for (unsigned step = 0; step < STEPS_MAX && sim_step(sim, SIM_EPOCH + 3 * SEC); step++) {
		struct sim_packet *next = sim->heap.count ? sim->heap.at[0] : NULL;

		/* The model's objections do not count: the agent did not hear the fabric. */
		sim->violation[0] = '\0';
		/* At each change, since the next round of discovery mends a spoilt name. */
		if (generation != monitor_generation(sim->monitor))
			naming_each(monitor_fabric(sim->monitor), check_name, NULL);
		generation = monitor_generation(sim->monitor);
		if (!next || next->way != TO_AGENT)
			continue;
		for (passed++; edit < end && passed >= gap(edit); edit++, passed = 0) {
			if (edit->at)
				next->mad[edit->at] = edit->value;
			else
				next->length = edit->value;
		}
	}
	sim_destroy(sim);
	return 0;
}
