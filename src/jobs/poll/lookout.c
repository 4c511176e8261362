/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "jobs/poll/lookout.h"

#include "jobs/poll/schedule.h"

/* Signs may never cease, so after a burst of looks there are only so many in an interval. */
#define LOOKS_IN_A_BURST 5
#define LOOKS_EACH_INTERVAL 2
/* A switch with no usable sum is swept on the mere chance, so only once in this many intervals. */
#define BLIND_PAUSE 6

static void sweep_early(struct poll_job *poll, struct polled *polled, unsigned pause)
{
	const struct fabric *fabric = poll->job.fabric;

	if (polled->swept_early_at &&
	    fabric->now - polled->swept_early_at < pause * fabric->cadence.interval)
		return;
	polled->swept_early_at = fabric->now;
	schedule_soon(poll, polled);
}

static void got_sums(struct exchange *exchange, int error, const uint8_t *data)
{
	struct look *look = CONTAINER_OF(exchange, struct look, exchange);
	struct polled *polled = look->polled;

	look->polled = NULL;
	/* The route to it may have led over the lost link, which its other end will show. */
	if (error)
		return;

	uint8_t drops = (uint8_t)decode_counter(data, C_LINK_DOWNED, SOURCE_NARROW);

	if (drops == counter_max(C_LINK_DOWNED))
		sweep_early(look->poll, polled, BLIND_PAUSE);
	else if (drops != polled->drops && drops != polled->pma.sum[C_LINK_DOWNED])
		sweep_early(look->poll, polled, 1);
	polled->drops = drops;
}

static bool is_worth_a_look(const struct target *target)
{
	return target->node.type == NODE_SWITCH && target->subnet && target->address.lid &&
	       !target->failures && local_port_is_usable(target_via(target)) &&
	       target_roles(target);
}

static void look_at(struct poll_job *poll, struct look *look, const struct target *target)
{
	struct polled *polled = polled_of(poll, target);

	if (!(polled->pma.caps & CAP_ALL_PORTS)) {
		sweep_early(poll, polled, BLIND_PAUSE);
		return;
	}
	look->poll = poll;
	look->polled = polled;
	ask(poll->job.asker, &look->exchange,
	    &(struct question){ .via = target_via(target),
				.about = target,
				.to = target->address,
				.attribute = ATTR_PORT_COUNTERS,
				.modifier = ALL_PORTS,
				.priority = PRIORITY_DOUBT,
				.tries = 1 },
	    got_sums);
}

usec_t lookout_run(struct poll_job *poll)
{
	const struct fabric *fabric = poll->job.fabric;
	struct lookout *lookout = &poll->lookout;
	usec_t gap = fabric->cadence.interval / LOOKS_EACH_INTERVAL;

	for (struct look *look = lookout->looks; look < lookout->looks + LOOKOUT_WINDOW;) {
		if (!lookout->left) {
			if (!lookout->due || fabric->now < lookout->paid_at)
				return lookout->due ? lookout->paid_at : NEVER;
			lookout->due = false;
			lookout->paid_at = usec_max(lookout->paid_at,
						    fabric->now - (LOOKS_IN_A_BURST - 1) * gap) +
					   gap;
			lookout->left = fabric->targets.count;
		} else if (look->polled) {
			look++;
		} else if (--lookout->left < fabric->targets.count &&
			   is_worth_a_look(fabric->targets.at[lookout->left])) {
			look_at(poll, look, fabric->targets.at[lookout->left]);
		}
	}
	return NEVER;
}
