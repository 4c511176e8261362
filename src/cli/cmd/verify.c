/* SPDX-License-Identifier: GPL-2.0-or-later */
/* verify: the fabric against cabling plans or, with none, against its own pattern; and its alarms.
 */
#include <errno.h>
#include <math.h>

#include "cli/cmd/command.h"
#include "cli/out/format.h"
#include "cli/out/verify_findings.h"
#include "cli/out/verify_symmetry.h"
#include "cli/pmapi/reported.h"
#include "plan/compare.h"
#include "plan/compare_match.h"

#define LABEL_WIDTH 12
/* A shard sees few of a plan's cables, and the rest would bury what it did find. */
#define UNSEEN_SHOWN 10

static const struct {
	const char *word;
	const char *member; /* of the JSON. Kinds that share one stand together. */
	enum tone tone;
} kinds[DIFFERENCE_KINDS] = {
	[DIFFERENCE_SWAPPED] = { "swapped", "miswired", BAD },
	[DIFFERENCE_MISWIRED] = { "miswired", "miswired", BAD },
	[DIFFERENCE_MISSING] = { "missing", "missing", BAD },
	[DIFFERENCE_SLOW] = { "slow", "slow", WARNING },
	[DIFFERENCE_UNEXPECTED] = { "unexpected", "unexpected", WARNING },
	[DIFFERENCE_UNSEEN] = { "unverified", "unverified", PLAIN },
};

struct verification {
	const struct options *options;
	struct source *source;
	double time;
	struct plan plan;
	unsigned unread; /* rows of the plan */
	struct comparison comparison;
};

static void say(void *context UNUSED, const char *message)
{
	print_warning("%s", message);
}

/* It reads to the end without asking for a size, since a plan may come from a pipe. */
static void read_plan(struct verification *all, const char *path)
{
	struct report report = { .say = say, .file = path };
	FILE *file = fopen(path, "re");

	if (!file)
		die("cannot open the plan %s: %s", path, strerror(errno));

	/* One byte too many, for plan_read() to refuse. */
	char *text = mem_new(LINES_FILE_MAX + 2, 1);
	size_t length = fread(text, 1, LINES_FILE_MAX + 1, file);

	if (ferror(file))
		die("cannot read the plan %s: %s", path, strerror(errno));
	fclose(file);

	bool usable = plan_read(&all->plan, text, length, &report);

	free(text);
	if (!usable)
		die("%s cannot be used as a plan, so nothing was compared", path);
	all->unread += report.errors;
}

/* Shows a name from each side, since the usual cause is that they spell names differently. */
static _Noreturn void die_strange(const struct plan *plan, const char *file,
				  const struct graph *graph)
{
	const char *planned = NULL;
	const struct graph_node *example = graph->nodes.at[0];

	ARRAY_FOREACH(cable, plan->cables)
		if (!planned && cable->file == file)
			planned = cable->end[0].node;
	ARRAY_FOREACH(node, graph->nodes)
		if (example->kind != GRAPH_SWITCH && (*node)->kind == GRAPH_SWITCH)
			example = *node;
	if (!planned)
		die("%s matches no node of this fabric", file);
	die("%s matches no node of this fabric, by GUID or by name: it has names such as \"%s\", and the fabric such as \"%s\"",
	    file, planned, example->shown);
}

static size_t differing(const struct comparison *comparison)
{
	return comparison->differences.count - comparison->counts[DIFFERENCE_UNSEEN];
}

static int status_of(const struct verification *all)
{
	const struct comparison *comparison = &all->comparison;

	if (differing(comparison))
		return 1;
	return comparison->differences.count || comparison_has_gaps(comparison) || all->unread ||
			       !comparison->planned
		       ? EXIT_UNKNOWN
		       : 0;
}

/* ---- For people */

/* As "PORT: TEXT (FILE:LINE)". */
static void print_cable(const struct verification *all, const char *label, enum tone tone,
			const struct difference *difference)
{
	const struct plan_cable *cable = difference->at.cable;
	char *near = compare_near_name(&difference->at), *text = difference_text(difference);
	const char *slash = cable ? strrchr(cable->file, '/') : NULL;
	struct words place = { "" };

	if (cable && all->plan.files.count == 1)
		place = words_format(" (line %u)", cable->line);
	else if (cable)
		place = words_format(" (%s:%u)", slash ? slash + 1 : cable->file, cable->line);
	print_field(label, LABEL_WIDTH, tone, "%s: %s%s", near, text, place.text);
	free(text);
	free(near);
}

