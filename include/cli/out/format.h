/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings and events, in words and in JSON. Times are seconds since 1970, shown as -z and -Z ask.
 */
#pragma once

#include "cli/model/ranking.h"
#include "cli/out/output.h"

/* "since 03:12:44 (5 min)", or "from 03:12:44 to 03:13:18 (34 s)"; with ", 3rd time" if it is. */
struct words finding_times(const struct finding *finding, double now);
/* "acknowledged as leaf1 until 2027-01-01 04:29:23: cable on order". Release with free(). */
char *ack_text(const struct ack *ack);
/* Where it happened, for people. */
const char *event_place(const struct event *event);
/* One word for it: the severity of a finding that began or changed, and else its kind. */
const char *event_label(const struct event *event);
enum tone event_tone(const struct event *event);
/* To follow a name in a report: " (own)", " (shared)" or "". */
const char *share_suffix(enum share share);

/* Says why, if routes are not all checked. The text begins in that column. */
void print_routes_state(const struct snapshot *snapshot, int indent);

/* Each adds an object to the array that is open. Every command gives them in this one shape. */
void json_finding(struct json *json, const struct snapshot *snapshot,
		  const struct finding *finding);
void json_event(struct json *json, const struct snapshot *snapshot, const struct event *event);

/* These add members. The first gives null for "", and the last leaves out SHARE_NONE. */
void json_name(struct json *json, const char *member, const char *name);
void json_event_members(struct json *json, const struct event *event, enum share share);
void json_guid(struct json *json, const struct graph_node *node);
/* "port" and "peer". The second may be NULL. */
void json_ends(struct json *json, const struct graph_port *port, const struct graph_port *peer);
/* "healthy", by the exit status. */
void json_healthy(struct json *json, int status);
void json_share(struct json *json, enum share share);

/* What the ranking lacks, in words; or NULL. Release with free(). */
char *counts_left_out(const struct ranking *ranking);
