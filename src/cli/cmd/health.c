/* SPDX-License-Identifier: GPL-2.0-or-later */
/* health: a summary, each finding with its times and what to do, and what was not judged. */
#include <math.h>

#include "cli/cmd/command.h"
#include "cli/out/format.h"

/* The width of the column of severities, under which nothing else is printed. */
#define MARGIN 10
/* Of the notes or the unjudged links that share a line, this many are named. */
#define NAMED_MAX 2

static void print_count(size_t count, const char *words)
{
	if (count)
		printf(", %zu %s", count, words);
}

static void print_heading(const struct snapshot *snapshot, int status)
{
	const struct link_counts *counts = &snapshot->counts;
	size_t of[SEVERITY_CRITICAL + 1] = { 0 }, acknowledged = 0, sick = snapshot->sick.count;
	/* An archive's window may hold sick links that were gone by its end. */
	struct words links = words_count(counts->links > sick ? counts->links : sick, "link");

	ARRAY_FOREACH(finding, snapshot->findings) {
		bool silenced = finding->acknowledged && finding->severity > SEVERITY_NOTE;

		acknowledged += silenced;
		of[finding->severity] += !silenced;
	}
	if (sick)
		links = words_format("%zu of %s sick", sick, links.text);
	else if (status == EXIT_UNKNOWN)
		links = words_format("cannot tell: %s", links.text);
	else if (!status && !acknowledged)
		links = words_format("%s healthy", links.text);
	print_toned(status == 1 ? BAD : status || acknowledged ? WARNING : GOOD, links.text);
	print_count(counts->unjudged, "not judged");
	print_count(counts->unchecked, "not checked for congestion");
	print_count(of[SEVERITY_CRITICAL], "critical");
	print_count(of[SEVERITY_WARNING], of[SEVERITY_WARNING] == 1 ? "warning" : "warnings");
	print_count(acknowledged, "acknowledged");
	print_count(counts->unused, counts->unused == 1 ? "unused port" : "unused ports");
}

static void print_finding(const struct snapshot *snapshot, const struct finding *finding)
{
	const char *what = finding->text[FINDING_WHAT], *advice = finding->text[FINDING_ADVICE];
	enum tone tone = !finding_is_alarm(finding)		  ? PLAIN
			 : finding->severity == SEVERITY_CRITICAL ? BAD
								  : WARNING;

	print_field(finding->acknowledged ? "acked" : severity_name(finding->severity), MARGIN,
		    tone, "%s: %s%s, %s", causes[finding->cause].name, finding->text[FINDING_WHERE],
		    share_suffix(filter_finding(&snapshot->scope.filter, finding)),
		    finding_times(finding, snapshot->ended).text);
	if (*what || *advice)
		print_field("", MARGIN, PLAIN, "%s%s%s", what, *what && *advice ? "; " : "",
			    advice);

	struct covering_acks acks = snapshot_acks_of(snapshot, finding);

	for (size_t i = 0; i < acks.count; i++) {
		char *text = ack_text(acks.at[i]);

		print_field("", MARGIN, PLAIN, "%s", text);
		free(text);
	}
}

static struct words and_more(size_t count)
{
	return count > NAMED_MAX ? words_format(" and %zu more", count - NAMED_MAX)
				 : (struct words){ "" };
}

static void print_findings(const struct options *options, const struct snapshot *snapshot)
{
	size_t all = snapshot->findings.count, done = 0;

	for (size_t shown = 0; done < all && shown < options_limit(options, all); shown++) {
		const struct finding *first = &snapshot->findings.at[done];
		size_t count = 1;

		/* Sorting has put the notes of a cause together. */
		while (first->severity == SEVERITY_NOTE && !options->notes && done + count < all &&
		       first[count].cause == first->cause)
			count++;
		if (count > 1)
			print_field("note", MARGIN, PLAIN, "%s: %s, %s%s; --notes lists them",
				    causes[first->cause].name, first[0].text[FINDING_SUBJECT],
				    first[1].text[FINDING_SUBJECT], and_more(count).text);
		else
			print_finding(snapshot, first);
		done += count;
	}
	if (done < all)
		printf("and %zu more; leave out -l to see them\n", all - done);
}

static size_t count_with(const struct graph_ports *ports, enum doubt doubt, struct words *names)
{
	size_t count = 0;

	*names = (struct words){ "" };
	ARRAY_FOREACH(port, ports->all)
		if (!strcmp((*port)->reason, doubts[doubt].name) && ++count <= NAMED_MAX)
			*names = words_format("%s%s%s", names->text, count > 1 ? ", " : "",
					      graph_shown(*port).text);
	return count;
}

static void print_doubts(const struct snapshot *snapshot, const struct graph_ports *not_judged)
{
	struct words names;

	if (snapshot->scope.doubt)
		print_field("unknown", MARGIN, WARNING, "%s", snapshot->scope.doubt);
	if (snapshot->doubt)
		print_field("unknown", MARGIN, WARNING, "%s", snapshot->doubt);
	if (snapshot->gap)
		print_field("unknown", MARGIN, WARNING, "%s", snapshot->gap);
	for (enum doubt doubt = 0; doubt < DOUBTS; doubt++) {
		size_t count = count_with(not_judged, doubt, &names);

		if (count)
			print_field("unknown", MARGIN, WARNING, "%s not judged (%s%s): %s",
				    words_count(count, "link").text, names.text,
				    and_more(count).text, doubts[doubt].meaning);
	}
	if (snapshot->wide_doubt)
		print_field("unknown", MARGIN, WARNING, "%s", snapshot->wide_doubt);
	else if (snapshot->counts.unjudged && !not_judged->all.count)
		print_field("unknown", MARGIN, WARNING, "%s", wide_doubts[WIDE_DOUBT_OTHER]);
}

