/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the judge produces: findings, the events of their history, and acknowledgements.
 * docs/guide/findings.md describes them for operators. All text here is printable and has no tab. A
 * text that does not apply is "", never NULL. "Wall" times are microseconds since 1970.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/usec.h"
#include "base/words.h"
#include "findings/causes.h"

/* What a finding or an event is about, in a form that outlasts a restart and a new name. */
struct subject {
	enum subject_kind kind;
	/* The GUID of a switch, or of a link's first end; else the hash of a name. 0 if unknown. */
	uint64_t id;
	uint8_t port; /* of a link's first end */
	uint64_t subnet; /* of a link: the id of its subnet, or 0. It is no part of the key */
};

uint64_t subject_key(struct subject subject);
struct subject subject_named(enum subject_kind kind, const char *name);
/* As "link:0x0002c90300500010:3", for metrics and files; "" if it is not known. */
struct words subject_text(struct subject subject);
/* The id is 0 if the text is none of those. */
struct subject subject_parse(const char *text);

/* The texts of a finding. */
enum finding_text {
	FINDING_SUBJECT, /* an instance, host, switch or device; for a subnet, a local port on it */
	/* For a link, the instance names of its ends. An end that is no instance is NODE:PORT. */
	FINDING_PORT,
	FINDING_PEER,
	FINDING_NODE, /* the NODE of each, or of the switch */
	FINDING_PEER_NODE,
	FINDING_HOST, /* the host, or the one at an end of the link */
	FINDING_WHERE, /* for people, with short names: "leaf7:3 <-> gpu017_mlx5_3:1", or "leaf7" */
	FINDING_WHAT, /* "dropped 3 times in 24 h" */
	FINDING_ADVICE, /* "replace the cable" */
	/*
	 * The first of the links that it stands for, as "PORT PEER CAUSE ...", with "-" for no
	 * peer. That of a chassis begins with its chips, each as "NODE - switch_down".
	 */
	FINDING_ABSORBED,
	FINDING_TEXTS
};

/* FINDING_ABSORBED lists this many at most. */
#define ABSORBED_MAX 256

size_t absorbed_count(const char *text);
/* The links of both texts, each once, up to ABSORBED_MAX. Release it with free(). */
char *absorbed_join(const char *text, const char *more);

/* One fault. If it ends and comes back it is the same finding, with one episode more. */
struct finding {
	struct subject subject;
	enum finding_cause cause;
	enum severity severity;
	bool open, acknowledged;
	bool local; /* it is about a port or a device of the host that the agent runs on */
	unsigned episodes;
	usec_t since, until; /* wall times of the latest episode; until is 0 while it is open */
	/*
	 * Its size at FINDING_PORT and at FINDING_PEER, or 0 at an end that does not show it: a
	 * rate a second for errors, discards and congested, a count for flapping and saturated,
	 * expected over actual bandwidth for degraded, and else 1.
	 */
	double amount[2];
	char *text[FINDING_TEXTS];
};

/* SUBJECT::CAUSE, by which acknowledgements and the standings of links refer to it. Release it with
 * free(). */
char *finding_name(const struct finding *finding);
/* Whether it asks for someone's attention: a warning or worse that nobody has acknowledged. */
bool finding_is_alarm(const struct finding *finding);
/* For the texts of a finding or an event. The first puts a copy in place of each; "" for NULL. */
void texts_copy(char **texts, size_t count);
void texts_free(char **texts, size_t count);

/* clang-format off */
#define EVENT_KIND_LIST(X) \
	X(BEGAN, "began")         /* a finding */ \
	X(ENDED, "ended") \
	X(CHANGED, "changed")     /* its severity */ \
	X(COUNTED, "counted")     /* drops and errors of a link, whether or not they make a finding */ \
	X(RESTARTED, "restarted") /* a host or a switch, too briefly for a finding */ \
	X(MOVED, "moved")         /* a cable */ \
	X(ACKNOWLEDGED, "acknowledged") \
	X(UNACKNOWLEDGED, "unacknowledged") \
	X(CLEARED, "cleared") \
	X(INTENDED, "intended")   /* a drop, by the word of an end's firmware */ \
	X(REPLACED, "replaced")   /* a cable, a switch or an adapter */ \
	X(JOINED, "joined")       /* a host */ \
	X(REROUTED, "rerouted")   /* a subnet */ \
	X(FORGOTTEN, "forgotten")

#define EVENT_KIND_ID(id, name) EVENT_##id,
enum event_kind { EVENT_KIND_LIST(EVENT_KIND_ID) EVENT_KINDS };
/* clang-format on */

/* "other" for EVENT_KINDS. */
const char *event_kind_name(enum event_kind kind);
/* HAPPENINGS if there is none of that name. */
enum event_kind event_kind_named(const char *name);

enum event_text {
	/* As those of a finding. An acknowledgement's subject is the name that was given. */
	EVENT_SUBJECT,
	EVENT_PEER,
	EVENT_HOST,
	EVENT_WHERE,
	/* What happened. "" if it only carries counts that another event has put in words. */
	EVENT_WHAT,
	EVENT_ADVICE, /* only if it is not the usual one for the cause: see event_advice() */
	EVENT_TEXTS
};

struct event {
	struct subject subject;
	uint64_t serial; /* rises by one with each event, across restarts too */
	usec_t time; /* wall time at which it happened, which may be earlier than an earlier event's
		      */
	enum event_kind kind;
	/* Of the finding that began, ended or changed; else CAUSE_NONE. */
	enum finding_cause cause;
	enum severity severity;
	unsigned episodes;
	/* Wall time at which that episode began. Of counts, the earliest that one came; or 0. */
	usec_t since;
	uint64_t drops, errors; /* since the link's last event of EVENT_COUNTED */
	char *text[EVENT_TEXTS];
};

/* Its counts came between this wall time and its own. Without counts, the two are the same. */
usec_t event_first_time(const struct event *event);
/* What to do about a finding that began or changed; else "". */
const char *event_advice(const struct event *event);
/* Words it anew, as the sum of several. */
void event_word_sum(struct event *event);
bool event_is_sum(const struct event *event);

#define ACK_NOTE_MAX 200
#define ACKS_MAX 10000

/* It covers each finding that has this name as its subject, at an end, or as SUBJECT::CAUSE. */
struct ack {
	char *name, *note;
	usec_t since; /* wall time */
	usec_t until; /* wall time; 0 if it lasts until nothing that it covers has been open for a
			 day */
};
