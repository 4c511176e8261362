/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "findings/finding.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/mem.h"

#define NAME_OF(id, name) name,
static const char *const event_kinds[] = { EVENT_KIND_LIST(NAME_OF) "other" };
static const char *const subject_kinds[SUBJECT_KINDS] = { "link", "switch", "host", "device",
							  "subnet" };

uint64_t subject_key(struct subject subject)
{
	return hash_number(subject.id) +
	       ((uint64_t)subject.kind << 16 | (uint64_t)subject.port << 8);
}

struct subject subject_named(enum subject_kind kind, const char *name)
{
	return (struct subject){ .kind = kind, .id = hash_bytes(name, strlen(name)) };
}

struct words subject_text(struct subject subject)
{
	if (!subject.id)
		return (struct words){ "" };
	return words_format("%s:0x%016" PRIx64 ":%u", subject_kinds[subject.kind], subject.id,
			    subject.port);
}

struct subject subject_parse(const char *text)
{
	for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++) {
		size_t length = strlen(subject_kinds[kind]);
		char *end;

		if (strncmp(text, subject_kinds[kind], length) != 0 || text[length] != ':')
			continue;

		uint64_t id = strtoull(text + length + 1, &end, 16);

		if (*end == ':')
			return (struct subject){ .kind = kind,
						 .id = id,
						 .port = (uint8_t)strtoul(end + 1, NULL, 10) };
	}
	return (struct subject){ 0 };
}

char *finding_name(const struct finding *finding)
{
	return mem_format("%s::%s", finding->text[FINDING_SUBJECT], causes[finding->cause].name);
}

bool finding_is_alarm(const struct finding *finding)
{
	return finding->severity > SEVERITY_NOTE && !finding->acknowledged;
}

void texts_copy(char **texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		texts[i] = mem_string(texts[i] ? texts[i] : "");
}

void texts_free(char **texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(texts[i]);
}

const char *event_kind_name(enum event_kind kind)
{
	return event_kinds[kind];
}

enum event_kind event_kind_named(const char *name)
{
	enum event_kind kind = 0;

	while (kind < EVENT_KINDS && strcmp(event_kinds[kind], name) != 0)
		kind++;
	return kind;
}

/* The length of the text's first link, with the space after it. */
static size_t link_length(const char *text)
{
	const char *end = text;

	for (unsigned word = 0; word < 3 && *end; word++)
		end = strchrnul(end + 1, ' ');
	return (size_t)(end - text) + (*end == ' ');
}

size_t absorbed_count(const char *text)
{
	size_t count = 0;

	for (; *text; text += link_length(text))
		count++;
	return count;
}

char *absorbed_join(const char *text, const char *more)
{
	/* With a space before and after each link, one is never found inside another. */
	char *all = mem_format(" %s%s", text, *text ? " " : "");

	for (size_t count = absorbed_count(text); *more && count < ABSORBED_MAX;
	     more += link_length(more)) {
		size_t length = link_length(more);
		char *link = mem_format(" %.*s ", (int)(length - (more[length - 1] == ' ')), more);
		char *before = all;

		if (!strstr(all, link)) {
			all = mem_format("%s%s", before, link + 1);
			free(before);
			count++;
		}
		free(link);
	}

	char *joined = mem_format("%.*s", all[1] ? (int)strlen(all) - 2 : 0, all + 1);

	free(all);
	return joined;
}

usec_t event_first_time(const struct event *event)
{
	return (event->drops || event->errors) && event->since ? event->since : event->time;
}

const char *event_advice(const struct event *event)
{
	if (event->cause == CAUSE_NONE || event->kind == EVENT_ENDED)
		return "";
	return *event->text[EVENT_ADVICE] ? event->text[EVENT_ADVICE] : causes[event->cause].remedy;
}

void event_word_sum(struct event *event)
{
	free(event->text[EVENT_WHAT]);
	event->text[EVENT_WHAT] = mem_format(
		"had %s and %s within %s", words_count(event->drops, "drop").text,
		words_count(event->errors, "error").text,
		words_duration(usec_seconds(event->time - event_first_time(event))).text);
}

/* Files and archives have no other mark of it than these words. */
bool event_is_sum(const struct event *event)
{
	return event->kind == EVENT_COUNTED && event->since &&
	       strstr(event->text[EVENT_WHAT], " within ");
}
