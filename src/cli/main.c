/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * pcp-infiniband: the table of commands, and the help and the checks that follow from it.
 * The program is an ordinary PMAPI client, and shares no state with the agent.
 */
#include "base/mem.h"
#include "cli/cmd/command.h"
#include "cli/model/merge.h"
#include "cli/out/output.h"

struct command {
	const char *name;
	command_run *run;
	command_last *last; /* runs in its place, if one of `lasts_with` is given */
	option_set lasts_with;
	const char *arguments; /* as the help shows them, or NULL for none */
	size_t least, most; /* how many arguments */
	const char *summary;
	option_set takes; /* beside TAKES_ALWAYS */
	option_set takes_for_text; /* and these, which change nothing in its JSON */
	bool repeats; /* on a host, by -t, -s and -T. `top` sees to that itself */
	bool merges; /* it takes several hosts or archives */
	bool looks_back; /* on a host it reads the history, so it has no use for a time to come */
};

/* The first is the default. */
static const struct command commands[] = {
	{ .name = "health",
	  .run = health_run,
	  .merges = true,
	  .repeats = true,
	  .summary = "what is wrong, worst first; exits with 1 if anything is",
	  .takes = TAKES_TIME | TAKES_SAMPLING | TAKES(LINES) | TAKES(SINCE) | TAKES(HOSTS),
	  .takes_for_text = TAKES(NOTES) },
	{ .name = "events",
	  .run = events_run,
	  .last = events_follow,
	  .lasts_with = TAKES_FOLLOWING,
	  .merges = true,
	  .arguments = "[NAME]",
	  .most = 1,
	  .summary = "what began, ended and changed, in the last 24 hours or in an archive",
	  .takes = TAKES_TIME | TAKES(SINCE) | TAKES(LINES) | TAKES(HOSTS) | TAKES_FOLLOWING,
	  .looks_back = true },
	{ .name = "worst",
	  .run = worst_run,
	  .merges = true,
	  .summary = "links ranked by their drops and errors",
	  .takes = TAKES_TIME | TAKES(SINCE) | TAKES(LINES) | TAKES(HOSTS),
	  .looks_back = true },
	{ .name = "report",
	  .run = report_run,
	  .last = report_refresh,
	  .lasts_with = TAKES(REFRESH),
	  .summary = "one HTML page on the last 7 days or on an archive, with a map of all ports",
	  .takes = TAKES_TIME | TAKES(SINCE) | TAKES(LINES) | TAKES(OUTPUT) | TAKES(REFRESH),
	  .looks_back = true },
	{ .name = "check",
	  .run = check_run,
	  .summary = "this host's own ports, in one line, as a node's health check",
	  .takes = TAKES(PORTS) | TAKES(RATE) | TAKES(LAYER) },
	{ .name = "ack",
	  .run = ack_run,
	  .merges = true,
	  .arguments = "[NAME...]",
	  .most = SIZE_MAX,
	  .summary = "silence what is known to be wrong there; without NAME, list what is silenced",
	  .takes = TAKES(FOR) | TAKES(NOTE) | TAKES(LINES) },
	{ .name = "unack",
	  .run = unack_run,
	  .merges = true,
	  .arguments = "NAME...",
	  .least = 1,
	  .most = SIZE_MAX,
	  .summary = "undo an ack" },
	{ .name = "clear",
	  .run = clear_run,
	  .merges = true,
	  .arguments = "NAME...",
	  .least = 1,
	  .most = SIZE_MAX,
	  .summary = "it has been repaired: end its findings, and judge it afresh",
	  .takes = TAKES(NOTE) },
	{ .name = "forget",
	  .run = forget_run,
	  .merges = true,
	  .arguments = "NAME...",
	  .least = 1,
	  .most = SIZE_MAX,
	  .summary = "it has gone for good: drop its ports, cables and findings",
	  .takes = TAKES(NOTE) },
	{ .name = "top",
	  .run = top_run,
	  .summary = "the busiest links, the most congested, and those that discard",
	  .takes = TAKES_TIME | TAKES_SAMPLING | TAKES(LINES) | TAKES(HOSTS) | TAKES(BY) },
	{ .name = "port",
	  .run = port_run,
	  .merges = true,
	  .repeats = true,
	  .arguments = "NAME",
	  .least = 1,
	  .most = 1,
	  .summary = "a repair ticket for one link, and every value of its two ends",
	  .takes = TAKES_TIME | TAKES_SAMPLING | TAKES(LINES) },
	{ .name = "node",
	  .run = node_run,
	  .merges = true,
	  .repeats = true,
	  .arguments = "NAME",
	  .least = 1,
	  .most = 1,
	  .summary = "the verdict on a whole host or switch, and a line for each port",
	  .takes = TAKES_TIME | TAKES_SAMPLING | TAKES(LINES) },
	{ .name = "path",
	  .run = path_run,
	  .merges = true,
	  .arguments = "FROM TO",
	  .least = 2,
	  .most = 2,
	  .summary = "the routes between two hosts, hop by hop; exits with 1 if one is broken",
	  .takes = TAKES(LINES) },
	{ .name = "verify",
	  .run = verify_run,
	  .merges = true,
	  .arguments = "[PLAN...]",
	  .most = SIZE_MAX,
	  .summary = "the cabling against plans or its own pattern, and the agent's open alarms",
	  .takes = TAKES_TIME | TAKES(LINES) },
	{ .name = "inventory",
	  .run = inventory_run,
	  .summary = "models, firmware and cables, grouped, with the odd ones named",
	  .takes = TAKES_TIME | TAKES(LINES) },
	{ .name = "managers",
	  .run = managers_run,
	  .summary = "each subnet manager, with its state and priority",
	  .takes = TAKES_TIME },
	{ .name = "topology",
	  .run = topology_run,
	  .merges = true,
	  .repeats = true,
	  .summary = "the fabric as a picture with sick links marked, as a plan, or for Slurm",
	  .takes = TAKES_TIME | TAKES_SAMPLING | TAKES(HOSTS),
	  .takes_for_text = TAKES(FOLD) | TAKES(FORMAT) },
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	return NULL;
}

