/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Applies the config's "exclude" and "expect" patterns to ports. There may be a thousand of each,
 * so a target is matched once, and again only when its names, its ports or the config have changed.
 *
 * Even once is too often for fnmatch(): a reload would hold the lock for longer than pmcd waits. So
 * names and patterns have signatures, with a bit for each pair of adjacent characters. A name can
 * match only if it has all the bits of the pattern's literal parts.
 */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "fabric/naming.h"
#include "fabric/writer.h"

/* A pattern counts only up to its first bracket or backslash. */
static uint64_t signature(const char *text, bool is_pattern)
{
	size_t length = is_pattern ? strcspn(text, "[\\") : strlen(text);
	uint64_t bits = 0;

	for (size_t i = 1; i < length; i++)
		if (!strchr("*?", text[i - 1]) && !strchr("*?", text[i]))
			bits |= 1ULL
				<< hash_number((uint8_t)text[i - 1] * 256U + (uint8_t)text[i]) % 64;
	return bits;
}

struct name {
	const char *text; /* or NULL */
	uint64_t has;
};

static struct name name_of(const char *text)
{
	return (struct name){ text, text ? signature(text, false) : 0 };
}

static bool matches(const char *pattern, uint64_t needs, struct name name)
{
	return !(needs & ~name.has) && name.text && !fnmatch(pattern, name.text, 0);
}

void patterns_prepare(struct fabric *fabric)
{
	const struct config *config = fabric->config;
	struct writer *writer = writer_of(fabric);

	memset(writer->matched, 0, sizeof(writer->matched));
	for (size_t i = 0; i < config->excludes.count; i++)
		writer->exclude_needs[i] = signature(config->excludes.at[i], true);
	for (size_t i = 0; i < config->expectations.count; i++)
		writer->expectation_needs[i] = signature(config->expectations.at[i].pattern, true);
}

static bool is_excluded(const struct fabric *fabric, const char *text)
{
	const struct config *config = fabric->config;
	struct name name = name_of(config->excludes.count ? text : NULL);

	for (size_t i = 0; name.text && i < config->excludes.count; i++)
		if (matches(config->excludes.at[i], writer_of(fabric)->exclude_needs[i], name))
			return true;
	return false;
}

/* The last line that matches any name of the port, or NULL. */
static const struct expectation *expectation_for(struct fabric *fabric, const struct port *port,
						 const char *found_name)
{
	const struct config *config = fabric->config;
	const struct target *target = port->target;
	const struct name names[] = { name_of(port->name), name_of(found_name),
				      name_of(target->label), name_of(target->host),
				      name_of(target->self ? target->self->via.device : NULL) };
	struct writer *writer = writer_of(fabric);
	const struct expectation *last = NULL;
	uint64_t any_has = 0;

	for (size_t n = 0; n < ARRAY_SIZE(names); n++)
		any_has |= names[n].has;
	for (size_t i = 0; i < config->expectations.count; i++) {
		const struct expectation *each = &config->expectations.at[i];
		uint64_t needs = writer->expectation_needs[i];

		if (needs & ~any_has)
			continue;
		for (size_t n = 0; n < ARRAY_SIZE(names) && last != each; n++)
			if (matches(each->pattern, needs, names[n]))
				last = each;
		writer->matched[i] |= last == each;
	}
	return last;
}

static void apply_expectations(struct fabric *fabric, struct port *port, const char *found_name)
{
	const struct expectation *last = fabric->config->expectations.count
						 ? expectation_for(fabric, port, found_name)
						 : NULL;

	port->expect_down = last && !last->megabits;
	port->expect_megabits = last ? last->megabits : 0;
}

void patterns_apply(struct fabric *fabric, const struct target *target)
{
	const struct config *config = fabric->config;
	char name[NAMING_TEXT_MAX];

	if (target->matched)
		return;
	edit_target(target)->matched = true;

	bool excluded = is_excluded(fabric, target->label);

	TARGET_FOREACH_PORT(port, target) {
		bool named =
			target->label && (config->excludes.count || config->expectations.count);

		if (named)
			snprintf(name, sizeof(name), "%s:%u", target->label, port->number);
		edit_port(port)->excluded = excluded || (named && is_excluded(fabric, name));
		apply_expectations(fabric, edit_port(port), named ? name : NULL);
	}
	queue_change(fabric, CHANGE_EXPECTED);
}

bool fabric_expectation_matched(const struct fabric *fabric, const struct expectation *expectation)
{
	return writer_of(fabric)->matched[expectation - fabric->config->expectations.at];
}
