/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instance labels. Remote hosts choose their descriptions, and libpcp escapes nothing. */
#include <inttypes.h>

#include "base/json.h"
#include "fabric/naming.h"
#include "pcp/getter.h"
#include "pcp/handlers.h"
#include "pcp/label_text.h"
#include "pcp/server.h"

/* What is not known has no label, rather than a null one. */
static void add_text(struct json *json, const char *name, const char *text)
{
	if (text)
		label_text_add(json, name, text);
}

static void add_end(struct json *json, bool peer, const struct fabric *fabric,
		    const struct port *port)
{
	char guid[24];

	snprintf(guid, sizeof(guid), "0x%016" PRIx64, port->target->guid);
	add_text(json, peer ? "peer_guid" : "guid", port->target->off_fabric ? NULL : guid);
	json_unsigned(json, peer ? "peer_port" : "port", port->number);
	add_text(json, peer ? "peer_node" : "node", naming_node(fabric, port->target));
}

static void describe(struct json *json, const struct fabric *fabric, enum indom indom,
		     const struct instance *instance)
{
	if (indom == HW_COUNTERS) {
		const struct hw_counter *counter =
			&instance->device->hw_counters.at[instance->index];

		add_text(json, "device", instance->device->name);
		json_unsigned(json, "port", counter->port);
		add_text(json, "counter", counter->name);
		return;
	}
	if (indom != PORTS && indom != VLS_OF_PORTS && indom != LANES)
		return;

	const struct port *port = instance->port;
	unsigned type = port->target->node.type;

	add_end(json, false, fabric, port);
	add_text(json, "node_type", type ? node_type_text(type) : NULL);
	add_text(json, "host", port->target->host);
	if (port->peer)
		add_end(json, true, fabric, port->peer);
	if (indom == VLS_OF_PORTS)
		json_unsigned(json, "vl", instance->index);
	if (indom == LANES)
		json_unsigned(json, "lane", instance->index);
}

/* Release with free(). */
static char *labels_of(const struct server *server, enum indom indom,
		       const struct instance *instance)
{
	struct json json = { 0 };

	if (indom == FINDINGS)
		return mem_string(instances_finding_labels(server->instances, instance->id));
	json_open(&json, NULL, '{');
	describe(&json, monitor_fabric(server->services->agent->monitor), indom, instance);
	label_text_add_instance(&json, instance->name);
	json_close(&json, '}');
	return json_finish(&json);
}

/* Not pmdaLabel(), which searches the profile for each instance. */
static int label_instances(struct server *server, enum indom indom, pmLabelSet **sets,
			   const pmProfile *profile)
{
	if (!server_enter(server))
		return PM_ERR_AGAIN;

	struct selection selection = instances_select(server->instances, indom, profile);
	char **texts = mem_new(selection.count, sizeof(char *));

	*sets = selection.count ? mem_new(selection.count, sizeof(pmLabelSet)) : NULL;
	for (size_t i = 0; i < selection.count; i++) {
		texts[i] = labels_of(server, indom, selection.at[i]);
		(*sets)[i].inst = (unsigned)selection.at[i]->id;
	}
	server_leave(server);

	for (size_t i = 0; i < selection.count; i++) {
		pmLabelSet *set = NULL;
		unsigned id = (*sets)[i].inst;

		if (strcmp(texts[i], "{}") != 0 && pmdaAddLabels(&set, "%s", texts[i]) > 0) {
			pmdaAddLabelFlags(set, PM_LABEL_INSTANCES);
			(*sets)[i] = *set;
			(*sets)[i].inst = id;
		}
		free(set);
		free(texts[i]);
	}
	free(texts);
	free(selection.at);
	return (int)selection.count;
}

int labels_get(int ident, int type, pmLabelSet **sets, pmdaExt *pmda)
{
	unsigned indom = pmInDom_serial((pmInDom)ident);

	if (!(type & PM_LABEL_INSTANCES))
		return pmdaLabel(ident, type, sets, pmda);
	if ((pmInDom)ident == PM_INDOM_NULL || indom >= INDOMS || indom == HIWATS)
		return 0;
	return label_instances(server_of(pmda), indom, sets, pmda->e_prof);
}
