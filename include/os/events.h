/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Port and SM events from libibverbs, for the devices that have a verbs interface. */
#pragma once

#include "os/agent.h"

struct events *events_create(struct agent *agent);
/*
 * For the host thread. Opens and closes devices to match the agent's, then waits for events and
 * passes them to the core. Returns after the first, or when other_fd is readable, or on timeout.
 */
void events_wait(struct events *events, int other_fd, int timeout_ms);
