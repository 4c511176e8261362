/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The acknowledgements as a series of texts, for an archive: all of them when they have changed,
 * and otherwise a line that says which whole still holds. docs/internals/formats.md has the form.
 */
#pragma once

#include "findings/findings.h"

/* What one client has been given. Zeroed, it has had nothing. */
struct ack_cursor {
	usec_t whole_at;
	uint64_t hash;
};

/* Moves the cursor, and returns a text to release with free(). */
char *ack_feed_next(struct ack_cursor *cursor, const struct findings *findings, usec_t now);

bool ack_text_is_whole(const char *text);
/* These two take any text. The first is 0 if the text has no hash. */
uint64_t ack_text_hash(const char *text);
/* The texts of each acknowledgement are good only during the call. */
void ack_text_each(const char *text, void (*take)(void *context, const struct ack *ack),
		   void *context);
