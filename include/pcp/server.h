/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The agent's face to pmcd. */
#pragma once

#include "pcp/instances.h"

/* The most values that one fetch may ask for; a string counts as STRING_WEIGHT of them. */
#define FETCH_VALUES_MAX 12500000
#define STRING_WEIGHT 3

/* Sets the callbacks and the metrics. The agent must be started before the first request. */
void server_init(struct server *server, pmdaInterface *dispatch);

/* For the modules of this folder. */

struct server *server_of(pmdaExt *pmda);
/* Takes the lock, and brings the instances up to date. */
void server_enter(struct server *server);
void server_leave(struct server *server);

int fetch_values(int count, pmID *pmids, pmdaResult **result, pmdaExt *pmda);
void fetch_release(pmdaResult *result);
int labels_get(int ident, int type, pmLabelSet **sets, pmdaExt *pmda);
int store_values(pmdaResult *result, pmdaExt *pmda);
int store_note_client(int context, int attribute, const char *value, int length, pmdaExt *pmda);
