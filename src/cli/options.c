/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/options.h"

#include "base/mem.h"
#include "base/text.h"
#include "cli/message.h"
#include "cli/pmapi/source.h"

#define FOLD_ABOVE 64
#define DAYS_MAX 366

struct option_row {
	/* Long name, whether it has a value, letter (or 0), the value's name, and help. */
	pmLongOptions form;
	/* Stores the value. NULL for one of PCP's standard options, which libpcp handles. */
	void (*take)(struct options *options, const char *value);
};

static double amount(char letter, const char *text)
{
	char *end;
	double number = strtod(text, &end);

	if (end == text || *end || !(number >= 0 && number <= 1e15))
		die("-%c takes a number from 0 to 1e15, not \"%s\"", letter, text);
	return number;
}

static void take_json(struct options *options, UNUSED const char *value)
{
	options->json = true;
}

static void take_lines(struct options *options, const char *value)
{
	options->lines = (size_t)amount('l', value);
}

static void take_fold(struct options *options, const char *value)
{
	options->fold = (size_t)amount('f', value);
}

static void take_format(struct options *options, const char *value)
{
	if (!strcmp(value, "dot"))
		options->format = FORMAT_DOT;
	else if (!strcmp(value, "csv"))
		options->format = FORMAT_CSV;
	else if (!strcmp(value, "slurm"))
		options->format = FORMAT_SLURM;
	else
		die("--format takes dot, csv or slurm, not \"%s\"", value);
}

static void take_notes(struct options *options, UNUSED const char *value)
{
	options->notes = true;
}

static double seconds_in(const char *option, const char *text)
{
	struct timespec time;
	char *message = NULL;
	bool good = pmParseHighResInterval(text, &time, &message) >= 0;
	double seconds = good ? SECONDS(time) : 0;

	free(message);
	if (!(seconds >= 1 && seconds <= DAYS_MAX * 86400.0))
		die("--%s takes a time from 1s to %dd, such as 30m, 24h or 7d, not \"%s\"", option,
		    DAYS_MAX, text);
	return seconds;
}

static void take_since(struct options *options, const char *value)
{
	options->since = seconds_in("since", value);
}

static void take_hosts(struct options *options, const char *value)
{
	const char *error = hostlist_add(&options->hosts, value);

	if (error)
		die("--hosts cannot take \"%.60s\": %s", value, error);
}

/* That it was given says all. */
static void take_follow(UNUSED struct options *options, UNUSED const char *value)
{
}

static void take_cursor(struct options *options, const char *value)
{
	options->cursor = value;
}

static void take_priority(struct options *options, UNUSED const char *value)
{
	options->priority = true;
}

static void take_by(struct options *options, const char *value)
{
	options->by_host = !strcmp(value, "host");
	if (!options->by_host && strcmp(value, "link") != 0)
		die("--by takes link or host, not \"%s\"", value);
}

static void take_for(struct options *options, const char *value)
{
	options->duration = seconds_in("for", value);
}

static void take_ports(struct options *options, const char *value)
{
	uint64_t count;

	if (!text_to_number(value, &count) || !count || count > 1000000)
		die("--ports takes a whole number from 1 to 1000000, not \"%s\"", value);
	options->ports = (size_t)count;
}

static void take_rate(struct options *options, const char *value)
{
	char *end;

	options->rate = strtod(value, &end);
	if (*end || !(options->rate > 0 && options->rate <= 1e6))
		die("--rate takes a number of Gb/s, such as 400, not \"%s\"", value);
}

static void take_layer(struct options *options, const char *value)
{
	if (!strcasecmp(value, "infiniband"))
		options->layer = LAYER_INFINIBAND;
	else if (!strcasecmp(value, "ethernet"))
		options->layer = LAYER_ETHERNET;
	else if (!strcasecmp(value, "any"))
		options->layer = LAYER_ANY;
	else
		die("--layer takes infiniband, ethernet or any, not \"%s\"", value);
}

static void take_note(struct options *options, const char *value)
{
	options->note = value;
}

static void take_output(struct options *options, const char *value)
{
	if (!*value)
		die("--output takes the name of a file");
	options->output = value;
}

static void take_refresh(struct options *options, const char *value)
{
	options->refresh = seconds_in("refresh", value);
}

/* libpcp would print PCP's version, not ours. */
static void take_version(UNUSED struct options *options, UNUSED const char *value)
{
	puts("pcp-infiniband " PMDAIB_VERSION);
	exit(0);
}

