/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A hash table from numbers, or from strings, to pointers. Empty when zeroed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map {
	struct map_entry *entries;
	size_t count, size;
};

void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);

/* The name is not copied: it must last as long as the map. */
void *map_get_name(const struct map *map, const char *name);
void map_put_name(struct map *map, const char *name, void *value);

void map_clear(struct map *map);

/* Shards and state files depend on these two: their results must never change. */
uint64_t hash_number(uint64_t number);
uint64_t hash_bytes(const void *bytes, size_t length);
