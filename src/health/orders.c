/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an operator can tell the judge: acknowledge, take that back, and clear. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "health/rules.h"

static bool port_is_named(const struct judge *judge, uint32_t port, const char *name)
{
	struct port_names names = { 0 };
	struct link_ends link;

	if (!link_look(judge, port, &link))
		return false;
	judge->source.name(judge->source.context, port, &names);
	return !strcmp(names.port, name) || !strcmp(names.node, name) || !strcmp(names.host, name);
}

static bool is_known(const struct judge *judge, const char *name)
{
	if (!*name || !text_is_printable(name))
		return false;
	ARRAY_FOREACH(entry, judge->ledger.entries)
		if (finding_is_named(&(*entry)->finding, name))
			return true;
	for (uint32_t port = judge->source.count(judge->source.context); port--;)
		if (port_is_named(judge, port, name))
			return true;
	return ledger_find_memo(&judge->ledger, subject_named(SUBJECT_DEVICE, name));
}

static void tell(struct judge *judge, enum happening kind, const char *name, char *what)
{
	struct event event = { .kind = kind, .cause = FINDING_CAUSES };

	event.text[EVENT_SUBJECT] = event.text[EVENT_WHERE] = (char *)name;
	event.text[EVENT_WHAT] = what;
	ledger_add_event(&judge->ledger, event, judge_now(judge));
	free(what);
}

int judge_ack(struct judge *judge, usec_t now, const char *name, usec_t duration, const char *note)
{
	struct ledger *ledger = &judge->ledger;
	char text[ACK_NOTE_MAX + 1];
	struct ack ack = { .name = (char *)name,
			   .note = text_printable(text, sizeof(text), note ? note : ""),
			   .since = now + ledger->wall_offset };

	ledger->now = usec_max(ledger->now, now);
	ack.until = duration ? ack.since + duration : 0;
	if (!is_known(judge, name))
		return -ENOENT;
	if (!ledger_put_ack(ledger, &ack))
		return -ENOSPC;
	ledger_reapply_acks(ledger);
	tell(judge, HAPPENING_ACKNOWLEDGED, name,
	     mem_format("acknowledged%s%s%s%s", duration ? " for " : "",
			duration ? phrase_duration(duration).text : "", *text ? ": " : "", text));
	return 0;
}

int judge_unack(struct judge *judge, usec_t now, const char *name)
{
	judge->ledger.now = usec_max(judge->ledger.now, now);
	if (!ledger_remove_ack(&judge->ledger, name))
		return -ENOENT;
	tell(judge, HAPPENING_UNACKNOWLEDGED, name, mem_string("acknowledgement withdrawn"));
	return 0;
}

static void clear_link(struct judge *judge, uint32_t port, void (*forget)(void *, uint32_t))
{
	struct link_ends link;
	struct watch *watch;

	if (port == NO_PORT || !link_look(judge, port, &link))
		return;
	if ((watch = watch_find(judge, &link)))
		watch_forget(judge, watch);
	for (unsigned i = 0; forget && i < link.count; i++)
		forget(judge->source.context, link.port[i]);
}

static void clear_finding(struct judge *judge, struct entry *entry,
			  void (*forget)(void *, uint32_t))
{
	const struct finding *finding = &entry->finding;
	struct ledger *ledger = &judge->ledger;
	struct memo *memo = ledger_find_memo(ledger, finding->subject);
	char *full =
		mem_format("%s::%s", finding->text[FINDING_SUBJECT], cause_name(finding->cause));

	ledger_close(ledger, entry, ledger->now, "was cleared");
	if (finding->subject.kind == SUBJECT_LINK) {
		clear_link(judge, watch_restore(judge, finding->subject)->port, forget);
		ledger_remove_ack(ledger, finding->text[FINDING_PEER]);
	} else if (memo && finding->cause == CAUSE_VANISHED) {
		ledger_forget_memo(ledger, memo);
	}
	ledger_remove_ack(ledger, finding->text[FINDING_SUBJECT]);
	ledger_remove_ack(ledger, full);
	free(full);
}

int judge_clear(struct judge *judge, usec_t now, const char *name,
		void (*forget)(void *context, uint32_t port))
{
	judge->ledger.now = usec_max(judge->ledger.now, now);
	if (!is_known(judge, name))
		return -ENOENT;
	tell(judge, HAPPENING_CLEARED, name, mem_string("cleared, to be judged afresh"));
	ARRAY_FOREACH(entry, judge->ledger.entries)
		if ((*entry)->finding.open && finding_is_named(&(*entry)->finding, name))
			clear_finding(judge, *entry, forget);
	for (uint32_t port = judge->source.count(judge->source.context); port--;)
		if (port_is_named(judge, port, name))
			clear_link(judge, port, forget);
	ledger_remove_ack(&judge->ledger, name);
	judge_reconsider(judge);
	return 0;
}
