/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The judge's memory: findings, events and acknowledgements, within bounds of time and size. It
 * holds no rules. Pointers into it are good until the next call that changes it.
 *
 * It runs on a clock of its own, which never jumps and stands still while the agent is not running.
 * Wall times are only ever shown, so a change of the time of day can neither open nor close
 * anything.
 */
#pragma once

#include <stddef.h>

#include "findings/finding.h"

/* Past this many, old counts are summed up, and then the busiest subjects lose their oldest. */
#define EVENTS_MAX 20000
/* The room grows, so that each of this many links keeps at least the sum of its counts. */
#define COUNTED_LINKS_MAX 50000
/* Past this many, no new finding opens until an old one has closed. */
#define FINDINGS_MAX 100000

struct findings;

/* Open and closed ones, in no order. NULL after the last. */
const struct finding *findings_at(const struct findings *findings, size_t index);
/* By rising serial. NULL after the last. */
const struct event *findings_event_at(const struct findings *findings, size_t index);
/* That of the latest event, even if it is no longer kept. */
uint64_t findings_serial(const struct findings *findings);
const struct ack *findings_ack_at(const struct findings *findings, size_t index);
/* Rises when a finding opens, closes or is named anew, and when an acknowledgement comes or goes.
 */
uint64_t findings_generation(const struct findings *findings);
