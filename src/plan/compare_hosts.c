/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a host's adapters a plan can mean, where it does not call them as the fabric does. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "plan/compare_match.h"

#define ORDINAL_MAX 32

static bool is_on_host(const struct graph_node *node, const char *host)
{
	return node->kind == GRAPH_ADAPTER && *node->host &&
	       (name_hash(node->host) == name_hash(host) ||
		name_hash(name_without_domain(node->host).text) == name_hash(host));
}

struct words hosts_name(const struct matcher *matcher, const char *written)
{
	const char *space = strchr(written, ' ');
	/* A name of more than two words is no "HOST ADAPTER". */
	size_t length =
		space && !strchr(space + 1, ' ') ? (size_t)(space - written) : strlen(written);
	struct words host = words_format("%.*s", (int)length, written);

	if (!strchr(host.text, '.') || names_find(&matcher->names, host.text))
		return host;

	struct words brief = name_without_domain(host.text);
	const struct namesake *known = names_find(&matcher->names, brief.text);

	/* "gpu1.a" may mean the host "gpu1", but not the host "gpu1.b". */
	return known && !strcasecmp(known->node->host, brief.text) ? brief : host;
}

size_t hosts_ports(const struct matcher *matcher, const char *host,
		   const struct graph_port *ports[NAMESAKES_SEARCHED])
{
	size_t count = 0, searched = 0;

	for (const struct namesake *each = names_find(&matcher->names, host);
	     each && searched++ < NAMESAKES_SEARCHED; each = each->next) {
		if (each->port || !is_on_host(each->node, host))
			continue;
		ARRAY_FOREACH(port, each->node->ports)
			if (live_peer(*port) && count < NAMESAKES_SEARCHED)
				ports[count++] = *port;
	}
	return count;
}

/* Point-to-point sheets count a host's adapters from 1. Drivers describe the nth in two ways. */
static struct words nth_name(const struct matcher *matcher, const char *host, unsigned nth)
{
	struct words name = words_format("%s mlx5_%d", host, (int)nth - 1);

	if (!names_find(&matcher->names, name.text))
		name = words_format("%s HCA-%u", host, nth);
	return names_find(&matcher->names, name.text) ? name : (struct words){ "" };
}

static bool is_ordinal(const struct plan_end *end)
{
	return end->node && !end->part && !end->guid && !end->node_guid &&
	       end->kind != PLANNED_SWITCH && !strchr(end->node, ' ');
}

static bool is_uncounted(const struct matcher *matcher, const char *host)
{
	return map_get(&matcher->uncounted, name_hash(host));
}

struct words hosts_nth_adapter(const struct matcher *matcher, const struct plan_end *end)
{
	if (end->part || end->guid || end->node_guid || end->kind == PLANNED_SWITCH ||
	    is_uncounted(matcher, end->node))
		return (struct words){ "" };
	return nth_name(matcher, end->node, end->port);
}

/*
 * The plan counts otherwise than the drivers if one of its numbers fits no adapter, while the host
 * has an adapter that lies beyond them all. So it is where Ethernet ports take some of the names.
 */
static bool counts_otherwise(const struct matcher *matcher, const char *host, uint32_t ordinals)
{
	const struct graph_port *ports[NAMESAKES_SEARCHED];
	size_t beyond = hosts_ports(matcher, host, ports);
	bool lacks_one = false;

	for (unsigned nth = 1; beyond && ordinals; nth++, ordinals >>= 1) {
		struct words name = nth_name(matcher, host, nth);

		lacks_one |= !*name.text && ordinals & 1;
		for (size_t i = beyond; *name.text && i--;)
			if (names_node_has(&matcher->names, ports[i]->node, name.text))
				ports[i] = ports[--beyond];
	}
	return lacks_one && beyond;
}

void hosts_survey(struct matcher *matcher, const struct plan *plan)
{
	struct counted {
		char *host;
		uint32_t ordinals;
	};
	ARRAY(struct counted *) all = { 0 };
	struct map by_host = { 0 };

	ARRAY_FOREACH(cable, plan->cables)
		for (const struct plan_end *end = cable->end; end < cable->end + 2; end++) {
			if (!is_ordinal(end) || !end->port || end->port > ORDINAL_MAX)
				continue;

			struct words host = hosts_name(matcher, end->node);
			struct counted *counted = map_get(&by_host, name_hash(host.text));

			if (!counted) {
				counted = *ARRAY_ADD(all) = mem_new(1, sizeof(*counted));
				counted->host = mem_string(host.text);
				map_put(&by_host, name_hash(host.text), counted);
			}
			counted->ordinals |= 1U << (end->port - 1);
		}
	ARRAY_FOREACH(each, all) {
		if (counts_otherwise(matcher, (*each)->host, (*each)->ordinals))
			map_put(&matcher->uncounted, name_hash((*each)->host), matcher);
		free((*each)->host);
		free(*each);
	}
	free(all.at);
	map_clear(&by_host);
}

/* "mlx5_3" and "mlx5_10" are of one scheme, but "ibp3s0" and "ibp3s0f1" are not. */
static bool is_same_scheme(const char *planned, const char *description)
{
	struct words one = name_key(planned),
		     other = name_key(description + strcspn(description, " "));
	const char *a = one.text, *b = other.text;

	while (*a && *b) {
		if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
			a += strspn(a, "0123456789");
			b += strspn(b, "0123456789");
		} else if (*a++ != *b++) {
			return false;
		}
	}
	return !*a && !*b;
}

bool hosts_may_mean(const struct matcher *matcher, const struct plan_end *end,
		    const struct graph_port *port)
{
	const struct graph_node *node = port->node;
	const char *adapter = end->part ? end->part : strchr(end->node, ' ');
	struct words host = hosts_name(matcher, end->node);

	if (end->kind == PLANNED_SWITCH || !is_on_host(node, host.text))
		return false;
	if (!adapter)
		return port->number == 1 && is_uncounted(matcher, host.text);
	return !is_same_scheme(adapter, node->name) && !is_same_scheme(adapter, node->description);
}
