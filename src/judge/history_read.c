/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the lines of the history file, trusting nothing in them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "judge/history_lines.h"

/* Too short for a host or a switch to restart in. */
#define ABSENCE_BRIEF MINUTE

struct reader {
	struct judge *judge;
	char *rest; /* of the line; NULL after its last field */
	bool bad;
	usec_t clock, wall, watched_since; /* of the last save */
	struct doubt_ages ages; /* likewise */
	uint64_t serial;
	/* Held apart, or a finding that a later line closes would seem to need them now. */
	struct findings acks;
};

static char *take_text(struct reader *reader)
{
	char *field = strsep(&reader->rest, "\t");

	reader->bad |= !field || !text_is_printable(field);
	return reader->bad ? "" : field;
}

static int64_t take_between(struct reader *reader, int64_t least, int64_t most)
{
	char *field = take_text(reader), *end;
	long long number = strtoll(field, &end, 10);

	reader->bad |= end == field || *end || number < least || number > most;
	return reader->bad ? least : number;
}

static uint64_t take_count(struct reader *reader, int64_t most)
{
	return (uint64_t)take_between(reader, 0, most);
}

static usec_t take_time(struct reader *reader)
{
	return take_between(reader, -HISTORY_NUMBER_MAX, HISTORY_NUMBER_MAX);
}

/* The time while the agent was not running does not count: the last save was a moment ago. */
static usec_t take_own_time(struct reader *reader)
{
	return judge_now(reader->judge) - usec_max(reader->clock - take_time(reader), 0);
}

/* 0 stands for never, and so does a time before this run's clock began. */
static usec_t take_own_time_or_none(struct reader *reader)
{
	usec_t time = take_time(reader);

	return time ? usec_max(judge_now(reader->judge) - usec_max(reader->clock - time, 0), 0) : 0;
}

static uint64_t take_id(struct reader *reader)
{
	uint64_t id = 0;

	reader->bad |= !text_to_guid(take_text(reader), &id);
	return id;
}

static double take_amount(struct reader *reader)
{
	double amount = strtod(take_text(reader), NULL);

	return isfinite(amount) ? amount : 0;
}

/* A clock that was set back makes this negative. */
static usec_t absence_of(const struct reader *reader)
{
	return judge_now(reader->judge) + reader->judge->findings.wall_offset - reader->wall;
}

static void read_clock(struct reader *reader)
{
	usec_t clock = take_time(reader), wall = take_time(reader);
	uint64_t serial = take_count(reader, HISTORY_NUMBER_MAX);
	/* Earlier releases did not save these. */
	usec_t watched_since = reader->rest ? take_time(reader) : 0;
	usec_t doubt = reader->rest ? take_between(reader, 0, DAY) : 0;
	usec_t unchecked = reader->rest ? take_between(reader, 0, DAY) : 0;

	if (!reader->bad) {
		reader->watched_since = watched_since;
		reader->ages = (struct doubt_ages){ doubt, unchecked };
		reader->clock = clock;
		reader->wall = wall;
		reader->serial = serial;
	}
}

static void read_finding(struct reader *reader)
{
	struct finding finding = { .cause = cause_named(take_text(reader)) };
	struct kept_finding *entry;

	finding.subject.kind = (enum subject_kind)take_count(reader, SUBJECT_KINDS - 1);
	finding.subject.id = take_id(reader);
	finding.subject.port = (uint8_t)take_count(reader, UINT8_MAX);
	finding.severity = (enum severity)take_count(reader, SEVERITY_CRITICAL);
	finding.open = take_count(reader, 1);
	finding.local = take_count(reader, 1);
	finding.episodes = (unsigned)take_count(reader, INT32_MAX);
	finding.since = take_time(reader);
	finding.until = take_time(reader);

	usec_t changed_at = take_own_time(reader);

	for (unsigned end = 0; end < 2; end++)
		finding.amount[end] = take_amount(reader);
	for (enum finding_text text = 0; text < FINDING_TEXTS; text++)
		finding.text[text] = take_text(reader);
	if (!reader->bad && finding.cause < CAUSE_NONE &&
	    (entry = findings_put(&reader->judge->findings, &finding)))
		entry->changed_at = changed_at;
}

