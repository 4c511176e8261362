/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the values come from: a host's pmcd, or an archive. Either way the caller names metrics,
 * of any instance domains or of none, and is handed one sample at a time:
 *
 *	struct sample sample = { 0 };
 *	size_t up = source_add_metric(source, &sample, "infiniband.port.link.up");
 *
 *	source_begin(source);
 *	while (source_next(source, &sample, 1.0))
 *		ARRAY_FOREACH(value, sample.metrics.at[up].values)
 *			printf("%s %" PRIu64 "\n", value->instance->name, value->atom.ull);
 *	sample_clear(&sample);
 *
 * The source remembers no values and computes no rates; window.h does that. A source that cannot be
 * opened or read ends the program by die(). Times are seconds since 1970.
 *
 * If the options name several hosts or archives, the source has a name and a time, but its values
 * are those of its parts. Reading uses PMAPI's current context, so only the part that was last
 * returned by source_part() may be read.
 */
#pragma once

#include <pcp/pmapi.h>
#include <stdbool.h>

#include "base/mem.h"
#include "base/words.h"
#include "cli/pmapi/indom.h"
#include "cli/pmapi/records.h"

static inline double seconds_of_timeval(const struct timeval *time)
{
	return (double)time->tv_sec + (double)time->tv_usec / 1e6;
}

static inline double seconds_of_timespec(const struct timespec *time)
{
	return (double)time->tv_sec + (double)time->tv_nsec / 1e9;
}

/* In results and options, PCP 7 has a timespec wherever PCP 6 has a timeval. */
/* clang-format off */
#define SECONDS(time) \
	_Generic((time), struct timeval: seconds_of_timeval, default: seconds_of_timespec)(&(time))
/* clang-format on */

/*
 * The atom is `cp`, made printable, for a string; `d` for a float or a double; and `ull` for any
 * integer. A negative integer and an aggregate are not handed over.
 */
struct source_value {
	const struct source_instance *instance; /* NULL if the metric is singular */
	pmAtomValue atom;
};

struct source_metric {
	char *name;
	int lacking; /* 0, or the PMAPI error that says why the source has no such metric */
	pmDesc desc;
	int type; /* of its atoms: PM_TYPE_STRING, PM_TYPE_DOUBLE or PM_TYPE_U64 */
	struct source_indom
		*instances; /* the source's; NULL if the metric is singular, or lacking */
	bool raw; /* the caller may set this, to have strings as they are and not made printable */
	bool skip; /* the caller may set this, to leave the metric out of the next samples */

	/*
	 * Whether the latest sample speaks of this metric: if so, an instance that is not among the
	 * values has none. An archive's record holds only the metrics that were due, and never a
	 * derived one.
	 */
	bool sampled;
	int error; /* 0, or why the agent gave no values */
	ARRAY(struct source_value) values;
	struct records records; /* in place of values, for a metric of event records */
};

/* The metrics to fetch, and what was last fetched of them. Empty when zeroed. */
struct sample {
	ARRAY(struct source_metric) metrics;
	double time;
	/*
	 * Something may have been missed since the sample before: the archive has a mark record
	 * there, as when pmlogger was stopped, or pmcd reports that an agent has come or gone.
	 */
	bool after_break;
};

/* Seconds between two samples of a host, without -t. */
#define DEFAULT_PAUSE 1.0

struct source;

/* The options must last as long as the source. Those for the time are worked out here. */
struct source *source_open(pmOptions *options);
void source_close(struct source *source);
/* How many parts it has. One host or archive is its own only part. */
size_t source_count(const struct source *source);
/* NULL if it is missing: one of several that cannot be opened, or whose agent does not answer. */
struct source *source_part(struct source *source, size_t index);
const char *source_part_name(const struct source *source, size_t index);
/* These print why each part is missing, once for a report. The first returns whether any is. */
bool source_tell_missing(const struct source *source);
_Noreturn void source_die_missing(const struct source *source);
/* Before a report is repeated: a missing part may be back, and another may have gone. */
void source_try_again(struct source *source);
/* The host's name, or the archive's path; or a list of those. */
const char *source_name(const struct source *source);
bool source_is_archive(const struct source *source);
/* The time between samples that -t asks for, or 0. */
double source_interval(const struct source *source);
/* The time that -S and -T ask of an archive, which may not hold it all; and whether -S or -O chose
 * its start. */
void source_span(const struct source *source, double *start, double *finish);
bool source_has_start(const struct source *source);
/* Starts an archive's time this long before its end, unless -S has chosen a later start. */
void source_look_back(struct source *source, double seconds);
/* As "2026-12-25 03:14:15", in the zone that -z or -Z chooses. */
struct words date_text(double time);
/* The same, without the date if it is that of `today`. */
struct words time_text(double time, double today);
/* That zone at that time, as "UTC" or "CET, UTC+01:00". */
struct words zone_text(double time);
/* This host's time of day. */
double source_now(void);

/* Returns its index in sample->metrics. One that the source lacks is added too, and has no values.
 */
size_t source_add_metric(struct source *source, struct sample *sample, const char *name);
/* Of several, whether all have it that are not missing. */
bool source_has(struct source *source, const char *name);
/* For a metric that a command cannot do without: tells the user how to install or log it. */
_Noreturn void source_die_lacking(const struct source *source, const struct source_metric *metric);

/* Goes to the start of the time that the options choose. On a host, that may mean waiting for it.
 */
void source_begin(struct source *source);
/* For an archive: goes to the sample of that time instead. */
void source_begin_at(struct source *source, double time);
/* For a host: waits until that time of day. Returns false at once if -T has ended by then. */
bool source_wait_until(const struct source *source, double time);
/*
 * Fetches the next sample, or returns false at the end of the time or of the archive. On a host it
 * first waits for `pause` seconds, unless this is the first sample since source_begin().
 */
bool source_next(struct source *source, struct sample *sample, double pause);
/* Gives each metric its values now, or as they were last logged in the chosen time. */
void source_read_last(struct source *source, struct sample *sample);
/* NULL if that instance has none. */
const struct source_value *metric_value(const struct source_metric *metric, const char *instance);
/* The value of a singular string metric, or NULL. */
const char *metric_text(const struct source_metric *metric);
/* One sample of a host. Dies unless the agent has each of the metrics, and answers. */
void source_read_host(struct source *source, struct sample *sample);
/* For an archive: as source_next(), but it goes on past the end of the time. */
bool source_next_beyond(struct source *source, struct sample *sample);
/*
 * For an archive, before source_begin(): fetches what one metric was last logged as, up to the
 * start of the time. Returns false if it never was. Here `after_break` tells of a break since then.
 */
bool source_recall(struct source *source, struct sample *sample, size_t metric);
/* After source_recall(): the sample of that metric before the one in hand. */
bool source_recall_earlier(struct source *source, struct sample *sample, size_t metric);
/*
 * For an archive, and a sample whose first metric gives a whole and then changes: goes to the last
 * whole up to the start of the time, or to that start if there is none.
 */
void source_begin_at_whole(struct source *source, struct sample *sample,
			   bool (*is_whole)(const char *text));

/* Stores to a singular string metric of the host that is open. Returns 0 or a PMAPI error. */
int source_store(const char *name, const char *text);

/* Forgets the metrics and their values. */
void sample_clear(struct sample *sample);
