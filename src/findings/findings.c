/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the findings: one entry for each subject and cause, with an event for each change. */
#include <stdlib.h>
#include <string.h>

#include "findings/findings_private.h"

#define PRUNE_GAP MINUTE

const struct finding *findings_at(const struct findings *findings, size_t index)
{
	return index < findings->entries.count ? &findings->entries.at[index]->finding : NULL;
}

uint64_t findings_generation(const struct findings *findings)
{
	return findings->generation;
}

struct kept_finding *findings_find(const struct findings *findings, struct subject subject,
				   enum finding_cause cause)
{
	return map_get(&findings->by_key, subject_key(subject) + cause);
}

static void index_entry(struct findings *findings, struct kept_finding *entry)
{
	map_put(&findings->by_key, subject_key(entry->finding.subject) + entry->finding.cause,
		entry);
}

static void free_entry(struct kept_finding *entry)
{
	texts_free(entry->finding.text, FINDING_TEXTS);
	free(entry);
}

static void forget_closed(struct findings *findings, usec_t before)
{
	size_t kept = 0;

	ARRAY_FOREACH(each, findings->entries) {
		if ((*each)->finding.open || (*each)->changed_at >= before)
			findings->entries.at[kept++] = *each;
		else
			free_entry(*each);
	}
	if (kept == findings->entries.count)
		return;
	findings->entries.count = kept;
	map_clear(&findings->by_key);
	ARRAY_FOREACH(each, findings->entries)
		index_entry(findings, *each);
}

static bool is_saturation_note(const struct finding *finding)
{
	return finding->open && finding->cause == CAUSE_SATURATED &&
	       finding->severity == SEVERITY_NOTE;
}

static struct kept_finding *add_entry(struct findings *findings, const struct finding *finding)
{
	/* When it is full of open ones, the search for closed ones is not repeated in each run. */
	if (findings->entries.count >= FINDINGS_MAX && findings->pruned_at != findings->now) {
		findings->pruned_at = findings->now;
		forget_closed(findings, NEVER);
	}
	if (findings->entries.count >= FINDINGS_MAX)
		return NULL;

	struct kept_finding *entry = mem_new(1, sizeof(*entry));

	entry->finding.subject = finding->subject;
	entry->finding.cause = finding->cause;
	*ARRAY_ADD(findings->entries) = entry;
	index_entry(findings, entry);
	return entry;
}

static void mark_unsaved(struct findings *findings, struct kept_finding *entry)
{
	entry->unsaved = findings->entries_unsaved = true;
	findings->generation++;
}

struct kept_finding *findings_put(struct findings *findings, const struct finding *finding)
{
	struct kept_finding *entry = findings_find(findings, finding->subject, finding->cause);

	if (!entry && !(entry = add_entry(findings, finding)))
		return NULL;

	struct finding old = entry->finding;
	bool news = old.open != finding->open || old.severity != finding->severity;

	entry->finding = *finding;
	for (enum finding_text text = 0; text < FINDING_TEXTS; text++) {
		char *copy = mem_string(finding->text[text] ? finding->text[text] : "");

		/* The words of what is wrong change all the time, but a new name is news. */
		news |= text <= FINDING_WHERE &&
			(!old.text[text] || strcmp(old.text[text], copy) != 0);
		entry->finding.text[text] = copy;
		free(old.text[text]);
	}
	findings->saturation_notes -= is_saturation_note(&old);
	findings->saturation_notes += is_saturation_note(finding);
	findings_apply_acks(findings, &entry->finding);
	entry->vouched_at = findings->now;
	if (news)
		mark_unsaved(findings, entry);
	return entry;
}

