/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PCP's event records, unpacked in the PMAPI context that is open, with parameters by name. */
#pragma once

#include <pcp/pmapi.h>
#include <stdbool.h>

#include "base/mem.h"

struct record {
	double time; /* seconds since 1970 */
	ARRAY(struct parameter {
		const char *name; /* of its metric */
		char *text; /* printable; NULL unless it is a string */
		double number; /* NaN if it is a string */
	})
	parameters;
};

/* Empty when zeroed. */
struct records {
	ARRAY(struct record) all;
	bool missed; /* the agent says that it lost some before these */
	/* What is known of each parameter's metric, since a look-up is a round trip to pmcd. */
	ARRAY(struct parameter_metric {
		pmID pmid;
		char *name; /* NULL if the source cannot describe it */
		int type;
	})
	metrics;
};

/* Adds the records in a set of values of PM_TYPE_EVENT or PM_TYPE_HIGHRES_EVENT. */
void records_take(struct records *records, pmValueSet *set, int type);
/* Forgets the records, ready for the next sample. */
void records_forget(struct records *records);
void records_clear(struct records *records);

/* These give NULL, and 0, if the record has no such parameter. */
char *record_text(const struct record *record, const char *name);
double record_number(const struct record *record, const char *name);
