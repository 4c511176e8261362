/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "config/keys.h"

#include <stdlib.h>

void keys_clear(struct keys *keys)
{
	ARRAY_FOREACH(number, keys->numbers)
		free(*number);
	free(keys->numbers.at);
	map_clear(&keys->by_guid);
	map_clear(&keys->neighbors);
}

static bool put(struct keys *keys, struct map *map, uint64_t id, uint64_t value)
{
	const uint64_t *earlier = map_get(map, id);

	if (earlier)
		return *earlier == value;

	uint64_t *copy = mem_copy(&value, sizeof(value));

	*ARRAY_ADD(keys->numbers) = copy;
	map_put(map, id, copy);
	keys->digest += hash_number(hash_number(id) + value);
	return true;
}

bool keys_add(struct keys *keys, uint64_t guid, uint64_t key)
{
	bool first = !keys->by_guid.count;

	if (!put(keys, &keys->by_guid, guid, key))
		return false;
	keys->differ |= !first && key != keys->common;
	keys->common = keys->differ ? 0 : key;
	return true;
}

static uint64_t end_id(uint64_t guid, uint8_t port)
{
	return hash_number(guid) + port;
}

bool keys_add_neighbor(struct keys *keys, uint64_t guid, uint8_t port, uint64_t neighbor)
{
	return put(keys, &keys->neighbors, end_id(guid, port), neighbor);
}

bool keys_find(const struct keys *keys, uint64_t guid, uint64_t *key)
{
	const uint64_t *own = keys->differ ? map_get(&keys->by_guid, guid) : NULL;

	*key = own ? *own : keys->common;
	return own || !keys->differ;
}

uint64_t keys_neighbor(const struct keys *keys, uint64_t guid, uint8_t port)
{
	const uint64_t *neighbor = map_get(&keys->neighbors, end_id(guid, port));

	return neighbor ? *neighbor : 0;
}
