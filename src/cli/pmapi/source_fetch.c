/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fetches samples from one host or archive, and stores to a host. */
#include <time.h>

#include "base/text.h"
#include "cli/message.h"
#include "cli/pmapi/source_private.h"

#define ALL_METRICS SIZE_MAX

static void sleep_for(double seconds)
{
	struct timespec pause = to_timespec(fmax(0, seconds));

	nanosleep(&pause, NULL);
}

static struct source_indom *domain_for(struct source *source, pmInDom indom)
{
	ARRAY_FOREACH(domain, source->domains)
		if (instances_indom(*domain) == indom)
			return *domain;

	struct source_indom *domain = instances_create(indom, source->archive);

	*ARRAY_ADD(source->domains) = domain;
	return domain;
}

size_t source_add_metric(struct source *source, struct sample *sample, const char *name)
{
	struct source_metric metric = { .name = mem_string(name), .type = PM_TYPE_U64 };
	pmID pmid;

	if (source->parts.count)
		die("%s can be read from only one host or archive at a time", name);

	int error = pmLookupName(1, &name, &pmid);

	if (error >= 0)
		error = pmLookupDesc(pmid, &metric.desc);
	if (error < 0)
		metric.lacking = error;
	else if (metric.desc.type == PM_TYPE_STRING)
		metric.type = PM_TYPE_STRING;
	else if (metric.desc.type == PM_TYPE_FLOAT || metric.desc.type == PM_TYPE_DOUBLE)
		metric.type = PM_TYPE_DOUBLE;
	if (error >= 0 && metric.desc.indom != PM_INDOM_NULL)
		metric.instances = domain_for(source, metric.desc.indom);
	*ARRAY_ADD(sample->metrics) = metric;
	return sample->metrics.count - 1;
}

bool source_has(struct source *source, const char *name)
{
	struct sample probe = { 0 };
	bool has = true;

	for (size_t i = 0; i < source_count(source); i++)
		if (source_part(source, i))
			source_add_metric(source_part(source, i), &probe, name);
	ARRAY_FOREACH(metric, probe.metrics)
		has &= !metric->lacking;
	sample_clear(&probe);
	return has;
}

void source_die_lacking(const struct source *source, const struct source_metric *metric)
{
	if (source->archive)
		die("%s does not hold %s; enable the InfiniBand groups with pmlogconf, and on a large fabric those for any size",
		    source->name, metric->name);
	if (metric->lacking == PM_ERR_NAME)
		die("%s does not have the pmdaib agent of this release; run ./Install in %s/infiniband there",
		    source->name, pmGetConfig("PCP_PMDAS_DIR"));
	die("the InfiniBand agent of %s does not answer (%s); see %s/pmcd/infiniband.log there",
	    source->name, pmErrStr(metric->lacking), pmGetConfig("PCP_LOG_DIR"));
}

static void forget_values(struct source_metric *metric)
{
	if (metric->type == PM_TYPE_STRING)
		ARRAY_FOREACH(value, metric->values)
			free(value->atom.cp);
	metric->values.count = 0;
	records_clear(&metric->records);
	metric->error = 0;
	metric->sampled = false;
}

void sample_clear(struct sample *sample)
{
	ARRAY_FOREACH(metric, sample->metrics) {
		forget_values(metric);
		free(metric->values.at);
		free(metric->name);
	}
	free(sample->metrics.at);
	*sample = (struct sample){ 0 };
}

static void take_values(struct source_metric *metric, pmValueSet *set)
{
	const pmValue *raw = set->vlist;

	metric->error = set->numval < 0 ? set->numval : 0;
	metric->sampled = true;
	if (metric->desc.type == PM_TYPE_EVENT) {
		records_take(&metric->records, set);
		return;
	}
	for (int i = 0; i < set->numval; i++) {
		struct source_value value = { 0 };

		if (metric->instances)
			value.instance = instances_resolve(metric->instances, raw[i].inst);
		if ((metric->instances && !value.instance) ||
		    pmExtractValue(set->valfmt, &raw[i], metric->desc.type, &value.atom,
				   metric->type) < 0)
			continue;
		if (metric->type == PM_TYPE_STRING && !metric->raw) {
			char *text = value.atom.cp;

			value.atom.cp = text_printable_copy(text);
			free(text);
		}
		*ARRAY_ADD(metric->values) = value;
	}
}