static void print_swap(const struct verification *all, const struct difference *swap)
{
	char *one = compare_near_name(&swap->at), *other = compare_near_name(&swap->other);

	print_field(kinds[swap->kind].word, LABEL_WIDTH, kinds[swap->kind].tone,
		    "%s and %s: exchange their plugs", one, other);
	print_cable(all, "", PLAIN, &(struct difference){ DIFFERENCE_MISWIRED, .at = swap->at });
	print_cable(all, "", PLAIN, &(struct difference){ DIFFERENCE_MISWIRED, .at = swap->other });
	free(other);
	free(one);
}

static void print_kind(const struct verification *all, enum difference_kind kind)
{
	size_t count = all->comparison.counts[kind], shown = 0;
	size_t limit = kind == DIFFERENCE_UNSEEN && !all->options->lines
			       ? UNSEEN_SHOWN
			       : options_limit(all->options, count);

	ARRAY_FOREACH(difference, all->comparison.differences) {
		if (difference->kind != kind || shown == limit)
			continue;
		if (kind == DIFFERENCE_SWAPPED)
			print_swap(all, difference);
		else
			print_cable(all, kinds[kind].word, kinds[kind].tone, difference);
		shown++;
	}
	if (shown < count)
		printf("%*sand %zu more; -l %zu lists them\n", LABEL_WIDTH, "", count - shown,
		       count);
}

static void print_text(const struct verification *all)
{
	const struct comparison *comparison = &all->comparison;
	const size_t *counts = comparison->counts;
	int status = status_of(all);

	print_toned(status == 1 ? BAD
		    : status	? WARNING
				: GOOD,
		    words_format("%zu of %s as planned", comparison->as_planned,
				 words_count(comparison->planned, "cable").text)
			    .text);
	if (counts[DIFFERENCE_SWAPPED])
		printf(", %s", words_count(counts[DIFFERENCE_SWAPPED], "swap").text);
	for (enum difference_kind kind = DIFFERENCE_MISWIRED; kind < DIFFERENCE_KINDS; kind++)
		if (counts[kind])
			printf(", %zu %s", counts[kind], kinds[kind].word);
	fputs(differing(comparison) ? "\n(" : " (", stdout);
	print_span(all->source, all->time, all->time);
	puts(")");
	for (enum difference_kind kind = 0; kind < DIFFERENCE_KINDS; kind++)
		print_kind(all, kind);
	for (enum untold_kind kind = UNTOLD_ADAPTER; kind < UNTOLD_KINDS; kind++) {
		char *text = comparison->untold[kind].count ? untold_text(comparison, kind) : NULL;

		if (text)
			printf("Not compared: %s\n", text);
		free(text);
	}
	if (comparison->outside)
		printf("Not compared: %s in parts of the fabric that the plan leaves out\n",
		       words_count(comparison->outside, "cable").text);
	if (all->unread)
		printf("Not compared: %s of the plan that could not be read\n",
		       words_count(all->unread, "row").text);
}

/* ---- For scripts */

/* By its instance name, or else as the plan has it. Frees `planned`. */
static void json_port(struct json *json, const char *member, const struct graph_port *port,
		      char *planned)
{
	json_text(json, member, port ? port->name : planned);
	free(planned);
}

static void json_cable(struct json *json, const struct placed_cable *at)
{
	json_port(json, "port", at->port, compare_near_name(at));
	json_port(json, "expected", at->wanted, at->cable ? compare_wanted_name(at) : NULL);
	json_port(json, "found", live_peer(at->port), NULL);
	if (at->cable) {
		json_text(json, "file", at->cable->file);
		json_number(json, "line", at->cable->line);
	}
}

static void json_difference(struct json *json, const struct difference *difference)
{
	char *text = difference_text(difference);

	json_open(json, NULL, '{');
	json_cable(json, &difference->at);
	json_text(json, "text", text);
	if (difference->kind == DIFFERENCE_SWAPPED) {
		json_open(json, "swapped_with", '{');
		json_cable(json, &difference->other);
		json_close(json, '}');
	} else if (difference->kind == DIFFERENCE_MISWIRED) {
		json_null(json, "swapped_with");
	} else if (difference->kind == DIFFERENCE_SLOW) {
		json_number(json, "megabits", compare_megabits(difference->at.port));
		json_number(json, "planned_megabits", difference->at.cable->megabits);
	}
	json_close(json, '}');
	free(text);
}

