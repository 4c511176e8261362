/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/out/event_line.h"

#include <stdarg.h>
#include <syslog.h>

#include "base/text.h"

#define LABEL_WIDTH ((int)strlen("unacknowledged"))

static const struct {
	const char *kind;
	enum severity severity;
	int priority;
	enum tone tone;
} notices[] = {
	[NOTICE_FOLLOWING] = { "following", SEVERITY_NOTE, LOG_INFO, PLAIN },
	[NOTICE_LOST] = { "no_contact", SEVERITY_CRITICAL, LOG_CRIT, BAD },
	[NOTICE_REGAINED] = { "contact", SEVERITY_NOTE, LOG_NOTICE, GOOD },
	[NOTICE_MISSED] = { "missed", SEVERITY_WARNING, LOG_WARNING, WARNING },
	[NOTICE_RESET] = { "new_history", SEVERITY_WARNING, LOG_WARNING, WARNING },
};

static int priority_of(const struct event *event)
{
	if (event->cause == CAUSE_NONE)
		return LOG_INFO;
	if (event->kind == EVENT_ENDED || event->severity == SEVERITY_NOTE)
		return LOG_NOTICE;
	return event->severity == SEVERITY_CRITICAL ? LOG_CRIT : LOG_WARNING;
}

static void begin_line(const struct options *options, int priority)
{
	if (options->priority)
		printf("<%d>", priority);
}

static void print_text(double time, const char *label, enum tone tone, const char *text)
{
	char *printable = text_printable_copy(text);

	printf("%s  %-*s ", date_text(time).text, LABEL_WIDTH, label);
	print_toned(tone, printable);
	putchar('\n');
	free(printable);
}

void print_event_line(const struct options *options, const char *source, const struct event *event,
		      enum share share)
{
	begin_line(options, priority_of(event));
	if (options->json) {
		struct json json = { 0 };

		json_open(&json, NULL, '{');
		json_text(&json, "source", source);
		json_unsigned(&json, "serial", event->serial);
		json_event_members(&json, event, share);
		report_end(&json);
	} else {
		const char *advice = event_advice(event);
		bool of_finding = event->cause < CAUSE_NONE;
		char *text = mem_format(
			"%s%s%s: %s%s%s%s", of_finding ? causes[event->cause].name : "",
			of_finding ? ": " : "", event_place(event), event->text[EVENT_WHAT],
			*advice ? "; " : "", advice, share_suffix(share));

		print_text(usec_seconds(event->time), event_label(event), event_tone(event), text);
		free(text);
	}
	output_flush();
}

void print_notice_line(const struct options *options, const char *source, enum notice notice,
		       const char *format, ...)
{
	const char *kind = notices[notice].kind;
	double now = source_now();
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		abort();
	va_end(args);
	begin_line(options, notices[notice].priority);
	if (options->json) {
		struct json json = { 0 };

		json_open(&json, NULL, '{');
		json_text(&json, "source", source);
		json_null(&json, "serial");
		json_number(&json, "time", now);
		json_text(&json, "cause", kind);
		json_text(&json, "text", text);
		json_text(&json, "kind", kind);
		json_text(&json, "severity", severity_name(notices[notice].severity));
		json_text(&json, "when", date_text(now).text);
		report_end(&json);
	} else {
		print_text(now, kind, notices[notice].tone, text);
	}
	free(text);
	output_flush();
}