static void read_event(struct reader *reader)
{
	struct event event = { .kind = event_kind_named(take_text(reader)) };

	event.cause = cause_named(take_text(reader));
	event.serial = take_count(reader, HISTORY_NUMBER_MAX);
	event.time = take_time(reader);

	usec_t at = take_own_time(reader);

	event.severity = (enum severity)take_count(reader, SEVERITY_CRITICAL);
	event.episodes = (unsigned)take_count(reader, INT32_MAX);
	event.since = take_time(reader);
	event.drops = take_count(reader, HISTORY_NUMBER_MAX);
	event.errors = take_count(reader, HISTORY_NUMBER_MAX);
	for (enum event_text text = 0; text < EVENT_ADVICE; text++)
		event.text[text] = take_text(reader);
	/* The first release did not save this. */
	if (reader->rest)
		event.subject = subject_parse(take_text(reader));
	if (reader->rest)
		event.text[EVENT_ADVICE] = take_text(reader);
	if (!reader->bad && event.kind < EVENT_KINDS &&
	    event.serial > reader->judge->findings.serial)
		findings_put_event(&reader->judge->findings, &event, at);
}

static void read_acks(struct reader *reader)
{
	findings_forget_acks(&reader->acks);
}

static void read_ack(struct reader *reader)
{
	struct ack ack = { .since = take_time(reader) };

	ack.until = take_time(reader);
	ack.name = take_text(reader);
	ack.note = take_text(reader);

	/* The first release did not save this, and then the closed findings alone tell. */
	usec_t needed_at =
		reader->rest ? take_own_time(reader)
			     : judge_now(reader->judge) - usec_max(reader->wall - ack.since, 0);

	reader->bad |= !*ack.name || strlen(ack.name) > 2 * (size_t)VIEW_NAME_MAX ||
		       strlen(ack.note) > ACK_NOTE_MAX;
	if (!reader->bad)
		findings_put_ack(&reader->acks, &ack, needed_at);
}

/* An acknowledgement that nothing needs runs out while the agent is away, too. */
static void restore_acks(struct reader *reader)
{
	struct findings *findings = &reader->judge->findings;
	usec_t absence = usec_max(absence_of(reader), 0);

	ARRAY_FOREACH(kept, reader->acks.acks)
		findings_put_ack(findings, &kept->ack, kept->needed_at - absence);
	findings_clear(&reader->acks);
	findings_recall_needs(findings);
}

static void read_known_devices(struct reader *reader)
{
	struct findings *findings = &reader->judge->findings;

	while (findings->known_devices.count)
		findings_forget_known(findings, findings->known_devices.at);
}

static void read_known_device(struct reader *reader)
{
	enum subject_kind kind =
		(enum subject_kind)take_between(reader, SUBJECT_DEVICE, SUBJECT_SUBNET);
	uint64_t guid = take_id(reader);
	const char *name = take_text(reader);

	if (!reader->bad)
		findings_set_known(&reader->judge->findings, subject_named(kind, name), guid, name);
}

static void read_window(struct reader *reader, struct link_evidence *evidence)
{
	uint64_t kind = take_count(reader, COUNT_KINDS - 1), end = take_count(reader, 1);
	struct recent_counts window = { .newest_from = take_own_time(reader) };

	window.since = take_own_time(reader);
	for (uint64_t i = 0, used = take_count(reader, WINDOW_BUCKETS); i < used; i++)
		window.bucket[i] = (uint32_t)take_count(reader, UINT32_MAX);
	if (reader->bad)
		return;
	if (!evidence->counts)
		evidence->counts = mem_new(COUNT_KINDS, sizeof(*evidence->counts));
	evidence->counts[kind][end] = window;
}

static struct subject take_link(struct reader *reader)
{
	struct subject subject = { .kind = SUBJECT_LINK, .id = take_id(reader) };

	subject.port = (uint8_t)take_count(reader, UINT8_MAX);
	return subject;
}

static void read_link(struct reader *reader)
{
	struct subject subject = take_link(reader);

	if (reader->bad)
		return;

	struct link_evidence *evidence = evidence_restore(reader->judge, subject);

	evidence_forget(reader->judge, evidence);
	evidence->megabits = take_count(reader, UINT32_MAX);
	evidence->unreported_drops = take_count(reader, HISTORY_NUMBER_MAX);
	evidence->unreported_errors = take_count(reader, HISTORY_NUMBER_MAX);
	evidence->unreported_at = judge_now(reader->judge);
	evidence->unreported_since = 0;
	if (evidence->unreported_drops || evidence->unreported_errors)
		counts_date(evidence,
			    usec_max(judge_now(reader->judge) - usec_max(absence_of(reader), 0),
				     -HISTORY_NUMBER_MAX));
	for (uint64_t drops = take_count(reader, DROPS_MAX + 1); drops && !reader->bad; drops--) {
		struct drop drop = { .at = take_own_time(reader), .back_at = 1, .settled = true };

		drop.count = take_count(reader, UINT32_MAX);
		if (!reader->bad)
			*ARRAY_ADD(evidence->drops) = drop;
	}
	while (reader->rest && !reader->bad)
		read_window(reader, evidence);
}

