/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "core/naming.h"

#include <stdio.h>

#include "core/core.h"

const char *naming_port(const struct core *core, const struct port *port,
			char text[NAMING_TEXT_MAX])
{
	if (port->name || !port->linked || !port->target->label)
		return port->name;
	snprintf(text, NAMING_TEXT_MAX, "%s:%u", port->target->label, port->number);
	return config_excludes(core->config, text) ||
			       config_excludes(core->config, port->target->label)
		       ? NULL
		       : text;
}

static bool is_listed(const struct config *config, const char *name)
{
	return map_get_name(&config->listed_names, name);
}

void naming_each(const struct core *core,
		 void (*take)(void *context, const char *name, struct port *port), void *context)
{
	const struct config *config = core->config;
	char text[NAMING_TEXT_MAX];

	ARRAY_FOREACH(origin, core->origins)
		if (config->local && (*origin)->present && (*origin)->port &&
		    !is_listed(config, (*origin)->name))
			take(context, (*origin)->name, (*origin)->port);
	ARRAY_FOREACH(listed, config->listed)
		take(context, listed->name,
		     target_port(map_get(&core->fabric.by_guid, listed->guid), listed->port));
	ARRAY_FOREACH(target, core->fabric.targets) {
		TARGET_FOREACH_PORT(port, *target) {
			if (port->roles != ROLE_FOUND)
				continue;
			snprintf(text, sizeof(text), "%s:%u", (*target)->label, port->number);
			take(context, text, port);
		}
	}
}
