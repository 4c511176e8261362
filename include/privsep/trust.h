/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Decides whether root may act on a path. Whoever can write a file, or replace any folder or link
 * on the way to it, chooses what the path leads to, and could have root read or run anything.
 */
#pragma once

/* Why a path is not to be trusted, as a clause that names the component at fault. */
struct objection {
	char text[512];
};

/*
 * Returns 0 if only root and the calling user control every component of the path, links and
 * their targets included. Nobody else can then change it between this check and its use.
 * Returns -EPERM if someone else does, and another error if the path leads nowhere.
 * The objection is filled in for any error.
 */
int trust_check(const char *path, struct objection *objection);
