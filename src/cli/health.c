/* SPDX-License-Identifier: GPL-2.0-or-later */
/* health: a summary, and a line for each sick link. */
#include "cli/command.h"
#include "cli/links.h"
#include "cli/output.h"

/* The texts of all its causes, worst first. Release with free(). */
static char *all_causes(const struct window *window, const struct link *link)
{
	char *all = cause_text(window, link, link->worst);

	for (enum cause cause = link->worst + 1; cause < CAUSES; cause++) {
		if (!link_has(link, cause))
			continue;

		char *before = all, *text = cause_text(window, link, cause);

		all = mem_format("%s; %s", before, text);
		free(before);
		free(text);
	}
	return all;
}

static void print_summary(const struct window *window, const struct links *links)
{
	size_t count = links->all.count;
	char *verdict = links->sick
				? mem_format("%zu of %zu link%s sick", links->sick, count,
					     count == 1 ? "" : "s")
				: mem_format("%zu link%s healthy", count, count == 1 ? "" : "s");

	print_toned(links->sick ? BAD : links->unknown || links->unrated ? WARNING : GOOD, verdict);
	free(verdict);
	if (links->unknown)
		printf(", %zu not read", links->unknown);
	if (links->unrated)
		printf(", %zu without rates in so short a time", links->unrated);
	if (links->unused)
		printf(", %zu unused port%s", links->unused, links->unused == 1 ? "" : "s");
	fputs(" (", stdout);
	print_span(window->source, window->began, window->ended);
	puts(")");
}

static void print_text(const struct window *window, const struct links *links)
{
	struct table table = { .alignment = "llll" };

	print_summary(window, links);
	for (const struct link *link = links->all.at; link < links->all.at + links->sick; link++) {
		char *peer = peer_name(window, link->end[0]), *causes = all_causes(window, link);

		TABLE_ADD(&table, link->worst <= ERRORS ? BAD : WARNING, link->end[0]->name, "<->",
			  peer ? peer : "(peer unknown)", causes);
		free(peer);
		free(causes);
	}
	table_print(&table);
}

static void print_causes(struct json *json, const struct window *window, const struct link *link)
{
	json_open(json, "causes", '[');
	for (enum cause cause = link->worst; cause < CAUSES; cause++) {
		if (!link_has(link, cause))
			continue;

		char *text = cause_text(window, link, cause);

		json_open(json, NULL, '{');
		json_text(json, "cause", cause_names[cause]);
		json_number(json, "at_port", link->amount[cause][0]);
		json_number(json, "at_peer", link->amount[cause][1]);
		json_text(json, "text", text);
		json_close(json, '}');
		free(text);
	}
	json_close(json, ']');
}

static void print_json(struct json *json, const struct window *window, const struct links *links,
		       int status)
{
	report_begin(json, window->source, window->began, window->ended);
	if (status == EXIT_UNKNOWN)
		json_null(json, "healthy");
	else
		json_bool(json, "healthy", !status);
	json_number(json, "links", (double)links->all.count);
	json_number(json, "unread", (double)links->unknown);
	json_number(json, "unrated", (double)links->unrated);
	json_number(json, "unused", (double)links->unused);
	json_open(json, "sick", '[');
	for (const struct link *link = links->all.at; link < links->all.at + links->sick; link++) {
		char *peer = peer_name(window, link->end[0]);

		json_open(json, NULL, '{');
		json_text(json, "port", link->end[0]->name);
		json_text(json, "peer", peer);
		print_causes(json, window, link);
		json_close(json, '}');
		free(peer);
	}
	json_close(json, ']');
	report_end(json);
}

int health_run(const struct options *options, struct source *source)
{
	struct window window;
	struct links links;

	links_open_window(&window, source, COLUMN_UNCORRECTABLE);
	links_judge(options, &window, &links);

	/*
	 * Healthy means seen and found sound. A host with no link at all is not called sick, since
	 * nothing says what it should have, but neither is it one to run jobs on.
	 */
	bool in_doubt = links.unknown || links.unrated || !links.all.count;
	int status = links.sick ? 1 : in_doubt ? EXIT_UNKNOWN : 0;

	if (options->json)
		print_json(&(struct json){ 0 }, &window, &links, status);
	else
		print_text(&window, &links);
	free(links.all.at);
	window_close(&window);
	return status;
}
