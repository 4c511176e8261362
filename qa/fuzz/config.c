/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Any bytes as a config, a name map, M_Keys and neighbors. Every message must be printable. */
#include <stdlib.h>

#include "base/text.h"
#include "config/config.h"

static void check_message(UNUSED void *context, const char *message)
{
	if (!text_is_printable(message))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct report report = { .say = check_message, .file = "input" };
	struct config *config = config_create();
	const char *text = (const char *)data;

	config_parse(config, text, size, &report);
	config_parse_file_lines(config, text, size);
	config_parse_name_map(config, text, size, &report);
	config_parse_mkey(config, text, size, &report);
	config_parse_vskey(config, text, size, &report);
	config_parse_neighbors(config, text, size, &report);
	ARRAY_FOREACH(listed, config->listed)
		check_message(NULL, listed->name);
	if (config->interval <= 0 || !config->timeout || config->shard >= config->shards)
		abort();
	config_destroy(config);
	return 0;
}
