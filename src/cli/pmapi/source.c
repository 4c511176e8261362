/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the hosts or archives that the options name, and keeps track of those that are missing. */
#include "cli/message.h"
#include "cli/pmapi/source_private.h"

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

struct source *source_open(pmOptions *options)
{
	struct source *source = connect_all(options);

	source_choose_time(source);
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
