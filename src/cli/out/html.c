/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/out/html.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static void put_escaped(FILE *out, const char *text)
{
	while (*text) {
		size_t length = text_character(text);

		if (!length)
			fputc('?', out);
		else if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fwrite(text, 1, length, out);
		text += length ? length : 1;
	}
}

struct words html_figure(uint64_t number)
{
	if (number < 1000)
		return words_format("%" PRIu64, number);
	return words_format("%s,%03" PRIu64, html_figure(number / 1000).text, number % 1000);
}

struct words html_count(uint64_t count, const char *noun)
{
	return words_format("%s %s%s", html_figure(count).text, noun, count == 1 ? "" : "s");
}

void html(FILE *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	for (const char *at = format; *at; at++) {
		if (*at != '%' || *++at == '%')
			fputc(*at, out);
		else if (*at == 's')
			put_escaped(out, va_arg(arguments, const char *));
		else if (*at == 'z' && *++at == 'u')
			fputs(html_figure(va_arg(arguments, size_t)).text, out);
		else
			abort();
	}
	va_end(arguments);
}

/* Within a script element, only '<' can begin markup. In JSON it can only be part of a string. */
void html_json(FILE *out, const char *id, const char *json)
{
	html(out, "<script type=\"application/json\" id=\"%s\">", id);
	for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
		fwrite(json, 1, (size_t)(bracket - json), out);
		fputs("\\u003c", out);
	}
	fprintf(out, "%s</script>", json);
}
