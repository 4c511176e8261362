/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pcp/instances.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>

#include "base/text.h"
#include "fabric/naming.h"
#include "fabric/vendor_facts.h"
#include "pcp/alerts.h"
#include "pcp/finding_labels.h"
#include "pcp/id_table.h"
#include "pcp/vendor_parts.h"

/* More would take too long to list, and leave the table of ids no room for absent names. */
#define VLS_MAX 250000
#define LANES_MAX 250000
/* Ids are reserved this far ahead, so that few new names have to wait for the disk. */
#define SPARE_IDS 1024U
/* pmcd waits 5 s, and a first fetch may spend 2 s on other things. */
#define LOAD_WAIT_SECONDS 2
/* Each of the two sets is rebuilt by itself: findings come and go, and ports may be very many. */
#define OF_FABRIC                                                                           \
	(BIT(HCAS) | BIT(PORTS) | BIT(LOCAL_PORTS) | BIT(VLS_OF_PORTS) | BIT(HW_COUNTERS) | \
	 BIT(SWITCHES) | BIT(NODES) | BIT(FANS) | BIT(LANES) | BIT(MANAGERS))
#define OF_FINDINGS (BIT(FINDINGS) | BIT(ACKS) | BIT(ALERTS))

struct instances {
	struct agent *agent; /* for the log */
	const struct fabric *fabric;
	const struct devices *devices;
	unsigned domain;
	ARRAY(struct instance) of[INDOMS]; /* by rising id */
	/* As of the last instances_sync(). */
	uint64_t monitor_generation, device_generation, name_digest, label_digest, findings_digest;
	struct finding_labels finding_labels;
	struct alerts alerts;
	struct id_source id_source;
	struct id_table ids[INDOMS];
	uint32_t lacking; /* how many names were left out for want of a reserved id */
	usec_t save_after;
	pthread_t loader; /* has the ids to itself until they are loaded */
	bool ids_loaded, labels_changed;
	struct complaint unsavable, too_many_vls, too_many_lanes;
};

static pmInDom indom_id(const struct instances *instances, enum indom indom)
{
	return pmInDom_build(instances->domain, indom);
}

struct instances *instances_create(unsigned domain, struct agent *agent,
				   const struct devices *devices)
{
	struct instances *instances = mem_new(1, sizeof(*instances));

	*instances = (struct instances){ .agent = agent,
					 .fabric = monitor_fabric(agent->monitor),
					 .devices = devices,
					 .domain = domain };
	for (enum counter counter = 0; counter < COUNTERS; counter++)
		if (counter_table[counter].select)
			*ARRAY_ADD(instances->of[HIWATS]) =
				(struct instance){ .id = (int)counter, .index = counter };
	return instances;
}

static char *path_of(const struct instances *instances, const char *suffix)
{
	return mem_format("%s/config/pmda/%u.%s", pmGetConfig("PCP_VAR_DIR"), instances->domain,
			  suffix);
}

static void *load_ids(void *context)
{
	struct instances *instances = context;

	BITS_FOREACH(indom, OF_FABRIC | OF_FINDINGS) {
		id_table_load(&instances->ids[indom]);
		/* If this fails, instances_save() tries again and says why. */
		if (instances->ids[indom].unsaved)
			id_table_save(&instances->ids[indom]);
	}
	id_source_reserve(&instances->id_source, SPARE_IDS);
	return NULL;
}

static void start_loading(struct instances *instances)
{
	for (unsigned indom = 0; indom < INDOMS; indom++) {
		char serial[16];

		snprintf(serial, sizeof(serial), "%u", indom);
		instances->ids[indom].path = path_of(instances, serial);
	}
	instances->id_source.path = path_of(instances, "ids");
	if (pthread_create(&instances->loader, NULL, load_ids, instances))
		abort();
}

bool instances_load(struct instances *instances)
{
	struct timespec deadline;

	if (instances->ids_loaded)
		return true;
	if (!instances->id_source.path)
		start_loading(instances);
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec += LOAD_WAIT_SECONDS;
	instances->ids_loaded = !pthread_timedjoin_np(instances->loader, NULL, &deadline);
	return instances->ids_loaded;
}

