/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A change of user that root can undo. It stands alone, since <grp.h> clashes with enum group. */
#pragma once

#include <sys/types.h>

/* Takes on the user's groups, and its effective ids until seteuid(0). */
int user_assume(const char *name, uid_t uid, gid_t gid);
