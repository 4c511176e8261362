/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "privsep/watchlist.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/map.h"
#include "privsep/trust.h"

static uint64_t stamp_of(const struct watchlist *list, const char *path)
{
	struct objection objection;
	struct stat info;
	int error = list->trusted_only ? trust_check(path, &objection) : 0;

	if (error)
		return (uint64_t)-error;
	if (stat(path, &info))
		return (uint64_t)errno;

	int64_t facts[] = { (int64_t)info.st_ino, info.st_size, info.st_ctim.tv_sec,
			    info.st_ctim.tv_nsec };

	return hash_bytes(facts, sizeof(facts));
}

void watchlist_add(struct watchlist *list, const char *path)
{
	*ARRAY_ADD(list->files) = (struct watched){ mem_string(path), stamp_of(list, path) };
}

bool watchlist_has_changed(const struct watchlist *list)
{
	ARRAY_FOREACH(file, list->files)
		if (stamp_of(list, file->path) != file->stamp)
			return true;
	return false;
}

void watchlist_clear(struct watchlist *list)
{
	ARRAY_FOREACH(file, list->files)
		free(file->path);
	free(list->files.at);
	*list = (struct watchlist){ .trusted_only = list->trusted_only };
}