static void add(struct instances *instances, enum indom indom, const char *name,
		struct instance instance)
{
	const struct named_id *named = id_table_find(&instances->ids[indom], name);

	if (named && named->present)
		return;
	named = id_table_show(&instances->ids[indom], name, &instances->id_source);
	if (!named) {
		instances->lacking++;
		return;
	}
	instance.id = named->id;
	instance.name = named->name;
	*ARRAY_ADD(instances->of[indom]) = instance;
}

static unsigned vls_of(const struct instances *instances, const struct port *port)
{
	return instances->fabric->config->collect & BIT(GROUP_VL) ? port->link.vls : 0;
}

static void add_lanes(struct instances *instances, const char *name, const struct port *port)
{
	unsigned lanes = lanes_of(instances->fabric, port);
	char text[NAMING_TEXT_MAX + 16];

	if (instances->of[LANES].count + (unsigned)__builtin_popcount(lanes) > LANES_MAX) {
		if (complaint_raise(&instances->too_many_lanes, clock_now()))
			agent_log(
				instances->agent, true,
				"port.cable.lane is cut off at the limit of %d instances; use port.cable.weakest, or shards",
				LANES_MAX);
		return;
	}
	BITS_FOREACH(lane, lanes) {
		snprintf(text, sizeof(text), "%s::lane%u", name, lane);
		add(instances, LANES, text, (struct instance){ .index = lane, .port = port });
	}
}

/* NULL unless it is an instance of NODES. May use text. */
static const char *node_name(const struct fabric *fabric, const struct target *target,
			     char text[NAMING_TEXT_MAX])
{
	if (!fabric_node_facts(fabric, target) || !target_roles(target))
		return NULL;
	if (target->label)
		return target->label;
	if (target->self)
		return target->self->via.device;
	snprintf(text, NAMING_TEXT_MAX, "0x%016" PRIx64, target->guid);
	return text;
}

static void add_node(struct instances *instances, const struct target *target)
{
	char guid[NAMING_TEXT_MAX], text[NAMING_TEXT_MAX + 16];
	const char *name = node_name(instances->fabric, target, guid);

	if (!name)
		return;
	add(instances, NODES, name, (struct instance){ .target = target });
	BITS_FOREACH(fan, fans_of(instances->fabric, target)) {
		snprintf(text, sizeof(text), "%s::fan%u", name, fan);
		add(instances, FANS, text, (struct instance){ .index = fan, .target = target });
	}
}

static bool is_named_manager(const struct target *target)
{
	return target->has_manager && target->label;
}

static void add_manager(struct instances *instances, const struct target *target)
{
	const struct port *port = target_next_port(target, 0);
	char name[NAMING_TEXT_MAX];

	if (port && target->node.type != NODE_SWITCH)
		snprintf(name, sizeof(name), "%s:%u", target->label, port->number);
	else
		snprintf(name, sizeof(name), "%s", target->label);
	add(instances, MANAGERS, name, (struct instance){ .target = target });
}

static void add_port(void *context, const char *name, const struct port *port)
{
	struct instances *instances = context;
	char lane[NAMING_TEXT_MAX + 16];

	add(instances, PORTS, name, (struct instance){ .port = port });
	add_lanes(instances, name, port);
	if (instances->of[VLS_OF_PORTS].count + vls_of(instances, port) > VLS_MAX) {
		if (complaint_raise(&instances->too_many_vls, clock_now()))
			agent_log(
				instances->agent, true,
				"port.vl.wait is cut off at the limit of %d instances; use shards",
				VLS_MAX);
		return;
	}
	for (unsigned vl = 0; vl < vls_of(instances, port); vl++) {
		snprintf(lane, sizeof(lane), "%s::vl%u", name, vl);
		add(instances, VLS_OF_PORTS, lane, (struct instance){ .index = vl, .port = port });
	}
}

