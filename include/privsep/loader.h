/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the config, or runs it, and then the files that it names. */
#pragma once

#include "config/config.h"

#define LOADER_RUN_SECONDS 20

enum file_role { FILE_CONFIG, FILE_NAME_MAP, FILE_MKEY };

struct file_text {
	int error; /* 0, or a negative errno */
	char remark[256]; /* the cause of the error, or a warning */
	char *text;
	size_t length;
};

/* Only a config is ever run, and only if nobody but root and this user can have written it. */
void loader_read(enum file_role role, const char *path, struct file_text *file);
/* A path in the config, which may be relative to the config's folder. Release with free(). */
char *loader_locate(const char *config_path, const char *path);

/* NULL if the config cannot be used at all. keeper is -1 to read with the caller's own rights. */
struct config *loader_load(int keeper, const char *path, bool may_be_missing,
			   struct report *report);
