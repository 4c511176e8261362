/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Replaces a file in one step: a reader sees all of the old one, or all of the new. */
#pragma once

#include <stddef.h>

/*
 * Follows a symbolic link, and keeps the file's mode and group. Returns 0, or a negative errno with
 * the old file as it was; -EINVAL if that is no regular file.
 */
int replace_file(const char *path, const char *bytes, size_t size);
/* Why it failed, for people. Release with free(). */
char *replace_error(const char *path, int error);
