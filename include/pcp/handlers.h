/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The handlers of pmcd's larger requests, in the form that libpcp_pmda calls them. */
#pragma once

#include "pcp/metric.h"

/* The most values that one fetch may ask for; a string counts as STRING_WEIGHT of them. */
#define FETCH_VALUES_MAX 12500000
#define STRING_WEIGHT 3

/* fetch.c */
int fetch_values(int count, pmID *pmids, pmdaResult **result, pmdaExt *pmda);
void fetch_release(pmdaResult *result);

/* labels.c */
int labels_get(int ident, int type, pmLabelSet **sets, pmdaExt *pmda);

/* store.c */
int store_values(pmdaResult *result, pmdaExt *pmda);
