/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tests of findings share. Unless they say otherwise, the interval is 10 s. */
#pragma once

#include "scene.h"

/* Five intervals and 10 s, as in the histories. */
#define SOON MINUTE
#define HDR_BITS 2e11
#define FACTORY "MT4123 ConnectX6   Mellanox Technologies"

#define assert_open(cause, port) assert_true(sim_is_open(sim, CAUSE_##cause, port))
#define assert_closed(cause, port) assert_false(finding_of(sim, CAUSE_##cause, port)->open)
/* It is the only one that is open. */
#define assert_only(cause, port)                                                   \
	do {                                                                       \
		assert_string_equal(open_causes(sim), causes[CAUSE_##cause].name); \
		assert_open(cause, port);                                          \
	} while (0)
#define assert_sound() assert_string_equal(open_causes(sim), "")
#define assert_never_any() assert_string_equal(causes_of(sim, false), "")
#define assert_has(text, part)                                       \
	do {                                                         \
		if (!strstr(text, part))                             \
			fail_msg("\"%s\" lacks \"%s\"", text, part); \
	} while (0)

/* Discovers the fabric, with traffic on every link, and waits until all is judged. */
static inline void watch(struct sim *sim, const char *lines)
{
	char *text = mem_format("local\ndiscover\n%s\n", lines);

	if (getenv("SCENE_TRACE"))
		sim->trace = stderr;
	sim->totals_unchecked = true;
	HOST(0)->may_be_reset = true;
	ARRAY_FOREACH(node, sim->nodes)
		SIM_FOREACH_PORT(port, *node)
			sim_flow(port, C_XMT_BYTES, 1e9);
	sim_configure(sim, text);
	free(text);
	sim_run(sim, 3 * monitor_fabric(sim->monitor)->config->interval);
}

static inline void restart_agent(struct sim *sim, usec_t dead_for)
{
	sim_kill(sim);
	sim_run(sim, dead_for);
	sim_configure(sim, sim->config);
}

static inline void bounce(struct sim_port *port, usec_t down_for)
{
	sim_hold(port);
	sim_run(port->node->sim, down_for);
	sim_release(port);
}

/* With sim_hold() or sim_release(), for all links of the port's node. */
static inline void power(struct sim_port *of, void (*change)(struct sim_port *port))
{
	SIM_FOREACH_PORT(port, of->node)
		change(port);
}

/* Adapter n of the scene becomes one of this host's. */
static inline void put_in_host(struct sim *sim, unsigned n, const char *host)
{
	struct sim_node *node = HOST(n)->node;

	snprintf(node->host, sizeof(node->host), "%s", host);
	snprintf(node->description, sizeof(node->description), "%s mlx5_%u", host, n);
}

/* Their names in the order of enum finding_cause, with spaces between. */
static inline const char *causes_of(struct sim *sim, bool open_only)
{
	static char text[1024];
	const struct finding *finding;
	size_t length = 0;

	assert_string_equal(sim->violation, "");
	text[0] = '\0';
	for (enum finding_cause cause = 0; cause < CAUSE_NONE; cause++)
		for (size_t i = 0; (finding = findings_at(sim_ledger(sim), i)); i++)
			if (finding->cause == cause && (finding->open || !open_only) &&
			    length < sizeof(text) / 2)
				length += (size_t)sprintf(text + length, "%s%s", length ? " " : "",
							  causes[cause].name);
	return text;
}

static inline const char *open_causes(struct sim *sim)
{
	return causes_of(sim, true);
}

static inline const struct finding *finding_of(struct sim *sim, enum finding_cause cause,
					       struct sim_port *port)
{
	assert_string_equal(sim->violation, "");
	assert_non_null(sim_finding(sim, cause, port));
	return sim_finding(sim, cause, port);
}

/* Events of this kind whose place holds this text. */
static inline unsigned events_of(struct sim *sim, enum event_kind kind, const char *where)
{
	const struct event *event;
	unsigned count = 0;

	for (size_t i = 0; (event = findings_event_at(sim_ledger(sim), i)); i++)
		count += event->kind == kind && strstr(event->text[EVENT_WHERE], where);
	return count;
}

static inline unsigned wide_doubts_of(struct sim *sim)
{
	return judge_wide_doubts(monitor_judge(sim->monitor));
}

/* All that is undecided: links, and doubts that belong to none. */
static inline size_t unjudged(struct sim *sim)
{
	return judge_count_links(monitor_judge(sim->monitor)).unjudged +
	       (size_t)__builtin_popcount(wide_doubts_of(sim));
}

/* The drops and errors of all events together. */
static inline struct event counts_in_history(struct sim *sim)
{
	struct event sum = { 0 };
	const struct event *event;

	for (size_t i = 0; (event = findings_event_at(sim_ledger(sim), i)); i++) {
		sum.drops += event->drops;
		sum.errors += event->errors;
	}
	return sum;
}
