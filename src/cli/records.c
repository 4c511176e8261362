/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/records.h"

#include <math.h>

#include "base/text.h"
#include "cli/message.h"
#include "cli/source.h"

static const struct parameter_metric *metric_for(struct records *records, pmID pmid)
{
	ARRAY_FOREACH(metric, records->metrics)
		if (metric->pmid == pmid)
			return metric;

	struct parameter_metric *metric = ARRAY_ADD(records->metrics);
	pmDesc desc;

	metric->pmid = pmid;
	if (pmLookupDesc(pmid, &desc) >= 0 && pmNameID(pmid, &metric->name) >= 0)
		metric->type = desc.type;
	return metric;
}

static void take_parameter(struct records *records, struct record *record, const pmValueSet *set)
{
	const struct parameter_metric *metric = metric_for(records, set->pmid);
	struct parameter parameter = { .name = metric->name, .number = NAN };
	bool is_text = metric->type == PM_TYPE_STRING;
	pmAtomValue atom;

	if (!metric->name || set->numval < 1 ||
	    pmExtractValue(set->valfmt, set->vlist, metric->type, &atom,
			   is_text ? PM_TYPE_STRING : PM_TYPE_DOUBLE) < 0)
		return;
	if (is_text) {
		parameter.text = text_printable_copy(atom.cp);
		free(atom.cp);
	} else {
		parameter.number = atom.d;
	}
	*ARRAY_ADD(record->parameters) = parameter;
}

static void take_record(struct records *records, double time, pmValueSet *const *sets, int count)
{
	struct record record = { .time = time };

	for (int i = 0; i < count; i++)
		take_parameter(records, &record, sets[i]);
	/* This is how libpcp shows a record that has PM_EVENT_FLAG_MISSED, and nothing else. */
	if (record_number(&record, "event.missed") > 0) {
		records->missed = true;
		free(record.parameters.at);
	} else {
		*ARRAY_ADD(records->all) = record;
	}
}

static int take_plain(struct records *records, pmValueSet *set, int index)
{
	/* PCP 7 gave this call's result a new type name, but PCP 6 does not have that name. */
#if defined(PMAPI_VERSION_4) && PMAPI_VERSION >= PMAPI_VERSION_4
	pmResult_v2 **results;
#else
	pmResult **results;
#endif
	int count = pmUnpackEventRecords(set, index, &results);

	for (int i = 0; i < count; i++)
		take_record(records, SECONDS(results[i]->timestamp), results[i]->vset,
			    results[i]->numpmid);
	if (count > 0)
		pmFreeEventResult(results);
	return count;
}

static int take_precise(struct records *records, pmValueSet *set, int index)
{
	pmHighResResult **results;
	int count = pmUnpackHighResEventRecords(set, index, &results);

	for (int i = 0; i < count; i++)
		take_record(records, SECONDS(results[i]->timestamp), results[i]->vset,
			    results[i]->numpmid);
	if (count > 0)
		pmFreeHighResEventResult(results);
	return count;
}

void records_take(struct records *records, pmValueSet *set, int type)
{
	for (int i = 0; i < set->numval; i++) {
		int error = (type == PM_TYPE_EVENT ? take_plain : take_precise)(records, set, i);

		if (error < 0) {
			print_warning("some events cannot be read: %s", pmErrStr(error));
			records->missed = true;
		}
	}
}

void records_forget(struct records *records)
{
	ARRAY_FOREACH(record, records->all) {
		ARRAY_FOREACH(parameter, record->parameters)
			free(parameter->text);
		free(record->parameters.at);
	}
	records->all.count = 0;
	records->missed = false;
}

void records_clear(struct records *records)
{
	records_forget(records);
	ARRAY_FOREACH(metric, records->metrics)
		free(metric->name);
	free(records->metrics.at);
	free(records->all.at);
	*records = (struct records){ 0 };
}

static const struct parameter *find_parameter(const struct record *record, const char *name)
{
	ARRAY_FOREACH(parameter, record->parameters)
		if (!strcmp(parameter->name, name))
			return parameter;
	return NULL;
}

char *record_text(const struct record *record, const char *name)
{
	const struct parameter *parameter = find_parameter(record, name);

	return parameter ? parameter->text : NULL;
}

double record_number(const struct record *record, const char *name)
{
	const struct parameter *parameter = find_parameter(record, name);

	return parameter && isfinite(parameter->number) ? parameter->number : 0;
}
