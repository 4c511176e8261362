/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Applies the config's "exclude" and "expect" patterns to ports. There may be a thousand of each,
 * so a target is matched once, and again only when its names, its ports or the config have changed.
 */
#include <fnmatch.h>
#include <stdio.h>

#include "fabric/naming.h"
#include "fabric/writer.h"

static bool matches(const char *pattern, const char *name)
{
	return name && !fnmatch(pattern, name, 0);
}

static void apply_expectations(struct fabric *fabric, struct port *port, const char *found_name)
{
	const struct config *config = fabric->config;
	const struct target *target = port->target;
	const struct expectation *last = NULL;

	ARRAY_FOREACH(each, config->expectations) {
		if (matches(each->pattern, port->name) || matches(each->pattern, found_name) ||
		    matches(each->pattern, target->label) || matches(each->pattern, target->host) ||
		    (target->self && matches(each->pattern, target->self->via.device))) {
			last = each;
			writer_of(fabric)->matched[each - config->expectations.at] = true;
		}
	}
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

	bool excluded = target->label && config_excludes(config, target->label);

	TARGET_FOREACH_PORT(port, target) {
		bool named =
			target->label && (config->excludes.count || config->expectations.count);

		if (named)
			snprintf(name, sizeof(name), "%s:%u", target->label, port->number);
		edit_port(port)->excluded = excluded || (named && config_excludes(config, name));
		apply_expectations(fabric, edit_port(port), named ? name : NULL);
	}
	queue_change(fabric, CHANGE_EXPECTED);
}

bool fabric_expectation_matched(const struct fabric *fabric, const struct expectation *expectation)
{
	return writer_of(fabric)->matched[expectation - fabric->config->expectations.at];
}
