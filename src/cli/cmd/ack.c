/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ack, unack, clear and forget, which store to the agent; and the list of acknowledgements. */
#include <math.h>

#include "base/text.h"
#include "cli/argument.h"
#include "cli/cmd/command.h"
#include "cli/out/format.h"

struct ack_line {
	const char *name, *note;
	double since, until; /* until is NaN if there is no end */
};

enum { SINCE, UNTIL, NOTE };

static struct ack_line line_at(const struct sample *sample, size_t index)
{
	const struct source_value *since = &sample->metrics.at[SINCE].values.at[index],
				  *until = metric_value(&sample->metrics.at[UNTIL],
							since->instance->name),
				  *note = metric_value(&sample->metrics.at[NOTE],
						       since->instance->name);

	return (struct ack_line){ since->instance->name, note ? note->atom.cp : "", since->atom.d,
				  until ? until->atom.d : NAN };
}

struct ack_list {
	ARRAY(struct ack_line) lines;
	double time;
};

static void print_list_text(const struct ack_list *list, size_t shown)
{
	size_t count = list->lines.count;

	if (!count)
		puts("nothing is acknowledged");
	for (size_t i = 0; i < shown; i++) {
		struct ack_line ack = list->lines.at[i];

		print_field(
			"", 0, PLAIN, "%s since %s, until %s", ack.name, date_text(ack.since).text,
			isnan(ack.until) ? "a day after it is mended" : date_text(ack.until).text);
		if (*ack.note)
			print_field("", 4, PLAIN, "%s", ack.note);
	}
	if (shown < count)
		printf("and %zu more; leave out -l to see them\n", count - shown);
}

static void print_list_json(const struct source *source, const struct ack_list *list, size_t shown)
{
	struct json json = { 0 };

	report_begin(&json, source, list->time, list->time);
	json_open(&json, "acks", '[');
	for (size_t i = 0; i < shown; i++) {
		struct ack_line ack = list->lines.at[i];

		json_open(&json, NULL, '{');
		json_text(&json, "name", ack.name);
		json_number(&json, "since", ack.since);
		json_number(&json, "until", ack.until);
		json_name(&json, "note", ack.note);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	report_end(&json);
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct ack_line *)a)->name, ((const struct ack_line *)b)->name);
}

/* The lines point into the sample. A name that is in `listed` has come from another shard. */
static void read_list(struct ack_list *list, struct source *source, struct sample *sample,
		      struct map *listed)
{
	source_add_metric(source, sample, "infiniband.ack.since");
	source_add_metric(source, sample, "infiniband.ack.until");
	source_add_metric(source, sample, "infiniband.ack.note");
	source_read_host(source, sample);
	list->time = sample->time;
	for (size_t i = 0; i < sample->metrics.at[SINCE].values.count; i++) {
		struct ack_line line = line_at(sample, i);

		if (!map_get_name(listed, line.name))
			*ARRAY_ADD(list->lines) = line;
		map_put_name(listed, line.name, sample);
	}
}

static int list(const struct options *options, struct source *source)
{
	size_t count = source_count(source);
	struct sample *samples = mem_new(count, sizeof(*samples));
	struct ack_list list = { 0 };
	struct map listed = { 0 };

	for (size_t i = 0; i < count; i++)
		if (source_part(source, i))
			read_list(&list, source_part(source, i), &samples[i], &listed);
	if (list.time == 0)
		source_die_missing(source);

	size_t shown = options_limit(options, list.lines.count);

	if (list.lines.count)
		qsort(list.lines.at, list.lines.count, sizeof(*list.lines.at), by_name);
	if (options->json)
		print_list_json(source, &list, shown);
	else
		print_list_text(&list, shown);
	map_clear(&listed);
	for (size_t i = 0; i < count; i++)
		sample_clear(&samples[i]);
	free(samples);
	free(list.lines.at);
	return 0;
}

