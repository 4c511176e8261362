/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/out/verify_symmetry.h"

#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"
#include "cli/model/acceptance.h"
#include "cli/out/format.h"
#include "cli/pmapi/inventory_read.h"
#include "cli/pmapi/totals_read.h"

#define INDENT 10

static const char *const kind_words[] = {
	[ODD_DOWN] = "down",	   [ODD_RAIL] = "rail",		[ODD_ADAPTERS] = "adapters",
	[ODD_UPLINKS] = "uplinks", [ODD_UNEVEN] = "uneven",	[ODD_STRAY] = "stray",
	[ODD_SLOW] = "slow",	   [ODD_FIRMWARE] = "firmware", [ODD_NAME] = "name",
	[ODD_WORN] = "worn",
};

static void put_lines(struct json *json, const struct symmetry *symmetry, bool notes)
{
	json_open(json, notes ? "notes" : "odd", '[');
	ARRAY_FOREACH(odd, symmetry->odd) {
		if (odd->is_note != notes)
			continue;
		json_open(json, NULL, '{');
		json_text(json, "kind", kind_words[odd->kind]);
		json_text(json, "where", odd->where);
		json_text(json, "text", odd->text);
		json_bool(json, "acknowledged", odd->acknowledged);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void add_json(struct json *json, const struct symmetry *symmetry)
{
	put_lines(json, symmetry, false);
	put_lines(json, symmetry, true);
	json_unsigned(json, "unseen", symmetry->unseen_links);
	json_unsigned(json, "unseen_switches", symmetry->unseen_switches);
}

static size_t count_open(const struct symmetry *symmetry)
{
	size_t count = 0;

	ARRAY_FOREACH(odd, symmetry->odd)
		count += !odd->acknowledged && !odd->is_note;
	return count;
}

static void print_lines(const struct symmetry *symmetry, bool notes)
{
	size_t shown = 0;

	ARRAY_FOREACH(odd, symmetry->odd) {
		if (odd->is_note != notes)
			continue;
		if (notes && !shown++)
			puts("Notes, which do not change the status:");
		print_field(kind_words[odd->kind], INDENT, PLAIN, "%s: %s%s", odd->where, odd->text,
			    odd->acknowledged ? " (acknowledged)" : "");
	}
}

static void print_symmetry(const struct symmetry *symmetry, int status)
{
	print_lines(symmetry, false);
	if (symmetry->unseen_links)
		print_field("unseen", INDENT, WARNING,
			    "%s with no current state, or no known far end",
			    words_count(symmetry->unseen_links, "link").text);
	if (symmetry->unseen_switches)
		print_field(
			"unseen", INDENT, WARNING,
			"%zu of %zu switches, in whole or in part; so their uplinks, and the hosts' adapters, were not counted",
			symmetry->unseen_switches, symmetry->switches);
	if (status == EXIT_UNKNOWN)
		print_field(
			"", 0, WARNING,
			"Too little is seen to tell. This needs one agent that has `discover` in its config, and monitors every switch.");
	else
		print_field("", 0, status ? BAD : GOOD,
			    "%s in the pattern of %zu switch%s, %s and %s.",
			    words_count(count_open(symmetry), "break").text, symmetry->switches,
			    symmetry->switches == 1 ? "" : "es",
			    words_count(symmetry->hosts, "named host").text,
			    words_count(symmetry->links, "link").text);
	print_lines(symmetry, true);
}

static bool is_listed(const struct symmetry *symmetry, size_t earlier, const char *node)
{
	for (size_t i = 0; i < earlier; i++)
		if (symmetry->odd.at[i].kind == ODD_FIRMWARE &&
		    !strcmp(symmetry->odd.at[i].where, node))
			return true;
	return false;
}

/* Both of a pair find the same ones. */
static void add_odd_firmware(struct symmetry *symmetry, struct source *source)
{
	struct inventory nodes = { 0 };
	size_t earlier = symmetry->odd.count;

	inventory_read_nodes(&nodes, source);
	ARRAY_FOREACH(group, nodes.groups)
		for (size_t i = 0; group->odd && i < group->item_count; i++)
			if (!is_listed(symmetry, earlier, group->items[i].name))
				symmetry_add(symmetry, ODD_FIRMWARE, group->items[i].name,
					     odd_firmware_text(group))
					->acknowledged =
					map_get_name(&symmetry->acknowledged, group->items[i].name);
	inventory_clear(&nodes);
}

static struct ranking lifetime_totals(const struct snapshot *snapshot, struct source *source)
{
	struct ranking totals = { 0 };

	if (totals_exist(source))
		totals_read(&totals, snapshot, source);
	ranking_sort(&totals);
	return totals;
}

void verify_notes(struct snapshot *snapshot, struct source *source, struct json *json)
{
	struct symmetry symmetry = { 0 };
	struct ranking totals = lifetime_totals(snapshot, source);

	acceptance_find_notes(&symmetry, snapshot, &totals);
	ranking_clear(&totals);
	if (json)
		put_lines(json, &symmetry, true);
	else
		print_lines(&symmetry, true);
	symmetry_clear(&symmetry);
}

int verify_symmetry(struct snapshot *snapshot, struct source *source, struct json *json)
{
	struct symmetry symmetry = { 0 };
	struct ranking totals = lifetime_totals(snapshot, source);
	int status = 0;

	acceptance_find(&symmetry, snapshot, &totals);
	ranking_clear(&totals);
	for (size_t i = 0; i < source_count(source); i++)
		if (source_part(source, i))
			add_odd_firmware(&symmetry, source_part(source, i));
	if (count_open(&symmetry))
		status = 1;
	else if (!symmetry.links || symmetry.unseen_links || symmetry.unseen_switches)
		status = EXIT_UNKNOWN;
	if (json)
		add_json(json, &symmetry);
	else
		print_symmetry(&symmetry, status);
	symmetry_clear(&symmetry);
	return status;
}
