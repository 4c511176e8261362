/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/finding_labels.h"

#include "base/json.h"
#include "base/text.h"

/* libpcp refuses the whole set if one value is longer, with its quotes and escapes. */
#define VALUE_MAX 254

/* It outlasts its finding, since a client may remember the labels of an instance that has gone. */
struct labelled {
	uint64_t episode; /* a digest of what `text` was taken for */
	char *text, *json;
};

/* In ASCII, and cut to fit. An empty one is left out. */
static void add_label(struct json *json, const char *name, const char *text)
{
	char value[VALUE_MAX];
	size_t length = 0, quoted = 2;

	while (*text && (quoted += strchr("\"\\", *text) ? 2 : 1) <= VALUE_MAX) {
		size_t bytes = text_character(text);

		value[length++] = (char)(bytes == 1 ? *text : '?');
		text += bytes ? bytes : 1;
	}
	value[length] = '\0';
	if (length)
		json_text(json, name, value);
}

static char *describe(const struct finding *finding, const char *text)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	add_label(&json, "cause", cause_name(finding->cause));
	add_label(&json, "subject", finding->text[FINDING_SUBJECT]);
	add_label(&json, "port", finding->text[FINDING_PORT]);
	add_label(&json, "peer", finding->text[FINDING_PEER]);
	add_label(&json, "host", finding->text[FINDING_HOST]);
	add_label(&json, "text", text);
	json_close(&json, '}');
	return json_finish(&json);
}

static bool update(struct labelled *labelled, const struct finding *finding)
{
	const char *where = finding->text[FINDING_WHERE];
	uint64_t episode =
		hash_number(hash_bytes(where, strlen(where)) + (uint64_t)finding->since) +
		finding->severity;

	if (!labelled->text || labelled->episode != episode) {
		free(labelled->text);
		labelled->text = mem_format("%s: %s", where, finding->text[FINDING_WHAT]);
		labelled->episode = episode;
	}

	char *json = describe(finding, labelled->text);
	bool changed = labelled->json && strcmp(labelled->json, json) != 0;

	free(labelled->json);
	labelled->json = json;
	return changed;
}

bool finding_labels_update(struct finding_labels *labels, const struct instance *instances,
			   size_t count)
{
	bool changed = false;

	for (size_t i = 0; i < count; i++) {
		struct labelled *labelled = map_get(&labels->by_id, (uint64_t)instances[i].id);

		if (!labelled) {
			labelled = mem_new(1, sizeof(*labelled));
			map_put(&labels->by_id, (uint64_t)instances[i].id, labelled);
		}
		changed |= update(labelled, instances[i].finding);
	}
	return changed;
}

const char *finding_labels_of(const struct finding_labels *labels, int id)
{
	const struct labelled *labelled = map_get(&labels->by_id, (uint64_t)id);

	return labelled->json;
}
