/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The acknowledgements of a sample: from their own metrics where it has those, else from the feed.
 */
#include "cli/pmapi/reported_private.h"
#include "findings/ack_feed.h"

struct taker {
	struct findings_reader *reader;
	bool for_snapshot;
};

static void take_ack(void *context, const struct ack *ack)
{
	const struct taker *taker = context;

	filter_add_name(&taker->reader->acks, ack->name, SHARE_OWN);
	if (taker->for_snapshot)
		snapshot_add_ack(taker->reader->snapshot, ack);
}

static struct map values_by_name(const struct source_metric *metric)
{
	struct map values = { 0 };

	ARRAY_FOREACH(value, metric->values)
		map_put_name(&values, value->instance->name, value);
	return values;
}

static void take_each(struct taker *taker)
{
	const struct source_metric *metrics = taker->reader->sample.metrics.at;
	struct map ends = values_by_name(&metrics[M_ACK_UNTIL]),
		   notes = values_by_name(&metrics[M_ACK_NOTE]);

	ARRAY_FOREACH(since, metrics[M_ACKS].values) {
		struct ack ack = { .name = since->instance->name,
				   .since = usec_of_seconds(number_of(&metrics[M_ACKS], since)) };
		const struct source_value *until = map_get_name(&ends, ack.name),
					  *note = map_get_name(&notes, ack.name);

		if (until)
			ack.until = usec_of_seconds(number_of(&metrics[M_ACK_UNTIL], until));
		if (note && metrics[M_ACK_NOTE].type == PM_TYPE_STRING)
			ack.note = note->atom.cp;
		take_ack(taker, &ack);
	}
	map_clear(&ends);
	map_clear(&notes);
}

void acks_follow(struct findings_reader *reader, const char *text)
{
	if (reader->ack_text && ack_text_hash(text) == ack_text_hash(reader->ack_text))
		return;
	/* If the whole that holds has been lost, none is known, and so none silences anything. */
	free(reader->ack_text);
	reader->ack_text = ack_text_is_whole(text) ? mem_string(text) : NULL;
}

void acks_take(struct findings_reader *reader, bool for_snapshot)
{
	const struct source_metric *metrics = reader->sample.metrics.at;
	const char *text = metrics[M_ACKS].sampled ? NULL : metric_text(&metrics[M_ACK_FEED]);
	struct taker taker = { reader, for_snapshot && (text || metrics[M_ACKS].sampled) };

	if (text)
		acks_follow(reader, text);

	uint64_t hash = text && reader->ack_text ? ack_text_hash(text) : 0;

	if (hash && hash == reader->acks_hash)
		return;
	reader->acks_hash = hash;
	filter_clear(&reader->acks);
	if (taker.for_snapshot)
		snapshot_forget_acks(reader->snapshot);
	if (hash)
		ack_text_each(reader->ack_text, take_ack, &taker);
	else
		take_each(&taker);
}