static void json_list(struct json *json, const struct verification *all, const char *member)
{
	size_t room = options_limit(all->options, all->comparison.differences.count);

	json_open(json, member, '[');
	ARRAY_FOREACH(difference, all->comparison.differences)
		if (room && !strcmp(kinds[difference->kind].member, member)) {
			json_difference(json, difference);
			room--;
		}
	json_close(json, ']');
}

static void put_comparison(struct json *json, const struct verification *all)
{
	json_unsigned(json, "planned", all->comparison.planned);
	json_unsigned(json, "as_planned", all->comparison.as_planned);
	json_unsigned(json, "outside", all->comparison.outside);
	json_unsigned(json, "by_host", all->comparison.untold[UNTOLD_ADAPTER].count);
	json_unsigned(json, "unknown_ports", all->comparison.untold[UNTOLD_PORT].count);
	json_unsigned(json, "nameless", all->comparison.untold[UNTOLD_HOST].count);
	json_unsigned(json, "unread", all->unread);
	for (enum difference_kind kind = 0; kind < DIFFERENCE_KINDS; kind++)
		if (!kind || strcmp(kinds[kind].member, kinds[kind - 1].member) != 0)
			json_list(json, all, kinds[kind].member);
}

/* ---- The command */

/* How many links discovery found up, monitored or not; or -1 if the source does not tell. */
static double discovered_by(struct source *source)
{
	struct sample sample = { 0 };

	source_add_metric(source, &sample, "infiniband.subnet.links");
	source_read_last(source, &sample);

	double count = sample.metrics.at->values.count ? 0 : -1;

	ARRAY_FOREACH(value, sample.metrics.at->values)
		count += (double)value->atom.ull;
	sample_clear(&sample);
	return count;
}

/* Each shard walks the whole fabric. */
static double discovered_links(struct source *source)
{
	double most = -1;

	for (size_t i = 0; i < source_count(source); i++)
		if (source_part(source, i))
			most = fmax(most, discovered_by(source_part(source, i)));
	return most;
}

static double seen_links(const struct graph *graph)
{
	double count = 0;

	ARRAY_FOREACH(node, graph->nodes)
		ARRAY_FOREACH(port, (*node)->ports)
			if (live_peer(*port))
				count += 0.5;
			else if (*port && (*node)->kind == GRAPH_SWITCH && (*port)->number)
				count += (*port)->state == GRAPH_UP && !(*port)->peer;
	return count;
}

static int verify_plan(struct verification *all, struct snapshot *snapshot, struct json *json)
{
	struct graph *graph = &snapshot->graph;

	graph->has_every_link = discovered_links(all->source) == seen_links(graph);
	/* A link with no monitored end is only as some walk once found it. */
	GRAPH_FOREACH_PORT(port, graph)
		if (port->peer && !graph_telling_end(port)->monitored)
			port->state = GRAPH_UNKNOWN;
	compare_with_plan(&all->comparison, &all->plan, graph);
	if (all->comparison.strange_files.count)
		die_strange(&all->plan, all->comparison.strange_files.at[0], graph);
	if (json)
		put_comparison(json, all);
	else
		print_text(all);
	verify_notes(snapshot, all->source, json);
	return status_of(all);
}

static int verify_alone(const struct verification *all, struct snapshot *snapshot,
			struct json *json)
{
	if (!json) {
		fputs("The fabric against its own pattern (", stdout);
		print_span(all->source, all->time, all->time);
		puts(")");
	}
	return verify_symmetry(snapshot, all->source, json);
}

int verify_run(const struct options *options, struct source *source)
{
	struct verification all = { .options = options, .source = source };
	struct json report = { 0 }, *json = options->json ? &report : NULL;
	struct snapshot snapshot;

	for (size_t i = 0; i < options->argument_count; i++)
		read_plan(&all, options->arguments[i]);

	/* The pattern and the notes go by what has been acknowledged, cleared and forgotten, too.
	 */
	bool needs_history = reported_exists(source);

	snapshot_take(&snapshot, options, source,
		      PART_GRAPH | (needs_history ? PART_EVENTS | PART_EVEN_UNJUDGED : 0), 0);
	graph_find_tiers(&snapshot.graph);
	all.time = snapshot.ended;
	if (json)
		report_begin(json, source, all.time, all.time);

	int status = options->argument_count ? verify_plan(&all, &snapshot, json)
					     : verify_alone(&all, &snapshot, json);

	status = verify_findings(options, source, json, status);
	if (json)
		report_end(json);
	comparison_clear(&all.comparison);
	plan_clear(&all.plan);
	snapshot_clear(&snapshot);
	return status;
}
