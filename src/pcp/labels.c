/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instance labels. Remote hosts choose their descriptions, and libpcp escapes nothing. */
#include <inttypes.h>

#include "base/text.h"
#include "core/naming.h"
#include "pcp/server.h"

#define QUOTED_MAX (2 * CONFIG_NAME_MAX + 3)

struct json {
	char text[4 * QUOTED_MAX];
	size_t length;
};

static void add_raw(struct json *json, const char *prefix, const char *name, const char *value)
{
	json->length +=
		(size_t)snprintf(json->text + json->length, sizeof(json->text) - json->length,
				 "%c\"%s%s\":%s", json->length ? ',' : '{', prefix, name, value);
}

static void add_text(struct json *json, const char *prefix, const char *name, const char *text)
{
	char quoted[QUOTED_MAX];

	if (text)
		add_raw(json, prefix, name, text_quoted(quoted, sizeof(quoted), text));
}

static void add_number(struct json *json, const char *prefix, const char *name, unsigned number)
{
	char digits[16];

	snprintf(digits, sizeof(digits), "%u", number);
	add_raw(json, prefix, name, digits);
}

static void add_end(struct json *json, const char *prefix, const struct core *core,
		    const struct port *port)
{
	char guid[24];

	snprintf(guid, sizeof(guid), "0x%016" PRIx64, port->target->guid);
	add_text(json, prefix, "guid", port->target->off_fabric ? NULL : guid);
	add_number(json, prefix, "port", port->number);
	add_text(json, prefix, "node", naming_node(core, port->target));
}

static void describe(struct json *json, const struct core *core, enum indom indom,
		     const struct instance *instance)
{
	if (indom == HW_COUNTERS) {
		const struct hw_counter *counter =
			&instance->device->hw_counters.at[instance->index];

		add_text(json, "", "device", instance->device->name);
		add_number(json, "", "port", counter->port);
		add_text(json, "", "counter", counter->name);
		return;
	}

	const struct port *port = instance->port;
	unsigned type = port->target->node.type;

	add_end(json, "", core, port);
	add_text(json, "", "node_type", type ? node_type_text(type) : NULL);
	if (port->peer)
		add_end(json, "peer_", core, port->peer);
	if (indom == LANES_OF_PORTS)
		add_number(json, "", "vl", instance->index);
}

/* Not pmdaLabel(), which searches the profile for each instance. */
static int label_instances(struct server *server, enum indom indom, pmLabelSet **sets,
			   const pmProfile *profile)
{
	server_enter(server);

	struct selection selection = instances_select(server, indom, profile);
	char **texts = mem_new(selection.count, sizeof(char *));

	*sets = selection.count ? mem_new(selection.count, sizeof(pmLabelSet)) : NULL;
	for (size_t i = 0; i < selection.count; i++) {
		struct json json;

		json.length = 0;
		describe(&json, server->agent->core, indom, selection.at[i]);
		texts[i] = mem_string(json.text);
		(*sets)[i].inst = (unsigned)selection.at[i]->id;
	}
	server_leave(server);

	for (size_t i = 0; i < selection.count; i++) {
		pmLabelSet *set = NULL;
		unsigned id = (*sets)[i].inst;

		if (pmdaAddLabels(&set, "%s}", texts[i]) > 0) {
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
	if ((pmInDom)ident == PM_INDOM_NULL ||
	    (indom != PORTS && indom != LANES_OF_PORTS && indom != HW_COUNTERS))
		return 0;
	return label_instances(server_of(pmda), indom, sets, pmda->e_prof);
}
