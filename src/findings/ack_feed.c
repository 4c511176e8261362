/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "findings/ack_feed.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/mem.h"
#include "base/text.h"

#define WHOLE "whole\t"
#define SAME "same\t"
/* A part cut from an archive needs a whole, so it is repeated as often as 10 MB a day allow. */
#define REPEAT_BYTES_A_SECOND 120

enum { A_KIND, A_NAME, A_SINCE, A_UNTIL, A_NOTE, FIELDS };

char *ack_feed_next(struct ack_cursor *cursor, const struct findings *findings, usec_t now)
{
	const struct ack *ack;
	char *lines, *text;
	size_t length;
	FILE *out = open_memstream(&lines, &length);

	if (!out)
		abort();
	for (size_t i = 0; (ack = findings_ack_at(findings, i)); i++)
		fprintf(out, "A\t%s\t%" PRId64 "\t%" PRId64 "\t%s\n", ack->name, ack->since,
			ack->until, ack->note);
	if (fclose(out))
		abort();

	uint64_t hash = hash_bytes(lines, length) | 1;
	bool whole = hash != cursor->hash ||
		     now - cursor->whole_at >= (usec_t)length * SEC / REPEAT_BYTES_A_SECOND;

	if (whole)
		*cursor = (struct ack_cursor){ now, hash };
	text = mem_format("%s%" PRIx64 "\n%s", whole ? WHOLE : SAME, hash, whole ? lines : "");
	free(lines);
	return text;
}

bool ack_text_is_whole(const char *text)
{
	return !strncmp(text, WHOLE, strlen(WHOLE));
}

uint64_t ack_text_hash(const char *text)
{
	text += strcspn(text, "\t\n");
	return *text == '\t' ? strtoull(text + 1, NULL, 16) : 0;
}

static bool parse_time(const char *text, usec_t *time)
{
	uint64_t number;

	if (!text_to_number(text, &number) || number > INT64_MAX / 2)
		return false;
	*time = (usec_t)number;
	return true;
}

void ack_text_each(const char *text, void (*take)(void *context, const struct ack *ack),
		   void *context)
{
	char *copy = mem_string(text);

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char *fields[FIELDS];
		struct ack ack;

		for (size_t i = 0; i < FIELDS; i++)
			fields[i] = strsep(&line, "\t");
		if (!fields[A_NOTE] || strcmp(fields[A_KIND], "A") != 0 ||
		    !parse_time(fields[A_SINCE], &ack.since) ||
		    !parse_time(fields[A_UNTIL], &ack.until))
			continue;
		ack.name = text_printable_copy(fields[A_NAME]);
		ack.note = text_printable_copy(fields[A_NOTE]);
		take(context, &ack);
		free(ack.name);
		free(ack.note);
	}
	free(copy);
}
