/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/pmapi/source.h"

#include <math.h>
#include <time.h>

#include "base/text.h"
#include "cli/message.h"

/* In PCP 7 every label is of high resolution, and only the plain name is left. */
#ifdef PMAPI_VERSION_4
#define pmHighResLogLabel pmLogLabel
#endif

#define ALL_METRICS SIZE_MAX
/* Seconds by which a time may have been rounded, since PCP 6 keeps options in microseconds. */
#define ROUNDING 2e-6

struct source {
	pmOptions *options;
	int context;
	char *name;
	bool archive;
	double start, finish; /* of the time that the options choose */
	bool begun; /* a sample has been fetched since source_begin() */
	bool moved; /* in the archive, since the latest fetch */
	bool keeps_values; /* a record leaves alone the metrics that it does not have */
	bool damaged; /* the user has been told that the archive is */
	bool broken; /* there has been a break since the latest sample */
	ARRAY(struct source_indom *) domains;
	ARRAY(struct source *) parts; /* if it stands for several; it then has no context itself */
	bool tried; /* its agent has been seen to answer, for this report */
	bool told; /* the user has been told of its trouble, for this report */
	char *address; /* as the user gave it */
	char *trouble; /* why this one of several could not be read when last tried, or NULL */
};

static struct timespec to_timespec(double seconds)
{
	return (struct timespec){ (time_t)seconds, (long)((seconds - floor(seconds)) * 1e9) };
}

double source_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return SECONDS(time);
}

struct words date_text(double time)
{
	time_t seconds = (time_t)time;
	struct words words;
	struct tm parts;

	strftime(words.text, sizeof(words.text), "%F %T", pmLocaltime(&seconds, &parts));
	return words;
}

struct words time_text(double time, double today)
{
	size_t date = sizeof("2026-12-25");
	struct words words = date_text(time);

	return strncmp(words.text, date_text(today).text, date)
		       ? words
		       : words_format("%s", words.text + date);
}

struct words zone_text(double time)
{
	time_t seconds = (time_t)time;
	struct tm parts;
	long minutes = pmLocaltime(&seconds, &parts)->tm_gmtoff / 60;
	/* A zone that has no name gives its offset as one. */
	bool named = parts.tm_zone && !strchr("+-", *parts.tm_zone);

	if (!minutes)
		return words_format("UTC");
	return words_format("%s%sUTC%c%02ld:%02ld", named ? parts.tm_zone : "", named ? ", " : "",
			    minutes < 0 ? '-' : '+', labs(minutes) / 60, labs(minutes) % 60);
}

static void sleep_for(double seconds)
{
	struct timespec pause = to_timespec(fmax(0, seconds));

	nanosleep(&pause, NULL);
}

/* As libpcp works out -S and -T, for an archive that lasts from `first` to `last`. */
static void parse_window(const char *start, const char *finish, double first, double last,
			 double window[2])
{
	struct timespec bounds[] = { to_timespec(first), to_timespec(last) }, from, to, origin;
	char *message = NULL;

	if (pmParseHighResTimeWindow(start, finish, NULL, NULL, &bounds[0], &bounds[1], &from, &to,
				     &origin, &message) < 0)
		die("cannot work out the time from -S and -T: %s", message);
	window[0] = SECONDS(from);
	window[1] = SECONDS(to);
}

static const char *trimmed(const char *text)
{
	return text ? text + strspn(text, " \t") : NULL;
}

/*
 * libpcp silently cuts the window down to what the archive holds, and a report on that part would
 * pass for one on the whole. So an end that has landed on the archive's own is worked out again,
 * as if the archive went on beyond it.
 */
