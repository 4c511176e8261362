/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "base/usec.h"

/*
 * How often an agent that reads only its host's own ports asks the subnet manager, while all is
 * well. There may be one on every host, and the manager's own process answers them all.
 */
#define SM_HOST_PERIOD (5 * MINUTE)
/* How often an agent that discovers the subnet glances at the manager's ActCount. */
#define SM_GLANCE_PERIOD SEC
