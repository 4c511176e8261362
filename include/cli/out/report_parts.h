/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The parts of "report". The verdict, the findings and the week's figures are written as plain
 * HTML, so they need no script. The modules in share/report draw the rest from JSON in the same
 * file, and judge nothing themselves.
 */
#pragma once

#include "cli/model/tally.h"
#include "cli/options.h"
#include "cli/out/format.h"
#include "cli/out/html.h"
#include "cli/pmapi/columns.h"
#include "cli/pmapi/inventory_read.h"

/* Of a timeline. In a week, each is three hours. */
#define PERIODS 56
#define DEFAULT_FINDINGS 200

/* What a report is made from. */
struct report_data {
	const struct options *options;
	const struct source *source;
	struct snapshot snapshot;
	struct window window; /* of traffic. It has no rows if an archive lacks that */
	struct inventory models, cables;
	double began; /* it covers the time from here to snapshot.ended */
	struct tally tally, before; /* of that time, and of as long a time before it */
	/* Open findings by severity, but for the warnings and worse that are acknowledged. */
	size_t open[SEVERITY_CRITICAL + 1], acknowledged;
	size_t sick; /* links, at the end */
};

static inline bool report_covers(const struct report_data *report, usec_t time)
{
	return usec_seconds(time) >= report->began;
}

/* The length of a list: as -l says, or else this. */
static inline size_t report_limit(const struct report_data *report, size_t otherwise)
{
	return report->options->lines ? report->options->lines : otherwise;
}

/* --- report_json.c, report_history.c and report_map.c: what --json prints */

/* Release with free(). */
char *report_json(const struct report_data *report);
/* The members "periods", "events" and "worst". */
void report_put_history(struct json *json, const struct report_data *report);
size_t report_period(struct span axis, usec_t time);
/* The member "map". */
void report_put_map(struct json *json, const struct report_data *report);

/* A port's state is its verdict, or "acknowledged", as a place in this list. The worst is first. */
#define REPORT_STATES 7
extern const char *const report_states[REPORT_STATES];
unsigned report_state(const struct snapshot *snapshot, const struct graph_port *port);
/* A map has a switch's ports, and each adapter's port that no monitored port stands for. */
bool report_draws(const struct graph_port *port);

/* --- report_page.c */

/* `period` is the seconds after which the next page is due, or 0 if none will follow. */
void report_print_page(FILE *out, const struct report_data *report, double period);
/* The page that takes its place while the agent cannot be read. */
void report_print_trouble(FILE *out, const char *trouble, double since, double period);

/* --- report_summary.c, report_findings.c, report_roots.c and report_week.c: the plain HTML */

/* The tone is a class of page.css. */
struct headline {
	const char *tone;
	struct words words;
} report_headline(const struct report_data *report);
void report_print_summary(FILE *out, const struct report_data *report);
void report_print_findings(FILE *out, const struct report_data *report);
/* "healed", "acknowledged", or else its severity. */
const char *report_finding_state(const struct finding *finding);
/* A name that opens the port's ticket, once the script has made a link of it. */
void report_print_port(FILE *out, const struct graph_port *port);
/* The links that wait behind a root of congestion, as a tree. */
void report_print_root(FILE *out, const struct report_data *report, const struct finding *root);
void report_print_week(FILE *out, const struct report_data *report);

/* --- report_texts.c, report_graph.c and report_log.c: the data for share/report/model.js */

/* Its rows name a text by its place in one list, since most come many times. 0 is "". */
struct page_data {
	struct json json;
	ARRAY(char *) texts;
	struct map place_by_text;
};

/* Adds that place to the open row. The text may be NULL. */
void page_put_text(struct page_data *data, const char *text);
/* The member "texts", which must come last. It releases them. */
void page_end_texts(struct page_data *data);
/* The members "states", "over" and "nodes". */
void page_put_graph(struct page_data *data, const struct report_data *report);
/* The members "findings", "axis", "events" and "ranked". */
void page_put_log(struct page_data *data, const struct report_data *report);

/* Shares of the port's time, or NaN. */
double report_use(const struct report_data *report, const struct graph_port *port);
double report_wait(const struct report_data *report, const struct graph_port *port);

/* The files of share/report, and the sources that its policy admits. The Makefile makes these. */
extern const unsigned char page_html[], page_css[], page_js[], page_policy[];
