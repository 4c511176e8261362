/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the lines of the history file. Times that are not wall times are on this run's own clock.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "judge/history_lines.h"

/* The time that passes with no news is saved too, so that the next run knows how long it was away.
 */
#define CLOCK_GAP (30 * SEC)

static void put_texts(FILE *out, char *const *texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fprintf(out, "\t%s", texts[i]);
}

/* Each line is begun with room for its checksum, which seal() fills in. */
#define BEGIN "--------\t"

static void put_entry(FILE *out, const struct kept_finding *entry)
{
	const struct finding *finding = &entry->finding;

	fprintf(out,
		BEGIN "finding\t%s\t%u\t%" PRIx64 "\t%u\t%u\t%d\t%d\t%u\t%" PRId64 "\t%" PRId64
		      "\t%" PRId64 "\t%g\t%g",
		causes[finding->cause].name, finding->subject.kind, finding->subject.id,
		finding->subject.port, finding->severity, finding->open, finding->local,
		finding->episodes, finding->since, finding->until, entry->changed_at,
		finding->amount[0], finding->amount[1]);
	put_texts(out, finding->text, FINDING_TEXTS);
	fputc('\n', out);
}

static void put_event(FILE *out, const struct kept_event *kept)
{
	const struct event *event = &kept->event;

	fprintf(out,
		BEGIN "event\t%s\t%s\t%" PRIu64 "\t%" PRId64 "\t%" PRId64 "\t%u\t%u\t%" PRId64
		      "\t%" PRIu64 "\t%" PRIu64,
		event_kind_name(event->kind),
		event->cause < CAUSE_NONE ? causes[event->cause].name : "", event->serial,
		event->time, kept->at, event->severity, event->episodes, event->since, event->drops,
		event->errors);
	put_texts(out, event->text, EVENT_ADVICE);
	fprintf(out, "\t%s", subject_text(event->subject).text);
	if (*event->text[EVENT_ADVICE])
		put_texts(out, &event->text[EVENT_ADVICE], 1);
	fputc('\n', out);
}

static void put_window(FILE *out, const struct recent_counts *window, unsigned kind, unsigned end)
{
	unsigned used = WINDOW_BUCKETS;

	while (used && !window->bucket[used - 1])
		used--;
	if (!used)
		return;
	fprintf(out, "\t%u\t%u\t%" PRId64 "\t%" PRId64 "\t%u", kind, end, window->newest_from,
		window->since, used);
	for (unsigned i = 0; i < used; i++)
		fprintf(out, "\t%u", window->bucket[i]);
}

static void put_held_counts(FILE *out, const struct held_counts *held)
{
	fprintf(out, "\t%" PRId64 "\t%" PRId64 "\t%" PRIu64 "\t%" PRIu64, held->from, held->to,
		held->count[0], held->count[1]);
}

static bool is_held(const struct drop *drop)
{
	return !drop->settled && drop->back_at;
}

static bool holds_any(const struct link_evidence *evidence)
{
	ARRAY_FOREACH(drop, evidence->drops)
		if (is_held(drop))
			return true;
	for (unsigned i = 0; i < 2; i++)
		if (evidence->training[i].to || evidence->discards[i].to)
			return true;
	return false;
}

/* The saved totals have these counts already, so the next run would not see them rise. */
static void put_held(FILE *out, const struct link_evidence *evidence)
{
	if (!holds_any(evidence))
		return;
	fprintf(out, BEGIN "held\t%" PRIx64 "\t%u\t%" PRIu64, evidence->subject.id,
		evidence->subject.port, evidence->training_drops);
	for (unsigned i = 0; i < 2; i++) {
		put_held_counts(out, &evidence->training[i]);
		put_held_counts(out, &evidence->discards[i]);
	}
	ARRAY_FOREACH(drop, evidence->drops)
		if (is_held(drop))
			fprintf(out, "\t%" PRId64 "\t%" PRIu64, drop->at, drop->count);
	fputc('\n', out);
}

static void put_bit_sample(FILE *out, const struct bit_sample *sample)
{
	fprintf(out, "\t%" PRId64 "\t%.0f\t%.0f\t%.0f", sample->time, sample->bits,
		sample->errors[BER_RAW], sample->errors[BER_EFFECTIVE]);
}

