/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The names that one instance domain has or once had, and their ids. The file has the format of
 * libpcp_pmda's cache, so ids carry over from and to PCP's own agent. That cache is not used, since
 * it rewrites its file in place, misses write errors, and gives out again any id that it has lost.
 */
#pragma once

#include "base/map.h"
#include "base/mem.h"
#include "pcp/id_source.h"

/* Beyond this, the names that have been absent longest are forgotten. */
#define ID_NAMES_MAX 300000

struct named_id {
	int id;
	uint32_t seen; /* when it was last present, in seconds since 1970 */
	bool present;
	char name[];
};

/* Start with the path, and all else zero. */
struct id_table {
	char *path;
	ARRAY(struct named_id *) all;
	size_t sorted; /* the ids of so many rise, and then those of the rest do */
	struct map by_name;
	bool unsaved;
};

/* Takes what is sound in the file, as absent names, and logs what is not. */
void id_table_load(struct id_table *table);
/* Makes every name absent. */
void id_table_hide(struct id_table *table);
/* NULL if the name is not known. The record lasts at least as long as the name is present. */
const struct named_id *id_table_find(const struct id_table *table, const char *name);
/* Makes the name present. NULL if it is new, and the source has no id left for it. */
const struct named_id *id_table_show(struct id_table *table, const char *name,
				     struct id_source *source);
/* Forgets what is over the limit, and replaces the file. After an error the old file stands. */
int id_table_save(struct id_table *table);
