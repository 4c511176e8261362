/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a window of samples into a source's cells. */
#include <math.h>
#include <time.h>

#include "base/text.h"
#include "cli/source.h"

#define AGE 0
#define DEFAULT_GAP 1.0
/* No reading that a fetch makes or shares is older. */
#define FRESH_AGE 1.2
/* Two readings that are closer than this are one, seen twice through a rounded age. */
#define SAME_READING 0.05

static double of_timeval(const struct timeval *time)
{
	return (double)time->tv_sec + (double)time->tv_usec / 1e6;
}

static double of_timespec(const struct timespec *time)
{
	return (double)time->tv_sec + (double)time->tv_nsec / 1e9;
}

/* PCP 7 has a timespec wherever PCP 6 has a timeval. */
/* clang-format off */
#define SECONDS(time) _Generic((time), struct timeval: of_timeval, default: of_timespec)(&(time))
/* clang-format on */

static struct timespec to_timespec(double seconds)
{
	return (struct timespec){ (time_t)seconds, (long)((seconds - floor(seconds)) * 1e9) };
}

static void take_text(struct cell *cell, char *text)
{
	free(cell->value.cp);
	cell->value.cp = text_printable(mem_string(text), strlen(text) + 1, text);
	free(text);
}

/* A counter that falls has been restarted, and what it did meanwhile is not known. */
static void take_count(struct cell *cell, uint64_t count, double at)
{
	double seconds = at - cell->at;

	if (cell->at > 0 && seconds < SAME_READING)
		return;
	if (cell->at > 0 && count >= cell->value.ull) {
		double rise = (double)(count - cell->value.ull);

		cell->rise += rise;
		cell->seconds += seconds;
		cell->peak = fmax(cell->peak, rise / seconds);
	}
	cell->value.ull = count;
	cell->at = at;
}

static void take_values(struct source *source, size_t index, const pmValueSet *set, double time)
{
	struct column *column = &source->columns.at[index];
	int type = column->desc.type;
	int wanted = type == PM_TYPE_STRING || type == PM_TYPE_DOUBLE ? type : PM_TYPE_U64;
	const pmValue *values = set->vlist;
	pmAtomValue atom;

	/* In an archive, a record may be about other metrics; an error is of this one. */
	if (set->numval != 0 || !source->archive)
		column->sample = source->samples;
	for (int i = 0; i < set->numval; i++) {
		struct row *row = map_get(&source->by_id, (unsigned)values[i].inst);

		if (!row || pmExtractValue(set->valfmt, &values[i], type, &atom, wanted) < 0)
			continue;

		struct cell *cell = &row->cells[index];
		bool aged = row->cells[AGE].sample == source->samples;

		cell->sample = source->samples;
		if (type == PM_TYPE_STRING)
			take_text(cell, atom.cp);
		else if (column->desc.sem == PM_SEM_COUNTER && wanted == PM_TYPE_U64)
			/* A large fabric is served from the sweep, so a reading has a time of its
			 * own. */
			take_count(cell, atom.ull,
				   time - (aged && strcmp(column->name, "link.changes") != 0
						   ? row->cells[AGE].value.d
						   : 0));
		else
			cell->value = atom;
	}
}

/* Fetches the columns from first up to end. False past the ends of an archive, or past until. */
static bool fetch(struct source *source, size_t first, size_t end, bool names, double until)
{
	pmID *pmids = mem_new(end - first, sizeof(*pmids));
	size_t *indexes = mem_new(end - first, sizeof(*indexes));
	pmResult *result = NULL;
	int count = 0;

	for (size_t i = first; i < end; i++) {
		const pmDesc *desc = &source->columns.at[i].desc;

		if (desc->pmid != PM_ID_NULL && (names || desc->type != PM_TYPE_STRING)) {
			indexes[count] = i;
			pmids[count++] = desc->pmid;
		}
	}

	int error = count ? pmFetch(count, pmids, &result) : PM_ERR_EOL;
	bool got = error >= 0 && SECONDS(result->timestamp) <= until;
	pmValueSet **sets = got ? result->vset : NULL;

	if (error < 0 && error != PM_ERR_EOL)
		die("cannot read from %s: %s", source->name, pmErrStr(error));
	for (int i = 0; got && i < result->numpmid; i++) {
		if (sets[i]->numval < 0 && !source->archive)
			die("the InfiniBand agent of %s gives no values: %s", source->name,
			    pmErrStr(sets[i]->numval));
		source->samples += !i;
		source->ended = SECONDS(result->timestamp);
		take_values(source, indexes[i], sets[i], source->ended);
	}
	if (error >= 0)
		pmFreeResult(result);
	free(pmids);
	free(indexes);
	return got;
}