/* clang-format off */
static const struct option_row rows[] = {
	[OPTION_JSON] = { { "json", 0, 'j', NULL,
		"print JSON, one line for each report" }, take_json },
	[OPTION_LINES] = { { "lines", 1, 'l', "N",
		"show at most N in each list" }, take_lines },
	[OPTION_FOLD] = { { "fold", 1, 'f', "N",
		"with more than N hosts, fold them into their switches [64]" }, take_fold },
	[OPTION_FORMAT] = { { "format", 1, 0, "FORM",
		"dot for Graphviz, csv for a cabling plan, or slurm for a topology.conf [dot]" }, take_format },
	[OPTION_NOTES] = { { "notes", 0, 0, NULL,
		"show each note, and do not fold them" }, take_notes },
	[OPTION_SINCE] = { { "since", 1, 0, "TIME",
		"look back this far, such as 30m, 24h or 7d" }, take_since },
	[OPTION_HOSTS] = { { "hosts", 1, 0, "LIST",
		"only these hosts, such as gpu[001-016], and the paths between them" }, take_hosts },
	[OPTION_FOLLOW] = { { "follow", 0, 0, NULL,
		"print each event as it happens, a line each, for ever" }, take_follow },
	[OPTION_CURSOR] = { { "cursor", 1, 0, "FILE",
		"with --follow, go on where the last run with this file ended" }, take_cursor },
	[OPTION_PRIORITY] = { { "priority", 0, 0, NULL,
		"with --follow, begin each line with its syslog priority, such as <2>" }, take_priority },
	[OPTION_BY] = { { "by", 1, 0, "WHAT",
		"a line for each link, or for each host and rail with the outliers first [link]" }, take_by },
	[OPTION_PORTS] = { { "ports", 1, 0, "N",
		"at least N ports must be active" }, take_ports },
	[OPTION_RATE] = { { "rate", 1, 0, "GBPS",
		"at this rate or more; without --ports, every active port" }, take_rate },
	[OPTION_LAYER] = { { "layer", 1, 0, "LAYER",
		"count infiniband, ethernet or any ports [infiniband, if the host has it]" }, take_layer },
	[OPTION_FOR] = { { "for", 1, 0, "TIME",
		"acknowledge for this long [until a day after it is mended]" }, take_for },
	[OPTION_NOTE] = { { "note", 1, 0, "TEXT",
		"say why, such as a ticket's number" }, take_note },
	[OPTION_OUTPUT] = { { "output", 1, 0, "FILE",
		"replace this file in one step, and print nothing" }, take_output },
	[OPTION_REFRESH] = { { "refresh", 1, 0, "TIME",
		"do so this often, for ever; the open page follows" }, take_refresh },
	[OPTION_HOST] = { PMOPT_HOST, NULL },
	[OPTION_ARCHIVE] = { PMOPT_ARCHIVE, NULL },
	[OPTION_START] = { PMOPT_START, NULL },
	[OPTION_FINISH] = { PMOPT_FINISH, NULL },
	[OPTION_ORIGIN] = { PMOPT_ORIGIN, NULL },
	[OPTION_ALIGN] = { PMOPT_ALIGN, NULL },
	[OPTION_INTERVAL] = { PMOPT_INTERVAL, NULL },
	[OPTION_SAMPLES] = { PMOPT_SAMPLES, NULL },
	[OPTION_TIMEZONE] = { PMOPT_TIMEZONE, NULL },
	[OPTION_HOSTZONE] = { PMOPT_HOSTZONE, NULL },
	[OPTION_DEBUG] = { PMOPT_DEBUG, NULL },
	[OPTION_VERSION] = { PMOPT_VERSION, take_version },
	[OPTION_HELP] = { PMOPT_HELP, NULL },
};
/* clang-format on */
_Static_assert(ARRAY_SIZE(rows) == OPTION_COUNT, "every option needs a row");

/* libpcp reports an option by its letter, or as 0 with its position if it has no letter. */
static enum option_id id_of(int letter, const pmOptions *pcp)
{
	enum option_id id = 0;

	if (!letter)
		return (enum option_id)pcp->index;
	while (id < OPTION_HELP && rows[id].form.short_opt != letter)
		id++;
	return id;
}

/* libpcp calls this for every option, its own too, and leaves to us those for which it is true. */
static int note_option(int letter, pmOptions *pcp)
{
	enum option_id id = id_of(letter, pcp);

	CONTAINER_OF(pcp, struct options, pcp)->given |= OPTION_BIT(id);
	return rows[id].take != NULL;
}

static void give_table_to_libpcp(struct options *options)
{
	char *letters = options->letters;

	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const pmLongOptions *form = &rows[id].form;

		options->names[id] = *form;
		if (form->short_opt)
			*letters++ = (char)form->short_opt;
		if (form->short_opt && form->has_arg)
			*letters++ = ':';
	}
	options->pcp = (pmOptions){ .flags = PM_OPTFLAG_BOUNDARIES | PM_OPTFLAG_MULTI,
				    .short_options = options->letters,
				    .long_options = options->names,
				    .override = note_option };
}

/* libpcp counts --help as an error, just like an option that it does not know. */
static bool asks_for_help(char **argv)
{
	while (*argv && strcmp(*argv, "--help") != 0 && strcmp(*argv, "-?") != 0)
		argv++;
	return *argv;
}

void options_parse(struct options *options, int argc, char **argv)
{
	pmOptions *pcp = &options->pcp;

	*options = (struct options){ .fold = FOLD_ABOVE };
	give_table_to_libpcp(options);
	for (int letter; (letter = pmGetOptions(argc, argv, pcp)) != EOF;) {
		const struct option_row *row = &rows[id_of(letter, pcp)];

		if (row->take)
			row->take(options, pcp->optarg);
	}
	if (pcp->errors || pcp->flags & PM_OPTFLAG_EXIT) {
		pmflush();
		options->help = asks_for_help(argv);
		if (!options->help)
			die("\"pcp infiniband --help\" lists the commands and options");
	}

	/* libpcp has moved the words that are no options to the end. */
	if (pcp->optind < argc) {
		options->command = argv[pcp->optind];
		options->arguments = argv + pcp->optind + 1;
		options->argument_count = (size_t)(argc - pcp->optind - 1);
	}
}

const char *option_name(enum option_id id)
{
	return rows[id].form.long_opt;
}

void options_print_help(option_set set)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		const pmLongOptions *form = &rows[id].form;

		/* PCP's tools leave --debug out of their help, by giving it no text. */
		if (!(set & OPTION_BIT(id)) || !form->message)
			continue;

		char *name =
			mem_format("--%s %s", form->long_opt, form->has_arg ? form->argname : "");

		if (form->short_opt)
			printf("  -%c, %-18s %s\n", form->short_opt, name, form->message);
		else
			printf("      %-18s %s\n", name, form->message);
		free(name);
	}
}
