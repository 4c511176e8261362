/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The history's events, as PCP event records, and the metrics that are their parameters. */
#include "pcp/event_parameters.h"
#include "pcp/getter.h"

/* A record's header, its parameters' headers and padding, its numbers, and its kind, cause and key.
 */
#define RECORD_OVERHEAD 256
#define FIRST_FETCH_REACH HOUR

/* Which of two values: the history can outgrow one. */
enum { NEWEST, EARLIER };

struct packer {
	int array;
	unsigned domain;
	int error;
	size_t bytes; /* of the pending counts so far */
};

static void add_parameter(struct packer *packer, unsigned item, int type, pmAtomValue atom)
{
	pmID pmid = pmID_build(packer->domain, CLUSTER_HISTORY, item);

	if (packer->error >= 0)
		packer->error = pmdaEventAddParam(packer->array, pmid, type, &atom);
}

static void add_text(struct packer *packer, unsigned item, const char *text)
{
	if (*text)
		add_parameter(packer, item, PM_TYPE_STRING, (pmAtomValue){ .cp = (char *)text });
}

static struct timeval to_timeval(usec_t wall)
{
	return (struct timeval){ .tv_sec = wall / SEC, .tv_usec = wall % SEC };
}

static void add_event(struct packer *packer, const struct event *event)
{
	struct timeval time = to_timeval(event->time);

	packer->error = pmdaEventAddRecord(packer->array, &time, PM_EVENT_FLAG_POINT);
	add_parameter(packer, PARAMETER_SERIAL, PM_TYPE_U64, (pmAtomValue){ .ull = event->serial });
	add_text(packer, PARAMETER_KIND, event_kind_name(event->kind));
	if (event->cause != CAUSE_NONE) {
		add_text(packer, PARAMETER_CAUSE, causes[event->cause].name);
		add_parameter(packer, PARAMETER_SEVERITY, PM_TYPE_U32,
			      (pmAtomValue){ .ul = event->severity });
		add_parameter(packer, PARAMETER_EPISODES, PM_TYPE_U32,
			      (pmAtomValue){ .ul = event->episodes });
	}
	if (event->since)
		add_parameter(packer, PARAMETER_SINCE, PM_TYPE_DOUBLE,
			      (pmAtomValue){ .d = usec_seconds(event->since) });
	if (event->drops || event->errors) {
		add_parameter(packer, PARAMETER_DROPS, PM_TYPE_U64,
			      (pmAtomValue){ .ull = event->drops });
		add_parameter(packer, PARAMETER_ERRORS, PM_TYPE_U64,
			      (pmAtomValue){ .ull = event->errors });
	}
	for (enum event_text text = 0; text < EVENT_ADVICE; text++)
		add_text(packer, PARAMETER_TEXTS + text, event->text[text]);
	add_text(packer, PARAMETER_KEY, subject_text(event->subject).text);
	add_text(packer, PARAMETER_ADVICE, event->text[EVENT_ADVICE]);
}

static size_t count_events(const struct findings *findings)
{
	size_t count = 0;

	while (findings_event_at(findings, count))
		count++;
	return count;
}

/* The index of the first event that the client has not had, or is to start with. */
static size_t first_unseen(const struct fetch *fetch, const struct findings *findings)
{
	const struct event *event;
	size_t first = 0;

	while ((event = findings_event_at(findings, first)) &&
	       (fetch->cursor.begun ? event->serial <= fetch->cursor.serial
				    : event->time < fetch->wall - FIRST_FETCH_REACH))
		first++;
	return first;
}

static size_t record_size(const struct event *event)
{
	size_t bytes = RECORD_OVERHEAD;

	for (enum event_text text = 0; text < EVENT_TEXTS; text++)
		bytes += strlen(event->text[text]);
	return bytes;
}

/* The index, from first on, at which the rest fits into one value. */
static size_t first_that_fits(const struct findings *findings, size_t first, size_t end)
{
	for (size_t bytes = 0; end > first; end--) {
		bytes += record_size(findings_event_at(findings, end - 1));
		if (bytes > VALUE_BYTES_MAX)
			break;
	}
	return end;
}

struct event_cursor history_end(const struct judge *judge)
{
	const struct findings *findings = judge_findings(judge);
	size_t count = count_events(findings);

