/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What source.c, source_time.c and source_fetch.c share. */
#pragma once

#include <math.h>

#include "cli/pmapi/source.h"

/* Seconds by which a time may have been rounded, since PCP 6 keeps options in microseconds. */
#define ROUNDING 2e-6

struct source {
	pmOptions *options;
	int context;
	char *name;
	bool archive;
	double start, finish; /* of the time that the options choose */
	bool begun; /* a sample has been fetched since source_begin() */
	bool moved; /* in the archive, since the latest fetch */
	bool keeps_values; /* a record leaves alone the metrics that it does not have */
	bool damaged; /* the user has been told that the archive is */
	bool broken; /* there has been a break since the latest sample */
	ARRAY(struct source_indom *) domains;
	ARRAY(struct source *) parts; /* if it stands for several; it then has no context itself */
	bool tried; /* its agent has been seen to answer, for this report */
	bool told; /* the user has been told of its trouble, for this report */
	char *address; /* as the user gave it */
	char *trouble; /* why this one of several could not be read when last tried, or NULL */
};

static inline struct timespec to_timespec(double seconds)
{
	return (struct timespec){ (time_t)seconds, (long)((seconds - floor(seconds)) * 1e9) };
}

/* Works out the time that the options choose, once for all parts. */
void source_choose_time(struct source *source);
