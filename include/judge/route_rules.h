/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rules about routes, and all that they may see. */
#pragma once

#include "judge/rules.h"

struct route_case {
	const struct moment *moment;
	const struct route_report *report; /* of the subnet */
	const struct route_fault *fault; /* of the switch; NULL if it has none, and for a subnet */
	usec_t sick_at; /* when the rule last found it so, if its finding is open */
};

extern const RULE_OF(route) route_rule;
extern const struct route_rule credit_loop_rule;

/* Whether it has been seen to last for longer than a manager takes to mend it. */
bool route_has_lasted(const struct route_case *seen, const struct route_times *times);
