/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readings of a link's modules, which are minutes apart; and a cable that was replaced. */
#include <string.h>

#include "judge/judge_private.h"

/* The two ends of a new cable are read within this time of each other. */
#define REPLACEMENT_MEMORY HOUR

static const struct module *module_at(const struct judge *judge, uint32_t port)
{
	return judge->source.module ? judge->source.module(judge->source.context, port) : NULL;
}

void judge_note_module(struct judge *judge, usec_t now, uint32_t port)
{
	const struct module *module = module_at(judge, port);
	struct link_ends link;

	judge_set_time(judge, now);
	if (!module || !link_look_at_own(judge, port, &link) || link.state != STATE_ACTIVE)
		return;
	if (!evidence_find(judge, &link) && !module_is_past_limits(module, &link))
		return;

	struct link_evidence *evidence = evidence_get(judge, &link);

	link_follow(judge, evidence, &link);
	evidence->modules[link.port[0] != port] =
		(struct module_case){ .read_at = judge_now(judge) };
	judge->touched = true;
}

bool modules_settle(const struct judge *judge, struct link_evidence *evidence,
		    const struct link_ends *link)
{
	const struct link_times *times = &evidence->times;
	usec_t now = judge_now(judge), settling = settling_time(&judge->moment);
	usec_t steady_from =
		usec_max(evidence->dropped_at, times->up_at ? times->up_at + settling - 1 : 0);

	for (unsigned end = 0; end < 2; end++) {
		struct module_case *reading = &evidence->modules[end];

		/* Light fades as a link falls, and the module may be read before the fall is
		 * noticed. */
		if (times->down_since || reading->read_at <= steady_from || end >= link->count) {
			*reading = (struct module_case){ 0 };
			continue;
		}
		reading->module = module_at(judge, link->port[end]);
		reading->settled |= link_is_read(link) && now - reading->read_at >= settling;
	}
	return evidence->replaced_at && now - evidence->replaced_at < REPLACEMENT_MEMORY;
}

void judge_note_replacement(struct judge *judge, usec_t now, uint32_t port, const char *serial)
{
	static const enum finding_cause of_cable[] = { CAUSE_FLAPPING, CAUSE_ERRORS, CAUSE_MODULE,
						       CAUSE_BER };
	uint64_t hash = hash_bytes(serial, strlen(serial));
	struct link_ends link;
	struct draft draft;

	judge_set_time(judge, now);
	if (!link_look_at_own(judge, port, &link))
		return;

	struct link_evidence *evidence = evidence_get(judge, &link);

	/* Both ends of a cable give the same number. */
	if (evidence->replaced_at && evidence->new_serial == hash)
		return;
	evidence->replaced_at = judge_now(judge);
	evidence->new_serial = hash;
	draft_link(judge, &draft, &link, CAUSE_NONE);
	draft_say(&draft, FINDING_WHAT, "cable replaced: %s now has serial number %s",
		  draft.names[link.port[0] != port].shown_port, serial);
	draft_tell(judge, &draft, (struct event){ .kind = EVENT_REPLACED }, now);
	for (size_t i = 0; i < ARRAY_SIZE(of_cable); i++)
		lifecycle_end(judge, open_entry(judge, evidence->subject, of_cable[i]),
			      "has a new cable");
	evidence_forget(judge, evidence);
	memset(evidence->modules, 0, sizeof(evidence->modules));
	drops_excuse(judge, evidence, now);
	judge->touched = true;
}