static void tell(struct findings *findings, const struct finding *finding, enum event_kind kind,
		 usec_t at, const char *what)
{
	struct event event = {
		.subject = finding->subject,
		.kind = kind,
		.cause = finding->cause,
		.severity = finding->severity,
		.episodes = finding->episodes,
		.since = finding->since,
		.text = { [EVENT_SUBJECT] = finding->text[FINDING_SUBJECT],
			  [EVENT_PEER] = finding->text[FINDING_PEER],
			  [EVENT_HOST] = finding->text[FINDING_HOST],
			  [EVENT_WHERE] = finding->text[FINDING_WHERE],
			  [EVENT_WHAT] = (char *)what },
	};

	if (kind != EVENT_ENDED &&
	    strcmp(finding->text[FINDING_ADVICE], causes[finding->cause].remedy) != 0)
		event.text[EVENT_ADVICE] = finding->text[FINDING_ADVICE];
	findings_add_event(findings, event, at);
}

/*
 * The evidence for a new episode may reach back into the last one, but the episode does not. That
 * must hold by the wall clock too, whose offset wavers, or the events would be shown out of order.
 */
static usec_t after_last_episode(const struct findings *findings, const struct kept_finding *entry,
				 usec_t since)
{
	usec_t ended = entry->finding.until - findings->wall_offset;

	since = usec_max(since, entry->changed_at);
	return since < ended && ended - since < SEC ? ended : since;
}

void findings_report(struct findings *findings, const struct finding *finding, usec_t since,
		     usec_t evident_at)
{
	struct kept_finding *entry = findings_find(findings, finding->subject, finding->cause);
	bool opens = !entry || !entry->finding.open;
	bool changes = !opens && entry->finding.severity != finding->severity;
	struct finding next = *finding;

	if (opens && entry)
		since = after_last_episode(findings, entry, since);
	next.open = true;
	next.until = 0;
	next.episodes = (entry ? entry->finding.episodes : 0) + opens;
	next.since = opens ? since + findings->wall_offset : entry->finding.since;
	if (!(entry = findings_put(findings, &next)))
		return;
	entry->described_at = findings->now;
	if (opens)
		entry->changed_at = since;
	if (opens || changes)
		tell(findings, &entry->finding, opens ? EVENT_BEGAN : EVENT_CHANGED,
		     opens ? usec_max(since, evident_at) : findings->now,
		     entry->finding.text[FINDING_WHAT]);
}

void findings_close(struct findings *findings, struct kept_finding *entry, usec_t at,
		    const char *what)
{
	struct finding *finding = &entry->finding;

	findings->saturation_notes -= is_saturation_note(finding);
	finding->open = false;
	finding->until = at + findings->wall_offset;
	entry->changed_at = at;
	mark_unsaved(findings, entry);
	tell(findings, finding, EVENT_ENDED, at, what);
}

void findings_prune(struct findings *findings)
{
	if (findings->now - findings->pruned_at < PRUNE_GAP)
		return;
	findings->pruned_at = findings->now;
	forget_closed(findings, findings->now - findings->keep);
	findings_prune_events(findings, findings->now - findings->keep);
}

struct known_device *findings_find_known(const struct findings *findings, struct subject subject)
{
	ARRAY_FOREACH(known_device, findings->known_devices)
		if (known_device->subject.kind == subject.kind &&
		    known_device->subject.id == subject.id)
			return known_device;
	return NULL;
}

void findings_set_known(struct findings *findings, struct subject subject, uint64_t guid,
			const char *name)
{
	struct known_device *known_device = findings_find_known(findings, subject);

	if (known_device && known_device->guid == guid)
		return;
	if (!known_device) {
		known_device = ARRAY_ADD(findings->known_devices);
		*known_device =
			(struct known_device){ .subject = subject, .name = mem_string(name) };
	}
	known_device->guid = guid;
	findings->known_devices_unsaved = true;
}

void findings_forget_known(struct findings *findings, struct known_device *known_device)
{
	free(known_device->name);
	*known_device = findings->known_devices.at[--findings->known_devices.count];
	findings->known_devices_unsaved = true;
}

void findings_clear(struct findings *findings)
{
	findings_forget_acks(findings);
	findings_prune_events(findings, NEVER);
	ARRAY_FOREACH(entry, findings->entries)
		free_entry(*entry);
	ARRAY_FOREACH(known_device, findings->known_devices)
		free(known_device->name);
	free(findings->entries.at);
	free(findings->events.at);
	free(findings->acks.at);
	free(findings->known_devices.at);
	map_clear(&findings->by_key);
}
