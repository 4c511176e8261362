/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of `events --follow`, as text or JSON. Each is flushed at once, and is never broken. */
#pragma once

#include "cli/options.h"
#include "cli/out/format.h"

/* What the follower says of itself. */
enum notice { NOTICE_FOLLOWING, NOTICE_LOST, NOTICE_REGAINED, NOTICE_MISSED, NOTICE_RESET };

void print_event_line(const struct options *options, const char *source, const struct event *event,
		      enum share share);
void print_notice_line(const struct options *options, const char *source, enum notice notice,
		       const char *format, ...) __attribute__((format(printf, 4, 5)));
