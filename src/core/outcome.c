/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/outcome.h"

#include <errno.h>

#include "core/cable.h"
#include "core/core.h"

static const char *cause(int error)
{
	switch (error) {
	case -ENOENT:
		return "the subnet manager knows no path to it; is this a port GUID of this subnet?";
	case -EHOSTDOWN:
		return "no subnet manager answers to say where it is";
	case -EADDRNOTAVAIL:
		return "it has no valid LID";
	case -ESTALE:
		return "another port answers at its LID";
	case -ETIMEDOUT:
		return "it does not answer";
	case -EBUSY:
		return "it keeps answering that it is busy";
	case -EXDEV:
		return "it redirects queries to another LID";
	default:
		return "its replies are refusals or malformed";
	}
}

static void complain(struct core *core, struct target *target, int error)
{
	struct origin *origin = target->origin;
	char text[TARGET_TEXT_MAX];

	/* A fault of the local port is reported there, not once for every target behind it. */
	if (!origin || error == -ENETDOWN)
		return;
	if (error == -ENODEV) {
		if (complaint_raise(&origin->unusable, core->now))
			core_log(core, true, "the config names local port %s, which %s",
				 origin->name,
				 origin->present ? "cannot send MADs" : "is not there");
	} else if (target_roles(target) && complaint_raise(&target->complaint, core->now)) {
		target->complaint.open =
			core_log(core, true, "%s is unreachable via %s: %s",
				 target_text(target, text), origin->name, cause(error));
	}
}

void outcome_failed(struct core *core, struct target *target, int error)
{
	if (!target->failures++)
		target->failed_since = core->now;
	target->seen = true;
	target->checked_at = 0;
	complain(core, target, error);
	if (target->origin && (target->failures == 1 || target->self))
		origin_doubt(target->origin);
	/* If a cable is out, the other end knows. */
	TARGET_FOREACH_PORT(port, target)
		if (port->roles && port_is_cabled(port) && port->peer->target != target &&
		    (target->failures <= 2 || !port->peer->target->subnet))
			schedule_want(core, port->peer, BIT(GROUP_LINK));
}

void outcome_answered(struct core *core, struct target *target)
{
	char text[TARGET_TEXT_MAX];
	bool recovered = target->failures;

	target->failures = 0;
	target->seen = true;
	if (complaint_clear(&target->complaint))
		core_log(core, false, "%s is reachable again", target_text(target, text));
	TARGET_FOREACH_PORT(port, target) {
		if (recovered && !target->subnet && target->node.type != NODE_SWITCH)
			cable_doubt(core, port);
		peer_consider(core, port);
	}
}