/* Returns 0, or PM_ERR_INST if the agent knows nothing of that name, or -EBUSY. */
static int store(struct source *source, const char *action, const char *name, const char *rest)
{
	/* The agent takes the first word as the name. */
	if (!*name || strchr(name, ' ') || !text_is_printable(name))
		return PM_ERR_INST;

	char *metric = mem_format("infiniband.control.%s", action);
	char *text = mem_format("%s%s", name, rest);
	int error = source_store(metric, text);

	free(metric);
	free(text);
	if (error == PM_ERR_PERMISSION || error == -EPERM || error == -EACCES)
		die("%s does not allow this user to %s; run it there as root and without -h, or see \"store\" in pmdaib(1)",
		    source_name(source), action);
	if (error == -EIO)
		die("%s %s is in force but could not be saved, so a restart of the agent may undo it; see infiniband.log on %s",
		    action, name, source_name(source));
	if (error == PM_ERR_NAME)
		source_die_lacking(source, &(struct source_metric){ .lacking = error });
	if (error < 0 && error != PM_ERR_INST && error != -EBUSY)
		die("cannot %s %s: %s", action, name, pmErrStr(error));
	return error < 0 ? error : 0;
}

/* Only one end of a link is its finding's subject, but a person may name either. */
static char *name_of_finding(const struct snapshot *snapshot, const struct named *named,
			     const char *cause)
{
	ARRAY_FOREACH(finding, snapshot->findings)
		if (finding->cause == cause_named(cause) && named->ports.count == 1 &&
		    finding_is_named(finding, named->ports.at[0]->name))
			return finding_name(finding);
	return mem_format("%s::%s", named->name, cause);
}

/* The agent's name for a GUID, a LID, a short name and the like, or NULL. Release with free(). */
static char *agents_name(struct snapshot *snapshot, const char *typed)
{
	char *text = mem_string(typed), *cause = strstr(text, "::"), *name = NULL;
	struct named named;

	if (cause)
		*cause = '\0';
	if (!argument_resolve(snapshot, text, &named))
		name = cause ? name_of_finding(snapshot, &named, name_key(cause + 2).text)
			     : mem_string(named.name);
	free(named.ports.at);
	free(text);
	return name;
}

struct action {
	const char *word;
	const char *rest; /* follows the name in what is stored */
	const char *done; /* follows it in the report */
	/* One for each part of the source, taken only for a name that is not that agent's own. */
	struct snapshot *snapshots;
	bool still_there; /* an agent has refused to forget the name at hand */
};

/* The name that the agent took, or NULL. Release with free(). */
static char *offer(struct action *action, const struct options *options, struct source *source,
		   struct snapshot *snapshot, const char *typed)
{
	int error = store(source, action->word, typed, action->rest);

	if (!error)
		return mem_string(typed);
	if (snapshot->ended == 0)
		snapshot_take(snapshot, options, source, PART_FINDINGS | PART_GRAPH, 0);

	char *name = error == PM_ERR_INST ? agents_name(snapshot, typed) : NULL;

	if (name && !(error = store(source, action->word, name, action->rest)))
		return name;
	action->still_there |= error == -EBUSY;
	free(name);
	return NULL;
}

static void complain(const struct action *action, struct snapshot *snapshot, const char *typed)
{
	char *name = agents_name(snapshot, typed), *message;

	if (action->still_there)
		message = mem_format(
			"%s has not gone: a link of it is up, or a port of it is local or listed in the config",
			typed);
	else if (!strcmp(action->word, "unack"))
		message = mem_format("%s is not acknowledged; \"pcp infiniband ack\" lists what is",
				     typed);
	else if (!name && !strstr(typed, "::"))
		message = argument_unknown(snapshot, typed);
	else if (!strcmp(action->word, "forget"))
		message = mem_format("%s is no port, node or host that the agent watches", typed);
	else
		message = mem_format("no finding matches %s; \"pcp infiniband health\" lists them",
				     typed);
	print_fault("%s", message);
	free(message);
	free(name);
}

/* A name that some agent took, or NULL after a message. Release with free(). */
static char *carry_out(struct action *action, const struct options *options, struct source *source,
		       const char *typed)
{
	struct snapshot *asked = NULL;
	char *taken = NULL;

	action->still_there = false;
	for (size_t i = 0; i < source_count(source); i++) {
		struct source *part = source_part(source, i);

		if (!part)
			continue;
		asked = &action->snapshots[i];

		char *name = offer(action, options, part, asked, typed);

		/* Each agent has its own name for a finding, so the typed one is the least
		 * surprise. */
		if (name && (!taken || !strcmp(name, typed))) {
			free(taken);
			taken = name;
		} else {
			free(name);
		}
	}
	if (!asked)
		source_die_missing(source);
	if (taken && !action->still_there)
		return taken;
	complain(action, asked, typed);
	free(taken);
	return NULL;
}

