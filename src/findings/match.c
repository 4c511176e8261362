/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "findings/match.h"

#include <string.h>

#include "topo/names.h"

/* The maps keep no names, only their 64-bit hashes, and point into this for each share. */
static const enum share shares[] = { SHARE_NONE, SHARE_SHARED, SHARE_OWN };

static bool is_cause_of_cable(enum finding_cause cause)
{
	return cause == CAUSE_DOWN || cause == CAUSE_DEGRADED || cause == CAUSE_FLAPPING;
}

static bool lists_absorbed(const struct finding *finding)
{
	return finding->text[FINDING_ABSORBED] && *finding->text[FINDING_ABSORBED];
}

bool finding_has_planes(const struct finding *finding)
{
	return is_cause_of_cable(finding->cause) && lists_absorbed(finding) &&
	       *finding->text[FINDING_PORT];
}

void finding_aliases(const struct finding *finding, struct aliases *aliases)
{
	char *const *text = finding->text;
	const char **name = aliases->name;

	/* A local port is named after its device, which need not be its node's name. */
	aliases->made[0] = name_node_part(text[FINDING_PORT]);
	aliases->made[1] = name_node_part(text[FINDING_PEER]);
	aliases->made[2] =
		words_format("%s::%s", text[FINDING_SUBJECT], causes[finding->cause].name);
	for (enum finding_text which = 0; which <= FINDING_HOST; which++)
		*name++ = text[which];
	for (size_t i = 0; i < 3; i++)
		*name++ = aliases->made[i].text;
	aliases->finding = finding;
	aliases->taken = 0;
	aliases->parts = finding->cause == CAUSE_SWITCH_DOWN || finding_has_planes(finding)
				 ? text[FINDING_ABSORBED]
				 : NULL;
}

static struct words take_word(const char **text)
{
	size_t length = strcspn(*text, " ");
	struct words word = words_format("%.*s", (int)length, *text);

	*text += length + strspn(*text + length, " ");
	return word;
}

/* Puts the names of the next chip or plane in place of those that have been taken. */
static bool take_part(struct aliases *aliases)
{
	const char *cause = causes[aliases->finding->cause].name;
	bool is_chip = aliases->finding->cause == CAUSE_SWITCH_DOWN;
	struct words *made = aliases->made;

	if (!aliases->parts || !*aliases->parts)
		return false;
	made[0] = take_word(&aliases->parts);
	made[1] = take_word(&aliases->parts);
	/* The links of a switch follow its chips, and are no names for it. */
	if (strcmp(take_word(&aliases->parts).text, cause) != 0 && is_chip)
		return false;
	made[2] = words_format("%s::%s", made[0].text, cause);
	made[3] = name_node_part(made[0].text);
	made[4] = name_node_part(made[1].text);
	if (is_chip)
		*made[1].text = *made[3].text = '\0';
	aliases->taken = ALIASES_MAX - ARRAY_SIZE(aliases->made);
	for (size_t i = 0; i < ARRAY_SIZE(aliases->made); i++)
		aliases->name[aliases->taken + i] = made[i].text;
	return true;
}

const char *aliases_next(struct aliases *aliases)
{
	return aliases->taken < ALIASES_MAX || take_part(aliases) ? aliases->name[aliases->taken++]
								  : NULL;
}

bool finding_is_named(const struct finding *finding, const char *name)
{
	struct aliases aliases;
	bool named = false;

	finding_aliases(finding, &aliases);
	for (const char *alias; (alias = aliases_next(&aliases));)
		named |= *name && !strcmp(alias, name);
	return named;
}

static uint64_t key_of_name(const char *name)
{
	return hash_bytes(name, strlen(name));
}

static enum share nearer(enum share share, const struct map *map, uint64_t key)
{
	const enum share *other = map_get(map, key);

	return other && *other > share ? *other : share;
}

static void add(struct map *map, uint64_t key, enum share share)
{
	map_put(map, key, (void *)&shares[nearer(share, map, key)]);
}

static void add_name(struct map *map, const char *name, enum share share)
{
	if (*name)
		add(map, key_of_name(name), share);
}

void filter_add_name(struct filter *filter, const char *name, enum share share)
{
	add_name(&filter->by_alias, name, share);
}

static void add_subject(struct filter *filter, enum subject_kind kind, uint64_t id, uint8_t port,
			enum share share)
{
	if (id)
		add(&filter->by_subject,
		    subject_key((struct subject){ .kind = kind, .id = id, .port = port }), share);
}