static option_set options_of(const struct command *command)
{
	return TAKES_ALWAYS | command->takes | command->takes_for_text;
}

/* As "port NAME". Release with free(). */
static char *synopsis_of(const struct command *command)
{
	return command->arguments ? mem_format("%s %s", command->name, command->arguments)
				  : mem_string(command->name);
}

static void print_overview(void)
{
	option_set shared = ~(option_set)0;

	puts("Usage: pcp infiniband [options] [COMMAND]\n\nCommands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		char *synopsis = synopsis_of(&commands[i]);

		printf("  %-16s %s%s\n", synopsis, commands[i].summary, i ? "" : " [default]");
		shared &= options_of(&commands[i]);
		free(synopsis);
	}
	puts("\nOptions of every command:");
	options_print_help(shared);
	puts("\n\"pcp infiniband COMMAND --help\" lists all the options of one command.");
}

static void print_help(const struct command *command)
{
	char *synopsis = synopsis_of(command);

	printf("Usage: pcp infiniband [options] %s\n  %s\n\nOptions:\n", synopsis,
	       command->summary);
	options_print_help(options_of(command));
	free(synopsis);
}

/* Only a warning, since scripts give one set of options to several commands. */
static void warn_of_ignored(const struct command *command, const struct options *options)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++) {
		option_set given = options->given & OPTION_BIT(id);
		const char *when = NULL;

		if (given & ~options_of(command))
			when = "";
		else if (given & command->takes_for_text && options->json)
			when = " with --json";
		else if (given & TAKES_SAMPLING && options->pcp.context == PM_CONTEXT_ARCHIVE)
			when = " on an archive";
		else if (given & TAKES_TIME && command->looks_back &&
			 options->pcp.context != PM_CONTEXT_ARCHIVE)
			when = " on a host; use --since";
		if (when)
			print_warning("%s ignores --%s%s", command->name, option_name(id), when);
	}
}

/* libpcp has taken these already, also from the environment, and would act on them. */
static void forget_ignored(const struct command *command, pmOptions *pcp)
{
	bool archive = pcp->context == PM_CONTEXT_ARCHIVE;

	if (archive && !(command->takes & TAKES(ARCHIVE)))
		die("%s needs a running agent, and cannot work on an archive", command->name);
	if (!(command->takes & TAKES_SAMPLING)) {
		pcp->samples = 0;
		memset(&pcp->interval, 0, sizeof(pcp->interval));
	}
	if (!archive && (command->looks_back || !(command->takes & TAKES_TIME)))
		pcp->finish_optarg = NULL;
}

/* As PCP's tools repeat theirs, but that -t alone goes on for ever only on a terminal. */
static int count_reports(const struct options *options, const struct source *source)
{
	const pmOptions *pcp = &options->pcp;

	if (source_is_archive(source))
		return 1;
	if (pcp->samples > 0)
		return pcp->samples;
	return pcp->finish_optarg || (source_interval(source) > 0 && isatty(STDOUT_FILENO))
		       ? INT_MAX
		       : 1;
}

/* The status is 1 if any report found a fault, and else the worst of them. */
static int repeat(const struct command *command, const struct options *options,
		  struct source *source)
{
	double period = source_interval(source) > 0 ? source_interval(source) : DEFAULT_PAUSE;
	int left = command->repeats ? count_reports(options, source) : 1, status = 0;
	double began = 0;

	do {
		if (began > 0)
			source_try_again(source);
		source_begin(source);
		began = source_now();

		int latest = command->run(options, source);

		output_flush();
		if (source_tell_missing(source) && !latest)
			latest = EXIT_UNKNOWN;
		status = status == 1 || !latest ? status : latest;
	} while (--left && source_wait_until(source, began + period));
	return status;
}

static int run(const struct command *command, struct options *options)
{
	if (!command)
		die("there is no command \"%s\"; \"pcp infiniband --help\" lists them",
		    options->command);
	if (options->argument_count < command->least || options->argument_count > command->most)
		die("usage: pcp infiniband [options] %s%s%s", command->name,
		    command->arguments ? " " : "", command->arguments ? command->arguments : "");
	forget_ignored(command, &options->pcp);
	warn_of_ignored(command, options);
	options->given &= options_of(command);
	if (options->given & command->lasts_with)
		return command->last(options);

	struct source *source = source_open(&options->pcp);

	if (source_count(source) > 1 && !command->merges)
		die("%s works on one %s at a time; run it for each", command->name,
		    source_is_archive(source) ? "collector's archives" : "host");
	if (source_count(source) > SHARDS_MAX)
		die("at most %d hosts or archives can be merged", SHARDS_MAX);

	int status = repeat(command, options, source);

	source_close(source);
	return status;
}

int main(int argc, char **argv)
{
	static struct options options;
	int status = 0;

	output_begin();
	options_parse(&options, argc, argv);

	const struct command *named = options.command ? find_command(options.command) : NULL;

	if (options.help && named)
		print_help(named);
	else if (options.help)
		print_overview();
	else
		status = run(options.command ? named : &commands[0], &options);
	output_flush();
	return status;
}