static void restore_cut_window(struct source *source)
{
	const pmOptions *options = source->options;
	const char *start =
		trimmed(options->origin_optarg ? options->origin_optarg : options->start_optarg);
	const char *finish = trimmed(options->finish_optarg);
	double window[2], first = INFINITY, last = 0;

	for (size_t i = 0; i < source_count(source); i++) {
		pmHighResLogLabel label;
		struct timespec end;

		if (source_part(source, i) && pmGetHighResArchiveLabel(&label) >= 0 &&
		    pmGetHighResArchiveEnd(&end) >= 0) {
			first = fmin(first, SECONDS(label.start));
			last = fmax(last, SECONDS(end));
		}
	}
	if (isinf(first))
		return;

	/* Any other form counts forwards from the archive's start. */
	bool may_be_earlier = start && (*start == '@' || *start == '-');
	bool start_cut = may_be_earlier && source->start <= first + ROUNDING;

	if (start_cut) {
		parse_window(start, NULL, 1, last, window);
		source->start = window[0];
	}
	if (finish && *finish != '-' && (start_cut || source->finish >= last - ROUNDING)) {
		parse_window(NULL, finish, source->start, INT32_MAX, window);
		source->finish = window[1];
	}
	if (source->start > last + ROUNDING)
		die("%s ends at %s, before the time that was asked for", source->name,
		    date_text(last).text);
	if (source->finish < first)
		die("%s begins at %s, after the time that was asked for", source->name,
		    date_text(first).text);
}

/* Sets `trouble` if it cannot. */
static void connect_to(struct source *source)
{
	const char *name = source->address;
	int context = pmNewContext(source->archive ? PM_CONTEXT_ARCHIVE : PM_CONTEXT_HOST, name);

	source->context = context;
	if (context == PM_ERR_LOGCHANGETYPE)
		source->trouble = mem_format(
			"%s mixes archives of PCP's own agent with newer ones; name one, or run pmlogrewrite -c %s/pmlogrewrite/infiniband_widen.conf -i on each old one",
			name, pmGetConfig("PCP_SYSCONF_DIR"));
	else if (context < 0 && source->archive)
		source->trouble = mem_format(
			"cannot open archive %s: %s; name one such as %s/pmlogger/HOST/20261225, or its folder",
			name, pmErrStr(context), pmGetConfig("PCP_LOG_DIR"));
	else if (context < 0)
		source->trouble = mem_format(
			"cannot reach pmcd on %s: %s; start pmcd there, or name another host with -h",
			source->options->nhosts ? name : "this host", pmErrStr(context));
	free(source->name);
	source->name =
		mem_string(source->archive || context < 0 ? name : pmGetContextHostName(context));
}

static struct source *create(pmOptions *options, const char *address)
{
	struct source source = { .options = options,
				 .context = -1,
				 .archive = options->context == PM_CONTEXT_ARCHIVE,
				 .address = mem_string(address) };

	return mem_copy(&source, sizeof(source));
}

static bool opens(const char *archives)
{
	int context = pmNewContext(PM_CONTEXT_ARCHIVE, archives);

	if (context >= 0)
		pmDestroyContext(context);
	return context >= 0 || context == PM_ERR_LOGCHANGETYPE;
}

/*
 * libpcp reads archives as one if they are of one host and follow each other, and else refuses.
 * Newer releases skip one that cannot be read, which may be a shard's, so each must open alone too.
 */
static bool continues(struct source *source, const char *archive)
{
	char *both = mem_format("%s,%s", source->address, archive);
	bool follows = opens(source->address) && opens(archive) && opens(both);

	free(follows ? source->address : both);
	if (follows)
		source->address = both;
	return follows;
}

static void add_part(struct source *all, const char *address)
{
	ARRAY_FOREACH(part, all->parts)
		if (!strcmp((*part)->address, address) ||
		    (all->archive && continues(*part, address)))
			return;
	*ARRAY_ADD(all->parts) = create(all->options, address);
}

/* Returns the only one, if the options name no more. */
static struct source *connect_all(pmOptions *options)
{
	struct source *all = create(options, "");
	char **addresses = all->archive ? options->archives : options->hosts;
	int count = all->archive ? options->narchives : options->nhosts;

	for (int i = 0; i < count || !i; i++)
		add_part(all, count ? addresses[i] : "local:");
	ARRAY_FOREACH(part, all->parts) {
		char *before = all->name;

		connect_to(*part);
		all->name = before ? mem_format("%s, %s", before, (*part)->name)
				   : mem_string((*part)->name);
		free(before);
	}
	if (all->parts.count > 1)
		return all;

	struct source *only = all->parts.at[--all->parts.count];

	source_close(all);
	return only;
}

