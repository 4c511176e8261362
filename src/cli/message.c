/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

static void print_message(const char *kind, const char *format, va_list args)
{
	char *raw;

	if (vasprintf(&raw, format, args) < 0)
		abort();

	char *text = text_printable_copy(raw);

	fprintf(stderr, MESSAGE_PREFIX "%s%s\n", kind, text);
	free(text);
	free(raw);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message("", format, args);
	va_end(args);
	exit(EXIT_UNKNOWN);
}

void print_fault(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message("", format, args);
	va_end(args);
}

void print_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message("warning: ", format, args);
	va_end(args);
}