static void put_vendor_evidence(FILE *out, const struct link_evidence *evidence)
{
	const struct subject *link = &evidence->subject;

	for (unsigned end = 0; end < 2 && evidence->bit_windows; end++) {
		if (!evidence->bit_windows[end].read_at)
			continue;
		fprintf(out, BEGIN "bits\t%" PRIx64 "\t%u\t%u", link->id, link->port, end);
		put_bit_sample(out, &evidence->bit_windows[end].older);
		put_bit_sample(out, &evidence->bit_windows[end].newer);
		fputc('\n', out);
	}
	if (!evidence->intended_at[0])
		return;
	fprintf(out, BEGIN "intended\t%" PRIx64 "\t%u", link->id, link->port);
	for (unsigned i = 0; i < INTENDED_DROPS_MAX && evidence->intended_at[i]; i++)
		fprintf(out, "\t%" PRId64, evidence->intended_at[i]);
	fputc('\n', out);
}

static bool has_evidence(const struct link_evidence *evidence)
{
	return evidence->counts || evidence->drops.count || holds_any(evidence) ||
	       evidence->bit_windows || evidence->intended_at[0];
}

static void put_evidence(FILE *out, const struct link_evidence *evidence)
{
	const struct drop *going_on = drop_going_on(evidence);
	size_t settled = 0;

	ARRAY_FOREACH(drop, evidence->drops)
		settled += drop->settled;
	fprintf(out, BEGIN "link\t%" PRIx64 "\t%u\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%zu",
		evidence->subject.id, evidence->subject.port, evidence->megabits,
		evidence->unreported_drops, evidence->unreported_errors, settled);
	ARRAY_FOREACH(drop, evidence->drops)
		if (drop->settled)
			fprintf(out, "\t%" PRId64 "\t%" PRIu64, drop->at, drop->count);
	for (unsigned kind = 0; evidence->counts && kind < COUNT_KINDS; kind++)
		for (unsigned end = 0; end < 2; end++)
			put_window(out, &evidence->counts[kind][end], kind, end);
	fputc('\n', out);
	if (evidence->unreported_since)
		fprintf(out, BEGIN "first\t%" PRIx64 "\t%u\t%" PRId64 "\n", evidence->subject.id,
			evidence->subject.port, evidence->unreported_since);
	put_held(out, evidence);
	put_vendor_evidence(out, evidence);
	if (going_on)
		fprintf(out, BEGIN "drop\t%" PRIx64 "\t%u\t%" PRId64 "\t%" PRIu64 "\n",
			evidence->subject.id, evidence->subject.port, going_on->at,
			going_on->count);
}

static bool has_had_outage(const struct link_evidence *evidence)
{
	return evidence->known_drops || evidence->times.down_since || evidence->times.up_at ||
	       evidence->earlier_change_at;
}

static void put_drop_history(FILE *out, const struct link_evidence *evidence)
{
	/* Of a link that is down, any time after the last clock says that it stayed so. */
	usec_t changed_at = evidence->times.down_since
				    ? HISTORY_NUMBER_MAX
				    : usec_max(evidence->times.up_at, evidence->earlier_change_at);

	fprintf(out,
		BEGIN "drops\t%" PRIx64 "\t%u\t%" PRId64 "\t%" PRId64 "\t%" PRIu64 "\t%" PRIu64
		      "\t%" PRIu64 "\t%" PRIu64,
		evidence->subject.id, evidence->subject.port, evidence->dropped_at, changed_at,
		evidence->known_drops, evidence->seen_drops, evidence->counted_drops[0],
		evidence->counted_drops[1]);
	ARRAY_FOREACH(restart, evidence->restarts)
		fprintf(out, "\t%" PRId64 "\t%" PRId64 "\t%d", restart->at, restart->back_at,
			restart->settled);
	fputc('\n', out);
}

static void put_excuse(FILE *out, const struct link_evidence *evidence)
{
	fprintf(out, BEGIN "excuse\t%" PRIx64 "\t%u\t%" PRId64 "\n", evidence->subject.id,
		evidence->subject.port, evidence->excused_until - BOOT_SPAN);
}

