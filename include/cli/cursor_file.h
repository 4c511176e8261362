/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The file of --cursor, which keeps a position from one run to the next. Each call dies on error.
 */
#pragma once

#include "cli/model/position.h"

/* Creates it if need be, and locks it for as long as the descriptor that it returns is open. */
int cursor_file_open(const char *path);
/* Returns false if it is empty. */
bool cursor_file_read(int fd, const char *path, struct position *position);
void cursor_file_write(int fd, const char *path, const struct position *position);