/* This time is only shown, so the agent's absence counts. */
static void read_first(struct reader *reader)
{
	struct subject subject = take_link(reader);
	usec_t since = take_own_time(reader) - usec_max(absence_of(reader), 0);

	if (!reader->bad)
		counts_date(evidence_restore(reader->judge, subject),
			    usec_max(since, -HISTORY_NUMBER_MAX));
}

static struct held_counts take_held_counts(struct reader *reader)
{
	struct held_counts held = { .from = take_own_time_or_none(reader) };

	held.to = take_own_time_or_none(reader);
	for (unsigned end = 0; end < 2; end++)
		held.count[end] = take_count(reader, HISTORY_NUMBER_MAX);
	/* Its wait begins anew, since what explains it can come in only with the next readings. */
	held.to = held.to ? judge_now(reader->judge) : 0;
	return reader->bad ? (struct held_counts){ 0 } : held;
}

static void read_held(struct reader *reader)
{
	struct subject subject = take_link(reader);

	if (reader->bad)
		return;

	struct link_evidence *evidence = evidence_restore(reader->judge, subject);

	evidence->training_drops = take_count(reader, UINT32_MAX);
	for (unsigned i = 0; i < 2; i++) {
		evidence->training[i] = take_held_counts(reader);
		evidence->discards[i] = take_held_counts(reader);
	}
	while (reader->rest && !reader->bad && evidence->drops.count <= DROPS_MAX) {
		struct drop drop = { .at = take_own_time(reader),
				     .back_at = judge_now(reader->judge) };

		drop.count = take_count(reader, UINT32_MAX);
		if (!reader->bad)
			*ARRAY_ADD(evidence->drops) = drop;
	}
}

static struct bit_sample take_bit_sample(struct reader *reader)
{
	struct bit_sample sample = { .time = take_between(reader, 0, HISTORY_NUMBER_MAX) };

	sample.bits = take_amount(reader);
	for (enum ber_kind kind = 0; kind < BER_KINDS; kind++) {
		sample.errors[kind] = take_amount(reader);
		reader->bad |= sample.errors[kind] < 0 || sample.bits < 0;
	}
	return sample;
}

static void read_bits(struct reader *reader)
{
	struct subject subject = take_link(reader);
	unsigned end = (unsigned)take_count(reader, 1);
	struct bit_window window = { .read_at = judge_now(reader->judge) };

	window.older = take_bit_sample(reader);
	window.newer = take_bit_sample(reader);
	if (!reader->bad)
		*bit_window_of(evidence_restore(reader->judge, subject), end) = window;
}

static void read_intended(struct reader *reader)
{
	struct subject subject = take_link(reader);
	usec_t times[INTENDED_DROPS_MAX] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(times) && reader->rest; i++)
		times[i] = take_own_time(reader);
	if (!reader->bad)
		memcpy(evidence_restore(reader->judge, subject)->intended_at, times, sizeof(times));
}

/* During a longer absence, the restart that explains the drop may have come and gone. */
static void read_drop(struct reader *reader)
{
	struct subject subject = take_link(reader);
	struct drop drop = { .at = take_own_time(reader) };
	usec_t absence = absence_of(reader);

	drop.count = take_count(reader, UINT32_MAX);
	if (reader->bad || llabs(absence) > ABSENCE_BRIEF)
		return;

	struct link_evidence *evidence = evidence_restore(reader->judge, subject);

	/* The outage went on meanwhile, and its length may be the only sign of a reboot. */
	drop.at -= usec_max(absence, 0);
	if (!drop_going_on(evidence))
		*ARRAY_ADD(evidence->drops) = drop;
}

