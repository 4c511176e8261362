/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/alerts.h"

/* How long a finding that has closed waits for a client that samples rarely. */
#define KEPT_CLOSED DAY
/*
 * A new client may be a pmie that has restarted, or that has outlived our last run. What closed
 * this lately may have fallen after its last sample, and is better told twice than never.
 */
#define FIRST_FETCH_REACH (5 * MINUTE)

static uint64_t key_of(const struct finding *finding)
{
	const struct subject *subject = &finding->subject;

	return hash_number(subject->id) +
	       ((uint64_t)subject->kind << 16 | (uint64_t)subject->port << 8 | finding->cause);
}

static struct alert follow(struct alerts *alerts, const struct finding *finding)
{
	const struct alert *was = map_get(&alerts->by_finding, key_of(finding));
	struct alert alert = { finding, was ? was->serial : 0, finding->episodes,
			       finding_is_alarm(finding) };
	bool has_opened = !was || was->episodes != finding->episodes;
	/* A note has grown into a warning, or an acknowledgement has ended before the fault. */
	bool has_come_due = was && !was->due && finding->open;

	if (alert.due && (has_opened || has_come_due))
		alert.serial = ++alerts->serial;
	return alert;
}

static int latest_first(const void *left, const void *right)
{
	const struct alert *a = left, *b = right;

	return (a->serial < b->serial) - (a->serial > b->serial);
}

void alerts_update(struct alerts *alerts, const struct findings *findings, usec_t wall)
{
	__typeof__(alerts->all) all = { 0 };
	const struct finding *finding;

	for (size_t i = 0; (finding = findings_at(findings, i)); i++)
		if (finding->open || finding->until > wall - KEPT_CLOSED)
			*ARRAY_ADD(all) = follow(alerts, finding);
	ARRAY_SORT(all, latest_first);
	free(alerts->all.at);
	alerts->all = all;
	map_clear(&alerts->by_finding);
	ARRAY_FOREACH(alert, alerts->all)
		map_put(&alerts->by_finding, key_of(alert->finding), alert);
}

bool alert_is_news(const struct finding *finding, unsigned serial, struct alert_cursor cursor,
		   usec_t wall)
{
	if (!finding_is_alarm(finding))
		return false;
	if (cursor.begun)
		return serial > cursor.serial;
	return finding->open || finding->until > wall - FIRST_FETCH_REACH;
}
