/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/label_text.h"

#include <iconv.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* libpcp refuses the whole set if one value is longer, with its quotes and escapes. */
#define VALUE_MAX 254
#define SPELLING_SIZE 16

/* iconv takes its spellings from the locale, and the "C" locale has none for accented letters. */
static bool transliterate(char spelling[SPELLING_SIZE], const char *character, size_t bytes)
{
	static locale_t locale;
	static iconv_t converter;
	char *in = (char *)character, *out = spelling;
	size_t room = SPELLING_SIZE - 1;

	if (!converter) {
		locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
		converter = iconv_open("ASCII//TRANSLIT", "UTF-8");
	}
	if ((intptr_t)converter == -1)
		return false;

	locale_t before = uselocale(locale);
	size_t result = iconv(converter, &in, &bytes, &out, &room);

	uselocale(before);
	*out = '\0';
	return result != (size_t)-1 && !strchr(spelling, '?');
}

/* Returns how many bytes of the text the spelling stands for. */
static size_t spell(char spelling[SPELLING_SIZE], const char *text)
{
	size_t bytes = text_character(text);

	if (bytes < 2) {
		spelling[0] = (char)(bytes ? *text : '?');
		spelling[1] = '\0';
		return 1;
	}
	if (!transliterate(spelling, text, bytes)) {
		unsigned code = (uint8_t)text[0] & (0x7fU >> bytes);

		for (size_t i = 1; i < bytes; i++)
			code = code << 6 | ((uint8_t)text[i] & 0x3fU);
		snprintf(spelling, SPELLING_SIZE, "<U+%04X>", code);
	}
	return bytes;
}

void label_text_add(struct json *json, const char *name, const char *text)
{
	char value[VALUE_MAX] = "", spelling[SPELLING_SIZE], *end = value;
	size_t quoted = 2;

	while (*text) {
		text += spell(spelling, text);
		for (const char *c = spelling; *c; c++)
			quoted += *c == '"' || *c == '\\' ? 2 : 1;
		if (quoted > VALUE_MAX)
			break;
		end = stpcpy(end, spelling);
	}
	json_text(json, name, value);
}

void label_text_add_instance(struct json *json, const char *instance_name)
{
	for (const char *c = instance_name; *c; c++) {
		if (*c < ' ' || *c > '~') {
			label_text_add(json, "instname", instance_name);
			return;
		}
	}
}
