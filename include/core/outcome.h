/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What follows when a target stops answering, and when it answers again. */
#pragma once

struct core;
struct target;

void outcome_failed(struct core *core, struct target *target, int error);
void outcome_answered(struct core *core, struct target *target);
