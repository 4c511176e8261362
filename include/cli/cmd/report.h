/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a single report and a refreshing one share. */
#pragma once

#include "cli/cmd/command.h"
#include "cli/out/report_parts.h"

/* Dies if the source cannot give it. */
void report_read(struct report_data *report, const struct options *options, struct source *source);
void report_clear(struct report_data *report);