void filter_add_subnet(struct filter *filter, uint64_t id)
{
	add_subject(filter, SUBJECT_SUBNET, id, 0, SHARE_SHARED);
}

/* By name as well as by GUID, since acknowledgements and the events of old releases have no GUID.
 */
static void add_end(struct filter *filter, const struct graph_port *port, enum share share)
{
	const struct graph_node *node = port->node;
	enum share of_node = node->kind == GRAPH_SWITCH ? SHARE_SHARED : share;

	filter_add_name(filter, port->name, share);
	add_subject(filter, SUBJECT_LINK, node->guid, port->number, share);
	add_subject(filter, SUBJECT_SWITCH, node->guid, 0, of_node);
	filter_add_subnet(filter, node->subnet);
	add_name(&filter->by_subject_name, node->label, of_node);
	add_name(&filter->by_subject_name, node->host, of_node);
	add_name(&filter->by_subject_name, node->device, of_node);
}

void filter_add_link(struct filter *filter, const struct graph_port *port, enum share share)
{
	add_end(filter, port, share);
	if (port->peer)
		add_end(filter, port->peer, share);
	filter->any_subnet |= !port->node->subnet && !(port->peer && port->peer->node->subnet);
}

static void add_chassis(struct filter *filter, const struct graph *graph,
			const struct graph_node *node)
{
	const struct multichip *chassis = node ? chassis_find(&graph->chassis, node->guid) : NULL;

	if (chassis)
		add(&filter->by_whole,
		    subject_key((struct subject){ .kind = SUBJECT_SWITCH, .id = chassis->id }),
		    SHARE_SHARED);
}

static void add_plane(struct filter *filter, const struct graph_port *end, enum share share)
{
	struct subject link = { .kind = SUBJECT_LINK, .id = end->node->guid, .port = end->number };

	add(&filter->by_whole, subject_key(link), share);
}

void filter_add_wholes(struct filter *filter, const struct graph *graph,
		       const struct graph_port *port, enum share share)
{
	const struct graph_port *planes[PLANES_MAX];

	add_chassis(filter, graph, port->node);
	add_chassis(filter, graph, graph_neighbour(port));
	for (unsigned i = graph_planes(graph, port, planes); i--;) {
		add_plane(filter, planes[i], share);
		add_plane(filter, planes[i]->peer, share);
	}
}

void filter_clear(struct filter *filter)
{
	map_clear(&filter->by_whole);
	map_clear(&filter->by_alias);
	map_clear(&filter->by_subject_name);
	map_clear(&filter->by_subject);
	filter->any_subnet = false;
}

enum share filter_name(const struct filter *filter, const char *name)
{
	return nearer(SHARE_NONE, &filter->by_alias, key_of_name(name));
}

enum share filter_finding(const struct filter *filter, const struct finding *finding)
{
	bool of_subnet = causes[finding->cause].subject == SUBJECT_SUBNET;
	enum share share = nearer(SHARE_NONE, &filter->by_subject, subject_key(finding->subject));
	struct aliases aliases;

	if (of_subnet && (share || filter->any_subnet))
		return SHARE_SHARED;
	share = nearer(share, &filter->by_subject_name,
		       key_of_name(finding->text[FINDING_SUBJECT]));
	finding_aliases(finding, &aliases);
	for (const char *alias; (alias = aliases_next(&aliases));)
		share = nearer(share, &filter->by_alias, key_of_name(alias));
	/* The standings tell which parts an open finding stands for. Of the past, any may be. */
	if ((finding->cause == CAUSE_SWITCH_DOWN || is_cause_of_cable(finding->cause)) &&
	    !(finding->open && lists_absorbed(finding)))
		share = nearer(share, &filter->by_whole, subject_key(finding->subject));
	return share;
}

enum share filter_event(const struct filter *filter, const struct event *event)
{
	/* The subject of an acknowledgement may be SUBJECT::CAUSE. */
	const char *text = event->text[EVENT_SUBJECT], *cause = strstr(text, "::");
	struct words subject = words_format("%.*s", cause ? (int)(cause - text) : WORDS_SIZE, text);
	struct finding like = { .subject = event->subject,
				.cause = event->cause,
				.text = { subject.text, subject.text, event->text[EVENT_PEER], "",
					  "", event->text[EVENT_HOST] } };

	return filter_finding(filter, &like);
}