/* The time is worked out once for all, and from only those archives that can be opened. */
static void choose_time(struct source *source)
{
	pmOptions *options = source->options;
	char **archives = options->archives;
	int count = options->narchives;
	ARRAY(char *) open = { 0 };
	const struct source *first = NULL;

	for (size_t i = 0; i < source_count(source); i++) {
		const struct source *part = source->parts.count ? source->parts.at[i] : source;

		if (part->context >= 0)
			*ARRAY_ADD(open) = part->address;
		if (part->context >= 0 && !first)
			first = part;
	}
	if (!first)
		source_die_missing(source);
	if (source->archive) {
		options->archives = open.at;
		options->narchives = (int)open.count;
	}
	pmUseContext(first->context);
	if (pmGetContextOptions(first->context, options) < 0 || options->errors) {
		pmflush();
		exit(EXIT_UNKNOWN);
	}
	options->archives = archives;
	options->narchives = count;
	free(open.at);
	source->start = SECONDS(options->origin);
	source->finish = SECONDS(options->finish);
}

struct source *source_open(pmOptions *options)
{
	struct source *source = connect_all(options);

	choose_time(source);
	if (source->archive)
		restore_cut_window(source);
	return source;
}

void source_close(struct source *source)
{
	ARRAY_FOREACH(part, source->parts)
		source_close(*part);
	ARRAY_FOREACH(domain, source->domains)
		instances_destroy(*domain);
	if (source->context >= 0)
		pmDestroyContext(source->context);
	free(source->parts.at);
	free(source->domains.at);
	free(source->address);
	free(source->trouble);
	free(source->name);
	free(source);
}

size_t source_count(const struct source *source)
{
	return source->parts.count ? source->parts.count : 1;
}

/* Whatever fails later ends the program, so a host that is one of several is tried first. */
static void try_agent(struct source *source)
{
	const char *name = "infiniband.agent.interval";
	pmResult *result;
	pmID pmid;
	int error = pmLookupName(1, &name, &pmid);

	if (error >= 0)
		error = pmFetch(1, &pmid, &result);
	if (error >= 0) {
		error = result->vset[0]->numval ? result->vset[0]->numval : PM_ERR_AGAIN;
		pmFreeResult(result);
	}
	if (error >= 0)
		return;
	source->trouble = mem_format(
		"the InfiniBand agent of %s does not answer (%s); see that it is installed, and %s/pmcd/infiniband.log there",
		source->name, pmErrStr(error), pmGetConfig("PCP_LOG_DIR"));
	pmDestroyContext(source->context);
	source->context = -1;
}

struct source *source_part(struct source *source, size_t index)
{
	if (!source->parts.count)
		return source;

	struct source *part = source->parts.at[index];

	if (part->trouble)
		return NULL;
	pmUseContext(part->context);
	part->start = source->start;
	part->finish = source->finish;
	if (!part->archive && !part->tried)
		try_agent(part);
	part->tried = true;
	return part->trouble ? NULL : part;
}

const char *source_part_name(const struct source *source, size_t index)
{
	return source->parts.count ? source->parts.at[index]->name : source->name;
}

bool source_tell_missing(const struct source *source)
{
	bool any = false;

	ARRAY_FOREACH(part, source->parts) {
		if (!(*part)->trouble)
			continue;
		if (!(*part)->told)
			print_fault("%s", (*part)->trouble);
		any = (*part)->told = true;
	}
	return any;
}

void source_die_missing(const struct source *source)
{
	if (source->trouble)
		die("%s", source->trouble);
	source_tell_missing(source);
	exit(EXIT_UNKNOWN);
}

void source_try_again(struct source *source)
{
	ARRAY_FOREACH(part, source->parts) {
		(*part)->tried = (*part)->told = false;
		if ((*part)->context >= 0)
			continue;
		free((*part)->trouble);
		(*part)->trouble = NULL;
		connect_to(*part);
	}
}

const char *source_name(const struct source *source)
{
	return source->name;
}

bool source_is_archive(const struct source *source)
{
	return source->archive;
}

double source_interval(const struct source *source)
{
	return SECONDS(source->options->interval);
}

void source_span(const struct source *source, double *start, double *finish)
{
	*start = source->start;
	*finish = source->finish;
}

bool source_has_start(const struct source *source)
{
	return source->archive && (source->options->start_optarg || source->options->origin_optarg);
}

void source_look_back(struct source *source, double seconds)
{
	double start = source->finish - seconds;

	if (source->archive && (!source_has_start(source) || start > source->start))
		source->start = start;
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