static void add_device(struct instances *instances, const struct device *device)
{
	char safe[NAME_MAX + 1], name[CONFIG_DEVICE_MAX + NAME_MAX + 32];

	add(instances, HCAS, device->name, (struct instance){ .device = device });
	for (unsigned i = 0; i < device->hw_counters.count; i++) {
		const struct hw_counter *counter = &device->hw_counters.at[i];
		int length = snprintf(name, sizeof(name), "%s:%u::%s", device->name, counter->port,
				      text_identifier(safe, sizeof(safe), counter->name));

		/* Two odd names may have been reduced to one. */
		if (strcmp(safe, counter->name) != 0)
			snprintf(name + length, sizeof(name) - (size_t)length, "-%04x",
				 (uint16_t)hash_bytes(counter->name, strlen(counter->name)));
		add(instances, HW_COUNTERS, name,
		    (struct instance){ .index = i, .device = device });
	}
}

static int by_id(const void *left, const void *right)
{
	const struct instance *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static uint64_t digest_end(const struct fabric *fabric, const struct port *port)
{
	const char *name = naming_node(fabric, port->target), *host = port->target->host;

	return hash_number(port->target->guid + port->number) + port->target->node.type +
	       (name ? hash_bytes(name, strlen(name)) : 0) +
	       (host ? hash_bytes(host, strlen(host)) : 0);
}

/* A label change makes every client ask again, so it is announced only if there is one. */
static void check_labels(struct instances *instances)
{
	const struct fabric *fabric = instances->fabric;
	uint64_t digest = instances->of[HW_COUNTERS].count + instances->of[VLS_OF_PORTS].count +
			  instances->of[LANES].count;

	ARRAY_FOREACH(instance, instances->of[PORTS])
		digest = hash_number(digest + (unsigned)instance->id +
				     digest_end(fabric, instance->port)) +
			 (instance->port->peer ? digest_end(fabric, instance->port->peer) : 0);
	instances->labels_changed |= digest != instances->label_digest;
	instances->label_digest = digest;
}

static void digest_name(void *context, const char *name, const struct port *port)
{
	struct instances *instances = context;

	instances->name_digest = hash_number(instances->name_digest +
					     hash_bytes(name, strlen(name)) + (uintptr_t)port) +
				 hash_number((uintptr_t)port->target) + vls_of(instances, port) +
				 (lanes_of(instances->fabric, port) << 8);
}

static void digest_node(struct instances *instances, const struct target *target)
{
	char text[NAMING_TEXT_MAX];
	const char *name = node_name(instances->fabric, target, text);

	if (is_named_manager(target))
		instances->name_digest = hash_number(instances->name_digest + (uintptr_t)target) +
					 hash_bytes(target->label, strlen(target->label));
	if (name)
		instances->name_digest =
			hash_number(instances->name_digest + hash_bytes(name, strlen(name))) +
			fans_of(instances->fabric, target);
}

static bool is_monitored_switch(const struct target *target)
{
	return target->node.type == NODE_SWITCH && target->label && target_roles(target);
}

/* Most changes to a fabric leave the names alone, and this is far cheaper than a rebuild. */
static bool names_changed(struct instances *instances)
{
	uint64_t before = instances->name_digest;

	instances->name_digest = devices_generation(instances->devices);
	ARRAY_FOREACH(local, instances->fabric->locals)
		instances->name_digest = hash_number(instances->name_digest +
						     ((*local)->present && (*local)->facts.gsi));
	naming_each(instances->fabric, digest_name, instances);
	ARRAY_FOREACH(target, instances->fabric->targets)
		if (is_monitored_switch(*target))
			instances->name_digest =
				hash_number(instances->name_digest +
					    hash_bytes((*target)->label, strlen((*target)->label)));
	ARRAY_FOREACH(target, instances->fabric->targets)
		digest_node(instances, *target);
	return instances->name_digest != before;
}

static void hide(struct instances *instances, unsigned indoms)
{
	BITS_FOREACH(indom, indoms) {
		instances->of[indom].count = 0;
		id_table_hide(&instances->ids[indom]);
	}
}

static void sort(struct instances *instances, unsigned indoms)
{
	BITS_FOREACH(indom, indoms)
		ARRAY_SORT(instances->of[indom], by_id);
}

static void rebuild(struct instances *instances)
{
	const struct fabric *fabric = instances->fabric;
	const struct device *device;

	hide(instances, OF_FABRIC);
	naming_each(fabric, add_port, instances);
	for (size_t i = 0; (device = devices_at(instances->devices, i)); i++)
		add_device(instances, device);
	ARRAY_FOREACH(local, fabric->locals)
		if ((*local)->present && (*local)->facts.gsi)
			add(instances, LOCAL_PORTS, (*local)->name,
			    (struct instance){ .local = *local });
	ARRAY_FOREACH(target, fabric->targets)
		if (is_monitored_switch(*target))
			add(instances, SWITCHES, (*target)->label,
			    (struct instance){ .target = *target });
	ARRAY_FOREACH(target, fabric->targets)
		add_node(instances, *target);
	ARRAY_FOREACH(target, fabric->targets)
		if (is_named_manager(*target))
			add_manager(instances, *target);
	sort(instances, OF_FABRIC);
}

static bool sync_fabric(struct instances *instances, bool anew)
{
	if (!anew &&
	    instances->monitor_generation == monitor_generation(instances->agent->monitor) &&
	    instances->device_generation == devices_generation(instances->devices))
		return false;
	instances->monitor_generation = monitor_generation(instances->agent->monitor);
	instances->device_generation = devices_generation(instances->devices);
	if (names_changed(instances) || anew)
		rebuild(instances);
	check_labels(instances);
	return true;
}

/* The generation alone would miss a record that has moved, or a change of severity. */
static uint64_t digest_findings(const struct findings *findings)
{
	uint64_t digest = findings_generation(findings);
	const struct finding *finding;
	const struct ack *ack;

	for (size_t i = 0; (finding = findings_at(findings, i)); i++)
		digest = hash_number(digest + (uintptr_t)finding) + finding->severity;
	for (size_t i = 0; (ack = findings_ack_at(findings, i)); i++)
		digest = hash_number(digest + (uintptr_t)ack);
	return digest;
}

/* pmie puts the name into shell commands as it is, and a subject can be any text of the user's. */
static void add_finding(struct instances *instances, enum indom indom, struct instance instance)
{
	char *subject = text_escape(instance.finding->text[FINDING_SUBJECT]);
	char *name = mem_format("%s::%s", subject, causes[instance.finding->cause].name);

	add(instances, indom, name, instance);
	free(name);
	free(subject);
}

static bool sync_findings(struct instances *instances, bool anew)
{
	const struct findings *findings = judge_findings(monitor_judge(instances->agent->monitor));
	uint64_t digest = digest_findings(findings);
	const struct finding *finding;
	const struct ack *ack;

	if (!anew && digest == instances->findings_digest)
		return false;
	instances->findings_digest = digest;
	hide(instances, OF_FINDINGS);
	for (size_t i = 0; (finding = findings_at(findings, i)); i++)
		if (finding->open)
			add_finding(instances, FINDINGS, (struct instance){ .finding = finding });
	/* Of two that share a name, as after a replacement, the later alert takes it. */
	alerts_update(&instances->alerts, findings, clock_wall());
	ARRAY_FOREACH(alert, instances->alerts.all)
		if (alert->serial)
			add_finding(instances, ALERTS,
				    (struct instance){ .index = alert->serial,
						       .finding = alert->finding });
	for (size_t i = 0; (ack = findings_ack_at(findings, i)); i++)
		add(instances, ACKS, ack->name, (struct instance){ .ack = ack });
	sort(instances, OF_FINDINGS);
	instances->labels_changed |=
		finding_labels_update(&instances->finding_labels, instances->of[FINDINGS].at,
				      instances->of[FINDINGS].count);
	return true;
}

int instances_sync(struct instances *instances, usec_t deadline)
{
	bool changed = sync_fabric(instances, false);

	changed |= sync_findings(instances, false);
	/* More names may come while the lock is let go, so each try reserves further ahead. */
	for (uint32_t spare = SPARE_IDS; instances->lacking; spare *= 4) {
		agent_unlock(instances->agent);
		id_source_reserve(&instances->id_source, instances->lacking + spare);
		if (!agent_lock_by(instances->agent, deadline))
			return -ETIMEDOUT;
		changed = true;
		instances->lacking = 0;
		sync_fabric(instances, true);
		sync_findings(instances, true);
	}
	return changed;
}

void instances_save(struct instances *instances)
{
	if (clock_now() < instances->save_after)
		return;
	if (instances->id_source.error)
		id_source_reserve(&instances->id_source, SPARE_IDS);

	int error = instances->id_source.error;

	BITS_FOREACH(indom, OF_FABRIC | OF_FINDINGS) {
		int result =
			instances->ids[indom].unsaved ? id_table_save(&instances->ids[indom]) : 0;

		error = error ? error : result;
	}
	if (error)
		instances->save_after = clock_now() + SEC;
	if (error && complaint_raise(&instances->unsavable, clock_now()))
		pmNotifyErr(
			LOG_WARNING,
			"instance ids cannot be saved in %s/config/pmda: %s; until they can, a restart gives new names other ids",
			pmGetConfig("PCP_VAR_DIR"), strerror(-error));
	else if (!error && complaint_clear(&instances->unsavable))
		pmNotifyErr(LOG_INFO, "instance ids are saved again");
}

const struct instance *instances_named(const struct instances *instances, enum indom indom,
				       const char *name)
{
	const struct named_id *named = id_table_find(&instances->ids[indom], name);
	size_t length = strlen(name);

	if (named && named->present)
		return instances_find(instances, indom, named->id);
	/* PCP lets a name be given by its first word. */
	ARRAY_FOREACH(instance, instances->of[indom])
		if (!strncmp(instance->name, name, length) && instance->name[length] == ' ')
			return instance;
	return NULL;
}

const struct instance *instances_find(const struct instances *instances, enum indom indom, int id)
{
	if (!instances->of[indom].count)
		return NULL;
	return bsearch(&(struct instance){ .id = id }, instances->of[indom].at,
		       instances->of[indom].count, sizeof(struct instance), by_id);
}

struct selection instances_select(const struct instances *instances, enum indom indom,
				  const pmProfile *profile)
{
	size_t count = instances->of[indom].count;
	const struct instance *all = instances->of[indom].at;
	struct selection selection = { 0, mem_new(count, sizeof(struct instance *)) };
	const pmInDomProfile *own = NULL;
	bool *listed = mem_new(count, sizeof(bool));
	int state = profile ? profile->state : PM_PROFILE_INCLUDE;

	for (int i = 0; profile && i < profile->profile_len; i++)
		if (profile->profile[i].indom == indom_id(instances, indom))
			own = &profile->profile[i];
	if (own)
		state = own->state;
	for (int i = 0; own && i < own->instances_len; i++) {
		const struct instance *instance =
			instances_find(instances, indom, own->instances[i]);

		if (instance)
			listed[instance - all] = true;
	}
	for (size_t i = 0; i < count; i++)
		if (listed[i] != (state == PM_PROFILE_INCLUDE))
			selection.at[selection.count++] = &all[i];
	free(listed);
	return selection;
}

struct alert_cursor instances_alerts_end(const struct instances *instances)
{
	return (struct alert_cursor){ true, instances->alerts.serial };
}

const char *instances_finding_labels(const struct instances *instances, int id)
{
	return finding_labels_of(&instances->finding_labels, id);
}

bool instances_labels_changed(const struct instances *instances)
{
	return instances->labels_changed;
}

void instances_labels_announced(struct instances *instances)
{
	instances->labels_changed = false;
}
