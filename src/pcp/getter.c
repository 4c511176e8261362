/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/getter.h"

#include "base/text.h"

bool value_number(struct value *value, uint64_t number)
{
	value->number = number;
	return true;
}

bool value_text(struct value *value, const char *text)
{
	value->text = text;
	return text;
}

bool value_foreign_text(struct value *value, const char *text)
{
	return text &&
	       value_text(value, text_printable(value->buffer, sizeof(value->buffer), text));
}

bool value_guid(struct value *value, uint64_t guid)
{
	if (GUID_STRINGS)
		snprintf(value->buffer, sizeof(value->buffer), "%04x:%04x:%04x:%04x",
			 (uint16_t)(guid >> 48), (uint16_t)(guid >> 32), (uint16_t)(guid >> 16),
			 (uint16_t)guid);
	value->text = value->buffer;
	return value_number(value, guid);
}

bool link_by_sysfs(const struct fetch *fetch, const struct port *port)
{
	struct sysfs_port sysfs = fetch_sysfs_port(fetch, port);

	return sysfs.local && sysfs_port_serves_link(&sysfs);
}

bool counters_by_sysfs(const struct fetch *fetch, const struct port *port)
{
	struct sysfs_port sysfs = fetch_sysfs_port(fetch, port);

	return sysfs.local && sysfs_port_serves_counters(&sysfs);
}

bool link_is_current(const struct fetch *fetch, const struct port *port)
{
	const struct target *target = port->target;
	usec_t at = port->read_at[GROUP_LINK];

	if (target->failures && at < target->failed_since && !port->link.inferred)
		return false;
	/* These are not read on demand, or not in bulk. A repeated state does no harm to a rate. */
	if (target->subnet || target->failures || port->link.inferred)
		return at && at >= fetch->now - fabric_link_lifetime(fetch->fabric);
	return at >= fetch->link_since;
}

const char *node_type_text(unsigned type)
{
	static const char *const names[] = { "Unknown", "CA", "Switch", "Router", "iWARP RNIC" };

	return names[type < ARRAY_SIZE(names) ? type : 0];
}