/* Without the running counts, a drop that one end had yet to count would be taken for a second. */
static void read_drop_history(struct reader *reader)
{
	struct subject subject = take_link(reader);
	usec_t dropped_at = take_own_time_or_none(reader),
	       changed_at = take_own_time_or_none(reader);
	uint64_t counts[4];

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		counts[i] = take_count(reader, HISTORY_NUMBER_MAX);
	if (reader->bad)
		return;

	struct link_evidence *evidence = evidence_restore(reader->judge, subject);

	evidence->dropped_at = dropped_at;
	evidence->earlier_change_at = changed_at;
	evidence->known_drops = counts[0];
	evidence->seen_drops = counts[1];
	evidence->counted_drops[0] = counts[2];
	evidence->counted_drops[1] = counts[3];
	evidence->restarts.count = 0;
	while (reader->rest && !reader->bad) {
		struct presumed_restart restart = { .at = take_own_time(reader) };

		restart.back_at = take_own_time(reader);
		restart.settled = take_count(reader, 1);
		if (!reader->bad)
			*ARRAY_ADD(evidence->restarts) = restart;
	}
}

/* Unlike evidence, an excuse runs out while the agent is away, since the node goes on booting. */
static void read_excuse(struct reader *reader)
{
	struct subject subject = take_link(reader);
	usec_t until = take_own_time(reader) + BOOT_SPAN - usec_max(absence_of(reader), 0);

	if (reader->bad || until <= judge_now(reader->judge))
		return;

	struct link_evidence *evidence = evidence_restore(reader->judge, subject);

	evidence->excused_until = usec_max(evidence->excused_until, until);
}

static bool is_sound(const char *line, size_t length)
{
	char digits[CHECKSUM_CHARS] = "";
	uint64_t checksum;

	if (length <= CHECKSUM_CHARS || line[CHECKSUM_CHARS - 1] != '\t' ||
	    memchr(line, '\0', length))
		return false;
	memcpy(digits, line, CHECKSUM_CHARS - 1);
	return text_to_guid(digits, &checksum) &&
	       checksum == history_checksum(line + CHECKSUM_CHARS, length - CHECKSUM_CHARS);
}

/*
 * Where the last complete save ends. A write that is cut leaves no damaged line, so such a line may
 * have been an end. The first release marked no ends, and all of its lines count.
 */
static const char *end_of_saves(const char *text, const char *end)
{
	const char *line_end = memrchr(text, '\n', (size_t)(end - text)), *after_damage = NULL;

	while (line_end) {
		const char *before = memrchr(text, '\n', (size_t)(line_end - text));
		const char *line = before ? before + 1 : text;
		size_t length = (size_t)(line_end - line);

		if (!is_sound(line, length))
			after_damage = after_damage ? after_damage : line_end + 1;
		else if (length == CHECKSUM_CHARS + strlen(HISTORY_END) &&
			 !memcmp(line + CHECKSUM_CHARS, HISTORY_END, strlen(HISTORY_END)))
			return after_damage ? after_damage : line_end + 1;
		line_end = before;
	}
	return end;
}

/* Returns whether the line is whole. One of a kind that a later release added is passed over. */
static bool read_line(struct reader *reader, const char *line, size_t length, bool clocks)
{
	static const struct {
		const char *kind;
		void (*read)(struct reader *reader);
	} kinds[] = {
		{ "clock", read_clock },
		{ "finding", read_finding },
		{ "event", read_event },
		{ "acks", read_acks },
		{ "ack", read_ack },
		{ "memos", read_known_devices },
		{ "memo", read_known_device },
		{ "link", read_link },
		{ "drop", read_drop },
		{ "excuse", read_excuse },
		{ "drops", read_drop_history },
		{ "held", read_held },
		{ "first", read_first },
		{ "bits", read_bits },
		{ "intended", read_intended },
	};

	if (!is_sound(line, length))
		return false;

	char *copy = mem_format("%.*s", (int)(length - CHECKSUM_CHARS), line + CHECKSUM_CHARS);

	reader->rest = copy;
	reader->bad = false;

	const char *kind = take_text(reader);

	for (size_t i = 0; i < ARRAY_SIZE(kinds) && !reader->bad; i++)
		if (!strcmp(kind, kinds[i].kind) && clocks == !i)
			kinds[i].read(reader);
	free(copy);
	return !reader->bad;
}

/* Returns how many lines are damaged. */
static size_t read_lines(struct reader *reader, const char *text, const char *end, bool clocks)
{
	size_t damaged = 0;

	for (const char *next; (next = memchr(text, '\n', (size_t)(end - text))); text = next + 1)
		damaged += !read_line(reader, text, (size_t)(next - text), clocks);
	return damaged;
}

