/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening a source, and choosing its metrics and ports. */
#include "cli/source.h"

#include <math.h>
#include <stdarg.h>

#include "base/text.h"

#define INSTALL "run ./Install in %s/infiniband there"

void die(const char *format, ...)
{
	char raw[1024], text[sizeof(raw)];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	fprintf(stderr, "pcp-infiniband: %s\n", text_printable(text, sizeof(text), raw));
	exit(EXIT_UNKNOWN);
}

static int describe(const char *name, pmDesc *desc)
{
	char *full = mem_format("infiniband.port.%s", name);
	int error = pmLookupName(1, (const char *[]){ full }, &desc->pmid);

	free(full);
	if (error >= 0)
		error = pmLookupDesc(desc->pmid, desc);
	if (error < 0)
		desc->pmid = PM_ID_NULL;
	return error;
}

static void find_indom(struct source *source)
{
	pmDesc desc;
	int error = describe("link.up", &desc);

	if (error < 0 && source->archive)
		error = describe("in.bytes", &desc);
	if (error >= 0)
		source->indom = desc.indom;
	else if (source->archive)
		die("%s holds no infiniband.port metrics; enable the InfiniBand groups with pmlogconf",
		    source->name);
	else if (error == PM_ERR_NAME)
		die("%s does not have the pmdaib agent; " INSTALL, source->name,
		    pmGetConfig("PCP_PMDAS_DIR"));
	else
		die("the InfiniBand agent of %s does not answer (%s); see %s/pmcd/infiniband.log there",
		    source->name, pmErrStr(error), pmGetConfig("PCP_LOG_DIR"));
}

void source_open(struct source *source, pmOptions *options)
{
	bool archive = options->context == PM_CONTEXT_ARCHIVE;
	const char *name = archive	     ? options->archives[0]
			   : options->nhosts ? options->hosts[0]
					     : "local:";
	int context = pmNewContext(archive ? PM_CONTEXT_ARCHIVE : PM_CONTEXT_HOST, name);

	if (context == PM_ERR_LOGCHANGETYPE)
		die("%s mixes archives of PCP's own agent with newer ones; name one, or run pmlogrewrite -c %s/pmlogrewrite/infiniband_widen.conf -i on each old one",
		    name, pmGetConfig("PCP_SYSCONF_DIR"));
	if (context < 0 && archive)
		die("cannot open archive %s: %s; name one such as %s/pmlogger/HOST/20261225, or its folder",
		    name, pmErrStr(context), pmGetConfig("PCP_LOG_DIR"));
	if (context < 0)
		die("cannot reach pmcd on %s: %s; start pmcd there, or name another host with -h",
		    options->nhosts ? name : "this host", pmErrStr(context));
	if (pmGetContextOptions(context, options) < 0 || options->errors) {
		pmflush();
		exit(EXIT_UNKNOWN);
	}
	*source = (struct source){ .options = options,
				   .archive = archive,
				   .name = archive ? name : pmGetContextHostName(context) };
	find_indom(source);
}

void source_clear(struct source *source)
{
	ARRAY_FOREACH(row, source->rows) {
		for (size_t i = 0; i < source->columns.count; i++)
			if (source->columns.at[i].desc.type == PM_TYPE_STRING)
				free((*row)->cells[i].value.cp);
		free((*row)->name);
		free(*row);
	}
	ARRAY_FOREACH(column, source->columns)
		free(column->name);
	map_clear(&source->by_id);
	map_clear(&source->by_name);
	source->rows.count = source->columns.count = source->samples = 0;
}

void source_add_column(struct source *source, const char *name)
{
	struct column *column = ARRAY_ADD(source->columns);

	column->name = mem_string(name);
	if (describe(name, &column->desc) < 0 || column->desc.indom != source->indom)
		column->desc.pmid = PM_ID_NULL;
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp((*(struct row *const *)a)->name, (*(struct row *const *)b)->name);
}

void source_add_rows(struct source *source, const char *const *names)
{
	int *ids = NULL;
	char **all = NULL;
	int count = (source->archive ? pmGetInDomArchive : pmGetInDom)(source->indom, &ids, &all);

	if (count < 0 && count != PM_ERR_INDOM_LOG)
		die("cannot list the ports of %s: %s", source->name, pmErrStr(count));
	if (count <= 0)
		die("%s has no InfiniBand port; check the agent's config, and that the host has a device",
		    source->name);
	(names ? pmDelProfile : pmAddProfile)(source->indom, 0, NULL);
	for (int i = 0; i < count; i++) {
		if (names && !is_among(all[i], names))
			continue;

		struct row *row =
			mem_new(1, sizeof(*row) + source->columns.count * sizeof(struct cell));

		row->id = ids[i];
		row->name = text_printable(mem_string(all[i]), strlen(all[i]) + 1, all[i]);
		*ARRAY_ADD(source->rows) = row;
		map_put(&source->by_id, (unsigned)row->id, row);
		map_put_name(&source->by_name, row->name, row);
		if (names)
			pmAddProfile(source->indom, 1, &row->id);
	}
	if (source->rows.count)
		qsort(source->rows.at, source->rows.count, sizeof(struct row *), by_name);
	free(ids);
	free(all);
}

const struct cell *cell_of(const struct source *source, const struct row *row, size_t column)
{
	const struct cell *cell = row ? &row->cells[column] : NULL;

	return cell && cell->sample && cell->sample == source->columns.at[column].sample ? cell
											 : NULL;
}

double cell_number(const struct source *source, const struct row *row, size_t column)
{
	const struct cell *cell = cell_of(source, row, column);
	int type = source->columns.at[column].desc.type;

	if (!cell || type == PM_TYPE_STRING)
		return NAN;
	return type == PM_TYPE_DOUBLE ? cell->value.d : (double)cell->value.ull;
}

const char *cell_text(const struct source *source, const struct row *row, size_t column)
{
	const struct cell *cell = cell_of(source, row, column);

	return cell && source->columns.at[column].desc.type == PM_TYPE_STRING ? cell->value.cp
									      : NULL;
}

double cell_rise(const struct row *row, size_t column)
{
	return row && row->cells[column].seconds > 0 ? row->cells[column].rise : NAN;
}

double cell_rate(const struct row *row, size_t column)
{
	return row ? cell_rise(row, column) / row->cells[column].seconds : NAN;
}