/* `only` is the index of the one metric that is wanted, or ALL_METRICS. */
static bool is_wanted(const struct sample *sample, size_t index, size_t only)
{
	const struct source_metric *metric = &sample->metrics.at[index];

	return !metric->lacking && (only == ALL_METRICS ? !metric->skip : index == only);
}

static pmValueSet *find_set(const pmResult *result, const struct source_metric *metric)
{
	pmValueSet *const *sets = result->vset;

	for (int i = 0; i < result->numpmid; i++)
		if (sets[i]->pmid == metric->desc.pmid)
			return sets[i];
	return NULL;
}

/* Returns false, and leaves the sample alone, if the result holds no wanted metric. */
static bool take_result(struct source *source, struct sample *sample, size_t only,
			const pmResult *result)
{
	bool any = false;

	for (size_t i = 0; i < sample->metrics.count && !any; i++)
		any = is_wanted(sample, i, only) && find_set(result, &sample->metrics.at[i]);
	if (!any)
		return false;
	ARRAY_FOREACH(domain, source->domains)
		instances_begin_sample(*domain, source->broken || source->moved);
	for (size_t i = 0; i < sample->metrics.count; i++) {
		struct source_metric *metric = &sample->metrics.at[i];
		pmValueSet *set = is_wanted(sample, i, only) ? find_set(result, metric) : NULL;

		if (set || !source->keeps_values)
			forget_values(metric);
		if (set)
			take_values(metric, set);
	}
	sample->time = SECONDS(result->timestamp);
	sample->after_break = source->broken;
	source->broken = source->moved = false;
	return true;
}

static bool fetch_host(struct source *source, struct sample *sample)
{
	pmID *pmids = mem_new(sample->metrics.count, sizeof(*pmids));
	pmResult *result;
	int count = 0;

	for (size_t i = 0; i < sample->metrics.count; i++)
		if (is_wanted(sample, i, ALL_METRICS))
			pmids[count++] = sample->metrics.at[i].desc.pmid;
	if (!count) {
		free(pmids);
		return false;
	}

	/* Unless it is an error, the status says what has changed at pmcd since the last fetch. */
	int status = pmFetch(count, pmids, &result);

	free(pmids);
	if (status < 0)
		die("cannot read from %s: %s", source->name, pmErrStr(status));
	source->broken |= (status & PMCD_AGENT_CHANGE) != 0;

	bool taken = take_result(source, sample, ALL_METRICS, result);

	pmFreeResult(result);
	return taken;
}

/*
 * Reads records up to the next that has a wanted metric, but none later than `until`. pmFetch()
 * would do the search, but it passes over mark records in silence, and gives the same answer for a
 * metric that was logged with no values as for one that is not in the record.
 */
static bool fetch_archive(struct source *source, struct sample *sample, size_t only, double until)
{
	bool taken = false, late = false;

	while (!taken && !late) {
		pmResult *record;
		int error = pmFetchArchive(&record);

		/* A crash or a full disk leaves the last record cut short. */
		if (error == PM_ERR_LOGREC && !source->damaged)
			print_warning("%s is cut short or damaged, and is read only up to there",
				      source->name);
		source->damaged |= error == PM_ERR_LOGREC;
		if (error == PM_ERR_EOL || error == PM_ERR_LOGREC)
			return false;
		if (error < 0)
			die("cannot read from %s: %s", source->name, pmErrStr(error));
		/* A mark record is one with no metrics. */
		source->broken |= !record->numpmid;
		late = SECONDS(record->timestamp) > until;
		taken = !late && take_result(source, sample, only, record);
		pmFreeResult(record);
	}
	return taken;
}

/* PCP 7 changed the arguments of pmSetMode(), but has this name for it too. */
static void seek(struct source *source, int direction, double time)
{
	struct timespec when = to_timespec(time);

	pmSetModeHighRes(direction, &when, &(struct timespec){ 0 });
	source->moved = true;
	source->broken = false;
}