	return (struct event_cursor){ true,
				      count ? findings_event_at(findings, count - 1)->serial : 0 };
}

static int empty_array(void)
{
	static int array = -1;

	/* Made anew, so that the memory of one large reply is not held for good. */
	if (array >= 0)
		pmdaEventReleaseArray(array);
	return array = pmdaEventNewArray();
}

GETTER(get_records)
{
	const struct findings *findings = judge_findings(fetch->judge);
	bool unseen_only = metric->needs & MOVES_CURSOR;
	size_t end = count_events(findings),
	       wanted = unseen_only ? first_unseen(fetch, findings) : 0;
	size_t first = first_that_fits(findings, wanted, end);

	if (metric->with.a == EARLIER) {
		end = first;
		first = first_that_fits(findings, 0, end);
	}

	uint64_t missed = first - wanted;
	struct packer packer = { .array = empty_array(), .domain = fetch->domain };

	if (packer.array < 0 || first == end)
		return false;
	/* Serials have no gaps, but for the events that were pruned. */
	if (unseen_only && fetch->cursor.serial)
		missed = findings_event_at(findings, end - 1)->serial - fetch->cursor.serial -
			 (end - first);
	if (missed) {
		struct timeval time = to_timeval(findings_event_at(findings, first)->time);

		packer.error = pmdaEventAddMissedRecord(packer.array, &time,
							missed < INT_MAX ? (int)missed : INT_MAX);
	}
	for (size_t i = first; i < end && packer.error >= 0; i++)
		add_event(&packer, findings_event_at(findings, i));
	value->records = pmdaEventGetAddr(packer.array);
	return packer.error >= 0;
}

static bool add_pending(void *context, const struct event *event)
{
	struct packer *packer = context;

	if ((packer->bytes += record_size(event)) > VALUE_BYTES_MAX)
		return false;
	add_event(packer, event);
	return packer->error >= 0;
}

GETTER(get_pending)
{
	struct packer packer = { .array = empty_array(), .domain = fetch->domain };

	if (packer.array < 0)
		return false;
	judge_each_pending(fetch->judge, add_pending, &packer);
	value->records = pmdaEventGetAddr(packer.array);
	return packer.bytes && packer.error >= 0;
}

GETTER(get_serial)
{
	return fetch->history_restored &&
	       value_number(value, findings_serial(judge_findings(fetch->judge)));
}

GETTER(get_finding_changes)
{
	return value_text(value, fetch->finding_changes);
}

GETTER(get_ack_changes)
{
	return value_text(value, fetch->ack_changes);
}

GETTER(get_parameter)
{
	return value_text(value, NULL);
}

/* clang-format off */
#define PARAMETER(item, shape) CLUSTER_HISTORY, PARAMETER_##item, SINGLE, shape, 0, get_parameter, { 0 }
#define ONLY " It has a value only inside an event record."
#define OF_FINDING " Only for a finding that began, ended or changed." ONLY

