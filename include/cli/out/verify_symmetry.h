/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `verify` reports when it is given no plan. */
#pragma once

#include "base/json.h"
#include "cli/model/snapshot.h"
#include "cli/pmapi/source.h"

/*
 * Prints the report, below the caller's heading. Given a JSON object that is open, it adds the
 * members `odd` and `unseen` to that instead. Returns the exit status.
 */
int verify_symmetry(struct snapshot *snapshot, struct source *source, struct json *json);
