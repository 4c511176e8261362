/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Notices that one of a few files has changed, by looking at each again. Unlike inotify, that
 * works through links, for a file that is replaced or not there yet, and on network file systems.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/mem.h"

struct watched {
	char *path;
	uint64_t stamp; /* a hash of how the file looked when it was added */
};

/* Empty when zeroed. */
struct watchlist {
	ARRAY(struct watched) files;
	/* Look only at paths that pass trust_check(). Passing or failing anew is a change. */
	bool trusted_only;
};

/* To be called before the file is read, so that a change during the read is not missed. */
void watchlist_add(struct watchlist *list, const char *path);
bool watchlist_has_changed(const struct watchlist *list);
void watchlist_clear(struct watchlist *list);