const struct metric metrics_history[] = {
	{ "history.events", CLUSTER_HISTORY, 0, SINGLE, EVENT_RECORDS, MOVES_CURSOR, get_records, { 0 },
	  "events that this client has not had yet",
	  "This is the one to log: however rarely it is fetched, it misses no short fault. A client's first fetch, and its first after the agent has restarted, gives the last hour's. A \"missed\" record counts any that were pruned unseen. No value if there are none. Show it with pmevent." },
	{ "history.all", CLUSTER_HISTORY, 1, SINGLE, EVENT_RECORDS, 0, get_records, { 0 },
	  "all events that are kept",
	  "The newest 15 MiB of them, in every fetch; so do not log it. A \"missed\" record counts the rest. No value if there are none." },
	{ "history.earlier", CLUSTER_HISTORY, 33, SINGLE, EVENT_RECORDS, 0, get_records, { .a = EARLIER },
	  "events that are kept, and do not fit in infiniband.history.all",
	  "Up to 15 MiB more; do not log it. It has a value only when tens of thousands of links have counts." },
	{ "history.pending", CLUSTER_HISTORY, 36, SINGLE, EVENT_RECORDS, 0, get_pending, { 0 },
	  "drops and errors that no event has yet",
	  "A link that keeps counting gets events ever more rarely. This has a record for what each has counted since its last, up to 15 MiB. The serials are not final, and a later event has the same counts; so do not log it." },
	{ "history.findings", CLUSTER_HISTORY, 32, SINGLE, STATE_TEXT, NEEDS_FINDING_CHANGES, get_finding_changes, { 0 },
	  "open findings that have changed since this client last asked",
	  "This is the one to log, for \"pcp infiniband\": infiniband.finding repeats everything in every sample. A client's first value has them all. New words and figures alone wait until all are given again, which is as often as 104 MB a day allow." },
	{ "history.acks", CLUSTER_HISTORY, 34, SINGLE, STATE_TEXT, NEEDS_ACK_CHANGES, get_ack_changes, { 0 },
	  "the acknowledgements, if they have changed since this client last asked",
	  "This is the one to log, for \"pcp infiniband\": infiniband.ack repeats them all in every sample. Unchanged, they are given again as often as 10 MB a day allow." },
	{ "history.serial", CLUSTER_HISTORY, 35, SINGLE, LABEL_U64, 0, get_serial, { 0 },
	  "number of the latest event",
	  "Even if that event is no longer kept. It falls only if the history is lost or replaced. No value until the history has been read." },
	{ "history.event.serial", PARAMETER(SERIAL, LABEL_U64),
	  "number of the event",
	  "It rises by one with each, across restarts too, so it tells an event that came twice." ONLY },
	{ "history.event.kind", PARAMETER(KIND, LABEL_TEXT),
	  "what kind of thing happened",
	  "began, ended or changed, of a finding; counted, for a link's drops and errors; restarted, of a host or a switch; intended, of a drop; moved, of a cable; replaced, of a cable, a switch or an adapter; joined, of a host; rerouted, of a subnet; acknowledged, unacknowledged, cleared or forgotten." ONLY },
	{ "history.event.cause", PARAMETER(CAUSE, LABEL_TEXT),
	  "cause of the finding",
	  "As in the names of findings." OF_FINDING },
	{ "history.event.severity", PARAMETER(SEVERITY, LABEL_U32),
	  "severity of the finding",
	  "As infiniband.finding.severity." OF_FINDING },
	{ "history.event.episodes", PARAMETER(EPISODES, STATE_COUNT),
	  "times that the finding had opened",
	  "As infiniband.finding.episodes." OF_FINDING },
	{ "history.event.since", PARAMETER(SINCE, STATE_SECONDS),
	  "when that episode began",
	  "In seconds since 1970. An event of counts has it unless they came in one reading, and it is then the earliest that one of them may have come; 1 if that is not known." },
	{ "history.event.drops", PARAMETER(DROPS, LABEL_U64),
	  "times that the link dropped",
	  "Since the link's last event of the kind \"counted\". Left out if there are neither drops nor errors." ONLY },
	{ "history.event.errors", PARAMETER(ERRORS, LABEL_U64),
	  "errors on the link",
	  "As infiniband.history.event.drops." ONLY },
	{ "history.event.subject", PARAMETER(TEXTS + EVENT_SUBJECT, LABEL_TEXT),
	  "what the event is about",
	  "The subject of a finding, or the name that was acknowledged or cleared." ONLY },
	{ "history.event.peer", PARAMETER(TEXTS + EVENT_PEER, LABEL_TEXT),
	  "the port at the other end of the link",
	  "As infiniband.finding.peer." ONLY },
	{ "history.event.host", PARAMETER(TEXTS + EVENT_HOST, LABEL_TEXT),
	  "the host concerned",
	  "As infiniband.finding.host." ONLY },
	{ "history.event.where", PARAMETER(TEXTS + EVENT_WHERE, LABEL_TEXT),
	  "where it happened",
	  "As infiniband.finding.where." ONLY },
	{ "history.event.what", PARAMETER(TEXTS + EVENT_WHAT, LABEL_TEXT),
	  "what happened",
	  "For people. Left out if the event only carries counts that another has put in words." ONLY },
	{ "history.event.key", PARAMETER(KEY, LABEL_TEXT),
	  "the subject, in a form that outlasts a new name",
	  "As infiniband.finding.key. Left out for what an operator did." ONLY },
	{ "history.event.advice", PARAMETER(ADVICE, LABEL_TEXT),
	  "what to do, if it is not the usual for the cause",
	  "As infiniband.finding.advice was when the finding began or changed." ONLY },
	{ 0 }
};
/* clang-format on */
