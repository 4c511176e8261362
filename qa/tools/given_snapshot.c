/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stands in for src/cli/pmapi/take.c, so that the real commands print a snapshot that a test made
 * up. $SNAPSHOT names a file with a line for the counts, a line for each finding, and the graph.
 * The counts may be followed by the window's length, and the findings by the lines of add_line().
 */
#include "cli/pmapi/take.h"
#include "topo/graph_feed.h"

#define NOW 1800000000

static uint64_t next_number(char **line)
{
	return strtoull(strsep(line, "\t"), NULL, 10);
}

/* It is written as seconds before the end. */
static usec_t next_time(char **line)
{
	return (NOW - (usec_t)next_number(line)) * SEC;
}

static void add_finding(struct snapshot *snapshot, char *line)
{
	struct finding finding = { .since = (NOW - 60) * SEC, .episodes = 1, .amount = { 1, 1 } };

	finding.cause = cause_named(strsep(&line, "\t"));
	finding.subject = subject_parse(strsep(&line, "\t"));
	finding.severity = severity_of_number(next_number(&line));
	finding.open = next_number(&line);
	finding.until = finding.open ? 0 : (NOW - 30) * SEC;
	for (size_t i = 0; i < FINDING_TEXTS; i++)
		finding.text[i] = strsep(&line, "\t");
	if (line) {
		finding.since = next_time(&line);
		finding.acknowledged = next_number(&line);
	}
	snapshot_add_finding(snapshot, &finding);
	snapshot_add_event(snapshot, &(struct event){ .subject = finding.subject,
						      .serial = snapshot->findings.count,
						      .time = finding.since,
						      .cause = finding.cause,
						      .severity = finding.severity,
						      .text = { finding.text[FINDING_SUBJECT],
								finding.text[FINDING_PEER],
								finding.text[FINDING_HOST],
								finding.text[FINDING_WHERE],
								finding.text[FINDING_WHAT] } });
}

static void add_event(struct snapshot *snapshot, char *line)
{
	struct event event = { .serial = snapshot->events.count + 1 };

	event.kind = event_kind_named(strsep(&line, "\t"));
	event.cause = cause_named(strsep(&line, "\t"));
	event.severity = severity_of_number(next_number(&line));
	event.since = next_time(&line);
	event.time = next_time(&line);
	event.drops = next_number(&line);
	event.errors = next_number(&line);
	for (size_t i = 0; i < EVENT_TEXTS; i++)
		event.text[i] = strsep(&line, "\t");
	snapshot_add_event(snapshot, &event);
}

static void add_line(struct snapshot *snapshot, char *line)
{
	char *rest = strchr(line, '\t') + 1;

	if (!strncmp(line, "event\t", 6)) {
		add_event(snapshot, rest);
	} else if (!strncmp(line, "ack\t", 4)) {
		char *name = strsep(&rest, "\t");

		snapshot_add_ack(snapshot, &(struct ack){ .name = name, .note = rest });
	} else if (!strncmp(line, "watched\t", 8)) {
		struct span *span = ARRAY_ADD(snapshot->watched.all);

		span->from = usec_seconds(next_time(&rest));
		span->to = usec_seconds(next_time(&rest));
	} else {
		add_finding(snapshot, line);
	}
}

void snapshot_take(struct snapshot *snapshot, const struct options *options,
		   UNUSED struct source *source, UNUSED unsigned parts, UNUSED double look_back)
{
	const char *path = getenv("SNAPSHOT");
	FILE *file = path ? fopen(path, "r") : NULL;
	struct graph_follower follower = { 0 };
	char *text = NULL, *rest;

	if (!file || getdelim(&text, &(size_t){ 0 }, '\0', file) < 0)
		abort();
	fclose(file);
	rest = text;

	char *counts = strsep(&rest, "\n");

	*snapshot = (struct snapshot){ .began = NOW - 3600, .ended = NOW };
	snapshot->counts.links = next_number(&counts);
	snapshot->counts.unjudged = next_number(&counts);
	if (counts)
		snapshot->began = usec_seconds(next_time(&counts));
	while (!graph_text_is_whole(rest))
		add_line(snapshot, strsep(&rest, "\n"));
	graph_follow(&follower, rest, false);
	if (!graph_follower_end(&follower, &snapshot->graph))
		abort();
	snapshot_complete(snapshot);
	if (options->given & TAKES(HOSTS) && snapshot_narrow(snapshot, &options->hosts))
		abort();
	free(text);
}

void snapshot_warn(UNUSED const struct snapshot *snapshot)
{
}
