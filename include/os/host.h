/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The thread for what may block: the state file's lock, the config, devices and their events. */
#pragma once

#include <signal.h>

#include "os/agent.h"

/* The signals that it takes, which every thread must block. */
void host_signals(sigset_t *signals);
/* Needs the lock. */
void host_start(struct agent *agent);
bool host_stop(struct host *host, const struct timespec *deadline);
