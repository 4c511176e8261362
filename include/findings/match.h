/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The one answer to "does this finding, or this event, concern NAME?", for acknowledgements in the
 * agent and for every command.
 */
#pragma once

#include "findings/finding.h"
#include "topo/paths.h"

#define ALIASES_MAX 9

/* The names by which people mean a finding or an event. Some may be "". */
struct aliases {
	const struct finding *finding;
	size_t taken; /* by aliases_next() */
	const char *parts; /* what is left of FINDING_ABSORBED, or NULL */
	const char *name[ALIASES_MAX];
	struct words made[5]; /* holds those that are no text of its own */
};

/*
 * Its subject, the ports and nodes at its ends, its host, and SUBJECT::CAUSE; and the same of each
 * chip or plane that it stands for.
 */
void finding_aliases(const struct finding *finding, struct aliases *aliases);
/* NULL after the last. A name is good until the next call. */
const char *aliases_next(struct aliases *aliases);
/* Whether it is that of a multi-plane cable, and so stands for the links that it lists. */
bool finding_has_planes(const struct finding *finding);
bool finding_is_named(const struct finding *finding, const char *name);

/* Some part of the fabric, each piece with the nearest share that it was given. Empty when zeroed.
 */
struct filter {
	struct map by_alias, by_subject_name, by_subject;
	struct map by_whole; /* the subjects under which its chassis and cables may have findings */
	bool any_subnet; /* it has a link whose subnet is not known */
};

/* Takes in whatever has this among its aliases. */
void filter_add_name(struct filter *filter, const char *name, enum share share);
/*
 * Takes in whatever is about the port's link, or about the whole of a node, host or subnet that the
 * link belongs to. Switches and subnets serve others too, so they come as SHARE_SHARED.
 */
void filter_add_link(struct filter *filter, const struct graph_port *port, enum share share);
/* Takes in the past of the chassis at the link's ends, and of the cable that it is a plane of. */
void filter_add_wholes(struct filter *filter, const struct graph *graph,
		       const struct graph_port *port, enum share share);
void filter_add_subnet(struct filter *filter, uint64_t id);
void filter_clear(struct filter *filter);

/* These give SHARE_NONE for what lies outside it. */
enum share filter_name(const struct filter *filter, const char *name);
enum share filter_finding(const struct filter *filter, const struct finding *finding);
enum share filter_event(const struct filter *filter, const struct event *event);