/* A link that is down with its host has no finding of its own for its name to cover. */
static void warn_of_wider_faults(const struct options *options, struct source *source,
				 const struct hostlist *names)
{
	struct snapshot snapshot;
	struct map told = { 0 };
	struct named named;

	snapshot_take(&snapshot, options, source, PART_FINDINGS, 0);
	ARRAY_FOREACH(name, names->names) {
		if (argument_resolve(&snapshot, *name, &named))
			named.ports.count = 0;
		ARRAY_FOREACH(port, named.ports) {
			const struct sick_cause *cause = snapshot_cause(&snapshot, *port);
			const struct finding *wider = cause ? cause->finding : NULL;

			if (!wider || !finding_is_alarm(wider) || map_get(&told, (uintptr_t)wider))
				continue;
			map_put(&told, (uintptr_t)wider, &told);
			print_warning("%s does not cover %s of %s; to silence that, ack %s", *name,
				      causes[wider->cause].name, wider->text[FINDING_WHERE],
				      wider->text[FINDING_SUBJECT]);
		}
		free(named.ports.at);
	}
	map_clear(&told);
	snapshot_clear(&snapshot);
}

static int act(const struct options *options, struct source *source, struct action action)
{
	struct hostlist typed = { 0 };
	int status = 0;

	action.snapshots = mem_new(source_count(source), sizeof(*action.snapshots));
	for (size_t i = 0; i < options->argument_count; i++)
		argument_expand(&typed, options->arguments[i]);
	ARRAY_FOREACH(each, typed.names) {
		char *name = carry_out(&action, options, source, *each);
		struct json json = { 0 };

		if (!name) {
			status = EXIT_UNKNOWN;
		} else if (options->json) {
			report_begin(&json, source, source_now(), source_now());
			json_text(&json, "action", action.word);
			json_text(&json, "name", name);
			report_end(&json);
		} else {
			printf("%s %s\n", name, action.done);
		}
		if (name) {
			free(*each);
			*each = name;
		}
	}
	if (!strcmp(action.word, "ack"))
		warn_of_wider_faults(options, source, &typed);
	hostlist_clear(&typed);
	for (size_t i = 0; i < source_count(source); i++)
		snapshot_clear(&action.snapshots[i]);
	free(action.snapshots);
	return status;
}

/* Release with free(). */
static char *note_of(const struct options *options)
{
	char *note = text_printable_copy(options->note ? options->note : "");

	if (strlen(note) > ACK_NOTE_MAX)
		die("a note may have %d bytes, and this one has %zu", ACK_NOTE_MAX, strlen(note));
	return note;
}

int ack_run(const struct options *options, struct source *source)
{
	if (!options->argument_count && options->given & (TAKES(FOR) | TAKES(NOTE)))
		die("--for and --note need the NAME of what to acknowledge");
	if (!options->argument_count)
		return list(options, source);

	char *note = note_of(options);
	double seconds = ceil(options->duration);
	char *rest = mem_format(" %.0f%s%s", seconds, *note ? " " : "", note);
	char *done = mem_format("is acknowledged until %s",
				seconds > 0 ? date_text(source_now() + seconds).text
					    : "a day after it is mended");
	int status =
		act(options, source, (struct action){ .word = "ack", .rest = rest, .done = done });

	free(done);
	free(rest);
	free(note);
	return status;
}

int unack_run(const struct options *options, struct source *source)
{
	return act(options, source,
		   (struct action){
			   .word = "unack", .rest = "", .done = "is no longer acknowledged" });
}

static int act_with_note(const struct options *options, struct source *source, const char *word,
			 const char *done)
{
	char *note = note_of(options), *rest = mem_format("%s%s", *note ? " " : "", note);
	int status =
		act(options, source, (struct action){ .word = word, .rest = rest, .done = done });

	free(rest);
	free(note);
	return status;
}

int clear_run(const struct options *options, struct source *source)
{
	return act_with_note(options, source, "clear", "is cleared, and will be judged afresh");
}

int forget_run(const struct options *options, struct source *source)
{
	return act_with_note(options, source, "forget", "is forgotten");
}
