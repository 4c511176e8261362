/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/dispatch.h"

#include "pcp/clients.h"
#include "pcp/handlers.h"
#include "pcp/server.h"

/* libpcp_pmda frees the result. */
static pmInResult *list_instances(pmInDom indom, const struct instance *const *instances,
				  size_t count, bool ids, bool names)
{
	pmInResult *result = mem_new(1, sizeof(*result));

	result->indom = indom;
	result->numinst = (int)count;
	result->instlist = ids && count ? mem_new(count, sizeof(int)) : NULL;
	result->namelist = names && count ? mem_new(count, sizeof(char *)) : NULL;
	for (size_t i = 0; i < count; i++) {
		if (ids)
			result->instlist[i] = instances[i]->id;
		if (names)
			result->namelist[i] = mem_string(instances[i]->name);
	}
	return result;
}

static int get_instances(pmInDom indom, int id, char *name, pmInResult **result, pmdaExt *pmda)
{
	struct server *server = server_of(pmda);
	unsigned serial = pmInDom_serial(indom);

	if (serial >= INDOMS || serial == HIWATS)
		return pmdaInstance(indom, id, name, result, pmda);
	/* Ids and names belong to this thread, so they can be read without the lock. */
	if (!server_enter(server))
		return PM_ERR_AGAIN;
	server_leave(server);
	if (!name && id == (int)PM_IN_NULL) {
		struct selection all = instances_select(server->instances, serial, NULL);

		*result = list_instances(indom, all.at, all.count, true, true);
		free(all.at);
		return 0;
	}

	const struct instance *one = name ? instances_named(server->instances, serial, name)
					  : instances_find(server->instances, serial, id);

	if (!one)
		return PM_ERR_INST;
	*result = list_instances(indom, &one, 1, name, !name);
	return 0;
}

static int get_text(int ident, int type, char **text, UNUSED pmdaExt *pmda)
{
	static char wrapped[1024];
	const char *summary, *help;

	if (type & PM_TEXT_PMID) {
		const struct metric *metric = metric_find((pmID)ident);

		if (!metric)
			return PM_ERR_PMID;
		summary = metric->summary;
		help = metric->help;
	} else {
		unsigned serial = pmInDom_serial((pmInDom)ident);

		if (serial >= INDOMS)
			return PM_ERR_INDOM;
		summary = indom_table[serial].summary;
		help = indom_table[serial].help;
	}
	*text = help_wrap(wrapped, sizeof(wrapped), type & PM_TEXT_ONELINE ? summary : help);
	return 0;
}

/* fetch_values() uses pmdaFetch() for nothing but its flags. */
static int no_value(UNUSED pmdaMetric *metric, UNUSED unsigned instance, UNUSED pmAtomValue *atom)
{
	return PMDA_FETCH_NOVALUES;
}

static void declare(pmdaInterface *dispatch, const struct instances *instances)
{
	static pmdaIndom indoms[INDOMS];
	static pmdaInstid marks[COUNTERS];
	static ARRAY(pmdaMetric) metrics;
	struct selection all_marks = instances_select(instances, HIWATS, NULL);
	const struct metric *metric;

	for (enum indom indom = 0; indom < INDOMS; indom++)
		indoms[indom].it_indom = indom;
	indoms[HIWATS].it_set = marks;
	for (size_t i = 0; i < all_marks.count; i++) {
		const struct instance *mark = all_marks.at[i];

		marks[indoms[HIWATS].it_numinst++] =
			(pmdaInstid){ mark->id, (char *)counter_table[mark->index].name };
	}
	free(all_marks.at);
	/* pmdaInit() fills in the domain. */
	for (size_t i = 0; (metric = metric_at(i)); i++)
		ARRAY_ADD(metrics)->m_desc = metric_describe(metric, 0);
	pmdaSetFlags(dispatch, PMDA_EXT_FLAG_HASHED);
	pmdaInit(dispatch, indoms, INDOMS, metrics.at, (int)metrics.count);
}

void dispatch_init(pmdaInterface *dispatch, const struct services *services)
{
	static struct server server;

	server.services = services;
	server.domain = (unsigned)dispatch->domain;
	server.instances = instances_create(server.domain, services->agent, services->devices);

	dispatch->version.seven.fetch = fetch_values;
	dispatch->version.seven.instance = get_instances;
	dispatch->version.seven.text = get_text;
	dispatch->version.seven.store = store_values;
	dispatch->version.seven.attribute = client_note_attribute;
	dispatch->version.seven.label = labels_get;
	pmdaSetData(dispatch, &server);
	pmdaSetCommFlags(dispatch, PMDA_FLAG_AUTHORIZE);
	pmdaSetFetchCallBack(dispatch, no_value);
	pmdaSetResultCallBack(dispatch, fetch_release);
	pmdaSetEndContextCallBack(dispatch, client_forget);
	declare(dispatch, server.instances);
}
