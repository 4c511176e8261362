/* SPDX-License-Identifier: GPL-2.0-or-later */
/* report --refresh: keeps one file up to date for ever, whatever becomes of the agent or the disk.
 */
#include <math.h>
#include <time.h>

#include "cli/attempt.h"
#include "cli/cmd/report.h"
#include "cli/out/replace.h"

/* A slow round is remembered for a while, so that the next such one does not look like a stop. */
#define SLOWEST_FADES 0.9
/* Seconds. A round that takes more, beside the wait for its rates, has hung and is no precedent. */
#define ROUND_MAX 30.0

struct wall {
	struct options *options;
	double round_began, slowest; /* seconds, by a clock that is never set */
	double failing_since; /* the time of day, or 0 while the agent can be read */
	int write_error; /* of the last round */
	bool begun;
};

static double steady_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return SECONDS(time);
}

/* The rates of a large fabric take a sweep, which may be longer than --refresh. */
static double period_of(const struct wall *wall, double rates_took)
{
	double took = fmax(wall->slowest, steady_now() - wall->round_began);

	return fmax(wall->options->refresh, fmin(took, rates_took + ROUND_MAX));
}

static int make_page(void *context, FILE *page)
{
	const struct wall *wall = context;
	struct report_data report;

	report_read(&report, wall->options, source_open(&wall->options->pcp));
	report_print_page(page, &report,
			  period_of(wall, report.window.ended - report.window.began));
	return 0;
}

static void make_trouble_page(const struct wall *wall, struct attempt *attempt)
{
	FILE *page = open_memstream(&attempt->result, &attempt->result_size);

	if (!page)
		abort();
	report_print_trouble(page, attempt->message, wall->failing_since, period_of(wall, 0));
	if (fclose(page))
		abort();
}

static void follow_agent(struct wall *wall, const struct attempt *attempt)
{
	if (!attempt->result && wall->failing_since == 0) {
		wall->failing_since = source_now();
		print_fault("%s; the page says so until that is mended", attempt->message);
	} else if (attempt->result && wall->failing_since > 0) {
		wall->failing_since = 0;
		print_fault("the agent can be read again");
	}
}

/* A path that is wrong from the start is the user's mistake. All else may pass. */
static void save(struct wall *wall, const struct attempt *attempt)
{
	const char *path = wall->options->output;
	int error = replace_file(path, attempt->result, attempt->result_size);
	char *why = error ? replace_error(path, error) : NULL;

	if (error && !wall->begun && error != -ENOSPC && error != -EDQUOT)
		die("%s", why);
	if (error && error != wall->write_error)
		print_fault("%s; the old page stays, and turns stale", why);
	if (!error && wall->write_error)
		print_fault("%s is written again", path);
	wall->write_error = error;
	wall->begun = true;
	free(why);
}

static void run_round(struct wall *wall)
{
	wall->round_began = steady_now();

	struct attempt attempt = attempt_run(make_page, wall);

	follow_agent(wall, &attempt);
	if (!attempt.result)
		make_trouble_page(wall, &attempt);
	save(wall, &attempt);
	attempt_clear(&attempt);

	double took = steady_now() - wall->round_began;
	double rest = fmax(wall->options->refresh - took, 0);

	wall->slowest = fmax(fmin(took, ROUND_MAX), SLOWEST_FADES * wall->slowest);
	nanosleep(&(struct timespec){ (time_t)rest, (long)(fmod(rest, 1) * 1e9) }, NULL);
}

int report_refresh(struct options *options)
{
	struct wall wall = { .options = options };

	if (!options->output)
		die("--refresh needs a file to keep up to date; name one with --output");
	if (options->json)
		die("--refresh keeps a page, and cannot be used with --json");
	if (options->pcp.context == PM_CONTEXT_ARCHIVE)
		die("--refresh needs a running agent, and cannot work on an archive");
	if (options->pcp.nhosts > 1)
		die("report works on one host at a time; run it for each");
	/* Each round sets the zone for itself, but the page that tells of a failure is made here.
	 */
	if (options->pcp.timezone)
		pmNewZone(options->pcp.timezone);
	for (;;)
		run_round(&wall);
}
