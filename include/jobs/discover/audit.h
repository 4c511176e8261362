/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How fast discovery goes. While nothing hints at a change, a round is an audit, which keeps to a
 * budget of SMPs. After a sign of change, it goes as fast as background SMPs may. Signs that never
 * cease, as from a link that flaps, lose that power, and are followed up by spot checks alone.
 */
#pragma once

#include "base/sparse.h"
#include "fabric/change.h"

struct audit {
	bool due; /* there has been a sign since the round began, so the next one must hurry */
	bool hurried; /* the round under way is not an audit */
	bool held; /* this round has had to wait for its budget */
	usec_t paid_at; /* when the budget will have covered the SMPs sent so far */
	usec_t resume_at;
	usec_t first_sign_at; /* since the last audit that met none; or 0 */
	bool met_sign; /* in this round */
	unsigned nodes, switches; /* as the last round left them */
	unsigned smps_min; /* if not 0, replaces the least budget: tests audit small fabrics so */
	unsigned sent; /* SMPs, in this round */
	bool is_large; /* the last round was too long to be made each interval */
	struct sparse activities; /* of each local port's subnet manager */
};

void audit_begin_round(struct audit *audit, usec_t now);
void audit_end_round(struct audit *audit, const struct fabric *fabric);
/* Counts one SMP against the budget. */
void audit_charge(struct audit *audit, const struct fabric *fabric);
/* Whether the round may survey another node now. If not, it may at resume_at. */
bool audit_admits(struct audit *audit, usec_t now);
/* Returns whether the change is a sign, and if that calls for haste sets `due`. */
bool audit_changed(struct audit *audit, const struct fabric *fabric, const struct change *change);
void audit_clear(struct audit *audit);
