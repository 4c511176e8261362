/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The keeper is a child process that stays root after the agent gives root up. It does two things
 * on request: open a umad port, and read or run the config and the files that the config names.
 * It takes no path from the agent, and never reads a MAD or a PDU. It ends when the agent does.
 */
#pragma once

#include "privsep/loader.h"
#include "privsep/umad_handle.h"

/* Before any thread is started. Returns the socket to the keeper, or -1. */
int keeper_start(const char *config_path);

/* From one thread only. */
int keeper_open_port(int keeper, struct umad_handle *handle, const struct via *via);
/* False if the keeper has gone. */
bool keeper_read(int keeper, enum file_role role, struct file_text *file);
