/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns port GUIDs into LIDs, by PathRecord queries. */
#pragma once

#include "jobs/poll/state.h"

/* A target that has a LID keeps it meanwhile. */
void resolve_add(struct poll_job *poll, struct polled *polled);
/* Asks for as many as there is room for. Each ends, later, in a call of ended. */
void resolve_run(struct poll_job *poll, polled_fn *ended);