static void print_text(const struct options *options, const struct source *source,
		       const struct snapshot *snapshot, const struct graph_ports *not_judged)
{
	const struct scope *scope = &snapshot->scope;

	print_heading(snapshot, snapshot_status(snapshot));
	fputs(" (", stdout);
	print_span(source, fmax(snapshot->began, snapshot->watched_since), snapshot->ended);
	puts(")");
	if (snapshot->replayed)
		puts("The archive holds no findings, so its samples were judged, by the default limits.");
	if (scope->hosts)
		printf("%s, with %s and %zu shared on the paths between them\n",
		       words_count(scope->hosts, "host").text,
		       words_count(scope->own, "own link").text, scope->links.count - scope->own);
	print_findings(options, snapshot);
	print_doubts(snapshot, not_judged);
	print_routes_state(snapshot, MARGIN);
}

static void put_sick_link(struct json *json, const struct sick_link *link)
{
	json_open(json, NULL, '{');
	json_ends(json, link->end[0], link->end[1]);
	json_open(json, "causes", '[');
	ARRAY_FOREACH(cause, link->causes) {
		const struct finding *finding = cause->finding;
		bool absorbed = *finding->text[FINDING_ABSORBED] || !*finding->text[FINDING_PORT];
		char *text = mem_format("%s: %s%s%s", causes[cause->cause].name,
					absorbed ? finding->text[FINDING_WHERE] : "",
					absorbed ? ": " : "", finding->text[FINDING_WHAT]);

		json_open(json, NULL, '{');
		json_text(json, "cause", causes[cause->cause].name);
		json_number(json, "at_port", cause->amount[0]);
		json_number(json, "at_peer", cause->amount[1]);
		json_text(json, "text", text);
		json_bool(json, "acknowledged", finding->acknowledged);
		json_close(json, '}');
		free(text);
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void put_scope(struct json *json, const struct scope *scope, size_t count)
{
	json_unsigned(json, "hosts", scope->hosts);
	json_open(json, "paths", '[');
	for (const struct path_cable *link = scope->links.at; count--; link++) {
		json_open(json, NULL, '{');
		json_ends(json, link->port[0], link->port[1]);
		json_share(json, link->share);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void print_json(const struct options *options, const struct source *source,
		       const struct snapshot *snapshot, const struct graph_ports *not_judged)
{
	const struct link_counts *counts = &snapshot->counts;
	char *doubt = snapshot_doubts(snapshot);
	size_t unrated = snapshot->replayed
				 ? count_with(not_judged, DOUBT_UNCOUNTED, &(struct words){ "" })
				 : 0;
	struct json json = { 0 };

	report_begin(&json, source, snapshot->began, snapshot->ended);
	json_healthy(&json, snapshot_status(snapshot));
	json_unsigned(&json, "links", counts->links);
	json_unsigned(&json, "unjudged", counts->unjudged);
	json_unsigned(&json, "unread", counts->unjudged > unrated ? counts->unjudged - unrated : 0);
	json_unsigned(&json, "unrated", unrated);
	json_unsigned(&json, "unchecked", counts->unchecked);
	json_unsigned(&json, "unused", counts->unused);
	json_text(&json, "doubt", doubt);
	json_text(&json, "routes", routes_words[snapshot->routes].name);
	json_open(&json, "sick", '[');
	for (size_t i = 0; i < options_limit(options, snapshot->sick.count); i++)
		put_sick_link(&json, snapshot->sick.at[i]);
	json_close(&json, ']');
	json_open(&json, "findings", '[');
	for (size_t i = 0; i < options_limit(options, snapshot->findings.count); i++)
		json_finding(&json, snapshot, &snapshot->findings.at[i]);
	json_close(&json, ']');
	json_open(&json, "not_judged", '[');
	for (size_t i = 0; i < options_limit(options, not_judged->all.count); i++) {
		const struct graph_port *port = not_judged->all.at[i];

		json_open(&json, NULL, '{');
		json_ends(&json, port, port->peer);
		json_text(&json, "reason", port->reason);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	if (snapshot->scope.hosts)
		put_scope(&json, &snapshot->scope,
			  options_limit(options, snapshot->scope.links.count));
	report_end(&json);
	free(doubt);
}

int health_run(const struct options *options, struct source *source)
{
	struct snapshot snapshot;

	if (options->since > 0)
		source_look_back(source, options->since);
	snapshot_take(&snapshot, options, source, PART_FINDINGS, options->since);
	if (!snapshot.counts.links && !snapshot.counts.unused && !snapshot.counts.unjudged &&
	    !snapshot.wide_doubt && !snapshot.findings.count && !snapshot.scope.hosts)
		die("%s has no InfiniBand port; check the agent's config, and that the host has a device",
		    source_name(source));

	struct graph_ports not_judged = snapshot_not_judged(&snapshot);
	int status = snapshot_status(&snapshot);

	(options->json ? print_json : print_text)(options, source, &snapshot, &not_judged);
	free(not_judged.all.at);
	snapshot_clear(&snapshot);
	return status;
}
