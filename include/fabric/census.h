/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A subnet in figures. */
#pragma once

#include "fabric/record.h"

enum {
	CENSUS_SWITCHES,
	CENSUS_HCAS,
	CENSUS_LINKS,
	CENSUS_LINKS_DOWN,
	CENSUS_LINKS_DEGRADED,
	CENSUS_UNREACHABLE,
	CENSUS_FIGURES
};

/* False if this local port's walks have found no fabric. */
bool census_take(const struct fabric *fabric, const struct local_port *local,
		 unsigned figures[CENSUS_FIGURES]);
