/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "jobs/poll/resolve.h"

#include <errno.h>

void resolve_add(struct poll_job *poll, struct polled *polled)
{
	if (polled->resolving)
		return;
	polled->resolving = true;
	polled->sa_asked_at = poll->job.fabric->now;
	if (polled->urgent)
		TAILQ_INSERT_HEAD(&poll->unresolved, polled, unresolved);
	else
		TAILQ_INSERT_TAIL(&poll->unresolved, polled, unresolved);
}

static void got_path(struct exchange *exchange, int error, const uint8_t *data)
{
	struct resolution *resolution = CONTAINER_OF(exchange, struct resolution, exchange);
	struct polled *polled = resolution->polled;
	struct address address;

	resolution->polled = NULL;
	polled->resolving = false;
	if (error == -ETIMEDOUT || error == -EHOSTDOWN) {
		error = -EHOSTDOWN;
	} else if (error || !decode_path_record(data, &address)) {
		if (error != -ENETDOWN)
			error = -ENOENT;
	} else {
		polled->path_stale = false;
		fabric_set_path(resolution->poll->job.fabric, polled->target, address);
	}
	resolution->ended(resolution->poll, polled, error);
}

static void start(struct resolution *resolution, const struct local_port *via)
{
	const struct target *target = resolution->polled->target;
	bool first = !target->address.lid && !target->failures;

	ask(resolution->poll->job.asker, &resolution->exchange,
	    &(struct question){ .via = via,
				.about = target,
				.attribute = ATTR_PATH_RECORD,
				.priority = first ? PRIORITY_PROMPT : PRIORITY_STEADY },
	    got_path);
}

void resolve_run(struct poll_job *poll, polled_fn *ended)
{
	struct polled *polled;

	for (size_t i = 0; i < ARRAY_SIZE(poll->resolutions); i++) {
		struct resolution *resolution = &poll->resolutions[i];

		while (!resolution->polled && (polled = TAILQ_FIRST(&poll->unresolved))) {
			const struct local_port *via = target_via(polled->target);

			TAILQ_REMOVE(&poll->unresolved, polled, unresolved);
			/* Thousands may be waiting, and all fail at once if there is no SA. */
			if (!via || !asker_has_sa(poll->job.asker, via)) {
				polled->resolving = false;
				ended(poll, polled, -EHOSTDOWN);
				continue;
			}
			resolution->poll = poll;
			resolution->polled = polled;
			resolution->ended = ended;
			start(resolution, via);
		}
	}
}
