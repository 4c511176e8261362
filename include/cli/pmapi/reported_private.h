/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files behind cli/pmapi/reported.h share. */
#pragma once

#include <math.h>

#include "cli/pmapi/coverage.h"
#include "cli/pmapi/take.h"
#include "findings/finding_feed.h"

/* clang-format off */
/* The first are the texts of a finding after its subject, in the order of enum finding_text. */
#define REPORTED_METRICS(X) \
	X(PORT, "finding.port") X(PEER, "finding.peer") X(NODE, "finding.node") \
	X(PEER_NODE, "finding.peer_node") X(HOST, "finding.host") X(WHERE, "finding.where") \
	X(WHAT, "finding.what") X(ADVICE, "finding.advice") X(ABSORBED, "finding.absorbed") \
	X(KEY, "finding.key") \
	X(SEVERITY, "finding.severity") X(EPISODES, "finding.episodes") X(LOCAL, "finding.local") \
	X(ACKNOWLEDGED, "finding.acknowledged") X(AT_PORT, "finding.at_port") \
	X(AT_PEER, "finding.at_peer") X(SINCE, "finding.since") X(LINKS, "health.links") \
	X(UNJUDGED, "health.unjudged") X(UNREAD, "health.unread") \
	X(UNUSED, "health.unused") X(ACKS, "ack.since") X(ACK_UNTIL, "ack.until") \
	X(ACK_NOTE, "ack.note") X(WATCHED, "health.watched_since") \
	X(UNCHECKED, "health.unchecked") X(FEED, "history.findings") \
	X(ROUTES, "health.routes") X(DOUBTS, "health.doubts") X(ACK_FEED, "history.acks")
#define METRIC_ID(id, name) M_##id,
enum { REPORTED_METRICS(METRIC_ID) M_HISTORY, M_GRAPH, M_EARLIER, M_PENDING };
/* clang-format on */
_Static_assert(M_ABSORBED + 1 == FINDING_ABSORBED && M_KEY + 1 == FINDING_TEXTS,
	       "each text of a finding needs its metric");

struct findings_reader {
	struct source *source;
	struct snapshot *snapshot;
	bool keeps_events;
	size_t unjudged; /* the metric that tells of links which nobody was judging */
	struct sample sample;
	unsigned samples;
	bool answered; /* the agent gave values in some sample */
	bool has_events; /* some sample speaks of them, if only to say that there were none */
	bool missed; /* events */
	bool lacks_findings; /* in some sample, the feed did not give all that were open */
	struct finding_follower follower;
	usec_t start, finish;
	double look_back; /* on a host, seconds of history to take findings from; or 0 */
	ARRAY(struct met_finding *) entries;
	struct map by_name;
	struct filter acks; /* of the latest sample */
	char *ack_text; /* the last whole of their feed, or NULL */
	uint64_t acks_hash; /* of the whole that `acks` are from, or 0 */
	struct coverage coverage;
};

static inline uint64_t to_count(double number)
{
	return (uint64_t)fmin(fmax(number, 0), 1e19);
}

static inline double number_of(const struct source_metric *metric, const struct source_value *value)
{
	return metric->type == PM_TYPE_DOUBLE ? value->atom.d
	       : metric->type == PM_TYPE_U64  ? (double)value->atom.ull
					      : 0;
}

/* --- reported_findings.c. A `late` sample is past the window's end. */

/* Takes a text of the feed from before the window. */
void episodes_follow_earlier(struct findings_reader *reader, const char *text);
void episodes_take_event(struct findings_reader *reader, const struct event *event);
bool episodes_take_open(struct findings_reader *reader, bool late);
void episodes_close_absent(struct findings_reader *reader);
/* Drops the findings that ended before the window, and releases what following them took. */
void episodes_end(struct findings_reader *reader);

/* --- reported_acks.c */

/* Takes a text of their feed. */
void acks_follow(struct findings_reader *reader, const char *text);
/* Makes reader->acks those of the sample, and the snapshot's too if asked. */
void acks_take(struct findings_reader *reader, bool for_snapshot);
