/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The command line. All commands share one table of options, so a letter means the same to each,
 * and options may stand before or after the command's name. A command lists those that it takes.
 *
 * A new option is an id below and a row in options.c, with a field here if it has a value.
 */
#pragma once

#include <pcp/pmapi.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/hostlist.h"

/* In the order of --help. */
enum option_id {
	OPTION_JSON,
	OPTION_LINES,
	OPTION_FOLD,
	OPTION_FORMAT,
	OPTION_NOTES,
	OPTION_SINCE,
	OPTION_HOSTS,
	OPTION_FOLLOW,
	OPTION_CURSOR,
	OPTION_PRIORITY,
	OPTION_BY,
	OPTION_PORTS,
	OPTION_RATE,
	OPTION_LAYER,
	OPTION_FOR,
	OPTION_NOTE,
	OPTION_OUTPUT,
	OPTION_REFRESH,
	OPTION_HOST,
	OPTION_ARCHIVE,
	OPTION_START,
	OPTION_FINISH,
	OPTION_ORIGIN,
	OPTION_ALIGN,
	OPTION_INTERVAL,
	OPTION_SAMPLES,
	OPTION_TIMEZONE,
	OPTION_HOSTZONE,
	OPTION_DEBUG,
	OPTION_VERSION,
	OPTION_HELP,
	OPTION_COUNT
};

typedef uint64_t option_set;
#define OPTION_BIT(id) ((option_set)1 << (id))
#define TAKES(name) OPTION_BIT(OPTION_##name)
_Static_assert(OPTION_COUNT <= 8 * sizeof(option_set), "every option needs a bit in option_set");

/* Every command takes these, without listing them. */
#define TAKES_ALWAYS                                                                    \
	(TAKES(JSON) | TAKES(HOST) | TAKES(TIMEZONE) | TAKES(HOSTZONE) | TAKES(DEBUG) | \
	 TAKES(VERSION) | TAKES(HELP))
/* An archive in place of a host, and the time to look at. */
#define TAKES_TIME (TAKES(ARCHIVE) | TAKES(START) | TAKES(FINISH) | TAKES(ORIGIN) | TAKES(ALIGN))
/* How a host is sampled. These mean nothing for an archive, of which every sample is read. */
#define TAKES_SAMPLING (TAKES(INTERVAL) | TAKES(SAMPLES))
#define TAKES_FOLLOWING (TAKES(FOLLOW) | TAKES(CURSOR) | TAKES(PRIORITY))

struct options {
	pmOptions pcp; /* PCP's standard options, which choose the source and the time */
	option_set given; /* on the command line; pcp(1) passes its own in the environment */
	bool help, json;
	size_t lines; /* 0 if not given */
	size_t fold;
	enum { FORMAT_DOT, FORMAT_CSV, FORMAT_SLURM } format;
	bool by_host;
	bool priority;
	bool notes; /* each on its own */
	/* The rest of these are 0 or NULL if not given. */
	double since, duration, refresh; /* seconds */
	struct hostlist hosts;
	const char *cursor;
	size_t ports;
	double rate; /* Gb/s */
	enum link_layer { LAYER_UNSET, LAYER_INFINIBAND, LAYER_ETHERNET, LAYER_ANY } layer;
	const char *note;
	const char *output;
	const char *command; /* the first word that is no option, or NULL */
	char *const *arguments; /* the words after it */
	size_t argument_count;

	/* The table in the two forms that libpcp wants. */
	char letters[2 * OPTION_COUNT + 1];
	pmLongOptions names[OPTION_COUNT + 1];
};

/* Exits after --version, and dies of a bad option. With `help` set, the caller prints the help. */
void options_parse(struct options *options, int argc, char **argv);
/* How many of a list of this length -l lets through. */
static inline size_t options_limit(const struct options *options, size_t count)
{
	return options->lines && options->lines < count ? options->lines : count;
}

/* The long name, without its dashes. */
const char *option_name(enum option_id id);
/* Prints a line of help for each. */
void options_print_help(option_set set);
