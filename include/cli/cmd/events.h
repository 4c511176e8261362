/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `events` shares with `events --follow`. */
#pragma once

#include "cli/cmd/command.h"

/* Takes in all that affects NAME. If it must be known, a name that nothing has is an error. */
void events_filter_argument(struct snapshot *snapshot, const char *argument, bool must_be_known,
			    struct filter *filter);
