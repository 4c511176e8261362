/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * events --follow: each event once, as it comes. One attempt (attempt.h) follows the agent for as
 * long as it can be reached, and the next goes on from where that one ended.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>

#include "cli/attempt.h"
#include "cli/cmd/events.h"
#include "cli/cursor_file.h"
#include "cli/out/event_line.h"
#include "cli/pmapi/event_feed.h"

#define POLL_PAUSE_MS 250
#define RETRY_PAUSE_MS 1000
/* Seconds for which the cabling behind NAME and --hosts is trusted, if no event tells of a change.
 */
#define CHOICE_LIFETIME 60.0

/* It is in shared memory, and so outlasts each attempt. */
struct follower {
	struct options *options;
	int cursor; /* the file's descriptor, or -1 */
	struct position position;
	bool has_position;
	double from; /* without a position, the time from which events are wanted */
	bool has_begun; /* the agent has answered, and has known the names that were asked for */
	double lost_at; /* when it said that it has no contact, or 0 */
	bool errors_are_final; /* the attempt is doing what another would do no better */
	struct words source, zone; /* as last known */
};

/* What NAME and --hosts stand for. */
struct choice {
	struct filter named, hosts;
	struct filter told; /* findings that were shown, whose ends must be too */
	double good_until;
};

/* Ends the program if its reader has left, since the next line may be days away. */
static void pause_for(int milliseconds)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	if (poll(&output, 1, milliseconds) > 0) {
		signal(SIGPIPE, SIG_DFL);
		raise(SIGPIPE);
		exit(EXIT_UNKNOWN);
	}
}

static bool is_choosy(const struct options *options)
{
	return options->argument_count || options->given & TAKES(HOSTS);
}

static void choose(struct follower *follower, struct source *source, struct choice *choice)
{
	const struct options *options = follower->options;
	bool is_first = !follower->has_begun;
	struct snapshot snapshot;

	filter_clear(&choice->named);
	filter_clear(&choice->hosts);
	follower->errors_are_final = is_first;
	snapshot_take(&snapshot, options, source,
		      PART_GRAPH | (is_first ? PART_EVENTS : PART_FINDINGS), 0);
	if (options->argument_count)
		events_filter_argument(&snapshot, options->arguments[0], is_first, &choice->named);
	follower->errors_are_final = false;
	if (is_first && snapshot.scope.doubt)
		print_notice_line(options, follower->source.text, NOTICE_MISSED,
				  "this may not be all: %s", snapshot.scope.doubt);
	choice->hosts = snapshot.scope.filter;
	snapshot.scope.filter = (struct filter){ 0 };
	/* The agent may have yet to find some of the links. */
	choice->good_until = snapshot.wide_doubt ? 0 : snapshot.ended + CHOICE_LIFETIME;
	snapshot_clear(&snapshot);
}

static bool may_alter_choice(const struct event *event)
{
	return event->kind == EVENT_MOVED || event->kind == EVENT_REPLACED ||
	       event->kind == EVENT_JOINED || cause_has_victims(event->cause);
}

static bool is_outdated(const struct choice *choice, const struct event_feed *feed)
{
	for (size_t i = feed->resumption.first; i < feed->events.count; i++)
		if (feed->time > choice->good_until || may_alter_choice(&feed->events.at[i]))
			return true;
	return false;
}

/* The share is that in --hosts. */
static bool is_chosen(const struct options *options, struct choice *choice,
		      const struct event *event, enum share *share)
{
	bool by_hosts = options->given & TAKES(HOSTS);

	*share = SHARE_NONE;
	if (!is_choosy(options))
		return true;

	struct words finding =
		words_format("%s::%s", event->text[EVENT_SUBJECT], causes[event->cause].name);
	enum share found = by_hosts ? filter_event(&choice->hosts, event) : SHARE_OWN;

	if (options->argument_count && !filter_event(&choice->named, event))
		found = SHARE_NONE;
	if (!found)
		found = filter_name(&choice->told, finding.text);
	else if (event->cause < CAUSE_NONE)
		filter_add_name(&choice->told, finding.text, found);
	if (by_hosts)
		*share = found;
	return found;
}

static void save_position(struct follower *follower)
{
	if (follower->cursor >= 0)
		cursor_file_write(follower->cursor, follower->options->cursor, &follower->position);
}

