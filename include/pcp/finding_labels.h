/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The labels of findings. To Prometheus a new label is a new alert, so the label "text" does not
 * follow a finding's counts: it stays as it is until the episode or the severity changes.
 */
#pragma once

#include "pcp/metric.h"

/* Empty when zeroed. */
struct finding_labels {
	ARRAY(struct labelled *) all;
	struct map by_id;
	int highest_forgotten;
};

/* Takes all open findings. Returns whether an instance has other labels than it had before. */
bool finding_labels_update(struct finding_labels *labels, const struct instance *instances,
			   size_t count);
/* A JSON object, for an instance of the last update. */
const char *finding_labels_of(const struct finding_labels *labels, int id);
