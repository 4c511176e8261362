/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "diagnose/user.h"

#include <errno.h>
#include <grp.h>
#include <unistd.h>

int user_assume(const char *name, uid_t uid, gid_t gid)
{
	return initgroups(name, gid) || setegid(gid) || seteuid(uid) ? -errno : 0;
}
