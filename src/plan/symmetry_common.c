/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the rules of the search have in common. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plan/symmetry_rules.h"

struct oddity *symmetry_add(struct symmetry *symmetry, enum odd_kind kind, const char *where,
			    char *text)
{
	struct oddity *odd = ARRAY_ADD(symmetry->odd);

	odd->kind = kind;
	odd->where = mem_string(where);
	odd->text = text;
	return odd;
}

struct oddity *symmetry_add_link(struct symmetry *symmetry, enum odd_kind kind,
				 const struct graph_port *port, char *text)
{
	char *where = mem_format("%s:%u - %s:%u", PORT_WORDS(port), PORT_WORDS(port->peer));
	struct oddity *odd = symmetry_add(symmetry, kind, where, text);

	odd->acknowledged = symmetry_covers_link(symmetry, port);
	free(where);
	return odd;
}

void symmetry_append(char **text, const char *format, ...)
{
	va_list arguments;
	char *more, *before = *text;

	va_start(arguments, format);
	if (vasprintf(&more, format, arguments) < 0)
		abort();
	va_end(arguments);
	*text = mem_format("%s%s", before ? before : "", more);
	free(before);
	free(more);
}

static bool covers(const struct symmetry *symmetry, const char *name)
{
	return name && *name && map_get_name(&symmetry->acknowledged, name);
}

bool symmetry_covers_node(const struct symmetry *symmetry, const struct graph_node *node)
{
	return covers(symmetry, node->label) || covers(symmetry, node->host) ||
	       covers(symmetry, node->device);
}

bool symmetry_covers_link(const struct symmetry *symmetry, const struct graph_port *port)
{
	return covers(symmetry, port->name) || covers(symmetry, port->peer->name) ||
	       symmetry_covers_node(symmetry, port->node) ||
	       symmetry_covers_node(symmetry, port->peer->node);
}

bool symmetry_covers_finding(const struct symmetry *symmetry, const struct graph_port *port)
{
	return covers(symmetry, port->reason) || covers(symmetry, port->peer->reason);
}

bool symmetry_take_vacancy(struct search *search, const struct graph_port *port)
{
	if (!port || port->peer || !port->is_meant || symmetry_is_told(search, port))
		return false;
	symmetry_tell(search, port);
	return true;
}

bool symmetry_take_any_vacancy(struct search *search, const struct graph_node *node)
{
	ARRAY_FOREACH(port, node->ports)
		if (symmetry_take_vacancy(search, *port))
			return true;
	return false;
}

bool symmetry_is_seen(const struct graph_node *node)
{
	bool is_read = false;

	ARRAY_FOREACH(port, node->ports) {
		if (!*port || !(*port)->number)
			continue;
		if ((*port)->state == GRAPH_UP && !(*port)->peer)
			return false;
		is_read |= (*port)->state != GRAPH_UNKNOWN;
	}
	return is_read;
}

uint64_t symmetry_family(const char *host)
{
	char letters[WORDS_SIZE];
	size_t length = 0;

	for (; *host && length < sizeof(letters); host++)
		if (!isdigit((unsigned char)*host))
			letters[length++] = (char)tolower((unsigned char)*host);
	return length ? hash_bytes(letters, length) : 1;
}
