/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a file, or runs an executable config, with the rights of the calling process and within
 * limits of size and time. The keeper uses it as root, and the agent for what the keeper refuses.
 */
#pragma once

#include <stddef.h>

#include "privsep/trust.h"

#define FILES_SECONDS_MAX 20

struct file_text {
	int error; /* 0, or a negative errno */
	char remark[600]; /* the cause of the error, or a warning */
	char *text; /* release with free(), after an error too */
	size_t length;
};

void files_read(const char *path, struct file_text *file);
/*
 * If the config is a program, its text is what it prints. objection is NULL if the path has passed
 * trust_check(); with one, a program is not run, and the objection is the error's cause.
 */
void files_read_config(const char *path, const struct objection *objection, struct file_text *file);
/* Sets the error and the remark. */
void files_remark(struct file_text *file, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* A path in the config, which may be relative to the config's folder. Release with free(). */
char *files_locate(const char *config_path, const char *path);
