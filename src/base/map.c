/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/mem.h"

struct map_entry {
	uint64_t key;
	const char *name;
	void *value;
};

/* The finaliser of SplitMix64. */
uint64_t hash_number(uint64_t number)
{
	number = (number ^ (number >> 30)) * 0xbf58476d1ce4e5b9;
	number = (number ^ (number >> 27)) * 0x94d049bb133111eb;
	return number ^ (number >> 31);
}

/* FNV-1a. */
uint64_t hash_bytes(const void *bytes, size_t length)
{
	const uint8_t *byte = bytes;
	uint64_t hash = 0xcbf29ce484222325;

	while (length--)
		hash = (hash ^ *byte++) * 0x100000001b3;
	return hash;
}

static struct map_entry *locate(const struct map *map, uint64_t key, const char *name)
{
	for (size_t i = hash_number(key);; i++) {
		struct map_entry *entry = &map->entries[i & (map->size - 1)];

		if (!entry->value || (entry->key == key && (!name || !strcmp(entry->name, name))))
			return entry;
	}
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->size = old.size ? old.size * 2 : 16;
	map->entries = mem_new(map->size, sizeof(*map->entries));
	for (size_t i = 0; i < old.size; i++)
		if (old.entries[i].value)
			*locate(map, old.entries[i].key, old.entries[i].name) = old.entries[i];
	free(old.entries);
}

static void put(struct map *map, uint64_t key, const char *name, void *value)
{
	if (map->count * 4 >= map->size * 3)
		grow(map);

	struct map_entry *entry = locate(map, key, name);

	map->count += !entry->value;
	*entry = (struct map_entry){ key, name, value };
}

void *map_get(const struct map *map, uint64_t key)
{
	return map->size ? locate(map, key, NULL)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value)
{
	put(map, key, NULL, value);
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_get(map, key))
		return;

	struct map_entry *entry = locate(map, key, NULL);

	entry->value = NULL;
	map->count--;
	/* A search stops at a gap, so the entries that follow this one are placed again. */
	for (size_t i = (size_t)(entry - map->entries) + 1;; i++) {
		entry = &map->entries[i & (map->size - 1)];

		struct map_entry moved = *entry;

		if (!moved.value)
			return;
		entry->value = NULL;
		*locate(map, moved.key, moved.name) = moved;
	}
}

void *map_get_name(const struct map *map, const char *name)
{
	return map->size ? locate(map, hash_bytes(name, strlen(name)), name)->value : NULL;
}

void map_put_name(struct map *map, const char *name, void *value)
{
	put(map, hash_bytes(name, strlen(name)), name, value);
}

void map_clear(struct map *map)
{
	free(map->entries);
	*map = (struct map){ 0 };
}