/* Evidence from before a long absence must not add up, with new evidence, to a finding. */
static void forget_stale_evidence(struct judge *judge, usec_t absence)
{
	static const enum finding_cause counted[] = { CAUSE_FLAPPING, CAUSE_ERRORS, CAUSE_DISCARDS,
						      CAUSE_RETRIES, CAUSE_BER };

	ARRAY_FOREACH(evidence, judge->troubled) {
		bool open = false;

		for (size_t i = 0; i < ARRAY_SIZE(counted); i++)
			open |= open_entry(judge, (*evidence)->subject, counted[i]) != NULL;
		if (!open && absence > ((*evidence)->drops.count || (*evidence)->restarts.count
						? DROPS_SPAN
						: count_span(COUNT_SYMBOL)))
			evidence_forget(judge, *evidence);
	}
}

/* Moves out what the file's lines would empty, or be held back by. Release it with
 * findings_clear().
 */
static struct findings set_aside(struct findings *findings)
{
	struct findings own = { .events = findings->events,
				.serial = findings->serial,
				.acks = findings->acks,
				.ack_by_name = findings->ack_by_name };

	memset(&findings->events, 0, sizeof(findings->events));
	memset(&findings->acks, 0, sizeof(findings->acks));
	findings->ack_by_name = (struct map){ 0 };
	findings->serial = 0;
	return own;
}

static uint64_t matter_of(const struct event *event)
{
	const char *subject = event->text[EVENT_SUBJECT];

	return hash_bytes(subject, strlen(subject)) + event->cause;
}

/*
 * The agent that wrote the file may have watched the same fabric meanwhile. So an event of ours is
 * news only if it came after the file's last word on the matter, and does not repeat that.
 */
static void put_back(struct judge *judge, struct findings *own)
{
	struct findings *findings = &judge->findings;
	struct map last_word = { 0 }, continued = { 0 };
	ARRAY(struct kept_event *) news = { 0 };

	ARRAY_FOREACH(kept, own->acks)
		findings_put_ack(findings, &kept->ack, kept->needed_at);
	ARRAY_FOREACH(kept, findings->events)
		map_put(&last_word, matter_of(&kept->event), &kept->event);
	ARRAY_FOREACH(kept, own->events) {
		const struct event *ours = &kept->event,
				   *last = map_get(&last_word, matter_of(ours));
		bool repeats = last && last->kind == ours->kind &&
			       (ours->kind == EVENT_BEGAN ||
				ours->time - last->time <= settling_time(&judge->moment));

		if (map_get(&continued, matter_of(ours)) || !last ||
		    (ours->time > last->time && !repeats)) {
			*ARRAY_ADD(news) = kept;
			map_put(&continued, matter_of(ours), kept);
		}
	}
	/* Clients that have read our events take only higher serials for new. */
	findings->serial = own->serial > findings->serial ? own->serial : findings->serial;
	ARRAY_FOREACH(kept, news) {
		(*kept)->event.serial = findings->serial + 1;
		findings_put_event(findings, &(*kept)->event, (*kept)->at);
	}
	free(news.at);
	map_clear(&last_word);
	map_clear(&continued);
	findings_clear(own);
}

struct history_reading history_restore(struct judge *judge, const char *text, size_t length)
{
	struct history_reading reading = { HISTORY_GOOD, 0 };
	const char *first_end = length ? memchr(text, '\n', length) : NULL;
	size_t magic = strlen(HISTORY_MAGIC);
	struct reader reader = { .judge = judge };
	struct findings *findings = &judge->findings;

	if (!length)
		return reading;
	if (!first_end || (size_t)(first_end - text) <= magic ||
	    memcmp(text, HISTORY_MAGIC, magic) != 0)
		return (struct history_reading){ HISTORY_FOREIGN, 0 };
	if (strtol(text + magic, NULL, 10) != HISTORY_VERSION)
		return (struct history_reading){ HISTORY_NEWER, 0 };

	struct findings own = set_aside(findings);
	const char *end = end_of_saves(first_end + 1, text + length);

	/* All other times are relative to the last clock, so that is found first. */
	read_lines(&reader, first_end + 1, end, true);
	reading.damaged = read_lines(&reader, first_end + 1, end, false);
	restore_acks(&reader);
	findings->serial = reader.serial > findings->serial ? reader.serial : findings->serial;
	put_back(judge, &own);
	findings_reapply_acks(findings);
	forget_stale_evidence(judge, absence_of(&reader));
	/* A line that is lost may have been a finding's. */
	watch_resume(judge, reading.damaged ? 0 : reader.watched_since, reader.ages,
		     absence_of(&reader));
	judge_reconsider(judge);
	return reading;
}
