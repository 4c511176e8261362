/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "findings/causes.h"

#include <string.h>

#define CAUSE_ROW(id, name, subject, severity, hold, absorbs, flags, ending, remedy)                 \
	{                                                                                            \
		name,  SUBJECT_##subject, SEVERITY_##severity, hold, CAUSE_##absorbs, flags, ending, \
		remedy                                                                               \
	},
#define DOUBT_ROW(id, name, meaning) { name, meaning },
#define WIDE_DOUBT_ROW(id, meaning) meaning,

const struct cause causes[] = { CAUSE_TABLE(CAUSE_ROW) CAUSE_ROW(NONE, "other", LINK, NOTE, 0, NONE,
								 DRAINS, "", "") };
const struct doubt_words doubts[] = { DOUBT_TABLE(DOUBT_ROW) };
const char *const wide_doubts[] = {
	[WIDE_DOUBT_OTHER] =
		"some links had yet to be found, read or compared with a plan, or a check of their subnet was under way; if that lasts, see the agent's log",
	[0] = WIDE_DOUBT_TABLE(WIDE_DOUBT_ROW)
};

enum finding_cause cause_named(const char *name)
{
	enum finding_cause cause = 0;

	while (cause < CAUSE_NONE && strcmp(causes[cause].name, name) != 0)
		cause++;
	return cause;
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "note", "warning", "critical" };

	return names[severity];
}
