/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The drops and cable errors that ports have counted in their lifetime. */
#pragma once

#include "cli/model/ranking.h"
#include "cli/pmapi/source.h"

struct totals_read {
	size_t ports, read; /* how many there are, and how many gave their totals */
	double time;
};

/* Whether it has any. The default logging of a large fabric has no metric of ports. */
bool totals_exist(struct source *source);
/* Adds those of each link that has some. The snapshot must have the whole graph. */
struct totals_read totals_read(struct ranking *ranking, const struct snapshot *snapshot,
			       struct source *source);
