/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fills in the slots of share/report/page.html, each of which is written as {{name}}. */
#include <math.h>

#include "cli/out/report_parts.h"

struct page {
	const struct report_data *report; /* NULL if there is trouble */
	const char *trouble;
	double trouble_since, written, period;
};

static struct words time_and_zone(double time)
{
	return words_format("%s %s", date_text(time).text, zone_text(time).text);
}

static void print_title(FILE *out, const struct page *page)
{
	if (page->report)
		html(out, "%s · InfiniBand · %s · %s", report_headline(page->report).words.text,
		     source_name(page->report->source),
		     time_and_zone(page->report->snapshot.ended).text);
	else
		html(out, "STALE · InfiniBand");
}

static void print_head(FILE *out, const struct page *page)
{
	/* The script reads the next page with a request, or from file: in a frame. */
	fprintf(out,
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; %s%s\">\n",
		page_policy, page->period > 0 ? "; connect-src 'self'; frame-src file:" : "");
	if (page->period > 0)
		fprintf(out,
			"<noscript><meta http-equiv=\"refresh\" content=\"%.0f\"></noscript>\n",
			ceil(page->period));
	fprintf(out, "<style>%s</style>", page_css);
}

/* Only the script can learn that a wall is current, so the file itself never says so. */
static void print_freshness(FILE *out, const struct page *page)
{
	fputs(page->trouble ? "stale" : page->period > 0 ? "unconfirmed" : "still", out);
}

static void print_written(FILE *out, const struct page *page)
{
	html(out, "Written %s", time_and_zone(page->written).text);
}

static void print_warning_line(FILE *out, const struct page *page)
{
	if (page->trouble)
		html(out, "<b>Stale.</b> The agent cannot be read since %s: %s",
		     time_and_zone(page->trouble_since).text, page->trouble);
	else if (page->period > 0)
		html(out, "This page is current only if it was written in the last %s.",
		     words_duration(2 * page->period).text);
}

static void print_summary(FILE *out, const struct page *page)
{
	if (page->report)
		report_print_summary(out, page->report);
	else
		html(out, "<h1 class=\"unjudged\">Cannot tell whether the fabric is healthy</h1>");
}

static void print_findings(FILE *out, const struct page *page)
{
	if (page->report)
		report_print_findings(out, page->report);
}

static void print_week(FILE *out, const struct page *page)
{
	if (page->report)
		report_print_week(out, page->report);
}

static void print_json(FILE *out, const char *id, struct json *json)
{
	char *text = json_finish(json);

	html_json(out, id, text);
	free(text);
}

static void print_stamp(FILE *out, const struct page *page)
{
	struct json json = { 0 };

	json_open(&json, NULL, '{');
	json_number(&json, "written", page->written);
	json_number(&json, "period", page->period);
	json_bool(&json, "trouble", page->trouble);
	json_text(&json, "version", (const char *)page_policy);
	json_close(&json, '}');
	print_json(out, "stamp", &json);
}

static void print_data(FILE *out, const struct page *page)
{
	const struct report_data *report = page->report;
	struct page_data data = { 0 };

	if (!report)
		return;
	json_open(&data.json, NULL, '{');
	json_text(&data.json, "source", source_name(report->source));
	json_text(&data.json, "at", time_and_zone(report->snapshot.ended).text);
	json_bool(&data.json, "live", !source_is_archive(report->source));
	json_unsigned(&data.json, "limit", report->options->lines);
	page_put_graph(&data, report);
	page_put_log(&data, report);
	inventory_put(&data.json, &report->models, &report->cables,
		      report_limit(report, DEFAULT_FINDINGS));
	page_end_texts(&data);
	json_close(&data.json, '}');
	print_json(out, "data", &data.json);
}

static void print_script(FILE *out, UNUSED const struct page *page)
{
	fprintf(out, "<script type=\"module\">%s</script>", page_js);
}

static void print_page(FILE *out, const struct page *page)
{
	static const struct {
		const char *name;
		void (*print)(FILE *out, const struct page *page);
	} slots[] = {
		{ "{{title}}", print_title },
		{ "{{head}}", print_head },
		{ "{{freshness}}", print_freshness },
		{ "{{written}}", print_written },
		{ "{{warning}}", print_warning_line },
		{ "{{summary}}", print_summary },
		{ "{{findings}}", print_findings },
		{ "{{week}}", print_week },
		{ "{{data}}", print_data },
		{ "{{stamp}}", print_stamp },
		{ "{{script}}", print_script },
	};
	const char *rest = (const char *)page_html;

	for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
		fwrite(rest, 1, (size_t)(slot - rest), out);
		for (size_t i = 0; i < ARRAY_SIZE(slots); i++)
			if (!strncmp(slot, slots[i].name, strlen(slots[i].name)))
				slots[i].print(out, page);
	}
	fputs(rest, out);
}

void report_print_page(FILE *out, const struct report_data *report, double period)
{
	print_page(out,
		   &(struct page){ .report = report, .written = source_now(), .period = period });
}

void report_print_trouble(FILE *out, const char *trouble, double since, double period)
{
	print_page(out, &(struct page){ .trouble = trouble,
					.trouble_since = since,
					.written = source_now(),
					.period = period });
}