/* A signal that came between the line and the cursor would have the next run repeat the line. */
static void tell(struct follower *follower, const struct event *event, enum share share)
{
	sigset_t all, before;

	sigfillset(&all);
	sigdelset(&all, SIGPIPE);
	sigprocmask(SIG_BLOCK, follower->cursor >= 0 ? &all : NULL, &before);
	print_event_line(follower->options, follower->source.text, event, share);
	position_pass(&follower->position, event);
	save_position(follower);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static void tell_of_contact(struct follower *follower, const struct event_feed *feed)
{
	const struct options *options = follower->options;
	const char *source = follower->source.text;

	if (follower->lost_at > 0)
		print_notice_line(options, source, NOTICE_REGAINED,
				  "the agent of %s answers, after %s", source,
				  words_duration(source_now() - follower->lost_at).text);
	if (!follower->has_begun)
		print_notice_line(options, source, NOTICE_FOLLOWING,
				  "the events of %s; \"pcp infiniband\" shows what is wrong now",
				  source);
	if (!follower->has_position && options->since > 0 && feed->watched_since > follower->from)
		print_notice_line(
			options, source, NOTICE_MISSED,
			"before %s the agent did not watch every link, or has forgotten what it saw",
			date_text(feed->watched_since).text);
	follower->lost_at = 0;
	follower->has_begun = true;
}

static void tell_of_loss(struct follower *follower, const struct resumption *resumption)
{
	const char *source = follower->source.text;

	if (resumption->replaced)
		print_notice_line(follower->options, source, NOTICE_RESET,
				  "the history of %s was replaced, so events may have been lost",
				  source);
	if (resumption->missed)
		print_notice_line(follower->options, source, NOTICE_MISSED,
				  "the history of %s has dropped %s that never got here", source,
				  words_count(resumption->missed, "event").text);
}

static void tell_batch(struct follower *follower, const struct event_feed *feed,
		       struct choice *choice)
{
	struct position *position = &follower->position;
	bool is_first = !follower->has_position;
	enum share share;

	follower->errors_are_final = true;
	tell_of_contact(follower, feed);
	if (!is_first)
		tell_of_loss(follower, &feed->resumption);
	for (size_t i = feed->resumption.first; i < feed->events.count; i++) {
		const struct event *event = &feed->events.at[i];

		if (*event->text[EVENT_WHAT] &&
		    (!is_first || usec_seconds(event->time) >= follower->from) &&
		    is_chosen(follower->options, choice, event, &share))
			tell(follower, event, share);
		else
			position_pass(position, event);
	}

	bool lacks_latest =
		position->serial != feed->latest ||
		(feed->resumption.replaced && feed->resumption.first == feed->events.count);

	if (lacks_latest)
		*position = (struct position){ feed->latest, 0, position->newest };
	if (is_first || lacks_latest || feed->events.count)
		save_position(follower);
	follower->has_position = true;
	follower->errors_are_final = false;
}

/* Ends only by die(). */
static int follow(void *context, UNUSED FILE *result)
{
	struct follower *follower = context;
	struct event_feed feed = { .source = source_open(&follower->options->pcp) };
	struct choice choice = { 0 };
	char *zone;

	follower->source = words_format("%s", source_name(feed.source));
	if (pmWhichZone(&zone) >= 0)
		follower->zone = words_format("%s", zone);
	for (;; pause_for(POLL_PAUSE_MS)) {
		event_feed_next(&feed, &follower->position);
		if (is_choosy(follower->options) &&
		    (!follower->has_begun || is_outdated(&choice, &feed)))
			choose(follower, feed.source, &choice);
		tell_batch(follower, &feed, &choice);
	}
	return EXIT_UNKNOWN;
}

static void tell_of_failure(struct follower *follower, const char *message)
{
	char *zone;

	if (follower->errors_are_final)
		die("%s", message);
	if (follower->lost_at > 0)
		return;
	if (*follower->zone.text && pmWhichZone(&zone) < 0)
		pmNewZone(follower->zone.text);
	follower->lost_at = source_now();
	print_notice_line(follower->options, follower->source.text, NOTICE_LOST, "%s", message);
}

static void refuse_misuse(const struct options *options)
{
	if (!(options->given & TAKES(FOLLOW)))
		die("--cursor and --priority need --follow");
	if (options->pcp.context == PM_CONTEXT_ARCHIVE)
		die("--follow needs a running agent, and cannot work on an archive");
	if (options->pcp.nhosts > 1)
		die("--follow works on one host at a time; run it for each");
	if (options->given & TAKES(LINES))
		die("--follow shows every event, and cannot take --lines; --since begins with the past");
}

int events_follow(struct options *options)
{
	refuse_misuse(options);

	const pmOptions *pcp = &options->pcp;
	struct follower *follower = mmap(NULL, sizeof(*follower), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (follower == MAP_FAILED)
		die("cannot get memory: %s", strerror(errno));
	*follower = (struct follower){
		.options = options,
		.cursor = options->cursor ? cursor_file_open(options->cursor) : -1,
		.from = source_now() - options->since,
		.source = words_format("%s", pcp->nhosts ? pcp->hosts[0] : "local:"),
		.zone = words_format("%s", pcp->timezone ? pcp->timezone : ""),
	};
	follower->has_position =
		options->cursor &&
		cursor_file_read(follower->cursor, options->cursor, &follower->position);
	for (;; pause_for(RETRY_PAUSE_MS)) {
		struct attempt attempt = attempt_run(follow, follower);

		/* The attempt may have ended because the reader has left. */
		pause_for(0);
		tell_of_failure(follower, attempt.message);
		attempt_clear(&attempt);
	}
}
