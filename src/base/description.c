/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/description.h"

#include <stdlib.h>
#include <string.h>

#include "base/mem.h"
#include "base/text.h"

bool description_is_factory_default(const char *description)
{
	return strstr(description, "Mellanox Technologies") ||
	       strstr(description, "Infiniband HCA") || !strncmp(description, "localhost", 9) ||
	       !strncmp(description, "(none)", 6);
}

bool description_is_aggregation_node(const char *description)
{
	return strstr(description, "Aggregation Node");
}

char *description_host(char *out, size_t size, const char *description)
{
	const char *word = description + strspn(description, " ");
	char *first = mem_format("%.*s", (int)strcspn(word, " "), word);

	text_identifier(out, size, description_is_factory_default(description) ? "" : first);
	free(first);
	return out;
}

char *description_short(char *out, size_t size, const char *description)
{
	const char *name = strncmp(description, "MF0;", 4) ? NULL : description + 4;
	const char *model = name ? strchr(name, ':') : NULL;

	if (!model || model == name)
		return text_identifier(out, size, description);

	const char *place = model + strcspn(model, "/");
	size_t length = strlen(place);

	if (length >= 3 && !strcmp(place + length - 3, "/U1"))
		length -= 3;

	char *both = mem_format("%.*s%.*s", (int)(model - name), name, (int)length, place);

	text_identifier(out, size, both);
	free(both);
	return out;
}