/* These are few, so a change writes them all again, after a line that empties the list. */
static void put_lists(FILE *out, const struct findings *findings, bool whole)
{
	if (whole || findings->acks_unsaved) {
		fputs(BEGIN "acks\n", out);
		ARRAY_FOREACH(kept, findings->acks)
			fprintf(out, BEGIN "ack\t%" PRId64 "\t%" PRId64 "\t%s\t%s\t%" PRId64 "\n",
				kept->ack.since, kept->ack.until, kept->ack.name, kept->ack.note,
				kept->needed_at);
	}
	if (whole || findings->known_devices_unsaved) {
		fputs(BEGIN "memos\n", out);
		ARRAY_FOREACH(known_device, findings->known_devices)
			fprintf(out, BEGIN "memo\t%u\t%" PRIx64 "\t%s\n",
				known_device->subject.kind, known_device->guid, known_device->name);
	}
}

static void put_findings(FILE *out, struct judge *judge, bool whole)
{
	struct findings *findings = &judge->findings;
	size_t first = whole ? 0 : findings->events.count;

	ARRAY_FOREACH(entry, findings->entries) {
		if (whole || (*entry)->unsaved)
			put_entry(out, *entry);
		(*entry)->unsaved = false;
	}
	while (first && findings->events.at[first - 1].event.serial > findings->saved_serial)
		first--;
	for (size_t i = first; i < findings->events.count; i++)
		put_event(out, &findings->events.at[i]);
	ARRAY_FOREACH(each, judge->troubled) {
		struct link_evidence *evidence = *each;

		if (whole ? has_evidence(evidence) : evidence->unsaved) {
			put_evidence(out, evidence);
			evidence->saved_at = findings->now;
		}
		if ((whole || evidence->unsaved) && has_had_outage(evidence))
			put_drop_history(out, evidence);
		if ((whole || evidence->unsaved) && evidence->excused_until > findings->now) {
			put_excuse(out, evidence);
			evidence->saved_at = findings->now;
		}
		evidence->unsaved = evidence->urgent = false;
	}
}

static void put_clock(FILE *out, const struct judge *judge)
{
	const struct findings *findings = &judge->findings;
	const struct doubt_ages *ages = &judge->watch.ages;

	fprintf(out,
		BEGIN "clock\t%" PRId64 "\t%" PRId64 "\t%" PRIu64 "\t%" PRId64 "\t%" PRId64
		      "\t%" PRId64 "\n",
		findings->now, findings->now + findings->wall_offset, findings->serial,
		judge_watched_since(judge), usec_min(ages->doubt, DAY),
		usec_min(ages->unchecked, DAY));
}

static void seal(char *line, const char *end)
{
	char digits[CHECKSUM_CHARS];

	for (char *next; line < end; line = next + 1) {
		next = strchr(line, '\n');
		if (*line != '-')
			continue;
		snprintf(digits, sizeof(digits), "%08x",
			 history_checksum(line + CHECKSUM_CHARS,
					  (size_t)(next - line) - CHECKSUM_CHARS));
		memcpy(line, digits, CHECKSUM_CHARS - 1);
	}
}

bool history_is_unsaved(const struct judge *judge)
{
	const struct findings *findings = &judge->findings;

	/* The next run reckons its absence from the last clock, which must have the new time of
	 * day. */
	if (llabs(findings->wall_offset - judge->saved_wall_offset) > SEC)
		return true;
	return findings->entries_unsaved || findings->acks_unsaved ||
	       findings->known_devices_unsaved || findings->serial != findings->saved_serial ||
	       judge->evidence_unsaved || judge->watch.broken_at > judge->saved_at ||
	       judge->watch.saved_doubt != (judge->watch.ages.doubt > 0) ||
	       findings->now - judge->saved_at >= CLOCK_GAP;
}

char *history_save(struct judge *judge, bool whole, size_t *length)
{
	struct findings *findings = &judge->findings;
	char *text;
	FILE *out = open_memstream(&text, length);

	if (!out)
		abort();
	if (whole)
		fprintf(out, HISTORY_MAGIC "%d\n", HISTORY_VERSION);
	put_clock(out, judge);
	put_lists(out, findings, whole);
	put_findings(out, judge, whole);
	fputs(BEGIN HISTORY_END "\n", out);
	if (fclose(out))
		abort();
	seal(text, text + *length);
	findings->entries_unsaved = findings->acks_unsaved = findings->known_devices_unsaved =
		false;
	findings->saved_serial = findings->serial;
	judge->evidence_unsaved = false;
	judge->watch.saved_doubt = judge->watch.ages.doubt > 0;
	judge->saved_at = findings->now;
	judge->saved_wall_offset = findings->wall_offset;
	return text;
}
