/* SPDX-License-Identifier: GPL-2.0-or-later */
/* pmdaib -w: a config that lists this host's ports. */
#pragma once

/* Never overwrites. Prints the cause of a failure, and returns the exit status. */
int listing_write(const char *path, const char *sysfs_prefix);
