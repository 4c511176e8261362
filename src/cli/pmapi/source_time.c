/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The time that a source is read for, and times in words. */
#include <time.h>

#include "cli/message.h"
#include "cli/pmapi/source_private.h"

/* In PCP 7 every label is of high resolution, and only the plain name is left. */
#ifdef PMAPI_VERSION_4
#define pmHighResLogLabel pmLogLabel
#endif

double source_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return SECONDS(time);
}

struct words date_text(double time)
{
	time_t seconds = (time_t)time;
	struct words words;
	struct tm parts;

	strftime(words.text, sizeof(words.text), "%F %T", pmLocaltime(&seconds, &parts));
	return words;
}

struct words time_text(double time, double today)
{
	size_t date = sizeof("2026-12-25");
	struct words words = date_text(time);

	return strncmp(words.text, date_text(today).text, date)
		       ? words
		       : words_format("%s", words.text + date);
}

struct words zone_text(double time)
{
	time_t seconds = (time_t)time;
	struct tm parts;
	long minutes = pmLocaltime(&seconds, &parts)->tm_gmtoff / 60;
	/* A zone that has no name gives its offset as one. */
	bool named = parts.tm_zone && !strchr("+-", *parts.tm_zone);

	if (!minutes)
		return words_format("UTC");
	return words_format("%s%sUTC%c%02ld:%02ld", named ? parts.tm_zone : "", named ? ", " : "",
			    minutes < 0 ? '-' : '+', labs(minutes) / 60, labs(minutes) % 60);
}

/* As libpcp works out -S and -T, for an archive that lasts from `first` to `last`. */
static void parse_window(const char *start, const char *finish, double first, double last,
			 double window[2])
{
	struct timespec bounds[] = { to_timespec(first), to_timespec(last) }, from, to, origin;
	char *message = NULL;

	if (pmParseHighResTimeWindow(start, finish, NULL, NULL, &bounds[0], &bounds[1], &from, &to,
				     &origin, &message) < 0)
		die("cannot work out the time from -S and -T: %s", message);
	window[0] = SECONDS(from);
	window[1] = SECONDS(to);
}

static const char *trimmed(const char *text)
{
	return text ? text + strspn(text, " \t") : NULL;
}

/*
 * libpcp silently cuts the window down to what the archive holds, and a report on that part would
 * pass for one on the whole. So an end that has landed on the archive's own is worked out again,
 * as if the archive went on beyond it.
 */
static void restore_cut_window(struct source *source)
{
	const pmOptions *options = source->options;
	const char *start =
		trimmed(options->origin_optarg ? options->origin_optarg : options->start_optarg);
	const char *finish = trimmed(options->finish_optarg);
	double window[2], first = INFINITY, last = 0;

	for (size_t i = 0; i < source_count(source); i++) {
		pmHighResLogLabel label;
		struct timespec end;

		if (source_part(source, i) && pmGetHighResArchiveLabel(&label) >= 0 &&
		    pmGetHighResArchiveEnd(&end) >= 0) {
			first = fmin(first, SECONDS(label.start));
			last = fmax(last, SECONDS(end));
		}
	}
	if (isinf(first))
		return;

	/* Any other form counts forwards from the archive's start. */
	bool may_be_earlier = start && (*start == '@' || *start == '-');
	bool start_cut = may_be_earlier && source->start <= first + ROUNDING;

	if (start_cut) {
		parse_window(start, NULL, 1, last, window);
		source->start = window[0];
	}
	if (finish && *finish != '-' && (start_cut || source->finish >= last - ROUNDING)) {
		parse_window(NULL, finish, source->start, INT32_MAX, window);
		source->finish = window[1];
	}
	if (source->start > last + ROUNDING)
		die("%s ends at %s, before the time that was asked for", source->name,
		    date_text(last).text);
	if (source->finish < first)
		die("%s begins at %s, after the time that was asked for", source->name,
		    date_text(first).text);
}

/* Only those archives count that can be opened. */
void source_choose_time(struct source *source)
{
	pmOptions *options = source->options;
	char **archives = options->archives;
	int count = options->narchives;
	ARRAY(char *) open = { 0 };
	const struct source *first = NULL;

	for (size_t i = 0; i < source_count(source); i++) {
		const struct source *part = source->parts.count ? source->parts.at[i] : source;

		if (part->context >= 0)
			*ARRAY_ADD(open) = part->address;
		if (part->context >= 0 && !first)
			first = part;
	}
	if (!first)
		source_die_missing(source);
	if (source->archive) {
		options->archives = open.at;
		options->narchives = (int)open.count;
	}
	pmUseContext(first->context);
	if (pmGetContextOptions(first->context, options) < 0 || options->errors) {
		pmflush();
		exit(EXIT_UNKNOWN);
	}
	options->archives = archives;
	options->narchives = count;
	free(open.at);
	source->start = SECONDS(options->origin);
	source->finish = SECONDS(options->finish);
	if (source->archive)
		restore_cut_window(source);
}

double source_interval(const struct source *source)
{
	return SECONDS(source->options->interval);
}

void source_span(const struct source *source, double *start, double *finish)
{
	*start = source->start;
	*finish = source->finish;
}

bool source_has_start(const struct source *source)
{
	return source->archive && (source->options->start_optarg || source->options->origin_optarg);
}

void source_look_back(struct source *source, double seconds)
{
	double start = source->finish - seconds;

	if (source->archive && (!source_has_start(source) || start > source->start))
		source->start = start;
}