void source_begin(struct source *source)
{
	source->begun = false;
	if (!source->archive)
		sleep_for(source->start - source_now());
	else if (!source->parts.count)
		source_begin_at(source, source->start);
}

void source_begin_at(struct source *source, double time)
{
	seek(source, PM_MODE_FORW, time - ROUNDING);
}

bool source_wait_until(const struct source *source, double time)
{
	if (source->options->finish_optarg && time > source->finish)
		return false;
	sleep_for(time - source_now());
	return true;
}

bool source_next(struct source *source, struct sample *sample, double pause)
{
	if (source->archive)
		return fetch_archive(source, sample, ALL_METRICS, source->finish + ROUNDING);
	if (source->begun && pause > 0 && !source_wait_until(source, source_now() + pause))
		return false;
	source->begun = true;
	return fetch_host(source, sample);
}

void source_read_last(struct source *source, struct sample *sample)
{
	bool any = false;

	ARRAY_FOREACH(metric, sample->metrics)
		any |= !metric->lacking;
	source->keeps_values = true;
	source_begin(source);
	while (any && source_next(source, sample, 0) && source->archive)
		;
	source->keeps_values = false;
}

const struct source_value *metric_value(const struct source_metric *metric, const char *instance)
{
	ARRAY_FOREACH(value, metric->values)
		if (value->instance && !strcmp(value->instance->name, instance))
			return value;
	return NULL;
}

const char *metric_text(const struct source_metric *metric)
{
	return metric->type == PM_TYPE_STRING && metric->values.count ? metric->values.at->atom.cp
								      : NULL;
}

void source_read_host(struct source *source, struct sample *sample)
{
	ARRAY_FOREACH(metric, sample->metrics)
		if (metric->lacking)
			source_die_lacking(source, metric);
	source_begin(source);
	source_next(source, sample, 0);
	ARRAY_FOREACH(metric, sample->metrics)
		if (metric->error)
			die("the InfiniBand agent of %s gives no values: %s", source->name,
			    pmErrStr(metric->error));
}

bool source_next_beyond(struct source *source, struct sample *sample)
{
	return fetch_archive(source, sample, ALL_METRICS, INFINITY);
}

int source_store(const char *name, const char *text)
{
	size_t size = PM_VAL_HDR_SIZE + strlen(text) + 1;
	/* libpcp sends whole words, and so reads a little past the end of the text. */
	pmValueBlock *block = mem_new(1, size + sizeof(*block));
	pmValueSet set = { .numval = 1,
			   .valfmt = PM_VAL_DPTR,
			   .vlist = { { .inst = (int)PM_IN_NULL, .value.pval = block } } };
	pmResult result = { .numpmid = 1, .vset = { &set } };
	int error = pmLookupName(1, &name, &set.pmid);

	block->vtype = PM_TYPE_STRING;
	block->vlen = size & 0xffffff;
	memcpy((char *)block + PM_VAL_HDR_SIZE, text, size - PM_VAL_HDR_SIZE);
	if (error >= 0)
		error = pmStore(&result);
	free(block);
	return error < 0 ? error : 0;
}

bool source_recall(struct source *source, struct sample *sample, size_t metric)
{
	if (sample->metrics.at[metric].lacking)
		return false;
	seek(source, PM_MODE_BACK, source->start);
	return source_recall_earlier(source, sample, metric);
}

bool source_recall_earlier(struct source *source, struct sample *sample, size_t metric)
{
	return fetch_archive(source, sample, metric, INFINITY);
}

void source_begin_at_whole(struct source *source, struct sample *sample,
			   bool (*is_whole)(const char *text))
{
	const struct source_metric *feed = sample->metrics.at;
	bool more = source_recall(source, sample, 0);

	while (more && !(metric_text(feed) && is_whole(metric_text(feed))))
		more = source_recall_earlier(source, sample, 0);
	if (more)
		source_begin_at(source, sample->time);
	else
		source_begin(source);
}
