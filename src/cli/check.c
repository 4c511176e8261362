/* SPDX-License-Identifier: GPL-2.0-or-later */
/* check: whether this host's own ports are fit for jobs, in one line that can be a drain reason. */
#include <math.h>

#include "cli/command.h"
#include "cli/prose.h"
#include "cli/reported.h"
#include "cli/window.h"

/* PortInfo's PortState. */
#define LINK_ACTIVE 4

enum { JUDGED = WINDOW_AGE + 1, STATE, RATE };

/* What the host's ports come to. */
struct census {
	size_t active, fast; /* fast: active, and at --rate or more */
	size_t unjudged;
	const struct row *slow; /* the first that is active, but not fast */
};

/* Only this one metric is fetched for all ports, so that a collector can check itself too. */
static void open_own_ports(struct window *window, struct source *source)
{
	ARRAY(const char *) names = { 0 };
	struct sample sample = { 0 };

	source_add_metric(source, &sample, PORT_PREFIX "is_local");
	source_begin(source);
	source_next(source, &sample, 0);
	ARRAY_FOREACH(value, sample.metrics.at[0].values)
		if (value->atom.ull)
			*ARRAY_ADD(names) = value->instance->name;

	bool any = names.count;

	*ARRAY_ADD(names) = NULL;
	window_open(window, source);
	window_add_column(window, "judged");
	window_add_column(window, "link.state");
	window_add_column(window, "rate");
	if (any) {
		window_add_rows(window, names.at);
		window_read(window, 1);
	}
	free(names.at);
	sample_clear(&sample);
}

static struct census take_census(const struct options *options, const struct window *window)
{
	struct census census = { 0 };

	ARRAY_FOREACH(row, window->rows) {
		double state = cell_number(window, *row, STATE);
		bool active = state == LINK_ACTIVE;
		bool fast = options->rate == 0 ||
			    cell_number(window, *row, RATE) >= floor(options->rate);

		census.active += active;
		census.fast += active && fast;
		census.unjudged += isnan(state) || cell_number(window, *row, JUDGED) == 0;
		if (active && !fast && !census.slow)
			census.slow = *row;
	}
	return census;
}

static bool holds_own_link(const struct finding *finding, const struct window *window,
			   const struct sick_links *sick)
{
	ARRAY_FOREACH(link, sick->all)
		if (window_row(window, link->port) || window_row(window, link->peer))
			ARRAY_FOREACH(cause, link->causes)
				if (cause->finding == finding)
					return true;
	return false;
}

/*
 * Congestion is the doing of other hosts. So is a dead subnet manager, which would drain every node
 * at once; it counts only if it has left one of this host's links inactive.
 */
static bool counts(const struct finding *finding, const struct window *window,
		   const struct sick_links *sick)
{
	if (!finding_is_alarm(finding) || finding->cause == CAUSE_CONGESTED)
		return false;
	if (finding->local && finding->cause != CAUSE_SM_DOWN)
		return true;
	return *finding->text[FINDING_ABSORBED] && holds_own_link(finding, window, sick);
}

/* The worst finding about this host, in words, or NULL. Release with free(). */
static char *own_fault(const struct verdict *verdict, const struct window *window)
{
	const struct finding *worst = NULL;
	struct sick_links sick;
	char more[48] = "";
	size_t count = 0;

	sick_links_list(verdict, &sick);
	ARRAY_FOREACH(finding, verdict->findings)
		if (counts(finding, window, &sick) && !count++)
			worst = finding;
	sick_links_clear(&sick);
	if (!worst)
		return NULL;
	if (count > 1)
		snprintf(more, sizeof(more), " (and %zu more)", count - 1);
	return mem_format("%s: %s: %s%s", cause_word(worst->cause), worst->text[FINDING_WHERE],
			  worst->text[FINDING_WHAT], more);
}

/* How the ports fall short of --ports and --rate, or NULL. Release with free(). */
static char *shortfall(const struct options *options, const struct window *window,
		       const struct census *census)
{
	/* A port that cannot be read now may yet be a good one. */
	size_t unread = 0;

	ARRAY_FOREACH(row, window->rows)
		unread += !cell_of(window, *row, STATE);
	if (options->ports > census->fast + unread && options->rate > 0)
		return mem_format("only %zu of %zu ports active at %g Gb/s", census->fast,
				  options->ports, options->rate);
	if (options->ports > census->fast + unread)
		return mem_format("only %zu of %zu ports active", census->fast, options->ports);
	if (!options->ports && census->slow)
		return mem_format("%s runs at %g Gb/s, not %g", census->slow->name,
				  cell_number(window, census->slow, RATE), options->rate);
	return NULL;
}

/* Returns the exit status, and the line in `text`. */
static int judge(const struct options *options, const struct verdict *verdict,
		 const struct window *window, const struct census *census, char **text)
{
	*text = own_fault(verdict, window);
	if (!*text)
		*text = shortfall(options, window, census);
	if (*text)
		return 1;
	if (census->unjudged)
		*text = mem_format("cannot tell: %zu port%s not judged", census->unjudged,
				   plural((double)census->unjudged));
	else if (!census->active)
		*text = mem_string("cannot tell: no port of this host is monitored and active");
	if (*text)
		return EXIT_UNKNOWN;
	*text = mem_format("ok: %zu port%s active", census->active, plural((double)census->active));
	return 0;
}

int check_run(const struct options *options, struct source *source)
{
	struct verdict verdict = { 0 };
	struct window window;
	char *text;

	verdict_require_agents(source);
	reported_read(source, VERDICT_FINDINGS, &verdict);
	verdict_sort(&verdict);
	open_own_ports(&window, source);

	struct census census = take_census(options, &window);
	int status = judge(options, &verdict, &window, &census, &text);
	struct json json = { 0 };

	if (options->json) {
		report_begin(&json, source, verdict.began, verdict.ended);
		if (status == EXIT_UNKNOWN)
			json_null(&json, "healthy");
		else
			json_bool(&json, "healthy", !status);
		json_unsigned(&json, "active", census.active);
		json_text(&json, "text", text);
		report_end(&json);
	} else {
		printf("InfiniBand %s\n", text);
	}
	free(text);
	window_close(&window);
	verdict_clear(&verdict);
	return status;
}
