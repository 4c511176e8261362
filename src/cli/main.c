/* SPDX-License-Identifier: GPL-2.0-or-later */
/* pcp-infiniband: a PMAPI client that shares no state with the agent. */
#include <math.h>

#include "cli/command.h"

#define USAGE "[options] [health | top | port NAME | topology]"
/* The 120 symbol errors an hour of a bit error rate of 1e-12 at 4x QDR. */
#define ERROR_RATE (120.0 / 3600)
#define WAIT_RATE 1e7
#define FOLD_ABOVE 64

static pmLongOptions long_options[] = {
	PMAPI_OPTIONS_TEXT("\nCommands:"),
	PMAPI_OPTIONS_TEXT(
		"  health      each sick link, worst first; exits with 1 if there is one [default]"),
	PMAPI_OPTIONS_TEXT("  top         the busiest and the most congested links"),
	PMAPI_OPTIONS_TEXT("  port NAME   all about one port, beside its peer"),
	PMAPI_OPTIONS_TEXT("  topology    the fabric in Graphviz's DOT, with sick links marked"),
	PMAPI_OPTIONS_HEADER("Options"),
	{ "json", 0, 'j', NULL, "print JSON, one line for each report" },
	{ "error-rate", 1, 'e', "N", "errors a second above which a link is sick [0.033]" },
	{ "wait-rate", 1, 'w', "N", "wait ticks a second above which a link is congested [1e7]" },
	{ "lines", 1, 'l', "N", "top: links in each list [10, or what fits the terminal]" },
	{ "fold", 1, 'f', "N", "topology: fold hosts into their switches if there are more [64]" },
	PMAPI_OPTIONS_HEADER("Source and time"),
	PMOPT_HOST,
	PMOPT_ARCHIVE,
	PMOPT_START,
	PMOPT_FINISH,
	PMOPT_ORIGIN,
	PMOPT_ALIGN,
	PMOPT_INTERVAL,
	PMOPT_SAMPLES,
	PMOPT_TIMEZONE,
	PMOPT_HOSTZONE,
	PMOPT_DEBUG,
	PMOPT_VERSION,
	PMOPT_HELP,
	PMAPI_OPTIONS_END,
};

static int is_ours(int option, UNUSED pmOptions *options)
{
	return option == 'V';
}

static double amount(int option, const char *text)
{
	char *end;
	/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it has an argument */
	double number = strtod(text, &end);

	if (end == text || *end || !(number >= 0 && number <= 1e15))
		die("-%c takes a number from 0 to 1e15, not \"%s\"", option, text);
	return number;
}

static bool asks_for_help(char **argv)
{
	while (*argv && strcmp(*argv, "--help") != 0 && strcmp(*argv, "-?") != 0)
		argv++;
	return *argv;
}

static void parse_options(int argc, char **argv, pmOptions *options, struct command *command)
{
	for (int option; (option = pmGetOptions(argc, argv, options)) != EOF;) {
		if (option == 'j') {
			command->json = true;
		} else if (option == 'e' || option == 'w') {
			*(option == 'e' ? &command->error_rate : &command->wait_rate) =
				amount(option, options->optarg);
		} else if (option == 'l' || option == 'f') {
			*(option == 'l' ? &command->lines : &command->fold) =
				(size_t)amount(option, options->optarg);
		} else if (option == 'V') {
			puts("pcp-infiniband " PMDAIB_VERSION);
			exit(0);
		}
	}
	if (options->errors || options->flags & PM_OPTFLAG_EXIT) {
		pmUsageMessage(options);
		exit(asks_for_help(argv) ? 0 : EXIT_UNKNOWN);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int arguments;
		int (*run)(struct command *command);
	} commands[] = { { "health", 0, health_run },
			 { "top", 0, top_run },
			 { "port", 1, port_run },
			 { "topology", 0, topology_run } };
	static struct command command = { .error_rate = ERROR_RATE,
					  .wait_rate = WAIT_RATE,
					  .fold = FOLD_ABOVE };
	static pmOptions options = { .flags = PM_OPTFLAG_BOUNDARIES,
				     .short_options = "A:a:D:e:f:h:jl:O:S:s:T:t:Vw:Z:z?",
				     .long_options = long_options,
				     .short_usage = USAGE,
				     .override = is_ours };

	parse_options(argc, argv, &options, &command);

	int words = argc - options.optind;
	const char *name = words ? argv[options.optind] : "health";

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(name, commands[i].name) != 0 ||
		    (words && words != 1 + commands[i].arguments))
			continue;
		command.port = argv[argc - 1];
		source_open(&command.source, &options);

		int status = commands[i].run(&command);

		if (fflush(stdout) || ferror(stdout))
			die("cannot write the report: %s", strerror(errno));
		return status;
	}
	die("usage: pcp infiniband " USAGE);
}
