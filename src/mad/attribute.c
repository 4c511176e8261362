/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "mad/attribute.h"

#include <infiniband/mad.h>

/* clang-format off */
#define CLASS_ROW(name, ...) { __VA_ARGS__ },
#define ATTRIBUTE_ROW(name, class, id, size, held, ...) \
	{ #name, CLASS_##class, id, size, .groups = held, __VA_ARGS__ },
#define ATTRIBUTE_GROUPS(name, class, id, size, groups, ...) + (groups)

const struct class_info class_table[CLASSES] = { CLASS_LIST(CLASS_ROW) };
const struct attribute_info attribute_table[ATTRIBUTES] = { ATTRIBUTE_LIST(ATTRIBUTE_ROW) };

_Static_assert(ATTRIBUTES < 32, "attributes fit in a set");
_Static_assert(0 ATTRIBUTE_LIST(ATTRIBUTE_GROUPS) == GROUPS_COUNTERS,
	       "each group of counters is held by just one attribute");
/* clang-format on */

unsigned attributes_for(unsigned groups, unsigned caps)
{
	/* All counters of a main group are narrow, or all wide, so one speaks for the rest. */
	static const enum counter sample[] = {
		[GROUP_TRAFFIC] = C_XMT_BYTES, [GROUP_ERRORS] = C_ERR_SYM, [GROUP_WAIT] = C_XMT_WAIT
	};
	unsigned attributes = 0;

	BITS_FOREACH(group, groups & GROUPS_MAIN) {
		enum read_from source = counter_source(sample[group], caps);

		if (source)
			attributes |= source == SOURCE_WIDE ? BIT(ATTR_PORT_COUNTERS_EXT)
							    : BIT(ATTR_PORT_COUNTERS);
	}
	BITS_FOREACH(attribute, ATTRIBUTES_OPTIONAL)
		if (attribute_table[attribute].groups & groups)
			attributes |= BIT(attribute);
	return attributes;
}

enum bank_id attribute_bank(enum attribute attribute)
{
	for (enum bank_id id = 0; id < BANKS; id++)
		if (bank_table[id].groups & attribute_table[attribute].groups)
			return id;
	return BANK_MAIN;
}
