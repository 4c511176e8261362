/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/records.h"

#include <stddef.h>

#include "base/text.h"
#include "pcp/event_parameters.h"

/* What is left to read of a value. */
struct bytes {
	const char *at;
	size_t left;
};

struct parameter {
	unsigned item;
	char *text; /* printable; NULL unless it is a string */
	uint64_t count;
	double real;
};

/* Every part of a record is padded to whole words. Returns NULL if the value ends too soon. */
static const char *take_bytes(struct bytes *bytes, size_t size)
{
	const char *at = bytes->at;
	size_t padded = (size + 3) / 4 * 4;

	if (size > bytes->left)
		return NULL;
	padded = padded < bytes->left ? padded : bytes->left;
	bytes->at += padded;
	bytes->left -= padded;
	return at;
}

static bool copy_bytes(struct bytes *bytes, void *to, size_t size)
{
	const char *from = take_bytes(bytes, size);

	if (from)
		memcpy(to, from, size);
	return from;
}

static bool read_parameter(struct bytes *bytes, struct parameter *parameter)
{
	pmEventParameter head;

	if (!copy_bytes(bytes, &head, sizeof(head)) || head.ep_len < PM_VAL_HDR_SIZE)
		return false;

	size_t size = (size_t)head.ep_len - PM_VAL_HDR_SIZE;
	const char *value = take_bytes(bytes, size);
	uint32_t narrow;

	if (!value)
		return false;
	*parameter = (struct parameter){ .item = pmID_item(head.ep_pmid) };
	if (head.ep_type == PM_TYPE_STRING) {
		char *text = memcpy(mem_new(size + 1, 1), value, size);

		parameter->text = text_printable_copy(text);
		free(text);
	} else if (head.ep_type == PM_TYPE_U32 && size == sizeof(narrow)) {
		memcpy(&narrow, value, size);
		parameter->count = narrow;
	} else if (head.ep_type == PM_TYPE_U64 && size == sizeof(parameter->count)) {
		memcpy(&parameter->count, value, size);
	} else if (head.ep_type == PM_TYPE_DOUBLE && size == sizeof(parameter->real)) {
		memcpy(&parameter->real, value, size);
	}
	return true;
}

/* Returns false if it names a kind or a cause that this release does not know. */
static bool apply_parameter(struct event *event, struct parameter *parameter)
{
	const char *word = parameter->text ? parameter->text : "";
	unsigned text = parameter->item == PARAMETER_ADVICE ? EVENT_ADVICE
							    : parameter->item - PARAMETER_TEXTS;

	switch (parameter->item) {
	case PARAMETER_SERIAL:
		event->serial = parameter->count;
		break;
	case PARAMETER_KIND:
		event->kind = event_kind_named(word);
		return event->kind < EVENT_KINDS;
	case PARAMETER_CAUSE:
		event->cause = cause_named(word);
		return event->cause < CAUSE_NONE;
	case PARAMETER_SEVERITY:
		event->severity = severity_of_number(parameter->count);
		break;
	case PARAMETER_EPISODES:
		event->episodes = (unsigned)parameter->count;
		break;
	case PARAMETER_SINCE:
		event->since = usec_of_seconds(parameter->real);
		break;
	case PARAMETER_DROPS:
		event->drops = parameter->count;
		break;
	case PARAMETER_ERRORS:
		event->errors = parameter->count;
		break;
	case PARAMETER_KEY:
		event->subject = subject_parse(word);
		break;
	default:
		if (text < EVENT_TEXTS && !event->text[text]) {
			event->text[text] = parameter->text;
			parameter->text = NULL;
		}
	}
	return true;
}

/* Returns false if the value is damaged, so that no later record can be found. */
static bool read_record(struct bytes *bytes, struct records *records)
{
	pmEventRecord head;
	struct parameter parameter;

	if (!copy_bytes(bytes, &head, offsetof(pmEventRecord, er_param)))
		return false;
	if (head.er_flags & PM_EVENT_FLAG_MISSED) {
		records->missed = true;
		return true;
	}

	struct event *event = ARRAY_ADD(records->events);
	int left = head.er_nparams;

	*event = (struct event){ .time = (uint32_t)head.er_timestamp.tv_sec * SEC +
					 head.er_timestamp.tv_usec,
				 .kind = EVENT_KINDS,
				 .cause = CAUSE_NONE };
	for (; left > 0 && read_parameter(bytes, &parameter); left--) {
		records->missed |= !apply_parameter(event, &parameter);
		free(parameter.text);
	}
	for (size_t i = 0; i < EVENT_TEXTS; i++)
		if (!event->text[i])
			event->text[i] = mem_string("");
	return left == 0 && head.er_nparams > 0;
}

static bool read_value(const pmValueBlock *block, struct records *records)
{
	struct bytes bytes = { (const char *)block, block->vlen };
	pmEventArray head;
	bool whole = copy_bytes(&bytes, &head, offsetof(pmEventArray, ea_record));

	for (int i = 0; whole && i < head.ea_nrecords; i++)
		whole = read_record(&bytes, records);
	return whole;
}

void records_take(struct records *records, const pmValueSet *set)
{
	const pmValue *values = set->vlist;

	for (int i = 0; i < set->numval; i++)
		if (set->valfmt == PM_VAL_INSITU || !read_value(values[i].value.pval, records))
			records->missed = true;
}

void records_clear(struct records *records)
{
	ARRAY_FOREACH(event, records->events)
		texts_free(event->text, EVENT_TEXTS);
	free(records->events.at);
	*records = (struct records){ 0 };
}
