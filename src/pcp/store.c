/* SPDX-License-Identifier: GPL-2.0-or-later */
/* pmstore: who may, and what. A request applies whole or not at all. */
#include "base/text.h"
#include "pcp/handlers.h"
#include "pcp/server.h"

#define CLUSTER_CONTROL 2

struct client {
	bool known;
	uid_t uid;
};

/* By pmcd's number for the client. A global, since store_forget_client() is given no pmdaExt. */
static ARRAY(struct client) clients;

int store_note_client(int context, int attribute, const char *value, int length,
		      UNUSED pmdaExt *pmda)
{
	uint64_t uid;

	if (attribute != PMDA_ATTR_USERID || context < 0 || length <= 0 || !value ||
	    !memchr(value, '\0', (size_t)length) || !text_to_number(value, &uid) ||
	    uid > UINT32_MAX)
		return 0;
	while (clients.count <= (size_t)context)
		(void)ARRAY_ADD(clients);
	clients.at[context] = (struct client){ true, (uid_t)uid };
	return 0;
}

void store_forget_client(int context)
{
	if (context >= 0 && (size_t)context < clients.count)
		clients.at[context].known = false;
}

/* pmcd knows who a client is only on its Unix socket. */
static bool may_store(const struct server *server, int context)
{
	if (monitor_fabric(server->services->agent->monitor)->config->anyone_stores)
		return true;
	if (context < 0 || (size_t)context >= clients.count)
		return false;

	const struct client *client = &clients.at[context];

	return client->known && (!client->uid || client->uid == geteuid());
}

static int store_value(struct server *server, enum indom indom, const pmValue *value, bool apply)
{
	const struct instance *instance = instances_find(server->instances, indom, value->inst);
	uint32_t number = (uint32_t)value->value.lval;

	if (!instance)
		return PM_ERR_INST;
	if (indom == HIWATS ? !counter_hiwat_is_valid(instance->index, number)
			    : number < 1 || number > CONFIG_TIMEOUT_MAX)
		return PM_ERR_BADSTORE;
	if (apply && indom == HIWATS)
		monitor_set_hiwat(server->services->agent->monitor, instance->index, number);
	else if (apply)
		monitor_set_timeout(server->services->agent->monitor, instance->port,
				    (uint16_t)number);
	return 0;
}

static int store_all(struct server *server, pmdaResult *result, bool apply)
{
	pmValueSet *const *sets = result->vset;

	for (int i = 0; i < result->numpmid; i++) {
		const struct metric *metric = metric_find(sets[i]->pmid);
		const pmValue *values = sets[i]->vlist;
		int error = 0;

		if (!metric)
			return PM_ERR_PMID;
		if (metric->cluster != CLUSTER_CONTROL)
			return PM_ERR_PERMISSION;
		if (sets[i]->numval < 1 || sets[i]->valfmt != PM_VAL_INSITU)
			return PM_ERR_BADSTORE;
		for (int j = 0; j < sets[i]->numval && !error; j++)
			error = store_value(server, metric->indom, &values[j], apply);
		if (error)
			return error;
	}
	return 0;
}

int store_values(pmdaResult *result, pmdaExt *pmda)
{
	struct server *server = server_of(pmda);

	server_enter(server);

	int error = may_store(server, pmda->e_context) ? store_all(server, result, false)
						       : PM_ERR_PERMISSION;

	if (!error)
		store_all(server, result, true);
	server_leave(server);
	return error;
}
