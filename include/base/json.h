/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes one JSON value into memory, on one line and without spaces. Start from a zeroed struct,
 * add members in order, and take the text with json_finish(). The buffer grows, so nothing is cut.
 *
 * Each call adds a member of the object that is open. With a NULL name it adds an element of the
 * array that is open, or the outermost value. Names and texts may come from the fabric: both are
 * escaped, and a control character or a byte that is not UTF-8 becomes '?', as in text_printable().
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct json {
	char *text;
	size_t length, room;
	bool needs_comma;
};

/* The bracket is '{' or '[', and then '}' or ']'. The caller keeps them in pairs. */
void json_open(struct json *json, const char *name, char bracket);
void json_close(struct json *json, char bracket);

void json_null(struct json *json, const char *name);
void json_bool(struct json *json, const char *name, bool value);
/* NULL is written as null. */
void json_text(struct json *json, const char *name, const char *text);
/* To 15 digits. JSON has no NaN or infinity, so those are written as null. */
void json_number(struct json *json, const char *name, double number);
/* With every digit, which a double would lose of a 64-bit counter or a GUID. */
void json_unsigned(struct json *json, const char *name, uint64_t number);

/* Returns the text, to be released with free(), and leaves the writer ready for another value. */
char *json_finish(struct json *json);
