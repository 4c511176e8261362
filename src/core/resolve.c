/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/resolve.h"

#include <errno.h>

#include "core/cable.h"
#include "core/core.h"

void resolver_init(struct resolver *resolver)
{
	TAILQ_INIT(&resolver->queue);
}

void resolver_add(struct core *core, struct target *target)
{
	if (target->resolving)
		return;
	target->resolving = true;
	if (target->urgent)
		TAILQ_INSERT_HEAD(&core->resolver.queue, target, unresolved);
	else
		TAILQ_INSERT_TAIL(&core->resolver.queue, target, unresolved);
}

static void got_path(struct request *request, int error, const uint8_t *data)
{
	struct resolution *resolution = CONTAINER_OF(request, struct resolution, request);
	struct target *target = resolution->target;
	struct core *core = request->origin->core;
	struct address address;

	resolution->target = NULL;
	target->resolving = false;
	origin_note_sa(request, error);
	if (!error && !wire_path(data, &address))
		error = -ENOENT;
	if (!error) {
		target->path_stale = false;
		cable_set_lid(core, target, address.lid);
		target->address.sl = address.sl;
	}
	schedule_resolved(core, target, error);
}

static void ask(struct core *core, struct resolution *resolution, struct target *target)
{
	struct origin *origin = target->origin;
	bool first = !target->address.lid && !target->failures;

	resolution->target = target;
	core_prepare(core, &resolution->request, origin, first ? LANE_PROMPT : LANE_STEADY,
		     got_path);
	wire_ask_path(&resolution->request.query, origin_sa(origin), origin->end.prefix,
		      origin->facts.guid, target->guid);
	engine_submit(&core->engine, &resolution->request);
}

bool resolver_run(struct core *core)
{
	struct resolver *resolver = &core->resolver;
	struct target *target;
	bool gave_up = false;

	for (size_t i = 0; i < ARRAY_SIZE(resolver->active); i++) {
		while (!resolver->active[i].target && (target = TAILQ_FIRST(&resolver->queue))) {
			TAILQ_REMOVE(&resolver->queue, target, unresolved);
			if (target->origin && origin_can_ask_sa(target->origin)) {
				ask(core, &resolver->active[i], target);
			} else {
				target->resolving = false;
				schedule_resolved(core, target, -ETIMEDOUT);
				gave_up = true;
			}
		}
	}
	return gave_up;
}
