/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `verify` reports without the help of a plan. */
#pragma once

#include "base/json.h"
#include "cli/model/snapshot.h"
#include "cli/pmapi/source.h"

/*
 * Prints the report, below the caller's heading. Given a JSON object that is open, it adds the
 * members `odd`, `notes` and `unseen` to that instead. Returns the exit status.
 */
int verify_symmetry(struct snapshot *snapshot, struct source *source, struct json *json);
/* Only the notes, to go below a comparison with a plan. */
void verify_notes(struct snapshot *snapshot, struct source *source, struct json *json);
