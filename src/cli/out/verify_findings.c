/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/out/verify_findings.h"

#include "cli/message.h"
#include "cli/out/format.h"
#include "cli/pmapi/reported.h"

#define INDENT 10

static bool is_open_alarm(const struct finding *finding)
{
	return finding->open && finding_is_alarm(finding);
}

static void print_alarms(const struct snapshot *snapshot, size_t alarms, size_t most)
{
	size_t shown = 0;

	if (alarms)
		print_field("", 0, BAD,
			    "The agent has %s:", words_count(alarms, "open alarm").text);
	ARRAY_FOREACH(finding, snapshot->findings)
		if (is_open_alarm(finding) && shown++ < most)
			print_field(severity_name(finding->severity), INDENT,
				    finding->severity == SEVERITY_CRITICAL ? BAD : WARNING,
				    "%s: %s: %s", causes[finding->cause].name,
				    finding->text[FINDING_WHERE], finding->text[FINDING_WHAT]);
	if (alarms > most)
		printf("%*sand %zu more; -l %zu lists them\n", INDENT, "", alarms - most, alarms);
	if (snapshot->counts.unjudged)
		print_field("", 0, WARNING, "The agent has not judged %s; `health` says why.",
			    words_count(snapshot->counts.unjudged, "link").text);
	if (snapshot->wide_doubt)
		print_field("unknown", INDENT, WARNING, "%s", snapshot->wide_doubt);
}

static void put_alarms(struct json *json, const struct snapshot *snapshot, size_t most)
{
	size_t shown = 0;

	json_open(json, "findings", '[');
	ARRAY_FOREACH(finding, snapshot->findings)
		if (is_open_alarm(finding) && shown++ < most)
			json_finding(json, snapshot, finding);
	json_close(json, ']');
	json_unsigned(json, "unjudged", snapshot->counts.unjudged);
	json_text(json, "doubt", snapshot->wide_doubt);
}

/* A credit loop is only a note where it cannot be told whether service levels part it. */
static bool routes_are_in_doubt(const struct snapshot *snapshot, struct json *json)
{
	bool may_loop = false;

	ARRAY_FOREACH(finding, snapshot->findings)
		may_loop |= finding->open && finding->cause == CAUSE_CREDIT_LOOP &&
			    finding->severity == SEVERITY_NOTE && !finding->acknowledged;
	if (json) {
		json_text(json, "routes", routes_words[snapshot->routes].name);
		json_bool(json, "may_loop", may_loop);
	} else {
		print_routes_state(snapshot, INDENT);
		if (may_loop)
			print_field("unknown", INDENT, WARNING,
				    "the routes may have a credit loop; `health` names it");
	}
	return may_loop || snapshot->routes >= ROUTES_UNREAD;
}

int verify_findings(const struct options *options, struct source *source, struct json *json,
		    int status)
{
	struct snapshot snapshot = { 0 };
	size_t alarms = 0;

	if (!source_is_archive(source) || reported_exists(source))
		snapshot_take(&snapshot, options, source, PART_FINDINGS | PART_EVEN_UNJUDGED, 0);
	ARRAY_FOREACH(finding, snapshot.findings)
		alarms += is_open_alarm(finding);
	if (json)
		put_alarms(json, &snapshot, options_limit(options, alarms));
	else
		print_alarms(&snapshot, alarms, options_limit(options, alarms));

	bool in_doubt = routes_are_in_doubt(&snapshot, json);

	if (alarms)
		status = 1;
	else if (!status && (snapshot.counts.unjudged || snapshot.wide_doubt || in_doubt))
		status = EXIT_UNKNOWN;
	snapshot_clear(&snapshot);
	return status;
}