static void seek(int mode, double time)
{
	struct timespec when = to_timespec(time);

	pmSetModeHighRes(mode, &when, &(struct timespec){ 0 });
}

/* libpcp moves a start that is before the archive up to it, and a length in -T moves along. */
static void refuse_moved_window(const struct source *source)
{
	const char *start = source->options->start_optarg, *finish = source->options->finish_optarg;
	pmResult *first;

	if (!start || *start != '@' || !finish || *finish == '@' || *finish == '-')
		return;
	seek(PM_MODE_FORW, 0);
	if (pmFetchArchive(&first) < 0)
		return;
	if (SECONDS(source->options->start) <= SECONDS(first->timestamp))
		die("%s begins after %s; name an older archive, or leave out -S", source->name,
		    start + 1);
	pmFreeResult(first);
}

static void read_archive(struct source *source)
{
	double start = SECONDS(source->options->origin),
	       finish = SECONDS(source->options->finish) + 1e-6;

	refuse_moved_window(source);
	/* Names and states may have been logged long before the window. */
	for (size_t i = 0; i < source->columns.count; i++) {
		seek(PM_MODE_BACK, start);
		if (i != AGE && source->columns.at[i].desc.sem != PM_SEM_COUNTER)
			fetch(source, i, i + 1, true, INFINITY);
	}

	unsigned before = source->samples;

	source->began = 0;
	seek(PM_MODE_FORW, start);
	while (fetch(source, 0, source->columns.count, true, finish))
		source->began = source->began > 0 ? source->began : source->ended;
	if (source->samples == before)
		die("%s has no InfiniBand sample in that time; widen it with -S and -T",
		    source->name);
}

static double sweep_interval(void)
{
	pmAtomValue seconds = { .d = 0 };
	pmResult *result;
	pmID pmid;

	if (pmLookupName(1, (const char *[]){ "infiniband.agent.interval" }, &pmid) < 0 ||
	    pmFetch(1, &pmid, &result) < 0)
		return 0;
	if (result->vset[0]->numval > 0)
		pmExtractValue(result->vset[0]->valfmt, result->vset[0]->vlist, PM_TYPE_DOUBLE,
			       &seconds, PM_TYPE_DOUBLE);
	pmFreeResult(result);
	return seconds.d;
}

/* A port that does not answer has an age, but no counters. */
static double oldest_reading(const struct source *source)
{
	double oldest = 0;

	for (size_t i = 0; i < source->columns.count; i++) {
		if (strcmp(source->columns.at[i].name, "out.bytes") != 0)
			continue;
		ARRAY_FOREACH(row, source->rows)
			if (cell_of(source, *row, i))
				oldest = fmax(oldest, cell_number(source, *row, AGE));
	}
	return oldest;
}

/* How long to wait for every port to have a new reading. */
static double gap_of(const struct source *source)
{
	if (SECONDS(source->options->interval) > 0)
		return SECONDS(source->options->interval);

	double interval = sweep_interval();

	return oldest_reading(source) > fmin(FRESH_AGE, interval / 2)
		       ? fmax(DEFAULT_GAP, interval * 1.05)
		       : DEFAULT_GAP;
}

static void sleep_until(double time)
{
	struct timespec now, pause;

	clock_gettime(CLOCK_REALTIME, &now);
	pause = to_timespec(fmax(0, time - of_timespec(&now)));
	nanosleep(&pause, NULL);
}

static bool read_next(struct source *source)
{
	double gap = gap_of(source);
	struct timespec pause = to_timespec(gap), now;

	clock_gettime(CLOCK_REALTIME, &now);
	if (source->options->finish_optarg &&
	    of_timespec(&now) + gap > SECONDS(source->options->finish))
		return false;
	nanosleep(&pause, NULL);
	return fetch(source, 0, source->columns.count, false, INFINITY);
}

void source_read(struct source *source, int samples)
{
	if (source->archive) {
		read_archive(source);
		return;
	}
	sleep_until(SECONDS(source->options->origin));
	fetch(source, 0, source->columns.count, true, INFINITY);
	source->began = source->ended;
	while (--samples > 0 && read_next(source))
		;
}

bool source_read_on(struct source *source)
{
	ARRAY_FOREACH(row, source->rows)
		for (struct cell *cell = (*row)->cells;
		     cell < (*row)->cells + source->columns.count; cell++)
			cell->rise = cell->seconds = cell->peak = 0;
	source->began = source->ended;
	return !source->archive && read_next(source);
}
