/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/replay.h"

#include <math.h>

#include "cli/pmapi/coverage.h"
#include "cli/pmapi/sampled.h"

/* Longer than any window, so that the judge forgets nothing. */
#define KEEP (36500 * DAY)
/* The judge runs this often at most between two samples, however far apart they are. */
#define RUNS_BETWEEN 8

struct replay {
	struct window window;
	struct sampled *sampled;
	struct judge *judge; /* NULL until a sample has had a link's state */
	struct judge_settings settings;
	/* The judge's clock is the time of the samples, except that it never goes back. */
	usec_t now, due;
	struct coverage coverage;
	usec_t states_at; /* the latest sample that had states */
};

/* There is none while the agent is not running. */
static bool has_any_state(const struct window *window)
{
	ARRAY_FOREACH(row, window->rows)
		if (cell_of(window, *row, COLUMN_UP) ||
		    cell_number(window, *row, COLUMN_REACHABLE) == 0)
			return true;
	return false;
}

/*
 * A sample stands for all the time until the next, so the judge is run through that time too. Its
 * interval is half of it: a slow link is then found in one sample, and a node must be silent in
 * two.
 */
static void run_until(struct replay *replay, usec_t now)
{
	usec_t step = (now - replay->now) / RUNS_BETWEEN + 1;

	if (replay->window.columns.at[COLUMN_UP].sample == replay->window.samples) {
		replay->settings.interval = usec_max(MSEC, (now - replay->states_at) / 2);
		replay->states_at = now;
		judge_configure(replay->judge, &replay->settings);
		replay->due = judge_run(replay->judge, replay->now);
	}
	for (usec_t at; (at = usec_max(replay->due, replay->now + step)) < now; replay->now = at)
		replay->due = judge_run(replay->judge, at);
	replay->now = now;
}

static void take_sample(void *context)
{
	struct replay *replay = context;
	usec_t wall = llround(replay->window.ended * SEC), now = usec_max(replay->now, wall);

	if (!has_any_state(&replay->window))
		return;
	if (replay->window.columns.at[COLUMN_UP].sample == replay->window.samples)
		*ARRAY_ADD(replay->coverage.samples) =
			(struct covered){ .time = replay->window.ended,
					  .after_break = replay->window.sample.after_break };
	if (replay->judge) {
		run_until(replay, now);
	} else {
		struct judge_source source = sampled_source(replay->sampled);

		replay->now = replay->states_at = now;
		replay->judge = judge_create(&source, now);
		judge_configure(replay->judge, &replay->settings);
	}
	judge_set_wall_clock(replay->judge, now, wall);
	sampled_update(replay->sampled, replay->judge, now);
	replay->due = judge_run(replay->judge, now);
}

/* For a window, the size of a fault is measured across all of it. */
static double rate_in_window(const struct window *window, const struct row *row,
			     enum finding_cause cause)
{
	double rate = 0;

	if (cause == CAUSE_CONGESTED)
		return cell_peak(row, COLUMN_WAIT);
	if (cause == CAUSE_DISCARDS)
		return cell_rate(row, COLUMN_DISCARDS);
	if (cause != CAUSE_ERRORS || !row)
		return 0;
	for (size_t column = columns_last_error(window, row); column >= COLUMN_SYMBOL; column--)
		rate += fmax(0, cell_rate(row, column));
	return rate;
}

static void copy_findings(const struct replay *replay, struct snapshot *snapshot)
{
	const struct findings *findings = judge_findings(replay->judge);

	for (size_t i = 0; findings_at(findings, i); i++) {
		struct finding *finding = snapshot_add_finding(snapshot, findings_at(findings, i));

		for (size_t end = 0; end < 2; end++) {
			const char *name = finding->text[end ? FINDING_PEER : FINDING_PORT];
			double rate = rate_in_window(
				&replay->window, window_row(&replay->window, name), finding->cause);

			if (finding->amount[end] > 0 && rate > 0)
				finding->amount[end] = rate;
		}
		/* That advice names a GUID, and the judge has only been shown made-up ones. */
		if (finding->cause == CAUSE_SATURATED &&
		    !replay->window.columns.at[COLUMN_GUID].sample) {
			free(finding->text[FINDING_ADVICE]);
			finding->text[FINDING_ADVICE] = mem_string(causes[CAUSE_SATURATED].remedy);
		}
	}
	for (size_t i = 0; findings_event_at(findings, i); i++)
		snapshot_add_event(snapshot, findings_event_at(findings, i));
	GRAPH_FOREACH_PORT(port, &snapshot->graph) {
		const struct row *row =
			window_row(&replay->window,
				   port->monitored || !port->peer ? port->name : port->peer->name);
		struct link_standing standing = { .is = STANDING_NONE };

		if (row)
			standing = judge_standing(replay->judge, sampled_index(row));
		port->standing = standing.is;
		free(port->reason);
		port->reason = standing_reason(standing);
	}
}

bool replay_judge(struct snapshot *snapshot, struct source *source)
{
	struct replay replay = { .settings = { LIMITS_DEFAULT, SEC, KEEP } };
	struct window *window = &replay.window;
	double start, finish;

	columns_open(window, source, COLUMNS_ALL);
	replay.sampled = sampled_create(window);
	window->observer = take_sample;
	window->context = &replay;
	window_read(window, 0);
	source_span(source, &start, &finish);

	bool has_states = has_any_state(window);

	snapshot->replayed = true;
	snapshot->began = window->began;
	snapshot->ended = window->ended;
	snapshot->doubt =
		has_states
			? coverage_doubt(&replay.coverage, start, finish)
			: mem_format(
				  "%s has no link state at the end of that time; if the agent had stopped, end earlier with -T, else log the InfiniBand groups of pmlogconf",
				  source_name(source));
	if (replay.judge) {
		judge_conclude(replay.judge, replay.now);
		copy_findings(&replay, snapshot);
		snapshot->counts = judge_count_links(replay.judge);
		snapshot_set_wide_doubts(snapshot, judge_wide_doubts(replay.judge));
		judge_destroy(replay.judge);
	}
	free(replay.coverage.samples.at);
	sampled_destroy(replay.sampled);
	window_close(window);
	return has_states;
}
