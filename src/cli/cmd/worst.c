/* SPDX-License-Identifier: GPL-2.0-or-later */
/* worst: links ranked by their drops and errors, from the history or from the ports' totals. */
#include "cli/cmd/command.h"
#include "cli/model/ranking.h"
#include "cli/out/format.h"
#include "cli/pmapi/reported.h"
#include "cli/pmapi/totals_read.h"

#define DEFAULT_LINES 20

struct worst {
	struct snapshot snapshot;
	struct ranking ranking;
	char *doubts; /* why counts may be lacking, or NULL */
	bool lifetime;
	double began, ended;
	size_t shown;
};

static void add_doubt(struct worst *worst, const char *doubt)
{
	if (doubt)
		print_warning("this may not be all: %s", doubt);
	snapshot_join_doubt(&worst->doubts, doubt);
}

static void rank_totals(struct worst *worst, struct source *source)
{
	struct totals_read totals = totals_read(&worst->ranking, &worst->snapshot, source);

	if (!totals.read)
		die("%s has no error counters of any port; try --since", source_name(source));
	if (totals.read < totals.ports && !source_is_archive(source))
		add_doubt(worst,
			  words_format(
				  "%zu of %zu ports give no error counters now, and are left out",
				  totals.ports - totals.read, totals.ports)
				  .text);
	worst->began = worst->ended = totals.time;
	ranking_date_totals(&worst->ranking, &worst->snapshot);
}

static void rank(struct worst *worst, const struct options *options, struct source *source)
{
	struct snapshot *snapshot = &worst->snapshot;

	worst->lifetime = options->since == 0 && !source_has_start(source) && totals_exist(source);
	if (worst->lifetime) {
		snapshot_take(snapshot, options, source,
			      PART_GRAPH | (reported_exists(source) ? PART_EVENTS : 0), 0);
		rank_totals(worst, source);
	} else {
		snapshot_take(snapshot, options, source, PART_COUNTS, 0);
		worst->ended = snapshot->ended;
		worst->began =
			options->since > 0 ? snapshot->ended - options->since : snapshot->began;
		/* As for `events`, an archive with no start also has the hour before its first
		 * sample. */
		ranking_add_events(&worst->ranking, snapshot,
				   options->since > 0 ? worst->began : 0);
	}

	char *left_out = counts_left_out(&worst->ranking);

	add_doubt(worst, snapshot->scope.doubt);
	add_doubt(worst, snapshot->doubt);
	add_doubt(worst, snapshot->gap);
	add_doubt(worst, left_out);
	free(left_out);
	ranking_sort(&worst->ranking);
}

static void print_text(const struct source *source, const struct worst *worst)
{
	struct table table = { .alignment = "rrle" };
	size_t count = worst->ranking.links.count;

	if (worst->shown < count)
		printf("the worst %zu of ", worst->shown);
	printf("%s with drops or errors%s (", words_count(count, "link").text,
	       worst->lifetime ? ", in lifetime totals" : "");
	print_span(source, worst->began, worst->ended);
	puts(")");
	if (worst->shown)
		TABLE_ADD(&table, HEADING, "DROPS", "ERRORS", "LAST", "LINK");
	for (size_t i = 0; i < worst->shown; i++) {
		const struct ranked_link *link = worst->ranking.links.at[i];
		char *where =
			mem_format("%s%s", link->where,
				   share_suffix(snapshot_share(&worst->snapshot, link->port)));

		TABLE_ADD(&table, PLAIN, words_format("%.0f", link->drops).text,
			  words_format("%.0f", link->errors).text,
			  link->events.count ? date_text(ranking_last(link)).text : "-", where);
		free(where);
	}
	table_print(&table);
}

static void print_json(const struct source *source, const struct worst *worst)
{
	struct json json = { 0 };

	report_begin(&json, source, worst->began, worst->ended);
	json_bool(&json, "lifetime", worst->lifetime);
	json_text(&json, "doubt", worst->doubts);
	json_open(&json, "links", '[');
	for (size_t i = 0; i < worst->shown; i++) {
		const struct ranked_link *link = worst->ranking.links.at[i];

		json_open(&json, NULL, '{');
		json_text(&json, "port", link->port);
		json_name(&json, "peer", link->peer);
		json_number(&json, "drops", link->drops);
		json_number(&json, "errors", link->errors);
		json_number(&json, "last", ranking_last(link));
		json_share(&json, snapshot_share(&worst->snapshot, link->port));
		json_close(&json, '}');
	}
	json_close(&json, ']');
	report_end(&json);
}

int worst_run(const struct options *options, struct source *source)
{
	struct worst worst = { 0 };

	rank(&worst, options, source);
	worst.shown = options_limit(options, worst.ranking.links.count);
	if (!options->json && !(options->given & TAKES(LINES)) && worst.shown > DEFAULT_LINES)
		worst.shown = DEFAULT_LINES;
	(options->json ? print_json : print_text)(source, &worst);
	free(worst.doubts);
	ranking_clear(&worst.ranking);
	snapshot_clear(&worst.snapshot);
	return 0;
}
