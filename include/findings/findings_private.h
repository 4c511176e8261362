/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inside of the findings, for the judge, which writes and saves them. */
#pragma once

#include "base/map.h"
#include "base/mem.h"
#include "findings/findings.h"

/* Times here are on the owner's clock, but for those inside struct finding, event and ack. */

struct kept_finding {
	struct finding finding;
	usec_t changed_at; /* when it last opened or closed */
	usec_t described_at;
	usec_t vouched_at; /* when a rule last had its subject in sight */
	bool unsaved;
};

struct kept_event {
	struct event event;
	usec_t at;
};

struct kept_ack {
	struct ack ack;
	usec_t needed_at; /* when it was made, or last covered an open finding */
};

/* Something that must be known after a restart to tell a fault: a device in use, a subnet's SMs. */
struct known_device {
	struct subject subject;
	uint64_t guid;
	char *name;
	usec_t missing_since; /* not saved */
	bool may_be_booting; /* nor is this: a standby's port has been down since then */
};

struct findings {
	usec_t now, wall_offset, keep;
	ARRAY(struct kept_finding *) entries;
	struct map by_key;
	size_t saturation_notes; /* that are open */
	ARRAY(struct kept_event) events;
	size_t more_room; /* than EVENTS_MAX, while very many links have counts */
	uint64_t serial, saved_serial; /* of the latest event */
	ARRAY(struct kept_ack) acks;
	struct map ack_by_name;
	ARRAY(struct known_device) known_devices;
	bool entries_unsaved, acks_unsaved, known_devices_unsaved;
	uint64_t generation;
	usec_t pruned_at;
	usec_t forgotten_until; /* the wall time up to which counts, or a finding's events, may be
				   lost */
};

/* findings.c */
void findings_clear(struct findings *findings);
struct kept_finding *findings_find(const struct findings *findings, struct subject subject,
				   enum finding_cause cause);
/*
 * Opens the finding as of `since`, or brings an open one up to date. Its texts are copied. If its
 * words tell of later things, such as a second drop, evident_at is when, and dates its event.
 */
void findings_report(struct findings *findings, const struct finding *finding, usec_t since,
		     usec_t evident_at);
/* what says how it ended, and may be "" for an end that is not worth a line of its own. */
void findings_close(struct findings *findings, struct kept_finding *entry, usec_t at,
		    const char *what);
/* Stores the finding as it is, with no event. NULL if there is no room. */
struct kept_finding *findings_put(struct findings *findings, const struct finding *finding);
/* Forgets what is older than findings->keep. It does the work at most once a minute. */
void findings_prune(struct findings *findings);
struct known_device *findings_find_known(const struct findings *findings, struct subject subject);
void findings_set_known(struct findings *findings, struct subject subject, uint64_t guid,
			const char *name);
void findings_forget_known(struct findings *findings, struct known_device *known_device);

/* event_log.c. Both copy the texts, of which any may be NULL. */
/* Gives it its serial, and as its time the wall time of `at`. */
void findings_add_event(struct findings *findings, struct event event, usec_t at);
void findings_put_event(struct findings *findings, const struct event *event, usec_t at);
void findings_prune_events(struct findings *findings, usec_t before);

/* acks.c */
/* Sets finding->acknowledged. */
void findings_apply_acks(struct findings *findings, struct finding *finding);
/* After a restart: each was needed until the last finding that it covers closed. */
void findings_recall_needs(struct findings *findings);
/* After either of the next two. */
void findings_reapply_acks(struct findings *findings);
/* Replaces one of the same name. False if there is no room. */
bool findings_put_ack(struct findings *findings, const struct ack *ack, usec_t needed_at);
void findings_forget_acks(struct findings *findings);
/* Returns whether there was one. */
bool findings_remove_ack(struct findings *findings, const char *name);
/* Ends those whose time is up. */
void findings_expire_acks(struct findings *findings);
