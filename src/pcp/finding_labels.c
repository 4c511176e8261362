/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/finding_labels.h"

#include "pcp/label_text.h"

/* How many closed findings have their labels remembered. */
#define CLOSED_MAX 10000

/* It outlasts its finding, since a client may remember the labels of an instance that has gone. */
struct labelled {
	int id;
	bool open;
	uint64_t episode; /* a digest of what `text` and `advice` were taken for */
	char *text, *advice, *json;
};

/* An empty one is left out. */
static void add_label(struct json *json, const char *name, const char *text)
{
	if (*text)
		label_text_add(json, name, text);
}

static char *describe(const struct instance *instance, const struct labelled *labelled)
{
	const struct finding *finding = instance->finding;
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	add_label(&json, "cause", causes[finding->cause].name);
	add_label(&json, "subject", finding->text[FINDING_SUBJECT]);
	add_label(&json, "port", finding->text[FINDING_PORT]);
	add_label(&json, "peer", finding->text[FINDING_PEER]);
	add_label(&json, "host", finding->text[FINDING_HOST]);
	add_label(&json, "text", labelled->text);
	add_label(&json, "advice", labelled->advice);
	label_text_add_instance(&json, instance->name);
	json_close(&json, '}');
	return json_finish(&json);
}

static bool update(struct labelled *labelled, const struct instance *instance)
{
	const struct finding *finding = instance->finding;
	const char *where = finding->text[FINDING_WHERE];
	uint64_t episode =
		hash_number(hash_bytes(where, strlen(where)) + (uint64_t)finding->since) +
		finding->severity;

	if (!labelled->text || labelled->episode != episode) {
		free(labelled->text);
		free(labelled->advice);
		labelled->text = mem_format("%s: %s", where, finding->text[FINDING_WHAT]);
		labelled->advice = mem_string(finding->text[FINDING_ADVICE]);
		labelled->episode = episode;
	}

	char *json = describe(instance, labelled);
	bool changed = labelled->json && strcmp(labelled->json, json) != 0;

	free(labelled->json);
	labelled->json = json;
	return changed;
}

static void forget_closed(struct finding_labels *labels)
{
	size_t kept = 0;

	map_clear(&labels->by_id);
	ARRAY_FOREACH(each, labels->all) {
		struct labelled *labelled = *each;

		if (labelled->open) {
			labels->all.at[kept++] = labelled;
			map_put(&labels->by_id, (uint64_t)labelled->id, labelled);
			continue;
		}
		if (labelled->id > labels->highest_forgotten)
			labels->highest_forgotten = labelled->id;
		free(labelled->text);
		free(labelled->advice);
		free(labelled->json);
		free(labelled);
	}
	labels->all.count = kept;
}

bool finding_labels_update(struct finding_labels *labels, const struct instance *instances,
			   size_t count)
{
	bool changed = false;

	ARRAY_FOREACH(labelled, labels->all)
		(*labelled)->open = false;
	for (size_t i = 0; i < count; i++) {
		struct labelled *labelled = map_get(&labels->by_id, (uint64_t)instances[i].id);

		if (!labelled) {
			labelled = mem_new(1, sizeof(*labelled));
			labelled->id = instances[i].id;
			*ARRAY_ADD(labels->all) = labelled;
			map_put(&labels->by_id, (uint64_t)labelled->id, labelled);
			/* It may have had other labels, which a client still remembers. */
			changed |= labels->highest_forgotten &&
				   labelled->id <= labels->highest_forgotten;
		}
		labelled->open = true;
		changed |= update(labelled, &instances[i]);
	}
	if (labels->all.count > count + CLOSED_MAX)
		forget_closed(labels);
	return changed;
}

const char *finding_labels_of(const struct finding_labels *labels, int id)
{
	const struct labelled *labelled = map_get(&labels->by_id, (uint64_t)id);

	return labelled->json;
}
